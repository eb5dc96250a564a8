"""The sizes and the density of detected particles."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from punctum.base.units import length_unit, physical_factor
from punctum.spatial.density import Heatmap
from punctum.study.style import ink


def draw_particle_sizes(
    figure: Figure, particles: pd.DataFrame, pixel_size_nm: float | None
) -> None:
    """Draw the measured diameters for each given size, with the given size as a line."""
    factor, unit = length_unit(pixel_size_nm)
    axes = figure.subplots()
    measured = particles.dropna(subset=["measured_px", "diameter_px"])
    edges = np.histogram_bin_edges(measured["measured_px"] * factor, 30)
    for given, sizes in measured.groupby("diameter_px")["measured_px"]:
        counts, _ = np.histogram(sizes * factor, edges)
        axes.stairs(counts, edges, fill=True, alpha=0.8, label=f"{given * factor:.3g} {unit} gold")
        axes.axvline(given * factor, color=ink(), linestyle=":", linewidth=1)
    axes.set(xlabel=f"Measured diameter ({unit})", ylabel="Particles")
    if len(measured):
        axes.legend()


def density_unit(pixel_size_nm: float | None) -> tuple[float, str]:
    """Return the factor from particles per square pixel to the unit shown, and its name."""
    if pixel_size_nm is None:
        return 1.0, "particles per px²"
    return physical_factor(-2, pixel_size_nm), "particles per µm²"


def draw_heatmap(figure: Figure, heatmap: Heatmap, pixel_size_nm: float | None) -> None:
    """Draw the density with its colour scale."""
    factor, unit = length_unit(pixel_size_nm)
    per_area, label = density_unit(pixel_size_nm)
    top, left = (np.array(heatmap.origin) - heatmap.step / 2) * factor
    height, width = np.array(heatmap.density.shape) * heatmap.step * factor
    axes = figure.subplots()
    extent = (left, left + width, top + height, top)
    shown = axes.imshow(heatmap.density * per_area, extent=extent, cmap="inferno", vmin=0)
    axes.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})")
    figure.colorbar(shown, label=label.capitalize())
