"""The reactions, as data. The equations, their Jacobian and the SBML all come from this list.

Everything is mass action. A reaction's flux, in fmol/s, is its constant times the size of its place
times the concentration of each reactant. A fluid's size is in cm³ and its concentrations in pM. A
surface's size is its number of cell faces in fmol, and its concentrations are molecules per face.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

LIGANDS = ("V121", "V165")
DRUG_SPECIES = ("A", "V121_A", "V165_A")
RECEPTOR_LEVELS = {"R1": "vegfr1", "R2": "vegfr2", "N1": "nrp1", "N2": "nrp2"}

# Two partners, their complex, and the parameters for binding and for parting.
ANTIBODY_BINDING = (
    ("V121", "A", "V121_A", "antibody_on", "antibody_off"),
    ("V165", "A", "V165_A", "antibody_on", "antibody_off"),
)
MATRIX_BINDING = (("V165", "G", "V165_G", "matrix_on", "matrix_off"),)
SURFACE_BINDING = (
    ("V121", "R1", "V121_R1", "r1_on", "r1_off"),
    ("V165", "R1", "V165_R1", "r1_on", "r1_off"),
    ("V121", "R2", "V121_R2", "r2_on", "r2_off"),
    ("V165", "R2", "V165_R2", "r2_on", "r2_off"),
    *(
        binding
        for n, on in (("N1", "n1_on"), ("N2", "n2_on"))
        for binding in (
            ("V165", n, f"V165_{n}", on, "nrp_off"),
            ("R1", n, f"R1_{n}", "r1_nrp_coupling", "r1_nrp_off"),
            ("V121", f"R1_{n}", f"V121_R1_{n}", "r1_on", "r1_off"),
            ("V121_R1", n, f"V121_R1_{n}", "r1_nrp_coupling", "r1_nrp_off"),
            ("V165_R2", n, f"V165_R2_{n}", "r2_nrp_coupling", "r2_nrp_off"),
            (f"V165_{n}", "R2", f"V165_R2_{n}", "nrp_r2_coupling", "nrp_r2_off"),
        )
    ),
)
COUPLINGS = tuple(dict.fromkeys(on for a, _, _, on, _ in SURFACE_BINDING if a not in LIGANDS))
"""Constants between two surface species, which depend on the area of the face."""


class Surface(NamedTuple):
    """One side of one cell type: the tissue that it is part of and the fluid that it faces."""

    name: str
    cell_type: str
    tissue: str
    fluid: str
    receptors: tuple[str, ...]

    @property
    def bindings(self) -> list[tuple[str, str, str, str, str]]:
        """The rows of `SURFACE_BINDING` for which this surface has the receptors."""
        present = {*LIGANDS, *self.receptors}
        return [row for row in SURFACE_BINDING if present.issuperset(row[2].split("_"))]

    @property
    def molecules(self) -> list[str]:
        """Its free receptors, then their complexes."""
        return [*self.receptors, *dict.fromkeys(row[2] for row in self.bindings)]

    def places(self, n_classes: int) -> list[str]:
        """Name one place for each class of cells."""
        return [self.name] if n_classes == 1 else [f"{self.name}_{k + 1}" for k in range(n_classes)]


SURFACES = (
    Surface("myocytes", "myocytes", "normal", "normal", ("N1",)),
    Surface("normal_ec_abluminal", "normal_ec", "normal", "normal", ("R1", "R2", "N1")),
    Surface("normal_ec_luminal", "normal_ec", "normal", "blood", ("R1", "R2", "N1")),
    Surface("tumour_ec_abluminal", "tumour_ec", "tumour", "tumour", ("R1", "R2", "N1")),
    Surface("tumour_ec_luminal", "tumour_ec", "tumour", "blood", ("R1", "R2", "N1")),
    Surface("tumour_cells", "tumour_cells", "tumour", "tumour", ("R1", "R2", "N1", "N2")),
)


class Species(NamedTuple):
    """A molecule or complex in one place."""

    molecule: str
    place: str


class Reaction(NamedTuple):
    """One direction of a reaction. ``constant`` names its rate constant."""

    reactants: tuple[Species, ...]
    products: tuple[Species, ...]
    constant: str
    place: str


def body_reactions(classes: Mapping[Surface, int]) -> Iterator[Reaction]:
    """List every reaction of a body with these surfaces, each with so many classes of cells."""
    yield from _blood()
    for tissue in dict.fromkeys(surface.tissue for surface in classes):
        yield from _tissue(tissue)
    yield from surface_reactions(classes)


def surface_reactions(classes: Mapping[Surface, int]) -> Iterator[Reaction]:
    """List binding, insertion and internalisation on each class of each surface."""
    for surface, n_classes in classes.items():
        yield from _surface(surface, n_classes)


def _surface(surface: Surface, n_classes: int) -> Iterator[Reaction]:
    bindings, molecules = surface.bindings, surface.molecules
    for place in surface.places(n_classes):
        for a, b, bound, on, off in bindings:
            first = Species(a, surface.fluid if a in LIGANDS else place)
            forward = f"{on}_{surface.name}" if on in COUPLINGS else on
            yield from _binding(first, Species(b, place), Species(bound, place), forward, off)
        for receptor in surface.receptors:
            yield Reaction((), (Species(receptor, place),), f"insertion_{receptor}_{place}", place)
        for molecule in molecules:
            yield Reaction((Species(molecule, place),), (), "internalisation", place)


def _binding(a: Species, b: Species, bound: Species, on: str, off: str) -> Iterator[Reaction]:
    yield Reaction((a, b), (bound,), on, bound.place)
    yield Reaction((bound,), (a, b), off, bound.place)


def _in_fluid(rows: tuple[tuple[str, str, str, str, str], ...], fluid: str) -> Iterator[Reaction]:
    for a, b, bound, on, off in rows:
        yield from _binding(Species(a, fluid), Species(b, fluid), Species(bound, fluid), on, off)


def _soluble() -> Iterator[tuple[str, str]]:
    """Pair each soluble molecule with the kind whose transport constants it takes."""
    yield from ((molecule, "vegf") for molecule in LIGANDS)
    yield from ((molecule, "antibody") for molecule in DRUG_SPECIES)


def _blood() -> Iterator[Reaction]:
    yield Reaction((), (Species("A", "blood"),), "infusion", "blood")
    yield from _in_fluid(ANTIBODY_BINDING, "blood")
    for molecule, kind in _soluble():
        yield Reaction((Species(molecule, "blood"),), (), f"{kind}_clearance", "blood")


def _tissue(tissue: str) -> Iterator[Reaction]:
    yield from _in_fluid(ANTIBODY_BINDING + MATRIX_BINDING, tissue)
    for ligand in LIGANDS:
        yield Reaction((), (Species(ligand, tissue),), f"secretion_{ligand}_{tissue}", tissue)
        yield Reaction((Species(ligand, tissue),), (), "degradation", tissue)
    for molecule, kind in _soluble():
        here, in_blood = (Species(molecule, tissue),), (Species(molecule, "blood"),)
        yield Reaction(here, in_blood, f"{kind}_from_{tissue}", tissue)
        yield Reaction(in_blood, here, f"{kind}_to_{tissue}", "blood")
