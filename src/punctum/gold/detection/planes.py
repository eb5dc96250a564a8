"""Pieces of a picture, scaled so that a particle is as wide as the network expects."""

from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray

from .inputs import to_grey
from .network import WORKING_DIAMETER, dark_spots, resample

TILE_SIDE, MARGIN = 90, 3  # in diameters
MAX_TILE_PX = 6000

Box = tuple[NDArray[np.int_], NDArray[np.int_]]
"""The ``(y, x)`` at which a piece of a picture starts, and before which it stops."""


def tiles(picture: NDArray, diameter: float) -> list[Box]:
    """Return equal tiles that cover the picture."""
    shape = np.array(picture.shape[:2])
    counts = np.ceil(shape / min(TILE_SIDE * diameter, MAX_TILE_PX)).astype(int)
    if counts.prod() > 1:  # with an odd number, one of two cores would wait for the other
        counts[0] += counts.prod() % 2
    cuts = [np.linspace(0, n, k + 1).astype(int) for n, k in zip(shape, counts, strict=True)]
    return [tuple(np.transpose(spans)) for spans in product(*map(pairwise, cuts))]


def grey_piece(picture: NDArray, box: Box) -> NDArray[np.float32]:
    """Return a piece as greys, with any that are not finite replaced by those around them."""
    (top, left), (bottom, right) = box
    grey = to_grey(picture[top:bottom, left:right])
    if picture.dtype.kind != "f" or (known := np.isfinite(grey)).all():
        return grey
    typical = np.median(grey[known]) if known.any() else np.float32(0)
    total = cv2.blur(np.where(known, grey - typical, 0), (3, 3))
    share = cv2.blur(known.astype(np.float32), (3, 3))
    return np.where(known, grey, typical + total / np.maximum(share, 0.1))


def plane(picture: NDArray, box: Box, diameter: float) -> NDArray[np.float32]:
    """Return a piece, scaled so that this diameter becomes the network's."""
    grey = grey_piece(picture, box)
    rows, columns = (max(round(n * WORKING_DIAMETER / diameter), 1) for n in grey.shape)
    return resample(grey, (rows, columns))


def spots_in(picture: NDArray, box: Box, diameter: float, sign: int) -> NDArray:
    """Return the spots in a box and on its very edge. ``sign`` is -1 for bright gold."""
    margin = round(MARGIN * diameter)
    start, stop = np.maximum(box[0] - margin, 0), np.minimum(box[1] + margin, picture.shape[:2])
    grey = plane(picture, (start, stop), diameter)
    spots = dark_spots(sign * grey)
    zoom = (stop - start) / grey.shape
    spots["yx"] = (spots["yx"] + 0.5) * zoom - 0.5 + start
    spots["measured_px"] *= zoom.mean()
    is_inside = (spots["yx"] > box[0] - diameter / 3) & (spots["yx"] < box[1] + diameter / 3)
    return spots[is_inside.all(axis=1)]
