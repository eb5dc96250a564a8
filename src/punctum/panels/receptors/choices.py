"""Drop-down lists and short tables that keep the user's choice as their content changes."""

from collections.abc import Mapping
from typing import Any

from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QComboBox

from punctum.base.errors import InputError
from punctum.panels.kit import TableView

ROW_HEIGHT = 22
MAX_ROWS_SHOWN = 5


def fill(box: QComboBox, labels: Mapping[Any, str], default: Any = None) -> None:
    """List entries by key, with no signal. The choice stays if it can, or goes to ``default``."""
    keys = list(labels)
    if [(box.itemData(i), box.itemText(i)) for i in range(box.count())] == list(labels.items()):
        return
    wanted = [box.currentData(), default] if box.count() else [default]
    with QSignalBlocker(box):
        box.clear()
        for key, label in labels.items():
            box.addItem(label, key)
        box.setCurrentIndex(next((keys.index(key) for key in wanted if key in keys), 0))


def select(box: QComboBox, key: Any) -> None:
    """Choose an entry by its key, as the user would."""
    keys = [box.itemData(i) for i in range(box.count())]
    if key not in keys:
        raise InputError(f"'{key}' is not among {', '.join(map(str, keys))}.")
    box.setCurrentIndex(keys.index(key))


def fit_rows(table: TableView) -> None:
    """Make a short table as tall as its rows, and hide an empty one."""
    n_rows = len(table.table)
    table.setVisible(n_rows > 0)
    table.setFixedHeight(ROW_HEIGHT * (min(n_rows, MAX_ROWS_SHOWN) + 1) + ROW_HEIGHT // 2)
    table.resizeColumnsToContents()


def selected_rows(table: TableView, what: str) -> list[int]:
    """Return the rows that are selected, or the only one."""
    rows = [index.row() for index in table.selectionModel().selectedRows()]
    if not rows and len(table.table) != 1:
        raise InputError(f"Click a {what} in the list first.")
    return rows or [0]
