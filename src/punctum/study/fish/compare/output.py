"""Compare groups of larvae: the tables, the figures and the words."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from punctum.base.units import with_units
from punctum.fish.comparison.analysis import CohortAnalysis, PairAnalysis
from punctum.fish.comparison.cohort import LABELS
from punctum.fish.comparison.regions import region_counts
from punctum.fish.placement import FIN_DEPTH, MANY, REMEDY, off_body
from punctum.spatial.points import as_yx
from punctum.study.fish.compare.columns import COMPARISON
from punctum.study.fish.compare.figures import figures_of
from punctum.study.fish.compare.text import answer, counted, methods, notes, verdict
from punctum.study.output import Output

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


def compare_output(
    analysis: CohortAnalysis, shown: int | None = None, *, diagnostics: bool = False
) -> Output:
    """Present an analysis. Tables cover every pair, and figures the ``shown`` one or else all.

    With ``diagnostics``, every test has a figure.
    """
    cohort = analysis.cohort
    reference_y, reference_x = analysis.pairs[0].peaks.reference
    used = {"time_point": cohort.time_point, "reference_y": reference_y, "reference_x": reference_x}
    off = pd.Series(off_body(as_yx(cohort.foci), cohort.template) > FIN_DEPTH, cohort.foci.index)
    shares = off.groupby(cohort.foci["group"], sort=False).mean()
    misplaced = list(shares.index[shares > MANY])
    output = Output(
        "Compare groups",
        verdict(analysis, with_places=not misplaced),
        _tables(analysis, off),
        figures_of(analysis, shown, diagnostics or bool(misplaced)),
        analysis.settings.to_dict() | used,
        methods(analysis, with_places=not misplaced),
        notes(analysis),
        problems=tuple(f"{a} and {b}: {why}" for (a, b), why in analysis.untested.items()),
        answer=answer(analysis, with_places=not misplaced),
        main_tables=COMPARISON,
    )
    return _without_the_body(output, analysis, misplaced) if misplaced else output


def foci_table(foci: pd.DataFrame) -> pd.DataFrame:
    """Return foci as they are exported, which is also a form in which they can be read."""
    return with_units(foci[[*_known_labels(foci), "y", "x"]], None)


def _without_the_body(output: Output, analysis: CohortAnalysis, groups: list[str]) -> Output:
    """Keep only what holds on any template, since these groups' foci do not fit this one."""
    measures = analysis.measures.copy()
    measures.loc[measures["measure"] != "emd", ["value", "tested", "p_value", "p_adjusted"]] = None
    tables = {"measures": measures} | {
        name: table.drop(columns="region", errors="ignore")
        for name, table in output.tables.items()
        if name in ("verdict", "hotspots", "hotspot_differences", "compared_foci")
    }
    problem = (
        f"Over {MANY:.0%} of the foci of {' and '.join(groups)} lie off the template's body, so "
        f"there are no maps, regions, distances, KL divergence or Jaccard. {REMEDY}"
    )
    return replace(
        output,
        tables=tables,
        figures={n: plot for n, plot in output.figures.items() if n.endswith(("hotspots", "emd"))},
        notes=tuple(note for note in analysis.notes if REMEDY not in note),
        problems=(problem, *output.problems),
    )


def _known_labels(table: pd.DataFrame) -> list[str]:
    return [name for name in LABELS if name in table and (table[name] != "").any()]


def _tables(analysis: CohortAnalysis, off_template: pd.Series) -> dict[str, pd.DataFrame]:
    cohort = analysis.cohort
    untested = [
        {"group_a": a, "group_b": b, "problem": why} for (a, b), why in analysis.untested.items()
    ]
    verdicts = pd.DataFrame([*analysis.verdicts.to_dict("records"), *untested])
    tables = {
        "measures": analysis.measures,
        "verdict": verdicts.astype({"n_a": "Int64", "n_b": "Int64"}),
    }
    for name, table_of in PAIR_TABLES.items():
        parts = {result.pair.names: table_of(result) for result in analysis.pairs}
        if any(part is not None for part in parts.values()):
            table = pd.concat(parts, names=["group_a", "group_b", "row"]).reset_index()
            table = table.drop(columns="row").rename(columns=MEANS)
            tables[name] = with_units(table.replace({"quantity": IN_PIXELS}), None, LENGTHS)
    if cohort.by_larva:
        tables["counts_by_region"]["among"] = counted(analysis)
        larvae = cohort.larvae[_known_labels(cohort.larvae)]
        tables["compared_larvae"] = larvae.join(region_counts(cohort).add_prefix("foci in "))
    regions = cohort.template.region_of(cohort.foci)
    foci = foci_table(cohort.foci).assign(region=regions, off_template=off_template)
    return tables | {"compared_foci": foci}
