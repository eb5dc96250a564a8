"""The domain model: how many particles it puts in clusters of each size range."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError

Array = NDArray[np.float64]

RANGE_NAMES = ("1", "2", "3-5", "6-10", "11-20", "21+")
RANGE_TOPS = np.array([1, 2, 5, 10, 20])
"""The largest cluster size in each range but the last."""
TYPE_SUFFIXES = {1: ("",), 2: ("_h", "_l")}
"""How the quantities of each type are named, in models of one and of two types."""
LARGEST_P = 1 - 1e-12

_COMPANIONS = np.arange(RANGE_TOPS[-1], dtype=float)
_RECIPROCALS = 1 / _COMPANIONS[1:, None]
_MOST_COMPANIONS = RANGE_TOPS - 1
_UP_TO_TOP = (RANGE_TOPS[:, None] > _COMPANIONS).astype(float)


@dataclass(frozen=True)
class DomainModel:
    """Free particles, and one or two types of domain. Type H, with fewer domains, comes first.

    Parameters
    ----------
    shares
        The share of all particles that falls into each type. The rest is free.
    n_domains
        N_D of each type, in the reference area.
    """

    shares: tuple[float, ...]
    n_domains: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.shares) != len(self.n_domains) or len(self.shares) not in TYPE_SUFFIXES:
            raise InputError("A model needs a share and a number of domains for 1 or 2 types.")
        if not (all(share >= 0 for share in self.shares) and sum(self.shares) <= 1 + 1e-9):
            raise InputError(f"Shares must be 0 or more, and 1 at most in all, not {self.shares}.")
        if not all(0 < number < np.inf for number in self.n_domains):
            raise InputError(f"Numbers of domains must be above 0, not {self.n_domains}.")

    @property
    def n_types(self) -> int:
        """The number of types of domain."""
        return len(self.shares)

    @property
    def f_s(self) -> float:
        """The share of particles that is free."""
        return max(1 - sum(self.shares), 0.0)

    @property
    def p_succ(self) -> tuple[float, ...]:
        """For each type, the chance that a particle falls into one given domain."""
        return tuple(share_in_one_domain(*self.arrays())[:, 0].tolist())

    def arrays(self) -> tuple[Array, Array]:
        """Return the shares and numbers of domains as a batch of one model, shaped (types, 1)."""
        return np.array(self.shares, float)[:, None], np.array(self.n_domains, float)[:, None]

    def expected(self, n_particles: ArrayLike, relative_area: ArrayLike = 1.0) -> Array:
        """Return how many particles the model expects in clusters of each size range.

        Parameters
        ----------
        n_particles
            The particles in an image, or an array with an entry for each image.
        relative_area
            Each image's area over the reference area.

        Returns
        -------
        np.ndarray
            Shaped ``(6,)``, or ``(images, 6)`` for arrays. The ranges are 1, 2, 3-5, 6-10, 11-20
            and 21 or more.
        """
        totals, areas = np.broadcast_arrays(np.asarray(n_particles, float), relative_area)
        counts = expected_counts(*self.arrays(), totals.ravel(), areas.ravel())
        return counts[:, 0].T.reshape(*totals.shape, len(RANGE_NAMES))


def share_in_one_domain(shares: Array, n_domains: Array) -> Array:
    """Return p_succ. An area with less than one domain on average has a whole one or none."""
    return shares / np.maximum(n_domains, 1)


def count_by_range(sizes: NDArray[np.int64]) -> Array:
    """Count the particles that lie in clusters of each size range."""
    return np.bincount(RANGE_TOPS.searchsorted(sizes), sizes, len(RANGE_NAMES)).astype(float)


def expected_counts(shares: Array, n_domains: Array, totals: Array, areas: Array) -> Array:
    """Return counts shaped (6, models, images), from parameters shaped (types, models)."""
    held = shares[..., None] * totals
    below, _ = cumulative_shares(held, placement_probability(n_domains, areas))
    return counts_from_cumulative((held * (below - 1)).sum(axis=1) + totals, totals)


def placement_probability(n_domains: Array, areas: Array) -> Array:
    """Return p = 1 / N_D in each image, along a new last axis. An image has one domain at least."""
    return np.minimum(1 / (n_domains[..., None] * areas), LARGEST_P)


def cumulative_shares(held: Array, p: Array) -> tuple[Array, Array]:
    """Return the share of a type's particles up to each range's top, and its derivative by p.

    The share is the regularised incomplete beta function I(1 - p; held - top, top). For a whole
    ``top`` that is a finite sum of binomial terms, even if ``held`` is not whole, and the sum is
    many times faster than the general function.
    """
    shape = (len(RANGE_TOPS), *held.shape)
    others, p = np.maximum(held - 1, 0).ravel(), p.ravel()
    terms = np.empty((len(_COMPANIONS), len(others)))
    terms[0] = np.exp(others * np.log1p(-p))
    np.subtract(others, _COMPANIONS[:-1, None], out=terms[1:])
    terms[1:] *= p / (1 - p)
    terms[1:] *= _RECIPROCALS
    for previous, term in itertools.pairwise(terms):
        term *= previous
    spare = np.maximum(others - _MOST_COMPANIONS[:, None], 0)
    below = np.where(spare > 0, _UP_TO_TOP @ terms, 1)
    return below.reshape(shape), (spare * terms[_MOST_COMPANIONS] / (p - 1)).reshape(shape)


def counts_from_cumulative(below: Array, total: Array | float) -> Array:
    """Turn five running totals along the first axis, and the grand total, into six counts."""
    counts = np.empty((len(RANGE_NAMES), *below.shape[1:]))
    counts[:-1], counts[-1] = below, total
    counts[1:] -= below
    return counts
