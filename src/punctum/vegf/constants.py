"""From a scenario's parameters to the sizes and rate constants that the reactions name."""

from collections.abc import Mapping

from punctum.base.errors import InputError
from punctum.vegf.classes import Classes
from punctum.vegf.reactions import COUPLINGS, RECEPTOR_LEVELS, SURFACES, Surface
from punctum.vegf.scenario import Scenario
from punctum.vegf.settings import HUMAN_KG, Parameters

AVOGADRO = 6.02214076e23
FMOL_PER_MOLECULE = 1e15 / AVOGADRO
FMOL_PER_MG_PER_KDA = 1e9
SECONDS_PER_DAY = 86_400.0
SECONDS_PER_MINUTE = 60.0

# For each cell type: the parameters for its area per volume and per face, and its number of faces.
GEOMETRY = {
    "myocytes": ("myocyte_surface", "myocyte_area", 1),
    "normal_ec": ("normal_wall", "endothelial_area", 2),
    "tumour_ec": ("tumour_wall", "endothelial_area", 2),
    "tumour_cells": ("tumour_cell_surface", "tumour_cell_area", 1),
}
SECRETING = {"normal": "myocytes", "tumour": "tumour_cells"}


def count_classes(classes: Mapping[str, Classes]) -> dict[Surface, int]:
    """Return the surfaces of a body with these cell types, and the number of classes on each."""
    counts = {"myocytes": 1} | {name: len(found.shares) for name, found in classes.items()}
    return {s: counts[s.cell_type] for s in SURFACES if s.cell_type in counts}


def constants(scenario: Scenario, classes: Mapping[str, Classes]) -> dict[str, float]:
    """Return each rate constant, each place's size and each ``initial_`` concentration by name."""
    _require_one_body(scenario.parameters)
    values = dict(vars(scenario.parameters), tumour_cm3=scenario.tumour_cm3)
    dose_fmol = scenario.dose_mg_kg * values["body_kg"] / values["antibody_kda"]
    dose_fmol *= FMOL_PER_MG_PER_KDA
    values["blood"] = values["plasma_cm3"]
    values["infusion"] = (
        dose_fmol / values["blood"] / (scenario.infusion_minutes * SECONDS_PER_MINUTE)
    )
    for tissue in ("normal", "tumour") if scenario.tumour_cm3 else ("normal",):
        _add_tissue(values, tissue)
    for surface in count_classes(classes):
        _add_surface(values, surface, classes.get(surface.cell_type))
    return values


def _require_one_body(parameters: Parameters) -> None:
    """Refuse a mass that is not the body's. It sets the dose and nothing else."""
    mass, human = parameters.body_kg, Parameters()
    if HUMAN_KG[0] <= mass <= HUMAN_KG[1]:
        return
    for name in ("normal_cm3", "plasma_cm3"):
        as_human = mass * getattr(human, name) / getattr(parameters, name)
        if not HUMAN_KG[0] <= as_human <= HUMAN_KG[1]:
            raise InputError(
                f"A body mass (body_kg) of {mass:g} kg does not fit this body's volumes. The mass "
                f"only sets the dose, so keep it from {HUMAN_KG[0]:g} to {HUMAN_KG[1]:g} kg, or "
                "give the other species' normal_cm3, plasma_cm3, lymph flow and clearances too."
            )


def _cells_fmol(values: Mapping[str, float], tissue: str, cell_type: str) -> float:
    density, area, _ = GEOMETRY[cell_type]
    return values[f"{tissue}_cm3"] * values[density] / values[area] * FMOL_PER_MOLECULE


def _add_tissue(values: dict[str, float], tissue: str) -> None:
    fluid = values[tissue] = values[f"{tissue}_cm3"] * values[f"{tissue}_fluid_share"]
    values[f"initial_G_{tissue}"] = values[f"{tissue}_matrix"]
    secreted = values[f"{tissue}_secretion"] * _cells_fmol(values, tissue, SECRETING[tissue])
    share = values[f"{tissue}_v121_share"]
    values[f"secretion_V121_{tissue}"] = secreted * share / fluid
    values[f"secretion_V165_{tissue}"] = secreted * (1 - share) / fluid
    wall_cm2 = values[f"{tissue}_cm3"] * values[f"{tissue}_wall"]
    for kind in ("vegf", "antibody"):
        leak = values[f"{tissue}_{kind}_permeability"] * wall_cm2
        values[f"{kind}_from_{tissue}"] = (leak + values[f"{tissue}_lymph"]) / fluid
        values[f"{kind}_to_{tissue}"] = leak / values["blood"]


def _add_surface(values: dict[str, float], surface: Surface, classes: Classes | None) -> None:
    _, area, n_faces = GEOMETRY[surface.cell_type]
    for coupling in COUPLINGS:
        values[f"{coupling}_{surface.name}"] = values[coupling] / (AVOGADRO * values[area])
    cells = _cells_fmol(values, surface.tissue, surface.cell_type)
    shares = [1.0] if classes is None else classes.shares.tolist()
    for k, place in enumerate(surface.places(len(shares))):
        values[place] = cells * shares[k]
        for receptor in surface.receptors:
            level = RECEPTOR_LEVELS[receptor]
            per_cell = (
                getattr(classes, level)[k]
                if level in Classes._fields
                else values[f"{surface.cell_type}_{level}"]
            )
            per_face = values[f"initial_{receptor}_{place}"] = per_cell / n_faces
            values[f"insertion_{receptor}_{place}"] = values["internalisation"] * per_face


def infusions(scenario: Scenario) -> tuple[tuple[float, bool], ...]:
    """Split the time simulated into stretches: the second each ends, and whether drug flows."""
    end = scenario.days * SECONDS_PER_DAY
    starts = [day * SECONDS_PER_DAY for day in scenario.dose_days]
    stretches = []
    for start, following in zip(starts, [*starts[1:], end], strict=True):
        stop = min(start + scenario.infusion_minutes * SECONDS_PER_MINUTE, following)
        stretches.append((stop, True))
        if stop < following:
            stretches.append((following, False))
    return tuple(stretches)
