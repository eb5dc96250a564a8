"""Dropping one of Punctum's own folders on the window."""

from pathlib import Path

import napari
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QWidget

from punctum.panels.kit import open_panel


class FolderDrops(QObject):
    """Opens a dropped study. napari would try to stack its figures and tables as one image."""

    def __init__(self, viewer: napari.Viewer, window: QWidget) -> None:
        super().__init__(window)
        self._viewer = viewer
        for widget in window.centralWidget().findChildren(QWidget):
            if widget.acceptDrops():
                widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take a drop that is ours."""
        if event.type() != QEvent.Type.Drop or len(urls := event.mimeData().urls()) != 1:
            return False
        return self.open(Path(urls[0].toLocalFile()))

    def open(self, path: Path) -> bool:
        """Open a study or explain an export, and say whether ``path`` was either."""
        from punctum.store.places import study_of
        from punctum.store.results_folder import RECORD_FILE
        from punctum.study.output import REPORT_FILE

        if study_of(path):
            panel = open_panel(self._viewer, "Study")
            panel.guarded(lambda: panel.open_folder(path))()
        elif (path / RECORD_FILE).is_file():
            open_panel(self._viewer, "Study").say(
                f"{path.name} holds exported results. Open its {REPORT_FILE} in a browser, or "
                "put its particles.csv back on their image with Import points."
            )
        else:
            return False
        return True
