"""What the columns of a main table mean, for the page beside it and for the manual."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from punctum.study.measures import UNIT_WORDS, Measure

OWN_COLUMN = "A column from your own file or sheet"
COMPARED = {
    None: "",
    "linear": ". Groups are compared on it",
    "log": ". Groups are compared on it, on a log scale if no value is 0 or less",
    "share": ". Groups are compared on its share",
}


@dataclass(frozen=True)
class Glossary:
    """What one ``row`` of a table stands for, such as "micrograph", and what its columns mean.

    A key of ``columns`` is a heading with or without its unit, and a ``*`` in it stands for any
    text. The first that fits counts, and a whole name before any with a ``*``. ``units`` has,
    by such patterns, the units that are not of length or area.
    """

    row: str
    columns: Mapping[str, str]
    units: Mapping[str, str] = field(default_factory=dict)

    def explain(self, heading: str) -> tuple[str, str]:
        """Return a column's meaning and its unit, which is empty if it has none."""
        units = (unit for unit in UNIT_WORDS if heading.endswith(f"_{unit}"))
        unit = max(units, key=len, default="")
        name = heading.removesuffix(f"_{unit}")
        declared = (words for key, words in self.units.items() if fnmatchcase(heading, key))
        words = next(declared, UNIT_WORDS.get(unit, ""))
        if meaning := self.columns.get(heading) or self.columns.get(name):
            return meaning, words
        for pattern, meaning in self.columns.items():
            if fnmatchcase(heading, pattern):
                return meaning, words
        return OWN_COLUMN, ""


def meanings_of(measures: Iterable[Measure[Any]]) -> dict[str, str]:
    """Return the declared measures as columns of a glossary."""
    return {measure.name: measure.meaning + COMPARED[measure.compared] for measure in measures}
