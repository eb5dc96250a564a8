"""Where do two groups differ? A map, tested across all its cells at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage
from skimage.measure import find_contours

from punctum.base.progress import Progress, no_progress
from punctum.fish.comparison.density import Grid
from punctum.fish.comparison.pair import Pair, Sample, Statistic
from punctum.fish.template import OUTSIDE
from punctum.stats import resampling
from punctum.stats.groups import LEVEL
from punctum.stats.resampling import Floats

# In body lengths, across and along.
SMOOTHING = np.array([0.02, 0.04])
# This share of the map's largest variance is added everywhere, to calm its nearly empty parts.
VARIANCE_FLOOR = 0.01
AREA_COLUMNS = ["region", "higher_in", "y", "x", "area", "p_value"]


@dataclass(frozen=True)
class DifferenceMap:
    """The second group's density minus the first's, in units of an even spread over the body.

    ``image`` has the template's shape, with NaN off the body and where it was not seen.
    ``areas`` has a row for each patch that differs after correction across the map, and
    ``outlines`` their ``(y, x)`` borders.
    """

    image: Floats
    areas: pd.DataFrame
    outlines: list[Floats]
    p_value: float


def difference_map(pair: Pair, progress: Progress = no_progress) -> DifferenceMap:
    """Take Welch's t between larvae in each cell, and test it against each shuffle's largest."""
    grid = Grid.over(pair.template)
    kernels = grid.kernels(pair.yx, SMOOTHING * pair.template.length)

    def prepare(sample: Sample) -> Statistic:
        maps = kernels.maps(sample.rows, sample.counts)
        maps *= len(grid.cells)
        return lambda a, b: _t_map(maps, a, b)

    draws = pair.permute(prepare, progress, "Mapping the difference")
    largest = draws.null.max(axis=1)
    t = resampling.combine_thinnings(draws.observed, largest)
    p = (1 + len(largest) * resampling.share_at_least(t, largest)) / (1 + len(largest))
    mass_a, mass_b = pair.masses
    difference = kernels.weighted(mass_b - mass_a) * len(grid.cells)
    areas, outlines = _areas(pair, grid, difference, p)
    image = np.where(pair.stretch.columns(pair.template), grid.image(difference), np.nan)
    return DifferenceMap(image, areas, outlines, float(p.min()))


def _t_map(maps: Floats, weights_a: Floats, weights_b: Floats) -> Floats:
    a, b = (resampling.weighted_mean(weights, maps) for weights in (weights_a, weights_b))
    floor = VARIANCE_FLOOR * (a.variance + b.variance).max(axis=1, keepdims=True)
    return np.abs(resampling.welch_t(a, b, floor + resampling.TIE))


def _areas(
    pair: Pair, grid: Grid, difference: Floats, p: Floats
) -> tuple[pd.DataFrame, list[Floats]]:
    rows, outlines = [], []
    for name, higher in zip(pair.names, (difference < 0, difference > 0), strict=True):
        marked = np.zeros_like(grid.inside)
        marked[grid.inside] = higher & (p <= LEVEL)
        patches, n_patches = ndimage.label(marked, np.ones((3, 3)))
        for patch in range(1, n_patches + 1):
            own = patches[grid.inside] == patch
            cells, excess = grid.cells[own], pd.Series(np.abs(difference[own]))
            regions = excess.groupby(pair.template.region_of(cells)).sum()
            regions[OUTSIDE] = 0
            y, x = np.average(cells, axis=0, weights=excess)
            rows.append((regions.idxmax(), name, y, x, own.sum() * grid.step**2, p[own].min()))
        borders = find_contours(np.pad(marked, 1), 0.5, fully_connected="high")
        outlines += [(border - 1) * grid.step + [grid.y[0], grid.x[0]] for border in borders]
    areas = pd.DataFrame(rows, columns=AREA_COLUMNS)
    return areas.sort_values(["p_value", "area"], ascending=[True, False]), outlines
