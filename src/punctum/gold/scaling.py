"""The number of clusters N_C as a function of the length L, and the curves it is compared with."""

import functools
import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.gold.clusters import Clusters
from punctum.spatial.tree import spanning_tree
from punctum.spatial.window import Window

Floats = NDArray[np.float64]

N_LENGTHS = 300
POOLED_POINTS = 2000
MAX_PATTERNS = 20
# The curve for random placement is reused, rescaled, while the count changes by less than this.
COUNT_STEP = 1.05
SHOWN_SHARE = 0.95
FIT_CANDIDATES = 300
FIT_QUANTILES = np.linspace(0.01, 0.99, 50)


def cluster_counts(clusters: Clusters, window: Window) -> pd.DataFrame:
    """Tabulate N_C against ``length`` in pixels.

    The columns are ``observed``, ``random`` (the same points at random in the window),
    ``smaller_area`` (the same points in the area that fits best below L) and ``fewer_points``
    (the number of points in the whole window that fits best above L). A fit that has no edges to
    go by is empty.
    """
    tree, n = clusters.tree, clusters.tree.n_points
    reach = 2 * clusters.length
    if n < 2:
        return pd.DataFrame(
            {"length": [0, reach], "observed": n, "random": n}
            | dict.fromkeys(["smaller_area", "fewer_points"], np.nan)
        )
    rounded = round(COUNT_STEP ** round(math.log(n, COUNT_STEP)))
    random_edges = _random_edges(window, rounded) * math.sqrt(rounded / n)

    def at_random(lengths: Floats, count: float | Floats) -> Floats:
        """N_C for ``count`` points whose spacing is that of ``n`` in the window."""
        return count - (count - 1) * np.searchsorted(random_edges, lengths) / len(random_edges)

    reach = max(reach, *(np.quantile(e, SHOWN_SHARE) for e in (random_edges, tree.lengths)))
    lengths = np.linspace(0, reach, N_LENGTHS)
    table = {"length": lengths, "observed": n - tree.n_joined(lengths)}
    table |= {"random": at_random(lengths, n)}
    table |= {name: np.full(N_LENGTHS, np.nan) for name in ("smaller_area", "fewer_points")}
    short, long = np.split(tree.lengths, [tree.n_joined(clusters.length)])
    if short.any():
        probes = np.quantile(short, FIT_QUANTILES)
        zooms = np.geomspace(1, max(1, 2 * reach / short.mean()), FIT_CANDIDATES)[:, None]
        misfit = at_random(probes * zooms, n) - (n - tree.n_joined(probes))
        table["smaller_area"] = at_random(lengths * zooms[(misfit**2).sum(axis=1).argmin()], n)
    if len(long):
        probes = np.quantile(long, FIT_QUANTILES)
        counts = np.geomspace(1, n, FIT_CANDIDATES)[:, None]
        misfit = at_random(probes * np.sqrt(counts / n), counts) - (n - tree.n_joined(probes))
        count = counts[(misfit**2).sum(axis=1).argmin()]
        table["fewer_points"] = at_random(lengths * np.sqrt(count / n), count)
    return pd.DataFrame(table)


@functools.lru_cache(maxsize=16)
def _random_edges(window: Window, n: int) -> Floats:
    """Return the sorted spanning-tree edges of ``n`` random points, pooled over patterns."""
    rng = np.random.default_rng(0)
    drawn = min(n, POOLED_POINTS)
    n_patterns = min(MAX_PATTERNS, POOLED_POINTS // drawn)
    edges = [spanning_tree(window.random_points(drawn, rng)).lengths for _ in range(n_patterns)]
    return np.sort(np.concatenate(edges)) * math.sqrt(drawn / n)
