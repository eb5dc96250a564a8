"""The images of a study that has no groups to compare."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.base.text import count_of
from punctum.study.gold.measures import MEASURES
from punctum.study.group_plot import panel_grid
from punctum.study.measures import compared_labels
from punctum.study.output import PAGE_MM, Plot
from punctum.study.style import colour, ink


def images_plot(images: pd.DataFrame) -> Plot:
    """Show each image's density, and its clustering beside that of random placement.

    Each image has its own L, so its clusters are set against chance and not against the others'.
    """
    (density, label), *_ = compared_labels(images, MEASURES).items()
    shown = images[["image", density, "clustered_share", "random_clustered_share"]]
    return Plot(
        "Density and clustering in each image",
        f"Each filled dot is one of {count_of(len(images), 'micrograph')}, in the order of the "
        "table. Left: particles per area, with the median as a line. Right: the share of particles "
        "in clusters at the image's own length L, and as an open dot the share that as many "
        "particles would give at random.",
        partial(_draw, images=shown, density=density, label=label),
        lambda: shown,
        width_mm=PAGE_MM,
    )


def _draw(figure: Figure, images: pd.DataFrame, density: str, label: str) -> None:
    places = np.arange(len(images)) + 1
    left, right = panel_grid(figure, 2, 1.3)
    for axes, column, name in (
        (left, density, label),
        (right, "clustered_share", "Clustered share"),
    ):
        axes.plot(places, images[column].to_numpy(float), "o", color=colour(0), markersize=5)
        axes.set(xlabel="Image", ylabel=name, xlim=(0.5, len(images) + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    if images[density].notna().any():
        left.axhline(images[density].median(), color=ink(), linewidth=1)
    left.set_ylim(bottom=0)
    random = images["random_clustered_share"].to_numpy(float)
    right.plot(places, random, "o", color=ink(), fillstyle="none", markersize=5)
    right.set_ylim(-0.03, 1.03)
