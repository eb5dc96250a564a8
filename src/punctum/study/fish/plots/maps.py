"""Groups of foci, their densities, differences and hotspots, drawn on the template."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from punctum.fish.comparison.analysis import PairAnalysis
from punctum.fish.comparison.density import weighted_density
from punctum.fish.template import Template
from punctum.study.style import ink, plain

MARGIN = 0.02
"""Around the body, in body lengths."""


def draw_body(axes: Axes, template: Template, title: str = "") -> None:
    """Outline the template, belly down, on bare axes."""
    y, x = np.vstack([template.outline, template.outline[:1]]).T
    axes.plot(x, y, color=ink(), linewidth=0.7)
    low, high = axes.dataLim.get_points() + np.array([[-1], [1]]) * MARGIN * template.length
    axes.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal")
    axes.set_title(plain(title), fontsize="small", loc="left")
    axes.set_axis_off()


def draw_foci(figure: Figure, foci: pd.DataFrame, template: Template) -> None:
    """Draw each group's foci on a template of its own."""
    groups = foci.groupby("group", sort=False)
    for number, (name, own) in enumerate(groups):
        axes = figure.add_subplot(len(groups), 1, number + 1)
        axes.plot(own["x"], own["y"], ".", color=f"C{number}", markersize=2.5, alpha=0.7)
        draw_body(axes, template, str(name))


def draw_difference(figure: Figure, result: PairAnalysis) -> None:
    """Draw the difference map, with the areas outlined that differ."""
    a, b = result.pair.names
    axes, limit = figure.add_subplot(), colour_limit(result.map.image)
    for y, x in (outline.T for outline in result.map.outlines):
        axes.plot(x, y, color="limegreen", linewidth=1.4)
    found = "Green outlines: areas that differ" if result.map.outlines else "No one area differs"
    draw_body(axes, result.pair.template, f"{found}, allowing for the whole map")
    image = axes.imshow(result.map.image, cmap="RdBu_r", vmin=-limit, vmax=limit)
    bar = figure.colorbar(image, location="bottom", shrink=0.6, aspect=25)
    bar.set_label(
        plain(f"Blue: more in {a}. Red: more in {b}.\nDensity, where an even spread is 1"),
        fontsize="small",
    )


def draw_densities(figure: Figure, result: PairAnalysis) -> None:
    """Draw both groups' densities, on one colour scale."""
    pair = result.pair
    images = [weighted_density(pair.yx, mass, pair.template) for mass in pair.masses]
    top = max(image.max() for image in images)
    for axes, name, image in zip(figure.subplots(2), pair.names, images, strict=True):
        draw_body(axes, pair.template, name)
        axes.imshow(np.where(pair.template.mask, image, np.nan), cmap="magma", vmin=0, vmax=top)


def draw_hotspots(figure: Figure, result: PairAnalysis, colours: Sequence[str]) -> None:
    """Draw each group's foci, with every hotspot's centre and a ring at twice its spread."""
    pair, table = result.pair, result.hotspots.table.dropna(subset=["y", "x"])
    in_a = pair.in_a[pair.larva]
    sides = zip(figure.subplots(2), pair.names, (in_a, ~in_a), colours, strict=True)
    for axes, name, own, colour in sides:
        axes.plot(*pair.yx[own].T[::-1], ".", color=colour, markersize=2.5, alpha=0.6)
        for spot in table[table["group"] == name].itertuples():
            radius = 2 * spot.spread
            axes.add_patch(Circle((spot.x, spot.y), radius, fill=False, edgecolor=ink()))
            axes.plot(spot.x, spot.y, "x", color=ink())
            label = f"{spot.hotspot}: {spot.share:.0%}"
            axes.text(spot.x, spot.y + radius + 2, label, ha="center", va="top", fontsize="small")
        draw_body(axes, pair.template, name)


def colour_limit(difference: np.ndarray) -> float:
    """Return the end of a colour scale that is centred on no difference."""
    return max(float(np.nanmax(np.abs(difference))), 1e-3)
