"""Sweeps and sensitivity of a VEGF scenario."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.study.glossary import Glossary
from punctum.study.output import Output, Plot
from punctum.study.vegf.glossaries import SENSITIVITY, swept
from punctum.study.vegf.plots.comparisons import sensitivity_plot, sweep_plot
from punctum.study.vegf.text import TITLE, methods, notes_on, record_of, treatment, watched
from punctum.vegf.quantities import LEVELS, largest_value, quantity, value_of
from punctum.vegf.scenario import Scenario
from punctum.vegf.settings import SweepSettings
from punctum.vegf.sweeps import NUDGE, break_even, sensitivity, sweep

RESISTANCE = "tumour_ec.vegfr1"
AUTOMATIC_REACH = 10
SHOWN_LEVELS = np.geomspace(100, 300_000, 36)


def _output(
    scenario: Scenario,
    summary: str,
    analysis: str,
    name: str,
    table: pd.DataFrame,
    plot: Plot,
    glossary: Glossary,
) -> Output:
    return Output(
        TITLE,
        summary,
        {name: table},
        {name: plot},
        record_of(scenario),
        methods([scenario], analysis),
        notes_on(scenario),
        main_tables={name: glossary},
    )


def _varied(name: str, values: pd.Series) -> str:
    return (
        f"Starting from this scenario, '{_axis_label(name)}' was given {len(values)} values from "
        f"{values.iloc[0]:,.6g} to {values.iloc[-1]:,.6g}, and the model was solved for each."
    )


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
    label, day = _axis_label(name), "the last day" if name == "days" else f"day {scenario.days:g}"
    first, last = f"{folds.iloc[0]:.2f}", f"{folds.iloc[-1]:.2f}"
    found = f"is {first} at both ends" if first == last else f"goes from {first} to {last}"
    summary = (
        f"{label} from {values[0]:,.6g} to {values[-1]:,.6g}: the fold change of free VEGF in "
        f"the {compartment} on {day} {found}."
    )
    plot = sweep_plot(
        f"{quantity(name).label}: its effect on the response to anti-VEGF",
        f"Free VEGF on {day} over its level before treatment, with all else as in "
        f"'{scenario.name}'.",
        table,
        label,
        {"This scenario": value_of(scenario, name)},
    )
    analysis = _varied(name, table[name])
    return _output(scenario, summary, analysis, "sweep", table, plot, swept(name))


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
        f"The fold change of free VEGF in the {compartment} depends most on '{top['quantity']}': "
        f"a 1% rise changes it by {top[f'{compartment}_fold']:+.2f}%."
    )
    analysis = (
        f"Each of {len(table)} levels and parameters was in turn multiplied and divided by "
        f"{NUDGE:g}, as far as its range allows. Sensitivity is the difference in a result's "
        "logarithm over that in the quantity's."
    )
    plot = sensitivity_plot(table, compartment)
    return _output(scenario, summary, analysis, "sensitivity", table, plot, SENSITIVITY)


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
    title, label = f"{LEVELS[name].label}: its effect on the response", _axis_label(name)
    plot = _tumour_plot(scenario, title, table, label, marks)
    analysis = _scanned(name, table, level)
    return _output(scenario, summary, analysis, "break_even", table, plot, swept(name))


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
    title = f"{LEVELS[name].label}: the effect of its insertion rate"
    plot = _tumour_plot(scenario, title, table, "Receptors inserted (per cell per second)", marks)
    analysis = (
        f"{_scanned(name, table, level)} The insertion rate is the level times the rate of "
        f"internalisation ({turnover:g} per second). It is the counterpart of the rate in Weddell "
        "and Imoukhuede's Figure 11, whose values it does not reproduce."
    )
    return _output(scenario, summary, analysis, "insertion_rate", table, plot, swept(name))


def _scan(scenario: Scenario, name: str, progress: Progress) -> tuple[pd.DataFrame, float | None]:
    level = break_even(scenario, name, part_of(progress, 0, 0.5))
    levels = np.append(SHOWN_LEVELS, [level or 0, value_of(scenario, name)])
    levels = np.unique(np.minimum(levels[levels > 0], largest_value(scenario, name)))
    table = sweep(scenario, name, levels, part_of(progress, 0.5, 1))
    return table.rename(columns={"value": name}), level


def _scanned(name: str, table: pd.DataFrame, level: float | None) -> str:
    found = "The level at which the tumour's fold change is 1 was found by Brent's method."
    return f"{_varied(name, table[name])} {'' if level is None else found}".strip()


def _tumour_plot(
    scenario: Scenario, title: str, table: pd.DataFrame, x_label: str, marks: dict[str, float]
) -> Plot:
    caption = (
        f"Free VEGF in the tumour on day {scenario.days:g} over its level before treatment, with "
        f"{treatment(scenario)} and all else as in '{scenario.name}'."
    )
    return sweep_plot(title, caption, table[[table.columns[0], "tumour_fold"]], x_label, marks)


def _no_crossing(table: pd.DataFrame, name: str) -> str:
    folds = table["tumour_fold"]
    low, high = f"{folds.min():.2f}", f"{folds.max():.2f}"
    found = f"stays at {low}" if low == high else f"lies between {low} and {high}"
    return (
        f"{LEVELS[name].label}: from {table[name].iloc[0]:,.0f} to {table[name].iloc[-1]:,.0f} per "
        f"cell, the tumour's fold change never rises through 1. It {found}."
    )
