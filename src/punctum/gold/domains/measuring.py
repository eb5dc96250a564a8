"""From an image's particles to all that a domain fit needs of it."""

from dataclasses import replace

import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.gold import outlines
from punctum.gold.clusters import Clusters, cluster
from punctum.gold.domains.chance import against_random
from punctum.gold.domains.fitting import MIN_PARTICLES, ClusterSizes
from punctum.gold.domains.settings import DomainSettings
from punctum.spatial.placement import points_in
from punctum.spatial.points import Points
from punctum.spatial.window import Window


def measure_image(
    points: Points,
    window: Window,
    clusters: Clusters | None = None,
    n_resamples: int = DomainSettings.n_resamples,
    seed: int = 0,
    *,
    diameters: ArrayLike = 0.0,
    pixel_area: float = 1.0,
    footprints: pd.DataFrame | None = None,
    progress: Progress = no_progress,
) -> ClusterSizes:
    """Measure an image's clusters and footprints, and those of its particles placed at random.

    ``clusters`` are by default those of ``gold.cluster``. Particles of these ``diameters`` in
    pixels cannot overlap. Areas are multiplied by ``pixel_area``. ``footprints`` only saves time.
    """
    DomainSettings(n_resamples=n_resamples, seed=seed)
    yx = points_in(window, points, MIN_PARTICLES, "A domain fit")
    clusters = clusters or cluster(yx)
    if len(clusters.labels) != len(yx):
        raise InputError(f"The clusters hold {len(clusters.labels)} points, not these {len(yx)}.")
    if footprints is None:
        footprints = outlines.footprints(yx, clusters)
    areas = footprints.loc[footprints["size"] > 1, "area"].to_numpy()
    image = ClusterSizes(clusters.sizes, window.area * pixel_area, areas * pixel_area)
    pattern = against_random(yx, window, clusters, diameters, n_resamples, seed, progress)
    return replace(image, pattern=pattern)
