"""Counts of pairs within each radius, with Ripley's isotropic edge correction."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from punctum.spatial.tree import TIE
from punctum.spatial.window import EDGE_TOLERANCE, Window

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

TURN = 2 * np.pi
# As in spatstat: a circle that barely enters the window must not swamp the rest.
MAX_WEIGHT = 100.0
WARM_UP_BYTES = 8_000_000
LOOKUP_SIZE = 8192
# Up to here, a whole envelope takes about as long in numpy as loading the compiled loop does.
FEW_PAIRS = 500**2
FEW_EDGES = 20


class PairCounter:
    """Counts pairs in one window at rising radii, for any number of patterns."""

    def __init__(self, window: Window, radii: Floats) -> None:
        # Until glibc has seen one large block freed, it hands each pattern's arrays back to the
        # system and faults them in again, which takes longer than the counting.
        np.empty(WARM_UP_BYTES, np.uint8)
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
        n_pairs = len(centres) * len(neighbours)
        few = n_pairs <= FEW_PAIRS and n_pairs * len(self._edges) <= FEW_PAIRS * FEW_EDGES
        return np.cumsum((self._sum_few if few else self._sum_many)(centres, neighbours))

    def _sum_many(self, centres: Floats, neighbours: Floats) -> Floats:
        from punctum.spatial.pair_kernel import add_pairs

        centres = np.ascontiguousarray(centres[np.argsort(centres[:, 0])])
        y, x = np.ascontiguousarray(neighbours[np.argsort(neighbours[:, 0])].T)
        sums = np.zeros(len(self._limits))
        radii = (self._limits, self._first_limit)
        add_pairs(centres, y, x, self._edges, *radii, self._tolerance, MAX_WEIGHT, sums)
        return sums

    def _sum_few(self, centres: Floats, neighbours: Floats) -> Floats:
        reach = self._limits[-1]
        squares = cdist(centres, neighbours, "sqeuclidean").ravel()
        pairs = np.flatnonzero(squares <= reach**2)
        distances, owners = np.sqrt(squares[pairs]), pairs // len(neighbours)
        inside = self._angles_in_rectangle if self._window.is_rectangle else self._angles_in_polygon
        weights = TURN / np.maximum(inside(centres, owners, distances), TURN / MAX_WEIGHT)
        weights[distances == 0] = 1
        slots = self._first_limit[(distances * ((LOOKUP_SIZE - 1) / reach)).astype(np.intp)]
        late = np.flatnonzero(distances > self._limits[slots])
        slots[late] = np.searchsorted(self._limits[:-1], distances[late])
        return np.bincount(slots, weights, len(self._limits)).astype(float)

    def _angles_in_rectangle(self, centres: Floats, owners: Indices, radii: Floats) -> Floats:
        """Return the angle of each circle that is inside, quadrant by quadrant."""
        left, top, right, bottom = self._window.geometry.bounds
        y, x = centres.T
        margins = np.maximum([y - top, x - left, bottom - y, right - x], 0)
        cut = np.flatnonzero(radii > margins.min(axis=0)[owners])
        cosines = (margins.take(owners[cut], axis=1) / radii[cut]).ravel()
        half_arcs, crossed = np.zeros(len(cosines)), np.flatnonzero(cosines < 1)
        half_arcs[crossed] = np.arccos(cosines[crossed])
        up, back, down, ahead = half_arcs.reshape(4, -1)
        quadrants = (up + back, back + down, down + ahead, ahead + up)
        angles = np.full(len(radii), TURN)
        angles[cut] -= sum(np.minimum(quadrant, TURN / 4) for quadrant in quadrants)
        return angles

    def _angles_in_polygon(self, centres: Floats, owners: Indices, radii: Floats) -> Floats:
        """Return the angle of each circle that is inside, as ``pair_kernel`` finds it."""
        start_y, start_x, along_y, along_x, length = self._edges.T
        dy, dx = start_y - centres[:, :1], start_x - centres[:, 1:]
        signed, begin = dy * along_x - dx * along_y, dy * along_y + dx * along_x
        height, end = np.abs(signed), begin + length
        sign = np.sign(signed) * (height > self._tolerance)
        left, right = np.arctan2(begin, height), np.arctan2(end, height)
        nearest = np.sqrt(height**2 + np.clip(0, begin, end) ** 2)
        pair, edge = np.divmod(np.flatnonzero(nearest[owners] < radii[:, None]), len(length))
        seen = owners[pair] * len(length) + edge
        half = np.arccos(np.minimum(height.take(seen) / radii[pair], 1))
        arcs = np.maximum(
            np.minimum(right.take(seen), half) - np.maximum(left.take(seen), -half), 0
        )
        hidden = np.bincount(pair, sign.take(seen) * arcs, len(radii))
        return (sign * (right - left)).sum(axis=1)[owners] - hidden
