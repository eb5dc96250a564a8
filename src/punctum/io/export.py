"""Writing files: whole or not at all, and with users' text kept as text."""

import math
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import fsync
from pathlib import Path
from typing import Any

import pandas as pd

from punctum.base.errors import InputError
from punctum.io.csv_rows import csv_rows

XLSX_MAX_ROWS = 1_048_575
# A virus scanner, a backup or our own reader lets go of a file within moments.
HELD_PAUSES_S = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5)
# A spreadsheet runs a CSV cell that starts like this. A leading apostrophe stops it.
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_GUARDED = re.compile(r"^'(?='*[=+\-@\t\r])")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` once it is completely written."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            fsync(written.fileno())
        move(scratch, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """Rename a file over another. On Windows that fails while any program has either open."""
    for pause in HELD_PAUSES_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    try:
        source.replace(target)
    except PermissionError as error:
        cause = "Another program, such as Excel, has it open, or it is write-protected"
        raise PermissionError(error.errno, cause, str(source)) from error


def write_text(text: str, path: Path) -> None:
    """Write UTF-8 text."""
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write one table as xlsx or CSV, according to the file's ending."""
    if path.suffix.lower() == ".xlsx":
        write_workbook({path.stem: table}, path)
    else:
        write_parts(list(table.columns), [table], path)


def write_parts(columns: Sequence[str], parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write a CSV file a part at a time. A column that a part lacks is empty there."""
    header = guard_formulas(pd.DataFrame(columns=columns)).to_csv(index=False, lineterminator="\n")
    is_ascii = header.isascii()
    with replacing(path) as scratch, tempfile.TemporaryFile(dir=path.parent) as body:
        for part in parts:
            text = csv_rows(guard_formulas(part.reindex(columns=columns)))
            is_ascii &= text.isascii()
            body.write(text.encode())
        body.seek(0)
        with scratch.open("wb") as file:
            # Excel needs the byte-order mark to show a µ. Some scripts trip on it, so it is spared.
            file.write(header.encode("utf-8" if is_ascii else "utf-8-sig"))
            shutil.copyfileobj(body, file)


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write an xlsx file with a sheet for each table."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def cell(sheet: Any, value: Any) -> Any:
        if isinstance(value, float) and math.isinf(value):
            value = str(value)  # A workbook has no such number, and would leave the cell empty.
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
        text.data_type = "s"
        return text

    if (rows := max(map(len, tables.values()))) > XLSX_MAX_ROWS:
        raise InputError(f"{path.name}: {rows:,} rows do not fit in an xlsx sheet. Use CSV.")
    workbook = Workbook(write_only=True)
    for name, table in tables.items():
        sheet = workbook.create_sheet(re.sub(r"[\[\]:*?/\\']", "_", name)[:31])
        sheet.append([cell(sheet, str(column)) for column in table.columns])
        for row in table.astype(object).where(table.notna(), None).to_numpy():
            sheet.append([cell(sheet, value) for value in row])
    with replacing(path) as scratch:
        workbook.save(scratch)


def guard_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    return _substitute(table, _FORMULA, "'")


def unguard_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Undo ``guard_formulas`` on a table that was read from CSV."""
    return _substitute(table, _GUARDED, "")


def _substitute(table: pd.DataFrame, pattern: re.Pattern[str], new: str) -> pd.DataFrame:
    def change(value: Any) -> Any:
        return pattern.sub(new, value) if isinstance(value, str) else value

    changed = table.copy(deep=False)
    for name, column in table.select_dtypes(exclude=["number", "bool", "datetime"]).items():
        if replacements := {v: change(v) for v in column.dropna().unique() if change(v) != v}:
            changed[name] = column.astype(object).replace(replacements)
    return changed.rename(columns=change)
