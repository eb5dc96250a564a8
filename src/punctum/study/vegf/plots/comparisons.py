"""Scenarios set against one another: ratios, sweeps, sensitivity and single cells."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator

from punctum.base.errors import InputError
from punctum.study.style import ink
from punctum.study.vegf.plots.courses import add_legend, side_by_side
from punctum.vegf.settings import CELL_TYPES, COMPARTMENTS

MOST_SENSITIVE = 12
HISTOGRAM_BINS = 30


def draw_bars(figure: Figure, table: pd.DataFrame, column: str, label: str, base: float) -> None:
    """Draw each ``scenario`` in each compartment as a bar up or down from ``base``.

    ``column`` names the columns, with {} for the compartment.
    """
    titles = _present(table, column)
    colours = [f"C{number}" for number in table.index]
    for name, axes in side_by_side(figure, titles, "", label).items():
        axes.use_sticky_edges = False
        axes.bar(range(len(table)), table[column.format(name)] - base, bottom=base, color=colours)
        axes.axhline(base, color=ink(), linewidth=0.8)
        axes.set_xticks([])
    keys = zip(table["scenario"], colours, strict=True)
    add_legend(figure, {name: Patch(color=colour) for name, colour in keys})


def draw_sweep(
    figure: Figure, table: pd.DataFrame, x_label: str, marks: Mapping[str, float]
) -> None:
    """Draw the last day's fold change against the table's first column, with named marks."""
    values, titles = table.iloc[:, 0], _present(table, "{}_fold")
    keys: dict[str, Artist] = {}
    for name, axes in side_by_side(figure, titles, x_label, "Free VEGF, fold change").items():
        axes.plot(values, table[f"{name}_fold"], color="C0")
        axes.axhline(1, color=ink(), linewidth=0.6, linestyle=":")
        axes.set_ylim(0, 1.08 * max(1, table[f"{name}_fold"].fillna(0).max()))
        if values.min() > 0 and values.max() >= 10 * values.min():
            axes.set_xscale("log")
            axes.xaxis.set(
                major_locator=LogLocator(numticks=9 // len(titles)), minor_locator=NullLocator()
            )
        for number, (mark, value) in enumerate(marks.items(), start=1):
            if values.min() <= value <= values.max():
                keys[mark] = axes.axvline(value, color=f"C{number}", linewidth=1, linestyle="--")
    if keys:
        add_legend(figure, keys)


def draw_sensitivity(figure: Figure, table: pd.DataFrame, compartment: str) -> None:
    """Draw the quantities that most affect the fold change in one compartment."""
    top = table.head(MOST_SENSITIVE).iloc[::-1]
    effects = top[f"{compartment}_fold"]
    axes = figure.subplots()
    axes.barh(top["quantity"], effects, color=np.where(effects > 0, "C1", "C0"))
    axes.axvline(0, color=ink(), linewidth=0.8)
    axes.tick_params(axis="y", labelsize="small")
    axes.set_xlabel(f"% change in the {compartment} fold\nfor a 1% rise")


def draw_cell_occupancy(figure: Figure, table: pd.DataFrame) -> None:
    """Draw how bound VEGFR2 is spread over single cells, on each ``day`` of the table."""
    titles = {name: CELL_TYPES[name].replace(" ", "\n") for name in table["cell_type"].unique()}
    row = side_by_side(figure, titles, "VEGFR2 holding VEGF, per cell face", "Cells")
    keys: dict[str, Artist] = {}
    for name, cells in table.groupby("cell_type"):
        # The brightest hundredth would squeeze all the others into a few bins.
        edges = np.linspace(0, cells["vegfr2_bound_per_face"].quantile(0.99) or 1, HISTOGRAM_BINS)
        for number, (day, bound) in enumerate(cells.groupby("day")["vegfr2_bound_per_face"]):
            label = f"Day {day:g}" if day else "Before"
            keys[label] = row[name].stairs(*np.histogram(bound, edges), color=f"C{number}")
        row[name].locator_params(axis="x", nbins=2)
    add_legend(figure, keys)


def _present(table: pd.DataFrame, column: str) -> dict[str, str]:
    """Return the titles of the compartments for which the table has numbers."""
    filled = table.columns[table.notna().any()]
    titles = {name: title for name, title in COMPARTMENTS.items() if column.format(name) in filled}
    if not titles:
        raise InputError("There is nothing to plot, since there is no VEGF before treatment.")
    return titles
