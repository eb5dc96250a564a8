"""Cell by cell: the whole population's answer, and how far each single value is from it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from punctum.base.progress import Progress, no_progress, part_of
from punctum.study.output import Output
from punctum.study.receptors.measured import EVERY_CELL, Measurement
from punctum.study.vegf.comparisons import (
    against_first,
    comparison,
    largest_change,
    representative_scenarios,
)
from punctum.study.vegf.data import level_at, own_data, with_measured
from punctum.study.vegf.plots.comparisons import cell_occupancy_plot, dots_plot
from punctum.study.vegf.text import methods, notes_on
from punctum.vegf.presets import simulated_cells
from punctum.vegf.results import Simulation
from punctum.vegf.scenario import Scenario
from punctum.vegf.simulation import simulate, simulate_many
from punctum.vegf.single_cells import cell_occupancy, has_settled

CELLS_LISTED = 2000


def cells_job(
    scenario: Scenario,
    received: Iterable[Measurement] = (),
    seed: int = 0,
    progress: Progress = no_progress,
) -> Output:
    """Simulate every measured cell or, with none, 100,000 simulated cells of each type."""
    data, kind = own_data(scenario, received), ""
    if not data:
        scenario, kind = scenario.changed(**simulated_cells(seed=seed).cells), "simulated "
    population = scenario.changed(name="Cell by cell")
    for slot, measured in data.items():
        if not np.ndim(level_at(scenario, slot)):
            population = with_measured(population, replace(measured, use=EVERY_CELL), seed)
    # From the very cells that are simulated, which need not be those last received.
    values = {slot: m.representatives for slot, m in own_data(population, ()).items()}
    every = simulate(population, part_of(progress, 0, 0.6))
    singles = simulate_many(
        representative_scenarios(population, values), part_of(progress, 0.6, 0.7)
    )
    table = against_first([every, *singles])
    table.insert(1, "largest_change_percent", largest_change(table))
    errors = table.set_index("scenario")["largest_change_percent"].iloc[1:]
    n_cells = sum(cells.n_cells for cells in population.cells.values() if cells.n_cells > 1)
    summary = (
        f"Against {n_cells:,} {kind}cells, each with its own levels, one value for all puts free "
        "VEGF out by up to: "
        f"{', '.join(f'{name.lower()} {error:+z.1f}%' for name, error in errors.items())}."
    )
    cells = _single_cells(every, part_of(progress, 0.7, 1))
    figures = {
        "error_of_single_values": dots_plot(
            "The error in free VEGF when one value stands for all cells",
            "Each dot is a simulation in which all cells of a type have that one value of each "
            f"receptor level, set against one in which {n_cells:,} {kind}cells keep their own (the "
            "line).",
            table,
            {
                "Before treatment": "{}_before_change_percent",
                f"Day {scenario.days:g}": "{}_after_change_percent",
            },
            "Error in free VEGF (%)",
            base=0,
        ),
        "occupancy_of_single_cells": cell_occupancy_plot(cells),
    }
    analysis = (
        "The simulation was repeated with all cells of a type at each single value of their levels "
        f"({', '.join(errors.index.str.lower())}). A value's error is the percentage by which that "
        f"changes free VEGF. The occupancy of up to {CELLS_LISTED:,} cells of each type was "
        "taken as each cell's steady state in that day's free VEGF."
    )
    notes = (
        f"The last doubling of the classes of cells moved free VEGF by {every.class_change:.2%}. "
        f"Single cells' occupancy is shown for up to {CELLS_LISTED:,} of each type, "
        "and not for a day just after a dose.",
        *(note for note in notes_on(population) if note not in notes_on(singles[-1].scenario)),
    )
    tables = {"against_cell_by_cell": table}
    described = methods([population], analysis)
    output = comparison([every, *singles], summary, described, tables, figures, notes)
    return replace(output, tables=tables | {"single_cells": cells} | output.tables)


def _single_cells(simulation: Simulation, progress: Progress) -> pd.DataFrame:
    days = [day for day in (0, simulation.scenario.days) if has_settled(simulation, day)]
    tables = {
        (name, day): cell_occupancy(simulation, name, day, CELLS_LISTED, progress)
        for name, cells in simulation.scenario.cells.items()
        for day in days
        if cells.n_cells > 1
    }
    return pd.concat(tables, names=["cell_type", "day"]).reset_index([0, 1]).reset_index(drop=True)
