"""What is simulated: receptor levels on three cell types, a treatment and the parameters."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.vegf.settings import CELL_TYPES, RECEPTORS, Parameters, Treatment

Level = float | NDArray[np.float64]
"""Receptors per cell: one number for all cells, or an array with one entry a cell."""

MOST_RECEPTORS = 1e7
MOST_CELLS = 5_000_000
PAIRED = "VEGFR1 and VEGFR2 paired at random"


@dataclass(frozen=True, eq=False)
class Receptors:
    """The VEGF receptors of one cell type.

    Parameters
    ----------
    vegfr1
        VEGFR1 per cell, from 0 to 10⁷: one number, or an array with an entry for each of up to
        5,000,000 cells.
    vegfr2
        The same for VEGFR2. Entry i of both arrays is the same cell; ``pair_at_random`` joins
        separate tubes.
    weights
        Each entry's share of the tissue, if the entries are classes of cells.
    origin
        Where the levels came from, in words.
    """

    vegfr1: Level
    vegfr2: Level
    weights: NDArray[np.float64] | None = None
    origin: str = ""

    def __post_init__(self) -> None:
        for name, label in RECEPTORS.items():
            object.__setattr__(self, name, _checked(getattr(self, name), f"{label} ({name})"))
        if not isinstance(self.origin, str):
            raise InputError("origin must be text.")
        if np.ndim(self.vegfr1) and np.ndim(self.vegfr2):
            sizes = np.size(self.vegfr1), np.size(self.vegfr2)
            if sizes[0] != sizes[1]:
                raise InputError(
                    f"vegfr1 has {sizes[0]:,} cells and vegfr2 has {sizes[1]:,}. "
                    "Join separate tubes with pair_at_random."
                )
        if self.weights is not None:
            weights = np.atleast_1d(_checked(self.weights, "Weights (weights)"))
            if weights.size != self.n_cells or not weights.all():
                raise InputError("Weights (weights) must hold one positive number for each cell.")
            object.__setattr__(self, "weights", weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Receptors) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in (*RECEPTORS, "weights")
        )

    def __hash__(self) -> int:
        return hash((self.mean("vegfr1"), self.mean("vegfr2")))

    @property
    def n_cells(self) -> int:
        """How many cells or classes there are: 1 if both levels are numbers."""
        return max(np.size(self.vegfr1), np.size(self.vegfr2))

    def mean(self, receptor: str) -> float:
        """Return the arithmetic mean of ``vegfr1`` or ``vegfr2``."""
        level = getattr(self, receptor)
        return level if isinstance(level, float) else float(np.average(level, weights=self.weights))


def _checked(level: Any, name: str) -> Level:
    """Return a float or a read-only copy of an array, or refuse it by name."""
    try:
        values = np.array(level, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a number or a list of numbers.") from None
    if values.ndim > 1 or not 0 < values.size <= MOST_CELLS:
        raise InputError(f"{name} must be one number or a flat list of 1 to {MOST_CELLS:,}.")
    bad = values[~((values >= 0) & (values <= MOST_RECEPTORS))]
    if bad.size:
        raise InputError(f"{name} must lie between 0 and {MOST_RECEPTORS:,.0f}, not {bad[0]:g}.")
    values.flags.writeable = False
    return values if values.ndim else float(values)


def pair_at_random(vegfr1: ArrayLike, vegfr2: ArrayLike, seed: int = 0) -> Receptors:
    """Join cells measured in separate tubes, taking the two receptors to be independent.

    Every cell of both tubes is used. Those of the smaller tube are repeated evenly over its range,
    so that its distribution is kept.

    Parameters
    ----------
    vegfr1
        Receptors per cell in one tube, with none below zero or missing.
    vegfr2
        The same in the other.
    seed
        The same seed repeats the result exactly.

    Returns
    -------
    Receptors
        As many cells as the larger tube has.
    """
    tubes = [
        np.sort(np.atleast_1d(_checked(level, label)))
        for level, label in zip((vegfr1, vegfr2), RECEPTORS.values(), strict=True)
    ]
    n_cells = max(tube.size for tube in tubes)
    quantiles = (np.arange(n_cells) + 0.5) / n_cells
    rng = np.random.default_rng(seed)
    first, second = (rng.permutation(tube[(quantiles * tube.size).astype(int)]) for tube in tubes)
    repeated = ", with the smaller tube's cells repeated" if tubes[0].size != tubes[1].size else ""
    return Receptors(first, second, origin=f"{PAIRED}, seed {seed}{repeated}")


CONTROL_ENDOTHELIUM = Receptors(1100, 700)
CONTROL_TUMOUR_CELLS = Receptors(1100, 550)


@dataclass(frozen=True)
class Scenario(Treatment):
    """One simulation's inputs. The defaults are the control of Weddell and Imoukhuede (2014).

    Endothelial levels are per whole cell: the model gives half to each face.

    Parameters
    ----------
    normal_ec
        The receptors of normal endothelium.
    tumour_ec
        Those of tumour endothelium.
    tumour_cells
        Those of tumour cells.
    parameters
        The model's constants.
    name
        What tables and plots call it.
    """

    normal_ec: Receptors = CONTROL_ENDOTHELIUM
    tumour_ec: Receptors = CONTROL_ENDOTHELIUM
    tumour_cells: Receptors = CONTROL_TUMOUR_CELLS
    parameters: Parameters = field(default=Parameters())
    name: str = "Scenario"

    def __post_init__(self) -> None:
        super().__post_init__()
        kinds = dict.fromkeys(CELL_TYPES, Receptors) | {"parameters": Parameters, "name": str}
        for name, kind in kinds.items():
            if not isinstance(getattr(self, name), kind):
                raise InputError(f"{name} must be of type {kind.__name__}.")

    @property
    def cells(self) -> dict[str, Receptors]:
        """The cell types that are present: a healthy body has only normal endothelium."""
        present = CELL_TYPES if self.tumour_cm3 else ["normal_ec"]
        return {cell_type: getattr(self, cell_type) for cell_type in present}

    def changed(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        Parameters
        ----------
        **changes
            New values, by the fields' names.

        Returns
        -------
        Scenario
            The copy, checked as a new scenario is.
        """
        return replace(self, **changes)
