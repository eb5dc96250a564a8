"""Quantities measured larva by larva, as differences between two groups with intervals and tests.

Each table has the groups' means ``a`` and ``b``, their ``difference`` (``b`` minus ``a``) with its
95% interval from ``low`` to ``high``, a ``p_value``, and ``p_adjusted``, which allows for all the
table's rows.
"""

import numpy as np
import pandas as pd

from punctum.base.progress import Progress
from punctum.fish.comparison.pair import Pair, Sample, Statistic
from punctum.stats import resampling
from punctum.stats.resampling import Flags, Floats, Indices, Mean


def contrast(pair: Pair, values: Floats, progress: Progress, text: str) -> pd.DataFrame:
    """Compare the larvae's means of each column of ``values``.

    ``values`` has a row per focus, and is NaN where that focus does not count.
    """

    def prepare(sample: Sample) -> Statistic:
        means, support = _larva_means(pair, sample, values)
        return lambda *weights: absolute_t(weights, means, support)

    statistics = pair.permute(prepare, progress, text).table()
    return with_p_values(differences(*group_means(pair, values)), statistics)


def group_means(pair: Pair, values: Floats) -> tuple[Mean, Mean]:
    """Return each group's mean of ``values``, as ``contrast`` takes them."""
    means, support = _larva_means(pair, pair.whole, values)
    a, b = (resampling.weighted_mean(weights, means, support) for weights in pair.weights)
    return a, b


def absolute_t(weights: tuple[Floats, ...], values: Floats, support: Floats | None) -> Floats:
    """Return the size of Welch's t, for each row of the two groups' ``weights``."""
    a, b = (resampling.weighted_mean(side, values, support) for side in weights)
    return np.abs(resampling.welch_t(a, b))


def differences(a: Mean, b: Mean) -> pd.DataFrame:
    """Tabulate two groups' means, and their difference with its interval."""
    difference, margin = (b.value - a.value)[0], resampling.welch_margin(a, b)[0]
    ends = {"low": difference - margin, "high": difference + margin}
    return pd.DataFrame({"a": a.value[0], "b": b.value[0], "difference": difference, **ends})


def with_p_values(table: pd.DataFrame, statistics: Floats) -> pd.DataFrame:
    """Add p-values, except to rows with too few larvae to have an interval."""
    testable = table["low"].notna()
    return table.assign(
        p_value=np.where(testable, resampling.p_values(statistics), np.nan),
        p_adjusted=np.where(testable, resampling.family_p_values(statistics), np.nan),
    )


def membership(labels: Indices, n_classes: int) -> Flags:
    """Return a column per class, true for the foci that are in it."""
    return labels[:, None] == np.arange(n_classes)


def _larva_means(pair: Pair, sample: Sample, values: Floats) -> tuple[Floats, Floats]:
    """Return each larva's means, and how much of its weight stands behind each."""
    own, starts = values[sample.rows], np.cumsum(sample.counts) - sample.counts
    counted = np.add.reduceat(np.isfinite(own) * 1.0, starts)
    means = np.add.reduceat(np.nan_to_num(own), starts) / np.maximum(counted, 1)
    if pair.settings.weighting == "focus":
        return means, counted / sample.counts[:, None]
    return means, np.minimum(counted, 1)
