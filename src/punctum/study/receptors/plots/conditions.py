"""Conditions side by side: stacked histograms, and the dose curve."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from punctum.receptors.gates import Axis
from punctum.receptors.sample import Floats
from punctum.study.receptors.plots.axes import SMALL, even_edges, set_axis, short, shortened
from punctum.study.style import ink, plain

N_BINS = 70
OVERLAP = 1.25
MAX_NAMES = 30
# Doses that span more than this factor are drawn on a log axis.
LINEAR_SPAN = 20


def draw_stacked(
    figure: Figure, rows: Mapping[str, Sequence[tuple[Floats, Floats]]], title: str, label: str
) -> None:
    """Draw a row for each condition, with each tube's sorted cells over its control's."""
    axes = figure.subplots()
    everything = np.concatenate([cells for row in rows.values() for pair in row for cells in pair])
    axis = Axis.suiting(label, everything)
    edges = even_edges(axis, np.quantile(everything, [0.0005, 0.9999]), N_BINS)
    middles = axis.value_at((axis.place(edges[:-1]) + axis.place(edges[1:])) / 2)
    for place, row in enumerate(rows.values()):
        for kept, control in row:
            for cells, colour, alpha in ((control, "C7", 0.35), (kept, "C0", 0.55)):
                if len(cells):
                    heights = np.convolve(np.diff(cells.searchsorted(edges)), [1, 2, 1], "same")
                    tops = OVERLAP * heights / max(heights.max(), 1) - place
                    shade = alpha / len(row)
                    axes.fill_between(middles, -place, tops, color=colour, alpha=shade, lw=0)
            axes.plot(middles, tops, color="C0", lw=0.7)
    set_axis(axes, "x", axis, edges, label)
    step = len(rows) // MAX_NAMES + 1
    axes.set_yticks(-np.arange(len(rows))[::step], map(shortened, list(rows)[::step]), size=SMALL)
    has_control = any(len(control) for row in rows.values() for _, control in row)
    axes.set_title(plain(f"{title}, over the control in grey" if has_control else title))


def draw_dose_curve(
    figure: Figure, curve: pd.DataFrame, tubes: pd.DataFrame, title: str, label: str
) -> None:
    """Draw each tube faintly, and each dose's mean with its 95% interval."""
    axes = figure.subplots()
    for number, (time_point, doses) in enumerate(curve.groupby("time_point")):
        colour, own = f"C{number % 10}", tubes[tubes["time_point"] == time_point]
        axes.plot(own["dose"], own["mean"], "o", color=colour, ms=4, mew=0, alpha=0.35)
        axes.vlines(doses["dose"], doses["low"], doses["high"], color=colour, lw=1.2)
        axes.plot(doses["dose"], doses["mean"], "o-", color=colour, ms=5, label=plain(time_point))
    faint = tubes[tubes["above_background"].eq(False)]
    if len(faint):
        axes.plot(faint["dose"], faint["mean"], "x", color=ink(), label="not above background")
    given = np.unique(curve["dose"][curve["dose"] > 0])
    if given[-1] > LINEAR_SPAN * given[0] and curve["dose"].min() > 0:
        axes.set_xscale("log")
    elif given[-1] > LINEAR_SPAN * given[0]:
        # A dose of 0 stands a little to the left of the log axis.
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(given[0])), linscale=0.4)
    axes.xaxis.set(major_formatter=FuncFormatter(short), minor_locator=NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(short))
    axes.axhline(0, color=ink(), lw=0.5)
    unit, across = curve["dose_unit"].iloc[0], " or ".join(curve["intervals_across"].unique())
    axes.set(xlabel=plain(f"Dose ({unit})" if unit else "Dose"), ylabel=plain(f"Mean {label}"))
    axes.set_title(plain(f"{title}, with 95% intervals across {across}"))
    if axes.get_legend_handles_labels()[1]:
        axes.legend(fontsize=SMALL)
