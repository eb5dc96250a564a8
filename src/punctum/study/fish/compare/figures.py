"""The figures of a comparison."""

from dataclasses import replace

import numpy as np
import pandas as pd

from punctum.fish.comparison.analysis import CohortAnalysis, PairAnalysis
from punctum.fish.comparison.pair import Pair
from punctum.fish.comparison.regions import region_counts
from punctum.study.fish.compare.text import counted, counted_larvae
from punctum.study.fish.plots import maps, tests
from punctum.study.fish.plots.regions import contrast_plot
from punctum.study.output import Plot
from punctum.study.style import colour


def figures_of(analysis: CohortAnalysis, shown: int | None, diagnostics: bool) -> dict[str, Plot]:
    """Return the figures of the ``shown`` pair, or else of all, and those of all the groups."""
    figures: dict[str, Plot] = {}
    if len(analysis.cohort.groups) > 2:
        for measure in tests.MATRICES if diagnostics else ["emd"]:
            figures[f"discrimination_matrix_{measure}"] = tests.matrix_plot(analysis, measure)
    densities = {"densities": maps.densities_plot(analysis)}
    if shown is not None or len(analysis.pairs) == 1:
        own = _of_pair(analysis, analysis.pairs[shown or 0], diagnostics)
        if figures:
            own["shares_by_region"] = replace(own["shares_by_region"], folded=True)
        return figures | {"difference_map": own["difference_map"]} | densities | own
    for number, result in enumerate(analysis.pairs, 1):
        own = _of_pair(analysis, result, diagnostics)
        for name in own if diagnostics else ["difference_map"]:
            figures[f"pair_{number}_{name}"] = replace(own[name], folded=True)
    return densities | figures


def _of_pair(analysis: CohortAnalysis, result: PairAnalysis, diagnostics: bool) -> dict[str, Plot]:
    pair = result.pair
    colours = {name: colour(analysis.cohort.groups.index(name)) for name in pair.names}
    figures = {
        "difference_map": maps.difference_plot(result),
        "shares_by_region": _shares_plot(result, colours),
    }
    if not diagnostics:
        return figures
    if result.counts is not None:
        figures["counts_by_region"] = _counts_plot(analysis, result.counts, colours)
    return figures | {
        "hotspots": maps.hotspots_plot(result, colours),
        "distances": tests.distances_plot(pair, result.peaks, colours),
        "permutation_tests": tests.nulls_plot(result.comparison),
    }


def _shares_plot(result: PairAnalysis, colours: dict[str, str]) -> Plot:
    pair, table = result.pair, result.shares.dropna(subset="difference").copy()
    table[["a", "b", "difference", "low", "high"]] *= 100
    centres = "their means" if pair.larvae_weigh_alike else "the shares of each group's pooled foci"
    dots, marks = _larva_shares(pair, table["region"]), f"dots are larvae, and diamonds {centres}"
    if not pair.by_larva:
        dots, marks = dots.head(0), "diamonds are each group's shares"
    return contrast_plot(
        "Share of foci in each region, in {} and {}".format(*pair.names),
        f"Left: {marks} ({maps.sizes_text(pair)}).",
        "Share of foci (%)",
        table,
        dots,
        colours,
    )


def _larva_shares(pair: Pair, regions: pd.Series) -> pd.DataFrame:
    inside = pair.template.region_of(pair.yx)[:, None] == regions.to_numpy(object)
    shares = 100 * pd.DataFrame(inside, columns=list(regions)).groupby(pair.larva).mean()
    shares.index = pd.Index(np.where(pair.in_a, *pair.names), name="group")
    return shares.melt(var_name="region", ignore_index=False).reset_index()


def _counts_plot(analysis: CohortAnalysis, table: pd.DataFrame, colours: dict[str, str]) -> Plot:
    cohort, (a, b) = analysis.cohort, colours
    larvae = counted_larvae(analysis, colours)
    counts = region_counts(cohort).loc[larvae.index].set_axis(pd.Index(larvae["group"]))
    sizes = larvae["group"].value_counts()
    plot = contrast_plot(
        f"Number of foci in each region, in {a} and {b}",
        f"Left: dots are larvae, and diamonds their means, among {counted(analysis)} "
        f"(n = {sizes[a]:,} in {a} and {sizes[b]:,} in {b}).",
        "Foci per larva",
        table,
        counts.melt(var_name="region", ignore_index=False).dropna().reset_index(),
        colours,
    )
    return replace(plot, folded=True)
