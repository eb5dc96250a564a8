"""A micrograph with its particles, footprints and outlines, as a view."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from punctum.spatial.points import as_yx
from punctum.study.gold.analysis import ImageResult
from punctum.study.gold.image_report import shown_outlines
from punctum.study.output import Plot
from punctum.study.overlay import FOOTPRINT_COLOUR, OUTLINE_COLOUR, display_range
from punctum.study.view.description import Dots, Field, Outlines, Overlay, Plane, View
from punctum.study.view.plot import view_plot

MARKER_DIAMETERS = 1.7


def overlay_plot(result: ImageResult, image: NDArray[Any] | None) -> Plot:
    """Return the figure of one micrograph, at its full resolution."""
    caption = f"Each particle is ringed in its label's colour (n = {len(result.particles):,})."
    if len(result.clustered):
        caption += " Footprints outline the clusters."
    if len(shown_outlines(result)):
        caption += " Region marks the edges of what was analysed."
    return view_plot(overlay_view(result, image), f"The particles of {result.name}", caption)


def overlay_view(result: ImageResult, image: NDArray[Any] | None) -> View:
    """Describe the whole micrograph, with a ring of its label's colour around each particle."""
    colours = {label.name: label.colour for label in result.labels}
    overlays: list[Overlay] = [Outlines("Region", OUTLINE_COLOUR, _rings(shown_outlines(result)))]
    for name, clusters in result.clustered.groupby("label", sort=False):
        rings = _rings(clusters["geometry"])
        if len(colours) > 1 and name in colours:
            overlays.append(Outlines(f"Footprints of {name}", colours[name], rings))
        else:
            overlays.append(Outlines("Footprints", FOOTPRINT_COLOUR, rings))
    for name, colour in colours.items():
        own = result.particles[result.particles["label"] == name]
        diameters = MARKER_DIAMETERS * own["diameter_px"].to_numpy(float)
        table = own[["x", "y", "id", "source"]].rename(columns={"x": "x_px", "y": "y_px"})
        overlays.append(Dots(name, colour, as_yx(own), diameters, table=table))
    planes = [] if image is None else [Plane(result.name, image, display_range(image))]
    field = Field(0, 0, *result.specimen.shape)
    return View(field, planes, overlays, result.pixel_size_nm, may_shrink=True)


def _rings(geometries: Any) -> list[NDArray[np.float64]]:
    rings = shapely.get_rings(shapely.get_parts(np.array(geometries, object)))
    return [shapely.get_coordinates(ring)[:, ::-1] for ring in rings]
