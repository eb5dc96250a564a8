"""DigitalMicrograph's DM3 and DM4 files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from punctum.base.errors import InputError
from punctum.io.calibration import in_nm
from punctum.io.formats.source import Scene, Source


@contextmanager
def open_dm(path: Path) -> Iterator[list[Scene]]:
    yield [Scene("", partial(_source, path))]


def _source(path: Path) -> Source:
    try:
        from ncempy.io import dm
    except ImportError as error:
        raise InputError(
            f"{path.name} needs the DigitalMicrograph reader: pip install 'napari-punctum[dm]'"
        ) from error
    record = dm.dmReader(path, on_memory=False)
    data = record["data"]
    z, y, x = (None, None, None, *map(in_nm, record["pixelSize"], record["pixelUnit"]))[-3:]
    axes = "YX".rjust(data.ndim, "Z")[-data.ndim :]
    return Source(data.shape, axes, lambda: data, (y, x), z)
