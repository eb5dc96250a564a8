"""What an outline holds: the eye, the yolk, the belly side, and how much like a larva it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from punctum.fish.planes import Plane, blur
from punctum.fish.registration.axis import Array
from punctum.fish.registration.mapping import ORGANS
from punctum.fish.registration.outline import Outline
from punctum.fish.registration.sides import usual_depth
from punctum.fish.registration.strip import ACROSS, ALONG, UNIT, read

_ALONG = np.linspace(0, 1, 201)
_ACROSS = np.linspace(0.025, 0.975, 20)
_FAINT_EYE = 0.0005  # With no darker spot than this, the eye is taken to be in its usual place.
_TAPER = 0.2  # Of the body above the yolk, which would pull the deepest place forward.
_YOLK_SOFTNESS = 0.018
# The depth at which a tail is cut, and the share of the body that is then left.
_STUMPS = {0.028: 1, 0.04: 0.91, 0.056: 0.75, 0.078: 0.57, 0.1: 0.4}
_BLUNT = 0.038
_WIDEST_TOUCH = 0.05


@dataclass(frozen=True)
class Anatomy:
    """Measures of one outline. Places are (along, across), in its strip's body lengths."""

    outline: Outline

    @cached_property
    def eye(self) -> tuple[float, float]:
        """The centre of the eye, or the point between the two if both show."""
        usual = np.exp(-(((_ALONG - ORGANS["eye"][1]) / 0.028) ** 2) / 2)
        spots = self._body(self.outline.strip.spots)
        weights = (spots + _FAINT_EYE) ** 3 * usual * self._depth
        along, across = (np.average(grid, weights=weights) for grid in self._grid)
        return float(along), float(across)

    @cached_property
    def yolk(self) -> tuple[float, float]:
        """The centre of the yolk, where the body is deepest."""
        usual_across, usual_along = ORGANS["yolk"]
        score = (self._depth + _TAPER * _ALONG) / _YOLK_SOFTNESS - (
            (_ALONG - usual_along) / 0.055
        ) ** 4 / 4
        weights = np.exp(score - score.max())
        along = float(np.average(self._along, weights=weights))
        across = self._centre + self.belly_side * (usual_across - 0.5) * self._depth
        return along, float(np.interp(along, self._along, across))

    @property
    def belly_side(self) -> int:
        """+1 if the lower edge is the belly, and -1 if the upper one is."""
        return 1 if self.belly_evidence >= 0 else -1

    @cached_property
    def belly_evidence(self) -> float:
        """From -1, if the upper edge is surely the belly, to +1."""
        # The gut and its pigment are dark, and the muscle above them is clear.
        gut = self._body(self.outline.strip.darkness)[:, self._between(0.22, 0.48)].mean(1)
        shade = np.sign(_ACROSS - 0.5) @ gut / (gut.sum() + 1e-9)
        # The brain lies above the eye.
        eye = self.eye[1] - np.interp(self.eye[0] + 0.04, self._along, self._centre)
        return float(
            0.65 * self.lopsidedness + 0.25 * np.tanh(shade / 0.15) + 0.1 * np.tanh(eye / 0.015)
        )

    @cached_property
    def lopsidedness(self) -> float:
        """Which edge makes the bulges: +1 if only the lower, and 0 if both do, as from above.

        The back is one smooth curve, where the belly dips before and behind the yolk.
        """
        span = self._between(0.07, 0.6)
        strip, along = self.outline.strip, self._along[span]
        # Measured in the image, since the strip's own axis bends a little with the yolk.
        centre = strip.place(along, self._centre[span]) / strip.length
        normal = (strip.place(along, 1) - strip.place(along, 0)) / strip.length
        basis = np.vander(_ALONG[span], 4)
        wiggle, bulge = (
            values - basis @ np.linalg.lstsq(basis, values, rcond=None)[0]
            for values in (centre, self._depth[span])
        )
        return float(np.clip(2 * (wiggle * normal).sum(1) @ bulge / (bulge @ bulge + 1e-4), -1, 1))

    @cached_property
    def stump(self) -> float:
        """The depth of the last of the tail."""
        return float(np.median(self.outline.depth[-5:]))

    @property
    def tail_is_cut(self) -> bool:
        """Whether the tail leaves the frame before it has tapered."""
        beyond = (
            self.outline.along[-1] + np.interp(self.stump, [0.03, 0.045], [0.012, 0.05]),
            self.outline.centre[-1],
        )
        return self.stump > min(_STUMPS) and bool(read(self.outline.strip.seen, *beyond) < 0.5)

    @property
    def head_is_cut(self) -> bool:
        """Whether the frame takes off the front of the head."""
        strip = self.outline.strip
        at_frame = (strip.seen > 0.99) & (np.roll(strip.seen, 2, axis=1) < 0.5)
        head = np.ix_(np.abs(ACROSS) < 0.08, np.abs(ALONG - self.outline.along[0]) < 0.04)
        touching = (at_frame & (strip.darkness > 1.5 * self.outline.contrast))[head].any(1)
        return bool(touching.sum() > _WIDEST_TOUCH * UNIT)

    @property
    def tail_is_blunt(self) -> bool:
        """Whether the outline stops, within the frame, before it has tapered."""
        return self.stump > _BLUNT and not self.tail_is_cut

    @property
    def whole_length(self) -> float:
        """Body length in the scene, including any tail beyond the frame."""
        return self.implied_length if self.tail_is_cut else self.outline.axis.length

    @cached_property
    def implied_length(self) -> float:
        """The length of a larva with this yolk and this much taper."""
        outline, seen = self.outline, self.outline.axis.length
        by_yolk = (self.yolk[0] - outline.along[0]) / ORGANS["yolk"][1] * outline.strip.length
        by_taper = seen / np.interp(self.stump, list(_STUMPS), list(_STUMPS.values()))
        trust = np.interp(self.stump, [0.03, 0.05], [0.9, 0.4])
        return float(max(seen, trust * by_taper + (1 - trust) * by_yolk))

    @cached_property
    def misfit(self) -> float:
        """How far the depth departs from the usual profile, whatever the larva's build."""
        ratio = np.log((self._depth + 0.02) / (usual_depth(_ALONG) + 0.02))[self._between(0.03, 1)]
        build = np.clip(ratio.mean(), -0.12, 0.3)
        return float(np.sqrt(np.mean((ratio - build) ** 2)))

    @cached_property
    def support(self) -> float:
        """How clear the edges are, from 0 to 1."""
        return float(self.outline.support.mean())

    @cached_property
    def water(self) -> float:
        """The brightness beside the body, from 0 to 1. It is low in fluorescence."""
        outline, strip = self.outline, self.outline.strip
        beside = outline.along, np.array([outline.upper - 0.02, outline.lower + 0.02])
        light = np.exp(read(strip.log_light, *beside)) * read(strip.seen, *beside)
        return float(np.median(light, axis=1).min())

    @cached_property
    def head_shade(self) -> float:
        """The log of how much darker the head is than the tail."""
        darkness = self._body(self.outline.strip.darkness)
        front, rear = darkness[:, self._between(0, 0.12)], darkness[:, self._between(0.45, 1)]
        return float(np.log((front.mean() + 0.02) / (rear.mean() + 0.02)))

    @cached_property
    def texture(self) -> float:
        """How much the front of the body changes along its length, as a rim or a hair does not."""
        front = self._body(blur(self.outline.strip.log_light, 1.0))[:, self._between(0.02, 0.35)]
        front = front - front.mean(0)
        changing = front - front.mean(1, keepdims=True)
        return float((changing**2).sum() / ((front**2).sum() + 1e-9))

    @property
    def quality(self) -> float:
        """How much like a larva this is, from 0 to 1."""
        in_view = self.outline.axis.length / self.whole_length
        factors = [
            self.support,
            np.exp(-((self.misfit / 0.3) ** 2)),
            min(1, self.texture / 0.4),
            np.interp(self.head_shade, [-0.3, 0.4], [0.6, 1]),
            np.interp(self.outline.contrast, [0.05, 0.12], [0.5, 1]),
            np.interp(self.water, [0.2, 0.5], [0.3, 1]),
            np.interp(in_view, [0.35, 0.6], [0.4, 1]),
            0.8 if self.tail_is_blunt else 1,
        ]
        return float(np.prod(factors))

    @cached_property
    def _along(self) -> Array:
        return np.asarray(self.outline.along[0] + _ALONG)

    @cached_property
    def _centre(self) -> Array:
        return np.interp(self._along, self.outline.along, self.outline.centre)

    @cached_property
    def _depth(self) -> Array:
        return np.maximum(np.interp(self._along, self.outline.along, self.outline.depth), 1e-6)

    @cached_property
    def _grid(self) -> tuple[Array, Array]:
        across = self._centre + (_ACROSS[:, None] - 0.5) * self._depth
        return np.broadcast_to(self._along, across.shape), across

    def _body(self, plane: Plane) -> Plane:
        """Resample part of a strip so that the larva fills it from edge to edge."""
        return read(plane, *self._grid)

    def _between(self, first: float, last: float) -> slice:
        last = min(last, np.ptp(self.outline.along))
        start = round(first * (len(_ALONG) - 1))
        return slice(start, max(start + 6, round(last * (len(_ALONG) - 1))))
