"""What scenarios are called once they are edited, and what a legend calls their curves."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from punctum.base.text import count_of
from punctum.vegf.quantities import LEVELS, QUANTITIES, value_of
from punctum.vegf.scenario import Scenario

EDITED = ", edited"
MOST_DIFFERENCES = 2


def marked_edited(scenario: Scenario) -> Scenario:
    """Stop a changed scenario from passing under the name of the one that it came from."""
    return scenario.changed(name=scenario.name.removesuffix(EDITED) + EDITED)


def curve_names(scenarios: Sequence[Scenario]) -> list[str]:
    """Name each curve, with its dose if doses differ, and with what was edited for "edited"."""
    doses_differ = len({scenario.dose_mg_kg for scenario in scenarios}) > 1
    counts_differ = len({len(scenario.dose_days) for scenario in scenarios}) > 1
    names = []
    for scenario in scenarios:
        parts = [f"{scenario.dose_mg_kg:.4g} mg/kg"] if doses_differ else []
        if counts_differ:
            parts.append(count_of(len(scenario.dose_days), "dose"))
        if scenario.name.endswith(EDITED):
            parts += _edits(scenario, [other for other in scenarios if other is not scenario])
        stem = scenario.name.removesuffix(EDITED) if parts else scenario.name
        names.append(", ".join([stem, *parts]))
    return names if len(set(names)) == len(names) else [scenario.name for scenario in scenarios]


def _edits(scenario: Scenario, others: list[Scenario]) -> list[str]:
    """Say how it differs from the scenario that it came from or, without that, from the first."""
    if not others:
        return []
    stem = scenario.name.removesuffix(EDITED)
    base = next((other for other in others if other.name == stem), others[0])
    edits = [
        _value_text(scenario, name)
        for name in QUANTITIES
        if name != "dose_mg_kg" and value_of(scenario, name) != value_of(base, name)
    ]
    if len(edits) > MOST_DIFFERENCES:
        return [edits[0], f"{len(edits) - 1} other differences"]
    return edits


def _value_text(scenario: Scenario, name: str) -> str:
    value = value_of(scenario, name)
    label, unit, *_ = QUANTITIES[name]
    if name in LEVELS:
        mean = "mean " if np.ndim(attrgetter(name)(scenario)) else ""
        return f"{mean}{value:,.0f} {label.replace(', ', ' on ')}"
    return f"{label} {value:.4g} {unit}".strip()
