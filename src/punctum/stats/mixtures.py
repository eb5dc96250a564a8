"""Gaussian mixtures in one dimension, fitted by EM on bins that keep their first two moments."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError, TooFewError

Floats = NDArray[np.float64]

# Bins of equal count resolve the bulk, and bins of equal width resolve the tails.
N_BINS_OF_EACH_KIND = 96
# Shares of the values at which starts are split, alone or in combination.
TAIL_SPLITS = (0.05, 0.5, 0.95)
# Every start gets a few cycles, and only the most promising one is run to the end.
TRIAL_CYCLES = 6
MAX_CYCLES = 150
MIN_GAIN_PER_VALUE = 1e-7
MAX_LEAP = 200.0
TINY = 1e-300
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
        edges = np.concatenate(
            [
                x[np.arange(N_BINS_OF_EACH_KIND) * self.n // N_BINS_OF_EACH_KIND],
                np.linspace(x[0], x[-1], N_BINS_OF_EACH_KIND, endpoint=False),
            ]
        )
        first = np.unique(np.searchsorted(x, edges))
        counts = np.diff(first, append=self.n)
        z = x - self._centre
        sums = np.add.reduceat(z, first) / min_sigma
        squares = np.add.reduceat(np.square(z, out=z), first) / min_sigma**2
        self._moments = np.stack([counts, sums, squares], axis=1) / self.n
        self._shares = self._moments[:, 0].copy()
        self._powers = np.ascontiguousarray(self._moments.T / self._shares)
        self._valleys = (np.asarray(valleys, dtype=float) - self._centre) / min_sigma

    def fit_up_to(self, max_components: int) -> list[GaussianMixture]:
        """Fit 1, 2, ... components, as far as there are distinct values for them."""
        most = max(1, min(max_components, len(self._shares)))
        return [self.fit(count) for count in range(1, most + 1)]

    def fit(self, n_components: int) -> GaussianMixture:
        """Fit a given number of components."""
        if n_components < 1:
            raise InputError(f"A mixture needs at least one component, not {n_components}.")
        if n_components > len(self._shares):
            raise TooFewError(f"There are too few distinct values for {n_components} components.")
        state = self._starts(n_components)
        if n_components > 1:
            state, scores = self._climb(state, TRIAL_CYCLES)
            state, _ = self._climb(state[:, [scores.argmax()]], MAX_CYCLES)
        log_weights, means, log_sigmas = state[:, 0, np.argsort(state[1, 0])]
        weights = np.exp(log_weights) / np.exp(log_weights).sum()
        fitted = weights, self._centre + self._unit * means, self._unit * np.exp(log_sigmas)
        return GaussianMixture(*fitted, self._log_likelihood(*fitted), self.n)

    def _starts(self, n_components: int) -> Floats:
        """Return states of shape (3, starts, components): ln weight, mean and ln sigma."""
        n_bins, places = len(self._shares), self._powers[1]
        running = np.concatenate([np.zeros((1, 3)), self._moments.cumsum(axis=0)])
        steps = np.arange(1, n_components) / n_components
        equal_counts = np.searchsorted(running[:, 0], steps)
        landmarks = np.searchsorted(running[:, 0], TAIL_SPLITS).tolist()
        valleys = np.searchsorted(places, self._valleys).tolist()
        splits = {
            tuple(np.arange(1, n_components) * n_bins // n_components),
            tuple(equal_counts),
            tuple(np.searchsorted(places, places[0] + steps * (places[-1] - places[0]))),
            *itertools.combinations(sorted({*landmarks, *valleys}), n_components - 1),
        }
        borders = np.array([(0, *split, n_bins) for split in sorted(splits)])
        borders = borders[(np.diff(borders) > 0).all(axis=1)]
        return _maximise(np.diff(running[borders], axis=1))

    def _step(self, state: Floats) -> tuple[Floats, Floats]:
        """Take one EM step. Also return the mean log likelihood before it, up to a constant."""
        log_weights, means, log_sigmas = state
        terms = np.empty((*means.shape, 3))
        precision = np.exp(-2 * log_sigmas)
        terms[..., 2] = -0.5 * precision
        terms[..., 1] = slope = means * precision
        terms[..., 0] = log_weights - log_sigmas - 0.5 * means * slope
        belonging = terms @ self._powers
        top = belonging.max(axis=1, keepdims=True)
        belonging -= top
        np.exp(belonging, out=belonging)
        total = belonging.sum(axis=1, keepdims=True)
        belonging /= total
        scores = (np.log(total) + top)[:, 0] @ self._shares
        return _maximise(belonging @ self._moments), scores

    def _climb(self, state: Floats, max_cycles: int) -> tuple[Floats, Floats]:
        """Run EM with the squared extrapolation of Varadhan and Roland (2008)."""
        best = np.full(state.shape[1], -np.inf)
        reach = np.full(state.shape[1], 4.0)
        for _ in range(max_cycles):
            once, _ = self._step(state)
            twice, plain = self._step(once)
            change, bend = once - state, twice - 2 * once + state
            ratio = self._length(change, once) / (self._length(bend, once) + TINY)
            leap = np.minimum(np.maximum(np.sqrt(ratio), 1.0), reach)[:, None]
            leapt, bold = self._step(_feasible(state + leap * (2 * change + leap * bend)))
            better = bold >= plain
            reach = np.where(better, np.minimum(reach * 3, MAX_LEAP), leap[:, 0] / 3 + 1)
            state = np.where(better[:, None], leapt, twice)
            previous, best = best, np.fmax(bold, plain)
            if (best - previous).max() < MIN_GAIN_PER_VALUE:
                break
        return state, best

    @staticmethod
    def _length(change: Floats, state: Floats) -> Floats:
        """Return the squared length of a change of state, in the Fisher metric."""
        squared = change * change
        each = squared[0] + squared[1] * np.exp(-2 * state[2]) + 2 * squared[2]
        return (each * np.exp(state[0])).sum(axis=1)

    def _log_likelihood(self, weights: Floats, means: Floats, sigmas: Floats) -> float:
        """Sum over two points a bin, placed to match its mean and variance."""
        _, place, square = self._powers
        spread = np.sqrt(np.maximum(square - place**2, 0))
        x = self._centre + self._unit * np.concatenate([place - spread, place + spread])
        each = np.logaddexp.reduce(_log_densities(x, weights, means, sigmas))
        return float(self.n * each.reshape(2, -1).mean(axis=0) @ self._shares)


def _maximise(moments: Floats) -> Floats:
    """Turn each component's share, sum and sum of squares into a state."""
    state = np.empty((3, *moments.shape[:2]))
    shares = moments[..., 0] + TINY
    np.log(shares, out=state[0])
    state[1] = means = moments[..., 1] / shares
    state[2] = 0.5 * np.log(np.maximum(moments[..., 2] / shares - means * means, 1.0))
    return state


def _feasible(state: Floats) -> Floats:
    """Restore weights that sum to one, and the least width, after an extrapolation."""
    state[0] -= np.logaddexp.reduce(state[0], axis=1, keepdims=True)
    np.maximum(state[2], 0.0, out=state[2])
    return state


def _log_densities(x: ArrayLike, weights: Floats, means: Floats, sigmas: Floats) -> Floats:
    z = (np.ravel(x) - means[:, None]) / sigmas[:, None]
    return (np.log(weights / sigmas) - HALF_LOG_2PI)[:, None] - 0.5 * z * z
