"""Dropping one of Punctum's own folders on the window."""

from pathlib import Path
from typing import Any

from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QWidget

from punctum.store.listing import RECORD_FILE
from punctum.store.record import STUDY_FILE, study_folder
from punctum.study.output import REPORT_FILE


class FolderDrops(QObject):
    """Opens a dropped study. napari would try to stack its figures and tables as one image."""

    def __init__(self, viewer: Any, window: QWidget) -> None:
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
        from punctum.panels.kit import open_panel
        from punctum.store.discover import DEFAULT_FOLDER

        folder = study_folder(path)
        if any((place / STUDY_FILE).is_file() for place in (folder, folder / DEFAULT_FOLDER)):
            panel = open_panel(self._viewer, "Study")
            panel.guarded(lambda: panel.open_folder(folder))()
        elif (folder / RECORD_FILE).is_file():
            open_panel(self._viewer, "Study").say(
                f"{folder.name} holds exported results. Open its {REPORT_FILE} in a browser, or "
                "put its particles.csv back on their image with Import points."
            )
        else:
            return False
        return True
