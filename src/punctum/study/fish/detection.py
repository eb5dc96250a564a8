"""The first step of detection: finding a study's larva, and surveying each of its colours."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.progress import Progress
from punctum.fish.foci.edits import Edit, object_near
from punctum.fish.foci.outlines import FOCUS, MASS
from punctum.fish.foci.pixels import Pixels
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import Survey, choose_threshold, survey
from punctum.fish.registration import register
from punctum.fish.settings import FishSettings
from punctum.fish.sites import at_its_age
from punctum.io.images import read_image_info
from punctum.spatial.corrections import empty_table
from punctum.store.batch import Detection, Images
from punctum.store.specimen import StudySettings, as_vertices
from punctum.study.fish.analysis import is_mass
from punctum.study.fish.channels import BRIGHTFIELD
from punctum.study.fish.colours import stacks_of
from punctum.study.fish.larva import Colour, Landmarks, Larva, whereabouts
from punctum.study.fish.template import injection_region, template_of
from punctum.study.overlay import as_jpeg, backdrop

THUMBNAIL_SIDE = 480
SAME_OBJECT = 4
"""An object that is this many times larger than a marked focus was is something else."""


def survey_larva(
    larva: Larva, images: Images, settings: StudySettings, progress: Progress
) -> Detection:
    """Find the larva, unless a user has placed or reviewed it, and survey its signal."""
    fish, thumbnail = FishSettings.from_dict(settings), as_jpeg(larva_backdrop(larva, images))
    fields: dict[str, Any] = {}
    # Detection may take the mark away, but the landmarks have been looked at all the same.
    if larva.landmarks or (larva.state == "reviewed" and larva.found_landmarks):
        fields["landmarks"] = larva.landmarks or larva.found_landmarks
        registration = fields["landmarks"].on(template_of(fish))
    elif BRIGHTFIELD in images:
        progress(0.1, "Finding the larva")
        registration = register(images[BRIGHTFIELD], template_of(fish))
        fields["found_landmarks"] = Landmarks.of(registration)
    else:
        return Detection(None, 0, fields, thumbnail)
    progress(0.6, "Measuring the signal")
    colours = {}
    for role, stack in stacks_of(images).items():
        signal = Signal.of(images[role], at_its_age(registration))
        is_blank = images[role].min() == images[role].max()
        surveyed = None if is_blank else survey(signal, injection_region(fish))
        colours[role] = Colour(stack.name, surveyed, stack.pixels.ndim == 3, _z_step(larva, role))
        if surveyed and larva.colours is None and len(colours) == 1 and not larva.edits:
            marks = _edits_from_marks(larva.points, signal, surveyed)
            fields["edits"] = {role: marks} if marks else None
    if not colours:
        return Detection(None, 0, fields, thumbnail)
    searched_at = as_vertices([whereabouts(registration)])[0]
    fields |= {"colours": colours, "searched_at": searched_at, "outlined": ""}
    # Its objects are replaced in the second step. Until then, they keep its review.
    objects = larva.points[larva.points["source"] == "detected"] if larva.colours else empty_table()
    return Detection(objects, 0, fields, thumbnail)


def larva_backdrop(larva: Larva, images: Images) -> NDArray[np.uint8]:
    """Return a small picture of a larva to draw on."""
    return backdrop(next(iter(images.values()), None), larva.shape, THUMBNAIL_SIDE)


def _z_step(larva: Larva, role: str) -> float | None:
    link = larva.files.get(role.partition(",")[0])
    return read_image_info(link.address).z_step_nm if link else None


def _edits_from_marks(points: pd.DataFrame, signal: Signal, surveyed: Survey) -> tuple[Edit, ...]:
    """Turn the corrections of the first detector's points into edits. Removals come first."""
    level = choose_threshold([surveyed]).level
    marks = points.reindex(columns=list(dict.fromkeys([*points, "area"]))).assign(
        mass=is_mass(points)
    )
    removed, kept = [], []

    def pixels_at(y: float, x: float, area: float, mass: bool) -> tuple[Pixels]:
        radius = np.sqrt(np.nan_to_num(area, nan=9) / np.pi)
        dot = Pixels.of_stroke([(y, x)], max(radius, 1), signal.origin + signal.light.shape)
        if not signal.within(Pixels.at(np.round([y, x]))):
            return (dot,)
        whole = object_near(signal, y, x, level)
        return (whole if mass or len(whole) <= SAME_OBJECT * len(dot) else dot,)

    for mark in marks[marks["source"] != "detected"].itertuples():
        here = pixels_at(mark.y, mark.x, mark.area, mark.mass)
        if mark.source in ("moved", "removed") and np.isfinite(mark.detected_y):
            removed.append(
                Edit("remove", pixels_at(mark.detected_y, mark.detected_x, mark.area, mark.mass))
            )
        if mark.source != "removed":
            kept += [Edit("add", here), Edit(MASS if mark.mass else FOCUS, here)]
    return (*removed, *kept)
