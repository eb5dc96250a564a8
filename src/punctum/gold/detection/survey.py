"""A quick look at the most promising places, which tells the gold's polarity and its sizes."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from .inputs import Polarity, signs
from .network import SURE, dark_spots
from .planes import grey_piece, plane, tiles

CELL, PATCH = 5, 8  # in diameters: a place that is looked at, and the same with its surroundings
PLACES = 24
TRIAL_DIAMETERS = (4 * 1.5 ** np.arange(10)).tolist()  # 4 to 154 px
BRIGHT_HANDICAP, MIN_BRIGHT_EVIDENCE = 1.5, 3.0  # gold is dark in most images


def trial_diameters(picture: NDArray) -> list[float]:
    """Return the diameters at which to look for gold of unknown size."""
    return [d for d in TRIAL_DIAMETERS if 3 * d <= min(picture.shape[:2])]


def gold_sign(picture: NDArray, diameters: Sequence[float], polarity: Polarity) -> int:
    """Return 1 if the gold is dark, and -1 if it is bright."""
    if polarity != "auto":
        return signs(polarity)[0]
    return surer_sign([survey(picture, diameter) for diameter in diameters])


def surer_sign(surveys: Sequence[dict[int, NDArray]]) -> int:
    """Return the sign under which the surveys found the surer spots."""
    dark, bright = (
        sum(np.maximum(found[sign]["log_odds"] - SURE, 0).sum() for found in surveys)
        for sign in (1, -1)
    )
    return -1 if bright > BRIGHT_HANDICAP * dark + MIN_BRIGHT_EVIDENCE else 1


def survey(picture: NDArray, diameter: float) -> dict[int, NDArray]:
    """Return the spots in the most promising cells of the picture, for each sign."""
    corners, promise, cell = _cells(picture, diameter)
    shape = np.minimum(round(PATCH * diameter), picture.shape[:2])
    found = {}
    for sign in (1, -1):
        cells = corners[np.argsort(-promise[sign], kind="stable")[:PLACES]]
        starts = np.clip(cells - (shape - cell) // 2, 0, picture.shape[:2] - shape)
        patches = np.array([plane(picture, (start, start + shape), diameter) for start in starts])
        patches -= patches.mean(axis=(1, 2), keepdims=True)
        # One above the other, they cost one run of the network.
        spots = dark_spots(sign * np.vstack(list(patches)))
        which, spots["yx"][:, 0] = np.divmod(spots["yx"][:, 0] + 0.5, patches.shape[1])
        which = which.astype(int).clip(0, len(starts) - 1)
        zoom = shape / patches.shape[1:]
        spots["yx"] = spots["yx"] * zoom + starts[which]
        spots["measured_px"] *= zoom.mean()
        found[sign] = spots[((spots["yx"] - cells[which]) // cell == 0).all(axis=1)]
    return found


def _cells(picture: NDArray, diameter: float) -> tuple[NDArray, dict[int, NDArray], int]:
    """Return the cells' corners, the depth of the best spot in each by sign, and their side."""
    step = max(int(diameter / 3), 1)
    sample, size = picture[::step, ::step], diameter / step
    reach, cell = round(0.75 * size), round(CELL * size)
    corners, dark, bright = [], [], []
    window = np.ones((cell, cell))
    for box in tiles(sample, 2 * size):
        grey = cv2.blur(grey_piece(sample, box), (3, 3))
        padded = np.pad(grey, reach, "reflect")
        height, width = grey.shape
        # A spot differs from its neighbours in every direction, as no ridge or edge does.
        around = [
            padded[y : y + height, x : x + width]
            for y, x in reach * np.array([(0, 0), (0, 2), (2, 0), (2, 2)])
        ]
        corners.append(np.mgrid[:height:cell, :width:cell].reshape(2, -1).T + box[0])
        below, above = reduce(np.minimum, around) - grey, grey - reduce(np.maximum, around)
        dark.append(cv2.dilate(below, window, anchor=(0, 0))[::cell, ::cell].flatten())
        bright.append(cv2.dilate(above, window, anchor=(0, 0))[::cell, ::cell].flatten())
    promise = {1: np.concatenate(dark), -1: np.concatenate(bright)}
    return step * np.vstack(corners), promise, step * cell
