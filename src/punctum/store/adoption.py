"""Taking over hand work that another study holds on the same images."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from punctum.store.findings import Findings, listed
from punctum.store.keys import key_of
from punctum.store.record import Record, load_record
from punctum.store.results_folder import RECORD_FILE
from punctum.store.sharing import another_in
from punctum.store.specimen import Copied, S, Specimen
from punctum.store.study import with_added

OUTLINE_FIELDS = ("regions", "named_regions", "lines")


def with_work_from(
    record: Record[S], specimen_type: type[S], folders: Iterable[Path], findings: Findings
) -> Record[S]:
    """Give specimens the hand work that was saved elsewhere, such as by Save as study.

    A study that the command made is an analysis in its own right, and is only named.
    """
    for folder in dict.fromkeys(folders):
        try:
            other = load_record(folder, lambda _: specimen_type)
            alike = [s for s in other.specimens if other.kind == record.kind and s.images]
            worked_in = {s.image_name for s in alike if _is_worked_on(s)}
            worked_on = {
                key_of(s.image_contents, s.number): _with_own_sensitivity(s.in_memory(), other)
                for s in alike
                if s.image_name in worked_in
            }
        except ValueError as error:
            findings.notes.append(f"The study in {folder} is passed over. {error}")
            continue
        if not (folder / RECORD_FILE).exists():
            record = _split_alike(record, worked_on.values())
        specimens, taken, left = [], [], []
        for ours in record.specimens:
            theirs = worked_on.get(key_of(ours.image_contents, ours.number))
            if theirs is None or _is_taken_in(theirs, ours):
                specimens.append(ours)
            elif (folder / RECORD_FILE).exists() or _has_own_work(ours):
                specimens.append(ours)
                left.append(ours.name)
            else:
                specimens.append(_adopting(ours, theirs, record))
                taken.append(ours.name)
        record = record.with_specimens(specimens)
        if taken:
            findings.news.append(f"Hand work is taken from the study in {folder}: {listed(taken)}.")
        if left:
            findings.notes.append(
                f"The study in {folder} has other hand work, which is not used: {listed(left)}."
            )
    return record


def _split_alike(record: Record[S], theirs: Iterable[S]) -> Record[S]:
    """Give each image in which no work was done here the specimens that it has there."""
    numbers, own = defaultdict(list), defaultdict(list)
    for specimen in theirs:
        numbers[key_of(specimen.image_contents)].append(specimen.number)
    for specimen in record.specimens:
        own[specimen.image_name].append(specimen)
    kept, new = [], []
    for ours in own.values():
        wanted = numbers.get(key_of(ours[0].image_contents))
        if wanted in (None, [s.number for s in ours]) or any(map(_has_own_work, ours)):
            kept += ours
        else:
            new += [another_in(ours[0], number) for number in wanted or ()]
    return with_added(record.with_specimens(kept), new)


def _is_taken_in(theirs: Specimen, ours: Specimen) -> bool:
    if ours.number and ours.detected is None and not ours.adopted:
        return False  # Even where it lies is yet to come from there.
    return _work_key(theirs) in (_work_key(ours), _source_key(ours))


def _adopting(ours: S, theirs: S, record: Record[S]) -> S:
    work = (
        *OUTLINE_FIELDS,
        "state",
        "detected",
        "reviewed_with",
        "reviewed_blind",
        *ours.HAND_WORK,
    )
    copies = ("point_table", "imported_points", "imported_outlines", *ours.FOUND)
    adopted = replace(ours, **{name: getattr(theirs, name) for name in (*work, *copies)})
    adopted = replace(adopted, files=theirs.files | ours.images)
    if theirs.pixel_size_typed:
        adopted = adopted.with_pixel_size(theirs.pixel_size_nm, record.settings)
    return replace(adopted, adopted=Copied(_work_key(theirs), _work_key(adopted)))


def _with_own_sensitivity(specimen: S, record: Record[S]) -> S:
    return replace(
        specimen, sensitivity=specimen.sensitivity_or(record.settings.get("sensitivity", 0)) or None
    )


def _is_worked_on(specimen: Specimen) -> bool:
    return specimen.state == "excluded" or specimen.has_hand_work


def _has_own_work(specimen: Specimen) -> bool:
    if specimen.adopted:
        return _work_key(specimen) != specimen.adopted.result
    return _is_worked_on(specimen)


def _source_key(specimen: Specimen) -> str:
    return specimen.adopted.inputs if specimen.adopted else ""


def _work_key(specimen: Specimen) -> str:
    """Return the key of its hand work, which detecting again leaves as it is."""
    points = specimen.points
    corrected = points.loc[points["source"] != "detected", ["y", "x", "source"]]
    fields = [getattr(specimen, name) for name in (*OUTLINE_FIELDS, *specimen.HAND_WORK)]
    return key_of(corrected, fields, specimen.state == "excluded")
