"""Larvae beside the template, and their foci pooled on it."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from punctum.fish.foci.pixels import Pixels
from punctum.fish.growth import in_order
from punctum.fish.registration import Registration
from punctum.fish.sites import at_its_age
from punctum.fish.template import Template, default_template
from punctum.study.fish.plots.maps import draw_body
from punctum.study.fish.tables import Group
from punctum.study.overlay import backdrop, paint_overlay
from punctum.study.style import ink, plain

Picture = NDArray[np.uint8]
CUT_OUT = (360, 120)
"""The width and height of one larva on a contact sheet."""
STRAIGHTENED_WIDTH = 750
# In body lengths.
FOCUS_RING = 0.007
TINTS = {"focus": (0, 229, 255), "mass": (255, 92, 225)}
MAPS_IN_A_COLUMN = 3
DENSITY_LABEL = "Foci a larva, per 1,000 px² of template"


def ring_radii(points: pd.DataFrame, length: float, zoom: float) -> NDArray[np.float64]:
    """Return the size of the ring around each object, where a pixel of its image is ``zoom``."""
    own = zoom * np.sqrt(points["area"].fillna(0).to_numpy(float) / np.pi)
    return np.asarray(np.maximum(own, FOCUS_RING * length))


def registration_picture(
    picture: Picture, zoom: float, registration: Registration, points: pd.DataFrame
) -> Picture:
    """Draw a larva's outline and foci on a backdrop. The eye and the yolk show how it faces."""
    usual = at_its_age(registration.with_template(default_template()))
    organs = [_polygon(usual.to_image(usual.template.regions[name])) for name in ("eye", "yolk")]
    if "outline" in points:
        picture = picture.copy()
        for kind, outline in points[["kind", "outline"]].to_numpy():
            picture[
                *(Pixels.from_text(outline).yx * zoom)
                .astype(int)
                .clip(max=np.subtract(picture.shape[:2], 1))
                .T
            ] = TINTS[kind]
        points = points[points["kind"] != "mass"]
    yx, radii = points[["y", "x"]].to_numpy(float), ring_radii(points, registration.length, 1)
    return paint_overlay(picture, zoom, yx, radii, organs, _polygon(registration.outline))


def facing_left(picture: Picture, zoom: float, registration: Registration) -> Picture:
    """Cut a larva out of a picture, turned and mirrored to face left with its belly down.

    It is not straightened, so a wrong fit looks wrong.
    """
    snout, tail = (np.array(end) * zoom for end in (registration.snout, registration.tail))
    along = (tail - snout) / np.hypot(*(tail - snout))
    down = np.array([along[1], -along[0]]) * registration.belly_side
    middle = (registration.outline * zoom - snout) @ np.column_stack([along, down])
    centre = snout + np.column_stack([along, down]) @ (middle.min(0) + middle.max(0)) / 2
    step = 1.2 * max(registration.length * zoom / CUT_OUT[0], np.ptp(middle[:, 1]) / CUT_OUT[1])
    turn = np.column_stack([along, down])[::-1] * step
    matrix = np.column_stack([turn, centre[::-1] - turn @ np.divide(CUT_OUT, 2)])
    return np.asarray(
        cv2.warpAffine(picture, matrix, CUT_OUT, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    )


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
    return paint_overlay(
        faint, 1, yx, ring_radii(points, shown.length, shown.length / registration.length), [], body
    )


def grid_of(groups: Sequence[Group]) -> list[tuple[int, int]]:
    """Return the row and column of each map: a row for each group, and a column for each time."""
    rows = list(dict.fromkeys(group.group for group in groups))
    times = in_order(group.time_point for group in groups)
    if len(times) > 1 and len(rows) > 1:
        return [(rows.index(group.group), times.index(group.time_point)) for group in groups]
    columns = int(np.ceil(np.sqrt(len(groups) / MAPS_IN_A_COLUMN)))
    return [divmod(place, columns) for place in range(len(groups))]


def densest(groups: Sequence[Group]) -> float:
    """Return the top of the colour scale that all maps share."""
    return max(float(np.nanmax(group.density, initial=0)) for group in groups) or 1


def draw_pooled(figure: Figure, groups: Sequence[Group]) -> None:
    """Draw each group's metastases over its density, all on one scale. What was unseen is blank."""
    places, top = grid_of(groups), densest(groups)
    grid = figure.add_gridspec(*(np.max(places, axis=0) + 1))
    for group, place in zip(groups, places, strict=True):
        axes, foci, template = figure.add_subplot(grid[place]), group.foci, group.template
        axes.plot(foci["x"], foci["y"], ".", color="cyan", markersize=2, mew=0, rasterized=True)
        draw_body(axes, template, group.title)
        density = np.where(template.mask, group.density, np.nan)
        image = axes.imshow(density, "magma", vmin=0, vmax=top)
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
