"""Maximising a Gaussian mixture's likelihood: a few EM steps, then damped Newton steps.

EM alone needs thousands of steps where components overlap. All starts share each array.
Values are in units of the least width, so no sigma falls below 1.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

EM_STEPS = 6
N_FINALISTS = 3
MAX_NEWTON_STEPS = 60
FIRST_DAMPING, DAMPING_UP, DAMPING_DOWN = 0.03, 4.0, 0.3
# A clear maximum is reached within a few steps. On a flat ridge, a gain in log likelihood under
# the last tolerance moves no parameter by as much as its standard error.
FIRST_TOLERANCE, TOLERANCE_GROWTH, LAST_TOLERANCE = 1e-3, 2.5, 0.5
# Smaller samples get tolerances in proportion.
LARGE_SAMPLE = 10_000
# A start is dropped when it trails the best by this many times the gain that it expects.
FIRST_PATIENCE, PATIENCE_DECAY = 10.0, 0.6
MIN_COUNT = 1e-9
# The information in one value about ln weight, mean / sigma and ln sigma.
FISHER_INFORMATION = np.array([1.0, 1.0, 2.0])


class _Survey(NamedTuple):
    """Parameters (starts, components, 3) as ln weight, mean and ln sigma, and the ground there.

    ``slope`` and ``curvature`` are per step of ``units``, which make the curvature the identity
    for components that do not overlap.
    """

    state: Floats
    likelihood: Floats
    slope: Floats
    curvature: Floats
    units: Floats


def maximise_likelihood(moments: Floats, starts: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the weights, means and sigmas, by increasing mean.

    ``moments`` has each bin's count, sum and sum of squares. ``starts`` has the same for each
    component of each start.
    """
    bins = _Bins(moments)
    single = starts.shape[1] == 1
    return _solution(bins.state_of(starts)[0] if single else bins.newton(bins.shortlist(starts)))


def refine(
    moments: Floats, weights: Floats, means: Floats, sigmas: Floats
) -> tuple[Floats, Floats, Floats]:
    """Improve a solution on other bins."""
    state = np.stack([np.log(weights), means, np.log(sigmas)], axis=1)
    return _solution(_Bins(moments).newton(state[None]))


def _solution(state: Floats) -> tuple[Floats, Floats, Floats]:
    log_weights, means, log_sigmas = state[np.argsort(state[:, 1])].T
    return np.exp(log_weights), means, np.exp(log_sigmas)


class _Bins:
    def __init__(self, moments: Floats) -> None:
        self.moments = moments
        self.counts = moments[:, 0].copy()
        self.n = self.counts.sum()
        self.powers = np.ascontiguousarray(moments.T / self.counts)
        self.variances = np.maximum(self.powers[2] - self.powers[1] ** 2, 0)

    def state_of(self, parts: Floats) -> Floats:
        counts, means, variances = _gaussians(parts)
        return np.stack([np.log(counts / self.n), means, 0.5 * np.log(variances)], axis=2)

    def shortlist(self, starts: Floats) -> Floats:
        """Run EM from every start, and return the states that have done best."""
        parts = starts.transpose(1, 0, 2)
        terms = np.empty(parts.shape)
        for _ in range(EM_STEPS):
            counts, means, variances = _gaussians(parts)
            terms[..., 2] = -0.5 / variances
            terms[..., 1] = slope = means / variances
            terms[..., 0] = np.log(counts / np.sqrt(variances)) - 0.5 * means * slope
            belonging, top, total = _normalise(terms @ self.powers, axis=0)
            parts = belonging @ self.moments
        likelihood = (np.log(total) + top)[0] @ self.counts
        return self.state_of(parts.transpose(1, 0, 2)[np.argsort(-likelihood)[:N_FINALISTS]])

    def newton(self, states: Floats) -> Floats:
        """Climb from each state, and return the highest that is reached."""
        here = self._survey(states)
        damping = np.full((len(states), 1, 1), FIRST_DAMPING)
        share = min(self.n / LARGE_SAMPLE, 1.0)
        for step in range(MAX_NEWTON_STEPS):
            bends, directions = np.linalg.eigh(here.curvature)
            bends = np.abs(bends)[:, None]  # So that a saddle repels.
            slopes = here.slope @ directions
            hope = (slopes**2 / (bends + np.minimum(damping, FIRST_DAMPING))).sum(axis=(1, 2))
            lag = here.likelihood.max() - here.likelihood
            tolerance = share * min(FIRST_TOLERANCE * TOLERANCE_GROWTH**step, LAST_TOLERANCE)
            going = (hope > tolerance) & (lag <= FIRST_PATIENCE * PATIENCE_DECAY**step * hope)
            if not going.any():
                break
            change = (slopes / (bends + damping)) @ directions.mT
            if not (kept := going | (lag == 0)).all():
                here = _Survey(*(part[kept] for part in here))
                change, damping = change[kept], damping[kept]
            there = self._survey(_moved(here.state, change.reshape(here.units.shape) * here.units))
            worse = ~(there.likelihood >= here.likelihood)
            damping *= np.where(worse, DAMPING_UP, DAMPING_DOWN)[:, None, None]
            if worse.any():
                for new, old in zip(there, here, strict=True):
                    new[worse] = old[worse]
            here = there
        return here.state[here.likelihood.argmax()]

    def _survey(self, state: Floats) -> _Survey:
        """The curvature is the information of labelled values, less that lost with the labels."""
        n_starts, n_components, _ = state.shape
        log_weights, means, log_sigmas = state.transpose(2, 0, 1)[..., None]
        sharpness = np.exp(-log_sigmas)
        scores = np.ones((*state.shape, len(self.counts)))
        scores[:, :, 1] = z = (self.powers[1] - means) * sharpness
        scores[:, :, 2] = excess = z * z + self.variances * sharpness**2 - 1
        belonging, top, total = _normalise(log_weights - log_sigmas - 0.5 * excess, axis=1)
        likelihood = (np.log(total) + top)[:, 0] @ self.counts

        flat = (n_starts, 3 * n_components, -1)
        own = (scores * belonging[:, :, None]).reshape(flat)
        weighted = own * self.counts
        slope = weighted.sum(axis=2).reshape(state.shape)
        units = ((slope[..., :1] + MIN_COUNT) * FISHER_INFORMATION) ** -0.5
        slope[..., :1] -= self.n * np.exp(log_weights)
        units[..., 2] *= (state[..., 2] > 0) | (slope[..., 2] > 0)  # Held at the least width.
        identity, same_component = _patterns(n_components)
        lost = weighted @ scores.reshape(flat).mT * same_component - weighted @ own.mT
        column = units.reshape(flat)
        curvature = identity - lost * column * column.mT
        return _Survey(state, likelihood, (slope.reshape(flat) * column).mT, curvature, units)


def _gaussians(parts: Floats) -> tuple[Floats, Floats, Floats]:
    counts = parts[..., 0] + MIN_COUNT
    means = parts[..., 1] / counts
    return counts, means, np.maximum(parts[..., 2] / counts - means * means, 1.0)


def _normalise(logs: Floats, axis: int) -> tuple[Floats, Floats, Floats]:
    """Return shares that sum to one, and the two parts of their divisor: exp(top) and total."""
    top = logs.max(axis=axis, keepdims=True)
    odds = np.exp(logs - top)
    total = odds.sum(axis=axis, keepdims=True)
    return odds / total, top, total


def _moved(state: Floats, change: Floats) -> Floats:
    """Step by at most one in any parameter, keeping the least width and the weights' sum."""
    change /= np.maximum(np.abs(change).max(axis=(1, 2), keepdims=True), 1.0)
    change[..., 1] *= np.exp(state[..., 2])
    moved = state + change
    moved[..., 0] -= np.logaddexp.reduce(moved[..., 0], axis=1, keepdims=True)
    np.maximum(moved[..., 2], 0.0, out=moved[..., 2])
    return moved


@functools.cache
def _patterns(n_components: int) -> tuple[Floats, Floats]:
    blocks = np.kron(np.eye(n_components), np.ones((3, 3)))
    return np.eye(3 * n_components), blocks.astype(float)
