"""The simulated cells in napari's sample menu."""

import numpy as np
from napari.types import LayerDataTuple

from punctum.receptors.simulated import simulate_cells

NAME = "Simulated cells"
PIXELS_PER_DECADE = 200
LEAST_SHOWN = 100


def simulated_cells() -> list[LayerDataTuple]:
    """Return a point for each cell, placed by CD34 and VEGFR1, with its channels as features."""
    cells = simulate_cells()
    decades = np.arcsinh(cells[["VEGFR1", "CD34"]].to_numpy() / LEAST_SHOWN) / np.log(10)
    options = {
        "name": NAME,
        "features": cells,
        "size": 3,
        "border_width": 0,
        "face_color": "#5fb0e8",
        "opacity": 0.5,
    }
    return [(decades * [-PIXELS_PER_DECADE, PIXELS_PER_DECADE], options, "points")]
