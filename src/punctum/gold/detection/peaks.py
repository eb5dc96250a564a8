"""Places that are darker than their surroundings in every direction."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from .threads import for_each_band

SIGMA = 0.27  # of the Hessian, in diameters: any less and a flat disc gives a ring of peaks
RIDGE_PENALTY = 0.5
SAME_PLACE = 0.6  # in diameters: two particles do not come closer
BAND_ROWS = 96  # so that a band stays in the processor's cache

_MEAN = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]], np.float32) / 2
_STRETCH = np.array([[0, -1, 0], [1, 0, 1], [0, -1, 0]], np.float32) * (RIDGE_PENALTY / 2)
_SHEAR = np.array([[1, 0, -1], [0, 0, 0], [-1, 0, 1]], np.float32) * (RIDGE_PENALTY / 4)


def dark_places(beam: NDArray, diameter: float, floor: float) -> tuple[NDArray, NDArray]:
    """Return the places, to a fraction of a pixel, and heights of the response's peaks.

    The response is the mean of the two curvatures of the optical density, less a part of their
    difference, which a ridge has and a disc has not. Peaks under ``floor`` are left out, and so are
    those on the outermost pixels, whose centres lie outside the image.
    """
    sigma = SIGMA * diameter
    reach = round(3 * sigma)
    margin = reach + 2

    def in_band(start: int) -> tuple[NDArray, NDArray]:
        top = max(start - margin, 0)
        density = cv2.log(beam[top : start + BAND_ROWS + margin])
        smooth = cv2.GaussianBlur(density, (2 * reach + 1,) * 2, sigma)
        response, stretch, shear = (cv2.filter2D(smooth, -1, k) for k in (_MEAN, _STRETCH, _SHEAR))
        response -= cv2.magnitude(stretch, shear, stretch)
        rows = range(max(start, 1) - top, min(start + BAND_ROWS, len(beam) - 1) - top)
        yx, height = _maxima(response, floor / sigma**2, rows)
        return yx + np.array([top, 0]), height * sigma**2

    places, heights = zip(*for_each_band(in_band, range(0, len(beam), BAND_ROWS)), strict=True)
    return np.concatenate(places), np.concatenate(heights)


def _maxima(response: NDArray, floor: float, rows: range) -> tuple[NDArray, NDArray]:
    """Return the local maxima in the given rows, each refined by a parabola."""
    highest = cv2.max(cv2.dilate(response, np.ones((3, 3))), float(floor))
    y, x = np.divmod(np.flatnonzero(response >= highest), response.shape[1])
    inside = (y >= rows.start) & (y < rows.stop) & (x > 0) & (x < response.shape[1] - 1)
    y, x = y[inside], x[inside]
    heights = response[y, x]

    def vertex(before: NDArray, after: NDArray) -> NDArray:
        return (after - before) / np.maximum(2 * (2 * heights - before - after), 1e-9)

    dy = vertex(response[y - 1, x], response[y + 1, x])
    dx = vertex(response[y, x - 1], response[y, x + 1])
    return np.column_stack([y + dy, x + dx]), heights


def close_pairs(yx: NDArray, distance: float) -> NDArray[np.int_]:
    """Return the row numbers of all pairs of places within the distance, as (n, 2)."""
    return KDTree(yx, balanced_tree=False).query_pairs(distance, output_type="ndarray")


def unrivalled(yx: NDArray, merit: NDArray, distance: float) -> NDArray[np.bool_]:
    """Tell which places have no better one within the distance."""
    first, second = close_pairs(yx, distance).T
    kept = np.ones(len(yx), bool)
    kept[np.where(merit[first] < merit[second], first, second)] = False
    return kept
