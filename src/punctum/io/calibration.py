"""Pixel sizes from microscope files. A size is right or unknown, never guessed."""

import math
import re
from typing import Any
from xml.etree import ElementTree

import tifffile

from punctum.base.units import NM_PER_UNIT

Sizes = tuple[float | None, float | None]
"""The height and width of a pixel in nm."""

UNKNOWN: Sizes = (None, None)
NM_PER_CM = 1e7
# Per centimetre, a resolution may be a print setting or a camera's own pixel (from about 1 µm).
LARGEST_UNLABELLED_NM = 500.0
GATAN_UNIT_TAGS = (65004, 65003)
GATAN_SIZE_TAGS = (65010, 65009)

_SPELLINGS = {
    r"pm|picomet(er|re)s?": NM_PER_UNIT["pm"],
    r"a|å|\\xc5|\\u00c5|\\u212b|[aå]ngstr[oö]ms?": NM_PER_UNIT["Å"],
    r"nm|nanomet(er|re)s?": NM_PER_UNIT["nm"],
    r"([uµμ]|\\xb5|\\u00b5|\\u03bc)m|microns?|micromet(er|re)s?": NM_PER_UNIT["um"],
    r"mm|millimet(er|re)s?": NM_PER_UNIT["mm"],
    r"m|met(er|re)s?": NM_PER_UNIT["m"],
}


def nm_per(unit: str) -> float | None:
    """Return the length of a unit in nm, however it is spelt, or None if it is no length."""
    for spelling, nm in _SPELLINGS.items():
        if re.fullmatch(spelling, unit.strip(), re.IGNORECASE):
            return nm
    return None


def in_nm(size: Any, unit: Any) -> float | None:
    """Convert a recorded size to nm. Anything but a positive length is unknown."""
    factor = nm_per(str(unit))
    try:
        size = float(size)
    except (TypeError, ValueError):
        return None
    return size * factor if factor and math.isfinite(size) and size > 0 else None


def tiff_pixel_size(tiff: tifffile.TiffFile) -> Sizes:
    """Return the pixel size from the most trustworthy record that a TIFF has."""
    page = tiff.pages.first
    if tiff.is_ome:
        pixels = _ome_pixels(tiff)
        return _each_axis(
            (pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
            for axis in "YX"
        )
    if tiff.is_imagej:
        # ImageJ rewrites the calibration on resizing, while a maker's tags would be stale.
        record = tiff.imagej_metadata or {}
        unit = record.get("unit")
        return _from_resolution(page, record.get("yunit", unit), unit)
    if tiff.is_fei and "Scan" in (record := tiff.fei_metadata or {}):
        if record.get("Image", {}).get("ResolutionX", page.imagewidth) != page.imagewidth:
            return UNKNOWN  # Resized since it was taken.
        return _each_axis((record["Scan"].get(f"Pixel{side}"), "m") for side in ("Height", "Width"))
    if tiff.is_tvips and "PixelSizeX" in (record := tiff.tvips_metadata or {}):
        if record.get("TemMode") == 1:
            return UNKNOWN  # A diffraction pattern.
        return _each_axis((record[f"PixelSize{axis}"], "nm") for axis in "YX")
    if GATAN_SIZE_TAGS[0] in page.tags:
        return _each_axis(
            (page.tags.valueof(size), page.tags.valueof(unit))
            for size, unit in zip(GATAN_SIZE_TAGS, GATAN_UNIT_TAGS, strict=True)
        )
    if page.resolutionunit == tifffile.RESUNIT.CENTIMETER:
        y, x = (size and size * NM_PER_CM for size in _from_resolution(page, "nm", "nm"))
        if y and x and max(y, x) <= LARGEST_UNLABELLED_NM:
            return y, x
    return UNKNOWN


def tiff_channel_names(tiff: tifffile.TiffFile) -> list[str]:
    """Return the channel names that an OME or ImageJ TIFF records."""
    if tiff.is_ome:
        channels = _ome_pixels(tiff).iterfind("{*}Channel")
        return [channel.get("Name") or channel.get("Fluor") or "" for channel in channels]
    record = tiff.imagej_metadata or {}
    labels = record.get("Labels", [])
    return list(labels[: record.get("channels", 0)]) if isinstance(labels, list) else []


def _ome_pixels(tiff: tifffile.TiffFile) -> ElementTree.Element:
    pixels = ElementTree.fromstring(tiff.ome_metadata or "").find(".//{*}Pixels")
    return ElementTree.Element("Pixels") if pixels is None else pixels


def _each_axis(sizes_and_units: Any) -> Sizes:
    y, x = (in_nm(size, unit) for size, unit in sizes_and_units)
    return y, x


def _from_resolution(page: tifffile.TiffPage, y_unit: Any, x_unit: Any) -> Sizes:
    fractions = (page.tags.valueof(f"{axis}Resolution", (0, 1)) for axis in "YX")
    sizes = (length / pixels if pixels else None for pixels, length in fractions)
    return _each_axis(zip(sizes, (y_unit, x_unit), strict=True))
