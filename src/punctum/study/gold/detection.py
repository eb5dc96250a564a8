"""Finding the particles of a study's micrograph, and measuring those that the user places."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.progress import Progress
from punctum.gold.detection import find_candidates, imaged_area, snap_to_particle
from punctum.gold.settings import GoldSettings
from punctum.store.batch import Detection, Images
from punctum.store.links import IMAGE
from punctum.store.specimen import StudySettings, Vertices, as_vertices
from punctum.study.gold.micrograph import Micrograph
from punctum.study.overlay import as_jpeg, backdrop

THUMBNAIL_SIDE = 400


def find_particles(
    specimen: Micrograph, images: Images, settings: StudySettings, progress: Progress
) -> Detection:
    """Find the imaged area and, unless points were imported, the particles and near misses."""
    pixels, gold = images[IMAGE], GoldSettings.from_dict(settings)
    fields = {"imaged_area": imaged_area_of(pixels)}
    thumbnail = as_jpeg(backdrop(pixels, specimen.shape, THUMBNAIL_SIDE))
    if specimen.imported_points:
        return Detection(None, 0, fields, thumbnail)
    diameters = gold.diameters_px(specimen.pixel_size_nm)
    candidates = find_candidates(pixels, diameters, polarity=gold.polarity, progress=progress)
    return Detection(candidates, diameters[0] / 2, fields, thumbnail)


def imaged_area_of(pixels: NDArray[Any]) -> Vertices | None:
    """Return the outline that keeps a data strip from counting as bare membrane."""
    vertices = imaged_area(pixels)
    return None if vertices is None else as_vertices([vertices])[0]


def marked_particle(
    image: NDArray[Any] | None,
    yx: NDArray[np.float64],
    diameters: list[float],
    settings: GoldSettings,
    snap: bool,
) -> dict[str, float]:
    """Return the row for a point that the user placed, centred on its particle if ``snap``."""
    only_size = diameters[0] if len(diameters) == 1 else np.nan
    row = {"y": yx[0], "x": yx[1], "measured_px": np.nan, "diameter_px": only_size}
    if image is None or not diameters:
        return row
    if (found := snap_to_particle(image, yx, diameters, polarity=settings.polarity)) is not None:
        y, x, row["measured_px"], row["diameter_px"] = found
        row |= {"y": y, "x": x} if snap else {}
    return row
