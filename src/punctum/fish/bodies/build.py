"""The shape of a simulated larva: straight, one unit long, snout at 0, and belly toward +y."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from punctum.fish.planes import Plane
from punctum.fish.registration.axis import Array

PIXELS = 256
"""Pixels of a drawing in one body length."""
X = (np.arange(-8, 280) / PIXELS).astype(np.float32)
Y = (np.arange(-40, 64) / PIXELS).astype(np.float32)[:, None]

_PLACES = [0, 0.008, 0.035, 0.08, 0.13, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 0.98, 1]
_HALF_DEPTHS = np.array([0, 20, 44, 60, 60, 49, 43, 40, 34, 26, 14, 6, 2]) / 1000
_HALF_WIDTHS = np.array([0, 22, 42, 56, 56, 44, 30, 23, 18, 13, 8, 4, 2]) / 1000


@dataclass(frozen=True)
class Part:
    """A rounded organ as the camera sees it: its middle and half its depth, at each of ``X``."""

    middle: Array
    half: Array

    @cached_property
    def _inset(self) -> Plane:
        return self.half.astype(np.float32) - np.abs(Y - self.middle.astype(np.float32))

    @cached_property
    def cover(self) -> Plane:
        """1 on the organ, and 0 off it."""
        return np.asarray(np.clip(self._inset * PIXELS + 0.5, 0, 1) * (self.half > 0))

    @cached_property
    def thickness(self) -> Plane:
        """1 along the middle, falling to 0 at the edge."""
        share = np.maximum(self._inset, 0) / np.maximum(self.half, 1e-6).astype(np.float32)
        return np.asarray(np.sqrt(share * np.abs(2 - share)))

    @property
    def centre(self) -> Array:
        """The (y, x) of the organ's middle."""
        return np.array([self.middle @ self.half, X @ self.half]) / self.half.sum()


@dataclass(frozen=True)
class Build:
    """``age`` runs from 0 at two days to 1 at six. ``roll`` is in radians from a side view."""

    age: float
    roll: float
    dead: bool
    body: Part
    throat: Part
    yolk: Part
    gut: Part
    eyes: tuple[Part, Part]
    bladder: Part
    oedema: Part
    fin: Part

    @classmethod
    def draw(cls, rng: np.random.Generator, roll: float = 0.0, dead: bool = False) -> Self:
        """Draw a larva's proportions at random."""
        between, age = rng.uniform, rng.random()
        cos, sin = np.cos(roll), np.sin(roll)

        def by_age(young: float, old: float, scatter: float) -> float:
            return young + age * (old - young) + between(-scatter, scatter)

        def oval(y: float, x: float, height: float, width: float, side: float = 0.0) -> Part:
            half = height * np.sqrt(np.maximum(1 - ((X - x) / width) ** 2, 0))
            return Part(y * cos + side * sin + rng.normal(0, 0.12) * (X - x) * cos, half)

        stunted = rng.random() < 0.2 or dead
        stout = between(1.05, 1.5) if stunted else between(0.82, 1.2)
        swell = stout * np.interp(X, np.linspace(0, 1, 6), rng.lognormal(0, 0.09, 6))
        if dead:
            swell *= np.interp(X, np.linspace(0, 1, 25), rng.lognormal(0, 0.17, 25))
        head = between(0.85, 1.15) * stout**0.5
        # Some snouts are blunter than others, and some tails end before they have tapered.
        brow, stump = 0.08 * head * between(0.6, 1.15), 1 - 0.1 * rng.random() ** 3
        places = np.interp(
            _PLACES, [0, 0.08, 0.2, 0.6, 0.9, 1], [0, brow, 0.2 * head, 0.6, 1.8 - 0.9 * stump, 1]
        )
        deep, wide = (np.interp(X, places, h, 0, 0) * swell for h in (_HALF_DEPTHS, _HALF_WIDTHS))
        droop = by_age(0.048, 0.025, 0.035) * np.clip(1 - X / (0.24 * head), 0, 1) ** 1.7
        flick = rng.normal(0, 0.005) * np.clip((X - 0.93) / 0.07, 0, 2) ** 2
        body = Part((droop + flick) * cos, np.hypot(deep * cos, wide * sin))

        yolk_x, yolk_half = by_age(0.245, 0.27, 0.025) * head, by_age(0.068, 0.032, 0.016) * stout
        yolk_y = yolk_half * between(0.75, 1) + by_age(0.008, 0.027, 0.008) * stout
        yolk = oval(yolk_y, yolk_x, yolk_half, by_age(0.085, 0.095, 0.02) * stout**0.6)
        vent = between(0.48, 0.62) * stout**0.35
        girth = [max(yolk_half * between(0.4, 0.95), 0.02), by_age(0.02, 0.01, 0.007) * stout]
        tube = np.interp(X, [yolk_x, yolk_x + between(0.1, 0.25), vent], [*girth, girth[1] * 0.8])
        tube *= np.sqrt(np.clip((vent - X) / between(0.015, 0.1), 0, 1)) * (yolk_x < X)
        gut = Part((deep * between(0.5, 0.95) + tube * 0.8) * cos, tube)

        eye_x, radius = by_age(0.062, 0.07, 0.018) * head, by_age(0.036, 0.04, 0.007) * head
        eye_y = float(np.interp(eye_x, X, droop)) + by_age(0.018, 0.002, 0.01)
        near, far = (
            oval(eye_y, eye_x, radius * (1 - 0.35 * sin**2), radius * between(1, 1.15), side)
            for side in np.array([1, -1]) * between(0.028, 0.042) * stout
        )
        jaw = by_age(0.05, 0.1, 0.015) * head
        throat = oval(by_age(0.05, 0.042, 0.012) * stout, 0.205 * head - jaw * 0.8, 0.034, jaw)
        inflated = age > 0.5 and rng.random() < 0.6
        bladder = oval(0.018, yolk_x, between(0.016, 0.03) * inflated, between(0.035, 0.055))
        sac = between(0.03, 0.13 if stunted else 0.05) * (rng.random() < (0.7 if stunted else 0.2))
        oedema = oval(0.05 + sac * 0.7, between(0.11, 0.2) + sac * between(0, 1), sac, sac + 1e-6)
        fold = np.interp(
            X, [0.3, 0.55, 0.85, 1], [0.03, *between(0.8, 1.2, 3) * [0.06, 0.04, 0.04]]
        )
        fold *= np.sqrt(np.clip((between(1.02, 1.07) - X) / 0.04, 0, 1)) * (X > 0.3)
        fin = Part(body.middle, fold * abs(cos))
        return cls(age, roll, dead, body, throat, yolk, gut, (near, far), bladder, oedema, fin)

    @cached_property
    def edges(self) -> tuple[Array, Array]:
        """The back and the belly from snout to tail, as (y, x). Fins and oedema are left out."""
        parts = [self.body, self.throat, self.yolk, self.gut, *self.eyes]
        back = np.min([np.where(p.half > 0, p.middle - p.half, 1) for p in parts], axis=0)
        belly = np.max([np.where(p.half > 0, p.middle + p.half, -1) for p in parts], axis=0)
        on_body = self.body.half > 0
        return np.c_[back, X][on_body], np.c_[belly, X][on_body]

    def on_skin(self, x: Array, around: Array) -> Array:
        """Return the (y, x) of places at angles round the body: 0 on the back, pi on the belly."""
        middle, half = np.interp(x, X, self.body.middle), np.interp(x, X, self.body.half)
        return np.stack(np.broadcast_arrays(middle - half * np.cos(around + self.roll), x), -1)

    def inside(self, x: Array, across: Array | float) -> Array:
        """Return the (y, x) of places midway between the flanks: -1 the back, and +1 the belly."""
        middle, half = np.interp(x, X, self.body.middle), np.interp(x, X, self.body.half)
        return np.stack(np.broadcast_arrays(middle + half * np.cos(self.roll) * across, x), -1)
