"""The earth mover's distance: exact between points, and quick between shares of fixed sites."""

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from punctum.base.progress import Progress, no_progress
from punctum.stats.resampling import Floats, Indices

MAX_PIVOTS = 10**9
NO_MASS = 1e-12
K_MEANS_ROUNDS = 4
# Past this many pairs of points, only the routes that could be used are held in memory.
MAX_DENSE_ROUTES = 2_000_000
ROUTES_ADDED = 32
COARSENING = 4
PATCH_POINTS = 48


def earth_movers_distance(
    a: Floats, mass_a: Floats, b: Floats, mass_b: Floats, progress: Progress = no_progress
) -> float:
    """Return the least mean distance over which one set of masses can be moved onto the other."""
    # Mass that both have in one place stays there.
    places, place = np.unique(np.vstack([a, b]), axis=0, return_inverse=True)
    excess = np.bincount(place, np.r_[mass_a, -mass_b]).astype(float)
    gives, takes = excess > NO_MASS, excess < -NO_MASS
    if not (gives.any() and takes.any()):
        return 0.0
    return _solve(places[gives], excess[gives], places[takes], -excess[takes], progress)[0]


def sites(yx: Floats, most: int) -> tuple[Floats, Indices]:
    """Gather points at k-means centres. Return the distances between those, and each point's."""
    centres = np.unique(yx, axis=0)
    if len(centres) > most:
        centres = _k_means(yx, most)
    return cdist(centres, centres), KDTree(centres).query(yx)[1]


def site_distances(excesses: Floats, distances: Floats) -> Floats:
    """Return the cost of levelling each row of ``excesses``, which has a column per site."""
    import ot

    costs = np.zeros(len(excesses))
    for row, excess in enumerate(excesses):
        gives, takes = excess > NO_MASS, excess < -NO_MASS
        if gives.any() and takes.any():
            routes = distances[gives].compress(takes, axis=1)
            plan = ot.emd(
                excess[gives], -excess[takes], routes, center_dual=False, check_marginals=False
            )
            costs[row] = np.vdot(plan, routes)
    return costs


def _k_means(yx: Floats, k: int) -> Floats:
    """Start as k-means++ does, from sorted points, so that their groups play no part."""
    y, x = yx[np.lexsort(yx.T)].T
    chosen, gaps = [], np.full(len(y), np.ptp(y) ** 2 + np.ptp(x) ** 2)
    for chance in np.random.default_rng(0).random(k):
        running = np.cumsum(gaps)
        chosen.append(new := np.searchsorted(running, chance * running[-1]))
        np.minimum(gaps, (y - y[new]) ** 2 + (x - x[new]) ** 2, out=gaps)
    centres = np.column_stack([y[chosen], x[chosen]])
    for _ in range(K_MEANS_ROUNDS):
        _, nearest = np.unique(KDTree(centres).query(yx)[1], return_inverse=True)
        sums = np.column_stack([np.bincount(nearest, axis) for axis in yx.T])
        centres = sums / np.bincount(nearest)[:, None]
    return centres


def _solve(
    a: Floats, mass_a: Floats, b: Floats, mass_b: Floats, progress: Progress
) -> tuple[float, Floats, Floats]:
    """Return the least cost, with the dual prices that prove it.

    A large problem is solved on a few routes, suggested by a coarser one. Routes that the prices
    show to be cheaper are added until there is none, so the result is still exact.
    """
    import ot

    if len(a) * len(b) <= MAX_DENSE_ROUTES:
        _, log = ot.emd(mass_a, mass_b, cdist(a, b), numItermax=MAX_PIVOTS, log=True)
        return float(log["cost"]), log["u"], log["v"]
    coarse_b, coarse_mass_b = _coarsen(b, mass_b)
    _, _, coarse_prices = _solve(*_coarsen(a, mass_a), coarse_b, coarse_mass_b, progress)
    price_a = _cheapest(a, coarse_b, coarse_prices, 1)[1][:, 0]
    price_b = _cheapest(b, a, price_a, 1)[1][:, 0]
    routes = _union(_staircase(mass_a, mass_b), _routes_under(np.inf, a, price_a, b, price_b))
    rounding = -1e-9 * np.ptp(np.vstack([a, b]), axis=0).max()
    while True:
        progress(0.5, "Moving earth")
        start, end = np.divmod(routes, len(b))
        # Taking off the last prices leaves the best plan as it is, and the solver finds it sooner.
        net = np.hypot(*(a[start] - b[end]).T) - price_a[start] - price_b[end]
        costs = coo_array((net - net.min(), (start, end)), (len(a), len(b)))
        plan, log = ot.emd(mass_a, mass_b, costs, numItermax=MAX_PIVOTS, log=True)
        price_a, price_b = price_a + log["u"] + net.min(), price_b + log["v"]
        routes = _union(routes, _routes_under(rounding, a, price_a, b, price_b))
        if len(routes) == len(net):
            return float(plan.data @ np.hypot(*(a[plan.row] - b[plan.col]).T)), price_a, price_b


def _patches(yx: Floats, most: int) -> list[Indices]:
    """Halve points across their longer side, until no patch has more than ``most``."""
    patches, waiting = [], [np.arange(len(yx))]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= most:
            patches.append(rows)
        else:
            along = yx[rows, np.ptp(yx[rows], axis=0).argmax()]
            waiting += np.array_split(rows[np.argsort(along)], 2)
    return patches


def _coarsen(yx: Floats, mass: Floats) -> tuple[Floats, Floats]:
    patches = _patches(yx, COARSENING)
    centres = [mass[rows] @ yx[rows] for rows in patches]
    masses = np.array([mass[rows].sum() for rows in patches])
    return np.array(centres) / masses[:, None], masses


def _union(routes: Indices, more: Indices) -> Indices:
    # By sorting, which is many times quicker than the hashing of np.union1d.
    both = np.sort(np.r_[routes, more])
    return np.r_[both[:1], both[1:][np.diff(both) > 0]]


def _staircase(mass_a: Floats, mass_b: Floats) -> Indices:
    """Return routes that can carry all the mass, by filling the takers in turn."""
    steps = np.argsort(np.r_[np.cumsum(mass_a)[:-1], np.cumsum(mass_b)[:-1]], kind="stable")
    return np.r_[0, np.cumsum(np.where(steps < len(mass_a) - 1, len(mass_b), 1))]


def _routes_under(limit: float, a: Floats, price_a: Floats, b: Floats, price_b: Floats) -> Indices:
    """Number each point's cheapest routes whose cost, less both prices, is under ``limit``."""
    ends, out = _cheapest(a, b, price_b, ROUTES_ADDED)
    starts, back = _cheapest(b, a, price_a, ROUTES_ADDED)
    return _union(
        (np.arange(len(a))[:, None] * len(b) + ends)[out - price_a[:, None] < limit],
        (starts * len(b) + np.arange(len(b))[:, None])[back - price_b[:, None] < limit],
    )


def _cheapest(points: Floats, others: Floats, prices: Floats, few: int) -> tuple[Indices, Floats]:
    """Return, for each point, the ``few`` others with the least distance minus price, and that."""
    few = min(few, len(others))
    chosen, costs = np.empty((len(points), few), np.intp), np.empty((len(points), few))
    for rows in _patches(points, PATCH_POINTS):
        # No distance from a point differs from that from its patch's centre by over the radius.
        centre = points[rows].mean(axis=0, keepdims=True)
        radius, central = cdist(centre, points[rows]).max(), cdist(centre, others)[0] - prices
        near = np.flatnonzero(central <= np.partition(central, few - 1)[few - 1] + 2 * radius)
        net = cdist(points[rows], others[near]) - prices[near]
        best = np.argpartition(net, few - 1, axis=1)[:, :few]
        chosen[rows], costs[rows] = near[best], np.take_along_axis(net, best, axis=1)
    return chosen, costs
