"""Random placement in a window, against which every pattern is judged."""

import numbers
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress
from punctum.spatial.points import Points, as_yx
from punctum.spatial.window import Window

Floats = NDArray[np.float64]

# Centres nearer than this share of the diameter are one particle marked twice, or one on top of
# another, and do not show how close neighbours can come.
OVERLAPPING = 0.5
MIN_ON_GRID = 10
MAX_ROUNDS = 40
MAX_TRIES_PER_ROUND = 256


def points_in(window: Window, points: Points, at_least: int, statistic: str) -> Floats:
    """Return points as an array, after checking that there are enough and all are in the window."""
    yx = as_yx(points)
    require(len(yx), at_least, statistic)
    if outside := np.count_nonzero(~window.contains(yx)):
        raise InputError(f"{outside} of the {len(yx)} points lie outside the region.")
    return yx


def require(n: int, at_least: int, statistic: str) -> None:
    """Say how many particles a statistic needs, if it has fewer."""
    if n < at_least:
        noun = "particle" if at_least == 1 else "particles"
        raise TooFewError(f"{statistic} needs at least {at_least} {noun}, and has {n}.")


def as_diameters(diameters: ArrayLike, n: int) -> Floats:
    """Return a diameter per point, given one or ``n``. An unknown one (NaN) counts as 0."""
    values = np.asarray(diameters, dtype=float)
    if values.shape not in ((), (n,)) or (values < 0).any() or np.isinf(values).any():
        raise InputError("Give one diameter, or one for each point, and none below zero.")
    return np.broadcast_to(np.nan_to_num(values), n)


def hard_cores(yx: Floats, diameters: ArrayLike) -> Floats:
    """Return the diameters, shrunk if the closest observed neighbours show them to be too large.

    Otherwise a diameter given a little too large would make touching particles look clustered.
    """
    cores = as_diameters(diameters, len(yx))
    if not cores.any():
        return cores
    distances, others = KDTree(yx).query(yx, [2], distance_upper_bound=cores.max())
    near = np.flatnonzero(np.isfinite(distances[:, 0]) & (cores > 0))
    spacing = 2 * distances[near, 0] / (cores[near] + cores[others[near, 0]])
    return cores * spacing[spacing > OVERLAPPING].min(initial=1)


def simulations(
    n_simulations: int, seed: int, progress: Progress, text: str
) -> Iterator[np.random.Generator]:
    """Yield the seeded generator once for each simulation, reporting progress."""
    if not isinstance(n_simulations, numbers.Integral) or n_simulations < 1:
        raise InputError(f"The number of simulations must be 1 or more, not {n_simulations!r}.")
    # A child stream cannot repeat data that the caller drew from the same seed.
    (rng,) = np.random.default_rng(seed).spawn(1)
    for done in range(n_simulations):
        progress(done / n_simulations, text)
        yield rng


def random_patterns(
    yx: Floats,
    window: Window,
    diameters: ArrayLike,
    n_simulations: int,
    seed: int,
    progress: Progress = no_progress,
    text: str = "Placing particles at random",
) -> Iterator[Floats]:
    """Yield random placements of the same particles in the window.

    Particles that were marked to the whole pixel are placed so too, since the grid alone would
    tell a dense pattern from random.
    """
    cores, fractions = hard_cores(yx, diameters), yx % 1
    on_grid = len(yx) >= MIN_ON_GRID and (fractions == fractions[0]).all()
    grid_offset = fractions[0] if on_grid else None
    for rng in simulations(n_simulations, seed, progress, text):
        yield place_discs(window, cores, rng, grid_offset)


def place_discs(
    window: Window, diameters: Floats, rng: np.random.Generator, grid_offset: Floats | None = None
) -> Floats:
    """Place discs at random with their centres in the window, moving any that lands on another."""
    yx = _random_places(window, len(diameters), rng, grid_offset)
    if not diameters.any():
        return yx
    pending = _covering_earlier(yx, diameters)
    for attempt in range(MAX_ROUNDS):
        if not pending.any():
            return yx
        owners = np.repeat(np.flatnonzero(pending), min(2 ** (attempt + 1), MAX_TRIES_PER_ROUND))
        tries = _random_places(window, len(owners), rng, grid_offset)
        near = KDTree(tries).sparse_distance_matrix(
            KDTree(yx[~pending]), diameters.max(), output_type="ndarray"
        )
        clash = 2 * near["v"] < diameters[owners[near["i"]]] + diameters[~pending][near["j"]]
        free = np.delete(np.arange(len(owners)), near["i"][clash])
        movers, first = np.unique(owners[free], return_index=True)
        yx[movers] = tries[free[first]]
        pending[movers] = _covering_earlier(yx[movers], diameters[movers])
    raise InputError(
        "The particles are too crowded to be placed at random without overlapping. "
        "Check the diameter, or draw a larger region."
    )


def _random_places(
    window: Window, n: int, rng: np.random.Generator, grid_offset: Floats | None
) -> Floats:
    yx = window.random_points(n, rng)
    if grid_offset is None:
        return yx
    snapped = np.floor(yx) + grid_offset
    return np.where(window.contains(snapped)[:, None], snapped, yx)


def _covering_earlier(yx: Floats, diameters: Floats) -> NDArray[np.bool_]:
    """Tell which discs overlap one that comes before them."""
    first, second = KDTree(yx).query_pairs(diameters.max(initial=0), output_type="ndarray").T
    clash = 2 * np.hypot(*(yx[first] - yx[second]).T) < diameters[first] + diameters[second]
    return np.bincount(second[clash], minlength=len(yx)) > 0
