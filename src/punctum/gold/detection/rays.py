"""Measure spots along rays from their centres."""

import cv2
import numpy as np
from numpy.typing import NDArray

from punctum.stats.robust import SD_PER_MAD

from .peaks import RIDGE_PENALTY, SIGMA

N_RAYS = 16
RADIUS_STEP = 0.1
RADII = np.arange(11, dtype=np.float32) * np.float32(RADIUS_STEP)  # in diameters
CORE, RIM, SURROUND = slice(0, 3), slice(2, 8), slice(6, 10)
CLEAR_RAY = 3 * N_RAYS // 4 - 1  # counting from the darkest
SHADED_RAYS = slice(1, 3)
USUAL_SOFTNESS = 0.17  # the blur of a particle's edge, in diameters
FLAT = 1e-5
MIN_NOISE = 2e-4
TINY = 1e-4
CHUNK = 512  # spots measured at once, which keeps their samples in the processor's cache

SPOT = np.dtype(
    [
        ("yx", np.float64, 2),
        ("response", np.float32),  # as in `peaks.dark_places`
        ("pinch", np.float32),  # the lesser curvature of the optical density: none on a ridge
        ("signal", np.float32),  # the response over the noise of the background
        ("contrast", np.float32),  # optical density over that of the surroundings
        ("freedom", np.float32),  # the share of that contrast on the most shaded side
        ("asymmetry", np.float32),  # departure from a round shape, over the contrast
        ("size", np.float32),  # diameter at half depth
        ("edge", np.float32),  # radial distance from a quarter to three quarters of the depth
        ("core", np.float32),  # transmission at the centre
        ("ground", np.float32),  # transmission on the clearer side of the surroundings
        ("pull", np.float32, 2),  # the step towards a better centre
        ("likeness", np.float32),  # to the image's typical particle, once that is known
        ("crowded", np.bool_),  # it owes that likeness to its neighbours being painted out
    ]
)

_ANGLES = np.arange(N_RAYS) * 2 * np.pi / N_RAYS
_DIRECTIONS = np.array([np.sin(_ANGLES), np.cos(_ANGLES)], np.float32)
_OFFSETS = np.array([np.outer(RADII, direction).ravel() for direction in _DIRECTIONS])


def _filters() -> NDArray[np.float32]:
    """Return weights that turn ray samples into the Hessian's three parts and a centring step."""
    r = RADII / SIGMA
    bell = r * np.exp(-(r**2) / 2) * RADIUS_STEP / SIGMA / N_RAYS
    mean = bell * (r**2 / 2 - 1)
    mean -= bell * mean.sum() / bell.sum()  # an even background must give nothing
    pull = bell * r * (4 - r**2)
    pull -= bell * r * (pull @ r) / (bell * r @ r)  # nor must a sloping one
    edge_slope = np.exp(-(((RADII - 0.5) / USUAL_SOFTNESS) ** 2) / 2)
    pull *= -2 * edge_slope.sum() * RADIUS_STEP / (N_RAYS * pull @ edge_slope)
    parts = [
        (mean, np.ones(N_RAYS)),
        *((bell * r**2 / 2, wave(2 * _ANGLES)) for wave in (np.cos, np.sin)),
        *((pull, direction) for direction in _DIRECTIONS),
    ]
    return np.array([np.outer(*part).ravel() for part in parts], np.float32).T


_FILTERS = _filters()


def chunks(count: int) -> list[slice]:
    """Return slices that cover that many spots, a few hundred at a time."""
    return [slice(start, start + CHUNK) for start in range(0, count, CHUNK)]


def sample_rays(beam: NDArray, yx: NDArray, diameter: float | NDArray) -> NDArray[np.float32]:
    """Return the values around a chunk of places, as (place, radius, ray).

    Where a ray leaves the image, the opposite ray stands in for it.
    """
    scale = np.asarray(diameter, np.float32).reshape(-1, 1)
    centres = yx.astype(np.float32)
    y, x = (centres[:, axis, None] + scale * _OFFSETS[axis] for axis in (0, 1))
    middle = (np.array(beam.shape, np.float32) - 1) / 2
    cut = np.flatnonzero((np.abs(centres - middle) > middle - scale).any(axis=1))
    if cut.size:
        outside = (abs(y[cut] - middle[0]) > middle[0]) | (abs(x[cut] - middle[1]) > middle[1])
        y[cut] = np.where(outside, 2 * centres[cut, :1] - y[cut], y[cut])
        x[cut] = np.where(outside, 2 * centres[cut, 1:] - x[cut], x[cut])
    samples = cv2.remap(beam, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return samples.reshape(len(yx), len(RADII), N_RAYS)


def background_noise(beam: NDArray, yx: NDArray, diameter: float) -> float:
    """Return the robust spread of the curvature at given places. Blank padding does not count.

    Like a spot's signal, it is the geometric mean of the values before and after the logarithm:
    alone, one makes too little of gold in stain and the other too much of noise in stain.
    """
    curvatures = np.zeros((2, len(yx)), np.float32)
    for rows in chunks(len(yx)):
        samples = sample_rays(beam, yx[rows], diameter).reshape(-1, len(_FILTERS))
        curvatures[:, rows] = samples @ _FILTERS[:, 0], np.log(samples) @ _FILTERS[:, 0]
    sizes = np.abs(curvatures[:, np.abs(curvatures[0]) > FLAT])
    spread = SD_PER_MAD * np.sqrt(np.median(sizes, axis=1).prod()) if sizes.size else 0.0
    return max(float(spread), MIN_NOISE)


def measure_at(beam: NDArray, yx: NDArray, diameter: float | NDArray, noise: float) -> NDArray:
    """Return a `SPOT` record for each place, on rays scaled to one diameter or to one each."""
    spots = np.zeros(len(yx), SPOT)
    for rows in chunks(len(yx)):
        scale = diameter[rows] if isinstance(diameter, np.ndarray) else diameter
        spots[rows] = measure(sample_rays(beam, yx[rows], scale), yx[rows], scale, noise)
    return spots


def measure(samples: NDArray, yx: NDArray, diameter: float | NDArray, noise: float) -> NDArray:
    """Return a `SPOT` record for each set of ray samples of the transmission."""
    logs = np.log(samples)
    filtered = logs.reshape(len(yx), -1) @ _FILTERS
    curvature, stretch = filtered[:, 0], np.hypot(filtered[:, 1], filtered[:, 2])
    linear = samples.reshape(len(yx), -1) @ _FILTERS[:, 0]
    ranked = np.sort(logs, axis=2)
    profile = (ranked[..., N_RAYS // 2 - 1] + ranked[..., N_RAYS // 2]) / 2
    core, around = _mean_over(profile, CORE), np.sort(_mean_over(logs, SURROUND), axis=1)
    contrast = np.maximum(_mean_over(profile, SURROUND) - core, TINY)
    # The mean distance from a median is half the gap between the means of the two halves.
    departures = ranked @ np.repeat(np.array([-1, 1], np.float32) / N_RAYS, N_RAYS // 2)
    quarter, half, three_quarters = _crossings(np.exp(profile), (0.25, 0.5, 0.75))

    spots = np.zeros(len(yx), SPOT)
    spots["yx"] = yx
    spots["response"] = curvature - RIDGE_PENALTY * stretch
    spots["pinch"] = curvature - stretch
    spots["signal"] = np.sqrt(np.maximum(linear, 0) * np.maximum(spots["response"], 0)) / noise
    spots["contrast"] = contrast
    spots["freedom"] = (_mean_over(around, SHADED_RAYS) - core) / contrast
    spots["asymmetry"] = _mean_over(departures, RIM) / contrast
    spots["size"] = 2 * half * diameter
    spots["edge"] = (three_quarters - quarter) * diameter
    spots["core"] = np.exp(profile[:, 0])
    spots["ground"] = np.exp(_mean_over(ranked[..., CLEAR_RAY], SURROUND))
    spots["pull"] = filtered[:, 3:] * (diameter / contrast)[:, None]
    return spots


def _mean_over(values: NDArray, span: slice) -> NDArray:
    """Return the mean over a span of the second axis. On so short an axis, `mean` is far slower."""
    return np.einsum("ij...->i...", values[:, span]) / np.float32(span.stop - span.start)


def _crossings(profile: NDArray, shares: tuple[float, ...]) -> list[NDArray]:
    """Return the radii at which each profile first rises by given shares of its depth."""
    rise = profile.T - profile[:, 0]
    rise /= np.maximum(np.ascontiguousarray(rise[SURROUND.start :]).max(axis=0), TINY)
    spots = np.arange(len(profile))
    radii = []
    for share in shares:
        after = np.maximum((rise >= share).argmax(axis=0), 1)
        below, above = rise[after - 1, spots], rise[after, spots]
        part = np.clip((share - below) / np.maximum(above - below, TINY), 0, 1)
        radii.append(RADIUS_STEP * (after - 1 + part))
    return radii
