"""A brightfield image made ready for the search: small, and free of padding, rims and walls."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.fish.planes import Plane, project, repair, shrink
from punctum.fish.registration.axis import Array
from punctum.fish.registration.walls import wall_darkness

_WORKING_SIDE = 1000
_BLACK = np.float32(0.07)  # Added before taking logarithms, so that noise in the dark stays small.


@dataclass(frozen=True)
class Scene:
    """``light`` is linear in the image's brightness. ``seen`` is 0 on padding and 1 elsewhere."""

    light: Plane
    seen: Plane
    pixel: Array
    shape: tuple[int, int]

    @classmethod
    def from_image(cls, brightfield: ArrayLike) -> Self:
        plane = repair(project(brightfield, "brightfield"), sharpness=1)
        light, pixel = shrink(plane, min(1, _WORKING_SIDE / max(plane.shape)))
        if np.ptp(light) <= 1e-5 * np.abs(light).max():
            raise InputError("No larva was found: the brightfield image is blank.")
        seen = _not_padding(cv2.resize(plane, light.shape[::-1], interpolation=cv2.INTER_NEAREST))
        if not seen.all():
            light = _spread_into_padding(light, seen)
        log_light = log_scaled(light, light[::2, ::2], darkest=0.02)
        cleared = np.exp(log_light + wall_darkness(log_light, seen)) - _BLACK
        return cls(cleared, seen.astype(np.float32), pixel, (plane.shape[0], plane.shape[1]))

    @property
    def log_light(self) -> Plane:
        return np.log(self.light + _BLACK)

    def to_image(self, yx: Array) -> Array:
        """Turn working pixels into the image's own."""
        return (yx + 0.5) * self.pixel - 0.5


def log_scaled(light: Plane, reference: Plane, darkest: float) -> Plane:
    """Take logarithms, free of the camera's gain and offset, so that shading becomes additive.

    Black is the percentile ``darkest`` of the ``reference`` pixels.
    """
    black, white = np.percentile(reference, [darkest, 98]).tolist()
    scaled = (light - black) / max(white - black, 1e-3 * float(np.ptp(light)), 1e-30)
    return np.log(np.clip(scaled, 0, 3) + _BLACK)


def _not_padding(light: Plane) -> NDArray[np.uint8]:
    """Mask out the even colour that rotating or stitching leaves around an image."""
    corner = np.sort(light[[0, 0, -1, -1], [0, -1, 0, -1]])[1]
    even = np.pad(np.abs(light - corner) <= 1e-6 * np.ptp(light), 1, constant_values=True)
    canvas = even.astype(np.uint8)
    cv2.floodFill(canvas, None, (0, 0), 2)
    content = (canvas[1:-1, 1:-1] != 2).astype(np.uint8)
    contours, _ = cv2.findContours(content, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.fillConvexPoly(np.zeros_like(content), cv2.convexHull(np.vstack(contours)), 1)
    # What padding surrounds is convex. A larva on evenly white water is not.
    if content.sum() < max(0.95 * hull.sum(), 0.1 * content.size):
        return np.ones_like(content)
    return np.asarray(cv2.erode(hull, np.ones((7, 7), dtype=np.uint8)))


def _spread_into_padding(light: Plane, seen: NDArray[np.uint8]) -> Plane:
    """Give each pixel of padding the value of the nearest real one, so that no false edge shows."""
    if not seen.any():
        return light
    _, nearest = cv2.distanceTransformWithLabels(
        1 - seen, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(light[seen > 0][nearest - 1])
