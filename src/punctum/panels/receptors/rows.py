"""Short tables of samples and populations."""

from punctum.base.errors import InputError
from punctum.panels.kit import TableView

ROW_HEIGHT = 22
MAX_ROWS_SHOWN = 5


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
