"""Conditions side by side: stacked histograms, and the dose curve."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from punctum.receptors.gates import Axis
from punctum.receptors.sample import Floats
from punctum.study.legends import legend_below
from punctum.study.receptors.plots.axes import SMALL, even_edges, set_axis, short, shortened
from punctum.study.style import colour, ink, plain

N_BINS = 70
OVERLAP = 1.25
MAX_NAMES = 30
LABEL_LETTERS = 30
# Doses that span more than this factor are drawn on a log axis.
LINEAR_SPAN = 20
Rows = Mapping[str, Sequence[tuple[str, Floats, Floats]]]
"""For each row of histograms: each tube's name, its sorted cells, and its control's."""


def draw_stacked(figure: Figure, rows: Rows, shades: Mapping[str, str], label: str) -> None:
    """Draw a row for each condition, with each tube's cells over its control's."""
    axes = figure.subplots()
    axis, edges, middles = _bins(rows, label)
    for place, (name, row) in enumerate(rows.items()):
        for _, kept, control in row:
            for cells, shade, alpha in ((control, colour(6), 0.35), (kept, shades[name], 0.55)):
                if len(cells):
                    tops = OVERLAP * _heights(cells, edges) - place
                    axes.fill_between(
                        middles, -place, tops, color=shade, alpha=alpha / len(row), lw=0
                    )
            axes.plot(middles, tops, color=shades[name], lw=0.7)
    set_axis(axes, "x", axis, edges, label, LABEL_LETTERS)
    step = len(rows) // MAX_NAMES + 1
    axes.set_yticks(-np.arange(len(rows))[::step], map(shortened, list(rows)[::step]), size=SMALL)


def stacked_table(rows: Rows, label: str) -> pd.DataFrame:
    """Return the curves of `draw_stacked`."""
    _, edges, middles = _bins(rows, label)
    curves = [
        pd.DataFrame(
            {"row": name, "tube": tube, "mark": mark, label: middles}
            | {"cells, relative to the peak": _heights(cells, edges)}
        )
        for name, row in rows.items()
        for tube, kept, control in row
        for mark, cells in (("kept", kept), ("control", control))
        if len(cells)
    ]
    return pd.concat(curves, ignore_index=True)


def _bins(rows: Rows, label: str) -> tuple[Axis, Floats, Floats]:
    """Return the axis, and the edges and middles of its bins."""
    pairs = (pair for row in rows.values() for _, *pair in row)
    everything = np.concatenate([cells for pair in pairs for cells in pair])
    axis = Axis.suiting(label, everything)
    edges = even_edges(axis, np.quantile(everything, [0.0005, 0.9999]), N_BINS)
    return axis, edges, axis.value_at((axis.place(edges[:-1]) + axis.place(edges[1:])) / 2)


def _heights(cells: Floats, edges: Floats) -> Floats:
    smoothed = np.convolve(np.diff(cells.searchsorted(edges)), [1, 2, 1], "same")
    return np.asarray(smoothed / max(smoothed.max(), 1))


def draw_dose_curve(figure: Figure, curve: pd.DataFrame, tubes: pd.DataFrame, label: str) -> None:
    """Draw each tube faintly, and each dose's mean with its 95% interval."""
    axes, times = figure.subplots(), curve.groupby("time_point")
    keys = {}
    for number, (time_point, doses) in enumerate(times):
        shade = colour(number) if len(times) > 1 else ink()
        own = tubes[tubes["time_point"] == time_point]
        axes.plot(own["dose"], own["mean"], "o", color=shade, ms=4, mew=0, alpha=0.35)
        axes.vlines(doses["dose"], doses["low"], doses["high"], color=shade, lw=0.9)
        (line,) = axes.plot(doses["dose"], doses["mean"], "o-", color=shade, ms=5, lw=1)
        if time_point:
            keys[time_point] = line
    faint = tubes[tubes["above_background"].eq(False)]
    if len(faint):
        (keys["not above background"],) = axes.plot(
            faint["dose"], faint["mean"], "x", color=colour(1), ms=8
        )
    given = np.unique(curve["dose"][curve["dose"] > 0])
    if given[-1] > LINEAR_SPAN * given[0] and curve["dose"].min() > 0:
        axes.set_xscale("log")
    elif given[-1] > LINEAR_SPAN * given[0]:
        # A dose of 0 stands a little to the left of the log axis.
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(given[0])), linscale=0.4)
    axes.xaxis.set(major_formatter=FuncFormatter(short), minor_locator=NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(short))
    axes.axhline(0, color=ink(), lw=0.5)
    axes.set(xlabel=plain(_dose_label(curve)), ylabel=plain(textwrap.fill(label, LABEL_LETTERS)))
    if keys:
        legend_below(figure, keys)


def dose_table(curve: pd.DataFrame, tubes: pd.DataFrame, label: str) -> pd.DataFrame:
    """Return the dots and bars of `draw_dose_curve`."""
    shared = ["time_point", "condition", "dose", "mean"]
    marks = {"dot": curve[[*shared, "low", "high"]], "faint dot": tubes[[*shared, "tube"]]}
    table = pd.concat(marks, names=["mark"]).reset_index(0).reset_index(drop=True)
    return table.rename(columns={"dose": _dose_label(curve), "mean": label})


def _dose_label(curve: pd.DataFrame) -> str:
    unit = curve["dose_unit"].iloc[0]
    return f"Dose ({unit})" if unit else "Dose"
