"""The micrographs that are open, and the overlays that follow their points."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from qtpy.QtCore import Signal

from punctum.base.errors import InputError
from punctum.base.units import size_in, with_units
from punctum.gold.compartments import NO_OUTLINE
from punctum.gold.settings import GoldSettings
from punctum.io.points import CLASS_COLUMN
from punctum.panels.editing.drawn import DrawnShapes
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.point_editor import PointEditor
from punctum.panels.editing.view import Keys
from punctum.panels.gold.outliner import Outliner
from punctum.panels.gold.overlays import Footprints, show_heatmap
from punctum.panels.kit.worker import Runner
from punctum.panels.workspace import Workspace
from punctum.spatial.density import Heatmap
from punctum.store.links import IMAGE
from punctum.store.regions import rings_and_names
from punctum.study.gold import analysis as gold
from punctum.study.gold.detection import marked_particle
from punctum.study.gold.labels import Label, given_diameters, labelled
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.outlines import compartments_of
from punctum.study.gold.pipeline import KIND
from punctum.study.gold.plots.overlay import MARKER_DIAMETERS

NOT_ANALYSED = "#8c8c8c"


class GoldEditor(PointEditor[Micrograph]):
    """``result`` is the analysis of the points as they are now, or None while that is made."""

    point_noun = "particle"
    points_name = "Particles"
    class_column = "diameter_px"
    detection_settings = ("diameter", "labels")
    analysis_settings = ("markers", "rim", "rule", "length", "least_cluster", "pool_labels")
    covering_layers = ("heatmap", "footprints")
    overlay_order = ("heatmap", "footprints", "Region", "Lines")

    analysed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, KIND)
        self.result: gold.ImageResult | None = None
        self._labels: tuple[Micrograph, GoldSettings, tuple[Label, ...]] | None = None
        self._footprints = Footprints(self.layers)
        self.outliner = Outliner(self, self.draw)
        self.regions = self.outliner.shapes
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

    def start_review(self) -> None:
        """Go straight to outlining, if the micrograph lacks a compartment."""
        if self.specimen.state not in ("reviewed", "excluded") and self.outliner.lacking():
            self.outliner.go_on()

    def _keys(self, key: str) -> Keys:
        return super()._keys(key) | {"O": self.outliner.start, "Shift-O": self.outliner.turn}

    def radius(self) -> float:
        """Return the smallest particle's radius."""
        return min(self._diameters(), default=2 * super().radius()) / 2

    def labels(self) -> tuple[Label, ...]:
        """Return the labels of the micrograph on view."""
        specimen, settings = self.specimen, replace(self.settings, only=None)
        if self._labels is None or self._labels[0] is not specimen or self._labels[1] != settings:
            self._labels = specimen, settings, labelled(specimen.points, specimen, settings)[1]
        return self._labels[2]

    def classes(self) -> dict[str, dict[str, Any]]:
        """Return the cells that give a point each label."""
        return {label.name: _cells_of(label) for label in self.labels()}

    def class_of(self, point: pd.DataFrame) -> str:
        """Return a point's label."""
        table = labelled(self.specimen.points, self.specimen, self.settings)[0]
        return str(table.loc[point.index[0], "label"])

    def measure(self, yx: NDArray[np.float64], snap: bool) -> dict[str, Any]:
        """Measure the particle under a point."""
        image = self.current.images.get(IMAGE)
        return marked_particle(image, yx, self._diameters(), self.specimen, self.settings, snap)

    def has_class(self, row: dict[str, Any]) -> bool:
        """Say whether a new point took its label from the image."""
        return bool(row["diameter_px"] > 0) and all(size_in(x.key) for x in self.labels())

    def looks(self, points: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64], list[str]]:
        """Colour points by label, and grey those that the analysis leaves out."""
        table, labels = gold.as_particles(points, self.specimen, replace(self.settings, only=None))
        if self.result is None:
            table["analysed"] = True
        else:
            analysed = self.result.particles.set_index("id").reindex(table["id"])
            for column in (*gold.PLACE_COLUMNS, *gold.CLUSTER_COLUMNS):
                table[column] = analysed[column].to_numpy()
            table["analysed"] = table["id"].isin(self.result.particles["id"])
        diameters = table["diameter_px"].fillna(2 * self.radius()).to_numpy(float)
        own = table["label"].map({label.name: label.colour for label in labels})
        is_marker = table["label"].isin([label.name for label in labels if not label.analysed])
        colours = own.where(table["analysed"] | is_marker, NOT_ANALYSED)
        return (
            with_units(table, self.specimen.pixel_size_nm),
            MARKER_DIAMETERS * diameters,
            list(colours),
        )

    def in_region(self, points: pd.DataFrame) -> NDArray[np.bool_]:
        """Tell which points are in an outline."""
        compartments = compartments_of(self.specimen, self.settings)
        return np.asarray(compartments.owners(self.specimen.onto_frame(points)) != NO_OUTLINE)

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

    def take_in_changes(self) -> None:
        """Show what a worker has done to the study."""
        self.follow()
        self.workspace.follow()

    def result_now(self) -> gold.ImageResult:
        """Return the analysis of the points as they are, without waiting for the worker."""
        self.workspace.sync()
        if reason := self.out_of_date():
            raise InputError(reason)
        return self.result or gold.analyse(self.specimen, self.settings)

    def _diameters(self) -> list[float]:
        if given := given_diameters(self.specimen, self.settings):
            return given
        return sorted(label.diameter_px for label in self.labels() if label.diameter_px > 0)

    def _show_drawn(self, always: DrawnShapes | None = None) -> None:
        specimen, image = self.specimen, self.current.layer
        (rings, names), width = rings_and_names(specimen), max(specimen.shape) / 400
        self.regions.show(rings, image, width, self.regions is always, names)
        self.lines.show(specimen.lines, image, width, self.lines is always)

    def _analyse_again(self) -> None:
        earlier, self.result = self.result, None
        self._analysis.cancel()
        if (opened := self.opened) is None:
            return
        specimen, settings = opened.specimen, self.settings
        if self.has_count or self.layers.get("footprints") is not None:
            self._analysis.start(lambda _: _analyse(specimen, settings, earlier), self._on_analysed)

    def _on_analysed(self, analysis: tuple[gold.ImageResult, Heatmap]) -> None:
        self.result, heatmap = analysis
        image, first = self.current.layer, self.layers.get("footprints") is None
        show_heatmap(self.layers, heatmap, self.specimen.pixel_size_nm, image)
        self._footprints.show(self.result, image)
        if first and self.overlays_hidden:
            self.hide_overlays()
        self.corrector.show_soon.request()  # For the clusters in their features.
        if first:
            self.raise_layers()
        self.analysed.emit()

    def _on_analysis_failed(self, message: str) -> None:
        self._footprints.clear()
        if (layer := self.layers.get("heatmap")) is not None:
            layer.data = np.zeros_like(layer.data)
        self.failed.emit(message)


def _cells_of(label: Label) -> dict[str, Any]:
    by_size = size_in(label.key) and label.diameter_px > 0
    cells = {"diameter_px": label.diameter_px if by_size else np.nan}
    return cells if by_size else cells | {CLASS_COLUMN: label.key}


def _analyse(
    specimen: Micrograph, settings: GoldSettings, earlier: gold.ImageResult | None
) -> tuple[gold.ImageResult, Heatmap]:
    result = gold.analyse(specimen, settings, earlier)
    return result, result.heatmap()
