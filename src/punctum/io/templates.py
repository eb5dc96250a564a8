"""Read a user's own template and regions."""

from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.images import IMAGE_SUFFIXES
from punctum.io.outlines import read_corners, read_masks
from punctum.io.regions import ROI_SUFFIXES, read_rois

MAX_REGIONS = 100


def read_regions(path: Path, shape: tuple[int, int]) -> dict[str, NDArray[Any]]:
    """Read named regions on a template of this shape, each as ``(y, x)`` corners or as a mask."""
    regions: list[tuple[str, NDArray[Any]]]
    if path.suffix.lower() in ROI_SUFFIXES:
        rois = read_rois(path, particles=False)
        regions = list(zip(rois.region_names, rois.regions, strict=True))
    elif path.suffix.lower() in IMAGE_SUFFIXES:
        regions = list(read_masks(path, shape).items())
    else:
        regions = [(outline.name, outline.rings[0]) for outline in read_corners(path)]
        if regions and not regions[0][0]:
            raise InputError(
                f"{path.name} needs a column 'region' that names each corner's region."
            )
    _check_number(path, len(regions))
    names = pd.Index([_name(name or number) for number, (name, _) in enumerate(regions, 1)])
    if names.has_duplicates:
        raise InputError(
            f"{path.name} has several outlines named '{names[names.duplicated()][0]}'. "
            "Give each a name of its own."
        )
    return {name: region for name, (_, region) in zip(names, regions, strict=True)}


def _name(label: object) -> str:
    return f"region {label}" if str(label).isdigit() else str(label)


def _check_number(path: Path, count: int) -> None:
    if not 0 < count <= MAX_REGIONS:
        raise InputError(
            f"{path.name} holds {count:,} regions, where 1 to {MAX_REGIONS} are needed."
        )
