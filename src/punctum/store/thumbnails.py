"""Small pictures of a study's images, kept so that a report need not read the images again."""

from contextlib import suppress
from pathlib import Path

from punctum.io.export import replacing
from punctum.store.entry import Entry
from punctum.store.record import digest
from punctum.store.study import Study

CACHE_FOLDER = ".cache"


def keep_thumbnail(study: Study, entry: Entry, jpeg: bytes) -> None:
    """Keep an entry's picture if there is room. It can always be made again."""
    if jpeg:
        with suppress(OSError):
            (study.folder / CACHE_FOLDER).mkdir(exist_ok=True)
            with replacing(_path(study, entry)) as scratch:
                scratch.write_bytes(jpeg)


def kept_thumbnail(study: Study, entry: Entry) -> bytes:
    """Return the picture that was kept of an entry's present files, or no bytes."""
    path = _path(study, entry)
    return path.read_bytes() if path.exists() else b""


def _path(study: Study, entry: Entry) -> Path:
    return study.folder / CACHE_FOLDER / f"{digest(repr(entry.image_contents))}.jpg"
