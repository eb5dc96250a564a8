"""Permutation tests: shuffles within strata, p-values for families of tests, and Welch's t.

A table of statistics has a column per test. Its first row is the observed one, each further row
is a shuffle, and larger is always more extreme.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, ndtri, stdtrit

from punctum.stats.groups import LEVEL

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Statistics this close are equal but for rounding, and a tie counts as at least as extreme.
TIE = 1e-7
# The most of a statistic's variance that is ever put down to thinning.
MAX_THINNING_SHARE = 0.5


def shuffled(in_a: Flags, strata: Indices, n: int, rng: np.random.Generator) -> Flags:
    """Return ``n`` rows of group labels, each shuffled within every stratum."""
    labels = np.tile(in_a, (n, 1))
    for stratum in np.unique(strata):
        members = strata == stratum
        labels[:, members] = rng.permuted(labels[:, members], axis=1)
    return labels


def least_p_value(in_a: Flags, strata: Indices) -> float:
    """Return the smallest p-value that a two-sided test could give with these group sizes."""
    n, n_a = np.bincount(strata), np.bincount(strata, in_a)
    log_ways = np.sum(gammaln(n + 1) - gammaln(n_a + 1) - gammaln(n - n_a + 1))
    mirror_images = 2 if (2 * n_a == n).all() else 1
    return float(mirror_images * np.exp(-log_ways))


def share_at_least(values: Floats, among: Floats) -> Floats:
    """Return, for each value, the share of ``among`` that is at least as large."""
    below = np.searchsorted(np.sort(among), values - TIE * (1 + np.abs(values)))
    return (len(among) - below) / len(among)


def p_values(statistics: Floats) -> Floats:
    """Return each test's p-value, which counts the observed row as one of the shuffles."""
    return np.array([share_at_least(column[:1], column)[0] for column in statistics.T])


def family_p_values(statistics: Floats) -> Floats:
    """Return p-values that allow for the number of tests, by Westfall and Young's least p."""
    ranks = np.column_stack([share_at_least(column, column) for column in statistics.T])
    # Each test has a most extreme row. Standard scores order those rows among themselves.
    scores = (statistics - statistics.mean(axis=0)) / (statistics.std(axis=0) + TIE)
    extremes = -ranks * len(ranks) + 0.25 * scores / (1 + np.abs(scores))
    return share_at_least(extremes[0], extremes.max(axis=1))


def matched_counts(counts: Indices, in_a: Flags, rng: np.random.Generator) -> Indices:
    """Lower counts, quantile by quantile, until both groups have the same distribution of them."""
    matched = counts.copy()
    for side in (in_a, ~in_a):
        own, other = counts[side], np.sort(counts[~side])
        ranks = np.argsort(np.lexsort((rng.random(len(own)), own)))
        quantiles = (ranks + rng.random(len(own))) / len(own)
        matched[side] = np.minimum(own, other[(quantiles * len(other)).astype(np.intp)])
    return matched


def combine_thinnings(observed: Floats, null: Floats) -> Floats:
    """Make one value of a statistic's values in several random thinnings, which are the rows.

    Their mean varies less than the shuffles in ``null``, each of which saw a single thinning. So
    its distance from the null's median is stretched by the variance that averaging took away,
    as in Hartung's combination of dependent tests.
    """
    beyond = share_at_least(observed, null)
    scores = ndtri((beyond * len(null) + 0.5) / (len(null) + 1))
    lost = np.minimum(scores.var(axis=0), MAX_THINNING_SHARE)
    median = np.median(null)
    return np.asarray(median + (observed.mean(axis=0) - median) / np.sqrt(1 - lost))


@dataclass(frozen=True)
class Mean:
    """Weighted means with their variances, and the number of equal weights that they are worth."""

    value: Floats
    variance: Floats
    n: Floats


def weighted_mean(weights: Floats, values: Floats, support: Floats | None = None) -> Mean:
    """Average ``values`` (replicates by features) under each row of ``weights``.

    ``support``, in the shape of ``values``, scales a replicate's weight for each feature, and is
    zero where it has no value. A mean of nothing, or the variance of a single value, is NaN.
    """
    squared = weights**2
    if support is None:
        total, total_squared = weights.sum(1, keepdims=True), squared.sum(1, keepdims=True)
        supported = cross = values
    else:
        total, total_squared = weights @ support, squared @ support**2
        supported = support * values
        cross = support * supported
    with np.errstate(divide="ignore", invalid="ignore"):
        mean, n = weights @ supported / total, total**2 / total_squared
        squares = squared @ supported**2 - 2 * mean * (squared @ cross) + mean**2 * total_squared
        variance = np.maximum(squares, 0) / total**2 * n / np.where(n > 1 + TIE, n - 1, np.nan)
    return Mean(mean, variance, n)


def welch_t(a: Mean, b: Mean, added_variance: Floats | float = TIE) -> Floats:
    """Return Welch's t for ``b`` minus ``a``, and zero where it does not exist."""
    return np.nan_to_num((b.value - a.value) / np.sqrt(a.variance + b.variance + added_variance))


def welch_margin(a: Mean, b: Mean) -> Floats:
    """Return half the width of the 95% interval on the difference between two means."""
    variance = a.variance + b.variance
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = variance**2 / (a.variance**2 / (a.n - 1) + b.variance**2 / (b.n - 1))
    return np.where(variance == 0, 0, stdtrit(freedom, 1 - LEVEL / 2) * np.sqrt(variance))
