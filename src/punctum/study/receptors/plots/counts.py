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
from punctum.receptors.families import fit_gaussian
from punctum.receptors.gates import Axis
from punctum.receptors.histograms import histogram
from punctum.receptors.mixtures import Mixture
from punctum.receptors.sample import Floats, SortedCells
from punctum.receptors.search import LowBinSearch
from punctum.study.receptors.plots.axes import SMALL, amount, even_edges, set_axis, short
from punctum.study.style import ink, plain

N_BINS = 110
CURVE_POINTS_PER_BIN = 4
MAX_RUG_MARKS = 1000
MAX_LABEL_LENGTH = 26
CUTOFF_ID = "cutoff"
"""The ``gid`` of the cutoff's line, by which a panel finds it to drag."""
COLOURS = {"lognormal": "C1", "gamma": "C2", "weibull": "C4", "gaussian": "C7"}
NAMES = {"lognormal": "lognormal", "gamma": "gamma", "weibull": "Weibull", "gaussian": "Gaussian"}
KEPT_COLOUR, REMOVED_COLOUR = "C0", "C3"


def draw_search(figure: Figure, search: LowBinSearch, label: str) -> None:
    """Draw every cell, kept or removed, with the fitted families and both rules' cutoffs."""
    axes = figure.subplots()
    axis, edges = _cell_axes(axes, search.cells, label)
    kept = search.kept_cells.values
    removed = search.cells.values[len(kept) :]
    below, total = (np.diff(cells.searchsorted(edges)) for cells in (kept, search.cells.values))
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
    x, per_bin = _curve_points(axis, edges, len(searched.positive))
    for name, fit in (search.fits | {"gaussian": fit_gaussian(searched)}).items():
        width = 1.8 if name == search.family else 0.9
        axes.plot(x, per_bin * fit.pdf(x), color=COLOURS[name], lw=width, label=NAMES[name])
    axes.axvline(min(search.cutoff, edges[-1]), color=REMOVED_COLOUR, label="cutoff", gid=CUTOFF_ID)
    axes.axvline(three_sd_cutoff(search), color=ink(), lw=0.8, ls=":", label="mean + 3 SD")
    axes.set_ylim(0, 1.15 * total.max())
    cutoff = f"cutoff {amount(search.cutoff)}" if math.isfinite(search.cutoff) else "no cutoff"
    axes.set_title(
        f"Best fit {NAMES[search.family]}, {search.n_bins} bins, {cutoff}", size=SMALL + 1
    )
    _legend_below(figure, axes, columns=4)


def draw_search_bins(figure: Figure, search: LowBinSearch, label: str) -> None:
    """Draw the histogram that the search itself used, with the height under which a bin is low."""
    axes = figure.subplots()
    counts, edges = histogram(search.cells.below(search.fence).positive, search.n_bins)
    percent = search.settings.threshold_percent
    axes.stairs(counts, edges, fill=True, color=KEPT_COLOUR, alpha=0.5)
    axes.axhline(
        counts.max() * percent / 100, color=ink(), lw=0.8, label=f"{percent:g}% of the largest bin"
    )
    if math.isfinite(search.low_bin_edge):
        axes.axvline(search.low_bin_edge, color="C1", ls="--", label="first low bin")
    if search.cutoff < edges[-1]:
        axes.axvspan(search.cutoff, edges[-1], color=REMOVED_COLOUR, alpha=0.2, label="removed")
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
    axis, edges = _cell_axes(axes, cells, label)
    counts = np.diff(cells.values.searchsorted(edges))
    axes.stairs(counts, edges, fill=True, color=KEPT_COLOUR, alpha=0.4)
    x, per_bin = _curve_points(axis, edges, len(cells.positive))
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
    axes.set_yticks(range(len(names)), map(_shortened, names), size=SMALL)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=plain(label))
    axes.xaxis.set(major_locator=MaxNLocator(4), major_formatter=FuncFormatter(short))
    _legend_below(figure, axes, columns=3)


def _shortened(name: str) -> str:
    """Break a population's name after its file, and keep the end of a long line."""
    lines = name.rsplit(", ", 1)
    cut = (f"…{s[1 - MAX_LABEL_LENGTH :]}" if len(s) > MAX_LABEL_LENGTH else s for s in lines)
    return plain("\n".join(cut))


def _cell_axes(axes: Axes, cells: SortedCells, label: str) -> tuple[Axis, Floats]:
    axis = Axis.suiting(label, cells.values)
    edges = even_edges(axis, cells.values[[0, -1]], N_BINS)
    set_axis(axes, "x", axis, edges, label)
    axes.set_ylabel("Cells")
    axes.yaxis.set(major_locator=MaxNLocator(4), major_formatter=FuncFormatter(short))
    return axis, edges


def _curve_points(axis: Axis, edges: Floats, n_cells: int) -> tuple[Floats, Floats]:
    """Return positive places along the axis, and the factor there from density to cells a bin."""
    low, high = axis.place(edges[[0, -1]])
    fine = axis.value_at(np.linspace(low, high, CURVE_POINTS_PER_BIN * N_BINS + 1))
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
