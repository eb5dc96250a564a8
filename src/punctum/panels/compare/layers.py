"""A comparison's layers on the template."""

from collections.abc import Callable

import numpy as np
from napari.layers import Layer, Points
from napari.utils import Colormap
from napari.utils.events import Event

from punctum.fish.comparison.analysis import CohortAnalysis, PairAnalysis
from punctum.panels.kit.layers import FIGURE, InFigure
from punctum.panels.template_layers import TemplateLayers, group_colours
from punctum.spatial.points import as_yx
from punctum.study.fish.plots.maps import colour_limit

REFERENCE = "Reference point"
# Clear where the groups agree, so that the anatomy shows through.
BLUE_TO_RED = Colormap(
    [(0.02, 0.25, 0.6, 1), (0.3, 0.55, 0.85, 0), (0.9, 0.4, 0.3, 0), (0.65, 0.02, 0.12, 1)],
    controls=[0, 0.499, 0.501, 1],
    name="blue to red",
)
# In body lengths.
MARK_SIZE = 0.016
SMALLEST_RING = 0.02


def analysis_steps(
    layers: TemplateLayers, analysis: CohortAnalysis, shown: int, frame: Layer | None
) -> list[Callable[[], object]]:
    """Return the steps that show one pair's difference map, foci, outlines and hotspots."""
    cohort, result = analysis.cohort, analysis.pairs[shown]
    foci = cohort.foci[cohort.foci["group"].isin(result.pair.names)].drop(columns="larva")
    return [
        layers.hide_others,
        lambda: layers.show_template(cohort.template, frame),
        lambda: _show_difference(layers, result),
        lambda: layers.show_foci("Foci", foci, cohort.groups),
        lambda: _show_outlines(layers, result),
        lambda: _show_hotspots(layers, analysis, result),
    ]


def show_reference(
    layers: TemplateLayers, yx: tuple[float, float], on_edit: Callable[[Event], None]
) -> Points:
    """Show the point from which distances are measured."""
    first = {"symbol": "cross", "face_color": "yellow", "border_color": "black"}
    size = MARK_SIZE * layers.template.length
    return layers.show_editable(REFERENCE, np.array([yx]), first, on_edit, size=size)


def _show_difference(layers: TemplateLayers, result: PairAnalysis) -> None:
    image, limit = np.nan_to_num(result.map.image), colour_limit(result.map.image)
    first = {"colormap": BLUE_TO_RED, "blending": "translucent"}
    layer = layers.show_on_template("Difference map", "image", image.astype(np.float32), first)
    layer.contrast_limits_range = layer.contrast_limits = (-limit, limit)
    a, b = result.pair.names
    layer.metadata[FIGURE] = InFigure(unit=f"Density in {b} less {a}, where an even spread is 1")


def _show_outlines(layers: TemplateLayers, result: PairAnalysis) -> None:
    outlines, first = list(result.map.outlines), {"opacity": 1, "ndim": 2}
    style = {"shape_type": "path", "edge_width": 1.2, "edge_color": "yellow"}
    layers.show_on_template("Areas that differ", "shapes", outlines, first, **style)


def _show_hotspots(layers: TemplateLayers, analysis: CohortAnalysis, result: PairAnalysis) -> None:
    """Draw a ring at twice each hotspot's spread."""
    table = result.hotspots.table.dropna(subset=["y", "x"]).reset_index(drop=True)
    smallest = SMALLEST_RING * analysis.cohort.template.length
    first = {"face_color": "transparent", "border_width": 1.2, "border_width_is_relative": False}
    layers.show_on_template(
        "Hotspots",
        "points",
        as_yx(table),
        first,
        features=table.drop(columns=["y", "x"]),
        size=np.maximum(4 * table["spread"].to_numpy(float), smallest) if len(table) else smallest,
        border_color=group_colours(table["group"], analysis.cohort.groups),
    )
