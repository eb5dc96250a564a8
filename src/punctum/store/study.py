"""A study: many specimens and their points, saved at every edit."""

import dataclasses
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd

from punctum.base.errors import InputError
from punctum.spatial.corrections import COLUMNS, empty_table, from_marked
from punctum.store.disk import ConflictError, Disk
from punctum.store.entry import IMAGE, Entry, Fingerprint, Problem, link_problems
from punctum.store.keys import key_of
from punctum.store.record import (
    STUDY_FILE,
    Record,
    digest,
    load_points,
    load_record,
    merge,
    points_file,
    points_text,
    record_text,
    study_folder,
)
from punctum.store.specimen import Specimen

Change = Callable[[pd.DataFrame], pd.DataFrame]


class Study:
    """A study folder, from `create` or `open`. Any thread may call any method.

    Every edit is saved at once. If that fails, the method raises ``SaveError`` and the edit stays
    in memory, where all methods see it, until `flush` or `save_as` succeeds.
    """

    def __init__(self, folder: Path, record: Record) -> None:
        self._disk = Disk(folder)
        self._lock = threading.RLock()
        self._record = self._saved_record = record
        self._unsaved_points: dict[str, pd.DataFrame] = {}
        # The content of each file as this program last knew it. Anything else is another's work.
        self._known = {name: self._disk.digest(points_file(name)) for name in record.entries}
        self._on_disk: tuple[str | None, Record] = "", record
        self._handed_out: dict[str, pd.DataFrame] = {}

    @classmethod
    def create(
        cls, folder: str | Path, kind: str, settings: Mapping[str, Any] | None = None
    ) -> Self:
        """Start an empty study of a kind such as ``gold``, in a folder that holds none."""
        study = cls(Path(folder).resolve(), Record(kind, dict(settings or {}), {}))
        study.save_as(folder)
        return study

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """Open a study, given its folder or its ``study.json``. Opening writes nothing."""
        folder = study_folder(Path(folder).resolve())
        return cls(folder, load_record(folder))

    @staticmethod
    def exists(folder: str | Path) -> bool:
        """Say whether a folder holds a study."""
        return (Path(folder) / STUDY_FILE).exists()

    @property
    def folder(self) -> Path:
        return self._disk.folder

    @property
    def kind(self) -> str:
        return self._record.kind

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of the settings. `update_settings` changes them."""
        return dict(self._record.settings)

    @property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(self._record.entries.values())

    @property
    def unsaved(self) -> bool:
        """Whether some edit is only in memory."""
        with self._lock:
            return bool(self._unsaved_points) or self._record != self._saved_record

    def entry(self, name: str) -> Entry:
        """Return an entry by name."""
        if name not in self._record.entries:
            raise InputError(f"The study has no image named '{name}'.")
        return self._record.entries[name]

    def path_of(self, entry: Entry | str, role: str = IMAGE) -> Path | None:
        """Return an entry's file in a role, or None if it has none."""
        return self.entry(entry if isinstance(entry, str) else entry.name).files.get(role)

    def key(self) -> str:
        """Return the key of all that the study holds: its settings, specimens and points."""
        return key_of(self._record, self._known, self._unsaved_points)

    def problems(self) -> list[Problem]:
        """Name every image that is missing or has changed."""
        return [problem for entry in self.entries for problem in link_problems(entry)]

    def add(self, name: str, *, points: pd.DataFrame | None = None, **fields: Any) -> Entry:
        """Add an entry with these `Entry` fields, and its point table if it has one."""
        self.add_all([Entry(name, **fields)], {} if points is None else {name: points})
        return self.entry(name)

    def add_all(self, entries: Iterable[Entry], points: Mapping[str, pd.DataFrame] = {}) -> None:
        """Add several entries in one save."""
        empty = empty_table()
        linked = [_fingerprinted(entry) for entry in entries]
        with self._lock:
            added = dict(self._record.entries)
            for entry in linked:
                if added.setdefault(entry.name, entry) is not entry:
                    raise InputError(f"The study already has an image named '{entry.name}'.")
            for name in (entry.name for entry in linked):
                left_behind = self._disk.digest(points_file(name))
                self._handed_out.pop(name, None)
                self._known[name] = None if name in points else left_behind
                if name in points or left_behind is None:
                    self._unsaved_points[name] = (
                        from_marked(points[name]) if name in points else empty
                    )
            self._set(entries=added)

    def remove(self, name: str) -> None:
        """Take an entry out. Its points stay in the folder, and return if it is added again."""
        with self._lock:
            gone = self.entry(name)
            self._set(entries={e.name: e for e in self.entries if e is not gone})

    def update(self, name: str, **changes: Any) -> Entry:
        """Change fields of an entry."""
        self.update_all([name], lambda entry: changes)
        return self.entry(name)

    def update_all(
        self, names: Iterable[str], changes: Callable[[Entry], Mapping[str, Any]]
    ) -> None:
        """Change several entries in one save, by a function of each as it stands."""
        with self._lock:
            changed = {
                entry.name: _fingerprinted(dataclasses.replace(entry, **changes(entry)))
                for entry in map(self.entry, names)
            }
            self._set(entries=self._record.entries | changed)

    def update_settings(self, **changes: Any) -> None:
        """Change some of the settings."""
        with self._lock:
            self._set(settings=self._record.settings | changes)

    def relink(self, name: str, path: str | Path, role: str = IMAGE) -> Entry:
        """Point an entry at a file that has moved, or accept one that has changed."""
        from punctum.io.images import read_image_info

        entry, path = self.entry(name), Path(path)
        if (shape := read_image_info(path).shape) != entry.shape:
            raise InputError(
                f"{path.name} is {shape[1]} x {shape[0]} px, but the points of {name} lie on "
                f"an image of {entry.shape[1]} x {entry.shape[0]} px."
            )
        fingerprints = entry.fingerprints | {role: Fingerprint.of(path)}
        return self.update(name, files=entry.files | {role: path}, fingerprints=fingerprints)

    def points(self, name: str) -> pd.DataFrame:
        """Return an entry's point table, the same object until it changes. Do not modify it."""
        with self._lock:
            if name not in self._unsaved_points:
                file = points_file(self.entry(name).name)
                if (now := self._disk.digest(file)) != self._known.get(name):
                    self._handed_out.pop(name, None)
                self._known[name] = now
            return self._handed_out.setdefault(name, self._present_points(name))

    def specimen(self, name: str) -> Specimen:
        """Return an entry with its present points, for analysis."""
        entry = self.entry(name)
        return Specimen(
            name=name,
            shape=entry.shape,
            points=self._present_points(name),
            pixel_size_nm=entry.pixel_size_nm,
            group=entry.group,
            regions=tuple(entry.regions),
            lines=tuple(entry.lines),
            details=entry.details,
        )

    def save_points(self, name: str, table: pd.DataFrame) -> None:
        """Replace an entry's point table."""
        if not set(COLUMNS) <= set(table):
            table = from_marked(table)
        with self._lock:
            self._unsaved_points[self.entry(name).name] = table
            if name in self._handed_out:
                self._handed_out[name] = table
            self.flush()

    def edit_points(self, name: str, change: Change) -> pd.DataFrame:
        """Apply a change to the point table as it stands, losing no other thread's edit."""
        with self._lock:
            if name not in self._unsaved_points and name not in self._handed_out:
                self._known[name] = self._disk.digest(points_file(name))
            table = change(self._present_points(name))
            self.save_points(name, table)
            return table

    def flush(self) -> None:
        """Save whatever is unsaved. Points go first, so that the record never runs ahead."""
        with self._lock:
            if not self.unsaved:
                return
            with self._disk.locked():
                theirs = self._record_on_disk()
                clashes = [self._write_points(name) for name in list(self._unsaved_points)]
                clashes.append(self._write_record(theirs))
        if any(clashes):
            raise ConflictError(
                f"Another program has also changed {'; '.join(filter(None, clashes))}. "
                "Nothing was overwritten. Choose which version to keep."
            )

    def resolve(self, keep: Literal["mine", "theirs"]) -> None:
        """End a conflict. The version that is not kept stays in the ``conflicts`` folder."""
        with self._lock, self._disk.locked():
            theirs = self._record_on_disk()
            for name in list(self._unsaved_points):
                if self._write_points(name) and keep == "mine":
                    self._set_aside(points_file(name))
                    self._known[name] = self._disk.digest(points_file(name))
                    self._write_points(name)
                if self._unsaved_points.pop(name, None) is not None:
                    self._handed_out.pop(name, None)
            if self._write_record(theirs):
                sides = [self._record, theirs]
                self._set_aside(STUDY_FILE)
                joined, _ = merge(self._saved_record, *(sides if keep == "mine" else sides[::-1]))
                self._disk.write(STUDY_FILE, record_text(joined, self.folder))
            self._record = self._saved_record = load_record(self.folder)

    def save_as(self, folder: str | Path) -> None:
        """Write the whole study, unsaved edits included, to a new folder, and go on there."""
        disk = Disk(Path(folder).resolve())
        with self._lock, disk.locked(new=True):
            known: dict[str, str | None] = {}
            for name in self._record.entries:
                file = points_file(name)
                if name in self._unsaved_points:
                    known[name] = disk.write(file, points_text(self._unsaved_points[name]))
                elif (self.folder / file).exists():
                    known[name] = disk.write(file, (self.folder / file).read_text("utf-8"))
            written = disk.write(STUDY_FILE, record_text(self._record, disk.folder))
            self._on_disk = written, self._record
            self._disk, self._known, self._saved_record = disk, known, self._record
            self._unsaved_points = {}

    def _set(self, **parts: Any) -> None:
        self._record = dataclasses.replace(self._record, **parts)
        self.flush()

    def _present_points(self, name: str) -> pd.DataFrame:
        table = self._unsaved_points.get(name, self._handed_out.get(name))
        return load_points(self.folder / points_file(name)) if table is None else table

    def _write_points(self, name: str) -> str:
        """Write an unsaved table, or else set it aside and describe the clash."""
        file, text = points_file(name), points_text(self._unsaved_points[name])
        if self._disk.digest(file) not in (None, self._known.get(name), digest(text)):
            return f"the points of {name} (yours are in {self._disk.keep_copy(file, text, 'mine')})"
        self._known[name] = self._disk.write(file, text)
        del self._unsaved_points[name]
        return ""

    def _record_on_disk(self) -> Record:
        """Return the record as it is now, which is only parsed if another program wrote it."""
        content = self._disk.digest(STUDY_FILE)
        if content != self._on_disk[0]:
            self._on_disk = content, load_record(self.folder)
        return self._on_disk[1]

    def _write_record(self, theirs: Record) -> str:
        """Write this program's changes into the record, or set them aside and name the clash."""
        if self._record == self._saved_record:
            return ""
        joined, clashes = merge(self._saved_record, self._record, theirs)
        text = record_text(joined, self.folder)
        if clashes:
            copy = self._disk.keep_copy(STUDY_FILE, text, "mine")
            return f"{', '.join(clashes)} (your version is in {copy})"
        self._on_disk = self._disk.write(STUDY_FILE, text), joined
        self._saved_record = self._record
        return ""

    def _set_aside(self, file: str) -> None:
        text = (self.folder / file).read_text("utf-8")
        self._disk.keep_copy(file, text, f"theirs-{digest(text)[:4]}")


def _fingerprinted(entry: Entry) -> Entry:
    """Take the fingerprint of each file that has none yet."""
    lacking = {role: path for role, path in entry.files.items() if role not in entry.fingerprints}
    marks = {role: Fingerprint.of(path) for role, path in lacking.items()}
    return dataclasses.replace(entry, fingerprints=entry.fingerprints | marks) if marks else entry
