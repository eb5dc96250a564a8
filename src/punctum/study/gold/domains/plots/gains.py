"""Whether there are domains, and how strong they are, in every image of a study at once."""

import textwrap
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.base.text import count_of
from punctum.gold.domains.quantities import GAIN
from punctum.study.gold.domains.plots.scales import use_log_scale
from punctum.study.legends import keys_of, legend_below
from punctum.study.output import Plot
from punctum.study.style import colour, ink, plain

LOW, HIGH = f"{GAIN}_low", f"{GAIN}_high"
GROUP_WIDTH = 0.7
MARKS = {
    "Domains": ("o", "full", "A filled circle is an estimate, on its 95% bootstrap interval."),
    "At least": (">", "full", "A filled triangle is a lower bound, with no upper one."),
    "Not determined": (
        ">",
        "none",
        "An open triangle is an image with domains whose gain the counts do not determine: it "
        "stands at 1, the least that a gain can be.",
    ),
    "No domains": (
        "o",
        "none",
        "An open circle at 1 is an image whose clusters random placement explains (p > 0.05).",
    ),
}
"""Each mark's shape, its fill and its sentence in the caption."""
NAME_CHARACTERS = 18
GROUP_MM = 11


def gains_plot(images: pd.DataFrame, groups: Sequence[str]) -> Plot:
    """``images`` has each one's name, group, verdict and encounter gain, if it was fitted."""
    columns = ["image", "group", "types_needed", "provisional", GAIN, LOW, HIGH]
    data = images.dropna(subset="types_needed")[columns]
    data["mark"] = np.select(
        [data["types_needed"] == 0, data[GAIN].notna(), data[LOW].notna()],
        ["No domains", "Domains", "At least"],
        "Not determined",
    )
    tallies = [
        f"{(own > 0).sum()} of {count_of(len(own), 'image')}"
        + (f" in {group or 'no group'}" if len(groups) > 1 else "")
        for group, own in data.groupby("group", sort=False)["types_needed"]
    ]
    sentences = [
        "Each mark is an image. The encounter gain is how many times more often two particles "
        "meet, with the fitted domains, than if evenly spread.",
        *(meaning for mark, (*_, meaning) in MARKS.items() if mark in set(data["mark"])),
        f"With domains: {'; '.join(tallies)}.",
    ]
    if (data["provisional"] != "").any():
        sentences.append(
            "A question mark is a provisional verdict: L is unstable, or a second type rests on "
            "errors of clustering that are poorly known."
        )
    if unfitted := len(images) - len(data):
        sentences.append(f"{count_of(unfitted, 'more image')} could not be fitted.")
    draw = partial(_draw, data=data, groups=groups)
    title, height = "Domains in each image, and their strength", 20 + GROUP_MM * len(groups)
    return Plot(title, " ".join(sentences), draw, data.copy, height_mm=max(height, 65))


def _draw(figure: Figure, data: pd.DataFrame, groups: Sequence[str]) -> None:
    axes = figure.add_subplot()
    axes.axvline(1, color=ink(), linestyle=":", linewidth=0.8)
    shown = data.assign(gain=data[GAIN].fillna(data[LOW]).fillna(1)).sort_values("gain")
    for place, group in enumerate(groups):
        own = shown[shown["group"] == group]
        places = place + GROUP_WIDTH * ((np.arange(len(own)) + 0.5) / max(len(own), 1) - 0.5)
        axes.hlines(places, own[LOW], own[HIGH], colour(place), linewidth=0.7)
        for mark, (marker, fill, _) in MARKS.items():
            rows = (own["mark"] == mark).to_numpy()
            gains = own["gain"][rows]
            axes.plot(gains, places[rows], marker, fillstyle=fill, color=colour(place), ms=5)
        doubted = (own["provisional"] != "").to_numpy()
        for spot in zip(own["gain"][doubted], places[doubted], strict=True):
            axes.annotate("?", spot, (4, 0), textcoords="offset points", color=ink(), va="center")
    for mark, (marker, fill, _) in MARKS.items():
        if mark in set(data["mark"]):
            axes.plot([], [], marker, fillstyle=fill, color=ink(), ms=5, label=mark)
    unnamed = "No group" if len(groups) > 1 else "Images"
    names = [plain(textwrap.fill(group or unnamed, NAME_CHARACTERS)) for group in groups]
    axes.set_yticks(range(len(groups)), names)
    axes.set(ylim=(len(groups) - 0.5, -0.5), xlabel="Encounter gain (fold)")
    axes.update_datalim([(2, 0)], updatey=False)
    use_log_scale(axes, "x")
    legend_below(figure, keys_of(axes))
