"""The outline of a larva in a strip: both edges at once, and then the front of the head."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from punctum.fish.planes import Plane, blur, sample
from punctum.fish.registration.axis import Array, Axis, fit_axis
from punctum.fish.registration.mapping import KNOTS
from punctum.fish.registration.markov import mean_path, pair_posterior
from punctum.fish.registration.strip import ACROSS, ALONG, UNIT, Strip, read

# Body depth along a larva, both in body lengths.
_USUAL_DEPTH = {0: 0.04, 0.03: 0.1, 0.1: 0.135, 0.22: 0.16, 0.3: 0.135, 0.4: 0.1, 0.55: 0.078,
                0.7: 0.056, 0.85: 0.038, 0.96: 0.022, 1: 0.016}  # fmt: skip

_STRIDE = 3
_ROWS = np.abs(ACROSS) <= 0.145
_ACROSS, _ALONG = ACROSS[_ROWS], ALONG[::_STRIDE]
_SHARPNESS = 5.0  # Log-likelihood of one column of perfect edge.
_BARE_HEAD = 0.3
_BARE = 0.45  # The sum of both edges' strengths at which body and water are equally likely.
_WATER_COST = 0.04  # Of each pixel of clear water inside the outline, which is what a wall holds.
_SMOOTH_COST = 0.05
_FLESH_GAIN = 0.02
_DEPTH_SPREAD = 0.3
_TAIL_FADE = 0.6
_TIP_SOFTNESS = 0.05
_THINNEST = 0.02
_EYE_WEIGHT = 25
_HEAD = 0.06  # The front of the head is traced by rays from this far behind it.
_RAYS = np.linspace(-np.pi / 2, np.pi / 2, 33)
_RADII = np.arange(0, 0.14, 1 / UNIT)
_SNOUT_SOFTNESS = 0.016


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
    darkness = _without_lines(strip.darkness)
    trunk = np.ix_(np.abs(ACROSS) < 0.035, (ALONG > 0.4) & (ALONG < 0.7))
    contrast = max(float(np.percentile(darkness[trunk], 60)), 0.05)
    contrast = min(contrast, float(np.sqrt(0.3 * contrast)))
    texture = _texture(strip.log_light)
    texture = np.tanh(texture / max(0.5 * float(np.median(texture[trunk])), 1e-6))
    fading = np.interp(ALONG, [0.6, 1], [1, _TAIL_FADE]).astype(np.float32)
    solid = np.tanh(darkness / (0.7 * contrast * fading))
    along, upper, lower, *support = _trace_sides(strip, solid, texture)
    along, upper, lower = _with_front(solid, *_with_tip(strip, along, upper, lower))
    return Outline(strip, along, upper, lower, np.array(support), contrast)


def _without_lines(darkness: Plane) -> Plane:
    """Fade hairs and glass walls: thin lines with clear water, and no pigment, beside them."""
    joined = cv2.morphologyEx(darkness, cv2.MORPH_CLOSE, np.ones((5, 13), dtype=np.uint8))
    broad = cv2.morphologyEx(joined, cv2.MORPH_OPEN, np.ones((5, 1), dtype=np.uint8))
    return np.minimum((darkness + joined) / 2, 1.5 * broad + 0.3 * darkness)


def _texture(log_light: Plane) -> Plane:
    """The gradient in the direction in which it is least. Water, rims and walls have none."""
    dy, dx = np.gradient(log_light)
    yy, xx, yx = (blur(a * b, 3, 1) for a, b in ((dy, dy), (dx, dx), (dy, dx)))
    return np.sqrt(np.maximum(yy + xx - np.hypot(yy - xx, 2 * yx), 0))


def _trace_sides(strip: Strip, solid: Plane, texture: Plane) -> list[Array]:
    """Return the columns that the body covers, both its edges there, and their strengths."""
    upper, lower = _edge_strength(solid), _edge_strength(solid[::-1])[::-1]
    flesh = _FLESH_GAIN * solid * texture - _WATER_COST * np.exp(-solid / 0.15)
    flesh -= (
        np.interp(ALONG, [0.05, 0.2], [_SMOOTH_COST, 0]).astype(np.float32) * (1 - texture) ** 2
    )
    upper, lower, flesh = (blur(a, 1.5, 0.01)[_ROWS, ::_STRIDE].T for a in (upper, lower, flesh))
    filled = np.cumsum(flesh, axis=1)
    bare = np.interp(_ALONG, [0.2, 0.4], [_BARE_HEAD, _BARE]).astype(np.float32)[:, None]
    upper_odds = np.exp(_SHARPNESS * (_credit(upper) - filled))
    lower_odds = np.exp(_SHARPNESS * (_credit(lower) + filled - bare))
    odds = _shape_prior() * upper_odds[:, :, None] * lower_odds[:, None]
    middle = int(np.searchsorted(_ALONG, 0.3))
    present, on_upper, on_lower = pair_posterior(
        odds, _moves(), _beginnings(strip), _endings(strip.seen), middle
    )
    step = _STRIDE / UNIT
    first = _ALONG[middle] - (present[:middle].sum() + 0.5) * step
    last = _ALONG[middle] + (present[middle:].sum() - 0.5) * step
    along = np.linspace(first, last, 101)
    edges = [on_upper @ _ACROSS, on_lower @ _ACROSS]
    strengths = [(on_upper * upper).sum(1), (on_lower * lower).sum(1)]
    return [along, *(np.interp(along, _ALONG, values) for values in edges + strengths)]


def _beginnings(strip: Strip) -> Array:
    """How plausible it is that the snout is in each column: it lies a little before an eye."""
    spots = strip.spots[np.ix_(np.abs(ACROSS) < 0.1, ALONG < 0.45)].max(0)
    behind = _ALONG + np.linspace(0.02, 0.09, 8)[:, None]
    eye = np.interp(behind, ALONG[: len(spots)], spots).max(0)
    return np.asarray(np.exp(_EYE_WEIGHT * (eye / (spots.max() + 1e-12) - 1)))


def _endings(seen: Plane) -> Array:
    """How plausible it is that the body ends at each column and pair of rows."""
    tapered = np.exp(-np.minimum((np.abs(_ACROSS[None] - _ACROSS[:, None]) / 0.025) ** 2, 40))
    hidden = 1 - seen[np.abs(ACROSS) < 0.02, ::_STRIDE].max(0)
    return np.asarray(tapered + hidden[:, None, None])


def _with_tip(strip: Strip, along: Array, upper: Array, lower: Array) -> tuple[Array, ...]:
    """End the tail where its darkness drops, which leaves out the fin and any hair beyond."""
    centre = (upper + lower) / 2
    end = min(along[-1], along[lower - upper > _THINNEST].max(initial=0.5) + 0.01)
    if read(strip.seen, end + 0.01, centre[-1]) < 0.5:
        return along, upper, lower
    columns = end + np.arange(-0.13, 0.06, 1 / UNIT)
    rows = np.interp(columns, along, centre) + np.linspace(-0.012, 0.012, 7)[:, None]
    shade = np.sqrt((read(strip.darkness, columns, rows) ** 2).mean(0))
    shade = np.tanh(shade / max(float(np.median(shade[columns < end - 0.03])), 0.02))
    ramp = np.arange(1, 9) / 36
    drop = np.convolve(shade, np.r_[-ramp, 0, ramp[::-1]], "valid")
    places = columns[len(ramp) : -len(ramp)]
    weights = np.exp((drop - drop.max()) / _TIP_SOFTNESS - ((places - end) / 0.04) ** 2 / 2)
    trimmed = np.linspace(along[0], np.average(places, weights=weights), len(along))
    return trimmed, np.interp(trimmed, along, upper), np.interp(trimmed, along, lower)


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


def _credit(strength: Plane) -> Plane:
    """Level off, so that a crisp wall earns little more than the larva's own softer edge."""
    return np.tanh(strength / 0.8)


def _edge_strength(solid: Plane) -> Plane:
    """Dark just below each pixel, less dark above it, both close by and a little further out."""
    kernel = np.array([-0.08] * 5 + [-0.25, -0.35, 0, 0.6, 0.4], dtype=np.float32)[:, None]
    return np.asarray(cv2.filter2D(solid, -1, kernel, anchor=(0, 7)))


@cache
def _shape_prior() -> Plane:
    """For each column and pair of edge rows, how plausible that depth and centre are."""
    depth = _ACROSS[None] - _ACROSS[:, None]
    centre = (_ACROSS[None] + _ACROSS[:, None]) / 2
    usual = usual_depth(np.maximum(_ALONG, 0.02))[:, None, None]
    misfit = np.log((np.maximum(depth, 0) + 0.01) / (usual + 0.01)) / _DEPTH_SPREAD
    # The snout may lie well away from where it was supposed, so the head's depth counts for less.
    weight = np.where(misfit < 0, 1, np.interp(_ALONG, [0.05, 0.15], [0.3, 1])[:, None, None])
    prior = np.exp(-weight * misfit**2 / 2 - (centre / 0.1) ** 2 / 2) + 1e-6
    return np.asarray(prior * (depth > 0), dtype=np.float32)


@cache
def _moves() -> Plane:
    """For each column, the chance that an edge steps from one row to another."""
    steps = np.abs(_ACROSS[None] - _ACROSS[:, None]) * UNIT
    freedom = np.interp(_ALONG, [0.05, 0.15, 0.35, 0.5], [2.6, 1.8, 1.8, 0.9])[:, None, None]
    moves = np.exp(-np.minimum((steps / freedom) ** 1.5, 100))
    return np.asarray(moves / moves.sum(2).max(1)[:, None, None])
