"""What an outline holds: the eye, the yolk, the belly side, and how much like a larva it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from punctum.fish.planes import Plane, blur, sample
from punctum.fish.registration.axis import Array
from punctum.fish.registration.mapping import ORGANS
from punctum.fish.registration.outline import Outline, usual_depth
from punctum.fish.registration.strip import ACROSS, ALONG, UNIT

_ALONG = np.linspace(0, 1, 201)
_ACROSS = np.linspace(0.025, 0.975, 20)
_EYE_BLUR = 0.014
_EYE_SOFTNESS = 0.3
_YOLK_SOFTNESS = 0.012


@dataclass(frozen=True)
class Anatomy:
    """Measures of one outline. Places are in the strip's body lengths."""

    outline: Outline

    @cached_property
    def eye(self) -> tuple[float, float]:
        """The (along, across) of the eye, or of the point between the two if both show."""
        darkness = self._body(-blur(self.outline.strip.log_light, _EYE_BLUR * UNIT))
        score = darkness / _EYE_SOFTNESS - ((_ALONG - ORGANS["eye"][1]) / 0.035) ** 2 / 2
        weights = np.exp(score - score.max()) * self._depth
        along, across = (np.average(grid, weights=weights) for grid in self._grid)
        return float(along), float(across)

    @cached_property
    def yolk(self) -> tuple[float, float]:
        """The (along, across) of the yolk's centre, where the belly hangs lowest."""
        score = self._depth / _YOLK_SOFTNESS - ((_ALONG - ORGANS["yolk"][1]) / 0.06) ** 4 / 4
        weights = np.exp(score - score.max())
        upper, lower = self._edges
        across = (upper + lower) / 2 + self.belly_side * (ORGANS["yolk"][0] - 0.5) * self._depth
        return float(np.average(self._along, weights=weights)), float(
            np.average(across, weights=weights)
        )

    @property
    def belly_side(self) -> int:
        """+1 if the lower edge is the belly, and -1 if the upper one is."""
        return 1 if self.belly_evidence >= 0 else -1

    @cached_property
    def belly_evidence(self) -> float:
        """The mean of several cues, each from -1 (the upper edge is the belly) to +1."""
        return float(np.tanh(self.cues).mean())

    @cached_property
    def cues(self) -> Array:
        upper, lower = self._edges
        darkness = self._body(self.outline.strip.darkness)
        # The gut and its pigment are dark, and the muscle above them is clear.
        gut = darkness[:, self._between(0.22, 0.48)].mean(1)
        shade = (gut[10:].sum() - gut[:10].sum()) / (gut.sum() + 1e-9)
        # The back is one smooth curve, and the belly dips before and behind the yolk.
        rough = [self._roughness(edge) for edge in (upper, lower)]
        eye = np.interp(self.eye[0] + 0.04, self._along, (upper + lower) / 2)
        return np.array(
            [shade / 0.15, np.log(rough[1] / rough[0]) / 0.5, (self.eye[1] - eye) / 0.015]
        )

    @cached_property
    def misfit(self) -> float:
        """How far the depth departs from the usual profile, whatever the larva's build."""
        ratio = np.log((self._depth + 0.02) / (usual_depth(_ALONG) + 0.02))[self._between(0.03, 1)]
        build = np.clip(ratio.mean(), -0.2, 0.2)
        return float(np.sqrt(np.mean((ratio - build) ** 2)))

    @cached_property
    def support(self) -> float:
        """How clear the edges are, from 0 to 1."""
        return float(self.outline.support.mean())

    @cached_property
    def symmetry(self) -> float:
        """The correlation of the head and yolk with their mirror image."""
        front = self._body(blur(self.outline.strip.log_light, 1.5))[:, self._between(0.02, 0.45)]
        front = front - front.mean(0)
        return float((front * front[::-1]).sum() / ((front**2).sum() + 1e-9))

    @cached_property
    def head_shade(self) -> float:
        """How much darker the head and yolk are than the tail."""
        darkness = self._body(self.outline.strip.darkness)
        front, rear = darkness[:, self._between(0, 0.3)], darkness[:, self._between(0.45, 1)]
        return float(np.log((front.mean() + 0.02) / (rear.mean() + 0.02)))

    @cached_property
    def texture(self) -> float:
        """How much the front of the body changes along its length, as a rim or a hair does not."""
        front = self._body(blur(self.outline.strip.log_light, 1.0))[:, self._between(0.02, 0.35)]
        front = front - front.mean(0)
        return float(
            ((front - front.mean(1, keepdims=True)) ** 2).sum() / ((front**2).sum() + 1e-9)
        )

    @property
    def quality(self) -> float:
        return self.support * np.exp(-((self.misfit / 0.3) ** 2)) * min(1, self.texture / 0.5)

    @cached_property
    def _along(self) -> Array:
        return self.outline.along[0] + _ALONG

    @cached_property
    def _edges(self) -> tuple[Array, Array]:
        outline = self.outline
        upper, lower = (
            np.interp(self._along, outline.along, e) for e in (outline.upper, outline.lower)
        )
        return upper, lower

    @cached_property
    def _depth(self) -> Array:
        return self._edges[1] - self._edges[0]

    @cached_property
    def _grid(self) -> tuple[Array, Array]:
        across = self._edges[0] + _ACROSS[:, None] * self._depth
        return np.broadcast_to(self._along, across.shape), across

    def _body(self, plane: Plane) -> Plane:
        """Resample part of a strip so that the larva fills it from edge to edge."""
        along, across = self._grid
        return sample(plane, np.stack([across - ACROSS[0], along - ALONG[0]], axis=-1) * UNIT)

    def _between(self, first: float, last: float) -> slice:
        last = min(last, np.ptp(self.outline.along))
        start = round(first * (len(_ALONG) - 1))
        return slice(start, max(start + 6, round(last * (len(_ALONG) - 1))))

    def _roughness(self, edge: Array) -> float:
        span = self._between(0.07, 0.6)
        points = self.outline.strip.place(self._along[span], edge[span])
        basis = np.vander(_ALONG[span], 4)
        residual = points - basis @ np.linalg.lstsq(basis, points, rcond=None)[0]
        return float(np.sqrt((residual**2).sum(1).mean()) / self.outline.strip.length + 5e-4)
