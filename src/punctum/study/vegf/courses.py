"""VEGF scenarios, from their numbers to their time courses."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from punctum.study.output import Output
from punctum.study.vegf import glossaries, text
from punctum.study.vegf.plots.courses import fold_plot, free_vegf_plot, occupancy_plot
from punctum.vegf.quantities import parameter_table
from punctum.vegf.results import Simulation
from punctum.vegf.settings import CELL_TYPES, RECEPTORS
from punctum.vegf.sweeps import endpoints

MAIN_TABLES = {
    "before_and_after": glossaries.BEFORE_AND_AFTER,
    "time_courses": glossaries.TIME_COURSES,
    "parameters": glossaries.PARAMETERS,
}


def overlay(simulations: Sequence[Simulation]) -> Output:
    """Return the plots and tables of finished simulations. The sentence is about the last."""
    simulations = _distinctly_named(simulations)
    prefix = "{}: " if len(simulations) > 1 else ""
    last = simulations[-1]

    def stacked(table_of: Callable[[Simulation], pd.DataFrame]) -> pd.DataFrame:
        tables = {s.scenario.name: table_of(s) for s in simulations}
        return pd.concat(tables, names=["scenario"]).reset_index(0).reset_index(drop=True)

    return Output(
        text.TITLE,
        text.sentence(last),
        tables={
            "before_and_after": named_endpoints(simulations),
            "time_courses": stacked(_course_table),
            "occupancy": stacked(lambda s: s.occupancy),
            "species": stacked(lambda s: s.species),
            "receptor_levels": stacked(_level_table),
            "parameters": stacked(lambda s: parameter_table(s.scenario.parameters)),
        },
        figures={
            "free_VEGF": free_vegf_plot(simulations),
            "fold_change": fold_plot(simulations),
            "receptor_occupancy": occupancy_plot(simulations),
        },
        settings={
            prefix.format(s.scenario.name) + key: value
            for s in simulations
            for key, value in text.record_of(s.scenario).items()
        },
        methods=text.methods([s.scenario for s in simulations]),
        notes=text.notes_on(last.scenario),
        answer=text.answer(simulations),
        main_tables=MAIN_TABLES,
    )


def named_endpoints(simulations: Sequence[Simulation]) -> pd.DataFrame:
    """Return a row a scenario: its name, and free VEGF before treatment and on the last day."""
    table = endpoints(simulations)
    table.insert(0, "scenario", [s.scenario.name for s in simulations])
    table["last_day"] = [s.scenario.days for s in simulations]
    table["doses_given"] = [len(s.scenario.dose_days) for s in simulations]
    return table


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
