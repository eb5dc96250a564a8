"""``study.json``, as described in ``docs/formats/study.md``."""

import dataclasses
import functools
import json
import os
import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Self, cast

import pydantic

from punctum.base.errors import InputError
from punctum.io.files import reading
from punctum.store import format_1
from punctum.store.keys import digest
from punctum.store.points import NO_POINTS, PointTable
from punctum.store.specimen import S, Specimen

FORMAT_VERSION = 2
STUDY_FILE = "study.json"
MAX_MEGABYTES = 500

_ABSENT = object()


@dataclass(frozen=True)
class Record(Generic[S]):
    """All that a study holds. ``source`` is the folder of files that it follows, if any."""

    kind: str
    settings: dict[str, Any]
    specimens: tuple[S, ...] = ()
    source: Path | None = None

    def with_specimens(self, specimens: Iterable[S]) -> Self:
        """Return it with these specimens, in the order of their names."""
        ordered = sorted(specimens, key=lambda specimen: natural_order(specimen.name))
        return replace(self, specimens=tuple(ordered))

    @functools.cached_property
    def by_name(self) -> dict[str, S]:
        """The specimens, by name."""
        return {specimen.name: specimen for specimen in self.specimens}


@functools.lru_cache(maxsize=100_000)
def natural_order(name: str) -> tuple[list[list[str | int]], str]:
    """Return what sorts paths as people do, with 2 before 10."""
    parts = (re.split(r"(\d+)", part) for part in name.casefold().split("/"))
    return [[int(run) if n % 2 else run for n, run in enumerate(part)] for part in parts], name


def record_text(record: Record[S], folder: Path) -> str:
    """Return the content of ``study.json``, with a line for each specimen."""
    head = {
        "format": FORMAT_VERSION,
        "kind": record.kind,
        "saved_in": str(folder),
        "source": record.source and _relative(record.source, folder),
        "settings": record.settings,
    }
    lines = [f" {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    entries = ",\n".join(f"  {_entry_text(specimen, folder)}" for specimen in record.specimens)
    return "\n".join(["{", *lines, ' "entries": [', entries, " ]", "}", ""])


def load_record(folder: Path, type_of: Callable[[str], type[S]]) -> Record[S]:
    """Read ``study.json`` of this format or an earlier one. ``type_of`` knows the kinds."""
    path = folder / STUDY_FILE
    with reading(path, "a study", MAX_MEGABYTES):
        plain = json.loads(path.read_bytes())
        if plain["format"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {plain['format']}, from a newer Punctum. "
                f"This one reads up to version {FORMAT_VERSION}: please update it."
            )
        specimen_type, settings = type_of(plain["kind"]), dict(plain["settings"])
        adapter = _adapter(cast(Hashable, specimen_type))

        def find(name: str) -> Path:
            """A study that was moved without its images finds them from where it used to be."""
            homes = folder, Path(plain.get("saved_in", folder))
            here, before = (Path(os.path.normpath(home / name)) for home in homes)
            return before if before.exists() and not here.exists() else here

        def parse(entry: dict[str, Any]) -> S:
            files = {r: link | {"path": find(link["path"])} for r, link in entry["files"].items()}
            points = PointTable(path=folder / entry["points"]) if entry["points"] else NO_POINTS
            known = {"id": digest(ascii(entry["name"]))} | entry
            fields = known | {"files": files, "point_table": points}
            specimen: S = adapter.validate_python([fields])[0]
            return specimen

        if plain["format"] == 1:
            specimens = [
                format_1.upgraded(entry, settings, specimen_type, parse)
                for entry in plain["entries"]
            ]
        else:
            specimens = [parse(entry) for entry in plain["entries"]]
        source = find(plain["source"]) if plain.get("source") else None
        return Record[S](plain["kind"], settings, source=source).with_specimens(specimens)


def merge(base: Record[S], mine: Record[S], theirs: Record[S]) -> tuple[Record[S], list[str]]:
    """Join two programs' changes to ``base``, and list what both changed. There ``mine`` wins."""
    clashes: list[str] = []

    def join(old: Any, ours: Any, other: Any, where: str) -> Any:
        if ours is old or ours == old:
            return other
        if other in (old, ours):
            return ours
        if all(isinstance(side, Specimen) for side in (old, ours, other)):
            sides = (fields_of(side) for side in (old, ours, other))
            return replace(ours, **join_keys(sides, suffix=f" of {ours.name}"))
        clashes.append(getattr(ours, "name", getattr(other, "name", where)))
        return ours

    def join_keys(sides: Iterable[dict[str, Any]], suffix: str) -> dict[str, Any]:
        old, ours, other = sides
        joined = {}
        for key in old | other | ours:
            before, here, there = (side.get(key, _ABSENT) for side in (old, ours, other))
            joined[key] = join(before, here, there, f"the {key.replace('_', ' ')}{suffix}")
        return {key: value for key, value in joined.items() if value is not _ABSENT}

    records = base, mine, theirs
    settings = join_keys((record.settings for record in records), suffix=" in the settings")
    specimens = join_keys(({s.id: s for s in record.specimens} for record in records), suffix="")
    source = theirs.source if mine.source == base.source else mine.source
    joined = replace(mine, settings=settings, source=source).with_specimens(specimens.values())
    return joined, clashes


def fields_of(specimen: Specimen) -> dict[str, Any]:
    """Return a specimen's fields by name."""
    return {field.name: getattr(specimen, field.name) for field in dataclasses.fields(specimen)}


@functools.cache
def _adapter(specimen_type: Any) -> pydantic.TypeAdapter[Any]:
    config = pydantic.ConfigDict(arbitrary_types_allowed=True)
    return pydantic.TypeAdapter(list[specimen_type], config=config)


def _entry_text(specimen: Specimen, folder: Path) -> str:
    plain = fields_of(specimen)
    points = plain.pop("point_table").path
    plain["points"] = points and _relative(points, folder)

    def simpler(value: Any) -> Any:
        if isinstance(value, Path):
            return _relative(value, folder)
        return vars(value) if dataclasses.is_dataclass(value) else value.tolist()

    return json.dumps(plain, default=simpler)


@functools.lru_cache(maxsize=100_000)
def _relative(path: Path, folder: Path) -> str:
    same_drive = path.drive == folder.drive
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()
