"""Figures 7 to 10 of Güven et al.: groups of images that share their domains."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import shapely
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.base.units import length_unit
from punctum.gold.domains.regrouping import TABLE_1_COLUMNS, Regrouping
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.domains import text
from punctum.study.gold.domains.plots.fit import (
    TYPES_TEXT,
    as_percent,
    draw_counts,
    name_panel,
)
from punctum.study.gold.domains.plots.scales import use_log_scale
from punctum.study.legends import keys_of, legend_below
from punctum.study.output import PAGE_MM, Plot
from punctum.study.style import COLOURS, colour, ink

AXIS_LABELS = {
    "f_s_percent": "Free (%)",
    "p_succ_h_percent": "In one H\ndomain (%)",
    "p_succ_l_percent": "In one L\ndomain (%)",
    "n_d_h": "H domains",
    "n_d_l": "L domains",
}
PANELS = [
    ("f_s_percent", "p_succ_h_percent"),
    ("p_succ_l_percent", "p_succ_h_percent"),
    ("n_d_h", "p_succ_h_percent"),
    ("n_d_l", "p_succ_l_percent"),
]
MARKERS = "osD"
"""They tell groups apart once the colours have run out."""
ROW_MM = 55
MOST_VECTOR_DOTS = 2000


def parameters_plot(groups: Regrouping, names: Sequence[str], area: str, said: str) -> Plot:
    """Show the parameters of each named image, and of its group."""
    fitted = pd.DataFrame([fit.parameters for fit in (*groups.own_fits, *groups.fits)])
    numbers = np.arange(len(groups.fits))
    data = pd.DataFrame(
        {
            "mark": ["small"] * len(names) + ["large"] * len(numbers),
            "group": np.concatenate([groups.labels, numbers]) + 1,
            "image": [*names, *[""] * len(numbers)],
        }
    )
    for name, (column, factor) in TABLE_1_COLUMNS.items():
        data[column] = fitted[name] if factor == 1 else as_percent(fitted[name])
    caption = (
        f"Small marks are the two-type fits of single images (n = {len(names)}), and large ones "
        f"those of their numbered groups. Percentages are of all particles, numbers of domains are "
        f"for {area}, and no value is corrected for the errors of clustering. {TYPES_TEXT} "
        f"{said} {text.counterpart('Figure 7')}"
    )
    draw, title = partial(_draw_parameters, data=data), "The domains of groups of similar images"
    return Plot(title, caption, draw, data.copy, width_mm=PAGE_MM, height_mm=120)


def _draw_parameters(figure: Figure, data: pd.DataFrame) -> None:
    for axes, (x, y) in zip(figure.subplots(2, 2).flat, PANELS, strict=True):
        for index, (number, own) in enumerate(data.groupby("group")):
            shade, marker = colour(index), MARKERS[index // len(COLOURS)]
            small, large = own[own["mark"] == "small"], own[own["mark"] == "large"]
            axes.plot(small[x], small[y], marker, color=shade, ms=4.5, mew=0, alpha=0.7)
            look = {"color": shade, "mec": ink(), "ms": 9, "zorder": 3, "label": f"Group {number}"}
            axes.plot(large[x], large[y], marker, **look)
        axes.set(xlabel=AXIS_LABELS[x].replace("\n", " "), ylabel=AXIS_LABELS[y])
        axes.xaxis.set_major_locator(MaxNLocator(3))
        use_log_scale(axes, "y" if x == "f_s_percent" else "xy")
    legend_below(figure, keys_of(axes))


def examples_plot(examples: Sequence[tuple[int, GoldResult, pd.DataFrame]]) -> Plot:
    """Show an image of each numbered group, beside its counts under its own and the group's fit."""
    unit = length_unit(examples[0][1].pixel_size_nm)[1]
    parts = [
        marks.assign(group=number, image=result.name)
        for number, result, counts in examples
        for marks in (counts.assign(mark="counts"), *_map_marks(result))
    ]
    data = pd.concat(parts, ignore_index=True).set_index(["group", "image", "mark"]).reset_index()
    numbers = " and ".join(str(number) for number, *_ in examples)
    each = "; ".join(
        f"{result.name}, {len(result.particles):,} particles at L = {text.lengths([result])}"
        for _, result, _ in examples
    )
    caption = (
        "Left, the particles of the image that its group's model fits with the median Δ, with the "
        "outlines of its region and clusters. Right, its particles in clusters of each size "
        f"(bars), under its own two-type fit and under its group's. Images: {each}. A longer L "
        f"gives larger clusters. {text.counterpart('Figures 8 to 10')}"
    )
    title = f"Typical images of groups {numbers}"
    if len(examples) == 1:
        title = f"A typical image of group {numbers}"
    draw, height = partial(_draw_examples, data=data, unit=unit), ROW_MM * len(examples) + 8
    return Plot(title, caption, draw, data.copy, folded=True, width_mm=PAGE_MM, height_mm=height)


def _map_marks(result: GoldResult) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the particles, and the corners of the outlines of the region and the clusters."""
    factor, unit = length_unit(result.pixel_size_nm)
    columns = [f"x_{unit}", f"y_{unit}"]
    shapes = np.array([result.window.geometry, *result.clustered["geometry"]])
    rings = shapely.get_rings(shapely.get_parts(shapes))
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    points = pd.DataFrame(result.particles[["x", "y"]].to_numpy() * factor, columns=columns)
    outlines = pd.DataFrame(corners * factor, columns=columns)
    return points.assign(mark="particle"), outlines.assign(mark="outline", outline=ring)


def _draw_examples(figure: Figure, data: pd.DataFrame, unit: str) -> None:
    rows = figure.subplots(data["group"].nunique(), 2, width_ratios=[2, 3], squeeze=False)
    for (places, counts), (number, own) in zip(rows, data.groupby("group"), strict=True):
        marks, xy = dict(list(own.groupby("mark"))), [f"x_{unit}", f"y_{unit}"]
        lines = [ring.to_numpy() for _, ring in marks["outline"].groupby("outline")[xy]]
        places.add_collection(LineCollection(lines, colors=ink(), linewidths=0.3))
        x, y = marks["particle"][xy].to_numpy().T
        shade = colour(own["group"].iloc[0] - 1)
        places.plot(x, y, ".", ms=3, mew=0, color=shade, rasterized=len(x) > MOST_VECTOR_DOTS)
        places.set(aspect="equal", ylabel=f"y ({unit})")
        places.locator_params(nbins=3)
        places.invert_yaxis()
        name_panel(places, f"Group {number}")
        draw_counts(counts, marks["counts"])
        counts.set_ylabel("Particles")
    places.set_xlabel(f"x ({unit})")
    counts.set_xlabel("Cluster size")
    legend_below(figure, keys_of(counts))
