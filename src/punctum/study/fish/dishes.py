"""Larvae that share an image: adding a missed one, removing a false one, and their overlaps."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

import shapely

from punctum.base.errors import InputError
from punctum.fish.foci.signal import MARGIN
from punctum.fish.registration import Registration
from punctum.store.record import Record
from punctum.store.sharing import another_in, numbered, sharing_image
from punctum.store.study import Study, with_added
from punctum.study.fish.larva import Landmarks, Larva

SAME_BODY = 0.7
"""Outlines that have this share of their area in common are of one larva."""


def add_larva(study: Study[Larva], beside: str, registration: Registration) -> Larva:
    """Add a larva that a user pointed out, in the image of the larva named ``beside``."""
    landmarks, names = Landmarks.of(registration), []

    def change(record: Record[Larva]) -> Record[Larva]:
        first = record.by_name[beside]
        others = sharing_image(first, record.specimens)
        if known := same_larva(landmarks, {o.name: o.placed for o in others if o.placed}):
            raise InputError(f"That is {known}, which has been found already.")
        if first.placed is None and not first.number:
            new = first
        else:
            new = another_in(first, max(1, *(other.number for other in others)) + 1)
        new = replace(
            new, found_landmarks=landmarks, pointed_out=True, body_channel=first.body_channel
        )
        names.append(new.name)
        if new.id:
            return record.with_specimens(new if s is first else s for s in record.specimens)
        rest = [numbered(s, 1) if s is first and not s.number else s for s in record.specimens]
        return with_neighbours(with_added(record.with_specimens(rest), [new]))

    study.change(change)
    return study.specimen(names[-1])


def remove_larva(study: Study[Larva], name: str) -> None:
    """Forget something that is no larva. The others of its image keep their numbers."""

    def change(record: Record[Larva]) -> Record[Larva]:
        if len(sharing_image(record.by_name[name], record.specimens)) == 1:
            raise InputError(
                f"{name} is all that its image has. Press Click afresh to place it, or Exclude."
            )
        return with_neighbours(record.with_specimens(s for s in record.specimens if s.name != name))

    study.change(change)


def with_neighbours(record: Record[Larva]) -> Record[Larva]:
    """Tell each larva which others lie close to it. An excluded larva is still in the way."""
    in_image = defaultdict(list)
    for larva in record.specimens:
        if larva.number and larva.placed:
            in_image[larva.image_name].append((larva.id, larva.placed))

    def told(larva: Larva) -> Larva:
        own, others = larva.placed, in_image.get(larva.image_name, [])
        near = tuple(
            place for key, place in others if own and key != larva.id and _near(own, place)
        )
        return larva if near == larva.neighbours else replace(larva, neighbours=near)

    return record.with_specimens(map(told, record.specimens))


def overlap(larva: Larva) -> float:
    """Return the share of a larva's area that other larvae cover."""
    if larva.placed is None or not larva.neighbours:
        return 0.0
    own, others = _body(larva.placed), shapely.union_all([_body(n) for n in larva.neighbours])
    return float(own.intersection(others).area / own.area)


def same_larva(landmarks: Landmarks, others: dict[str, Landmarks]) -> str | None:
    """Return the key of whichever of some outlines is of the same larva."""
    own = _body(landmarks)
    for key, other in others.items():
        if own.intersection(_body(other)).area > SAME_BODY * max(own.area, _body(other).area):
            return key
    return None


def _near(one: Landmarks, other: Landmarks) -> bool:
    length = _body(one).length / 2
    return bool(shapely.dwithin(_body(one), _body(other), MARGIN * length))


@lru_cache(maxsize=4096)
def _body(landmarks: Landmarks) -> shapely.Geometry:
    return shapely.make_valid(shapely.Polygon(landmarks.on().outline))
