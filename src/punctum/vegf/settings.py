"""The treatment and the model's parameters, each with its unit, range and source."""

from dataclasses import dataclass
from typing import Any

from punctum.base.errors import InputError
from punctum.base.settings import Settings, setting

DISCLAIMER = "This is a research model, not dosing advice."
CELL_TYPES = {
    "normal_ec": "Normal endothelium",
    "tumour_ec": "Tumour endothelium",
    "tumour_cells": "Tumour cells",
}
RECEPTORS = {"vegfr1": "VEGFR1", "vegfr2": "VEGFR2"}
COMPARTMENTS = {"normal": "Normal tissue", "blood": "Blood", "tumour": "Tumour"}

SMALLEST_TUMOUR_CM3 = 1e-6
MINUTES_PER_DAY = 1440


@dataclass(frozen=True)
class Treatment(Settings):
    """The tumour's size, and the dose and schedule of anti-VEGF."""

    tumour_cm3: float = setting(
        33.5,
        "Tumour size",
        "The tumour's volume. 33.5 cm³ is 4 cm across; 0 is a healthy body.",
        minimum=0,
        maximum=10_000,
        unit="cm³",
    )
    dose_mg_kg: float = setting(
        10.0,
        "Dose",
        "Anti-VEGF (bevacizumab) in each infusion. The default is not checked against a source.",
        minimum=0,
        maximum=1000,
        unit="mg/kg",
    )
    n_doses: int = setting(
        1, "Doses", "How many infusions are given, the first on day 0.", minimum=1, maximum=100
    )
    interval_days: float = setting(
        14.0,
        "Between doses",
        "Time from the start of one infusion to the start of the next.",
        minimum=0.1,
        maximum=365,
        unit="days",
    )
    days: float = setting(
        21.0,
        "Follow for",
        "Time simulated from the start of the first infusion. Later doses are not given.",
        minimum=0.1,
        maximum=730,
        unit="days",
    )
    infusion_minutes: float = setting(
        90.0,
        "Infusion lasts",
        "How long each infusion takes. The default is not checked against a source.",
        minimum=0.1,
        maximum=30 * MINUTES_PER_DAY,
        unit="min",
        advanced=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.tumour_cm3 < SMALLEST_TUMOUR_CM3:
            raise InputError(
                f"Tumour size (tumour_cm3) must be 0 or at least {SMALLEST_TUMOUR_CM3:g} cm³."
            )
        if self.n_doses > 1 and self.infusion_minutes > self.interval_days * MINUTES_PER_DAY:
            raise InputError(
                "An infusion (infusion_minutes) cannot last longer than the time between doses "
                "(interval_days)."
            )

    @property
    def dose_days(self) -> tuple[float, ...]:
        """The days on which an infusion starts, within the time simulated."""
        starts = (dose * self.interval_days for dose in range(self.n_doses))
        return tuple(day for day in starts if day < self.days)


@dataclass(frozen=True)
class SweepSettings(Settings):
    """The values that a sweep tries."""

    lowest: float | None = setting(
        None, "From", "The lowest value swept. Automatic: a tenth of the present one.", minimum=0
    )
    highest: float | None = setting(
        None, "To", "The highest value swept. Automatic: ten times the present one.", minimum=0
    )
    n_values: int = setting(
        41,
        "Values",
        "How many values a sweep tries: at equal ratios, or at equal steps if it starts from 0.",
        minimum=2,
        maximum=5000,
    )


@dataclass(frozen=True)
class Pairing(Settings):
    """How cells from separate tubes are joined."""

    seed: int = setting(
        0,
        "Pairing seed",
        "VEGFR1 and VEGFR2 from separate tubes are paired at random. A seed repeats its pairs.",
        minimum=0,
    )


CHU = "Chu et al. 2016"
WU = "Wu et al. 2009"
STEFANINI_2008 = "Stefanini et al. 2008"
STEFANINI_2010 = "Stefanini et al. 2010"
TUMOUR_MODEL = "A published thrombospondin-1 and VEGF tumour model of the same lineage"
UNCHECKED = "Not checked against a source"
CALIBRATED = "Calibrated to 4.5 pM free VEGF in plasma, a target not checked against a source"

HUMAN_KG = (30.0, 200.0)
"""The masses for which the default volumes and rates, which are an adult's, can stand."""

ABSURD = 1000
"""A parameter this many times its default is taken for a slip."""


def _rate(default: float, label: str, unit: str, source: str) -> Any:
    """Declare a parameter that may be switched off with 0."""
    return setting(default, label, source, minimum=0, maximum=default * ABSURD, unit=unit)


def _size(default: float, label: str, unit: str, source: str) -> Any:
    """Declare a parameter without which the model has no meaning."""
    low, high = default / ABSURD, default * ABSURD
    return setting(default, label, source, minimum=low, maximum=high, unit=unit)


def _share(default: float, label: str, source: str, minimum: float = 0) -> Any:
    return setting(default, label, source, minimum=minimum, maximum=1)


@dataclass(frozen=True)
class Parameters(Settings):
    """Every constant of the model. A field's help text is its source."""

    normal_cm3: float = _size(61_321.0, "Normal tissue volume", "cm³", CHU)
    plasma_cm3: float = _size(2717.0, "Plasma volume", "cm³", CHU)
    normal_fluid_share: float = _share(0.062381, "Free fluid, normal tissue", CHU, 1e-3)
    tumour_fluid_share: float = _share(0.522026, "Free fluid, tumour", TUMOUR_MODEL, 1e-3)
    normal_wall: float = _size(108.0, "Vessel wall, normal tissue", "cm²/cm³", CHU)
    tumour_wall: float = _size(105.0, "Vessel wall, tumour", "cm²/cm³", TUMOUR_MODEL)
    myocyte_surface: float = _size(664.0, "Myocyte surface", "cm²/cm³", CHU)
    tumour_cell_surface: float = _size(1534.0, "Tumour cell surface", "cm²/cm³", TUMOUR_MODEL)
    endothelial_area: float = _size(1e-5, "Area of an endothelial face", "cm²", CHU)
    myocyte_area: float = _size(1.85e-5, "Area of a myocyte", "cm²", CHU)
    tumour_cell_area: float = _size(9.97e-6, "Area of a tumour cell", "cm²", TUMOUR_MODEL)
    normal_matrix: float = _rate(8.274e5, "Matrix sites, normal tissue", "pM", CHU)
    tumour_matrix: float = _rate(8.137e5, "Matrix sites, tumour", "pM", TUMOUR_MODEL)

    normal_ec_nrp1: float = _rate(35_000.0, "NRP1, normal endothelium", "per cell", CHU)
    tumour_ec_nrp1: float = _rate(40_000.0, "NRP1, tumour endothelium", "per cell", TUMOUR_MODEL)
    myocytes_nrp1: float = _rate(35_000.0, "NRP1, myocytes", "per cell", UNCHECKED)
    tumour_cells_nrp1: float = _rate(39_500.0, "NRP1, tumour cells", "per cell", TUMOUR_MODEL)
    tumour_cells_nrp2: float = _rate(39_500.0, "NRP2, tumour cells", "per cell", TUMOUR_MODEL)

    antibody_on: float = _rate(9.2e-8, "VEGF binds antibody", "1/pM/s", STEFANINI_2010)
    antibody_off: float = _rate(2e-4, "VEGF leaves antibody", "1/s", STEFANINI_2010)
    matrix_on: float = _rate(4.2e-7, "VEGF165 binds matrix", "1/pM/s", WU)
    matrix_off: float = _size(1e-2, "VEGF165 leaves matrix", "1/s", WU)
    r1_on: float = _rate(3e-5, "VEGF binds VEGFR1", "1/pM/s", CHU)
    r1_off: float = _rate(1e-3, "VEGF leaves VEGFR1", "1/s", CHU)
    r2_on: float = _rate(1e-5, "VEGF binds VEGFR2", "1/pM/s", CHU)
    r2_off: float = _rate(1e-3, "VEGF leaves VEGFR2", "1/s", CHU)
    n1_on: float = _rate(3.2e-6, "VEGF165 binds NRP1", "1/pM/s", CHU)
    n2_on: float = _rate(1e-6, "VEGF165 binds NRP2", "1/pM/s", TUMOUR_MODEL)
    nrp_off: float = _rate(1e-3, "VEGF165 leaves NRP", "1/s", CHU)
    r1_nrp_coupling: float = _rate(1e14, "VEGFR1 couples to NRP", "cm²/mol/s", CHU)
    r1_nrp_off: float = _rate(1e-2, "VEGFR1 leaves NRP", "1/s", CHU)
    r2_nrp_coupling: float = _rate(3.1e13, "Bound VEGFR2 couples to NRP", "cm²/mol/s", CHU)
    r2_nrp_off: float = _rate(1e-3, "NRP leaves bound VEGFR2", "1/s", CHU)
    nrp_r2_coupling: float = _rate(1e14, "Bound NRP couples to VEGFR2", "cm²/mol/s", CHU)
    nrp_r2_off: float = _rate(1e-3, "VEGFR2 leaves bound NRP", "1/s", CHU)
    internalisation: float = _size(2.8e-4, "Receptor turnover", "1/s", CHU)

    normal_secretion: float = _rate(0.815, "Secretion by a myocyte", "molecules/s", CALIBRATED)
    normal_v121_share: float = _share(0.08, "VEGF121 share, myocytes", UNCHECKED)
    tumour_secretion: float = _rate(0.56, "Secretion by a tumour cell", "molecules/s", UNCHECKED)
    tumour_v121_share: float = _share(0.5, "VEGF121 share, tumour cells", TUMOUR_MODEL)
    degradation: float = _rate(1.93e-4, "VEGF degradation in tissue", "1/s", CHU)
    normal_vegf_permeability: float = _rate(4e-8, "Normal wall, to VEGF", "cm/s", CHU)
    tumour_vegf_permeability: float = _rate(4e-7, "Tumour wall, to VEGF", "cm/s", STEFANINI_2008)
    normal_antibody_permeability: float = _rate(3e-8, "Normal wall, to antibody", "cm/s", UNCHECKED)
    tumour_antibody_permeability: float = _rate(3e-7, "Tumour wall, to antibody", "cm/s", UNCHECKED)
    normal_lymph: float = _rate(1 / 30, "Lymph flow, normal tissue", "cm³/s", CHU)
    tumour_lymph: float = setting(
        0.0, "Lymph flow, tumour", UNCHECKED, minimum=0, maximum=1, unit="cm³/s"
    )
    vegf_clearance: float = _rate(1.08e-3, "VEGF clearance from blood", "1/s", CHU)
    antibody_clearance: float = _rate(3.82e-7, "Antibody clearance", "1/s", STEFANINI_2010)
    body_kg: float = setting(70.0, "Body mass", UNCHECKED, minimum=0.01, maximum=500, unit="kg")
    antibody_kda: float = setting(
        150.0, "Antibody mass", UNCHECKED, minimum=1, maximum=2000, unit="kDa"
    )
