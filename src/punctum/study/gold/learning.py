"""Learning from a study's corrections."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.gold import detection
from punctum.gold.compartments import NO_OUTLINE
from punctum.gold.settings import GoldSettings
from punctum.gold.sizes import sizes_text
from punctum.spatial.corrections import counted, merge_detection
from punctum.store.findings import listed, problem_lines
from punctum.store.study import Study
from punctum.store.workers import ALL_CORES, Workers
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.outlines import compartments_of
from punctum.study.gold.settling import searched_images, settle, with_spots
from punctum.study.gold.standard import LESSONS, KeptLesson, as_setting, kept_lessons

NOTHING_SEARCHED = (
    "There is nothing to learn from: no image has been searched by this version of the detector "
    "with the present settings. Detect first."
)


@dataclass(frozen=True, eq=False)
class Preview:
    """A lesson, and the ``changes`` that it would make in the images that are not reviewed.

    They have a row for each particle that is ``gained``, ``lost`` or ``reclassified``, with the
    columns ``image``, ``y``, ``x`` and ``change``.
    """

    kept: KeptLesson
    changes: pd.DataFrame

    def sentence(self, blind: bool = False) -> str:
        """Say what was learnt from, and what it changes."""
        lesson, tally = self.kept.lesson, self.changes["change"].value_counts()
        source = f"Learnt from {lesson.accepted:,} accepted and {lesson.rejected:,} rejected spots."
        if self.changes.empty:
            return f"{source} No count changes in the images that are not reviewed."
        what = ", ".join(f"{count:,} {change}" for change, count in tally.sort_index().items())
        names = list(self.changes["image"].unique())
        which = "" if blind else f" ({listed(names)})"
        return f"{source} Particles in {count_of(len(names), 'image')}: {what}{which}."


def learn(
    study: Study[Micrograph], progress: Progress = no_progress, workers: Workers = ALL_CORES
) -> Preview:
    """Learn from all corrections and reviews. Nothing changes until `apply_lesson`."""
    return _preview(study, None, progress, workers)


def borrow(
    study: Study[Micrograph],
    other: Study[Micrograph],
    progress: Progress = no_progress,
    workers: Workers = ALL_CORES,
) -> Preview:
    """Like `learn`, for the lesson that another study has learnt."""
    return _preview(study, lesson_from(other, study), progress, workers)


def lesson_from(other: Study[Micrograph], study: Study[Micrograph]) -> KeptLesson:
    """Return another study's lesson, if it suits this one."""
    lessons = kept_lessons(other.settings)
    if not lessons:
        raise InputError(f"The study in {other.folder} has not learnt from corrections.")
    if not lessons[-1].fits(study.settings):
        raise InputError(
            f"The study in {other.folder} learnt about gold of {lessons[-1].sizes}, with version "
            f"{lessons[-1].version} of the detector. It suits no other sizes or version."
        )
    return lessons[-1]


def keep_lesson(study: Study[Micrograph], kept: KeptLesson) -> None:
    """Make a lesson the study's, for all that is scored from now on."""
    if not kept.fits(study.settings):
        raise InputError("The sizes have changed since this was learnt. Learn again.")
    lessons = kept_lessons(study.settings)
    if lessons[-1:] != [kept]:
        _set_lessons(study, [*lessons, kept])


def apply_lesson(study: Study[Micrograph], preview: Preview, workers: Workers = ALL_CORES) -> None:
    """Keep a lesson, and score by it every image that is not reviewed."""
    keep_lesson(study, preview.kept)
    _settle(study, workers)


def undo_lesson(study: Study[Micrograph], workers: Workers = ALL_CORES) -> None:
    """Go back to how the images that are not reviewed were scored before the latest lesson."""
    study.follow()
    if not (lessons := kept_lessons(study.settings)):
        raise InputError("Nothing has been learnt from corrections, so there is nothing to undo.")
    _set_lessons(study, lessons[:-1])
    _settle(study, workers)


def _set_lessons(study: Study[Micrograph], lessons: list[KeptLesson]) -> None:
    setting = {LESSONS: as_setting(lessons)}
    study.change(lambda record: replace(record, settings=record.settings | setting))


def _settle(study: Study[Micrograph], workers: Workers) -> None:
    if problems := settle(study, no_progress, workers):
        raise InputError("\n".join(problem_lines(problems)))


def _preview(
    study: Study[Micrograph], kept: KeptLesson | None, progress: Progress, workers: Workers
) -> Preview:
    study.follow()
    gold = GoldSettings.from_dict(study.settings)
    pool = [specimen.in_memory() for specimen in searched_images(study)]
    if not pool:
        raise InputError(NOTHING_SEARCHED)
    searched, problems = with_spots(study, pool, part_of(progress, 0, 0.5), workers)
    if problems:
        raise InputError("\n".join(problem_lines(problems)))
    looks = detection.learn_looks([spots for _, spots in searched])
    if kept is None:
        answered = [(spots, _answers(specimen, gold)) for specimen, spots in searched]
        kept = KeptLesson(detection.learn_lesson(answered, looks), sizes_text(gold.diameter))
    changes = [pd.DataFrame(columns=["image", "y", "x", "change"])]
    for done, (specimen, spots) in enumerate(searched):
        progress((1 + done / len(searched)) / 2, "Seeing what would change")
        if specimen.state != "reviewed":
            candidates = detection.judge(spots, looks, kept.lesson)
            points = merge_detection(specimen.points, candidates, spots.sizes[0].low / 2)
            after = counted(points, specimen.sensitivity_or(gold.sensitivity))
            changed = _changes(specimen.counted(gold.sensitivity), after)
            owners = compartments_of(specimen, gold).owners(specimen.onto_frame(changed))
            changes.append(changed[owners != NO_OUTLINE].assign(image=specimen.name))
    return Preview(kept, pd.concat(changes, ignore_index=True))


def _answers(specimen: Micrograph, settings: GoldSettings) -> pd.DataFrame:
    """Return the points that the user judged. A review vouches for all that lie in the region."""
    points = specimen.points.reindex(columns=["id", "y", "x", "source", "diameter_px"])
    is_gold = points["id"].isin(specimen.counted(settings.sensitivity)["id"])
    is_judged = points["source"] != "detected"
    if specimen.state == "reviewed":
        owners = compartments_of(specimen, settings).owners(specimen.onto_frame(points))
        is_judged |= owners != NO_OUTLINE
    # Taking back a point of one's own says nothing about what the detector found there.
    is_judged &= is_gold | specimen.points["detected_y"].notna()
    sizes = pd.to_numeric(points["diameter_px"], errors="coerce")
    return points.assign(is_gold=is_gold, diameter_px=sizes)[is_judged]


def _changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Return the detected particles that differ. One that stays keeps its id."""
    old, new = (t[t["source"] == "detected"].set_index("id") for t in (before, after))
    both = new[new.index.isin(old.index)]
    is_other = ~np.isclose(both["diameter_px"], old.loc[both.index, "diameter_px"])
    parts = {
        "gained": new.drop(both.index),
        "lost": old.drop(both.index),
        "reclassified": both[is_other],
    }
    return pd.concat(part[["y", "x"]].assign(change=change) for change, part in parts.items())
