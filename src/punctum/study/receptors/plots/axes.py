"""What the receptor plots share: cytometry axes, their bins, and how amounts are written."""

import math
import re
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from punctum.base.text import number_text
from punctum.receptors.gates import Axis
from punctum.receptors.sample import Floats
from punctum.study.style import plain

MIN_TICKS, MAX_TICKS = 3, 7
FINER_STEPS = ((1, 3), (1, 2, 5))
MARGIN = 0.02
TICK_ROOM = 0.08
"""The share of an axis that a label needs, to stand clear of that of zero."""
MAX_LABEL_LENGTH = 26
MAX_NAME_LENGTH = 60
SMALL = 9
"""The font size of legends and notes."""


def amount(value: float) -> str:
    """Write a level as 12,345 or 3.456."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def interval_text(value: float, low: float, high: float) -> str:
    """Write a result as "1,175 (927 to 1,469)"."""
    return f"{number_text(value)} ({number_text(low)} to {number_text(high)})"


def short(value: float, _: object = None) -> str:
    """Write a tick as 200, 10k or 1.5M."""
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"


def shortened(name: str) -> str:
    """Break a name in two, after its file or between words. A long line keeps its end."""
    lines = name.rsplit(", ", 1)
    if len(lines) == 1:
        first, *others = textwrap.wrap(name, MAX_LABEL_LENGTH, break_long_words=False) or [""]
        lines = [first, " ".join(others)] if others else [first]
    cut = (f"…{s[1 - MAX_LABEL_LENGTH :]}" if len(s) > MAX_LABEL_LENGTH else s for s in lines)
    return plain("\n".join(cut))


def figure_suffix(number: int, label: str) -> str:
    """Return the end of a figure's file name. The number keeps like labels apart."""
    return f"_{number}_{re.sub(r'[^A-Za-z0-9]+', '_', label)[-MAX_NAME_LENGTH:]}".rstrip("_")


def even_edges(axis: Axis, values: Floats, n_bins: int) -> Floats:
    """Return bin edges, evenly spaced along the axis, that take in every value it can show."""
    places = axis.place(values)
    places = places[np.isfinite(places)]
    low, high = (places.min(), places.max()) if len(places) else (0.0, 1.0)
    margin = MARGIN * (high - low) or 0.5
    return axis.value_at(np.linspace(low - margin, high + margin, n_bins + 1))


def bars(mark: str, label: str, edges: Floats, heights: ArrayLike) -> pd.DataFrame:
    """Return a histogram as rows of a plot's data."""
    return pd.DataFrame({"mark": mark, label: edges[:-1], "bin end": edges[1:], "cells": heights})


def points(mark: str, label: str, x: ArrayLike, heights: ArrayLike = np.nan) -> pd.DataFrame:
    """Return a curve, or places along the axis, as rows of a plot's data."""
    return pd.DataFrame({"mark": mark, label: np.atleast_1d(x), "cells": heights})


def set_axis(
    axes: Axes, which: str, axis: Axis, edges: Floats, label: str, letters: int = 45
) -> None:
    """Give a plot's "x" or "y" side its scale, limits, ticks, and label in lines of ``letters``."""
    options = {"linear_width": axis.cofactor} if axis.scale == "asinh" else {}
    getattr(axes, f"set_{which}scale")(axis.scale, **options)
    getattr(axes, f"set_{which}lim")(edges[0], edges[-1])
    side = getattr(axes, f"{which}axis")
    ticks = _round_values(axis, edges[0], edges[-1])
    side.set_major_locator(FixedLocator(ticks) if ticks else MaxNLocator(4))
    side.set_minor_locator(NullLocator())
    side.set_major_formatter(FuncFormatter(short))
    side.set_label_text(plain(textwrap.fill(label, letters)))


def _round_values(axis: Axis, low: float, high: float) -> list[float]:
    """Return ticks for a curved scale, or none where evenly spaced values will do."""
    if axis.scale == "linear":
        return []
    least = low
    if axis.scale == "asinh":
        beside_zero = axis.value_at(TICK_ROOM * np.ptp(axis.place([low, high])))
        least = max(axis.cofactor / 2, float(beside_zero))
    most = max(abs(low), abs(high))
    powers = range(math.ceil(math.log10(least)), math.floor(math.log10(most)) + 1)
    decades = [10.0**power for power in powers[:: len(powers) // MAX_TICKS + 1]]
    every = [10.0**power for power in range(powers.start - 1, powers.stop)]
    finer = ([step * decade for decade in every for step in steps] for steps in FINER_STEPS)
    for sizes in (decades, *finer):
        signed = [sign * size for size in sizes if size >= least for sign in (-1, 1)]
        ticks = [tick for tick in sorted([0, *signed]) if low <= tick <= high]
        if len(ticks) >= MIN_TICKS:
            return ticks
    return []
