"""Rules that choose the clustering length L from the edges of the spanning tree."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Lengths = NDArray[np.float64]

# Squared lengths within 1% of one another are fitted as one, so large images cost no more.
LOG_BIN_WIDTH = 0.01
STARTING_SHARES = np.array([0.25, 0.5, 0.75, 0.9])
MAX_STEPS = 300
SETTLED = 1e-6
# Scales closer than this factor in density are one scale, and their crossing is arbitrary.
MIN_DENSITY_RATIO = 1.5
# Edges below this share of the median are one particle marked twice, and say nothing of scale.
DUPLICATE_SHARE = 1e-3
GRID_STEPS_PER_BANDWIDTH = 25
GRID_BANDWIDTHS = 20


def two_scale(lengths: Lengths) -> float:
    """Return where the dense and the sparse part of a two-exponential mixture are equally likely.

    Edges with only one scale, as in a random pattern, give their median.
    """
    median = float(np.quantile(lengths, 0.5, method="higher"))
    squares = (lengths[lengths > DUPLICATE_SHARE * median] / median) ** 2
    if len(squares) < 2:
        return median
    (dense_share, sparse_share), (dense, sparse) = _fit_exponentials(squares)
    odds_at_zero = dense_share * dense / (sparse_share * sparse)
    if dense < MIN_DENSITY_RATIO * sparse or odds_at_zero <= 1:
        return median
    return median * float(np.sqrt(np.log(odds_at_zero) / (dense - sparse)))


def inflection(lengths: Lengths) -> float:
    """Return twice the commonest edge length, which is where N_C'' is 0."""
    grid, density = _smoothed(lengths)
    return 2 * float(grid[density.argmax()])


def curvature(lengths: Lengths) -> float:
    """Return the length at which N_C'' is greatest: the steepest fall in the edges' density."""
    grid, density = _smoothed(lengths)
    return float(grid[np.gradient(density).argmin()])


def mean_plus_2_sd(distances: Lengths) -> float:
    """Return the mean distance to the nearest neighbour, plus twice its standard deviation."""
    return float(distances.mean() + 2 * distances.std(ddof=1))


NEIGHBOUR_RULE = "neighbours"
RULES: dict[str, Callable[[Lengths], float]] = {
    "two-scale": two_scale,
    "inflection": inflection,
    "curvature": curvature,
    NEIGHBOUR_RULE: mean_plus_2_sd,
}
"""Each takes the positive edge lengths in rising order, of which there is at least one.

The neighbour rule takes the distinct points' distances to their nearest neighbours instead.
"""


def _fit_exponentials(squares: Lengths) -> tuple[Lengths, Lengths]:
    """Return the shares and rates, dense first, of the likeliest of several runs of EM."""
    _, bins, counts = np.unique(
        np.round(np.log(squares) / LOG_BIN_WIDTH), return_inverse=True, return_counts=True
    )
    totals = np.bincount(bins, squares)
    values = totals / counts
    cuts = np.clip((STARTING_SHARES * len(squares)).astype(int), 1, len(squares) - 1)
    shares = np.array([cuts, len(squares) - cuts]) / len(squares)
    rates = 1 / np.array([[squares[:cut].mean(), squares[cut:].mean()] for cut in cuts]).T
    for _step in range(MAX_STEPS):
        logs = np.log(shares * rates)[..., None] - rates[..., None] * values
        tilt = np.tanh((logs[0] - logs[1]) / 2)
        membership = np.array([1 + tilt, 1 - tilt]) / 2 + np.finfo(float).tiny
        members = membership @ counts
        before, shares, rates = rates, members / len(squares), members / (membership @ totals)
        if np.abs(rates / before - 1).max() < SETTLED:
            break
    best = (np.logaddexp(*logs) @ counts).argmax()
    return shares[:, best], rates[:, best]


def _smoothed(lengths: Lengths) -> tuple[Lengths, Lengths]:
    """Return a grid over the main peak of the lengths, and their kernel density on it.

    The bandwidth comes from the tightest third of the edges, so that the long edges between
    clusters cannot blur the peak.
    """
    third = len(lengths) // 3
    widths = lengths[third:] - lengths[: len(lengths) - third]
    tightest = widths.argmin()
    centre = lengths[tightest + third // 2]
    bandwidth = max(widths[tightest] * len(lengths) ** (-1 / 7), 0.1 * centre)
    step, reach = bandwidth / GRID_STEPS_PER_BANDWIDTH, GRID_BANDWIDTHS * GRID_STEPS_PER_BANDWIDTH
    offsets = np.arange(-reach, reach + 1)
    counts = np.histogram((lengths - centre) / step, len(offsets), (-reach - 0.5, reach + 0.5))[0]
    density = np.convolve(counts, np.exp(-0.5 * (offsets / GRID_STEPS_PER_BANDWIDTH) ** 2), "same")
    grid = centre + step * offsets
    return grid[grid > 0], density[grid > 0]
