"""The two ends of a larva, which run across a strip's columns and so need tracing of their own."""

import numpy as np

from punctum.fish.planes import Plane
from punctum.fish.registration.axis import Array
from punctum.fish.registration.markov import mean_path
from punctum.fish.registration.sides import SHARPNESS, edge_strength
from punctum.fish.registration.strip import UNIT, Strip, read

# Lengths are in body lengths.
_THINNEST = 0.018  # Anything thinner at the end of the tail is a hair.
_TIP_SOFTNESS = 0.05
_HEAD = 0.06  # The front of the head is traced by rays from this far behind it.
_RAYS = np.linspace(-np.pi / 2, np.pi / 2, 33)
_RADII = np.arange(0, 0.14, 1 / UNIT)
_SNOUT_SOFTNESS = 0.016  # The snout is the middle of whatever lies this close to the very front.


def with_tip(strip: Strip, along: Array, upper: Array, lower: Array) -> tuple[Array, ...]:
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


def with_front(solid: Plane, along: Array, upper: Array, lower: Array) -> tuple[Array, ...]:
    """Round off the head, and end it in the snout."""
    hub = along[0] + _HEAD
    across, front = _trace_front(solid, hub, *(np.interp(hub, along, e) for e in (upper, lower)))
    weights = np.exp((front.min() - front) / _SNOUT_SOFTNESS) * np.cos(_RAYS)
    snout = np.average(across, weights=weights)
    head = front.min() + (hub - front.min()) * np.linspace(0, 1, 9)[1:-1] ** 1.5
    # Each column of the head reaches out to the outermost ray that passes it.
    rays = np.arange(len(_RAYS))
    top, bottom = (
        np.interp(-head, -np.minimum.accumulate(front[side]), across[side])
        for side in (rays[: front.argmin() + 1], rays[front.argmin() :][::-1])
    )
    body = along >= hub
    return (
        np.r_[front.min(), head, along[body]],
        np.r_[snout, np.minimum(top, snout), upper[body]],
        np.r_[snout, np.maximum(bottom, snout), lower[body]],
    )


def _trace_front(solid: Plane, hub: float, top: float, bottom: float) -> tuple[Array, Array]:
    """Return the across and the along at which each ray leaves the head."""
    middle, half = (top + bottom) / 2, (bottom - top) / 2
    down, forward = np.sin(_RAYS), np.cos(_RAYS)
    inward = _RADII[::-1, None]
    strength = edge_strength(read(solid, hub - inward * forward, middle + inward * down))[::-1].T
    usual = np.hypot(half * down, (_HEAD + 0.005) * forward)
    leeway = 0.004 + 0.016 * forward
    misfit = np.minimum(((_RADII - usual[:, None]) / leeway[:, None]) ** 2 / 2, 20)
    moves = np.exp(-np.abs(_RADII[:, None] - _RADII) * UNIT)
    radii = mean_path(np.exp(SHARPNESS * strength - misfit), moves, _RADII)
    return middle + radii * down, hub - radii * forward
