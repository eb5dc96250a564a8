"""Statistics of nearest neighbours: their distances, Clark and Evans's ratio, and Hopkins's."""

import math
import numbers
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree
from scipy.special import gammainc

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.spatial.distances import DistanceTally, DistanceTest
from punctum.spatial.envelopes import Comparison, compare
from punctum.spatial.placement import hard_cores, points_in, random_patterns, require
from punctum.spatial.points import Points, as_yx
from punctum.spatial.window import Window

Floats = NDArray[np.float64]

MIN_POINTS = 3
N_PROBES = 1000
HOPKINS_SAMPLE = 10
HOPKINS_DRAWS = 2000
FIT_QUANTILES = np.linspace(0.005, 0.995, 100)
FIT_AREA_SHARES = np.geomspace(1e-7, 10, 1850)  # in steps of 1%


@dataclass(frozen=True)
class Hopkins:
    """Hopkins's statistic, which is near 0.5 for a random pattern and near 1 for a clustered one.

    Attributes
    ----------
    value
        The statistic from all points.
    draws
        Its values for 2,000 samples of 10 points, as it is usually plotted.
    """

    value: float
    draws: Floats


@dataclass(frozen=True)
class NeighbourTests:
    """First and second neighbour distances and Hopkins's statistic, against random placement.

    Attributes
    ----------
    first
        The distances to the nearest neighbour. The table also has ``best_fit``: the curve of random
        placement in the area that fits best.
    second
        The same for the second nearest.
    best_area_shares
        Those two areas, as shares of the window.
    clark_evans
        The ratio without edge correction. The random patterns have the same edges, so its test is
        fair.
    hopkins
        Hopkins's statistic from all points.
    hopkins_draws
        Its values in small samples of the points.
    random_hopkins_draws
        The same, from the random patterns.
    """

    first: DistanceTest
    second: DistanceTest
    best_area_shares: tuple[float, float]
    clark_evans: Comparison
    hopkins: Comparison
    hopkins_draws: Floats
    random_hopkins_draws: Floats


def nearest_neighbour_distances(points: Points, k: int = 1) -> Floats:
    """Return each point's distance to its ``k``-th nearest other point, with no edge correction.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    k
        1 for the nearest, 2 for the second nearest, and so on.

    Returns
    -------
    np.ndarray
        The distances in pixels, shaped ``(n,)``. Those near the border run long.

    Raises
    ------
    TooFewError
        With no more than ``k`` points.
    """
    if not isinstance(k, numbers.Integral) or k < 1:
        raise InputError(f"k must be a whole number of 1 or more, not {k!r}.")
    yx = as_yx(points)
    require(len(yx), k + 1, f"The distance to neighbour {k}")
    return KDTree(yx).query(yx, [k + 1])[0][:, 0]


def clark_evans(points: Points, window: Window, *, donnelly: bool = False) -> float:
    """Return the mean distance to the nearest neighbour, over that of a random pattern.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    window
        The region that was searched. Every point must lie in it.
    donnelly
        Apply Donnelly's edge correction. Without it, the ratio of a random pattern lies a little
        over 1.

    Returns
    -------
    float
        Below 1 for a clustered pattern, and above 1 for a regular one. ``neighbour_tests`` gives a
        p-value.

    Raises
    ------
    InputError
        With fewer than 2 points, or if ``donnelly`` is asked for outside a rectangle.
    """
    yx = points_in(window, points, 2, "The Clark-Evans ratio")
    expected = _random_spacing(len(yx), window)
    if donnelly:
        if not window.is_rectangle:
            raise InputError("Donnelly's correction holds only in a rectangle.")
        expected += (0.0514 + 0.0412 / math.sqrt(len(yx))) * window.geometry.length / len(yx)
    return float(nearest_neighbour_distances(yx).mean() / expected)


def hopkins(points: Points, window: Window, seed: int = 0) -> Hopkins:
    """Compare squared distances to the nearest point: from random places, and from the points.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    window
        The region that was searched, in which 1,000 random places are drawn. Every point must lie
        in it.
    seed
        The same seed repeats the result exactly.

    Returns
    -------
    Hopkins
        The statistic, with no test. ``neighbour_tests`` gives a p-value.

    Raises
    ------
    InputError
        With fewer than 3 points, or if any lies outside the window.
    """
    return hopkins_of(points_in(window, points, MIN_POINTS, "Hopkins's statistic"), window, seed)


def hopkins_of(yx: Floats, window: Window, seed: int) -> Hopkins:
    """Return the statistic of places that may lie outside, as a curved cluster's centroid can."""
    probes, rng = _probes(window, seed)
    gaps = KDTree(yx).query(probes)[0]
    return _hopkins(gaps, nearest_neighbour_distances(yx), HOPKINS_DRAWS, rng)


def neighbour_tests(
    points: Points,
    window: Window,
    n_simulations: int = 199,
    seed: int = 0,
    *,
    diameters: ArrayLike = 0.0,
    progress: Progress = no_progress,
) -> NeighbourTests:
    """Compare neighbour statistics with those of the same particles placed at random.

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
        overlap.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    NeighbourTests
        Two-sided tests of the first and second neighbours' distances, Clark and Evans's ratio and
        Hopkins's statistic. They are not adjusted for their number.

    Raises
    ------
    TooFewError
        With fewer than 3 points.
    """
    yx = points_in(window, points, MIN_POINTS, "The analysis of neighbours")
    probes, rng = _probes(window, seed)

    def measure(pattern: Floats, n_draws: int) -> tuple[Floats, Floats, Hopkins]:
        tree = KDTree(pattern)
        first, second = tree.query(pattern, [2, 3])[0].T
        return first, second, _hopkins(tree.query(probes)[0], first, n_draws, rng)

    *distances, observed = measure(yx, HOPKINS_DRAWS)
    tallies, simulated = [DistanceTally(each) for each in distances], []
    for pattern in random_patterns(
        yx, window, diameters, n_simulations, seed, progress, "Neighbours in random patterns"
    ):
        *distances, statistic = measure(pattern, -(-HOPKINS_DRAWS // n_simulations))
        simulated.append(statistic)
        for tally, each in zip(tallies, distances, strict=True):
            tally.add(each)

    core = float(hard_cores(yx, diameters).mean())
    first, first_share = _with_best_fit(tallies[0].result(), 1, window, core)
    second, second_share = _with_best_fit(tallies[1].result(), 2, window, core)
    mean, spacing = first.mean, _random_spacing(len(yx), window)
    return NeighbourTests(
        first=first,
        second=second,
        best_area_shares=(first_share, second_share),
        clark_evans=Comparison(mean.observed / spacing, mean.expected / spacing, mean.p_value),
        hopkins=compare(np.array([each.value for each in (observed, *simulated)])),
        hopkins_draws=observed.draws,
        random_hopkins_draws=np.concatenate([each.draws for each in simulated]),
    )


def _random_spacing(n: int, window: Window) -> float:
    return 0.5 * math.sqrt(window.area / n)


def _probes(window: Window, seed: int) -> tuple[Floats, np.random.Generator]:
    """Return random places, from a stream apart from the random patterns' and the caller's."""
    rng = np.random.default_rng(seed).spawn(2)[1]
    return window.random_points(N_PROBES, rng), rng


def _hopkins(gaps: Floats, spacings: Floats, n_draws: int, rng: np.random.Generator) -> Hopkins:
    squares = gaps**2, spacings**2
    empty, occupied = (rng.choice(each, (HOPKINS_SAMPLE, n_draws)).sum(axis=0) for each in squares)
    value = squares[0].mean() / (squares[0].mean() + squares[1].mean())
    return Hopkins(float(value), empty / (empty + occupied))


def _with_best_fit(
    test: DistanceTest, k: int, window: Window, core: float
) -> tuple[DistanceTest, float]:
    """Fit the distribution of ``k``-th neighbour distances by random placement in another area."""

    def share_within(distances: Floats, area_share: float | Floats) -> Floats:
        free_area = np.pi * np.maximum(distances**2 - core**2, 0)
        return gammainc(k, free_area * (len(test.distances) - 1) / (area_share * window.area))

    fits = share_within(np.quantile(test.distances, FIT_QUANTILES), FIT_AREA_SHARES[:, None])
    best = float(FIT_AREA_SHARES[((fits - FIT_QUANTILES) ** 2).sum(axis=1).argmin()])
    curve = share_within(test.table["distance"].to_numpy(), best)
    return replace(test, table=test.table.assign(best_fit=curve)), best
