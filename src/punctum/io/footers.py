"""Tell the summary rows under a table, such as Mean and SD, from data whose group is so named."""

import numpy as np
import pandas as pd

STATISTICS = {
    "mean": "mean",
    "average": "mean",
    "median": "median",
    "sum": "sum",
    "total": "sum",
    "sd": "std",
    "sem": "sem",
    "min": "min",
    "max": "max",
}
# The other words also name groups: SD rats, total protein, the max dose.
ONLY_SUMMARIES = ("mean", "average", "median", "sum")
ROUNDING = 0.01


def data_rows(table: pd.DataFrame) -> tuple[int, list[str]]:
    """Return how many rows are data, and the words that head the summary rows under them."""
    labelled: dict[int, str] = {}
    for row in range(len(table) - 1, 0, -1):
        if (column := _label_column(table, row)) is not None:
            labelled[row] = column
        elif not (labelled and table.iloc[row].isna().all()):
            break
    rows = sorted(labelled)
    for at, row in enumerate(rows):
        above = table.iloc[:row]
        if _is_summary(table.iloc[row], labelled[row], above):
            words = [str(table[labelled[below]].iloc[below]) for below in rows[at:]]
            filled = np.flatnonzero(above.notna().any(axis="columns"))
            return (int(filled[-1]) + 1 if len(filled) else 0), words
    return len(table), []


def _word(cell: object) -> str:
    return str(cell).strip(" :").lower()


def _label_column(table: pd.DataFrame, row: int) -> str | None:
    """Find where a row has a summary's word. One that other rows share is a group's name."""
    for name, cell in table.iloc[row, :2].items():
        if _word(cell) in STATISTICS and (table[name] == cell).sum() == 1:
            return name
    return None


def _is_summary(row: pd.Series, label: str, above: pd.DataFrame) -> bool:
    word, names = _word(row[label]), above[label].dropna()
    if word in ONLY_SUMMARIES:
        return True
    others = above.drop(columns=label)
    numbers = others.select_dtypes("number")
    texts = others.drop(columns=numbers.columns).dropna(axis="columns")
    if len(texts.columns):  # A row of data would fill in what every other row does.
        return bool(row[texts.columns].isna().all())
    if names.empty or _counts(pd.to_numeric(names, errors="coerce")):
        return True  # The column names no groups.
    measured = [name for name in numbers if pd.notna(row[name]) and not _counts(numbers[name])]
    expected = numbers[measured].agg(STATISTICS[word]) if measured else []
    # Any value equals the least or greatest of a single row, or of a constant column.
    varies = numbers[measured].nunique().gt(1).any()
    given = row[measured].to_numpy(float)
    return bool(varies and np.allclose(given, expected, rtol=_tolerance(word), atol=0))


def _tolerance(word: str) -> float:
    return 0.0 if word in ("min", "max") else ROUNDING


def _counts(column: pd.Series) -> bool:
    """Say whether a column numbers the rows."""
    return len(column) > 2 and bool((column.diff().iloc[1:] == 1).all()) and column.iloc[0] <= 1
