"""Detect points in every image of a study, whatever its kind."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from punctum.base.progress import Progress, no_progress
from punctum.spatial.corrections import merge_detection
from punctum.store.disk import SaveError
from punctum.store.entry import Entry, Problem, link_problems
from punctum.store.findings import problem_of
from punctum.store.record import digest
from punctum.store.study import Study
from punctum.store.thumbnails import keep_thumbnail
from punctum.store.workers import ALL_CORES, Outcome, Workers, run_tasks

# The record lists every entry, so writing it after each of n images would take n² time.
RECORD_INTERVAL_S = 1.0


@dataclass(frozen=True)
class Detection:
    """What was found in one entry.

    A candidate within ``radius`` of a corrected point is that point. Candidates are None for
    an image whose points come from a file. ``details`` are added to the
    entry's own, and ``thumbnail`` is a JPEG that is kept for the report.
    """

    candidates: pd.DataFrame | None
    radius: float
    details: dict[str, Any] = field(default_factory=dict)
    thumbnail: bytes = b""


@dataclass(frozen=True)
class Detector:
    """How one kind of study finds its points. Both functions take an entry and the settings.

    ``detect`` runs in another process, and reads ``entry.files`` itself. ``inputs`` returns, ready
    for JSON, all that the result depends on besides those files.
    """

    detect: Callable[[Entry, dict[str, Any]], Detection]
    inputs: Callable[[Entry, dict[str, Any]], Any]

    def stamp(self, entry: Entry, settings: dict[str, Any]) -> str:
        """Return a name for the work that is to be done on an entry."""
        return digest(
            json.dumps([entry.image_contents, self.inputs(entry, settings)], sort_keys=True)
        )


@dataclass(frozen=True)
class BatchResult:
    """The names that were detected now, those that needed no work, and what went wrong."""

    done: tuple[str, ...]
    skipped: tuple[str, ...]
    problems: tuple[Problem, ...]


def detect_all(
    study: Study,
    detector: Detector,
    progress: Progress = no_progress,
    *,
    workers: Workers = ALL_CORES,
    names: Iterable[str] | None = None,
    on_done: Callable[[str], None] = lambda name: None,
) -> BatchResult:
    """Detect wherever that is still to do. Corrections are kept, even those made meanwhile.

    ``on_done`` is told each name once its points are saved. Cancelling keeps the finished work.
    """
    settings = study.settings
    entries = study.entries if names is None else tuple(map(study.entry, names))
    stamps, problems = _plan(entries, detector, settings)
    unfinished = stamps.keys() | {problem.name for problem in problems}
    skipped = tuple(entry.name for entry in entries if entry.name not in unfinished)
    planned = {entry.name: entry for entry in entries}
    done: list[str] = []
    unrecorded: dict[str, dict[str, Any]] = {}

    def record() -> None:
        study.update_all(
            unrecorded,
            lambda now: _finished(now, planned[now.name], stamps[now.name], unrecorded[now.name]),
        )
        unrecorded.clear()

    outcomes = run_tasks(
        detector.detect,
        list(stamps),
        lambda name: (planned[name], settings),
        workers=workers,
        progress=progress,
        verb="Detecting in",
    )
    recorded_at = time.monotonic()
    try:
        for outcome in outcomes:
            if problem := _merged(study, planned[outcome.name], outcome):
                problems.append(problem)
                continue
            done.append(outcome.name)
            unrecorded[outcome.name] = outcome.value.details
            if time.monotonic() - recorded_at > RECORD_INTERVAL_S:
                record()
                recorded_at = time.monotonic()
            on_done(outcome.name)
    finally:
        record()
    return BatchResult(tuple(done), skipped, tuple(problems))


def _plan(
    entries: Iterable[Entry], detector: Detector, settings: dict[str, Any]
) -> tuple[dict[str, str], list[Problem]]:
    """Return the stamp of each entry that needs detection, and why others cannot have it."""
    stamps, problems = {}, []
    for entry in entries:
        if entry.state == "excluded":
            continue
        if broken := link_problems(entry):
            problems += broken
        elif is_detectable(entry):
            try:
                if (stamp := detector.stamp(entry, settings)) != entry.stamp:
                    stamps[entry.name] = stamp
            except ValueError as error:
                problems.append(problem_of(entry.name, error))
    return stamps, problems


def is_detectable(entry: Entry) -> bool:
    """Say whether an entry has images that detection should look at."""
    finished_by_hand = entry.state == "reviewed" and not entry.stamp
    return bool(entry.images) and not finished_by_hand


def _merged(study: Study, entry: Entry, outcome: Outcome) -> Problem | None:
    """Merge a detection into the points as they stand now. A failure to save stops the batch."""
    if outcome.error is not None:
        return problem_of(entry.name, outcome.error)
    found: Detection = outcome.value
    try:
        if found.candidates is not None:
            study.edit_points(
                entry.name,
                partial(merge_detection, candidates=found.candidates, radius=found.radius),
            )
    except SaveError:
        raise
    except ValueError as error:
        return problem_of(entry.name, error)
    keep_thumbnail(study, entry, found.thumbnail)
    return None


def _finished(now: Entry, planned: Entry, stamp: str, details: dict[str, Any]) -> dict[str, Any]:
    """Return an entry's changes after detection. What the user changed meanwhile stays."""
    edited = {key: value for key, value in now.details.items() if planned.details.get(key) != value}
    # A new detection has points that nobody has reviewed.
    state = "detected" if now.state == planned.state and not now.imported else now.state
    return {"stamp": stamp, "state": state, "details": now.details | details | edited}
