"""Conditions side by side: their histograms, their dose curve and their comparison by replicate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from punctum.receptors.summaries import mean_interval
from punctum.stats.groups import MIN_REPLICATES
from punctum.store.findings import listed
from punctum.store.links import Link
from punctum.store.sheet import folded
from punctum.study.groups import Words, compared_if_grouped, sheet_cells
from punctum.study.measures import Measure
from punctum.study.output import Output
from punctum.study.receptors.doses import doses_of
from punctum.study.receptors.experiment import Run
from punctum.study.receptors.plots.axes import figure_suffix
from punctum.study.receptors.plots.conditions import draw_dose_curve, draw_stacked
from punctum.study.receptors.populations import UNGATED
from punctum.study.receptors.record import FILE, TubeRecord
from punctum.study.receptors.results import Result

WORDS = Words("tube", "tubes", "replicate", "replicates")
MEAN = "arithmetic_mean"
# The arithmetic mean, since a dim condition has no geometric one.
COMPARED = {MEAN: "mean", "positive_percent": "percent positive"}


@dataclass(frozen=True)
class Series:
    """The tubes of one receptor and one gate. ``compared`` are those on the same footing."""

    name: str
    members: list[tuple[TubeRecord, Result]]
    compared: list[tuple[TubeRecord, Result]]
    notes: tuple[str, ...]


def conditions_output(run: Run) -> Output:
    """Return all that sets tubes against one another."""
    everything = list(_series(run))
    output = Output("", "", notes=tuple(dict.fromkeys(n for s in everything for n in s.notes)))
    curves = []
    for number, series in enumerate(everything, 1):
        suffix = figure_suffix(number, series.name) if len(everything) > 1 else ""
        if (curve := _dose_curve(series)) is not None:
            curves.append(curve[0])
            label = series.compared[0][1].quantity
            output.figures[f"dose_curve{suffix}"] = partial(
                draw_dose_curve, curve=curve[0], tubes=curve[1], title=series.name, label=label
            )
        if len(series.members) > 1:
            output.figures[f"stacked_histograms{suffix}"] = _stacked(series)
    if curves:
        output.tables["dose_curve"] = pd.concat(curves, ignore_index=True)
    return output.joined(_comparison(everything))


def _series(run: Run) -> Iterator[Series]:
    found: dict[tuple[str, str, str], list[tuple[TubeRecord, Result]]] = {}
    for planned in run.plan:
        if (result := run.results.get(planned.population)) and not planned.population.is_pool:
            tube = planned.tubes[0]
            receptor = folded(tube.cell("receptor")) or planned.population.stains[0].channel
            key = receptor, planned.population.gate, str(result.row["unit"])
            found.setdefault(key, []).append((tube, result))
    for (receptor, gate, unit), members in found.items():
        tube, result = members[0]
        words = [tube.cell("receptor") or str(result.row["channel"])]
        if gate != UNGATED.name:
            words.append(gate)
        if sum(other[:2] == (receptor, gate) for other in found) > 1:
            words.append(unit or "as in the table")
        yield Series(", ".join(words), members, *_comparable(members))


def _comparable(
    members: list[tuple[TubeRecord, Result]],
) -> tuple[list[tuple[TubeRecord, Result]], tuple[str, ...]]:
    """Choose the tubes whose values mean the same, and say why the others are left out."""
    grouped = [(tube, result) for tube, result in members if tube.group]
    any_net = any(result.control.size for _, result in grouped)
    chosen: list[tuple[TubeRecord, Result]] = []
    left_out: dict[str, list[str]] = {}
    seen = set()
    for tube, result in grouped:
        first = chosen[0][1] if chosen else result
        content = Link.to(tube.files[FILE].path).content, tube.parts.get(FILE), tube.group
        if any_net and not result.control.size:
            reason = "having no control to subtract"
        elif content in seen:
            reason = "being a copy of another tube of its condition"
        elif not result.calibrations and result.detector.differences(first.detector):
            reason = "having other detector settings and no beads"
        else:
            seen.add(content)
            chosen.append((tube, result))
            continue
        left_out.setdefault(reason, []).append(tube.name)
    notes = (f"Not compared, {reason}: {listed(names)}." for reason, names in left_out.items())
    return chosen, tuple(notes)


def _stacked(series: Series) -> partial[None]:
    rows: dict[str, list[Result]] = {}
    any_net = any(result.control.size for _, result in series.members)
    for tube, result in series.members:
        gross = "with its background" if any_net and not result.control.size else ""
        name = ", ".join(filter(None, [tube.group or tube.name, tube.time_point, gross]))
        rows.setdefault(name, []).append(result)
    doses, _ = doses_of(rows)
    ordered = sorted(rows, key=lambda name: doses.get(name, np.inf))
    return partial(
        draw_stacked,
        rows={name: [(r.kept, r.control) for r in rows[name]] for name in ordered},
        title=series.name,
        label=series.members[0][1].quantity,
    )


def _dose_curve(series: Series) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """Return a row for each dose and one for each tube, if the conditions are doses."""
    doses, unit = doses_of(tube.group for tube, _ in series.compared)
    if not doses:
        return None
    tubes = pd.DataFrame(
        {
            "time_point": tube.time_point,
            "dose": doses[tube.group],
            "condition": tube.group,
            "replicate": (tube.experiment, tube.replicate or tube.name),
            "mean": result.row[MEAN],
            "low": result.row[f"{MEAN}_low"],
            "high": result.row[f"{MEAN}_high"],
            "above_background": result.row["above_background"],
        }
        for tube, result in series.compared
        if tube.group in doses
    )
    rows = []
    for (time_point, dose), own in tubes.groupby(["time_point", "dose"]):
        means = own.groupby("replicate")["mean"].mean().to_numpy()
        low, high, across = own["low"].min(), own["high"].max(), "cells"
        if len(means) >= MIN_REPLICATES:
            (low, high), across = mean_interval(means), "replicates"
        rows.append(
            {
                "series": series.name,
                "time_point": time_point,
                "condition": own["condition"].iloc[0],
                "dose": dose,
                "dose_unit": unit,
                "replicates": len(means),
                "mean": means.mean(),
                "low": low,
                "high": high,
                "unit": series.compared[0][1].row["unit"],
                "intervals_across": across,
            }
        )
    return pd.DataFrame(rows), tubes


def _comparison(everything: list[Series]) -> Output:
    """Compare all receptors and gates at once, so that the p-values allow for their number."""
    rows: dict[str, dict[str, object]] = {}
    measures: list[Measure[Result]] = []
    for series in everything:
        for column, words in COMPARED.items():
            name = f"{series.name}: {column}" if len(everything) > 1 else column
            values = [(tube, result.row[column]) for tube, result in series.compared]
            if any(pd.notna(value) for _, value in values):
                measures.append(Measure(name, f"{series.name}, {words}", "", id, compared="linear"))
                for tube, value in values:
                    rows.setdefault(tube.id, {**sheet_cells(tube, WORDS)})[name] = value
    table = pd.DataFrame(rows.values())
    if table.empty or table["group"].nunique() < 2:
        return Output("", "")
    compared = compared_if_grouped(table, measures, WORDS)
    if compared is None or compared.problems:
        return compared or Output("", "")
    if compared.tables["group_comparison"]["p_value"].isna().all():
        note = "The conditions were not tested, which needs two replicates of each."
        return Output("", "", notes=(note,))
    tables = {name: compared.tables[name] for name in ("group_comparison", "group_means")}
    return replace(compared, tables=tables, notes=())
