"""A first look at the image, which measures its strongest spots, each at its own size."""

import numpy as np
from numpy.typing import NDArray

from .levels import Levels
from .peaks import dark_places
from .planes import Tile
from .rays import background_noise, measure_at

SURVEYED = 400  # spots in a tile
SURVEY_FLOOR = 1.5  # times the noise
SCALE_RANGE = (0.65, 1.5)  # of the given diameter


def survey_tile(tile: Tile, levels: Levels, diameter: float, bright_gold: bool) -> NDArray:
    """Return the tile's strongest spots, apart from those in drawn panels."""
    beam = levels.transmission(tile, bright_gold)
    noise = background_noise(beam, levels.probes(tile), diameter)
    yx, heights = dark_places(beam, diameter, SURVEY_FLOOR * noise)
    usable = tile.owns(yx) & (levels.panel_at(yx + tile.origin) == 0)
    strongest = np.argsort(-heights[usable])[:SURVEYED]
    return measure_to_size(beam, yx[usable][strongest], diameter, noise)


def measure_to_size(beam: NDArray, yx: NDArray, diameter: float, noise: float) -> NDArray:
    """Measure each place twice, the second time on rays that fit it: the diameter may be off."""
    sizes = measure_at(beam, yx, diameter, noise)["size"]
    return measure_at(beam, yx, np.clip(sizes, *np.multiply(SCALE_RANGE, diameter)), noise)
