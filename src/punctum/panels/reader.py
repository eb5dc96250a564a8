"""napari's File > Open and drag-and-drop, for the files and folders that only Punctum reads."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import napari
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication

from punctum.base.errors import InputError
from punctum.io.images import address, is_image, list_parts, read_image
from punctum.panels.dropping import LIGHT_SUFFIXES, is_ours, open_in_panel
from punctum.panels.image_layers import image_layers
from punctum.panels.kit import open_panel
from punctum.panels.kit.scene import count_in_planes, expect_image, turn_to

LayerData = list[tuple[Any, ...]]
NO_LAYERS: LayerData = [(None,)]


def get_reader(path: str | Sequence[str]) -> Callable[[object], LayerData] | None:
    """Return the function that opens a path, or None if Punctum has no use for it."""
    if not isinstance(path, str):
        return None  # Several files, to be stacked.

    if is_image(Path(path)):
        return lambda _: _read_image(Path(path))
    return (lambda _: _open_in_panel(Path(path))) if is_ours(Path(path)) else None


def _read_image(path: Path) -> LayerData:
    """Return the layers of a file's first scene, and bring up its panel once they are shown."""

    parts = list_parts(path)
    image = read_image(path, part=parts[0])
    said = [image.message]
    if len(parts) > 1:
        said.append(
            f"This is the first of {len(parts)} scenes in {path.name}. "
            "To work on them all, open its folder in the Study panel."
        )
    name = "Fish metastases" if path.suffix.lower() in LIGHT_SUFFIXES else "Gold particles"

    def show_panel(viewer: napari.Viewer) -> None:

        panel = open_panel(viewer, name)
        QApplication.processEvents()  # The panel narrows the canvas.
        source = address(image.path, image.part)
        if layers := [x for x in viewer.layers if x.metadata.get("path") == source]:
            turn_to(viewer, layers[-1])
        if any(said):
            panel.say(" ".join(filter(None, said)))

    if (viewer := napari.current_viewer()) is None:
        return image_layers(image)
    in_planes = image.planes > 1 and viewer.layers.ndim > 2
    if in_planes:
        count_in_planes(viewer)
    expect_image(viewer, image.pixel_size_nm)
    _soon(viewer, show_panel)
    return image_layers(image, in_planes)


def _open_in_panel(path: Path) -> LayerData:

    if (viewer := napari.current_viewer()) is None:
        raise InputError(f"{path.name} opens in one of Punctum's panels, which needs a window.")
    _soon(viewer, partial(open_in_panel, path=path))
    return NO_LAYERS


def _soon(viewer: napari.Viewer, action: Callable[[napari.Viewer], object]) -> None:
    """Act on the window when napari has done with the file."""
    timer = QTimer(viewer.window.main_menu, singleShot=True)  # It ends with the window.
    timer.timeout.connect(lambda: action(viewer))
    timer.timeout.connect(timer.deleteLater)
    timer.start(0)
