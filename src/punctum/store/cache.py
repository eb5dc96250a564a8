"""What is kept only to save time: small files in the study, and results in the user's cache."""

import pickle
import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import platformdirs

from punctum.io.export import replacing
from punctum.store.keys import digest
from punctum.store.specimen import Specimen

R = TypeVar("R")
CACHE_FOLDER = ".cache"
KEPT_FOR_S = 30 * 24 * 3600


def keep_thumbnail(study_folder: Path, specimen: Specimen, jpeg: bytes) -> None:
    """Keep a specimen's picture if there is room. It can always be made again."""
    if jpeg:
        keep_files(study_folder, {_thumbnail_name(specimen): jpeg})


def kept_thumbnail(study_folder: Path, specimen: Specimen) -> bytes:
    """Return the picture that was kept of a specimen's present files, or no bytes."""
    return kept_file(study_folder, _thumbnail_name(specimen))


def keep_files(study_folder: Path, contents: Mapping[str, bytes]) -> None:
    """Keep files, by name, that can be made again, if there is room."""
    with suppress(OSError):
        for name, content in contents.items():
            (study_folder / CACHE_FOLDER).mkdir(exist_ok=True)
            with replacing(study_folder / CACHE_FOLDER / name) as scratch:
                scratch.write_bytes(content)


def kept_file(study_folder: Path, name: str) -> bytes:
    """Return the content of such a file, or no bytes."""
    path = study_folder / CACHE_FOLDER / name
    return path.read_bytes() if path.exists() else b""


def keep_only_files(study_folder: Path, suffix: str, names: Collection[str]) -> None:
    """Forget the other files that end in ``suffix``."""
    with suppress(OSError):
        for path in (study_folder / CACHE_FOLDER).glob(f"*{suffix}"):
            if path.name not in names:
                path.unlink()


def _thumbnail_name(specimen: Specimen) -> str:
    return f"{digest(repr(specimen.image_contents))}.jpg"


class ResultCache(Generic[R]):
    """One study's results of one sort, by the key of their inputs.

    They are pickles, so they stay out of the study's folder, which may come from someone else.
    """

    def __init__(self, study_folder: Path, sort: str) -> None:
        name = digest(ascii((study_folder, sort)))
        self._folder = platformdirs.user_cache_path("punctum") / "results" / name
        self._without_room: dict[str, R] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._without_room or (self._folder / key).exists()

    def __getitem__(self, key: str) -> R:
        if key in self._without_room:
            return self._without_room[key]
        result: R = pickle.loads((self._folder / key).read_bytes())
        return result

    def __setitem__(self, key: str, result: R) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._folder / key) as scratch:
                scratch.write_bytes(pickle.dumps(result))
        except OSError:
            self._without_room[key] = result

    def keep_only(self, keys: Collection[str]) -> None:
        """Forget this study's other results, and all results of studies that are long unused."""
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.name not in keys:
                    path.unlink()
            self._folder.touch()
            for other in self._folder.parent.iterdir():
                if time.time() - other.stat().st_mtime > KEPT_FOR_S:
                    shutil.rmtree(other)
