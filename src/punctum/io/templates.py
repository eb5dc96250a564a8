"""Read a user's own template and regions."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.images import IMAGE_SUFFIXES, read_image
from punctum.io.points import read_points
from punctum.io.regions import ROI_SUFFIXES, read_rois
from punctum.io.tables import read_table

MAX_REGIONS = 100
NAME_HEADINGS = ("region", "name", "label", "shape", "index")
"""The columns that may tell a table's regions apart, the most telling first."""


def read_regions(path: Path, shape: tuple[int, int]) -> dict[str, NDArray[Any]]:
    """Read named regions on a template of this shape, each as ``(y, x)`` corners or as a mask."""
    if path.suffix.lower() in ROI_SUFFIXES:
        rois = read_rois(path)
        regions = list(zip(rois.region_names, rois.regions, strict=True))
    elif path.suffix.lower() in IMAGE_SUFFIXES:
        regions = _labelled(path, shape)
    else:
        regions = _tabled(path)
    _check_number(path, len(regions))
    names = pd.Index([_name(name or number) for number, (name, _) in enumerate(regions, 1)])
    if names.has_duplicates:
        raise InputError(
            f"{path.name} has several outlines named '{names[names.duplicated()][0]}'. "
            "Give each a name of its own."
        )
    return {name: region for name, (_, region) in zip(names, regions, strict=True)}


def _labelled(path: Path, shape: tuple[int, int]) -> list[tuple[Any, NDArray[Any]]]:
    labels = read_image(path).plane()
    if labels.shape != shape:
        raise InputError(
            f"{path.name} must be a grey label image of the template's size, "
            f"{shape[1]} x {shape[0]} px."
        )
    values = np.unique(labels[labels != 0])
    _check_number(path, len(values))
    return [(f"{value:g}", labels == value) for value in values]


def _tabled(path: Path) -> list[tuple[Any, NDArray[Any]]]:
    # napari's own file of shapes is no file of points, unless its columns are named.
    is_shapes = "shape-type" in read_table(path)
    table = read_points(path, columns=("axis-0", "axis-1") if is_shapes else None)
    headings = {str(heading).strip().casefold(): heading for heading in table}
    heading = next((headings[name] for name in NAME_HEADINGS if name in headings), None)
    if heading is None or table[heading].isna().any():
        raise InputError(f"{path.name} needs a column 'region' that names each corner's region.")
    parts = table.groupby(table[heading].astype(str).str.strip(), sort=False)
    return [(name, corners[["y", "x"]].to_numpy(float)) for name, corners in parts]


def _name(label: object) -> str:
    return f"region {label}" if str(label).isdigit() else str(label)


def _check_number(path: Path, count: int) -> None:
    if not 0 < count <= MAX_REGIONS:
        raise InputError(
            f"{path.name} holds {count:,} regions, where 1 to {MAX_REGIONS} are needed."
        )
