"""MRC files, as electron microscopes and IMOD write them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.calibration import UNKNOWN, in_nm
from punctum.io.formats.source import Scene, Source

# Programs write exactly 1 Å a pixel into a file that was never calibrated.
PLACEHOLDER_ANGSTROM = 1.0
EXTENSION_OFFSET = 92
IMOD_STAMP_OFFSET = 152
IMOD_STAMP = 1146047817
FIRST_VERSION_WITH_SIGNED_BYTES = 20140


@contextmanager
def open_mrc(path: Path) -> Iterator[list[Scene]]:
    yield [Scene("", partial(_source, path))]


def _source(path: Path) -> Source:
    import mrcfile

    with path.open("rb") as file:
        extension = file.read(EXTENSION_OFFSET + 4)[EXTENSION_OFFSET:]
    # The library would first make room for an extended header of any stated length.
    if (
        min(int.from_bytes(extension, "little"), int.from_bytes(extension, "big"))
        > path.stat().st_size
    ):
        raise InputError(f"{path.name} is cut short, or is not an MRC file.")
    with mrcfile.open(path, header_only=True, permissive=True) as mrc:
        header = mrc.header
    z, y, x = (
        float(header.cella[axis]) / int(steps) if steps else 0.0
        for axis, steps in (("z", header.mz), ("y", header.my), ("x", header.mx))
    )
    calibrated = not y == x == PLACEHOLDER_ANGSTROM

    def load(planes: int | EllipsisType = ...) -> NDArray[Any]:
        with mrcfile.mmap(path, permissive=True) as mrc:
            if mrc.data is None:
                raise InputError(f"{path.name} is cut short, or is not an MRC file.")
            data = np.array(mrc.data.reshape(-1, *mrc.data.shape[-2:])[planes])
        return data.view(np.uint8) if data.dtype == np.int8 and _is_unsigned(header) else data

    return Source(
        (int(header.nz), int(header.ny), int(header.nx)),
        "ZYX",
        load,
        sizes=(in_nm(y, "Å"), in_nm(x, "Å")) if calibrated else UNKNOWN,
        z_step_nm=in_nm(z, "Å") if calibrated else None,
        load_plane=load,
    )


def _is_unsigned(header: np.recarray) -> bool:
    """Say whether a file's bytes run from 0 to 255, as they did before the standard of 2014."""
    stamp, flags = np.frombuffer(header.tobytes(), header.dtype["nx"], 2, IMOD_STAMP_OFFSET)
    if stamp == IMOD_STAMP:
        return not flags & 1
    if header.dmin < header.dmax:
        return bool(header.dmin >= 0)
    return bool(header.nversion < FIRST_VERSION_WITH_SIGNED_BYTES)
