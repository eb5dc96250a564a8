"""Check that marks made elsewhere lie on an image's spots, and find the way in which they would.

A place's contrast is its disc against the ring around it. Marks lie on spots if, at some size and
sign, their contrast ranks high among that of random places. No diameter needs to be known.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.units import NM_PER_UNIT
from punctum.io.columns import PIXELS

Floats = NDArray[np.float64]

RADII_PX = (1.5, 2.2, 3.2, 4.6, 6.7, 10, 14, 20, 29, 42)
RING_RADII = 1.8
MOST_MARKS = 300
RANDOM_PLACES = 4000
TOP_SHARE = 0.1
"""Half of the marks must have a contrast that at most this share of random places has."""
CROWDED_MARKS, CROWDED_SHARE = 30, 0.3
"""Where particles fill the image few places stand out, so three quarters in this share will do."""
CHANCE_TO_PASS, CHANCE_TO_OFFER = 1e-3, 1e-4
"""How rarely random marks may fit as well as the given reading, or as another that is offered."""
CLEARLY_BETTER = 1.5
FEWEST_TO_REFUSE = 3
SPOT_DEVIATIONS = 6
TURNS = {
    "": "as they are",
    "flip-y": "flipped top to bottom",
    "flip-x": "flipped left to right",
    "flip-both": "turned by 180°",
    "swap-xy": "with x and y swapped",
}

_STEPS = np.arange(24)
_DISC = 0.8 * np.sqrt(_STEPS / 24) * np.exp(1j * _STEPS * np.pi * (3 - np.sqrt(5)))
_RING = RING_RADII * np.exp(2j * np.pi * _STEPS / 24)


@dataclass(frozen=True)
class Reading:
    """A way to put a file's coordinates on an image. ``turn`` is one of ``TURNS``."""

    unit: str = PIXELS
    turn: str = ""

    def applied(self, yx: Floats, shape: tuple[int, ...], pixel_size_nm: float | None) -> Floats:
        """Return the pixels of coordinates that are as the file has them."""
        yx = np.asarray(yx, float)
        if self.unit != PIXELS and pixel_size_nm is not None:
            yx = yx * NM_PER_UNIT[self.unit] / pixel_size_nm
        if self.turn == "swap-xy":
            return yx[:, ::-1]
        flipped = [self.turn in ("flip-y", "flip-both"), self.turn in ("flip-x", "flip-both")]
        return np.where(flipped, np.subtract(shape[:2], 1) - yx, yx)


AS_THEY_ARE = Reading()


@dataclass(frozen=True)
class Alignment:
    """Whether marks may be used as they were read, and if not, a reading that fits."""

    fits: bool
    better: Reading | None = None


def check_marks(
    image: NDArray[Any],
    yx: Floats,
    reading: Reading = AS_THEY_ARE,
    pixel_size_nm: float | None = None,
) -> Alignment:
    """Judge ``(y, x)`` coordinates, as their file has them, under ``reading``.

    Marks that cannot be judged pass, unless another reading clearly fits: one or two marks, or
    marks on an image with no spots at all.
    """
    if not len(yx):
        return Alignment(True)
    places = np.random.default_rng(0).random((RANDOM_PLACES, 2)) * image.shape[:2]
    background = np.sort(_contrasts(image, places), axis=1)
    units = [PIXELS] if pixel_size_nm is None else [PIXELS, "nm", "um"]
    readings = {reading} | {Reading(unit, turn) for unit in units for turn in TURNS}
    fits = {
        one: _fit(image, one.applied(yx, image.shape, pixel_size_nm), background)
        for one in sorted(readings, key=lambda one: (one.unit != reading.unit, one.turn, one.unit))
    }
    given = fits.pop(reading)
    best = max(fits, key=lambda one: fits[one].surprise)
    passes = given.beats(CHANCE_TO_PASS)
    # A symmetric pattern, or a pixel of nearly 1 nm, fits two readings about equally well.
    margin = CLEARLY_BETTER if passes else 1
    if fits[best].beats(CHANCE_TO_OFFER) and fits[best].surprise > margin * given.surprise:
        return Alignment(False, best)
    if passes or len(yx) < FEWEST_TO_REFUSE:
        return Alignment(True)
    return Alignment(not _has_spots(background))


@dataclass(frozen=True)
class _Fit:
    on_spots: bool = False
    surprise: float = 0.0
    """The marks' mean of minus the logarithm of their rank. It is about 1 for random places."""
    count: int = 0

    def beats(self, chance: float) -> bool:
        from scipy.special import gammaincc

        return self.on_spots and gammaincc(self.count, self.count * self.surprise) < chance


def _fit(image: NDArray[Any], yx: Floats, background: Floats) -> _Fit:
    if ((yx < -1) | (yx > np.add(image.shape[:2], 1))).any():
        return _Fit()
    yx = yx[:: -(-len(yx) // MOST_MARKS)]
    if 2 * len(np.unique(yx // 3, axis=0)) <= len(yx):
        return _Fit()  # In too large a unit, all marks fall on one place.
    ranks = []
    for marks, usual in zip(_contrasts(image, yx), background, strict=True):
        ranks.append(np.searchsorted(usual, marks, side="right"))
        ranks.append(len(usual) - np.searchsorted(usual, marks, side="left"))
    shares = (np.array(ranks) + 1) / (RANDOM_PLACES + 1)
    surprises = -np.log(shares).mean(axis=1)
    on_spots = np.median(shares, axis=1).min() <= TOP_SHARE
    if len(yx) >= CROWDED_MARKS:
        on_spots |= np.quantile(shares, 0.75, axis=1).min() <= CROWDED_SHARE
    return _Fit(bool(on_spots), float(surprises.max()), len(yx))


def _contrasts(image: NDArray[Any], yx: Floats) -> Floats:
    """Return a row for each radius: each place's disc less its ring."""
    return np.array(
        [
            _samples(image, yx, radius * _DISC).mean(axis=1)
            - np.median(_samples(image, yx, radius * _RING), axis=1)
            for radius in RADII_PX
        ]
    )


def _samples(image: NDArray[Any], yx: Floats, offsets: NDArray[np.inexact]) -> Floats:
    rows = np.rint(yx[:, :1] + offsets.imag).astype(int).clip(0, image.shape[0] - 1)
    columns = np.rint(yx[:, 1:] + offsets.real).astype(int).clip(0, image.shape[1] - 1)
    values = np.nan_to_num(image[rows, columns].astype(float))
    return values.mean(axis=2) if values.ndim == 3 else values


def _has_spots(background: Floats) -> bool:
    """Say whether any random place stands out from the image's noise."""
    deviations = np.abs(background - np.median(background, axis=1, keepdims=True))
    noise = 1.4826 * np.median(deviations, axis=1)
    return bool((deviations.max(axis=1) > SPOT_DEVIATIONS * noise).any())
