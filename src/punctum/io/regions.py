"""Read ImageJ's ROI files and ROI sets, as points, regions and lines."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import roifile
from numpy.typing import NDArray
from roifile import ROI_TYPE

from punctum.base.errors import InputError
from punctum.io.files import MEGABYTE, reading

ROI_SUFFIXES = (".roi", ".zip")
MAX_MEGABYTES = 200
OVAL_VERTICES = 128
LINE_TYPES = (ROI_TYPE.LINE, ROI_TYPE.FREELINE, ROI_TYPE.POLYLINE, ROI_TYPE.ANGLE)


@dataclass(frozen=True)
class Rois:
    """ImageJ selections in ``(y, x)`` pixels. A region inside another is a hole in it."""

    points: NDArray[np.float64]
    regions: list[NDArray[np.float64]]
    lines: list[NDArray[np.float64]]
    region_names: list[str]
    """The name of the selection that each region comes from."""


def read_rois(path: str | Path) -> Rois:
    """Read a ``.roi`` file or a ``RoiSet.zip``."""
    path = Path(path)
    points, regions, lines, names = [np.empty((0, 2))], [], [], []
    with reading(path, "ImageJ selections", MAX_MEGABYTES):
        for file, roi in _selections(path):
            if roi.roitype == ROI_TYPE.POINT:
                points += _outlines(roi)
            elif roi.roitype in LINE_TYPES:
                lines += _outlines(roi)
            elif roi.subtype not in (roifile.ROI_SUBTYPE.TEXT, roifile.ROI_SUBTYPE.IMAGE):
                rings = [ring for ring in _outlines(roi) if len(ring) >= 3]
                regions += rings
                names += [roi.name or Path(file).stem] * len(rings)
    return Rois(np.vstack(points), regions, lines, names)


def _selections(path: Path) -> list[tuple[str, roifile.ImagejRoi]]:
    if path.suffix.lower() != ".zip":
        return [(path.name, roifile.ImagejRoi.frombytes(path.read_bytes()))]
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(".roi") and "__MACOSX" not in member.filename
        ]
        if not members:
            raise InputError(f"{path.name} holds no ImageJ selections (.roi files).")
        if sum(member.file_size for member in members) > MAX_MEGABYTES * MEGABYTE:
            raise InputError(f"{path.name} unpacks to more than the limit of {MAX_MEGABYTES} MB.")
        return [(m.filename, roifile.ImagejRoi.frombytes(archive.read(m))) for m in members]


def _outlines(roi: roifile.ImagejRoi) -> list[NDArray[np.float64]]:
    if roi.roitype not in (ROI_TYPE.OVAL, ROI_TYPE.RECT) or roi.composite:
        return [np.asarray(xy, float)[:, ::-1] for xy in roi.coordinates(multi=True)]
    corner, sides = (roi.top, roi.left), (roi.bottom - roi.top, roi.right - roi.left)
    if roi.subpixelrect:
        corner, sides = (roi.yd, roi.xd), (roi.heightd, roi.widthd)  # type: ignore[assignment]
    unit = np.array([[0, 0], [0, 1], [1, 1], [1, 0]], float)
    if roi.roitype == ROI_TYPE.OVAL:
        angles = np.linspace(0, 2 * np.pi, OVAL_VERTICES, endpoint=False)
        unit = (1 + np.column_stack([np.sin(angles), np.cos(angles)])) / 2
    return [corner + unit * sides]
