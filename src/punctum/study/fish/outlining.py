"""The second step of detection: each larva's objects, under the study's thresholds and its edits.

They are the rows of its point table, whose ``outline`` holds each object's pixels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from punctum.base.progress import Progress
from punctum.fish.foci.edits import apply_edits
from punctum.fish.foci.measuring import Measured, measure
from punctum.fish.foci.outlines import Outline
from punctum.fish.foci.pixels import Pixels
from punctum.fish.foci.segmentation import segment
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import Threshold
from punctum.fish.settings import FishSettings
from punctum.spatial.corrections import score_threshold
from punctum.store.findings import Problem, problem_of
from punctum.store.keys import key_of
from punctum.store.selection import select
from punctum.store.study import Study
from punctum.store.workers import Workers, run_tasks
from punctum.study.fish.colours import Stack, read_stacks
from punctum.study.fish.dishes import with_neighbours
from punctum.study.fish.larva import Larva
from punctum.study.fish.template import injection_region, template_of
from punctum.study.fish.thresholds import Imaging, imagings_of

COLUMNS = [*Measured._fields, "id", "role", "kind", "source", "score", "threshold", "outline"]


@dataclass(frozen=True)
class Objects:
    """What counts in one colour, and the near misses beside it."""

    counted: tuple[Outline, ...]
    near_misses: tuple[Outline, ...]


def signals_of(
    larva: Larva, stacks: Mapping[str, Stack], settings: FishSettings
) -> dict[str, Signal]:
    """Cut a larva out of each colour that was surveyed."""
    registration = larva.registration(template_of(settings))
    surveyed = [role for role, colour in (larva.colours or {}).items() if colour.survey]
    if registration is None:
        return {}
    near = [neighbour.on() for neighbour in larva.neighbours]
    return {
        role: Signal.of(stacks[role].pixels, registration, near)
        for role in surveyed
        if role in stacks
    }


def objects_of(
    larva: Larva, role: str, signal: Signal, threshold: Threshold, settings: FishSettings
) -> Objects:
    """Outline one colour, and replay the user's edits."""
    survey = (larva.colours or {})[role].survey
    found = segment(signal, threshold, survey.spots if survey else (), injection_region(settings))
    least = score_threshold(larva.sensitivity_or(settings.sensitivity))
    edits = (larva.edits or {}).get(role, ())
    counted = apply_edits(signal, [one for one in found if one.counts(least)], edits)
    edited = Pixels.union(part for edit in edits for part in edit.parts)
    missed = (one for one in found if not one.counts(least) and not one.pixels & edited)
    return Objects(counted, tuple(missed))


def outlines_in(points: pd.DataFrame) -> tuple[Outline, ...]:
    """Return the objects of a point table. The first detector's points have no pixels."""
    return tuple(
        Outline(Pixels.from_text(row.outline), (round(row.y), round(row.x)), row.kind)
        for row in (points.itertuples() if "outline" in points else ())
    )


def outline_key(larva: Larva, imagings: Mapping[str, Imaging], settings: FishSettings) -> str:
    """Return the key of all that a larva's objects are made from."""
    thresholds = {role: imaging.threshold for role, imaging in imagings.items()}
    sensitivity, landmarks = (
        larva.sensitivity_or(settings.sensitivity),
        (larva.placed, *larva.neighbours),
    )
    return key_of(larva.detected, landmarks, thresholds, repr(larva.edits), sensitivity)


def is_due(larva: Larva, imagings: Mapping[str, Imaging], settings: FishSettings) -> bool:
    """Say whether a larva's objects are not those that its thresholds and edits give."""
    return bool(larva.colours) and larva.outlined != outline_key(larva, imagings, settings)


def outlined(
    larva: Larva,
    imagings: Mapping[str, Imaging],
    settings: FishSettings,
    signals: Mapping[str, Signal] | None = None,
) -> Larva:
    """Return a larva with its objects up to date. Without ``signals``, its files are read."""
    if signals is None:
        signals = signals_of(larva, read_stacks(larva.image_paths, settings, False), settings)
    rows: list[tuple[object, ...]] = []
    beside = {}
    for role, imaging in imagings.items():
        level = imaging.threshold.level
        found = objects_of(larva, role, signals[role], imaging.threshold, settings)
        objects, beside[role] = found.counted, sum(one.is_beside for one in found.near_misses)
        for one, measured in zip(objects, measure(signals[role], objects, level), strict=True):
            about = role, one.kind, one.source, one.score, level, one.pixels.text()
            rows.append((*measured, len(rows) + 1, *about))
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"id": int, "voxels": float})
    key = outline_key(larva, imagings, settings)
    return replace(larva.with_points(table), outlined=key, beside=beside)


def outline_all(study: Study[Larva], progress: Progress, workers: Workers) -> list[Problem]:
    """Bring the stored objects of a study's larvae up to date."""
    study.change(with_neighbours)
    settings, larvae = FishSettings.from_dict(study.settings), select(study.record).specimens
    imagings = imagings_of(larvae, settings)
    done, problems = outlined_all(larvae, imagings, settings, progress, workers)
    changed = (new for new in done if new is not study.record.by_name.get(new.name))
    study.edit_all({new.id: partial(with_objects_of, new) for new in changed})
    return problems


def outlined_all(
    larvae: Sequence[Larva],
    imagings: Mapping[str, Mapping[str, Imaging]],
    settings: FishSettings,
    progress: Progress,
    workers: Workers,
) -> tuple[list[Larva], list[Problem]]:
    """Return the larvae with their objects up to date, and why any others cannot be."""
    done = {larva.name: larva for larva in larvae}
    due = [larva.name for larva in larvae if is_due(larva, imagings[larva.id], settings)]
    outcomes = run_tasks(
        outlined,
        due,
        lambda name: (done[name], imagings[done[name].id], settings),
        workers=workers,
        progress=progress,
        verb="Outlining",
    )
    problems = []
    for outcome in outcomes:
        if outcome.error is None:
            done[outcome.name] = outcome.value
        else:
            problems.append(problem_of(done.pop(outcome.name).name, outcome.error))
    return list(done.values()), problems


def with_objects_of(new: Larva, now: Larva) -> Larva:
    """Store objects with their key, which tells if the larva was edited while they were made."""
    if now.outlined == new.outlined or now.detected != new.detected:
        return now
    return replace(now, point_table=new.point_table, outlined=new.outlined, beside=new.beside)
