"""Single values that stand for a population, with 95% intervals."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from punctum.base.errors import TooFewError
from punctum.receptors.peaks import BANDWIDTH, count_logs, smooth
from punctum.receptors.sample import TAIL, Floats, SortedCells

STATISTICS = ("geometric mean", "arithmetic mean", "median", "mode")
MODE_RESAMPLES = 200
MODE_DENSITY_FLOOR = 0.1
# Smoothing lowers the mode by about the bandwidth squared, which a narrow sample would show.
MAX_BANDWIDTH_IN_SD = 1 / 3


def representative_values(values: ArrayLike | SortedCells, seed: int = 0) -> pd.DataFrame:
    """Return four single values that can stand for a population, with 95% intervals.

    The intervals hold only the error of sampling these cells, and not that between replicates.

    Parameters
    ----------
    values
        One value a cell. Missing values are set aside. Outliers are not removed.
    seed
        For the resampling behind the mode's interval.

    Returns
    -------
    pd.DataFrame
        The rows "geometric mean", "arithmetic mean", "median" and "mode", with ``value``, ``low``
        and ``high``. The geometric mean and the mode leave out cells at or below zero, so they are
        NaN if more than 5% of cells lie there.

    Raises
    ------
    TooFewError
        With fewer than 2 values.
    """
    cells = values if isinstance(values, SortedCells) else SortedCells.of(values)
    if len(cells.values) < 2:
        raise TooFewError("Too few cells: at least two must have a value.")
    intervals = np.full((len(STATISTICS), 2), np.nan)
    intervals[1:3] = mean_interval(cells.values), _median_interval(cells.values)
    if cells.has_log_scale:
        intervals[0] = np.exp(mean_interval(cells.logs))
        intervals[3] = np.quantile(_modes(cells, MODE_RESAMPLES, seed)[1:], [TAIL, 1 - TAIL])
    return _table(_estimates(cells), intervals)


def pooled_values(pooled: SortedCells, replicates: Sequence[SortedCells]) -> pd.DataFrame:
    """Return the pooled cells' values, with intervals from the spread between replicates.

    A replicate weighs in the pool by its cells, so unequal replicates widen the interval.
    """
    if len(replicates) < 2 or any(len(cells.values) < 2 for cells in replicates):
        raise TooFewError("Pooling needs two or more files, each with cells below the cutoff.")
    shares = np.array([len(cells.values) for cells in replicates]) / len(pooled.values)
    reach = np.array([-1, 1]) * stdtrit(len(shares) - 1, 1 - TAIL) * math.sqrt(shares @ shares)
    estimates = _estimates(pooled)
    intervals = [
        value * np.exp(reach * np.log(each).std(ddof=1))
        if each.min() > 0
        else value + reach * each.std(ddof=1)
        for value, each in zip(
            estimates, np.array([_estimates(cells) for cells in replicates]).T, strict=True
        )
    ]
    return _table(estimates, np.array(intervals))


def geometric_mean(cells: SortedCells) -> float:
    """Return the geometric mean of the cells above zero, or NaN if too many are not."""
    return math.exp(cells.logs.mean()) if cells.has_log_scale else math.nan


def _table(estimates: list[float], intervals: Floats) -> pd.DataFrame:
    columns = {"value": estimates, "low": intervals[:, 0], "high": intervals[:, 1]}
    return pd.DataFrame(columns, index=pd.Index(STATISTICS, name="statistic"))


def _estimates(cells: SortedCells) -> list[float]:
    values, n = cells.values, len(cells.values)
    median = (values[(n - 1) // 2] + values[n // 2]) / 2
    mode = _modes(cells, 0, 0)[0] if cells.has_log_scale else math.nan
    return [geometric_mean(cells), values.mean(), median, mode]


def mean_interval(values: Floats) -> Floats:
    """Return Student's 95% interval of the mean."""
    reach = stdtrit(len(values) - 1, 1 - TAIL) * values.std(ddof=1) / math.sqrt(len(values))
    return values.mean() + np.array([-reach, reach])


def _median_interval(ordered: Floats) -> Floats:
    """Return the order statistics that bracket the median."""
    n = len(ordered)
    rank = max(math.floor((n - 1 - stdtrit(math.inf, 1 - TAIL) * math.sqrt(n)) / 2), 0)
    return ordered[[rank, n - 1 - rank]]


def _modes(cells: SortedCells, n_resamples: int, seed: int) -> Floats:
    """Return the mode, and then that of each resample."""
    if cells.is_constant:
        return np.full(n_resamples + 1, cells.positive[0])
    bandwidth = min(BANDWIDTH, MAX_BANDWIDTH_IN_SD * float(cells.logs.std()))
    centres, counts, kernel = count_logs(cells.logs, bandwidth)
    # Each bin's count varies by its square root. Smoothing joins enough bins to make that Gaussian.
    noise = np.random.default_rng(seed).standard_normal((n_resamples, len(counts)))
    density = smooth(np.vstack([counts, counts + np.sqrt(counts) * noise]), kernel)
    # Without the floor, dividing by x would put the mode among the few cells nearest zero.
    density[density < MODE_DENSITY_FLOOR * density.max(axis=1, keepdims=True)] = 0
    x = np.exp(centres)
    return x[(density / x).argmax(axis=1)]
