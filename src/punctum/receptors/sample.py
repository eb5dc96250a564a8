"""One value a cell, checked and sorted once for everything that follows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError, TooFewError
from punctum.stats.robust import SD_PER_MAD

Floats = NDArray[np.float64]

MIN_CELLS = 100
TAIL = 0.025
"""The share beyond each end of a 95% interval."""
# With more cells than this at or below zero, those above zero do not stand for the population.
MAX_SHARE_NOT_POSITIVE = 0.05
# Values that agree to this many parts differ by rounding alone.
CONSTANT_WITHIN = 1e-6


def as_values(values: ArrayLike) -> Floats:
    """Return a 1-D array of floats, in which blanks and text are NaN."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    array = np.asarray(values)
    if array.ndim == 0 or array.size != max(array.shape):
        raise InputError(f"Give one value for each cell, not an array of shape {array.shape}.")
    if array.dtype.kind not in "fiub":
        import pandas as pd

        array = pd.to_numeric(array.ravel().astype(object), errors="coerce")
    return np.asarray(array, dtype=float).ravel()


@dataclass(frozen=True, eq=False)
class SortedCells:
    """Finite values in increasing order."""

    values: Floats

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """Sort the values, and set aside those that are missing or infinite."""
        ordered = np.sort(as_values(values))
        return cls(ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)])

    @cached_property
    def positive(self) -> Floats:
        """The values above zero."""
        return self.values[self.values.searchsorted(0, "right") :]

    @cached_property
    def logs(self) -> Floats:
        """The natural logarithms of the values above zero."""
        return np.log(self.positive)

    @property
    def is_constant(self) -> bool:
        """Whether the values above zero are all the same, or there are none."""
        positive = self.positive
        return not len(positive) or positive[0] >= (1 - CONSTANT_WITHIN) * positive[-1]

    @property
    def has_log_scale(self) -> bool:
        """Whether nearly all cells are above zero, so that their logarithms describe them."""
        return len(self.positive) >= max((1 - MAX_SHARE_NOT_POSITIVE) * len(self.values), 1)

    def below(self, limit: float) -> "SortedCells":
        """Return the cells under ``limit``."""
        part = SortedCells(self.values[: self.values.searchsorted(limit)])
        vars(part)["logs"] = self.logs[: len(part.positive)]  # Saves taking them again.
        return part

    def require_spread(self) -> None:
        """Refuse a sample that has no distribution to fit."""
        if len(self.values) >= MIN_CELLS and self.values[0] == self.values[-1]:
            raise InputError(f"The values are constant: every cell has {self.values[0]:g}.")
        if len(self.positive) < MIN_CELLS:
            raise TooFewError(
                f"Too few cells: {len(self.positive):,} of {len(self.values):,} have a value "
                f"above zero, and at least {MIN_CELLS} are needed."
            )
        if self.is_constant:
            raise InputError(
                f"The values above zero are constant at {self.positive[0]:g}, stray ones aside, "
                "so there is no distribution to fit."
            )


def evenly_ranked(ordered: Floats, most: int) -> Floats:
    """Return at most ``most`` of some sorted values, which have the same distribution."""
    if len(ordered) <= most:
        return ordered
    return ordered[((np.arange(most) + 0.5) * len(ordered) / most).astype(int)]


def without_negatives(values: Floats) -> Floats:
    """Set to zero the lowest values, as many as sum to zero, which keeps the mean.

    If the mean is not above zero, all become zero.
    """
    order = np.argsort(values, kind="stable")
    running = np.cumsum(values[order])
    levels = np.empty(len(values))
    levels[order] = np.maximum(np.minimum(values[order], running), 0)
    return levels


def robust_spread(values: Floats) -> tuple[float, float]:
    """Return the median, and the standard deviation as estimated from the median deviation."""
    median = float(np.median(values))
    return median, SD_PER_MAD * float(np.median(np.abs(values - median)))
