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

    With this, ``bootstrap_domains`` can test for having no domains at all, and can allow for the
    errors of clustering.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    window
        The region that was searched. Every point must lie in it.
    clusters
        By default those of ``gold.cluster``. The random patterns are clustered by the same rule, or
        at the same given length.
    n_resamples
        How many random patterns, from 39 to 9,999. A very large image gets fewer.
    seed
        The same seed repeats the result exactly.
    diameters
        The particles' diameter in pixels, or one for each point. Random particles then do not
        overlap.
    pixel_area
        The area of a pixel, by which all areas are multiplied. Give it, in one unit, if the images
        of a group differ in magnification.
    footprints
        The result of ``gold.footprints`` for these clusters, which only saves time.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    ClusterSizes
        The image, ready for ``fit_domains`` or ``bootstrap_domains``.

    Raises
    ------
    TooFewError
        With fewer than 10 points.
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
