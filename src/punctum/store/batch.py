"""Detection in the specimens of a study, whatever its kind."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Generic

import pandas as pd
from numpy.typing import NDArray

from punctum.base.progress import Progress, no_progress
from punctum.spatial.corrections import merge_detection
from punctum.store.cache import keep_files, keep_thumbnail, kept_file
from punctum.store.findings import Problem, problem_of
from punctum.store.keys import key_of
from punctum.store.record import Record
from punctum.store.selection import changed_inputs, detection_problem, file_problem, is_detectable
from punctum.store.sharing import another_in, numbered
from punctum.store.specimen import Detected, S, Specimen, StudySettings
from punctum.store.study import Study
from punctum.store.workers import ALL_CORES, Workers, run_tasks

Images = dict[str, NDArray[Any]]
"""A specimen's pixels, by role."""

# The record lists every specimen, so writing it after each of n images would take n² time.
SAVE_INTERVAL_S = 1.0
EARLIER_DETECTOR = (
    "The study's other points are from an earlier version of the detector, and two versions are "
    "never mixed. Press Detect again in the Study panel, or give --detect-again. Hand work is kept."
)


@dataclass(frozen=True)
class Detection:
    """What was found in one specimen.

    A candidate within ``radius`` of a corrected point is that point, and ``candidates`` is None
    where no points were sought. ``fields`` are the specimen's other fields that were found, and
    ``thumbnail`` is a JPEG that is kept for the report. ``kept`` are other files for the
    study's cache, by name.
    """

    candidates: pd.DataFrame | None
    radius: float
    fields: dict[str, Any] = field(default_factory=dict)
    thumbnail: bytes = b""
    kept: dict[str, bytes] = field(default_factory=dict)
    number: int = 0
    """If the image turns out to hold several specimens, which of them this is."""
    others: tuple["Detection", ...] = ()
    """What was found in the rest of those."""


@dataclass(frozen=True)
class Detector(Generic[S]):
    """How one kind of study reads a specimen's pixels, and finds its points in them.

    Raise ``version`` whenever the same inputs may give other points.
    """

    version: int
    read: Callable[[S, StudySettings], Images]
    find: Callable[[S, Images, StudySettings, Progress], Detection]
    settle: Callable[[Study[S], Progress, Workers], list[Problem]] = lambda *_: []
    """The step that needs all specimens to have been looked at, such as their one threshold."""

    def read_and_find(self, specimen: S, settings: StudySettings) -> Detection:
        """Do a batch's work on one specimen."""
        return self.find(specimen, self.read(specimen, settings), settings, no_progress)

    def is_earlier(self, specimen: S) -> bool:
        """Say whether a specimen that counts has points from another version."""
        version = (
            specimen.detected.version if specimen.detected and not specimen.imported_points else 0
        )
        return specimen.state != "excluded" and version not in (0, self.version)

    def applied(self, found: Detection, searched: S, settings: StudySettings, now: S) -> list[S]:
        """Put what was found in ``searched`` into that specimen as it now is, with later edits.

        Any further specimens that were found in its image follow it.
        """
        first = self._filled(found, searched, settings, now)
        if now.number or not found.number:
            return [first]
        new = ((other, another_in(now, other.number)) for other in found.others)
        rest = [self._filled(other, blank, settings, blank) for other, blank in new]
        return [numbered(first, found.number), *rest]

    def _filled(self, found: Detection, searched: S, settings: StudySettings, now: S) -> S:
        version = 0 if found.candidates is None else self.version
        detected = Detected(version, replace(searched, **found.fields).input_keys(settings))
        unedited = (name for name in found.fields if getattr(now, name) == getattr(searched, name))
        after = replace(now, detected=detected, **{name: found.fields[name] for name in unedited})
        if found.candidates is not None:
            after = after.with_points(merge_detection(now.points, found.candidates, found.radius))
        return _with_review(now, after, settings.get("sensitivity", 0.0))


@dataclass(frozen=True)
class BatchResult:
    """What became of each specimen in a batch.

    Attributes
    ----------
    done
        The names that were detected now.
    skipped
        Those that needed no work.
    problems
        Each has the ``name`` of one that failed, and a ``message`` with the cause.
    """

    done: tuple[str, ...]
    skipped: tuple[str, ...]
    problems: tuple[Problem, ...]


def detect_all(
    study: Study[S],
    detector: Detector[S],
    progress: Progress = no_progress,
    *,
    workers: Workers = ALL_CORES,
    again: bool = False,
) -> BatchResult:
    """Detect wherever that is still to do. Hand work is kept, even if it is done meanwhile.

    Cancelling keeps the finished work.

    Parameters
    ----------
    study
        The study, which is saved as the work goes on.
    detector
        That of the study's kind, such as ``punctum.study.gold.DETECTOR``.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.
    workers
        A ``punctum.store.workers.Workers``, with a number of ``cores`` or a dask ``scheduler``. By
        default all cores work.
    again
        Also replace points from an earlier version of the detector, which otherwise stay.

    Returns
    -------
    BatchResult
        What was done. A specimen that fails is among its ``problems``, and the others go on.
    """
    study.follow()
    settings, specimens = study.settings, study.specimens
    due, problems = _plan(specimens, detector, settings, again)
    unfinished = due.keys() | {problem.name for problem in problems}
    done: list[str] = []
    unsaved: dict[str, Callable[[S], list[S]]] = {}

    def apply(found: Detection, searched: S, now: S) -> list[S]:
        try:
            filled = detector.applied(found, searched, settings, now)
        except ValueError as error:
            problems.append(problem_of(searched.name, error))
            return [now]
        done.append(searched.name)
        return filled

    def save() -> None:
        changes = dict(unsaved)
        unsaved.clear()
        study.split_all(changes)

    outcomes = run_tasks(
        detector.read_and_find,
        list(due),
        lambda name: (due[name], settings),
        workers=workers,
        progress=progress,
        verb="Detecting in",
    )
    saved_at = time.monotonic()
    try:
        for outcome in outcomes:
            searched = due[outcome.name]
            if outcome.error is not None:
                problems.append(problem_of(searched.name, outcome.error))
                cause = problems[-1].message.encode()
                keep_files(study.folder, {_failure_file(searched, settings): cause})
                continue
            keep_thumbnail(study.folder, searched, outcome.value.thumbnail)
            keep_files(study.folder, outcome.value.kept)
            unsaved[searched.id] = partial(apply, outcome.value, searched)
            if time.monotonic() - saved_at > SAVE_INTERVAL_S:
                save()
                saved_at = time.monotonic()
    finally:
        save()
    problems += detector.settle(study, progress, workers)
    skipped = tuple(specimen.name for specimen in specimens if specimen.name not in unfinished)
    return BatchResult(tuple(done), skipped, tuple(problems))


def last_failures(study_folder: Path, record: Record[S]) -> list[Problem]:
    """Say why detection failed, for the specimens that it has tried as they now are."""
    due = (s for s in record.specimens if detection_problem(s, record.settings))
    causes = {s.name: kept_file(study_folder, _failure_file(s, record.settings)) for s in due}
    return [Problem(name, cause.decode()) for name, cause in causes.items() if cause]


def _failure_file(specimen: Specimen, settings: StudySettings) -> str:
    return f"{key_of(specimen.key(), settings)}.failed"


def _plan(
    specimens: Iterable[S], detector: Detector[S], settings: StudySettings, again: bool
) -> tuple[dict[str, S], list[Problem]]:
    """Return the specimens that need detection, and why others cannot have it."""
    due, earlier, problems = {}, {}, []
    for specimen in specimens:
        if specimen.state == "excluded":
            continue
        # A detection with the present version was asked for, so an interrupted one goes on.
        again |= specimen.detected is not None and specimen.detected.version == detector.version
        if problem := file_problem(specimen):
            problems.append(problem)
            continue
        try:
            if is_detectable(specimen) and changed_inputs(specimen, settings):
                due[specimen.name] = specimen
            elif detector.is_earlier(specimen):
                earlier[specimen.name] = specimen
        except ValueError as error:
            problems.append(problem_of(specimen.name, error))
    if again or not earlier:
        return due | earlier, problems
    problems += [
        problem_of(s.name, EARLIER_DETECTOR) for s in due.values() if not s.imported_points
    ]
    return {name: specimen for name, specimen in due.items() if specimen.imported_points}, problems


def _with_review(before: S, after: S, sensitivity: float) -> S:
    """A review holds for the points that were reviewed, and returns with them."""
    if before.state == "new":
        return replace(after, state="detected")
    if before.state == "detected" and before.reviewed_with == after.detected:
        return replace(after, state="reviewed", reviewed_with=None)
    if before.state == "reviewed":
        old, new = (set(specimen.counted(sensitivity)["id"]) for specimen in (before, after))
        if old != new:
            return replace(after, state="detected", reviewed_with=before.detected)
    return after
