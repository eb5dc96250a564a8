"""Hotspots matched between two groups.

They are found once, in both groups' foci together, so that the matching owes nothing to the
differences that are then tested.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from punctum.base.progress import Progress, no_progress
from punctum.fish.comparison import contrasts
from punctum.fish.comparison.pair import Pair
from punctum.fish.meanshift import hotspots
from punctum.stats.resampling import Floats, Mean

QUANTITIES = ["share", "y", "x", "spread"]
TABLE_COLUMNS = ["hotspot", "group", "region", "y", "x", "size", "share", "spread"]


@dataclass(frozen=True)
class MatchedHotspots:
    """``table`` has a row per hotspot and group, and ``differences`` one per hotspot and quantity.

    Hotspots are numbered from 1, largest first. The spread has an interval but no test.
    """

    table: pd.DataFrame
    differences: pd.DataFrame


def match_hotspots(pair: Pair, progress: Progress = no_progress) -> MatchedHotspots:
    """Give each group's centre, size and spread in every hotspot, and compare them."""
    found = hotspots(pair.yx, pair.settings.hotspot_bandwidth * pair.template.length)
    n = len(found.table)
    if n == 0:
        return MatchedHotspots(pd.DataFrame(columns=TABLE_COLUMNS), pd.DataFrame())
    # Or foci in the tail would swell a hotspot in the yolk, for want of a nearer one.
    inside = contrasts.membership(found.labels, n) & found.core[:, None]
    y, x = (np.where(inside, axis[:, None], np.nan) for axis in pair.yx.T)
    tested = contrasts.contrast(pair, np.hstack([inside, y, x]), progress, "Comparing hotspots")

    side = np.where(pair.in_a[pair.larva], 0, 1)
    _, centre_y, centre_x = np.split(tested[["a", "b"]].to_numpy().T, 3, axis=1)
    squares = ((y - centre_y[side]) ** 2 + (x - centre_x[side]) ** 2) / 2
    spreads = contrasts.differences(*map(_root, contrasts.group_means(pair, squares)))
    differences = pd.concat([tested, spreads], ignore_index=True)
    differences.insert(0, "hotspot", np.tile(np.arange(1, n + 1), len(QUANTITIES)))
    differences.insert(1, "quantity", np.repeat(QUANTITIES, n))

    regions = pair.template.region_of(found.table)
    tables = [
        differences.pivot(index="hotspot", columns="quantity", values=column)
        .assign(group=name, region=regions, size=inside[side == number].sum(axis=0))
        .reset_index()
        for number, (column, name) in enumerate(zip("ab", pair.names, strict=True))
    ]
    table = pd.concat(tables).rename_axis(columns=None)[TABLE_COLUMNS]
    return MatchedHotspots(_by_hotspot(table), _by_hotspot(differences))


def _root(variance: Mean) -> Mean:
    """Turn a mean square into a standard deviation, with its error by the delta method."""
    square: Floats = np.maximum(variance.value, np.finfo(float).eps)
    return Mean(np.sqrt(variance.value), variance.variance / (4 * square), variance.n)


def _by_hotspot(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("hotspot", kind="stable", ignore_index=True)
