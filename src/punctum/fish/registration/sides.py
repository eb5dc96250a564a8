"""Both edges of a larva in a strip, traced together so that its depth stays plausible."""

from functools import cache

import cv2
import numpy as np

from punctum.fish.planes import Plane, blur
from punctum.fish.registration.axis import Array
from punctum.fish.registration.markov import pair_posterior
from punctum.fish.registration.strip import ACROSS, ALONG, UNIT, Strip

SHARPNESS = 5.0
"""The log-likelihood of one step of perfect edge."""

# Body depth along a larva, both in body lengths.
_USUAL_DEPTH = {0: 0.04, 0.03: 0.1, 0.1: 0.135, 0.22: 0.16, 0.3: 0.135, 0.4: 0.1, 0.55: 0.078,
                0.7: 0.056, 0.85: 0.038, 0.96: 0.022, 1: 0.016}  # fmt: skip
_DEPTH_SPREAD = 0.3  # Of its logarithm.

_STRIDE = 3
_ROWS = np.abs(ACROSS) <= 0.145
_ACROSS, _ALONG = ACROSS[_ROWS], ALONG[::_STRIDE]
# The sum of both edges' strengths at which body and water are equally likely.
_BARE_HEAD, _BARE = 0.3, 0.45
# What each pixel within the outline earns, in the units of edge strength.
_FLESH_GAIN = 0.02
_WATER_COST = 0.04
_SMOOTH_COST = 0.05  # In the head alone, since an unpigmented trunk is smooth too.
_EYE_WEIGHT = 25  # The log-likelihood of an eye behind the snout.


def usual_depth(along: Array) -> Array:
    """Return the depth of a typical larva, in body lengths."""
    return np.interp(along, list(_USUAL_DEPTH), list(_USUAL_DEPTH.values()))


def trace_sides(strip: Strip, solid: Plane, texture: Plane) -> list[Array]:
    """Return the columns that the body covers, both its edges there, and their strengths."""
    upper, lower = edge_strength(solid), edge_strength(solid[::-1])[::-1]
    flesh = _FLESH_GAIN * solid * texture - _WATER_COST * np.exp(-solid / 0.15)
    flesh -= (
        np.interp(ALONG, [0.05, 0.2], [_SMOOTH_COST, 0]).astype(np.float32) * (1 - texture) ** 2
    )
    upper, lower, flesh = (blur(a, 1.5, 0.01)[_ROWS, ::_STRIDE].T for a in (upper, lower, flesh))
    filled = np.cumsum(flesh, axis=1)
    bare = np.interp(_ALONG, [0.2, 0.4], [_BARE_HEAD, _BARE]).astype(np.float32)[:, None]
    upper_odds = np.exp(SHARPNESS * (_credit(upper) - filled))
    lower_odds = np.exp(SHARPNESS * (_credit(lower) + filled - bare))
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


def edge_strength(solid: Plane) -> Plane:
    """Dark just below each pixel, less dark above it, both close by and a little further out."""
    kernel = np.array([-0.08] * 5 + [-0.25, -0.35, 0, 0.6, 0.4], dtype=np.float32)[:, None]
    return np.asarray(cv2.filter2D(solid, -1, kernel, anchor=(0, 7)))


def _credit(strength: Plane) -> Plane:
    """Level off, so that a crisp wall earns little more than the larva's own softer edge."""
    return np.tanh(strength / 0.8)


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
def _moves() -> Array:
    """For each column, the chance that an edge steps from one row to another."""
    steps = np.abs(_ACROSS[None] - _ACROSS[:, None]) * UNIT
    freedom = np.interp(_ALONG, [0.05, 0.15, 0.35, 0.5], [2.6, 1.8, 1.8, 0.9])[:, None, None]
    moves = np.exp(-np.minimum((steps / freedom) ** 1.5, 100))
    return np.asarray(moves / moves.sum(2).max(1)[:, None, None])
