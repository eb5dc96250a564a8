"""Small controls. Each takes its tooltip, and none forces the panel wider."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

W = TypeVar("W", bound=QWidget)
LABEL_WIDTH = 125


def is_mouse_down() -> bool:
    """Say whether a mouse button is held, as it is all through a drag."""
    return bool(QApplication.mouseButtons() != Qt.MouseButton.NoButton)


def sentence(text: str = "") -> QLabel:
    """Return a label that wraps, can be copied, and never reads users' text as HTML."""
    label = QLabel(text, wordWrap=True)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setMinimumWidth(1)
    return label


def choice(options: Iterable[str], tooltip: str) -> QComboBox:
    """Return a drop-down list."""
    box = QComboBox(toolTip=tooltip)
    box.addItems(list(options))
    keep_narrow(box)
    return box


def fill(box: QComboBox, entries: Mapping[Any, str] | list[str], default: object = None) -> None:
    """List labels by key, with no signal. The choice stays if it can, or goes to ``default``."""
    labels = {label: label for label in entries} if isinstance(entries, list) else entries
    if [(box.itemData(i), box.itemText(i)) for i in range(box.count())] == list(labels.items()):
        return
    keys, wanted = list(labels), [box.currentData(), default] if box.count() else [default]
    with QSignalBlocker(box):
        box.clear()
        for key, label in labels.items():
            box.addItem(label, key)
        box.setCurrentIndex(next((keys.index(key) for key in wanted if key in keys), 0))


def keep_narrow(box: QComboBox) -> None:
    """Stop a long entry from widening a drop-down list."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(4)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)


def checkbox(text: str, tooltip: str, checked: bool = False) -> QCheckBox:
    """Return a tick box."""
    return QCheckBox(text, toolTip=tooltip, checked=checked)


def line_edit(placeholder: str, tooltip: str) -> QLineEdit:
    """Return a box for a line of text."""
    return QLineEdit(placeholderText=placeholder, toolTip=tooltip)


def when_typed(box: QLineEdit, action: Callable[[], object]) -> None:
    """Call ``action`` when the user has changed a box's text and left it."""

    def on_finished() -> None:
        if box.isModified():
            box.setModified(False)
            action()

    box.editingFinished.connect(on_finished)


class Column(QWidget):
    """Controls from top to bottom."""

    def __init__(self) -> None:
        super().__init__()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(4)

    def add(self, widget: W) -> W:
        """Add a control on a line of its own."""
        self.column.addWidget(widget)
        return widget

    def row(self, *widgets: QWidget) -> QWidget:
        """Add controls side by side, and return the line."""
        line = QWidget()
        layout = QHBoxLayout(line)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for widget in widgets:
            layout.addWidget(widget)
        return self.add(line)

    def field(self, label: str, *widgets: QWidget) -> QWidget:
        """Add controls behind a label, and return the line."""
        caption = QLabel(label, toolTip=widgets[0].toolTip(), wordWrap=True)
        caption.setFixedWidth(LABEL_WIDTH)
        return self.row(caption, *widgets)


class Step(Column):
    """Controls under a heading, which folds them away when clicked."""

    def __init__(self, title: str, folded: bool = False) -> None:
        super().__init__()
        self._title, self._body = title, Column()
        self._heading = QPushButton(flat=True, toolTip="Show or hide this part.")
        self._heading.setStyleSheet(
            "QPushButton { text-align: left; font-weight: bold; background: none; padding: 2px 0 }"
        )
        self._heading.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._heading.clicked.connect(lambda: self.set_folded(not self._body.isHidden()))
        self.column.addWidget(self._heading)
        self.column.addWidget(self._body)
        self.set_folded(folded)

    def add(self, widget: W) -> W:
        """Add a control on a line of its own."""
        return self._body.add(widget)

    def set_folded(self, folded: bool) -> None:
        """Hide or show the controls."""
        self._body.setHidden(folded)
        self._heading.setText(f"{'▸' if folded else '▾'} {self._title}")
