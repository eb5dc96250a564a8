"""The user's measurements, and how they enter a scenario."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from punctum.base.errors import InputError
from punctum.receptors.summaries import representative_values
from punctum.study.receptors.measured import EVERY_CELL, Measurement
from punctum.vegf.quantities import EDITED, with_value
from punctum.vegf.scenario import PAIRED, Level, Receptors, Scenario, pair_at_random
from punctum.vegf.settings import CELL_TYPES, RECEPTORS

Slot = tuple[str, str]
"""A cell type and a receptor."""
NEXT_CLAUSE = re.compile(f"; (?=VEGFR[12] from |{PAIRED})|(?={EDITED})")
"""Parts an origin into a clause for each receptor, one for their pairing, and one for edits."""


def slot_of(measurement: Measurement) -> Slot:
    """Return where a measurement belongs."""
    return measurement.cell_type, measurement.receptor


def slot_name(slot: Slot) -> str:
    """Return "VEGFR1 on tumour cells"."""
    return f"{RECEPTORS[slot[1]]} on {CELL_TYPES[slot[0]].lower()}"


def level_at(scenario: Scenario, slot: Slot) -> Level:
    """Return a scenario's level of one receptor on one cell type."""
    return getattr(getattr(scenario, slot[0]), slot[1])


def with_levels(scenario: Scenario, levels: Mapping[Slot, Level], seed: int = 0) -> Scenario:
    """Replace some levels. New cells are paired at random with those of the other receptor."""
    changes = {}
    for cell_type in dict.fromkeys(cell_type for cell_type, _ in levels):
        old = getattr(scenario, cell_type)
        new = {name: levels[cell_type, name] for name in RECEPTORS if (cell_type, name) in levels}
        both = {name: getattr(old, name) for name in RECEPTORS} | new
        keeps_cells = any(np.ndim(both[name]) for name in RECEPTORS if name not in new)
        if not all(np.ndim(level) for level in both.values()):
            cells = Receptors(both["vegfr1"], both["vegfr2"], old.weights if keeps_cells else None)
        elif keeps_cells and old.weights is not None:
            raise InputError(
                f"{CELL_TYPES[cell_type]} has weighted classes, which cannot be paired with "
                "cells. Type a number for each of its receptors first."
            )
        else:
            cells = pair_at_random(**both, seed=seed)
        staying = [_source_in(old.origin, name) for name in RECEPTORS if name not in new]
        origin = "; ".join(filter(None, [*staying, cells.origin]))
        if any(staying) and old.origin.endswith(EDITED):
            origin += EDITED
        changes[cell_type] = replace(cells, origin=origin)
    return scenario.changed(**changes)


def _source_in(origin: str, receptor: str) -> str:
    """Return the clause of an origin that says where one receptor was measured, if any does."""
    clauses = NEXT_CLAUSE.split(origin)
    return next((each for each in clauses if each.startswith(f"{RECEPTORS[receptor]} from ")), "")


def with_nrp1(scenario: Scenario, measurement: Measurement) -> Scenario:
    """Set a cell type's NRP1. The model has one level for all cells, so they give their mean."""
    return with_value(scenario, f"{measurement.cell_type}_nrp1", float(np.mean(measurement.level)))


def paired_again(scenario: Scenario, seed: int) -> Scenario:
    """Pair afresh, with this seed, the cells that were paired at random."""
    changes = {}
    for cell_type in CELL_TYPES:
        cells = getattr(scenario, cell_type)
        if PAIRED in cells.origin and np.ndim(cells.vegfr1) and np.ndim(cells.vegfr2):
            fresh = pair_at_random(cells.vegfr1, cells.vegfr2, seed)
            origin = re.sub(rf"(?<={PAIRED}, seed )\d+", str(seed), cells.origin)
            changes[cell_type] = replace(fresh, origin=origin)
    return scenario.changed(**changes)


def with_measured(scenario: Scenario, measurement: Measurement, seed: int = 0) -> Scenario:
    """Put a measurement's level in a scenario, and record where it came from."""
    scenario = with_levels(scenario, {slot_of(measurement): measurement.level}, seed)
    cells = getattr(scenario, measurement.cell_type)
    source = f"{RECEPTORS[measurement.receptor]} from {measurement.source}"
    origin = "; ".join(filter(None, [source, cells.origin]))
    return scenario.changed(**{measurement.cell_type: replace(cells, origin=origin)})


def own_data(scenario: Scenario, received: Iterable[Measurement]) -> dict[Slot, Measurement]:
    """Return the measurements of the cell types that this body has.

    Cells that the scenario holds stand in wherever nothing was received.
    """
    data = {slot_of(m): m for m in received if m.cell_type in scenario.cells}
    for cell_type, cells in scenario.cells.items():
        if cells.weights is not None:
            raise InputError(
                f"{CELL_TYPES[cell_type]} has weighted classes, and this comparison needs cells."
            )
        for receptor in RECEPTORS:
            level = np.asarray(getattr(cells, receptor))
            if np.count_nonzero(level) > 1 and (cell_type, receptor) not in data:
                values = representative_values(level)["value"].dropna().to_dict()
                data[cell_type, receptor] = Measurement(
                    scenario.name, cell_type, receptor, level, values, use=EVERY_CELL
                )
    return data
