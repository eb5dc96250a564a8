"""The minimum spanning tree of points, and the groups that cutting it leaves."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.spatial import Delaunay, KDTree

from punctum.spatial.points import Points, as_yx

# Distances that are equal on paper differ by rounding, so "no further than" allows this much more.
TIE = 1 + 1e-9
# A frame around points scaled to the unit square. It is too far off to displace an edge of the
# tree, and it gives collinear points a triangulation.
FRAME = np.array([[-3.0, -2.0], [4.1, -2.2], [0.4, 5.0]])


@dataclass(frozen=True)
class SpanningTree:
    """The ``n_points - 1`` edges, as pairs of point indices, shortest first."""

    n_points: int
    edges: NDArray[np.intp]
    lengths: NDArray[np.float64]

    def n_joined(self, length: float | NDArray[np.float64]) -> NDArray[np.intp]:
        """Count the edges that are no longer than ``length``."""
        return np.searchsorted(self.lengths, np.asarray(length) * TIE, side="right")

    def labels(self, length: float) -> NDArray[np.intp]:
        """Number the single-linkage groups from 0, in the order of their first points."""
        first, second = self.edges[: self.n_joined(length)].T
        graph = coo_array((np.ones(len(first)), (first, second)), shape=(self.n_points,) * 2)
        return scipy.sparse.csgraph.connected_components(graph, directed=False)[1].astype(np.intp)


def spanning_tree(points: Points) -> SpanningTree:
    """Return the Euclidean minimum spanning tree. Duplicates are joined by edges of length 0."""
    yx = as_yx(points)
    if len(yx) < 2:
        return SpanningTree(len(yx), np.empty((0, 2), np.intp), np.empty(0))
    first, second = _candidate_edges(yx).T.astype(np.int32)  # SciPy before 1.17 takes no other.
    # A sparse graph takes a weight of 0 for no edge.
    weights = np.maximum(np.hypot(*(yx[first] - yx[second]).T), np.finfo(float).tiny)
    tree = scipy.sparse.csgraph.minimum_spanning_tree(
        coo_array((weights, (first, second)), shape=(len(yx),) * 2)
    )
    edges = np.column_stack(tree.nonzero()).astype(np.intp)
    lengths = np.hypot(*(yx[edges[:, 0]] - yx[edges[:, 1]]).T)
    order = np.argsort(lengths, kind="stable")
    return SpanningTree(len(yx), edges[order], lengths[order])


def _candidate_edges(yx: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the Delaunay edges, and a link for each point too near another to be a corner."""
    scaled = (yx - yx.min(axis=0)) / (np.ptp(yx, axis=0).max() or 1)
    starts, others = Delaunay(np.vstack([scaled, FRAME])).vertex_neighbor_vertices
    degrees = np.diff(starts)
    owners = np.repeat(np.arange(len(degrees)), degrees)
    edges = np.column_stack([owners, others])[(owners < others) & (others < len(yx))]
    left_out = np.flatnonzero(degrees == 0)
    if len(left_out) == 0:
        return edges
    corners = np.flatnonzero(degrees[: len(yx)])
    twins = corners[KDTree(yx[corners]).query(yx[left_out])[1]]
    return np.vstack([edges, np.column_stack([left_out, twins])])
