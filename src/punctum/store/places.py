"""Where studies are: beside their files, in a folder of results, or not yet saved anywhere."""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import filelock
import platformdirs

from punctum.io.export import write_text
from punctum.store.keys import digest
from punctum.store.record import STUDY_FILE
from punctum.store.results_folder import read_record

DEFAULT_FOLDER = "punctum-study"
IN_USE_FILE = ".in-use"


def study_in(path: Path) -> Path | None:
    """Return the study that a folder, its ``study.json`` or a folder of its results stands for."""
    folder = path.parent if path.name == STUDY_FILE else path
    if (folder / STUDY_FILE).is_file():
        return folder.resolve()
    elsewhere = read_record(folder).get("study")
    return Path(elsewhere) if elsewhere and Path(elsewhere, STUDY_FILE).is_file() else None


def study_of(source: Path) -> Path | None:
    """Return the study that a folder is or has: the one within it, or else its latest."""
    own = source / DEFAULT_FOLDER
    latest = (s for s, folders, follows in _remembered() if follows and source.resolve() in folders)
    if (source / STUDY_FILE).is_file() or source.name == STUDY_FILE:
        return study_in(source)
    return study_in(own) or next(latest, None) or study_in(source)


def studies_of_files_in(source: Path) -> list[Path]:
    """List the studies, wherever they are kept, that this user has made of files in a folder."""
    inside = (
        s for s, folders, _ in _remembered() if any(f.is_relative_to(source) for f in folders)
    )
    return list(inside)


def remember(study: Path, folders: Iterable[Path], follows: bool = True) -> None:
    """Note whose files a study holds: all those of a folder that it ``follows``, or else some."""
    with suppress(OSError):  # The study is whole without that.
        data_folder("studies").mkdir(parents=True, exist_ok=True)
        text = json.dumps([str(study), sorted(set(map(str, folders))), follows])
        write_text(text, data_folder("studies") / f"{digest(ascii(study))}.json")


def _remembered() -> Iterator[tuple[Path, list[Path], bool]]:
    """Yield each study with its folders, the latest first."""
    with suppress(OSError):
        for note in sorted(data_folder("studies").glob("*.json"), key=_age):
            study, folders, follows = json.loads(note.read_bytes())
            if Path(study, STUDY_FILE).is_file():
                yield Path(study), [Path(folder) for folder in folders], follows


class Draft:
    """A folder for work that the user has not saved yet. It is in use until this program ends."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or data_folder("drafts") / uuid.uuid4().hex[:12]
        self.folder.mkdir(parents=True, exist_ok=True)
        self._in_use = filelock.FileLock(self.folder / IN_USE_FILE, thread_local=False)
        self._in_use.acquire(blocking=False)

    @classmethod
    def left_behind(cls) -> list["Draft"]:
        """Take over the drafts of programs that have ended, the oldest first."""
        drafts = []
        for folder in sorted(data_folder("drafts").glob("*/"), key=_age, reverse=True):
            with suppress(filelock.Timeout):
                drafts.append(cls(folder))
        return drafts

    def put_aside(self) -> None:
        """Leave it for a later window to offer."""
        self._in_use.release()

    def discard(self) -> None:
        """Delete it."""
        self._in_use.release()
        shutil.rmtree(self.folder, ignore_errors=True)


def data_folder(name: str) -> Path:
    """Return a folder of Punctum's own among the user's data."""
    return platformdirs.user_data_path("punctum").resolve() / name


def _age(path: Path) -> int:
    return -path.stat().st_mtime_ns
