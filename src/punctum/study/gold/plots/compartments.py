"""The density of each label in each compartment, and its count against the outline's area."""

import textwrap
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.base.text import count_of
from punctum.study.gold.analysis import subject_of
from punctum.study.legends import legend_below
from punctum.study.measures import UNIT_WORDS
from punctum.study.output import COLUMN_MM, PAGE_MM, Plot, heading
from punctum.study.style import colour, ink

SPREAD = 0.15
MOST_IN_A_COLUMN = 3


def densities_plot(images: pd.DataFrame, measure: str, unit: str) -> Plot:
    """Show the ``density`` or ``net_density`` of each label in each compartment."""
    dots = count_of(images["image"].nunique(), "micrograph")
    if (images["animal"] != "").all():
        animals = count_of(len(images[["group", "animal"]].drop_duplicates()), "animal")
        dots = f"{animals}, each the mean of its micrographs (faint dots; {dots} in all)"
    less = ", less the label's density in the background" if measure == "net_density" else ""
    shown = images[["image", "group", "animal", "label", "compartment", measure]]
    is_wide = len(images[["label", "compartment"]].drop_duplicates()) > MOST_IN_A_COLUMN
    return Plot(
        f"{heading(measure)} of each label in each compartment",
        f"Particles per {unit}{less}. The dots are from {dots}.",
        partial(_draw_densities, images=shown, measure=measure, unit=unit),
        lambda: shown.rename(columns={measure: f"{measure}_per_{_in_heading(unit)}"}),
        width_mm=PAGE_MM if is_wide else COLUMN_MM,
    )


def count_against_area_plot(outlines: pd.DataFrame, unit: str) -> Plot:
    """Show whether larger outlines hold more particles."""
    shown = outlines[["image", "outline", "label", "compartment", "area", "particles"]]
    return Plot(
        "Particles against the area of their outline",
        "Each dot is the count of one label in one outline, from "
        f"{count_of(outlines['image'].nunique(), 'micrograph')} of all groups together. "
        "Outlines of the background are not shown.",
        partial(_draw_count_against_area, outlines=shown, unit=unit),
        lambda: shown.rename(columns={"area": f"area_{_in_heading(unit)}"}),
        folded=True,
        height_mm=80,
    )


def _in_heading(unit: str) -> str:
    return next(ending for ending, words in UNIT_WORDS.items() if words == unit)


def _draw_densities(figure: Figure, images: pd.DataFrame, measure: str, unit: str) -> None:
    """Draw a dot for each image, and a bold one for each animal, in its group's colour."""
    axes, names, keys = figure.add_subplot(), [], {}
    groups = list(dict.fromkeys(images["group"]))
    has_animals = bool((images["animal"] != "").all())
    subjects = images.groupby(["label", "compartment"], sort=False)
    for place, (subject, rows) in enumerate(subjects):
        names.append(textwrap.fill(subject_of(*subject), 14))
        for group, own in rows.groupby("group", sort=False):
            number = groups.index(group)
            centre = place + 0.8 * ((number + 0.5) / len(groups) - 0.5)
            layers = [(own[measure], 3, 0.3)] if has_animals else []
            bold = own.groupby("animal")[measure].mean() if has_animals else own[measure]
            for values, size, alpha in [*layers, (bold, 6, 0.9)]:
                spread = np.linspace(-SPREAD, SPREAD, len(values) + 2)[1:-1] / len(groups)
                x, shade = centre + spread, colour(number)
                (dots,) = axes.plot(x, values, "o", color=shade, ms=size, mew=0, alpha=alpha)
            keys[group or "no group"] = dots
    axes.axhline(0, color=ink(), linewidth=0.6)
    axes.set_xticks(range(len(names)), names, rotation=90 * (len(names) > 7), parse_math=False)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.set_ylabel(f"{heading(measure)} (per {unit})")
    if len(keys) > 1:
        legend_below(figure, keys)


def _draw_count_against_area(figure: Figure, outlines: pd.DataFrame, unit: str) -> None:
    """Draw a dot for each outline and label."""
    axes, keys = figure.add_subplot(), {}
    for number, (subject, own) in enumerate(outlines.groupby(["label", "compartment"], sort=False)):
        (dots,) = axes.plot(own["area"], own["particles"], "o", ms=4, color=colour(number))
        keys[subject_of(*subject)] = dots
    axes.set(xlabel=f"Area of the outline ({unit})", ylabel="Particles")
    axes.set_xlim(left=0)
    legend_below(figure, keys)
