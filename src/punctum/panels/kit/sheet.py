"""A table that is filled in like a spreadsheet: many cells at once, or by pasting."""

import csv
import io
from collections.abc import Collection

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QKeyEvent, QKeySequence
from qtpy.QtWidgets import QAbstractItemView, QApplication

from punctum.base.text import cell_text
from punctum.io.export import guard_formulas
from punctum.panels.kit.keys import OwnKeys
from punctum.panels.kit.table import TableView

Cell = tuple[int, str, str]
"""A row, a column's heading, and text."""
Keys = QKeySequence.StandardKey
CLEARING = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)


class SheetView(TableView):
    """``cells_edited`` gives all the cells of one edit. The owner then shows the new table."""

    cells_edited = Signal(list)
    refused = Signal(str)
    undo_asked = Signal()
    redo_asked = Signal()

    def __init__(self, tooltip: str, editable: Collection[str], height: int) -> None:
        super().__init__(tooltip, editable, height)
        OwnKeys(self)
        self._editable = editable
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self._model.reports_unchanged = True
        self.edited.connect(self._on_typed)

    def paste(self, text: str) -> None:
        """Put a spreadsheet's cells in, from the first selected one. One cell fills a selection."""
        block = [row or [""] for row in csv.reader(io.StringIO(text), delimiter="\t")]
        selected = self._selected()
        if not (block and selected):
            return
        if len(block) == len(block[0]) == 1:
            self._fill(block[0][0], selected)
            return
        (top, left), (height, width) = min(selected), self.table.shape
        if top + len(block) > height or left + max(map(len, block)) > width:
            self.refused.emit(
                f"The {len(block)} rows of {max(map(len, block))} cells do not fit in from there."
            )
            return
        cells = []
        for row, texts in enumerate(block, top):
            for heading, cell in zip(self.table.columns[left:], texts, strict=False):
                if heading in self._editable:
                    cells.append((row, heading, cell))
                elif cell != cell_text(self.table[heading].iloc[row]):
                    self.refused.emit(
                        f"'{cell}' would fall in the column {heading}, which is fixed."
                    )
                    return
        self.cells_edited.emit(cells)

    def copied(self) -> str:
        """Return the selected cells as a spreadsheet takes them."""
        rows, columns = (sorted({cell[axis] for cell in self._selected()}) for axis in (0, 1))
        cells = guard_formulas(self.table.iloc[rows, columns]).map(cell_text)
        return str(cells.to_csv(sep="\t", header=False, index=False, lineterminator="\n"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Copy, paste, clear, undo and redo."""
        is_plain = event.text().isprintable() and event.text() != ""
        is_plain &= not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if (is_plain or event.key() in CLEARING) and not self._is_worked_in():
            event.ignore()  # It is a correction key, for the image that a click here has opened.
            return
        if event.matches(Keys.Paste):
            self.paste(QApplication.clipboard().text())
        elif event.matches(Keys.Copy):
            QApplication.clipboard().setText(self.copied())
        elif event.matches(Keys.Undo):
            self.undo_asked.emit()
        elif event.matches(Keys.Redo):
            self.redo_asked.emit()
        elif event.key() in CLEARING:
            self._fill("", self._selected())
        else:
            super().keyPressEvent(event)
        event.accept()  # napari would otherwise take the key too, and act on a layer.

    def _is_worked_in(self) -> bool:
        """Say whether the user has selected cells to fill in, or is still pointing at one."""
        rows = {row for row, _ in self._selected()}
        heading = self.table.columns[self.currentIndex().column()] if rows else ""
        return heading in self._editable and (len(rows) > 1 or self.underMouse())

    def _selected(self) -> list[tuple[int, int]]:
        return [(index.row(), index.column()) for index in self.selectedIndexes()]

    def _on_typed(self, row: int, heading: str, text: str) -> None:
        column = self.table.columns.get_loc(heading)
        others = [cell for cell in self._selected() if cell[1] == column]
        if len(others) > 1 or text != cell_text(self.table.iat[row, column]):
            self._fill(text, [(row, column), *others])

    def _fill(self, text: str, places: list[tuple[int, int]]) -> None:
        cells = [(row, self.table.columns[column], text) for row, column in dict.fromkeys(places)]
        self.cells_edited.emit([cell for cell in cells if cell[1] in self._editable])
