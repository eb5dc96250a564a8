"""Single-linkage clusters: points no further apart than a length L belong together."""

import numbers
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.gold.lengths import NEIGHBOUR_RULE, RULES
from punctum.spatial.neighbours import nearest_neighbour_distances
from punctum.spatial.points import Points, as_yx
from punctum.spatial.tree import SpanningTree, spanning_tree

# With no two distinct points there is nothing to measure, but a singleton still needs a circle.
NOMINAL_LENGTH = 1.0


@dataclass(frozen=True)
class Clusters:
    """Points in single-linkage clusters.

    Attributes
    ----------
    length
        L in pixels: points no further apart than this belong together.
    labels
        Each point's cluster, from 0. A singleton has a label of its own.
    rule
        The rule that chose ``length``, "given" if the caller did, or "none" if there were no two
        distinct points to choose it from.
    tree
        The points' minimum spanning tree, whose ``labels(length)`` clusters them at another length.
    """

    length: float
    labels: NDArray[np.intp]
    rule: str
    tree: SpanningTree

    @property
    def sizes(self) -> NDArray[np.intp]:
        """The number of points in each cluster, singletons included, by label."""
        return np.bincount(self.labels)

    @property
    def min_lengths(self) -> NDArray[np.float64]:
        """The shortest length that holds each cluster together, and 0 for a singleton."""
        joined = self.tree.n_joined(self.length)
        longest = np.zeros(len(self.sizes))
        np.maximum.at(longest, self.labels[self.tree.edges[:joined, 0]], self.tree.lengths[:joined])
        return np.where(self.sizes > 1, longest, 0)

    def at_least(self, size: int) -> Self:
        """Break up the clusters that are too small.

        Parameters
        ----------
        size
            The fewest points that make a cluster: 2 or more.

        Returns
        -------
        Clusters
            The same clusters, numbered afresh, with the points of smaller ones as singletons.
        """
        if not isinstance(size, numbers.Integral) or size < 2:
            raise InputError(f"The least cluster size must be 2 or more, not {size!r}.")
        points = np.arange(len(self.labels))
        first_points = np.unique(self.labels, return_index=True)[1][self.labels]
        leaders = np.where(self.sizes[self.labels] >= size, first_points, points)
        return replace(self, labels=np.unique(leaders, return_inverse=True)[1])

    def centroids(self, yx: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the mean ``(y, x)`` of each cluster, given the points that were clustered."""
        if len(yx) != len(self.labels):
            raise InputError(
                f"These clusters were found for {len(self.labels)} points, not for {len(yx)}."
            )
        return np.column_stack([np.bincount(self.labels, axis) / self.sizes for axis in yx.T])

    def central_points(self, yx: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return the index of each cluster's point that is nearest its centroid."""
        offsets = np.hypot(*(yx - self.centroids(yx)[self.labels]).T)
        return np.lexsort((offsets, self.labels))[np.cumsum(self.sizes) - self.sizes]


def cluster(points: Points, length: float | None = None, rule: str = "two-scale") -> Clusters:
    """Group points, so that any two no further apart than a length L are in one cluster.

    Parameters
    ----------
    points
        An ``(n, 2)`` array of ``(y, x)`` in pixels, or a DataFrame with ``y`` and ``x``.
    length
        L in pixels. By default ``rule`` finds it from the points.
    rule
        "two-scale" takes the length at which a link is as likely to lie within a cluster as between
        two. "inflection" and "curvature" take it from the curve of the number of clusters against
        L. "neighbours" takes the mean distance to the nearest neighbour, plus two standard
        deviations.

    Returns
    -------
    Clusters
        Each point's cluster, and L. A rule finds a length even in a random pattern, so clusters
        alone are no evidence of clustering: see ``spatial.randomness_test``.
    """
    if rule not in RULES:
        raise InputError(f"The length rule must be one of {', '.join(RULES)}, not {rule!r}.")
    if length is not None and not (isinstance(length, numbers.Real) and 0 < length < np.inf):
        raise InputError(f"The cluster length must be a number above zero, not {length!r}.")
    tree = spanning_tree(points)
    distinct = tree.lengths[tree.lengths > 0]
    if length is not None:
        rule = "given"
    elif len(distinct) and rule == NEIGHBOUR_RULE:
        length = RULES[rule](nearest_neighbour_distances(np.unique(as_yx(points), axis=0)))
    elif len(distinct):
        length = RULES[rule](distinct)
    else:
        length, rule = NOMINAL_LENGTH, "none"
    return Clusters(float(length), tree.labels(length), rule, tree)
