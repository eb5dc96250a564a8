"""VEGF scenarios, from their numbers to their time courses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from punctum.base.text import count_of
from punctum.study.output import Output
from punctum.study.vegf.plots.courses import draw_fold_change, draw_free_vegf, draw_occupancy
from punctum.vegf.quantities import parameter_table
from punctum.vegf.results import Simulation
from punctum.vegf.scenario import Receptors, Scenario
from punctum.vegf.settings import CELL_TYPES, DISCLAIMER, RECEPTORS
from punctum.vegf.sweeps import endpoints

TITLE = "VEGF simulation"
METHODS = (
    "Free VEGF (VEGF121 and VEGF165 not bound to matrix, receptor or antibody) was simulated in a "
    "mass-action model of normal tissue, blood and tumour, reconstructed after Weddell and "
    "Imoukhuede (2014). The model was brought to its steady state, and anti-VEGF was then infused "
    "into the blood. Half of an endothelial cell's receptors were put on each face. Cells with "
    "their own levels were grouped into classes, whose number was doubled until free VEGF moved "
    "by less than 0.25%."
)
UNCHANGED = 0.005


def overlay(simulations: Sequence[Simulation]) -> Output:
    """Return the plots and tables of finished simulations. The sentence is about the last."""
    simulations = _distinctly_named(simulations)
    prefix = "{}: " if len(simulations) > 1 else ""
    last = simulations[-1]

    def stacked(table_of: Callable[[Simulation], pd.DataFrame]) -> pd.DataFrame:
        tables = {s.scenario.name: table_of(s) for s in simulations}
        return pd.concat(tables, names=["scenario"]).reset_index(0).reset_index(drop=True)

    return Output(
        TITLE,
        _sentence(last),
        tables={
            "before_and_after": named_endpoints(simulations),
            "time_courses": stacked(_course_table),
            "occupancy": stacked(lambda s: s.occupancy),
            "species": stacked(lambda s: s.species),
            "receptor_levels": stacked(_level_table),
            "parameters": stacked(lambda s: parameter_table(s.scenario.parameters)),
        },
        figures={
            "free_VEGF": partial(draw_free_vegf, simulations=simulations),
            "fold_change": partial(draw_fold_change, simulations=simulations),
            "receptor_occupancy": partial(draw_occupancy, simulations=simulations),
        },
        settings={
            prefix.format(s.scenario.name) + key: value
            for s in simulations
            for key, value in record_of(s.scenario).items()
        },
        methods=METHODS,
        notes=notes_on(last.scenario),
    )


def named_endpoints(simulations: Sequence[Simulation]) -> pd.DataFrame:
    """Return a row a scenario: its name, and free VEGF before treatment and on the last day."""
    table = endpoints(simulations)
    table.insert(0, "scenario", [s.scenario.name for s in simulations])
    table["last_day"] = [s.scenario.days for s in simulations]
    table["doses_given"] = [len(s.scenario.dose_days) for s in simulations]
    return table


def record_of(scenario: Scenario) -> dict[str, Any]:
    """Return a scenario's settings in brief: cells as their number and means, and what differs."""
    defaults = Scenario().parameters.to_dict()
    changed = {k: v for k, v in scenario.parameters.to_dict().items() if v != defaults[k]}
    return scenario.to_dict() | {k: _describe(v) for k, v in scenario.cells.items()} | changed


def notes_on(scenario: Scenario) -> tuple[str, ...]:
    """Say where the cells came from, which doses were not given, and what the model is for."""
    notes = [
        f"{CELL_TYPES[name]}: {cells.n_cells:,} cells. {cells.origin}."
        for name, cells in scenario.cells.items()
        if cells.n_cells > 1 and cells.origin
    ]
    if missed := scenario.n_doses - len(scenario.dose_days):
        notes.append(f"Not given, being after the time simulated: {count_of(missed, 'dose')}.")
    return (*notes, DISCLAIMER)


def watched(scenario: Scenario) -> str:
    """Return the compartment that a sentence reports: the tumour, or blood if there is none."""
    return "tumour" if scenario.tumour_cm3 else "blood"


def _describe(cells: Receptors) -> str:
    levels = ", ".join(f"{cells.mean(name):.6g} {label}" for name, label in RECEPTORS.items())
    text = levels if cells.n_cells == 1 else f"{cells.n_cells:,} cells, with means {levels}"
    return f"{text} ({cells.origin})" if cells.origin else text


def _sentence(simulation: Simulation) -> str:
    scenario = simulation.scenario
    compartment = watched(scenario)
    before, after = simulation.free_vegf(compartment)[[0, -1]]
    start = f"{scenario.name}: free VEGF in the {compartment}"
    if abs(after - before) <= UNCHANGED * before:
        return f"{start} is {_pm(before)} pM, and about the same on day {scenario.days:g}."
    return (
        f"{start} {'falls' if after < before else 'rises'} from {_pm(before)} to {_pm(after)} pM "
        f"by day {scenario.days:g} (fold change {simulation.fold(compartment)[-1]:.2f})."
    )


def _pm(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _course_table(simulation: Simulation) -> pd.DataFrame:
    folds = {f"{name}_fold": simulation.fold(name) for name in simulation.compartments}
    return simulation.table.assign(**folds)


def _level_table(simulation: Simulation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "cell_type": CELL_TYPES[name],
            **{f"mean_{receptor}_per_cell": cells.mean(receptor) for receptor in RECEPTORS},
            "cells": cells.n_cells,
            "classes": len(simulation.classes[name].shares),
            "class_change_percent": 100 * simulation.class_change,
            "origin": cells.origin,
        }
        for name, cells in simulation.scenario.cells.items()
    )


def _distinctly_named(simulations: Sequence[Simulation]) -> list[Simulation]:
    named: dict[str, Simulation] = {}
    for simulation in simulations:
        name, number = simulation.scenario.name, 1
        while name in named:
            number += 1
            name = f"{simulation.scenario.name} ({number})"
        renamed = simulation.scenario.changed(name=name)
        named[name] = simulation if number == 1 else replace(simulation, scenario=renamed)
    return list(named.values())
