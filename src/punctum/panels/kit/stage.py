"""The window's middle, for a panel whose work is a plot and not an image."""

from pathlib import Path

from qtpy.QtCore import QEvent, QObject, Qt, Signal
from qtpy.QtGui import QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import QDockWidget, QSizePolicy, QTabWidget, QWidget

from punctum.panels.kit.frame import Frame
from punctum.panels.kit.widgets import checkbox

LEAST_HEIGHT = 60
UNLIMITED = 16_777_215


def stretch(widget: QWidget) -> None:
    """Let a plot or table take all the room that it is given."""
    widget.setMinimumHeight(LEAST_HEIGHT)
    widget.setMaximumHeight(UNLIMITED)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)


class Stage(QTabWidget):
    """Pages that cover napari's canvas while their panel is in front. ``switch`` uncovers it.

    Once it is set to accept drops, ``dropped`` gives the paths that were dropped on it.
    """

    dropped = Signal(list)

    def __init__(self, panel: Frame) -> None:
        super().__init__(panel.viewer.window.main_menu.parent().centralWidget())
        self._panel_is_in_front = False
        self._has_content = True
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.switch = checkbox(
            "Show the image layers instead", "Put the plots aside, to see napari's own canvas."
        )
        self.switch.toggled.connect(self._update)
        self.hide()
        self.parentWidget().installEventFilter(self)
        panel.installEventFilter(self)
        panel.destroyed.connect(self.deleteLater)

    def set_has_content(self, has_content: bool) -> None:
        """Leave the canvas in sight for as long as there is nothing to show."""
        self._has_content = has_content
        self.switch.setVisible(has_content)
        self._update()

    def turn_to(self, page: QWidget) -> None:
        """Bring a page into sight."""
        self.setCurrentWidget(page)
        self.switch.setChecked(False)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Take files."""
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        """Pass them on."""
        self.dropped.emit([Path(url.toLocalFile()) for url in event.mimeData().urls()])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Follow the size of the window's middle, and the docking and closing of the panel."""
        if watched is self.parent():
            if event.type() == QEvent.Type.Resize:
                self.setGeometry(self.parentWidget().rect())
        elif event.type() == QEvent.Type.ParentChange:
            if isinstance(dock := watched.parent(), QDockWidget):
                dock.visibilityChanged.connect(self._on_dock_shown)
            else:
                self._on_dock_shown(False)
        return False

    def _on_dock_shown(self, is_shown: bool) -> None:
        self._panel_is_in_front = is_shown
        self._update()

    def _update(self) -> None:
        self.setGeometry(self.parentWidget().rect())
        wanted = self._has_content and not self.switch.isChecked()
        self.setVisible(self._panel_is_in_front and wanted)
        self.raise_()
