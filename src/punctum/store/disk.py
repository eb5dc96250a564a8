"""Writing a study's files without ever overwriting another program's work."""

import errno
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from punctum.base.errors import InputError
from punctum.base.text import error_text
from punctum.io.export import write_text
from punctum.store.record import STUDY_FILE

LOCK_FILE = ".lock"
CONFLICTS_FOLDER = "conflicts"
LOCK_TIMEOUT_S = 10


class SaveError(InputError):
    """An edit could not be written. It is kept in memory until a later save succeeds."""


class ConflictError(SaveError):
    """Another program changed the same thing. Both versions are on disk."""


class Disk:
    """A study's folder. Files are named relative to it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._copy_tag = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"

    @contextmanager
    def locked(self, *, new: bool = False) -> Iterator[None]:
        """Keep other programs out. The system frees the lock of a program that is killed."""
        try:
            if not new and not (self.folder / STUDY_FILE).exists():
                raise OSError(errno.ENOENT, "The study has been moved or deleted", str(self.folder))
            self.folder.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / LOCK_FILE, timeout=LOCK_TIMEOUT_S):
                if new and (self.folder / STUDY_FILE).exists():
                    raise InputError(f"{self.folder} already holds a study. Choose another folder.")
                yield
        except OSError as error:
            busy = isinstance(error, filelock.Timeout)
            cause = "Another program is holding it." if busy else error_text(error)
            raise SaveError(
                f"The study could not be saved. {cause} Your edits are kept for now: "
                "try again, or save the study in another folder."
            ) from error

    def write(self, file: str, text: str) -> None:
        """Write a file, whole or not at all."""
        (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
        write_text(text, self.folder / file)

    def conflict_copy(self, whose: str) -> "Disk":
        """Return the folder for one side of a conflict."""
        return Disk(self.folder / CONFLICTS_FOLDER / f"{self._copy_tag}-{whose}")
