"""The tests that compare groups of larvae."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.base.text import p_text
from punctum.fish.comparison.analysis import CohortAnalysis
from punctum.fish.comparison.distances import DistancePeaks
from punctum.fish.comparison.measures import N_SITES, Comparison
from punctum.fish.comparison.pair import Pair
from punctum.stats.groups import LEVEL
from punctum.study.fish.plots.maps import sizes_text
from punctum.study.legends import legend_below, wrapped
from punctum.study.output import COLUMN_MM, PAGE_MM, Plot
from punctum.study.style import colour, ink

MEASURE_NAMES = {
    "kld_ab": "KL divergence, A to B",
    "kld_ba": "KL divergence, B to A",
    "emd": "Earth mover's (px)",
    "jaccard": "Jaccard",
}
MATRICES = {
    "emd": ("Earth mover's distance", "in template pixels"),
    "kld": ("Kullback-Leibler divergence", "from the row's group to the column's"),
    "jaccard": ("Jaccard index", "which is 1 for equal patterns"),
}
N_BINS = 40
GROUPS_IN_A_COLUMN = 4
GREY, ORANGE = colour(6), colour(4)


def small_axes(axes: Axes, title: str) -> None:
    """Set up one of several plots that share a small figure."""
    axes.set_title(title, fontsize="small", y=1)
    axes.tick_params(labelsize="small")
    axes.xaxis.set_major_locator(MaxNLocator(3))


def nulls_plot(comparison: Comparison) -> Plot:
    """Show each measure's shuffled values, beside the real one."""
    pair, parts = comparison.pair, []
    for measure, row in comparison.table.iterrows():
        counts, edges = np.histogram(comparison.null[measure].round(9), N_BINS)
        bins = {"from": edges[:-1], "to": edges[1:], "shuffles": counts, "tested": row["tested"]}
        parts.append(pd.DataFrame({"measure": MEASURE_NAMES[measure], **bins}))
    bins_table, (a, b) = pd.concat(parts, ignore_index=True), pair.names
    thinned = ", and all are tested on foci thinned to equal counts" if pair.thinned else ""
    return Plot(
        f"Permutation tests of {a} against {b}",
        f"Grey: each measure in {len(comparison.null):,} shuffles of the {comparison.permuted} "
        f"between {a} (A) and {b} (B), {sizes_text(pair)}. The line marks the value that was "
        "tested. Above stand the value for all foci and its unadjusted p-value. The earth mover's "
        f"distance is tested on up to {N_SITES} sites{thinned}, so the two values can differ.",
        partial(_draw_nulls, bins=bins_table, table=comparison.table),
        lambda: bins_table,
        folded=True,
        height_mm=75,
    )


def matrix_plot(analysis: CohortAnalysis, measure: str) -> Plot:
    """Show one of the `MATRICES` between every two groups."""
    rows = analysis.measures[analysis.measures["measure"].str.startswith(measure)]
    cells = rows[["group_a", "group_b", "value", "p_adjusted"]].rename(
        columns={"group_a": "row", "group_b": "column"}
    )
    mirrored = cells.rename(columns={"row": "column", "column": "row"})
    cells = pd.concat([cells[rows["measure"] != "kld_ba"], mirrored[rows["measure"] != "kld_ab"]])
    (name, how), groups = MATRICES[measure], analysis.cohort.groups
    is_small = len(groups) <= GROUPS_IN_A_COLUMN
    return Plot(
        f"{name} between each two groups",
        f"Each cell gives the measure, {how}, and its p-value from "
        f"{analysis.settings.n_permutations:,} shuffles of the "
        f"{analysis.verdicts['permuted'].iloc[0]}, adjusted for all pairs by Holm's method. Cells "
        f"with p ≤ {LEVEL} are shaded.",
        partial(_draw_matrix, cells=cells, groups=groups),
        lambda: cells.rename(columns={"value": "emd_template_px" if measure == "emd" else measure}),
        folded=measure != "emd",
        width_mm=COLUMN_MM if is_small else PAGE_MM,
        height_mm=70 if is_small else min(30 + 12 * len(groups), PAGE_MM),
    )


def distances_plot(pair: Pair, peaks: DistancePeaks, colours: Mapping[str, str]) -> Plot:
    """Show each group's distances with its own Gaussians, and each shared peak's p-value."""
    edges = np.linspace(0, max(1.0, *(d.max() for d in peaks.distances.values())) * 1.05, N_BINS)
    heights = {n: np.histogram(d, edges, density=True)[0] for n, d in peaks.distances.items()}

    def data() -> pd.DataFrame:
        bins = pd.DataFrame({"from_template_px": edges[:-1], "to_template_px": edges[1:]})
        middles = bins.mean(axis="columns").to_numpy()
        return pd.concat(
            bins.assign(group=name, share_per_px=heights[name], fit_per_px=fit.density(middles))
            for name, fit in peaks.fits.items()
        )

    y, x = peaks.reference
    return Plot(
        "How far the foci of {} and {} lie from the reference point".format(*pair.names),
        f"The distances of all foci ({sizes_text(pair)}) from x = {x:.0f}, y = {y:.0f} on the "
        "template. Curves are each group's mixture of Gaussians. Dotted lines mark the peaks of "
        "both groups together, each with the lesser adjusted p-value of its share of the foci and "
        "their mean distance.",
        partial(_draw_distances, peaks=peaks, edges=edges, heights=heights, colours=colours),
        data,
        folded=True,
    )


def _draw_nulls(figure: Figure, bins: pd.DataFrame, table: pd.DataFrame) -> None:
    grid = figure.subplots(2, 2)
    for axes, (measure, name) in zip(grid.flat, MEASURE_NAMES.items(), strict=True):
        row, own = table.loc[measure], bins[bins["measure"] == name]
        axes.stairs(own["shuffles"], [*own["from"], own["to"].iloc[-1]], fill=True, color=GREY)
        axes.axvline(row["tested"], color=ORANGE)
        axes.yaxis.set_major_locator(MaxNLocator(2, integer=True))
        small_axes(axes, f"{row['value']:.3g}, {p_text(row['p_value'])}")
        axes.set_xlabel(name, fontsize="small")
    for axes in grid[:, 0]:
        axes.set_ylabel("Shuffles", fontsize="small")


def _draw_matrix(figure: Figure, cells: pd.DataFrame, groups: tuple[str, ...]) -> None:
    axes, shaded = figure.add_subplot(), np.full((len(groups), len(groups)), np.nan)
    size = min(9, 12 * figure.get_figwidth() / len(groups))
    for cell in cells.dropna(subset="value").itertuples():
        a, b = groups.index(cell.row), groups.index(cell.column)
        label = f"{cell.value:.3g}\n{p_text(cell.p_adjusted)}"
        axes.text(b, a, label, ha="center", va="center", fontsize=size)
        if cell.p_adjusted <= LEVEL:
            shaded[a, b] = 1
    axes.imshow(shaded, ListedColormap([ORANGE]), alpha=0.45, aspect="auto", interpolation="none")
    names = [wrapped(name, 12) for name in groups]
    is_crowded = len(groups) * min(max(map(len, groups)), 12) > 8 * figure.get_figwidth()
    axes.set_xticks(range(len(groups)), names, fontsize="small", rotation=90 if is_crowded else 0)
    axes.set_yticks(range(len(groups)), [wrapped(name, 18) for name in groups], fontsize="small")


def _draw_distances(
    figure: Figure,
    peaks: DistancePeaks,
    edges: np.ndarray,
    heights: Mapping[str, np.ndarray],
    colours: Mapping[str, str],
) -> None:
    axes, at, marks = figure.add_subplot(), np.linspace(0, edges[-1], 300), {}
    for name, shade in colours.items():
        axes.stairs(heights[name], edges, fill=True, color=shade, alpha=0.35)
        (marks[name],) = axes.plot(at, peaks.fits[name].density(at), color=shade)
    tests = peaks.differences.groupby("mu")["p_adjusted"].min().dropna()
    for number, (mu, p_value) in enumerate(tests.items()):
        axes.axvline(mu, color=ink(), linewidth=0.6, linestyle=":")
        axes.text(mu, 0.98 - 0.06 * (number % 3), f" {p_text(p_value)}", va="top",
                  fontsize="small", transform=axes.get_xaxis_transform())  # fmt: skip
    axes.margins(y=0.25)
    axes.set(xlabel="Distance (template px)", ylabel="Share of foci per px")
    legend_below(figure, marks)
