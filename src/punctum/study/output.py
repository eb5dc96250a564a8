"""A result as users see it: its words, tables and figures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from punctum.study.style import Drawing

REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Picture:
    """A captioned JPEG in the report's gallery."""

    caption: str
    jpeg: bytes


@dataclass(frozen=True)
class LongTable:
    """A table too long for memory. Each call of ``parts`` yields all its rows, a few at a time.

    A part may lack some of the ``columns``, which are then empty.
    """

    columns: Sequence[str]
    parts: Callable[[], Iterable[pd.DataFrame]]


@dataclass(frozen=True)
class Output:
    """All that one run has to show.

    The keys of ``tables`` and ``figures`` are file names without an ending, such as
    ``cluster_sizes``, with the most useful first. Tables already carry their units.
    """

    title: str
    summary: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Drawing] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    methods: str = ""
    notes: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()
    problems: tuple[str, ...] = ()
    """What has no number, and why."""
    long_tables: dict[str, LongTable] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    """Further files, by their whole names."""
    subfolders: dict[str, Output] = field(default_factory=dict)
    inputs: tuple[Path, ...] = ()
    """The files that this was made from, which writing it must leave alone."""
    key: str | None = None
    """The key of all that this was made from."""

    @property
    def all_problems(self) -> tuple[str, ...]:
        """Its own problems and those of its subfolders, each once."""
        below = (line for output in self.subfolders.values() for line in output.all_problems)
        return tuple(dict.fromkeys([*self.problems, *below]))

    def whole(self) -> Output:
        """Return it with its long tables in memory, after the first of the others."""
        long = {
            name: pd.concat([*table.parts()] or [pd.DataFrame()], ignore_index=True).reindex(
                columns=table.columns
            )
            for name, table in self.long_tables.items()
        }
        first = dict(list(self.tables.items())[:1])
        return replace(self, tables=first | long | self.tables, long_tables={})

    def joined(self, other: Output) -> Output:
        """Append another output's content. Where names clash, this one's stays."""
        return replace(
            self,
            summary=f"{self.summary} {other.summary}".strip(),
            tables=_merged(self.tables, other.tables),
            figures=_merged(self.figures, other.figures),
            settings=_merged(self.settings, other.settings),
            methods=f"{self.methods} {other.methods}".strip(),
            notes=self.notes + other.notes,
            pictures=self.pictures + other.pictures,
            problems=self.problems + other.problems,
            long_tables=_merged(self.long_tables, other.long_tables),
            texts=_merged(self.texts, other.texts),
            subfolders=_merged(self.subfolders, other.subfolders),
            inputs=self.inputs + other.inputs,
            key=None,
        )


def heading(name: str) -> str:
    """Turn a table's or figure's file name into its heading."""
    return name[:1].upper() + name[1:].replace("_", " ")


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    return first | {name: value for name, value in second.items() if name not in first}
