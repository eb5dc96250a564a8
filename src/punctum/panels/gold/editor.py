"""The micrographs that are open, and the overlays that follow their points."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from qtpy.QtCore import Signal

from punctum.base.errors import InputError
from punctum.base.units import with_units
from punctum.gold.settings import GoldSettings
from punctum.panels.editing.drawn import DrawnShapes
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.point_editor import PointEditor
from punctum.panels.gold.overlays import Footprints, show_heatmap
from punctum.panels.kit.worker import Runner
from punctum.panels.workspace import Workspace
from punctum.spatial.density import Heatmap
from punctum.store.links import IMAGE
from punctum.study.gold import analysis as gold
from punctum.study.gold.detection import marked_particle
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.pipeline import KIND

CLASS_COLOURS = ("#00e5ff", "#ff5ce1", "#7dff5c", "#ff8a3d")
MARKER_DIAMETERS = 1.7


class GoldEditor(PointEditor[Micrograph]):
    """``result`` is the analysis of the points as they are now, or None while that is made."""

    point_noun = "particle"
    points_name = "Particles"
    class_column = "diameter_px"
    detection_settings = ("diameter",)
    overlay_order = ("heatmap", "footprints", "Region", "Lines")

    analysed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, KIND)
        self.result: gold.GoldResult | None = None
        self._footprints = Footprints(self.layers)
        self.regions = DrawnShapes(
            self,
            self.layers,
            "Region",
            "polygon",
            "#ff50c8",
            lambda shapes: self.safely(lambda: self.edit(lambda now: replace(now, regions=shapes))),
        )
        self.lines = DrawnShapes(
            self,
            self.layers,
            "Lines",
            "path",
            "#7dff5c",
            lambda shapes: self.safely(lambda: self.edit(lambda now: replace(now, lines=shapes))),
        )
        self._analysis = Runner(self)
        self._analysis.failed.connect(self._on_analysis_failed)
        self.changed.connect(self._analyse_again)

    @property
    def settings(self) -> GoldSettings:
        """The settings that hold for the micrograph on view."""
        settings: GoldSettings = super().settings
        return settings

    def _show(self, before: OpenImage[Micrograph] | None) -> None:
        self.result = None
        super()._show(before)

    def radius(self) -> float:
        """Return the smallest particle's radius."""
        return min(self._diameters(), default=2 * super().radius()) / 2

    def classes(self) -> dict[str, Any]:
        """Return the diameters."""
        size = self.specimen.pixel_size_nm
        return {gold.size_name(diameter, size): diameter for diameter in self._diameters()}

    def measure(self, yx: NDArray[np.float64], snap: bool) -> dict[str, Any]:
        """Measure the particle under a point."""
        image = self.current.images.get(IMAGE)
        return marked_particle(image, yx, self._diameters(), self.settings, snap)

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
        if self.opened is None:
            return
        if self.result is not None:  # The image was moved, and the overlays must go with it.
            self._analyse_again()
        self._show_drawn()
        if self.has_count or self.corrector.points.layer is not None:
            self.corrector.show()

    def result_now(self) -> gold.GoldResult:
        """Return the analysis of the points as they are, without waiting for the worker."""
        self.workspace.sync()
        if reason := self.out_of_date():
            raise InputError(reason)
        return self.result or gold.analyse(self.specimen, self.settings)

    def _diameters(self) -> list[float]:
        if given := gold.given_diameters(self.specimen, self.settings):
            return given
        stored = self.specimen.points.get("diameter_px", pd.Series()).dropna().unique()
        return sorted(stored[: len(CLASS_COLOURS)])

    def _show_drawn(self, always: DrawnShapes | None = None) -> None:
        specimen, image = self.specimen, self.current.layer
        for drawn, shapes in ((self.regions, specimen.regions), (self.lines, specimen.lines)):
            drawn.show(shapes, image, max(specimen.shape) / 400, drawn is always)

    def _analyse_again(self) -> None:
        earlier, self.result = self.result, None
        self._analysis.cancel()
        if (opened := self.opened) is None:
            return
        specimen, settings = opened.specimen, self.settings
        if self.has_count or self.layers.get("footprints") is not None:
            self._analysis.start(lambda _: _analyse(specimen, settings, earlier), self._on_analysed)

    def _on_analysed(self, analysis: tuple[gold.GoldResult, Heatmap]) -> None:
        self.result, heatmap = analysis
        image, first = self.current.layer, self.layers.get("footprints") is None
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
    specimen: Micrograph, settings: GoldSettings, earlier: gold.GoldResult | None
) -> tuple[gold.GoldResult, Heatmap]:
    result = gold.analyse(specimen, settings, earlier)
    return result, result.heatmap()
