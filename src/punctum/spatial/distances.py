"""One distance per particle, compared with the same distances in simulated patterns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.spatial.envelopes import Comparison, compare
from punctum.spatial.placement import points_in, random_patterns
from punctum.spatial.points import Points, as_yx
from punctum.spatial.window import Window

Floats = NDArray[np.float64]

N_STEPS = 300
SHOWN_SHARE = 0.99
KEPT_PER_PATTERN = 500


@dataclass(frozen=True)
class DistanceTest:
    """One distance for each particle, beside those of simulated patterns.

    Attributes
    ----------
    distances
        Each particle's distance, in pixels.
    mean
        The test of their mean.
    table
        The share of particles within each ``distance``, as ``observed`` and at ``random``.
    """

    distances: Floats
    mean: Comparison
    table: pd.DataFrame


class DistanceTally:
    """Collects simulated distances, keeping only as many as the curve for random needs."""

    def __init__(self, observed: Floats) -> None:
        self._observed = observed
        self._means = [observed.mean()]
        self._kept: list[Floats] = []

    def add(self, simulated: Floats) -> None:
        """Take the distances of one simulated pattern."""
        self._means.append(simulated.mean())
        self._kept.append(simulated[:: -(-len(simulated) // KEPT_PER_PATTERN)].copy())

    def result(self) -> DistanceTest:
        """Compare the observed distances with all that were added."""
        samples = {"observed": self._observed, "random": np.concatenate(self._kept)}
        reach = max(np.quantile(sample, SHOWN_SHARE) for sample in samples.values())
        steps = np.linspace(0, reach, N_STEPS)
        shares = {
            name: np.searchsorted(np.sort(sample), steps, side="right") / len(sample)
            for name, sample in samples.items()
        }
        table = pd.DataFrame({"distance": steps} | shares)
        return DistanceTest(self._observed, compare(np.array(self._means)), table)


def line_distances(points: Points, lines: Iterable[Points]) -> Floats:
    """Return each point's distance to the nearest of some polylines.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    lines
        Each is two or more ``(y, x)`` vertices. To close an outline, repeat its first vertex at the
        end.

    Returns
    -------
    np.ndarray
        The distances in pixels, shaped ``(n,)``. They have no sign, so they do not tell a line's
        two sides apart.
    """
    paths = [as_yx(line) for line in lines]
    if not paths or min(map(len, paths)) < 2:
        raise InputError("Give at least one line, and at least two vertices for each.")
    drawn = shapely.MultiLineString(paths)
    return shapely.distance(shapely.points(as_yx(points)), drawn)


def line_test(
    points: Points,
    lines: Iterable[Points],
    window: Window,
    n_simulations: int = 199,
    seed: int = 0,
    *,
    diameters: ArrayLike = 0.0,
    progress: Progress = no_progress,
) -> DistanceTest:
    """Test the mean distance to the nearest line against random placement in the window.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    lines
        Each is two or more ``(y, x)`` vertices. They stay in place while the particles move.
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
    DistanceTest
        The distances, and a two-sided test of their mean.
    """
    yx, paths = points_in(window, points, 1, "The distance to a line"), list(lines)
    tally = DistanceTally(line_distances(yx, paths))
    for pattern in random_patterns(
        yx, window, diameters, n_simulations, seed, progress, "Distances to the lines"
    ):
        tally.add(line_distances(pattern, paths))
    return tally.result()
