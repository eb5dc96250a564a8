"""Finding a study's larva and its foci, and measuring those that the user places."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.fish.foci import find_candidates, measure_focus, snap_to_focus
from punctum.fish.registration import Registration, register
from punctum.fish.settings import FishSettings
from punctum.spatial.corrections import score_threshold
from punctum.store.batch import Detection, Images
from punctum.store.specimen import StudySettings, as_vertices
from punctum.study.fish.analysis import FOCUS, is_mass
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE
from punctum.study.fish.larva import Landmarks, Larva, whereabouts
from punctum.study.fish.template import injection_region, template_of
from punctum.study.overlay import as_jpeg, backdrop

THUMBNAIL_SIDE = 480
SAME_FOCUS = 0.006
"""In body lengths."""


def find_foci(
    larva: Larva, images: Images, settings: StudySettings, progress: Progress
) -> Detection:
    """Find the larva, unless a user has placed or reviewed it, and then its foci."""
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
    if FLUORESCENCE not in images:
        return Detection(None, 0, fields, thumbnail)
    progress(0.6, "Finding foci")
    candidates = find_candidates(images[FLUORESCENCE], registration, injection_region(fish))
    # The sensitivity is for foci. However strict it is, the mass stays.
    candidates["score"] = candidates["score"].clip(lower=is_mass(candidates) * score_threshold(-1))
    fields["searched_at"] = as_vertices([whereabouts(registration)])[0]
    return Detection(candidates, focus_radius(registration), fields, thumbnail)


def larva_backdrop(larva: Larva, images: Images) -> NDArray[np.uint8]:
    """Return a small picture of a larva to draw on."""
    return backdrop(images.get(BRIGHTFIELD, images.get(FLUORESCENCE)), larva.shape, THUMBNAIL_SIDE)


def focus_radius(registration: Registration) -> float:
    """Return the distance within which two points are one focus, in pixels."""
    return max(SAME_FOCUS * registration.length, 2.0)


def marked_focus(
    images: Images, registration: Registration | None, yx: NDArray[np.float64], snap: bool
) -> dict[str, Any]:
    """Return the row for a focus that the user placed, moved onto its spot if ``snap``."""
    if FLUORESCENCE not in images:
        raise InputError("This larva has no fluorescence image in which to mark foci.")
    if registration is None:
        raise InputError("Press Detect, or click the landmarks, before you mark foci.")
    focus = snap_to_focus(images[FLUORESCENCE], yx, registration) if snap else None
    focus = focus or measure_focus(images[FLUORESCENCE], yx, registration)
    return focus._asdict() | {"kind": FOCUS}
