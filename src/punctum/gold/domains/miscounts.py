"""What clustering gets wrong: it splits sparse domains, joins near ones and takes in free points.

The fitted model is laid out as round domains in each image's outline and clustered at its L.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtr, softmax, xlogy

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.gold.clusters import Clusters, cluster
from punctum.gold.domains.chance import Pattern
from punctum.gold.domains.fitting import DomainFit
from punctum.gold.domains.model import RANGE_NAMES, RANGE_TOPS, Array
from punctum.gold.domains.placement import fill_domains
from punctum.gold.domains.quantities import high_type_first
from punctum.gold.domains.search import QUICK, minimise
from punctum.spatial.placement import place_discs
from punctum.spatial.window import Window

Indices = NDArray[np.intp]

ROUNDS = 4
PARTICLES_A_ROUND = 4000
FEWEST_COPIES, MOST_COPIES = 1, 30
LAST_ROUND_FACTOR = 4
LEAST_SPREAD = 0.01
"""As a share of L. It keeps a particle that was marked twice from shrinking every domain."""
LONGEST_STEP = 1.0
DENSEST_COVER = 0.3
NARROWING = 0.8
NEAR_MISS = 1.5
"""Clusters that come within this many times L of each other were nearly joined."""
UNLIKELY = 0.01


@dataclass(frozen=True)
class Miscounts:
    """The model that explains the counts once clustering is allowed for, and those errors."""

    place: Array
    """The model, as a place (1, 2 * types) in the fit's space."""
    distance: float
    """Its Delta from the corrected counts."""
    errors: Array
    """Particles by cluster size less particles by domain size: (copies, images, 6)."""
    areas: Array
    """One domain's share of the reference area, for each type."""
    cluster_areas: Array
    """The same, if the clusters as they stand were the domains."""
    area_errors: Array
    """The standard errors of the logs of both."""
    near_misses: float
    """How many clusters, over all the images, would nearly be joined."""
    settled: bool = True
    """Whether resizing could give the discs clusters that spread as widely as the observed ones."""

    def draw_errors(self, count: int, rng: np.random.Generator) -> Array:
        """Return ``count`` sets of errors, each image's drawn on its own."""
        copies, n_images, _ = self.errors.shape
        drawn = self.errors[rng.integers(copies, size=(count, n_images)), np.arange(n_images)]
        # A few copies scatter less than new ones would, and their mean is itself uncertain.
        mean = self.errors.mean(axis=0)
        return mean + (drawn - mean) * np.sqrt((copies + 1) / (copies - 1))

    def draw_around(self, areas: Array, count: int, rng: np.random.Generator) -> Array:
        """Return areas within the standard errors of these, shaped (types, count)."""
        steps = self.area_errors[:, None] * rng.standard_normal((len(areas), count))
        return areas[:, None] * np.exp(steps)


def find_miscounts(
    fit: DomainFit, rng: np.random.Generator, progress: Progress = no_progress
) -> list[Miscounts]:
    """Allow for domains that lie anywhere, and for domains that keep apart. The better is first.

    Without positions there is nothing to go by, and the list is empty.
    """
    if not fit.patterns:
        return []
    anywhere = _calibrate(fit, rng, part_of(progress, 0, 0.4), apart=False)
    apart = _calibrate(fit, rng, part_of(progress, 0.4, 0.8), apart=True)
    layouts = [anywhere, apart]
    if any((layout.areas >= 1).any() for layout in layouts):
        # A sparse disc falls apart, so widening it narrows its clusters, and it grows without end.
        layouts += [
            _calibrate(fit, rng, part_of(progress, 0.8, 0.9), apart=False, resize=False),
            _calibrate(fit, rng, part_of(progress, 0.9, 1), apart=True, resize=False),
        ]
        layouts = [replace(layout, settled=False) for layout in layouts]
    # Evenly packed domains never split. Their clusters show it by seldom being nearly joined.
    seen = sum(_near_misses(pattern.clusters) for pattern in fit.patterns)
    credible = [
        found
        for found in layouts
        if seen >= found.near_misses / 2 or pdtr(seen, found.near_misses) > UNLIKELY
    ]
    if credible:
        return sorted(credible, key=lambda found: found.distance)
    place, no_errors = fit.space.place_of(*fit.model.arrays()), np.zeros_like(apart.errors)
    return [replace(layouts[1], place=place, errors=no_errors, areas=apart.cluster_areas)]


def _calibrate(
    fit: DomainFit,
    rng: np.random.Generator,
    progress: Progress,
    *,
    apart: bool,
    resize: bool = True,
) -> Miscounts:
    """Adjust the model and its domains' areas until their clusters are like the observed ones."""
    patterns, space = fit.patterns, fit.space
    reference_px = np.array([pattern.window.area for pattern in patterns]) / space.areas
    seen = [
        _spreads(pattern.yx, pattern.clusters, area)
        for pattern, area in zip(patterns, reference_px, strict=True)
    ]
    place = space.place_of(*fit.model.arrays())
    wanted, area_errors = _log_areas(fit, seen)
    log_areas = wanted
    copies = int(np.clip(PARTICLES_A_ROUND / space.totals.sum(), FEWEST_COPIES, MOST_COPIES))
    for done in range(ROUNDS):
        last = done == ROUNDS - 1
        shares, n_domains = high_type_first(*space.parameters(place))
        errors, made, near_misses = [], [], 0.0
        for index, pattern in enumerate(patterns):
            progress((done + index / len(patterns)) / ROUNDS, "Clustering simulated domains")
            radii = np.sqrt(np.exp(log_areas) * reference_px[index] / np.pi)
            count = copies * LAST_ROUND_FACTOR if last else copies
            models = np.repeat([shares, n_domains * space.areas[index]], count, axis=2)
            error, yx, found = _cluster_copies(pattern, models, radii, rng, apart=apart)
            errors.append(error)
            made.append(_spreads(yx, found, reference_px[index]))
            near_misses += _near_misses(found) / count
        stacked = np.stack(errors, axis=1)
        corrected = fit.observed - stacked.mean(axis=0)
        place, deltas = minimise(space, corrected[None], QUICK, rng, also_from=place)
        step = np.nan_to_num(wanted - _log_areas(fit, made)[0]) if resize else np.zeros_like(wanted)
        log_areas = np.minimum(log_areas + step.clip(-LONGEST_STEP, LONGEST_STEP), 0)
    areas = np.exp(log_areas), np.exp(wanted)
    return Miscounts(place, float(deltas[0]), stacked, *areas, area_errors, near_misses)


def _cluster_copies(
    pattern: Pattern, models: Array, radii: Array, rng: np.random.Generator, *, apart: bool
) -> tuple[Array, Array, Clusters]:
    """Simulate an image under each model. Return the errors, and all the points and clusters."""
    total, length, count = len(pattern.yx), pattern.clusters.length, models.shape[2]
    copy, sizes, kinds = fill_domains(models[0], models[1], total, 1.0, rng)
    centres = pattern.window.random_points(len(sizes), rng)
    if apart:
        for index in range(count):
            own = (copy == index) & (sizes > 1)
            centres[own] = _kept_apart(pattern.window, 2 * radii[kinds[own]] + length, rng)
    # Side by side and out of each other's reach, all the copies are clustered in one call.
    centres[:, 1] += copy * (pattern.window.sides[1] + 2 * (radii.max() + length))
    reach = np.append(radii, 0)[kinds].repeat(sizes) * np.sqrt(rng.random(count * total))
    angles = rng.uniform(0, 2 * np.pi, count * total)
    yx = centres.repeat(sizes, axis=0) + (reach * [np.sin(angles), np.cos(angles)]).T
    found = cluster(yx, length)

    def by_range(size_of_each: Indices) -> Array:
        cells = copy.repeat(sizes) * len(RANGE_NAMES) + RANGE_TOPS.searchsorted(size_of_each)
        counts = np.bincount(cells, minlength=count * len(RANGE_NAMES))
        return counts.reshape(count, -1).astype(float)

    return by_range(found.sizes[found.labels]) - by_range(sizes.repeat(sizes)), yx, found


def _kept_apart(window: Window, widths: Array, rng: np.random.Generator) -> Array:
    """Place discs of these widths, all narrowed alike if they would not otherwise fit."""
    cover = np.pi / 4 * (widths**2).sum() / window.area
    narrowed = widths * np.sqrt(DENSEST_COVER / max(cover, DENSEST_COVER))
    # The widest go first, since a later disc is the one that moves.
    order = np.argsort(-narrowed, kind="stable")
    try:
        return place_discs(window, narrowed[order], rng)[order.argsort()]
    except InputError:  # Many small discs can leave no gap for a large one.
        return _kept_apart(window, NARROWING * narrowed, rng)


def _near_misses(clusters: Clusters) -> int:
    tree = clusters.tree
    return int(tree.n_joined(NEAR_MISS * clusters.length) - tree.n_joined(clusters.length))


def _spreads(yx: Array, clusters: Clusters, reference_px: float) -> Array:
    """Return two rows: each cluster's size, and the log area of a disc with its spread."""
    sizes, labels, centres = clusters.sizes, clusters.labels, clusters.centroids(yx)
    squares = np.bincount(labels, ((yx - centres[labels]) ** 2).sum(axis=1))[sizes > 1]
    sizes = sizes[sizes > 1]
    areas = np.maximum(2 * np.pi * squares / (sizes - 1), (LEAST_SPREAD * clusters.length) ** 2)
    return np.array([sizes, np.log(areas / reference_px)])


def _log_areas(fit: DomainFit, spreads: list[Array]) -> tuple[Array, Array]:
    """Return each type's mean log area and its error. A cluster counts for its likelier type."""
    sizes, logs = np.concatenate(spreads, axis=1)
    if len(sizes) == 0:
        unknown = np.full(fit.model.n_types, np.nan)
        return unknown, unknown
    shares, n_domains = fit.model.arrays()
    held = np.maximum(shares * fit.space.particles / n_domains, 1e-9)
    odds = np.log(n_domains) + xlogy(sizes, held) - held
    # A type that no cluster is likely to have takes the mean of them all.
    weights = (softmax(odds, axis=0) + 1e-9) * (sizes - 1)
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ logs
    # Few clusters can agree by chance, so their scatter is at least that of points in a disc.
    variances = np.maximum((logs - means[:, None]) ** 2, 1 / (sizes - 1))
    return means, np.sqrt((weights**2 * variances).sum(axis=1))
