"""Ripley's K, L and the pair correlation g, and the test of randomness that rests on L."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.spatial.envelopes import ALPHA, Envelope, global_envelope
from punctum.spatial.pairs import PairCounter
from punctum.spatial.placement import as_diameters, points_in, random_patterns
from punctum.spatial.points import Points
from punctum.spatial.window import Window

Floats = NDArray[np.float64]

MIN_POINTS = 3
N_RADII = 513
# Half the width of the kernel that smooths g, in units of the mean spacing (Stoyan's rule).
STOYAN = 0.15
# Beyond this many pairs (10,000 points), a test centres its circles on a random sample.
MAX_PAIRS = 10_000**2


@dataclass(frozen=True)
class RandomnessTest:
    """Ripley's functions of a pattern, beside those of random ones.

    Attributes
    ----------
    p_value
        From the global envelope of L, so it allows for looking at every radius.
    verdict
        "clustered" or "regular" if p is at most 0.05, and otherwise "random".
    radius
        Where L departs most from random, in pixels.
    table
        A row per ``radius``, with ``K`` in square pixels, ``L`` in pixels and the pair correlation
        ``g``. Each comes with its mean under random placement (``L_random``) and its 95% global
        envelope (``L_low``, ``L_high``), which is NaN at radii that were not tested.
    n_centres
        How many points circles were centred on: all of them, up to 10,000.
    """

    p_value: float
    verdict: str
    radius: float
    table: pd.DataFrame
    n_centres: int


def ripley_k(points: Points, window: Window, radii: ArrayLike) -> Floats:
    """Return Ripley's K at each radius, with isotropic edge correction.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    window
        The region that was searched. Every point must lie in it.
    radii
        In pixels, in any order. A pair exactly at a radius counts.

    Returns
    -------
    np.ndarray
        K in square pixels. A random pattern gives about π r².

    Raises
    ------
    InputError
        With fewer than 2 points, or if any lies outside the window.
    """
    yx = points_in(window, points, 2, "Ripley's K")
    pairs = _pairs_within(yx, yx, window, radii) - len(yx)
    return pairs * window.area / (len(yx) * (len(yx) - 1))


def cross_k(first: Points, second: Points, window: Window, radii: ArrayLike) -> Floats:
    """Return the K of ``second`` around ``first``, with isotropic edge correction.

    Parameters
    ----------
    first
        The centres: ``(n, 2)`` of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    second
        The points that are counted around them.
    window
        The region that was searched. Every point must lie in it.
    radii
        In pixels, in any order.

    Returns
    -------
    np.ndarray
        K in square pixels. Two independent patterns give about π r².
    """
    centres, others = (points_in(window, each, 1, "Cross K") for each in (first, second))
    return _pairs_within(centres, others, window, radii) * window.area / len(centres) / len(others)


def randomness_test(
    points: Points,
    window: Window,
    n_simulations: int = 199,
    seed: int = 0,
    *,
    diameters: ArrayLike = 0.0,
    progress: Progress = no_progress,
) -> RandomnessTest:
    """Test L against the same number of points placed at random in the window.

    It looks at 513 radii, up to a quarter of the window's shorter side. Above 10,000 points,
    circles are centred on a random sample of them.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    window
        The region that was searched. Every point must lie in it.
    n_simulations
        How many random patterns. The least p-value is 1 / (``n_simulations`` + 1).
    seed
        The same seed repeats the result exactly.
    diameters
        The particles' diameter in pixels, or one for each point. Random particles then do not
        overlap, and radii below the largest diameter are not tested.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    RandomnessTest
        The verdict and its p-value, with K, L and g and their envelopes.

    Raises
    ------
    InputError
        With fewer than 3 points, if any lies outside the window, or if the window is no more than 4
        diameters across.
    """
    yx = points_in(window, points, MIN_POINTS, "The test of clustering")
    n = len(yx)
    radii, tested = envelope_radii(window, as_diameters(diameters, n))
    counter, sample = PairCounter(window, radii), sample_of_centres(n, n, seed)
    pairs = [counter.count(yx[sample], yx)]
    for pattern in random_patterns(
        yx, window, diameters, n_simulations, seed, progress, "Ripley's K of random patterns"
    ):
        pairs.append(counter.count(pattern[sample], pattern))
    k = (np.array(pairs) / len(sample) - 1) * window.area / (n - 1)
    envelope, columns = k_and_l(k, tested)
    bandwidth = STOYAN * np.sqrt(window.area / n)
    g = global_envelope(_pair_correlation(k, radii, bandwidth), tested, scaled=True)
    departure = "clustered" if envelope.above else "regular"
    return RandomnessTest(
        p_value=envelope.p_value,
        verdict=departure if envelope.p_value <= ALPHA else "random",
        radius=float(radii[envelope.peak]),
        table=pd.DataFrame({"radius": radii} | columns | g.columns("g")),
        n_centres=len(sample),
    )


def envelope_radii(window: Window, diameters: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Return radii up to a quarter of the window's shorter side, and which of them to test."""
    radii = np.linspace(0, min(window.sides) / 4, N_RADII)
    if diameters.max() >= radii[-1]:
        raise InputError(
            "The region is too narrow for Ripley's K: it must be over 4 particle diameters across."
        )
    return radii, radii >= diameters.max()


def sample_of_centres(n_centres: int, n_neighbours: int, seed: int) -> NDArray[np.intp]:
    """Return the indices of the points that a test centres its circles on."""
    return np.random.default_rng(seed).permutation(n_centres)[: MAX_PAIRS // n_neighbours]


def k_and_l(k: Floats, tested: NDArray[np.bool_]) -> tuple[Envelope, dict[str, Floats]]:
    """Return the envelope of L for rows of K, and the table columns of both."""
    envelope = global_envelope(np.sqrt(k / np.pi), tested)
    as_k = {name: np.pi * curve**2 for name, curve in envelope.columns("K").items()}
    return envelope, as_k | {"K_random": k[1:].mean(axis=0)} | envelope.columns("L")


def _pairs_within(centres: Floats, others: Floats, window: Window, radii: ArrayLike) -> Floats:
    asked = np.asarray(radii, dtype=float)
    if not (np.isfinite(asked) & (asked >= 0)).all():
        raise InputError("Radii must be numbers, and none below zero.")
    if asked.size == 0:
        return asked
    rising, places = np.unique(asked, return_inverse=True)
    return PairCounter(window, rising).count(centres, others)[places]


def _pair_correlation(k: Floats, radii: Floats, bandwidth: float) -> Floats:
    """Return g as the smoothed growth of K over that of a disc, which has no bias at the ends."""
    middles = (radii[1:] + radii[:-1]) / 2
    offsets = (middles[:, None] - radii) / max(bandwidth, 2 * radii[1])
    kernel = np.maximum(1 - offsets**2, 0)
    return np.diff(k) @ kernel / (np.diff(np.pi * radii**2) @ kernel)
