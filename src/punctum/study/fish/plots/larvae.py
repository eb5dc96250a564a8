"""Larvae beside the template, and their foci pooled on it."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from punctum.fish.registration import Registration
from punctum.fish.template import Template, default_template
from punctum.study.fish.plots.maps import draw_body
from punctum.study.overlay import backdrop, paint_overlay
from punctum.study.style import ink, plain

Picture = NDArray[np.uint8]
STRAIGHTENED_WIDTH = 750
# In body lengths.
FOCUS_RING, MASS_RING = 0.007, 0.03
MAPS_IN_A_COLUMN = 3
DENSITY_LABEL = "Foci a larva, per 1,000 px² of template"


def ring_radii(points: pd.DataFrame, length: float) -> NDArray[np.float64]:
    """Return the size of the ring that marks each focus or mass."""
    return np.where(points["kind"] == "mass", MASS_RING, FOCUS_RING) * length


def registration_picture(
    picture: Picture, zoom: float, registration: Registration, points: pd.DataFrame
) -> Picture:
    """Draw a larva's outline and foci on a backdrop. The eye and the yolk show how it faces."""
    usual = registration.with_template(default_template())
    organs = [_polygon(usual.to_image(usual.template.regions[name])) for name in ("eye", "yolk")]
    yx, radii = points[["y", "x"]].to_numpy(float), ring_radii(points, registration.length)
    return paint_overlay(picture, zoom, yx, radii, organs, _polygon(registration.outline))


def straightened_picture(
    image: NDArray[Any], registration: Registration, points: pd.DataFrame
) -> Picture:
    """Draw the template's outline and regions, and the foci, over the straightened larva."""
    template = registration.template
    zoom = STRAIGHTENED_WIDTH / template.shape[1]
    regions = {name: (corners + 0.5) * zoom - 0.5 for name, corners in template.regions.items()}
    shape = (round(template.shape[0] * zoom), STRAIGHTENED_WIDTH)
    shown = Template(shape, (template.outline + 0.5) * zoom - 0.5, regions)
    plane = registration.with_template(shown).straighten(image)
    seen = plane[plane != 0]
    picture = backdrop(np.maximum(plane, seen.min() if seen.size else 0), shape, max(shape))
    yx = (points[["template_y", "template_x"]].to_numpy(float) + 0.5) * zoom - 0.5
    parts, body = [_polygon(corners) for corners in regions.values()], _polygon(shown.outline)
    lined = paint_overlay(picture, 1, np.empty((0, 2)), np.empty(0), parts, None)
    faint = np.asarray(cv2.addWeighted(picture, 0.5, lined, 0.5, 0))
    return paint_overlay(faint, 1, yx, ring_radii(points, shown.length), [], body)


def draw_pooled(
    figure: Figure, maps: Mapping[str, tuple[pd.DataFrame, NDArray[Any]]], template: Template
) -> None:
    """Draw each group's foci over its density, all on one colour scale."""
    top = max(density.max() for _, density in maps.values()) or 1
    columns = int(np.ceil(np.sqrt(len(maps) / MAPS_IN_A_COLUMN)))
    for number, (title, (foci, density)) in enumerate(maps.items(), start=1):
        axes = figure.add_subplot(-(-len(maps) // columns), columns, number)
        axes.plot(foci["x"], foci["y"], ".", color="cyan", markersize=2, mew=0, rasterized=True)
        draw_body(axes, template, title)
        image = axes.imshow(np.where(template.mask, density, np.nan), "magma", vmin=0, vmax=top)
    bar = figure.colorbar(image, ax=figure.axes, location="bottom", shrink=0.6, aspect=30)
    bar.set_label(DENSITY_LABEL, fontsize="small")


def draw_region_counts(figure: Figure, counts: Mapping[str, pd.DataFrame]) -> None:
    """Draw each group's mean number of foci in each region. A table has a row for each larva."""
    axes, height = figure.add_subplot(), 0.8 / len(counts)
    for number, (name, table) in enumerate(counts.items()):
        places = np.arange(table.shape[1]) + (number + 0.5) * height - 0.4
        errors = table.sem() if len(table) > 1 else None
        bars = {"ecolor": ink(), "elinewidth": 0.8}
        axes.barh(places, table.mean(), height, xerr=errors, error_kw=bars, label=plain(name))
    axes.set_yticks(range(table.shape[1]), map(_short, table.columns), fontsize="small")
    axes.invert_yaxis()
    axes.set_xlim(0, max(axes.get_xlim()[1], 1))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    several = sum(map(len, counts.values())) > 1
    axes.set_xlabel("Foci a larva (mean and standard error)" if several else "Foci")
    if len(counts) > 1:
        figure.legend(fontsize="small", loc="outside upper center", ncols=2, frameon=False)


def _short(region: str) -> str:
    return plain(region.replace("caudal haematopoietic tissue", "CHT"))


def _polygon(yx: NDArray[np.float64]) -> shapely.Polygon:
    return shapely.Polygon(yx[:, ::-1])
