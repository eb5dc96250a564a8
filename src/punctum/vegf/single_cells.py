"""Each cell's own receptor occupancy, in the free VEGF that the whole population leaves."""

import numpy as np
import pandas as pd

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.vegf.classes import Classes
from punctum.vegf.constants import constants
from punctum.vegf.network import Array, Network, System
from punctum.vegf.reactions import LIGANDS, RECEPTOR_LEVELS, SURFACES, Species
from punctum.vegf.results import Simulation, reported_sums
from punctum.vegf.settings import MINUTES_PER_DAY, RECEPTORS
from punctum.vegf.solver import LAST_RELAXATION_S, steady_state

CELLS_AT_ONCE = 1000
SETTLING_DAYS = 1.0
"""For this long after a dose, surfaces lag behind the free VEGF around them."""


def cell_occupancy(
    simulation: Simulation,
    cell_type: str,
    day: float = 0,
    most_cells: int | None = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return how many receptors hold VEGF on each single cell.

    Each cell is brought to its steady state in that day's free VEGF.

    Parameters
    ----------
    simulation
        From ``simulate``.
    cell_type
        "normal_ec", "tumour_ec" or "tumour_cells".
    day
        0, or at least a day after the end of the latest infusion.
    most_cells
        Take so many evenly spaced cells, instead of all.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    pd.DataFrame
        A row a cell: its index as ``cell``, its ``vegfr1`` and ``vegfr2``, and
        ``vegfr1_bound_per_face`` and ``vegfr2_bound_per_face`` on the face that meets the tissue.

    Raises
    ------
    InputError
        If the scenario lacks that cell type, or the day is not allowed.
    """
    if cell_type not in simulation.scenario.cells:
        raise InputError(f"This scenario has no cell type {cell_type!r}.")
    if not has_settled(simulation, day):
        raise InputError(f"Day {day:g} is not simulated, or is within a day of an infusion.")
    cells = simulation.scenario.cells[cell_type]
    chosen = np.linspace(0, cells.n_cells - 1, min(cells.n_cells, most_cells or cells.n_cells))
    table = pd.DataFrame({"cell": chosen.round().astype(int)})
    for name in RECEPTORS:
        table[name] = np.broadcast_to(getattr(cells, name), cells.n_cells)[table["cell"]]
    unit = _unit_cell(simulation, cell_type, day)
    names, amounts, sizes = reported_sums(unit.network)
    parts = []
    for start in range(0, len(table), CELLS_AT_ONCE):
        progress(start / len(table), "Solving single cells")
        system = _scaled(unit, table.iloc[start : start + CELLS_AT_ONCE])
        parts.append(amounts @ steady_state(system, LAST_RELAXATION_S) / (sizes @ system.sizes))
    bound: dict[str, Array] = dict(zip(names, np.hstack(parts), strict=True))
    (surface,) = unit.network.classes
    for name in RECEPTORS:
        table[f"{name}_bound_per_face"] = bound[f"{surface.name}_{name}_bound"]
    return table


def has_settled(simulation: Simulation, day: float) -> bool:
    """Whether surfaces have caught up with free VEGF on this day."""
    scenario = simulation.scenario
    wait = SETTLING_DAYS + scenario.infusion_minutes / MINUTES_PER_DAY
    recent = any(dose < day < dose + wait for dose in scenario.dose_days)
    return 0 <= day <= scenario.days and not recent


def _unit_cell(simulation: Simulation, cell_type: str, day: float) -> System:
    """Return the tissue face of a cell with one of each VEGF receptor, in that day's free VEGF."""
    surface = next(s for s in SURFACES if s.cell_type == cell_type and s.fluid == s.tissue)
    values = constants(simulation.scenario, {cell_type: Classes(*np.ones((3, 1)))})
    for ligand in LIGANDS:
        free = simulation.series[f"{surface.fluid}_{ligand}_pM"]
        values[f"initial_{ligand}_{surface.fluid}"] = np.interp(day, simulation.days, free)
    return Network({surface: 1}, held=True).bind([values])


def _scaled(unit: System, cells: pd.DataFrame) -> System:
    """Repeat the unit cell for each of these, with its own levels."""
    network, (surface,) = unit.network, unit.network.classes
    rates, sizes, initial = (
        np.repeat(rows, len(cells), axis=1)
        for rows in (unit.rate_constants, unit.sizes, unit.initial)
    )
    constant_names = [reaction.constant for reaction in network.reactions]
    for receptor, level in RECEPTOR_LEVELS.items():
        if level in RECEPTORS:
            per_cell = cells[level].to_numpy()
            rates[constant_names.index(f"insertion_{receptor}_{surface.name}")] *= per_cell
            initial[network.index[Species(receptor, surface.name)]] *= per_cell
    return System(network, rates, sizes, initial)
