"""Time courses of the VEGF model, with any number of scenarios overlaid."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from punctum.study.style import ink, plain
from punctum.vegf.reactions import SURFACES
from punctum.vegf.results import Simulation
from punctum.vegf.settings import CELL_TYPES, COMPARTMENTS, RECEPTORS

LEAD_IN = 0.12
"""The steady state is drawn before day 0, for this share of the time simulated."""
LONGEST_NAME = 30
RECEPTOR_LINES: dict[str, Literal["--", "-"]] = {"vegfr1": "--", "vegfr2": "-"}


class Curve(NamedTuple):
    """One line: ``number`` is its scenario's place in the overlay."""

    number: int
    days: NDArray[np.float64]
    values: NDArray[np.float64]
    style: str


Curves = dict[str, list[Curve]]
"""The lines of each axes, by its title."""


def draw_free_vegf(figure: Figure, simulations: Sequence[Simulation]) -> None:
    """Draw free VEGF against time in each compartment."""
    _draw(figure, free_vegf_curves(simulations), "Free VEGF (pM)")
    add_legend(figure, _scenario_keys(simulations))


def draw_fold_change(figure: Figure, simulations: Sequence[Simulation]) -> None:
    """Draw free VEGF over its level before treatment."""
    for axes in _draw(figure, fold_curves(simulations), "Free VEGF, fold change"):
        axes.axhline(1, color=ink(), linewidth=0.6, linestyle=":")
    add_legend(figure, _scenario_keys(simulations))


def draw_occupancy(figure: Figure, simulations: Sequence[Simulation]) -> None:
    """Draw the share of receptors that hold VEGF, on each cell type's tissue face."""
    for axes in _draw(figure, occupancy_curves(simulations), "Holding VEGF (%)"):
        axes.set_ylim(0, 100)
    styles = {
        RECEPTORS[receptor]: Line2D([], [], color=ink(), linestyle=style)
        for receptor, style in RECEPTOR_LINES.items()
    }
    add_legend(figure, _scenario_keys(simulations) | styles)


def free_vegf_curves(simulations: Sequence[Simulation]) -> Curves:
    """Return the lines of `draw_free_vegf`."""
    return _by_compartment(simulations, Simulation.free_vegf)


def fold_curves(simulations: Sequence[Simulation]) -> Curves:
    """Return the lines of `draw_fold_change`."""
    return _by_compartment(simulations, Simulation.fold)


def occupancy_curves(simulations: Sequence[Simulation]) -> Curves:
    """Return the lines of `draw_occupancy`."""
    present = {cell_type for s in simulations for cell_type in s.scenario.cells}
    return {
        CELL_TYPES[surface.cell_type].replace(" ", "\n"): [
            _curve(number, s, s.occupancy[column], style)
            for number, s in enumerate(simulations)
            for receptor, style in RECEPTOR_LINES.items()
            if (column := f"{surface.name}_{receptor}_bound_percent") in s.occupancy
        ]
        for surface in SURFACES
        if surface.cell_type in present and surface.fluid == surface.tissue
    }


def move_curves(figure: Figure, curves: Curves) -> None:
    """Give new values to the lines of a figure, which is far quicker than drawing it afresh."""
    for axes, group in zip(figure.axes, curves.values(), strict=True):
        for line, curve in zip(axes.lines, group, strict=False):
            line.set_data(curve.days, curve.values)
        axes.relim()
        axes.autoscale_view()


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


def _by_compartment(
    simulations: Sequence[Simulation], values_of: Callable[[Simulation, str], ArrayLike]
) -> Curves:
    present = max((simulation.compartments for simulation in simulations), key=len)
    return {
        COMPARTMENTS[name]: [_curve(n, s, values_of(s, name)) for n, s in enumerate(simulations)]
        for name in present
    }


def _curve(number: int, simulation: Simulation, values: ArrayLike, style: str = "-") -> Curve:
    values = np.asarray(values)
    days = np.append(-LEAD_IN * simulation.scenario.days, simulation.days)
    return Curve(number, days, np.append(values[0], values), style)


def _draw(figure: Figure, curves: Curves, label: str) -> list[Axes]:
    row = side_by_side(figure, {title: title for title in curves}, "Day", label)
    for title, axes in row.items():
        for number, days, values, style in curves[title]:
            # The first is the reference, and must show even where the others lie on it.
            axes.plot(days, values, style, color=f"C{number}", linewidth=1.2 if number else 2.4)
        # An unseen point holds the axis at zero, and leaves its top free to follow.
        (floor,) = axes.plot([0], [0], visible=False)
        floor.sticky_edges.y.append(0)
    return list(row.values())


def _scenario_keys(simulations: Sequence[Simulation]) -> dict[str, Artist]:
    return {s.scenario.name: Line2D([], [], color=f"C{i}") for i, s in enumerate(simulations)}
