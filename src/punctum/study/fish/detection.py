"""The first step of detection: finding an image's larvae, and surveying each of their colours."""

from dataclasses import replace
from typing import Any

import imagecodecs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.progress import Progress
from punctum.fish.foci.edits import Edit, object_near
from punctum.fish.foci.outlines import FOCUS, MASS
from punctum.fish.foci.pixels import Pixels
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import Survey, choose_threshold, survey
from punctum.fish.settings import FishSettings
from punctum.fish.sites import at_its_age
from punctum.io.images import read_image_info
from punctum.spatial.corrections import empty_table
from punctum.store.batch import Detection, Images
from punctum.store.sharing import another_in
from punctum.store.specimen import StudySettings, as_vertices
from punctum.study.fish.analysis import is_mass
from punctum.study.fish.colours import read_larva, stacks_of
from punctum.study.fish.finding import body_image, find_bodies, place_among, stays_put
from punctum.study.fish.larva import Colour, Larva, whereabouts
from punctum.study.fish.template import injection_region, template_of
from punctum.study.overlay import as_jpeg, backdrop

THUMBNAIL_SIDE, LARVA_PX = 480, 300
SAME_OBJECT = 4
"""An object that is this many times larger than a marked focus was is something else."""


def survey_larva(
    larva: Larva, images: Images, settings: StudySettings, progress: Progress
) -> Detection:
    """Find the larvae, unless a user has placed or reviewed this one, and survey their signal."""
    fish = FishSettings.from_dict(settings)
    # Detection may take the mark away, but the landmarks have been looked at all the same.
    if larva.landmarks or (larva.state == "reviewed" and larva.found_landmarks):
        return _surveyed(larva, {"landmarks": larva.placed}, images, fish, pictured=True)
    if stays_put(larva, settings):
        return _surveyed(larva, {}, images, fish, pictured=True)
    progress(0.1, "Finding the larvae")
    if (bodies := find_bodies(images, fish)) is None:
        return Detection(None, 0, {}, as_jpeg(larva_backdrop(larva, images)))
    progress(0.6, "Measuring the signal")
    own = place_among(larva, bodies.larvae)
    found = [{"found_landmarks": one, "body_channel": bodies.channel} for one in bodies.larvae]
    first = _surveyed(larva, found[own], images, fish, pictured=True)
    if larva.number or len(found) == 1:
        return first
    others = (
        replace(_surveyed(another_in(larva, place + 1), fields, images, fish), number=place + 1)
        for place, fields in enumerate(found)
        if place != own
    )
    return replace(first, number=own + 1, others=tuple(others))


def _surveyed(
    larva: Larva, fields: dict[str, Any], images: Images, fish: FishSettings, pictured: bool = False
) -> Detection:
    """Survey each colour of a larva that ``fields`` have placed."""
    larva = replace(larva, **fields)
    assert larva.placed is not None
    registration, body = larva.placed.on(template_of(fish)), larva.body_channel
    thumbnail = as_jpeg(larva_backdrop(larva, images)) if pictured else b""
    colours = {}
    for role, stack in stacks_of(images).items():
        if body and body.is_marker and role == body.role and not fish.fluorescence:
            continue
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
    """Return a picture of a larva's whole image to draw on, in which a small larva still shows."""
    length = larva.placed.on().length if larva.placed else np.inf
    side = np.clip(LARVA_PX * max(larva.shape) / length, THUMBNAIL_SIDE, 4 * THUMBNAIL_SIDE)
    return backdrop(body_image(larva, images), larva.shape, int(side))


def kept_backdrop(larva: Larva, thumbnail: bytes, settings: FishSettings) -> NDArray[np.uint8]:
    """Return that picture from the thumbnail that was kept or, with none, from the files."""
    if thumbnail:
        return np.asarray(imagecodecs.jpeg_decode(thumbnail))
    return larva_backdrop(larva, read_larva(larva.image_paths, settings))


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
