"""What an unstained control says of a sample's background."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from punctum.receptors.beads import BeadCalibration
from punctum.receptors.sample import MIN_CELLS, Floats, SortedCells
from punctum.receptors.search import FENCE_FACTOR, low_bin_search
from punctum.receptors.settings import SearchSettings

# The search also trims a control's own tail, which a brighter sample keeps. So a control's strays
# begin this many times as far from its median as the search's cutoff.
STRAY_REACH = 2
POSITIVE_QUANTILE = 0.99
# Two tubes of the same cells differ by a little, however many cells each holds.
LEAST_SHIFT_IN_SD = 0.1
Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class Control:
    """A control's sorted fluorescence on the sample's scale, without its ``n_strays`` strays.

    ``scale_error`` is how far that scale may be out, at 95%, if other beads had to bridge the two.
    """

    cells: Floats
    n_strays: int
    scale_error: float = 0.0

    @classmethod
    def cleaned(cls, fluorescence: Floats, settings: SearchSettings) -> Self:
        """Remove the strays, by the search that cleans the sample."""
        cells = SortedCells.of(fluorescence)
        median = float(np.median(cells.values))
        if len(cells.positive) < MIN_CELLS or cells.is_constant:
            # Cells at the bottom of the scale leave the search nothing to fit.
            bulk = cells.values[int(POSITIVE_QUANTILE**2 * len(cells.values))]
            limit = median + FENCE_FACTOR * (bulk - median)
        else:
            cutoff = low_bin_search(cells.values, **settings.to_dict()).cutoff
            limit = median + STRAY_REACH * (cutoff - median)
        kept = cells.values[cells.values <= limit]
        return cls(kept, len(cells.values) - len(kept))

    def bridged(self, own: BeadCalibration, samples: BeadCalibration) -> "Control":
        """Bring a control that was run with its ``own`` beads to the scale of the sample's."""
        molecules = own.to_molecules(self.cells)
        error = own.doubt_against(samples, float(molecules.mean()))
        return Control(samples.to_fluorescence(molecules), self.n_strays, error)


@dataclass(frozen=True)
class Background:
    """A sample's background, in fluorescence.

    ``error`` is half its 95% interval. A sample is above background if its mean exceeds
    ``level`` by ``least_detectable``.
    """

    level: float
    error: float
    least_detectable: float
    is_exceeded: bool
    positive_above: float
    positive_percent: float


def background_of(kept: Floats, cutoff: float, control: Control) -> Background:
    """Estimate the background of the sorted cells that a sample ``kept`` under its ``cutoff``."""
    cells = control.cells
    weights = _chances_of_being_kept(kept, cutoff, cells)
    level = float(np.average(cells, weights=weights))
    variance = float(np.average((cells - level) ** 2, weights=weights))
    error = math.hypot(Z_95 * math.sqrt(variance / weights.sum()), control.scale_error * level)
    # A blank of this sample's size would vary as the control does.
    chance = math.hypot(error, Z_95 * math.sqrt(variance / len(kept)))
    least = max(chance, LEAST_SHIFT_IN_SD * math.sqrt(variance))
    own_chance = math.hypot(error, Z_95 * kept.std() / math.sqrt(len(kept)))
    is_exceeded = bool(kept.mean() - level > max(least, own_chance))

    positive_above = float(np.quantile(cells, POSITIVE_QUANTILE))
    negative, expected = (np.mean(each <= positive_above) for each in (kept, cells))
    positive_percent = 100 * max(1 - float(negative / expected), 0.0)
    return Background(level, error, least, is_exceeded, positive_above, positive_percent)


def _chances_of_being_kept(kept: Floats, cutoff: float, control: Floats) -> Floats:
    """Return the chance that each control cell, had it been stained, would be under the cutoff.

    The cutoff takes the sample's most autofluorescent cells with it, so the control must lose
    the same. The stain is taken to have the sample's shape, less the control's mean and variance.
    """
    alike = control[control < cutoff]
    if math.isinf(cutoff) or 2 * len(alike) < len(control):
        return np.ones(len(control))
    stain = max(kept.mean() - alike.mean(), 0)
    shrinkage = math.sqrt(1 - alike.var() / kept.var()) if kept.var() > alike.var() else 0
    stains = np.maximum(stain + shrinkage * (kept - kept.mean()), 0)
    return stains.searchsorted(cutoff - control) / len(stains)
