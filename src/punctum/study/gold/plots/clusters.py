"""The choice of the cluster length, and the sizes of the clusters that it gives."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from punctum.base.text import count_of
from punctum.base.units import length_unit
from punctum.gold.clusters import Clusters
from punctum.gold.scaling import cluster_counts
from punctum.spatial.window import Window
from punctum.study.legends import keys_of, legend_below
from punctum.study.output import Plot
from punctum.study.style import colour, ink

LENGTH_LINE = "chosen-length"
"""The gid of the vertical line at L."""
MAX_BARS = 40


def cluster_counts_plot(clusters: Clusters, window: Window, pixel_size_nm: float | None) -> Plot:
    """Show N_C against L, in nm if the pixel size is known, beside random placement."""
    factor, unit = length_unit(pixel_size_nm)

    def counts() -> pd.DataFrame:
        table = cluster_counts(clusters, window)
        table["length"] *= factor
        return table.rename(columns={"length": f"length_{unit}"})

    return Plot(
        "The choice of the cluster length",
        f"The number of clusters, singletons included, that {clusters.tree.n_points:,} particles "
        "form when those no further apart than L are joined. Broken lines are the numbers expected "
        "at random: in the whole region, and in a smaller area or with fewer points, as fitted to "
        "the short and the long distances. The vertical line is the L that was used.",
        lambda figure: _draw_counts(figure, counts(), clusters.length * factor, unit),
        counts,
        folded=True,
        height_mm=75,
    )


def cluster_sizes_plot(clusters: Clusters, pixel_size_nm: float | None) -> Plot:
    """Show how many clusters there are of each size, singletons included."""
    factor, unit = length_unit(pixel_size_nm)
    largest = int(clusters.sizes.max(initial=1))
    width = -(-largest // MAX_BARS)
    counts, edges = np.histogram(clusters.sizes, np.arange(0, largest + width, width) + 0.5)
    first = np.arange(len(counts)) * width + 1
    bars = pd.DataFrame({"size_from": first, "size_to": first + width - 1, "clusters": counts})
    return Plot(
        "Cluster sizes",
        f"How many clusters hold each number of particles, for "
        f"{count_of(clusters.tree.n_points, 'particle')} joined up to L = "
        f"{clusters.length * factor:.3g} {unit}. A size of 1 is a particle that lies alone.",
        partial(_draw_sizes, counts=counts, edges=edges),
        lambda: bars,
    )


def _draw_counts(figure: Figure, table: pd.DataFrame, chosen: float, unit: str) -> None:
    lengths, observed = table[f"length_{unit}"].to_numpy(), table["observed"]
    axes = figure.add_subplot()
    axes.plot(
        lengths, observed, color=colour(0), drawstyle="steps-post", zorder=3, label="Observed"
    )
    for column, shade, style, label in (
        ("random", ink(), "--", "Random"),
        ("smaller_area", colour(4), ":", "Random, smaller area"),
        ("fewer_points", colour(2), "-.", "Random, fewer points"),
    ):
        if table[column].notna().any():
            axes.plot(lengths, table[column], color=shade, linestyle=style, label=label)
    axes.axvline(chosen, color=colour(1), gid=LENGTH_LINE, label=f"L = {chosen:.4g} {unit}")
    axes.set(xlabel=f"Length L ({unit})", ylabel="Clusters, with singletons")
    axes.set(xlim=(0, lengths[-1]), ylim=(0, 1.05 * max(observed.max(), 1)))
    legend_below(figure, keys_of(axes))


def _draw_sizes(figure: Figure, counts: NDArray[np.int64], edges: NDArray[np.float64]) -> None:
    axes = figure.add_subplot()
    axes.stairs(counts, edges, fill=True, color=colour(0))
    width = edges[1] - edges[0]
    steps = f" (in steps of {width:g})" if width > 1 else ""
    axes.set(xlabel=f"Particles in the cluster{steps}", ylabel="Clusters")
    axes.set_ylim(0, 1.05 * max(counts.max(), 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
