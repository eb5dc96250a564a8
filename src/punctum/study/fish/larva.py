"""One larva: from its images to a registration and foci, and from those to its numbers.

A specimen's ``details`` keep the automatic registration apart from the one that a user set or
accepted, so that detecting again cannot touch the user's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.fish.foci import find_candidates, measure_focus, snap_to_focus
from punctum.fish.registration import Registration, register
from punctum.fish.settings import BY_HAND, FishSettings
from punctum.fish.spread import measure_spread
from punctum.fish.template import OUTSIDE, UNNAMED, Template, default_template
from punctum.spatial.corrections import is_corrected, score_threshold
from punctum.store.specimen import Specimen
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, Images
from punctum.study.fish.template import injection_region, template_of

AUTOMATIC, SEARCHED, REMAPPED = "registration", "searched", "remapped"
"""Entries of ``details``. ``SEARCHED`` is where the larva lay when its foci were sought, and
``REMAPPED`` counts the edits that have since put it elsewhere."""
FOCUS, MASS = "focus", "mass"
NO_LANDMARKS, NO_FOCI_SOUGHT, NO_FLUORESCENCE = "no landmarks", "not detected", "no fluorescence"
DOUBTFUL, CHECKED, FINE = "doubtful", "checked", "ok"

# In body lengths.
SAME_FOCUS = 0.006
FAR = 0.06
PROBES_YX = ((100, 0), (140, 120), (100, 250), (100, 500))
"""The snout, yolk, trunk and tail of the built-in template."""
COUNT_PREFIX = "foci in "


@dataclass(frozen=True)
class Search:
    """What detection adds to a larva. There are no candidates without landmarks or fluorescence."""

    candidates: pd.DataFrame | None
    radius: float
    details: dict[str, Any]


def registration_of(
    details: Mapping[str, Any], template: Template | None = None
) -> Registration | None:
    """Return the user's registration, or else the automatic one, or else None."""
    record = details.get(BY_HAND) or details.get(AUTOMATIC)
    return Registration.from_dict(record, template) if record else None


def set_by_hand(details: Mapping[str, Any], registration: Registration | None) -> dict[str, Any]:
    """Return details with the user's registration or, given None, without one."""
    edited = {**details, BY_HAND: registration and registration.to_dict()}
    if is_outdated(edited) or not details.get(SEARCHED):
        edited[REMAPPED] = details.get(REMAPPED, 0) + 1
    return edited


def is_outdated(details: Mapping[str, Any]) -> bool:
    """Say whether the foci were sought under landmarks far from the present ones."""
    if not details.get(SEARCHED) or (registration := registration_of(details)) is None:
        return False
    shifts = np.hypot(*(_whereabouts(registration) - details[SEARCHED]).T)
    return bool(shifts.max() > FAR * registration.length)


def focus_radius(registration: Registration) -> float:
    """Return the distance within which two points are one focus, in pixels."""
    return max(SAME_FOCUS * registration.length, 2.0)


def search(
    images: Images,
    details: Mapping[str, Any],
    settings: FishSettings,
    progress: Progress = no_progress,
) -> Search:
    """Find the larva, unless a user has placed it, and then its foci."""
    template, region = template_of(settings), injection_region(settings)
    found: dict[str, Any] = {}
    if details.get(BY_HAND):
        registration = Registration.from_dict(details[BY_HAND], template)
    elif BRIGHTFIELD in images:
        progress(0.1, "Finding the larva")
        registration = register(images[BRIGHTFIELD], template)
        found[AUTOMATIC] = registration.to_dict()
    else:
        return Search(None, 0, found)
    if FLUORESCENCE not in images:
        return Search(None, 0, found)
    progress(0.6, "Finding foci")
    candidates = find_candidates(images[FLUORESCENCE], registration, region)
    # The sensitivity is for foci. However strict it is, the mass stays.
    candidates["score"] = candidates["score"].clip(lower=is_mass(candidates) * score_threshold(-1))
    found[SEARCHED] = _whereabouts(registration).tolist()
    return Search(candidates, focus_radius(registration), found)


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


def is_mass(points: pd.DataFrame) -> NDArray[np.bool_]:
    """Tell which rows of a point table are the injected mass."""
    kinds = points.reindex(columns=["kind"])["kind"].astype(str)
    return np.asarray(kinds.str.strip().str.casefold() == MASS, bool)


@dataclass(frozen=True, eq=False)
class Larva:
    """A larva's numbers, in pixels. ``reviewed`` means that someone has marked it as checked."""

    specimen: Specimen
    settings: FishSettings
    has_fluorescence: bool = True
    reviewed: bool = False

    @cached_property
    def template(self) -> Template:
        """The template of the settings."""
        return template_of(self.settings)

    @cached_property
    def registration(self) -> Registration | None:
        """The mapping onto that template, if the larva has been placed."""
        return registration_of(self.specimen.details, self.template)

    @property
    def is_counted(self) -> bool:
        """Whether foci have been sought, so that having none means something."""
        sought = self.specimen.details.get(SEARCHED) or is_corrected(self.specimen.points)
        return bool(sought) and self.registration is not None

    @property
    def verdict(self) -> str:
        """The state of the registration."""
        if self.registration is None:
            return NO_LANDMARKS
        if self.reviewed or self.specimen.details.get(BY_HAND):
            return CHECKED
        return DOUBTFUL if self.registration.doubtful else FINE

    @property
    def left_out(self) -> str:
        """Why the larva is not pooled, or nothing if it is."""
        if self.verdict == NO_LANDMARKS:
            return NO_LANDMARKS
        if not self.is_counted:
            return NO_FOCI_SOUGHT if self.has_fluorescence else NO_FLUORESCENCE
        return DOUBTFUL if self.verdict == DOUBTFUL else ""

    @property
    def doubts(self) -> str:
        """What the automatic registration was unsure of."""
        return " ".join(self.registration.reasons) if self.registration else ""

    @cached_property
    def points(self) -> pd.DataFrame:
        """The foci and the mass that count, each with its place on the template."""
        points = self.specimen.counted(self.settings.sensitivity)
        points = points.reindex(columns=list(dict.fromkeys([*points, "area", "intensity"])))
        points["kind"] = np.where(is_mass(points), MASS, FOCUS)
        if self.registration is None:
            unknown = ["template_y", "template_x", "injection_distance"]
            return points.assign(region="", **dict.fromkeys(unknown, np.nan))
        yx = self.registration.to_template(points)
        return points.assign(
            template_y=yx[:, 0],
            template_x=yx[:, 1],
            region=self.template.region_of(yx).astype(str),
            injection_distance=np.hypot(*(yx - injection_site(self.settings)).T),
        )

    @cached_property
    def foci(self) -> pd.DataFrame:
        """The metastases: all that counts but the mass."""
        return self.points[self.points["kind"] == FOCUS]

    @cached_property
    def mass(self) -> pd.DataFrame:
        """The injected mass, which has no row if there is none."""
        return self.points[self.points["kind"] == MASS]

    def measures(self) -> dict[str, Any]:
        """Return counts, burden, mass and spread. They are missing, not 0, if never sought."""
        length = {"body_length": self.registration.length if self.registration else np.nan}
        foci, mass = self.foci.fillna({"intensity": 0}), self.mass
        spread = measure_spread(foci)
        on_template = measure_spread(foci.assign(y=foci["template_y"], x=foci["template_x"]))
        counts = foci["region"].value_counts()
        row = {
            "foci": len(foci),
            **{
                COUNT_PREFIX + name: int(counts.get(name, 0))
                for name in region_names(self.template)
            },
            "burden_area": float(foci["area"].sum()),
            "burden_intensity": float(foci["intensity"].sum()),
            "mass_area": float(mass["area"].sum()),
            "mass_intensity": float(mass["intensity"].sum()),
            "foci_for_half_signal": spread.foci_for_half_signal,
            "hull_area": spread.hull_area,
            "widest_pair": spread.widest_pair,
            "hull_area_template_px2": on_template.hull_area,
            "widest_pair_template_px": on_template.widest_pair,
        }
        return (row if self.is_counted else dict.fromkeys(row, np.nan)) | length

    def mass_to_toggle(self, selected: Sequence[int] = ()) -> list[int]:
        """Return the ids of the points that are to switch between mass and focus.

        Of the masses and the injection region's foci, these are the ``selected`` ones, or else the
        mass, or else the brightest.
        """
        near = self.foci[self.foci["region"] == injection_region(self.settings)]
        chosen = [id_ for id_ in (*self.mass["id"], *near["id"]) if id_ in selected]
        if not (len(self.mass) or len(near)):
            raise InputError("There is no mass, and no focus in the injection region to be one.")
        return chosen or list(self.mass["id"]) or list(near.nlargest(1, "intensity")["id"])


def region_names(template: Template) -> list[str]:
    """List every region that a point can be in, so that the counts add up to the total."""
    unnamed = [] if template is default_template() else [UNNAMED]
    return list(dict.fromkeys([*template.regions, *unnamed, OUTSIDE]))


def injection_site(settings: FishSettings) -> NDArray[np.float64]:
    """Return the middle of the injection region on the template. It is NaN if there is none."""
    if (name := injection_region(settings)) is None:
        return np.full(2, np.nan)
    return template_of(settings).middle_of(name)


def _whereabouts(registration: Registration) -> NDArray[np.float64]:
    return registration.with_template(default_template()).to_image(PROBES_YX)
