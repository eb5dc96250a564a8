"""One micrograph or larva of a study, and the files that it is made from."""

import functools
import json
import math
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from punctum.base.errors import InputError

State = Literal["new", "detected", "reviewed", "excluded"]
STATES: tuple[State, ...] = get_args(State)
Vertices = list[list[float]]

IMAGE, MARKED, OUTLINES = "image", "marked", "outlines"
"""The roles of a micrograph, and of files whose points or regions were copied into the study."""
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Fingerprint:
    """What a file held when it was linked. An unchanged time spares reading it again."""

    size: int
    crc32: str
    modified_ns: int = field(default=0, compare=False)

    @classmethod
    def of(cls, path: Path) -> "Fingerprint":
        """Read a file's fingerprint."""
        status = path.stat()
        checksum = _checksum(path, status.st_size, status.st_mtime_ns)
        return cls(status.st_size, checksum, status.st_mtime_ns)

    def matches(self, path: Path) -> bool:
        """Say whether a file still has this content."""
        status = path.stat()
        if status.st_size != self.size:
            return False
        return status.st_mtime_ns == self.modified_ns or Fingerprint.of(path) == self


@functools.lru_cache(maxsize=10_000)
def _checksum(path: Path, size: int, modified_ns: int) -> str:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:08x}"


@dataclass(frozen=True)
class Entry:
    """A study's record of one specimen. Its points are kept apart from it.

    ``files`` maps a role, such as ``image``, to a path. ``regions`` and ``lines`` hold lists of
    ``[y, x]`` vertices. ``labels`` are the user's own columns, and ``details`` is anything else
    that the analysis stores, ready for JSON. ``stamp`` and ``imported`` tell from what the
    points were detected or imported, so that finished work is not done again.
    """

    name: str
    shape: tuple[int, int]
    files: dict[str, Path] = field(default_factory=dict)
    group: str = ""
    pixel_size_nm: float | None = None
    state: State = "new"
    regions: list[Vertices] = field(default_factory=list)
    lines: list[Vertices] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    fingerprints: dict[str, Fingerprint] = field(default_factory=dict)
    stamp: str = ""
    imported: str = ""

    def __post_init__(self) -> None:
        if self.state not in STATES:
            raise InputError(f"{self.name}: '{self.state}' is not one of {', '.join(STATES)}.")
        if len(self.shape) != 2 or min(self.shape) <= 0:
            raise InputError(f"{self.name} needs a positive height and width, not {self.shape}.")
        size = self.pixel_size_nm
        if size is not None and not 0 < size < math.inf:
            raise InputError(f"{self.name}: the pixel size must be above zero, not {size}.")
        plain = {
            "shape": tuple(map(int, self.shape)),
            "files": {role: absolute(path) for role, path in self.files.items()},
            "pixel_size_nm": None if size is None else float(size),
            "regions": [_vertices(ring) for ring in self.regions],
            "details": json.loads(as_json(self.details)),
            "lines": [_vertices(line) for line in self.lines],
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    @property
    def images(self) -> dict[str, Path]:
        """The files that hold pixels, by role."""
        return {role: path for role, path in self.files.items() if role not in (MARKED, OUTLINES)}

    @property
    def image_contents(self) -> list[tuple[str, int, str]]:
        """The role, size and checksum of each image."""
        marks = ((role, self.fingerprints[role]) for role in sorted(self.images))
        return [(role, mark.size, mark.crc32) for role, mark in marks]


def absolute(path: str | Path) -> Path:
    """Return a file's one full name. A link to a file keeps its own."""
    return Path(path).parent.resolve() / Path(path).name


def as_json(value: Any) -> str:
    """Write a value as JSON, with any arrays as lists."""
    return json.dumps(value, default=lambda array: array.tolist())


def _vertices(yx: Any) -> Vertices:
    return list(np.asarray(yx, float).reshape(-1, 2).tolist())


@dataclass(frozen=True)
class Problem:
    """Why an entry or a file could not be used. ``message`` names the file and the cause."""

    name: str
    message: str
    role: str = ""
    error: Exception | None = field(default=None, compare=False)


def link_problems(entry: Entry) -> list[Problem]:
    """Name an entry's files that are missing, or have changed since they were linked."""
    problems = []
    for role, path in entry.images.items():
        try:
            if role in entry.fingerprints and not entry.fingerprints[role].matches(path):
                message = f"{path} has changed since it joined the study. Relink it to accept it."
                problems.append(Problem(entry.name, message, role))
        except OSError as error:
            cause = "is missing" if isinstance(error, FileNotFoundError) else "cannot be read"
            message = f"{path} {cause}. Put it back, or relink it."
            problems.append(Problem(entry.name, message, role, error))
    return problems
