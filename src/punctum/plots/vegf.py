"""Time courses of the VEGF model, with any number of scenarios overlaid."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from punctum.plots.style import ink, plain
from punctum.vegf.reactions import SURFACES
from punctum.vegf.results import Simulation
from punctum.vegf.settings import CELL_TYPES, COMPARTMENTS, RECEPTORS

LEAD_IN = 0.12
"""The steady state is drawn before day 0, for this share of the time simulated."""
LONGEST_NAME = 30
RECEPTOR_LINES: dict[str, Literal["--", "-"]] = {"vegfr1": "--", "vegfr2": "-"}


def draw_free_vegf(figure: Figure, simulations: Sequence[Simulation]) -> None:
    """Draw free VEGF against time in each compartment."""
    for name, axes in _compartments(figure, simulations, "Free VEGF (pM)").items():
        for number, simulation in enumerate(simulations):
            _course(axes, simulation, simulation.free_vegf(name), number)
        axes.set_ylim(bottom=0)
    add_legend(figure, _scenario_keys(simulations))


def draw_fold_change(figure: Figure, simulations: Sequence[Simulation]) -> None:
    """Draw free VEGF over its level before treatment."""
    for name, axes in _compartments(figure, simulations, "Free VEGF, fold change").items():
        axes.axhline(1, color=ink(), linewidth=0.6, linestyle=":")
        for number, simulation in enumerate(simulations):
            _course(axes, simulation, simulation.fold(name), number)
        axes.set_ylim(bottom=0)
    add_legend(figure, _scenario_keys(simulations))


def draw_occupancy(figure: Figure, simulations: Sequence[Simulation]) -> None:
    """Draw the share of receptors that hold VEGF, on each cell type's tissue face."""
    present = {cell_type for s in simulations for cell_type in s.scenario.cells}
    titles = {
        surface.name: CELL_TYPES[surface.cell_type].replace(" ", "\n")
        for surface in SURFACES
        if surface.cell_type in present and surface.fluid == surface.tissue
    }
    for name, axes in side_by_side(figure, titles, "Day", "Holding VEGF (%)").items():
        for number, simulation in enumerate(simulations):
            for receptor, style in RECEPTOR_LINES.items():
                percent = simulation.occupancy.get(f"{name}_{receptor}_bound_percent")
                if percent is not None:
                    _course(axes, simulation, percent, number, style)
        axes.set_ylim(0, 100)
    styles = {
        RECEPTORS[receptor]: Line2D([], [], color=ink(), linestyle=style)
        for receptor, style in RECEPTOR_LINES.items()
    }
    add_legend(figure, _scenario_keys(simulations) | styles)


def side_by_side(
    figure: Figure, titles: Mapping[str, str], x_label: str, y_label: str
) -> dict[str, Axes]:
    """Return a row of small titled axes, by the keys of ``titles``."""
    row = figure.subplots(1, len(titles), squeeze=False)[0]
    for axes, title in zip(row, titles.values(), strict=True):
        axes.set_title(title, fontsize="medium", y=1)
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    row[0].set_ylabel(y_label)
    row[len(row) // 2].set_xlabel(x_label)
    return dict(zip(titles, row, strict=True))


def add_legend(figure: Figure, keys: Mapping[str, Artist]) -> None:
    """Put a legend under the plots."""
    half = LONGEST_NAME // 2
    names = [n if len(n) <= LONGEST_NAME else f"{n[: half - 1]}…{n[-half:]}" for n in keys]
    figure.legend(
        keys.values(),
        map(plain, names),
        loc="outside lower center",
        ncols=2 if max(map(len, names)) > half else 3,
        frameon=False,
        fontsize="small",
        columnspacing=1,
    )


def _compartments(figure: Figure, simulations: Sequence[Simulation], label: str) -> dict[str, Axes]:
    present = max((simulation.compartments for simulation in simulations), key=len)
    return side_by_side(figure, {name: COMPARTMENTS[name] for name in present}, "Day", label)


def _course(
    axes: Axes, simulation: Simulation, values: ArrayLike, number: int, style: str = "-"
) -> None:
    values = np.asarray(values)
    days = np.append(-LEAD_IN * simulation.scenario.days, simulation.days)
    # The first is the reference, and must show even where the others lie on it.
    width = 1.2 if number else 2.4
    axes.plot(days, np.append(values[0], values), style, color=f"C{number}", linewidth=width)


def _scenario_keys(simulations: Sequence[Simulation]) -> dict[str, Artist]:
    return {s.scenario.name: Line2D([], [], color=f"C{i}") for i, s in enumerate(simulations)}
