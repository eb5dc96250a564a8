"""Stiff time steps for many scenarios at once: Gear's backward differentiation, orders 1 to 5.

scipy's integrators take neither a linear solver of ours nor an error bound on each scenario, and
sweeps and cell classes need both. See Radhakrishnan and Hindmarsh, Description and Use of LSODE.
"""

from math import comb, factorial, inf

import numpy as np

from punctum.vegf.linear import Solve, factorise
from punctum.vegf.network import Array, System

HIGHEST_ORDER = 5
FIRST_STEP_S = 1.0
NEWTON_ROUNDS = 3
NEWTON_TOLERANCE = 0.3
WORTHWHILE_GROWTH = 1.2
LARGEST_GROWTH = 10.0
LARGEST_CUT = 0.2
SAFETY = 0.8

_ORDERS = range(HIGHEST_ORDER + 1)
_PASCAL = np.array([[comb(j, i) for j in _ORDERS] for i in _ORDERS], dtype=float)
# How a correction enters each term of the polynomial: the coefficients of (1 + x)(1 + x/2)...
_CORRECTION = [np.atleast_1d(np.poly(-np.arange(1.0, k + 1)))[::-1] / factorial(k) for k in _ORDERS]


class Stepper:
    """Follows a system from ``now``. The solution is a polynomial in (t - now) / step."""

    def __init__(self, system: System, amounts: Array, floor: Array, tolerance: float) -> None:
        self.now = 0.0
        self._system, self._floor, self._tolerance = system, floor, tolerance
        self._step = FIRST_STEP_S
        self._terms = np.array([amounts, self._step * system.change(amounts)])
        self._solve: Solve | None = None
        self._contraction = 1.0
        self._steps_alike = 0
        self._correction = self._earlier_correction = self._weights = amounts

    @property
    def amounts(self) -> Array:
        """The amounts at ``now``."""
        return self._terms[0]

    def recall(self, seconds: Array) -> tuple[Array, Array]:
        """Return powers and terms whose product is the amounts at times within the last step."""
        shares = (seconds - self.now) / self._step
        return shares[:, None] ** np.arange(len(self._terms)), self._terms

    def try_step(self) -> bool:
        """Move on by one step, or shorten the step and return False if it was not accurate."""
        if self._steps_alike >= len(self._terms):
            self._adapt()
        n = len(self._terms)
        self._weights = 1 / self._tolerance / (self.amounts + self._floor)
        terms = _PASCAL[:n, :n].dot(self._terms.reshape(n, -1)).reshape(self._terms.shape)
        fresh = self._solve is None
        correction = self._correct(terms)
        if correction is None:
            self._solve = None
            if fresh:
                self._resize(LARGEST_CUT)
            return False
        terms += _CORRECTION[n - 1][:, None, None] * correction
        # A fall below zero counts as error, so no accepted step has one beyond the tolerance.
        error = max(self._norm(correction) / n, -(terms[0] * self._weights).min())
        if error > 1:
            self._resize(max(LARGEST_CUT, SAFETY * error ** (-1 / n)))
            return False
        self._terms, self.now = terms, self.now + self._step
        self._earlier_correction, self._correction = self._correction, correction
        self._steps_alike += 1
        return True

    def _norm(self, amounts: Array) -> float:
        """Return the worst species of the worst scenario, as a multiple of the tolerance."""
        return float(np.abs(amounts * self._weights).max())

    def _correct(self, predicted: Array) -> Array | None:
        """Solve the implicit equation by Newton's method, keeping the Jacobian while it serves."""
        shift = _CORRECTION[len(predicted) - 1][1] / self._step
        if self._solve is None:
            self._solve, self._contraction = factorise(self._system, predicted[0], shift), 0.5
        slope = predicted[1] / self._step
        correction = self._solve(self._system.change(predicted[0]) - slope)
        size = self._norm(correction)
        for _ in range(NEWTON_ROUNDS):
            if size * self._contraction <= NEWTON_TOLERANCE:
                return correction
            change = self._system.change(predicted[0] + correction)
            move = self._solve(change - slope - shift * correction)
            correction += move
            earlier, size = size, self._norm(move)
            self._contraction = min(1.0, max(0.2 * self._contraction, size / earlier))
        return None

    def _adapt(self) -> None:
        """Take the order, of this one and its neighbours, that allows the longest step."""
        order = len(self._terms) - 1
        errors = {order: self._norm(self._correction) / (order + 1), order - 1: inf}
        if order > 1:
            errors[order - 1] = self._norm(self._terms[order]) * factorial(order - 1)
        if order < HIGHEST_ORDER:
            difference = self._correction - self._earlier_correction
            errors[order + 1] = self._norm(difference) / (order + 2)
        growth, best = max((SAFETY * (e + 1e-12) ** (-1 / (k + 1)), k) for k, e in errors.items())
        if growth < WORTHWHILE_GROWTH:
            self._steps_alike -= 2
            return
        highest = self._correction[None] / factorial(order + 1)
        self._terms = np.concatenate([self._terms, highest])[: best + 1]
        self._resize(min(growth, LARGEST_GROWTH))

    def _resize(self, factor: float) -> None:
        self._terms *= (factor ** np.arange(len(self._terms)))[:, None, None]
        self._step *= np.float64(factor)
        self._solve, self._steps_alike = None, 0
