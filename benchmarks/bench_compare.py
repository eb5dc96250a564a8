"""Comparing groups of larvae"""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
import ot
import pandas as pd
from harness import Row, seconds, speedup
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from scipy.stats import binom
from sklearn.cluster import MeanShift

from punctum import fish
from punctum.fish import Cohort, CompareSettings, Hotspot, Pattern, PatternSettings
from punctum.fish.comparison.density import SMOOTHING, Grid
from punctum.fish.comparison.difference import difference_map
from punctum.fish.comparison.distances import distance_peaks
from punctum.fish.comparison.matching import match_hotspots
from punctum.fish.comparison.measures import (
    KLD_FLOOR,
    MEASURES,
    N_SITES,
    shuffle_measures,
    verdict_p_value,
)
from punctum.fish.comparison.pair import Pair
from punctum.fish.comparison.regions import compare_counts, compare_shares
from punctum.fish.patterns import simulate_groups
from punctum.stats.resampling import p_values

TABLE_5 = {
    "A": [(100, 100, 100), (100, 300, 60), (110, 200, 25), (100, 400, 5)],
    "B": [(100, 100, 110), (100, 300, 60), (100, 200, 20)],
}
# Larvae a group, and foci a larva in the second group. The first has 11.
NULL_CASES = [(10, 11), (65, 11), (10, 33), (65, 33)]
N_RUNS, N_MAP_RUNS, N_SHUFFLES, LEVEL = 100, 300, 99, 0.05


def measure() -> Iterator[Row]:
    yield from _measures_speed()
    yield from _mean_shift()
    yield from _false_positives()


def _measures_speed() -> Iterator[Row]:
    a, b = (Pattern(settings=PatternSettings(65, 12)).simulate(seed) for seed in (1, 2))
    yx = [group[["y", "x"]].to_numpy() for group in (a, b)]
    how = (
        f"{len(a)} and {len(b)} foci. The baseline is a plain script of our own on SciPy and POT, "
        f"with the same grid, the same {N_SITES} sites for the shuffles' EMD, and one exact EMD."
    )
    by_larva = pd.factorize(np.r_[a["fish"], b["fish"].astype(str) + " of b"])[0]
    by_point = np.arange(len(by_larva))
    for unit, groups, replicate in (("larvae", (a, b), by_larva), ("points", yx, by_point)):
        ours = seconds(partial(fish.compare, *groups), 2)
        plain = seconds(partial(_plain_script, *yx, replicate), 2)
        what = f"Four measures, 1,000 permutations of {unit}, against a plain script"
        yield speedup(what, ours, plain, 2, how, headline=unit == "larvae")
    values = _plain_script(*yx, by_larva, 1)[0] / fish.compare(a, b, 1).table["value"]
    yield Row("Greatest gap from that script's four values", 100 * (values - 1).abs().max(), "%")
    exact = ot.emd2([], [], cdist(*yx))
    error = abs(fish.compare(*yx, 1).table.loc["emd", "value"] / exact - 1)
    yield Row("Relative error of the reported EMD", error, at_most=1e-9, method="Against POT.")

    large = [Pattern(settings=PatternSettings(650, 12)).simulate(seed) for seed in (1, 2)]
    how = f"{len(large[0]):,} and {len(large[1]):,} foci."
    tracemalloc.start()
    taken = seconds(lambda: fish.compare(*large), 1)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    yield Row("Four measures at ten times the foci", taken, "s", at_most=30, method=how)
    yield Row("Peak memory of its arrays", peak, "MB", at_most=500, method=how)


def _plain_script(
    a: np.ndarray, b: np.ndarray, replicate: np.ndarray, n_permutations: int = 1000
) -> tuple[np.ndarray, np.ndarray]:
    """Return the four measures and their p-values. ``replicate`` numbers what is shuffled."""
    template, yx, rng = fish.default_template(), np.vstack([a, b]), np.random.default_rng(0)
    squared = cdist(yx, Grid.over(template).cells, "sqeuclidean")
    kernels = np.exp(-0.5 * squared / (SMOOTHING * template.length) ** 2)
    centres, site = kmeans2(yx, N_SITES, 4, minit="++", rng=rng)
    routes = cdist(centres, centres)
    members = replicate == np.unique(replicate)[:, None]
    members = members / members.sum(axis=1, keepdims=True)
    maps = members @ (kernels / kernels.sum(axis=1, keepdims=True))
    shares = members @ np.eye(N_SITES)[site]

    in_a = members[:, : len(a)].any(axis=1)
    labels = np.array([in_a, *(rng.permutation(in_a) for _ in range(n_permutations))])
    first, second = labels / in_a.sum(), ~labels / (~in_a).sum()
    emd = [ot.emd2(u, v, routes) for u, v in zip(first @ shares, second @ shares, strict=True)]
    p, q = first @ maps, second @ maps
    jaccard = np.minimum(p, q).sum(axis=1) / np.maximum(p, q).sum(axis=1)
    p, q = ((1 - KLD_FLOOR) * density + KLD_FLOOR / p.shape[1] for density in (p, q))
    kld_ab, kld_ba = (p * np.log(p / q)).sum(axis=1), (q * np.log(q / p)).sum(axis=1)
    tested = np.column_stack([kld_ab, kld_ba, emd, -jaccard])
    exact = ot.emd2(first[0] @ members[:, : len(a)], second[0] @ members[:, len(a) :], cdist(a, b))
    return np.array([kld_ab[0], kld_ba[0], exact, jaccard[0]]), (tested >= tested[0]).mean(axis=0)


def _mean_shift() -> Iterator[Row]:
    patterns = {
        name: Pattern.cloud([Hotspot(y, x, 10, n) for y, x, n in truth], 200, 10)
        for name, truth in TABLE_5.items()
    }
    for foci in (patterns["A"].simulate(), Pattern(settings=PatternSettings(65, 12)).simulate(1)):
        yx = foci[["y", "x"]].to_numpy()
        ours = seconds(lambda yx=yx: fish.hotspots(yx), 20)
        peer = seconds(partial(MeanShift(bandwidth=40, bin_seeding=True, min_bin_freq=3).fit, yx))
        how = (
            "Both climb from a few seeds on a grid. Our kernel is Gaussian; scikit-learn's is "
            "flat, and is given a like width, 40 px."
        )
        yield speedup(f"Mean shift, {len(yx)} points, against scikit-learn", ours, peer, 2, how)
    for name, truth in TABLE_5.items():
        tables = [fish.hotspots(patterns[name].simulate(seed)).table for seed in range(300)]
        right = [
            len(table) == len(truth)
            and cdist(np.array(truth)[:3, :2], table[["y", "x"]]).min(axis=1).max() <= 8
            for table in tables
        ]
        how = "Right number of hotspots, and the three large centres within 8 px. 300 draws."
        yield Row(f"Draws right, Table 5 {name}", np.mean(right), at_least=0.9, method=how)


def _false_positives() -> Iterator[Row]:
    cases = {}
    for n_larvae, n_foci in NULL_CASES:
        name = f"{n_larvae} larvae a group" + (", three times the foci" if n_foci > 11 else "")
        runs = [_every_p_value(*_null_pair(n_larvae, n_foci, seed)) for seed in range(N_RUNS)]
        cases[name] = pd.DataFrame(runs).le(LEVEL)
        if n_foci > 11:  # Counts then truly differ.
            cases[name] = cases[name].drop(columns="counts by region")
            pairs = (_null_pair(n_larvae, n_foci, seed)[1] for seed in range(N_MAP_RUNS))
            found = [difference_map(pair).p_value <= LEVEL for pair in pairs]
            yield _rate(f"False positives of the map, {name}", found, 2)
        rates = cases[name].mean()
        each = ", ".join(f"{test} {rate:.2f}" for test, rate in rates.items())
        worst = cases[name][rates.idxmax()]
        yield _rate(f"Highest false-positive rate, {name}", worst, 4 * len(rates), f"{each}.")
    together = pd.concat(cases.values())
    for test, found in together.items():
        yield _rate(f"False positives of {test}, all four cases", found.dropna(), together.shape[1])
    rates = 100 * together.mean()
    how = (
        f"The verdict at the 5% level, in {len(together)} simulated experiments with 10 or 65 "
        f"larvae a group. The {len(rates) - 1} other tests give {rates.min():.1f} to "
        f"{rates.max():.1f}%."
    )
    what = "Groups that spread alike are called different"
    yield Row(what, rates["the verdict"], "%", method=how, headline=True)


def _rate(what: str, found: list[bool] | pd.Series, n_checks: int, detail: str = "") -> Row:
    """The bound is what chance allows a true rate of 0.05, over that many checks."""
    bound = binom.isf(LEVEL / n_checks, len(found), LEVEL) / len(found)
    how = (
        f"{len(found)} seeded runs of {N_SHUFFLES} permutations, with larvae that differ. The "
        f"bound is the sampling error of a true {LEVEL}. {detail}"
    )
    return Row(what, float(np.mean(found)), at_most=bound, method=how.strip())


def _null_pair(n_larvae: int, n_foci: int, seed: int) -> tuple[Cohort, Pair]:
    patterns = {
        "a": Pattern(settings=PatternSettings(n_larvae)),
        "b": Pattern(settings=PatternSettings(n_larvae, n_foci)),
    }
    rng = np.random.default_rng([n_larvae, n_foci, seed])
    cohort = Cohort.from_table(*simulate_groups(patterns, rng))
    return cohort, Pair.of(cohort, "a", "b", CompareSettings(N_SHUFFLES, seed=seed))


def _every_p_value(cohort: Cohort, pair: Pair) -> dict[str, float]:
    tested = shuffle_measures(pair)
    return dict(zip(MEASURES, p_values(tested), strict=True)) | {
        "the verdict": verdict_p_value(tested),
        "the map": difference_map(pair).p_value,
        "counts by region": compare_counts(cohort, pair)["p_adjusted"].min(),
        "shares by region": compare_shares(pair)["p_adjusted"].min(),
        "hotspots": match_hotspots(pair).differences["p_adjusted"].min(),
        "distance peaks": distance_peaks(pair).differences["p_adjusted"].min(),
    }
