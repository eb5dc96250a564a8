"""One colour of one larva: the pixels around it, cleaned, and where its body lies among them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.fish.foci.pixels import Pixels
from punctum.fish.planes import Plane, as_stack, blur, project
from punctum.fish.registration import Registration
from punctum.fish.registration.mapping import STATIONS
from punctum.fish.sites import site_outline, yolk_of
from punctum.fish.template import default_template
from punctum.stats.robust import SD_PER_MAD

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

# In body lengths.
MARGIN = 0.055
SKIN = 0.005
"""How far beyond the outline the body is taken to reach."""
GUESSED_SKIN = 0.015
"""The same, where the outline is only the usual build laid over a few clicks."""
FINS = 0.04
"""Up to here an object is a near miss, which the user may accept."""
# The fold of fin around the tail: how far along the body, and how far it stands off it there.
_FIN_FOLD = ((0.5, 0), (0.7, 0.02), (0.92, 0.035), (1, 0.035), (1.035, 0))
_SMOOTHING = 1 / 1600  # And a pixel at the least.

_SHARP_BELOW = 400  # In a shorter larva, a real cell may light little more than one pixel.
_LARGEST_HOT_PATCH = 4
_LEVELS_IN_A_JUMP = 100
_MOST_FLICKER = 0.25
_SQUARE = np.ones((3, 3), dtype=np.uint8)


@dataclass(frozen=True, eq=False)
class Signal:
    """The box around a larva, in the image's own counts. ``origin`` is its first pixel's (y, x).

    ``stack`` has the box's planes as they were recorded, and ``light`` their maximum without hot
    pixels.
    """

    stack: NDArray[Any]
    light: Plane
    origin: NDArray[np.int64]
    registration: Registration
    neighbours: tuple[Registration, ...]
    _sites: dict[str, Mask] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        fluorescence: ArrayLike,
        registration: Registration,
        neighbours: Sequence[Registration] = (),
    ) -> Self:
        """Cut out a larva. ``neighbours`` are the other larvae of its frame."""
        stack = as_stack(fluorescence, "fluorescence")
        shape = stack.shape[-2:]
        if registration.image_shape not in (None, shape):
            height, width = registration.image_shape or shape
            raise InputError(
                f"The channels differ in size: the fluorescence is {shape[1]} x {shape[0]} "
                f"pixels, and the brightfield {width} x {height}."
            )
        outline = registration.outline
        if (outline.max(0) < -0.5).any() or (outline.min(0) > np.subtract(shape, 0.5)).any():
            raise InputError("The larva's landmarks lie outside the fluorescence image.")
        reach = max(MARGIN * registration.length, 20)
        first = np.maximum(outline.min(0) - reach, 0).astype(np.int64)
        last = np.minimum(outline.max(0) + reach + 1, shape).astype(np.int64)
        box = stack[..., first[0] : last[0], first[1] : last[1]]
        sharpness = 6 if registration.length < _SHARP_BELOW else 3
        light = _without_hot_pixels(project(box, "fluorescence"), sharpness)
        return cls(box, light, first, registration, tuple(neighbours))

    @property
    def length(self) -> float:
        """The larva's length in pixels."""
        return self.registration.length

    @property
    def smoothing(self) -> float:
        """The sigma of the blur that comes before the threshold, in pixels."""
        return max(_SMOOTHING * self.length, 1.0)

    @cached_property
    def smooth(self) -> Plane:
        """What the threshold is applied to."""
        return blur(self.light, self.smoothing)

    @cached_property
    def off_body(self) -> Plane:
        """Each pixel's distance from the outline, or 0 within it."""
        return distance_from(self.fill(self.registration.outline))

    @cached_property
    def shared(self) -> Mask:
        """The pixels on another larva, whose signal cannot be given to this one."""
        shared = np.zeros(self.light.shape, dtype=bool)
        for neighbour in self.neighbours:
            shared |= self.fill(neighbour.outline)
        return shared

    @cached_property
    def body(self) -> Mask:
        """The larva, with its skin."""
        skin = GUESSED_SKIN if _has_usual_build(self.registration) else SKIN
        return (self.off_body <= max(skin * self.length, 1.5)) & ~self.shared

    @cached_property
    def with_fins(self) -> Mask:
        """The body, and where a larva's fins lie. They are too clear to be traced."""
        along, depth = np.transpose(_FIN_FOLD)
        back, belly = np.column_stack([-depth, along]), np.column_stack([1 + depth, along])
        fins = self._fill_region(self.registration.template.from_body([*back, *belly[::-1]]))
        if self.shared.any():
            fins &= self.off_body < distance_from(self.shared)
        return self.body | (fins & self.searched)

    @cached_property
    def searched(self) -> Mask:
        """The larva, and as much around it as fins may cover."""
        return (self.off_body <= max(FINS * self.length, 3)) & ~self.shared

    @cached_property
    def black(self) -> float:
        """The level of no signal."""
        return float(np.percentile(self.smooth[::6, ::6], 10))

    @cached_property
    def yolk(self) -> Mask:
        """The yolk, which glows by itself."""
        return self._fill_region(yolk_of(self.registration))

    @cached_property
    def tissue(self) -> float:
        """How far the brighter tissue of the rest of the body glows above black."""
        rest = self.smooth[::3, ::3][self.body[::3, ::3] & ~self.yolk[::3, ::3]]
        return max(float(np.percentile(rest, 85)) - self.black, 0) if rest.size else 0.0

    @cached_property
    def is_drawing(self) -> bool:
        """Tell a mask or a drawing, whose smallest jump is signal, from a dim, coarse recording."""
        pixels = project(self.stack, "fluorescence")[::2]
        gaps = np.abs(np.diff(pixels.astype(np.float32), axis=1))
        edges = gaps > 0
        # Noise changes again at the very next pixel.
        if (edges[:, 1:] & edges[:, :-1]).sum() >= _MOST_FLICKER * edges.sum():
            return False
        return bool(self.stack.dtype.kind not in "iu" or gaps[edges].min() > 1)

    @cached_property
    def step(self) -> float:
        """The smallest rise above the darkest level that the image records."""
        rises = self.light[::2] - self.light.min()
        smallest = float(rises.min(where=rises > 0, initial=np.inf))
        step = max(smallest if np.isfinite(smallest) else 1.0, 1e-6 * float(rises.max()))
        return step / _LEVELS_IN_A_JUMP if self.is_drawing else step

    @cached_property
    def ripple(self) -> Plane:
        """Each pixel's share of noise. The filter is nearly blind to anything smooth."""
        second = np.array([1, -2, 1], dtype=np.float32) / np.float32(np.sqrt(6))
        return np.abs(cv2.sepFilter2D(self.light, -1, second, second))

    @cached_property
    def grain(self) -> float:
        """The pixel noise of the whole box, which tells how the image was recorded."""
        return max(SD_PER_MAD * float(np.median(self.ripple[::5, ::5])), self.step)

    @cached_property
    def clipped_noise(self) -> float:
        """If dim pixels were set to zero, the noise of those just above; otherwise 0."""
        light, ripple = self.light[::2, ::2], self.ripple[::2, ::2]
        lit = light > light.min()
        if self.is_drawing or not 0 < lit.mean() < 0.5:
            return 0.0
        dim = lit & (light <= np.median(light[lit]))
        return SD_PER_MAD * float(np.median(ripple[dim]))

    def site(self, injection_region: str) -> Mask:
        """Return the pixels of an injection region."""
        if injection_region not in self._sites:
            corners = site_outline(self.registration.template, injection_region)
            self._sites[injection_region] = self._fill_region(corners)
        return self._sites[injection_region]

    def at(self, plane: np.ndarray, pixels: Pixels) -> np.ndarray:
        """Return the values that a plane of this box has at pixels of the image."""
        return plane[*(pixels.yx - self.origin).T]

    def within(self, pixels: Pixels) -> Pixels:
        """Keep the pixels that lie in this box."""
        places = pixels.yx - self.origin
        inside = ((places >= 0) & (places < self.light.shape)).all(axis=1)
        return pixels if inside.all() else Pixels.at(pixels.yx[inside])

    def peak_of(self, pixels: Pixels) -> tuple[int, int]:
        """Return the ``(y, x)`` of the brightest of some pixels."""
        y, x = pixels.yx[self.at(self.smooth, pixels).argmax()].tolist()
        return y, x

    def fill(self, polygon: Array) -> Mask:
        """Return the pixels within a polygon of image coordinates."""
        canvas = np.zeros(self.light.shape, dtype=np.uint8)
        corners = np.round((polygon - self.origin)[:, ::-1]).astype(np.int32)
        return np.asarray(cv2.fillPoly(canvas, [corners], 1), dtype=bool)

    def _fill_region(self, corners: Array) -> Mask:
        """Return the pixels within a polygon on the template."""
        # Straight sides bend with the larva.
        sides = np.linspace(corners, np.roll(corners, -1, axis=0), 8, endpoint=False, axis=1)
        return self.fill(self.registration.to_image(sides.reshape(-1, 2)))


def distance_from(mask: Mask) -> Plane:
    """Return each pixel's distance from the nearest pixel of a mask."""
    return np.asarray(cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5))


def piece_at(mask: Mask, y: int, x: int) -> Mask:
    """Return the connected piece of a mask that holds a pixel; at the least, that pixel."""
    canvas = mask.astype(np.uint8)
    canvas[y, x] = 1
    cv2.floodFill(canvas, None, (int(x), int(y)), 2, flags=8)
    return np.asarray(canvas == 2)


def _has_usual_build(registration: Registration) -> bool:
    back, belly = default_template().edges(STATIONS)
    depth = np.subtract(registration.belly, registration.back)
    return bool(np.allclose(depth / depth.max(), (belly - back) / (belly - back).max(), atol=0.005))


def _without_hot_pixels(pixels: NDArray[Any], sharpness: float) -> Plane:
    """Replace missing values, the sensor's outermost rows, and hot patches of up to 2 x 2 pixels.

    A patch is hot if it tops what surrounds it by ``sharpness`` times the range of that.
    """
    plane = np.pad(pixels[1:-1, 1:-1].astype(np.float32), 1, mode="edge")
    if not (known := np.isfinite(plane)).all():
        plane[~known] = np.median(plane[known]) if known.any() else 0
    median, least = cv2.medianBlur(plane, 3), cv2.erode(plane, _SQUARE)
    sharp = plane > cv2.addWeighted(median, 1 + sharpness, least, -sharpness, 0)
    _, patches = cv2.connectedComponents(sharp.view(np.uint8))
    y, x = np.unravel_index(np.flatnonzero(sharp), plane.shape)
    small = np.bincount(patches[y, x])[patches[y, x]] <= _LARGEST_HOT_PATCH
    values = plane[y, x]
    plane[y, x] = median[y, x]
    # The corner of a bright shape is as sharp, but has bright neighbours that are not.
    around = cv2.dilate(plane, _SQUARE)[y, x]
    hot = small & (values - around > sharpness * (around - least[y, x]))
    plane[y, x] = np.where(hot, median[y, x], values)
    return np.asarray(plane)
