"""Lines of text under a plot or table."""

from collections.abc import Sequence

from qtpy.QtCore import Qt
from qtpy.QtGui import QResizeEvent
from qtpy.QtWidgets import QLabel, QScrollArea

from punctum.panels.kit import sentence

MAX_LINES = 7


class Notes(QScrollArea):
    """As high as its text, up to a few lines, beyond which it scrolls."""

    def __init__(self, label: QLabel | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.label = label or sentence()
        self.label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setWidget(self.label)
        self.hide()

    def show_lines(self, lines: Sequence[str]) -> None:
        """Replace the text. With none, it takes no room."""
        self.label.setText("\n".join(lines))
        self.setVisible(bool(lines))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Wrap the text to the new width."""
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        needed = max(self.label.heightForWidth(self.width()), 0)
        self.setFixedHeight(min(needed, MAX_LINES * self.fontMetrics().lineSpacing()))
