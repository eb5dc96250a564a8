"""The reaction list as arrays: the right-hand side and the Jacobian, for many scenarios at once.

The state is amounts in fmol, of shape (species, scenarios). In amounts the stoichiometry is the
same for every scenario, and only the rate constants differ.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from punctum.vegf.reactions import (
    DRUG_SPECIES,
    LIGANDS,
    Species,
    Surface,
    body_reactions,
    surface_reactions,
)

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

LARGEST_DENSE = 250


class Block(NamedTuple):
    """A surface's rows of the state, molecule by molecule, and the rows of the VEGF it faces."""

    rows: slice
    n_molecules: int
    n_classes: int
    ligands: slice


class Network:
    """What all bodies with the same surfaces and numbers of classes have in common.

    With ``held``, only the surfaces react, and the soluble species stay as they are given.
    """

    def __init__(self, classes: Mapping[Surface, int], held: bool = False) -> None:
        self.classes = dict(classes)
        self.reactions = list((surface_reactions if held else body_reactions)(classes))
        self.fluids = list(dict.fromkeys(surface.fluid for surface in classes))
        self.species = [
            Species(molecule, fluid)
            for fluid in self.fluids
            for molecule in (*LIGANDS, *DRUG_SPECIES, *(("G", "V165_G") * (fluid != "blood")))
        ]
        self.n_soluble = len(self.species)
        self.blocks = [self._add_block(surface, n) for surface, n in classes.items()]
        self.index = {species: row for row, species in enumerate(self.species)}
        self.n_species = len(self.species)
        self.is_drug = np.array([species.molecule in DRUG_SPECIES for species in self.species])
        self.infusion = [j for j, r in enumerate(self.reactions) if r.constant == "infusion"]
        # A missing reactant points to a row of ones, one past the last species.
        padded = [
            [*(self.index[s] for s in reaction.reactants), self.n_species, self.n_species][:2]
            for reaction in self.reactions
        ]
        self.first, self.second = np.array(padded).T.copy()
        self.stoichiometry = self._stoichiometry(self.n_soluble if held else 0)
        self._list_derivatives()

    def _add_block(self, surface: Surface, n_classes: int) -> Block:
        start, molecules = len(self.species), surface.molecules
        places = surface.places(n_classes)
        self.species += [Species(molecule, place) for molecule in molecules for place in places]
        ligand = self.species.index(Species(LIGANDS[0], surface.fluid))
        rows = slice(start, len(self.species))
        return Block(rows, len(molecules), n_classes, slice(ligand, ligand + len(LIGANDS)))

    def _stoichiometry(self, n_held: int) -> sparse.csr_array:
        entries = [
            (change, self.index[species], j)
            for j, reaction in enumerate(self.reactions)
            for change, side in ((-1, reaction.reactants), (1, reaction.products))
            for species in side
            if self.index[species] >= n_held
        ]
        changes, rows, columns = np.array(entries).T
        shape = (self.n_species, len(self.reactions))
        return sparse.csr_array((changes.astype(float), (rows, columns)), shape=shape)

    def _list_derivatives(self) -> None:
        """List each flux's derivative by each reactant, and where it enters the Jacobian."""
        by = np.concatenate([self.first, self.second])
        real = by < self.n_species
        self.derivative_of = np.tile(np.arange(len(self.reactions)), 2)[real]
        self.derivative_partner = np.concatenate([self.second, self.first])[real]
        self.terms = self.stoichiometry[:, self.derivative_of].tocoo()
        self.term_columns = by[real][self.terms.col]

    def scatter(self, positions: Indices, size: int) -> sparse.csr_array:
        """Return the matrix that sums the derivatives into a flat store of minus the Jacobian."""
        entries = (-self.terms.data, (positions, self.terms.col))
        return sparse.csr_array(entries, shape=(size, len(self.derivative_of)))

    @functools.cached_property
    def _names(self) -> tuple[list[str], list[Indices]]:
        """The names that `bind` looks up, and which of them each of its four arrays takes."""
        groups = [
            [reaction.constant for reaction in self.reactions],
            [reaction.place for reaction in self.reactions],
            [species.place for species in self.species],
            [f"initial_{species.molecule}_{species.place}" for species in self.species],
        ]
        seen: dict[str, int] = {}
        picks = [np.array([seen.setdefault(n, len(seen)) for n in group]) for group in groups]
        return list(seen), picks

    def bind(self, scenarios: Sequence[Mapping[str, float]]) -> "System":
        """Give the network each scenario's constants. A species with no initial value has none."""
        names, picks = self._names
        values = np.array([[found.get(name, 0.0) for name in names] for found in scenarios]).T
        constants, reaction_sizes, sizes, initial = (values[pick] for pick in picks)
        padded = _with_ones(sizes)
        rates = constants * reaction_sizes / (padded[self.first] * padded[self.second])
        return System(self, rates, sizes, initial * sizes)


@functools.lru_cache(maxsize=16)
def network_of(classes: tuple[tuple[Surface, int], ...]) -> Network:
    """Return the network for these surfaces, built only once."""
    return Network(dict(classes))


@dataclass(frozen=True)
class System:
    """A network with numbers. Each array has one column a scenario."""

    network: Network
    rate_constants: Array
    sizes: Array
    initial: Array

    @property
    def is_small(self) -> bool:
        """Whether this is one scenario, with so few species that a dense matrix is fastest."""
        return self.sizes.shape[1] == 1 and self.network.n_species <= LARGEST_DENSE

    def without_infusion(self) -> "System":
        """Return the same system with no drug flowing in."""
        rates = self.rate_constants.copy()
        rates[self.network.infusion] = 0
        return System(self.network, rates, self.sizes, self.initial)

    def change(self, amounts: Array) -> Array:
        """Return the rate of change of every amount, in fmol/s."""
        network, padded = self.network, _with_ones(amounts)
        fluxes = padded[network.first]
        fluxes *= padded[network.second]
        fluxes *= self.rate_constants
        return network.stoichiometry @ fluxes

    def derivatives(self, amounts: Array) -> Array:
        """Return each flux's derivative by each of its reactants."""
        partners = _with_ones(amounts).take(self.network.derivative_partner, axis=0)
        return self.rate_constants.take(self.network.derivative_of, axis=0) * partners


def _with_ones(rows: Array) -> Array:
    padded = np.empty((len(rows) + 1, rows.shape[1]))
    padded[:-1] = rows
    padded[-1] = 1
    return padded
