"""A specimen's point table, and its file in a study."""

import functools
import re
from pathlib import Path

import numpy as np
import pandas as pd

from punctum.base.errors import InputError
from punctum.io.export import guard_formulas, unguard_formulas
from punctum.io.files import reading
from punctum.io.layout import ZERO_PADDED
from punctum.io.points import NAME_COLUMNS
from punctum.io.tables import SAMPLE_LINES
from punctum.spatial.corrections import COLUMNS, SOURCES, empty_table, from_marked
from punctum.store.keys import digest

POINTS_FOLDER = "points"
MAX_STEM = 60


class PointTable:
    """Rows in memory, or a file that is read only when needed, so that a study opens at once."""

    def __init__(self, rows: pd.DataFrame | None = None, path: Path | None = None) -> None:
        is_whole = rows is None or set(COLUMNS) <= set(rows)
        self._rows, self.path = rows if is_whole else from_marked(rows), path
        self._key = self._text = ""

    @property
    def rows(self) -> pd.DataFrame:
        """The table. Do not modify it."""
        if self._rows is not None:
            return self._rows
        return _empty() if self.path is None else _read(self.path, self.key())

    @property
    def is_lost(self) -> bool:
        """Whether its file has been deleted."""
        return self._rows is None and self.path is not None and not self.path.exists()

    def is_stored_in(self, folder: Path) -> bool:
        """Say whether it is nothing but a file in a folder."""
        return self._rows is None and self.path is not None and self.path.parent == folder

    def in_memory(self) -> "PointTable":
        """Return a table that outlives its file, which the next edit replaces."""
        if self._rows is not None or self.path is None:
            return self
        held = PointTable(self.rows, self.path)
        held._key = self.key()
        return held

    def text(self) -> str:
        """Return the table as CSV."""
        self._text = self._text or guard_formulas(self.rows).to_csv(
            index=False, lineterminator="\n"
        )
        return self._text

    def key(self) -> str:
        """Return the key of its content."""
        if self._rows is not None:
            self._key = self._key or digest(self.text())
            return self._key
        if self.path is None or self.is_lost:
            return ""
        status = self.path.stat()
        return _digest_of(self.path, status.st_size, status.st_mtime_ns)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PointTable):
            return NotImplemented
        return (self.path is not None and self.path == other.path) or self.key() == other.key()


NO_POINTS = PointTable()
_empty = functools.cache(empty_table)


def file_stem(identity: str, name: str, content_key: str) -> str:
    """Return a name that suits every file system, and that no other specimen or content has."""
    words = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[-MAX_STEM:]
    return f"{words}_{digest(identity + content_key)[:8]}"


@functools.lru_cache(maxsize=10_000)
def _digest_of(path: Path, size: int, modified_ns: int) -> str:
    return digest(path.read_bytes())


@functools.lru_cache(maxsize=16)
def _read(path: Path, content_key: str) -> pd.DataFrame:
    """Read a study's point table. A damaged one is refused, lest a save replace it."""
    with reading(path, "a study's points"):
        start = pd.read_csv(path, dtype=object, nrows=SAMPLE_LINES, na_filter=False)
        if lacking := [name for name in COLUMNS if name not in start]:
            raise InputError(f"{path} is damaged: it has no column '{lacking[0]}'.")
        names = [name for name in start if _holds_names(name, start[name])]
        types = dict.fromkeys(COLUMNS, "float64") | dict.fromkeys(["source", *names], "str")
        types["id"] = "int64"
        table = pd.read_csv(
            path, dtype=types, keep_default_na=False, na_values=[""], float_precision="round_trip"
        )
    placed = np.isfinite(table["y"]).all() and np.isfinite(table["x"]).all()
    if not (placed and table["source"].isin(SOURCES).all() and table["id"].is_unique):
        raise InputError(f"{path} is damaged: each row needs its own id, a place and a source.")
    return unguard_formulas(table).infer_objects()


def _holds_names(heading: str, cells: pd.Series) -> bool:
    return heading.casefold() in NAME_COLUMNS or any(map(ZERO_PADDED.fullmatch, cells))
