"""The tests that compare groups of larvae."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.base.text import p_text
from punctum.fish.comparison.analysis import CohortAnalysis
from punctum.fish.comparison.distances import DistancePeaks
from punctum.fish.comparison.measures import Comparison
from punctum.stats.groups import LEVEL
from punctum.study.style import ink, plain

MEASURE_NAMES = {
    "kld_ab": "KL divergence, A to B",
    "kld_ba": "KL divergence, B to A",
    "emd": "Earth mover's (px)",
    "jaccard": "Jaccard",
}
N_BINS = 40


def small_axes(axes: Axes, title: str) -> None:
    """Set up one of several plots that share a small figure."""
    axes.set_title(title, fontsize="small")
    axes.tick_params(labelsize="small")
    axes.xaxis.set_major_locator(MaxNLocator(3))


def draw_nulls(figure: Figure, comparison: Comparison) -> None:
    """Draw each measure's shuffled values, with a line at the real one."""
    for axes, (measure, name) in zip(
        figure.subplots(2, 2).flat, MEASURE_NAMES.items(), strict=True
    ):
        row = comparison.table.loc[measure]
        shuffled = comparison.null[measure].round(9)
        axes.stairs(*np.histogram(shuffled, N_BINS), fill=True, color="C0")
        axes.axvline(row["tested"], color="C3")
        axes.set_yticks([])
        small_axes(axes, f"{name}\n{row['value']:.3g}, {p_text(row['p_value'])}")
    key = f"Blue: shuffled {comparison.permuted}. Red: as tested."
    if (names := comparison.pair.names) != ("A", "B"):
        key += "\nA: {}. B: {}.".format(*names)
    figure.supxlabel(plain(key), fontsize="small")


def draw_matrix(figure: Figure, analysis: CohortAnalysis, measure: str) -> None:
    """Draw one measure between every two groups. "kld" runs from a row's group to a column's."""
    groups = analysis.cohort.groups
    values, p = np.full((2, len(groups), len(groups)), np.nan)
    for row in analysis.measures[analysis.measures["measure"].str.startswith(measure)].itertuples():
        a, b = groups.index(row.group_a), groups.index(row.group_b)
        for cell in {"kld_ab": [(a, b)], "kld_ba": [(b, a)]}.get(row.measure, [(a, b), (b, a)]):
            values[cell], p[cell] = row.value, row.p_adjusted
    axes = figure.add_subplot()
    axes.imshow(np.where(p <= LEVEL, 1, np.nan), cmap="autumn", vmax=3, vmin=0, alpha=0.45,
                aspect="auto")  # fmt: skip
    size = min(9, 36 / len(groups))
    for a, b in np.argwhere(np.isfinite(values)):
        label = f"{values[a, b]:.3g}\n{p_text(p[a, b])}"
        axes.text(b, a, label, ha="center", va="center", fontsize=size)
    names = [plain(textwrap.fill(name, 12)) for name in groups]
    axes.set_xticks(
        range(len(groups)), names, fontsize="small", rotation=90 if len(groups) > 4 else 0
    )
    axes.set_yticks(range(len(groups)), names, fontsize="small")
    name = MEASURE_NAMES.get(measure, "KL divergence, row to column")
    axes.set_title(f"{name}; p allows for all pairs", fontsize="small")


def draw_regions(
    figure: Figure, table: pd.DataFrame, names: Sequence[str], colours: Sequence[str], label: str
) -> None:
    """Draw both groups' means by region, with the adjusted p-value of each that differs."""
    axes, rows = figure.add_subplot(), np.arange(len(table))
    for column, offset, name, colour in zip("ab", (-0.2, 0.2), names, colours, strict=True):
        axes.barh(rows + offset, table[column], 0.4, color=colour, label=plain(name))
    for row, found in enumerate(table.itertuples()):
        if found.p_adjusted <= LEVEL:
            text = f" {p_text(found.p_adjusted)}"
            axes.text(max(found.a, found.b), row, text, va="center", fontsize="small")
    regions = [plain(textwrap.fill(region, 22)) for region in table["region"]]
    axes.set_yticks(rows, regions, fontsize="small")
    axes.invert_yaxis()
    axes.margins(x=0.3)
    axes.set_xlabel(label)
    figure.legend(loc="outside upper center", ncols=2, fontsize="small", frameon=False)


def draw_distances(figure: Figure, peaks: DistancePeaks, colours: Sequence[str]) -> None:
    """Draw each group's distances with its own Gaussians, and each shared peak's p-value."""
    axes = figure.add_subplot()
    edges = np.linspace(0, max(1.0, *(d.max() for d in peaks.distances.values())) * 1.05, N_BINS)
    at = np.linspace(0, edges[-1], 300)
    for (name, fit), colour in zip(peaks.fits.items(), colours, strict=True):
        heights, _ = np.histogram(peaks.distances[name], edges, density=True)
        axes.stairs(heights, edges, fill=True, color=colour, alpha=0.35)
        fitted = ", ".join(f"{m:.0f} ± {s:.0f}" for m, s in zip(fit.means, fit.sigmas, strict=True))
        axes.plot(at, fit.density(at), color=colour, label=plain(f"{name}: {fitted}"))
    tests = peaks.differences.groupby("mu")["p_adjusted"].min().dropna()
    for number, (mu, p_value) in enumerate(tests.items()):
        axes.axvline(mu, color=ink(), linewidth=0.6, linestyle=":")
        axes.text(mu, 0.98 - 0.08 * (number % 2), f" {p_text(p_value)}", va="top",
                  fontsize="small", transform=axes.get_xaxis_transform())  # fmt: skip
    axes.margins(y=0.2)
    axes.set(xlabel="Distance from the reference point (px)", ylabel="Share of foci per px")
    figure.legend(loc="outside upper center", fontsize="small", frameon=False)
