"""All that is not gold. Each function returns optical density, in units of the gold's contrast."""

import cv2
import numpy as np
from drawing import DIAMETER, SIDE, balls, between, blank, blur, step, texture
from numpy.random import Generator
from numpy.typing import NDArray


def mottle(rng: Generator) -> NDArray:
    density = rng.uniform(0, 0.6) * texture(rng, between(rng, 12, 50))
    for _ in range(rng.integers(1, 4)):
        density += rng.uniform(0, 0.17) * texture(rng, between(rng, 0.8, 8))
    return density


def membranes(rng: Generator) -> NDArray:
    """Winding lines that may be beaded, doubled or broken."""
    height = texture(rng, between(rng, 7, 40))
    distance = (height - rng.normal(0, 0.7)) / (np.hypot(*np.gradient(height)) + 1e-3)
    width = between(rng, 1, 8)
    if rng.random() < 0.3:
        distance = np.abs(distance) - width * rng.uniform(1, 3)
    line = np.exp(-np.minimum((distance / width) ** 2, 30))
    line *= step(3 * texture(rng, between(rng, 6, 30)) + rng.normal(2, 2))
    beads = 1 + rng.uniform(0, 0.4) * texture(rng, between(rng, 1.5, 6))
    return rng.uniform(-0.6, 1.8) * line * beads


def cell_walls(rng: Generator) -> NDArray:
    """A mesh of membranes, whose junctions are dark knots."""
    height = np.abs(texture(rng, between(rng, 8, 25)))
    height = np.minimum(height, np.abs(texture(rng, between(rng, 8, 25))))
    mesh = blur(step((rng.uniform(0.05, 0.3) - height) * 30), rng.uniform(0.5, 2))
    return rng.uniform(0.4, 1.8) * mesh * (1 + rng.uniform(0, 0.3) * texture(rng, 2.5))


def patches(rng: Generator) -> NDArray:
    """Stain, organelles and holes, which may have a grain of their own."""
    height = texture(rng, between(rng, 9, 45))
    height += rng.uniform(0, 0.3) * texture(rng, between(rng, 1.5, 5))
    inside = step((height - rng.uniform(0, 1.8)) * between(rng, 2, 40))
    grain = rng.uniform(0, 0.25) * texture(rng, between(rng, 1, 4))
    return inside * (rng.uniform(-0.8, 2) + grain)


def replica(rng: Generator) -> NDArray:
    """Bumps and cliffs that metal has shadowed from one side."""
    height = blur(np.maximum(texture(rng, between(rng, 2, 8)) - rng.uniform(-1, 2), 0), 1)
    height += rng.uniform(0, 6) * step(texture(rng, 30) * between(rng, 1, 20))
    angle = rng.uniform(0, 2 * np.pi)
    down, across = np.gradient(height)
    slope = down * float(np.cos(angle)) + across * float(np.sin(angle))
    metal = np.tanh(slope / (slope.std() + 1e-6) * rng.uniform(0.2, 0.8))
    return rng.uniform(0.2, 1) * metal * (1 + rng.uniform(0, 0.5) * texture(rng, 1.2))


def negative_stain(rng: Generator) -> NDArray:
    """Light things in dark pools."""
    height = texture(rng, between(rng, 2, 9)) + rng.uniform(0, 1) * texture(rng, 25)
    protein = step((height - rng.uniform(0, 2)) * between(rng, 2, 8))
    pools = blur(protein, between(rng, 3, 10)) * rng.uniform(0.5, 2.5)
    return rng.uniform(0.4, 1.4) * (pools - protein)


def granules(rng: Generator) -> NDArray:
    """Ribosomes and glycogen: fainter than gold, fuzzier and less regular."""
    size = DIAMETER * between(rng, 0.45, 1.9)
    count = int(between(rng, 0.01, 0.8) * (SIDE / size) ** 2) + 2
    density = balls(
        rng,
        rng.uniform(0, SIDE, (count, 2)),
        size * np.exp(rng.uniform(-0.3, 0.3, count)),
        rng.uniform(0.15, 0.75) * rng.uniform(0.3, 1.1, count),
        stretch=(1, 1.8),
        roughness=rng.uniform(0.1, 0.25),
        dome=rng.uniform(0.5, 1.5),
    )
    grain = 1 + rng.uniform(0.1, 0.4) * texture(rng, between(rng, 1, 2.5))
    return blur(density, rng.uniform(0.5, 2)) * grain


def clumps(rng: Generator) -> NDArray:
    """Stain that has gathered in grains: a few clumps are as dark as gold, and most are not."""
    size = DIAMETER * between(rng, 0.4, 1.7)
    count = int(between(rng, 0.06, 0.9) * (SIDE / size) ** 2) + 2
    grains = rng.integers(4, 25)
    yx = rng.uniform(0, SIDE, (count, 1, 2)) + rng.normal(0, size / 4, (count, grains, 2))
    weights = np.repeat(rng.uniform(0.1, 1, count) ** rng.uniform(0.5, 2.5), grains)
    density = blank()
    np.add.at(density, tuple(yx.reshape(-1, 2).astype(int).T % SIDE), weights)
    density = blur(density, size * rng.uniform(0.1, 0.2))
    density *= rng.uniform(0.4, 1.2) / np.quantile(density[::2, ::2], 0.997)
    return density + rng.uniform(0.04, 0.14) * texture(rng, size * rng.uniform(0.1, 0.25))


def cytoplasm(rng: Generator) -> NDArray:
    """Heavily stained ribosomes in a grainy ground: dark, crowded, ragged and of every strength."""
    size = DIAMETER * between(rng, 0.6, 1.6)
    count = int(between(rng, 0.04, 0.45) * (SIDE / size) ** 2) + 2
    density = balls(
        rng,
        rng.uniform(0, SIDE, (count, 2)),
        size * np.exp(rng.uniform(-0.25, 0.2, count)),
        rng.uniform(rng.uniform(0.1, 0.6), 1, count),
        stretch=(1, 1.5),
        roughness=rng.uniform(0.1, 0.2),
        dome=rng.uniform(0.4, 1),
    )
    grain = texture(rng, size * rng.uniform(0.07, 0.18))
    density = blur(np.minimum(density, 1.1), size * rng.uniform(0.03, 0.12))
    density += grain * (rng.uniform(0.1, 0.22) + rng.uniform(0, 0.2) * density)
    return rng.uniform(0.4, 0.9) * density


def folds(rng: Generator) -> NDArray:
    """Broad, streaked bands that are much darker than gold."""
    height = texture(rng, between(rng, 30, 70)) - rng.normal(0, 0.6)
    distance = height / (np.hypot(*np.gradient(height)).mean() * between(rng, 5, 30))
    band = step(distance * between(rng, 2, 20)) * step((2 - distance) * between(rng, 1, 10))
    streaks = np.sin(distance * rng.uniform(2, 9) + texture(rng, 15))
    return between(rng, 1, 5) * band * (1 + rng.uniform(0, 0.2) * streaks)


def dirt(rng: Generator) -> NDArray:
    """Dark flakes, too long or too ragged for gold."""
    count = rng.integers(1, 6)
    ragged = rng.random() < 0.4
    density = balls(
        rng,
        rng.uniform(0, SIDE, (count, 2)),
        DIAMETER * between(rng, 0.9, 4) * rng.uniform(0.8, 1.2, count),
        rng.uniform(0.4, 2, count),
        stretch=(1.2, 2.5) if ragged else (2.2, 5),
        roughness=rng.uniform(0.25, 0.4) if ragged else rng.uniform(0.1, 0.3),
        dome=rng.uniform(0.2, 1),
    )
    return blur(density * (1 + rng.uniform(0, 0.4) * texture(rng, 2)), rng.uniform(0, 2))


def vesicles(rng: Generator) -> NDArray:
    """Rings, which are empty, filled or have a soft core."""
    walls, cores = blank(), blank()
    size = DIAMETER * between(rng, 0.35, 2)
    for x, y in rng.integers(0, SIDE, (rng.integers(2, 50), 2)).tolist():
        radius = size * between(rng, 0.8, 1.25)
        cv2.circle(walls, (x, y), round(radius), 1, int(between(rng, 1.5, 5)))
        cv2.circle(cores, (x, y), round(0.7 * radius), rng.random(), cv2.FILLED)
    density = blur(walls, 1) + rng.uniform(-0.8, 0.8) * blur(cores, 2)
    return rng.uniform(0.2, 1) * density * (1 + 0.3 * texture(rng, 2.5))


def fibres(rng: Generator) -> NDArray:
    """Filaments and folds, with ends and crossings."""
    density = blank()
    width = between(rng, 1.5, 14)
    for _ in range(rng.integers(1, 9)):
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.12, rng.integers(5, 30)).cumsum()
        steps = 8 * np.column_stack([np.cos(heading), np.sin(heading)])
        path = (rng.uniform(0, SIDE, 2) + steps.cumsum(axis=0)).astype(np.int32)
        density += cv2.polylines(blank(), [path], False, rng.uniform(0.5, 1), round(width))
    return rng.uniform(-0.6, 1.5) * blur(density, rng.uniform(0.7, 3))


CHANCES = [
    (membranes, 0.45),
    (membranes, 0.2),
    (cell_walls, 0.12),
    (patches, 0.45),
    (patches, 0.2),
    (replica, 0.3),
    (negative_stain, 0.2),
    (granules, 0.3),
    (clumps, 0.3),
    (cytoplasm, 0.08),
    (folds, 0.15),
    (dirt, 0.2),
    (vesicles, 0.15),
    (fibres, 0.15),
]


def specimen(rng: Generator, clutter: float) -> NDArray:
    """Return a random mixture. ``clutter`` multiplies the chance of each structure."""
    density = mottle(rng)
    for structure, chance in CHANCES:
        if rng.random() < chance * clutter:
            density += structure(rng)
    return density
