"""The particle under the mouse, found from a small piece of the image."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError

from .inputs import (
    MIN_IMAGE_SIDE,
    Diameters,
    Polarity,
    as_diameters,
    as_picture,
    brightness_choices,
)
from .levels import find_levels
from .peaks import dark_places
from .planes import Plane
from .rays import background_noise
from .reference import CERTAIN, USUAL_SIZE, log_ratio, quality
from .survey import SCALE_RANGE, measure_to_size

SURROUNDINGS = 6  # diameters around the click, enough to measure the noise
AIM = 0.6  # how far from its centre a particle can be clicked, in sizes
SNAP_SIGNAL = 3.0  # low: the user has seen something, and often what the search missed
MEASURE_SIGNAL, MEASURE_QUALITY = 4.5, 30.0
BRIGHT_HANDICAP = 1.5
TRIAL_DIAMETERS = 4 * 1.45 ** np.arange(11)  # 4 to 164 px
GOOD_ENOUGH = 0.5  # of the best quality, for a smaller spot to be preferred


class _Hit(NamedTuple):
    y: float
    x: float
    size: float
    signal: float
    quality: float


def snap_to_particle(
    image: ArrayLike, yx: ArrayLike, diameters_px: Diameters, *, polarity: Polarity = "auto"
) -> tuple[float, float, float, float] | None:
    """Return ``(y, x, measured_px, diameter_px)`` of the particle under ``yx``, or None.

    ``diameter_px`` is the given size that is nearest to the measured one.
    """
    picture = as_picture(image)
    diameters = as_diameters(diameters_px, picture)
    hits = [hit for diameter in diameters for hit in _hits(picture, yx, diameter, polarity)]
    hits = [hit for hit in hits if hit.signal > SNAP_SIGNAL]
    if not hits:
        return None
    hit = max(hits, key=lambda hit: hit.quality)
    nearest = np.abs(log_ratio(diameters, hit.size)).argmin()
    return hit.y, hit.x, hit.size, float(diameters[nearest])


def measure_particle(image: ArrayLike, yx: ArrayLike, *, polarity: Polarity = "auto") -> float:
    """Return the diameter in pixels of the particle under ``yx``."""
    picture = as_picture(image)
    trials = TRIAL_DIAMETERS[min(picture.shape[:2]) >= MIN_IMAGE_SIDE * TRIAL_DIAMETERS]
    hits = [
        hit
        for diameter in trials
        for hit in _hits(picture, yx, diameter, polarity)
        if hit.signal > MEASURE_SIGNAL and hit.quality > MEASURE_QUALITY
    ]
    if not hits:
        raise InputError(
            "There is no clear particle here. Click the middle of one that lies alone."
        )
    # The cluster or the patch that a particle lies in can be a round spot too.
    bar = GOOD_ENOUGH * min(max(hit.quality for hit in hits), CERTAIN)
    smallest = min(hit.size for hit in hits if hit.quality >= bar)
    same = [hit for hit in hits if hit.size < SCALE_RANGE[1] * smallest]
    return max(same, key=lambda hit: hit.quality).size


def _hits(picture: NDArray, yx: ArrayLike, diameter: float, polarity: Polarity) -> list[_Hit]:
    """Return the spots of about this diameter that cover the place."""
    choices = brightness_choices(polarity)
    click = np.asarray(yx, dtype=float)
    if click.shape != (2,):
        raise InputError(f"A place must be given as (y, x), not as {yx!r}.")
    if not ((click >= -0.5) & (click <= np.array(picture.shape[:2]) - 0.5)).all():
        return []
    corner = np.maximum(click - SURROUNDINGS * diameter, 0).astype(int)
    bottom, right = np.ceil(click + SURROUNDINGS * diameter).astype(int)
    piece = picture[corner[0] : bottom, corner[1] : right]
    if not np.isfinite(picture[*click.astype(int)]).all():
        return []
    plane = Plane(piece, diameter)
    levels, (tile,) = find_levels(plane), plane
    hits = []
    for bright_gold in choices:
        beam = replace(levels, bright_gold=bright_gold).transmission(tile)
        noise = background_noise(beam, levels.probes(tile), plane.diameter)
        places, _ = dark_places(beam, plane.diameter, noise)
        misses = np.hypot(*(plane.to_image(places) + corner - click).T)
        near = misses < diameter
        spots = measure_to_size(beam, places[near], plane.diameter, noise)
        handicap = BRIGHT_HANDICAP if bright_gold and len(choices) > 1 else 1
        for spot, miss, merit in zip(spots, misses[near], quality(spots), strict=True):
            size = float(spot["size"] * plane.factor / USUAL_SIZE)
            fits = SCALE_RANGE[0] < size / diameter < SCALE_RANGE[1]
            if fits and spot["pinch"] > 0 and miss <= AIM * max(size, diameter):
                y, x = (plane.to_image(spot["yx"]) + corner).tolist()
                hits.append(_Hit(y, x, size, spot["signal"] / handicap, merit / handicap))
    return hits
