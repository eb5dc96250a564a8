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
EXTREMES = ("min", "max")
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
    if word in ONLY_SUMMARIES and label == above.columns[0]:
        return True
    others = above.drop(columns=label)
    numbers = others.select_dtypes("number")
    texts = others.drop(columns=numbers.columns).dropna(axis="columns")
    blank = row[texts.columns].isna()  # A row of data would fill in what every other row does.
    if word in EXTREMES and len(blank):
        return bool(blank.all())
    if blank.any():
        return True
    if blank.empty and (word in ONLY_SUMMARIES or _names_no_groups(names)):
        return True
    measured = [name for name in numbers if pd.notna(row[name]) and not _counts(numbers[name])]
    expected = numbers[measured].agg(STATISTICS[word]) if measured else []
    # Any value equals the least or greatest of a single row, or of a constant column.
    varies = numbers[measured].nunique().gt(1).any()
    given = row[measured].to_numpy(float)
    rounding = 0.0 if word in EXTREMES else ROUNDING
    return bool(varies and np.allclose(given, expected, rtol=rounding, atol=0))


def _names_no_groups(names: pd.Series) -> bool:
    return names.empty or _counts(pd.to_numeric(names, errors="coerce"))


def _counts(column: pd.Series) -> bool:
    """Say whether a column numbers the rows."""
    return len(column) > 2 and bool((column.diff().iloc[1:] == 1).all()) and column.iloc[0] <= 1
