"""Hotspots: the peaks of a smoothed point pattern, found by mean shift."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial.distance import cdist

from punctum.base.errors import InputError, TooFewError
from punctum.fish.settings import HOTSPOT_BANDWIDTH
from punctum.fish.template import default_template
from punctum.spatial.points import Points, as_yx
from punctum.stats.resampling import Flags, Floats, Indices

MAX_STEPS = 300
# In bandwidths.
SEED_STEP = 0.25
SETTLED = 1e-4
CORE_RADIUS = 2
# A peak must be as high as this share of the points would make it, were they all in one place.
MIN_SHARE = 0.015
MIN_POINTS = 2.5
MAX_GRID_LINES = 2000


@dataclass(frozen=True)
class Hotspots:
    """The peaks of a smoothed point pattern.

    Attributes
    ----------
    table
        A row per hotspot, largest first: its peak's ``y`` and ``x``, its ``size``, which counts the
        points nearest to it, and its ``spread``, the standard deviation per axis of those in its
        core.
    labels
        Each point's nearest hotspot, as a row of ``table``, or -1 if there is none at all.
    core
        Whether each point lies within two bandwidths of that hotspot.
    """

    table: pd.DataFrame
    labels: Indices
    core: Flags


def hotspots(points: Points, bandwidth: float | None = None) -> Hotspots:
    """Find hotspots by mean shift with a Gaussian kernel.

    A peak is dropped if it is lower than 1.5% of the points, or 2.5 points, in one place would make
    it. Peaks within a bandwidth of each other are one.

    Parameters
    ----------
    points
        ``(n, 2)`` of ``(y, x)`` in template pixels, or a DataFrame with ``y`` and ``x``.
    bandwidth
        The kernel's standard deviation, in the points' unit. By default it is 4.5% of the built-in
        template's length, or 22.5 px.

    Returns
    -------
    Hotspots
        The hotspots, and each point's.

    Raises
    ------
    InputError
        If there is no point, or the points are spread too widely for the bandwidth.
    """
    yx = as_yx(points)
    if bandwidth is None:
        bandwidth = HOTSPOT_BANDWIDTH * default_template().length
    if not 0 < bandwidth < np.inf:
        raise InputError(f"The bandwidth must be a number above zero, not {bandwidth}.")
    if len(yx) == 0:
        raise TooFewError("There are no points in which to find hotspots.")
    scaled = yx / bandwidth
    modes = _distinct(_climb(_seeds(scaled), scaled))
    if len(modes) == 0:
        empty = pd.DataFrame(columns=["y", "x", "size", "spread"], dtype=float)
        return Hotspots(empty, np.full(len(yx), -1), np.zeros(len(yx), dtype=bool))

    distances = cdist(modes, scaled)
    sizes = np.bincount(distances.argmin(axis=0), minlength=len(modes))
    order = np.argsort(-sizes, kind="stable")
    labels, gaps = distances[order].argmin(axis=0), distances.min(axis=0)
    core = gaps <= CORE_RADIUS
    in_core = np.maximum(np.bincount(labels, core, len(modes)), 1)
    spread = np.sqrt(np.bincount(labels, core * gaps**2, len(modes)) / in_core / 2) * bandwidth
    y, x = modes[order].T * bandwidth
    table = pd.DataFrame({"y": y, "x": x, "size": sizes[order], "spread": spread})
    return Hotspots(table, labels, core)


def _seeds(points: Floats) -> Floats:
    """Return the density's peaks on a grid, highest first. Only these need to climb."""
    # Lines are drawn only near points, so that a stray point far away costs little.
    near = np.arange(-1, 1 + 2 * SEED_STEP, SEED_STEP)
    y, x = (
        np.unique(np.unique(axis // SEED_STEP)[:, None] * SEED_STEP + near) for axis in points.T
    )
    if max(len(y), len(x)) > MAX_GRID_LINES:
        raise InputError(
            "The points are spread too widely for this bandwidth. Put them on the template, or "
            "give a bandwidth in their own units."
        )
    density = np.exp(-0.5 * (y[:, None] - points[:, 0]) ** 2) @ np.exp(
        -0.5 * (points[:, 1:] - x) ** 2
    )
    is_high = density >= max(MIN_SHARE * len(points), MIN_POINTS)
    rows, columns = np.nonzero(is_high & (density == ndimage.maximum_filter(density, 3)))
    order = np.argsort(-density[rows, columns], kind="stable")
    return np.column_stack([y[rows], x[columns]])[order]


def _climb(modes: Floats, points: Floats) -> Floats:
    for _ in range(MAX_STEPS if len(modes) else 0):
        weights = np.exp(-0.5 * cdist(modes, points, "sqeuclidean"))
        before, modes = modes, weights @ points / weights.sum(axis=1, keepdims=True)
        if np.abs(modes - before).max() < SETTLED:
            break
    return modes


def _distinct(modes: Floats) -> Floats:
    """Drop each mode that lies within a bandwidth of a higher one."""
    kept: list[int] = []
    for index, gaps in enumerate(cdist(modes, modes)):
        if (gaps[kept] >= 1).all():
            kept.append(index)
    return modes[kept]
