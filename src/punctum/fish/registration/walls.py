"""Erasing the rim of a well and the walls of a capillary.

Both are thin dark lines along the contours of one quadratic: concentric ellipses, or parallels.
Only darkness that runs evenly along a whole contour is erased, which spares the larva.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from punctum.fish.planes import Plane, blur, principal_values, shrink
from punctum.fish.registration.axis import Array

_SIDE = 400
_WIDEST = 13  # Of a wall, in pixels at that size.
_FAINTEST = 0.04
_STRAIGHT = 0.02  # The most squared gradient along a wall's edge, over that across it.
_TOLERANCE = 0.035  # In radians, between an edge and the contour through it.
_MOST_OBLONG = 0.45  # Axes in a ratio of 1.6.
_TRIES = 300
_LEAST_EDGES, _MOST_EDGES = 200, 1500
_SHORTEST = 0.4 * _SIDE
_HIDDEN, _GAPS = 0.35, 0.04  # The shares of a wall that may be covered, and missing.


def wall_darkness(log_light: Plane, seen: NDArray[np.uint8]) -> Plane:
    """Return what must be added to the log of an image to erase its walls."""
    small = blur(shrink(log_light, _SIDE / max(log_light.shape))[0], 0.6)
    y, x = (np.indices(small.shape) - np.reshape(small.shape, (2, 1, 1)) / 2) / _SIDE
    dy, dx = (cv2.Scharr(small, -1, *order, scale=1 / 32) for order in ((0, 1), (1, 0)))
    yy, xx, yx = (blur(a * b, 3) for a, b in ((dy, dy), (dx, dx), (dy, dx)))
    usable = (cv2.resize(seen, small.shape[::-1]) > 0) & (yy + xx > 1e-9)
    least, most = principal_values(yy, xx, yx)
    straight = usable & (least < _STRAIGHT * most)
    edges = straight & (np.hypot(dy, dx) > _FAINTEST)
    thin = _darkness(small, _WIDEST)
    lines = straight & (thin > 2 * _FAINTEST)
    if min(edges.sum(), lines.sum()) < _LEAST_EDGES:
        return np.zeros_like(log_light)
    fit = _fit_contours(y[edges], x[edges], np.arctan2(2 * yx, xx - yy)[edges] / 2)
    level = np.tensordot(_sharpen(fit, y[lines], x[lines], thin[lines]), _terms(y, x), 1)
    contour = (level - level.min()).astype(np.int64)
    steady = _steady_darkness(small, thin, contour, usable)[contour]
    limit = 1.4 * np.maximum(cv2.resize(steady, log_light.shape[::-1]) - _FAINTEST, 0)
    return np.minimum(_darkness(log_light, round(_WIDEST * max(log_light.shape) / _SIDE)), limit)


def _darkness(plane: Plane, width: int) -> Plane:
    square = np.ones((width | 1, width | 1), dtype=np.uint8)
    return np.asarray(cv2.morphologyEx(plane, cv2.MORPH_BLACKHAT, square))


def _terms(y: Array, x: Array) -> Array:
    return np.array([y * y, y * x, x * x, y, x])


def _slopes(y: Array, x: Array) -> Array:
    """The derivatives of ``_terms`` by y and by x."""
    zero, one = np.zeros_like(y), np.ones_like(y)
    return np.array([[2 * y, x, zero, one, zero], [zero, y, 2 * x, zero, one]])


def _fit_contours(y: Array, x: Array, normal: Array) -> Array:
    """Find the ellipses or the parallels that follow the most edges, by random sampling."""
    y, x, normal = (values[:: 1 + len(y) // _MOST_EDGES] for values in (y, x, normal))
    down, along = _slopes(y, x)
    tangential = down * np.cos(normal) - along * np.sin(normal)

    def solve(rows: Array, free: Array) -> Array:
        rows = free @ rows
        return np.asarray(np.linalg.eigh(rows @ np.swapaxes(rows, -1, -2))[1][..., 0] @ free)

    def agreeing(fit: Array) -> NDArray[np.bool_]:
        a, b, c = fit.T[:3]
        round_enough = np.hypot(a - c, b) <= _MOST_OBLONG * np.abs(a + c)
        close = (fit @ tangential) ** 2 < _TOLERANCE**2 * ((fit @ down) ** 2 + (fit @ along) ** 2)
        return np.asarray(close & round_enough[..., None])

    def best_of(free: Array) -> Array:
        samples = np.random.default_rng(0).integers(len(y), size=(_TRIES, len(free)))
        fits = solve(np.moveaxis(tangential[:, samples], 0, 1), free)
        best = fits[agreeing(fits).sum(1).argmax()]
        refined = solve(tangential * agreeing(best), free)
        return refined if agreeing(refined).sum() > 0.9 * agreeing(best).sum() else best

    ellipses, parallels = best_of(np.eye(5)), best_of(np.eye(5)[3:])
    return ellipses if 0.8 * agreeing(ellipses).sum() > agreeing(parallels).sum() else parallels


def _sharpen(fit: Array, y: Array, x: Array, darkness: Plane) -> Array:
    """Nudge a fit until the darkness piles up on the fewest contours, and scale it to pixels."""
    y, x, weight = np.array([y, x, darkness])[:, :: 1 + len(y) // _MOST_EDGES]
    terms, slopes = _terms(y, x), _slopes(y, x)

    def scaled(trial: Array) -> Array:
        return np.asarray(trial * _SIDE / np.sqrt(((trial @ slopes) ** 2).sum(0).mean()))

    def piling(trial: Array) -> float:
        level = trial @ terms
        heaps = np.bincount((2 * (level - level.min())).astype(np.int64), weight)
        return float((np.convolve(heaps, [1, 2, 2, 1]) ** 2).sum())

    steps = np.random.default_rng(0).normal(size=(_TRIES, len(fit)))
    steps[:, :3] *= fit[:3].any()  # Parallels stay straight.
    fit = scaled(fit)
    best = piling(fit)
    for step in steps * np.geomspace(0.03, 0.002, _TRIES)[:, None] * _SIDE:
        if (score := piling(trial := scaled(fit + step))) > best:
            fit, best = trial, score
    return fit


def _steady_darkness(
    small: Plane, thin: Plane, contour: NDArray[np.int64], usable: NDArray[np.bool_]
) -> Plane:
    """For each contour, the darkness of the wall along it, or 0."""
    groups = contour[usable]
    counts = np.bincount(groups, minlength=contour.max() + 1)

    def quantile(plane: Plane, slack: int, share: float) -> Plane:
        values = cv2.dilate(plane, np.ones((2 * slack + 1,) * 2, dtype=np.uint8))[usable]
        ordered = values[np.argsort(groups + values / (values.max() + 1))]
        return np.asarray(
            ordered.take(np.cumsum(counts) - counts + (share * counts).astype(int), mode="clip")
        )

    steady, broad = quantile(thin, 1, _HIDDEN), _darkness(small, 5 * _WIDEST)
    # A larva's own edge stops at its snout. A wall goes on, if only under something darker.
    unbroken = quantile(broad, 2, _GAPS) > 0.4 * steady
    # And a wall is even, where a line through a larva meets pigment, yolk and eye.
    even = quantile(broad, 0, 0.75) < 3 * steady
    return np.asarray(steady * (unbroken & even & (counts > _SHORTEST)))
