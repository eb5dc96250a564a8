"""Smooth densities of foci on the template's body."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial import KDTree

from punctum.fish.seen import Seen
from punctum.fish.template import Template
from punctum.spatial.points import Points, as_yx
from punctum.stats.resampling import Flags, Floats, Indices

# In body lengths.
SMOOTHING = 0.02
GRID_STEP = 0.01
# A larva has about 1,000 cells. A far deeper mask gets a coarser grid.
MAX_CELLS = 2500


@dataclass(frozen=True)
class Grid:
    """Square cells over a template. A map has a value for each cell that is ``inside`` the body."""

    template: Template
    step: float
    y: Floats
    x: Floats
    inside: Flags

    @classmethod
    @lru_cache(maxsize=4)
    def over(cls, template: Template) -> Self:
        """Lay a grid over a template's body."""
        step = max(GRID_STEP * template.length, math.sqrt(template.mask.sum() / MAX_CELLS))
        low, high = template.outline.min(axis=0), template.outline.max(axis=0)
        y, x = (np.arange(low[axis] + step / 2, high[axis], step) for axis in (0, 1))
        centres = np.meshgrid(y, x, indexing="ij")
        return cls(template, step, y, x, ndimage.map_coordinates(template.mask, centres, order=0))

    @cached_property
    def cells(self) -> Floats:
        """The ``(y, x)`` of each body cell."""
        rows, columns = np.nonzero(self.inside)
        return np.column_stack([self.y[rows], self.x[columns]])

    def kernels(self, yx: Floats, sigma: Floats) -> "Kernels":
        """Give each point a Gaussian that sums to 1 on the body, moving it there if it is off."""
        off = ~ndimage.map_coordinates(self.template.mask, yx.T, order=0)
        yx = yx.copy()
        yx[off] = self.cells[KDTree(self.cells).query(yx[off])[1]]
        sigma = np.maximum(sigma, self.step / 2)
        across = np.exp(-0.5 * ((yx[:, :1] - self.y) / sigma[0]) ** 2)
        along = np.exp(-0.5 * ((yx[:, 1:] - self.x) / sigma[1]) ** 2)
        on_body = (across @ self.inside * along).sum(axis=1, keepdims=True)
        return Kernels(across / np.maximum(on_body, np.finfo(float).tiny), along, self.inside)

    def image(self, values: Floats) -> Floats:
        """Spread a map smoothly over the template's pixels, with NaN off the body."""
        coarse = np.zeros(self.inside.shape)
        coarse[self.inside] = values
        _, nearest = ndimage.distance_transform_edt(~self.inside, return_indices=True)
        mask = self.template.mask
        places = (np.argwhere(mask) - [self.y[0], self.x[0]]) / self.step
        image = np.full(mask.shape, np.nan)
        image[mask] = ndimage.map_coordinates(coarse[*nearest], places.T, order=1, mode="nearest")
        return image


@dataclass(frozen=True)
class Kernels:
    """A Gaussian for each point, as its two factors on a grid."""

    across: Floats
    along: Floats
    inside: Flags

    def maps(self, rows: Indices, counts: Indices) -> Floats:
        """Return each larva's density. ``rows`` lists the points of one larva after another."""
        maps = np.empty((len(counts), int(self.inside.sum())))
        for larva, own in enumerate(np.split(rows, np.cumsum(counts)[:-1])):
            maps[larva] = (self.across[own].T @ self.along[own])[self.inside] / len(own)
        return maps

    def weighted(self, weights: Floats) -> Floats:
        """Return the map of all points, each with its weight."""
        return np.asarray((self.across.T * weights) @ self.along)[self.inside]


def group_density(points: Points, template: Template) -> Floats:
    """Return one group's density as an image of the template's shape, summing to 1.

    With a ``fish`` column, each larva has the same weight. With no points, it is all zeros.
    """
    yx = as_yx(points)
    if len(yx) == 0:
        return np.zeros(template.shape)
    weights = np.ones(len(yx))
    if isinstance(points, pd.DataFrame) and "fish" in points:
        labels = [name for name in ("experiment", "time_point", "fish") if name in points]
        weights /= points.groupby(labels, dropna=False)["y"].transform("size").to_numpy()
    grid = Grid.over(template)
    kernels = grid.kernels(yx, np.full(2, SMOOTHING * template.length))
    image = np.nan_to_num(grid.image(kernels.weighted(weights)))
    return np.asarray(image / image.sum())


def foci_per_larva(yx: Floats, larvae: Sequence[Seen], template: Template) -> Floats:
    """Return the foci a larva in each template pixel, of the larvae in which that pixel was seen.

    Where no larva was seen, it is NaN. Every focus makes a hill of the same height: pressing each
    into the body would make the thin tail's the hottest.
    """
    seen = np.array([larva.columns(template) for larva in larvae]).sum(axis=0)
    if len(yx) == 0:
        return np.where(seen > 0, np.zeros(template.shape), np.nan)
    column = np.clip(np.round(yx[:, 1]).astype(int), 0, len(seen) - 1)
    weights = 1 / np.maximum(seen[column], 1)
    sigma = SMOOTHING * template.length
    across, along = (
        np.exp(-0.5 * ((yx[:, [axis]] - np.arange(size)) / sigma) ** 2)
        for axis, size in enumerate(template.shape)
    )
    density = (across.T * weights) @ along / (2 * np.pi * sigma**2)
    return np.where(seen > 0, density * template.mask, np.nan)
