"""Nikon ND2 files. Each stage position is a scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.calibration import UNKNOWN, in_nm
from punctum.io.formats.source import Scene, Source

if TYPE_CHECKING:
    from nd2 import ND2File

POSITION = "P"


@contextmanager
def open_nd2(path: Path) -> Iterator[list[Scene]]:
    from nd2 import ND2File

    with ND2File(path) as file:
        try:
            loops = file.experiment
        except ValueError as error:  # Its index is at its end.
            raise InputError(f"{path.name} is cut short or damaged.") from error
        names = [""]
        for loop in loops:
            if loop.type == "XYPosLoop" and POSITION in file.sizes:
                names = [point.name or "" for point in loop.parameters.points]
        yield [Scene(name, partial(_source, path, file, n)) for n, name in enumerate(names)]


def _source(path: Path, file: "ND2File", position: int) -> Source:
    sizes = {axis: length for axis, length in file.sizes.items() if axis != POSITION}
    channels = file.metadata.channels or []
    calibrated = bool(channels) and all(channels[0].volume.axesCalibrated[:2])
    voxel = file.voxel_size()

    def load() -> NDArray[Any]:
        frames = [n for n, at in enumerate(file.loop_indices) if at.get(POSITION, 0) == position]
        if frames[-1] >= file.attributes.sequenceCount:  # The library would make up black frames.
            raise InputError(f"{path.name} lacks planes: its acquisition was stopped early.")
        data = np.stack([file.read_frame(frame) for frame in frames])
        return data[..., 2::-1] if file.is_rgb else data  # Nikon stores blue first.

    if file.is_rgb:
        sizes["S"] = 3
    return Source(
        tuple(sizes.values()),
        "".join(sizes),
        load,
        sizes=(in_nm(voxel.y, "µm"), in_nm(voxel.x, "µm")) if calibrated else UNKNOWN,
        z_step_nm=in_nm(voxel.z, "µm"),
        channel_names=tuple(one.channel.name for one in channels),
    )
