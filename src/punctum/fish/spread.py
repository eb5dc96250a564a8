"""How far the foci of one larva have spread.

The measures are those of Stirling et al., "Analysis tools to quantify dissemination of pathology
in zebrafish larvae" (QuantiFish).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from punctum.base.errors import InputError
from punctum.spatial.points import as_yx


@dataclass(frozen=True)
class Spread:
    """Measures of spread, in the units of the coordinates. All are 0 for a larva with no foci."""

    foci_for_half_signal: int
    """The fewest foci that together hold half the signal."""
    hull_area: float
    """The area of the smallest convex polygon around the foci's centres."""
    widest_pair: float
    """The greatest distance between two foci."""


def measure_spread(foci: pd.DataFrame) -> Spread:
    """Measure one larva's foci, given as a table with y, x and intensity."""
    if "intensity" not in foci:
        raise InputError(f"Foci need the column intensity, but have {list(foci.columns)}.")
    signal = foci["intensity"].to_numpy(dtype=np.float64)
    if not (np.isfinite(signal) & (signal >= 0)).all():
        raise InputError("Every focus needs an intensity of zero or more.")
    held = np.r_[0, np.cumsum(np.sort(signal)[::-1])]
    hull = shapely.MultiPoint(as_yx(foci)).convex_hull
    corners = shapely.get_coordinates(hull)
    widest = np.linalg.norm(corners[:, None] - corners, axis=-1).max(initial=0)
    enough = held >= held[-1] / 2 * (1 - 1e-12)  # Exactly half counts, despite rounding.
    return Spread(int(enough.argmax()), float(hull.area), float(widest))
