"""A table's rows as pandas writes them to CSV, but quickly enough for a row a cell."""

import re

import numpy as np
import pandas as pd

_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def csv_rows(table: pd.DataFrame) -> str:
    """Return the lines below the header. A missing value is an empty cell."""
    columns = [_cells(column) for _, column in table.items()]
    # A row whose only cell is empty must not pass for a blank line.
    lines = [line or '""' for line in map(",".join, zip(*columns, strict=True))]
    return "\n".join([*lines, ""])


def _cells(column: pd.Series) -> list[str]:
    """Word each distinct value once, since a long table's values mostly repeat."""
    if column.dtype in (np.int64, np.bool_):
        codes, distinct = pd.factorize(column.to_numpy())
        texts = list(map(str, distinct.tolist()))
    elif column.dtype == np.float64:
        # By their bits, or -0.0 would be taken for 0.0.
        codes, bits = pd.factorize(column.to_numpy().view(np.int64))
        codes[np.isnan(column.to_numpy())] = -1
        texts = list(map(repr, bits.view(np.float64).tolist()))
    else:
        # Objects are worded first, or 1, 1.0 and True would be taken for one value.
        codes, values = pd.factorize(column if column.dtype == "category" else column.astype(str))
        texts = list(map(_quoted, values.astype(str)))
    cells: list[str] = np.array([*texts, ""], dtype=object)[codes].tolist()
    return cells


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
