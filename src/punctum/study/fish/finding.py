"""Which larvae an image of a study holds, and in which of its channels their bodies show."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.fish.registration import TAIL_CUT, find_larvae
from punctum.fish.settings import DETECTOR_VERSION, FishSettings
from punctum.store.batch import Images
from punctum.store.selection import changed_inputs
from punctum.store.specimen import StudySettings
from punctum.study.fish.channels import BRIGHTFIELD, LIT, lightness
from punctum.study.fish.colours import OTHER_HUES, stacks_of
from punctum.study.fish.dishes import same_larva
from punctum.study.fish.larva import BodyChannel, Landmarks, Larva

NO_LARVA = (
    "No larva was found in the brightfield image. If it shows one, press Click afresh. If the body "
    "is in another channel, name that as the brightfield channel (--brightfield)."
)


@dataclass(frozen=True)
class Bodies:
    """The larvae of one channel, in reading order."""

    larvae: list[Landmarks]
    channel: BodyChannel


def find_bodies(images: Images, settings: FishSettings) -> Bodies | None:
    """Find the larvae in the brightfield or else in whichever channel shows the most of them."""
    is_lit = BRIGHTFIELD in images and lightness(images[BRIGHTFIELD]) >= LIT
    roles = (
        [BRIGHTFIELD] if is_lit or (BRIGHTFIELD in images and settings.brightfield) else [*images]
    )
    found = {role: larvae for role in roles if (larvae := _found_in(images[role]))}
    if not found and BRIGHTFIELD in images:
        raise InputError(NO_LARVA)
    if not found:
        return None
    trusted = {r: sum(set(one.reasons) <= {TAIL_CUT} for one in found[r]) for r in found}
    role = max(found, key=lambda r: (trusted[r], len(found[r])))
    rivals = [other for other in found if other != role and trusted[other]]
    colours = stacks_of(images)
    # Of several colours, the only one that shows the body is there for that, and is no tumour.
    is_marker = not rivals and role in colours and len(colours) > 1
    unmeasured = BRIGHTFIELD if is_lit else settings.brightfield or "unmeasured channel"
    name = colours[role].name if role in colours else unmeasured
    return Bodies(found[role], BodyChannel(role, name, is_marker and not settings.fluorescence))


def body_image(larva: Larva, images: Images) -> NDArray[Any] | None:
    """Return the plane that shows a larva's body."""
    roles = [larva.body_channel.role] if larva.body_channel else []
    return next(
        (images[r] for r in (*roles, BRIGHTFIELD, OTHER_HUES, *images) if r in images), None
    )


def stays_put(larva: Larva, settings: StudySettings) -> bool:
    """Say whether a larva that was found before need not be sought again."""
    if larva.pointed_out:
        return True
    if not larva.number or larva.detected is None:
        return False
    is_current = larva.detected.version in (0, DETECTOR_VERSION)
    return is_current and not {"image", "channels"} & set(changed_inputs(larva, settings))


def place_among(larva: Larva, larvae: list[Landmarks]) -> int:
    """Return which of the larvae now found is this one, so that its hand work stays with it."""
    by_place = {str(place): landmarks for place, landmarks in enumerate(larvae)}
    same = larva.found_landmarks and same_larva(larva.found_landmarks, by_place)
    if not same and larva.number:
        raise InputError("It is no longer found where it was. Press Click afresh, or Remove larva.")
    return int(same or 0)


def _found_in(image: NDArray[Any]) -> list[Landmarks]:
    return [Landmarks.of(larva) for larva in find_larvae(image)]
