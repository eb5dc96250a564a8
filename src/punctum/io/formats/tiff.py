"""TIFF files of every kind: plain, ImageJ's, OME, and those of electron microscopes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from punctum.base.errors import InputError
from punctum.io.calibration import in_nm
from punctum.io.formats.source import Scene, Source
from punctum.io.formats.tiff_sizes import pixel_sizes

GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
TRANSPARENCY = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)

# Each scene of a plate would parse the whole plate again, so the last one is kept, with its file
# closed. Whoever reads it takes it out meanwhile, since threads cannot share it.
_last_plate: dict[tuple[Path, int, int], tuple[TiffFile, list[Scene]]] = {}


@contextmanager
def open_tiff(path: Path) -> Iterator[list[Scene]]:
    status = path.stat()
    version = path.resolve(), status.st_size, status.st_mtime_ns
    kept = _last_plate.pop(version, None)
    # Micro-Manager's own record would make one stack of all stage positions.
    with kept[0] if kept else TiffFile(path, is_mmstack=False) as tiff:
        tiff.filehandle.open()
        scenes = kept[1] if kept else _scenes(path, tiff)
        yield scenes
        is_plate = len(scenes) > 1 and not any(series.is_multifile for series in tiff.series)
    if is_plate:
        _last_plate.clear()
        _last_plate[version] = tiff, scenes


def _scenes(path: Path, tiff: TiffFile) -> list[Scene]:
    if not tiff.series:
        raise InputError(f"{path.name} holds no image. It may have been cut short.")
    return _ome_scenes(tiff) if tiff.series[0].kind == "ome" else _plain_scenes(tiff)


def _ome_scenes(tiff: TiffFile) -> list[Scene]:
    records = ElementTree.fromstring(tiff.ome_metadata or "").findall("{*}Image")
    if len(records) != len(tiff.series):  # Some of the images are in files that are not here.
        named = {record.get("Name", ""): record for record in records}
        records = [named[series.name] for series in tiff.series]
    return [
        Scene(series.name, partial(_source, tiff, [series], record.find("{*}Pixels")))
        for series, record in zip(tiff.series, records, strict=True)
        # Every file of a set lists all of the set's images.
        if any(page is not None and page.parent is tiff for page in series)
    ]


def _plain_scenes(tiff: TiffFile) -> list[Scene]:
    # Olympus puts a colour picture for display before the page that was measured.
    measured = [series for series in tiff.series if series.keyframe.is_sis] or tiff.series
    first = measured[0].keyframe
    stacks: dict[tuple[Any, ...], list[TiffPageSeries]] = {}
    for series in measured:
        if not _is_preview(series.keyframe, first):
            # Pages written one at a time are each a series, but together a stack.
            stacks.setdefault((series.shape, series.dtype), []).append(series)
    return [Scene("", partial(_source, tiff, stack, None)) for stack in stacks.values()]


def _is_preview(page: TiffPage, first: TiffPage) -> bool:
    small = 2 * page.imagewidth <= first.imagewidth and 2 * page.imagelength <= first.imagelength
    return page is not first and (page.is_reduced or small)


def _source(tiff: TiffFile, stack: list[TiffPageSeries], ome: ElementTree.Element | None) -> Source:
    page = stack[0].keyframe
    shape, axes = (len(stack), *stack[0].shape), "Z" + stack[0].axes
    # In ImageJ a palette, or white for zero, is only a way to display the measured values.
    palette = page.colormap if page.photometric == PHOTOMETRIC.PALETTE else None
    white_is_zero = page.photometric == PHOTOMETRIC.MINISWHITE
    transparent = bool(page.extrasamples) and page.extrasamples[-1] in TRANSPARENCY
    if palette is not None and not tiff.is_imagej:
        shape, axes = (*shape, 3), axes + "S"
    elif page.photometric in GREY and not (transparent and page.samplesperpixel == 2):
        axes = axes.replace("S", "C")

    def shown(data: NDArray[Any]) -> NDArray[Any]:
        if tiff.is_imagej:
            return data
        if palette is not None:
            return np.asarray(palette).T[data]
        return np.invert(data) if white_is_zero and data.dtype.kind in "bu" else data

    def load() -> NDArray[Any]:
        if any(one is None for series in stack for one in series):
            raise InputError(f"{tiff.filename} lacks planes: it is cut short, or one of a set.")
        planes = [series.asarray() for series in stack]
        return shown(planes[0] if len(planes) == 1 else np.stack(planes))

    def load_plane(number: int) -> NDArray[Any]:
        series, index = divmod(number, len(stack[0]))
        return shown(stack[series].asarray(key=index))

    page_a_plane = page.ndim == 2 and len(stack[0]) == math.prod(stack[0].shape[:-2])
    if ome is None:
        sizes = pixel_sizes(tiff, page)
        z_step, names = _imagej_stack(tiff.imagej_metadata or {})
    else:
        z_step, y, x = (
            in_nm(ome.get(f"PhysicalSize{axis}"), ome.get(f"PhysicalSize{axis}Unit", "µm"))
            for axis in "ZYX"
        )
        sizes = y, x
        names = [one.get("Name") or one.get("Fluor", "") for one in ome.iterfind("{*}Channel")]
    return Source(
        shape,
        axes,
        load,
        sizes,
        z_step,
        tuple(names),
        load_plane if page_a_plane else None,
        inverting_lut=tiff.is_imagej and white_is_zero,
    )


def _imagej_stack(record: dict[str, Any]) -> tuple[float | None, list[str]]:
    """Return the z step and the channels' names that ImageJ recorded."""
    labels = record.get("Labels")
    names = labels[: record.get("channels", 0)] if isinstance(labels, list) else []
    return in_nm(record.get("spacing"), record.get("zunit", record.get("unit"))), names
