"""The low bin search, its comparisons and bootstraps, representative values and mixtures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from punctum.receptors.bootstraps import METHODS, Bootstraps
from punctum.receptors.comparisons import three_sd_cutoff
from punctum.receptors.counts import Count
from punctum.receptors.families import fit_gaussian
from punctum.receptors.gates import Axis
from punctum.receptors.histograms import histogram
from punctum.receptors.mixtures import Mixture
from punctum.receptors.sample import Floats, SortedCells
from punctum.study.legends import keys_of, legend_below
from punctum.study.receptors.plots.axes import (
    SMALL,
    amount,
    bars,
    even_edges,
    points,
    set_axis,
    short,
    shortened,
)
from punctum.study.style import colour, ink, plain

N_BINS = 110
CURVE_POINTS_PER_BIN = 4
MAX_RUG_MARKS = 1000
CUTOFF_ID = "cutoff"
"""The ``gid`` of the cutoff's line, by which a panel finds it to drag."""
COLOURS = {"lognormal": colour(4), "gamma": colour(2), "weibull": colour(3), "gaussian": colour(5)}
NAMES = {"lognormal": "lognormal", "gamma": "gamma", "weibull": "Weibull", "gaussian": "Gaussian"}
KEPT_COLOUR, REMOVED_COLOUR, CONTROL_COLOUR = colour(0), colour(1), colour(6)
Values = Sequence[tuple[str, pd.DataFrame, pd.DataFrame]]
"""Each population's name, and its representative values before and after trimming."""


class _Histogram(NamedTuple):
    """The cells in each bin, and curves in the same unit at the places ``x``."""

    axis: Axis
    edges: Floats
    heights: dict[str, Floats]
    x: Floats
    curves: dict[str, Floats]

    def rows(self, label: str) -> list[pd.DataFrame]:
        return [
            *(bars(name, label, self.edges, each) for name, each in self.heights.items()),
            *(points(name, label, self.x, each) for name, each in self.curves.items()),
        ]


def draw_search(figure: Figure, count: Count, label: str) -> None:
    """Draw every cell, kept or removed, over its control, with the fits and both rules' cutoffs."""
    axes, search, found = figure.subplots(), count.search, _search_histogram(count, label)
    _cell_axes(axes, found, label)
    edges, kept, n_kept = found.edges, found.heights["kept"], len(count.kept_cells.values)
    total = kept + found.heights["removed"]
    tallest = total.max()
    if (control := found.heights.get("control")) is not None:
        axes.stairs(control, edges, fill=True, color=CONTROL_COLOUR, alpha=0.5, label="control")
        tallest = max(tallest, control.max())
    axes.stairs(kept, edges, fill=True, color=KEPT_COLOUR, alpha=0.5, label=f"{n_kept:,} kept")
    axes.stairs(total, edges, baseline=kept, fill=True, color=REMOVED_COLOUR, lw=0)
    ticks = _removed_ticks(count, found)
    axes.plot(
        ticks,
        np.full(len(ticks), 0.03),
        "|",
        color=REMOVED_COLOUR,
        transform=axes.get_xaxis_transform(),
        label=f"{search.n_removed:,} removed",
    )
    for name, heights in found.curves.items():
        width = 1.8 if name == search.family else 0.9
        axes.plot(found.x, heights, color=COLOURS[name], lw=width, label=NAMES[name])
    cutoff = "cutoff" if math.isfinite(count.cutoff) else "no cutoff"
    axes.axvline(min(count.cutoff, edges[-1]), color=REMOVED_COLOUR, label=cutoff, gid=CUTOFF_ID)
    axes.axvline(_three_sd(count), color=ink(), lw=0.8, ls=":", label="mean + 3 SD")
    axes.set_ylim(0, 1.15 * tallest)
    legend_below(figure, keys_of(axes))


def search_table(count: Count, label: str) -> pd.DataFrame:
    """Return what `draw_search` draws."""
    found = _search_histogram(count, label)
    rows = [
        *found.rows(label),
        points("tick", label, _removed_ticks(count, found)),
        points("cutoff", label, count.cutoff),
        points("mean + 3 SD", label, _three_sd(count)),
    ]
    return pd.concat(rows, ignore_index=True)


def _search_histogram(count: Count, label: str) -> _Histogram:
    cells, kept, control = count.cells.values, count.kept_cells.values, count.control_cells
    axis, edges = _cell_bins(np.concatenate([cells, control]), label)
    groups = {"kept": kept, "removed": cells[len(kept) :]}
    heights = {
        name: np.diff(each.searchsorted(edges)).astype(float) for name, each in groups.items()
    }
    if len(control):
        heights["control"] = np.diff(control.searchsorted(edges)) * len(kept) / len(control)
    searched = count.search.cells.below(count.search.fence)
    x, per_bin = _curve_points(count.gross(_fine_edges(axis, edges)), len(searched.positive))
    fits = count.search.fits | {"gaussian": fit_gaussian(searched)}
    curves = {name: per_bin * fit.pdf(x) for name, fit in fits.items()}
    return _Histogram(axis, edges, heights, count.net(x), curves)


def _removed_ticks(count: Count, found: _Histogram) -> Floats:
    """Return a place for each removed cell, since a bar of one cell is too low to see."""
    removed = count.cells.values[len(count.kept_cells.values) :]
    spacing = np.ptp(found.axis.place(found.edges)) / MAX_RUG_MARKS
    return removed[np.diff(found.axis.place(removed) // spacing, prepend=-np.inf) > 0]


def _three_sd(count: Count) -> float:
    return float(count.net(three_sd_cutoff(count.search)))


def draw_search_bins(figure: Figure, count: Count, label: str) -> None:
    """Draw the histogram that the search itself used, with the height under which a bin is low."""
    axes, search, table = figure.subplots(), count.search, search_bins_table(count, label)
    counts, edges = table["cells"], np.append(table[label], table["bin end"].iloc[-1])
    first_low, percent = float(count.net(search.low_bin_edge)), search.settings.threshold_percent
    axes.stairs(counts, edges, fill=True, color=KEPT_COLOUR, alpha=0.5)
    axes.axhline(
        counts.max() * percent / 100, color=ink(), lw=0.8, label=f"{percent:g}% of the largest bin"
    )
    if math.isfinite(first_low):
        axes.axvline(first_low, color=colour(4), ls="--", label="first low bin")
    if count.cutoff < edges[-1]:
        axes.axvspan(count.cutoff, edges[-1], color=REMOVED_COLOUR, alpha=0.2, label="removed")
    set_axis(axes, "x", Axis(label), edges, label)
    set_axis(axes, "y", Axis("", "log"), np.array([0.5, 2 * counts.max()]), "Cells")
    legend_below(figure, keys_of(axes))


def search_bins_table(count: Count, label: str) -> pd.DataFrame:
    """Return the bins of `draw_search_bins`."""
    search = count.search
    counts, edges = histogram(search.cells.below(search.fence).positive, search.n_bins)
    return bars("bin", label, count.net(edges), counts)


def draw_rules(figure: Figure, rules: pd.DataFrame) -> None:
    """Draw how well each family fits the cells that each rule keeps."""
    axes = figure.subplots()
    removed = rules.groupby("rule", sort=False)["removed"].first()
    for offset, (family, rows) in enumerate(rules.groupby("family", sort=False)):
        x = np.arange(len(rows)) + 0.15 * (offset - 1.5)
        axes.plot(x, rows["sse_ratio"], "o", color=COLOURS[family], label=NAMES[family])
    axes.axhline(1, color=ink(), lw=0.6)
    ratios = np.append(rules["sse_ratio"].dropna(), 1)
    limits = np.array([ratios.min() / 2, ratios.max() * 2])
    set_axis(axes, "y", Axis("", "log"), limits, "Misfit, relative to the search")
    axes.set_xticks(
        range(len(removed)), [f"{rule}\n{n:,} removed" for rule, n in removed.items()], size=SMALL
    )
    axes.set_xlim(-0.5, len(removed) - 0.5)
    legend_below(figure, keys_of(axes))


def draw_mixture(figure: Figure, cells: SortedCells, mixture: Mixture, label: str) -> None:
    """Draw the components and their sum over all cells, untrimmed."""
    axes, found = figure.subplots(), _mixture_histogram(cells, mixture, label)
    _cell_axes(axes, found, label)
    axes.stairs(found.heights["all"], found.edges, fill=True, color=KEPT_COLOUR, alpha=0.4)
    for number, (name, curve) in enumerate(found.curves.items()):
        shade, width = (colour(number), 1.2) if number else (ink(), 2)
        axes.plot(found.x, curve, color=shade, lw=width, label=name)
    axes.set_ylim(0, 1.15 * found.heights["all"].max())
    legend_below(figure, keys_of(axes))


def mixture_table(cells: SortedCells, mixture: Mixture, label: str) -> pd.DataFrame:
    """Return what `draw_mixture` draws."""
    return pd.concat(_mixture_histogram(cells, mixture, label).rows(label), ignore_index=True)


def _mixture_histogram(cells: SortedCells, mixture: Mixture, label: str) -> _Histogram:
    axis, edges = _cell_bins(cells.values, label)
    x, per_bin = _curve_points(_fine_edges(axis, edges), len(cells.positive))
    parts = per_bin * mixture.densities(x)
    curves = {f"Mixture: {amount(mixture.value)}": parts.sum(axis=0)}
    for i, part in enumerate(parts):
        name = f"Density {i + 1}: {amount(mixture.geometric_means[i])} ({mixture.weights[i]:.1%})"
        curves[name] = part
    heights = np.diff(cells.values.searchsorted(edges)).astype(float)
    return _Histogram(axis, edges, {"all": heights}, x, curves)


def draw_bootstraps(figure: Figure, bootstraps: Bootstraps) -> None:
    """Draw each trial's cutoff and geometric mean, with a line at the full sample's."""
    grid = figure.subplots(2, len(METHODS), sharex=True)
    sizes = bootstraps.trials["sample_size"].unique()
    for column, method in zip(grid.T, METHODS, strict=True):
        trials = bootstraps.trials[bootstraps.trials["method"] == method]
        spread = 0.6 * (trials["trial"] / trials["trial"].max() - 0.5)
        x = pd.Index(sizes).get_indexer(trials["sample_size"]) + spread
        for axes, name in zip(column, ("cutoff", "geometric_mean"), strict=True):
            axes.plot(x, trials[name].replace(np.inf, np.nan), ".", ms=2.5, color=KEPT_COLOUR)
            if math.isfinite(full := getattr(bootstraps, name)):
                axes.axhline(full, color=REMOVED_COLOUR, lw=1)
            axes.yaxis.set(major_locator=MaxNLocator(3), major_formatter=FuncFormatter(short))
        none = np.isinf(trials["cutoff"]).sum()
        title = method.capitalize() + (f"\n{none} with no cutoff" if none else "")
        column[0].set_title(title, size=SMALL + 1)
        column[1].set_xticks(range(len(sizes)), map(short, sizes))
        column[1].set_xlabel("Cells drawn")
    grid[0, 0].set_ylabel("Cutoff")
    grid[1, 0].set_ylabel("Geom. mean")


def draw_values(figure: Figure, values: Values, label: str) -> None:
    """Draw each population's representative values: hollow before trimming, and solid after."""
    axes = figure.subplots()
    names, befores, afters = zip(*values, strict=True)
    for i, statistic in enumerate(afters[0].index):
        y = np.arange(len(names)) + 0.18 * (i - 1.5)
        value, low, high = np.array([after.loc[statistic] for after in afters]).T
        untrimmed = [before.at[statistic, "value"] for before in befores]
        axes.hlines(y, low, high, color=colour(i))
        axes.plot(untrimmed, y, "o", ms=5, mfc="none", color=colour(i))
        axes.plot(value, y, "o", ms=4, color=colour(i), label=statistic)
    for border in range(1, len(names)):
        axes.axhline(border - 0.5, color=ink(), lw=0.5, alpha=0.3)
    axes.plot([], [], "o", ms=5, mfc="none", color=ink(), label="before trimming")
    axes.set_yticks(range(len(names)), map(shortened, names), size=SMALL)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=plain(label))
    axes.xaxis.set(major_locator=MaxNLocator(4), major_formatter=FuncFormatter(short))
    legend_below(figure, keys_of(axes))


def values_table(values: Values, label: str) -> pd.DataFrame:
    """Return what `draw_values` draws."""
    parts = {name: after.assign(untrimmed=before["value"]) for name, before, after in values}
    return pd.concat(parts, names=["population"]).reset_index().assign(quantity=label)


def _cell_bins(cells: Floats, label: str) -> tuple[Axis, Floats]:
    axis = Axis.suiting(label, cells)
    return axis, even_edges(axis, cells, N_BINS)


def _cell_axes(axes: Axes, found: _Histogram, label: str) -> None:
    set_axis(axes, "x", found.axis, found.edges, label)
    axes.set_ylabel("Cells")
    axes.yaxis.set(major_locator=MaxNLocator(4), major_formatter=FuncFormatter(short))


def _fine_edges(axis: Axis, edges: Floats) -> Floats:
    low, high = axis.place(edges[[0, -1]])
    return axis.value_at(np.linspace(low, high, CURVE_POINTS_PER_BIN * N_BINS + 1))


def _curve_points(fine: Floats, n_cells: int) -> tuple[Floats, Floats]:
    """Return positive places along the axis, and the factor there from density to cells a bin."""
    fine = fine[fine > 0]
    return (fine[:-1] + fine[1:]) / 2, n_cells * CURVE_POINTS_PER_BIN * np.diff(fine)
