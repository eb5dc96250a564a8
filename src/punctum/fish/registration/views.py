"""What the networks are shown: the frame at many sizes, and strips along a supposed larva."""

from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.fish.planes import Plane, blur, project, repair, sample, shrink
from punctum.fish.registration.axis import Array, Axis

STRIDE = 4
"""Pixels of a network's input to one cell of its output."""
STRIP_SHAPE = (64, 224)
STRIP_LENGTH = 160
"""The supposed larva's length in a strip."""

_SNOUT = np.array([31.5, 24])  # Where the supposed larva begins in a strip.
_LEVEL_STEP = 2**0.5
_SMALLEST_LEVEL = 36
_LARGEST_LEVEL = 4096


class Frame:
    """An image at ever smaller sizes. Each level comes with the (y, x) size of its pixels."""

    def __init__(self, plane: Plane) -> None:
        self.shape = (plane.shape[0], plane.shape[1])
        self.levels = [shrink(plane, min(1, _LARGEST_LEVEL / max(plane.shape)))]
        while max(self.levels[-1][0].shape) > _SMALLEST_LEVEL * _LEVEL_STEP:
            # From two levels back, since halving blurs less than two smaller steps.
            source, steps = (self.levels[-2], 2) if len(self.levels) > 1 else (self.levels[0], 1)
            smaller, pixel = shrink(source[0], _LEVEL_STEP**-steps)
            self.levels.append((smaller, pixel * source[1]))

    @classmethod
    def from_image(cls, image: ArrayLike) -> Self:
        """Average colours and z, mend stuck pixels, and scale the values from 0 to 1."""
        plane = repair(project(image, "brightfield"), sharpness=3)
        return cls(cv2.normalize(plane, None, 0, 1, cv2.NORM_MINMAX))

    def holds(self, yx: Array) -> NDArray[np.bool_]:
        """Whether each place lies in the frame."""
        return np.asarray(((yx >= -0.5) & (yx <= np.subtract(self.shape, 0.5))).all(-1))

    def strip(self, axis: Axis) -> Plane:
        """Straighten the image along an axis, as the tracing network's input."""
        wanted = axis.length / STRIP_LENGTH
        plane, pixel = min(self.levels, key=lambda level: abs(np.log(level[1][0] / wanted)))
        across, along = (
            (np.arange(side) - start) * wanted
            for side, start in zip(STRIP_SHAPE, _SNOUT, strict=True)
        )
        grid = axis.place(along, across[:, None]).astype(np.float32)
        seen = cv2.inRange(grid, (-0.5, -0.5), (self.shape[0] - 0.5, self.shape[1] - 0.5)) > 0
        return contrast(sample(plane, (grid + 0.5) / pixel - 0.5), seen, cell=16)


def from_strip(axis: Axis, cells: Array) -> Array:
    """Turn (row, column) in the tracing network's output into (y, x) in the image."""
    across, along = ((cells + 0.5) * STRIDE - 0.5 - _SNOUT).T * axis.length / STRIP_LENGTH
    return axis.place(along, across)


def to_strip(axis: Axis, yx: Array) -> Array:
    """Undo ``from_strip``."""
    pixels = np.column_stack(axis.locate(yx)[::-1]) * STRIP_LENGTH / axis.length + _SNOUT
    return np.asarray((pixels + 0.5) / STRIDE - 0.5)


def overview(plane: Plane) -> Plane:
    """Pad one level of a frame on the right and below, as the finding network's input."""
    margins = [(0, -side % 32) for side in plane.shape]
    seen = np.pad(np.ones(plane.shape, bool), margins)
    return contrast(np.pad(plane, margins, mode="edge"), seen, cell=8)


def contrast(plane: Plane, seen: ArrayLike, cell: int) -> Plane:
    """Return three planes: local contrast, fine detail, and what is in the frame.

    Gain, offset and shading drop out, and a bright body is treated as a dark one is. ``cell`` is
    about a tenth of a larva's length.
    """

    def coarse(fine: Plane) -> Plane:
        return np.asarray(
            cv2.resize(fine, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
        )

    excess = plane - cv2.resize(cv2.medianBlur(coarse(plane), 5), plane.shape[::-1])
    spread = blur(coarse(np.abs(excess)), 1.5)
    spread += 0.2 * spread.mean() + 1e-6
    broad = np.arcsinh(excess / cv2.resize(spread, plane.shape[::-1]))
    detail = broad - blur(broad, 1.5)
    detail /= cv2.blur(np.abs(detail), (cell - 1, cell - 1)) + 0.03
    return np.stack([broad * 0.7, np.tanh(detail / 2) * 1.5, np.ones_like(broad)]) * np.asarray(
        seen
    )
