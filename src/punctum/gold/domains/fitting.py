"""The domain model that best fits one image, or a group of images."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.gold.domains.chance import Pattern
from punctum.gold.domains.model import (
    RANGE_NAMES,
    TYPE_SUFFIXES,
    Array,
    DomainModel,
    count_by_range,
)
from punctum.gold.domains.quantities import high_type_first, quantities
from punctum.gold.domains.search import THOROUGH, Effort, Space, minimise

MIN_PARTICLES = 10
MAX_PARTICLES = 5_000_000
"""In one image."""
MAX_IMAGES = 2000
"""In one fit."""
SMALL_GROUP, SMALL_GROUP_ROUNDS = 10, 5
"""A few unequal images give Delta many shallow minima, so their search is repeated."""


@dataclass(frozen=True, eq=False)
class ClusterSizes:
    """What a fit needs of one image. Areas may be in any unit, the same for all images.

    An image must have from 10 to 5,000,000 particles.

    Parameters
    ----------
    sizes
        The size of every cluster, singletons too.
    area
        The area of the region that was analysed.
    footprint_areas
        The footprints of the clusters of two or more, for attractiveness and alpha.
    pattern
        The positions behind the sizes, which ``measure_image`` adds.
    """

    sizes: ArrayLike
    area: float = 1.0
    footprint_areas: ArrayLike = ()
    pattern: Pattern | None = field(default=None, repr=False)
    counts: Array = field(init=False, repr=False)
    """Particles by size range."""

    def __post_init__(self) -> None:
        sizes = _numbers(self.sizes, "Cluster sizes")
        if (sizes < 1).any() or (sizes != np.round(sizes)).any():
            raise InputError("Cluster sizes must be whole numbers of at least 1.")
        if (total := sizes.sum()) < MIN_PARTICLES:
            raise TooFewError(
                f"A domain fit needs at least {MIN_PARTICLES} particles, not {total:.0f}."
            )
        if total > MAX_PARTICLES:
            raise InputError(f"A domain fit takes at most {MAX_PARTICLES:,} particles an image.")
        if (_numbers(self.footprint_areas, "Footprint areas") < 0).any():
            raise InputError("Footprint areas cannot be negative.")
        if not 0 < self.area < np.inf:
            raise InputError(f"An image's area must be above 0, not {self.area}.")
        object.__setattr__(self, "counts", count_by_range(sizes.astype(np.int64)))


Images = ArrayLike | ClusterSizes | Sequence[ClusterSizes]
"""The cluster sizes of one image, bare or with their areas, or a group of images."""


@dataclass(frozen=True)
class DomainFit:
    """One model, fitted to one or more images that share their domains per unit area.

    Attributes
    ----------
    model
        The shares and numbers of domains with the lowest Delta.
    images
        What it was fitted to.
    reference_area
        The area for which N_D and p_succ are stated.
    """

    model: DomainModel
    images: tuple[ClusterSizes, ...] = field(repr=False)
    reference_area: float

    @cached_property
    def space(self) -> Space:
        """The models that were searched."""
        return space_of(self.images, self.model.n_types, self.reference_area)

    @cached_property
    def observed(self) -> Array:
        """Particles by size range, shaped (images, 6)."""
        return np.array([image.counts for image in self.images])

    @property
    def patterns(self) -> list[Pattern]:
        """The images' positions, or none unless every image has them."""
        return patterns_of(self.images)

    @cached_property
    def expected(self) -> Array:
        """The model's counts, shaped (images, 6)."""
        return self.model.expected(self.space.totals, self.space.areas)

    @property
    def distances(self) -> Array:
        """Each image's Delta."""
        return distances(self.observed, self.expected)

    @property
    def distance(self) -> float:
        """Delta, summed over the images."""
        return float(self.distances.sum())

    @property
    def footprint_shares(self) -> Array:
        """The share of the reference area that each footprint covers."""
        areas = [np.asarray(image.footprint_areas, float) for image in self.images]
        return np.concatenate(areas) / self.reference_area

    @property
    def footprint_share(self) -> float:
        """The mean footprint's share of the reference area, or NaN if it is unknown."""
        shares = self.footprint_shares
        return float(shares.mean()) if shares.any() else np.nan

    @property
    def parameters(self) -> dict[str, float]:
        """f_s, f, p_succ, n_d, attractiveness, alpha and encounter_gain.

        With two types, the names of a type's own values end in ``_h`` and ``_l``.
        """
        values = quantities(*self.model.arrays(), self.footprint_share)
        return {name: float(value[0]) for name, value in values.items()}

    @property
    def counts(self) -> pd.DataFrame:
        """Observed and fitted particles by size range, summed over the images."""
        observed, fitted = self.observed.sum(axis=0).astype(int), self.expected.sum(axis=0)
        return pd.DataFrame({"size_range": RANGE_NAMES, "observed": observed, "fitted": fitted})


def fit_domains(
    sizes: Images,
    n_types: int = 2,
    seed: int = 0,
    *,
    reference_area: float | None = None,
    progress: Progress = no_progress,
) -> DomainFit:
    """Find the model of one or two types of domain with the lowest Delta.

    Delta is the sum, over six ranges of cluster size, of (observed - expected particles)², divided
    by the number of particles. There is a best fit even to a random pattern: ``bootstrap_domains``
    says whether domains are needed.

    Parameters
    ----------
    sizes
        The size of every cluster in an image, singletons too. Pass a ``ClusterSizes`` to get
        attractiveness and alpha, or a list of up to 2,000 to fit a group by its summed Delta.
    n_types
        1 or 2.
    seed
        The same seed repeats the result exactly.
    reference_area
        The area for which N_D is stated, in the images' unit. By default it is their median area.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    DomainFit
        The fit, with its ``parameters``, and Delta as ``distance``.

    Raises
    ------
    TooFewError
        If an image has fewer than 10 particles.
    """
    if n_types not in TYPE_SUFFIXES:
        raise InputError(f"A model has 1 or 2 types of domain, not {n_types!r}.")
    images = as_images(sizes)
    area, rng = stated_area(images, reference_area), np.random.default_rng(seed)
    rounds = SMALL_GROUP_ROUNDS if 1 < len(images) <= SMALL_GROUP else 1
    model = None
    for done in range(rounds):
        part = part_of(progress, done / rounds, (done + 1) / rounds)
        model = (fit := refit(images, n_types, area, THOROUGH, rng, model, part)).model
    return fit


def refit(
    images: Sequence[ClusterSizes],
    n_types: int,
    reference_area: float,
    effort: Effort,
    rng: np.random.Generator,
    start: DomainModel | None = None,
    progress: Progress = no_progress,
) -> DomainFit:
    """Search with the given effort, from random models and from ``start``."""
    space = space_of(images, n_types, reference_area)
    observed = np.array([[image.counts for image in images]])
    also_from = None if start is None else space.place_of(*start.arrays())
    place, _ = minimise(space, observed, effort, rng, also_from=also_from, progress=progress)
    shares, n_domains = high_type_first(*space.parameters(place))
    model = DomainModel(tuple(shares[:, 0].tolist()), tuple(n_domains[:, 0].tolist()))
    return DomainFit(model, tuple(images), reference_area)


def distances(observed: Array, expected: Array) -> Array:
    """Return Delta for counts whose last axis holds the size ranges."""
    return ((observed - expected) ** 2).sum(axis=-1) / observed.sum(axis=-1)


def as_images(sizes: Images) -> tuple[ClusterSizes, ...]:
    """Accept bare cluster sizes, one image or several."""
    if isinstance(sizes, ClusterSizes):
        return (sizes,)
    given = sizes if isinstance(sizes, list | tuple) else ()
    images = tuple(image for image in given if isinstance(image, ClusterSizes))
    if len(images) > MAX_IMAGES:
        raise InputError(f"A domain fit takes at most {MAX_IMAGES:,} images, not {len(images):,}.")
    if images and len(images) == len(given):
        return images
    return (ClusterSizes(_numbers(sizes, "Cluster sizes")),)


def patterns_of(images: Sequence[ClusterSizes]) -> list[Pattern]:
    """Return the images' positions, or none unless every image has them."""
    patterns = [image.pattern for image in images if image.pattern is not None]
    return patterns if len(patterns) == len(images) else []


def stated_area(images: Sequence[ClusterSizes], reference_area: float | None) -> float:
    """Return the area that was asked for, or else the median area of the images."""
    if reference_area is None:
        return float(np.median([image.area for image in images]))
    if not 0 < reference_area < np.inf:
        raise InputError(f"The reference area must be above 0, not {reference_area}.")
    return reference_area


def space_of(images: Sequence[ClusterSizes], n_types: int, reference_area: float) -> Space:
    """Describe the images to the search."""
    totals = np.array([image.counts.sum() for image in images])
    return Space(n_types, totals, np.array([image.area for image in images]) / reference_area)


def _numbers(values: object, what: str) -> Array:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a flat list of numbers.") from error
    if numbers.ndim != 1 or not np.isfinite(numbers).all():
        raise InputError(f"{what} must be a flat list of numbers, with none missing.")
    return numbers
