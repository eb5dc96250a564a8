"""Scenarios set against one another: ratios, sweeps, sensitivity and single cells."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from punctum.base.errors import InputError
from punctum.study.legends import legend_below
from punctum.study.output import COLUMN_MM, PAGE_MM, Plot
from punctum.study.style import colour, ink
from punctum.study.vegf.plots.courses import FOLD_LABEL, side_by_side
from punctum.vegf.settings import CELL_TYPES, COMPARTMENTS

MOST_SENSITIVE = 12
HISTOGRAM_BINS = 30
DOT_STEP = 0.3
BOUND_LABEL = "VEGFR2 holding VEGF (per cell face)"


def dots_plot(
    title: str,
    caption: str,
    table: pd.DataFrame,
    columns: Mapping[str, str],
    label: str,
    base: float,
) -> Plot:
    """Show each ``scenario`` but the first in each compartment, beside a line at ``base``.

    ``columns`` names one kind of dot, or a filled and a hollow kind, with {} for the compartment.
    """
    rows = table.iloc[1:]

    def marks() -> pd.DataFrame:
        parts = [
            pd.DataFrame({"panel": panel, "scenario": rows["scenario"], "dot": kind}).assign(
                **{label: rows[column.format(name)]}
            )
            for kind, column in columns.items()
            for name, panel in _present(rows, column).items()
        ]
        return pd.concat(parts, ignore_index=True)

    def draw(figure: Figure) -> None:
        dots, places = marks(), np.arange(len(rows))
        shades = [colour(place + 1) for place in range(len(rows))]
        row = side_by_side(figure, {panel: panel for panel in dots["panel"]}, label, "")
        # On a scale of its own, a change of 0.01% would look as large as one of 10%.
        first, *others = row.values()
        for axes in others:
            axes.sharex(first)
        for (panel, kind), values in dots.groupby(["panel", "dot"])[label]:
            number = list(columns).index(kind)
            y = places + DOT_STEP * (number - (len(columns) - 1) / 2)
            row[panel].hlines(y, base, values, shades, linewidth=0.6)
            row[panel].scatter(values, y, 18, "none" if number else shades, edgecolors=shades)
        for number, axes in enumerate(row.values()):
            axes.axvline(base, color=ink(), linewidth=0.8)
            axes.set_yticks(places, [""] * len(rows) if number else rows["scenario"])
            axes.set_ylim(len(rows) - 0.5, -0.5)
            axes.margins(x=0.1)
        if len(columns) > 1:
            keys = {
                kind: Line2D([], [], color=ink(), linestyle="", marker="o", markerfacecolor=face)
                for kind, face in zip(columns, (ink(), "none"), strict=True)
            }
            legend_below(figure, keys)

    return Plot(title, caption, draw, marks, width_mm=PAGE_MM, height_mm=55)


def sweep_plot(
    title: str, caption: str, table: pd.DataFrame, x_label: str, marks: Mapping[str, float]
) -> Plot:
    """Show the last day's fold change against the table's first column, with named marks."""
    values = table.iloc[:, 0]
    marks = {mark: at for mark, at in marks.items() if values.min() <= at <= values.max()}

    def data() -> pd.DataFrame:
        lines = [
            pd.DataFrame({"line": panel, x_label: values, FOLD_LABEL: table[f"{name}_fold"]})
            for name, panel in _present(table, "{}_fold").items()
        ]
        lines += [pd.DataFrame({"line": [mark], x_label: at}) for mark, at in marks.items()]
        return pd.concat(lines, ignore_index=True)

    def draw(figure: Figure) -> None:
        titles = _present(table, "{}_fold")
        keys: dict[str, Artist] = {}
        for name, axes in side_by_side(figure, titles, x_label, FOLD_LABEL).items():
            axes.plot(values, table[f"{name}_fold"], ".-", color=colour(0))
            axes.axhline(1, color=ink(), linewidth=0.6, linestyle=":")
            axes.set_ylim(0, 1.08 * max(1, table[f"{name}_fold"].fillna(0).max()))
            if values.min() > 0 and values.max() >= 10 * values.min():
                axes.set_xscale("log")
                axes.xaxis.set(major_locator=LogLocator(numticks=5), minor_locator=NullLocator())
            for (mark, at), shade in zip(marks.items(), (colour(1), ink()), strict=False):
                keys[mark] = axes.axvline(at, color=shade, linewidth=1, linestyle="--")
        if keys:
            legend_below(figure, keys)

    caption += (
        f" Each of the {len(values)} dots is a simulation. Below the dotted line, treatment has "
        "lowered free VEGF."
    )
    width = PAGE_MM if len(table.filter(like="_fold").columns) > 1 else COLUMN_MM
    return Plot(title, caption, draw, data, width_mm=width)


def sensitivity_plot(table: pd.DataFrame, compartment: str) -> Plot:
    """Show the quantities that most affect the fold change in one compartment."""
    label = "Change in the fold change (% for a 1% rise)"
    top = table.head(MOST_SENSITIVE)
    top = pd.DataFrame({"quantity": top["quantity"], label: top[f"{compartment}_fold"]})

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.hlines(top["quantity"], 0, top[label], colour(0), linewidth=0.8)
        axes.plot(top[label], top["quantity"], "o", color=colour(0))
        axes.axvline(0, color=ink(), linewidth=0.8)
        axes.invert_yaxis()
        axes.set_xlabel(label)

    return Plot(
        f"What the response to anti-VEGF in the {compartment} depends on",
        f"Each dot is the change in the last day's fold change of free VEGF in the {compartment} "
        f"when one level or parameter rises by 1%. These are the {len(top)} strongest of "
        f"{len(table)}. A rise in those left of the line makes treatment lower free VEGF more.",
        draw,
        lambda: top,
        width_mm=PAGE_MM,
        height_mm=70,
    )


def cell_occupancy_plot(cells: pd.DataFrame) -> Plot:
    """Show how bound VEGFR2 is spread over single cells, on each ``day`` of the table."""
    start, end = f"{BOUND_LABEL}, from", f"{BOUND_LABEL}, to"

    def bins() -> pd.DataFrame:
        parts = []
        for name, own in cells.groupby("cell_type", sort=False):
            # The brightest hundredth would squeeze all the others into a few bins.
            top = own["vegfr2_bound_per_face"].quantile(0.99) or 1
            edges = np.linspace(0, top, HISTOGRAM_BINS + 1)
            for day, bound in own.groupby("day")["vegfr2_bound_per_face"]:
                where = {"panel": CELL_TYPES[name], "day": day, start: edges[:-1], end: edges[1:]}
                parts.append(pd.DataFrame(where | {"Cells": np.histogram(bound, edges)[0]}))
        return pd.concat(parts, ignore_index=True)

    def draw(figure: Figure) -> None:
        table = bins()
        row = side_by_side(figure, {p: p for p in table["panel"]}, BOUND_LABEL, "Cells")
        keys: dict[str, Artist] = {}
        for (panel, day), own in table.groupby(["panel", "day"]):
            name, shade = (f"Day {day:g}", colour(1)) if day else ("Before treatment", colour(0))
            keys[name] = row[panel].stairs(own["Cells"], [0, *own[end]], color=shade)
            row[panel].xaxis.set_major_locator(MaxNLocator(3))
        legend_below(figure, keys)

    sizes = cells[cells["day"] == 0].groupby("cell_type", sort=False).size()
    n = ", ".join(f"{CELL_TYPES[name].lower()} {size:,}" for name, size in sizes.items())
    return Plot(
        "VEGFR2 that holds VEGF, cell by cell",
        f"Histograms of single cells, each at its own steady state in that day's free VEGF; n "
        f"cells: {n}. The highest 1% of each panel's values lie beyond the axis.",
        draw,
        bins,
        folded=True,
        width_mm=PAGE_MM,
    )


def _present(table: pd.DataFrame, column: str) -> dict[str, str]:
    """Return the titles of the compartments for which the table has numbers."""
    filled = table.columns[table.notna().any()]
    titles = {name: title for name, title in COMPARTMENTS.items() if column.format(name) in filled}
    if not titles:
        raise InputError("There is nothing to plot, since there is no VEGF before treatment.")
    return titles
