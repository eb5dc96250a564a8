"""A study: many specimens, saved at every edit."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, Literal, Self

import pandas as pd

from punctum.base.errors import InputError
from punctum.io.files import reading
from punctum.store.disk import ConflictError, Disk
from punctum.store.keys import key_of
from punctum.store.points import NO_POINTS, POINTS_FOLDER, PointTable, file_stem
from punctum.store.record import MAX_MEGABYTES, STUDY_FILE, Record, load_record, merge, record_text
from punctum.store.specimen import S


class Study(Generic[S]):
    """A study folder, from `create` or `open`. Any thread may call any method.

    Every edit is saved at once, in one atomic step: new point tables get files of their own, and
    count only when ``study.json`` names them. If saving fails, the method raises ``SaveError`` and
    the edit stays in memory, where all methods see it, until `flush` or `save_as` succeeds.
    """

    def __init__(self, folder: Path, record: Record[S], specimen_type: type[S]) -> None:
        self.specimen_type = specimen_type
        self._disk = Disk(folder)
        self._lock = threading.RLock()
        self._record = self._saved = record
        self._seen = b""
        """The content of ``study.json`` when it was last read or written here."""

    @classmethod
    def create(
        cls,
        folder: str | Path,
        kind: str,
        specimen_type: type[S],
        settings: Mapping[str, object] = {},
    ) -> Self:
        """Start an empty study of a kind such as ``gold``, in a folder that holds none."""
        study = cls(Path(folder).resolve(), Record(kind, dict(settings)), specimen_type)
        study.save_as(folder)
        return study

    @classmethod
    def open(cls, folder: Path, type_of: Callable[[str], type[S]]) -> Self:
        """Open a study, which writes nothing. ``type_of`` gives each kind's type of specimen."""
        with reading(folder / STUDY_FILE, "a study", MAX_MEGABYTES):
            content = (folder / STUDY_FILE).read_bytes()
        record = load_record(folder.resolve(), type_of)
        study = cls(folder.resolve(), record, type_of(record.kind))
        study._seen = content
        return study

    @property
    def folder(self) -> Path:
        """Where it is kept."""
        return self._disk.folder

    @property
    def record(self) -> Record[S]:
        """All that it holds at this moment, which later edits leave as it is."""
        return self._record

    @property
    def kind(self) -> str:
        """The name of its subject."""
        return self._record.kind

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of the settings."""
        return dict(self._record.settings)

    @property
    def specimens(self) -> tuple[S, ...]:
        """Its specimens, in the order of their names."""
        return self._record.specimens

    @property
    def unsaved(self) -> bool:
        """Whether some edit is only in memory."""
        with self._lock:
            return self._record is not self._saved

    def specimen(self, name: str) -> S:
        """Return one specimen, with its points read.

        Parameters
        ----------
        name
            Its name in the study, which is its path in the folder.

        Returns
        -------
        S
            The specimen. Its ``points`` also holds removed points and near misses.

        Raises
        ------
        InputError
            If the study has none of that name.
        """
        with self._lock:
            if name not in self._record.by_name:
                raise InputError(f"The study has no image named '{name}'.")
            return self._record.by_name[name].in_memory()

    def with_id(self, identity: str) -> S | None:
        """Return a specimen, whatever it is now called, or None if it has been forgotten."""
        with self._lock:
            return next((s.in_memory() for s in self.specimens if s.id == identity), None)

    def key(self) -> str:
        """Return the key of all that it holds."""
        with self._lock:
            return key_of(self._record.settings, self._record.specimens)

    def follow(self) -> bool:
        """Take in what other programs have saved, and say whether there was anything."""
        with self._lock, suppress(OSError):
            before, theirs = self._record, self._record_on_disk()
            if not self.unsaved:
                self._record = self._saved = theirs
            return self._record is not before
        return False

    def change(self, change: Callable[[Record[S]], Record[S]]) -> None:
        """Make any change to the study as it now is on disk, and save that in one step."""
        with self._lock:
            self.follow()
            if (changed := change(self._record)) != self._record:
                self._record = changed
            self.flush()

    def exchange(self, before: Record[S], after: Record[S]) -> bool:
        """Put a record in the place of the one that it was made from, if that is still the one."""
        with self._lock:
            self.follow()
            if is_current := self._record == before:
                self.change(lambda _: after)
            return is_current

    def add(self, *specimens: S) -> None:
        """Add specimens, whose names must be new."""
        self.change(lambda record: with_added(record, specimens))

    def edit_all(self, changes: Mapping[str, Callable[[S], S]]) -> None:
        """Change specimens by their ids, each by a function of how it now stands."""
        self.change(
            lambda record: record.with_specimens(
                changes[specimen.id](specimen) if specimen.id in changes else specimen
                for specimen in record.specimens
            )
        )

    def split_all(self, changes: Mapping[str, Callable[[S], Sequence[S]]]) -> None:
        """Do as `edit_all` does, where each specimen is followed by any new ones that it gives."""

        def change(record: Record[S]) -> Record[S]:
            parts = [changes[s.id](s) if s.id in changes else [s] for s in record.specimens]
            changed = record.with_specimens(first for first, *_ in parts)
            return with_added(changed, (new for _, *more in parts for new in more))

        self.change(change)

    def edit(self, name: str, change: Callable[[S], S]) -> S:
        """Change a specimen by a function of how it now stands, and return it."""
        self.follow()
        self.edit_all({self.specimen(name).id: change})
        return self.specimen(name)

    def update(self, name: str, **fields: Any) -> S:
        """Set some of a specimen's fields."""
        return self.edit(name, lambda specimen: replace(specimen, **fields))

    def edit_points(self, name: str, change: Callable[[pd.DataFrame], pd.DataFrame]) -> S:
        """Change a specimen's point table."""
        return self.edit(name, lambda specimen: specimen.with_points(change(specimen.points)))

    def flush(self) -> None:
        """Save whatever is unsaved, joined with what other programs have saved meanwhile."""
        with self._lock:
            if not self.unsaved:
                return
            with self._disk.locked():
                theirs = self._record_on_disk()
                joined, clashes = self._joined(self._record, theirs)
                if not clashes:
                    self._commit(joined, theirs)
                    return
                copy = self._disk.conflict_copy("mine")
                _write(joined, copy)
        raise ConflictError(
            f"Another program has also changed {', '.join(clashes)}. Nothing was overwritten, and "
            f"your version is in {copy.folder}. Choose which version to keep."
        )

    def resolve(self, keep: Literal["mine", "theirs"]) -> None:
        """End a conflict. The version that is not kept stays in the ``conflicts`` folder."""
        with self._lock, self._disk.locked():
            mine, theirs = self._record, self._record_on_disk()
            kept, lost = (mine, theirs) if keep == "mine" else (theirs, mine)
            loser = "theirs" if keep == "mine" else "mine"
            _write(self._joined(lost, kept)[0], self._disk.conflict_copy(loser))
            self._commit(self._joined(kept, lost)[0], theirs)

    def save_as(self, folder: str | Path) -> None:
        """Write the whole study, unsaved edits included, to a new folder, and go on there."""
        disk = Disk(Path(folder).resolve())
        with self._lock, disk.locked(new=True):
            self._record, self._seen = _write(self._record, disk)
            self._disk, self._saved = disk, self._record

    def _record_on_disk(self) -> Record[S]:
        """Return the record as it is now, which is only parsed if another program wrote it."""
        content = (self.folder / STUDY_FILE).read_bytes()
        if content == self._seen:
            return self._saved
        theirs = load_record(self.folder, lambda _: self.specimen_type)
        if not self.unsaved:
            self._seen = content
        return theirs

    def _joined(self, winner: Record[S], other: Record[S]) -> tuple[Record[S], list[str]]:
        return (winner, []) if other is self._saved else merge(self._saved, winner, other)

    def _commit(self, record: Record[S], replaced: Record[S]) -> None:
        self._record, self._seen = _write(record, self._disk)
        self._saved = self._record
        before, after = ({s.point_table.path for s in r.specimens} for r in (replaced, self._saved))
        for path in before - after:
            if path is not None and path.parent == self.folder / POINTS_FOLDER:
                with suppress(OSError):  # A file that is left behind does no harm.
                    path.unlink()


def with_added(record: Record[S], specimens: Iterable[S]) -> Record[S]:
    """Return a record with further specimens. Two programs that add one give it the same id."""
    by_id, names = {specimen.id: specimen for specimen in record.specimens}, set(record.by_name)
    for specimen in specimens:
        if specimen.name in names:
            raise InputError(f"The study already has an image named '{specimen.name}'.")
        identity = specimen.id or key_of(specimen.name, specimen.image_contents)
        while identity in by_id:
            identity = key_of(identity)
        by_id[identity] = replace(specimen, id=identity)
        names.add(specimen.name)
    return record.with_specimens(by_id.values())


def _write(record: Record[S], disk: Disk) -> tuple[Record[S], bytes]:
    """Write the point tables that a folder lacks and then the record, and return it as saved."""

    def stored(specimen: S) -> S:
        table = specimen.point_table
        if table is NO_POINTS or table.is_lost:
            return specimen
        if table.is_stored_in(disk.folder / POINTS_FOLDER):
            return specimen
        file = f"{POINTS_FOLDER}/{file_stem(specimen.id, specimen.name, table.key())}.csv"
        disk.write(file, table.text())
        return replace(specimen, point_table=PointTable(path=disk.folder / file))

    record = record.with_specimens(map(stored, record.specimens))
    text = record_text(record, disk.folder)
    disk.write(STUDY_FILE, text)
    return record, text.encode()
