"""Scoring all of a study's micrographs by one standard, once each has been searched."""

import io
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from punctum.base.progress import Progress, no_progress
from punctum.gold import detection
from punctum.gold.settings import DETECTOR_VERSION, GoldSettings
from punctum.spatial.corrections import merge_detection
from punctum.store.cache import keep_files, keep_only_files, kept_file
from punctum.store.findings import Problem, problem_of
from punctum.store.keys import key_of
from punctum.store.links import IMAGE
from punctum.store.selection import own_problem
from punctum.store.specimen import Detected, StudySettings
from punctum.store.study import Study
from punctum.store.workers import ALL_CORES, Workers, run_tasks
from punctum.study.gold.micrograph import Micrograph, read_pixels
from punctum.study.gold.standard import Standard, lesson_in_force

SPOTS_SUFFIX = ".spots.npy"
SETTLED = "settled"
"""Holds the key of what was last scored, so that a rerun has nothing to load."""


def settle(
    study: Study[Micrograph], progress: Progress = no_progress, workers: Workers = ALL_CORES
) -> list[Problem]:
    """Learn the looks over the study, and score by them every image that is not reviewed."""
    study.follow()
    pool, lesson = searched_images(study), lesson_in_force(study.settings)

    def key(specimens: list[Micrograph]) -> bytes:
        states = [(s.detected, s.state == "reviewed", s.standard) for s in specimens]
        return key_of(states, lesson).encode()

    if not pool or kept_file(study.folder, SETTLED) == key(pool):
        return []
    searched, problems = with_spots(study, pool, progress, workers)
    if not searched:
        return problems
    standard = Standard(detection.learn_looks([spots for _, spots in searched]), lesson)
    changes = {}
    for done, (specimen, spots) in enumerate(searched):
        progress(done / len(searched), "Holding all images to one standard")
        if specimen.state != "reviewed" and specimen.standard != standard:
            candidates = detection.judge(spots, standard.looks, lesson)
            radius = spots.sizes[0].low / 2
            changes[specimen.id] = partial(_scored, specimen, candidates, radius, standard)
    study.edit_all(changes)
    settled = [s.with_standard(standard) if s.id in changes else s for s, _ in searched]
    keep_files(study.folder, {SETTLED: key(settled)})
    keep_only_files(study.folder, SPOTS_SUFFIX, {spots_file(s.detected) for s in study.specimens})
    return problems


def searched_images(study: Study[Micrograph]) -> list[Micrograph]:
    """Return the micrographs that count, and that this detector has searched as they now are."""
    return [
        specimen
        for specimen in study.specimens
        if specimen.state != "excluded"
        and not specimen.imported_points
        and specimen.detected is not None
        and specimen.detected.version == DETECTOR_VERSION
        and not own_problem(specimen, study.settings)
    ]


def with_spots(
    study: Study[Micrograph], specimens: list[Micrograph], progress: Progress, workers: Workers
) -> "tuple[list[tuple[Micrograph, detection.Spots]], list[Problem]]":
    """Pair micrographs with their spots, and search again those whose spots were not kept."""
    settings, by_name = study.settings, {specimen.name: specimen for specimen in specimens}
    kept = {s.name: kept_file(study.folder, spots_file(s.detected)) for s in specimens}
    problems = []
    for outcome in run_tasks(
        _search_again,
        [name for name, content in kept.items() if not content],
        lambda name: (by_name[name], settings),
        workers=workers,
        progress=progress,
        verb="Detecting in",
    ):
        if outcome.error is None:
            kept[outcome.name] = outcome.value
            keep_files(study.folder, {spots_file(by_name[outcome.name].detected): outcome.value})
        else:
            problems.append(problem_of(outcome.name, outcome.error))
    gold, searched = GoldSettings.from_dict(settings), []
    for specimen in specimens:
        if kept[specimen.name]:
            table = pd.DataFrame(np.load(io.BytesIO(kept[specimen.name])))
            sizes = tuple(gold.sizes_px(specimen.pixel_size_nm))
            searched.append((specimen, detection.Spots(table, sizes)))
    return searched, problems


def spots_file(detected: Detected | None) -> str:
    """Return the name under which the spots of a detection are kept."""
    return key_of(detected) + SPOTS_SUFFIX


def as_bytes(spots: "detection.Spots") -> bytes:
    """Return the content of that file."""
    stream = io.BytesIO()
    np.save(stream, spots.table.to_records(index=False))
    return stream.getvalue()


def _search_again(specimen: Micrograph, settings: StudySettings) -> bytes:
    gold, pixels = GoldSettings.from_dict(settings), read_pixels(specimen, settings)[IMAGE]
    sizes = gold.sizes_px(specimen.pixel_size_nm)
    return as_bytes(detection.find_spots(pixels, sizes, polarity=gold.polarity))


def _scored(
    then: Micrograph, candidates: pd.DataFrame, radius: float, standard: Standard, now: Micrograph
) -> Micrograph:
    if now.state == "reviewed" or now.detected != then.detected or now.imported_points:
        return now
    now = now.with_points(merge_detection(now.points, candidates, radius))
    # A review that these points once had does not hold for others.
    if now.reviewed_with == now.detected:
        now = replace(now, reviewed_with=None)
    return now.with_standard(standard)
