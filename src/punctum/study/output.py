"""A result as users see it: its words, tables and figures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from punctum.study.glossary import Glossary

REPORT_FILE = "report.html"
COLUMNS_FILE = "columns.html"
FIGURES_FOLDER = "figures"
DETAILS_FOLDER = "details"
MM_PER_INCH = 25.4
COLUMN_MM, PAGE_MM = 85.0, 180.0
"""The widths of a journal's single column, and of its page."""


@dataclass(frozen=True)
class Plot:
    """A figure fit for a paper. Calling it draws it.

    ``title`` says in the user's terms what it shows, and ``caption`` what each mark is, and n.
    ``data`` gives the values that are drawn, with units. The report opens with the plots that are
    not ``folded``.
    """

    title: str
    caption: str
    draw: Callable[[Figure], object]
    data: Callable[[], pd.DataFrame]
    folded: bool = False
    width_mm: float = COLUMN_MM
    height_mm: float = 65.0
    dpi: float = 300
    save: Callable[..., bytes | None] | None = None
    """Writes a view's files itself, given their paths, and returns a small JPEG of any PNG."""

    def __call__(self, figure: Figure) -> object:
        """Draw it on an empty figure."""
        return self.draw(figure)


@dataclass(frozen=True)
class Picture:
    """A captioned JPEG in the report's gallery. ``legend`` gives the colour of each mark on it."""

    caption: str
    jpeg: bytes
    legend: dict[str, str] = field(default_factory=dict)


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
    figures: dict[str, Plot] = field(default_factory=dict)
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
    answer: pd.DataFrame | None = None
    """The few results that the summary rests on, as text for a reader."""
    main_tables: dict[str, Glossary] = field(default_factory=dict)
    """The tables that most users want. If there are any, the others go to a subfolder."""
    left_out: tuple[str, ...] = ()
    """The names of the tables that say what was left out, and why."""

    def file_of(self, table: str) -> str:
        """Return where a table lies in the folder of results."""
        at_top = table in self.main_tables or not self.main_tables
        return f"{table}.csv" if at_top else f"{DETAILS_FOLDER}/{table}.csv"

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
            methods=f"{self.methods}\n\n{other.methods}".strip(),
            notes=self.notes + other.notes,
            pictures=self.pictures + other.pictures,
            problems=self.problems + other.problems,
            long_tables=_merged(self.long_tables, other.long_tables),
            texts=_merged(self.texts, other.texts),
            subfolders=_merged(self.subfolders, other.subfolders),
            inputs=self.inputs + other.inputs,
            key=None,
            answer=other.answer if self.answer is None else self.answer,
            main_tables=_merged(self.main_tables, other.main_tables),
            left_out=self.left_out + other.left_out,
        )

    def with_folded_figures(self) -> Output:
        """Return it with no figure that a report would open with."""
        folded = {name: replace(plot, folded=True) for name, plot in self.figures.items()}
        return replace(self, figures=folded)


def heading(name: str) -> str:
    """Turn a table's or figure's file name into its heading."""
    return name[:1].upper() + name[1:].replace("_", " ")


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    return first | {name: value for name, value in second.items() if name not in first}
