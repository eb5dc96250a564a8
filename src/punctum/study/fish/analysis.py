"""One larva's numbers, from its landmarks and its foci."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.fish.registration import Registration
from punctum.fish.settings import FishSettings
from punctum.fish.spread import Spread, measure_spread
from punctum.fish.template import OUTSIDE, UNNAMED, Template, default_template
from punctum.spatial.corrections import is_corrected
from punctum.study.fish.channels import FLUORESCENCE
from punctum.study.fish.larva import Larva
from punctum.study.fish.template import injection_region, template_of

FOCUS, MASS = "focus", "mass"
NO_LANDMARKS, NO_FOCI_SOUGHT, NO_FLUORESCENCE = "no landmarks", "not detected", "no fluorescence"
DOUBTFUL, CHECKED, FINE = "doubtful", "checked", "ok"


def is_mass(points: pd.DataFrame) -> NDArray[np.bool_]:
    """Tell which rows of a point table are the injected mass."""
    kinds = points.reindex(columns=["kind"])["kind"].astype(str)
    return np.asarray(kinds.str.strip().str.casefold() == MASS, bool)


@dataclass(frozen=True, eq=False)
class LarvaResult:
    """A larva's numbers, in pixels."""

    specimen: Larva
    settings: FishSettings

    @cached_property
    def template(self) -> Template:
        """The template of the settings."""
        return template_of(self.settings)

    @cached_property
    def registration(self) -> Registration | None:
        """The mapping onto that template, if the larva has been placed."""
        return self.specimen.registration(self.template)

    @property
    def is_counted(self) -> bool:
        """Whether foci have been sought, so that having none means something."""
        sought = self.specimen.searched_at or is_corrected(self.specimen.points)
        return bool(sought) and self.registration is not None

    @property
    def verdict(self) -> str:
        """The state of the registration."""
        if self.registration is None:
            return NO_LANDMARKS
        if self.specimen.state == "reviewed" or self.specimen.landmarks:
            return CHECKED
        return DOUBTFUL if self.registration.doubtful else FINE

    @property
    def left_out(self) -> str:
        """Why the larva is not pooled, or nothing if it is."""
        if self.verdict == NO_LANDMARKS:
            return NO_LANDMARKS
        if not self.is_counted:
            return NO_FOCI_SOUGHT if FLUORESCENCE in self.specimen.files else NO_FLUORESCENCE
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

    @cached_property
    def spread(self) -> Spread:
        """How far apart the foci lie in the image."""
        return measure_spread(self.foci.fillna({"intensity": 0}))

    @cached_property
    def spread_on_template(self) -> Spread:
        """The same on the template, which compares between magnifications."""
        foci = self.foci.fillna({"intensity": 0})
        return measure_spread(foci.assign(y=foci["template_y"], x=foci["template_x"]))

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
