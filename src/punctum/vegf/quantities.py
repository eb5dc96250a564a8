"""Every number of a scenario that can be varied, by one name such as ``tumour_ec.vegfr1``."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from punctum.base.errors import InputError
from punctum.base.settings import describe
from punctum.vegf.scenario import MOST_RECEPTORS, Scenario
from punctum.vegf.settings import CELL_TYPES, HUMAN_KG, RECEPTORS, Parameters, Treatment

EDITED = "; then edited"


class Quantity(NamedTuple):
    """What a number is called, and the range that it may take."""

    label: str
    unit: str
    minimum: float
    maximum: float


LEVELS = {
    f"{cell_type}.{receptor}": Quantity(f"{label}, {cells.lower()}", "per cell", 0, MOST_RECEPTORS)
    for cell_type, cells in CELL_TYPES.items()
    for receptor, label in RECEPTORS.items()
}
QUANTITIES = LEVELS | {
    field.name: Quantity(field.label, field.unit, field.minimum or 0, field.maximum or 0)
    for field in (*describe(Treatment), *describe(Parameters))
    if field.kind is float
}
"""Each name that can be varied, with its ``label``, ``unit``, ``minimum`` and ``maximum``."""
# Beyond these the body's volumes must change with its mass.
QUANTITIES["body_kg"] = QUANTITIES["body_kg"]._replace(minimum=HUMAN_KG[0], maximum=HUMAN_KG[1])


def quantity(name: str) -> Quantity:
    """Look a quantity up, or refuse its name."""
    if name not in QUANTITIES:
        raise InputError(f"'{name}' cannot be varied. These can: {', '.join(QUANTITIES)}.")
    return QUANTITIES[name]


def value_of(scenario: Scenario, name: str) -> float:
    """Return a quantity's value. That of cells with their own levels is their arithmetic mean."""
    quantity(name)
    if name in LEVELS:
        cell_type, receptor = name.split(".")
        return getattr(scenario, cell_type).mean(receptor)
    return getattr(scenario if hasattr(scenario, name) else scenario.parameters, name)


def largest_value(scenario: Scenario, name: str) -> float:
    """Return the largest value that `with_value` accepts."""
    largest = quantity(name).maximum
    if name in LEVELS and (mean := value_of(scenario, name)):
        cell_type, receptor = name.split(".")
        brightest = np.max(getattr(getattr(scenario, cell_type), receptor))
        # Rounding must not carry the brightest cell past the limit.
        return largest * mean / brightest * (1 - 1e-12)
    return largest


def with_value(scenario: Scenario, name: str, value: float) -> Scenario:
    """Return a copy of a scenario with one quantity changed.

    Parameters
    ----------
    scenario
        What to start from.
    name
        A key of ``QUANTITIES``, such as "tumour_ec.vegfr1", "dose_mg_kg" or "internalisation".
    value
        In that quantity's unit. Cells with their own levels are all scaled alike, to this
        arithmetic mean.

    Returns
    -------
    Scenario
        The changed copy.

    Raises
    ------
    InputError
        If the name is unknown, or the value out of range.
    """
    current = value_of(scenario, name)
    if name in LEVELS:
        cell_type, receptor = name.split(".")
        cells = getattr(scenario, cell_type)
        level = getattr(cells, receptor)
        level = level * (value / current) if np.ndim(level) and current else 0 * level + value
        edited = cells.origin and cells.origin.removesuffix(EDITED) + EDITED
        origin = edited if cells.n_cells > 1 else ""
        return scenario.changed(**{cell_type: replace(cells, **{receptor: level}, origin=origin)})
    if hasattr(scenario, name):
        return scenario.changed(**{name: value})
    return scenario.changed(parameters=replace(scenario.parameters, **{name: value}))


def parameter_table(parameters: Parameters) -> pd.DataFrame:
    """List every constant of the model, with where it comes from.

    Parameters
    ----------
    parameters
        Such as ``Parameters()``, or a scenario's.

    Returns
    -------
    pd.DataFrame
        A row each: its label as ``parameter``, then ``value``, ``unit``, ``default``, ``source``
        and its ``name`` in Python.
    """
    rows = [
        (f.label, getattr(parameters, f.name), f.unit, f.default, f.help, f.name)
        for f in describe(Parameters)
    ]
    table = pd.DataFrame(rows, columns=["parameter", "value", "unit", "default", "source", "name"])
    changed = table["value"] != table["default"]
    table.loc[changed, "source"] = "Set by the user"
    return table
