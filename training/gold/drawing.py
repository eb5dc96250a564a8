"""What the simulation draws with. Lengths are in pixels of the canvas."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from punctum.gold.detection.network import WORKING_DIAMETER

TILE = 96  # as the network sees it
FINENESS = 2  # canvas pixels to one of the tile
SIDE = TILE * FINENESS
DIAMETER = WORKING_DIAMETER * FINENESS


def between(rng: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blank() -> NDArray:
    return np.zeros((SIDE, SIDE), np.float32)


def blur(values: NDArray, sigma: float) -> NDArray:
    return cv2.GaussianBlur(values, (0, 0), sigma) if sigma > 0.2 else values


def step(values: NDArray) -> NDArray:
    """Rise smoothly from 0 to 1 around zero."""
    return 0.5 + 0.5 * np.tanh(values / 2)


def texture(rng: Generator, grain: float) -> NDArray:
    """Return smooth noise of unit spread."""
    zoom = max(1.0, grain / 1.3)
    side = int(SIDE / zoom) + 4
    values = blur(rng.standard_normal((side, side), dtype=np.float32), grain / zoom)
    values = (values - values.mean()) / values.std()
    return cv2.resize(values, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)[:SIDE, :SIDE]


def balls(
    rng: Generator,
    yx: NDArray,
    diameters: NDArray,
    peaks: ArrayLike,
    *,
    stretch: tuple[float, float],
    roughness: float,
    dome: float,
) -> NDArray:
    """Return the summed thickness of lumpy ellipsoids. A dome of 0.5 is a ball, and 0 a disc."""
    count = len(yx)
    if not count:
        return blank()
    reach = int(diameters.max() / 2 * stretch[1] ** 0.5 * (1 + 2 * roughness)) + 2
    offsets = np.arange(-reach, reach + 1)
    rows = yx[:, 0, None, None].astype(int) + offsets[:, None]
    columns = yx[:, 1, None, None].astype(int) + offsets

    def each(values: ArrayLike, kind: type = np.float32) -> NDArray:
        return np.broadcast_to(values, count).astype(kind)[:, None, None]

    def turns() -> NDArray:
        return np.exp(2j * np.pi * rng.random(count))

    place = (columns - each(yx[:, 1])).astype(np.complex64)
    place = place + 1j * (rows - each(yx[:, 0])).astype(np.complex64)
    place *= each(2 * turns() / diameters, np.complex64)
    long = each(rng.uniform(*stretch, count) ** 0.5)
    radius = np.sqrt((place.real / long) ** 2 + (place.imag * long) ** 2)
    direction = place / (np.abs(place) + 1e-6)
    outline, wave = np.ones_like(radius), direction * direction
    for lobes in (3, 4, 5):
        wave *= direction
        height = roughness * rng.normal(size=count) / (lobes - 1) ** 0.5
        outline += (wave * each(height * turns(), np.complex64)).real
    inside = 1 - (radius / np.maximum(outline, 0.4)) ** 2
    seen = (inside > 0) & (rows >= 0) & (rows < SIDE) & (columns >= 0) & (columns < SIDE)
    thickness = np.broadcast_to(each(peaks), seen.shape)[seen] * inside[seen] ** dome
    total = np.bincount((rows * SIDE + columns)[seen], thickness, SIDE * SIDE)
    return total.reshape(SIDE, SIDE).astype(np.float32)
