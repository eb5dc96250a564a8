"""The one reader of users' tables: CSV, tab-separated text under any name, and xlsx."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.base.text import count_of
from punctum.io.files import MEGABYTE, reading
from punctum.io.footers import data_rows
from punctum.io.layout import MISSING, Layout, decimal_mark, doubtful_point, find_layout, is_number

MAX_MEGABYTES = 1000
MAX_COLUMNS = 20_000
SAMPLE_LINES = 200
TRUTH = {"True": True, "TRUE": True, "False": False, "FALSE": False}
OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
XLSX_SIGNATURE = b"PK\x03\x04"
# The likeliest first. Tables have too few words to judge by: one "µ" is taken for Chinese.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]

_NUMBER_CELL = re.compile(r"(?<![^\t\n])-?[\d.,]+\t")
_SEPARATOR_HINT = re.compile(r'\A"?sep=."?[ \t]*(?=[\r\n])')


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    text: Collection[str] = (),
    keep_blank_rows: bool = False,
) -> pd.DataFrame:
    """Read a table, whatever its separator and decimal mark, without titles or empty rows.

    Parameters
    ----------
    path
        A CSV, text or xlsx file, of up to 1,000 MB and 20,000 columns.
    sheet
        A workbook's sheet. By default it is the first with numbers.
    text
        Columns to keep as written, so that larvae ``1.1`` and ``1.10`` stay apart. Their letter
        case does not matter.
    keep_blank_rows
        Keep the empty rows above the last value, so that they can be counted.

    Returns
    -------
    pd.DataFrame
        The table. Columns with no heading are named ``column 1``, ``column 2`` and so on.
        ``attrs["notes"]``, if there, tells of titles and summary rows that were passed over.

    Raises
    ------
    InputError
        If the file is empty or unreadable, or nothing shows whether a mark stands for decimals or
        thousands.
    """
    path = Path(path)
    with reading(path, "a table", MAX_MEGABYTES):
        content = _SEPARATOR_HINT.sub("", _content(path, sheet))
        if not re.search(r'[^\s,;|"]', content):
            raise InputError(f"{path.name} is empty.")
        data = content.encode()
        lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
        layout = find_layout([line.rstrip("\n") for line in _first_lines(lines)])
        if len(layout.names) > MAX_COLUMNS:
            raise InputError(f"{path.name} has more than {MAX_COLUMNS:,} columns.")
        as_text = {name.casefold() for name in text}
        if not zipfile.is_zipfile(path):
            _check_points(data, layout, as_text, path)
        table = _named(_parse(data, layout, as_text, keep_blank_rows), layout, path)
    return _without_margins(table, layout, path)


def _without_margins(table: pd.DataFrame, layout: Layout, path: Path) -> pd.DataFrame:
    """Drop the summary under the data, and say what was passed over above and below it."""
    notes = []
    if layout.titles:
        lines = count_of(len(layout.titles), "line")
        notes.append(
            f"{path.name}: passed over {lines} above the table ('{layout.titles[0]:.60}')."
        )
    end, words = data_rows(table)
    if words:
        rows = count_of(len(words), "summary row")
        notes.append(f"{path.name}: passed over {rows} below the data ({', '.join(words)}).")
    table = table.iloc[:end]
    table.attrs = {"notes": tuple(notes)} if notes else {}
    return table


def _check_points(data: bytes, layout: Layout, text: set[str], path: Path) -> None:
    """Refuse numbers such as 3.233 where nothing shows whether the point marks thousands."""
    if layout.decimal is not None or layout.separator == ",":
        return
    numeric = [n for n in layout.numeric if layout.names[n].casefold() not in text]
    if not re.search(rb"\d\.\d{3}", data) or not numeric:
        return
    cells = _read_csv(data, layout, usecols=numeric, dtype="str", keep_default_na=False)
    columns = {n: cells[n].dropna().str.strip().tolist() for n in numeric}
    everything = [cell for column in columns.values() for cell in column]
    if decimal_mark(everything, layout.separator, len(layout.names)) is not None:
        return
    for n, column in columns.items():
        if cell := doubtful_point(column, layout.separator, len(layout.names)):
            raise InputError(
                f"{path.name}: column '{layout.names[n] or n + 1}' has '{cell}' in data row "
                f"{column.index(cell) + 1}, whose mark could stand for decimals or thousands. "
                f"Write it as {cell.replace('.', '')} or {cell}0, or save the table as .xlsx."
            )


def sheet_names(path: str | Path) -> list[str]:
    """List a workbook's sheets. A text file has none."""
    path = Path(path)
    with reading(path, "a table", MAX_MEGABYTES):
        if not zipfile.is_zipfile(path):
            return []
        with pd.ExcelFile(path, engine="openpyxl") as workbook:
            return list(workbook.sheet_names)


def numbers_in(
    table: pd.DataFrame, column: str, path: str | Path, *, allow_words: bool = False
) -> NDArray[np.float64]:
    """Return a column as floats, NaN where it is empty, or name the first cell that is no number.

    With ``allow_words``, words such as "not measured" become NaN too.
    """
    if table[column].dtype.kind in "fiu":
        return table[column].to_numpy(float)
    values = pd.to_numeric(table[column], errors="coerce")
    unread = table[column][values.isna() & table[column].notna()]
    for row, cell in unread.items():
        where = f"{Path(path).name}: column '{column}' has '{cell}' in data row {row + 1}"
        if is_number(str(cell)):
            raise InputError(
                f"{where}, whose mark could stand for decimals or thousands. "
                "Save the numbers like 1234.5."
            )
        if not allow_words:
            raise InputError(f"{where}, which is not a number.")
    return values.to_numpy(float)


def _content(path: Path, sheet: str | None) -> str:
    data = path.read_bytes()
    if data.startswith(XLSX_SIGNATURE):
        return _sheet_as_text(path, data, sheet)
    if data.startswith(OLD_EXCEL_SIGNATURE):
        raise InputError(f"{path.name} is an Excel 97 workbook. Save it as .xlsx or .csv.")
    readings = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=np.inf, preemptive_behaviour=False
    )
    text = str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))
    if "\0" in text:
        raise InputError(f"{path.name} is not a table: it holds an image or other data, not text.")
    return text.removeprefix("\ufeff")


def _sheet_as_text(path: Path, data: bytes, sheet: str | None) -> str:
    """Write a sheet as text, so that workbooks take the same path as every other table."""
    import openpyxl

    unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
    if unpacked > MAX_MEGABYTES * MEGABYTE:
        raise InputError(f"{path.name} unpacks to more than the limit of {MAX_MEGABYTES:,} MB.")
    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    if sheet is not None and sheet not in workbook.sheetnames:
        sheets = ", ".join(workbook.sheetnames)
        raise InputError(f"{path.name} has no sheet '{sheet}'. Its sheets are: {sheets}.")
    texts = []
    for worksheet in workbook.worksheets if sheet is None else [workbook[sheet]]:
        worksheet.reset_dimensions()  # Some programs record the wrong size.
        rows = worksheet.iter_rows(values_only=True)
        # The last, empty cell lets a sheet of one column show its separator too.
        filled = ((*row, None) for row in rows)
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows(filled)
        texts.append(text.getvalue())
        if len(_NUMBER_CELL.findall(texts[-1], endpos=MEGABYTE)) > 1:
            return texts[-1]
    return max(texts, key=len)


def _first_lines(lines: io.TextIOWrapper) -> list[str]:
    for blank, line in enumerate(lines):
        if line.strip(' \t\n,;|"'):
            return [""] * blank + [line, *itertools.islice(lines, SAMPLE_LINES)]
    return []


def _read_csv(data: bytes, layout: Layout, **options: object) -> pd.DataFrame:
    start = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n|\Z)){%d}" % layout.first_data_line, data)
    stream = io.BytesIO(data)
    stream.seek(start.end() if start else 0)
    return pd.read_csv(
        stream,
        sep=layout.separator,
        names=range(len(layout.names)),
        skipinitialspace=True,
        low_memory=False,
        **options,
    )


def _parse(data: bytes, layout: Layout, text: set[str], keep_blank_rows: bool) -> pd.DataFrame:
    columns = range(len(layout.names))
    numeric = {n for n in layout.numeric if layout.names[n].casefold() not in text}
    table = _read_csv(
        data,
        layout,
        decimal=layout.decimal or ".",
        dtype={n: "str" for n in columns if n not in numeric},
        keep_default_na=False,
        na_values={n: MISSING if n in numeric else [""] for n in columns},
        skip_blank_lines=not keep_blank_rows,
    )
    rows = table.dropna(how="all")
    if keep_blank_rows and len(rows):
        rows = table.loc[: rows.index[-1]]
    had_empty_rows = len(rows) < len(table)
    table = rows.reset_index(drop=True)
    for n in columns:
        values = table[n]
        if not pd.api.types.is_numeric_dtype(values):
            values = values.str.strip()
            if layout.names[n].casefold() not in text:
                values = _respelt(values, layout, n in numeric)
        elif had_empty_rows and (values.abs() < 2**53).all() and (values % 1 == 0).all():
            values = values.astype("int64")
        table[n] = values
    return table


def _respelt(cells: pd.Series, layout: Layout, numeric: bool) -> pd.Series:
    """Turn text into numbers if all of it is numbers, with thousands marks or the like."""
    present = cells.dropna()
    if present.empty:
        return cells.astype(float)
    if present.isin(TRUTH).all():
        return cells.map(TRUTH)
    # A column that is empty in the first lines may hold numbers further down.
    starts_late = present.index[0] >= SAMPLE_LINES // 2
    if not (numeric or starts_late):
        return cells
    decimal = layout.decimal or decimal_mark(present.tolist(), layout.separator, len(layout.names))
    if decimal is None and present.str.contains(",").any():
        return cells
    plain = cells.mask(cells.isin(MISSING)).str.replace("−", "-")
    marks = r"[.'’\s]" if decimal == "," else r"[,'’\s]"
    grouped = plain.str.match(rf"[-+]?[1-9]\d{{0,2}}(?:{marks}\d{{3}})+(?!\d)", na=False)
    plain = plain.mask(grouped, plain.str.replace(marks, "", regex=True))
    if decimal == ",":
        plain = plain.str.replace(",", ".")
    try:
        return plain.astype(float)
    except ValueError:
        # Leave only the cells at fault as they were, so that a message can point at them.
        return plain.where(pd.to_numeric(plain, errors="coerce").notna(), cells)


def _named(table: pd.DataFrame, layout: Layout, path: Path) -> pd.DataFrame:
    kept = [n for n, name in enumerate(layout.names) if name or table[n].notna().any()]
    width = layout.header_width
    if width is not None and layout.separator in ", " and kept[-1] >= width:
        raise InputError(
            f"{path.name} has rows with more cells than its header has names. If its numbers "
            "have decimal commas, save it with semicolons or tabs between the columns."
        )
    names: list[str] = []
    for n in kept:
        name = layout.names[n] or f"column {n + 1}"
        names.append(f"{name} (column {n + 1})" if name in names else name)
    return table[kept].set_axis(names, axis="columns")
