"""The micrographs that are open, and the overlays that follow their points."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from qtpy.QtCore import Signal

from punctum.base.units import with_units
from punctum.gold.settings import GoldSettings
from punctum.panels.editing.bench import Bench
from punctum.panels.editing.drawn import DrawnShapes
from punctum.panels.gold.overlays import Footprints, show_heatmap
from punctum.panels.kit.worker import Runner
from punctum.spatial.density import Heatmap
from punctum.store.specimen import Specimen
from punctum.study.gold import analysis as gold

CLASS_COLOURS = ("#00e5ff", "#ff5ce1", "#7dff5c", "#ff8a3d")
MARKER_DIAMETERS = 1.7
FRAME_PER_DIAMETER = 150
"""Sizes the markers of points whose diameter is unknown."""


class GoldBench(Bench):
    """``result`` is the analysis of the points as they are now, or None while that is made."""

    kind = "gold"
    settings_type = GoldSettings
    points_name = "Particles"
    class_column = "diameter_px"
    detection_settings = ("diameter",)
    image_looks: ClassVar = {"image": {}}
    overlay_order = ("heatmap", "footprints", "Region", "Lines")

    analysed = Signal()

    def __init__(self, viewer: Any, workspace: Any) -> None:
        super().__init__(viewer, workspace)
        self.result: gold.GoldResult | None = None
        self._footprints = Footprints(self.layers)
        self.regions = DrawnShapes(
            self,
            self.layers,
            "Region",
            "polygon",
            "#ff50c8",
            lambda shapes: self.update(self.corrector.document, regions=shapes),
        )
        self.lines = DrawnShapes(
            self,
            self.layers,
            "Lines",
            "path",
            "#7dff5c",
            lambda shapes: self.update(self.corrector.document, lines=shapes),
        )
        self._analysis = Runner(self)
        self._analysis.failed.connect(self._on_analysis_failed)
        self.changed.connect(self._analyse_again)

    @property
    def specimen(self) -> Specimen:
        """The specimen on view."""
        return self.corrector.document.specimen

    def radius(self) -> float:
        """Return the smallest particle's radius."""
        return min(self._diameters(), default=max(self.specimen.shape) / FRAME_PER_DIAMETER) / 2

    def classes(self) -> dict[str, Any]:
        """Return the diameters."""
        size = self.specimen.pixel_size_nm
        return {gold.size_name(diameter, size): diameter for diameter in self._diameters()}

    def measure(self, yx: NDArray[np.float64], snap: bool) -> dict[str, Any]:
        """Measure the particle under a point."""
        image = self.corrector.document.images.get("image")
        return gold.marked_particle(image, yx, self._diameters(), self.settings.polarity, snap)

    def looks(self, points: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64], list[str]]:
        """Colour points by size, and grey those that the analysis leaves out."""
        table = gold.with_sizes(points, self.specimen, self.settings)
        if self.result is None:
            table["analysed"] = True
        else:
            analysed = self.result.particles.set_index("id")[gold.CLUSTER_COLUMNS]
            table[gold.CLUSTER_COLUMNS] = analysed.reindex(table["id"]).to_numpy()
            table["analysed"] = table["id"].isin(analysed.index)
        diameters = table["diameter_px"].fillna(2 * self.radius()).to_numpy(float)
        order = np.searchsorted(self._diameters(), diameters * 0.999) % len(CLASS_COLOURS)
        colours = np.where(table["analysed"], np.array(CLASS_COLOURS)[order], "#8c8c8c")
        return (
            with_units(table, self.specimen.pixel_size_nm),
            MARKER_DIAMETERS * diameters,
            list(colours),
        )

    def in_region(self, points: pd.DataFrame) -> NDArray[np.bool_]:
        """Tell which points are in the drawn region."""
        return self.specimen.contains(points)

    def sync(self) -> None:
        """Take in edits of the points, the region and the lines."""
        super().sync()
        self.regions.sync()
        self.lines.sync()

    def finish_drawing(self) -> None:
        """Close a half-drawn region or line, so that it counts, and for this image."""
        self.regions.finish()
        self.lines.finish()
        super().finish_drawing()

    def draw(self, shapes: DrawnShapes, mode: str) -> None:
        """Let the user draw on the region's or the lines' layer."""
        self._show_drawn(always=shapes)
        shapes.start_drawing(self.viewer, mode)

    def redraw(self) -> None:
        """Show the points now, and their overlays when they are ready."""
        if self.document is None:
            return
        if self.result is not None:  # The image was moved, and the overlays must go with it.
            self._analyse_again()
        self._show_drawn()
        if not self.document.untouched or self.corrector.points.layer is not None:
            self.corrector.show()

    def result_now(self) -> gold.GoldResult:
        """Return the analysis of the points as they are, without waiting for the worker."""
        self.sync()
        return self.result or gold.analyse(self.specimen, self.settings)

    def _diameters(self) -> list[float]:
        if given := gold.given_diameters(self.specimen, self.settings):
            return given
        stored = self.specimen.points.get("diameter_px", pd.Series()).dropna().unique()
        return sorted(stored[: len(CLASS_COLOURS)])

    def _show_drawn(self, always: DrawnShapes | None = None) -> None:
        specimen, image = self.specimen, self.corrector.document.layer
        for drawn, shapes in ((self.regions, specimen.regions), (self.lines, specimen.lines)):
            drawn.show(shapes, image, max(specimen.shape) / 400, drawn is always)

    def _analyse_again(self) -> None:
        earlier, self.result = self.result, None
        self._analysis.cancel()
        if (document := self.document) is None:
            return
        specimen, settings = document.specimen, self.settings
        if not document.untouched or self.layers.get("footprints") is not None:
            self._analysis.start(lambda _: _analyse(specimen, settings, earlier), self._on_analysed)

    def _on_analysed(self, analysis: tuple[gold.GoldResult, Heatmap]) -> None:
        self.result, heatmap = analysis
        image, first = self.corrector.document.layer, self.layers.get("footprints") is None
        show_heatmap(self.layers, heatmap, self.specimen.pixel_size_nm, image)
        self._footprints.show(self.result, image)
        self.corrector.show_soon.request()  # For the clusters in their features.
        if first:
            self.raise_layers()
        self.analysed.emit()

    def _on_analysis_failed(self, message: str) -> None:
        self._footprints.clear()
        if (layer := self.layers.get("heatmap")) is not None:
            layer.data = np.zeros_like(layer.data)
        self.failed.emit(message)


def _analyse(
    specimen: Specimen, settings: GoldSettings, earlier: gold.GoldResult | None
) -> tuple[gold.GoldResult, Heatmap]:
    result = gold.analyse(specimen, settings, earlier)
    return result, result.heatmap()
