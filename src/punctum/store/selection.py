"""Which of a study's specimens give numbers, and why the others give none."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic

from punctum.store.findings import Problem, by_reason, problem_of
from punctum.store.keys import key_of
from punctum.store.links import MARKED
from punctum.store.record import Record
from punctum.store.sheet import spelt_alike
from punctum.store.specimen import S, Specimen, StudySettings

DETECT = "Press Detect (Detect all in a study), or run the command on the images' folder."
EXCLUDE = "leave it out with Exclude (--exclude)"
WAYS_OUT = {
    "has changed": "Open its folder again in the Study panel, or run the command on it.",
    "is missing": f"Put it back, press Relink…, or {EXCLUDE}.",
    "cannot be read": f"Put it back, press Relink…, or {EXCLUDE}.",
}


@dataclass(frozen=True)
class Selection(Generic[S]):
    """The specimens to analyse, and all that a reader must know of the rest. None counts as 0."""

    specimens: list[S]
    settings: StudySettings
    problems: list[Problem]
    passed_over: dict[str, str]
    """The reason for each name that is rightly left out."""
    others: tuple[S, ...] = ()
    """The specimens that are not analysed, for whatever reason."""

    @property
    def notes(self) -> tuple[str, ...]:
        """Name what was passed over."""
        return tuple(by_reason(self.passed_over))


def select(record: Record[S], known: Iterable[Problem] = ()) -> Selection[S]:
    """Choose the specimens whose points fit their files and the settings.

    ``known`` are the problems that the run has met so far.
    """
    problems = {problem.name: problem for problem in reversed(list(known))}
    passed_over = {s.name: "Excluded" for s in record.specimens if s.state == "excluded"}
    included = [specimen for specimen in record.specimens if specimen.state != "excluded"]
    newest = max((s.detected.version for s in included if s.detected), default=0)
    ready, specimens = [], spelt_alike(record.specimens)
    for specimen in specimens:
        if specimen.state == "excluded":
            problems.pop(specimen.name, None)
        elif specimen.name not in problems:
            problem = file_problem(specimen) or detection_problem(specimen, record.settings, newest)
            if problem:
                problems[specimen.name] = problem
            else:
                ready.append(specimen)
    for twins in _identical(ready):
        first, *copies = sorted(twins, key=lambda twin: (not twin.has_hand_work, len(twin.name)))
        places = {(t.name.rpartition("/")[0], t.group, t.time_point) for t in twins}
        if len(places) == 1 and not any(copy.has_hand_work for copy in copies):
            passed_over |= dict.fromkeys((copy.name for copy in copies), f"A copy of {first.name}")
        else:
            cause = f"These files are identical. For each copy, delete it or {EXCLUDE}."
            problems |= {twin.name: problem_of(twin.name, cause) for twin in twins}
    chosen = [s for s in ready if s.name not in problems and s.name not in passed_over]
    in_order = sorted(problems.values(), key=lambda problem: problem.name)
    others = tuple(s for s in specimens if s.name in problems or s.name in passed_over)
    return Selection(chosen, record.settings, in_order, passed_over, others)


def own_problem(specimen: Specimen, settings: StudySettings) -> Problem | None:
    """Say why a specimen is out of date, whatever the others are like."""
    return file_problem(specimen) or detection_problem(specimen, settings)


def file_problem(specimen: Specimen) -> Problem | None:
    """Say why a specimen's files are not those that its points belong to, if they are not."""
    if specimen.trouble:
        return Problem(specimen.name, specimen.trouble)
    for link in specimen.files.values():
        if fault := link.fault():
            return problem_of(specimen.name, f"{link.path.name} {fault}. {WAYS_OUT[fault]}")
    return None


def detection_problem(
    specimen: Specimen, settings: StudySettings, newest_version: int = 0
) -> Problem | None:
    """Say why a specimen's points are not what these settings give, if they are not."""
    if specimen.imported_points or not is_detectable(specimen):
        return None
    if specimen.detected is None:
        return problem_of(specimen.name, f"Not yet detected. {DETECT}")
    try:
        changed = changed_inputs(specimen, settings)
    except ValueError as error:
        return problem_of(specimen.name, error)
    if 0 < specimen.detected.version < newest_version:
        changed.append("detector")
    cause = f"Detected before a change of the {' and '.join(changed)}. {DETECT}"
    return problem_of(specimen.name, cause) if changed else None


def is_detectable(specimen: Specimen) -> bool:
    """Say whether a specimen has images that detection should look at."""
    by_hand = specimen.state == "reviewed" and not (specimen.detected or specimen.imported_points)
    return bool(specimen.images) and not by_hand


def changed_inputs(specimen: Specimen, settings: StudySettings) -> list[str]:
    """Name the inputs of detection that are not what they were. Before any, that is all of them."""
    now = specimen.input_keys(settings)
    if specimen.detected is None:
        return list(now)
    then = specimen.detected.inputs
    # An input that only a later detector has is no reason to replace an earlier one's points.
    names = then.keys() & now.keys() if specimen.detected.version else now
    return [name for name in now if name in names and now[name] != then.get(name)]


def _identical(specimens: Iterable[S]) -> list[list[S]]:
    """Gather the specimens that show the same thing. One image may be outlined in two ways."""
    same = defaultdict(list)
    for specimen in specimens:
        marked = specimen.files[MARKED].content if MARKED in specimen.files else None
        if specimen.files:
            shown = specimen.image_contents, specimen.number, marked, specimen.outlines_key()
            same[key_of(*shown)].append(specimen)
    repeated = (twins for twins in same.values() if len(twins) > 1)
    return [twins for twins in repeated if twins[0].images or len(twins[0].points)]
