"""Histograms of sorted values, and the bin count at which a fit is closest to them."""

import math

import numpy as np
from numpy.typing import NDArray

from punctum.receptors.families import Fit
from punctum.receptors.sample import Floats

Integers = NDArray[np.intp]

BIN_COUNTS = np.arange(5, 501)
CROWDED_SHARE = 0.9
# The bins that hold these quantiles give each bin count a floor under its error.
PROBE_QUANTILES = np.array([0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8])
N_FIRST_GUESSES = 6
MAX_RIVALS = 30
N_WORST_BINS = 24
ROUNDING = 1e-9


def histogram(ordered: Floats, n_bins: int) -> tuple[Integers, Floats]:
    """Return the counts and edges that ``numpy.histogram`` gives, from sorted values."""
    edges = np.linspace(ordered[0], ordered[-1], n_bins + 1)
    below = ordered.searchsorted(edges)
    below[-1] = len(ordered)
    return np.diff(below), edges


def share_errors(ordered: Floats, fits: dict[str, Fit]) -> dict[str, float]:
    """Return each fit's sum of squared errors in the bins' shares of cells, at √n bins."""
    counts, edges = histogram(ordered, math.ceil(math.sqrt(len(ordered))))
    shares, width = counts / len(ordered), edges[1] - edges[0]
    centres = edges[:-1] + width / 2
    return {
        name: float(np.sum((shares - width * fit.pdf(centres)) ** 2)) for name, fit in fits.items()
    }


def best_bin_count(ordered: Floats, fit: Fit, skip_crowded: bool) -> tuple[int, bool]:
    """Return the bin count with the least squared error in density.

    Also say whether a better count was skipped because one of its bins held nearly every cell.
    A few bins bound each count's error from below, so most counts are never summed in full.
    """
    quantiles = ordered[(PROBE_QUANTILES * len(ordered)).astype(int)]
    places = (quantiles - ordered[0]) / (ordered[-1] - ordered[0])
    floors = _floors(ordered, fit, BIN_COUNTS, places)
    crowded = _crowded(ordered, fit) if skip_crowded else np.zeros(len(BIN_COUNTS), dtype=bool)
    if crowded.all():
        return int(BIN_COUNTS[-1]), True
    best, error = _least_error(ordered, fit, BIN_COUNTS[~crowded], floors[~crowded])
    skipped = BIN_COUNTS[crowded & (floors < error)]
    return best, bool(len(skipped) and _total_errors(ordered, fit, skipped).min() < error)


def _crowded(ordered: Floats, fit: Fit) -> NDArray[np.bool_]:
    """Return which bin counts put nearly every cell in one bin, which can only be the median's."""
    n, least, span = len(ordered), ordered[0], ordered[-1] - ordered[0]
    # Such a bin spans at least the cells from this rank to as far from the end.
    rank = math.ceil((1 - CROWDED_SHARE) * n) + 1
    is_wide = span / BIN_COUNTS >= ordered[-rank - 1] - ordered[rank]
    n_bins = BIN_COUNTS[is_wide, None]
    # Rounding may place the median one bin to either side.
    middle = ((ordered[n // 2] - least) / span * n_bins).astype(np.intp) + np.arange(-1, 2)
    _, counts = _bin_errors(ordered, fit, n_bins, np.clip(middle, 0, n_bins - 1))
    crowded = np.zeros(len(BIN_COUNTS), dtype=bool)
    crowded[is_wide] = counts.max(axis=1) > CROWDED_SHARE * n
    return crowded


def _least_error(
    ordered: Floats, fit: Fit, candidates: Integers, floors: Floats
) -> tuple[int, float]:
    guesses = candidates[np.argsort(floors)[:N_FIRST_GUESSES]]
    ceiling = _total_errors(ordered, fit, guesses).min() * (1 + ROUNDING)
    rivals = candidates[floors <= ceiling]
    if len(rivals) > MAX_RIVALS:
        # The misfit lies away from the quantiles, so look where the finest histogram has most.
        finest = rivals[-1]
        errors, _ = _bin_errors(ordered, fit, finest, np.arange(finest))
        worst = np.sort(np.argsort(errors)[-N_WORST_BINS:])
        rivals = rivals[_floors(ordered, fit, rivals, (worst + 0.5) / finest) <= ceiling]
    errors = _total_errors(ordered, fit, rivals)
    return int(rivals[errors.argmin()]), float(errors.min())


def _floors(ordered: Floats, fit: Fit, bin_counts: Integers, places: Floats) -> Floats:
    """Sum the errors of just the bins at some rising places, from 0 to 1 along the range."""
    # A row for each place, since searches for values that lie close together are quicker.
    bins = np.minimum((places[:, None] * bin_counts).astype(np.intp), bin_counts - 1)
    errors, _ = _bin_errors(ordered, fit, bin_counts, bins)
    return errors[0] + np.where(np.diff(bins, axis=0) > 0, errors[1:], 0).sum(axis=0)


def _total_errors(ordered: Floats, fit: Fit, bin_counts: Integers) -> Floats:
    starts = bin_counts.cumsum() - bin_counts
    n_bins = bin_counts.repeat(bin_counts)
    bins = np.arange(len(n_bins)) - starts.repeat(bin_counts)
    return np.add.reduceat(_bin_errors(ordered, fit, n_bins, bins)[0], starts)


def _bin_errors(
    ordered: Floats, fit: Fit, n_bins: Integers, bins: Integers
) -> tuple[Floats, Integers]:
    """Return the squared error and count of bin ``bins`` in a histogram of ``n_bins`` bins."""
    n, least = len(ordered), ordered[0]
    width = (ordered[-1] - least) / n_bins
    # The arithmetic is numpy.histogram's, so that a value on an edge falls in the same bin.
    left, right = bins * width + least, (bins + 1) * width + least
    counts = np.where(bins + 1 == n_bins, n, ordered.searchsorted(right))
    counts -= ordered.searchsorted(left)
    return (counts / (n * width) - fit.pdf(left + width / 2)) ** 2, counts
