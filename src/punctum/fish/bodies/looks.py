"""How a simulated larva takes and gives light in each kind of channel."""

from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np

from punctum.fish.bodies.build import PIXELS, Build, X, Y
from punctum.fish.planes import Plane, blur
from punctum.fish.registration.axis import Array

Look = Literal["brightfield", "dark field", "vessels", "stain"]
_SHAPE = (len(Y), len(X))


def paint(build: Build, look: Look, rng: np.random.Generator) -> tuple[Plane, Plane]:
    """Return the larva's absorbance, and the light that it gives off, on ``Y`` and ``X``."""
    pigment = _pigment(build, rng)
    tissue = _tissue(build, rng)
    eyes = np.maximum(build.eyes[0].cover, build.eyes[1].cover)
    pigmented_eyes = (
        rng.uniform(1.5, 4) if rng.random() < 0.92 or build.dead else rng.uniform(0.1, 0.8)
    )
    melanin = pigment + pigmented_eyes * eyes * (1 - rng.random() ** 3 * _lens(build))
    shade = np.asarray(tissue + melanin, dtype=np.float32)
    if look == "brightfield":
        return shade, np.zeros(_SHAPE, np.float32)
    if look == "dark field":
        glow = (1 - np.exp(-np.abs(tissue))) * 2 + rng.random() ** 3 * eyes
    elif look == "vessels":
        glow = _vessels(build, rng) + rng.random() ** 2 * 0.3 * _stain(build, rng)
    else:
        glow = _stain(build, rng)
    glow *= np.exp(-rng.uniform(0.1 if look == "vessels" else 0.3, 1.5) * melanin)
    if look != "dark field":
        glow += _bright_cells(build, rng)
    return shade, glow


def mottle(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Plane:
    """Smooth noise with a deviation of about 1, and a grain in pixels."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape], dtype=np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


def _tissue(build: Build, rng: np.random.Generator) -> Plane:
    between = rng.uniform
    yolk = np.maximum(build.yolk.cover, build.gut.cover * between(0.5, 1))
    flesh = np.maximum(build.body.cover, build.throat.cover)
    whole = np.maximum(flesh, yolk)
    coarse, fine = mottle(rng, _SHAPE, between(5, 12)), mottle(rng, _SHAPE, between(1.5, 3.5))
    trunk = np.clip((X - 0.17) / 0.08, 0, 1) * build.body.cover * (1 - yolk)
    front = np.clip((between(0.2, 0.4) - X) / 0.15, 0, 1)
    muscle = between(0.08, 0.5)
    shade = flesh * (muscle * (1 - between(0.1, 0.8) * np.clip(X, 0, 1) ** 2))
    shade += flesh * front * between(0.05, 0.7) * (1 + 0.3 * coarse + between(0, 0.3) * fine)
    shade += between(0, 1) * _rim(whole, between(0.8, 3)) * (1 - between(0, 0.9) * X**2)
    shade += yolk * between(0.05, 1.1) * (1 + between(0, 0.35) * coarse)
    shade += between(0.1, 1.8) * _rim(yolk, between(1.5, 5))
    chord = np.abs(Y - build.inside(X.astype(float), between(-0.1, 0.15))[:, 0].astype(np.float32))
    chord /= np.interp(X, [0.2, 0.7, 1], [0.011, 0.009, 0.003]).astype(np.float32) * between(
        0.7, 1.2
    )
    clear = abs(np.cos(build.roll)) ** 2 * trunk
    shade *= 1 - between(0, 1.2) * clear * (chord < 0.8)
    shade += between(0, 0.35) * clear * np.exp(-((chord - 1.2) ** 2) * 5)
    shade += between(0, 0.08) * trunk * np.cos((X - 0.008 * chord) * between(220, 300))
    shade += whole * between(0.01, 0.08) * fine + abs(np.sin(build.roll)) * between(0, 0.5) * trunk
    shade += (
        between(0.5, 2.5) * build.bladder.cover * (1 - between(0, 1.1) * build.bladder.thickness**6)
    )
    for clear_part, most in ((build.oedema, 0.8), (build.fin, rng.random() ** 4 + 0.08)):
        film = _rim(clear_part.cover, between(0.8, 2)) + between(0, 0.35) * clear_part.cover
        shade += between(0.2, 1) * most * film * (1 - whole)
    ear = build.inside(between(0.15, 0.18) + np.array([0, 0.018]), between(-0.2, 0.2))
    shade += between(0, 1) * _dots(ear, 1.3)
    if build.dead:
        shade[:] = blur(shade * between(0, 0.6) + whole * between(0.5, 2), between(0.7, 4))
        shade *= np.exp(between(0.1, 0.35) * coarse + between(0, 0.3) * fine)
    return np.asarray(shade * rng.lognormal(0, 0.3), dtype=np.float32)


def _pigment(build: Build, rng: np.random.Generator) -> Plane:
    """Melanophores: along the back, the belly and each flank, and over the head and the yolk."""
    if rng.random() < 0.4:
        return np.zeros(_SHAPE, np.float32)
    amount, scatter = rng.uniform(0.2, 1.6), rng.uniform(0.08, 0.45)
    stripes = [(0, 0.04, 1, 90), (np.pi, 0.3, 1, 80), (1.57, 0.3, 0.9, 18), (-1.57, 0.3, 0.9, 8),
               (0.7, 0.05, 0.2, 14), (-0.7, 0.05, 0.2, 14)]  # fmt: skip
    cells = []
    for around, first, last, count in stripes:
        x = rng.uniform(first, last, int(count * amount * rng.uniform(0.3, 1.3)))
        cells.append(0.92 * build.on_skin(x, rng.normal(around, scatter, len(x))) / (1, 0.92))
    over_gut = rng.uniform(0.11, 0.55, int(70 * amount * rng.random()))
    cells.append(build.inside(over_gut, rng.normal(0.5, 0.12, len(over_gut))))
    cells.append(
        build.yolk.centre + rng.normal(0, (0.025, 0.045), (int(25 * rng.random() ** 2), 2))
    )
    spots = _dots(np.vstack(cells), rng.uniform(0.8, 2)) * (1 + 0.4 * mottle(rng, _SHAPE, 2))
    on_body = np.maximum(build.body.cover, build.yolk.cover)
    return np.asarray(np.clip(2.5 * spots - 0.5, 0, 1) * on_body * rng.uniform(0.5, 2.5))


def _stain(build: Build, rng: np.random.Generator) -> Plane:
    """A dye or autofluorescence, which each organ takes up to its own degree."""
    flesh = np.maximum(build.body.cover, build.throat.cover)
    lit = [
        flesh * np.exp(rng.normal(-0.3, 0.7) * X),
        build.body.thickness * build.body.half.astype(np.float32) * 20,
        _rim(flesh, 1.5) * rng.random(),
        2 * np.maximum(build.yolk.thickness, build.gut.thickness * rng.random()),
        flesh * np.clip((0.22 - X) / 0.05, 0, 1) * rng.random(),
        build.fin.cover * 0.08,
    ]
    glow = sum(part * rng.lognormal(-1.2, 1) for part in lit)
    texture = np.exp(rng.uniform(0, 0.35) * mottle(rng, _SHAPE, rng.uniform(2, 14)))
    return np.asarray(glow * texture * (1 - rng.random() * build.bladder.cover), dtype=np.float32)


def _vessels(build: Build, rng: np.random.Generator) -> Plane:
    """An endothelial reporter: aorta, vein, the rungs between the somites, and the head's web."""
    x = np.linspace(0.18, rng.uniform(0.94, 0.99), 30)
    axial = _lines([build.inside(x, 0.25), build.inside(x[:-2], 0.55)], int(rng.integers(1, 3)))
    levels = np.array([0.25, -0.1, -0.5, -0.85])
    rungs = [
        build.inside(at + np.array([0, -0.006, 0.002, 0.012]) + rng.normal(0, 0.001, 4), levels)
        for at in np.linspace(0.23, x[-1] - 0.01, rng.integers(24, 31))
    ]
    fine = _lines([*rungs, build.inside(x, -0.85)], 1)
    starts = rng.uniform((0.03, -0.7), (0.2, 0.9), (int(rng.integers(12, 35)), 1, 2))
    walks = starts + rng.normal(0, (0.012, 0.25), (len(starts), 5, 2)).cumsum(1)
    web = _lines(
        [build.inside(np.abs(w[:, 0]) + 0.01, np.clip(w[:, 1], -0.9, 1)) for w in walks], 1
    )
    basket = _lines(build.yolk.centre + rng.normal(0, (0.008, 0.02), (6, 5, 2)).cumsum(1), 1)
    plexus = build.inside(rng.uniform(0.58, 0.88, 50), rng.uniform(0.4, 0.9, 50))
    heart = build.throat.centre + rng.normal((0.008, 0.03), 0.007, (5, 2))
    lit = [axial, 0.6 * fine, web, 0.4 * basket * build.yolk.cover, 0.6 * _dots(plexus, 1.2),
           0.6 * _dots(heart, 3)]  # fmt: skip
    sharp = np.asarray(sum(part * rng.lognormal(-0.3, 0.45) for part in lit), dtype=np.float32)
    return sharp + rng.uniform(0, 1.5) * blur(sharp, rng.uniform(2, 5))


def _bright_cells(build: Build, rng: np.random.Generator) -> Plane:
    """Labelled cells or neuromasts, and sometimes a tumour in the yolk."""
    x = rng.random(int(70 * rng.random() ** 3)) ** 1.5
    cells = _dots(build.on_skin(x, rng.uniform(0, 6.3, len(x))), 0.9) * rng.lognormal(1, 0.9)
    if rng.random() < 0.25:
        lumps = build.yolk.centre + rng.normal(0, 0.015, (6, 2))
        cells += _dots(lumps, 3) * rng.lognormal(0, 1)
    return cells


def _lens(build: Build) -> Plane:
    return np.asarray(build.eyes[0].thickness > 0.93, dtype=np.float32)


def _rim(cover: Plane, width: float) -> Plane:
    return 2 * cover * np.maximum(cover - blur(cover, width), 0)


def _pixels(yx: Array) -> Array:
    return np.asarray((yx - (Y[0, 0], X[0])) * PIXELS)


def _dots(yx: Array, sigma: float) -> Plane:
    canvas = np.zeros(_SHAPE, np.float32)
    rows, columns = np.clip(_pixels(yx).round(), 0, np.subtract(_SHAPE, 1)).astype(int).T
    canvas[rows, columns] = 2 * np.pi * sigma**2
    return blur(canvas, sigma)


def _lines(paths: Iterable[Array], width: int) -> Plane:
    corners = [(_pixels(path)[:, ::-1] * 16).astype(np.int32) for path in paths]
    drawn = cv2.polylines(np.zeros(_SHAPE, np.uint8), corners, False, 255, width, cv2.LINE_AA, 4)
    return np.asarray(drawn / np.float32(255))
