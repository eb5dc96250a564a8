"""The part of a fluorescence image that is searched, at a size set by the larva's length."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.fish.planes import Plane, as_stack, project, repair, shrink
from punctum.fish.registration import Registration

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

_WORKING_LENGTH = 900
_SHARP_BELOW = 400  # In a shorter larva, a real cell may light little more than one pixel.
_EIGHT_TO_SIXTEEN_BITS = 257
_LEVELS_IN_A_JUMP = 100
_MOST_FLICKER = 0.25


@dataclass(frozen=True)
class Patch:
    """Pixels of one image. ``length`` is the larva's, in this patch's pixels.

    ``step`` is the smallest difference that the file can record.
    """

    light: Plane
    origin: NDArray[np.int64]
    pixel: Array
    length: float
    step: float

    @classmethod
    def around(
        cls, fluorescence: ArrayLike, registration: Registration, points: Array, margin: float
    ) -> Self:
        """Cut out the box that holds ``points``, with a margin given in body lengths."""
        stack = as_stack(fluorescence, "fluorescence")
        shape = stack.shape[-2:]
        if registration.image_shape not in (None, shape):
            height, width = registration.image_shape or shape
            raise InputError(
                f"The channels differ in size: the fluorescence is {shape[1]} x {shape[0]} "
                f"pixels, and the brightfield {width} x {height}."
            )
        if (points.max(0) < -0.5).any() or (points.min(0) > np.subtract(shape, 0.5)).any():
            raise InputError("The place to be searched lies outside the fluorescence image.")
        reach = max(margin * registration.length, 20)
        first = np.maximum(points.min(0) - reach, 0).astype(np.int64)
        last = np.minimum(points.max(0) + reach + 1, shape).astype(np.int64)
        pixels = project(stack[..., first[0] : last[0], first[1] : last[1]], "fluorescence")
        plane = repair(pixels, sharpness=3 if registration.length < _SHARP_BELOW else 1)
        if stack.dtype == np.uint8:
            plane *= _EIGHT_TO_SIXTEEN_BITS
        light, pixel = shrink(plane, min(1, _WORKING_LENGTH / registration.length))
        step = _step(plane) / (_LEVELS_IN_A_JUMP if _is_flat_shapes(pixels) else 1)
        return cls(light, first, pixel, registration.length / pixel.mean(), step)

    @cached_property
    def black(self) -> float:
        """The level of no signal."""
        return float(np.percentile(self.light[::3, ::3], 10))

    def to_image(self, yx: Array) -> Array:
        return (yx + 0.5) * self.pixel - 0.5 + self.origin

    def from_image(self, yx: Array) -> Array:
        return (yx - self.origin + 0.5) / self.pixel - 0.5

    def fill(self, polygon: Array) -> Mask:
        """Return the pixels within a polygon of image coordinates."""
        canvas = np.zeros(self.light.shape, dtype=np.uint8)
        corners = np.round(self.from_image(polygon)[:, ::-1]).astype(np.int32)
        return np.asarray(cv2.fillPoly(canvas, [corners], 1), dtype=bool)


def distance_from(mask: Mask) -> Plane:
    """Return each pixel's distance from the nearest pixel of a mask."""
    return np.asarray(cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5))


def piece_at(mask: Mask, y: int, x: int) -> Mask:
    """Return the connected piece of a mask that holds a pixel; at the least, that pixel."""
    canvas = mask.astype(np.uint8)
    canvas[y, x] = 1
    cv2.floodFill(canvas, None, (int(x), int(y)), 2, flags=8)
    return np.asarray(canvas == 2)


def _is_flat_shapes(pixels: NDArray[np.generic]) -> bool:
    """Tell a mask or a drawing, whose smallest jump is signal, from a dim and coarse recording."""
    gaps = np.abs(np.diff(pixels[::2].astype(np.float32), axis=1))
    edges = gaps > 0
    # Noise changes again at the very next pixel.
    if (edges[:, 1:] & edges[:, :-1]).sum() >= _MOST_FLICKER * edges.sum():
        return False
    return bool(pixels.dtype.kind not in "iu" or gaps[edges].min() > 1)


def _step(plane: Plane) -> float:
    # Differences between neighbours, unlike the range, do not grow with the brightest object.
    gaps = np.abs(np.diff(plane[::2], axis=1))
    smallest = float(gaps.min(where=gaps > 0, initial=np.inf))
    return max(smallest if np.isfinite(smallest) else 1.0, 1e-6 * float(np.abs(plane).max()))
