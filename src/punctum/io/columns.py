"""Find the coordinates among a table's columns, and the units that headings name."""

import re
import unicodedata
from pathlib import Path

import pandas as pd

from punctum.base.errors import InputError
from punctum.io.calibration import nm_per
from punctum.io.layout import is_number

PIXELS = "px"
# What may stand beside x or y in a heading: XM, centroid_x, Position X, x-coordinate.
_BEFORE = r"(?:(?:cent(?:roid|er|re)|pos(?:ition)?|coord(?:inate)?s?|location|point|spot) ?)*"
_AFTER = r"(?: ?(?:m|cent(?:roid|er|re)|pos(?:ition)?|coord(?:inate)?s?|location|value))?"
_AXIS = re.compile(rf"({_BEFORE})([xy])({_AFTER})")
_WITH_UNIT = re.compile(r"(.+?)(?:[\s_,/(\[]+in)?[\s_,/(\[]+([^\s_,/(\[\])]+)[)\]\s]*")
_OTHER_NAMES = {"row": "y", "col": "x", "centroid 0": "centroid y", "centroid 1": "centroid x"}
_UNUSABLE_UNITS = ("cm", "in", "inch", "inches")
_UNNAMED = re.compile(r"column \d+")


class AmbiguousColumnsError(InputError):
    """The coordinates cannot be told from the headings. ``columns`` lists those to choose from."""

    def __init__(self, message: str, columns: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.columns = columns


class NoCoordinatesError(InputError):
    """A table that has fewer than two columns of numbers."""


def split_unit(heading: str) -> tuple[str, str | None]:
    """Split ``X (µm)`` into ``x`` and ``µm``. The unit is None if the heading names none."""
    heading, unit = unicodedata.normalize("NFKC", heading), None
    if match := _WITH_UNIT.fullmatch(heading.strip()):
        if re.fullmatch(r"px|pix|pixels?", match[2], re.IGNORECASE):
            heading, unit = match[1], PIXELS
        elif nm_per(match[2]) or match[2].lower() in _UNUSABLE_UNITS:
            heading, unit = match[1], match[2]
    return re.sub(r"[\s_.\-]+", " ", heading.casefold()).strip(), unit


def coordinate_columns(
    table: pd.DataFrame, path: Path, chosen: tuple[str | int, str | int] | None = None
) -> tuple[str, str]:
    """Return the headings of y and x. ``chosen`` names them, or numbers them from 1."""
    if chosen is not None:
        y, x = (_chosen_column(table, path, choice) for choice in chosen)
        if y == x:
            raise _ambiguous(table, path, f"'{x}' cannot be both x and y")
        return y, x
    if all(map(_UNNAMED.fullmatch, table.columns)):
        return _unnamed_columns(table, path)
    if axes := [name for name in table if re.fullmatch(r"axis-\d+", name, re.IGNORECASE)][-2:]:
        if "shape-type" in map(str.lower, table.columns):
            raise NoCoordinatesError(f"{path.name} holds napari shapes, not points.")
        if len(axes) == 2:
            return axes[0], axes[1]
    pairs = _named_pairs(table)
    # ImageJ's X and Y come before its XM and YM, which describe the same particles.
    candidates = pairs.get("", [pair for found in pairs.values() for pair in found])
    in_pixels = [pair for pair in candidates if split_unit(pair[0])[1] == PIXELS]
    candidates = in_pixels if "" in pairs and in_pixels else candidates
    if len(candidates) == 1:
        return candidates[0]
    cause = "several pairs of columns could be" if candidates else "no headings name"
    raise _ambiguous(table, path, f"{cause} x and y")


def _named_pairs(table: pd.DataFrame) -> dict[str, list[tuple[str, str]]]:
    """List the y and x headings that match, under the words that stand beside the letter."""
    found: dict[str, list[tuple[str, str, str | None]]] = {"y": [], "x": []}
    for heading in table.columns:
        stem, unit = split_unit(re.sub(r" \(column \d+\)$", "", heading))
        if match := _AXIS.fullmatch(_OTHER_NAMES.get(stem, stem)):
            found[match[2]].append((heading, match[1] + match[3], unit))
    pairs: dict[str, list[tuple[str, str]]] = {}
    for y, words, y_unit in found["y"]:
        partners = [(x, unit) for x, x_words, unit in found["x"] if x_words == words]
        for x, _ in [partner for partner in partners if partner[1] == y_unit] or partners:
            pairs.setdefault(words, []).append((y, x))
    return pairs


def _unnamed_columns(table: pd.DataFrame, path: Path) -> tuple[str, str]:
    """Take x and y from a file with no header, x first, if nothing else could be meant."""
    numeric = _number_columns(table)
    if len(numeric) > 2 and len(table) > 1 and _counts_rows(table[numeric[0]]):
        numeric = numeric[1:]
    # Further columns that take few values (a radius, a slice, a class) are not coordinates.
    if len(numeric) >= 2 and all(
        2 * table[other].nunique() <= table[numeric[:2]].nunique().min() for other in numeric[2:]
    ):
        return numeric[1], numeric[0]
    raise _ambiguous(table, path, "it has no header to say which columns are x and y")


def _counts_rows(column: pd.Series) -> bool:
    return column.dtype.kind in "iu" and bool((column.diff().iloc[1:] == 1).all())


def _number_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if any(map(is_number, table[name].dropna().head(5).astype(str)))]


def _chosen_column(table: pd.DataFrame, path: Path, choice: str | int) -> str:
    numbered = {str(n): name for n, name in enumerate(table.columns, 1)}
    known = numbered | {name.casefold(): name for name in table} | {name: name for name in table}
    for key in (str(choice), str(choice).casefold()):
        if key in known:
            return str(known[key])
    raise _ambiguous(table, path, f"it has no column '{choice}'")


def _ambiguous(table: pd.DataFrame, path: Path, cause: str) -> InputError:
    numeric = _number_columns(table)
    if len(numeric) < 2:
        return NoCoordinatesError(f"{path.name} has no two columns of numbers to be x and y.")
    return AmbiguousColumnsError(
        f"The columns of {path.name} are ambiguous: {cause}. "
        f"Choose the x and y columns from: {', '.join(numeric)}.",
        tuple(numeric),
    )
