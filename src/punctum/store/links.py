"""The user's files that a study is made from. It reads them, and never writes to them."""

import functools
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

from punctum.base.errors import InputError
from punctum.io.images import files_of, split_address

IMAGE, MARKED, OUTLINES = "image", "marked", "outlines"
"""The roles of an only image, and of files whose points or outlines were copied into the study."""
CHUNK_BYTES = 1 << 20
T = TypeVar("T")


@dataclass(frozen=True)
class Link:
    """A file, and what it held when it was linked. An unchanged time spares reading it again.

    ``chosen`` says that the user picked it, so that it need not lie in the study's source folder.
    ``part`` names the scene or plane that is meant, in a file that has several.
    """

    path: Path
    size: int
    crc32: str
    modified_ns: int = field(default=0, compare=False)
    chosen: bool = False
    part: str = ""

    @classmethod
    def to(cls, path: str | Path, chosen: bool = False) -> Self:
        """Link to a file, or to the address of a part of one, as it is now."""
        path, part = split_address(absolute(path))
        files, size, modified_ns = _status(path, part)
        return cls(path, size, _checksum(files, size, modified_ns), modified_ns, chosen, part)

    @property
    def address(self) -> Path:
        """What to read its pixels from."""
        return self.path / self.part

    @property
    def content(self) -> tuple[int, str]:
        """What tells this file, or this part of it, from others, wherever it lies."""
        return self.size, f"{self.crc32}/{self.part}" if self.part else self.crc32

    def renewed(self) -> Self:
        """Link to the same file as it is now."""
        if _status(self.path, self.part)[1:] == (self.size, self.modified_ns):
            return self
        return replace(self.to(self.address), chosen=self.chosen)

    def fault(self) -> str:
        """Say how the file differs from the one that was linked, if it does."""
        try:
            return "" if self.renewed().content == self.content else "has changed"
        except FileNotFoundError:
            return "is missing"
        except OSError:
            return "cannot be read"


def in_role(files: Mapping[str, T], *roles: str) -> dict[str, T]:
    """Return the files of some roles. A role's further files have a number: ``marked 2``."""
    return {role: file for role, file in files.items() if role.rstrip(" 0123456789") in roles}


def absolute(path: str | Path) -> Path:
    """Return a file's one full name. A symbolic link to a file keeps its own."""
    file, part = split_address(Path(path))
    return file.parent.resolve() / file.name / part


def _status(path: Path, part: str) -> tuple[tuple[Path, ...], int, int]:
    """Return the files that hold a part, their size, and the time of their last change."""
    try:
        files = tuple(files_of(path, part))
    except InputError as error:
        raise OSError(str(error)) from error
    statuses = [file.stat() for file in files]
    latest = max((status.st_mtime_ns for status in statuses), default=0)
    return files, sum(status.st_size for status in statuses), latest


@functools.lru_cache(maxsize=10_000)
def _checksum(files: tuple[Path, ...], size: int, modified_ns: int) -> str:
    checksum = 0
    for path in files:
        with path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:08x}"
