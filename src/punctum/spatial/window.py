"""The region in which points were looked for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.spatial.points import Points, as_yx

# A point on a slanted edge misses it by rounding. This share of the window's size forgives that.
EDGE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Window:
    """The region in which points were looked for: one or more pieces, which may have holes.

    Parameters
    ----------
    geometry
        In pixels, and in shapely's order, ``(x, y)``. The ``from_`` methods take ``(y, x)``.
    """

    geometry: shapely.Polygon | shapely.MultiPolygon

    def __post_init__(self) -> None:
        if not self.geometry.area > 0:
            raise InputError("The region is empty: it encloses no area.")
        shapely.prepare(self.geometry)

    @classmethod
    def from_shape(cls, shape: Sequence[float]) -> Self:
        """Return the whole of an image.

        Parameters
        ----------
        shape
            Its height and width, in pixels.

        Returns
        -------
        Window
            The rectangle from 0 to the height and from 0 to the width.
        """
        if np.shape(shape) != (2,) or not all(0 < side < np.inf for side in shape):
            raise InputError(f"A region needs a positive height and width, not {shape}.")
        return cls(shapely.box(0, 0, shape[1], shape[0]))

    @classmethod
    def from_vertices(cls, yx: Points, holes: Iterable[Points] = ()) -> Self:
        """Return a polygon, less any holes.

        Parameters
        ----------
        yx
            Its corners, as ``(n, 2)`` of ``(y, x)`` in pixels. The outline may cross itself.
        holes
            The corners of each part to cut out.

        Returns
        -------
        Window
            All that the outline encloses, outside the holes.

        Raises
        ------
        InputError
            If that leaves no area.
        """
        cut_out = shapely.union_all([_enclosed(hole) for hole in holes])
        return cls(_polygonal(_enclosed(yx).difference(cut_out)))

    @classmethod
    def from_rings(cls, rings: Iterable[Points]) -> Self:
        """Return what a user drew: a ring inside another is a hole, and overlapping ones unite."""
        drawn = sorted(map(_enclosed, rings), key=lambda ring: -ring.area)
        nested: list[tuple[int, shapely.Geometry]] = []
        for ring in drawn:
            around = [d for d, other in nested if other.area > ring.area and other.covers(ring)]
            nested.append((max(around, default=-1) + 1, ring))
        region = shapely.Polygon()
        for depth, ring in sorted(nested, key=lambda entry: entry[0]):
            region = region.difference(ring) if depth % 2 else region.union(ring)
        return cls(_polygonal(region))

    @classmethod
    def from_mask(cls, mask: ArrayLike) -> Self:
        """Return the non-zero pixels of a mask.

        Parameters
        ----------
        mask
            A two-dimensional array.

        Returns
        -------
        Window
            The region in which pixel ``(i, j)`` reaches to ``(i + 1, j + 1)``.
        """
        inside = np.asarray(mask, dtype=bool)
        if inside.ndim != 2:
            raise InputError(f"A mask must have two dimensions, not the shape {inside.shape}.")
        rows, columns = np.nonzero(np.diff(inside, axis=1, prepend=False, append=False))
        runs = shapely.box(columns[::2], rows[::2], columns[1::2], rows[::2] + 1)
        return cls(_polygonal(shapely.union_all(runs).simplify(0)))

    @property
    def area(self) -> float:
        """The area, without the holes."""
        return float(self.geometry.area)

    @property
    def sides(self) -> tuple[float, float]:
        """The height and width of the bounding box."""
        left, top, right, bottom = self.geometry.bounds
        return bottom - top, right - left

    @cached_property
    def is_rectangle(self) -> bool:
        """Whether the region fills its bounding box."""
        return bool(self.geometry.equals(self.geometry.envelope))

    @cached_property
    def edges(self) -> NDArray[np.float64]:
        """The boundary as ``(n, 2, 2)`` starts and ends in ``(y, x)``.

        Each runs with the region on its left, when y is taken as the first axis.
        """
        pieces = shapely.get_parts(shapely.orient_polygons(self.geometry, exterior_cw=True))
        xy, ring = shapely.get_coordinates(shapely.get_rings(pieces), return_index=True)
        edges = np.stack([xy[:-1, ::-1], xy[1:, ::-1]], axis=1)
        return edges[(ring[:-1] == ring[1:]) & (xy[:-1] != xy[1:]).any(axis=1)]

    def contains(self, points: Points) -> NDArray[np.bool_]:
        """Tell which points lie in the region or on its boundary.

        Parameters
        ----------
        points
            An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.

        Returns
        -------
        np.ndarray
            A boolean for each point.
        """
        y, x = as_yx(points).T
        shapely.prepare(self.geometry)  # pickling drops the index
        inside = shapely.intersects_xy(self.geometry, x, y)
        missed = shapely.points(x[~inside], y[~inside])
        inside[~inside] = shapely.dwithin(self.geometry, missed, EDGE_TOLERANCE * max(self.sides))
        return inside

    def clipped_to(self, shape: Sequence[float]) -> Self:
        """Return the part that lies on an image of this height and width."""
        overlap = self.geometry.intersection(self.from_shape(shape).geometry)
        if overlap.area == 0:
            raise InputError("The region is empty: it lies outside the image.")
        return type(self)(_polygonal(overlap))

    def random_points(self, n: int, rng: np.random.Generator) -> NDArray[np.float64]:
        """Place ``n`` points uniformly and independently, as ``(y, x)``."""
        steps = rng.random((n, 2))
        if self.is_rectangle:
            return steps * self.sides + self.geometry.bounds[1::-1]
        corners, shares = self._triangles
        first, second, third = corners[:, np.searchsorted(shares, rng.random(n))]
        beyond = steps.sum(axis=1) > 1
        steps[beyond] = 1 - steps[beyond]
        return first + steps[:, :1] * (second - first) + steps[:, 1:] * (third - first)

    @cached_property
    def _triangles(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The corners of triangles that tile the region, and their cumulative share of it."""
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(self.geometry))
        corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3, ::-1]
        areas = np.cumsum(shapely.area(triangles))
        return corners.swapaxes(0, 1), areas / areas[-1]


def _enclosed(ring: Points) -> shapely.Geometry:
    """Return all that a ring encloses, even where it crosses itself."""
    yx = as_yx(ring)
    if len(yx) < 3:
        return shapely.Polygon()
    polygon = shapely.Polygon(yx[:, ::-1])
    return shapely.make_valid(polygon, method="structure", keep_collapsed=False)


def _polygonal(geometry: shapely.Geometry) -> shapely.Polygon | shapely.MultiPolygon:
    """Drop the stray lines and points that cutting can leave."""
    pieces = [part for part in shapely.get_parts(geometry) if part.area > 0]
    return pieces[0] if len(pieces) == 1 else shapely.MultiPolygon(pieces)
