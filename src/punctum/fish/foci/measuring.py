"""The place, area, intensity, saturation and volume of each object."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from punctum.fish.foci.outlines import Outline
from punctum.fish.foci.pixels import Pixels
from punctum.fish.foci.signal import Mask, Signal, distance_from
from punctum.fish.planes import blur, project

_EIGHT_TO_SIXTEEN_BITS = 257
_WIDEST_SURROUNDINGS = 0.015  # In body lengths.
_PLATEAU = 5  # So many pixels share the highest value only where the camera can give no more.
_FULL_SCALES = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]


class Measured(NamedTuple):
    """One object's centre of signal, its pixels, and their sum above the local background.

    ``saturated`` counts the pixels at the camera's limit. ``voxels`` is None but in a z-stack.
    """

    y: float
    x: float
    area: int
    intensity: float
    saturated: int
    voxels: int | None


def measure(signal: Signal, outlines: Sequence[Outline], threshold: float) -> list[Measured]:
    """Measure objects. The intensities of an 8-bit image are put on the 16-bit scale."""
    taken = np.zeros(signal.light.shape, dtype=bool)
    for outline in outlines:
        taken[*_within(signal, outline.pixels).T] = True
    saturated = _saturated(signal)
    gain = _EIGHT_TO_SIXTEEN_BITS if signal.stack.dtype == np.uint8 else 1
    rows = []
    for outline in outlines:
        yx = _within(signal, outline.pixels)
        background = _background(signal, yx, taken)
        light = signal.light[*yx.T].astype(np.float64) - background
        y, x = np.average(yx, axis=0, weights=np.maximum(light, signal.step)) + signal.origin
        half = (float(signal.smooth[*yx.T].max()) + background) / 2
        rows.append(
            Measured(
                float(y),
                float(x),
                len(outline.pixels),
                max(float(light.sum()), 0) * gain,
                int(saturated[*yx.T].sum()),
                _voxels(signal, yx, min(threshold, half)),
            )
        )
    return rows


def _within(signal: Signal, pixels: Pixels) -> np.ndarray:
    return np.asarray(pixels.yx - signal.origin)


def _window(signal: Signal, yx: np.ndarray, reach: int) -> tuple[slice, slice]:
    (top, left), (bottom, right) = np.maximum(yx.min(0) - reach, 0), yx.max(0) + reach + 1
    return slice(top, bottom), slice(left, right)


def _background(signal: Signal, yx: np.ndarray, taken: Mask) -> float:
    """Return the median of a ring that lies one to two of the object's radii outside it."""
    gap = max(min(np.sqrt(len(yx) / np.pi), _WIDEST_SURROUNDINGS * signal.length), 2)
    rows, columns = _window(signal, yx, int(2 * gap) + 1)
    own = np.zeros(taken[rows, columns].shape, dtype=bool)
    own[*(yx - (rows.start, columns.start)).T] = True
    away = distance_from(own)
    ring = (away > gap) & (away <= 2 * gap) & ~taken[rows, columns]
    return float(np.median(signal.smooth[rows, columns][ring])) if ring.any() else signal.black


def _saturated(signal: Signal) -> Mask:
    recorded = project(signal.stack, "fluorescence")
    at_top = (recorded == signal.light.max()) & (signal.light > signal.black)
    is_limit = signal.light.max() in _FULL_SCALES or at_top.sum() >= _PLATEAU
    return np.asarray(at_top & (is_limit and not signal.is_drawing))


def _voxels(signal: Signal, yx: np.ndarray, level: float) -> int | None:
    """Count the voxels under an outline that are over a level, after the same smoothing."""
    if signal.stack.ndim != 3 or len(signal.stack) < 2:
        return None
    rows, columns = _window(signal, yx, int(4 * signal.smoothing) + 1)
    own = (yx - (rows.start, columns.start)).T
    planes = np.nan_to_num(signal.stack[:, rows, columns].astype(np.float32))
    return sum(int((blur(plane, signal.smoothing)[*own] > level).sum()) for plane in planes)
