"""Read and write ImageJ's ROI files and ROI sets, as points, outlines and lines."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from punctum.base.errors import InputError
from punctum.io.export import replacing
from punctum.io.files import MEGABYTE, reading
from punctum.io.roi_shapes import Ring, as_path, rings_of

ROI_SUFFIXES = (".roi", ".zip")
MAX_MEGABYTES = 200
MAX_VERTICES = 32_767
"""The most that every release of ImageJ reads from one selection."""
LINE_TYPES = (ROI_TYPE.LINE, ROI_TYPE.FREELINE, ROI_TYPE.POLYLINE, ROI_TYPE.ANGLE)
# An unnamed outline is a particle's if it is too small to be a region, or one of many small ones.
SMALLEST_REGION_PX = 40
LARGEST_PARTICLE_PX = 128
MANY_OUTLINES = 8
CLUMP_WIDTHS = 4

_AUTOMATIC_NAME = re.compile(r"[\d-]*")
_SERIAL_NUMBER = re.compile(r"[\s_-]*\d+$")


@dataclass(frozen=True)
class Outline:
    """One area, as rings of ``(y, x)`` pixels. A ring inside another is a hole in it."""

    name: str
    """Empty if the user gave it none."""
    rings: list[Ring]


@dataclass(frozen=True)
class Rois:
    """ImageJ selections in ``(y, x)`` pixels.

    Attributes
    ----------
    points
        ``(n, 2)``, from all point selections.
    point_classes
        For each point, the name of its selection and its counter, or empty if it has neither.
    outlines
        The areas, each with its ``name`` and its ``rings`` of corners. A ring inside another is a
        hole.
    lines
        The vertices of each line.
    """

    points: NDArray[np.float64]
    point_classes: list[str]
    outlines: list[Outline]
    lines: list[Ring]

    @property
    def regions(self) -> list[Ring]:
        """The rings of all outlines."""
        return [ring for outline in self.outlines for ring in outline.rings]

    @property
    def region_names(self) -> list[str]:
        """The name of the outline that each ring comes from."""
        return [outline.name for outline in self.outlines for _ in outline.rings]


def read_rois(path: str | Path, *, particles: bool = True) -> Rois:
    """Read ImageJ's selections.

    Parameters
    ----------
    path
        A ``.roi`` file or a ``RoiSet.zip``, of up to 200 MB.
    particles
        Take the small unnamed outlines that Analyze Particles makes for points at their centres. If
        the set also has points, those outlines are dropped.

    Returns
    -------
    Rois
        The points, outlines and lines.
    """
    path = Path(path)
    marks, outlines, lines = [], [], []
    with reading(path, "ImageJ selections", MAX_MEGABYTES):
        for name, roi in _selections(path):
            if roi.roitype == ROI_TYPE.POINT:
                marks.append((name, roi))
            elif roi.roitype in LINE_TYPES:
                lines += rings_of(roi)
            elif roi.subtype not in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE):
                rings = [ring for ring in rings_of(roi) if len(ring) >= 3]
                if rings:
                    outlines.append(Outline(name, rings))
        points = [rings_of(roi)[0] for _, roi in marks]
        classes = _classes(marks)
        # A set that has both points and the outlines of particles marks each particle twice.
        if particles:
            outlines, centres = _without_particles(outlines)
            if not points:
                points, classes = [centres], [""] * len(centres)
    return Rois(np.vstack([np.empty((0, 2)), *points]), classes, outlines, lines)


def write_roi_set(
    path: Path, points: Mapping[str, NDArray[np.float64]], outlines: Iterable[Outline] = ()
) -> None:
    """Write a set for ImageJ's ROI Manager: each class's ``(y, x)`` points, and each outline."""
    rois = []
    for name, yx in points.items():
        for start in range(0, len(yx), MAX_VERTICES):
            rois.append(_vertex_roi(ROI_TYPE.POINT, name, yx[start : start + MAX_VERTICES]))
    rois += map(_outline_roi, outlines)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for number, roi in enumerate(rois, 1):
            # A fixed date, so that equal selections make equal files.
            archive.writestr(zipfile.ZipInfo(f"{number:04d}.roi"), roi.tobytes())


def _selections(path: Path) -> list[tuple[str, ImagejRoi]]:
    if path.suffix.lower() != ".zip":
        return [_named(path.name, path.read_bytes())]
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
        return [_named(member.filename, archive.read(member)) for member in members]


def _named(file: str, content: bytes) -> tuple[str, ImagejRoi]:
    roi = ImagejRoi.frombytes(content)
    name = (roi.name or Path(file).stem).strip()
    return "" if _AUTOMATIC_NAME.fullmatch(name) else name, roi


def _classes(marks: list[tuple[str, ImagejRoi]]) -> list[str]:
    names = [name for name, _ in marks]
    one_each = all(roi.n_coordinates == 1 for _, roi in marks)
    if one_each and len(names) > 1 and max(Counter(names).values()) == 1:
        names = [_SERIAL_NUMBER.sub("", name) for name in names]  # "gold 1", "gold 2" and so on
    counters = [
        np.zeros(roi.n_coordinates, int) if roi.counters is None else roi.counters
        for _, roi in marks
    ]
    if len({int(counter) for used in counters for counter in used}) < 2:
        return [name for name, used in zip(names, counters, strict=True) for _ in used]
    if len(set(names)) == 1:
        names = [""] * len(names)
    return [
        f"{name} counter {counter}".strip()
        for name, used in zip(names, counters, strict=True)
        for counter in used
    ]


def _without_particles(outlines: list[Outline]) -> tuple[list[Outline], NDArray[np.float64]]:
    """Return the outlines that are regions, and the centres of those that are particles."""
    shapes = [shapely.MultiPoint(np.vstack(one.rings)).convex_hull for one in outlines]
    widths = 2 * np.sqrt(np.array([shape.area for shape in shapes]) / np.pi)
    unnamed = np.array([not outline.name for outline in outlines], bool)
    limit = float(SMALLEST_REGION_PX)
    if unnamed.sum() >= MANY_OUTLINES:
        usual = float(np.median(widths[unnamed]))
        if usual <= LARGEST_PARTICLE_PX:
            limit = max(limit, CLUMP_WIDTHS * usual)
    regions, centres = [], []
    for outline, is_particle in zip(outlines, unnamed & (widths <= limit), strict=True):
        if is_particle:
            centres.append(shapely.Polygon(max(outline.rings, key=len)).centroid.coords[0])
        else:
            regions.append(outline)
    return regions, np.reshape(centres, (-1, 2))


def _vertex_roi(kind: ROI_TYPE, name: str, yx: Ring) -> ImagejRoi:
    xy = np.asarray(yx, np.float32)[:, ::-1]
    roi = _framed(kind, name, yx)
    roi.options |= ROI_OPTIONS.SUB_PIXEL_RESOLUTION
    roi.n_coordinates = len(xy)
    roi.subpixel_coordinates = xy
    roi.integer_coordinates = (np.floor(xy) - [roi.left, roi.top]).astype(np.int32)
    return roi


def _outline_roi(outline: Outline) -> ImagejRoi:
    if len(outline.rings) == 1 and len(outline.rings[0]) <= MAX_VERTICES:
        return _vertex_roi(ROI_TYPE.POLYGON, outline.name, outline.rings[0])
    roi = _framed(ROI_TYPE.RECT, outline.name, np.vstack(outline.rings))
    roi.multi_coordinates = as_path(outline.rings)
    roi.shape_roi_size = len(roi.multi_coordinates)
    return roi


def _framed(kind: ROI_TYPE, name: str, yx: Ring) -> ImagejRoi:
    top, left = map(int, np.floor(np.min(yx, axis=0)))
    bottom, right = map(int, np.ceil(np.max(yx, axis=0)))
    return ImagejRoi(
        roitype=kind, name=name, version=228, top=top, left=left, bottom=bottom, right=right
    )
