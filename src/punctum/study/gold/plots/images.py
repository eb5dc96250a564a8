"""The images of a study that has no groups to compare."""

import math
import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.study.style import ink


def draw_images(figure: Figure, images: pd.DataFrame, measures: Mapping[str, str]) -> None:
    """Draw each measure with a dot for each image, in the table's order, and their median."""
    columns = math.ceil(math.sqrt(len(measures)))
    for index, (measure, label) in enumerate(measures.items(), start=1):
        axes = figure.add_subplot(math.ceil(len(measures) / columns), columns, index)
        values = images[measure].to_numpy(float)
        axes.plot(np.arange(len(values)) + 1, values, "o", color="C0", markersize=3.5)
        if np.isfinite(values).any():
            axes.axhline(np.median(values[np.isfinite(values)]), color=ink(), linewidth=1)
        axes.set(xlabel="Image", ylabel=textwrap.fill(label, 18), xlim=(0.5, len(values) + 0.5))
        axes.update_datalim([(1, 0)])
        axes.autoscale_view(scalex=False)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
