"""Opening a dropped folder, flow file or file of points in its panel."""

import zipfile
from pathlib import Path

import napari
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QWidget

from punctum.base.errors import InputError
from punctum.panels.kit import open_panel
from punctum.panels.kit.scene import expect_image

ELECTRON_SUFFIXES = (".mrc", ".map", ".dm3", ".dm4")
LIGHT_SUFFIXES = (".czi", ".nd2", ".lif", ".zarr")
LARGEST_POINT_FILE = 20 * 10**6
"""In bytes. A larger table is not read just to see whose it is."""


class Drops(QObject):
    """Takes the drops that napari would give to its own reader, which fails on them.

    It would stack a study's figures as one image, and knows no table headed x and y.
    """

    def __init__(self, viewer: napari.Viewer, window: QWidget) -> None:
        super().__init__(window)
        self._viewer = viewer
        for widget in window.centralWidget().findChildren(QWidget):
            if widget.acceptDrops():
                widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take a drop that is ours."""
        if event.type() != QEvent.Type.Drop or not (urls := event.mimeData().urls()):
            return False
        if not all(url.isLocalFile() for url in urls):
            return False
        paths = [Path(url.toLocalFile()) for url in urls]
        if all(map(_is_flow, paths)):
            _open_tubes(self._viewer, paths)
        elif len(paths) == 1 and is_ours(paths[0]) and not _is_plain_folder(paths[0]):
            open_in_panel(self._viewer, paths[0])
        else:
            expect_image(self._viewer, None)  # napari's own reader gives no pixel size.
            return False
        return True


def is_ours(path: Path) -> bool:
    """Say whether a path is a folder, a flow file or a file of points that a panel opens."""
    from punctum.io.images import is_image

    if is_image(path):
        return False
    return path.is_dir() or _is_study(path) or _is_flow(path) or _holds_marks(path)


def open_in_panel(viewer: napari.Viewer, path: Path) -> None:
    """Open something that ``is_ours``."""
    from punctum.store.results_folder import RECORD_FILE
    from punctum.study.output import REPORT_FILE

    if _is_flow(path):
        _open_tubes(viewer, [path])
    elif not (path.is_dir() or _is_study(path)):
        gold = open_panel(viewer, "Gold particles")
        gold.guarded(lambda: gold.source.import_points(path))()
    elif not _is_study(path) and (path / RECORD_FILE).is_file():
        open_panel(viewer, "Study").say(
            f"{path.name} holds exported results. Open its {REPORT_FILE} in a browser, or "
            "put its particles.csv back on their image with Import points."
        )
    else:
        _open_folder(viewer, path)


def _open_folder(viewer: napari.Viewer, path: Path) -> None:
    from punctum.io.images import is_image
    from punctum.store.listing import list_folder
    from punctum.study.opening import source_given
    from punctum.study.registry import TITLES

    files = list_folder(path).files if source_given(path) else {}
    images = [name for name, file in files.items() if is_image(file)]
    if not images and not _is_study(path) and (tubes := list(filter(_is_flow, files.values()))):
        _open_tubes(viewer, tubes)
        return
    panel = open_panel(viewer, "Study")
    if kind := _kind_of(images):
        panel.kind.setCurrentText(TITLES[kind])
    panel.guarded(lambda: panel.open_folder(path))()


def _kind_of(images: list[str]) -> str | None:
    """Tell larvae from micrographs where their names do. Otherwise the panel's choice stands."""
    from punctum.study.fish.channels import BRIGHTFIELD, role_named

    endings = {Path(name).suffix.lower() for name in images}
    if endings.intersection(ELECTRON_SUFFIXES):
        return "gold"
    roles = {role_named(Path(name).stem) for name in images}
    in_pairs = BRIGHTFIELD in roles and len(roles) > 1
    return "fish" if in_pairs or endings.intersection(LIGHT_SUFFIXES) else None


def _open_tubes(viewer: napari.Viewer, paths: list[Path]) -> None:
    panel = open_panel(viewer, "Receptors")
    panel.guarded(lambda: panel.sources.open_files(paths))()


def _is_study(path: Path) -> bool:
    from punctum.store.places import study_of

    return study_of(path) is not None


def _is_plain_folder(path: Path) -> bool:
    """A folder of nothing but files may be the planes of a stack, so napari asks who opens it."""
    from punctum.store.results_folder import RECORD_FILE

    if not path.is_dir() or _is_study(path) or (path / RECORD_FILE).is_file():
        return False
    return not any(child.is_dir() for child in path.iterdir())


def _is_flow(path: Path) -> bool:
    from punctum.io.fcs import SUFFIXES

    return path.suffix.lower() in SUFFIXES


def _holds_marks(path: Path) -> bool:
    from punctum.io.columns import coordinate_columns
    from punctum.io.points import POINT_SUFFIXES
    from punctum.io.tables import read_table

    suffix = path.suffix.lower()
    if suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return any(name.lower().endswith(".roi") for name in archive.namelist())
    if suffix not in POINT_SUFFIXES or suffix == ".roi":
        return suffix == ".roi"
    if not path.is_file() or path.stat().st_size > LARGEST_POINT_FILE:
        return False
    try:
        y, _ = coordinate_columns(read_table(path), path)
    except InputError:
        return False
    return not y.lower().startswith("axis-")  # napari's own files open as layers.
