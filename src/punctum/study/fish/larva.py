"""A larva's record in a study."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from punctum.fish.foci.edits import Edit
from punctum.fish.foci.threshold import Survey
from punctum.fish.registration import Registration
from punctum.fish.settings import FishSettings
from punctum.fish.sites import at_its_age, site_outline
from punctum.fish.template import Template, default_template
from punctum.store.specimen import Specimen, StudySettings, Vertices
from punctum.study.fish.template import injection_region, template_of

FAR = 0.06
"""In body lengths."""
PROBES_YX = ((100, 0), (140, 120), (100, 250), (100, 500))
"""The snout, yolk, trunk and tail of the built-in template."""


@dataclass(frozen=True)
class Landmarks:
    """A `Registration` as it is stored, which holds for any template."""

    landmarks: dict[str, tuple[float, float]]
    belly_side: int
    back: tuple[float, ...]
    belly: tuple[float, ...]
    reasons: tuple[str, ...] = ()
    image_shape: tuple[int, int] | None = None

    def __hash__(self) -> int:
        return hash((*self.landmarks.values(), self.belly_side))

    @classmethod
    def of(cls, registration: Registration) -> Self:
        """Take what is stored of a registration."""
        return cls(**{name: getattr(registration, name) for name in cls.__dataclass_fields__})

    def on(self, template: Template | None = None) -> Registration:
        """Return the mapping onto a template."""
        return Registration.from_dict(asdict(self), template)


@dataclass(frozen=True)
class Colour:
    """One fluorescence channel of a larva. It has no ``survey`` if its image is blank."""

    name: str
    survey: Survey | None
    is_stack: bool = False
    z_step_nm: float | None = None


@dataclass(frozen=True)
class BodyChannel:
    """The channel in which a larva was found. A ``marker`` is a colour that is not measured."""

    role: str
    name: str
    is_marker: bool = False


@dataclass(frozen=True)
class Larva(Specimen):
    """``landmarks`` are the user's, apart from those found, so that detection cannot touch them."""

    HAND_WORK: ClassVar = (*Specimen.HAND_WORK, "landmarks", "edits", "pointed_out", "unchecked")
    FOUND: ClassVar = (
        "found_landmarks",
        "searched_at",
        "colours",
        "outlined",
        "beside",
        "body_channel",
        "neighbours",
    )

    found_landmarks: Landmarks | None = None
    landmarks: Landmarks | None = None
    searched_at: Vertices | None = None
    """Where the larva lay when its foci were sought."""
    colours: dict[str, Colour] | None = None
    """What was surveyed, by role. A larva of the first detector has none, and only points."""
    edits: dict[str, tuple[Edit, ...]] | None = None
    """The user's changes to each colour's objects."""
    outlined: str = ""
    """The key of the thresholds and edits that made the objects in its point table."""
    beside: dict[str, int] | None = None
    """How many objects of each colour lie beside it, and so do not count."""

    body_channel: BodyChannel | None = None
    neighbours: tuple[Landmarks, ...] = ()
    """The other larvae of its image that lie close to it."""
    pointed_out: bool | None = None
    """Whether a user added it, so that detection would not find it again."""
    unchecked: bool | None = None
    """Whether the user moved its landmarks while it was doubtful, and has not accepted it."""

    @property
    def placed(self) -> Landmarks | None:
        """The user's landmarks, or else those found."""
        return self.landmarks or self.found_landmarks

    def with_landmarks(self, registration: Registration | None, checked: bool = True) -> Self:
        """Return it with the user's landmarks or, with None, those that were found."""
        landmarks = Landmarks.of(registration) if registration else None
        return replace(
            self, landmarks=landmarks, unchecked=True if landmarks and not checked else None
        )

    def with_edits(self, role: str, more: Iterable[Edit]) -> Self:
        """Return it with further changes to the objects of a colour."""
        edits = self.edits or {}
        return replace(self, edits=edits | {role: (*edits.get(role, ()), *more)})

    def registration(self, template: Template | None = None) -> Registration | None:
        """Return the user's registration, or else the automatic one, or else None."""
        if (landmarks := self.placed) is None:
            return None
        # The first detector's foci keep the regions in which they were counted.
        return at_its_age(landmarks.on(template)) if self.colours else landmarks.on(template)

    @property
    def has_moved(self) -> bool:
        """Whether it has been placed since its foci were sought, or far from where they were."""
        if self.landmarks is None and self.searched_at is None:
            return False
        registration = self.registration()
        if registration is None or self.searched_at is None:
            return "fluorescence" in self.files
        shifts = np.hypot(*(whereabouts(registration) - self.searched_at).T)
        return bool(shifts.max() > FAR * registration.length)

    def detection_inputs(self, settings: StudySettings) -> dict[str, object]:
        """Return the injection region, the channels, and whether the landmarks have moved far."""
        fish = FishSettings.from_dict(settings)
        return {
            "injection region": (injection_region(fish), _own_site(fish)),
            "channels": (fish.brightfield, fish.fluorescence),
            "landmarks": self.has_moved,
        }

    @classmethod
    def from_format_1(cls, details: dict[str, Any], settings: StudySettings) -> dict[str, Any]:
        """Return the landmarks."""
        names = {
            "found_landmarks": "registration",
            "landmarks": "by_hand",
            "searched_at": "searched",
        }
        return {name: details.get(old) for name, old in names.items()}

    def format_1_inputs(self, details: dict[str, Any], settings: StudySettings) -> Iterable[Any]:
        """Yield the inputs after each edit of the landmarks, which format 1 counted."""
        fish = FishSettings.from_dict(settings)
        if not self.has_moved:
            for edits in range(details.get("remapped", 0) + 1):
                yield _site(fish), (fish.brightfield, fish.fluorescence), edits


def whereabouts(registration: Registration) -> NDArray[np.float64]:
    """Return a few places along a larva, in its image."""
    return registration.with_template(default_template()).to_image(PROBES_YX)


def _site(settings: FishSettings) -> list[list[float]] | None:
    template, region = template_of(settings), injection_region(settings)
    return template.to_body(site_outline(template, region)).round(4).tolist() if region else None


def _own_site(settings: FishSettings) -> list[list[float]] | None:
    """A built-in region goes by its name, so that a release that redraws it changes no count."""
    return _site(settings) if settings.template or settings.regions else None
