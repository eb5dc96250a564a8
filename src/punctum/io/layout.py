"""Find the separator, the header and the decimal mark in the first lines of a table."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

SPACES = " "
MISSING: tuple[str, ...] = (
    "",
    "NA",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "NAN",
    "#N/A",
    "null",
    "NULL",
    "-",
    "–",
)
MISSING += ("#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")  # A spreadsheet's errors

_NUMBER = re.compile(r"[-+−]?(?:[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?|inf(?:inity)?)", re.IGNORECASE)
_UNIT = re.compile(r"[(\[]?(px|pixels?|nm|[uµμ]m|microns?|mm)[)\]]?", re.IGNORECASE)
_COMMA_DECIMAL = re.compile(r"[-+−]?\d[\d.'’\s]*,\d+(?:[eE][-+]?\d+)?")
_POINT_DECIMAL = re.compile(r"[-+−]?[\d,'’\s]*\.\d+(?:[eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: decimals, or thousands?
_POINT_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_PLAIN_COMMA_NUMBER = re.compile(r"[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?")
_STAND_IN = re.compile(
    r"\A(?:(?:[<>≤≥~≈]=?|about|approx\.?|ca\.|over|under)\s*[\d.,]+|\W+|n[./]?[ad]\.?|not \w+"
    r"|none|missing|lost|error|failed|saturated|(?:too )?(?:low|high))\Z",
    re.IGNORECASE,
)
ZERO_PADDED = re.compile(r"0\d+")

Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    """How a table is written. ``names`` has one entry a column, empty where it has no heading."""

    separator: str
    decimal: str | None  # None if no number shows which mark is meant
    names: list[str]
    first_data_line: int
    numeric: list[int]
    header_width: int | None
    titles: list[str]  # The lines above the table


def is_number(cell: str) -> bool:
    """Say whether a cell holds a number, in any country's spelling."""
    return _NUMBER.fullmatch(cell) is not None


def find_layout(lines: list[str]) -> Layout:
    """Work out the layout from a table's first lines."""
    numbered = [(n, line) for n, line in enumerate(lines) if line.strip(' \t,;|"')]
    separator = _separator([line for _, line in numbered])
    rows = _split([line for _, line in numbered], separator)
    numeric = _numeric_columns(rows)
    header, start = _header_and_start(rows, numeric)
    body = rows[start:]
    names = [] if header is None else rows[header]
    if header is not None and start == header + 2 and _is_unit_row(rows[header + 1]):
        units = [cell.strip("()[]") for cell in rows[header + 1]] + [""] * len(names)
        names = [f"{n} ({u})" if u else n for n, u in zip(names, units, strict=False)]
    width = max(map(len, [names, *body]))
    return Layout(
        separator=separator,
        decimal=decimal_mark(
            [cell for n in numeric for cell in _column(body, n)], separator, width
        ),
        names=names + [""] * (width - len(names)),
        first_data_line=numbered[start - 1][0] + 1 if start else numbered[0][0],
        # 007 is a name, which must not become 7.
        numeric=[n for n in numeric if not any(map(ZERO_PADDED.fullmatch, _column(body, n)))],
        header_width=None if header is None else len(names),
        titles=[
            line.strip(' \t,;|"') for _, line in numbered[: start if header is None else header]
        ],
    )


def _split(lines: list[str], separator: str) -> Rows:
    rows = (
        next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        for line in lines
    )
    return [[cell.strip() for cell in row] for row in rows]


def _separator(lines: list[str]) -> str:
    """Choose the separator that splits most lines, commas last. One column gets a semicolon."""
    commas = "" if _is_one_column_of_decimals(lines) else ","
    votes = {}
    for separator in "\t;|" + commas:
        if any(separator in line for line in lines):
            rows = _split(lines, separator)
            if (width := _usual_width(rows[len(rows) // 2 :])) > 1:
                # A mark that merely stands in some text splits off no numbers, or no headings.
                cells = [cell for row in rows[len(rows) // 2 :] for cell in row]
                has_numbers = any(is_number(cell) and "\t" not in cell for cell in cells)
                headed = any(len(row) == width and not any(map(is_number, row)) for row in rows)
                votes[separator] = has_numbers, headed
    if votes:
        return max(votes, key=votes.__getitem__)
    spaced = _split(lines[len(lines) // 2 :], SPACES)
    if _usual_width(spaced) > 1 and all(is_number(cell) for row in spaced for cell in row):
        return ";" if _is_one_column_of_thousands(spaced) else SPACES
    # Rows may stop short of their header, as they do beside a longer column.
    return next((mark for mark in "\t;" + commas if mark in lines[0]), ";")


def _usual_width(rows: Rows) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _is_one_column_of_thousands(rows: Rows) -> bool:
    """Tell ``12 345,6`` from two numbers: the rows then differ in their number of parts."""
    return len(set(map(len, rows))) > 1 and all(
        re.match(r"\d{3}\b", cell) for row in rows for cell in row[1:]
    )


def _is_one_column_of_decimals(lines: list[str]) -> bool:
    """Tell ``12,5`` under one heading from two columns of whole numbers."""
    plain = [_PLAIN_COMMA_NUMBER.fullmatch(line.strip()) is not None for line in lines]
    if True not in plain:
        return False
    first = plain.index(True)
    if first == 0:
        return all(plain) and not all("," in line for line in lines)
    return len(_split([lines[first - 1]], ",")[0]) == 1


def _column(rows: Rows, n: int) -> list[str]:
    return [row[n] for row in rows if n < len(row) and row[n] not in MISSING]


def _numeric_columns(rows: Rows) -> list[int]:
    """List the columns that hold mostly numbers, from their first number on."""
    numeric = []
    for n in range(max(map(len, rows))):
        found = [is_number(cell) for cell in _column(rows, n)]
        if True in found and 2 * sum(found) > len(found) - found.index(True):
            numeric.append(n)
    return numeric


def _header_and_start(rows: Rows, numeric: list[int]) -> tuple[int | None, int]:
    """Return the row of the header, if there is one, and the first row of data."""
    filled = [sum(map(bool, row)) for row in rows]
    if not numeric:
        header = filled.index(max(filled))
        return header, header + 1
    cells = [[cell for n in numeric for cell in _column([row], n)] for row in rows]
    numbers = [sum(map(is_number, row)) for row in cells]
    words = [len(row) - count for row, count in zip(cells, numbers, strict=True)]
    first_full = numbers.index(max(numbers))
    # A title fills one cell. A header names every column of numbers, bar the row numbers.
    headings = [
        (words[n], filled[n], n)
        for n, row in enumerate(rows[:first_full])
        if words[n] > numbers[n]
        and not _is_unit_row(row)
        and (2 * words[n] > len(numeric) or not row[0] or filled[n] > 1)
    ]
    if not headings:
        return None, next(n for n in range(len(rows)) if numbers[n] and numbers[n] >= words[n])
    # "about 17" or "n.d." under the header is a first value, not a heading under a title.
    names = [h for h in headings if not all(map(_STAND_IN.search, _words(cells[h[-1]])))]
    header = max(names or headings[:1])[-1]
    return header, header + 1 + _is_unit_row(rows[header + 1])


def _words(cells: list[str]) -> list[str]:
    return [cell for cell in cells if not is_number(cell)]


def _is_unit_row(row: list[str]) -> bool:
    return all(_UNIT.fullmatch(cell) for cell in row if cell)


def decimal_mark(cells: list[str], separator: str, width: int) -> str | None:
    """Return the decimal mark that these cells show, or None if they leave it open."""
    telling = [cell for cell in cells if not _EITHER.fullmatch(cell)]
    commas = sum(_COMMA_DECIMAL.fullmatch(cell) is not None for cell in telling)
    points = sum(_POINT_DECIMAL.fullmatch(cell) is not None for cell in telling)
    commas += sum(_POINT_THOUSANDS.fullmatch(cell) is not None for cell in telling)
    if commas or points:
        return "," if commas > points else "."
    most_commas = max((cell.count(",") for cell in cells), default=0)
    if most_commas != 1:
        return "." if most_commas else None
    # Semicolons between columns are the sign of a country that writes decimal commas.
    return "," if separator == ";" and width > 1 else None


def doubtful_point(column: list[str], separator: str, width: int) -> str | None:
    """Return a cell such as 3.233 whose point may mark thousands, where no cell shows the mark.

    The signs are semicolons between columns, or whole numbers far above the others, as in 987.
    """
    pointed = [cell for cell in column if "." in cell and _EITHER.fullmatch(cell)]
    if not pointed:
        return None
    if separator == ";" and width > 1:
        return pointed[0]
    whole = [int(cell) for cell in column if cell.isdecimal()]
    usual = median(abs(float(cell.replace("−", "-"))) for cell in pointed)
    return pointed[0] if whole and max(whole) < 1000 and median(whole) > 10 * usual else None
