"""A receptor run as tables and figures."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from punctum.base.progress import Progress, no_progress
from punctum.receptors.search import STATUSES
from punctum.study.output import LongTable, Output
from punctum.study.receptors import text
from punctum.study.receptors.analysis import PopulationResult, ReceptorRun, problem_text
from punctum.study.receptors.cells import as_measured
from punctum.study.receptors.plots import counts as plots
from punctum.study.receptors.plots.beads import draw_calibration
from punctum.study.receptors.plots.gates import draw_gates
from punctum.study.style import Drawing
from punctum.study.writing import write_output

TITLE = "Receptors per cell"
CELLS_TABLE = "cells"
MAX_NAME_LENGTH = 60


def receptor_output(run: ReceptorRun) -> Output:
    """Return the whole run: its tables, and the figures of every population."""
    several = len(run.analyses) > 1
    figures = _shared_figures(run) if several else {}
    for number, analysis in enumerate(run.analyses, 1):
        suffix = _suffix(number, analysis.population.label) if several else ""
        figures |= {name + suffix: draw for name, draw in _own_figures(analysis).items()}
    figures |= _shared_figures(run)
    analysed = {analysis.population.sample for analysis in run.analyses}
    tubes = [tube for tube in run.experiment.tubes if run.protocol.gates and tube.name in analysed]
    for number, tube in enumerate(tubes, 1):
        figures["gates" + _suffix(number, tube.name)] = partial(
            draw_gates, tube=as_measured(tube, run.protocol.signal), gates=run.protocol.gates
        )
    summary = text.overview(run) if several else text.sentence(run.analyses[0])
    notes = [
        f"{analysis.population.label}: {note}" if several else note
        for analysis in run.analyses
        for note in (text.sentence(analysis),) * several + text.notes(analysis)
    ]
    return _output(run, summary, tables_of(run), figures, notes)


def write_run(run: ReceptorRun, folder: Path, progress: Progress = no_progress) -> None:
    """Write the whole run in every format. The cells, which may outnumber a sheet, are CSV only."""
    output = receptor_output(run)
    sheets = dict(output.tables)
    cells = sheets.pop(CELLS_TABLE)
    long = {CELLS_TABLE: LongTable(list(cells.columns), lambda: [cells])}
    output = replace(output, tables=sheets, long_tables=long)
    write_output(output, folder, workbook=True, figure_formats=("svg", "pdf"), progress=progress)


def population_output(
    run: ReceptorRun, shown: PopulationResult, tables: dict[str, pd.DataFrame]
) -> Output:
    """Return one population's sentence and figures, beside the `tables_of` the whole run."""
    figures = _own_figures(shown) | _shared_figures(run)
    return _output(run, text.sentence(shown), tables, figures, text.notes(shown))


def tables_of(run: ReceptorRun) -> dict[str, pd.DataFrame]:
    """Return the tables. Each holds every population."""
    rows = [_summary_row(analysis) for analysis in run.analyses]
    rows += [{"sample": p.sample, "population": p.gate, "problem": p.cause} for p in run.problems]
    counts = [name for name, value in rows[0].items() if isinstance(value, int)]
    tables = {
        "summary": pd.DataFrame(rows).astype(dict.fromkeys(counts, "Int64")),
        "representative_values": _stack(run.analyses, _representatives),
        "trimming_rules": _stack(run.analyses, lambda analysis: analysis.rules),
        "mixtures": _stack(run.analyses, lambda analysis: analysis.mixture.table),
    }
    if boots := {a: a.bootstraps for a in run.analyses if a.bootstraps is not None}:
        tables["bootstraps"] = _stack(list(boots), lambda analysis: boots[analysis].extremes)
        tables["bootstrap_trials"] = _stack(list(boots), lambda analysis: boots[analysis].trials)
    if run.calibration is not None:
        tables["bead_levels"] = run.calibration.table
    return tables | {CELLS_TABLE: _stack(run.analyses, partial(_cells, run))}


def _output(
    run: ReceptorRun,
    summary: str,
    tables: dict[str, pd.DataFrame],
    figures: dict[str, Drawing],
    notes: Sequence[str],
) -> Output:
    experiment = run.experiment
    record = run.protocol.to_dict() | {
        "inputs": [tube.name for tube in experiment.tubes],
        "pools": list(experiment.pools),
        "control": experiment.control and experiment.control.name,
        "beads": experiment.beads and experiment.beads.name,
        "cutoffs_set_by_hand": {
            a.population.label: str(a.search.cutoff) for a in run.analyses if a.search.is_moved
        },
    }
    problems = tuple(map(problem_text, run.problems))
    all_notes = (*text.run_notes(run), *notes)
    return Output(
        TITLE, summary, tables, figures, record, text.methods(run), all_notes, problems=problems
    )


def _own_figures(analysis: PopulationResult) -> dict[str, Drawing]:
    search, label = analysis.search, text.quantity(analysis.population)
    figures: dict[str, Drawing] = {
        "low_bin_search": partial(plots.draw_search, search=search, label=label),
        "search_bins": partial(plots.draw_search_bins, search=search, label=label),
        "trimming_rules": partial(plots.draw_rules, rules=analysis.rules),
        "mixture": partial(
            plots.draw_mixture, cells=search.cells, mixture=analysis.mixture, label=label
        ),
    }
    if analysis.bootstraps is not None:
        figures["bootstraps"] = partial(plots.draw_bootstraps, bootstraps=analysis.bootstraps)
    return figures


def _shared_figures(run: ReceptorRun) -> dict[str, Drawing]:
    values = [(a.population.label, a.before, a.after) for a in run.analyses]
    label = text.quantity(run.analyses[0].population)
    figures: dict[str, Drawing] = {
        "representative_values": partial(plots.draw_values, values=values, label=label)
    }
    if run.calibration is not None:
        figures["bead_calibration"] = partial(draw_calibration, calibration=run.calibration)
    return figures


def _suffix(number: int, label: str) -> str:
    """Return the end of a figure's file name. The number keeps like labels apart."""
    return f"_{number}_{re.sub(r'[^A-Za-z0-9]+', '_', label)[-MAX_NAME_LENGTH:]}".rstrip("_")


def _stack(
    analyses: Sequence[PopulationResult], table: Callable[[PopulationResult], pd.DataFrame]
) -> pd.DataFrame:
    parts = [table(analysis) for analysis in analyses]
    stacked = pd.concat(parts, ignore_index=True)
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    stacked.insert(0, "sample", pd.Categorical([a.population.sample for a in analyses])[owners])
    stacked.insert(1, "population", pd.Categorical([a.population.gate for a in analyses])[owners])
    return stacked


def _summary_row(analysis: PopulationResult) -> dict[str, Any]:
    population, search, mixture = analysis.population, analysis.search, analysis.mixture
    after, before = (
        t.rename(lambda n: n.replace(" ", "_")) for t in (analysis.after, analysis.before)
    )
    densities = dict(enumerate(zip(mixture.weights, mixture.geometric_means, strict=True), 1))
    return {
        "sample": population.sample,
        "population": population.gate,
        **after["value"],
        "unit": population.unit,
        "channel": population.channel,
        "cells": len(search.cells.values),
        "kept": len(search.kept_cells.values),
        "removed": search.n_removed,
        "fenced": search.n_fenced,
        "at_or_below_zero": search.n_not_positive,
        "saturated": int(population.saturated.sum()),
        "blank_or_text": search.n_missing,
        "cutoff": search.cutoff if math.isfinite(search.cutoff) else math.nan,
        "cutoff_set_by": "hand" if search.is_moved else "search",
        "family": search.family,
        "bins": search.n_bins,
        "peaks": search.n_peaks,
        "guards": ", ".join(search.guards_that_acted),
        **{f"{name}_{end}": after.at[name, end] for name in after.index for end in ("low", "high")},
        "files": len(population.replicates) or 1,
        "intervals_across": "files" if population.replicates else "cells",
        **before["value"].add_prefix("untrimmed_"),
        "background": population.background,
        "mixture": mixture.value,
        "supported_components": mixture.n_supported,
        **{
            f"density_{number}{suffix}": value
            for number, figures in densities.items()
            for suffix, value in zip(("_weight", ""), figures, strict=True)
        },
    }


def _representatives(analysis: PopulationResult) -> pd.DataFrame:
    return analysis.after.join(analysis.before.add_prefix("untrimmed_")).reset_index()


def _cells(run: ReceptorRun, analysis: PopulationResult) -> pd.DataFrame:
    population, search = analysis.population, analysis.search
    columns = {
        "event": population.events,
        "value": population.values,
        "kept": search.kept,
        "status": pd.Categorical.from_codes(search.status_codes(), STATUSES),
        "saturated": population.saturated,
    }
    if any(run.experiment.pools):
        files = population.replicates or (population,)
        names = pd.Categorical([f.sample for f in files], [t.name for t in run.experiment.tubes])
        columns = {"file": names.repeat([len(f.values) for f in files]), **columns}
    return pd.DataFrame(columns)
