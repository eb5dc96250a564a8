"""The outline of a larva in a strip: both edges at once, and then the front of the head."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from punctum.fish.planes import Plane, blur, sample
from punctum.fish.registration.axis import Array, Axis, fit_axis
from punctum.fish.registration.mapping import KNOTS
from punctum.fish.registration.markov import mean_path, pair_posterior
from punctum.fish.registration.strip import ACROSS, ALONG, UNIT, Strip

# Body depth along a larva, both in body lengths.
_USUAL_DEPTH = {0: 0.04, 0.03: 0.1, 0.1: 0.135, 0.22: 0.16, 0.3: 0.135, 0.4: 0.1, 0.55: 0.078,
                0.7: 0.056, 0.85: 0.038, 0.96: 0.022, 1: 0.016}  # fmt: skip

_STRIDE = 2
_ROWS = np.abs(ACROSS) <= 0.16
_ACROSS, _ALONG = ACROSS[_ROWS], ALONG[::_STRIDE]
_SHARPNESS = 4.0  # Log-likelihood of one column of perfect edge.
_BARE = 0.5  # The sum of both edges' strengths at which body and water are equally likely.
_WATER_COST = 0.06  # Of each pixel of clear water inside the outline, which is what a wall holds.
_FLESH_GAIN = 0.01
_DEPTH_SPREAD = 0.3
_TAIL_FADE = 0.6
_HEAD = 0.06  # The front of the head is traced by rays from this far behind it.
_RAYS = np.linspace(-np.pi / 2, np.pi / 2, 33)
_RADII = np.arange(0, 0.14, 1 / UNIT)
_SNOUT_SOFTNESS = 0.008


@dataclass(frozen=True)
class Outline:
    """The edges of a larva, from snout to tail, in body lengths within ``strip``.

    ``support`` says how clear each of the two edges is in each column, from 0 to 1.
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


def usual_depth(along: Array) -> Array:
    """Return the depth of a typical larva, in body lengths."""
    return np.interp(along, list(_USUAL_DEPTH), list(_USUAL_DEPTH.values()))


def trace_outline(strip: Strip) -> Outline:
    """Find the likeliest larva that runs roughly along the strip."""
    trunk = strip.darkness[np.abs(ACROSS) < 0.04][:, (ALONG > 0.4) & (ALONG < 0.7)]
    contrast = max(float(np.percentile(trunk, 70)), 0.05)
    fading = np.interp(ALONG, [0.6, 1], [1, _TAIL_FADE]).astype(np.float32)
    solid = np.tanh(strip.darkness / (0.7 * contrast * fading))
    along, upper, lower, *support = _trace_sides(solid)
    along, upper, lower = _with_front(solid, along, upper, lower)
    return Outline(strip, along, upper, lower, np.array(support), contrast)


def _trace_sides(solid: Plane) -> list[Array]:
    """Return the columns that the body covers, both its edges there, and their strengths."""
    upper, lower = _edge_strength(solid), _edge_strength(solid[::-1])[::-1]
    upper, lower, solid = (blur(a, 1, 0.01)[_ROWS, ::_STRIDE].T for a in (upper, lower, solid))
    filled = np.cumsum(_FLESH_GAIN * solid - _WATER_COST * np.exp(-solid / 0.15), axis=1)
    upper_odds, lower_odds = (
        np.exp(_SHARPNESS * e) for e in (upper - filled, lower + filled - _BARE)
    )
    odds = _shape_prior() * upper_odds[:, :, None] * lower_odds[:, None]
    middle = int(np.searchsorted(_ALONG, 0.3))
    present, on_upper, on_lower = pair_posterior(odds, _moves(), middle)
    step = _STRIDE / UNIT
    first = _ALONG[middle] - (present[:middle].sum() + 0.5) * step
    last = _ALONG[middle] + (present[middle:].sum() - 0.5) * step
    along = np.linspace(first, last, 101)
    edges = [on_upper @ _ACROSS, on_lower @ _ACROSS]
    strengths = [(on_upper * upper).sum(1), (on_lower * lower).sum(1)]
    return [along, *(np.interp(along, _ALONG, values) for values in edges + strengths)]


def _with_front(solid: Plane, along: Array, upper: Array, lower: Array) -> tuple[Array, ...]:
    """Round off the head, whose front edge runs across the columns, and end it in the snout."""
    hub = along[0] + _HEAD
    top, bottom = (np.interp(hub, along, edge) for edge in (upper, lower))
    middle, half = (top + bottom) / 2, (bottom - top) / 2
    directions = np.column_stack([np.sin(_RAYS), -np.cos(_RAYS)])
    rays = (middle - ACROSS[0], hub - ALONG[0]) + _RADII[::-1, None, None] * directions
    strength = _edge_strength(sample(solid, rays * UNIT))[::-1].T
    usual = np.hypot(half * directions[:, 0], (_HEAD + 0.005) * directions[:, 1])
    leeway = 0.004 + 0.016 * np.cos(_RAYS)
    misfit = np.minimum(((_RADII - usual[:, None]) / leeway[:, None]) ** 2 / 2, 20)
    moves = np.exp(-np.abs(_RADII[:, None] - _RADII) * UNIT)
    radii = mean_path(np.exp(_SHARPNESS * strength - misfit), moves, _RADII)
    across, front = ((middle, hub) + radii[:, None] * directions).T
    weights = np.exp((front.min() - front) / _SNOUT_SOFTNESS) * np.cos(_RAYS)
    snout = np.average(across, weights=weights)
    head = front.min() + (hub - front.min()) * np.linspace(0, 1, 9)[1:-1] ** 1.5
    # Each column of the head reaches out to the furthest ray that passes it.
    halves = (
        slice(None, front.argmin() + 1),
        slice(None, front.argmin() - 1 if front.argmin() else None, -1),
    )
    top, bottom = (
        np.interp(-head, -np.minimum.accumulate(front[side]), across[side]) for side in halves
    )
    body = along >= hub
    return (
        np.r_[front.min(), head, along[body]],
        np.r_[snout, np.minimum(top, snout), upper[body]],
        np.r_[snout, np.maximum(bottom, snout), lower[body]],
    )


def _edge_strength(solid: Plane) -> Plane:
    """Dark just below each pixel, less dark above it, both close by and a little further out."""
    kernel = np.array([-0.08] * 5 + [-0.25, -0.35, 0, 0.6, 0.4], dtype=np.float32)[:, None]
    return np.asarray(cv2.filter2D(solid, -1, kernel, anchor=(0, 7)))


@cache
def _shape_prior() -> Plane:
    """For each column and pair of edge rows, how plausible that depth and centre are."""
    depth = _ACROSS[None] - _ACROSS[:, None]
    centre = (_ACROSS[None] + _ACROSS[:, None]) / 2
    usual = usual_depth(np.maximum(_ALONG, 0))[:, None, None]
    misfit = np.log((np.maximum(depth, 0) + 0.02) / (usual + 0.02)) / _DEPTH_SPREAD
    # The snout may lie well away from where it was supposed, so the head's depth counts for less.
    weight = np.interp(_ALONG, [0.05, 0.15], [0.3, 1])[:, None, None]
    prior = np.exp(-weight * misfit**2 / 2 - (centre / 0.1) ** 2 / 2) + 1e-6
    return np.asarray(prior * (depth > 0), dtype=np.float32)


@cache
def _moves() -> Plane:
    """For each column, the chance that an edge steps from one row to another."""
    steps = np.abs(_ACROSS[None] - _ACROSS[:, None]) * UNIT
    freedom = np.interp(_ALONG, [0.05, 0.15, 0.35, 0.5], [1.5, 0.9, 0.9, 0.5])[:, None, None]
    moves = np.exp(-np.minimum(steps / freedom, 20))
    return np.asarray(moves / moves.sum(2).max(1)[:, None, None], dtype=np.float32)
