"""The frame of every panel: scrolling steps above a line for messages and progress."""

from collections.abc import Callable
from typing import TypeVar

import napari
from napari.utils.events import EventEmitter
from qtpy.QtCore import QEvent, QObject, QPoint, QSize, Qt, SignalInstance
from qtpy.QtWidgets import (
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDockWidget,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QScrollBar,
    QSizePolicy,
    QWidget,
)

from punctum.base.progress import Progress
from punctum.panels.kit.opengl import guard_layer_removal
from punctum.panels.kit.widgets import Column, Step, sentence
from punctum.panels.kit.worker import Debounced, Runner, explain

T = TypeVar("T")
PLUGIN = "napari-punctum"
WIDTH = 400
MAX_MESSAGE_CHARACTERS = 600
ERROR_STYLE = "background: #a12d2d; color: white; padding: 4px; border-radius: 3px"


class Frame(Column):
    """What a panel offers to its parts: steps, buttons, messages and workers."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        # napari hands over a proxy, through which no layer ``is`` itself.
        self.viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        guard_layer_removal(self.viewer)
        self.setMinimumWidth(WIDTH)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self._listeners: list[tuple[SignalInstance | EventEmitter, Callable[..., None]]] = []
        self._runners: list[Runner] = []

        self.body = Column()
        self.body.column.setContentsMargins(6, 2, 6, 2)
        self.scroll_area = self.add(QScrollArea(widgetResizable=True))
        self.scroll_area.setFrameShape(QScrollArea.Shape.NoFrame)
        page = Column()
        page.add(self.body)
        page.column.addStretch(1)
        self.scroll_area.setWidget(page)
        self.message = self.add(sentence())
        self._bar = QProgressBar(maximum=100)
        cancel = self.button("Cancel", "Stop the work that is running.", self.cancel)
        self._progress_line = self.row(self._bar, cancel)
        self._progress_line.hide()
        self.runner = self.add_runner()
        self.say("")

    def step(self, title: str, folded: bool = False) -> Step:
        """Add a heading, and return the column under it."""
        return self.body.add(Step(title, folded))

    def button(self, text: str, tooltip: str, action: Callable[[], object]) -> QPushButton:
        """Return a button, with its text as its object name. Errors become messages."""

        def on_clicked() -> None:
            self.say("")
            action()

        button = QPushButton(text, toolTip=tooltip, objectName=text)
        # A click takes the focus, so that a box being typed in is read first.
        button.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        button.clicked.connect(self.guarded(on_clicked))
        return button

    def guarded(self, action: Callable[[], object]) -> Callable[..., None]:
        """Wrap a handler for any signal: its arguments are dropped and errors become messages."""
        return lambda *_: self.attempt(action)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something, and turn any error into a message."""
        try:
            action()
        except Exception as error:
            self.fail(explain(error))

    def listen(self, signal: SignalInstance | EventEmitter, action: Callable[[], object]) -> None:
        """Follow a Qt signal or napari event that outlives the panel, until the panel closes."""
        self.relay(signal, self.guarded(action))

    def relay(self, signal: SignalInstance | EventEmitter, handler: Callable[..., None]) -> None:
        """Like ``listen``, for a handler that takes the signal's arguments."""
        if (signal, handler) not in self._listeners:
            signal.connect(handler)
            self._listeners.append((signal, handler))

    def say(self, text: str) -> None:
        """Show a message at the foot of the panel."""
        cut = len(text) > MAX_MESSAGE_CHARACTERS
        self.message.setStyleSheet("padding: 4px")
        self.message.setText(f"{text[:MAX_MESSAGE_CHARACTERS]}…" if cut else text)
        self.message.setToolTip(text if cut else "")
        self.message.setVisible(bool(text))

    def fail(self, text: str) -> None:
        """Show what went wrong."""
        self.say(text)
        self.message.setStyleSheet(ERROR_STYLE)

    def run(self, work: Callable[[Progress], T], on_done: Callable[[T], object]) -> None:
        """Call ``work(progress)`` in a worker, then ``on_done``. This cancels the run before."""
        self.runner.start(work, on_done)

    def add_runner(self) -> Runner:
        """Return a runner for work that ``run`` must not cancel. It shares the progress bar."""
        runner = Runner(self)
        runner.progressed.connect(self._on_progress)
        runner.busy_changed.connect(self._on_busy_changed)
        runner.failed.connect(self.fail)
        self._runners.append(runner)
        return runner

    def cancel(self) -> None:
        """Stop all of this panel's work."""
        for runner in self._runners:
            runner.cancel()
        self.say("Cancelled.")

    def reveal(self, widget: QWidget) -> None:
        """Scroll until a widget is in sight, or else its start, once it has been laid out."""

        def scroll() -> None:
            top = widget.mapTo(self.scroll_area.widget(), QPoint(0, 0)).y()
            for y in (top + widget.height(), top):
                self.scroll_area.ensureVisible(0, y, 0, 0)
            later.deleteLater()

        later = Debounced(self, scroll, delay_ms=30)
        later.request()

    def catch_up(self) -> None:
        """Take in any change of the inputs that is still pending. Called before each export."""

    def on_closed(self) -> None:
        """Stop work and listening. Called when the user closes the panel."""
        self.cancel()
        while self._listeners:
            signal, handler = self._listeners.pop()
            signal.disconnect(handler)

    def sizeHint(self) -> QSize:
        """Ask for the full height of a small screen."""
        return QSize(WIDTH, 700)

    def event(self, event: QEvent) -> bool:
        """Notice being docked and being closed."""
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.on_closed()
        elif event.type() == QEvent.Type.Polish:
            self._stop_wheel_edits()
            Debounced(self, self._share_tabs).request()
        return bool(super().event(event))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scroll the panel, instead of changing the setting that the pointer happens to cross."""
        if event.type() != QEvent.Type.Wheel:
            return False
        QApplication.sendEvent(self.scroll_area.verticalScrollBar(), event)
        return True

    def _stop_wheel_edits(self) -> None:
        for kind in (QComboBox, QAbstractSpinBox, QAbstractSlider):
            for control in self.body.findChildren(kind):
                if not isinstance(control, QScrollBar):
                    control.installEventFilter(self)

    def _share_tabs(self) -> None:
        """Join the other panels as a tab, since two of them do not fit one above the other."""
        dock, window = self.parent(), self.window()
        if not isinstance(dock, QDockWidget) or dock.isFloating():
            return
        dock.setWindowTitle(dock.windowTitle().removesuffix(f" ({PLUGIN})"))  # A shorter tab.
        for other in (panel.parent() for panel in window.findChildren(Frame) if panel is not self):
            if window.dockWidgetArea(other) == window.dockWidgetArea(dock):
                if other not in window.tabifiedDockWidgets(dock):
                    window.tabifyDockWidget(other, dock)
                    dock.raise_()
                return

    def _on_progress(self, fraction: float, text: str) -> None:
        self._bar.setValue(round(100 * fraction))
        self._bar.setFormat(text or "Working…")

    def _on_busy_changed(self) -> None:
        self._on_progress(0, "")
        self._progress_line.setVisible(any(runner.busy for runner in self._runners))
