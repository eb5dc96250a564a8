"""Read named outlines from an ImageJ ROI set, a table of corners or a mask image."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.images import IMAGE_SUFFIXES, read_image
from punctum.io.points import read_points
from punctum.io.regions import ROI_SUFFIXES, Outline, read_rois
from punctum.io.tables import read_table
from punctum.spatial.window import Window

MAX_MASK_VALUES = 100
MAX_MASK_PIECES = 10_000
NAME_HEADINGS = ("region", "compartment", "name", "label", "shape", "index")
"""The columns that may tell a table's outlines apart, the most telling first."""


def read_outlines(
    path: str | Path,
    *,
    shape: Sequence[int] | None = None,
    unit: str | None = None,
    pixel_size_nm: float | None = None,
) -> list[Outline]:
    """Read the outlines on an image of this ``shape``. A table's unit is as in ``read_points``.

    A mask gives an outline for each piece of each value, named by the value if it has several.
    """
    path = Path(path)
    if path.suffix.lower() in ROI_SUFFIXES:
        outlines = read_rois(path).outlines
    elif path.suffix.lower() in IMAGE_SUFFIXES:
        masks = read_masks(path, shape)
        outlines = [
            Outline(name if len(masks) > 1 else "", rings)
            for name, mask in masks.items()
            for rings in _pieces(mask, path)
        ]
    else:
        outlines = read_corners(path, shape=shape, unit=unit, pixel_size_nm=pixel_size_nm)
    if not outlines:
        raise InputError(f"{path.name} holds no outlines.")
    return outlines


def read_masks(path: Path, shape: Sequence[int] | None) -> dict[str, NDArray[np.bool_]]:
    """Read a label image as a mask for each value but zero."""
    labels = _grey(read_image(path).plane())
    if labels.ndim != 2:
        raise InputError(f"{path.name} is in colour, where a grey label image is needed.")
    if shape is not None and labels.shape != tuple(shape):
        raise InputError(f"{path.name} must be a grey label image of {shape[1]} x {shape[0]} px.")
    values = np.unique(labels[labels != 0])
    if len(values) > MAX_MASK_VALUES:
        raise InputError(
            f"{path.name} holds {len(values):,} regions, where 1 to {MAX_MASK_VALUES} are needed."
        )
    return {f"{value:g}": labels == value for value in values}


def read_corners(
    path: Path,
    *,
    shape: Sequence[int] | None = None,
    unit: str | None = None,
    pixel_size_nm: float | None = None,
) -> list[Outline]:
    """Read a table with a row for each corner. With no column of names, it is one outline."""
    # napari's own file of shapes is no file of points, unless its columns are named.
    is_shapes = "shape-type" in read_table(path)
    columns = ("axis-0", "axis-1") if is_shapes else None
    table = read_points(path, shape=shape, unit=unit, pixel_size_nm=pixel_size_nm, columns=columns)
    headings = {str(heading).strip().casefold(): heading for heading in table}
    heading = next((headings[name] for name in NAME_HEADINGS if name in headings), None)
    if heading is None or (table[heading].dtype.kind in "fiu" and table[heading].is_unique):
        table = table.assign(region="")  # Such a column only numbers the corners.
        heading = "region"
    if table[heading].isna().any():
        raise InputError(f"{path.name} needs a column 'region' that names each corner's region.")
    names = table[heading].astype(str).str.strip().str.removesuffix(".0")
    outlines = []
    for _, corners in table.groupby(names.str.normalize("NFKC").str.casefold(), sort=False):
        name = names[corners.index[0]]
        if len(corners) < 3:
            raise InputError(f"{path.name}: the outline '{name}' has fewer than three corners.")
        outlines.append(Outline(name, [corners[["y", "x"]].to_numpy(float)]))
    return outlines


def _grey(plane: NDArray[Any]) -> NDArray[Any]:
    """Undo the saving of a grey picture as colour."""
    if plane.ndim == 3 and (plane == plane[..., :1]).all():
        return plane[..., 0]
    return plane


def _pieces(mask: NDArray[np.bool_], path: Path) -> list[list[NDArray[np.float64]]]:
    from scipy import ndimage

    if ndimage.label(mask)[1] > MAX_MASK_PIECES:
        raise InputError(f"{path.name} is no mask: it has over {MAX_MASK_PIECES:,} pieces.")
    return [
        [shapely.get_coordinates(ring)[:-1, ::-1] for ring in shapely.get_rings(piece)]
        for piece in shapely.get_parts(Window.from_mask(mask).geometry)
    ]
