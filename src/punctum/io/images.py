"""Read micrographs and larva images, with their pixel size where the file records one."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.calibration import Sizes
from punctum.io.files import reading
from punctum.io.formats.gatan import open_dm
from punctum.io.formats.leica import open_lif
from punctum.io.formats.mrc import open_mrc
from punctum.io.formats.nikon import open_nd2
from punctum.io.formats.ome_zarr import open_zarr, record_file
from punctum.io.formats.pictures import open_picture
from punctum.io.formats.source import MAX_VALUES, Scene, Source
from punctum.io.formats.tiff import open_tiff
from punctum.io.formats.zeiss import open_czi

SQUARE_TOLERANCE = 0.01
MAX_CHANNELS = 10_000
PARTS_NAMED = 6
FOLDER_SUFFIX = ".zarr"
"""The ending of the one kind of image that is a folder."""

_OPENERS = {
    **dict.fromkeys([".tif", ".tiff", ".btf"], open_tiff),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".bmp"], open_picture),
    **dict.fromkeys([".mrc", ".map"], open_mrc),
    **dict.fromkeys([".dm3", ".dm4"], open_dm),
    ".czi": open_czi,
    ".nd2": open_nd2,
    ".lif": open_lif,
    FOLDER_SUFFIX: open_zarr,
}
IMAGE_SUFFIXES = tuple(_OPENERS)
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*#]+')
_PLANE = re.compile(r"(.*)#(\d+)")


@dataclass(frozen=True)
class ImageInfo:
    """What is known of an image without its pixels.

    Attributes
    ----------
    path
        Its file.
    full_shape
        The length of each axis.
    axes
        A letter for each axis: Y and X, S for the colours of an RGB image (always last), C for
        channels, T for time, and Z for any other stack.
    pixel_sizes_nm
        A pixel's height and width, each None if it is not recorded.
    channel_names
        A name for each channel, if it has several.
    z_step_nm
        The distance between planes, if it is recorded.
    part
        The scene, in a file that has several.
    inverting_lut
        Whether ImageJ shows high values as dark.
    """

    path: Path
    full_shape: tuple[int, ...]
    axes: str
    pixel_sizes_nm: Sizes
    channel_names: tuple[str, ...]
    z_step_nm: float | None = field(default=None, kw_only=True)
    part: str = field(default="", kw_only=True)
    inverting_lut: bool = field(default=False, kw_only=True)

    @property
    def name(self) -> str:
        """The file's name, with the scene's if it has several."""
        return _name(self.path, self.part)

    @property
    def planes(self) -> int:
        """The number of planes, over all channels, depths and times."""
        return math.prod(self.full_shape[: self.axes.index("Y")])

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width in pixels."""
        return self.full_shape[self.axes.index("Y")], self.full_shape[self.axes.index("X")]

    @property
    def pixel_size_nm(self) -> float | None:
        """The side of a pixel, or None if it is not recorded or the pixels are oblong."""
        y, x = self.pixel_sizes_nm
        if y is None or x is None or not math.isclose(y, x, rel_tol=SQUARE_TOLERANCE):
            return None
        return (y + x) / 2

    @property
    def message(self) -> str:
        """What the user should be told about the file, if anything."""
        y, x = self.pixel_sizes_nm
        if y is None or x is None or self.pixel_size_nm is not None:
            return ""
        return (
            f"{self.name} has oblong pixels, {y:.4g} nm high and {x:.4g} nm wide, so its "
            "pixel size is left unknown. Resample it to square pixels before measuring."
        )


@dataclass(frozen=True)
class Image(ImageInfo):
    """An image as its file holds it, with all that an ``ImageInfo`` has.

    Attributes
    ----------
    data
        The pixels in the file's own type, ordered as ``axes``, without axes of length one.
    """

    data: NDArray[Any]

    def plane(self) -> NDArray[Any]:
        """Return the only plane.

        Returns
        -------
        np.ndarray
            Grey ``(y, x)`` or RGB ``(y, x, 3)``.

        Raises
        ------
        InputError
            If the image is a stack or has channels.
        """
        if self.planes > 1:
            raise InputError(
                f"{self.name} is a stack of {self.planes} planes or channels, where one plane is "
                "needed. Choose it under Plane (--plane)."
            )
        return self.data

    def plane_as_shown(self) -> NDArray[Any]:
        """Return the only plane with low values where ImageJ shows it dark, as gold needs it."""
        plane = self.plane()
        if not self.inverting_lut:
            return plane
        return np.invert(plane) if plane.dtype.kind in "bu" else -plane

    def channel(self, which: int | str = 0) -> NDArray[Any]:
        """Return one channel, as the maximum over any z-stack.

        Parameters
        ----------
        which
            Its name, or its number from 0. An image without channels has just channel 0.

        Returns
        -------
        np.ndarray
            One plane, which keeps its colours if the image is RGB.

        Raises
        ------
        InputError
            If there is no such channel, or the image is a time series.
        """
        names = [name.casefold() for name in self.channel_names] or [""]
        name = which.casefold() if isinstance(which, str) else None
        index = names.index(name) if name in names else which
        if not isinstance(index, int) or not 0 <= index < len(names):
            have = ", ".join(self.channel_names) or "only one"
            raise InputError(f"{self.name} has no channel {which!r}. It has {have}.")
        if "T" in self.axes:
            raise InputError(
                f"{self.name} is a time series. Save each time point as a file of its own."
            )
        data = self.data[tuple(index if axis == "C" else slice(None) for axis in self.axes)]
        stacked = tuple(range(self.axes.count("Z")))
        return data.max(axis=stacked) if stacked else data


def is_image(path: Path) -> bool:
    """Say whether a path is named like an image, or is the address of part of one."""
    return split_address(path)[0].suffix.lower() in _OPENERS


def address(path: Path, part: str = "", plane: int | None = None) -> Path:
    """Name a scene or a plane as if it lay in its file: ``plate.czi/A1``, ``stack.mrc/#3``."""
    path, inside = split_address(path)
    part = part or inside
    return path / (part if plane is None else f"{_scene_and_plane(part)[0]}#{plane}")


def split_address(path: Path) -> tuple[Path, str]:
    """Return the file of an address, and the part of it that is meant."""
    suffix = path.parent.suffix.lower()
    if suffix in _OPENERS and (suffix == FOLDER_SUFFIX or not path.parent.is_dir()):
        return path.parent, path.name
    return path, ""


def list_parts(path: str | Path) -> list[str]:
    """Name the scenes, wells or series of a file, without decoding any.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    list[str]
        The names that ``read_image`` takes as ``part``. A file with only one gives ``[""]``.
    """
    return list(_folders_of_parts(Path(path)))


def files_of(path: Path, part: str) -> list[Path]:
    """List the files that hold a part's pixels, which are many in an image that is a folder."""
    if not (path.suffix.lower() == FOLDER_SUFFIX and path.is_dir()):
        return [path]
    folder = path / _folders_of_parts(path).get(_scene_and_plane(part)[0], "")
    return sorted(file for file in folder.rglob("*") if file.is_file() and file.name != ".DS_Store")


def read_image_info(path: str | Path, *, part: str = "") -> ImageInfo:
    """Read an image's shape, pixel size and channels, without decoding its pixels.

    Parameters
    ----------
    path
        Any file that ``read_image`` takes.
    part
        One of ``list_parts``, for a file that has several.

    Returns
    -------
    ImageInfo
        All but the pixels.
    """
    path, part = split_address(address(Path(path), part))
    scene, plane = _scene_and_plane(part)
    with _scenes(path) as scenes:
        info = _describe(path, scene, _chosen(path, scene, scenes))
    return info if plane is None else _flat(info, plane)


def read_image(path: str | Path, *, part: str = "", plane: int | None = None) -> Image:
    """Read a TIFF, PNG, JPEG, BMP, MRC, DM3, DM4, CZI, ND2, LIF or OME-Zarr image.

    Parameters
    ----------
    path
        The file, or the folder of an OME-Zarr. It may go on to name a part or a plane, as in
        ``plate.czi/A1`` or ``stack.mrc/#3``.
    part
        One of ``list_parts``, for a file that has several.
    plane
        Read only this plane of a stack, counted from 1.

    Returns
    -------
    Image
        The pixels as ``data``, and ``pixel_size_nm`` if the file records it.

    Raises
    ------
    InputError
        If the file is unreadable or over 2,000 million values, or has several parts and none is
        named.
    """
    path, part = split_address(address(Path(path), part, plane))
    scene, plane = _scene_and_plane(part)
    with _scenes(path) as scenes:
        source = _chosen(path, scene, scenes)
        whole = _describe(path, scene, source)
        info = whole if plane is None else _flat(whole, plane)
        data = _pixels(whole, source) if plane is None else _one_plane(whole, source, plane)
    if data.dtype.kind not in "buif":
        raise InputError(f"{info.name} holds {data.dtype} values, which are not brightnesses.")
    return Image(**vars(info), data=data.astype(data.dtype.newbyteorder("="), copy=False))


def _scene_and_plane(part: str) -> tuple[str, int | None]:
    match = _PLANE.fullmatch(part)
    return (match[1], int(match[2])) if match else (part, None)


def _folders_of_parts(path: Path) -> dict[str, str]:
    record = record_file(path) if path.suffix.lower() == FOLDER_SUFFIX else path
    status = record.stat() if record.exists() else None
    return _listed(path.absolute(), status and (status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=100_000)
def _listed(path: Path, version: object) -> dict[str, str]:
    """A study asks for each scene in turn, so a file is listed again only if it has changed."""
    with _scenes(path) as scenes:
        return {name: scene.folder for name, scene in scenes.items()}


@contextmanager
def _scenes(path: Path) -> Iterator[dict[str, Scene]]:
    """Open a file, and give its scenes names that differ and that can be part of a file's name."""
    suffix = path.suffix.lower()
    with reading(path, "an image", may_be_folder=suffix == FOLDER_SUFFIX):
        if suffix not in _OPENERS:
            known = ", ".join(IMAGE_SUFFIXES)
            raise InputError(f"{path.name} is not an image of a known type ({known}).")
        with _OPENERS[suffix](path) as scenes:
            if not scenes:
                raise InputError(f"{path.name} holds no image.")
            yield dict(zip(_part_names(scenes), scenes, strict=True))


def _part_names(scenes: list[Scene]) -> list[str]:
    if len(scenes) == 1:
        return [""]
    names = [_NOT_IN_FILE_NAMES.sub("_", scene.name).strip(" .") for scene in scenes]
    names = [name or f"scene {number}" for number, name in enumerate(names, 1)]
    uses = Counter(map(str.casefold, names))
    return [
        name if uses[name.casefold()] == 1 else f"{name} (scene {number})"
        for number, name in enumerate(names, 1)
    ]


def _chosen(path: Path, part: str, scenes: dict[str, Scene]) -> Source:
    if part in scenes:
        return scenes[part].open()
    if "" in scenes:
        raise InputError(f"{path.name} has one scene only, and none named '{part}'.")
    names = ", ".join(list(scenes)[:PARTS_NAMED]) + (", ..." if len(scenes) > PARTS_NAMED else "")
    if part:
        raise InputError(f"{path.name} has no scene '{part}'. Its scenes are: {names}.")
    raise InputError(f"{path.name} holds {len(scenes)} scenes ({names}), where one is needed.")


def _name(path: Path, part: str) -> str:
    return f"{path.name} [{part}]" if part else path.name


def _describe(path: Path, part: str, source: Source) -> ImageInfo:
    if not {"Y", "X"} <= set(source.axes) or min(source.shape) < 1:
        raise InputError(f"{_name(path, part)} holds no two-dimensional image.")
    sized = [(source.axes[n], source.shape[n]) for n in _axis_order(source.axes)]
    kept = [
        (axis if axis in "YXCT" else "Z", length)
        for axis, length in sized
        if axis in "YX" or (length > 1 and axis != "S")
    ]
    if dict(sized).get("S", 1) >= 3:  # A second or fourth sample is transparency.
        kept.append(("S", 3))
    axes, shape = zip(*kept, strict=True)
    if axes.count("C") > 1:
        raise InputError(f"{_name(path, part)} has channels within channels. Save them apart.")
    # A stack may be past the limit, and still be read a plane at a time.
    whole = source.load_plane is None
    _check_size(_name(path, part), shape if whole else shape[axes.index("Y") :])
    recorded = dict(enumerate(source.channel_names))
    if dict(kept).get("C", 0) > MAX_CHANNELS:
        raise InputError(
            f"{_name(path, part)} has more than the limit of {MAX_CHANNELS:,} channels."
        )
    names = (recorded.get(n) or f"Channel {n + 1}" for n in range(dict(kept).get("C", 0)))
    return ImageInfo(
        path,
        shape,
        "".join(axes),
        source.sizes,
        tuple(names),
        z_step_nm=source.z_step_nm if "Z" in axes else None,
        part=part,
        inverting_lut=source.inverting_lut,
    )


def _check_size(name: str, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_VALUES:
        raise InputError(f"{name} has more than the limit of {MAX_VALUES:,} pixel values.")


def _axis_order(axes: str) -> list[int]:
    """Order a file's axes as stacks, then rows, columns and colours."""
    return sorted(range(len(axes)), key=lambda n: "YXS".find(axes[n]))


def _pixels(info: ImageInfo, source: Source) -> NDArray[Any]:
    _check_size(info.name, info.full_shape)
    data = source.load().reshape(source.shape).transpose(_axis_order(source.axes))
    if "S" in source.axes:
        data = data[..., :3] if "S" in info.axes else data[..., 0]
    return data.reshape(info.full_shape)


def _flat(info: ImageInfo, plane: int) -> ImageInfo:
    """Describe one plane of a stack."""
    if not 1 <= plane <= info.planes:
        raise InputError(f"{info.name} has no plane {plane}. It has 1 to {info.planes}.")
    rows = info.axes.index("Y")
    shape, axes = info.full_shape[rows:], info.axes[rows:]
    return replace(info, full_shape=shape, axes=axes, channel_names=(), z_step_nm=None)


def _one_plane(info: ImageInfo, source: Source, plane: int) -> NDArray[Any]:
    shape = info.full_shape[info.axes.index("Y") :]
    if source.load_plane is None:
        return _pixels(info, source).reshape(-1, *shape)[plane - 1].copy()
    return source.load_plane(plane - 1).reshape(shape)
