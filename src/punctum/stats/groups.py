"""Comparison of experimental groups, with the image or the larva as the replicate."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln, stdtr, stdtrit

from punctum.base.errors import InputError, TooFewError
from punctum.base.text import p_text

LEVEL = 0.05
MIN_REPLICATES = 2
MAX_GROUPS = 100
EFFECT_COLUMNS = [
    *("difference", "difference_low", "difference_high"),
    *("ratio", "ratio_low", "ratio_high"),
    *("hedges_g", "hedges_g_low", "hedges_g_high"),
    "p_value",
]

Values = NDArray[np.float64]


@dataclass(frozen=True)
class GroupComparison:
    """Groups compared on one or more measures. Every interval is a 95% interval."""

    values: pd.DataFrame
    """A row per replicate and measure: measure, group, value."""
    summary: pd.DataFrame
    """A row per measure and group: n, mean, sd, median, and the ``centre`` (the mean, or on a
    log ``scale`` the geometric mean) with its interval from ``low`` to ``high``."""
    pairs: pd.DataFrame
    """A row per measure and pair of groups, as ``group_b`` against ``group_a``: the effect
    sizes, Welch's ``p_value``, ``p_adjusted`` (Holm, over all rows) and a ``note``."""
    labels: dict[str, str]
    """Each measure's name in words."""
    within: str | None = None
    """The column at whose every value the groups were compared, if there is one."""

    def sentence(self) -> str:
        """Say which differences stand after adjustment for the number of comparisons."""
        tested = self.pairs.dropna(subset="p_adjusted").sort_values("p_adjusted", kind="stable")
        if tested.empty:
            return f"The groups could not be compared. {self.pairs['note'].iloc[0]}"
        found = tested[tested["p_adjusted"] <= LEVEL]
        if found.empty:
            smallest = tested["p_adjusted"].iloc[0]
            return f"No clear difference between the groups (smallest adjusted {p_text(smallest)})."
        shown = [self._describe(row) for _, row in found.head(3).iterrows()]
        if len(found) > len(shown):
            shown.append(f"The table lists {len(found) - len(shown)} more.")
        return " ".join(shown)

    def _describe(self, row: pd.Series) -> str:
        effect, unit = ("ratio", "ratio ") if row["scale"] == "log" else ("difference", "by ")
        at = f" at {row[self.within]}" if self.within else ""
        return (
            f"{self.labels[row['measure']]}{at}: {'higher' if row['hedges_g'] > 0 else 'lower'} in "
            f"{row['group_b']} than in {row['group_a']} ({unit}{row[effect]:.3g}, 95% interval "
            f"{row[f'{effect}_low']:.3g} to {row[f'{effect}_high']:.3g}, "
            f"adjusted {p_text(row['p_adjusted'])})."
        )


def compare_groups(
    table: pd.DataFrame,
    measures: Sequence[str] | Mapping[str, str],
    *,
    group: str = "group",
    within: str | None = None,
    log: Collection[str] = (),
    replicates: str = "replicates",
) -> GroupComparison:
    """Compare every pair of groups on each measure, in a table with one row per replicate.

    ``measures`` names the columns, or maps them to labels. Those in ``log`` are tested on a log
    scale, as a ratio of geometric means, provided that all their values are positive. Groups keep
    the order in which they first appear. Rows with no group, and values that are missing or
    infinite, are left out. ``replicates`` is the word for the rows in messages ("images"). If the
    column ``within`` has several values, such as time points, groups are compared at each of them,
    and every table gains that column.
    """
    labels = dict(measures) if isinstance(measures, Mapping) else {m: m for m in measures}
    if missing := [name for name in (group, *labels) if name not in table]:
        raise InputError(f"The table has no column {', '.join(map(repr, missing))}.")
    membership = table[group].astype("string").fillna("").to_numpy(str)
    names = [str(name) for name in dict.fromkeys(membership) if name]
    if len(names) < 2:
        raise TooFewError(f"A comparison needs {replicates} in 2 groups or more, not {len(names)}.")
    if len(names) > MAX_GROUPS:
        raise InputError(f"At most {MAX_GROUPS} groups can be compared, not {len(names)}.")

    strata: list[tuple[NDArray[np.bool_], dict[str, str]]] = [(np.ones(len(table), bool), {})]
    if within is not None and table[within].nunique() > 1:
        strata = [((table[within] == at).to_numpy(), {within: at}) for at in table[within].unique()]
    values, summary, pairs = [], [], []
    for measure, (here, stratum) in itertools.product(labels, strata):
        column = table[measure].to_numpy(float, na_value=np.nan)
        known = np.isfinite(column) & (membership != "")
        present = [name for name in names if (here & (membership == name)).any()]
        samples = {name: column[here & known & (membership == name)] for name in present}
        on_log = measure in log and bool((column[known] > 0).all())
        about = {"measure": measure, "scale": "log" if on_log else "linear"} | stratum
        for name, sample in samples.items():
            values += [(measure, name, value, *stratum.values()) for value in sample]
            summary.append(about | {"group": name} | _summarise(sample, on_log))
        pairs += [
            about
            | {"group_a": a, "group_b": b, "n_a": len(samples[a]), "n_b": len(samples[b])}
            | _contrast(samples[a], samples[b], on_log, replicates)
            for a, b in itertools.combinations(present, 2)
        ]
    if not pairs:
        raise TooFewError(f"No two groups share a {str(within).replace('_', ' ')}.")
    contrasts = pd.DataFrame(pairs)
    contrasts.insert(len(contrasts.columns) - 1, "p_adjusted", holm(contrasts["p_value"]))
    long = pd.DataFrame(values, columns=["measure", "group", "value", *strata[0][1]])
    return GroupComparison(
        long, pd.DataFrame(summary), contrasts, labels, within if strata[0][1] else None
    )


def holm(p_values: Sequence[float] | Values | pd.Series) -> Values:
    """Adjust p-values for their number by Holm's method. Missing ones stay missing."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _summarise(sample: Values, on_log: bool) -> dict[str, float]:
    n = len(sample)
    row = {"n": n} | dict.fromkeys(["mean", "sd", "median", "centre", "low", "high"], np.nan)
    if n == 0:
        return row
    scaled, back = (np.log(sample), np.exp) if on_log else (sample, np.positive)
    row |= {"mean": sample.mean(), "median": np.median(sample), "centre": back(scaled.mean())}
    if n >= MIN_REPLICATES:
        margin = stdtrit(n - 1, 1 - LEVEL / 2) * scaled.std(ddof=1) / np.sqrt(n)
        low, high = back(scaled.mean() + np.array([-margin, margin]))
        row |= {"sd": sample.std(ddof=1), "low": low, "high": high}
    return row


def _contrast(a: Values, b: Values, on_log: bool, replicates: str) -> dict[str, float | str]:
    row: dict[str, float | str] = {**dict.fromkeys(EFFECT_COLUMNS, np.nan), "note": ""}
    if min(len(a), len(b)) < MIN_REPLICATES:
        return row | {"note": f"Each group needs at least {MIN_REPLICATES} {replicates}."}
    if np.ptp(a) == 0 and np.ptp(b) == 0:
        return row | {"difference": b[0] - a[0], "note": "Neither group's values vary."}
    difference, p_value = _welch(a, b)
    if on_log:
        a, b = np.log(a), np.log(b)
        log_ratio, p_value = _welch(a, b)
        ratio = np.exp(log_ratio)
    else:
        ratio = _ratio_of_means(a, b)
    effects = [*difference, *ratio, *_hedges_g(a, b), p_value]
    return row | dict(zip(EFFECT_COLUMNS, effects, strict=True))


def _variances_of_means(a: Values, b: Values) -> tuple[float, float, float]:
    """Return each mean's variance, and the Welch-Satterthwaite degrees of freedom."""
    va, vb = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    return va, vb, (va + vb) ** 2 / (va**2 / (len(a) - 1) + vb**2 / (len(b) - 1))


def _welch(a: Values, b: Values) -> tuple[Values, float]:
    """Return the difference of means with its interval, and the two-sided p-value."""
    va, vb, freedom = _variances_of_means(a, b)
    difference, error = b.mean() - a.mean(), np.sqrt(va + vb)
    margin = stdtrit(freedom, 1 - LEVEL / 2) * error
    p_value = 2 * stdtr(freedom, -abs(difference) / error)
    return difference + np.array([0, -margin, margin]), p_value


def _ratio_of_means(a: Values, b: Values) -> Values:
    """Return the ratio with Fieller's interval, which exists only if ``a`` is clearly above 0."""
    mean_a, mean_b = a.mean(), b.mean()
    if min(a.min(), b.min()) < 0 or mean_a == 0:
        return np.full(3, np.nan)
    va, vb, freedom = _variances_of_means(a, b)
    t2 = stdtrit(freedom, 1 - LEVEL / 2) ** 2
    lead = mean_a**2 - t2 * va
    if lead <= 0:
        return np.array([mean_b / mean_a, np.nan, np.nan])
    root = np.sqrt(t2 * (mean_b**2 * va + lead * vb))
    low, high = (mean_a * mean_b + np.array([-root, root])) / lead
    return np.array([mean_b / mean_a, max(low, 0), high])


def _hedges_g(a: Values, b: Values) -> Values:
    """Return the difference in units of the groups' mean SD, with Bonett's interval.

    Averaging the variances, and not pooling them, keeps it valid when spreads and sizes differ.
    """
    variances = np.array([a.var(ddof=1), b.var(ddof=1)])
    freedoms = np.array([len(a), len(b)]) - 1
    shares = variances / variances.mean()
    d = (b.mean() - a.mean()) / np.sqrt(variances.mean())
    error = np.sqrt(np.sum((d**2 * shares**2 / 8 + shares) / freedoms))
    margin = stdtrit(np.inf, 1 - LEVEL / 2) * error
    half = max(2 / np.sum(shares**2 / freedoms), 1)
    unbiasing = np.exp(gammaln(half) - gammaln(half - 0.5)) / np.sqrt(half)
    return np.array([d * unbiasing, d - margin, d + margin])
