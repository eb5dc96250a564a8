"""Whether there are domains, and how strong they are, in every image of a study at once."""

import textwrap
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.base.text import count_of
from punctum.gold.domains.quantities import GAIN
from punctum.study.gold.domains.plots.fit import use_log_scale
from punctum.study.legends import keys_of, legend_below
from punctum.study.output import Plot
from punctum.study.style import colour, ink, plain

LOW, HIGH = f"{GAIN}_low", f"{GAIN}_high"
GROUP_WIDTH = 0.7
MARKS = {"Domains": ("o", "full"), "At least": (">", "full"), "No domains": ("o", "none")}
NAME_CHARACTERS = 18
GROUP_MM = 11


def gains_plot(images: pd.DataFrame, groups: Sequence[str]) -> Plot:
    """``images`` has each fitted one's name, group, ``types_needed`` and encounter gain."""
    data = images[["image", "group", "types_needed", GAIN, LOW, HIGH]]
    tallies = [
        f"{(own > 0).sum()} of {count_of(len(own), 'image')}"
        + (f" in {group or 'no group'}" if len(groups) > 1 else "")
        for group, own in data.groupby("group", sort=False)["types_needed"]
    ]
    caption = (
        "Each mark is an image. The encounter gain is how many times more often two particles "
        "meet, with the fitted domains, than if evenly spread. Lines are 95% bootstrap intervals, "
        "and a triangle is a lower bound. An open circle at 1 is an image whose clusters random "
        f"placement explains (p > 0.05). With domains: {'; '.join(tallies)}."
    )
    is_known = data[[GAIN, LOW]].notna().any(axis="columns")
    if unknown := int((~is_known).sum()):
        caption += f" Not drawn, as the gain is not determined: {count_of(unknown, 'image')}."
    data = data[is_known]
    draw = partial(_draw, data=data, groups=groups)
    title, height = "Domains in each image, and their strength", 20 + GROUP_MM * len(groups)
    return Plot(title, caption, draw, data.copy, height_mm=max(height, 65))


def _draw(figure: Figure, data: pd.DataFrame, groups: Sequence[str]) -> None:
    axes = figure.add_subplot()
    axes.axvline(1, color=ink(), linestyle=":", linewidth=0.8)
    marks = np.select(
        [data["types_needed"] == 0, data[GAIN].isna()], ["No domains", "At least"], "Domains"
    )
    shown = data.assign(mark=marks, gain=data[GAIN].fillna(data[LOW])).sort_values("gain")
    for place, group in enumerate(groups):
        own = shown[shown["group"] == group]
        places = place + GROUP_WIDTH * ((np.arange(len(own)) + 0.5) / max(len(own), 1) - 0.5)
        axes.hlines(places, own[LOW], own[HIGH], colour(place), linewidth=0.7)
        for mark, (marker, fill) in MARKS.items():
            rows = (own["mark"] == mark).to_numpy()
            gains = own["gain"][rows]
            axes.plot(gains, places[rows], marker, fillstyle=fill, color=colour(place), ms=5)
    for mark, (marker, fill) in MARKS.items():
        axes.plot([], [], marker, fillstyle=fill, color=ink(), ms=5, label=mark)
    unnamed = "No group" if len(groups) > 1 else "Images"
    names = [plain(textwrap.fill(group or unnamed, NAME_CHARACTERS)) for group in groups]
    axes.set_yticks(range(len(groups)), names)
    axes.set(ylim=(len(groups) - 0.5, -0.5), xlabel="Encounter gain (fold)")
    axes.update_datalim([(2, 0)], updatey=False)
    use_log_scale(axes, "x")
    legend_below(figure, keys_of(axes))
