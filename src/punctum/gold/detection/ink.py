"""Scale bars and their lettering, where they are drawn straight onto the specimen."""

import cv2
import numpy as np
from numpy.typing import NDArray

from .area import blank_limits
from .planes import to_grey

COLUMNS = 200  # that are sampled
MIN_RUN, MIN_LENGTH = 7, 24  # of a bar, in sampled columns and in pixels
MIN_ASPECT, MIN_FILL = 4, 0.9
MAX_LENGTH = 0.6  # of the image's width
MAX_INK_BESIDE = 0.3  # in the rows above and below a bar
MAX_BARS = 4  # more are a pattern of the specimen
LABEL_REACH, MAX_REACH = 0.5, 600  # in bar lengths, and in pixels


def scale_bar_ink(picture: NDArray) -> NDArray[np.int_]:
    """Return the ``(y, x)`` pixels of any pure black or white bar, and of the same ink near it."""
    step = max(1, picture.shape[1] // COLUMNS)
    columns = to_grey(picture[:, ::step])
    extremes = [pick.reduce(columns, None) for pick in (np.fmin, np.fmax)]  # a bar may be thin
    limits = blank_limits(np.append(columns[:: 4 * step], extremes))
    found = [np.empty((0, 2), int)]
    for is_ink, limit in zip((np.less_equal, np.greater_equal), limits or (), strict=False):
        for top, bottom, left, right in _bars(is_ink(columns, limit), step):
            reach = min(round(LABEL_REACH * (right - left)), MAX_REACH)
            y, x = max(top - reach, 0), max(left - reach, 0)
            near = to_grey(picture[y : bottom + reach, x : right + reach])
            found.append(np.argwhere(is_ink(near, limit)) + np.array([y, x]))
    return np.concatenate(found)


def _bars(ink: NDArray[np.bool_], step: int) -> list[tuple[int, int, int, int]]:
    """Return the top, bottom, left and right of level bars, from every ``step``-th column."""
    run = np.ones((1, max(MIN_RUN, MIN_LENGTH // step) | 1))
    runs = cv2.morphologyEx(np.ascontiguousarray(ink).view(np.uint8), cv2.MORPH_OPEN, run)
    bars = []
    for outline in cv2.findContours(runs, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if not MIN_ASPECT * height / step <= width <= MAX_LENGTH * ink.shape[1]:
            continue
        rows = [row for row in (y - 1, y + height) if 0 <= row < len(ink)]
        beside = ink[rows, x : x + width].mean(axis=1).max(initial=0)
        if beside < MAX_INK_BESIDE and ink[y : y + height, x : x + width].mean() > MIN_FILL:
            bars.append((y, y + height, x * step, (x + width) * step))
    return bars if len(bars) <= MAX_BARS else []
