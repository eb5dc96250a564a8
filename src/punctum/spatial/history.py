"""Undo and redo for a point table."""

from collections import deque

import pandas as pd

MAX_STEPS = 200


class History:
    """A point table, and the edits that led to it.

    A detection is not an edit. Undoing past it would leave an image that seems to have been
    searched and found empty, so earlier edits are instead taken back from the new table.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._done: deque[tuple[pd.DataFrame, pd.DataFrame]] = deque(maxlen=MAX_STEPS)
        self._undone: list[pd.DataFrame] = []

    def push(self, table: pd.DataFrame) -> None:
        """Make an edited table the present one, as one step."""
        if not table.equals(self.table):
            self._done.append((self.table, table))
            self._undone.clear()
            self.table = table

    def rebase(self, table: pd.DataFrame) -> None:
        """Go on from a table that a detection or another program made."""
        if table is not self.table and not table.equals(self.table):
            self._undone.clear()
        self.table = table

    def undo(self) -> bool:
        """Take back the last edit, and say whether there was one."""
        if not self._done:
            return False
        before, after = self._done.pop()
        self._undone.append(self.table)
        self.table = before if self.table is after else _reverted(self.table, before, after)
        return True

    def redo(self) -> bool:
        """Make the last undone edit again, and say whether there was one."""
        if not self._undone:
            return False
        self._done.append((self.table, self._undone.pop()))
        self.table = self._done[-1][1]
        return True


def _reverted(table: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Put the rows that differ between ``before`` and ``after`` back as they were."""
    edited = pd.concat([before, after]).drop_duplicates(keep=False)["id"]
    kept = table[~table["id"].isin(edited[edited.isin(after["id"])])]
    restored = before[before["id"].isin(edited) & ~before["id"].isin(kept["id"])]
    return pd.concat([kept, restored]).sort_values("id", ignore_index=True)
