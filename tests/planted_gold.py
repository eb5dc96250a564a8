"""Plain drawings of gold, independent of the product's simulator, and scoring against the truth."""

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

_LATTICE = np.array([(i * 3**0.5 / 2, j + i / 2) for i in range(-3, 4) for j in range(-3, 4)])
GROUPS = {
    "single": np.zeros((1, 2)),
    "pair": np.array([(0, -0.5), (0, 0.5)]),
    "trio": np.array([(-0.289, -0.5), (-0.289, 0.5), (0.577, 0)]),
    "chain": np.array([(0, step) for step in range(-2, 3)]),
    "raft of 7": _LATTICE[np.hypot(*_LATTICE.T) < 1.1],
    "raft of 19": _LATTICE[np.hypot(*_LATTICE.T) < 2.1],
}


def grouped(kind, side, diameter=10.0, seed=0):
    """Places of touching groups, turned at random, on a loose grid."""
    rng = np.random.default_rng(seed)
    group = GROUPS[kind] @ [1j, 1] * diameter
    pitch = 2 * np.abs(group).max() + 5 * diameter
    steps = np.arange(pitch / 2, side - pitch / 2, pitch)
    centres = (steps[:, None] * 1j + steps).ravel()
    centres += diameter * rng.uniform(-1, 1, (len(centres), 2)) @ [1j, 1]
    places = centres[:, None] + group * np.exp(2j * np.pi * rng.random((len(centres), 1)))
    return np.column_stack([places.imag.ravel(), places.real.ravel()])


def scattered(cover, side, diameter=10.0, seed=0):
    """Places of discs that cover that share of a square, thrown at random without overlap."""
    rng = np.random.default_rng(seed)
    wanted = round(cover * side**2 / (np.pi * diameter**2 / 4))
    places = np.empty((0, 2))
    while len(places) < wanted:
        place = rng.uniform(diameter, side - diameter, 2)
        if (np.hypot(*(places - place).T) > diameter).all():
            places = np.vstack([places, place])
    return places


def draw(places, side, diameter=10.0, *, ball=False, blur=1.0, noise=6.0, depth=0.7, ground=180.0):
    """A float image in which flat discs, or balls, take ``depth`` of the background's light."""
    pixels = np.indices((side, side)).reshape(2, -1).T
    distance = KDTree(places).query(pixels, distance_upper_bound=diameter)[0].reshape(side, side)
    chord = np.sqrt(np.maximum(1 - (2 * distance / diameter) ** 2, 0))
    image = ndimage.gaussian_filter(ground * (1 - depth) ** (chord if ball else chord > 0), blur)
    return image + np.random.default_rng(1).normal(0, noise, image.shape)


def matched(found, truth, diameter):
    """Which true particles have a detection of their own within a radius (at least 3 px)."""
    found, truth = (
        np.asarray(p[["y", "x"]] if hasattr(p, "columns") else p) for p in (found, truth)
    )
    near = cdist(truth, found) <= max(3, diameter / 2)
    rows, columns = linear_sum_assignment(~near)
    return np.isin(np.arange(len(truth)), rows[near[rows, columns]])


def counts(found, truth, diameter):
    """Hits, detections and true particles, to be summed over images."""
    return np.array([matched(found, truth, diameter).sum(), len(found), len(truth)])


def f1(hits_found_true):
    hits, found, true = hits_found_true
    return 2 * hits / (found + true)
