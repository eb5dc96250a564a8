"""Step 1 of the Gold particles panel: the image, and any points that were marked elsewhere."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from napari import layers
from napari.utils.events import Event

from punctum.base.errors import InputError
from punctum.base.text import count_of
from punctum.base.units import size_in
from punctum.io.images import (
    IMAGE_SUFFIXES,
    Image,
    address,
    list_parts,
    read_image,
    read_image_info,
)
from punctum.io.points import POINT_SUFFIXES
from punctum.io.regions import ROI_SUFFIXES, read_rois
from punctum.io.settings import ImportSettings
from punctum.panels.editing.choice import ImageChoice, is_users_image
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.importing import ask_frame, file_filter, read_points_asking
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.image_layers import image_layers
from punctum.panels.kit import Debounced, Panel, SettingsForm, dialogs
from punctum.panels.kit.layers import pixel_size_of, placement
from punctum.panels.kit.scene import expect_image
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

        def add_layers(image: Image) -> None:
            expect_image(self._panel.viewer, image.pixel_size_nm)
            for data, look, _ in image_layers(image):
                self._panel.viewer.add_image(data, **look)
            self._use_newest_layer()
            self._panel.viewer.reset_view()
            if image.message:
                self._panel.say(image.message)

        def choose(parts: list[str]) -> None:
            question = f"Which scene of {path.name}? The Study panel opens them all."
            part = dialogs.ask_choice(self, question, parts) if len(parts) > 1 else parts[0]
            if part is not None:
                self._reader.start(lambda _: read_image(path, part=part), add_layers)

        self._reader.start(lambda _: list_parts(path), choose)

    def use_layer(self, layer: layers.Image) -> None:
        """Work on an image layer or, if it is a stack, on the plane that is on view."""
        if _planes(layer) > 1:
            layer = self._plane_on_view(layer)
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

    def _plane_on_view(self, stack: layers.Image) -> layers.Image:
        """Give the plane on view a layer of its own, so that points never lie on another."""
        viewer, data = self._panel.viewer, stack.data[0] if stack.multiscale else stack.data
        stacked = data.shape[: stack.ndim - 2]
        place = np.rint(stack.world_to_data(viewer.dims.point)[:-2]).astype(int)
        index = np.clip(place, 0, np.subtract(stacked, 1))
        number = int(np.ravel_multi_index(index, stacked)) + 1
        metadata = {key: value for key, value in stack.metadata.items() if key != "path"}
        path = stack.metadata.get("path") or stack.source.path
        with suppress(InputError):
            if path and read_image_info(path).full_shape == data.shape:
                metadata["path"] = address(Path(path), plane=number)
        stack.visible = False
        look = {"name": f"{stack.name} plane {number}", "rgb": stack.rgb, "metadata": metadata}
        return viewer.add_image(np.asarray(data[tuple(index)]), **look, **placement(stack))

    def _started_on(self, layer: layers.Image) -> OpenImage[Micrograph]:
        image = layer.data[0] if layer.multiscale else layer.data
        stacked = image.shape[: layer.ndim - 2]
        image = image[(0,) * len(stacked)] if stacked else image
        path = layer.metadata.get("path") or layer.source.path
        files = {IMAGE: Path(path)} if path and _holds_plane(Path(path), image.shape) else {}
        size = pixel_size_of(layer)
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
        if not images or images[-1] in taken:
            return
        if (planes := _planes(images[-1])) > 1:
            self._panel.say(
                f"{images[-1].name} is a stack of {planes} planes. Move the slider to the plane "
                "that you want, then choose the stack in this panel's list of images."
            )
        else:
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


def _planes(layer: layers.Image) -> int:
    data = layer.data[0] if layer.multiscale else layer.data
    return int(np.prod(data.shape[: layer.ndim - 2]))


def _holds_plane(path: Path, shape: tuple[int, ...]) -> bool:
    """Say whether a study could read this very plane from the layer's file."""
    try:
        info = read_image_info(path)
    except InputError:
        return False
    return info.axes in ("YX", "YXS") and info.shape == shape[:2]
