"""How much denser particles are inside the footprints of clusters than elsewhere."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
import shapely.affinity
from numpy.typing import ArrayLike

from punctum.base.progress import Progress, no_progress
from punctum.gold import outlines
from punctum.gold.clusters import cluster
from punctum.spatial.placement import random_patterns
from punctum.spatial.points import Points, as_yx
from punctum.spatial.window import Window

# Random patterns are pooled until they hold about this many particles.
POOLED_PARTICLES = 5000
MAX_PATTERNS = 30


@dataclass(frozen=True)
class Enrichment:
    """The share of particles in clusters of two or more, and of the window that these cover.

    A figure that is undefined is NaN: the ratios with no clusters, and ``inside_over_outside``
    with no particle outside them.
    """

    clustered_share: float
    area_share: float

    @property
    def inside_over_mean(self) -> float:
        """Density in the footprints over that of the whole window: f_P / f_A."""
        return self.clustered_share / self.area_share if self.area_share > 0 else math.nan

    @property
    def inside_over_outside(self) -> float:
        """Density in the footprints over that outside: (f_P / f_A) / ((1 - f_P) / (1 - f_A))."""
        if self.clustered_share == 1:
            return math.nan
        return self.inside_over_mean * (1 - self.area_share) / (1 - self.clustered_share)


def enrichment(footprints: pd.DataFrame, window: Window) -> Enrichment:
    """Measure enrichment. Footprints are clipped to the window, and an overlap counts once."""
    clustered = footprints[footprints["size"] > 1]
    n = int(footprints["size"].sum())
    shapes = clustered["geometry"].to_numpy(dtype=object)
    first, second = shapely.STRtree(shapes).query(shapes)
    first, second = first[first < second], second[first < second]
    touching = shapely.intersects(shapes[first], shapes[second])
    shared = np.union1d(first[touching], second[touching])
    merged = shapely.get_parts(shapely.disjoint_subset_union_all(shapes[shared]))
    pieces = np.concatenate([np.delete(shapes, shared), merged])
    cut = ~shapely.contains(window.geometry, pieces)
    pieces[cut] = shapely.intersection(pieces[cut], window.geometry)
    covered = float(shapely.area(pieces).sum())
    return Enrichment(int(clustered["size"].sum()) / n if n else math.nan, covered / window.area)


def random_enrichment(
    points: Points,
    window: Window,
    length: float,
    *,
    least: int = 2,
    diameters: ArrayLike = 0.0,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Enrichment:
    """Return the enrichment of the same particles placed at random and clustered by ``length``."""
    yx = as_yx(points)
    n_patterns = min(MAX_PATTERNS, math.ceil(POOLED_PARTICLES / max(len(yx), 1)))
    patterns = np.array(list(random_patterns(yx, window, diameters, n_patterns, seed, progress)))
    # Side by side and out of each other's reach, they are measured in one pass.
    shifts = np.arange(n_patterns) * (max(window.sides) + 2 * length)
    patterns[:, :, 1] += shifts[:, None]
    windows = [shapely.affinity.translate(window.geometry, shift) for shift in shifts]
    row, together = patterns.reshape(-1, 2), shapely.multipolygons(shapely.get_parts(windows))
    clusters = cluster(row, length).at_least(least)
    return enrichment(outlines.footprints(row, clusters), Window(together))
