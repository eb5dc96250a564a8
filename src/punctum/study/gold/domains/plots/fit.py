"""Domain fits: their counts, and the range of parameters that fit."""

import math
import textwrap
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.gold.domains.model import RANGE_NAMES, TYPE_SUFFIXES, Array
from punctum.gold.domains.sampler import ParameterSamples
from punctum.study.gold.domains.plots.scales import use_log_scale
from punctum.study.legends import keys_of, legend_below
from punctum.study.output import PAGE_MM, Plot
from punctum.study.style import colour, ink, plain

Look = tuple[str, str, str]
"""A series' name in a legend, its colour and its marker."""

# The first colours are left to the experimental groups.
MODELS: dict[str, Look] = {
    "random": ("Random", ink(), "x"),
    "one_type": ("One type", colour(4), "s"),
    "two_types": ("Two types", colour(5), "o"),
    "own_fit": ("Own fit", colour(5), "o"),
    "group_fit": ("Group's fit", colour(4), "s"),
}
TYPES: dict[str, Look] = {
    "single": ("One type", colour(4), "s"),
    "H": ("Type H", colour(3), "^"),
    "L": ("Type L", colour(5), "o"),
}
TYPE_OF_SUFFIX = {"": "single", "_h": "H", "_l": "L"}
TYPES_TEXT = "Of two types, H has the fewer domains and L the more."
MOST_SAMPLES_DRAWN = 2000
SMALLEST_PERCENT = 1e-3
PANELS_A_ROW, PANEL_MM = 3, 48
MARK_STEP = 0.22
TITLE_CHARACTERS = 28


def counts_plot(title: str, tables: Mapping[str, pd.DataFrame], said: str) -> Plot:
    """Show tables of counts side by side, without the models of any that has no domains."""
    data = pd.concat(tables, names=["images"]).reset_index(level=0).reset_index(drop=True)
    data = data.dropna(axis="columns", how="all")
    marks = "Crosses are the mean of random placements, clustered at the same L as the bars"
    if "one_type" in data:
        marks += ", and squares and circles the best fits with one and two types of domain"
    caption = f"Bars count the particles in clusters of each size. {marks}. {said}"
    plot = partial(Plot, title, caption, partial(_draw_counts, data=data), data.copy)
    if len(tables) == 1:
        return plot()
    return plot(width_mm=PAGE_MM, height_mm=PANEL_MM * math.ceil(len(tables) / PANELS_A_ROW) + 14)


def _draw_counts(figure: Figure, data: pd.DataFrame) -> None:
    each = list(data.groupby("images", sort=False))
    columns = min(len(each), PANELS_A_ROW)
    for number, (name, counts) in enumerate(each):
        axes = figure.add_subplot(math.ceil(len(each) / columns), columns, number + 1)
        draw_counts(axes, counts, upright=columns == 1)
        if len(each) > 1:
            name_panel(axes, str(name))
        if number % columns == 0:
            axes.set_ylabel("Particles")
        if number >= len(each) - columns:
            axes.set_xlabel("Cluster size")
    legend_below(figure, keys_of(axes))


def draw_counts(axes: Axes, counts: pd.DataFrame, upright: bool = True) -> None:
    """Draw the ``observed`` counts as bars, and any of the models' as marks over them."""
    places, models = np.arange(len(RANGE_NAMES)), [name for name in MODELS if name in counts]
    axes.bar(places, counts["observed"], color=ink(), alpha=0.25, lw=0, label="Observed")
    for number, model in enumerate(models):
        label, shade, marker = MODELS[model]
        shifted = places + MARK_STEP * (number - (len(models) - 1) / 2)
        axes.plot(shifted, counts[model], marker, ms=5, color=shade, label=label, clip_on=False)
    axes.set_xticks(places, RANGE_NAMES, fontsize="small", rotation=0 if upright else 60)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))


def ranges_plot(walk: ParameterSamples, area: str, subject: str) -> Plot:
    """Show the free share, and p_succ against N_D, of the models that the sampler visited."""
    steps = walk.samples.sample(min(len(walk.samples), MOST_SAMPLES_DRAWN), random_state=0)
    n_types = walk.fit.model.n_types
    data = pd.concat(
        pd.DataFrame(
            {
                "mark": mark,
                "type": TYPE_OF_SUFFIX[suffix],
                "free_percent": 100 * models["f_s"],
                "domains": models[f"n_d{suffix}"],
                "in_one_domain_percent": as_percent(models[f"p_succ{suffix}"]),
            }
        )
        for mark, models in (("dot", steps), ("star", pd.DataFrame([walk.fit.parameters])))
        for suffix in TYPE_SUFFIXES[n_types]
    )
    caption = (
        f"{len(steps):,} models for {subject}, drawn by Metropolis-Hastings sampling, each of "
        "which fits about as well as the best (line and stars). "
        "Left, their share of free particles. Right, the share of the particles in one domain "
        f"(drawn as at least {SMALLEST_PERCENT}%) against the number of domains in {area}. A long "
        "streak is a parameter that the counts cannot determine. Values are not corrected for the "
        "errors of clustering."
    )
    title = f"Models with {'two types' if n_types == 2 else 'one type'} of domain that fit"
    draw = partial(_draw_ranges, data=data, area=area)
    return Plot(title, f"{caption} {TYPES_TEXT}" if n_types == 2 else caption, draw, data.copy)


def _draw_ranges(figure: Figure, data: pd.DataFrame, area: str) -> None:
    free, domains = figure.subplots(1, 2, width_ratios=[2, 3])
    dots, stars = data[data["mark"] == "dot"], data[data["mark"] == "star"]
    for kind, own in dots.groupby("type", sort=False):
        label, shade, _ = TYPES[str(kind)]
        places = own["domains"], own["in_one_domain_percent"]
        domains.plot(*places, ".", ms=3, mew=0, color=shade, rasterized=True)
        domains.plot([], [], "o", ms=5, color=shade, label=label)
    free.hist(own["free_percent"], bins=25, histtype="stepfilled", color=colour(6))
    free.axvline(stars["free_percent"].iloc[0], color=ink(), linewidth=1)
    free.set(xlabel="Free (%)", ylabel="Models")
    domains.plot(stars["domains"], stars["in_one_domain_percent"], "*", ms=8, color=ink())
    domains.set(xlabel=f"Domains\nin {area}", ylabel="In one domain (%)")
    use_log_scale(domains, "xy")
    if len(stars) > 1:
        legend_below(figure, keys_of(domains))


def name_panel(axes: Axes, name: str) -> None:
    """Put a group's or an image's name over its panel, keeping the end of a long one."""
    if len(name) > 2 * TITLE_CHARACTERS:
        name = f"…{name[-2 * TITLE_CHARACTERS + 1 :]}"
    # A given height spares matplotlib a slow search for one.
    axes.set_title(plain(textwrap.fill(name, TITLE_CHARACTERS)), fontsize="small", y=1, pad=4)


def as_percent(share: "Array | pd.Series") -> Array:
    """Return percentages for a log axis, on which an empty type would otherwise have no place."""
    return np.maximum(100 * np.asarray(share), SMALLEST_PERCENT)
