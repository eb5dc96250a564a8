"""Minimising Delta, for many data sets and many starts in one array.

The search runs in coordinates that fill a box: the first type's share, the second type's share of
the rest, and for each type its spacing, the log of its domains per particle. That keeps a type's
cluster size fixed while its share changes, which straightens the valleys of Delta.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from punctum.base.progress import Progress, no_progress
from punctum.gold.domains.model import (
    RANGE_TOPS,
    Array,
    counts_from_cumulative,
    cumulative_shares,
    expected_counts,
    placement_probability,
)

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

SPACING_OFFSET = 0.02
"""Added to domains per particle before the log, so that a single domain is a finite place."""
SPACING_LIMITS = (np.log(SPACING_OFFSET), np.log(1e6))
START_SPACING_TOP = np.log(4.0)
CORNER_SPACINGS = (-3.0, -2.0, -1.0, 0.5)
CELLS_PER_CHUNK = 6000
"""Models times images evaluated together: enough to hide Python, few enough to stay in cache."""
DERIVATIVE_STEP = 1e-6
LONGEST_STEP = 1.0
NEGLIGIBLE_DELTA = 1e-12


@dataclass(frozen=True)
class Effort:
    """How hard to search."""

    candidates: int
    """Random models that are evaluated."""
    starts: int
    """The best of them, from different regions, that are polished."""
    steps: int
    tolerance: float
    """Polishing stops when a step lowers Delta by less than this share."""
    corners: bool = False
    """Whether to try the corners of Delta for a single image."""


THOROUGH = Effort(candidates=2048, starts=28, steps=30, tolerance=1e-6, corners=True)
QUICK = Effort(candidates=1024, starts=2, steps=20, tolerance=1e-3)
BANDS = {1: 28, 2: 7}
"""Bands of cluster size per type, which divide the candidates into regions."""


@dataclass(frozen=True)
class Space:
    """The models of ``n_types`` types for images with these particle totals and relative areas."""

    n_types: int
    totals: Array
    areas: Array

    @functools.cached_property
    def fewest_domains(self) -> float:
        """N_D in the reference area when the largest image holds one domain."""
        return float(1 / self.areas.max())

    @functools.cached_property
    def particles(self) -> float:
        """The mean number of particles in the reference area."""
        return float(self.totals.sum() / self.areas.sum())

    @functools.cached_property
    def bounds(self) -> Array:
        """The lower and the upper corner of the box."""
        return np.repeat([(0, 1), SPACING_LIMITS], self.n_types, axis=0).T

    def parameters(self, places: Array) -> tuple[Array, Array]:
        """Turn places (models, 2 * types) into shares and N_D, each (types, models)."""
        shares = places[:, : self.n_types].T.copy()
        shares[1:] *= 1 - shares[0]
        spacing = np.maximum(np.exp(places[:, self.n_types :].T) - SPACING_OFFSET, 0)
        return shares, self.fewest_domains + self.particles * shares * spacing

    def place_of(self, shares: Array, n_domains: Array) -> Array:
        """Invert ``parameters``. A one-type model gains an empty second type if need be."""
        if len(shares) < self.n_types:
            shares, n_domains = np.r_[shares, 0 * shares], np.r_[n_domains, n_domains]
        spacing = np.maximum(n_domains - self.fewest_domains, 0) / (self.particles * shares + 1e-12)
        columns = [shares[0], *(shares[1:] / np.maximum(1 - shares[0], 1e-12))]
        return np.column_stack([*columns, *np.log(spacing + SPACING_OFFSET)]).clip(*self.bounds)

    def expected(self, places: Array) -> Array:
        """Return the expected counts, shaped (models, images, 6)."""
        counts = [
            expected_counts(*self.parameters(places[rows]), self.totals, self.areas)
            for rows in self.chunks(len(places))
        ]
        return np.concatenate(counts, axis=1).transpose(1, 2, 0)

    def chunks(self, count: int, each: int = 1) -> list[slice]:
        """Divide ``count`` items, of ``each`` models, into runs that are evaluated together."""
        size = max(CELLS_PER_CHUNK // (len(self.totals) * each), 1)
        return [slice(start, start + size) for start in range(0, count, size)]

    def linearised(self, places: Array) -> Array:
        """Return the derivatives by each coordinate, then the counts: (models, rows, images, 6)."""
        shares, n_domains = self.parameters(places)
        held, p = shares[..., None] * self.totals, placement_probability(n_domains, self.areas)
        both, slopes = cumulative_shares(np.array([held, held + DERIVATIVE_STEP]), np.array([p, p]))
        above = both[:, 0] - 1
        by_held = above + held * (both[:, 1] - both[:, 0]) / DERIVATIVE_STEP
        # Where an image is held at one domain, N_D has no effect on it.
        moving = n_domains[..., None] * self.areas >= 1 - 1e-9
        by_domains = slopes[:, 0] * (-self.particles * held * p * moving / n_domains[..., None])
        spacing = np.exp(places[:, self.n_types :].T)[..., None]
        by_share = by_held * self.totals + by_domains * (spacing - SPACING_OFFSET)

        rows = np.empty((len(above), 2 * self.n_types + 1, *held.shape[1:]))
        rows[:, 0] = by_share[:, 0]
        if self.n_types == 2:
            rows[:, 0] -= places[:, 1:2] * by_share[:, 1]
            rows[:, 1] = (1 - places[:, :1]) * by_share[:, 1]
        rows[:, self.n_types : -1] = by_domains * (shares[..., None] * spacing)
        rows[:, -1] = (held * above).sum(axis=1) + self.totals
        counts = counts_from_cumulative(rows, 0)
        counts[-1, -1] += self.totals
        return counts.transpose(2, 1, 3, 0)


def minimise(
    space: Space,
    observed: Array,
    effort: Effort,
    rng: np.random.Generator,
    *,
    also_from: Array | None = None,
    weights: NDArray[np.int64] | None = None,
    progress: Progress = no_progress,
) -> tuple[Array, Array]:
    """Fit each data set of ``observed`` (sets, images, 6). Return the places and their Delta.

    ``also_from`` adds a start to each set. ``weights`` (sets, images) counts images repeatedly.
    """
    n_sets = len(observed)
    scale = np.sqrt((np.ones(observed.shape[:2]) if weights is None else weights) / space.totals)
    starts = _promising_starts(space, observed, scale**2, effort, rng)
    if also_from is not None:
        extra = np.broadcast_to(also_from, (n_sets, starts.shape[-1]))
        starts = np.concatenate([extra[:, None], starts], axis=1)
    pinned = np.zeros(starts.shape, bool)
    if effort.corners and observed.shape[:2] == (1, 1):
        corners, held_still = _corner_starts(space)
        starts, pinned = np.hstack([starts, corners[None]]), np.hstack([pinned, held_still[None]])
    each = starts.shape[1]
    flat, owner = starts.reshape(n_sets * each, -1), np.arange(n_sets).repeat(each)
    deltas, movable = np.empty(len(flat)), ~pinned.reshape(flat.shape)
    for rows in space.chunks(len(flat)):
        progress(rows.start / len(flat), "Fitting")
        flat[rows], deltas[rows] = _polish(
            space, flat[rows], movable[rows], observed, scale, owner[rows], effort
        )
    best = deltas.reshape(n_sets, each).argmin(axis=1) + each * np.arange(n_sets)
    return flat[best], deltas[best]


def _promising_starts(
    space: Space, observed: Array, weights: Array, effort: Effort, rng: np.random.Generator
) -> Array:
    """Take the best candidate of each region, and of those the best few: (sets, starts, dims)."""
    bands = BANDS[space.n_types]
    regions = np.arange(bands)[:, None] if space.n_types == 1 else np.c_[np.triu_indices(bands)]
    places = rng.random((len(regions), effort.candidates // len(regions), 2 * space.n_types))
    # Singletons are the most that can be free, and Delta is steep along f_S.
    singletons = (observed[..., 0].sum(axis=1) / space.totals.sum()).mean()
    held = 1 - np.clip(singletons, 0, 1) * np.sqrt(places[..., 0])
    places[..., 0] = held if space.n_types == 1 else held * places[..., 1]
    if space.n_types == 2:
        places[..., 1] = (held - places[..., 0]) / (1 - places[..., 0] + 1e-12)
    low = SPACING_LIMITS[0]
    position = (places[..., space.n_types :] + regions[:, None]) / bands
    places[..., space.n_types :] = low + position * (START_SPACING_TOP - low)

    expected = space.expected(places.reshape(-1, places.shape[-1]))
    weighted = (observed * weights[..., None]).reshape(len(observed), -1)
    # Delta, less a term that is the same for all candidates.
    scores = weights @ (expected**2).sum(axis=2).T
    scores -= 2 * weighted @ expected.reshape(len(expected), -1).T
    scores = scores.reshape(len(observed), *places.shape[:2])
    chosen = scores.min(axis=2).argsort(axis=1)[:, : effort.starts]
    return places[chosen, np.take_along_axis(scores.argmin(axis=2), chosen, axis=1)]


def _corner_starts(space: Space) -> tuple[Array, Mask]:
    """Return starts, and what to hold still in them, where a lone domain just fills a size range.

    Delta has a sharp corner there, which gradients cannot follow. In a small image it is often
    the minimum.
    """
    shares = np.minimum(RANGE_TOPS[1:] / space.totals[0], 1)
    if space.n_types == 1:
        places = np.array([(share, SPACING_LIMITS[0]) for share in shares])
    else:
        places = np.array(
            [(s, 0.8, SPACING_LIMITS[0], spacing) for s in shares for spacing in CORNER_SPACINGS]
        )
    held_still = np.zeros(places.shape, bool)
    held_still[:, [0, space.n_types]] = True
    return places, held_still


def _polish(
    space: Space,
    places: Array,
    movable: Mask,
    observed: Array,
    scale: Array,
    owner: Indices,
    effort: Effort,
) -> tuple[Array, Array]:
    """Run Levenberg-Marquardt from every place at once, dropping each as it converges."""

    def gram(trial: Array, sets: Indices) -> Array:
        # One product holds J'J, the gradient J'r and Delta = r'r.
        rows = space.linearised(trial)
        rows[:, -1] -= observed[sets]
        rows = (rows * scale[sets, None, :, None]).reshape(*rows.shape[:2], -1)
        return rows @ rows.transpose(0, 2, 1)

    places, grams = places.copy(), gram(places, owner)
    damping, active = np.full(len(places), 1e-2), np.arange(len(places))
    lowest = np.full(len(observed), np.inf)
    for steps_left in range(effort.steps, 0, -1):
        before, sets = grams[active], owner[active]
        trial = _step(space, places[active], movable[active], before, damping[active])
        after = gram(trial, sets)
        delta = np.minimum(before[:, -1, -1], after[:, -1, -1])
        gain = before[:, -1, -1] - after[:, -1, -1]
        better = gain > 0
        places[active[better]], grams[active[better]] = trial[better], after[better]
        damping[active] *= np.where(better, 0.2, 8)
        np.minimum.at(lowest, sets, delta)
        # A start goes on while it moves, and while at this pace it could catch up with the best.
        needed = np.maximum(effort.tolerance * delta, (delta - lowest[sets]) / steps_left)
        active = active[
            (np.abs(gain) > needed + NEGLIGIBLE_DELTA) & (lowest[sets] > NEGLIGIBLE_DELTA)
        ]
        if len(active) == 0:
            break
    return places, grams[:, -1, -1]


def _step(space: Space, places: Array, movable: Mask, grams: Array, damping: Array) -> Array:
    """Take one damped Gauss-Newton step, holding the coordinates that press on a bound."""
    low, high = space.bounds
    gradient = grams[:, :-1, -1]
    free = movable & np.where(gradient > 0, places > low, places < high)
    curvature = grams[:, :-1, :-1] * (free[:, :, None] & free[:, None])
    diagonal = np.einsum("nii->ni", curvature)
    diagonal += np.maximum(damping, 1e-10)[:, None] * (diagonal + 1e-5 * space.totals.sum())
    step = np.linalg.solve(curvature, (gradient * free)[..., None])[..., 0]
    step /= np.maximum(np.abs(step) / LONGEST_STEP, 1)
    return np.minimum(np.maximum(places - step, low), high)
