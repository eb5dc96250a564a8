"""Make a study from a folder of files, or bring one up to date with it."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.fish.settings import BY_HAND
from punctum.io.images import IMAGE_SUFFIXES, read_image_info
from punctum.io.points import POINT_SUFFIXES
from punctum.io.settings import ImportSettings
from punctum.spatial.corrections import empty_table, is_corrected
from punctum.store.entry import IMAGE, Entry, Fingerprint, absolute, link_problems
from punctum.store.findings import Findings, listed, problem_of
from punctum.store.listing import group_after_move, list_files, name_and_group, unused_name
from punctum.store.marked import import_point_files
from punctum.store.record import POINTS_FOLDER, points_file
from punctum.store.study import Study

DEFAULT_FOLDER = "punctum-study"


@dataclass(frozen=True)
class Found:
    """The images of one specimen, by role, as a folder suggests them."""

    name: str
    files: dict[str, Path]
    group: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)


def study_for(source: str | Path, kind: str, folder: str | Path | None = None) -> Study:
    """Open or start the study of a folder of files, by default in a subfolder of it.

    If ``source`` is itself a study, that is opened.
    """
    source = Path(source)
    folder = source if Study.exists(source) else Path(folder or source / DEFAULT_FOLDER)
    if Study.exists(folder):
        study = Study.open(folder)
        if study.kind != kind:
            raise InputError(f"{folder} holds a {study.kind} study, not a {kind} study.")
        return study
    inputs = list_files(source, IMAGE_SUFFIXES + POINT_SUFFIXES)
    if not inputs:
        raise InputError(f"{source} holds no images or point files.")
    # A study inside the source is skipped whole, and one around it writes to its own subfolder.
    home = folder.resolve()
    ours = home if home.is_relative_to(source.resolve()) else home / POINTS_FOLDER
    if any(absolute(path).is_relative_to(ours) for path in inputs):
        raise InputError(f"{folder} holds your own files. Give the study a folder of its own.")
    return Study.create(folder, kind)


def configure(study: Study, **changes: Any) -> None:
    """Change settings. A new ``pixel_size`` is every entry's; None gives each its file's again."""
    before = study.settings.get("pixel_size")
    if (size := changes.get("pixel_size", before)) != before:
        if size is not None:
            from punctum.study.registry import kind_named

            kind_named(study.kind).check_pixel_size(size)
        sizes = {entry.name: size or _recorded_pixel_size(entry) for entry in study.entries}
        study.update_all(sizes, lambda entry: {"pixel_size_nm": sizes[entry.name]})
    study.update_settings(**changes)


def _recorded_pixel_size(entry: Entry) -> float | None:
    present = (path for path in entry.images.values() if path.exists())
    return next((read_image_info(path).pixel_size_nm for path in present), None)


def accept_changed_images(study: Study) -> None:
    """Relink every image that has changed, but not in size, so that its corrections stay."""
    for problem in study.problems():
        if problem.error is None:
            study.relink(problem.name, study.entry(problem.name).files[problem.role], problem.role)


def refresh(study: Study, source: str | Path, progress: Progress = no_progress) -> Findings:
    """Take in a folder's images and point files, one specimen to an image or a lone point file."""
    source = Path(source).resolve()
    settings = ImportSettings.from_dict(study.settings)
    files = list_files(source, IMAGE_SUFFIXES + POINT_SUFFIXES * settings.point_files)
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    named = ((name_and_group(path, source), path) for path in images)
    found = [Found(name, {IMAGE: path}, group) for (name, group), path in named]
    findings = add_images(study, found, part_of(progress, 0, 0.7))
    if Study.exists(beside := source / DEFAULT_FOLDER) and beside != study.folder:
        findings.notes.append(f"Any corrections in the other study, {beside}, are not used here.")
    others = [path for path in files if path.suffix.lower() not in IMAGE_SUFFIXES]
    import_point_files(study, source, images, others, findings, part_of(progress, 0.7, 1))
    return findings


def add_images(study: Study, found: list[Found], progress: Progress = no_progress) -> Findings:
    """Add the specimens that a study lacks, and follow those whose files were moved or renamed."""
    findings = Findings()
    _restart_lost_points(study, findings)
    linked = {path: entry for entry in study.entries for path in entry.images.values()}
    present = {absolute(path) for item in found for path in item.files.values()}
    strays = defaultdict(list)
    for entry in study.entries:
        if entry.images and present.isdisjoint(entry.images.values()):
            strays[tuple(entry.image_contents)].append(entry)
    taken = {entry.name for entry in study.entries}
    new, changes = [], {}
    for done, item in enumerate(found):
        progress(done / len(found), f"Looking at {item.name}")
        try:
            if known := [linked[p] for p in map(absolute, item.files.values()) if p in linked]:
                changes[known[0].name] = _if_replaced(study, known[0], findings)
                continue
            entry = _described(item, unused_name(item.name, taken), study, findings)
        except (ValueError, OSError) as error:
            findings.problems.append(problem_of(item.name, error))
            continue
        if (moved := _take_stray(strays[tuple(entry.image_contents)], item.name)) is not None:
            changes[moved.name] = _following(moved, entry)
        else:
            new.append(entry)
            taken.add(entry.name)
    study.update_all(changes, lambda entry: changes[entry.name])
    study.add_all(new)
    _account_for(study, [entry for entries in strays.values() for entry in entries], findings)
    return findings


def _described(item: Found, name: str, study: Study, findings: Findings) -> Entry:
    infos = [read_image_info(path) for path in item.files.values()]
    findings.notes.extend(info.message for info in infos if info.message)
    return Entry(
        name,
        infos[0].shape,
        item.files,
        item.group,
        study.settings.get("pixel_size") or infos[0].pixel_size_nm,
        labels=item.labels,
        details=item.details,
        fingerprints={role: Fingerprint.of(path) for role, path in item.files.items()},
    )


def _take_stray(strays: list[Entry], name: str) -> Entry | None:
    """Pick the entry, among those with the same content, whose file has become this one."""

    def same_place(entry: Entry) -> bool:
        paths = (path.as_posix() for path in entry.images.values())
        return entry.name == name or any(path.endswith(f"/{name}") for path in paths)

    for entry in sorted(strays, key=same_place, reverse=True):
        if same_place(entry) or not all(path.exists() for path in entry.images.values()):
            strays.remove(entry)
            return entry
    return None


def _account_for(study: Study, strays: list[Entry], findings: Findings) -> None:
    """Forget deleted images that hold no work, and name those that lie outside the folder."""
    elsewhere = []
    for entry in strays:
        if all(path.exists() for path in entry.images.values()):
            elsewhere += [entry.name] * (entry.state != "excluded")
        elif entry.state == "new" and not _is_worked_on(study, entry):
            study.remove(entry.name)
    if elsewhere:
        findings.notes.append(f"Still in the study, but not in the folder: {listed(elsewhere)}.")


def _is_worked_on(study: Study, entry: Entry) -> bool:
    drawn = entry.state == "reviewed" or entry.regions or entry.lines or entry.details.get(BY_HAND)
    return bool(drawn or is_corrected(study.specimen(entry.name).points))


def _following(old: Entry, new: Entry) -> dict[str, Any]:
    return {
        "files": old.files | new.files,
        "fingerprints": old.fingerprints | new.fingerprints,
        "group": group_after_move(old.group, next(iter(old.images.values())), new.group),
    }


def _if_replaced(study: Study, entry: Entry, findings: Findings) -> dict[str, Any]:
    """Start afresh on a changed image, unless the user has worked on the old one."""
    broken = link_problems(entry)
    if not broken or any(problem.error for problem in broken) or entry.state == "excluded":
        return {}
    if _is_worked_on(study, entry):
        return {}
    fresh = _described(Found(entry.name, entry.images), entry.name, study, findings)
    findings.notes.append(f"{entry.name} has changed. It had no corrections, so it starts afresh.")
    return {
        "shape": fresh.shape,
        "pixel_size_nm": fresh.pixel_size_nm or entry.pixel_size_nm,
        "fingerprints": entry.fingerprints | fresh.fingerprints,
        "state": "new",
    }


def _restart_lost_points(study: Study, findings: Findings) -> None:
    for entry in study.entries:
        if not study.unsaved and not (study.folder / points_file(entry.name)).exists():
            state = "excluded" if entry.state == "excluded" else "new"
            study.update(entry.name, stamp="", imported="", state=state)
            study.save_points(entry.name, empty_table())
            findings.notes.append(
                f"The study's points of {entry.name} had been deleted, so it starts afresh."
            )
