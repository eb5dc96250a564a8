"""The receptor levels of Weddell and Imoukhuede (2014), and a simulated population."""

import functools

import numpy as np

from punctum.base.errors import InputError
from punctum.vegf.scenario import CONTROL_TUMOUR_CELLS, Receptors, Scenario

PAPER = "Weddell and Imoukhuede 2014"

# VEGFR1 and VEGFR2 per cell, from the legends of the paper's Figures 7, 10 and 12.
ENDOTHELIUM = {
    "C57BL/6": {
        "geometric mean": (2100, 1540),
        "arithmetic mean": (2970, 2180),
        "median": (2050, 1510),
        "mode": (1820, 2860),
    },
    "BALB/c": {
        "geometric mean": (2700, 1900),
        "arithmetic mean": (3850, 2690),
        "median": (2650, 1800),
        "mode": (1700, 1200),
    },
    "HUVEC": {
        "geometric mean": (2530, 5260),
        "arithmetic mean": (3000, 6950),
        "median": (2500, 5350),
        "mode": (2720, 11_400),
    },
}
TUMOUR_ENDOTHELIUM = {
    "3-week": {
        "mixture": (18_550, 1950),
        "D1": (13_000, 1450),
        "D2": (69_500, 1100),
        "D3": (1200, 10_900),
    },
    "6-week": {"mixture": (1500, 1100), "D1": (600, 600), "D2": (1700, 2400), "D3": (12_250, 600)},
}
TUMOUR_CM3 = {"3-week": 0.62, "6-week": 1.45}
# The text gives one receptor of the commonest component. The other stays as in the control.
TUMOUR_CELLS = {"3-week": (1100, 2900), "6-week": (3150, 550)}

SIMULATED = "Simulated cells"
# The paper's text gives no mixture weights. These give its 3-week mixture's VEGFR1.
ASSUMED_WEIGHTS = (0.805, 0.115, 0.08)
COMPONENT_LOG_SD = 0.5


@functools.cache
def _from_paper() -> dict[str, Scenario]:
    scenarios = [Scenario(name="Control"), Scenario(name="Healthy", tumour_cm3=0)]
    for source, values in ENDOTHELIUM.items():
        for value, levels in values.items():
            cells = Receptors(*levels, origin=f"{source} {value}, {PAPER}")
            scenarios.append(Scenario(name=f"{source} {value}", normal_ec=cells))
    for age, values in TUMOUR_ENDOTHELIUM.items():
        for value, levels in values.items():
            cells = Receptors(*levels, origin=f"{age} {value}, {PAPER}")
            size = TUMOUR_CM3[age]
            scenarios.append(Scenario(name=f"{age} {value}", tumour_ec=cells, tumour_cm3=size))
    for age, levels in TUMOUR_CELLS.items():
        name = f"{age} tumour cells D1"
        cells = Receptors(*levels, origin=f"{name}, {PAPER}")
        scenarios.append(Scenario(name=name, tumour_cells=cells, tumour_cm3=TUMOUR_CM3[age]))
    return {scenario.name: scenario for scenario in scenarios}


def preset_names() -> list[str]:
    """List the presets.

    Returns
    -------
    list[str]
        The names that ``preset`` takes, starting with the control.
    """
    return [*_from_paper(), SIMULATED]


def preset(name: str) -> Scenario:
    """Return a scenario with receptor levels from Weddell and Imoukhuede (2014), or simulated ones.

    Parameters
    ----------
    name
        One of ``preset_names``. Case, spaces and punctuation do not matter.

    Returns
    -------
    Scenario
        The scenario, with the default treatment.

    Raises
    ------
    InputError
        If there is no such preset. The message lists them.
    """
    for known in preset_names():
        if _letters(known) == _letters(name):
            return simulated_cells() if known == SIMULATED else _from_paper()[known]
    raise InputError(f"There is no preset '{name}'. The presets are {', '.join(preset_names())}.")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def simulated_cells(n_cells: int = 100_000, seed: int = 0) -> Scenario:
    """Return a 3-week tumour in which every cell of each type has its own, simulated, levels.

    Normal endothelium is lognormal with the two C57BL/6 means. Tumour cells have that spread about
    the control's levels, and tumour endothelium mixes the paper's three components.

    Parameters
    ----------
    n_cells
        How many cells of each of the three types.
    seed
        The same seed repeats the result exactly.

    Returns
    -------
    Scenario
        The scenario. Its mixture's weights are assumed, since the paper's text gives none.
    """
    rng, control = np.random.default_rng(seed), CONTROL_TUMOUR_CELLS
    geometric, arithmetic = (
        np.array(ENDOTHELIUM["C57BL/6"][f"{kind} mean"]) for kind in ("geometric", "arithmetic")
    )
    log_sd = np.sqrt(2 * np.log(arithmetic / geometric))
    components = [TUMOUR_ENDOTHELIUM["3-week"][name] for name in ("D1", "D2", "D3")]

    def around(centres: np.ndarray, spread: np.ndarray | float) -> Receptors:
        vegfr1, vegfr2 = (centres * rng.lognormal(0, spread, (n_cells, 2))).T
        return Receptors(vegfr1, vegfr2, origin=f"simulated, seed {seed}")

    return Scenario(
        name=SIMULATED,
        tumour_cm3=TUMOUR_CM3["3-week"],
        normal_ec=around(geometric, log_sd),
        tumour_ec=around(rng.choice(components, n_cells, p=ASSUMED_WEIGHTS), COMPONENT_LOG_SD),
        tumour_cells=around(np.array([control.vegfr1, control.vegfr2]), log_sd),
    )
