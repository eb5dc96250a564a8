"""Conditions that are numbers, such as "2.5 nM"."""

import re
from collections.abc import Iterable

from punctum.store.sheet import folded

MIN_DOSES = 3
DOSE = re.compile(r"(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|\.\d+)\s*([^\d\s][^\d]*)?")
PREFIXED = re.compile(r"([pnuµμm]?)(M|g/[muµμ]?[lL]|g/kg|g|U/m[lL])")
PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0}


def doses_of(conditions: Iterable[str]) -> tuple[dict[str, float], str]:
    """Return the conditions that are amounts of one thing, in one unit, and that unit.

    Fewer than three distinct amounts make no curve, and none is returned.
    """
    series: dict[str, dict[str, tuple[float, float, str]]] = {}
    for condition in dict.fromkeys(conditions):
        # A decimal comma, but not one that may part thousands.
        text = re.sub(r"^(0|\d+(?=,(?:\d{1,2}|\d{4,})(?!\d))),", r"\1.", condition.strip())
        if match := DOSE.fullmatch(text):
            unit = (match[2] or "").strip()
            first, _, rest = unit.partition(" ")
            prefixed = PREFIXED.fullmatch(first)
            base, factor = (prefixed[2], PREFIXES[prefixed[1]]) if prefixed else (first, 1.0)
            amount = float(match[1]), factor, unit
            series.setdefault(folded(f"{base} {rest}"), {})[condition] = amount
    if len(series) > 1 and not any(value for value, _, _ in series.get("", {}).values()):
        # A bare 0 belongs to any unit.
        zeros = series.pop("", {})
        series = {unit: amounts | zeros for unit, amounts in series.items()}
    if len(series) != 1:
        return {}, ""
    (amounts,) = series.values()
    _, common, unit = next(iter(amounts.values()))
    doses = {name: float(f"{v * factor / common:.12g}") for name, (v, factor, _) in amounts.items()}
    return (doses, unit) if len(set(doses.values())) >= MIN_DOSES else ({}, "")
