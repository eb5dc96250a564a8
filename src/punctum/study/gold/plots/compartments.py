"""The density of each label in each compartment, and its count against the outline's area."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.study.gold.analysis import subject_of
from punctum.study.style import ink, plain

SPREAD = 0.15


def draw_densities(figure: Figure, images: pd.DataFrame, measure: str, unit: str) -> None:
    """Draw a dot for each image, and a bold one for each animal, in its group's colour."""
    axes, names = figure.add_subplot(), []
    groups = list(dict.fromkeys(images["group"]))
    has_animals = bool((images["animal"] != "").all())
    subjects = images.groupby(["label", "compartment"], sort=False)
    for place, (subject, rows) in enumerate(subjects):
        names.append(textwrap.fill(subject_of(*subject), 14))
        for group, own in rows.groupby("group", sort=False):
            number = groups.index(group)
            centre = place + 0.8 * ((number + 0.5) / len(groups) - 0.5)
            layers = [(own[measure], 2.5, 0.3)] if has_animals else []
            bold = own.groupby("animal")[measure].mean() if has_animals else own[measure]
            for values, size, alpha in [*layers, (bold, 4.5, 0.9)]:
                spread = np.linspace(-SPREAD, SPREAD, len(values) + 2)[1:-1] / len(groups)
                style = f"oC{number % 10}"
                (dots,) = axes.plot(centre + spread, values, style, ms=size, mew=0, alpha=alpha)
            if place == 0 and len(groups) > 1:
                dots.set_label(plain(group or "no group"))
    axes.axhline(0, color=ink(), linewidth=0.6)
    axes.set_xticks(range(len(names)), names, rotation=90 * (len(names) > 4), parse_math=False)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.set_ylabel(f"{measure.replace('_', ' ').capitalize()} (per {unit})")
    axes.set_xlabel("Dots: animals. Faint dots: images." if has_animals else "Dots: images.")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize="small")


def draw_count_against_area(figure: Figure, outlines: pd.DataFrame, unit: str) -> None:
    """Draw a dot for each outline and label."""
    axes = figure.add_subplot()
    for subject, own in outlines.groupby(["label", "compartment"], sort=False):
        axes.plot(own["area"], own["particles"], "o", ms=3.5, label=plain(subject_of(*subject)))
    axes.set(xlabel=f"Area of the outline ({unit})", ylabel="Particles")
    axes.set_xlim(left=0)
    axes.legend(fontsize="small")
