"""Finding the particles of a study's micrograph, and measuring those that the user places."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from punctum.base.progress import Progress
from punctum.gold.detection import find_spots, imaged_area, judge, learn_looks, snap_to_particle
from punctum.gold.settings import DETECTOR_VERSION, GoldSettings
from punctum.gold.sizes import Size
from punctum.spatial.points import as_yx
from punctum.store.batch import Detection, Images
from punctum.store.keys import key_of
from punctum.store.links import IMAGE
from punctum.store.selection import detection_problem
from punctum.store.specimen import Detected, StudySettings, Vertices, as_vertices
from punctum.study.gold.labels import UNSIZED, given_diameters, labelled
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.settling import as_bytes, spots_file
from punctum.study.gold.standard import Standard, lesson_in_force
from punctum.study.overlay import as_jpeg, backdrop

THUMBNAIL_SIDE = 400


def find_particles(
    specimen: Micrograph, images: Images, settings: StudySettings, progress: Progress
) -> Detection:
    """Find the imaged area and, unless points were imported, the particles and near misses."""
    pixels, gold = images[IMAGE], GoldSettings.from_dict(settings)
    fields: dict[str, Any] = {"imaged_area": imaged_area_of(pixels)}
    thumbnail = as_jpeg(backdrop(pixels, specimen.shape, THUMBNAIL_SIDE))
    marks = _unsized_marks(specimen, gold)
    if specimen.imported_points and not len(marks):
        return Detection(None, 0, fields | {"sized_marks": ()}, thumbnail)
    sizes = gold.sizes_px(specimen.pixel_size_nm)
    spots = find_spots(pixels, sizes, polarity=gold.polarity, progress=progress)
    if specimen.imported_points:
        fields["sized_marks"] = _sized(marks, judge(spots, learn_looks([spots])))
        return Detection(None, 0, fields, thumbnail)
    detected = Detected(DETECTOR_VERSION, specimen.input_keys(settings))
    # The same search is scored as it was before, so that a review of it holds. A new one has only
    # its own looks to go by, until the study is settled.
    standard = specimen.standards.get(key_of(detected))
    standard = standard or Standard(learn_looks([spots]), lesson_in_force(settings))
    fields["standards"] = specimen.standards | {key_of(detected): standard}
    candidates = judge(spots, standard.looks, standard.lesson)
    fields["sized_marks"] = _sized(marks, candidates)
    kept = {spots_file(detected): as_bytes(spots)}
    return Detection(candidates, sizes[0].low / 2, fields, thumbnail, kept)


def _unsized_marks(specimen: Micrograph, settings: GoldSettings) -> NDArray[np.float64]:
    """Return the marks that could be of any of several sizes."""
    if len(given_diameters(specimen, settings)) < 2:
        return np.empty((0, 2))
    points, _ = labelled(specimen.points, replace(specimen, sized_marks=()), settings)
    return as_yx(points[(points["label"] == UNSIZED) & (points["source"] != "removed")])


def _sized(marks: NDArray[np.float64], spots: pd.DataFrame) -> tuple[tuple[float, ...], ...]:
    """Give each mark the size of the particle or near miss that it lies on."""
    if spots.empty:
        return ()
    distance, nearest = KDTree(as_yx(spots)).query(marks)
    diameters = spots["diameter_px"].to_numpy()[nearest]
    return tuple(map(tuple, np.c_[marks, diameters][distance <= diameters].tolist()))


def imaged_area_of(pixels: NDArray[Any]) -> Vertices | None:
    """Return the outline that keeps a data strip from counting as bare membrane."""
    vertices = imaged_area(pixels)
    return None if vertices is None else as_vertices([vertices])[0]


def marked_particle(
    image: NDArray[Any] | None,
    yx: NDArray[np.float64],
    diameters: list[float],
    specimen: Micrograph,
    settings: GoldSettings,
    snap: bool,
) -> dict[str, float]:
    """Return the row for a point that the user placed, centred on its particle if ``snap``."""
    only_size = diameters[0] if len(diameters) == 1 else np.nan
    row = {"y": yx[0], "x": yx[1], "measured_px": np.nan, "diameter_px": only_size}
    if image is None or not diameters:
        return row
    sizes, looks = [Size(diameter, diameter) for diameter in diameters], None
    if (
        specimen.standard
        and not specimen.imported_points
        and not detection_problem(specimen, settings.to_dict())
    ):
        sizes, looks = settings.sizes_px(specimen.pixel_size_nm), specimen.standard.looks
    found = snap_to_particle(image, yx, sizes, polarity=settings.polarity, looks=looks)
    if found is not None:
        y, x, row["measured_px"], row["diameter_px"] = found
        row |= {"y": y, "x": x} if snap else {}
    return row
