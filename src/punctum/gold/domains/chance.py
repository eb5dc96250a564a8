"""The first model: no domains, and the same particles placed at random in the outline."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from punctum.base.progress import Progress, no_progress
from punctum.gold.clusters import Clusters, cluster
from punctum.gold.domains.model import Array, count_by_range
from punctum.gold.domains.stability import LengthRange, length_range
from punctum.spatial.placement import random_patterns
from punctum.spatial.window import Window
from punctum.stats.resampling import share_at_least

FEWEST_PATTERNS = 39
MOST_PLACED = 1_500_000
"""A large image gets fewer patterns, so that about this many particles are placed in all."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """An image's particles and clusters, in pixels, beside what random placement makes of them."""

    yx: Array
    window: Window
    clusters: Clusters
    tightness: Array
    """How far the links at a pattern's own L exceed chance: the image, then each random one."""
    random_counts: Array
    """The random patterns' mean number of particles by size range, at the image's L."""
    lengths: LengthRange


def against_random(
    yx: Array,
    window: Window,
    clusters: Clusters,
    diameters: ArrayLike,
    n_patterns: int,
    seed: int,
    progress: Progress = no_progress,
) -> Pattern:
    """Place the particles at random, then choose L and cluster them as ``clusters`` were.

    Cluster sizes alone would not do: a rule stretches L until random points form clusters too.
    So each pattern's links are set against those that all the patterns have at that length.
    """
    n_patterns = min(n_patterns, max(MOST_PLACED // len(yx), FEWEST_PATTERNS))
    if clusters.rule in ("given", "none"):
        same_way = partial(cluster, length=clusters.length)
    else:
        same_way = partial(cluster, rule=clusters.rule)
    # The images of a group must not share their random patterns, or chance would add up.
    own_seed = seed + zlib.crc32(np.sort(yx, axis=0).astype(np.float32).tobytes())
    patterns = random_patterns(yx, window, diameters, n_patterns, own_seed, progress)
    found = [clusters, *map(same_way, patterns)]
    lengths = np.array([each.length for each in found])
    linked = np.array([each.tree.n_joined(lengths) for each in found]) / len(yx)
    # The arcsine gives a share about the same noise at every length.
    own, usual = np.arcsin(np.sqrt([linked.diagonal(), linked.mean(axis=0)]))
    sizes = (np.bincount(each.tree.labels(clusters.length)) for each in found[1:])
    counts = np.mean(list(map(count_by_range, sizes)), axis=0)
    tightness = np.sqrt(len(yx)) * (own - usual)
    return Pattern(yx, window, clusters, tightness, counts, length_range(yx, clusters))


def random_p_value(patterns: Sequence[Pattern]) -> float:
    """Return the chance of clusters as tight as those of these images, with no domains.

    It is doubled, to be two-sided like the other tests against random placement. Particles that
    keep apart are no sign of domains, and get 1.
    """
    shared = min(len(pattern.tightness) for pattern in patterns)
    summed = np.sum([pattern.tightness[:shared] for pattern in patterns], axis=0)
    return min(2 * float(share_at_least(summed[:1], summed)[0]), 1.0)
