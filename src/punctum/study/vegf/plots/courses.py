"""Time courses of the VEGF model, with any number of scenarios overlaid."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from punctum.study.legends import legend_below
from punctum.study.output import PAGE_MM, Plot
from punctum.study.style import colour, ink
from punctum.study.vegf.names import curve_names
from punctum.study.vegf.text import treatment
from punctum.vegf.reactions import SURFACES
from punctum.vegf.results import Simulation
from punctum.vegf.settings import CELL_TYPES, COMPARTMENTS, RECEPTORS

LEAD_IN = 0.12
"""The steady state is drawn before day 0, for this share of the time simulated."""
HEIGHT_MM, KEY_ROW_MM, KEYS_IN_ROW = 58, 4, 3
LABEL_LETTERS, LETTERS_IN_ROW = 45, 90
RECEPTOR_LINES: dict[str, Literal["--", "-"]] = {"vegfr1": "--", "vegfr2": "-"}
FOLD_LABEL = "Free VEGF (fold change)"


class Curve(NamedTuple):
    """One line: ``number`` is its scenario's place in the overlay."""

    number: int
    days: NDArray[np.float64]
    values: NDArray[np.float64]
    receptor: str


Curves = dict[str, list[Curve]]
"""The lines of each axes, by its title."""


def free_vegf_plot(simulations: Sequence[Simulation]) -> Plot:
    """Show free VEGF against time in each compartment."""
    caption = "Simulated free VEGF (unbound VEGF121 and VEGF165) in each compartment."
    words = "Free VEGF before and after anti-VEGF", caption, "Free VEGF (pM)"
    return _plot(simulations, free_vegf_curves, _draw, *words, folded=False)


def fold_plot(simulations: Sequence[Simulation]) -> Plot:
    """Show free VEGF over its level before treatment."""
    caption = "Simulated free VEGF over its level before treatment, which the dotted line marks."
    return _plot(
        simulations, fold_curves, _draw_folds, "Fold change in free VEGF", caption, FOLD_LABEL
    )


def occupancy_plot(simulations: Sequence[Simulation]) -> Plot:
    """Show the share of receptors that hold VEGF, on each cell type's tissue face."""
    caption = (
        "The simulated share of VEGFR1 (dashed) and VEGFR2 (solid) that holds VEGF, on the face "
        "of each cell type that is towards the tissue."
    )
    words = "Receptors that hold VEGF", caption, "Receptors holding VEGF (%)"
    return _plot(simulations, occupancy_curves, _draw_occupancy, *words)


def free_vegf_curves(simulations: Sequence[Simulation]) -> Curves:
    """Return the lines of `free_vegf_plot`."""
    return _by_compartment(simulations, Simulation.free_vegf)


def fold_curves(simulations: Sequence[Simulation]) -> Curves:
    """Return the lines of `fold_plot`."""
    return _by_compartment(simulations, Simulation.fold)


def occupancy_curves(simulations: Sequence[Simulation]) -> Curves:
    """Return the lines of `occupancy_plot`."""
    present = {cell_type for s in simulations for cell_type in s.scenario.cells}
    return {
        CELL_TYPES[surface.cell_type]: [
            _curve(number, s, s.occupancy[column], receptor)
            for number, s in enumerate(simulations)
            for receptor in RECEPTORS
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
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    row[0].set_ylabel(y_label)
    if len(row) % 2:
        row[len(row) // 2].set_xlabel(x_label)
    else:
        for axes in row:
            axes.set_xlabel(textwrap.fill(x_label, LABEL_LETTERS))
    return dict(zip(titles, row, strict=True))


def _by_compartment(
    simulations: Sequence[Simulation], values_of: Callable[[Simulation, str], ArrayLike]
) -> Curves:
    present = max((simulation.compartments for simulation in simulations), key=len)
    return {
        COMPARTMENTS[name]: [_curve(n, s, values_of(s, name)) for n, s in enumerate(simulations)]
        for name in present
    }


def _curve(number: int, simulation: Simulation, values: ArrayLike, receptor: str = "") -> Curve:
    values = np.asarray(values)
    days = np.append(-LEAD_IN * simulation.scenario.days, simulation.days)
    return Curve(number, days, np.append(values[0], values), receptor)


def _plot(
    simulations: Sequence[Simulation],
    curves_of: Callable[[Sequence[Simulation]], Curves],
    draw: Callable[[Figure, Curves, str, Sequence[str]], object],
    title: str,
    caption: str,
    label: str,
    folded: bool = True,
) -> Plot:
    """The curves are worked out only when drawn, since a slider makes many plots and shows one."""
    names = curve_names([simulation.scenario for simulation in simulations])
    given: dict[str, list[str]] = {}
    for name, simulation in zip(names, simulations, strict=True):
        given.setdefault(treatment(simulation.scenario), []).append(f"'{name}'")
    treatments = [f"{words} in {' and '.join(own)}" for words, own in given.items()]
    told = "; ".join(treatments if len(given) > 1 else given)
    caption += f" Lines start at the steady state. Treatment from day 0: {told}."
    keys_in_row = max(min(LETTERS_IN_ROW // max(1, *map(len, names)), KEYS_IN_ROW), 1)
    if len(names) > 1:
        caption += " Each colour is a scenario. The first is drawn wider, to show under the others."
    return Plot(
        title,
        caption,
        lambda figure: draw(figure, curves_of(simulations), label, names),
        lambda: _table(curves_of(simulations), label, names),
        folded,
        PAGE_MM,
        HEIGHT_MM + KEY_ROW_MM * (len(names) // keys_in_row),
    )


def _table(curves: Curves, label: str, names: Sequence[str]) -> pd.DataFrame:
    lines = [
        pd.DataFrame(
            {"panel": title, "scenario": names[curve.number]}
            | ({"receptor": RECEPTORS[curve.receptor]} if curve.receptor else {})
            | {"Day": curve.days, label: curve.values}
        )
        for title, group in curves.items()
        for curve in group
    ]
    return pd.concat(lines, ignore_index=True)


def _draw(
    figure: Figure,
    curves: Curves,
    label: str,
    names: Sequence[str],
    further_keys: Mapping[str, Artist] | None = None,
) -> list[Axes]:
    row = side_by_side(figure, {title: title for title in curves}, "Day", label)
    for title, axes in row.items():
        for number, days, values, receptor in curves[title]:
            style, width = RECEPTOR_LINES.get(receptor, "-"), 1.2 if number else 2.4
            axes.plot(days, values, style, color=colour(number), linewidth=width)
        # An unseen point holds the axis at zero, and leaves its top free to follow.
        (floor,) = axes.plot([0], [0], color=ink(), visible=False)
        floor.sticky_edges.y.append(0)
    keys = {name: Line2D([], [], color=colour(number)) for number, name in enumerate(names)}
    # A lone curve needs no key.
    if shown := {**(keys if len(names) > 1 else {}), **(further_keys or {})}:
        legend_below(figure, shown, LETTERS_IN_ROW)
    return list(row.values())


def _draw_folds(figure: Figure, curves: Curves, label: str, names: Sequence[str]) -> None:
    for axes in _draw(figure, curves, label, names):
        axes.axhline(1, color=ink(), linewidth=0.6, linestyle=":")


def _draw_occupancy(figure: Figure, curves: Curves, label: str, names: Sequence[str]) -> None:
    styles = {
        RECEPTORS[receptor]: Line2D([], [], color=ink(), linestyle=style)
        for receptor, style in RECEPTOR_LINES.items()
    }
    for axes in _draw(figure, curves, label, names, styles):
        axes.set_ylim(0, 100)
