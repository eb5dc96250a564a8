"""A population's result without its cells, so that a plate's results fit in memory."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from punctum.receptors.beads import BeadCalibration
from punctum.receptors.sample import Floats, evenly_ranked
from punctum.receptors.tubes import Detector
from punctum.study.receptors import text
from punctum.study.receptors.analysis import PopulationAnalysis, analyse
from punctum.study.receptors.populations import Population

N_OUTLINE_CELLS = 4000
RESULTS_IN_MEMORY = 1000

Cell = str | float | bool | None
KINDS = {
    "above_background": "boolean",
    "compensated": "boolean",
    "cells": "Int64",
    "kept": "Int64",
    "removed": "Int64",
    "fenced": "Int64",
    "at_or_below_zero": "Int64",
    "saturated": "Int64",
    "blank_or_text": "Int64",
    "bins": "Int64",
    "peaks": "Int64",
    "files": "Int64",
    "control_strays": "Int64",
    "supported_components": "Int64",
}
"""The columns of a row that are neither decimals nor text."""


@dataclass(frozen=True, eq=False)
class Result:
    """``row`` is its part of the summary. ``kept`` and ``control`` are cells enough to draw."""

    population: Population
    row: dict[str, Cell]
    before: pd.DataFrame
    after: pd.DataFrame
    rules: pd.DataFrame
    mixture: pd.DataFrame
    kept: Floats
    control: Floats
    calibrations: tuple[BeadCalibration, ...]
    detector: Detector
    quantity: str
    sentence: str
    notes: tuple[str, ...]
    file_notes: tuple[str, ...]


@functools.lru_cache(maxsize=RESULTS_IN_MEMORY)
def result_of(population: Population) -> Result:
    """Analyse a population, unless an equal one has been."""
    analysis = analyse(population)
    count = analysis.count
    return Result(
        population,
        _row(analysis),
        count.before,
        count.after,
        analysis.rules,
        analysis.mixture.table if analysis.mixture else pd.DataFrame({"component": []}),
        evenly_ranked(count.kept_cells.values, N_OUTLINE_CELLS),
        evenly_ranked(count.control_cells, N_OUTLINE_CELLS),
        analysis.calibrations,
        analysis.detector,
        analysis.quantity,
        text.sentence(analysis),
        text.notes(analysis),
        analysis.file_notes,
    )


def _row(analysis: PopulationAnalysis) -> dict[str, Cell]:
    count, search, population = analysis.count, analysis.count.search, analysis.population
    after, before = (t.rename(lambda n: n.replace(" ", "_")) for t in (count.after, count.before))
    background, control = count.background, count.control
    extrapolated = 100 * float(count.extrapolated()[search.kept].mean())
    cutoff = count.cutoff if population.cutoff is None else population.cutoff
    return {
        **after["value"],
        "unit": analysis.unit,
        "above_background": count.above_background,
        "positive_percent": background.positive_percent if background else math.nan,
        "detection_limit": count.detection_limit,
        "extrapolated_percent": extrapolated if count.scale.beads else math.nan,
        "channel": analysis.channel,
        "compensated": analysis.compensated,
        "cells": len(count.cells.values),
        "kept": len(count.kept_cells.values),
        "removed": search.n_removed,
        "fenced": search.n_fenced,
        "at_or_below_zero": int(np.sum(count.cells.values <= 0)),
        "saturated": int(analysis.saturated.sum()),
        "blank_or_text": search.n_missing,
        "cutoff": cutoff if math.isfinite(cutoff) else math.nan,
        "cutoff_set_by": "search" if population.cutoff is None else "hand",
        "family": search.family,
        "bins": search.n_bins,
        "peaks": search.n_peaks,
        "guards": ", ".join(search.guards_that_acted),
        **{f"{name}_{end}": after.at[name, end] for name in after.index for end in ("low", "high")},
        "files": len(population.stains),
        "intervals_across": "files" if population.is_pool else "cells",
        **before["value"].add_prefix("untrimmed_"),
        "background": background.level if background else math.nan,
        "control_strays": control.n_strays if control else None,
        **_mixture_cells(analysis),
    }


def _mixture_cells(analysis: PopulationAnalysis) -> dict[str, Cell]:
    if (mixture := analysis.mixture) is None:
        return {"mixture": math.nan, "supported_components": None}
    cells: dict[str, Cell] = {"mixture": mixture.value, "supported_components": mixture.n_supported}
    for index, weight in enumerate(mixture.weights):
        cells[f"density_{index + 1}_weight"] = weight
        cells[f"density_{index + 1}"] = mixture.geometric_means[index]
    return cells
