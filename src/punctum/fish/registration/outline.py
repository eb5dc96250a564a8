"""The outline of a larva in a strip."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from punctum.fish.planes import Plane, blur, principal_values
from punctum.fish.registration.axis import Array, Axis, fit_axis
from punctum.fish.registration.ends import with_front, with_tip
from punctum.fish.registration.mapping import KNOTS
from punctum.fish.registration.sides import trace_sides
from punctum.fish.registration.strip import ACROSS, ALONG, Strip

_TRUNK = np.ix_(np.abs(ACROSS) < 0.035, (ALONG > 0.4) & (ALONG < 0.7))
_LEAST_CONTRAST, _USUAL_CONTRAST = 0.05, 0.3
# The share of the trunk's darkness that counts as solid. The tail is thinner, and so paler.
_SOLID = np.interp(ALONG, [0.6, 1], [0.7, 0.42]).astype(np.float32)


@dataclass(frozen=True)
class Outline:
    """The edges of a larva, from snout to tail, in body lengths within ``strip``.

    ``support`` says how clear each of the two edges is in each column, from 0 to 1. ``contrast``
    is the darkness of the trunk.
    """

    strip: Strip
    along: Array
    upper: Array
    lower: Array
    support: Array
    contrast: float

    @property
    def depth(self) -> Array:
        return self.lower - self.upper

    @property
    def centre(self) -> Array:
        return (self.upper + self.lower) / 2

    @cached_property
    def axis(self) -> Axis:
        """A smooth line from the snout to the last of the tail that is seen."""
        return fit_axis(self.strip.place(self.along, self.centre), KNOTS)


def trace_outline(strip: Strip) -> Outline:
    """Find the likeliest larva that runs roughly along the strip."""
    darkness = _without_lines(strip.darkness)
    contrast = max(float(np.percentile(darkness[_TRUNK], 60)), _LEAST_CONTRAST)
    # Heavy pigment must not make the clear parts of the same larva look like water.
    contrast = min(contrast, float(np.sqrt(_USUAL_CONTRAST * contrast)))
    solid = np.tanh(darkness / (contrast * _SOLID))
    along, upper, lower, *support = trace_sides(strip, solid, _texture(strip.log_light))
    along, upper, lower = with_front(solid, *with_tip(strip, along, upper, lower))
    return Outline(strip, along, upper, lower, np.array(support), contrast)


def _without_lines(darkness: Plane) -> Plane:
    """Fade hairs and glass walls: thin lines with clear water, and no pigment, beside them."""
    joined = cv2.morphologyEx(darkness, cv2.MORPH_CLOSE, np.ones((5, 13), dtype=np.uint8))
    broad = cv2.morphologyEx(joined, cv2.MORPH_OPEN, np.ones((5, 1), dtype=np.uint8))
    return np.minimum((darkness + joined) / 2, 1.5 * broad + 0.3 * darkness)


def _texture(log_light: Plane) -> Plane:
    """Detail in every direction, from 0 to 1 as in the trunk. Water, rims and walls have none."""
    dy, dx = np.gradient(log_light)
    least, _ = principal_values(
        *(blur(product, 3, 1) for product in np.array([dy * dy, dx * dx, dy * dx]))
    )
    texture = np.sqrt(least)
    return np.asarray(np.tanh(texture / max(0.5 * float(np.median(texture[_TRUNK])), 1e-6)))
