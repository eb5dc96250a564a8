"""Kernel density estimates.

Each point's Gaussian is scaled to lie wholly inside the region, so that the map adds up to the
number of points and does not fade towards the edges.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from punctum.base.errors import InputError, TooFewError
from punctum.spatial.points import Points, as_yx
from punctum.spatial.window import Window

BINS_PER_BANDWIDTH = 8
HEATMAP_CELLS = 320
"""Cells along a heatmap's longer side, unless the bandwidth needs up to four times as many."""


@dataclass(frozen=True)
class Heatmap:
    """Points per square pixel. Cell ``(i, j)`` is centred on ``origin + step * (i, j)``."""

    density: NDArray[np.float64]
    origin: tuple[float, float]
    step: float
    bandwidth: float


def kde(
    points: Points, shape: tuple[int, int], bandwidth: float | None = None
) -> NDArray[np.float64]:
    """Return a Gaussian kernel density estimate at each pixel of an image.

    Each point's Gaussian is scaled to lie wholly in the image, so the density does not fade towards
    the edges. A point outside the image counts at the nearest place on its edge.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    shape
        The image's height and width, in whole pixels.
    bandwidth
        The Gaussian's standard deviation in pixels. By default it follows Scott's rule, and is at
        least 1.

    Returns
    -------
    np.ndarray
        The density, of that ``shape``, summing to 1.

    Raises
    ------
    TooFewError
        If there is no point.
    """
    if np.shape(shape) != (2,) or not all(side >= 1 and side % 1 == 0 for side in shape):
        raise InputError(f"A density needs a height and a width in whole pixels, not {shape}.")
    yx = as_yx(points)
    if len(yx) == 0:
        raise TooFewError("A density needs at least 1 point.")
    if bandwidth is None:
        bandwidth = max(float(np.sqrt(yx.var(axis=0).mean())) * len(yx) ** (-1 / 6), 1.0)
    return _smooth(yx, np.ones(np.array(shape, int), bool), bandwidth) / len(yx)


def heatmap(points: Points, window: Window, bandwidth: float) -> Heatmap:
    """Return the density of points inside a window, on a grid that is quick to redraw."""
    left, top, right, bottom = window.geometry.bounds
    coarsest = max(bottom - top, right - left) / HEATMAP_CELLS
    step = float(np.clip(bandwidth / 2, coarsest / 4, coarsest))
    ys, xs = (
        np.arange(a + step / 2, b + step / 2, step) for a, b in ((top, bottom), (left, right))
    )
    inside = np.ones((len(ys), len(xs)), bool)
    if not window.is_rectangle:
        inside = shapely.intersects_xy(window.geometry, xs, ys[:, None])
    counts = _smooth((as_yx(points) - (ys[0], xs[0])) / step, inside, bandwidth / step)
    return Heatmap(counts / step**2, (float(ys[0]), float(xs[0])), step, bandwidth)


def _smooth(
    yx: NDArray[np.float64], inside: NDArray[np.bool_], sigma: float
) -> NDArray[np.float64]:
    """Spread points over the cells that are ``inside``. Lengths are in cells."""
    if not sigma > 0:
        raise InputError(f"The bandwidth must be greater than zero, not {sigma:g}.")
    # Points are first shared out between the corners of bins much finer than the Gaussian.
    width = max(sigma / BINS_PER_BANDWIDTH, 1.0)
    last = np.array(inside.shape) - 1
    bins = (last / width).astype(int) + 2
    corner, share = np.divmod(np.clip(yx, 0, last) / width, 1)
    weights = np.zeros(bins)
    for offset in np.ndindex(2, 2):
        part = np.where(offset, share, 1 - share).prod(axis=1)
        np.add.at(weights, tuple((corner.astype(int) + offset).T), part)
    down, across = (
        np.exp(
            -0.5 * np.minimum((np.arange(n)[:, None] - width * np.arange(b)) ** 2 / sigma**2, 200)
        )
        for n, b in zip(inside.shape, bins, strict=True)
    )
    mass_inside = down.T @ inside @ across
    weights = np.divide(weights, mass_inside, out=np.zeros(bins), where=mass_inside > 0)
    return np.asarray(down @ weights @ across.T * inside)
