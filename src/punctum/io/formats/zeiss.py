"""Zeiss CZI files. The tiles of a scene are joined, and only full resolution is read."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.calibration import in_nm
from punctum.io.formats.source import Scene, Source

if TYPE_CHECKING:
    from pylibCZIrw.czi import CziReader, Rectangle

DIMENSIONS = "Metadata/Information/Image/Dimensions"
# One wrong number in the list of tiles would make a vast, empty image.
LIGHT_VALUES, MOST_VALUES_A_BYTE = 10**8, 200


@contextmanager
def open_czi(path: Path) -> Iterator[list[Scene]]:
    from pylibCZIrw import czi

    with czi.open_czi(str(path)) as file:
        record = ElementTree.fromstring(file.raw_metadata)
        names = {
            scene.get("Index"): scene.get("Name", "")
            for scene in record.iterfind(f"{DIMENSIONS}/S/Scenes/Scene")
        }
        frames = file.scenes_bounding_rectangle_no_pyramid
        if not frames:
            frames = {None: file.total_bounding_rectangle_no_pyramid}
        yield [
            Scene(names.get(str(scene), ""), partial(_source, path, file, record, scene, frame))
            for scene, frame in frames.items()
        ]


def _source(
    path: Path,
    file: "CziReader",
    record: ElementTree.Element,
    scene: int | None,
    frame: "Rectangle",
) -> Source:
    ranges = file.total_bounding_box_no_pyramid
    stacks = {axis: stop for axis, (_, stop) in ranges.items() if axis not in "YX"}
    values = math.prod(stacks.values()) * frame.h * frame.w
    if values > max(LIGHT_VALUES, MOST_VALUES_A_BYTE * path.stat().st_size):
        raise InputError(f"{path.name} is damaged: it is far too small for the image it lists.")
    # Beside a grey channel, a colour camera's picture is read as grey.
    types = set(file.pixel_types.values())
    is_colour = all(name.startswith("Bgr") for name in types)

    def load_plane(number: int) -> NDArray[Any]:
        place = map(int, np.unravel_index(number, list(stacks.values())))
        plane = file.read(roi=frame, plane=dict(zip(stacks, place, strict=True)), scene=scene)
        if is_colour:
            return plane[..., ::-1]
        if plane.shape[-1] > 1:
            return plane.mean(axis=-1, keepdims=True).round().astype(plane.dtype)
        return plane

    def load() -> NDArray[Any]:
        return np.stack([load_plane(number) for number in range(math.prod(stacks.values()))])

    z, y, x = (
        in_nm(record.findtext(f"Metadata/Scaling/Items/Distance[@Id='{axis}']/Value"), "m")
        for axis in "ZYX"
    )
    channels = record.iterfind(f"{DIMENSIONS}/Channels/Channel")
    return Source(
        (*stacks.values(), frame.h, frame.w, 3 if is_colour else 1),
        "".join(stacks) + "YXS",
        load,
        sizes=(y, x),
        z_step_nm=z,
        channel_names=tuple(one.get("Name") or one.findtext("Fluor", "") for one in channels),
        load_plane=load_plane,
    )
