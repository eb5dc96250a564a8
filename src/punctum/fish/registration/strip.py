"""The brightfield image, and a straightened strip of it around a supposed larva."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.fish.planes import Plane, blur, project, repair, sample, shrink
from punctum.fish.registration.axis import Array, Axis

UNIT = 250
"""Strip pixels in one body length."""
ALONG = np.arange(-0.2 * UNIT, 1.3 * UNIT) / UNIT
ACROSS = np.arange(-0.22 * UNIT, 0.22 * UNIT + 1) / UNIT
"""The place of each column and row of a strip, in body lengths."""

_WORKING_SIDE = 1400
_BLACK = 0.05  # Added before taking logarithms, so that noise in the eye stays small.
# Along the body, the height of the window in which the background is sought.
_BACKGROUND_WINDOWS = {0.35: 0.3, 0.55: 0.2, 0.8: 0.12}


@dataclass(frozen=True)
class Scene:
    """A brightfield image at a working size. ``seen`` is 0 on black padding and 1 elsewhere."""

    light: Plane
    seen: Plane
    pixel: Array
    shape: tuple[int, int]

    @classmethod
    def from_image(cls, brightfield: ArrayLike) -> Self:
        plane = repair(project(brightfield, "brightfield"), sharpness=1)
        light, pixel = shrink(plane, min(1, _WORKING_SIDE / max(plane.shape)))
        if np.ptp(light) <= 1e-6 * np.abs(light).max():
            raise InputError("No larva was found: the brightfield image is blank.")
        return cls(light, _not_padding(light), pixel, (plane.shape[0], plane.shape[1]))

    def to_image(self, yx: Array) -> Array:
        """Turn working pixels into the image's own."""
        return (yx + 0.5) * self.pixel - 0.5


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
        small, pixel = shrink(scene.light, min(1, 2 * UNIT / length))
        smooth = blur(small, 0.5 * length / UNIT / pixel.mean())
        light = sample(smooth, (grid + 0.5) / pixel - 0.5)
        seen = sample(scene.seen, grid, outside=0)
        near = light[(np.abs(ACROSS)[:, None] < 0.1) & (np.abs(ALONG - 0.4) < 0.4) & (seen > 0.99)]
        log_light = log_scaled(light, near if near.size else light)
        darkness = (_background(log_light) - log_light) * seen
        return cls(axis, length, log_light, darkness, seen)

    def place(self, along: ArrayLike, across: ArrayLike) -> Array:
        """Return the (y, x) in the scene of places given in body lengths."""
        return self.axis.place(np.multiply(along, self.length), np.multiply(across, self.length))


def log_scaled(light: Plane, reference: Plane) -> Plane:
    """Take logarithms, free of the camera's gain and offset, so that shading becomes additive."""
    black, white = np.percentile(reference, [0.3, 98]).tolist()
    scaled = (light - black) / max(white - black, 1e-3 * float(np.ptp(light)), 1e-30)
    return np.log(np.clip(scaled, 0, 3) + np.float32(_BLACK))


def _background(log_light: Plane) -> Plane:
    """Close each column by itself, which keeps any rim that crosses the larva as background."""
    background = np.zeros_like(log_light)
    places = list(_BACKGROUND_WINDOWS)
    for share, height in zip(np.eye(len(places)), _BACKGROUND_WINDOWS.values(), strict=True):
        window = np.ones((round(height * UNIT) | 1, 1), dtype=np.uint8)
        closed = cv2.morphologyEx(log_light, cv2.MORPH_CLOSE, window)
        background += closed * np.interp(ALONG, places, share).astype(np.float32)
    return background


def _not_padding(light: Plane) -> Plane:
    """Mask out the black that rotating or stitching leaves around an image."""
    black = np.pad(light == light.min(), 1, constant_values=True).astype(np.uint8)
    cv2.floodFill(black, None, (0, 0), 2)
    padding = (black[1:-1, 1:-1] == 2).astype(np.uint8)
    return np.asarray(1 - cv2.dilate(padding, np.ones((5, 5), dtype=np.uint8)), dtype=np.float32)
