"""Legends that stand clear of the data."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure

LINE_CHARACTERS = 24


def legend_above(figure: Figure, columns: int, axes: Axes | None = None) -> None:
    """Put the legend of ``axes``, or of the first, over the figure. Long names get two columns."""
    handles, labels = (axes or figure.axes[0]).get_legend_handles_labels()
    if max(map(len, labels), default=0) * columns > 2 * LINE_CHARACTERS:
        columns = min(columns, 2)
    figure.legend(
        handles,
        [textwrap.fill(label, LINE_CHARACTERS) for label in labels],
        loc="outside upper center",
        ncols=columns,
        fontsize="small",
        frameon=False,
        handlelength=1.6,
        columnspacing=1.2,
        handletextpad=0.5,
    )
