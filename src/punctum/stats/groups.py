"""Comparison of experimental groups, with the image or the larva as the replicate."""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv, gammaln, stdtr, stdtrit

from punctum.base.errors import InputError, TooFewError
from punctum.base.text import interval_text, number_text, p_text

LEVEL = 0.05
MIN_REPLICATES = 2
MAX_GROUPS = 100
MOST_TOLD = 3
EFFECT_COLUMNS = [
    *("centre_a", "centre_b"),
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
    """A row per measure and pair of groups, as ``group_b`` against ``group_a``: their centres,
    the ``difference`` and ``ratio`` of those, Hedges' g, Welch's ``p_value``, ``p_adjusted`` (Holm,
    over all rows) and a ``note``."""
    labels: dict[str, str]
    """Each measure's name in words."""
    within: str | None = None
    """The column at whose every value the groups were compared, if there is one."""
    shares: tuple[str, ...] = ()
    """The measures that are 0 or 1, and got an exact test."""

    def sentence(self) -> str:
        """Give the first measure's effect, and the differences that stand after adjustment."""
        tested = self.pairs.dropna(subset="p_adjusted").sort_values("p_adjusted", kind="stable")
        if tested.empty:
            return f"The groups could not be compared. {self.pairs['note'].iloc[0]}"
        first = self.pairs[self.pairs["measure"] == self.pairs["measure"].iloc[0]]
        if self.within:  # The outcome is at the last time point, and not at the baseline.
            first = first[first[self.within] == first[self.within].iloc[-1]]
        leading = first.sort_values("p_adjusted", kind="stable").index[0]
        found = tested.index[tested["p_adjusted"] <= LEVEL]
        told = list(dict.fromkeys([leading, *found]))
        shown = [self._describe(row) for _, row in self.pairs.loc[told[:MOST_TOLD]].iterrows()]
        if found.empty and len(tested) > 1:
            smallest = p_text(tested["p_adjusted"].iloc[0])
            shown.insert(
                0, f"No clear difference between the groups (smallest adjusted {smallest})."
            )
        if len(told) > MOST_TOLD:
            shown.append(f"The table lists {len(told) - MOST_TOLD} more.")
        return " ".join(shown)

    def _describe(self, row: pd.Series) -> str:
        at = f" at {row[self.within]}" if self.within else ""
        a, b = row["group_a"], row["group_b"]
        if np.isnan(row["p_adjusted"]):
            return f"{self.labels[row['measure']]}{at}: not tested. {row['note']}"
        verdict = f"{'higher' if row['difference'] > 0 else 'lower'} in {b} than in {a}"
        if row["p_adjusted"] > LEVEL:
            verdict = f"{b} is not clearly different from {a}"
        name, value, interval = effect_words(row)
        figures = [f"{name} {value}", *([f"95% interval {interval}"] if interval else [])]
        return (
            f"{self.labels[row['measure']]}{at}: {verdict} "
            f"({', '.join(figures)}, adjusted {p_text(row['p_adjusted'])}; "
            f"n = {row['n_b']} and {row['n_a']})."
        )


def effect_words(pair: pd.Series) -> tuple[str, str, str]:
    """Return the effect that was tested in a row of pairs: its name, its value and any interval."""
    name = "ratio" if pair["scale"] == "log" else "difference"
    value, low, high = (pair[name + ending] for ending in ("", "_low", "_high"))
    return name, number_text(value) if np.isfinite(value) else "", interval_text(low, high)


def compare_groups(
    table: pd.DataFrame,
    measures: Sequence[str] | Mapping[str, str],
    *,
    group: str = "group",
    within: str | None = None,
    log: Collection[str] = (),
    shares: Collection[str] = (),
    block: str | None = None,
    replicates: str = "replicates",
) -> GroupComparison:
    """Compare every pair of groups on each measure, in a table with one row per replicate.

    ``measures`` names the columns, or maps them to labels. Those in ``log`` are tested on a log
    scale, as a ratio of geometric means, provided that all their values are positive. Groups keep
    the order in which they first appear. Rows with no group, and values that are missing or
    infinite, are left out. ``replicates`` is the word for the rows in messages ("images"). If the
    column ``within`` has several values, such as time points, groups are compared at each of them,
    and every table gains that column.

    The measures in ``shares`` are 0 or 1, and get an exact test. If the column ``block`` has
    several values, such as experiments, groups are compared within each that has both, and
    those differences are averaged with Mantel-Haenszel weights.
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
    blocks = pd.factorize(table[block])[0] if block else np.zeros(len(table), int)
    values, summary, pairs, exact = [], [], [], {}
    for measure, (here, stratum) in itertools.product(labels, strata):
        column = table[measure].to_numpy(float, na_value=np.nan)
        known = np.isfinite(column) & (membership != "")
        if known.any() and not known[here].any():
            continue  # Such as growth, at the first time point.
        present = [name for name in names if (here & (membership == name)).any()]
        rows = {name: here & known & (membership == name) for name in present}
        samples = {name: column[own] for name, own in rows.items()}
        is_share = exact[measure] = measure in shares and bool(np.isin(column[known], (0, 1)).all())
        on_log = measure in log and bool((column[known] > 0).all())
        about = {"measure": measure, "scale": "log" if on_log else "linear"} | stratum
        for name, sample in samples.items():
            values += [(measure, name, value, *stratum.values()) for value in sample]
            interval = share_interval(sample) if is_share else {}
            summary.append(about | {"group": name} | summarise(sample, on_log) | interval)
        for a, b in itertools.combinations(present, 2):
            pair = _Pair.of(column, rows[a], rows[b], blocks)
            sizes = {"group_a": a, "group_b": b, "n_a": pair.a.n, "n_b": pair.b.n}
            pairs.append(about | sizes | _contrast(pair, on_log, is_share, replicates))
    if not pairs:
        raise TooFewError(f"No two groups share a {str(within).replace('_', ' ')}.")
    contrasts = pd.DataFrame(pairs)
    contrasts.insert(len(contrasts.columns) - 1, "p_adjusted", holm(contrasts["p_value"]))
    long = pd.DataFrame(values, columns=["measure", "group", "value", *strata[0][1]])
    within, shares = within if strata[0][1] else None, [name for name in exact if exact[name]]
    return GroupComparison(long, pd.DataFrame(summary), contrasts, labels, within, tuple(shares))


def holm(p_values: Sequence[float] | Values | pd.Series) -> Values:
    """Adjust p-values for their number by Holm's method. Missing ones stay missing."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def summarise(sample: Values, on_log: bool) -> dict[str, float]:
    """Describe a sample. Its ``centre`` is its mean or geometric mean, with a 95% interval."""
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


def share_interval(sample: Values) -> dict[str, float]:
    """Return Clopper and Pearson's interval."""
    hits, misses = sample.sum(), len(sample) - sample.sum()
    low = betaincinv(hits, misses + 1, LEVEL / 2) if hits else 0.0
    high = betaincinv(hits + 1, misses, 1 - LEVEL / 2) if misses else 1.0
    return {"low": low, "high": high} if len(sample) else {}


@dataclass(frozen=True)
class _Side:
    """One group's values in each block, and each block's weight."""

    blocks: list[Values]
    weights: Values

    @property
    def n(self) -> int:
        return sum(map(len, self.blocks))

    @property
    def freedom(self) -> int:
        return self.n - len(self.blocks)

    @property
    def mean(self) -> float:
        return float(self.weights @ [values.mean() for values in self.blocks])

    @property
    def variance(self) -> float:
        """That of one value, within blocks."""
        return float(sum(len(values) * values.var() for values in self.blocks) / self.freedom)

    @property
    def variance_of_mean(self) -> float:
        return self.variance * float(self.weights**2 @ [1 / len(values) for values in self.blocks])

    def logged(self) -> Self:
        return replace(self, blocks=[np.log(values) for values in self.blocks])


@dataclass(frozen=True)
class _Pair:
    """Two groups in the blocks that have both. ``apart`` counts the values in other blocks."""

    a: _Side
    b: _Side
    apart: int

    @classmethod
    def of(
        cls,
        column: Values,
        in_a: NDArray[np.bool_],
        in_b: NDArray[np.bool_],
        blocks: NDArray[np.intp],
    ) -> Self:
        if not (in_a.any() and in_b.any()):
            a, b = (_Side([column[rows]], np.ones(1)) for rows in (in_a, in_b))
            return cls(a, b, 0)
        shared = np.intersect1d(blocks[in_a], blocks[in_b])
        first, second = ([column[rows & (blocks == k)] for k in shared] for rows in (in_a, in_b))
        weights = np.array(
            [1 / (1 / len(x) + 1 / len(y)) for x, y in zip(first, second, strict=True)]
        )
        a, b = (_Side(own, weights / weights.sum()) for own in (first, second))
        return cls(a, b, int(in_a.sum() + in_b.sum()) - a.n - b.n)


def _contrast(pair: _Pair, on_log: bool, is_share: bool, replicates: str) -> dict[str, float | str]:
    a, b = pair.a, pair.b
    apart = (
        f"{pair.apart} {replicates} are left out, as their experiment has only one of the groups."
    )
    row: dict[str, float | str] = dict.fromkeys(EFFECT_COLUMNS, np.nan)
    row["note"] = apart if pair.apart else ""
    if not a.blocks:
        return row
    if min(a.freedom, b.freedom) < MIN_REPLICATES - 1:
        where = " in one experiment" if len(a.blocks) > 1 or pair.apart else ""
        return row | {"note": f"Each group needs at least {MIN_REPLICATES} {replicates}{where}."}
    if is_share:
        return row | _shares_compared(a, b)
    if on_log:
        a, b = a.logged(), b.logged()
    centre_a, centre_b = np.exp([a.mean, b.mean]) if on_log else (a.mean, b.mean)
    if not any(np.ptp(values) for values in (*a.blocks, *b.blocks)):
        centres = {"centre_a": centre_a, "centre_b": centre_b, "difference": centre_b - centre_a}
        return row | centres | {"note": "Neither group's values vary."}
    difference, p_value = _welch(a, b)
    if on_log:
        difference, ratio = _difference_of_geometric_means(a, b), np.exp(difference)
    else:
        ratio = _ratio_of_means(a, b)
    effects = [centre_a, centre_b, *difference, *ratio, *_hedges_g(a, b), p_value]
    return row | dict(zip(EFFECT_COLUMNS, effects, strict=True))


def _shares_compared(a: _Side, b: _Side) -> dict[str, float]:
    """Build the difference's interval from each share's exact one, as Newcombe does."""

    def margin(side: _Side, end: str) -> float:
        gaps = [share_interval(values)[end] - values.mean() for values in side.blocks]
        return float(np.linalg.norm(side.weights * gaps))

    difference = b.mean - a.mean
    return {
        "centre_a": a.mean,
        "centre_b": b.mean,
        "difference": difference,
        "difference_low": difference - math.hypot(margin(b, "low"), margin(a, "high")),
        "difference_high": difference + math.hypot(margin(b, "high"), margin(a, "low")),
        "ratio": b.mean / a.mean if a.mean else np.nan,
        "p_value": _exact_p_value(a, b),
    }


def _exact_p_value(a: _Side, b: _Side) -> float:
    """Fisher's test, on the first group's ones summed over blocks, each with its margins fixed."""
    chances, observed = np.ones(1), 0
    for first, second in zip(a.blocks, b.blocks, strict=True):
        ones = int(first.sum() + second.sum())
        ways = [
            math.comb(len(first), k) * math.comb(len(second), ones - k) for k in range(ones + 1)
        ]
        total = sum(ways)
        chances = np.convolve(chances, [count / total for count in ways])
        observed += int(first.sum())
    return min(float(chances[chances <= chances[observed] * (1 + 1e-9)].sum()), 1.0)


def _variances_of_means(a: _Side, b: _Side) -> tuple[float, float, float]:
    """Return each mean's variance, and the Welch-Satterthwaite degrees of freedom."""
    va, vb = a.variance_of_mean, b.variance_of_mean
    return va, vb, (va + vb) ** 2 / (va**2 / a.freedom + vb**2 / b.freedom)


def _welch(a: _Side, b: _Side) -> tuple[Values, float]:
    """Return the difference of means with its interval, and the two-sided p-value."""
    va, vb, freedom = _variances_of_means(a, b)
    difference, error = b.mean - a.mean, np.sqrt(va + vb)
    margin = stdtrit(freedom, 1 - LEVEL / 2) * error
    p_value = 2 * stdtr(freedom, -abs(difference) / error)
    return difference + np.array([0, -margin, margin]), p_value


def _difference_of_geometric_means(a: _Side, b: _Side) -> Values:
    """Build a difference's interval from those of its two terms, as Zou and Donner do."""
    va, vb, freedom = _variances_of_means(a, b)
    steps = stdtrit(freedom, 1 - LEVEL / 2) * np.array([0, -1, 1])
    centre_a, low_a, high_a = np.exp(a.mean + steps * np.sqrt(va))
    centre_b, low_b, high_b = np.exp(b.mean + steps * np.sqrt(vb))
    below = np.hypot(centre_b - low_b, high_a - centre_a)
    above = np.hypot(high_b - centre_b, centre_a - low_a)
    return centre_b - centre_a + np.array([0, -below, above])


def _ratio_of_means(a: _Side, b: _Side) -> Values:
    """Return the ratio with Fieller's interval, if ``a`` is clearly above 0 and ``b`` is not 0."""
    mean_a, mean_b = a.mean, b.mean
    if min(values.min() for values in (*a.blocks, *b.blocks)) < 0 or mean_a == 0:
        return np.full(3, np.nan)
    va, vb, freedom = _variances_of_means(a, b)
    t2 = stdtrit(freedom, 1 - LEVEL / 2) ** 2
    lead = mean_a**2 - t2 * va
    if lead <= 0 or mean_b == 0:
        return np.array([mean_b / mean_a, np.nan, np.nan])
    root = np.sqrt(t2 * (mean_b**2 * va + lead * vb))
    low, high = (mean_a * mean_b + np.array([-root, root])) / lead
    return np.array([mean_b / mean_a, max(low, 0), high])


def _hedges_g(a: _Side, b: _Side) -> Values:
    """Return the difference in units of the groups' mean SD, with Bonett's interval.

    Averaging the variances, and not pooling them, keeps it valid when spreads and sizes differ.
    """
    variances = np.array([a.variance, b.variance])
    freedoms = np.array([a.freedom, b.freedom])
    shares = variances / variances.mean()
    d = (b.mean - a.mean) / np.sqrt(variances.mean())
    error = np.sqrt(np.sum((d**2 * shares**2 / 8 + shares) / freedoms))
    margin = stdtrit(np.inf, 1 - LEVEL / 2) * error
    half = max(2 / np.sum(shares**2 / freedoms), 1)
    unbiasing = np.exp(gammaln(half) - gammaln(half - 0.5)) / np.sqrt(half)
    return np.array([d * unbiasing, d - margin, d + margin])
