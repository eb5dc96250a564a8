"""What is to be counted, stated so fully that an equal statement has an equal result."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from punctum.base.errors import InputError
from punctum.io.fcs import read_fcs
from punctum.io.values import read_cells
from punctum.receptors.assays import Assay, matrix_for
from punctum.receptors.beads import BeadCalibration, calibrate_beads, parse_levels
from punctum.receptors.gates import Gate
from punctum.receptors.settings import SignalSettings
from punctum.receptors.spillover import Spillover
from punctum.receptors.tubes import Tube
from punctum.study.receptors.protocol import Method

UNGATED = Gate("all cells")
# A tube, its control, and the few that the user has just looked at.
TUBES_IN_MEMORY = 5


@dataclass(frozen=True)
class Source:
    """A tube's file as it now is. ``part`` is an FCS data set's number or a worksheet's name."""

    name: str
    path: Path
    part: int | str | None
    stamp: tuple[int, int] | None

    @classmethod
    def at(cls, name: str, path: Path, part: int | str | None = None) -> Self:
        """Note the file's size and time, so that a changed file is read afresh."""
        try:
            status = path.stat()
        except OSError:
            return cls(name, path, part, None)
        return cls(name, path, part, (status.st_size, status.st_mtime_ns))


@functools.lru_cache(maxsize=TUBES_IN_MEMORY)
def read_tube(source: Source) -> Tube:
    """Read a tube, under the name that the study gives it."""
    if isinstance(source.part, int):
        tube = read_fcs(source.path, source.part)
    else:
        tube = read_cells(source.path, sheet=source.part)
    return dataclasses.replace(tube, name=source.name)


@functools.lru_cache(maxsize=1)
def as_measured(source: Source, spillover: Spillover | None, settings: SignalSettings) -> Tube:
    """Return a tube with the values that its gates see."""
    tube = read_tube(source)
    matrix = matrix_for(tube, spillover, settings)
    return tube.compensated(matrix) if matrix else tube


@dataclass(frozen=True)
class Beads:
    """A tube of beads, with the lot's values in one channel."""

    source: Source
    levels: str
    unused: str


@functools.lru_cache(maxsize=64)
def calibration_of(beads: Beads, detector: str) -> BeadCalibration:
    """Fit the beads. They are not compensated, as they carry no other stain."""
    if not (levels := parse_levels(beads.levels)):
        raise InputError(f"{beads.source.name}: give the lot's bead levels for {detector}.")
    return calibrate_beads(read_tube(beads.source), detector, levels, parse_levels(beads.unused))


@dataclass(frozen=True)
class Reference:
    """A tube's control: its file, the gate that it passes through, and any beads of its own."""

    source: Source
    gate: Gate
    beads: Beads | None


@dataclass(frozen=True)
class Stain:
    """One gate of one tube, in one channel."""

    source: Source
    channel: str
    gate: Gate
    control: Reference | None = None
    beads: Beads | None = None
    spillover: Spillover | None = None

    @property
    def is_own_control(self) -> bool:
        """Whether the cells that are subtracted are its own."""
        own, blank = self.source, self.control.source if self.control else None
        return blank is not None and (blank.path, blank.part) == (own.path, own.part)

    def detector(self) -> str:
        """Return the channel's detector, which is all that beads and controls may carry."""
        tube = read_tube(self.source)
        return (tube.channel(self.channel) if self.channel else tube.only_channel()).name

    def assay(self, settings: SignalSettings) -> Assay:
        """Read the files and fit the beads."""
        detector = self.detector()
        beads = calibration_of(self.beads, detector) if self.beads else None
        control = control_beads = None
        if self.control is not None:
            control = read_tube(self.control.source)
            if self.beads and self.control.beads not in (None, self.beads):
                control_beads = calibration_of(self.control.beads, detector)
        tube = read_tube(self.source)
        return Assay(tube, detector, control, beads, control_beads, self.spillover, settings)


@dataclass(frozen=True)
class Population:
    """The cells of one gate, in one tube or in a pool. ``cutoff`` is one set by hand."""

    sample: str
    stains: tuple[Stain, ...]
    method: Method
    cutoff: float | None = None

    @property
    def gate(self) -> str:
        """The gate's name."""
        return self.stains[0].gate.name

    @property
    def is_pool(self) -> bool:
        """Whether it joins several tubes."""
        return len(self.stains) > 1

    @property
    def is_own_control(self) -> bool:
        """Whether it is one tube, from which that tube itself is subtracted."""
        return not self.is_pool and self.stains[0].is_own_control

    @property
    def label(self) -> str:
        """The sample and the gate."""
        return self.sample if self.gate == UNGATED.name else f"{self.sample}, {self.gate}"
