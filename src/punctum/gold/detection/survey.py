"""A first look at the image, which measures its strongest spots, each at its own size."""

import numpy as np
from numpy.typing import NDArray

from .levels import BLACK_OFFSETS, Levels
from .peaks import dark_places
from .planes import Tile
from .rays import background_noise, measure_at
from .reference import SIZE_LIMITS

SURVEYED = 400  # spots in a tile
SURVEY_FLOOR = 1.5  # times the noise
MAX_ASYMMETRY, MIN_SIGNAL, MIN_DEPTH, MIN_WITNESSES = 0.15, 5.0, 0.55, 5
EVEN_CONTRAST, UNEVEN_CONTRAST = 1.35, 1.7  # on dark background, over that on light
FITS = 3
MAX_PULL = 0.5  # in pixels of the plane
SCALE_RANGE = (0.6, 1.6)  # of the given diameter


def survey_tile(tile: Tile, levels: Levels, diameter: float) -> NDArray:
    """Return the tile's strongest spots, apart from those in drawn panels."""
    beam = levels.transmission(tile)
    noise = background_noise(beam, levels.probes(tile), diameter)
    yx, heights = dark_places(beam, diameter, SURVEY_FLOOR * noise)
    usable = tile.owns(yx) & (levels.panel_at(yx + tile.origin) == 0)
    strongest = np.argsort(-heights[usable])[:SURVEYED]
    return measure_to_size(beam, yx[usable][strongest], diameter, noise)


def measure_to_size(beam: NDArray, yx: NDArray, diameter: float, noise: float) -> NDArray:
    """Measure each place again and again, on rays that fit it better: the diameter may be off."""
    scale = np.full(len(yx), diameter)
    for _ in range(FITS):
        spots = measure_at(beam, yx, scale, noise)
        scale = np.clip(spots["size"], *np.multiply(SCALE_RANGE, diameter))
        yx = yx + np.clip(spots["pull"], -MAX_PULL, MAX_PULL)
    return spots


def even_offset(spots: NDArray, diameter: float) -> float:
    """Return the least black offset that gives gold one contrast on dark and on light background.

    Faint gold on an uneven background needs more than the survey had: a black level that is too
    close makes the particles in the darkest corner outshine all others.
    """
    share, depth = spots["size"] / diameter, spots["ground"] - spots["core"]
    plausible = (spots["asymmetry"] < MAX_ASYMMETRY) & (spots["signal"] > MIN_SIGNAL)
    plausible &= (share > SIZE_LIMITS[0]) & (share < SIZE_LIMITS[1])
    if np.count_nonzero(plausible) < MIN_WITNESSES:
        return BLACK_OFFSETS[0]
    deep = spots[
        plausible & (depth > MIN_DEPTH * np.sort(depth[plausible])[-MIN_WITNESSES:].mean())
    ]
    if len(deep) < MIN_WITNESSES:
        return BLACK_OFFSETS[0]
    deep = deep[np.argsort(deep["ground"])]
    extra = np.array(BLACK_OFFSETS)[:, None] - BLACK_OFFSETS[0]
    contrasts = np.log((deep["ground"] + extra) / (deep["core"] + extra))
    few = max(2, len(deep) // 6)
    on_dark, on_light = np.median([contrasts[:, :few], contrasts[:, -few:]], axis=2)
    if on_dark[0] < UNEVEN_CONTRAST * on_light[0]:
        return BLACK_OFFSETS[0]
    return BLACK_OFFSETS[np.argmax(on_dark < EVEN_CONTRAST * on_light)]
