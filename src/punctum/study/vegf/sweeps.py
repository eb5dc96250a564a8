"""Sweeps and sensitivity of a VEGF scenario."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.study.output import Output
from punctum.study.style import Drawing
from punctum.study.vegf.courses import METHODS, TITLE, notes_on, record_of, watched
from punctum.study.vegf.plots.comparisons import draw_sensitivity, draw_sweep
from punctum.vegf.quantities import LEVELS, largest_value, quantity, value_of
from punctum.vegf.scenario import Scenario
from punctum.vegf.settings import SweepSettings
from punctum.vegf.sweeps import break_even, sensitivity, sweep

RESISTANCE = "tumour_ec.vegfr1"
AUTOMATIC_REACH = 10
SHOWN_LEVELS = np.geomspace(100, 300_000, 36)


def _output(
    scenario: Scenario, summary: str, name: str, table: pd.DataFrame, drawing: Drawing
) -> Output:
    settings, notes = record_of(scenario), notes_on(scenario)
    return Output(TITLE, summary, {name: table}, {name: drawing}, settings, METHODS, notes)


def _axis_label(name: str) -> str:
    label, unit, *_ = quantity(name)
    return f"{label} ({unit})" if unit else label


def sweep_job(
    scenario: Scenario, name: str, settings: SweepSettings, progress: Progress = no_progress
) -> Output:
    """Vary one quantity, and report free VEGF before and after treatment at each value."""
    values = _swept_values(scenario, name, settings)
    table = sweep(scenario, name, values, progress).rename(columns={"value": name})
    compartment = watched(scenario)
    folds = table[f"{compartment}_fold"]
    summary = (
        f"{_axis_label(name)} from {values[0]:,.6g} to {values[-1]:,.6g}: the fold change in the "
        f"{compartment} goes from {folds.iloc[0]:.2f} to {folds.iloc[-1]:.2f}."
    )
    marks = {"This scenario": value_of(scenario, name)}
    drawing = partial(draw_sweep, table=table, x_label=_axis_label(name), marks=marks)
    return _output(scenario, summary, "sweep", table, drawing)


def _swept_values(scenario: Scenario, name: str, settings: SweepSettings) -> NDArray[np.float64]:
    present, lowest, highest = value_of(scenario, name), settings.lowest, settings.highest
    if lowest is None:
        lowest = max(present / AUTOMATIC_REACH, quantity(name).minimum)
    if highest is None:
        highest = min(present * AUTOMATIC_REACH, largest_value(scenario, name))
    if lowest >= highest:
        raise InputError(
            f"A sweep's highest value ({highest:g}) must be above its lowest ({lowest:g})."
        )
    return (np.geomspace if lowest else np.linspace)(lowest, highest, settings.n_values)


def sensitivity_job(scenario: Scenario, progress: Progress = no_progress) -> Output:
    """Rank every quantity by its effect on the fold change."""
    table, compartment = sensitivity(scenario, progress), watched(scenario)
    top = table.iloc[0]
    summary = (
        f"The fold change in the {compartment} depends most on '{top['quantity']}': a 1% rise "
        f"changes it by {top[f'{compartment}_fold']:+.2f}%."
    )
    drawing = partial(draw_sensitivity, table=table, compartment=compartment)
    return _output(scenario, summary, "sensitivity", table, drawing)


def break_even_job(
    scenario: Scenario, name: str = RESISTANCE, progress: Progress = no_progress
) -> Output:
    """Find the receptor level at which treatment stops lowering free VEGF in the tumour."""
    table, level = _scan(scenario, name, progress)
    marks = {"This scenario": value_of(scenario, name)}
    if level is None:
        summary = _no_crossing(table, name)
    else:
        marks["No longer lowered"] = level
        summary = (
            f"{LEVELS[name].label}: above {level:,.0f} per cell, treatment no longer lowers free "
            f"VEGF in the tumour on day {scenario.days:g}."
        )
    drawing = _tumour_only(table, _axis_label(name), marks)
    return _output(scenario, summary, "break_even", table, drawing)


def insertion_job(
    scenario: Scenario, name: str = RESISTANCE, progress: Progress = no_progress
) -> Output:
    """Vary the rate at which a receptor is put into the membrane, as the paper's Figure 11 does.

    A receptor's level is its insertion rate over its turnover, so the two scale together.
    """
    table, level = _scan(scenario, name, progress)
    turnover = scenario.parameters.internalisation
    table.insert(0, "insertion_per_cell_per_s", turnover * table[name])
    marks = {"This scenario": turnover * value_of(scenario, name)}
    if level is None:
        summary = _no_crossing(table, name)
    else:
        marks["No longer lowered"] = turnover * level
        summary = (
            f"{LEVELS[name].label}: treatment lowers free VEGF in the tumour while fewer than "
            f"{turnover * level:.3g} are inserted per cell each second. This scenario inserts "
            f"{marks['This scenario']:.3g}."
        )
    label = "Receptors inserted per cell per second"
    drawing = _tumour_only(table, label, marks)
    return _output(scenario, summary, "insertion_rate", table, drawing)


def _scan(scenario: Scenario, name: str, progress: Progress) -> tuple[pd.DataFrame, float | None]:
    level = break_even(scenario, name, part_of(progress, 0, 0.5))
    levels = np.append(SHOWN_LEVELS, [level or 0, value_of(scenario, name)])
    levels = np.unique(np.minimum(levels[levels > 0], largest_value(scenario, name)))
    table = sweep(scenario, name, levels, part_of(progress, 0.5, 1))
    return table.rename(columns={"value": name}), level


def _tumour_only(table: pd.DataFrame, x_label: str, marks: dict[str, float]) -> Drawing:
    shown = table[[table.columns[0], "tumour_fold"]]
    return partial(draw_sweep, table=shown, x_label=x_label, marks=marks)


def _no_crossing(table: pd.DataFrame, name: str) -> str:
    folds = table["tumour_fold"]
    return (
        f"{LEVELS[name].label}: from {table[name].iloc[0]:,.0f} to {table[name].iloc[-1]:,.0f} per "
        f"cell, the tumour's fold change never rises through 1. It lies between {folds.min():.2f} "
        f"and {folds.max():.2f}."
    )
