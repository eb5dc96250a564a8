"""The area and intensity of a focus or a mass."""

from typing import NamedTuple

import numpy as np

from punctum.fish.foci.patch import Mask, Patch, piece_at
from punctum.fish.planes import Plane, blur


class Focus(NamedTuple):
    """A place in the image, an area in pixels, and the signal above background in that area."""

    y: float
    x: float
    area: float
    intensity: float


def measure_spot(patch: Patch, y: float, x: float, sigma: float) -> Focus:
    """Measure the pixels of a spot that rise above half its height."""
    reach = int(4 * sigma) + 2
    row, column = np.clip(np.round([y, x]).astype(int), 0, np.subtract(patch.light.shape, 1))
    top, left = max(row - reach, 0), max(column - reach, 0)
    light = patch.light[top : row + reach + 1, left : column + reach + 1]
    rows, columns = np.indices(light.shape)
    away = np.hypot(rows - (row - top), columns - (column - left))
    smooth = blur(light, sigma / 4)
    background = float(np.median(light[away >= min(3 * sigma, away.max())]))
    half = (smooth[row - top, column - left] + background) / 2
    piece = piece_at((smooth > half) & (away <= 2 * sigma), row - top, column - left)
    if half <= background:
        piece = away == 0
    return _focus(patch, y, x, light[piece] - background)


def measure_piece(patch: Patch, piece: Mask, background: float) -> Focus:
    """Measure given pixels, and place them at the centre of their signal."""
    signal = patch.light[piece] - background
    y, x = np.average(np.argwhere(piece), axis=0, weights=np.maximum(signal, patch.step))
    return _focus(patch, y, x, signal)


def _focus(patch: Patch, y: float, x: float, signal: Plane) -> Focus:
    y, x = patch.to_image(np.array([y, x])).tolist()
    pixel_area = float(patch.pixel.prod())
    return Focus(y, x, signal.size * pixel_area, max(float(signal.sum()), 0) * pixel_area)
