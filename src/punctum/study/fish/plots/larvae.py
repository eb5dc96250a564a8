"""Larvae beside the template."""

from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from punctum.fish.foci.outlines import FOCUS, MASS
from punctum.fish.foci.pixels import Pixels
from punctum.fish.registration import Registration
from punctum.fish.sites import at_its_age
from punctum.fish.template import Template, default_template
from punctum.study.fish.analysis import METASTASIS, SORTS, sorts_of
from punctum.study.output import Plot
from punctum.study.overlay import (
    FOOTPRINT_COLOUR,
    POINT_COLOUR,
    backdrop,
    paint_overlay,
)
from punctum.study.view.description import Dots, Field, Outlines, Overlay, Plane, View, grid
from punctum.study.view.plot import view_plot

Picture = NDArray[np.uint8]
CUT_OUT = (360, 120)
"""The width and height of one larva on a contact sheet."""
STRAIGHTENED_WIDTH = 750
# In body lengths.
FOCUS_RING = 0.007
TINTS = {MASS: "#cc79a7", FOCUS: "#f0e442", METASTASIS: POINT_COLOUR}
PICTURE_LEGEND = {"Body, eye and yolk": FOOTPRINT_COLOUR} | {SORTS[s]: TINTS[s] for s in SORTS}


class Straightened(NamedTuple):
    """A larva on the template: ``bare``, and ``painted`` with its outline, regions and foci."""

    bare: Picture
    painted: Picture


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
        for sort, outline in zip(sorts_of(points), points["outline"], strict=True):
            picture[
                *(Pixels.from_text(outline).yx * zoom)
                .astype(int)
                .clip(max=np.subtract(picture.shape[:2], 1))
                .T
            ] = tuple(bytes.fromhex(TINTS[sort][1:]))
        points = points[points["metastasis"]]
    yx, radii = points[["y", "x"]].to_numpy(float), ring_radii(points, registration.length, 1)
    return paint_overlay(picture, zoom, yx, radii, [*organs, _polygon(registration.outline)], None)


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
) -> Straightened:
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
    radii = ring_radii(points, shown.length, shown.length / registration.length)
    tints = [TINTS[sort] for sort in sorts_of(points)]
    return Straightened(picture, paint_overlay(faint, 1, yx, radii, [body], None, tints))


def straightened_plot(bare: Picture, registration: Registration, points: pd.DataFrame) -> Plot:
    """Show a straightened larva under the template's outline and regions, with its objects."""
    template = registration.template
    regions = [np.vstack([corners, corners[:1]]) for corners in template.regions.values()]
    overlays: list[Overlay] = [
        Outlines("Regions", "#cccccc", regions),
        Outlines(
            "Template", FOOTPRINT_COLOUR, [np.vstack([template.outline, template.outline[:1]])]
        ),
    ]
    for sort, name in SORTS.items():
        own, tint = points[sorts_of(points) == sort], TINTS[sort]
        radii = ring_radii(own, template.length, template.length / registration.length)
        yx = own[["template_y", "template_x"]].to_numpy(float)
        overlays.append(Dots(name, tint, yx, 2 * radii, table=own[["id", "region", "metastasis"]]))
    step = template.shape[1] / bare.shape[1]
    plane = Plane("Larva", bare[..., 0], (0, 255), grid(step, (step - 1) / 2))
    return view_plot(
        View(Field(0, 0, *template.shape), [plane], overlays, may_shrink=True),
        "The larva, straightened onto the template",
        "The larva's image after mapping, under the template's outline and regions. Rings have the "
        "area of the objects that they mark, or a least size. The scale bar is in template pixels, "
        f"of which the body's length is {template.length:.0f}.",
    )


def _polygon(yx: NDArray[np.float64]) -> shapely.Polygon:
    return shapely.Polygon(yx[:, ::-1])
