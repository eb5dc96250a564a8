"""Gold: where it lies, and how it looks."""

import numpy as np
from drawing import DIAMETER, SIDE, balls, between, blank, texture
from numpy.random import Generator
from numpy.typing import NDArray


def clusters(rng: Generator, diameters: NDArray) -> NDArray:
    """Return rows of y, x and diameter for particles that lie alone, touch or overlap."""
    stickiness, slack = rng.uniform(0, 0.97), between(rng, 0.02, 1.2)
    closest = rng.uniform(0.6, 0.95) if rng.random() < 0.4 else 0.98
    places = np.empty(0, complex)
    sizes = np.empty(0)
    for diameter in diameters:
        if len(places) and rng.random() < stickiness:
            beside = rng.integers(len(places))
            reach = (sizes[beside] + diameter) / 2 * (closest + rng.exponential(slack))
            tries = places[beside] + reach * np.exp(2j * np.pi * rng.random(16))
        else:
            tries = rng.uniform(-4, SIDE + 4, (4, 2)) @ [1, 1j]
        gaps = np.abs(tries[:, None] - places) / ((sizes + diameter) / 2)
        free = tries[(gaps > closest - 0.03).all(axis=1)]
        if len(free):
            places, sizes = np.append(places, free[0]), np.append(sizes, diameter)
    return np.column_stack([places.imag, places.real, sizes])


def rafts(rng: Generator, diameter: float) -> NDArray:
    """Return rows of y, x and diameter for close-packed islands, small or large."""
    pitch = diameter * (0.95 + between(rng, 0.02, 0.35))
    steps = np.arange(-20, 21)
    places = (steps[:, None] + steps * np.exp(1j * np.pi / 3)).ravel() * pitch
    places = places * np.exp(2j * np.pi * rng.random()) + rng.uniform(0, SIDE, 2) @ [1, 1j]
    yx = np.column_stack([places.imag, places.real])
    yx += rng.normal(0, rng.uniform(0, 0.07) * diameter, yx.shape)
    yx = yx[((yx > -4) & (yx < SIDE + 4)).all(axis=1)]
    height = texture(rng, between(rng, 10, 50))[*np.clip(yx, 0, SIDE - 1).astype(int).T]
    yx = yx[(height > rng.uniform(-0.5, 1.3)) & (rng.random(len(yx)) > between(rng, 0.005, 0.2))]
    sizes = diameter * np.exp(rng.normal(0, rng.uniform(0, 0.07), len(yx)))
    return np.column_stack([yx, sizes])


def gold(rng: Generator, peak: float) -> tuple[NDArray, NDArray]:
    """Return the optical density of some gold, and its rows of y, x and diameter."""
    usual = DIAMETER * between(rng, 0.72, 1.5)
    enhanced = peak > 1 and rng.random() < 0.15  # silver grows lumpy, and to many sizes
    if not enhanced and rng.random() < 0.1:
        rows = rafts(rng, usual)
    else:
        count = int(between(rng, 1, 90))
        spread = rng.uniform(0.15, 0.35) if enhanced else rng.uniform(0.02, 0.18)
        diameters = usual * np.exp(np.clip(rng.normal(0, spread, count), -0.7, 0.7))
        if rng.random() < 0.4:
            other = between(rng, 0.3, 0.65) if rng.random() < 0.4 else between(rng, 1.5, 3.4)
            diameters[rng.random(count) < rng.uniform(0.1, 0.9) / max(other, 1)] *= other
        rows = clusters(rng, diameters)
    peaks = peak * (rows[:, 2] / usual) ** rng.uniform(0.4, 1)
    peaks *= np.exp(rng.normal(0, rng.uniform(0.02, 0.28), len(rows)))
    stretch = 1.7 if enhanced or rng.random() < 0.1 else rng.uniform(1, 1.4)
    roughness = rng.uniform(0.04, 0.12) if enhanced else rng.uniform(0, 0.06)
    dome = 0.02 if rng.random() < 0.2 else rng.uniform(0.15, 0.6)
    density = blank()
    for group in (rows[:, 2] <= 1.5 * usual, rows[:, 2] > 1.5 * usual):  # apart, for speed
        yx, sizes = rows[group, :2], rows[group, 2]
        density += balls(
            rng, yx, sizes, peaks[group], stretch=(1, stretch), roughness=roughness, dome=dome
        )
    if rng.random() < 0.15:  # a scanning microscope sees only the surface
        density = np.minimum(density, peak * rng.uniform(0.7, 1.2))
    if rng.random() < 0.25:  # crystals diffract unevenly
        density *= 1 + rng.uniform(0, 0.2) * texture(rng, between(rng, 1.5, 4))
    return density, rows
