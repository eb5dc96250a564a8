"""The user's files that a study is made from. It reads them, and never writes to them."""

import functools
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

IMAGE, MARKED, OUTLINES = "image", "marked", "outlines"
"""The roles of an only image, and of files whose points or outlines were copied into the study."""
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Link:
    """A file, and what it held when it was linked. An unchanged time spares reading it again.

    ``chosen`` says that the user picked it, so that it need not lie in the study's source folder.
    """

    path: Path
    size: int
    crc32: str
    modified_ns: int = field(default=0, compare=False)
    chosen: bool = False

    @classmethod
    def to(cls, path: str | Path, chosen: bool = False) -> Self:
        """Link to a file as it is now."""
        path = absolute(path)
        status = path.stat()
        crc32 = _checksum(path, status.st_size, status.st_mtime_ns)
        return cls(path, status.st_size, crc32, status.st_mtime_ns, chosen)

    @property
    def content(self) -> tuple[int, str]:
        """What tells this file from others, wherever it lies."""
        return self.size, self.crc32

    def renewed(self) -> Self:
        """Link to the same file as it is now."""
        status = self.path.stat()
        if (status.st_size, status.st_mtime_ns) == (self.size, self.modified_ns):
            return self
        return replace(self.to(self.path), chosen=self.chosen)

    def fault(self) -> str:
        """Say how the file differs from the one that was linked, if it does."""
        try:
            return "" if self.renewed().content == self.content else "has changed"
        except FileNotFoundError:
            return "is missing"
        except OSError:
            return "cannot be read"


def absolute(path: str | Path) -> Path:
    """Return a file's one full name. A symbolic link to a file keeps its own."""
    return Path(path).parent.resolve() / Path(path).name


@functools.lru_cache(maxsize=10_000)
def _checksum(path: Path, size: int, modified_ns: int) -> str:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:08x}"
