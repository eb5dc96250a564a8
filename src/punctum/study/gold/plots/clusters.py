"""The choice of the cluster length, and the sizes of the clusters that it gives."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from punctum.base.units import length_unit
from punctum.gold.clusters import Clusters
from punctum.gold.scaling import cluster_counts
from punctum.spatial.window import Window
from punctum.study.style import ink

LENGTH_LINE = "chosen-length"
"""The gid of the vertical line at L."""
MAX_BARS = 40


def draw_cluster_counts(
    figure: Figure, clusters: Clusters, window: Window, pixel_size_nm: float | None = None
) -> None:
    """Draw N_C against L, in nm if the pixel size is known, beside random placement."""
    factor, unit = length_unit(pixel_size_nm)
    table = cluster_counts(clusters, window)
    lengths, chosen = table["length"].to_numpy() * factor, clusters.length * factor
    axes = figure.add_subplot()
    axes.plot(lengths, table["observed"], "C0", drawstyle="steps-post", zorder=3, label="Observed")
    for column, colour, style, label in (
        ("random", ink(), "--", "Random"),
        ("smaller_area", "C1", ":", "Random, smaller area"),
        ("fewer_points", "C2", ":", "Random, fewer points"),
    ):
        if table[column].notna().any():
            axes.plot(lengths, table[column], color=colour, linestyle=style, label=label)
    axes.axvline(chosen, color="C3", gid=LENGTH_LINE, label=f"L = {chosen:.4g} {unit}")
    axes.set(xlabel=f"Length L ({unit})", ylabel="Clusters, with singletons")
    axes.set(xlim=(0, lengths[-1]), ylim=(0, 1.05 * max(clusters.tree.n_points, 1)))
    axes.legend(loc="upper right", fontsize="small")


def draw_cluster_sizes(figure: Figure, clusters: Clusters) -> None:
    """Draw how many clusters there are of each size, singletons included."""
    largest = int(clusters.sizes.max(initial=1))
    width = -(-largest // MAX_BARS)
    counts, edges = np.histogram(clusters.sizes, np.arange(0, largest + width, width) + 0.5)
    axes = figure.add_subplot()
    axes.stairs(counts, edges, fill=True, color="C0")
    steps = f" (in steps of {width})" if width > 1 else ""
    axes.set(xlabel=f"Particles in the cluster{steps}", ylabel="Clusters")
    axes.set_ylim(0, 1.05 * max(counts.max(), 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
