"""What all readers share: one kind of error for a file that cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from punctum.base.errors import InputError

MEGABYTE = 10**6


@contextmanager
def reading(
    path: Path, what: str, max_megabytes: int | None = None, *, may_be_folder: bool = False
) -> Iterator[None]:
    """Turn any failure to read ``path`` as ``what`` into an error that names file and cause."""
    if not (path.is_file() or (may_be_folder and path.is_dir())):
        cause = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {cause}.")
    size = path.stat().st_size
    if size == 0 and path.is_file():
        raise InputError(f"{path.name} is empty.")
    if max_megabytes is not None and size > max_megabytes * MEGABYTE:
        raise InputError(
            f"{path.name} is too large to read as {what}: {size / MEGABYTE:,.0f} MB, "
            f"where the limit is {max_megabytes:,} MB."
        )
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Parsers of damaged files raise errors of every type.
        cause = str(error).strip().rstrip(".") or type(error).__name__
        raise InputError(f"{path.name} cannot be read as {what}: {cause}.") from error
