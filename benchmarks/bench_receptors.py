"""Receptor counts."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import flowio
import numpy as np
import pandas as pd
from harness import Row, data_dir, seconds, speedup
from scipy import stats
from sklearn.mixture import GaussianMixture

from punctum import io, receptors
from punctum.receptors.mixtures import MIN_SIGMA

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from flow_experiments import outcomes, simulated_count
from flow_files import write_fcs
from plain_search import plain_search

PLAIN = "The baseline is our own: the same search, plainly on scipy.stats and numpy.histogram."
# Likelihoods a cell that differ by less than this are the same fit.
SAME_LIKELIHOOD = 1e-6


def measure() -> Iterator[Row]:
    yield from speeds()
    yield from simulated_accuracy()
    yield from simulated_experiments()
    if folder := data_dir():
        yield from real_accuracy(folder / "flow")


def one_population(n: int) -> np.ndarray:
    return np.random.default_rng(0).lognormal(7, 0.8, n)


def three_populations(n: int, seed: int = 0) -> np.ndarray:
    rng = np.random.default_rng(seed)
    which = rng.choice(3, n, p=rng.dirichlet([3, 3, 3]))
    return rng.lognormal(rng.uniform(5, 9, 3)[which], rng.uniform(0.2, 0.7, 3)[which])


def peer_mixture(values: np.ndarray) -> GaussianMixture:
    return GaussianMixture(3, random_state=0).fit(np.log(values)[:, None])


def speeds() -> Iterator[Row]:
    for n, search_target, mixture_target in ((10_000, 20, 5), (1_000_000, 50, 25)):
        repeats = 5 if n == 10_000 else 1
        x = one_population(n)
        ours = seconds(lambda x=x: receptors.low_bin_search(x).kept, 5)
        peer = seconds(lambda x=x: plain_search(x), repeats)
        what = f"Low bin search, {n:,} cells, against a plain script"
        yield speedup(what, ours, peer, search_target, PLAIN, headline=n == 10_000)
        for name, x in (("one", one_population(n)), ("three", three_populations(n))):
            ours = seconds(lambda x=x: receptors.fit_mixture(x, 3), 5)
            peer = seconds(lambda x=x: peer_mixture(x), repeats)
            method = (
                f"Planted populations: {name}. scikit-learn's GaussianMixture fits every cell, "
                "and Punctum fits bins; their likelihoods are compared below."
            )
            yield speedup(f"Three components, {n:,} cells", ours, peer, mixture_target, method)
    with tempfile.TemporaryDirectory() as folder:
        x = one_population(1_000_000)
        path = write_fcs(Path(folder) / "large.fcs", {f"FL{n}": x for n in range(12)})
        ours = seconds(lambda: io.read_values(path, "FL3"))
        peer = seconds(lambda: flowio.FlowData(path).as_array()[:, 3])
        method = "Against FlowIO, which can only read and scale all 12."
        yield speedup("Read one of 12 channels, 1,000,000 events", ours, peer, 2, method)


def same_search(values: np.ndarray) -> bool:
    ours, plain = receptors.low_bin_search(values), plain_search(values)
    same_choice = (ours.family, ours.n_bins) == (plain.family, plain.n_bins)
    return same_choice and bool(np.isclose(ours.cutoff, plain.cutoff, rtol=1e-9))


def likelihood_gains(samples: list[np.ndarray]) -> np.ndarray:
    """Return our log likelihood a cell less the peer's, wherever that does not collapse."""
    gains = []
    for values in samples:
        peer, logs = peer_mixture(values), np.log(values)[:, None]
        if peer.covariances_.min() >= MIN_SIGMA**2:
            ours = receptors.fit_mixture(values, 3)
            density = stats.norm.pdf(logs, ours.means, ours.sigmas) @ ours.weights
            gains.append(np.log(density).mean() - peer.score(logs))
    return np.array(gains)


def share(what: str, hits: object, method: str, **fields: float) -> Row:
    hits = np.asarray(hits)
    return Row(what, 100 * hits.mean(), "%", method=f"{hits.size:,} {method}", **fields)


def simulated_accuracy() -> Iterator[Row]:
    samples = [three_populations(5000, seed) for seed in range(100)]
    same = [same_search(values) for values in samples[:30]]
    yield share("Same cutoff as our plain script", same, "simulated samples.", at_least=100)
    no_worse = likelihood_gains(samples) > -SAME_LIKELIHOOD
    yield share(
        "Likelihood no worse than scikit-learn's", no_worse, "simulated samples.", at_least=100
    )

    rng = np.random.default_rng(1)
    searches = [
        receptors.low_bin_search(
            np.append(rng.lognormal(7, 0.5, 19_700), rng.lognormal(10, 0.4, 300))
        )
        for _ in range(50)
    ]
    kept = [search.kept[19_700:] for search in searches]
    yield share("Bright subpopulation kept", kept, "cells, 1.5% of each sample.", at_least=99)
    false = [receptors.low_bin_search(rng.gamma(3, 500, 5000)).n_peaks > 1 for _ in range(500)]
    yield share("False second peak", false, "gamma samples.", at_most=1)

    truth = np.exp([7, 7.18, 7, 6.64])
    tables = [receptors.representative_values(rng.lognormal(7, 0.6, 2000)) for _ in range(300)]
    covered = pd.DataFrame([(t["low"] <= truth) & (t["high"] >= truth) for t in tables])
    for name, hits in covered.items():
        yield share(f"95% interval covers the {name}", hits, "lognormal samples.", at_least=92)


def simulated_experiments() -> Iterator[Row]:
    found = outcomes(range(500))
    method = (
        "simulated experiments of 5,000 cells or more, with a background of 0 to 3 times the "
        "signal and 0 to 1% strays."
    )
    close = found["error"].abs() < 0.05
    yield share("Mean within 5% of the truth", close, method, at_least=100, headline=True)
    yield share("Its 95% interval covers the kept cells'", found["covered"], method, at_least=92)
    called = [simulated_count(seed, blank=True)[0].above_background for seed in range(500)]
    yield share("Blanks called above background", called, method, at_most=5)


def real_accuracy(folder: Path) -> Iterator[Row]:
    expected = pd.read_csv(folder / "expected.csv")
    channels = [io.read_values(folder / row.file, row.channel) for row in expected.itertuples()]
    right = np.isclose([np.median(values) for values in channels], expected["median"], rtol=1e-6)
    right &= expected["events"] == [len(values) for values in channels]
    method = f"channels of {expected['file'].nunique()} instrument files."
    yield share("Read to the expected values", right, method, at_least=100)
    same = [same_search(values) for values in channels]
    yield share("Same cutoff as our plain script", same, "real channels.", at_least=100)
    no_worse = likelihood_gains([values[values > 0] for values in channels]) > -SAME_LIKELIHOOD
    yield share("Likelihood no worse than scikit-learn's", no_worse, "real channels.", at_least=100)
