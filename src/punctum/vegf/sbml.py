"""The model as SBML Level 3, from the same reaction list that is solved here."""

from collections.abc import Mapping
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from punctum.vegf.constants import constants, count_classes, infusions
from punctum.vegf.network import Network, network_of
from punctum.vegf.reactions import LIGANDS, Reaction, Species
from punctum.vegf.results import Simulation
from punctum.vegf.settings import DISCLAIMER
from punctum.vegf.solver import steady_state

SBML = "http://www.sbml.org/sbml/level3/version2/core"
MATHML = "http://www.w3.org/1998/Math/MathML"
TIME = "http://www.sbml.org/sbml/symbols/time"
BASE_UNITS = {"mole": "-15", "litre": "-3", "second": "0"}
# By their powers of fmol, mL and seconds.
UNITS = {
    (1, 0, 0): "fmol",
    (0, 1, 0): "mL",
    (1, -1, 0): "pM",
    (0, 0, -1): "per_second",
    (1, -1, -1): "pM_per_second",
    (-1, 1, -1): "per_pM_per_second",
}
NOTES = (
    "Whole-body VEGF model, exported by Punctum. Time is in seconds, and time 0 is the steady "
    "state before treatment. Concentrations are in pM in the fluids, and in molecules per cell "
    f"face on the surfaces, whose sizes are numbers of faces in fmol. {DISCLAIMER}"
)


def to_sbml(simulation: Simulation) -> str:
    """Write the model that gave a simulation, with its classes of cells and its schedule.

    Parameters
    ----------
    simulation
        From ``simulate``.

    Returns
    -------
    str
        SBML Level 3 Version 2, which starts at the steady state. Time is in seconds.
        ``free_VEGF_normal``, ``free_VEGF_blood`` and ``free_VEGF_tumour`` are in pM.
    """
    scenario = simulation.scenario
    network = network_of(tuple(count_classes(simulation.classes).items()))
    values = constants(scenario, simulation.classes)
    root = Element("sbml", xmlns=SBML, level="3", version="2")
    model = SubElement(root, "model", id="vegf", timeUnits="second")
    model.attrib.update(
        name="".join(filter(str.isprintable, scenario.name)),
        substanceUnits="fmol",
        extentUnits="fmol",
        volumeUnits="mL",
    )
    SubElement(SubElement(model, "notes"), "p", xmlns="http://www.w3.org/1999/xhtml").text = NOTES
    _add_units(model)
    _add_species(model, network, values)
    _add_parameters(model, network, values)
    reactions = SubElement(model, "listOfReactions")
    for number, reaction in enumerate(network.reactions, start=1):
        _add_reaction(reactions, f"reaction_{number}", reaction)
    _add_schedule(model, infusions(scenario), values["infusion"])
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _id(species: Species) -> str:
    return "_".join(species)


def _number(value: float) -> str:
    return repr(float(value))


def _add_units(model: Element) -> None:
    definitions = SubElement(model, "listOfUnitDefinitions")
    for powers, name in UNITS.items():
        units = SubElement(SubElement(definitions, "unitDefinition", id=name), "listOfUnits")
        for (kind, scale), power in zip(BASE_UNITS.items(), powers, strict=True):
            if power:
                SubElement(
                    units, "unit", kind=kind, exponent=str(power), scale=scale, multiplier="1"
                )


def _constant_units(reaction: Reaction, network: Network) -> str:
    """Return the units that make a reaction's flux fmol/s. Molecules per face have none."""
    in_pm = sum(species.place in network.fluids for species in reaction.reactants)
    power = (reaction.place in network.fluids) - in_pm
    return UNITS[power, -power, -1]


def _add_species(model: Element, network: Network, values: Mapping[str, float]) -> None:
    places = SubElement(model, "listOfCompartments")
    for place in dict.fromkeys(species.place for species in network.species):
        units = "mL" if place in network.fluids else "fmol"
        size = _number(values[place])
        SubElement(places, "compartment", id=place, size=size, units=units, constant="true")
    system = network.bind([values])
    concentrations = (steady_state(system) / system.sizes)[:, 0]
    listed = SubElement(model, "listOfSpecies")
    for species, concentration in zip(network.species, concentrations, strict=True):
        SubElement(
            listed,
            "species",
            id=_id(species),
            compartment=species.place,
            initialConcentration=_number(concentration),
            hasOnlySubstanceUnits="false",
            boundaryCondition="false",
            constant="false",
        )


def _add_parameters(model: Element, network: Network, values: Mapping[str, float]) -> None:
    parameters, rules = SubElement(model, "listOfParameters"), SubElement(model, "listOfRules")
    units = {each.constant: _constant_units(each, network) for each in network.reactions}
    for name, unit in units.items():
        element = SubElement(parameters, "parameter", id=name, value=_number(values[name]))
        element.attrib.update(units=unit, constant="false" if name == "infusion" else "true")
    for fluid in network.fluids:
        SubElement(parameters, "parameter", id=f"free_VEGF_{fluid}", units="pM", constant="false")
        rule = SubElement(rules, "assignmentRule", variable=f"free_VEGF_{fluid}")
        _apply(rule, "plus", *(_id(Species(ligand, fluid)) for ligand in LIGANDS))


def _add_reaction(parent: Element, name: str, reaction: Reaction) -> None:
    element = SubElement(parent, "reaction", id=name, reversible="false")
    for tag, side in ("Reactants", reaction.reactants), ("Products", reaction.products):
        if side:
            listed = SubElement(element, f"listOf{tag}")
            for species in side:
                reference = {"species": _id(species), "stoichiometry": "1", "constant": "true"}
                SubElement(listed, "speciesReference", reference)
    factors = reaction.constant, reaction.place, *map(_id, reaction.reactants)
    _apply(SubElement(element, "kineticLaw"), "times", *factors)


def _add_schedule(model: Element, stretches: tuple[tuple[float, bool], ...], rate: float) -> None:
    events = SubElement(model, "listOfEvents")
    for (second, _), (_, flowing) in pairwise(stretches):
        event = SubElement(events, "event", useValuesFromTriggerTime="true")
        trigger = SubElement(event, "trigger", initialValue="true", persistent="true")
        test = _apply(trigger, "geq")
        SubElement(test, "csymbol", encoding="text", definitionURL=TIME).text = "time"
        _add_number(test, second, "second")
        assignments = SubElement(event, "listOfEventAssignments")
        assignment = SubElement(assignments, "eventAssignment", variable="infusion")
        math = SubElement(assignment, "math", xmlns=MATHML)
        _add_number(math, rate if flowing else 0, "pM_per_second")


def _add_number(parent: Element, value: float, units: str) -> None:
    SubElement(parent, "cn", {"xmlns:sbml": SBML, "sbml:units": units}).text = _number(value)


def _apply(parent: Element, operator: str, *names: str) -> Element:
    applied = SubElement(SubElement(parent, "math", xmlns=MATHML), "apply")
    SubElement(applied, operator)
    for name in names:
        SubElement(applied, "ci").text = name
    return applied
