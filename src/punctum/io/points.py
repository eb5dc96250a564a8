"""Read points that were marked in ImageJ, napari, a spreadsheet or Punctum itself."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.base.units import (
    KEPT_IN_PIXELS,
    LENGTH_POWERS,
    PHYSICAL_SUFFIXES,
    PIXEL_SUFFIXES,
    physical_factor,
)
from punctum.io.calibration import nm_per
from punctum.io.columns import PIXELS, coordinate_columns, split_unit
from punctum.io.export import unguard_formulas
from punctum.io.regions import ROI_SUFFIXES, read_rois
from punctum.io.tables import numbers_in, read_table, sheet_names

POINT_SUFFIXES = (".csv", ".tsv", ".txt", ".xls", ".xlsx", *ROI_SUFFIXES)
NAME_COLUMNS = ("image", "group", "fish", "larva", "label", "region")
CLASS_COLUMN = "class"
POINT_SHEETS = ("particles", "foci", "points")
LEAST_SPAN = 0.01
EDGE_ALLOWANCE_PX = 1.0


class UnitError(InputError):
    """The points do not fit their image, or cannot be put on it, in the unit that was assumed."""


def read_points(
    path: str | Path,
    *,
    unit: str | None = None,
    pixel_size_nm: float | None = None,
    shape: Sequence[int] | None = None,
    columns: tuple[str | int, str | int] | None = None,
) -> pd.DataFrame:
    """Read points that were marked in ImageJ, napari, a spreadsheet or Punctum.

    Parameters
    ----------
    path
        A CSV, text or xlsx table, or ImageJ's ``.roi`` or ``.zip``.
    unit
        "px", "nm", "um" or "mm", for coordinates whose heading names none. By default they are
        pixels.
    pixel_size_nm
        The side of a pixel, which any unit but pixels needs.
    shape
        The image's height and width, against which the points are checked.
    columns
        The y and x columns, by heading or by number from 1, where the headings leave that unclear.

    Returns
    -------
    pd.DataFrame
        ``y`` and ``x`` in pixels, never shifted by half a pixel, and the file's other columns.
        ImageJ's counters and named selections give the column ``class``. An export of Punctum's
        gives its pixel size in ``attrs["pixel_size_nm"]``, and ``attrs["notes"]`` tells of rows
        that were passed over.

    Raises
    ------
    UnitError
        If the unit needs a pixel size or, given ``shape``, if points fall outside the image or span
        under 1% of it in a unit that nobody stated.
    AmbiguousColumnsError
        If ``columns`` is needed.
    """
    path, recorded, notes, names_unit = Path(path), None, (), True
    if pixel_size_nm is not None and not 0 < pixel_size_nm < np.inf:
        raise InputError(f"The pixel size must be above zero, not {pixel_size_nm}.")
    if path.suffix.lower() in ROI_SUFFIXES:
        rois, others, unit = read_rois(path), pd.DataFrame(), PIXELS
        yx = rois.points
        if len(set(rois.point_classes)) > 1 or (
            path.suffix.lower() == ".zip" and any(rois.point_classes)
        ):
            others[CLASS_COLUMN] = rois.point_classes
        if not len(yx):
            raise InputError(f"{path.name} holds regions or lines, but no points.")
    else:
        table = _point_rows(path)
        y, x = coordinate_columns(table, path, columns)
        units = [
            _heading_unit(name) or _heading_unit(other) or unit for name, other in ((y, x), (x, y))
        ]
        names_unit = bool(_heading_unit(y) or _heading_unit(x))
        scales = [_pixels_per(name, pixel_size_nm, path) for name in units]
        yx, unit = _coordinates(table, y, x, path) * scales, units[0]
        others, notes = _with_counters(table.drop(columns=[y, x])), table.attrs.get("notes", ())
        if (y, x) == ("y_px", "x_px"):
            recorded = _recorded_pixel_sizes(table)
            others = _as_counted(_without_units(others, recorded))
    if shape is not None:
        _check_fit(yx, shape, unit, path)
    others = others.rename(columns={"y": "file_y", "x": "file_x"})
    points = pd.concat([pd.DataFrame(yx, columns=["y", "x"]), others], axis="columns")
    points.attrs = {"notes": notes, "names_unit": names_unit}
    if recorded is not None and len(recorded) and np.allclose(recorded, recorded.iloc[0], atol=0):
        points.attrs["pixel_size_nm"] = float(f"{recorded.iloc[0]:.12g}")
    return points


def _with_counters(table: pd.DataFrame) -> pd.DataFrame:
    """Name the classes of a Results table that was measured from several counters."""
    if CLASS_COLUMN in table or "Counter" not in table or table["Counter"].nunique() < 2:
        return table
    return table.assign(**{CLASS_COLUMN: "counter " + table["Counter"].astype(str)})


def _recorded_pixel_sizes(table: pd.DataFrame) -> pd.Series | None:
    """Return each row's pixel size, from an export that has its places in both px and nm."""
    if not {"y_px", "x_px", "y_nm", "x_nm"} <= set(table):
        return None
    sizes = np.hypot(table["y_nm"], table["x_nm"]) / np.hypot(table["y_px"], table["x_px"])
    at_origin = (table["y_nm"] == 0) & (table["x_nm"] == 0)  # Such a point shows no scale.
    return sizes.mask(at_origin, sizes.ffill().bfill())


def _point_rows(path: Path) -> pd.DataFrame:
    """Read the table, from the sheet of points if there is one."""
    sheet = next((name for name in sheet_names(path) if name.lower() in POINT_SHEETS), None)
    table = read_table(path, sheet=sheet, text=NAME_COLUMNS)
    if path.suffix.lower() != ".xlsx":
        table = unguard_formulas(table).infer_objects()
    return table


def _heading_unit(heading: str) -> str | None:
    return PIXELS if heading.lower().startswith("axis-") else split_unit(heading)[1]


def _pixels_per(unit: str | None, pixel_size_nm: float | None, path: Path) -> float:
    if unit in (None, PIXELS):
        return 1.0
    if (nm := nm_per(str(unit))) is None:
        raise UnitError(f"{path.name}: the unit '{unit}' is not one of px, nm, µm and mm.")
    if pixel_size_nm is None:
        raise UnitError(f"{path.name} is in {unit}, so its points need the image's pixel size.")
    return nm / pixel_size_nm


def _coordinates(table: pd.DataFrame, y: str, x: str, path: Path) -> NDArray[np.float64]:
    yx = np.column_stack([numbers_in(table, name, path) for name in (y, x)])
    for row, axis in np.argwhere(~np.isfinite(yx))[:1]:
        raise InputError(f"{path.name}: data row {row + 1} has no value for '{(y, x)[axis]}'.")
    return yx


def _without_units(table: pd.DataFrame, pixel_size_nm: pd.Series | None) -> pd.DataFrame:
    """Undo ``with_units``: lengths go back to pixels, under their bare names."""
    for name, power in LENGTH_POWERS.items():
        stem = name.removesuffix("_px")
        in_pixels, physical = (f"{stem}_{of[power]}" for of in (PIXEL_SUFFIXES, PHYSICAL_SUFFIXES))
        table = table.rename(columns={in_pixels: name})
        if physical not in table or pixel_size_nm is None:
            continue
        if name in KEPT_IN_PIXELS:
            table = table.drop(columns=physical)
        elif name not in table:
            values = table[physical] / physical_factor(power, pixel_size_nm)
            table = table.assign(**{physical: values}).rename(columns={physical: name})
    return table


def _as_counted(export: pd.DataFrame) -> pd.DataFrame:
    """Confirm the detections that counted only at a raised sensitivity, so that they still do."""
    if not {"source", "score"} <= set(export):
        return export
    faint = (export["source"] == "detected") & (pd.to_numeric(export["score"], errors="coerce") < 1)
    return export.assign(source=export["source"].mask(faint, "confirmed"))


def _check_fit(yx: NDArray[np.float64], shape: Sequence[int], unit: str | None, path: Path) -> None:
    frame = f"the image of {shape[1]} x {shape[0]} px"
    outside = ((yx < -EDGE_ALLOWANCE_PX) | (yx > np.add(shape, EDGE_ALLOWANCE_PX))).any(axis=1)
    if outside.any():
        raise UnitError(
            f"{path.name}: read in {unit or PIXELS}, {outside.sum()} of its {len(yx)} points fall "
            f"outside {frame}. Check the unit of the points, the pixel size and the frame size."
        )
    # One point has no span, but in a wrong unit it lands in the very corner.
    span = np.ptp(yx, axis=0) if len(yx) > 1 else yx
    if unit is None and len(yx) and (span < LEAST_SPAN * np.asarray(shape)).all():
        raise UnitError(
            f"{path.name}: read in px, its points span under {LEAST_SPAN:.0%} of {frame}, so they "
            "may be in µm. State the unit of the points."
        )
