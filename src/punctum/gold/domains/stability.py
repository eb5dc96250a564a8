"""Whether the L that a rule chose hangs on a single particle."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from punctum.gold.clusters import Clusters, cluster
from punctum.gold.domains.model import Array
from punctum.spatial.neighbours import nearest_neighbour_distances

FEWEST_TRIALS, MOST_TRIALS = 2, 60
MOST_CLUSTERED = 60_000
"""A large image gets fewer trials, so that about this many particles are clustered in all."""
LINKS_SPLIT = 3
MOST_CHANGE = 0.1
"""Under a stable L, the number of clusters changes by at most this share of the particles."""


@dataclass(frozen=True)
class LengthRange:
    """The least and the greatest L, in pixels, with one particle more or less."""

    low: float
    high: float
    is_stable: bool
    """Whether all these lengths give the image much the same clusters."""


def length_range(yx: Array, clusters: Clusters) -> LengthRange:
    """Leave out or add one particle at a time, and let the rule choose L again.

    A rule is pulled hardest by the shortest and the longest links. So of many particles, those
    left out run evenly from the most crowded to the most isolated, and an added one halves one of
    the longest links.
    """
    if clusters.rule in ("given", "none"):
        return LengthRange(clusters.length, clusters.length, is_stable=True)
    trials = min(max(MOST_CLUSTERED // len(yx), FEWEST_TRIALS), MOST_TRIALS, len(yx))
    ranks = np.linspace(0, len(yx) - 1, trials).round().astype(int)
    tried = np.argsort(nearest_neighbour_distances(yx), kind="stable")[ranks]
    fewer = (np.delete(yx, one, axis=0) for one in tried)
    more = (np.vstack([yx, yx[link].mean(axis=0)]) for link in clusters.tree.edges[-LINKS_SPLIT:])
    lengths = [cluster(points, rule=clusters.rule).length for points in chain(fewer, more)]
    low, high = min(clusters.length, *lengths), max(clusters.length, *lengths)
    fewest, own, most = clusters.tree.n_joined(np.array([low, clusters.length, high]))
    return LengthRange(low, high, bool(max(own - fewest, most - own) <= MOST_CHANGE * len(yx)))
