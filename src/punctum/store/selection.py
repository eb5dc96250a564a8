"""Which of a study's entries go into its results, and why the others do not."""

from collections.abc import Iterable
from dataclasses import dataclass

from punctum.store.batch import Detector, is_detectable
from punctum.store.entry import Entry, Problem
from punctum.store.findings import listed
from punctum.store.study import Study


@dataclass(frozen=True)
class Selection:
    """The names to analyse, in order, and what a reader of the results must know about the rest."""

    names: list[str]
    notes: tuple[str, ...]


def select(
    study: Study, detector: Detector | None = None, problems: Iterable[Problem] = ()
) -> Selection:
    """Leave out what is excluded, has no points yet, or failed. None of these counts as zero.

    A missing or changed image stays in, since its points are in the study.
    """
    failed = {problem.name for problem in problems if not problem.role}
    settings = study.settings
    names, excluded, waiting, stale = [], [], [], []
    for entry in study.entries:
        if entry.state == "excluded":
            excluded.append(entry.name)
        elif entry.name in failed:
            continue
        elif entry.state == "new":
            waiting.append(entry.name)
        else:
            names.append(entry.name)
            if detector and _is_stale(entry, detector, settings):
                stale.append(entry.name)
    remarks = {
        "Excluded": excluded,
        "Left out, as not yet detected or reviewed": waiting,
        "Detected with earlier settings, so detect again before you use the methods text": stale,
    }
    return Selection(names, tuple(f"{why}: {listed(of)}." for why, of in remarks.items() if of))


def _is_stale(entry: Entry, detector: Detector, settings: dict[str, object]) -> bool:
    if entry.imported or not (entry.stamp and is_detectable(entry)):
        return False
    try:
        return detector.stamp(entry, settings) != entry.stamp
    except ValueError:
        return True
