"""A DataFrame on screen."""

from collections.abc import Collection
from typing import Any

import pandas as pd
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtWidgets import QAbstractItemView, QTableView

from punctum.base.text import cell_text

Role = Qt.ItemDataRole
ROOT = QModelIndex()
MAX_COLUMN_WIDTH = 220
PADDING = 5


class _Model(QAbstractTableModel):
    edited = Signal(int, str, str)

    def __init__(self, parent: QTableView, editable: Collection[str]) -> None:
        super().__init__(parent)
        self.table = pd.DataFrame()
        self._editable = editable
        self.reports_unchanged = False

    def rowCount(self, parent: QModelIndex = ROOT) -> int:
        return len(self.table)

    def columnCount(self, parent: QModelIndex = ROOT) -> int:
        return len(self.table.columns)

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return cell_text(self.table.iat[index.row(), index.column()])
        return None

    def headerData(self, section: int, orientation: Any, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return str(self.table.columns[section])
        return None

    def flags(self, index: QModelIndex) -> Any:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        editable = self._editable and self.table.columns[index.column()] in self._editable
        return flags | Qt.ItemFlag.ItemIsEditable if editable else flags

    def setData(self, index: QModelIndex, value: Any, role: int = Role.EditRole) -> bool:
        if self.reports_unchanged or value != self.data(index):
            self.edited.emit(index.row(), self.table.columns[index.column()], str(value))
        return True


class TableView(QTableView):
    """Shows a table. ``edited`` gives row, column and text; the owner then shows the new table."""

    row_clicked = Signal(int)
    edited = Signal(int, str, str)

    def __init__(
        self, tooltip: str = "", editable: Collection[str] = (), height: int = 240
    ) -> None:
        super().__init__(toolTip=tooltip)
        self._model = _Model(self, editable)
        self._model.edited.connect(self.edited)
        self.setModel(self._model)
        self.setFixedHeight(height)
        self.setWordWrap(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(22)
        self.horizontalHeader().setResizeContentsPrecision(12)
        self.horizontalHeader().setMaximumSectionSize(MAX_COLUMN_WIDTH)
        self.clicked.connect(self._on_clicked)

    @property
    def table(self) -> pd.DataFrame:
        """The table that is shown."""
        return self._model.table

    def show_table(self, table: pd.DataFrame) -> None:
        """Show a table, keeping the user's place if only its values differ."""
        same_columns = table.columns.equals(self.table.columns)
        if same_columns and len(table) == len(self.table):
            self._model.table = table
            self.viewport().update()
        else:
            self._model.beginResetModel()
            self._model.table = table
            self._model.endResetModel()
        for column in range(len(table.columns)):
            heading = self.horizontalHeader().sectionSizeHint(column)
            needed = max(heading, self.sizeHintForColumn(column)) + PADDING
            if not same_columns or needed > self.columnWidth(column):
                self.setColumnWidth(column, needed)

    def _on_clicked(self, index: QModelIndex) -> None:
        self.row_clicked.emit(index.row())
