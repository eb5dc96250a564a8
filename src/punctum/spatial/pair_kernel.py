"""The compiled loop behind Ripley's K, for windows of any shape.

A pair counts 1 / (the share of its circle that lies in the window). The circle is centred on the
first point and passes through the second. Each edge of the window hides the directions in which
the circle lies beyond it, and an edge that faces the other way gives them back.
"""

import math

import numba
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A centre's neighbours are sorted into this many rings, so an edge visits only those it can cut.
N_RINGS = 32
# arccos(x) is sqrt(1 - x) times this polynomial, to 1e-12. Unlike arccos it can be vectorised.
ARCCOS = tuple(
    Chebyshev.interpolate(lambda x: np.arccos(x) / np.sqrt(1 - x), 14, domain=[0, 1])
    .convert(kind=Polynomial)
    .coef[::-1]
)

compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan"})


@compiled
def add_pairs(
    centres: Floats,
    y: Floats,
    x: Floats,
    edges: Floats,
    limits: Floats,
    first_limit: NDArray[np.intp],
    tolerance: float,
    max_weight: float,
    sums: Floats,
) -> None:
    """Add each pair's weight to ``sums``, at the first of the rising ``limits`` that it is within.

    The neighbours ``y, x`` are sorted by y. ``first_limit`` holds that index for evenly spaced
    distances from 0 to the last limit. A row of ``edges`` is a start, a direction and a length.
    """
    reach = limits[-1]
    ceilings = limits.copy()
    ceilings[-1] = 2 * reach
    found, distances = np.empty(len(y) + 1), np.empty(len(y))
    angles, weights, slots = np.empty(len(y)), np.empty(len(y)), np.empty(len(y), np.uint32)
    starts = np.empty(N_RINGS + 3, np.intp)
    to_lookup = (len(first_limit) - 1) / reach
    low, high = 0, 0
    for centre in range(len(centres)):
        cy, cx = centres[centre, 0], centres[centre, 1]
        while low < len(y) and y[low] < cy - reach:
            low += 1
        while high < len(y) and y[high] <= cy + reach:
            high += 1
        count = _gather(cy, cx, y[low:high], x[low:high], reach, found)
        _sort_into_rings(found[:count], reach, slots, distances, starts)
        _angles_inside(cy, cx, edges, reach, tolerance, distances, starts, angles[:count])
        for pair in range(count):
            weight = 2 * math.pi / max(angles[pair], 2 * math.pi / max_weight)
            weights[pair] = weight if distances[pair] > 0 else 1.0
            slots[pair] = np.int32(distances[pair] * to_lookup)
        for pair in range(count):
            slot = np.uintp(first_limit[slots[pair]])
            slot += np.uintp(distances[pair] > ceilings[slot])  # the usual step, with no branch
            while distances[pair] > ceilings[slot]:
                slot += np.uintp(1)
            sums[slot] += weights[pair]


@compiled
def _gather(cy: float, cx: float, y: Floats, x: Floats, reach: float, found: Floats) -> int:
    """Put the distances that are within reach at the start of ``found``, and count them."""
    count = np.uintp(0)
    for other in range(len(y)):
        square = (y[other] - cy) ** 2 + (x[other] - cx) ** 2
        found[count] = square
        count += np.uintp(square <= reach * reach)
    for pair in range(count):
        found[pair] = math.sqrt(found[pair])
    return int(count)


@compiled
def _sort_into_rings(
    values: Floats,
    reach: float,
    rings: NDArray[np.uint32],
    ordered: Floats,
    starts: NDArray[np.intp],
) -> None:
    """Order distances by ring. Ring ``k`` ends up from ``starts[k]`` to ``starts[k + 1]``."""
    to_ring = N_RINGS / reach
    for ring in range(len(starts)):
        starts[ring] = 0
    for pair in range(len(values)):
        rings[pair] = np.int32(values[pair] * to_ring) + 1
    for pair in range(len(values)):
        starts[rings[pair] + np.uint32(1)] += 1
    for ring in range(1, len(starts)):
        starts[ring] += starts[ring - 1]
    for pair in range(len(values)):
        ring, value = rings[pair], values[pair]
        place = starts[ring]
        starts[ring] = place + 1
        ordered[np.uintp(place)] = value


@compiled
def _angles_inside(
    cy: float,
    cx: float,
    edges: Floats,
    reach: float,
    tolerance: float,
    distances: Floats,
    starts: NDArray[np.intp],
    angles: Floats,
) -> None:
    """Fill ``angles`` with the angle of each circle that lies in the window."""
    hidden_from_ring = np.zeros(N_RINGS + 2)
    for pair in range(len(angles)):
        angles[pair] = 0
    on_boundary = False
    for edge in range(len(edges)):
        height, begin, end = _seen_from(cy, cx, edges, edge)
        nearest = height**2 + max(begin, -end, 0.0) ** 2
        on_boundary |= nearest <= tolerance**2
        if nearest >= reach**2 or abs(height) <= tolerance:
            continue
        furthest = min(math.sqrt(height**2 + max(-begin, end) ** 2), reach)
        inner = int(math.sqrt(nearest) * N_RINGS / reach)
        outer = int(furthest * N_RINGS / reach) + 1
        cut = slice(starts[inner], starts[outer])
        left, right = math.atan(begin / abs(height)), math.atan(end / abs(height))
        _hide_arcs(distances[cut], height, left, right, angles[cut])
        hidden_from_ring[outer] += math.copysign(right - left, height)
    angle = _angle_at(cy, cx, edges, tolerance) if on_boundary else 2 * math.pi
    for ring in range(N_RINGS + 1):
        angle -= hidden_from_ring[ring]
        in_ring = angles[starts[ring] : starts[ring + 1]]
        for pair in range(len(in_ring)):
            in_ring[pair] += angle


@compiled
def _seen_from(cy: float, cx: float, edges: Floats, edge: int) -> tuple[float, float, float]:
    """Return a centre's signed height over an edge, and the ends measured from its foot."""
    dy, dx = edges[edge, 0] - cy, edges[edge, 1] - cx
    begin = dy * edges[edge, 2] + dx * edges[edge, 3]
    return dy * edges[edge, 3] - dx * edges[edge, 2], begin, begin + edges[edge, 4]


@compiled
def _hide_arcs(radii: Floats, height: float, left: float, right: float, angles: Floats) -> None:
    """Take away the arc of each circle that lies beyond an edge seen from ``left`` to ``right``."""
    sign, height = math.copysign(1, height), abs(height)
    for pair in range(len(radii)):
        cosine = height / max(radii[pair], height)
        half = 0.0
        for coefficient in ARCCOS:
            half = half * cosine + coefficient
        half *= math.sqrt(1 - cosine)
        angles[pair] -= sign * max(min(right, half) - max(left, -half), 0.0)


@compiled
def _angle_at(cy: float, cx: float, edges: Floats, tolerance: float) -> float:
    """Return the angle that the window fills around a point on its boundary."""
    angle = 0.0
    for edge in range(len(edges)):
        height, begin, end = _seen_from(cy, cx, edges, edge)
        if abs(height) > tolerance:
            angle += math.atan(end / height) - math.atan(begin / height)
    return angle
