"""Experimental groups side by side, with a dot for each replicate."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.base.text import p_text
from punctum.stats.groups import GroupComparison
from punctum.study.style import ink

DOT_SPREAD = 0.2
GOLDEN_RATIO = (1 + 5**0.5) / 2
DECADES_FOR_LOG_AXIS = 1.5


def draw_groups(
    figure: Figure,
    comparison: GroupComparison,
    specimens: pd.DataFrame | None = None,
    unit: str = "replicates",
) -> None:
    """Draw each measure: any specimens faintly, the replicates, and each estimate's interval."""
    count = len(comparison.labels)
    columns = math.ceil(math.sqrt(count))
    for index, measure in enumerate(comparison.labels, start=1):
        axes = figure.add_subplot(math.ceil(count / columns), columns, index)
        _draw_measure(axes, comparison, measure, specimens)
    faint = "" if specimens is None else " Faint dots: their single values."
    figure.supxlabel(f"Dots: {unit}.{faint} Bars: centre and 95% interval.", fontsize="small")


def _draw_measure(
    axes: Axes, comparison: GroupComparison, measure: str, specimens: pd.DataFrame | None
) -> None:
    """With one pair of groups, the title gives their adjusted p-value."""
    summary = comparison.summary[comparison.summary["measure"] == measure]
    values = comparison.values[comparison.values["measure"] == measure]
    keys = ["group", comparison.within] if comparison.within else ["group"]
    groups = list(dict.fromkeys(summary["group"]))
    for place, cell in enumerate(summary[keys].to_numpy()):
        colour = f"C{groups.index(cell[0]) % 10}"
        if specimens is not None:
            own = specimens.loc[(specimens[keys] == cell).all(axis=1), measure]
            draw_dots(axes, place, own, colour, size=2.5, alpha=0.25)
        own = values.loc[(values[keys] == cell).all(axis=1), "value"]
        draw_dots(axes, place, own, colour, size=4.5, alpha=0.9)
    places = np.arange(len(summary))
    axes.vlines(places + 1.6 * DOT_SPREAD, summary["low"], summary["high"], ink(), linewidth=1.2)
    axes.plot(places + 1.6 * DOT_SPREAD, summary["centre"], "_", color=ink(), markersize=7)

    on_log = len(values) > 0 and (summary["scale"] == "log").all()
    drawn = pd.concat([values["value"], summary["low"], summary["high"]]).dropna()
    if on_log and np.ptp(np.log10(drawn.to_numpy(float))) > DECADES_FOR_LOG_AXIS:
        axes.set_yscale("log")
        axes.minorticks_off()
    else:
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    names = [textwrap.fill(", ".join(cell), 12) for cell in summary[keys].to_numpy()]
    axes.set_xticks(places, names, rotation=90 if len(names) > 3 else 0, parse_math=False)
    axes.set_xlim(-0.5, len(summary) - 0.4)
    axes.set_ylabel(textwrap.fill(comparison.labels[measure], 18), parse_math=False)
    p_values = comparison.pairs.loc[comparison.pairs["measure"] == measure, "p_adjusted"]
    if len(p_values) == 1 and p_values.notna().all():
        axes.set_title(f"adjusted {p_text(p_values.iloc[0])}", fontsize="small", y=1)


def draw_dots(
    axes: Axes, place: int, values: pd.Series, colour: str, size: float, alpha: float
) -> None:
    """Draw values side by side at one place on the x axis."""
    dots = values.dropna().sort_values().to_numpy(float)
    # Steps of the golden ratio put neighbouring values far apart, the same way every time.
    offsets = ((np.arange(len(dots)) * GOLDEN_RATIO + 0.5) % 1 - 0.5) * 2 * DOT_SPREAD
    axes.plot(place + offsets, dots, "o", color=colour, ms=size, mew=0, alpha=alpha)
