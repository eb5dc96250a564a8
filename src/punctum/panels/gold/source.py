"""Step 1 of the Gold particles panel: the image, and any points that were marked elsewhere."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from napari import layers
from napari.utils.events import Event

from punctum.base.errors import InputError
from punctum.base.text import count_of
from punctum.base.units import size_in
from punctum.io.images import IMAGE_SUFFIXES, Image, read_image, read_image_info
from punctum.io.points import POINT_SUFFIXES
from punctum.io.regions import ROI_SUFFIXES, read_rois
from punctum.io.settings import ImportSettings
from punctum.panels.editing.choice import ImageChoice, is_users_image
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.importing import ask_frame, file_filter, read_points_asking
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.kit import Debounced, Panel, SettingsForm, dialogs
from punctum.panels.kit.layers import pixel_size_of
from punctum.panels.kit.widgets import Column
from punctum.store.links import IMAGE
from punctum.store.marked import (
    may_be_outlines,
    of_other_sizes,
    size_of_marks,
    with_imported,
    with_size,
)
from punctum.store.regions import with_outlines_from
from punctum.study.gold.detection import imaged_area_of
from punctum.study.gold.micrograph import Micrograph


class SourceControls(Column):
    """Opens images and point files in the editor of micrographs."""

    def __init__(
        self, panel: Panel, editor: GoldEditor, imports: SettingsForm[ImportSettings]
    ) -> None:
        super().__init__()
        self._panel, self._editor, self._imports = panel, editor, imports
        self._reader = panel.add_runner()
        self.choice = self.add(ImageChoice(panel, editor, self.use_layer))
        self._take_newest = Debounced(self, panel.guarded(self._use_newest_layer))
        panel.relay(panel.viewer.layers.events.inserted, self._on_layer_inserted)
        if editor.opened is None:
            self._take_newest.request()

    def choose_image(self) -> None:
        """Ask for an image file, and open it."""
        if path := dialogs.open_file(
            self, "Open a micrograph", file_filter("Images", IMAGE_SUFFIXES)
        ):
            self.open_image(path)

    def choose_points(self) -> None:
        """Ask for a file of points or regions, and import it."""
        if path := dialogs.open_file(
            self,
            "Import points",
            file_filter("Points or outlines", (*POINT_SUFFIXES, ".png", ".tif")),
        ):
            self.import_points(path)

    def open_image(self, path: Path) -> None:
        """Open a micrograph as a layer, and work on it."""

        def add_layer(image: Image) -> None:
            metadata = {"pixel_size_nm": image.pixel_size_nm, "path": path}
            self.use_layer(
                self._panel.viewer.add_image(
                    image.plane_as_shown(), name=path.name, metadata=metadata
                )
            )
            self._panel.viewer.reset_view()
            self._panel.say(image.message)

        self._reader.start(lambda _: read_image(path), add_layer)

    def use_layer(self, layer: layers.Image) -> None:
        """Work on an image layer."""
        opened = next((d for d in self._editor.open_images if d.layer is layer), None)
        self._editor.show(opened or self._started_on(layer))

    def import_points(self, path: Path) -> None:
        """Put a file's points on the image on view or, with none, on a frame of a stated size."""
        editor, settings = self._editor, self._imports.value()
        editor.sync()
        opened = editor.opened
        is_size = size_of_marks(path, "") is not None
        joins = (
            opened and opened.draft and (not _contents(path)[1] or (is_size and _by_size(opened)))
        )
        if opened is not None and (opened.images or joins):
            specimen = opened.specimen
        elif (shape := settings.shape() or ask_frame(self)) is not None:
            size = opened.specimen.pixel_size_nm if opened else None
            specimen, opened = Micrograph(path.name, shape, pixel_size_nm=size), None
        else:
            return
        image = opened.images.get(IMAGE) if opened else None
        has_outlines, has_points = _contents(path)
        points = None
        if has_points:
            if (points := read_points_asking(self, path, specimen, settings, image)) is None:
                return
            points = with_size(
                points, size_of_marks(path, specimen.name if image is not None else "")
            )
            question = (
                f"Replace this image's points by those of {path.name}? Undo brings them back."
            )
            replaced = len(specimen.points) - len(of_other_sizes(specimen, points))
            if replaced and not dialogs.confirm(self, question):
                return
        editor.show(opened or editor.start(specimen, {}))
        study = editor.current.study

        def imported(now: Micrograph) -> Micrograph:
            now = now if points is None else with_imported(now, points, study.settings)
            now = with_outlines_from(now, path, settings) if has_outlines else now
            return replace(now, imaged_area=None if image is None else imaged_area_of(image))

        editor.edit(imported)
        what = "the outlines" if points is None else count_of(len(points), "point")
        notes = () if points is None else points.attrs["notes"]
        self._panel.say(" ".join([f"Imported {what} from {path.name}.", *notes]))

    def _started_on(self, layer: layers.Image) -> OpenImage[Micrograph]:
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
        settings = {name: layer.metadata[name] for name in ["diameter"] if name in layer.metadata}
        specimen = Micrograph(layer.name, image.shape[:2], pixel_size_nm=size)
        return self._editor.start(specimen, {IMAGE: image}, files, layer, settings)

    def _on_layer_inserted(self, event: Event) -> None:
        on_screen = not self._panel.visibleRegion().isEmpty()
        if is_users_image(event.value) and (on_screen or self._editor.opened is None):
            self._take_newest.request()

    def _use_newest_layer(self) -> None:
        taken = [opened.layer for opened in self._editor.open_images]
        images = [layer for layer in self._panel.viewer.layers if is_users_image(layer)]
        if images and images[-1] not in taken:
            self.use_layer(images[-1])


def _by_size(opened: OpenImage[Micrograph]) -> bool:
    """Say whether points with no image came from the file of one size."""
    return size_in(opened.specimen.name) is not None


def _contents(path: Path) -> tuple[bool, bool]:
    """Say whether a file holds outlines, and whether it holds points."""
    if path.suffix.lower() not in ROI_SUFFIXES:
        is_outlines = may_be_outlines(path) or path.name.lower().endswith(IMAGE_SUFFIXES)
        return is_outlines, not is_outlines
    rois = read_rois(path)
    has_outlines = bool(rois.outlines or rois.lines)
    return has_outlines, len(rois.points) > 0 or not has_outlines


def _holds_plane(path: Path, shape: tuple[int, ...]) -> bool:
    """Say whether a study could read this very plane from the layer's file."""
    try:
        info = read_image_info(path)
    except InputError:
        return False
    return info.axes in ("YX", "YXS") and info.shape == shape[:2]
