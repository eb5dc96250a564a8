"""Undo and redo for a point table."""

from collections import deque

import pandas as pd

MAX_STEPS = 200


class History:
    """A point table, with the tables before and after it."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._past: deque[pd.DataFrame] = deque(maxlen=MAX_STEPS)
        self._future: list[pd.DataFrame] = []

    def push(self, table: pd.DataFrame) -> None:
        """Make ``table`` the present one, as one step."""
        self._past.append(self.table)
        self._future.clear()
        self.table = table

    def undo(self) -> bool:
        """Go back a step, and say whether there was one."""
        if not self._past:
            return False
        self._future.append(self.table)
        self.table = self._past.pop()
        return True

    def redo(self) -> bool:
        """Go forward a step, and say whether there was one."""
        if not self._future:
            return False
        self._past.append(self.table)
        self.table = self._future.pop()
        return True
