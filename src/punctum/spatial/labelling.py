"""Whether two kinds of particle are mixed at random, judged by shuffling their labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from punctum.base.progress import Progress, no_progress
from punctum.spatial.distances import DistanceTally, DistanceTest
from punctum.spatial.envelopes import ALPHA
from punctum.spatial.pairs import PairCounter
from punctum.spatial.placement import as_diameters, points_in, require, simulations
from punctum.spatial.points import Points, as_yx
from punctum.spatial.ripley import envelope_radii, k_and_l, sample_of_centres
from punctum.spatial.window import Window

Floats = NDArray[np.float64]

MIN_OF_EACH = 2


@dataclass(frozen=True)
class LabellingTest:
    """Two kinds of particle, beside the same places with shuffled labels.

    Attributes
    ----------
    p_value
        From the global envelope of the cross L.
    verdict
        "attracted" or "segregated" if p is at most 0.05, and otherwise "mixed".
    table
        A row per ``radius`` in pixels, with the cross ``K`` and ``L`` of the second kind around the
        first. Each has ``_random``, ``_low`` and ``_high`` columns, as in a ``RandomnessTest``.
    to_second
        The distance from each of the first kind to the nearest of the second.
    to_first
        The reverse.
    """

    p_value: float
    verdict: str
    table: pd.DataFrame
    to_second: DistanceTest
    to_first: DistanceTest


def cross_neighbour_distances(first: Points, second: Points) -> Floats:
    """Return the distance from each of ``first`` to the nearest of ``second``.

    Parameters
    ----------
    first
        The points to measure from: ``(n, 2)`` of ``(y, x)``, or a DataFrame with ``y`` and ``x``.
    second
        The points to measure to, of which there must be at least one.

    Returns
    -------
    np.ndarray
        The distances in pixels, shaped ``(n,)``, with no edge correction.
    """
    targets = as_yx(second)
    require(len(targets), 1, "The distance to the other kind")
    return KDTree(targets).query(as_yx(first))[0]


def labelling_test(
    first: Points,
    second: Points,
    window: Window,
    n_simulations: int = 199,
    seed: int = 0,
    *,
    diameters: ArrayLike = 0.0,
    progress: Progress = no_progress,
) -> LabellingTest:
    """Test whether two kinds of particle are mixed, by shuffling their labels over the same places.

    Parameters
    ----------
    first
        One kind: ``(n, 2)`` of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    second
        The other kind.
    window
        The region that was searched. Every point must lie in it.
    n_simulations
        How many shuffles. The least p-value is 1 / (``n_simulations`` + 1).
    seed
        The same seed repeats the result exactly.
    diameters
        One diameter in pixels, or one for each point of ``first`` and then of ``second``. Radii
        below the largest are not tested: size alone decides who fits there.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    LabellingTest
        The cross K and L, the distances to the other kind, and their tests.

    Raises
    ------
    TooFewError
        With fewer than 2 of either kind.
    """
    name = "Each label in a comparison of two"
    a, b = (points_in(window, kind, MIN_OF_EACH, name) for kind in (first, second))
    both = np.vstack([a, b])
    radii, tested = envelope_radii(window, as_diameters(diameters, len(both)))
    counter, sample = PairCounter(window, radii), sample_of_centres(len(a), len(b), seed)
    pairs = [counter.count(a[sample], b)]
    to_second = DistanceTally(cross_neighbour_distances(a, b))
    to_first = DistanceTally(cross_neighbour_distances(b, a))
    for rng in simulations(n_simulations, seed, progress, "Shuffling the labels"):
        a, b = np.split(rng.permutation(both), [len(a)])
        pairs.append(counter.count(a[sample], b))
        to_second.add(cross_neighbour_distances(a, b))
        to_first.add(cross_neighbour_distances(b, a))
    envelope, columns = k_and_l(np.array(pairs) * window.area / len(sample) / len(b), tested)
    departure = "attracted" if envelope.above else "segregated"
    return LabellingTest(
        p_value=envelope.p_value,
        verdict=departure if envelope.p_value <= ALPHA else "mixed",
        table=pd.DataFrame({"radius": radii} | columns),
        to_second=to_second.result(),
        to_first=to_first.result(),
    )
