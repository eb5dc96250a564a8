"""The outline of an ImageJ selection, as ImageJ draws and measures it, in ``(y, x)`` pixels."""

from math import comb

import numpy as np
from numpy.typing import NDArray
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

Ring = NDArray[np.float64]

QUARTER_VERTICES = 32
VERTICES_BETWEEN_KNOTS = 32
# A composite selection is a path: each step is a code, then the places that it needs.
MOVE, LINE, QUADRATIC, CUBIC, CLOSE = range(5)
PLACES = {MOVE: 1, LINE: 1, QUADRATIC: 2, CUBIC: 3, CLOSE: 0}


def rings_of(roi: ImagejRoi) -> list[Ring]:
    """Return a selection's vertices. Only a composite has several rings."""
    if roi.multi_coordinates is not None:
        return _path_rings(np.asarray(roi.multi_coordinates, float))
    if roi.roitype in (ROI_TYPE.OVAL, ROI_TYPE.RECT):
        return [_rounded_box(roi)]
    yx = np.asarray(roi.coordinates(), float).reshape(-1, 2)[:, ::-1]
    if roi.options & ROI_OPTIONS.SPLINE_FIT and len(yx) > 2:
        return [_spline(yx, closed=roi.roitype not in (ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE))]
    return [yx]


def as_path(rings: list[Ring]) -> NDArray[np.float32]:
    """Write rings as the path of a composite selection."""
    steps = []
    for ring in rings:
        codes = np.r_[MOVE, np.full(len(ring) - 1, LINE)]
        steps.append(np.r_[np.column_stack([codes, ring[:, ::-1]]).ravel(), CLOSE])
    return np.concatenate(steps).astype(np.float32)


def _rounded_box(roi: ImagejRoi) -> Ring:
    """Return a rectangle, whose corners may be rounded. An oval is one that is all corners."""
    corner = np.array([roi.top, roi.left], float)
    sides = np.array([roi.bottom, roi.right]) - corner
    if roi.subpixelrect:
        corner, sides = np.array([roi.yd, roi.xd]), np.array([roi.heightd, roi.widthd])
    arcs = sides if roi.roitype == ROI_TYPE.OVAL else np.minimum(sides, roi.rounded_rect_arc_size)
    if not arcs.any():
        return corner + np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) * sides
    quarters = []
    for turn, side in enumerate(np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])):
        angles = (turn + np.linspace(0, 1, QUARTER_VERTICES + 1)) * np.pi / 2
        centre = corner + sides / 2 + side * (sides - arcs) / 2
        quarters.append(centre + arcs / 2 * np.column_stack([np.sin(angles), np.cos(angles)]))
    return np.vstack(quarters)


def _spline(knots: Ring, closed: bool) -> Ring:
    """Fit ImageJ's cubic spline, in which knots are spaced by the root of their distance."""
    from scipy.interpolate import CubicSpline

    if closed:
        knots = np.vstack([knots, knots[:1]])
    steps = np.maximum(np.sqrt(np.linalg.norm(np.diff(knots, axis=0), axis=1)), 1e-3)
    along = np.r_[0, np.cumsum(steps)]
    curve = CubicSpline(along, knots, bc_type="periodic" if closed else "natural")
    return curve(np.linspace(0, along[-1], VERTICES_BETWEEN_KNOTS * len(steps), not closed))


def _path_rings(path: NDArray[np.float64]) -> list[Ring]:
    rings: list[list[Ring]] = []
    at = 0
    while at < len(path):
        code = int(path[at])
        end = at + 1 + 2 * PLACES[code]
        places, at = path[at + 1 : end].reshape(-1, 2)[:, ::-1], end
        if code == MOVE:
            rings.append([places])
        elif code == LINE:
            rings[-1].append(places)
        elif code != CLOSE:
            rings[-1].append(_bezier(np.vstack([rings[-1][-1][-1], places])))
    return [np.vstack(ring) for ring in rings]


def _bezier(controls: Ring) -> Ring:
    degree = len(controls) - 1
    t = np.linspace(0, 1, QUARTER_VERTICES + 1)[1:]
    weights = [comb(degree, k) * t**k * (1 - t) ** (degree - k) for k in range(degree + 1)]
    return np.column_stack(weights) @ controls
