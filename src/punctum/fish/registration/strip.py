"""A straightened strip of the scene around a supposed larva, at one standard size."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.fish.planes import Plane, blur, principal_values, sample, shrink
from punctum.fish.registration.axis import Array, Axis
from punctum.fish.registration.scene import Scene, log_scaled

UNIT = 250
"""Strip pixels in one body length."""
ALONG = np.arange(-0.2 * UNIT, 1.3 * UNIT) / UNIT
"""The place of each column of a strip, in body lengths."""
ACROSS = np.arange(-0.2 * UNIT, 0.2 * UNIT + 1) / UNIT
"""The place of each row."""

# Along the body, the height of the window in which the background is sought.
_WINDOWS = {0.35: 0.3, 0.55: 0.22, 0.8: 0.14}
_EYE_SIGMA = 0.022
_SLANTS = (-1, -0.45, 0.45, 1)
_REACH = round(max(_WINDOWS.values()) * UNIT / 2)


@dataclass(frozen=True)
class Strip:
    """The scene along an axis. ``darkness`` is the log of background over light."""

    axis: Axis
    length: float
    log_light: Plane
    darkness: Plane
    seen: Plane

    @classmethod
    def cut(cls, scene: Scene, axis: Axis, length: float) -> Self:
        grid = axis.place(ALONG * length, ACROSS[:, None] * length)
        halvings = max(0, int(np.log2(length / UNIT / 1.5)))
        small, pixel = shrink(scene.light, 0.5**halvings)
        smooth = blur(small, 0.5 * length / UNIT / pixel.mean())
        light = sample(smooth, (grid + 0.5) / pixel - 0.5)
        seen = sample(scene.seen, grid, outside=0)
        body = light[np.ix_(np.abs(ACROSS) < 0.1, np.abs(ALONG - 0.4) < 0.4)]
        log_light = log_scaled(light, body, darkest=0.3)
        return cls(axis, length, log_light, (_background(log_light) - log_light) * seen, seen)

    @cached_property
    def spots(self) -> Plane:
        """The lesser curvature, high in a round, dark spot like an eye, but not a rim."""
        dy, dx = np.gradient(blur(self.log_light, _EYE_SIGMA * UNIT))
        (yy, yx), xx = np.gradient(dy), np.gradient(dx, axis=1)
        return principal_values(yy, xx, yx)[0]

    def place(self, along: ArrayLike, across: ArrayLike) -> Array:
        """Return the (y, x) in the scene of places given in body lengths."""
        return self.axis.place(np.multiply(along, self.length), np.multiply(across, self.length))


def read(plane: Plane, along: ArrayLike, across: ArrayLike) -> Plane:
    """Interpolate one of a strip's planes at places given in body lengths."""
    places = np.broadcast_arrays(np.subtract(across, ACROSS[0]), np.subtract(along, ALONG[0]))
    return sample(plane, np.stack(np.atleast_2d(*places), axis=-1) * UNIT)


def _background(log_light: Plane) -> Plane:
    """Close along lines that cross the larva, so that any rim or shadow that does is background."""
    padded = np.pad(log_light, ((_REACH, _REACH), (0, 0)), mode="edge")
    background = np.zeros_like(padded)
    for share, height in zip(np.eye(len(_WINDOWS)), _WINDOWS.values(), strict=True):
        window = np.ones((round(height * UNIT) | 1, 1), dtype=np.uint8)
        weight = np.interp(ALONG, list(_WINDOWS), share).astype(np.float32)
        background += weight * cv2.morphologyEx(padded, cv2.MORPH_CLOSE, window)
    for slant in _SLANTS:
        slanted = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, _slanted_line(slant))
        np.minimum(background, slanted, out=background)
    return background[_REACH:-_REACH]


@cache
def _slanted_line(slant: float) -> NDArray[np.uint8]:
    columns = np.round(np.arange(-_REACH, _REACH + 1) * slant).astype(int)
    return np.asarray(columns[:, None] == np.arange(columns.min(), columns.max() + 1), np.uint8)
