"""A smooth line from snout to tail, and coordinates measured along and across it."""

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from punctum.base.errors import InputError

Array = NDArray[np.float64]

_SAMPLES = 257
_PROJECTION_STEPS = 8


class Axis:
    """A natural spline through points, which runs straight on beyond its ends.

    ``arc`` is the distance from the first point. ``offset`` is the distance from the line, positive
    toward larger y when the line runs toward larger x.
    """

    def __init__(self, points: Array) -> None:
        steps = np.hypot(*np.diff(points, axis=0).T)
        if steps.min() < 1e-6:
            raise InputError("Two landmarks lie on the same spot. Move them apart.")
        chords = np.r_[0, np.cumsum(steps)]
        spline = scipy.interpolate.CubicSpline(chords, points, bc_type="natural")
        dense = np.linspace(0, chords[-1], _SAMPLES)
        self._points = spline(dense)
        self._headings = np.unwrap(np.arctan2(*spline(dense, 1).T))
        self._arcs = np.r_[0, np.cumsum(np.hypot(*np.diff(self._points, axis=0).T))]
        self.length = float(self._arcs[-1])
        self.knot_arcs: Array = np.asarray(np.interp(chords, dense, self._arcs))

    def tangent(self, arc: ArrayLike) -> Array:
        """Return the unit (y, x) direction at each arc."""
        heading = np.interp(np.asarray(arc, dtype=np.float64), self._arcs, self._headings)
        return np.stack([np.sin(heading), np.cos(heading)], axis=-1)

    def place(self, arc: ArrayLike, offset: ArrayLike = 0.0) -> Array:
        """Return the (y, x) of arcs and offsets, which broadcast together."""
        arc = np.asarray(arc, dtype=np.float64)
        on_line = np.stack([np.interp(arc, self._arcs, c) for c in self._points.T], axis=-1)
        tangent = self.tangent(arc)
        beyond = arc - np.clip(arc, 0, self.length)
        sideways = np.asarray(offset)[..., None] * _normal(tangent)
        return np.asarray(on_line + beyond[..., None] * tangent + sideways)

    def locate(self, yx: Array) -> tuple[Array, Array]:
        """Return the arc and offset of points; the inverse of ``place``."""
        arc = self._arcs[KDTree(self._points).query(yx)[1]]
        bend = np.gradient(self._headings, self._arcs)
        for _ in range(_PROJECTION_STEPS):
            away, tangent = yx - self.place(arc), self.tangent(arc)
            offset = (away * _normal(tangent)).sum(-1)
            stretch = 1 - offset * np.interp(arc, self._arcs, bend, left=0, right=0)
            arc = arc + (away * tangent).sum(-1) / np.maximum(stretch, 0.5)
        return arc, offset

    def distance(self, yx: Array) -> Array:
        """Return how far points are from the line between its ends."""
        return np.asarray(np.linalg.norm(yx[:, None] - self._points[::4], axis=-1).min(1))


def fit_axis(points: Array, knots: ArrayLike, weights: Array | None = None) -> Axis:
    """Smooth a run of points into an axis with the same ends, and knots at shares of its length."""
    arcs = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
    splines = scipy.interpolate.CubicSpline(knots, np.eye(np.size(knots)), bc_type="natural")
    basis = splines(arcs / arcs[-1])
    ends = points[[0, -1]]
    scale = np.ones((len(points), 1)) if weights is None else weights[:, None]
    wanted = points - basis[:, [0, -1]] @ ends
    inner = np.linalg.lstsq(basis[:, 1:-1] * scale, wanted * scale, rcond=None)[0]
    return Axis(np.vstack([ends[0], inner, ends[1]]))


def _normal(tangent: Array) -> Array:
    return tangent[..., ::-1] * (1, -1)
