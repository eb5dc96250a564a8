"""Simulated micrographs of immunogold on a membrane sheet, with the true particle positions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.spatial.points import as_yx

PARTICLES_PER_MEGAPIXEL = 220
SINGLETON_SHARE = 0.3  # of clusters, which leaves about one particle in twenty alone
MEAN_DOMAIN_SIZE = 7
SIZE_SPREAD = 0.05  # colloidal gold is sold with a spread under 10%
PATCH_WIDTH_NM = (50, 200)
PATCH_DENSITY = (0.35, 0.8)
OPEN_BEAM = 215  # the grey level with nothing in the way
STRIP_HEIGHT = 48
MIN_SIDE = 64
MAX_REFUSALS = 2000


@dataclass(frozen=True)
class Micrograph:
    """A simulated image and what was planted in it.

    Attributes
    ----------
    image
        The 8-bit image, with dark gold.
    points
        A row per particle: ``y``, ``x`` and the nominal ``diameter_px``.
    pixel_size_nm
        The side of a pixel.
    patches
        Where the membrane has a dark patch.
    """

    image: NDArray[np.uint8]
    points: pd.DataFrame
    pixel_size_nm: float
    patches: NDArray[np.bool_]


def simulate_micrograph(
    shape: tuple[int, int] = (1200, 1200),
    diameter_px: float | Sequence[float] = 10.0,
    seed: int = 0,
    *,
    n_particles: int | None = None,
    points: ArrayLike | pd.DataFrame | None = None,
    touching: float = 0.1,
    patch_cover: float = 0.06,
    gold_density: float = 2.0,
    noise: float = 6.0,
    pixel_size_nm: float = 1.0,
    strip: bool = True,
) -> Micrograph:
    """Simulate a membrane sheet with clustered gold, as a transmission microscope sees it.

    Parameters
    ----------
    shape
        The height and width in pixels, with any data strip.
    diameter_px
        One size, or several that are mixed in equal shares.
    seed
        The same seed repeats the result exactly.
    n_particles
        By default it follows the area, and is about 300 for the default shape.
    points
        Places ``(y, x)`` to plant the particles at, in place of random clusters.
    touching
        The share of a cluster's particles that are put in contact with another.
    patch_cover
        About what share of the membrane lies under dark patches, 50 to 200 nm wide.
    gold_density
        The natural log of how much a particle dims the beam at its centre.
    noise
        The standard deviation of the shot noise in the open beam, in grey levels.
    pixel_size_nm
        The side of a pixel, which scales the membrane's texture, the patches and the scale bar.
    strip
        Whether the lowest 48 rows hold a data strip with a scale bar.

    Returns
    -------
    Micrograph
        The image and the true particles.
    """
    sizes = np.atleast_1d(np.asarray(diameter_px, dtype=float))
    if min(shape) < MIN_SIDE + STRIP_HEIGHT * strip:
        raise InputError(f"An image of {shape[0]} x {shape[1]} px is too small to simulate.")
    if not (sizes.size and sizes.min() >= 1 and sizes.max() <= min(shape) / 4):
        raise InputError("A diameter must lie between 1 px and a quarter of the image's side.")
    rng = np.random.default_rng(seed)
    field = (shape[0] - STRIP_HEIGHT * strip, shape[1])
    patches = _patches(field, patch_cover, pixel_size_nm, rng)
    density = _membrane(field, pixel_size_nm, rng) + patches
    if points is None:
        if n_particles is None:
            n_particles = round(PARTICLES_PER_MEGAPIXEL * field[0] * field[1] / 1e6)
        nominal = rng.choice(sizes, n_particles)
        yx = _clustered_places(field, nominal, touching, rng)
    else:
        yx = as_yx(points)
        nominal = rng.choice(sizes, len(yx))
    for centre, size in zip(yx, nominal * rng.normal(1, SIZE_SPREAD, len(yx)), strict=True):
        _add_sphere(density, centre, size / 2, gold_density)
    image = _expose(density, noise, rng)
    if strip:
        image = np.vstack([image, _data_strip(shape[1], pixel_size_nm)])
    return Micrograph(
        image=image,
        points=pd.DataFrame({"y": yx[:, 0], "x": yx[:, 1], "diameter_px": nominal}),
        pixel_size_nm=pixel_size_nm,
        patches=np.pad(patches > PATCH_DENSITY[0] / 2, ((0, shape[0] - field[0]), (0, 0))),
    )


def _clustered_places(
    shape: tuple[int, int], sizes: NDArray, touching: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Grow clusters one particle at a time, each beside an earlier one and overlapping none."""
    places = np.empty((len(sizes), 2))
    cell = sizes.max(initial=1)
    grid: dict[tuple[int, int], list[int]] = defaultdict(list)
    placed = first = wanted = refusals = 0
    while placed < len(sizes):
        if placed >= first + wanted:
            first = placed
            wanted = 1 if rng.random() < SINGLETON_SHARE else 2 + rng.poisson(MEAN_DOMAIN_SIZE - 2)
        if placed == first:
            place = rng.uniform(0, shape)
        else:
            beside = rng.integers(first, placed)
            gap = 1.001 if rng.random() < touching else rng.uniform(1.25, 2.2)
            angle = rng.uniform(0, 2 * np.pi)
            reach = gap * (sizes[placed] + sizes[beside]) / 2
            place = places[beside] + reach * np.array([np.sin(angle), np.cos(angle)])
        row, column = int(place[0] // cell), int(place[1] // cell)
        near = [i for dy, dx in product((-1, 0, 1), repeat=2) for i in grid[row + dy, column + dx]]
        overlaps = np.hypot(*(places[near] - place).T) < (sizes[near] + sizes[placed]) / 2
        if not overlaps.any() and cell <= min(*place, *(shape - place)):
            places[placed] = place
            grid[row, column].append(placed)
            placed, refusals = placed + 1, 0
        elif (refusals := refusals + 1) > MAX_REFUSALS:
            raise InputError(f"{len(sizes)} particles do not fit in an image of this size.")
        elif refusals % 20 == 0:
            wanted = 0  # this cluster is hemmed in: start another
    return places


def _texture(shape: tuple[int, int], grain_px: float, rng: np.random.Generator) -> NDArray:
    """Return smooth noise of unit spread whose features are about ``grain_px`` wide."""
    coarse = [int(side / max(grain_px / 2, 1)) + 3 for side in shape]
    values = cv2.GaussianBlur(rng.standard_normal(coarse, dtype=np.float32), (0, 0), 1)
    return cv2.resize(values / values.std(), shape[::-1], interpolation=cv2.INTER_CUBIC)


def _membrane(shape: tuple[int, int], pixel_size_nm: float, rng: np.random.Generator) -> NDArray:
    """Return the optical density of a stained sheet: mottle at many scales, and filaments."""
    density = np.full(shape, 0.2, np.float32)
    for grain_nm, spread in ((300, 0.06), (50, 0.03), (12, 0.025), (4, 0.025)):
        density += spread * _texture(shape, grain_nm / pixel_size_nm, rng)
    filaments = np.zeros(shape, np.uint8)
    for _ in range(round(22 * density.size * pixel_size_nm**2 / 1e6)):
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.07, rng.integers(15, 60)).cumsum()
        steps = 12 / pixel_size_nm * np.column_stack([np.cos(heading), np.sin(heading)])
        path = (rng.uniform(0, shape[::-1]) + steps.cumsum(axis=0)).astype(np.int32)
        width = max(1, round(6 / pixel_size_nm))
        cv2.polylines(filaments, [path], False, int(rng.integers(20, 55)), width, cv2.LINE_AA)
    return density + cv2.GaussianBlur(filaments / np.float32(255), (0, 0), 2 / pixel_size_nm)


def _patches(
    shape: tuple[int, int], cover: float, pixel_size_nm: float, rng: np.random.Generator
) -> NDArray:
    """Return the optical density of lobed, mottled patches."""
    patches = np.zeros(shape, np.uint8)
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    area = 0.0
    while area < cover * patches.size:
        radius = rng.uniform(*PATCH_WIDTH_NM) / 2 / pixel_size_nm
        lobes = sum(np.cos(k * angles + rng.uniform(0, 2 * np.pi)) / k for k in range(2, 6))
        outline = radius * (1 + 0.2 * lobes) * np.array([np.cos(angles), np.sin(angles)])
        corners = (rng.uniform(0, shape[::-1]) + outline.T).astype(np.int32)
        cv2.fillPoly(patches, [corners], round(255 * rng.uniform(*PATCH_DENSITY)))
        area += np.pi * radius**2
    soft = cv2.GaussianBlur(patches / np.float32(255), (0, 0), 5 / pixel_size_nm)
    return soft * (1 + 0.08 * _texture(shape, 14 / pixel_size_nm, rng))


def _add_sphere(density: NDArray, centre: NDArray, radius: float, peak: float) -> None:
    """Add the path length through a ball, which is longest at its centre."""
    start = np.clip(np.floor(centre - radius), 0, density.shape).astype(int)
    stop = np.clip(np.ceil(centre + radius) + 1, 0, density.shape).astype(int)
    y, x = np.ogrid[start[0] : stop[0], start[1] : stop[1]]
    chord = 1 - ((y - centre[0]) ** 2 + (x - centre[1]) ** 2) / radius**2
    density[start[0] : stop[0], start[1] : stop[1]] += peak * np.sqrt(np.maximum(chord, 0))


def _expose(density: NDArray, noise: float, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Return what the camera records: the transmitted beam, slightly blurred, with shot noise."""
    beam = cv2.GaussianBlur(np.exp(-density), (0, 0), 0.8)
    shot = noise * np.sqrt(beam) * rng.standard_normal(beam.shape, dtype=np.float32)
    return np.clip(np.rint(OPEN_BEAM * beam + shot), 0, 255).astype(np.uint8)


def _data_strip(width: int, pixel_size_nm: float) -> NDArray[np.uint8]:
    """Return a black strip with a white caption and a scale bar of a round length."""
    strip = np.zeros((STRIP_HEIGHT, width), np.uint8)
    longest_nm = width * pixel_size_nm / 5
    decade = 10 ** np.floor(np.log10(longest_nm))
    bar_nm = max(step * decade for step in (1, 2, 5) if step * decade <= longest_nm)
    bar_start = width - 20 - round(bar_nm / pixel_size_nm)
    strip[32:38, bar_start : width - 20] = 255
    for text, origin in (("simulated", (16, 31)), (f"{bar_nm:g} nm", (bar_start, 23))):
        cv2.putText(strip, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 1, cv2.LINE_AA)
    return strip
