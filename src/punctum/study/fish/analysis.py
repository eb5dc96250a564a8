"""The numbers of one larva in one colour, from its landmarks and its objects."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.units import NM_PER_UNIT
from punctum.fish.foci.outlines import FOCUS, MASS
from punctum.fish.registration import TAIL_CUT, Registration
from punctum.fish.seen import Seen, seen_of
from punctum.fish.settings import FishSettings
from punctum.fish.sites import in_site, in_yolk_extension, site_centre
from punctum.fish.spread import Spread, measure_spread
from punctum.fish.template import OUTSIDE, UNNAMED, Template, default_template
from punctum.spatial.corrections import is_corrected
from punctum.study.fish.channels import FLUORESCENCE
from punctum.study.fish.larva import Colour, Larva
from punctum.study.fish.template import injection_region, template_of
from punctum.study.fish.thresholds import Imaging

NO_LANDMARKS, NO_FOCI_SOUGHT, NO_FLUORESCENCE = "no landmarks", "not detected", "no fluorescence"
BLANK = "blank fluorescence"
DOUBTFUL, CHECKED, FINE = "doubtful", "checked", "ok"
METASTASIS = "metastasis"
SORTS = {MASS: "Injected mass", FOCUS: "Focus in the injection region", METASTASIS: "Metastasis"}
"""The sorts of object, as legends name them."""
MEASURED = ["area", "intensity", "saturated", "voxels"]


def is_mass(points: pd.DataFrame) -> NDArray[np.bool_]:
    """Tell which rows of a point table are the injected mass."""
    kinds = points.reindex(columns=["kind"])["kind"].astype(str)
    return np.asarray(kinds.str.strip().str.casefold() == MASS, bool)


@dataclass(frozen=True, eq=False)
class LarvaResult:
    """A larva's numbers in the colour of one ``role``, in pixels.

    With a ``stretch``, only the metastases on that part of the body count.
    """

    specimen: Larva
    settings: FishSettings
    role: str = FLUORESCENCE
    imaging: Imaging | None = None
    stretch: Seen | None = None

    @cached_property
    def template(self) -> Template:
        """The template of the settings."""
        return template_of(self.settings)

    @cached_property
    def registration(self) -> Registration | None:
        """The mapping onto that template, if the larva has been placed."""
        return self.specimen.registration(self.template)

    @property
    def colour(self) -> Colour | None:
        """What was surveyed, unless its points are the first detector's."""
        return (self.specimen.colours or {}).get(self.role)

    @property
    def is_counted(self) -> bool:
        """Whether foci have been sought, so that having none means something."""
        if self.colour is not None:
            return self.colour.survey is not None and bool(self.specimen.outlined)
        sought = self.specimen.searched_at or is_corrected(self.specimen.points)
        return bool(sought) and self.registration is not None

    @property
    def verdict(self) -> str:
        """The state of the registration. A cut tail is no doubt, since what was seen is known."""
        if self.registration is None:
            return NO_LANDMARKS
        larva = self.specimen
        if larva.state == "reviewed" or (larva.landmarks and not larva.unchecked):
            return CHECKED
        allowed = {TAIL_CUT} if self.specimen.colours else set()
        return DOUBTFUL if set(self.registration.reasons) - allowed else FINE

    @property
    def left_out(self) -> str:
        """Why the larva is not pooled, or nothing if it is."""
        if self.verdict == NO_LANDMARKS:
            return NO_LANDMARKS
        if self.colour is not None and self.colour.survey is None:
            return BLANK
        if not self.is_counted:
            return NO_FOCI_SOUGHT if FLUORESCENCE in self.specimen.files else NO_FLUORESCENCE
        return DOUBTFUL if self.verdict == DOUBTFUL else ""

    @property
    def doubts(self) -> str:
        """What the automatic registration was unsure of."""
        return " ".join(self.registration.reasons) if self.registration else ""

    @cached_property
    def seen(self) -> Seen:
        """The stretch of its body that is in the frame."""
        return seen_of(self.registration) if self.registration else Seen()

    @cached_property
    def points(self) -> pd.DataFrame:
        """All its objects, each with its place on the template."""
        if self.colour is None:
            points = self.specimen.counted(self.settings.sensitivity)
        else:
            points = self.specimen.points
            points = points[points.reindex(columns=["role"])["role"] == self.role]
        points = points.reindex(columns=list(dict.fromkeys([*points, *MEASURED])))
        points = points.astype(dict.fromkeys(MEASURED, float))
        points["kind"] = np.where(is_mass(points), MASS, FOCUS)
        points["volume_um3"] = points["voxels"] * self.voxel_um3
        if self.registration is None:
            unknown = dict.fromkeys(["template_y", "template_x", "injection_distance"], np.nan)
            return points.assign(region="", in_injection_region=False, metastasis=False, **unknown)
        yx, template = self.registration.to_template(points), self.registration.template
        regions = template.region_of(yx)
        if self.colour is not None:
            regions[in_yolk_extension(template, yx)] = "yolk"
        injected = self._is_injected(template, yx)
        return points.assign(
            template_y=yx[:, 0],
            template_x=yx[:, 1],
            region=regions.astype(str),
            injection_distance=np.hypot(*(yx - injection_site(self.settings)).T),
            in_injection_region=injected,
            metastasis=(points["kind"] == FOCUS) & (self._counts_anywhere | ~injected),
        )

    def would_be_metastases(self, yx: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Tell at which places of the image a focus would count as a metastasis."""
        if (fit := self.registration) is None or self._counts_anywhere:
            return np.full(len(yx), fit is not None)
        return ~self._is_injected(fit.template, fit.to_template(yx))

    @property
    def _counts_anywhere(self) -> bool:
        # The first detector's foci were counted wherever they lay, and an upgrade changes no count.
        return self.settings.count_injection_region or self.colour is None

    def _is_injected(self, template: Template, yx: NDArray[np.float64]) -> NDArray[np.bool_]:
        site = injection_region(self.settings)
        injected = in_site(template, site, yx) if site else np.zeros(len(yx), dtype=bool)
        if self.colour is not None and site == "yolk":
            injected |= in_yolk_extension(template, yx)
        return injected

    @cached_property
    def all_foci(self) -> pd.DataFrame:
        """Every object but the mass."""
        return self.points[self.points["kind"] == FOCUS]

    @cached_property
    def foci(self) -> pd.DataFrame:
        """The metastases."""
        foci = self.points[self.points["metastasis"]]
        if self.stretch is None:
            return foci
        return foci[
            self.stretch.holds(self.template, foci[["template_y", "template_x"]].to_numpy())
        ]

    @cached_property
    def mass(self) -> pd.DataFrame:
        """The injected mass, which has no row if there is none."""
        return self.points[self.points["kind"] == MASS]

    @property
    def voxel_um3(self) -> float:
        """The volume of a voxel, which is NaN unless this is a stack with known sizes."""
        size, colour, typed = self.specimen.pixel_size_nm, self.colour, self.settings.z_step_um
        if size is None or colour is None or not colour.is_stack:
            return np.nan
        step = colour.z_step_nm / NM_PER_UNIT["um"] if colour.z_step_nm else typed or np.nan
        return (size / NM_PER_UNIT["um"]) ** 2 * step

    def total(self, column: str) -> float:
        """Sum over all its objects. The first detector did not outline a whole tumour."""
        return float(self.points[column].sum()) if self.colour else np.nan

    @cached_property
    def spread(self) -> Spread:
        """How far apart the metastases lie in the image."""
        return measure_spread(self.foci.fillna({"intensity": 0}))

    @cached_property
    def spread_on_template(self) -> Spread:
        """The same on the template, which compares between magnifications."""
        foci = self.foci.fillna({"intensity": 0})
        return measure_spread(foci.assign(y=foci["template_y"], x=foci["template_x"]))


def sorts_of(points: pd.DataFrame) -> NDArray[np.str_]:
    """Tell of each object whether it is the ``MASS``, a ``METASTASIS`` or another ``FOCUS``."""
    return np.where(points["metastasis"].astype(bool), METASTASIS, points["kind"]).astype(str)


def results_of(
    larva: Larva, settings: FishSettings, imagings: Mapping[str, Imaging] | None = None
) -> list[LarvaResult]:
    """Return a larva's numbers in each of its colours. There is one result at the least."""
    roles = larva.colours or [FLUORESCENCE]
    return [LarvaResult(larva, settings, role, (imagings or {}).get(role)) for role in roles]


def area_text(pixels: float, pixel_size_nm: float | None) -> str:
    """Say an area in µm², or else in pixels."""
    if pixel_size_nm is None:
        return f"{pixels:,.0f} px²"
    return f"{pixels * (pixel_size_nm / NM_PER_UNIT['um']) ** 2:,.0f} µm²"


def region_names(template: Template) -> list[str]:
    """List every region that a point can be in, so that the counts add up to the total."""
    unnamed = [] if template is default_template() else [UNNAMED]
    return list(dict.fromkeys([*template.regions, *unnamed, OUTSIDE]))


def injection_site(settings: FishSettings) -> NDArray[np.float64]:
    """Return the middle of the injection region on the template. It is NaN if there is none."""
    if (name := injection_region(settings)) is None:
        return np.full(2, np.nan)
    return site_centre(template_of(settings), name)
