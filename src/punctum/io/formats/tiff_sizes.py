"""The pixel size of a TIFF, by ImageJ's record or the maker's: right or unknown, never guessed."""

import re
from typing import Any
from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile, TiffPage

from punctum.io.calibration import UNKNOWN, Sizes, in_nm

NM_PER_CM = 1e7
# Per centimetre, a resolution may be a print setting or a camera's own pixel (from about 1 µm).
LARGEST_UNLABELLED_NM = 500.0
SMALLEST_NM = 1e-3
GATAN_UNIT_TAGS = (65004, 65003)
GATAN_SIZE_TAGS = (65010, 65009)
OLYMPUS_TAG = 33560
ZEISS_REFERENCE_WIDTH = 1024

_AMT = re.compile(r"XpixCal=([\d.]+)\s*YpixCal=([\d.]+)\s*Unit=([^\s#]+)")


def pixel_sizes(tiff: TiffFile, page: TiffPage) -> Sizes:
    """Return the pixel size from the most trustworthy record that a page has."""
    if tiff.is_imagej:  # It rewrites the size on resizing, while a maker's tags would be stale.
        return _imagej(page, tiff.imagej_metadata or {})
    if tiff.is_fei and "Scan" in (record := tiff.fei_metadata or {}):
        if record.get("Image", {}).get("ResolutionX", page.imagewidth) != page.imagewidth:
            return UNKNOWN  # Resized since it was taken.
        return _both(record["Scan"].get("PixelHeight"), record["Scan"].get("PixelWidth"), "m")
    if tiff.is_tvips and "PixelSizeX" in (record := tiff.tvips_metadata or {}):
        if record.get("TemMode") == 1:
            return UNKNOWN  # A diffraction pattern.
        return _both(record["PixelSizeY"], record["PixelSizeX"], "nm")
    if tiff.is_sem and len(unnamed := (tiff.sem_metadata or {}).get("", ())) > 3:
        size = unnamed[3] * ZEISS_REFERENCE_WIDTH / page.imagewidth
        return _both(size, size, "m")
    if isinstance(record := page.tags.valueof(OLYMPUS_TAG), dict):
        sizes = record.get("pixelsizey"), record.get("pixelsizex")
        return UNKNOWN if sizes == (1, 1) else _both(*sizes, "m")
    if GATAN_SIZE_TAGS[0] in page.tags:
        y, x = (
            in_nm(page.tags.valueof(size), page.tags.valueof(unit))
            for size, unit in zip(GATAN_SIZE_TAGS, GATAN_UNIT_TAGS, strict=True)
        )
        return y, x
    if "<TemReporter" in page.description:
        return _jeol(page)
    if amt := _AMT.search(page.description):
        return _both(_inverse(amt[2]), _inverse(amt[1]), amt[3])
    return _per_centimetre(page)


def _imagej(page: TiffPage, record: dict[str, Any]) -> Sizes:
    unit = record.get("unit")
    height, width = _resolution_steps(page)
    y, x = in_nm(height, record.get("yunit", unit)), in_nm(width, unit)
    # Some programs name a unit for display, and give the resolution per centimetre.
    if page.resolutionunit == RESUNIT.CENTIMETER and x and (unit == "um" or x < SMALLEST_NM):
        return _both(height * NM_PER_CM, width * NM_PER_CM, "nm")
    return y, x


def _jeol(page: TiffPage) -> Sizes:
    """Divide the pixel on the viewing screen by the magnification, as JEOL's own ruler does."""
    text = page.description
    record = ElementTree.fromstring(text[: text.rfind(">") + 1])
    mode = record.findtext("Eos/EosMode"), record.findtext("ImageFormingSystem/ModeString", "")
    if mode[0] != "eosTEM" or "MAG" not in mode[1].upper():
        return UNKNOWN  # A scan, or a diffraction pattern.
    magnification = record.findtext("ImageFormingSystem/SelectorValue")
    camera = record.find(".//ImageDataInformation/PixelsPerMeter")
    if camera is None:
        return UNKNOWN
    y, x = (
        _inverse(camera.findtext(side)) * _inverse(magnification)
        for side in ("Vertical", "Horizontal")
    )
    return _both(y, x, "m")


def _per_centimetre(page: TiffPage) -> Sizes:
    y, x = (step * NM_PER_CM for step in _resolution_steps(page))
    if page.resolutionunit == RESUNIT.CENTIMETER and max(y, x) <= LARGEST_UNLABELLED_NM:
        return _both(y, x, "nm")
    return UNKNOWN


def _resolution_steps(page: TiffPage) -> list[float]:
    """Return the height and width of a pixel in the resolution's unit, or 0 if there is none."""
    fractions = (page.tags.valueof(f"{axis}Resolution", (0, 1)) for axis in "YX")
    return [length / pixels if pixels else 0.0 for pixels, length in fractions]


def _inverse(number: str | None) -> float:
    return 1 / float(number) if number and float(number) else 0.0


def _both(height: object, width: object, unit: str) -> Sizes:
    return in_nm(height, unit), in_nm(width, unit)
