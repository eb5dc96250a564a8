"""A figure on screen, in the window's theme."""

import napari
import qtpy  # noqa: F401  Tells matplotlib which Qt binding is in use.
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from napari.utils.theme import get_theme
from qtpy.QtGui import QResizeEvent, QWheelEvent
from qtpy.QtWidgets import QSizePolicy

from punctum.panels.kit.worker import Debounced
from punctum.study.style import Drawing, apply_style

SCREEN_DPI = 78


class PlotView(FigureCanvasQTAgg):
    """Shows a drawing. Mouse handlers go on with matplotlib's ``mpl_connect``."""

    def __init__(self, viewer: napari.Viewer, tooltip: str = "", height: int = 260) -> None:
        super().__init__(Figure(dpi=SCREEN_DPI))
        # Building, laying out and painting are separate steps, so that none holds up the window.
        self._lay_out_soon = Debounced(self, self._lay_out, delay_ms=10)
        self._paint_soon = Debounced(self, self.draw_idle, delay_ms=10)
        self._viewer = viewer
        self.drawing: Drawing | None = None
        self.setToolTip(tooltip)
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        viewer.events.theme.connect(self._on_theme_changed)
        self.show_drawing(None)

    def show_drawing(self, drawing: Drawing | None) -> None:
        """Replace what is shown. None clears it."""
        self.drawing = drawing
        self.figure.clear()
        self.figure.set_layout_engine("constrained")
        if drawing is not None:
            drawing(self.figure)
        theme = get_theme(self._viewer.theme)
        apply_style(self.figure, theme.text.as_hex(), theme.background.as_hex())
        self._lay_out_soon.request()

    def draw(self) -> None:
        """Paint the figure."""
        self._lay_out_soon.flush()
        super().draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Lay the figure out for its new size."""
        super().resizeEvent(event)
        self._lay_out_soon.request()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Leave the wheel to the panel, which scrolls."""
        event.ignore()

    def _lay_out(self) -> None:
        if self.figure.axes:
            ConstrainedLayoutEngine().execute(self.figure)
        self.figure.set_layout_engine("none")
        self._paint_soon.request()

    def _on_theme_changed(self, _: object) -> None:
        self.show_drawing(self.drawing)
