"""Gaussian mixtures in one dimension, fitted on bins that keep their first two moments."""

import itertools
import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError, TooFewError
from punctum.stats.mixture_solver import Floats, maximise_likelihood, refine

# Bins start at quantiles, which crowd towards both tails, and at equal steps, which find the gaps.
N_QUANTILES, N_EQUAL_STEPS = 72, 56
# A fit is finished on finer bins if these hide more than this log likelihood a value.
MAX_BINNING_LOSS = 6e-4
REFINEMENT = 8
# Shares of the values at which starts are split, alone or in combination.
TAIL_SPLITS = (0.05, 0.5, 0.95)
HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)


@dataclass(frozen=True)
class GaussianMixture:
    """A fitted mixture of ``n`` values. Components are in order of increasing mean."""

    weights: Floats
    means: Floats
    sigmas: Floats
    log_likelihood: float
    n: int

    @property
    def bic(self) -> float:
        """The Bayesian information criterion. Lower is better."""
        return -2 * self.log_likelihood + (3 * len(self.weights) - 1) * math.log(self.n)

    def densities(self, x: ArrayLike) -> Floats:
        """Return each component's weighted density at ``x``, one row a component."""
        return np.exp(_log_densities(x, self.weights, self.means, self.sigmas))

    def memberships(self, x: ArrayLike) -> Floats:
        """Return the probability that each value came from each component, a row a component."""
        logs = _log_densities(x, self.weights, self.means, self.sigmas)
        odds = np.exp(logs - logs.max(axis=0))
        return odds / odds.sum(axis=0)

    def assign(self, x: ArrayLike) -> NDArray[np.intp]:
        """Return the most probable component of each value."""
        return _log_densities(x, self.weights, self.means, self.sigmas).argmax(axis=0)


def fit_gaussians(
    values: ArrayLike, n_components: int, *, min_sigma: float, valleys: Sequence[float] = ()
) -> GaussianMixture:
    """Fit ``n_components`` Gaussians by maximum likelihood, from several fixed starts.

    ``min_sigma`` stops a component from collapsing onto tied values. ``valleys`` are places
    known to lie between peaks, which give further starts.
    """
    return BinnedValues(values, min_sigma, valleys).fit(n_components)


def choose_gaussians(
    values: ArrayLike, max_components: int, *, min_sigma: float, valleys: Sequence[float] = ()
) -> GaussianMixture:
    """Fit 1 to ``max_components`` Gaussians, and return the fit with the least BIC."""
    fits = BinnedValues(values, min_sigma, valleys).fit_up_to(max_components)
    return min(fits, key=lambda fit: fit.bic)


class BinnedValues:
    """Values reduced to bins, so that a fit takes the same time however many there are."""

    def __init__(
        self,
        values: ArrayLike,
        min_sigma: float,
        valleys: Sequence[float] = (),
        *,
        is_sorted: bool = False,
    ) -> None:
        x = np.asarray(values, dtype=float).ravel()
        x = x if is_sorted else np.sort(x)
        if len(x) == 0:
            raise TooFewError("A mixture cannot be fitted, because there are no values.")
        if not (np.isfinite(x[[0, -1]]).all() and min_sigma > 0):
            raise InputError("A mixture needs finite values, and a least width above zero.")
        self.n = len(x)
        # Working about the median, in units of the least width, keeps the squares well scaled.
        self._centre, self._unit = x[self.n // 2], min_sigma
        self._z = (x - self._centre) / min_sigma
        self._moments = _bin_moments(self._z, 1)
        self._places = self._moments[:, 1] / self._moments[:, 0]
        self._fits: dict[int, GaussianMixture] = {}
        self._valleys = (np.asarray(valleys, dtype=float) - self._centre) / min_sigma

    def fit_up_to(self, max_components: int) -> list[GaussianMixture]:
        """Fit 1, 2, ... components, as far as there are distinct values for them."""
        most = max(1, min(max_components, len(self._places)))
        return [self.fit(count) for count in range(1, most + 1)]

    def fit(self, n_components: int) -> GaussianMixture:
        """Fit a given number of components."""
        if not isinstance(n_components, numbers.Integral) or n_components < 1:
            raise InputError(
                f"A mixture needs a whole number of components from 1, not {n_components}."
            )
        if n_components > len(self._places):
            raise TooFewError(f"There are too few distinct values for {n_components} components.")
        if n_components not in self._fits:
            self._fits[n_components] = self._solve(n_components)
        return self._fits[n_components]

    def _solve(self, n_components: int) -> GaussianMixture:
        solution = maximise_likelihood(self._moments, self._starts(n_components))
        likelihood, binning_loss = _log_likelihood(self._moments, *solution)
        if binning_loss > MAX_BINNING_LOSS * self.n:
            moments = _bin_moments(self._z, REFINEMENT)
            solution = refine(moments, *solution)
            likelihood, _ = _log_likelihood(moments, *solution)
        weights, means, sigmas = solution
        unit = self._unit
        likelihood -= self.n * math.log(unit)
        return GaussianMixture(
            weights, self._centre + unit * means, unit * sigmas, likelihood, self.n
        )

    def _starts(self, n_components: int) -> Floats:
        """Split the bins in several ways. Return each part's moments: (starts, components, 3)."""
        places = self._places
        running = np.concatenate([np.zeros((1, 3)), self._moments.cumsum(axis=0)])
        shares, steps = running[:, 0] / self.n, np.arange(1, n_components) / n_components
        landmarks = {*shares.searchsorted(TAIL_SPLITS), *places.searchsorted(self._valleys)}
        splits = {
            tuple(np.arange(1, n_components) * len(places) // n_components),
            tuple(shares.searchsorted(steps)),
            tuple(places.searchsorted(places[0] + steps * (places[-1] - places[0]))),
            *itertools.combinations(sorted(landmarks), n_components - 1),
        }
        borders = np.array([(0, *split, len(places)) for split in sorted(splits)])
        return np.diff(running[borders[(np.diff(borders) > 0).all(axis=1)]], axis=1)


def _bin_moments(ordered: Floats, refinement: int) -> Floats:
    """Return the count, sum and sum of squares of each bin that holds a value."""
    angles = np.linspace(0, np.pi / 2, refinement * N_QUANTILES, endpoint=False)
    quantiles = ordered[(np.sin(angles) ** 2 * len(ordered)).astype(int)]
    steps = np.linspace(ordered[0], ordered[-1], refinement * N_EQUAL_STEPS, endpoint=False)
    first = np.unique(ordered.searchsorted(np.concatenate([quantiles, steps])))
    sums = [np.add.reduceat(values, first) for values in (ordered, ordered * ordered)]
    return np.stack([np.diff(first, append=len(ordered)), *sums], axis=1)


def _log_likelihood(moments: Floats, *solution: Floats) -> tuple[float, float]:
    """Sum over two points a bin, placed to match its mean and variance.

    Also return how much less the solver saw, since it shares out each bin as a whole.
    """
    counts, sums, squares = moments.T
    spreads = np.sqrt(np.maximum(squares / counts - (sums / counts) ** 2, 0))
    logs = _log_densities(sums / counts + np.outer([-1, 1], spreads), *solution)
    logs = logs.reshape(len(logs), 2, -1)
    apart = np.logaddexp.reduce(logs).mean(axis=0) @ counts
    return float(apart), float(apart - np.logaddexp.reduce(logs.mean(axis=1)) @ counts)


def _log_densities(x: ArrayLike, weights: Floats, means: Floats, sigmas: Floats) -> Floats:
    z = (np.ravel(x) - means[:, None]) / sigmas[:, None]
    return (np.log(weights / sigmas) - HALF_LOG_2PI)[:, None] - 0.5 * z * z
