"""The sizes and the density of detected particles."""

from functools import cache, partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.base.text import count_of
from punctum.base.units import length_unit, physical_factor, with_units
from punctum.spatial.density import Heatmap
from punctum.study.gold.analysis import Particles
from punctum.study.legends import keys_of, legend_below
from punctum.study.output import Plot
from punctum.study.style import colour, ink

MOST_DATA_CELLS_A_SIDE = 100


def particle_sizes_plot(particles: pd.DataFrame, pixel_size_nm: float | None) -> Plot:
    """Show the measured diameters for each given size."""
    factor, unit = length_unit(pixel_size_nm)
    sizes = particles[["diameter_px", "measured_px"]].dropna() * factor
    sizes.columns = pd.Index([f"diameter_{unit}", f"measured_{unit}"])
    return Plot(
        "Measured particle diameters",
        f"The diameters of {count_of(len(sizes), 'particle')}, as the detector measured them. "
        "Dotted lines are the diameters that were given.",
        partial(_draw_sizes, sizes=sizes, unit=unit),
        lambda: sizes,
        folded=True,
    )


def heatmap_plot(result: Particles) -> Plot:
    """Show the density of particles with its colour scale. It is computed only when asked for."""
    heatmap, size = cache(result.heatmap), result.pixel_size_nm
    factor, unit = length_unit(size)
    return Plot(
        "Particle density",
        f"The density of {count_of(len(result.particles), 'particle')}, smoothed by a Gaussian "
        f"kernel with a standard deviation of {result.bandwidth * factor:.3g} {unit}.",
        lambda figure: _draw_heatmap(figure, heatmap(), size),
        lambda: _cells(heatmap(), size),
        folded=True,
    )


def density_unit(pixel_size_nm: float | None) -> tuple[float, str]:
    """Return the factor from particles per square pixel to the unit shown, and its name."""
    if pixel_size_nm is None:
        return 1.0, "particles per px²"
    return physical_factor(-2, pixel_size_nm), "particles per µm²"


def _draw_sizes(figure: Figure, sizes: pd.DataFrame, unit: str) -> None:
    axes = figure.subplots()
    edges = np.histogram_bin_edges(sizes[f"measured_{unit}"], 30)
    for number, (given, own) in enumerate(sizes.groupby(f"diameter_{unit}")[f"measured_{unit}"]):
        counts, label = np.histogram(own, edges)[0], f"{given:.3g} {unit} gold"
        axes.stairs(counts, edges, fill=True, alpha=0.8, color=colour(number), label=label)
        axes.axvline(given, color=ink(), linestyle=":", linewidth=1)
    axes.set(xlabel=f"Measured diameter ({unit})", ylabel="Particles")
    if len(sizes):
        legend_below(figure, keys_of(axes))


def _draw_heatmap(figure: Figure, heatmap: Heatmap, pixel_size_nm: float | None) -> None:
    factor, unit = length_unit(pixel_size_nm)
    per_area, label = density_unit(pixel_size_nm)
    top, left = (np.array(heatmap.origin) - heatmap.step / 2) * factor
    height, width = np.array(heatmap.density.shape) * heatmap.step * factor
    axes = figure.subplots()
    extent = (left, left + width, top + height, top)
    density = heatmap.density * per_area
    shown = axes.imshow(density, extent=extent, cmap="inferno", vmin=0, interpolation="none")
    axes.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})")
    figure.colorbar(shown, label=label.capitalize())


def _cells(heatmap: Heatmap, pixel_size_nm: float | None) -> pd.DataFrame:
    stride = -(-max(heatmap.density.shape) // MOST_DATA_CELLS_A_SIDE)
    density = heatmap.density[::stride, ::stride]
    y, x = (np.indices(density.shape).reshape(2, -1).T * stride * heatmap.step + heatmap.origin).T
    return with_units(pd.DataFrame({"y": y, "x": x, "density": density.ravel()}), pixel_size_nm)
