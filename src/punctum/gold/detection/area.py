"""The part of the frame that shows the specimen."""

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from .inputs import as_picture, to_grey

SAMPLES = 400  # along a side
MIN_SIDE = 32
BLANK_TOLERANCE = 0.04  # of the way from the darkest or brightest value to the typical one
BLANK_LINE, SPECIMEN_LINE, STRIP_MEAN = 0.9, 0.5, 0.6  # shares of blank pixels
MAX_STRIP = 0.4  # of the side
STRIP_EDGE = 3  # lines in which a strip must give way to specimen
MIN_PADDING, MIN_SPECIMEN = 0.01, 0.25  # of the frame
MAX_BLANK_INSIDE = 0.05
MAX_CORNERS = 8
RIM = (7, 7)  # samples around what is cut off
MIN_STEP = 0.25  # the rim's distance from blank, over that of the whole specimen
MAX_GRAIN = 0.5  # of what is cut off, over that of the specimen


def imaged_area(image: ArrayLike) -> NDArray[np.float64] | None:
    """Find the part of an image that shows the specimen, without data strips and blank padding.

    Parameters
    ----------
    image
        As for ``detect``.

    Returns
    -------
    NDArray[np.float64] | None
        Its corners, as ``(n, 2)`` of ``(y, x)``. It is None if that is the whole frame, and
        whenever it is in doubt: an image without noise, or one whose background is burnt out, is
        blank where there is specimen.
    """
    picture = as_picture(image)
    height, width = picture.shape[:2]
    if min(height, width) < MIN_SIDE:
        return None
    step = max(1, max(height, width) // SAMPLES)
    sample = to_grey(picture[::step, ::step])
    limits = blank_limits(sample)
    if limits is None:
        return None
    top, bottom = _between_strips(_is_blank(to_grey(picture[:, ::step]), limits).mean(axis=1))
    columns = _is_blank(to_grey(picture[top:bottom:step]), limits).mean(axis=0)
    left, right = _between_strips(columns)
    blank = _is_blank(to_grey(picture[top:bottom:step, left:right:step]), limits)
    frame = shapely.box(left, top, right, bottom)
    if (corners := _inside_padding(blank)) is not None:
        # The outermost samples lie up to a step inside the specimen's edge.
        outline = shapely.Polygon(corners * step + np.array([left, top])).convex_hull
        frame = frame.intersection(outline.buffer(step, join_style="mitre"))
    elif (bottom - top, right - left) == (height, width) or blank.mean() > SPECIMEN_LINE:
        return None
    xy = shapely.get_coordinates(frame)[:-1]
    kept = np.zeros(sample.shape, np.uint8)
    cv2.fillConvexPoly(kept, np.ceil(xy / step - (xy > xy.mean(axis=0))).astype(np.int32), 1)
    return xy[:, ::-1] if _is_drawn(kept == 0, sample, limits) else None


def _is_drawn(cut: NDArray[np.bool_], sample: NDArray, limits: tuple[float, float]) -> bool:
    """Tell whether a blank part is free of grain and ends in a step, as no specimen does."""
    from_blank = np.fmax(np.minimum(sample - limits[0], limits[1] - sample), 0)
    rim = cv2.dilate(cut.view(np.uint8), np.ones(RIM)).view(bool) & ~cut
    if not rim.any() or np.median(from_blank[rim]) < MIN_STEP * np.median(from_blank[~cut]):
        return False
    grain = np.abs(np.diff(np.where(np.isfinite(sample), sample, 0), prepend=0))
    return bool(np.median(grain[cut]) < MAX_GRAIN * np.median(grain[~cut]))


def blank_limits(sample: NDArray) -> tuple[float, float] | None:
    """Return the greys beyond which a pixel is pure black or white, or None if all are."""
    values = sample[np.isfinite(sample)]
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    between = values[(values > low) & (values < high)]
    if not between.size:
        return None
    middle = np.median(between)
    return low + BLANK_TOLERANCE * (middle - low), high - BLANK_TOLERANCE * (high - middle)


def _is_blank(grey: NDArray, limits: tuple[float, float]) -> NDArray[np.bool_]:
    return ~((grey > limits[0]) & (grey < limits[1]))


def _between_strips(blank_shares: NDArray) -> tuple[int, int]:
    """Return the span of lines that is left when a data strip is taken off each end."""
    return _strip_depth(blank_shares), len(blank_shares) - _strip_depth(blank_shares[::-1])


def _strip_depth(blank_shares: NDArray) -> int:
    """Return how many of the first lines are mostly blank and end sharply in specimen."""
    depths = np.arange(1, int(MAX_STRIP * len(blank_shares)))
    mostly_blank = np.cumsum(blank_shares)[depths - 1] > STRIP_MEAN * depths
    ends = (blank_shares[depths - 1] > BLANK_LINE) & (blank_shares[depths] <= BLANK_LINE)
    ends &= blank_shares[depths + STRIP_EDGE] < SPECIMEN_LINE
    return int(depths[mostly_blank & ends].max(initial=0))


def _inside_padding(blank: NDArray) -> NDArray | None:
    """Return the (x, y) corners of a specimen that has straight edges against blank padding."""
    solid = cv2.medianBlur((~blank).view(np.uint8), 3)
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    corners = cv2.approxPolyDP(hull, 2, closed=True)
    inside = cv2.fillConvexPoly(np.zeros_like(solid), hull, 1).view(bool)
    if len(corners) > MAX_CORNERS or not MIN_SPECIMEN < inside.mean() < 1 - MIN_PADDING:
        return None
    if blank[inside].mean() > MAX_BLANK_INSIDE or blank[~inside].mean() < BLANK_LINE:
        return None
    return corners[:, 0]
