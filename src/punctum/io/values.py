"""Measurements of single cells, from an FCS file or a table with a row a cell."""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.fcs import is_fcs, read_fcs
from punctum.receptors.tubes import Channel, Tube

if TYPE_CHECKING:
    import pandas as pd


def read_values(path: str | Path, column: str, *, sheet: str | None = None) -> NDArray[np.float64]:
    """Read one measurement of every cell.

    Parameters
    ----------
    path
        An FCS file, or a CSV or xlsx table with a row a cell.
    column
        A column's heading, or a channel's detector or stain.
    sheet
        A workbook's sheet. By default it is the first with numbers.

    Returns
    -------
    np.ndarray
        A value a cell, on a linear scale and uncompensated. Blanks and text are NaN.

    Raises
    ------
    InputError
        If the file is unreadable, or has no such column. The message lists those that it has.
    """
    tube = read_cells(path, sheet=sheet)
    for note in tube.notes:
        logging.getLogger("punctum").warning(note)
    return tube.channel(str(column)).values.copy()


def read_cells(path: str | Path, *, sheet: str | None = None) -> Tube:
    """Read every channel of an FCS file, or every column of numbers in a CSV or xlsx file.

    Parameters
    ----------
    path
        An FCS file, or a table with a row a cell.
    sheet
        A workbook's sheet. By default it is the first with numbers.

    Returns
    -------
    Tube
        The cells, on a linear scale. Its ``compensated`` undoes spillover.
    """
    path = Path(path)
    return read_fcs(path) if is_fcs(path) else _read_table(path, sheet)


def _read_table(path: Path, sheet: str | None) -> Tube:
    from punctum.io.tables import numbers_in, read_table, sheet_names

    table = read_table(path, sheet=sheet, keep_blank_rows=True)
    notes: tuple[str, ...] = table.attrs.get("notes", ())
    table = _without_spacing(table)
    channels = tuple(
        Channel(name, partial(numbers_in, table, name, path, allow_words=True))
        for name, column in table.items()
        if _has_number(column)
    )
    if not channels:
        raise InputError(f"{path.name} has no column of numbers.")
    if sheet is None and len(sheet_names(path)) > 1:
        notes += (f"{path.name}: it has several sheets, and the first with numbers was read.",)
    return Tube(f"{path.name} [{sheet}]" if sheet else path.name, len(table), channels, notes=notes)


def _without_spacing(table: "pd.DataFrame") -> "pd.DataFrame":
    """Drop empty rows, bar those between the values of a lone column, which are blank values."""
    filled = table.notna().any(axis="columns").to_numpy()
    double_spaced = not (filled[1:] & filled[:-1]).any()
    if table.shape[1] == 1 and not double_spaced:
        filled = np.logical_or.accumulate(filled)
    return table if filled.all() else table[filled].reset_index(drop=True)


def _has_number(column: "pd.Series") -> bool:
    from punctum.io.layout import is_number

    return any(is_number(str(cell)) for cell in column.dropna())
