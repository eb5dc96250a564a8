"""Grouping cells of similar receptor levels into classes."""

import heapq
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from punctum.vegf.scenario import Receptors


class Classes(NamedTuple):
    """The classes of one cell type: receptors per cell in each, and shares that sum to 1."""

    vegfr1: NDArray[np.float64]
    vegfr2: NDArray[np.float64]
    shares: NDArray[np.float64]


def group(cells: Receptors, n_classes: int) -> Classes:
    """Split cells into so many classes, or into fewer if each then holds only identical cells.

    The class with the largest spread is halved until there are enough. Each keeps the arithmetic
    mean of its cells, so the tissue's total of each receptor is exact. Spread is measured on the
    square root of the level, which shares classes between the crowded low end and the long tail.
    """
    levels = np.empty((2, cells.n_cells))
    levels[0], levels[1] = cells.vegfr1, cells.vegfr2
    if cells.n_cells == 1:
        return Classes(levels[0], levels[1], np.ones(1))
    weights = np.ones(cells.n_cells) if cells.weights is None else cells.weights
    weights = weights / weights.sum()
    means = levels @ weights
    roots = np.sqrt(levels / np.where(means > 0, means, 1)[:, None])
    order = itertools.count()

    def entry(members: NDArray[np.intp]) -> tuple[float, int, NDArray[np.intp], NDArray[np.bool_]]:
        own, shares = roots.take(members, axis=1), weights[members]
        deviations = own - (own @ shares / shares.sum())[:, None]
        spreads = np.square(deviations) @ shares
        upper = deviations[spreads.argmax()] > 0
        divisible = upper.any() and not upper.all()
        return -spreads.max() * divisible, next(order), members, upper

    heap = [entry(np.arange(cells.n_cells))]
    while len(heap) < n_classes and heap[0][0] < 0:
        *_, members, upper = heapq.heappop(heap)
        heapq.heappush(heap, entry(members[upper]))
        heapq.heappush(heap, entry(members[~upper]))
    shares = np.array([weights[members].sum() for _, _, members, _ in heap])
    totals = np.array([levels[:, members] @ weights[members] for _, _, members, _ in heap]).T
    vegfr1, vegfr2 = np.minimum(totals / shares, levels.max(axis=1, keepdims=True))
    return Classes(vegfr1, vegfr2, shares)
