"""The low bin search, its comparisons and bootstraps, representative values and mixtures."""

import math
from collections.abc import Sequence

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
from punctum.study.receptors.plots.axes import SMALL, amount, even_edges, set_axis, short, shortened
from punctum.study.style import ink, plain

N_BINS = 110
CURVE_POINTS_PER_BIN = 4
MAX_RUG_MARKS = 1000
CUTOFF_ID = "cutoff"
"""The ``gid`` of the cutoff's line, by which a panel finds it to drag."""
COLOURS = {"lognormal": "C1", "gamma": "C2", "weibull": "C4", "gaussian": "C7"}
NAMES = {"lognormal": "lognormal", "gamma": "gamma", "weibull": "Weibull", "gaussian": "Gaussian"}
KEPT_COLOUR, REMOVED_COLOUR, CONTROL_COLOUR = "C0", "C3", "C7"


def draw_search(figure: Figure, count: Count, label: str) -> None:
    """Draw every cell, kept or removed, over its control, with the fits and both rules' cutoffs."""
    axes, search = figure.subplots(), count.search
    cells, kept, control = count.cells.values, count.kept_cells.values, count.control_cells
    axis, edges = _cell_axes(axes, np.concatenate([cells, control]), label)
    removed = cells[len(kept) :]
    below, total = (np.diff(each.searchsorted(edges)) for each in (kept, cells))
    tallest = total.max()
    if len(control):
        heights = np.diff(control.searchsorted(edges)) * len(kept) / len(control)
        axes.stairs(heights, edges, fill=True, color=CONTROL_COLOUR, alpha=0.5, label="control")
        tallest = max(tallest, heights.max())
    axes.stairs(below, edges, fill=True, color=KEPT_COLOUR, alpha=0.5, label=f"{len(kept):,} kept")
    axes.stairs(total, edges, baseline=below, fill=True, color=REMOVED_COLOUR, lw=0)
    # A mark for each, since a bar of one cell is too low to see.
    spacing = np.ptp(axis.place(edges)) / MAX_RUG_MARKS
    marks = removed[np.diff(axis.place(removed) // spacing, prepend=-np.inf) > 0]
    axes.plot(
        marks,
        np.full(len(marks), 0.03),
        "|",
        color=REMOVED_COLOUR,
        transform=axes.get_xaxis_transform(),
        label=f"{len(removed):,} removed",
    )
    searched = search.cells.below(search.fence)
    x, per_bin = _curve_points(count.gross(_fine_edges(axis, edges)), len(searched.positive))
    for name, fit in (search.fits | {"gaussian": fit_gaussian(searched)}).items():
        width, heights = 1.8 if name == search.family else 0.9, per_bin * fit.pdf(x)
        axes.plot(count.net(x), heights, color=COLOURS[name], lw=width, label=NAMES[name])
    axes.axvline(min(count.cutoff, edges[-1]), color=REMOVED_COLOUR, label="cutoff", gid=CUTOFF_ID)
    three_sd = float(count.net(three_sd_cutoff(search)))
    axes.axvline(three_sd, color=ink(), lw=0.8, ls=":", label="mean + 3 SD")
    axes.set_ylim(0, 1.15 * tallest)
    cutoff = f"cutoff {amount(count.cutoff)}" if math.isfinite(count.cutoff) else "no cutoff"
    axes.set_title(
        f"Best fit {NAMES[search.family]}, {search.n_bins} bins, {cutoff}", size=SMALL + 1
    )
    _legend_below(figure, axes, columns=5)


def draw_search_bins(figure: Figure, count: Count, label: str) -> None:
    """Draw the histogram that the search itself used, with the height under which a bin is low."""
    axes, search = figure.subplots(), count.search
    counts, edges = histogram(search.cells.below(search.fence).positive, search.n_bins)
    edges, first_low = count.net(edges), float(count.net(search.low_bin_edge))
    percent = search.settings.threshold_percent
    axes.stairs(counts, edges, fill=True, color=KEPT_COLOUR, alpha=0.5)
    axes.axhline(
        counts.max() * percent / 100, color=ink(), lw=0.8, label=f"{percent:g}% of the largest bin"
    )
    if math.isfinite(first_low):
        axes.axvline(first_low, color="C1", ls="--", label="first low bin")
    if count.cutoff < edges[-1]:
        axes.axvspan(count.cutoff, edges[-1], color=REMOVED_COLOUR, alpha=0.2, label="removed")
    set_axis(axes, "x", Axis(label), edges, label)
    set_axis(axes, "y", Axis("", "log"), np.array([0.5, 2 * counts.max()]), "Cells")
    beyond = f" ({search.n_beyond_fence:,} far beyond)" if search.n_beyond_fence else ""
    axes.set_title(f"The search's {search.n_bins} bins{beyond}", size=SMALL + 1)
    axes.legend(fontsize=SMALL, loc="upper right")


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
    axes.set_xticks(range(len(removed)), [f"{rule}\n{n:,} removed" for rule, n in removed.items()])
    axes.set_xlim(-0.5, len(removed) - 0.5)
    _legend_below(figure, axes, columns=4)


def draw_mixture(figure: Figure, cells: SortedCells, mixture: Mixture, label: str) -> None:
    """Draw the components and their sum over all cells, untrimmed."""
    axes = figure.subplots()
    axis, edges = _cell_axes(axes, cells.values, label)
    counts = np.diff(cells.values.searchsorted(edges))
    axes.stairs(counts, edges, fill=True, color=KEPT_COLOUR, alpha=0.4)
    x, per_bin = _curve_points(_fine_edges(axis, edges), len(cells.positive))
    curves = per_bin * mixture.densities(x)
    axes.plot(x, curves.sum(axis=0), color=ink(), lw=2, label=f"Mixture: {amount(mixture.value)}")
    for i, curve in enumerate(curves):
        name = f"Density {i + 1}: {amount(mixture.geometric_means[i])} ({mixture.weights[i]:.1%})"
        axes.plot(x, curve, color=f"C{i + 1}", lw=1.2, label=name)
    axes.set_ylim(0, 1.15 * counts.max())
    _legend_below(figure, axes, columns=2)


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


def draw_values(
    figure: Figure, values: Sequence[tuple[str, pd.DataFrame, pd.DataFrame]], label: str
) -> None:
    """Draw each population's representative values: hollow before trimming, and solid after."""
    axes = figure.subplots()
    names, befores, afters = zip(*values, strict=True)
    for i, statistic in enumerate(afters[0].index):
        y = np.arange(len(names)) + 0.18 * (i - 1.5)
        value, low, high = np.array([after.loc[statistic] for after in afters]).T
        untrimmed = [before.at[statistic, "value"] for before in befores]
        axes.hlines(y, low, high, color=f"C{i}")
        axes.plot(untrimmed, y, "o", ms=5, mfc="none", color=f"C{i}")
        axes.plot(value, y, "o", ms=4, color=f"C{i}", label=statistic)
    for border in range(1, len(names)):
        axes.axhline(border - 0.5, color=ink(), lw=0.5, alpha=0.3)
    axes.plot([], [], "o", ms=5, mfc="none", color=ink(), label="before trimming")
    axes.set_yticks(range(len(names)), map(shortened, names), size=SMALL)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=plain(label))
    axes.xaxis.set(major_locator=MaxNLocator(4), major_formatter=FuncFormatter(short))
    _legend_below(figure, axes, columns=3)


def _cell_axes(axes: Axes, cells: Floats, label: str) -> tuple[Axis, Floats]:
    axis = Axis.suiting(label, cells)
    edges = even_edges(axis, cells, N_BINS)
    set_axis(axes, "x", axis, edges, label)
    axes.set_ylabel("Cells")
    axes.yaxis.set(major_locator=MaxNLocator(4), major_formatter=FuncFormatter(short))
    return axis, edges


def _fine_edges(axis: Axis, edges: Floats) -> Floats:
    low, high = axis.place(edges[[0, -1]])
    return axis.value_at(np.linspace(low, high, CURVE_POINTS_PER_BIN * N_BINS + 1))


def _curve_points(fine: Floats, n_cells: int) -> tuple[Floats, Floats]:
    """Return positive places along the axis, and the factor there from density to cells a bin."""
    fine = fine[fine > 0]
    return (fine[:-1] + fine[1:]) / 2, n_cells * CURVE_POINTS_PER_BIN * np.diff(fine)


def _legend_below(figure: Figure, axes: Axes, columns: int) -> None:
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=columns,
        fontsize=SMALL,
        frameon=False,
        handlelength=1.2,
        handletextpad=0.4,
        columnspacing=1,
    )
