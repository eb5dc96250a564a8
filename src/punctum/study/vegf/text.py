"""VEGF scenarios in words: their sentence, answer, notes and methods."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from punctum.base.settings import describe
from punctum.base.text import count_of, number_text
from punctum.study.receptors.paper import PAPER, UNREAD_CORRECTION
from punctum.study.vegf.names import EDITED, curve_names
from punctum.vegf.results import Simulation
from punctum.vegf.scenario import Receptors, Scenario
from punctum.vegf.settings import CELL_TYPES, COMPARTMENTS, DISCLAIMER, RECEPTORS, Parameters
from punctum.vegf.simulation import CLASS_TOLERANCE

TITLE = "VEGF simulation"
PAPER_MISSES, PAPER_RESULTS = 7, 54
"""A test holds these to what docs/scripts/vegf_paper.py counts."""
UNCHANGED = 0.005
MODEL = (
    "Free VEGF (VEGF121 and VEGF165 not bound to matrix, receptor or antibody) was simulated in a "
    "mass-action model of normal tissue, blood and tumour. The model is a reconstruction of that "
    f"of {PAPER}, who print no equations, and whose model derives from that of Finley, "
    "Engel-Stefanini, Imoukhuede and Popel (BMC Systems Biology 2011, 5:193). Half of an "
    "endothelial cell's receptors were put on each face. Day 0 is the steady state before "
    "treatment, and a fold change is free VEGF over its level then."
)
CLASSES = (
    "Cells with their own levels were grouped into classes, whose number was doubled until free "
    f"VEGF moved by less than {CLASS_TOLERANCE / 2:.2%}."
)
AGREEMENT = (
    f"The reconstruction misses {PAPER_MISSES} of the {PAPER_RESULTS} results of Weddell and "
    "Imoukhuede's paper, most of which were known while it was built, so it is not "
    "validated."
)
CAVEATS = (UNREAD_CORRECTION, DISCLAIMER)
PARAMETERS = describe(Parameters)


def sentence(simulation: Simulation) -> str:
    """Say what a scenario does to free VEGF."""
    scenario = simulation.scenario
    compartment = watched(scenario)
    before, after = simulation.free_vegf(compartment)[[0, -1]]
    start = f"{scenario.name}: with {treatment(scenario)}, free VEGF in the {compartment}"
    if abs(after - before) <= UNCHANGED * before:
        return f"{start} is {number_text(before)} pM, and about the same on day {scenario.days:g}."
    return (
        f"{start} {'falls' if after < before else 'rises'} from {number_text(before)} to "
        f"{number_text(after)} pM by day {scenario.days:g} "
        f"(fold change {simulation.fold(compartment)[-1]:.2f})."
    )


def answer(simulations: Sequence[Simulation]) -> pd.DataFrame:
    """Tabulate free VEGF before treatment and on the last day, for a reader."""

    def cells(simulation: Simulation) -> Iterator[tuple[str, str]]:
        yield "Scenario", simulation.scenario.name
        yield "Days", f"0 to {simulation.scenario.days:g}"
        for name in simulation.compartments:
            before, after = simulation.free_vegf(name)[[0, -1]]
            fold = f" ({after / before:.2f}-fold)" if before else ""
            yield COMPARTMENTS[name], f"{number_text(before)} to {number_text(after)} pM{fold}"

    return pd.DataFrame([dict(cells(simulation)) for simulation in simulations])


def treatment(scenario: Scenario) -> str:
    """Return "2 doses of anti-VEGF at 10 mg/kg"."""
    if not scenario.dose_mg_kg:
        return "no anti-VEGF"
    doses = count_of(len(scenario.dose_days), "dose")
    return f"{doses} of anti-VEGF at {scenario.dose_mg_kg:.4g} mg/kg"


def watched(scenario: Scenario) -> str:
    """Return the compartment that a sentence reports: the tumour, or blood if there is none."""
    return "tumour" if scenario.tumour_cm3 else "blood"


def notes_on(scenario: Scenario) -> tuple[str, ...]:
    """Say where the cells came from, which doses were not given, and what the model is for."""
    notes = [
        f"{CELL_TYPES[name]}: {cells.n_cells:,} cells ({cells.origin})."
        for name, cells in scenario.cells.items()
        if cells.n_cells > 1 and cells.origin
    ]
    if missed := scenario.n_doses - len(scenario.dose_days):
        notes.append(f"Not given, being after the time simulated: {count_of(missed, 'dose')}.")
    return (*notes, *CAVEATS)


def record_of(scenario: Scenario) -> dict[str, Any]:
    """Return a scenario's settings in brief: cells as their number and means, and what differs."""
    defaults = {field.name: field.default for field in PARAMETERS}
    changed = {k: v for k, v in scenario.parameters.to_dict().items() if v != defaults[k]}
    return scenario.to_dict() | {k: _levels(v) for k, v in scenario.cells.items()} | changed


def methods(scenarios: Sequence[Scenario], analysis: str = "") -> str:
    """Describe the model, these scenarios, and any further ``analysis`` of them, for a paper."""
    clauses: list[Callable[[Scenario], str]] = [
        _tumour_clause,
        *(partial(_cell_clause, name) for name in CELL_TYPES),
        _treatment_clause,
        _parameter_clause,
    ]
    named = [
        scenario.changed(name=name) if scenario.name.endswith(EDITED) else scenario
        for scenario, name in zip(scenarios, curve_names(scenarios), strict=True)
    ]
    steps = [line for clause in clauses for line in _told_once(clause, named)]
    if any(cells.n_cells > 1 for scenario in scenarios for cells in scenario.cells.values()):
        steps.append(CLASSES)
    return "\n\n".join(filter(None, [MODEL, " ".join(steps), analysis, AGREEMENT]))


def _told_once(clause_of: Callable[[Scenario], str], scenarios: Sequence[Scenario]) -> list[str]:
    """Name the scenarios only where they differ."""
    names: dict[str, list[str]] = {}
    for scenario in scenarios:
        if clause := clause_of(scenario):
            names.setdefault(clause, []).append(f"'{scenario.name}'")
    if len(names) == 1:
        return [f"{clause[0].upper()}{clause[1:]}." for clause in names]
    return [f"In {' and '.join(own)}, {clause}." for clause, own in names.items()]


def _tumour_clause(scenario: Scenario) -> str:
    if not scenario.tumour_cm3:
        return "there was no tumour"
    return f"the tumour's volume was {scenario.tumour_cm3:g} cm³"


def _cell_clause(cell_type: str, scenario: Scenario) -> str:
    if cell_type not in scenario.cells:
        return ""
    return f"{CELL_TYPES[cell_type].lower()} had {_levels(scenario.cells[cell_type])}"


def _treatment_clause(scenario: Scenario) -> str:
    followed = f"free VEGF was followed for {scenario.days:g} days"
    if not scenario.dose_mg_kg:
        return f"{followed} with no anti-VEGF"
    n_doses, when = len(scenario.dose_days), "once, on day 0"
    if n_doses > 1:
        when = f"{n_doses} times, every {scenario.interval_days:g} days from day 0"
    return (
        f"anti-VEGF (bevacizumab, {scenario.dose_mg_kg:g} mg/kg over "
        f"{scenario.infusion_minutes:g} minutes) was infused into the blood {when}, and {followed}"
    )


def _parameter_clause(scenario: Scenario) -> str:
    changes = [
        f"'{field.label}' from {field.default:g} to {value:g} {field.unit}".strip()
        for field in PARAMETERS
        if (value := getattr(scenario.parameters, field.name)) != field.default
    ]
    if not changes:
        return "all the model's parameters had their default values"
    return f"these parameters were changed from their defaults: {'; '.join(changes)}"


def _levels(cells: Receptors) -> str:
    levels = " and ".join(
        f"{number_text(cells.mean(key))} {label}" for key, label in RECEPTORS.items()
    )
    text = f"{levels} per cell"
    if cells.n_cells > 1:
        kind = "cells" if cells.weights is None else "weighted classes"
        text = f"the levels of {cells.n_cells:,} {kind}, with a mean of {text}"
    return f"{text} ({cells.origin})" if cells.origin else text
