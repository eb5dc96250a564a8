"""Step 1 of the Gold particles panel: the image, and any points that were marked elsewhere."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from punctum.base.errors import InputError
from punctum.base.text import count_of
from punctum.io.images import IMAGE_SUFFIXES, Image, read_image, read_image_info
from punctum.io.points import POINT_SUFFIXES
from punctum.io.regions import ROI_SUFFIXES, read_rois
from punctum.io.settings import ImportSettings
from punctum.panels.editing.document import Document
from punctum.panels.editing.documents import DocumentChoice, is_users_image
from punctum.panels.editing.importing import ask_frame, file_filter, read_points_asking
from punctum.panels.gold.bench import GoldBench
from punctum.panels.kit import Debounced, Panel, SettingsForm, dialogs
from punctum.panels.kit.layers import pixel_size_of
from punctum.panels.kit.widgets import Column
from punctum.spatial.corrections import from_marked
from punctum.store.entry import IMAGE
from punctum.store.specimen import Specimen
from punctum.study.gold.analysis import frame_details


class SourceControls(Column):
    """Opens images and point files as documents of a gold bench."""

    def __init__(
        self, panel: Panel, bench: GoldBench, imports: SettingsForm[ImportSettings]
    ) -> None:
        super().__init__()
        self._panel, self._bench, self._imports = panel, bench, imports
        self._reader = panel.add_runner()
        self.choice = self.add(DocumentChoice(panel, bench, self.use_layer))
        self._take_newest = Debounced(self, panel.guarded(self._use_newest_layer))
        panel.relay(panel.viewer.layers.events.inserted, self._on_layer_inserted)
        if bench.document is None:
            self._take_newest.request()

    def choose_image(self) -> None:
        """Ask for an image file, and open it."""
        if path := dialogs.open_file(
            self, "Open a micrograph", file_filter("Images", IMAGE_SUFFIXES)
        ):
            self.open_image(path)

    def choose_points(self) -> None:
        """Ask for a file of points or regions, and import it."""
        if path := dialogs.open_file(self, "Import points", file_filter("Points", POINT_SUFFIXES)):
            self.import_points(path)

    def open_image(self, path: Path) -> None:
        """Open a micrograph as a layer, and work on it."""

        def add_layer(image: Image) -> None:
            metadata = {"pixel_size_nm": image.pixel_size_nm, "path": path}
            self.use_layer(
                self._panel.viewer.add_image(image.plane(), name=path.name, metadata=metadata)
            )
            self._panel.viewer.reset_view()
            self._panel.say(image.message)

        self._reader.start(lambda _: read_image(path), add_layer)

    def use_layer(self, layer: Any) -> None:
        """Work on an image layer."""
        document = next((d for d in self._bench.documents if d.layer is layer), None)
        self._bench.open(document or self._document_of(layer))

    def import_points(self, path: Path) -> None:
        """Put a file's points on the image on view or, with none, on a frame of a stated size."""
        bench, settings = self._bench, self._imports.value()
        bench.sync()
        if (document := bench.document) is None or not document.images:
            if (shape := settings.shape() or ask_frame(self)) is None:
                return
            size = document.specimen.pixel_size_nm if document else None
            document = Document(Specimen(path.name, shape, pixel_size_nm=size), bench.settings)
        if path.suffix.lower() in ROI_SUFFIXES and self._import_outlines(document, path):
            return
        points = read_points_asking(self, path, document.specimen, settings)
        present = len(document.specimen.points)
        question = f"Replace this image's points by those of {path.name}? Undo brings them back."
        if points is None or (present and not dialogs.confirm(self, question)):
            return
        bench.open(document)
        bench.edit(document, lambda _: from_marked(points))
        if document.images:
            frame = frame_details(document.images[IMAGE])
            bench.update(document, details=document.specimen.details | frame)
        if document.specimen.pixel_size_nm is None and points.attrs.get("pixel_size_nm"):
            bench.update(document, pixel_size_nm=points.attrs["pixel_size_nm"])
        self._panel.say(f"Imported {count_of(len(points), 'point')} from {path.name}.")

    def _import_outlines(self, document: Document, path: Path) -> bool:
        """Add ImageJ's regions and lines, and say whether the file had nothing else."""
        rois, specimen = read_rois(path), document.specimen
        if rois.regions or rois.lines:
            self._bench.open(document)
            regions, lines = (*specimen.regions, *rois.regions), (*specimen.lines, *rois.lines)
            self._bench.update(document, regions=regions, lines=lines)
        return bool(rois.regions or rois.lines) and not len(rois.points)

    def _document_of(self, layer: Any) -> Document:
        image = layer.data[0] if layer.multiscale else layer.data
        stacked = image.shape[: layer.ndim - 2]
        if np.prod(stacked) > 1:
            raise InputError(
                f"{layer.name} is a stack of {np.prod(stacked)} planes, where one is needed. "
                "Right-click the layer and choose Split Stack or a projection."
            )
        image = image[(0,) * len(stacked)] if stacked else image
        path = layer.metadata.get("path") or layer.source.path
        files = {IMAGE: Path(path)} if path and _holds_plane(Path(path), image.shape) else {}
        size = layer.metadata.get("pixel_size_nm") or pixel_size_of(layer)
        if size is None and files:
            size = read_image_info(files[IMAGE]).pixel_size_nm
        settings = self._bench.settings
        if "diameter" in layer.metadata:
            settings = replace(settings, diameter=layer.metadata["diameter"])
        specimen = Specimen(layer.name, image.shape[:2], pixel_size_nm=size)
        return Document(specimen, settings, {IMAGE: image}, files, layer)

    def _on_layer_inserted(self, event: Any) -> None:
        on_screen = not self._panel.visibleRegion().isEmpty()
        if is_users_image(event.value) and (on_screen or self._bench.document is None):
            self._take_newest.request()

    def _use_newest_layer(self) -> None:
        taken = [document.layer for document in self._bench.documents]
        layers = [layer for layer in self._panel.viewer.layers if is_users_image(layer)]
        if layers and layers[-1] not in taken:
            self.use_layer(layers[-1])


def _holds_plane(path: Path, shape: tuple[int, ...]) -> bool:
    """Say whether a study could read this very plane from the layer's file."""
    try:
        info = read_image_info(path)
    except InputError:
        return False
    return info.axes in ("YX", "YXS") and info.shape == shape[:2]
