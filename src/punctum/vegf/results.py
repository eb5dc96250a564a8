"""A simulation's result, and the sums of species that it reports."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from punctum.base.errors import InputError
from punctum.vegf.classes import Classes
from punctum.vegf.constants import GEOMETRY
from punctum.vegf.network import Array, Network
from punctum.vegf.reactions import LIGANDS, RECEPTOR_LEVELS, SURFACES, Species
from punctum.vegf.scenario import Scenario
from punctum.vegf.settings import COMPARTMENTS, RECEPTORS

SOLUBLE_SUMS = {
    "V121": ("V121",),
    "V165": ("V165",),
    "antibody": ("A",),
    "antibody_bound_VEGF": ("V121_A", "V165_A"),
}


@dataclass(frozen=True, eq=False)
class Simulation:
    """The time courses of one scenario. Day 0 is the steady state before treatment.

    Attributes
    ----------
    scenario
        What was simulated.
    days
        The times reported. They include every whole day, and lie closer just after a dose.
    series
        The courses behind ``species`` and ``occupancy``, by name.
    classes
        The classes into which each cell type was grouped.
    class_change
        The largest relative change in free VEGF when their number was last doubled: 0 if none was
        needed.
    """

    scenario: Scenario
    days: Array = field(repr=False)
    series: Mapping[str, Array] = field(repr=False)
    classes: Mapping[str, Classes] = field(repr=False)
    class_change: float = 0.0

    @property
    def compartments(self) -> list[str]:
        """The compartments that this body has."""
        return [name for name in COMPARTMENTS if f"{name}_V121_pM" in self.series]

    def free_vegf(self, compartment: str) -> Array:
        """Return unbound VEGF121 plus VEGF165.

        Parameters
        ----------
        compartment
            "normal", "blood" or "tumour".

        Returns
        -------
        np.ndarray
            In pM, at each of ``days``. It is NaN for the tumour of a healthy body.
        """
        if compartment not in COMPARTMENTS:
            raise InputError(
                f"{compartment!r} is not a compartment. These are: {', '.join(COMPARTMENTS)}."
            )
        if compartment == "tumour" and not self.scenario.tumour_cm3:
            return np.full(len(self.days), np.nan)
        return self.series[f"{compartment}_V121_pM"] + self.series[f"{compartment}_V165_pM"]

    def fold(self, compartment: str) -> Array:
        """Return free VEGF over its level before treatment.

        Parameters
        ----------
        compartment
            "normal", "blood" or "tumour".

        Returns
        -------
        np.ndarray
            The ratio at each of ``days``. It is NaN if there was none before.
        """
        free = self.free_vegf(compartment)
        return free / (free[0] or np.nan)

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        """Free VEGF: ``day``, ``normal_pM``, ``blood_pM`` and ``tumour_pM``."""
        free = {f"{name}_pM": self.free_vegf(name) for name in COMPARTMENTS}
        return pd.DataFrame({"day": self.days, **free})

    @functools.cached_property
    def species(self) -> pd.DataFrame:
        """Each free isoform, free antibody and antibody-bound VEGF in each compartment, in pM."""
        soluble = {name: values for name, values in self.series.items() if name.endswith("_pM")}
        return pd.DataFrame({"day": self.days, **soluble})

    @functools.cached_property
    def occupancy(self) -> pd.DataFrame:
        """Receptors that hold VEGF on each surface: per cell face, and as a percentage of all."""
        columns, cells = {"day": self.days}, self.scenario.cells
        for surface in (s for s in SURFACES if s.cell_type in cells):
            for receptor in RECEPTORS:
                name = f"{surface.name}_{receptor}_bound"
                total = cells[surface.cell_type].mean(receptor) / GEOMETRY[surface.cell_type][2]
                columns[f"{name}_per_face"] = self.series[name]
                columns[f"{name}_percent"] = 100 * self.series[name] / (total or np.nan)
        return pd.DataFrame(columns)


@functools.lru_cache(maxsize=16)
def reported_sums(network: Network) -> tuple[list[str], sparse.csr_array, sparse.csr_array]:
    """Return the series' names, and the matrices that sum their amounts and their places' sizes."""
    members = {
        f"{fluid}_{name}_pM": (list(molecules), [fluid])
        for fluid in network.fluids
        for name, molecules in SOLUBLE_SUMS.items()
    }
    for surface, n_classes in network.classes.items():
        bound = [m for m in surface.molecules if m.startswith(LIGANDS)]
        for receptor in surface.receptors:
            if (level := RECEPTOR_LEVELS[receptor]) in RECEPTORS:
                molecules = [m for m in bound if receptor in m.split("_")]
                members[f"{surface.name}_{level}_bound"] = molecules, surface.places(n_classes)

    def matrix(first_only: bool) -> sparse.csr_array:
        rows, columns = np.array(
            [
                (row, network.index[Species(molecule, place)])
                for row, (molecules, places) in enumerate(members.values())
                for molecule in (molecules[:1] if first_only else molecules)
                for place in places
            ]
        ).T
        shape = len(members), network.n_species
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)

    return list(members), matrix(first_only=False), matrix(first_only=True)
