"""The files of a study, as described in ``docs/formats/study.md``."""

import dataclasses
import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from punctum.base.errors import InputError
from punctum.io.export import guard_formulas, unguard_formulas
from punctum.io.files import reading
from punctum.io.layout import ZERO_PADDED
from punctum.io.points import NAME_COLUMNS
from punctum.io.tables import SAMPLE_LINES
from punctum.spatial.corrections import COLUMNS, SOURCES
from punctum.store.entry import Entry, Fingerprint, as_json

FORMAT_VERSION = 1
STUDY_FILE = "study.json"
POINTS_FOLDER = "points"
MAX_MEGABYTES = 500
MAX_STEM = 60

_ABSENT = object()


@dataclass(frozen=True)
class Record:
    """What ``study.json`` says. Paths are absolute here, and relative in the file."""

    kind: str
    settings: dict[str, Any]
    entries: dict[str, Entry]


def digest(content: bytes | str) -> str:
    """Return a short name for some content."""
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[
        :16
    ]


def points_file(name: str) -> str:
    """Return where an entry's points are kept: a name that suits every file system."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[-MAX_STEM:]
    return f"{POINTS_FOLDER}/{stem}_{digest(ascii(name))[:8]}.csv"


def points_text(table: pd.DataFrame) -> str:
    """Return a point table as CSV."""
    return str(guard_formulas(table).to_csv(index=False, lineterminator="\n"))


def load_points(path: Path) -> pd.DataFrame:
    """Read a study's point table. A damaged one is refused, lest a save replace it."""
    with reading(path, "a study's points"):
        start = pd.read_csv(path, dtype=object, nrows=SAMPLE_LINES, na_filter=False)
        if lacking := [name for name in COLUMNS if name not in start]:
            raise InputError(f"{path} is damaged: it has no column '{lacking[0]}'.")
        names = [name for name in start if _holds_names(name, start[name])]
        types = dict.fromkeys(COLUMNS, "float64") | dict.fromkeys(["source", *names], "str")
        types["id"] = "int64"
        table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
    placed = np.isfinite(table["y"]).all() and np.isfinite(table["x"]).all()
    if not (placed and table["source"].isin(SOURCES).all() and table["id"].is_unique):
        raise InputError(f"{path} is damaged: each row needs its own id, a place and a source.")
    return unguard_formulas(table).infer_objects()


def _holds_names(heading: str, cells: pd.Series) -> bool:
    return heading.casefold() in NAME_COLUMNS or any(map(ZERO_PADDED.fullmatch, cells))


def record_text(record: Record, folder: Path) -> str:
    """Return the content of ``study.json``, with a line for each entry."""
    head = {"format": FORMAT_VERSION, "kind": record.kind, "saved_in": str(folder)}
    lines = [f" {as_json(key)}: {as_json(value)}," for key, value in head.items()]
    entries = ",\n".join(f"  {as_json(_plain(entry, folder))}" for entry in record.entries.values())
    lines += [f' "settings": {as_json(record.settings)},', ' "entries": [', entries, " ]"]
    return "\n".join(["{", *lines, "}", ""])


def load_record(folder: Path) -> Record:
    """Read ``study.json``, and refuse one from a newer format."""
    path = folder / STUDY_FILE
    with reading(path, "a study", MAX_MEGABYTES):
        plain = json.loads(path.read_bytes())
        if plain["format"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {plain['format']}, from a newer Punctum. "
                f"This one reads up to version {FORMAT_VERSION}: please update it."
            )
        homes = folder, Path(plain.get("saved_in", folder))
        entries = {entry["name"]: _entry(entry, homes) for entry in plain["entries"]}
        return Record(plain["kind"], dict(plain["settings"]), entries)


def merge(base: Record, mine: Record, theirs: Record) -> tuple[Record, list[str]]:
    """Join two programs' changes to ``base``, and list what both changed. There ``mine`` wins."""
    clashes: list[str] = []

    def join(old: Any, ours: Any, other: Any, where: str) -> Any:
        if ours is old or ours == old:
            return other
        if other in (old, ours):
            return ours
        if all(isinstance(side, Entry) for side in (old, ours, other)):
            return Entry(**join_keys(vars(old), vars(ours), vars(other), f" of {where}"))
        clashes.append(where)
        return ours

    def join_keys(old: Any, ours: Any, other: Any, suffix: str) -> dict[str, Any]:
        joined = {}
        for key in other | ours:
            before, here, there = (side.get(key, _ABSENT) for side in (old, ours, other))
            joined[key] = join(before, here, there, key + suffix)
        return {key: value for key, value in joined.items() if value is not _ABSENT}

    settings = join_keys(base.settings, mine.settings, theirs.settings, " in the settings")
    entries = join_keys(base.entries, mine.entries, theirs.entries, "")
    return Record(mine.kind, settings, entries), clashes


def _plain(entry: Entry, folder: Path) -> dict[str, Any]:
    plain: dict[str, Any] = vars(entry) | {"points": points_file(entry.name)}
    marks = plain.pop("fingerprints")
    plain["files"] = {
        role: {"path": _relative(path, folder), **vars(marks[role])}
        for role, path in entry.files.items()
    }
    return plain


def _relative(path: Path, folder: Path) -> str:
    same_drive = path.drive == folder.drive
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()


def _entry(plain: dict[str, Any], homes: tuple[Path, Path]) -> Entry:
    files, fingerprints = {}, {}
    for role, link in plain.get("files", {}).items():
        # A study that was moved without its images finds them from where it used to be.
        here, before = (Path(os.path.normpath(home / link["path"])) for home in homes)
        files[role] = before if before.exists() and not here.exists() else here
        fingerprints[role] = Fingerprint(link["size"], link["crc32"], link["modified_ns"])
    known = {field.name for field in dataclasses.fields(Entry)} & plain.keys()
    fields: dict[str, Any] = {key: plain[key] for key in known}
    fields.update(files=files, fingerprints=fingerprints)
    return Entry(**fields)


def study_folder(path: Path) -> Path:
    """Return the folder of a ``study.json``, which users may give instead. Other paths stay."""
    return path.parent if path.name == STUDY_FILE else path
