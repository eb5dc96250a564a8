"""What a study keeps of each analysed micrograph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.spatial.points import as_yx
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.measures import image_row
from punctum.study.overlay import as_jpeg, paint_overlay


@dataclass(frozen=True)
class ImageReport:
    """An image's row, its rows of the tables of particles and clusters, and its overlay."""

    row: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    overlay: bytes = b""


def report_image(result: GoldResult, backdrop: NDArray[np.uint8] | None = None) -> ImageReport:
    """Summarise one image, with an overlay if there is a picture to draw it on."""
    owner = {"image": result.name, "group": result.group}
    tables = {
        name: table.assign(**owner)[list(dict.fromkeys([*owner, *table]))]
        for name, table in result.tables().items()
    }
    picture = b"" if backdrop is None else as_jpeg(overlay(result, backdrop))
    return ImageReport(image_row(result), tables, picture)


def overlay(result: GoldResult, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Draw the particles, their clusters' footprints and the region on a backdrop."""
    return paint_overlay(
        picture,
        max(picture.shape[:2]) / max(result.specimen.shape),
        as_yx(result.particles),
        result.particles["diameter_px"].to_numpy(float) / 2,
        np.array(result.clustered["geometry"]),
        result.window.geometry if is_limited(result) else None,
    )


def is_limited(result: GoldResult) -> bool:
    """Say whether less than the whole frame is analysed."""
    return bool(result.window.area < np.prod(result.specimen.shape))
