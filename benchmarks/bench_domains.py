"""Domain fits"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, seconds, speedup
from scipy.optimize import linear_sum_assignment
from scipy.special import betainc

from punctum.gold.domains import (
    PAPER_GROUPS,
    ClusterSizes,
    DomainModel,
    bootstrap_domains,
    fit_domains,
    measure_image,
    regroup_images,
    simulate_points,
)
from punctum.gold.domains.chance import random_p_value
from punctum.stats.groups import compare_groups

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from planted_domains import FRAME, SIDE, plant, planted_values

TOPS = np.array([1.0, 2, 5, 10, 20])
FOOTPRINT = 2.5e-4
ONE_TYPE = [DomainModel((0.85,), (n,)) for n in (15, 30, 60, 150)]
IMAGES_A_GROUP = 13
PLANTED = [
    ((0.8,), (40,), (15,)),
    ((0.7,), (40,), (40,)),
    ((0.6,), (80,), (25,)),
    ((0.28, 0.58), (5, 46), (40, 20)),
    ((0.22, 0.71), (12, 163), (20, 20)),
]
"""Each type's share of the particles, number of domains, and radius in nm."""


def simulate(model: DomainModel, n: int, rng: np.random.Generator, area: float = 1) -> ClusterSizes:
    """Draw one image from a multinomial, with no use of the library's own simulation."""
    chances = []
    for share, domains in zip(model.shares, model.n_domains, strict=True):
        whole, part = divmod(max(domains * area, 1), 1)
        chances += [share * weight / (whole + part) for weight in [1] * int(whole) + [part]]
    *held, free = rng.multinomial(n, [*chances, model.f_s])
    sizes = np.array([size for size in held if size] + [1] * free)
    return ClusterSizes(sizes, area, rng.gamma(3, FOOTPRINT / 3, (sizes > 1).sum()))


def simulate_group(model: DomainModel, count: int, rng: np.random.Generator) -> list[ClusterSizes]:
    areas = rng.uniform(0.85, 1.3, count)
    return [simulate(model, round(rng.uniform(200, 400) * area), rng, area) for area in areas]


def truth_of(model: DomainModel) -> dict[str, float]:
    covered = sum(model.n_domains) * FOOTPRINT
    crowding = np.dot(model.shares, model.p_succ) / FOOTPRINT
    truth = {"f_s": model.f_s, "f": model.shares[0] / (1 - model.f_s)}
    truth["alpha"] = ((1 - model.f_s) / covered) / (model.f_s / (1 - covered))
    truth["encounter_gain"] = crowding + model.f_s**2 / (1 - covered)
    suffixes = ["_h", "_l"] if model.n_types == 2 else [""]
    for suffix, p_succ, n_d in zip(suffixes, model.p_succ, model.n_domains, strict=True):
        values = {"p_succ": p_succ, "n_d": n_d, "attractiveness": p_succ / FOOTPRINT}
        truth |= {name + suffix: value for name, value in values.items()}
    return truth


def against_truth(table: pd.DataFrame, model: DomainModel) -> pd.DataFrame:
    rows = table[table["n_types"] == model.n_types]
    truth = rows["parameter"].map(truth_of(model))
    covered = (rows["low"] <= truth) & (truth <= rows["high"])
    return rows.assign(covered=covered, error=(rows["value"] / truth - 1).abs())


def metropolis_hastings(counts: np.ndarray, seed: int) -> float:
    """Return the lowest Delta of 10,000 steps, by the paper's method."""
    rng, total = np.random.default_rng(seed), counts.sum()

    def delta(x: np.ndarray) -> float:
        held = total * (1 - x[0]) * np.array([[x[1]], [1 - x[1]]])
        below = betainc(np.maximum(held - TOPS, 1e-300), TOPS, 1 - np.exp(-x[2:, None]))
        running = np.concatenate([[0], (held * below).sum(axis=0) + x[0] * total, [total]])
        misses = running[1:] - running[:-1] - counts
        return misses @ misses / total

    here, top = np.array([0.1, 0.5, 2, 4]), np.array([1, 1, 12, 12])
    level = best = delta(here)
    steps = rng.normal(size=(10_000, 4)) * [0.01, 0.02, 0.08, 0.08]
    for step, allowance in zip(steps, rng.exponential(0.02, len(steps)), strict=True):
        trial = np.minimum(np.abs(here + step), top)
        if (value := delta(trial)) < level + allowance:
            here, level, best = trial, value, min(best, value)
    return best


def optimiser() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    images = [simulate(model, n, rng) for model in PAPER_GROUPS for n in (60, 300, 1000)]
    walked: list[float] = []
    peer = seconds(lambda: walked.extend(metropolis_hastings(i.counts, 0) for i in images), 1)
    ours = seconds(lambda: [fit_domains(image.sizes) for image in images])
    method = (
        "18 images of 60 to 1,000 particles from Table 1. The baseline is our own: 10,000 steps "
        "of the paper's method, in NumPy."
    )
    yield speedup("Two-type fit against Metropolis-Hastings", ours / 18, peer / 18, 20, method)
    found = np.array([fit_domains(image.sizes).distance for image in images])
    higher = int((found > np.array(walked) + 1e-9).sum())
    yield Row(
        "Images with a higher Delta than Metropolis-Hastings", higher, at_most=0, method=method
    )


def timings() -> Iterator[Row]:
    rng, model = np.random.default_rng(1), PAPER_GROUPS[5]
    cases = {
        "an image of 300 particles": (simulate(model, 300, rng), 3),
        "an image of 30,000 particles": (simulate(model, 30_000, rng, 100), 3),
        "a group of 81 images": (simulate_group(model, 81, rng), 5),
    }
    for name, (images, limit) in cases.items():
        taken = seconds(lambda images=images: bootstrap_domains(images), 1)
        yield Row(f"Both fits and their bootstrap, {name}", taken, "s", at_most=limit)


def studies(count: int = 12) -> Iterator[Row]:
    rng, tables, placed = np.random.default_rng(2), [], []
    planted = np.arange(len(PAPER_GROUPS)).repeat(IMAGES_A_GROUP)
    for seed in range(count):
        images = [i for model in PAPER_GROUPS for i in simulate_group(model, IMAGES_A_GROUP, rng)]
        found = regroup_images(images, len(PAPER_GROUPS), seed, reference_area=1)
        overlap = pd.crosstab(planted, found.labels).to_numpy()
        for true, label in zip(*linear_sum_assignment(-overlap), strict=True):
            fit = found.fits[label]
            analysis = bootstrap_domains(fit.images, seed=seed, reference_area=1, two_types=fit)
            tables.append(against_truth(analysis.table, PAPER_GROUPS[true]).assign(group=true))
            placed.append(overlap[true, label] / IMAGES_A_GROUP)
    rows = pd.concat(tables)
    determined = rows[rows["status"] == "determined"]
    method = f"{count} studies of 78 images from Table 1, regrouped with k = 6."
    yield Row("Images put in their true group", 100 * np.mean(placed), "%", 90, method=method)
    yield Row(
        "95% intervals that cover the truth, groups",
        100 * rows["covered"].mean(),
        "%",
        92,
        98,
        method,
    )
    yield Row(
        "The same, determined parameters only",
        100 * determined["covered"].mean(),
        "%",
        92,
        98,
        method,
    )
    yield Row(
        "Median error of determined parameters",
        100 * determined["error"].median(),
        "%",
        at_most=10,
        method=method,
    )


def single_images(count: int = 120) -> Iterator[Row]:
    rng, two_types, one_type, tests = np.random.default_rng(3), [], [], []
    for seed in range(count):
        model = PAPER_GROUPS[seed % len(PAPER_GROUPS)]
        analysis = bootstrap_domains(simulate(model, 300, rng), seed=seed)
        two_types.append(against_truth(analysis.table, model).assign(p=analysis.p_fit[2]))
    for seed in range(2 * count):
        model = ONE_TYPE[seed % len(ONE_TYPE)]
        analysis = bootstrap_domains(simulate(model, 300, rng), 79, seed)
        one_type.append(against_truth(analysis.table, model))
        tests.append((analysis.p_fit[1] <= 0.05, analysis.n_types == 2))
    for name, tables in {"two types": two_types, "one type": one_type}.items():
        covered = 100 * pd.concat(tables)["covered"].mean()
        method = f"{len(tables)} images of 300 particles. Open intervals count as covering."
        yield Row(
            f"95% intervals that cover the truth, single images, {name}",
            covered,
            "%",
            92,
            99,
            method,
        )
    rejected = {
        "A true one-type model fails goodness of fit": [test[0] for test in tests],
        "A true two-type model fails goodness of fit": [t["p"].iloc[0] <= 0.05 for t in two_types],
        "Two types are called for where there is one": [test[1] for test in tests],
    }
    for name, outcomes in rejected.items():
        method = f"At the 5% level, in {len(outcomes)} images."
        yield Row(name, 100 * np.mean(outcomes), "%", at_most=8, method=method)


def none_or_some() -> Iterator[Row]:
    rng = np.random.default_rng(5)

    def share_with_domains(patterns: list[np.ndarray], together: int = 1) -> float:
        tested = [measure_image(points, FRAME, n_resamples=39).pattern for points in patterns]
        groups = [tested[start : start + together] for start in range(0, len(tested), together)]
        return 100 * np.mean([random_p_value(group) <= 0.05 for group in groups])

    for n, together, count in [(30, 1, 200), (300, 1, 200), (3000, 1, 100), (100, 5, 100)]:
        patterns = [rng.uniform(0, SIDE, (n, 2)) for _ in range(count * together)]
        what = f"{n:,} particles" if together == 1 else f"groups of {together} images of {n}"
        rate = share_with_domains(patterns, together)
        method = f"{count} trials, each against 39 random patterns."
        yield Row(
            f"Random points get domains, {what}", rate, "%", None, 5, method, headline=n == 300
        )
    patterns = [
        simulate_points(model, n, (SIDE, SIDE), 12, seed=seed)
        for model in PAPER_GROUPS
        for n in (30, 100, 300)
        for seed in range(4)
    ]
    method = f"{len(patterns)} images of 30 to 300 particles."
    yield Row("Table 1's groups get domains", share_with_domains(patterns), "%", 95, method=method)


def planted_points(count: int = 120) -> Iterator[Row]:
    rng, tables, two_for_one = np.random.default_rng(6), [], []
    for seed in range(count):
        planted, n_images = PLANTED[seed % len(PLANTED)], 4 if seed % 3 == 0 else 1
        apart = seed % 2 == 1 and sum(planted[1]) < 100
        patterns = [plant(*planted, 300, rng, apart=apart) for _ in range(n_images)]
        images = [measure_image(points, FRAME, n_resamples=39) for points in patterns]
        analysis, truth = bootstrap_domains(images, 79, seed), pd.Series(planted_values(*planted))
        tables.append(analysis.parameters(len(planted[0])).loc[truth.index].assign(truth=truth))
        if len(planted[0]) == 1:
            two_for_one.append(analysis.n_types == 2)
    rows = pd.concat(tables)
    covered = 100 * ((rows["low"] <= rows["truth"]) & (rows["truth"] <= rows["high"])).mean()
    method = f"{count} simulated images or groups of 4, with 300 particles in discs of 30 to 80 nm."
    what = "95% intervals that cover the truth, from points"
    yield Row(what, covered, "%", 92, method=method, headline=True)
    rate = 100 * np.mean(two_for_one)
    method = f"The {len(two_for_one)} of those with one type."
    yield Row("Two types are called for, from points", rate, "%", at_most=8, method=method)
    gains = rows.loc["encounter_gain"]
    ratios = gains[["value", "uncorrected"]].div(gains["truth"], axis=0).median()
    method = f"The median. From the footprints as they stand it is {ratios['uncorrected']:.2f}."
    yield Row("Encounter gain over the planted one", ratios["value"], "", 0.9, 1.1, method)
    points = plant(*PLANTED[3], 300, rng)
    taken = seconds(lambda: bootstrap_domains(measure_image(points, FRAME)), 1)
    what = "None, one or two types from the points of an image of 300"
    yield Row(what, taken, "s", at_most=3, method="With the bootstrap.", headline=True)


def group_comparison(count: int = 2000) -> Iterator[Row]:
    rng = np.random.default_rng(4)
    spreads = np.repeat([1.0, 0.4], [6, 14])
    table = pd.DataFrame(rng.lognormal(0, spreads[:, None], (20, count))).add_prefix("run ")
    runs = list(table)
    pairs = compare_groups(table.assign(group=spreads), runs, log=set(runs)).pairs
    method = f"At the 5% level, in {count:,} runs of 6 against 14 images with unequal spreads."
    rate = 100 * (pairs["p_value"] <= 0.05).mean()
    yield Row("Equal experimental groups are called different", rate, "%", 3.5, 6.5, method)


def animals_that_differ(count: int = 1000) -> Iterator[Row]:
    from punctum.study.gold.measures import NET_DENSITY, WORDS
    from punctum.study.groups import compare

    rng = np.random.default_rng(6)
    animals = np.repeat(np.arange(10), 8)
    density = 400 * rng.lognormal(0, 0.3, (10, count))[animals]
    net = rng.poisson((density + 20) * 0.05) / 0.05 - rng.poisson(20 * 0.3, density.shape) / 0.3
    runs = [replace(NET_DENSITY, name=f"run {run}", power=0) for run in range(count)]
    sheet = {"group": (animals // 5).astype(str), "animal": animals.astype(str)}
    sheet |= {"image": np.arange(80).astype(str), "experiment": "", "time_point": ""}
    table = pd.DataFrame(net).add_prefix("run ").join(pd.DataFrame(sheet))
    rate = 100 * (compare(table, runs, WORDS).tables["group_comparison"]["p_value"] <= 0.05).mean()
    method = f"Net density, in {count:,} runs of 5 against 5 animals with 8 images each."
    yield Row("Equal groups of unequal animals are called different", rate, "%", 3, 7, method)


def measure() -> Iterator[Row]:
    parts = (optimiser, timings, studies, single_images, none_or_some, planted_points)
    for part in (*parts, group_comparison, animals_that_differ):
        yield from part()
