"""A flow experiment's results as tables and figures."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from punctum.base.errors import InputError
from punctum.receptors.bootstraps import Bootstraps
from punctum.receptors.search import STATUSES
from punctum.receptors.settings import BeadSettings
from punctum.store.findings import problem_lines
from punctum.study.group_text import GROUP_COMPARISON
from punctum.study.output import LongTable, Output, Plot
from punctum.study.receptors import figures, glossaries, run_text
from punctum.study.receptors.analysis import analyse
from punctum.study.receptors.conditions import conditions_output, left_out_of_comparison
from punctum.study.receptors.experiment import Run, tubes_in
from punctum.study.receptors.methods import methods
from punctum.study.receptors.plots.axes import figure_suffix
from punctum.study.receptors.populations import Population
from punctum.study.receptors.protocol import Method, Protocol
from punctum.study.receptors.record import CONTROL, FILE, TubeRecord
from punctum.study.receptors.results import KINDS, Cell, Result
from punctum.study.receptors.sheet import sheet_table

TITLE = "Receptors per cell"
# More populations than this do not fit in one figure.
MOST_SIDE_BY_SIDE = 10
MOST_LEADING = 3
CELL_COLUMNS = ["sample", "population", "event", "value", "kept", "status", "saturated"]
MAIN_TABLES = {
    "summary": glossaries.SUMMARY,
    "dose_curve": glossaries.DOSE_CURVE,
    "group_comparison": GROUP_COMPARISON,
    "left_out": glossaries.LEFT_OUT,
    "cells": glossaries.CELLS,
    "representative_values": glossaries.REPRESENTATIVE_VALUES,
    "trimming_rules": glossaries.TRIMMING_RULES,
    "mixtures": glossaries.MIXTURES,
    "bootstraps": glossaries.BOOTSTRAPS,
    "bootstrap_trials": glossaries.BOOTSTRAP_TRIALS,
    "bead_levels": glossaries.BEAD_LEVELS,
}


def receptor_output(
    run: Run, study: Path, each_tube: bool | None = None, diagnostics: bool = True
) -> Output:
    """Return the whole run of the study that is kept in a folder.

    Every population gets its own histogram and notes if ``each_tube`` says so, or by default if
    the tubes have no conditions to be compared by. With ``diagnostics`` it also gets the plots by
    which to judge its cutoff and mixture.
    """
    if not run.results:
        raise InputError(" ".join(problem_lines(run.problems.values())) or "There are no tubes.")
    tubes, results = tubes_in(run.record), list(run.results.values())
    if each_tube is None:
        each_tube = not any(tube.group for tube in tubes) or len(results) == 1
    conditions = conditions_output(run)
    plots = conditions.figures | _population_figures(run, each_tube, diagnostics)
    leading = [name for name, plot in plots.items() if not plot.folded][:MOST_LEADING]
    plots = {name: replace(plot, folded=name not in leading) for name, plot in plots.items()}
    return Output(
        TITLE,
        run_text.overview(run, conditions.summary),
        _tables(run, conditions.tables),
        plots | _bead_figures(run) | _gate_figures(run, each_tube),
        protocol_of(tubes[0], run.method).to_dict() | _files_record(run) | {"study": str(study)},
        f"{methods(run)}\n\n{conditions.methods}".strip(),
        (*run_text.notes(run), *_population_notes(run, each_tube), *conditions.notes),
        problems=(*problem_lines(run.problems.values()), *conditions.problems),
        long_tables={"cells": _cells_table(run)},
        inputs=(
            *filter(None, [run.record.source]),
            *(link.path for tube in run.record.specimens for link in tube.files.values()),
        ),
        answer=run_text.answer(run) if conditions.answer is None else conditions.answer,
        main_tables=MAIN_TABLES,
        left_out=("left_out",),
    )


def population_output(result: Result, bootstraps: Bootstraps | None = None) -> Output:
    """Return one population's sentence, figures and notes."""
    plots = {
        "low_bin_search": figures.search_plot(result),
        **figures.diagnostics(result, bootstraps),
        "representative_values": figures.values_plot([result]),
    }
    tables = {"representative_values": _representatives(result), "trimming_rules": result.rules}
    if len(result.mixture):
        tables["mixtures"] = result.mixture
    if bootstraps is not None:
        tables["bootstraps"] = bootstraps.extremes
    notes = (*dict.fromkeys(result.file_notes), *result.notes)
    return Output(TITLE, result.sentence, tables, plots, notes=notes)


def protocol_of(tube: TubeRecord, method: Method) -> Protocol:
    """Return what would analyse other files as this tube is, without its own adjustments."""
    lot = tube.lots.get(tube.channel) if "beads" in tube.files else None
    return Protocol(tube.channel, tube.gates, method, lot or BeadSettings(), tube.spillover)


def _files_record(run: Run) -> dict[str, object]:
    """List each tube's files in full, so that the run can be repeated from its record."""

    def named(tube: TubeRecord, role: str) -> str:
        if (place := tube.place(role)) is None:
            return ""
        return str(place[0]) if place[1] is None else f"{place[0]} [{place[1]}]"

    rows = [
        {role: named(tube, role) for role in (FILE, CONTROL, "beads")}
        | {column: tube.cell(column) for column in ("channel", "bead_levels", "unused_levels")}
        for tube in tubes_in(run.record)
    ]
    by_hand = {p.label: str(p.cutoff) for p in run.results if p.cutoff is not None}
    names = [tube.name for tube in tubes_in(run.record)]
    return {"inputs": names, "tubes": rows, "cutoffs_set_by_hand": by_hand}


def _tables(run: Run, further: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    def stacked(table_of: Callable[[Result], pd.DataFrame]) -> pd.DataFrame:
        return _stacked({p: table_of(result) for p, result in run.results.items()})

    tables = {
        "summary": _summary(run),
        **further,
        "representative_values": stacked(_representatives),
        "trimming_rules": stacked(lambda result: result.rules),
        "mixtures": stacked(lambda result: result.mixture),
    }
    if done := {p: boots for p, boots in run.bootstraps.items() if p in run.results}:
        tables["bootstraps"] = _stacked({p: boots.extremes for p, boots in done.items()})
        tables["bootstrap_trials"] = _stacked({p: boots.trials for p, boots in done.items()})
    if lines := run_text.calibrations_in(run):
        levels = (line.table.assign(file=line.name, channel=line.channel) for line in lines)
        tables["bead_levels"] = pd.concat(levels, ignore_index=True)
    if rows := _left_out(run):
        tables["left_out"] = pd.DataFrame(rows, columns=list(glossaries.LEFT_OUT.columns))
    return tables


def _left_out(run: Run) -> list[tuple[str, str, str]]:
    rows = [
        (problem.name, p.tubes[0].group, problem.message.removeprefix(f"{problem.name}: "))
        for p in run.plan
        if (problem := run.problems.get(p.population))
    ]
    for tube in run.record.specimens:
        if tube.state == "excluded":
            rows.append((tube.name, tube.group, "Removed by hand."))
    for tube, reason in left_out_of_comparison(run):
        rows.append((tube.name, tube.group, f"Not compared, {reason}."))
    return list(dict.fromkeys(rows))


def _summary(run: Run) -> pd.DataFrame:
    tubes = tubes_in(run.record)
    sheet = sheet_table(tubes).set_axis([tube.id for tube in tubes]).to_dict("index")
    # A column of the user's own may have the name of a result, as "cells" has.
    taken = {"sample", "population", "problem"}.union(*(r.row for r in run.results.values()))
    taken.discard("channel")
    rows = []
    for planned in run.plan:
        population, own = planned.population, [sheet[tube.id] for tube in planned.tubes]
        cells = {
            c: text if all(row[c] == text for row in own) else "" for c, text in own[0].items()
        }
        row: dict[str, Cell] = {"sample": population.sample, "population": population.gate}
        row |= {column: cells.pop(column) for column in ("condition", "replicate", "receptor")}
        if result := run.results.get(population):
            row |= result.row
        else:
            row["problem"] = run.problems[population].message
        cells = {f"sheet_{c}" if c in taken else c: text for c, text in cells.items()}
        rows.append(row | {c: text for c, text in cells.items() if c not in row})
    columns = dict.fromkeys(c for row in sorted(rows, key=len, reverse=True) for c in row)
    table = pd.DataFrame(rows, columns=list(columns))
    # A tube with no result would otherwise turn counts into decimals.
    return table.astype({column: kind for column, kind in KINDS.items() if column in table})


def _stacked(tables: dict[Population, pd.DataFrame]) -> pd.DataFrame:
    named = {(p.sample, p.gate): table for p, table in tables.items()}
    return (
        pd.concat(named, names=["sample", "population"]).reset_index([0, 1]).reset_index(drop=True)
    )


def _representatives(result: Result) -> pd.DataFrame:
    return result.after.join(result.before.add_prefix("untrimmed_")).reset_index()


def _cells_table(run: Run) -> LongTable:
    def parts() -> Iterator[pd.DataFrame]:
        for population in run.results:
            analysis = analyse(population)
            count, names = analysis.count, [stain.source.name for stain in population.stains]
            sizes = count.replicates or len(analysis.events)
            yield pd.DataFrame(
                {
                    "sample": population.sample,
                    "population": population.gate,
                    "file": pd.Categorical(names).repeat(sizes),
                    "event": analysis.events,
                    "value": count.values,
                    "kept": count.search.kept,
                    "status": pd.Categorical.from_codes(count.status_codes(), STATUSES),
                    "saturated": analysis.saturated,
                    "extrapolated": count.extrapolated(),
                }
            )

    columns = [*CELL_COLUMNS, "extrapolated"] if run_text.calibrations_in(run) else [*CELL_COLUMNS]
    if any(population.is_pool for population in run.results):
        columns.insert(2, "file")
    return LongTable(columns, parts)


def _population_figures(run: Run, each_tube: bool, diagnostics: bool) -> dict[str, Plot]:
    results, plots = list(run.results.values()), {}
    is_single = len(results) == 1
    if not is_single and len(results) <= MOST_SIDE_BY_SIDE:
        has_conditions = any(planned.tubes[0].group for planned in run.plan)
        plots["representative_values"] = replace(
            figures.values_plot(results), folded=has_conditions
        )
    for number, result in enumerate(results if each_tube else (), 1):
        search = replace(figures.search_plot(result), folded=len(results) >= MOST_LEADING)
        own = {"low_bin_search": search}
        if diagnostics:
            own |= figures.diagnostics(result, run.bootstraps.get(result.population))
        suffix = "" if is_single else figure_suffix(number, result.population.label)
        plots |= {name + suffix: plot for name, plot in own.items()}
    if is_single and diagnostics:
        plots["representative_values"] = replace(figures.values_plot(results), folded=True)
    return plots


def _population_notes(run: Run, each_tube: bool) -> Iterator[str]:
    if not each_tube:
        yield from run_text.limits(run)
        return
    for population, result in run.results.items():
        if len(run.results) == 1:
            yield from result.notes
        else:
            yield from (f"{population.label}: {note}" for note in (result.sentence, *result.notes))


def _bead_figures(run: Run) -> dict[str, Plot]:
    lines, plots = run_text.calibrations_in(run), {}
    for number, line in enumerate(lines, 1):
        suffix = figure_suffix(number, f"{line.name} {line.channel}") if len(lines) > 1 else ""
        plots[f"bead_calibration{suffix}"] = figures.bead_plot(line)
    return plots


def _gate_figures(run: Run, each_tube: bool) -> dict[str, Plot]:
    """Draw the gates on each tube, or else on the first and on those that have their own."""
    counted = {population.sample for population in run.results}
    tubes = [tube for tube in tubes_in(run.record) if tube.all_gates and tube.name in counted]
    return {
        f"gates{figure_suffix(number, tube.name)}": figures.gates_plot(run, tube)
        for number, tube in enumerate(tubes, 1)
        if each_tube or number == 1 or tube.adjustments or tube.private_gates
    }
