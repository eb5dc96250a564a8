"""The low bin search of Weddell and Imoukhuede (2014), which finds where outliers begin."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import TooFewError
from punctum.receptors.families import Fit, fit_families
from punctum.receptors.histograms import best_bin_count, histogram, share_errors
from punctum.receptors.peaks import find_valleys
from punctum.receptors.sample import MIN_CELLS, Floats, SortedCells, as_values, robust_spread
from punctum.receptors.settings import SearchSettings

FENCE_QUANTILE = 0.999
FENCE_FACTOR = 10
PEAK_REACH_IN_SD = 3

KEPT = "kept"
NOT_POSITIVE = "kept, at or below zero"
MISSING = "blank or not a number"
FENCED = "removed, far beyond all others"
CUT = "removed, at or above the cutoff"
STATUSES = (KEPT, NOT_POSITIVE, CUT, FENCED, MISSING)


@dataclass(frozen=True, eq=False)
class LowBinSearch:
    """Where a sample's outliers begin.

    Attributes
    ----------
    values
        The values as given, with NaN for blanks and text.
    cells
        Those that are finite, sorted.
    settings
        The threshold and guards that were used.
    cutoff
        Cells below it are kept. It is infinite if the search finds no outliers.
    found_cutoff
        The cutoff before ``with_cutoff`` moved it.
    low_bin_edge
        The cutoff before the guards raised or lowered it.
    fence
        Cells from here up took no part in the search.
    family
        The distribution that fits best: "lognormal", "gamma" or "weibull".
    fits
        Each family's ``shape`` and ``scale``, for the positive cells below the fence.
    n_bins
        The number of bins, from 5 to 500, at which the histogram is closest to that fit.
    n_peaks
        How many distinct peaks the cells show, on a log scale.
    skipped_crowded_bins
        Whether a guard passed over numbers of bins that put nearly all cells in one.
    """

    values: Floats
    cells: SortedCells
    settings: SearchSettings
    cutoff: float
    found_cutoff: float
    low_bin_edge: float
    fence: float
    family: str
    fits: dict[str, Fit]
    n_bins: int
    n_peaks: int
    skipped_crowded_bins: bool

    @cached_property
    def kept(self) -> NDArray[np.bool_]:
        """Which of the given values are kept. Those at or below zero are; missing ones are not."""
        return np.isfinite(self.values) & (self.values < self.cutoff)

    @cached_property
    def kept_cells(self) -> SortedCells:
        """The kept values, sorted."""
        return self.cells.below(self.cutoff)

    @property
    def n_missing(self) -> int:
        """How many values were blank, text or infinite."""
        return len(self.values) - len(self.cells.values)

    @property
    def n_not_positive(self) -> int:
        """How many cells are at or below zero."""
        return len(self.cells.values) - len(self.cells.positive)

    @property
    def n_removed(self) -> int:
        """How many cells were removed, with the fenced ones."""
        return len(self.cells.values) - len(self.kept_cells.values)

    @property
    def n_beyond_fence(self) -> int:
        """How many cells were too far out to take part in the search."""
        return int(len(self.cells.values) - self.cells.values.searchsorted(self.fence))

    @property
    def n_fenced(self) -> int:
        """How many of the removed cells lay beyond the fence."""
        return min(self.n_beyond_fence, self.n_removed)

    @property
    def guards_that_acted(self) -> tuple[str, ...]:
        """The names of the guards that changed the search."""
        acted = {
            "fence": self.n_beyond_fence > 0,
            "crowded bin": self.skipped_crowded_bins,
            "bright peak": self.found_cutoff > self.low_bin_edge,
        }
        return tuple(name for name, did in acted.items() if did)

    def status_codes(self) -> NDArray[np.int8]:
        """Return what became of each given value, as an index into `STATUSES`."""
        reasons = {
            MISSING: ~np.isfinite(self.values),
            NOT_POSITIVE: self.values <= 0,
            KEPT: self.kept,
            FENCED: self.values >= self.fence,
        }
        codes = [STATUSES.index(status) for status in reasons]
        return np.select(list(reasons.values()), codes, STATUSES.index(CUT)).astype(np.int8)

    def with_cutoff(self, cutoff: float) -> "LowBinSearch":
        """Move the cutoff by hand.

        Parameters
        ----------
        cutoff
            In the values' unit. It must keep at least 100 cells above zero.

        Returns
        -------
        LowBinSearch
            A copy with that cutoff.
        """
        if math.isnan(cutoff) or len(self.cells.below(cutoff).positive) < MIN_CELLS:
            raise TooFewError(
                f"A cutoff of {cutoff:g} keeps fewer than {MIN_CELLS} cells above zero."
            )
        return dataclasses.replace(self, cutoff=float(cutoff))


def low_bin_search(
    values: ArrayLike,
    threshold_percent: float = SearchSettings.threshold_percent,
    guards: bool = SearchSettings.guards,
) -> LowBinSearch:
    """Find the cutoff above which cells are outliers, after Weddell and Imoukhuede (2014).

    The cutoff is the left edge of the first bin, right of the largest, that is low and has low
    neighbours.

    Parameters
    ----------
    values
        One value a cell, on a linear scale. Missing values are set aside. Cells at or below zero
        stay out of the fits, and are kept.
    threshold_percent
        A bin is low if it holds less than this percentage of the largest bin's cells.
    guards
        Keep a distinct bright subpopulation, and stop a few huge values from moving the cutoff.
        False gives the search as published.

    Returns
    -------
    LowBinSearch
        The ``cutoff``, and the mask ``kept`` for ``values``.

    Raises
    ------
    InputError
        With fewer than 100 cells above zero, or if they are all the same.
    """
    settings = SearchSettings(threshold_percent, guards)
    given = as_values(values).copy()
    everything = SortedCells.of(given)
    everything.require_spread()
    fence = _fence(everything.positive) if settings.guards else math.inf
    cells = everything.below(fence)
    if cells.is_constant:
        cells.require_spread()

    fits = fit_families(cells)
    errors = share_errors(cells.positive, fits)
    family = min(errors, key=errors.__getitem__)
    n_bins, skipped = best_bin_count(cells.positive, fits[family], settings.guards)
    cutoff = edge = _low_bin_edge(cells.positive, n_bins, settings.threshold_percent / 100)

    valleys = find_valleys(cells.logs, n_cells=len(cells.values))
    if settings.guards and len(valleys):
        median, spread = robust_spread(cells.logs[cells.logs.searchsorted(valleys[-1]) :])
        cutoff = max(cutoff, math.exp(median + PEAK_REACH_IN_SD * spread))
    if len(cells.values) < len(everything.values):
        cutoff = min(cutoff, fence)
    return LowBinSearch(
        values=given,
        cells=everything,
        settings=settings,
        cutoff=cutoff,
        found_cutoff=cutoff,
        low_bin_edge=edge,
        fence=fence,
        family=family,
        fits=fits,
        n_bins=n_bins,
        n_peaks=len(valleys) + 1,
        skipped_crowded_bins=skipped,
    )


def _fence(positive: Floats) -> float:
    """Return the least value that is too far out to take part in the search."""
    quantile = positive[int(FENCE_QUANTILE * (len(positive) - 1))]
    return math.nextafter(FENCE_FACTOR * quantile, math.inf)


def _low_bin_edge(positive: Floats, n_bins: int, threshold: float) -> float:
    """Return the left edge of the first bin, right of the largest, that is low among low ones."""
    counts, edges = histogram(positive, n_bins)
    low = np.concatenate([[True], counts < threshold * counts.max(), [True]])
    among_low = low[:-2] & low[1:-1] & low[2:]
    among_low[: counts.argmax()] = False
    return float(edges[among_low.argmax()]) if among_low.any() else math.inf
