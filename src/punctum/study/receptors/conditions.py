"""Conditions side by side: their histograms, their dose curve and their comparison by replicate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from punctum.base.text import count_of
from punctum.receptors.sample import Floats
from punctum.receptors.summaries import mean_interval
from punctum.stats.groups import MIN_REPLICATES
from punctum.store.findings import listed
from punctum.store.links import Link
from punctum.store.sheet import folded
from punctum.study.groups import FIGURE, Words, compared_if_grouped, sheet_cells
from punctum.study.measures import Measure
from punctum.study.output import COLUMN_MM, PAGE_MM, Output, Plot
from punctum.study.receptors.doses import doses_of
from punctum.study.receptors.experiment import Run
from punctum.study.receptors.plots import conditions as plots
from punctum.study.receptors.plots.axes import figure_suffix, interval_text
from punctum.study.receptors.populations import UNGATED
from punctum.study.receptors.record import FILE, TubeRecord
from punctum.study.receptors.results import N_OUTLINE_CELLS, Result
from punctum.study.receptors.run_text import MEAN_HEADING, errors_allowed_for, narrowed
from punctum.study.style import colour, ink

WORDS = Words("tube", "tubes", "replicate", "replicates")
MEAN, POSITIVE = "arithmetic_mean", "positive_percent"
# The arithmetic mean, since a dim condition has no geometric one.
COMPARED = (MEAN, POSITIVE)
MOST_TOLD, MOST_IN_FIGURE, MOST_IN_COLUMN = 3, 4, 16
ROW_MM = 6


@dataclass(frozen=True)
class Series:
    """The tubes of one receptor and one gate. ``compared`` are those on the same footing.

    ``left_out`` has the others that have a condition, each with the reason.
    """

    name: str
    members: list[tuple[TubeRecord, Result]]
    compared: list[tuple[TubeRecord, Result]]
    left_out: list[tuple[TubeRecord, str]]

    @property
    def unit(self) -> str:
        """The unit of its values, which is empty for a table's column."""
        return str(self.members[0][1].row["unit"])

    @property
    def label(self) -> str:
        """Its name with its unit, for an axis."""
        return f"{self.name} ({self.unit})" if self.unit else self.name


def conditions_output(run: Run) -> Output:
    """Return all that sets tubes against one another, with the figures that say most first."""
    everything = list(_series(run))
    comparison = _comparison(everything)
    tested = list(dict.fromkeys(comparison.tables.get("group_means", {"group": ()})["group"]))
    curves, findings, dose_plots, stacked = [], [], {}, {}
    for number, series in enumerate(everything, 1):
        suffix = figure_suffix(number, series.name) if len(everything) > 1 else ""
        if (found := _dose_curve(series)) is not None:
            curves.append(found[0])
            findings.append(_dose_sentence(series, found[0]))
            dose_plots[f"dose_curve{suffix}"] = _dose_plot(series, *found)
        if len(series.members) > 1:
            stacked[f"stacked_histograms{suffix}"] = _stacked(series, tested)
    output = Output("", "", figures=dose_plots, notes=_not_compared(everything))
    if curves:
        curve = pd.concat(curves, ignore_index=True)
        output = replace(
            output,
            summary=" ".join(findings[:MOST_TOLD]),
            tables={"dose_curve": curve},
            methods=_dose_methods(curve),
            answer=_dose_answer(curve) if curve["replicates"].max() > 1 else None,
        )
    return output.joined(comparison).joined(Output("", "", figures=stacked))


def left_out_of_comparison(run: Run) -> list[tuple[TubeRecord, str]]:
    """Return the tubes that have a condition and a result but are not compared, and why."""
    return [pair for series in _series(run) for pair in series.left_out]


def _not_compared(everything: list[Series]) -> tuple[str, ...]:
    names: dict[str, list[str]] = {}
    for tube, reason in (pair for series in everything for pair in series.left_out):
        names.setdefault(reason, []).append(tube.name)
    return tuple(f"Not compared, {reason}: {listed(own)}." for reason, own in names.items())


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
        name = tube.cell("receptor") or str(result.row["channel"])
        words = [name if gate == UNGATED.name else f"{name} in {gate}"]
        if sum(other[:2] == (receptor, gate) for other in found) > 1:
            words.append(unit or "as in the table")
        yield Series(", ".join(words), members, *_comparable(members))


def _comparable(
    members: list[tuple[TubeRecord, Result]],
) -> tuple[list[tuple[TubeRecord, Result]], list[tuple[TubeRecord, str]]]:
    """Choose the tubes whose values mean the same, and say why the others are left out."""
    grouped = [(tube, result) for tube, result in members if tube.group]
    any_net = any(result.control.size for _, result in grouped)
    chosen: list[tuple[TubeRecord, Result]] = []
    left_out = []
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
        left_out.append((tube, reason))
    return chosen, left_out


def _stacked(series: Series, tested: list[str]) -> Plot:
    """The conditions that were ``tested`` keep the colours that they have in their comparison."""
    rows: dict[str, list[tuple[str, Floats, Floats]]] = {}
    shades = {}
    any_net = any(result.control.size for _, result in series.members)
    for tube, result in series.members:
        gross = "with its background" if any_net and not result.control.size else ""
        name = ", ".join(filter(None, [tube.group or tube.name, tube.time_point, gross]))
        rows.setdefault(name, []).append((tube.name, result.kept, result.control))
        shades[name] = colour(0)
        if tested:
            shades[name] = colour(tested.index(tube.group)) if tube.group in tested else ink()
    doses, _ = doses_of(rows)
    rows = {name: rows[name] for name in sorted(rows, key=lambda name: doses.get(name, np.inf))}
    kept = [int(result.row["kept"] or 0) for _, result in series.members]
    n_cells = f"{min(kept):,} to {max(kept):,}" if len(set(kept)) > 1 else f"{kept[0]:,}"
    control = " Its control is grey, and both have the background subtracted." if any_net else ""
    is_grouped = any(tube.group for tube, _ in series.members)
    return Plot(
        f"{series.name}, cell by cell in each {'condition' if is_grouped else 'tube'}",
        f"Each curve is the smoothed histogram of one tube's kept cells, scaled to its own peak; "
        f"n = {len(kept)} tubes of {n_cells} cells, of which up to {N_OUTLINE_CELLS:,} evenly "
        f"ranked ones are drawn.{control}",
        partial(plots.draw_stacked, rows=rows, shades=shades, label=series.label),
        partial(plots.stacked_table, rows, series.label),
        width_mm=COLUMN_MM if len(rows) <= MOST_IN_COLUMN else PAGE_MM,
        height_mm=max(20 + ROW_MM * min(len(rows), plots.MAX_NAMES), 65),
    )


def _dose_plot(series: Series, curve: pd.DataFrame, tubes: pd.DataFrame) -> Plot:
    label = f"Mean {series.label}"
    faint = ", and faint dots single tubes" if len(tubes) > len(curve) else ""
    return Plot(
        f"{series.name} against dose",
        f"Dots are the kept cells' mean at each dose{faint}; n = {_replicates(curve)} at each. "
        f"Bars are 95% confidence intervals {_across(series, curve)}. Lines join the dots.",
        partial(plots.draw_dose_curve, curve=curve, tubes=tubes, label=label),
        partial(plots.dose_table, curve, tubes, label),
    )


def _dose_sentence(series: Series, curve: pd.DataFrame) -> str:
    """Give the lowest dose, the highest, and any between whose interval lies beyond both."""
    own = curve[curve["time_point"] == curve["time_point"].iloc[-1]]
    ends = own.iloc[[0, -1]]
    peak, trough = own.loc[own["mean"].idxmax()], own.loc[own["mean"].idxmin()]
    told = {*ends.index}
    if peak["low"] > ends["high"].max():
        told.add(peak.name)
    if trough["high"] < ends["low"].min():
        told.add(trough.name)
    levels = [
        f"{interval_text(row['mean'], row['low'], row['high'])} at {row['condition']}"
        for _, row in own.loc[sorted(told)].iterrows()
    ]
    when = f" at {own['time_point'].iloc[0]}" if own["time_point"].iloc[0] else ""
    return (
        f"Mean {series.label}{when} is {' and '.join(levels)}, with 95% intervals "
        f"{_across(series, own)}; n = {_replicates(own)} at each of {count_of(len(own), 'dose')}."
    )


def _dose_answer(curve: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "Measured": ", ".join(filter(None, [row["series"], row["unit"]])),
            "Time point": row["time_point"],
            "Dose": row["condition"],
            "n (replicates)": str(row["replicates"]),
            MEAN_HEADING: interval_text(row["mean"], row["low"], row["high"]),
        }
        for _, row in curve.iterrows()
    )
    return narrowed(table)


def _dose_methods(curve: pd.DataFrame) -> str:
    text = "The level at each dose is the arithmetic mean of the kept cells"
    if curve["replicates"].max() > 1:
        text += ", averaged within and then across replicates, with Student's t interval"
    return f"{text}. No dose-response model was fitted."


def _replicates(curve: pd.DataFrame) -> str:
    least, most = curve["replicates"].min(), curve["replicates"].max()
    return count_of(most, "replicate") if least == most else f"{least} to {most} replicates"


def _across(series: Series, curve: pd.DataFrame) -> str:
    """Say what the curve's intervals hold."""
    is_single = curve["intervals_across"] == "cells"
    if not is_single.any():
        return "across replicates"
    doses = set(curve.loc[is_single, "condition"])
    results = [result for tube, result in series.compared if tube.group in doses]
    own = f"from {errors_allowed_for(results)}"
    return own if is_single.all() else f"across replicates or, with only one, {own}"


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
            "tube": tube.name,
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
                "unit": series.unit,
                "intervals_across": across,
            }
        )
    return pd.DataFrame(rows), tubes


def _comparison(everything: list[Series]) -> Output:
    """Compare all receptors and gates at once, so that the p-values allow for their number."""
    rows: dict[str, dict[str, object]] = {}
    measures: list[Measure[Result]] = []
    for series in everything:
        for column in COMPARED:
            name = f"{series.name}: {column}" if len(everything) > 1 else column
            values = [(tube, result.row[column]) for tube, result in series.compared]
            if any(pd.notna(value) for _, value in values):
                label = f"Mean {series.label}"
                if column == POSITIVE:
                    label = f"Share positive for {series.name} (%)"
                measures.append(Measure(name, label, "", id, compared="linear"))
                for tube, value in values:
                    rows.setdefault(tube.id, {**sheet_cells(tube, WORDS)})[name] = value
    table = pd.DataFrame(rows.values())
    if table.empty or table["group"].nunique() < 2:
        return Output("", "")
    figures = {FIGURE: measures}
    if len(measures) > MOST_IN_FIGURE:
        means = [measure for measure in measures if measure.name.endswith(MEAN)]
        figures = {FIGURE: means, "positive_cells": [m for m in measures if m not in means]}
    compared = compared_if_grouped(table, measures, WORDS, {n: m for n, m in figures.items() if m})
    if compared is None or compared.problems:
        return compared or Output("", "")
    if compared.tables["group_comparison"]["p_value"].isna().all():
        note = "The conditions were not tested, which needs two replicates of each."
        return Output("", "", notes=(note,))
    tables = {name: compared.tables[name] for name in ("group_comparison", "group_means")}
    methods = (
        "Conditions were compared on the arithmetic mean of each tube's kept cells"
        f"{' and on its percent positive' if table.columns.str.endswith(POSITIVE).any() else ''}. "
    )
    return replace(compared, tables=tables, notes=(), methods=methods + compared.methods)
