"""Counts of pairs within each radius, with Ripley's isotropic edge correction."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from punctum.spatial.tree import TIE
from punctum.spatial.window import EDGE_TOLERANCE, Window

Floats = NDArray[np.float64]

# As in spatstat: a circle that barely enters the window must not swamp the rest.
MAX_WEIGHT = 100.0
LOOKUP_SIZE = 8192
# Up to here, a whole envelope in a rectangle takes less time than loading the compiled loop.
FEW_PAIRS = 500**2


class PairCounter:
    """Counts pairs in one window at rising radii, for any number of patterns."""

    def __init__(self, window: Window, radii: Floats) -> None:
        self._window = window
        self._tolerance = 2 * EDGE_TOLERANCE * max(window.sides)
        self._limits = np.maximum(radii * TIE, self._tolerance)
        steps = np.linspace(0, self._limits[-1] / TIE, LOOKUP_SIZE)
        self._first_limit = np.searchsorted(self._limits, steps)
        starts, spans = window.edges[:, 0], window.edges[:, 1] - window.edges[:, 0]
        lengths = np.hypot(*spans.T)[:, None]
        self._edges = np.hstack([starts, spans / lengths, lengths])

    def count(self, centres: Floats, neighbours: Floats) -> Floats:
        """Return the weighted number of (centre, neighbour) pairs within each radius.

        A point that is in both sets pairs with itself, with a weight of 1.
        """
        few = self._window.is_rectangle and len(centres) * len(neighbours) <= FEW_PAIRS
        return np.cumsum((self._in_rectangle if few else self._in_polygon)(centres, neighbours))

    def _in_polygon(self, centres: Floats, neighbours: Floats) -> Floats:
        from punctum.spatial.pair_kernel import add_pairs

        centres = np.ascontiguousarray(centres[np.argsort(centres[:, 0])])
        y, x = np.ascontiguousarray(neighbours[np.argsort(neighbours[:, 0])].T)
        sums = np.zeros(len(self._limits))
        radii = (self._limits, self._first_limit)
        add_pairs(centres, y, x, self._edges, *radii, self._tolerance, MAX_WEIGHT, sums)
        return sums

    def _in_rectangle(self, centres: Floats, neighbours: Floats) -> Floats:
        reach = self._limits[-1]
        squares = cdist(centres, neighbours, "sqeuclidean").ravel()
        pairs = np.flatnonzero(squares <= reach**2)
        distances, owners = np.sqrt(squares[pairs]), pairs // len(neighbours)
        left, top, right, bottom = self._window.geometry.bounds
        y, x = centres.T
        margins = np.maximum([y - top, x - left, bottom - y, right - x], 0)
        cut = np.flatnonzero((distances > margins.min(axis=0)[owners]) & (distances > 0))
        weights = np.ones(len(pairs))
        weights[cut] = _rectangle_weights(margins.take(owners[cut], axis=1) / distances[cut])
        slots = self._first_limit[(distances * ((LOOKUP_SIZE - 1) / reach)).astype(np.intp)]
        late = np.flatnonzero(distances > self._limits[slots])
        slots[late] = np.searchsorted(self._limits[:-1], distances[late])
        return np.bincount(slots, weights, len(self._limits)).astype(float)


def _rectangle_weights(cosines: Floats) -> Floats:
    """Weigh circles by their distances to the four sides in turn, in units of the radius."""
    half_arcs = np.zeros(cosines.size)
    crossed = np.flatnonzero(cosines < 1)
    half_arcs[crossed] = np.arccos(cosines.ravel()[crossed])
    top, left, bottom, right = half_arcs.reshape(cosines.shape)
    quadrants = (top + left, left + bottom, bottom + right, right + top)
    hidden = sum(np.minimum(quadrant, np.pi / 2) for quadrant in quadrants)
    return 1 / np.maximum(1 - hidden / (2 * np.pi), 1 / MAX_WEIGHT)
