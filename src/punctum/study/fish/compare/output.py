"""Compare groups of larvae: the tables, the figures and the words."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from punctum.base.units import with_units
from punctum.fish.comparison.analysis import Analysis, PairAnalysis
from punctum.fish.comparison.cohort import LABELS
from punctum.fish.comparison.regions import region_counts
from punctum.study.fish.compare.text import methods, notes, verdict
from punctum.study.fish.plots import maps
from punctum.study.fish.plots import tests as plots
from punctum.study.output import Output
from punctum.study.style import Drawing

LENGTHS = dict.fromkeys(["spread", "mu", "sigma"], 1)
IN_PIXELS = {name: f"{name}_px" for name in ("y", "x", "spread", "distance")}
MEANS = {"a": "mean_a", "b": "mean_b"}
PAIR_TABLES: dict[str, Callable[[PairAnalysis], pd.DataFrame | None]] = {
    "areas_that_differ": lambda result: result.map.areas,
    "counts_by_region": lambda result: result.counts,
    "shares_by_region": lambda result: result.shares,
    "hotspots": lambda result: result.hotspots.table,
    "hotspot_differences": lambda result: result.hotspots.differences,
    "distance_peaks": lambda result: result.peaks.differences,
    "distance_gaussians": lambda result: result.peaks.gaussians(),
}


def compare_output(analysis: Analysis, shown: int | None = None) -> Output:
    """Present an analysis. Tables cover every pair, and figures the ``shown`` one or else all."""
    cohort, several = analysis.cohort, len(analysis.pairs) > 1
    figures: dict[str, Drawing] = {}
    if len(cohort.groups) > 2:
        for measure in ("emd", "kld", "jaccard"):
            figures[f"discrimination_matrix_{measure}"] = partial(
                plots.draw_matrix, analysis=analysis, measure=measure
            )
    for number, result in enumerate(analysis.pairs):
        if shown in (None, number):
            prefix = f"pair_{number + 1}_" if several and shown is None else ""
            figures |= {prefix + n: drawing for n, drawing in _figures(analysis, result).items()}
    reference_y, reference_x = analysis.pairs[0].peaks.reference
    used = {"time_point": cohort.time_point, "reference_y": reference_y, "reference_x": reference_x}
    return Output(
        "Compare groups",
        verdict(analysis),
        _tables(analysis),
        figures,
        analysis.settings.to_dict() | used,
        methods(analysis),
        notes(analysis),
    )


def foci_table(foci: pd.DataFrame) -> pd.DataFrame:
    """Return foci as they are exported, which is also a form in which they can be read."""
    return with_units(foci[[*_known_labels(foci), "y", "x"]], None)


def _known_labels(table: pd.DataFrame) -> list[str]:
    return [name for name in LABELS if name in table and (table[name] != "").any()]


def _tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    cohort = analysis.cohort
    tables = {"measures": analysis.measures, "verdict": analysis.verdicts}
    for name, table_of in PAIR_TABLES.items():
        parts = {result.pair.names: table_of(result) for result in analysis.pairs}
        if any(part is not None for part in parts.values()):
            table = pd.concat(parts, names=["group_a", "group_b", "row"]).reset_index()
            table = table.drop(columns="row").rename(columns=MEANS)
            tables[name] = with_units(table.replace({"quantity": IN_PIXELS}), None, LENGTHS)
    if cohort.by_larva:
        larvae = cohort.larvae[_known_labels(cohort.larvae)]
        tables["compared_larvae"] = larvae.join(region_counts(cohort).add_prefix("foci in "))
    regions = cohort.template.region_of(cohort.foci)
    return tables | {"compared_foci": foci_table(cohort.foci).assign(region=regions)}


def _figures(analysis: Analysis, result: PairAnalysis) -> dict[str, Drawing]:
    names = result.pair.names
    colours = [f"C{analysis.cohort.groups.index(name)}" for name in names]
    by_region = partial(plots.draw_regions, names=names, colours=colours)
    figures: dict[str, Drawing] = {
        "permutation_tests": partial(plots.draw_nulls, comparison=result.comparison),
        "difference_map": partial(maps.draw_difference, result=result),
        "densities": partial(maps.draw_densities, result=result),
        "hotspots": partial(maps.draw_hotspots, result=result, colours=colours),
        "distances": partial(plots.draw_distances, peaks=result.peaks, colours=colours),
        "shares_by_region": partial(by_region, table=result.shares, label="Share of foci"),
    }
    if result.counts is not None:
        figures["counts_by_region"] = partial(by_region, table=result.counts, label="Foci a larva")
    return figures
