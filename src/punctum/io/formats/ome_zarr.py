"""OME-Zarr folders, versions 0.3 to 0.5: one image, a set of series, or a plate of wells."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.calibration import in_nm
from punctum.io.formats.source import MAX_VALUES, Scene, Source

if TYPE_CHECKING:
    import zarr

RECORD_FILES = ("zarr.json", ".zattrs")
BLOSC_HEADER = 16


def record_file(folder: Path) -> Path:
    """Return the file that describes an OME-Zarr folder."""
    for name in RECORD_FILES:
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{folder} is not an OME-Zarr image: it has no {' or '.join(RECORD_FILES)}.")


@contextmanager
def open_zarr(path: Path) -> Iterator[list[Scene]]:
    import zarr

    status = record_file(path).stat()
    root = zarr.open_group(path, mode="r")
    images = _images(path.absolute(), (status.st_size, status.st_mtime_ns))
    yield [Scene(name, partial(_source, path, root, inside), inside) for name, inside in images]


def _record(node: "zarr.Group") -> dict[str, Any]:
    attributes: dict[str, Any] = node.attrs.asdict()
    return attributes.get("ome", attributes)


def _group(root: "zarr.Group", inside: str) -> "zarr.Group":
    import zarr

    return zarr.open_group(root.store, path=inside, mode="r")


@lru_cache(maxsize=64)
def _images(path: Path, version: object) -> list[tuple[str, str]]:
    """List each image's name, and its path inside the folder.

    That reads every well's record, so it is done once, and not again for each well.
    """
    import zarr

    root = zarr.open_group(path, mode="r")
    record = _record(root)
    if "multiscales" in record:
        return [("", "")]
    images = []
    if "plate" in record:
        for well in record["plate"]["wells"]:
            name = well["path"].replace("/", "")
            fields = _record(_group(root, well["path"]))["well"]["images"]
            for number, field in enumerate(fields, 1):
                label = f"{name} field {number}" if len(fields) > 1 else name
                images.append((label, f"{well['path']}/{field['path']}"))
        return images
    for key, group in sorted(root.groups(), key=lambda pair: (len(pair[0]), pair[0])):
        if scales := _record(group).get("multiscales"):
            images.append(((scales[0].get("name") or "") if key.isdigit() else key, key))
    return images


def _source(path: Path, root: "zarr.Group", inside: str) -> Source:
    import zarr

    record = _record(_group(root, inside))
    pyramid = record["multiscales"][0]
    finest = pyramid["datasets"][0]
    array = zarr.open_array(root.store, path=f"{inside}/{finest['path']}", mode="r")
    axes = [{"name": axis} if isinstance(axis, str) else axis for axis in pyramid["axes"]]
    letters = "".join(_letter(axis) for axis in axes)
    scale = np.ones(len(axes))
    for level in (finest, pyramid):
        for step in level.get("coordinateTransformations") or []:
            scale *= step.get("scale", 1)
    steps = {
        letter: in_nm(size, axis.get("unit"))
        for letter, axis, size in zip(letters, axes, scale, strict=True)
    }

    def load() -> NDArray[Any]:
        if math.prod(array.chunks) > MAX_VALUES:
            raise InputError(f"{path.name} has chunks of more than {MAX_VALUES:,} pixel values.")
        if not array.nchunks_initialized:
            raise InputError(f"{path.name} holds no pixels. It may not have been copied whole.")
        if "blosc" in str(array.compressors).lower() and array.shards is None:
            _check_blosc_chunks(path, path / array.path)
        return np.asarray(array[...])

    channels = (record.get("omero") or {}).get("channels", [])
    return Source(
        array.shape,
        letters,
        load,
        sizes=(steps.get("Y"), steps.get("X")),
        z_step_nm=steps.get("Z"),
        channel_names=tuple(channel.get("label") or "" for channel in channels),
    )


def _check_blosc_chunks(path: Path, folder: Path) -> None:
    """Compare each chunk with the length in its header, since Blosc reads on past a cut."""
    for chunk in folder.rglob("[0-9c]*"):
        if chunk.is_file():
            with chunk.open("rb") as file:
                length = int.from_bytes(file.read(BLOSC_HEADER)[-4:], "little")
            if chunk.stat().st_size < max(length, BLOSC_HEADER):
                raise InputError(f"{path.name} is cut short, in {chunk.relative_to(path)}.")


def _letter(axis: dict[str, str]) -> str:
    if axis.get("type") in ("channel", "time"):
        return axis["type"][0].upper()
    return axis["name"].upper() if axis["name"].lower() in ("t", "c", "z", "y", "x") else "Z"
