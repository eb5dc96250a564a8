"""napari's File > Open and drag-and-drop, for the files and folders that only Punctum reads."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import napari

LayerData = list[tuple[Any, ...]]
NO_LAYERS: LayerData = [(None,)]


def get_reader(path: str | Sequence[str]) -> Callable[[object], LayerData] | None:
    """Return the function that opens a path, or None if Punctum has no use for it."""
    if not isinstance(path, str):
        return None  # Several files, to be stacked.
    from punctum.io.images import is_image
    from punctum.panels.dropping import is_ours

    if is_image(Path(path)):
        return lambda _: _read_image(Path(path))
    return (lambda _: _open_in_panel(Path(path))) if is_ours(Path(path)) else None


def _read_image(path: Path) -> LayerData:
    """Return the layers of a file's first scene, and bring up its panel once they are shown."""
    from punctum.io.images import list_parts, read_image
    from punctum.panels.dropping import LIGHT_SUFFIXES
    from punctum.panels.image_layers import image_layers

    parts = list_parts(path)
    image = read_image(path, part=parts[0])
    said = [image.message]
    if len(parts) > 1:
        said.append(
            f"This is the first of {len(parts)} scenes in {path.name}. "
            "To work on them all, open its folder in the Study panel."
        )
    name = "Fish metastases" if path.suffix.lower() in LIGHT_SUFFIXES else "Gold particles"

    def show_panel(viewer: "napari.Viewer") -> None:
        from punctum.panels.kit import open_panel

        panel = open_panel(viewer, name)
        if any(said):
            panel.say(" ".join(filter(None, said)))

    _soon(show_panel)
    return image_layers(image)


def _open_in_panel(path: Path) -> LayerData:
    from punctum.base.errors import InputError
    from punctum.panels.dropping import open_in_panel

    if not _soon(partial(open_in_panel, path=path)):
        raise InputError(f"{path.name} opens in one of Punctum's panels, which needs a window.")
    return NO_LAYERS


def _soon(action: "Callable[[napari.Viewer], object]") -> bool:
    """Act on the window when napari has done with the file. Say whether there is a window."""
    import napari
    from qtpy.QtCore import QTimer

    if (viewer := napari.current_viewer()) is None:
        return False
    timer = QTimer(viewer.window.main_menu, singleShot=True)  # It ends with the window.
    timer.timeout.connect(lambda: action(viewer))
    timer.timeout.connect(timer.deleteLater)
    timer.start(0)
    return True
