"""Clusters, footprints and tests of clustering."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import CPU_CLOCK, Row, seconds, speedup

from punctum import gold, spatial
from punctum.gold.enrichment import enrichment
from punctum.gold.lengths import RULES

SIDE = 2650
SQUARE = spatial.Window.from_shape((SIDE, SIDE))
TURNS = np.linspace(0, 2 * np.pi, 40, endpoint=False)
SPOKES = SIDE * (0.4 + 0.1 * np.sin(5 * TURNS))[:, None]
STAR = spatial.Window.from_vertices(
    SIDE / 2 + SPOKES * np.column_stack([np.sin(TURNS), np.cos(TURNS)])
)
HOLED_L = spatial.Window.from_vertices(
    [[0, 0], [0, 500], [200, 500], [200, 300], [450, 300], [450, 0]],
    [[[100, 100], [100, 200], [250, 200], [250, 100]]],
)
# Points, domains, share of free points, domain radius.
REGIMES = [
    (60, 6, 0.1, 30),
    (100, 25, 0.3, 25),
    (300, 30, 0.15, 30),
    (300, 15, 0.5, 40),
    (600, 100, 0.2, 25),
    (1000, 120, 0.5, 30),
]
NULL_PATTERNS = 400
SPATSTAT = """
suppressMessages({library(spatstat.explore); library(spatstat.random)})
given <- commandArgs(TRUE)
corners <- read.csv(given[1]); points <- read.csv(given[2])
X <- ppp(points$x, points$y, window = rescue.rectangle(owin(poly = corners)))
run <- function(n) envelope(X, Lest, correction = "isotropic", nsim = n, global = TRUE,
    fix.n = TRUE, verbose = FALSE, r = seq(0, as.numeric(given[4]), length.out = 513))
invisible(Lest(X[1:20], correction = "isotropic"))
cat(system.time(run(as.integer(given[3])))[[as.integer(given[5])]])
"""
FIRST_CALL = """
import bench_gold_pattern as bench, numpy as np
from punctum.spatial import randomness_test
points = bench.{0}.random_points({1}, np.random.default_rng(0))
print(bench.seconds(lambda: randomness_test(points, bench.{0}), 1))
"""
LARGE = """
import bench_gold_pattern as bench, resource, sys
time = bench.outline_seconds(100_000, 1)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(time, peak / (1e9 if sys.platform == "darwin" else 1e6))
"""


def measure() -> Iterator[Row]:
    yield from footprint_speed()
    yield from length_rules()
    yield from envelope_speed()
    yield from false_positives()


def in_new_process(code: str) -> list[float]:
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent)
    return [float(word) for word in printed.split()]


def planted(n, n_domains, free, radius, rng, side=SIDE):
    """Return points and their true labels."""
    held = round(n * (1 - free))
    labels = rng.integers(n_domains, size=held)
    offsets = radius * np.sqrt(rng.random(held)) * np.exp(2j * np.pi * rng.random(held))
    inside = rng.random((n_domains, 2))[labels] * side + offsets.view(float).reshape(-1, 2)
    points = np.vstack([inside, rng.random((n - held, 2)) * side])
    return points, np.concatenate([labels, n_domains + np.arange(n - held)])


def outline_seconds(n: int, repeats: int) -> float:
    side = SIDE * np.sqrt(n / 2000)
    points, _ = planted(n, n // 10, 0.2, 30, np.random.default_rng(0), side)
    window = spatial.Window.from_shape((side, side))
    return seconds(
        lambda: enrichment(gold.footprints(points, gold.cluster(points)), window), repeats
    )


def footprint_speed() -> Iterator[Row]:
    what = "Clusters, footprints and enrichment"
    yield Row(f"{what} of 2,000 points", outline_seconds(2000, 3), "s", at_most=0.1)
    large, peak = in_new_process(LARGE)
    yield Row(f"{what} of 100,000 points", large, "s")
    yield Row("Peak memory for those", peak, "GB", at_most=1, method="The whole process.")
    growth = large / outline_seconds(10_000, 2)
    method = "n log n would give 12.5x."
    yield Row("Time from 10,000 to 100,000 points", growth, "x", at_most=15, method=method)


def length_rules() -> Iterator[Row]:
    from sklearn.cluster import HDBSCAN
    from sklearn.metrics import adjusted_rand_score as score

    rng, scores = np.random.default_rng(0), []
    for regime in REGIMES * 8:
        points, truth = planted(*regime, rng)
        found = {rule: score(truth, gold.cluster(points, rule=rule).labels) for rule in RULES}
        tree = gold.cluster(points).tree
        found["best"] = max(score(truth, tree.labels(at)) for at in np.geomspace(10, 120, 50))
        peer = HDBSCAN(min_cluster_size=2, copy=True).fit_predict(points)
        found["HDBSCAN"] = score(truth, np.where(peer < 0, -1 - np.arange(len(peer)), peer))
        scores.append(found)
    means = pd.DataFrame(scores).mean()
    best = means.pop("best")
    for name, mean in means.items():
        yield Row(
            f"Adjusted Rand index over that of the best length: {name}",
            mean / best,
            at_least=0.96 if name == "two-scale" else None,
            method=f"{mean:.3f} against {best:.3f}, on {len(scores)} patterns of planted domains.",
        )


def spatstat_seconds(points, window, n_simulations: int) -> float:
    clock = 1 if CPU_CLOCK else 3
    with tempfile.TemporaryDirectory() as folder:
        script, corners, table = (Path(folder, name) for name in ("run.R", "w.csv", "p.csv"))
        script.write_text(SPATSTAT)
        for path, yx in ((corners, window.edges[::-1, 0]), (table, points)):
            pd.DataFrame(yx, columns=["y", "x"])[["x", "y"]].to_csv(path, index=False)
        given = [script, corners, table, n_simulations, min(window.sides) / 4, clock]
        return float(subprocess.check_output(["Rscript", *map(str, given)]))


def envelope_speed() -> Iterator[Row]:
    if shutil.which("Rscript") is None:
        raise SystemExit("This benchmark needs R with spatstat (Debian: r-cran-spatstat).")
    spatial.ripley_k(STAR.random_points(600, np.random.default_rng(0)), STAR, [1])  # compiles
    for name, window, target, n, theirs in (
        ("rectangle", "SQUARE", 2, 300, 199),
        ("40-vertex polygon", "STAR", 10, 300, 39),
        ("rectangle", "SQUARE", 2, 5000, 39),
        ("40-vertex polygon", "STAR", 10, 5000, 3),
    ):
        region = globals()[window]
        points = region.random_points(n, np.random.default_rng(0))
        (ours,) = in_new_process(FIRST_CALL.format(window, n))
        peer = spatstat_seconds(points, region, theirs) * 200 / (theirs + 1)
        method = "199 simulations at 513 radii. Ours is the first call in a new process."
        if theirs < 199:
            method += f" spatstat's is scaled up from {theirs} simulations."
        what = f"Envelope test against spatstat: {n:,} points, {name}"
        yield speedup(what, ours, peer, target, method, headline=name == "rectangle" or n == 300)


def one_by_one(window, diameters, rng):
    """Place discs by rejection from the bounding box, independently of the code under test."""
    tries = rng.random((20 * len(diameters), 2)) * window.sides
    tries = iter(tries[window.contains(tries)])
    points = np.empty((len(diameters), 2))
    for i, diameter in enumerate(diameters):
        points[i] = next(tries)
        while (2 * np.hypot(*(points[:i] - points[i]).T) < diameters[:i] + diameter).any():
            points[i] = next(tries)
    return points


def null_p_values(window, diameters, rng, seed: int) -> dict[str, float]:
    points = one_by_one(window, diameters, rng)
    run = {"window": window, "n_simulations": 19, "seed": seed, "diameters": diameters}
    near = spatial.neighbour_tests(points, **run)
    cross = spatial.labelling_test(points[::2], points[1::2], **run)
    return {
        "Ripley's L": spatial.randomness_test(points, **run).p_value,
        "first neighbour and Clark-Evans": near.clark_evans.p_value,
        "second neighbour": near.second.mean.p_value,
        "Hopkins": near.hopkins.p_value,
        "cross L": cross.p_value,
        "cross neighbour": cross.to_second.mean.p_value,
        "distance to a line": spatial.line_test(points, [[[0, 0], [400, 250]]], **run).mean.p_value,
    }


def false_positives() -> Iterator[Row]:
    margin = 3 * 100 * np.sqrt(0.05 * 0.95 / NULL_PATTERNS)
    for setting, window, diameters in (
        ("points in a rectangle", spatial.Window.from_shape((400, 500)), np.zeros(60)),
        ("discs of two sizes in a concave window with a hole", HOLED_L, np.resize([5.0, 10.0], 60)),
    ):
        rng = np.random.default_rng(1)
        table = pd.DataFrame(null_p_values(window, diameters, rng, i) for i in range(NULL_PATTERNS))
        for test, rate in (table <= 0.05).mean().items():
            yield Row(
                f"False positives at 5%: {test}",
                100 * rate,
                "%",
                at_least=5 - margin,
                at_most=5 + margin,
                method=f"{NULL_PATTERNS} random patterns of 60 {setting}; 5% ± 3 standard errors.",
                headline=test == "Ripley's L",
            )
