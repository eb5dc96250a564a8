"""What a study keeps of each analysed micrograph."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from punctum.spatial.points import as_yx
from punctum.study.gold.analysis import ImageResult
from punctum.study.gold.measures import image_row, part_row
from punctum.study.overlay import FOOTPRINT_COLOUR, OUTLINE_COLOUR, as_jpeg, paint_overlay


@dataclass(frozen=True)
class ImageReport:
    """An image's row, a row for each label and compartment, its counts, tables and overlay."""

    row: dict[str, Any]
    parts: list[dict[str, Any]]
    counts: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    overlay: bytes = b""
    legend: dict[str, str] = field(default_factory=dict)


def report_image(result: ImageResult, backdrop: NDArray[np.uint8] | None = None) -> ImageReport:
    """Summarise one image, with an overlay if there is a picture to draw it on."""
    owner = {"image": result.name, "group": result.group}
    tables = {
        name: table.assign(**owner)[list(dict.fromkeys([*owner, *table]))]
        for name, table in result.tables().items()
    }
    parts = list(map(part_row, result.subjects))
    report = ImageReport(image_row(result), parts, result.counts(), tables)
    if backdrop is None:
        return report
    from punctum.study.view.marks import safe_colours

    safe = safe_colours(
        [FOOTPRINT_COLOUR, OUTLINE_COLOUR, *(each.colour for each in result.labels)]
    )
    colours = {label.name: safe[label.colour] for label in result.labels if label.analysed}
    legend = colours | {"cluster footprint": FOOTPRINT_COLOUR}
    if len(shown_outlines(result)):
        legend["edge of what was analysed"] = OUTLINE_COLOUR
    return replace(report, overlay=as_jpeg(_thumbnail(result, backdrop, colours)), legend=legend)


def _thumbnail(
    result: ImageResult, picture: NDArray[np.uint8], colours: dict[str, str]
) -> NDArray[np.uint8]:
    """Draw the particles in their labels' colours, the footprints and the outlines."""
    return paint_overlay(
        picture,
        max(picture.shape[:2]) / max(result.specimen.shape),
        as_yx(result.particles),
        result.particles["diameter_px"].to_numpy(float) / 2,
        np.array(result.clustered["geometry"]),
        shown_outlines(result),
        [colours[label] for label in result.particles["label"]],
    )


def shown_outlines(result: ImageResult) -> NDArray[np.object_]:
    """Return the compartments' polygons, unless the one compartment is the whole frame."""
    owned = [window.geometry for window in result.compartments.owned if window]
    is_divided = len(owned) > 1 or is_limited(result)
    return np.asarray(shapely.get_parts(np.array(owned if is_divided else [], object)))


def is_limited(result: ImageResult) -> bool:
    """Say whether less than the whole frame is analysed."""
    return bool(result.window.area < np.prod(result.specimen.shape))
