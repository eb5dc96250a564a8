"""A flow study's record of one receptor in one tube: its row of the sheet, and hand work."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from punctum.receptors.gates import Gate, Polygon, Range, adjusted
from punctum.receptors.settings import BeadSettings
from punctum.receptors.spillover import Spillover
from punctum.store.keys import key_of
from punctum.store.links import Link, absolute
from punctum.store.sheet import with_cells
from punctum.store.specimen import Specimen
from punctum.study.receptors.populations import UNGATED, Beads, Source

KIND = "receptors"
FILE, CONTROL, BEADS = FILE_COLUMNS = ("file", "control", "beads")
LOT_COLUMNS = ("bead_levels", "unused_levels")
COLUMNS = (FILE, "condition", "replicate", "receptor", "channel", CONTROL, BEADS, "bead_levels")
FURTHER_COLUMNS = ("unused_levels", "pool", "experiment", "time_point")

Place = tuple[Path, int | str | None]
"""A file, and the data set or worksheet within it."""


@dataclass(frozen=True)
class Cutoff:
    """A cutoff set by hand. It holds only on the ``scale`` on which it was set."""

    value: float | None
    """None keeps every cell."""
    scale: str

    @classmethod
    def at(cls, value: float, scale: str) -> Self:
        """Take a value that may be infinite, which JSON cannot hold."""
        return cls(None if value == math.inf else value, scale)


@dataclass(frozen=True)
class TubeRecord(Specimen):
    """Every tube holds the study's ``gates``.

    ``adjustments`` are its own shapes of those, and ``private_gates`` were drawn for it alone.
    """

    shape: tuple[int, int] = (1, 1)
    row: int = 0
    """Its place in the sheet."""
    parts: dict[str, int | str] = field(default_factory=dict)
    lots: dict[str, BeadSettings] = field(default_factory=dict)
    """The beads' values, which differ from channel to channel."""
    gates: tuple[Gate, ...] = ()
    private_gates: tuple[Gate, ...] = ()
    adjustments: dict[str, Range | Polygon] = field(default_factory=dict)
    cutoffs: dict[str, Cutoff] = field(default_factory=dict)
    pool_cutoffs: dict[str, Cutoff] = field(default_factory=dict)
    spillover: Spillover | None = None

    @property
    def channel(self) -> str:
        """The receptor's detector, stain or column."""
        return self.labels.get("channel", "")

    @property
    def all_gates(self) -> tuple[Gate, ...]:
        """The study's gates and its private ones, not adjusted."""
        return self.gates + self.private_gates

    @property
    def own_gates(self) -> tuple[Gate, ...]:
        """All its gates, as adjusted for this tube."""
        return adjusted(self.all_gates, self.adjustments)

    @property
    def counted_gates(self) -> tuple[Gate, ...]:
        """Its populations. A private gate adds one, so the tube is still compared with the rest."""
        return self.own_gates if self.gates else (UNGATED, *self.own_gates)

    def is_private(self, gate: str) -> bool:
        """Whether a gate was drawn for this tube alone."""
        return any(each.name == gate for each in self.private_gates)

    @property
    def scale_key(self) -> str:
        """The key of what fixes the unit of its values."""
        others = [self.labels.get(role, "") for role in (CONTROL, BEADS)]
        return key_of(self.channel, others, self.cell("bead_levels"))

    def cell(self, column: str) -> str:
        """Return a cell of its row."""
        if column in LOT_COLUMNS:
            return str(getattr(self.lots.get(self.channel, BeadSettings()), column))
        own = {"condition": "group"}.get(column, column)
        if own in ("group", "replicate", "experiment", "time_point"):
            return str(getattr(self, own))
        return self.labels.get(column, "")

    def place(self, role: str) -> Place | None:
        """Return where its cells, control or beads are."""
        return (self.files[role].path, self.parts.get(role)) if role in self.files else None

    def source(self, role: str = FILE) -> Source:
        """Return its cells, control or beads, as the file now is."""
        name = self.name if role == FILE else self.labels[role]
        return Source.at(name, self.files[role].path, self.parts.get(role))

    def beads(self, channel: str) -> Beads | None:
        """Return its beads with their values in a channel, if it has beads."""
        if BEADS not in self.files:
            return None
        lot = self.lots.get(channel, BeadSettings())
        return Beads(self.source(BEADS), lot.bead_levels, lot.unused_levels)

    def with_cutoff(self, gate: str, cutoff: Cutoff | None, for_pool: bool) -> Self:
        """Set the cutoff of a gate, in this tube or in its pool. None leaves it to the search."""
        before = self.pool_cutoffs if for_pool else self.cutoffs
        cutoffs = {name: each for name, each in (before | {gate: cutoff}).items() if each}
        return replace(self, pool_cutoffs=cutoffs) if for_pool else replace(self, cutoffs=cutoffs)

    def with_file(self, role: str, label: str, place: Place | None) -> Self:
        """Give it cells, a control or beads, or take them away."""
        files = {other: link for other, link in self.files.items() if other != role}
        parts = {other: part for other, part in self.parts.items() if other != role}
        if place is not None:
            path, part = place
            # Nothing is stored that was found in the file, so its content need not be noted.
            files[role] = Link(path, 0, "")
            parts |= {} if part is None else {role: part}
        return replace(self, files=files, parts=parts, labels=self.labels | {role: label})

    def with_row(self, cells: Mapping[str, str], folder: Path) -> Self:
        """Set cells of its row. Files are named from ``folder``."""
        cells = {column: text.strip() for column, text in cells.items()}
        words = {c: text for c, text in cells.items() if c not in (*FILE_COLUMNS, *LOT_COLUMNS)}
        tube = with_cells(self, {{"condition": "group"}.get(c, c): t for c, t in words.items()})
        for role in cells.keys() & FILE_COLUMNS:
            place = place_named(cells[role], folder) if cells[role] else None
            tube = tube.with_file(role, cells[role], place)
        levels = cells.get("bead_levels", tube.cell("bead_levels"))
        # Levels that were left out belong to the lot that they were left out of.
        same_lot = levels == tube.cell("bead_levels")
        unused = cells.get("unused_levels", tube.cell("unused_levels") if same_lot else "")
        if same_lot and unused == tube.cell("unused_levels"):
            return tube
        return replace(tube, lots=tube.lots | {tube.channel: BeadSettings(levels, unused)})


def place_named(text: str, folder: Path) -> Place:
    """Find ``day1/a.fcs``, the data set ``plate.fcs [3]`` or the worksheet ``cells.xlsx [PE]``."""
    path = folder / text
    if not path.exists():
        path = folder / text.replace("\\", "/")
    match = re.fullmatch(r"(.+) \[(.+)\]", path.name)
    if match is None or path.exists():
        return absolute(path), None
    path, part = absolute(path.with_name(match[1])), match[2]
    return path, int(part) if part.isdecimal() and path.suffix.lower() != ".xlsx" else part
