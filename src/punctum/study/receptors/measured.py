"""What the Receptors panel hands to the VEGF simulation: one receptor on one cell type."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from punctum.base.errors import InputError
from punctum.base.text import count_of
from punctum.vegf.settings import CELL_TYPES, RECEPTORS

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

REPRESENTATIVES = ("geometric mean", "arithmetic mean", "median", "mode")
EVERY_CELL = "every kept cell"
NRP1 = "nrp1"
MEASURED_RECEPTORS = {**RECEPTORS, NRP1: "NRP1"}


def component_name(index: int) -> str:
    """Name a mixture component, counting from 0 for the heaviest."""
    return f"Density {index + 1}"


@dataclass(frozen=True)
class Component:
    """One component of a mixture: its share of the cells and its receptors per cell."""

    weight: float
    geometric_mean: float


@dataclass(frozen=True)
class ExtremeMeans:
    """The smallest and largest geometric mean over the trials of one bootstrap."""

    method: str
    sample_size: int
    smallest: float
    largest: float


@dataclass(frozen=True, eq=False)
class Measurement:
    """Receptors per cell, measured in one tube.

    ``cell_type`` and ``receptor`` are keys of `CELL_TYPES` and `MEASURED_RECEPTORS`. ``cells``
    holds the kept cells, none below zero. ``representatives`` has those of `REPRESENTATIVES` that
    are defined, and ``components`` runs from the heaviest. ``use`` says what the simulation takes:
    `EVERY_CELL`, a representative, or a `component_name`. ``hand_cutoff`` is a cutoff that the user
    set, and ``n_zeroed`` counts the cells that were set to zero to be rid of negative ones.
    """

    sample: str
    cell_type: str
    receptor: str
    cells: NDArray[np.float64]
    representatives: Mapping[str, float]
    components: tuple[Component, ...] = ()
    extremes: tuple[ExtremeMeans, ...] = ()
    use: str = EVERY_CELL
    hand_cutoff: float | None = None
    n_zeroed: int = 0
    is_blank: bool = False
    """Whether it was not above background, so that all its levels are zero."""

    def __post_init__(self) -> None:
        for value, known in (
            (self.cell_type, CELL_TYPES),
            (self.receptor, MEASURED_RECEPTORS),
            (self.use, self.levels),
        ):
            if value not in known:
                raise InputError(f"{self.sample}: {value!r} is not one of {', '.join(known)}.")

    @property
    def levels(self) -> dict[str, float | NDArray[np.float64]]:
        """Every level that ``use`` can name."""
        components = {component_name(i): c.geometric_mean for i, c in enumerate(self.components)}
        return {EVERY_CELL: self.cells, **self.representatives, **components}

    @property
    def level(self) -> float | NDArray[np.float64]:
        """The level that ``use`` names: one number, or one for each cell."""
        return self.levels[self.use]

    @property
    def trimmed_sample(self) -> str:
        """The sample's name, with what was done to it that bears on every level."""
        if self.is_blank:
            return f"{self.sample}, which was not above background and so was taken as zero"
        if self.hand_cutoff is None:
            return self.sample
        if math.isinf(self.hand_cutoff):
            return f"{self.sample}, in which the cutoff for outliers was removed by hand"
        cutoff = f"{self.hand_cutoff:,.6g}"
        return f"{self.sample}, in which the cutoff for outliers was set by hand at {cutoff}"

    @property
    def source(self) -> str:
        """Where `level` came from and how it was changed on the way, for the methods."""
        if self.is_blank:
            return self.trimmed_sample
        if self.use in self.representatives:
            raised = ", taken as zero since it was not above that" if self.level == 0 else ""
            return f"the {self.use} of {self.trimmed_sample}{raised}"
        if self.use != EVERY_CELL:
            return f"the mixture component '{self.use}' of {self.trimmed_sample}"
        source = f"the {len(self.cells):,} kept cells of {self.trimmed_sample}"
        if not self.n_zeroed:
            return source
        return (
            f"{source}, with the lowest {count_of(self.n_zeroed, 'cell')} set to zero and the next "
            "lowered, so that none is negative and the mean is unchanged"
        )
