"""The steps that keep a study up to date: its settings, its files, and detection."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.base.settings import describe
from punctum.store.adoption import with_work_from
from punctum.store.batch import detect_all as detect_all
from punctum.store.discover import Look
from punctum.store.findings import Findings
from punctum.store.history import History
from punctum.store.listing import list_folder
from punctum.store.places import remember, studies_of_files_in
from punctum.store.record import Record
from punctum.store.selection import file_problem
from punctum.store.specimen import S
from punctum.store.study import Study
from punctum.study.kind import Kind
from punctum.study.registry import kind_named


def configure(study: Study[S], **changes: Any) -> None:
    """Change a study's settings, and save it.

    Parameters
    ----------
    study
        The study to change.
    **changes
        New values, under the names of the command's options, such as ``diameter="10nm"``.
        ``pixel_size``, in nm, is for the specimens that have none of their own.

    Raises
    ------
    InputError
        If a name is unknown, or a value is not allowed. Nothing is then changed.
    """
    study.change(lambda record: _configured(record, changes))


def set_pixel_sizes(
    study: Study[S], sizes_nm: Mapping[str, float | None], history: History[S] | None = None
) -> None:
    """Type pixel sizes for specimens, by their ids. None goes back to the file's or the study's."""
    for size in sizes_nm.values():
        kind_named(study.kind).check_pixel_size(size)

    def resized(specimen: S) -> S:
        return _rescaled(
            specimen.with_pixel_size(sizes_nm[specimen.id], study.settings), study.record
        )

    (history or History()).edit(study, dict.fromkeys(sizes_nm, resized))


def refresh(
    study: Study[S],
    source: str | Path | None = None,
    progress: Progress = no_progress,
    *,
    changes: Mapping[str, Any] = {},
    accept_changed: bool = False,
) -> Findings:
    """Take in the files of a folder as they now are, and save the study.

    Parameters
    ----------
    study
        The study to bring up to date.
    source
        The folder. By default it is the one that the study follows.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.
    changes
        Changes of the settings to make in the same step, so that a refused folder changes nothing.
    accept_changed
        Keep hand work on files that have changed since it was done.

    Returns
    -------
    Findings
        What there is to tell. A file that cannot be used is among its ``problems``, and raises
        nothing.
    """
    while True:
        study.follow()
        before, findings = study.record, Findings()
        look = Look(_configured(before, changes), study.specimen_type, findings, accept_changed)
        after = _looked(study, look, Path(source).resolve() if source else None, progress)
        # Looking takes a while, and an edit that was made meanwhile must not be lost.
        if study.exchange(before, after):
            return findings


def _configured(record: Record[S], changes: Mapping[str, Any]) -> Record[S]:
    kind = kind_named(record.kind)
    _refuse_unknown(kind, changes)
    taken_back = {old: None for new, old in kind.replaces.items() if new in changes}
    settings = record.settings | taken_back | dict(changes)
    for settings_type in kind.settings_types:
        settings_type.from_dict(settings)
    if changes:
        kind.check(settings)
        kind.check_pixel_size(changes.get("pixel_size"))
    changed = replace(record, settings=settings)
    if settings.get("pixel_size") == record.settings.get("pixel_size"):
        return changed
    calibrated = (specimen.calibrated(settings) for specimen in record.specimens)
    return changed.with_specimens(_rescaled(specimen, changed) for specimen in calibrated)


def _refuse_unknown(kind: Kind[S], changes: Mapping[str, Any]) -> None:
    known = {f.name for each in kind.settings_types for f in describe(each)}
    for name in changes:
        if name not in known:
            advice = f"Its settings are: {', '.join(sorted(known))}."
            if alike := get_close_matches(name, known, n=1):
                advice = f"Did you mean '{alike[0]}'?"
            raise InputError(f"A {kind.name} study has no setting '{name}'. {advice}")


def _rescaled(specimen: S, record: Record[S]) -> S:
    """Points and outlines that were given in nm lie on other pixels at another scale."""
    if specimen.files.keys() == specimen.images.keys() or file_problem(specimen):
        return specimen
    return Look(record, type(specimen), Findings()).on_its_own(specimen)


def _looked(study: Study[S], look: Look[S], source: Path | None, progress: Progress) -> Record[S]:
    source = source or _own_source(study)
    if source is None:
        return look.at_own_files()
    listing = list_folder(source)
    kind = kind_named(study.kind)
    found = kind.find(look.record, source, listing, look.findings)
    record = look.at_folder(source, found, progress)
    used = [path for item in found for path in (*item.images.values(), *item.marks)]
    used += [link.path for link in kind.settings_files(record.settings)]
    look.findings.unused.update(listing.unused(used, " ".join(look.findings.lines())))
    remember(study.folder, [source])
    others = [f for f in (*listing.studies, *studies_of_files_in(source)) if f != study.folder]
    return with_work_from(record, study.specimen_type, others, look.findings)


def _own_source(study: Study[S]) -> Path | None:
    """Return the folder that a study follows. One that was saved among its images follows those."""
    if study.record.source is not None:
        return study.record.source if study.record.source.is_dir() else None
    links = {link.path for specimen in study.specimens for link in specimen.files.values()}
    among_them = links.intersection(list_folder(study.folder).files.values())
    return study.folder if among_them else None
