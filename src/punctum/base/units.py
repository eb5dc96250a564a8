"""Lengths as users type them, and the units that exported columns carry."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from punctum.base.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

NM_PER_UNIT = {"pm": 1e-3, "Å": 0.1, "nm": 1.0, "um": 1e3, "µm": 1e3, "mm": 1e6, "m": 1e9}

# The power of length in each column of the library's tables, which are all in pixels.
LENGTH_POWERS = {
    **dict.fromkeys(["y", "x", "detected_y", "detected_x", "diameter_px", "measured_px"], 1),
    **dict.fromkeys(["perimeter", "length", "min_length", "radius", "distance"], 1),
    **dict.fromkeys(["neighbour_distance", "widest_pair", "body_length"], 1),
    **dict.fromkeys(["edge_distance", "centre_distance"], 1),
    **dict.fromkeys(["area", "region_area", "footprint_area", "hull_area", "mass_area"], 2),
    "density": -2,
}
PIXEL_SUFFIXES = {1: "px", 2: "px2", -2: "per_px2"}
PHYSICAL_SUFFIXES = {1: "nm", 2: "nm2", -2: "per_um2"}
# Kept in pixels as well, so that exported points go back onto their image exactly.
KEPT_IN_PIXELS = ("y", "x", "detected_y", "detected_x", "diameter_px", "measured_px")

_LENGTH = re.compile(r"(\d+(?:[.,]\d+)?|(?<![\d.])\.\d+)\s*(px|nm|um|µm|mm)?", re.IGNORECASE)
_NUMBER = r"\d+(?:\.\d+)?"
_SIZE = re.compile(
    rf"(?<![a-z\d.])({_NUMBER})(?:\s*(?:-|–|to)\s*({_NUMBER}))?[\s_]*(nm|px)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Length:
    """A positive length in pixels or a physical unit."""

    value: float
    unit: str

    def in_pixels(self, pixel_size_nm: float | None) -> float:
        """Convert to pixels, which a physical length can do only with a pixel size."""
        if self.unit == "px":
            return self.value
        if pixel_size_nm is None:
            raise InputError(
                f"{self.value:g} {self.unit} cannot be turned into pixels, because the pixel "
                "size is unknown. Give the pixel size, or give the length in px."
            )
        return self.value * NM_PER_UNIT[self.unit] / pixel_size_nm


def parse_lengths(text: str) -> list[Length]:
    """Read ``10nm``, ``6, 12 nm`` or ``7,5 px``. A number with no unit takes the next one's."""
    found = _LENGTH.findall(text)
    if not found or not found[-1][1] or _LENGTH.sub("", text).strip(" ,;+"):
        raise InputError(f"'{text}' is not a length with a unit. Write it like 10 nm or 12 px.")
    lengths: list[Length] = []
    for number, unit in reversed(found):
        if re.fullmatch(r"[1-9]\d*,\d\d+", number):
            raise InputError(
                f"'{number}' could be one length or two. "
                f"Write {number.replace(',', '.')} or {number.replace(',', ', ')}."
            )
        value = float(number.replace(",", "."))
        if value == 0:
            raise InputError(f"A length must be greater than zero, not '{text}'.")
        lengths.insert(0, Length(value, unit.lower().replace("μ", "µ") or lengths[0].unit))
    return lengths


def size_in(text: str) -> str | None:
    """Return "6 nm" for "Results_6nm" or "AMPAR 6.0 nm". A text with several sizes gives None."""
    sizes = {
        size_text(float(low), float(high or low), unit.lower())
        for low, high, unit in _SIZE.findall(text)
    }
    return sizes.pop() if len(sizes) == 1 else None


def size_text(low: float, high: float, unit: str) -> str:
    """Return "6 nm", or "10-40 nm" for a range."""
    return f"{low:g} {unit}" if low == high else f"{low:g}-{high:g} {unit}"


def length_unit(pixel_size_nm: float | None) -> tuple[float, str]:
    """Return the factor from pixels to the unit in which lengths are shown, and its name."""
    return (1.0, "px") if pixel_size_nm is None else (pixel_size_nm, "nm")


def physical_factor(power: int, pixel_size_nm: float) -> float:
    """Return the factor from pixels to nm, nm² or (for densities) per µm²."""
    return (pixel_size_nm if power > 0 else pixel_size_nm / NM_PER_UNIT["um"]) ** power


def with_units(
    table: pd.DataFrame, pixel_size_nm: float | None, powers: dict[str, int] | None = None
) -> pd.DataFrame:
    """Convert a table in pixels for export: ``area`` becomes ``area_nm2``, or else ``area_px2``.

    ``powers`` names further columns, with the power of length in each.
    """
    import pandas as pd

    powers = LENGTH_POWERS | (powers or {})
    columns = {}
    for name, values in table.items():
        if name not in powers:
            columns[name] = values
            continue
        stem, power = name.removesuffix("_px"), powers[name]
        if pixel_size_nm is None or name in KEPT_IN_PIXELS:
            columns[f"{stem}_{PIXEL_SUFFIXES[power]}"] = values
        if pixel_size_nm is not None:
            factor = physical_factor(power, pixel_size_nm)
            columns[f"{stem}_{PHYSICAL_SUFFIXES[power]}"] = values * factor
    return pd.DataFrame(columns, index=table.index)


def bare_column(name: str, pixel_size_nm: float | None) -> tuple[str, float]:
    """Return the column that ``with_units`` turned into ``name``, and the factor it applied."""
    for column, power in LENGTH_POWERS.items():
        stem = column.removesuffix("_px")
        if name == f"{stem}_{PIXEL_SUFFIXES[power]}":
            return column, 1.0
        if name == f"{stem}_{PHYSICAL_SUFFIXES[power]}" and pixel_size_nm is not None:
            return column, physical_factor(power, pixel_size_nm)
    return name, 1.0
