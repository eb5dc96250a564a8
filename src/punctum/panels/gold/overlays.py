"""Footprints and the heatmap as layers."""

import numpy as np
import pandas as pd
import shapely
from napari.layers import Image, Shapes
from numpy.typing import NDArray

from punctum.gold.labelling import is_background
from punctum.panels.kit.layers import FIGURE, GLOW, TABLE, InFigure, OwnLayers, align, placement
from punctum.spatial.density import Heatmap
from punctum.study.gold.analysis import ImageResult
from punctum.study.gold.plots.particles import density_unit

MAX_DRAWN_FOOTPRINTS = 1500
"""napari takes seconds to draw more, so only the largest clusters are shown. Tables have all."""
OUTLINE_TOLERANCE = 0.004
FOOTPRINT_COLOUR, FILL_ALPHA = "#ffc400", "30"


class Footprints:
    """Keeps a Shapes layer up to date, replacing only the outlines that an edit changed."""

    def __init__(self, layers: OwnLayers) -> None:
        self._layers = layers
        self._drawn: list[bytes] = []

    def show(self, result: ImageResult, image: Image | None) -> None:
        """Show a result's footprints."""
        table = result.tables()["clusters"]
        footprints = result.footprints
        wanted = ~footprints["compartment"].map(is_background).astype(bool)
        colours = {label.name: label.colour for label in result.labels if label.analysed}
        if len(colours) > 1 and not result.settings.pool_labels:
            wanted &= footprints["size"] > 1  # A sparse label's singletons would cover the others.
        else:
            colours = {}
        rows = footprints.loc[wanted, "size"].nlargest(MAX_DRAWN_FOOTPRINTS).index
        edges = np.array(
            [colours.get(name, FOOTPRINT_COLOUR) for name in footprints.loc[rows, "label"]]
        )
        geometries = footprints.loc[rows, "geometry"].to_numpy()
        # To a third of a pixel, so that a slight change of L does not redraw every singleton.
        bounds = np.rint(3 * shapely.bounds(geometries))
        measures = np.c_[bounds, footprints.loc[rows, ["size", "y", "x"]]]
        keys = pd.Index(
            [row.tobytes() + edge.encode() for row, edge in zip(measures, edges, strict=True)]
        )

        layer = self._layers.get("footprints")
        if layer is None:
            look = {"name": "Footprints", "ndim": 2, "opacity": 0.9} | placement(image)
            layer = self._layers.show("footprints", "shapes", [], look)
        with layer.block_thumbnail_update():
            self._replace_changed(layer, keys, geometries, edges, max(result.specimen.shape) / 900)
            layer.features = table.loc[rows[keys.get_indexer(self._drawn)]].reset_index(drop=True)
        layer.metadata[TABLE] = table
        title = (
            f"The {len(rows):,} largest footprints" if len(rows) < wanted.sum() else "Footprints"
        )
        names = {colour: f"{title} of {label}" for label, colour in colours.items()}
        layer.metadata[FIGURE] = InFigure(names or {FOOTPRINT_COLOUR: title})
        layer.editable = False
        align(layer, image)

    def _replace_changed(
        self,
        layer: Shapes,
        keys: pd.Index,
        geometries: NDArray[np.object_],
        edges: NDArray[np.str_],
        width: float,
    ) -> None:
        if len(layer.data) != len(self._drawn):
            layer.data, self._drawn = [], []
        stale = np.flatnonzero(~pd.Index(self._drawn).isin(keys))
        if 2 * len(stale) > len(self._drawn):
            layer.data, self._drawn = [], []
        elif len(stale):
            layer.remove(list(stale))
            self._drawn = [key for key in self._drawn if key in keys]
        new = ~keys.isin(self._drawn)
        if new.any():
            outlines = [_outline(geometry) for geometry in geometries[new]]
            colours = edges[new].tolist()
            look = {"edge_color": colours, "face_color": [each + FILL_ALPHA for each in colours]}
            layer.add(outlines, shape_type="polygon", edge_width=width, **look)
            self._drawn += list(keys[new])

    def clear(self) -> None:
        """Show no footprints."""
        if (layer := self._layers.get("footprints")) is not None:
            layer.data, self._drawn = [], []
            layer.metadata.pop(TABLE, None)


def _outline(polygon: shapely.Polygon) -> NDArray[np.float64]:
    """Return vertices for napari, which draws a hole that follows its closed outer ring."""
    simple = shapely.orient_polygons(polygon.simplify(OUTLINE_TOLERANCE * polygon.area**0.5))
    yx = shapely.get_coordinates(simple)[:, ::-1]
    return np.asarray(yx if simple.interiors else yx[:-1])


def show_heatmap(
    layers: OwnLayers, heatmap: Heatmap, pixel_size_nm: float | None, image: Image | None
) -> None:
    """Show a density, in particles per µm² if the pixel size is known."""
    factor, unit = density_unit(pixel_size_nm)
    density = (heatmap.density * factor).astype(np.float32)
    look = {"colormap": GLOW, "interpolation2d": "linear", "opacity": 0.45}
    layer = layers.show(
        "heatmap",
        "image",
        density,
        look | placement(image, heatmap.step, heatmap.origin),
        name=f"Heatmap ({unit})",
        contrast_limits=(0, float(density.max()) or 1.0),
        metadata={FIGURE: InFigure(unit=unit[0].upper() + unit[1:])},
    )
    align(layer, image, heatmap.step, heatmap.origin)
