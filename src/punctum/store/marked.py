"""Copy points and regions that were marked elsewhere into a study."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.base.text import count_of
from punctum.io.columns import AmbiguousColumnsError, NoCoordinatesError
from punctum.io.marked import frame_for, read_one_image
from punctum.io.regions import ROI_SUFFIXES, read_rois
from punctum.io.settings import ImportSettings
from punctum.spatial.corrections import empty_table, from_marked, is_corrected
from punctum.store.disk import SaveError
from punctum.store.entry import IMAGE, MARKED, OUTLINES, Entry, Fingerprint, absolute
from punctum.store.findings import Findings, listed, problem_of
from punctum.store.listing import group_after_move, name_and_group, pair_by_name, unused_name
from punctum.store.record import digest
from punctum.store.study import Study

_REGION_NAME = re.compile(r".*[\s_.\-]regions?", re.IGNORECASE)
_PROSE_NAME = re.compile(r"read.?me|notes?|licen[cs]e|log|.*(scalar|scale|metadata)", re.IGNORECASE)


@dataclass
class _Import:
    """One pass over a folder's point files. Changes to the record are saved together."""

    study: Study
    settings: ImportSettings
    findings: Findings
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)
    new: dict[str, Entry] = field(default_factory=dict)
    points: dict[str, pd.DataFrame] = field(default_factory=dict)

    def take(self, entry: Entry, paths: list[Path], group: str, *, is_new: bool = False) -> None:
        """Bring an entry up to date with its point and region files."""
        files = _by_role(paths)
        if not entry.images and MARKED not in files:
            raise NoCoordinatesError(f"{paths[0].name} has no points, and no image.")
        framed = is_new or (self.settings.frame and not entry.images)
        changes: dict[str, Any] = {
            "shape": frame_for(files[MARKED], self.settings) if framed else entry.shape
        }
        if MARKED in files and not self._has_own_points(entry, files[MARKED]):
            changes |= self._take_points(entry, files[MARKED], changes["shape"], is_new)
        else:
            files.pop(MARKED, None)
        if OUTLINES in files:
            changes |= self._take_outlines(entry, files[OUTLINES], changes["shape"])
        marks = {role: Fingerprint.of(path) for role, path in files.items()}
        changes |= {"files": entry.files | files, "fingerprints": entry.fingerprints | marks}
        if not entry.images and entry.files.get(MARKED) not in (None, absolute(files[MARKED])):
            changes["group"] = group_after_move(entry.group, entry.files[MARKED], group)
        if is_new:
            self.new[entry.name] = Entry(**vars(entry) | changes)
        else:
            self.changes[entry.name] = changes

    def release(self, entry: Entry) -> None:
        """Give an image back to detection, if its imported points are as they came."""
        if entry.images and _places(self.study.specimen(entry.name).points) in entry.imported:
            self.study.save_points(entry.name, empty_table())
            self.changes[entry.name] = {"files": entry.images, "imported": "", "state": "new"}

    def _has_own_points(self, entry: Entry, path: Path) -> bool:
        if not entry.images or MARKED in entry.files:
            return False
        if entry.state != "reviewed" and not is_corrected(self.study.specimen(entry.name).points):
            return False
        self.findings.notes.append(f"{path.name} is not used: {entry.name} has its own points.")
        return True

    def _take_points(
        self, entry: Entry, path: Path, shape: tuple[int, int], is_new: bool
    ) -> dict[str, Any]:
        """Import points. ``imported`` holds what was read, and then what came of it."""
        settings, checksum = self.settings, Fingerprint.of(path).crc32
        inputs = digest(
            repr([checksum, shape, entry.pixel_size_nm, settings.unit, settings.columns()])
        )
        if entry.imported.startswith(inputs):
            return {}
        points = read_one_image(path, settings, entry.pixel_size_nm, shape)
        table = from_marked(points)
        changes = {"imported": f"{inputs}:{_places(table)}"}
        if is_new:
            self.points[entry.name] = table
        elif _places(table) in entry.imported:
            return changes
        else:
            self.study.edit_points(entry.name, lambda now: _replacement(now, table, entry, path))
        state = "excluded" if entry.state == "excluded" else "detected"
        size = entry.pixel_size_nm or points.attrs.get("pixel_size_nm")
        return changes | {"state": state, "pixel_size_nm": size}

    def _take_outlines(self, entry: Entry, path: Path, shape: tuple[int, int]) -> dict[str, Any]:
        if entry.fingerprints.get(OUTLINES) == Fingerprint.of(path):
            return {}
        if entry.regions or entry.lines:
            self.findings.notes.append(f"{path.name} is not used: {entry.name} has its own region.")
            return {}
        if path.suffix.lower() in ROI_SUFFIXES:
            rois = read_rois(path)
            return {"regions": rois.regions, "lines": rois.lines}
        return {
            "regions": [
                read_one_image(path, self.settings, entry.pixel_size_nm, shape)[
                    ["y", "x"]
                ].to_numpy()
            ]
        }


def import_point_files(
    study: Study,
    source: Path,
    images: list[Path],
    files: list[Path],
    findings: Findings,
    progress: Progress,
) -> None:
    """Give each image its point file, and make an entry of each point file that has no image."""
    run = _Import(study, ImportSettings.from_dict(study.settings), findings)
    if not run.settings.point_files:
        for imported in study.entries:
            if MARKED in imported.files:
                run.release(imported)
    linked = {path: entry for entry in study.entries for path in entry.files.values()}
    owners = _owners(images, files, source, findings)
    taken, present = {entry.name for entry in study.entries}, set(map(absolute, files))
    lone = [entry for entry in study.entries if MARKED in entry.files and not entry.images]
    strays = [entry for entry in lone if entry.files[MARKED] not in present]
    for done, (owner, paths) in enumerate(owners.items()):
        name, group = name_and_group(owner, source)
        entry = None
        progress(done / len(owners), f"Reading the points of {name}")
        try:
            entry = linked.get(absolute(owner))
            if entry is None and owner in paths:
                entry = _moved_entry(strays, owner, name)
            elif entry is not None and entry.state == "new":
                entry = _inherit(study, entry, [linked.get(absolute(path)) for path in paths])
            if entry is not None:
                run.take(entry, paths, group)
            elif owner in paths:  # Otherwise it is an image that could not be read.
                size = run.settings.pixel_size
                blank = Entry(unused_name(name, taken), (1, 1), group=group, pixel_size_nm=size)
                run.take(blank, paths, group, is_new=True)
        except SaveError:
            raise
        except (ValueError, OSError) as error:
            unsure = isinstance(error, AmbiguousColumnsError | NoCoordinatesError)
            if owner in paths and ((unsure and images) or _PROSE_NAME.fullmatch(owner.stem)):
                findings.notes.append(f"{name} is left out: it is not a file of points.")
            else:
                findings.problems.append(problem_of(entry.name if entry else name, error))
    study.update_all(run.changes, lambda entry: run.changes[entry.name])
    study.add_all(run.new.values(), {name: run.points[name] for name in run.new})
    if gone := [entry.name for entry in strays if entry.state != "excluded"]:
        findings.notes.append(f"Still in the study, but not in the folder: {listed(gone)}.")
    if paired := sum(MARKED in entry.files and IMAGE in entry.files for entry in study.entries):
        findings.notes.append(
            f"The points of {count_of(paired, 'image')} come from point files. "
            "To detect them instead, turn off 'Use point files' (--no-point-files)."
        )


def reimport(study: Study) -> Findings:
    """Read a study's own point files again where they, their unit or their scale have changed."""
    run = _Import(study, ImportSettings.from_dict(study.settings), Findings())
    for entry in study.entries:
        if MARKED in entry.files and entry.files[MARKED].exists():
            try:
                run.take(entry, [entry.files[MARKED]], entry.group)
            except SaveError:
                raise
            except (ValueError, OSError) as error:
                run.findings.problems.append(problem_of(entry.name, error))
    study.update_all(run.changes, lambda entry: run.changes[entry.name])
    return run.findings


def _owners(
    images: list[Path], files: list[Path], source: Path, findings: Findings
) -> dict[Path, list[Path]]:
    """Gather the files under their image or, with none, under their table of points."""
    owners = defaultdict(list)
    pairs = pair_by_name(images, files, source)
    lone = [path for path in files if not pairs[path]]
    tables = [path for path in lone if not _may_be_outlines(path)]
    pairs |= pair_by_name(tables, [path for path in lone if _may_be_outlines(path)], source)
    for path, matches in pairs.items():
        if len(matches) > 1:
            rivals = " or ".join(name_and_group(match, source)[0] for match in matches)
            error = InputError(f"It could belong to {rivals}. Give them different names.")
            findings.problems.append(problem_of(name_and_group(path, source)[0], error))
        else:
            owners[matches[0] if matches else path].append(path)
    return owners


def _may_be_outlines(path: Path) -> bool:
    return path.suffix.lower() in ROI_SUFFIXES or bool(_REGION_NAME.fullmatch(path.stem))


def _moved_entry(strays: list[Entry], path: Path, name: str) -> Entry | None:
    """Return the entry of a lone point file that has been moved, copied or renamed."""
    named = [entry for entry in strays if entry.name == name]
    renamed = [
        entry
        for entry in strays
        if entry.fingerprints[MARKED] == Fingerprint.of(path) and not entry.files[MARKED].exists()
    ]
    if not (found := named or renamed):
        return None
    strays.remove(found[0])
    return found[0]


def _inherit(study: Study, image: Entry, holders: list[Entry | None]) -> Entry:
    """Move the work on a lone point file over to its image, which has now joined the study."""
    for lone in holders:
        if lone is not None and not lone.images and study.specimen(image.name).points.empty:
            study.save_points(image.name, study.specimen(lone.name).points)
            kept = {name: getattr(lone, name) for name in ("imported", "state", "regions", "lines")}
            size = image.pixel_size_nm or lone.pixel_size_nm
            image = study.update(
                image.name, files=image.files | lone.files, pixel_size_nm=size, **kept
            )
            study.remove(lone.name)
    return image


def _by_role(paths: list[Path]) -> dict[str, Path]:
    roles = defaultdict(list)
    for path in sorted(paths, key=_may_be_outlines):
        if path.suffix.lower() not in ROI_SUFFIXES:
            roles[OUTLINES if _may_be_outlines(path) else MARKED].append(path)
            continue
        rois = read_rois(path)
        # ImageJ users often save the same points both as a table and as selections.
        if len(rois.points) and not any(not _may_be_outlines(other) for other in roles[MARKED]):
            roles[MARKED].append(path)
        if rois.regions or rois.lines:
            roles[OUTLINES].append(path)
    for rivals in roles.values():
        if len(rivals) > 1:
            names = " and ".join(path.name for path in rivals)
            raise InputError(f"{names} all belong to it. Join them, or keep only one.")
    return {role: files[0] for role, files in roles.items() if files}


def _places(table: pd.DataFrame) -> str:
    return digest(table[["y", "x", "source"]].to_csv(index=False, float_format="%.6f"))


def _replacement(now: pd.DataFrame, new: pd.DataFrame, entry: Entry, path: Path) -> pd.DataFrame:
    if is_corrected(now) and _places(now) not in entry.imported and _places(now) != _places(new):
        raise InputError(
            f"{path.name} now gives other points, but the old ones were corrected in the study. "
            "The corrections are kept. Restore the file and its unit, or start a new study."
        )
    return new
