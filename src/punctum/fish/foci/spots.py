"""Round spots that may be faint cells, scored against the noise and glow around each."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from punctum.fish.foci.signal import Array, Mask, Signal
from punctum.fish.planes import Plane, blur, sample, shrink
from punctum.stats.robust import SD_PER_MAD

NEAR_MISS = 0.25
"""The lowest score that is reported. A score of 1 is accepted."""

_SMALLEST_SIGMA = 0.0014  # In body lengths: one cell.
_SMALLEST_SIGMA_PX = 0.9
_WIDEST_SIGMA = 0.011
_WORKING_LENGTH = 900
_RATIO = 1.6
_SIGNIFICANCE = 5.0  # In standard deviations.
_CHANCE = 3.3  # Noise alone reaches this all over a larva, so it scores nothing.
_LEAST_CONTRAST = 0.1  # A focus adds at least this share to the glow under it.
_BROAD = 0.008
# The height of a Gaussian spot over the difference of the blurs that suit it best.
_GAIN = (_RATIO + 1) / (_RATIO - 1)
_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.column_stack([np.sin(_TURNS), np.cos(_TURNS)])
_SURROUNDINGS = np.vstack([radius * _CIRCLE for radius in (3.5, 4.5, 5.5, 7)])


class Spot(NamedTuple):
    """A spot in the image: its centre, its Gaussian width, its height and its score."""

    y: float
    x: float
    sigma: float
    height: float
    score: float


@dataclass(frozen=True)
class _Reduced:
    """A signal at the size at which spots are sought. ``length`` is the larva's, at that size."""

    light: Plane
    length: float
    black: float
    step: float


def find_spots(signal: Signal) -> list[Spot]:
    """Find the spots on and beside a larva, each once, the surest first."""
    light, pixel = shrink(signal.light, min(1, _WORKING_LENGTH / signal.length))
    patch = _Reduced(light, signal.length / pixel.mean(), signal.black, signal.step)
    allowed = cv2.resize(signal.searched.astype(np.uint8), light.shape[::-1]) > 0
    sigmas = [max(_SMALLEST_SIGMA * patch.length, _SMALLEST_SIGMA_PX)]
    while sigmas[-1] * _RATIO < max(_WIDEST_SIGMA * patch.length, 2.5):
        sigmas.append(sigmas[-1] * _RATIO)
    widths = [sigmas[0] * _RATIO ** (step - 0.5) for step in range(len(sigmas) + 2)]
    blurs = [wide_blur(light, width) for width in widths]
    responses = [cv2.addWeighted(a, _GAIN, b, -_GAIN, 0) for a, b in pairwise(blurs)]
    grain = _grain(signal)
    found: list[tuple[Spot, float]] = []
    for level, sigma in enumerate(sigmas):
        response = responses[level]
        typical = SD_PER_MAD * float(np.median(np.abs(response[::5, ::5])))
        noise = max(typical, patch.step / 2, signal.clipped_noise)
        tops = allowed & (response > _CHANCE * noise)
        tops &= response == cv2.dilate(response, np.ones((3, 3), dtype=np.uint8))
        if sigma > _BROAD * patch.length:  # Or else it is the top of something wider still.
            tops &= response > responses[level + 1]
        if not tops.any():
            continue
        yx = _centres(response, tops)
        noises = np.maximum(
            typical * sample(grain, (yx[None] + 0.5) * grain.shape / light.shape - 0.5)[0], noise
        )
        smooth = blurs[max(level - 1, 0)]
        fits, heights, scores = _score(patch, smooth, response, yx, sigma, noises)
        in_image = (yx + 0.5) * pixel - 0.5 + signal.origin
        rows = np.column_stack([in_image, np.full(len(yx), sigma * pixel.mean()), heights, scores])
        kept = scores >= NEAR_MISS
        found += zip(map(Spot._make, rows[kept].round(3).tolist()), fits[kept], strict=True)
    found.sort(key=lambda pair: (pair[0].score < 1, -pair[1]))
    return _distinct([spot for spot, _ in found])


def _distinct(ordered: list[Spot]) -> list[Spot]:
    """Keep the first of the peaks that one spot gives at several sizes."""
    y, x, sigma = np.reshape([spot[:3] for spot in ordered], (-1, 3)).T
    free = np.ones(len(ordered), dtype=bool)
    kept = []
    for index, spot in enumerate(ordered):
        if free[index]:
            kept.append(spot)
            free &= np.hypot(y - spot.y, x - spot.x) > 2 * np.maximum(sigma, spot.sigma)
    return kept


def wide_blur(plane: Plane, sigma: float) -> Plane:
    """Blur by a Gaussian, at a cost that does not grow with its width."""
    if sigma < 6:
        return blur(plane, sigma)
    small, pixel = shrink(plane, 3 / sigma)
    blurred = blur(small, sigma / pixel[1], sigma / pixel[0])
    return np.asarray(cv2.resize(blurred, plane.shape[::-1], interpolation=cv2.INTER_LINEAR))


def _grain(signal: Signal) -> Plane:
    """A coarse map of pixel noise over the usual noise. Photon noise grows with the glow."""
    local = cv2.medianBlur(shrink(signal.ripple, 1 / max(3, 0.008 * signal.length))[0], 5)
    return np.asarray(local / max(float(np.median(local)), signal.step))


def _centres(response: Plane, tops: Mask) -> Array:
    """Place each top between pixels, by a parabola along each axis."""
    yx = np.argwhere(tops).astype(np.float64)
    steps = np.array([(0, 0), (-1, 0), (0, -1), (1, 0), (0, 1)])
    values = sample(response, yx[:, None] + steps)
    centre, before, after = values[:, :1], values[:, 1:3], values[:, 3:]
    return yx + (after - before) / np.maximum(2 * (2 * centre - before - after), 1e-30)


def _score(
    patch: _Reduced, smooth: Plane, response: Plane, yx: Array, sigma: float, noise: Plane
) -> tuple[Plane, Plane, Plane]:
    """Return peaks' responses, their heights, and the lowest of their scores in several tests."""
    height, top = (sample(plane, yx[None])[0] for plane in (response, smooth))
    level = _surrounding_level(smooth, yx, sigma, broad=sigma > _BROAD * patch.length)
    clear = top - level
    standing = np.minimum(height, 2 * clear)
    around = yx[:, None] + sigma * _SURROUNDINGS
    under = np.maximum(level - patch.black, patch.step)
    usual, bright = np.percentile(sample(smooth, around), [50, 85], axis=1)
    nearby = np.maximum(bright - patch.black, under)
    # About two thirds of a normal variable's values lie within one standard deviation.
    texture = np.maximum(np.percentile(np.abs(sample(response, around)), 65, axis=1), noise / 2)
    # Small foci crowd together, so less of their height need stand clear.
    roundness = clear / height / np.interp(sigma / patch.length, [0.003, 0.007], [0.25, 0.5])
    tests = [
        (standing / noise - _CHANCE) / (_SIGNIFICANCE - _CHANCE),
        standing / (_LEAST_CONTRAST * under),
        # A spot that doubles the glow is no lump of it, however busy its surroundings are.
        np.maximum(standing / (_SIGNIFICANCE * texture), clear / nearby),
        np.where(roundness < 1, roundness**2, np.inf),
    ]
    return height, top - usual, np.min(tests, axis=0)


def _surrounding_level(smooth: Plane, yx: Array, sigma: float, *, broad: bool) -> Plane:
    """The level that a spot must top. It falls away on all sides, unlike the gut or a rim."""
    close, ring, *far = (sample(smooth, yx[:, None] + r * sigma * _CIRCLE) for r in (2, 3, 5, 7))
    # At the end of a glowing tail or gut, one narrow side stays high all the way out.
    onward = np.min([close, ring, *far], axis=0)
    ridge = onward.max(1) - np.percentile(onward, 80, axis=1)
    slope = ring @ _CIRCLE @ _CIRCLE.T * (2 / len(_CIRCLE))
    # A broad spot must top its highest side, since its rings reach far beyond the body.
    sides = close if broad else close.reshape(len(yx), 2, -1).mean(1)
    return np.maximum(np.percentile(ring - slope, 80, axis=1) + ridge, sides.max(1))
