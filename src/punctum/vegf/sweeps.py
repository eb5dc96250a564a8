"""How the response depends on one quantity at a time."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import scipy

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.vegf.classes import group
from punctum.vegf.quantities import LEVELS, QUANTITIES, largest_value, value_of, with_value
from punctum.vegf.results import Simulation
from punctum.vegf.scenario import Receptors, Scenario
from punctum.vegf.settings import COMPARTMENTS
from punctum.vegf.simulation import simulate, simulate_many

FINE_CLASSES = 1024
"""A sweep copies its scenario many times, so it first condenses the cells to this many classes."""
NUDGE = 1.05
SCANNED_LEVELS = np.geomspace(10, 1e6, 11)
NOT_NUDGED = ("days", "interval_days", "infusion_minutes")


def endpoints(simulations: Sequence[Simulation]) -> pd.DataFrame:
    """Tabulate free VEGF before treatment and on the last day.

    Parameters
    ----------
    simulations
        One or more results.

    Returns
    -------
    pd.DataFrame
        A row a simulation: ``normal_before_pM``, ``normal_after_pM`` and their ratio
        ``normal_fold``, and the same for ``blood`` and ``tumour``.
    """
    if not simulations:
        raise InputError("Give at least one simulation.")
    columns = {}
    for name in COMPARTMENTS:
        before, after = np.array([result.free_vegf(name)[[0, -1]] for result in simulations]).T
        columns[f"{name}_before_pM"], columns[f"{name}_after_pM"] = before, after
        columns[f"{name}_fold"] = after / np.where(before > 0, before, np.nan)
    return pd.DataFrame(columns)


def sweep(
    scenario: Scenario, name: str, values: Iterable[float], progress: Progress = no_progress
) -> pd.DataFrame:
    """Simulate a scenario at each value of one quantity.

    Parameters
    ----------
    scenario
        What to start from. Many cells are first condensed to 1,024 classes.
    name
        A key of ``QUANTITIES``, such as "tumour_ec.vegfr1".
    values
        In that quantity's unit, as for ``with_value``.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    pd.DataFrame
        A row for each ``value``, with the columns of ``endpoints``.
    """
    scenario, values = _condensed(scenario), [float(value) for value in values]
    if not values:
        raise InputError("A sweep needs at least one value.")
    table = endpoints(simulate_many([with_value(scenario, name, v) for v in values], progress))
    table.insert(0, "value", values)
    return table


def sensitivity(scenario: Scenario, progress: Progress = no_progress) -> pd.DataFrame:
    """Return the percentage change in each result for a 1% rise in each quantity.

    These are central differences of logarithms, from runs 5% either side. Quantities that are zero
    are left out, as are the times of the schedule.

    Parameters
    ----------
    scenario
        The point at which the slopes are taken.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    pd.DataFrame
        A row for each ``quantity``, with the columns of ``endpoints`` less their ``_pM``, and its
        ``name`` in ``QUANTITIES``. Rows are ordered by their effect on the fold change in the
        tumour, or in blood if there is none.
    """
    scenario = _condensed(scenario)
    ends = {
        name: (
            max(value / NUDGE, min(limits.minimum, value)),
            min(value * NUDGE, max(largest_value(scenario, name), value)),
        )
        for name, limits in QUANTITIES.items()
        if name not in NOT_NUDGED
        and (value := value_of(scenario, name))
        and (scenario.tumour_cm3 or not name.startswith("tumour"))
    }
    nudged = [with_value(scenario, name, value) for name, pair in ends.items() for value in pair]
    results = endpoints(simulate_many(nudged, progress))
    logs = np.log(results.where(results > 0).to_numpy())
    spans = np.diff(np.log(list(ends.values())))
    columns = [name.removesuffix("_pM") for name in results.columns]
    table = pd.DataFrame((logs[1::2] - logs[::2]) / spans, columns=columns)
    table.insert(0, "quantity", [QUANTITIES[name].label for name in ends])
    table["name"] = list(ends)
    leading = "tumour_fold" if scenario.tumour_cm3 else "blood_fold"
    return table.sort_values(leading, key=abs, ascending=False, ignore_index=True)


def break_even(
    scenario: Scenario, name: str = "tumour_ec.vegfr1", progress: Progress = no_progress
) -> float | None:
    """Return the receptor level above which treatment stops lowering free VEGF in the tumour.

    Parameters
    ----------
    scenario
        It must have a tumour and a dose.
    name
        The level to vary: a cell type and a receptor, as in the default.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    float | None
        The mean receptors per cell at which the last day's fold change first rises through 1, or
        None if it does not between 10 and a million.
    """
    if name not in LEVELS:
        raise InputError(f"'{name}' is not a receptor level. These are: {', '.join(LEVELS)}.")
    if not (scenario.tumour_cm3 and scenario.dose_mg_kg):
        raise InputError("This needs a tumour and a dose above 0.")
    scenario = _condensed(scenario)
    levels = np.unique(np.minimum(SCANNED_LEVELS, largest_value(scenario, name)))
    folds = sweep(scenario, name, levels, part_of(progress, 0, 0.6))["tumour_fold"].to_numpy()
    rises = np.flatnonzero((folds[:-1] < 1) & (folds[1:] >= 1))
    if not rises.size:
        return None

    def excess(level: float) -> float:
        changed = with_value(scenario, name, level)
        return simulate(changed, part_of(progress, 0.8, 0.8)).fold("tumour")[-1] - 1

    return scipy.optimize.brentq(excess, levels[rises[0]], levels[rises[0] + 1], rtol=1e-4)


def _condensed(scenario: Scenario) -> Scenario:
    many = {name: cells for name, cells in scenario.cells.items() if cells.n_cells > FINE_CLASSES}
    return scenario.changed(**{n: Receptors(*group(c, FINE_CLASSES)) for n, c in many.items()})
