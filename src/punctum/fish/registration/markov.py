"""Smooth paths through a table of odds, by the forward-backward algorithm.

Posterior means, unlike the single best path, change smoothly with the image. That is what makes
an outline the same at any angle and magnification.
"""

import numpy as np

from punctum.fish.planes import Plane
from punctum.fish.registration.axis import Array

_FLOOR = 1e-120  # Keeps probabilities out of the slow, denormal range.


def mean_path(odds: Array, moves: Array, values: Array) -> Array:
    """Return the mean of ``values`` at each step, given odds of shape (steps, values)."""
    posterior = odds.copy()
    for order in (range(len(odds)), reversed(range(len(odds)))):
        reach = np.ones(len(values))
        for step in order:
            posterior[step] *= reach
            reach = moves @ (reach * odds[step])
            reach /= reach.max()
    return np.asarray(posterior @ values / posterior.sum(1))


def pair_posterior(
    odds: Plane, moves: Array, beginnings: Array, endings: Array, middle: int
) -> tuple[Array, Array, Array]:
    """Trace two paths together, which may begin anywhere before ``middle`` and end after it.

    ``odds`` has the shape (steps, rows, rows) and is relative to there being no paths.
    ``beginnings`` and ``endings`` weigh the places where they may begin and end. Returns the
    chance that the paths are present at each step and, if so, the chance of each row for each.
    """
    forward, forward_scale = _sweep(odds, moves, beginnings[: middle + 1])
    backward, backward_scale = _sweep(odds[::-1], moves[::-1], endings[middle:][::-1])
    joint = forward * odds
    joint *= backward[::-1]
    first, second = joint.sum(2), joint.sum(1)
    totals = first.sum(1, keepdims=True)
    log_mass = np.log(totals[:, 0]) + forward_scale + backward_scale[::-1]
    return np.exp(np.minimum(log_mass - log_mass[middle], 0)), first / totals, second / totals


def _sweep(odds: Plane, moves: Array, starts: Array) -> tuple[Array, Array]:
    """Sum over all paths that reach each step from one side; rescaled, with the log scale."""
    reach: Array = np.empty(odds.shape)
    scales = np.empty(len(odds))
    state, scale = np.zeros(odds.shape[1:]), 0.0
    for step, move in enumerate(moves):
        state = move @ state @ move
        if step < len(starts):
            state += starts[step] * np.exp(np.clip(-scale, -300, 300))
        total = float(state.max())
        scale += np.log(total)
        scales[step] = scale
        np.divide(state, total, out=reach[step])
        state = np.maximum(reach[step] * odds[step], _FLOOR)
    return reach, scales
