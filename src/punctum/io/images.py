"""Read micrographs and larva images, with their pixel size where the file records one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.io.calibration import UNKNOWN, Sizes, in_nm, tiff_channel_names, tiff_pixel_size
from punctum.io.files import reading

MAX_VALUES = 2_000_000_000
SQUARE_TOLERANCE = 0.01
# Programs write exactly 1 Å a pixel into an MRC file that was never calibrated.
MRC_PLACEHOLDER_ANGSTROM = 1.0


@dataclass(frozen=True)
class ImageInfo:
    """What is known of an image without its pixels.

    ``axes`` has a letter for each axis: Y and X, S for the colours of an RGB image (always last),
    C for channels, T for time, and Z for any other stack.
    """

    path: Path
    full_shape: tuple[int, ...]
    axes: str
    pixel_sizes_nm: Sizes
    channel_names: tuple[str, ...]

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
            f"{self.path.name} has oblong pixels, {y:.4g} nm high and {x:.4g} nm wide, so its "
            "pixel size is left unknown. Resample it to square pixels before measuring."
        )


@dataclass(frozen=True)
class Image(ImageInfo):
    """An image as its file holds it, without axes of length one."""

    data: NDArray[Any]

    def plane(self) -> NDArray[Any]:
        """Return the only plane, grey ``(y, x)`` or RGB ``(y, x, 3)``. A stack is refused."""
        if self.axes not in ("YX", "YXS"):
            planes = math.prod(self.full_shape[: self.axes.index("Y")])
            raise InputError(
                f"{self.path.name} is a stack of {planes} planes or channels, where one plane is "
                "needed. Save the plane that you want as a file of its own."
            )
        return self.data

    def channel(self, which: int | str = 0) -> NDArray[Any]:
        """Return a channel, by name or by number from 0, as the maximum over any z-stack.

        An image without channels has just channel 0, and keeps its colours if it is RGB.
        """
        names = [name.casefold() for name in self.channel_names] or [""]
        name = which.casefold() if isinstance(which, str) else None
        index = names.index(name) if name in names else which
        if not isinstance(index, int) or not 0 <= index < len(names):
            have = ", ".join(self.channel_names) or "only one"
            raise InputError(f"{self.path.name} has no channel {which!r}. It has {have}.")
        if "T" in self.axes:
            raise InputError(
                f"{self.path.name} is a time series. Save each time point as a file of its own."
            )
        data = self.data[tuple(index if axis == "C" else slice(None) for axis in self.axes)]
        stacked = tuple(range(self.axes.count("Z")))
        return data.max(axis=stacked) if stacked else data


@dataclass(frozen=True)
class _Source:
    """A file's own account of itself, and the call that decodes its pixels."""

    shape: tuple[int, ...]
    axes: str
    load: Callable[[], NDArray[Any]]
    sizes: Sizes = UNKNOWN
    channel_names: tuple[str, ...] = ()


def read_image(path: str | Path) -> Image:
    """Read a TIFF, PNG, JPEG, BMP, MRC, DM3 or DM4 file."""
    path = Path(path)
    with reading(path, "an image"):
        source = _open(path)
        info = _describe(path, source)
        data = source.load().reshape(source.shape)
        if "S" in source.axes:
            colours = np.moveaxis(data, source.axes.index("S"), -1)
            if "S" in info.axes:
                data = colours[..., :3]
            elif colours.shape[-1] == 2:
                data = colours[..., 0]
        if data.dtype.kind not in "buif":
            raise InputError(f"{path.name} holds {data.dtype} values, which are not brightnesses.")
        data = data.reshape(info.full_shape).astype(data.dtype.newbyteorder("="), copy=False)
    return Image(**vars(info), data=data)


def read_image_info(path: str | Path) -> ImageInfo:
    """Read an image's shape, pixel size and channels, without decoding its pixels."""
    path = Path(path)
    with reading(path, "an image"):
        return _describe(path, _open(path))


def _open(path: Path) -> _Source:
    opener = _OPENERS.get(path.suffix.lower())
    if opener is None:
        raise InputError(
            f"{path.name} is not an image of a known type ({', '.join(IMAGE_SUFFIXES)})."
        )
    return opener(path)


def _describe(path: Path, source: _Source) -> ImageInfo:
    if math.prod(source.shape) > MAX_VALUES:
        raise InputError(f"{path.name} has more than the limit of {MAX_VALUES:,} pixel values.")
    if not {"Y", "X"} <= set(source.axes) or 0 in source.shape:
        raise InputError(f"{path.name} holds no two-dimensional image.")
    sized = list(zip(source.axes, source.shape, strict=True))
    kept = [
        (axis if axis in "YXCT" else "Z", length)
        for axis, length in sized
        if axis in "YX" or (length > 1 and axis != "S")
    ]
    if dict(sized).get("S", 1) >= 3:  # A second or fourth sample is transparency.
        kept.append(("S", 3))
    recorded = dict(enumerate(source.channel_names))
    names = (recorded.get(n) or f"Channel {n + 1}" for n in range(dict(kept).get("C", 0)))
    axes, shape = zip(*kept, strict=True)
    return ImageInfo(path, shape, "".join(axes), source.sizes, tuple(names))


def _open_tiff(path: Path) -> _Source:
    with tifffile.TiffFile(path) as tiff:
        if not tiff.series:
            raise InputError(f"{path.name} holds no image. It may have been cut short.")
        series, page = tiff.series[0], tiff.pages.first
        shape, axes = series.shape, series.axes
        # Pages written one at a time are each a series, but together a stack.
        alike = all(other.shape == shape for other in tiff.series)
        pages = len(tiff.series) if alike else 1
        sizes, names = tiff_pixel_size(tiff), tuple(tiff_channel_names(tiff))
        palette = page.colormap if page.photometric == tifffile.PHOTOMETRIC.PALETTE else None
        if tiff.is_imagej:
            palette = None  # There it is only a display table over measured values.
        inverted = page.photometric == tifffile.PHOTOMETRIC.MINISWHITE

    def load() -> NDArray[Any]:
        with tifffile.TiffFile(path) as tiff:
            planes = [series.asarray() for series in tiff.series[:pages]]
        data = planes[0] if pages == 1 else np.stack(planes)
        if palette is not None:
            return np.asarray(palette).T[data]
        return np.invert(data) if inverted and data.dtype.kind in "bu" else data

    if palette is not None:
        shape, axes = (*shape, 3), axes + "S"
    if axes.endswith("C"):  # Channels stored pixel by pixel go in front, like all others.
        shape, axes = (shape[-1], *shape[:-1]), "C" + axes[:-1]
        return _Source(shape, axes, lambda: np.moveaxis(load(), -1, 0), sizes, names)
    return _Source((pages, *shape), "Z" + axes, load, sizes, names)


def _open_picture(path: Path) -> _Source:
    """Open a PNG, JPEG or BMP. Their dots per inch are a print setting, never a pixel size."""
    import imagecodecs
    import PIL.Image

    PIL.Image.MAX_IMAGE_PIXELS = MAX_VALUES  # Its own limit would refuse a montage.
    with PIL.Image.open(path) as picture:
        grey = picture.mode in ("1", "L", "LA", "I", "I;16", "F")
        shape, is_png = (picture.height, picture.width), picture.format == "PNG"

    def load() -> NDArray[Any]:
        if is_png:  # Pillow would cut 16-bit colour down to 8 bits.
            data = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
            return data[..., 0] if data.shape[-1] < 3 else data[..., :3]
        with PIL.Image.open(path) as picture:
            return np.array(picture if grey else picture.convert("RGB"))

    return _Source(shape, "YX", load) if grey else _Source((*shape, 3), "YXS", load)


def _open_mrc(path: Path) -> _Source:
    import mrcfile

    with mrcfile.open(path, header_only=True, permissive=True) as mrc:
        header = mrc.header
        shape = int(header.nz), int(header.ny), int(header.nx)
        y, x = (
            float(header.cella[axis]) / int(steps) if steps else 0.0
            for axis, steps in (("y", header.my), ("x", header.mx))
        )
    sizes = UNKNOWN if y == x == MRC_PLACEHOLDER_ANGSTROM else (in_nm(y, "Å"), in_nm(x, "Å"))

    def load() -> NDArray[Any]:
        with mrcfile.open(path, permissive=True) as mrc:
            if mrc.data is None:
                raise InputError(f"{path.name} is cut short, or is not an MRC file.")
            return np.array(mrc.data)

    return _Source(shape, "ZYX", load, sizes)


def _open_dm(path: Path) -> _Source:
    try:
        from ncempy.io import dm
    except ImportError as error:
        raise InputError(
            f"{path.name} needs the DigitalMicrograph reader: pip install 'napari-punctum[dm]'"
        ) from error
    record = dm.dmReader(path, on_memory=False)
    data = record["data"]
    y, x = (None, None, *map(in_nm, record["pixelSize"], record["pixelUnit"]))[-2:]
    return _Source(data.shape, "YX".rjust(data.ndim, "Z")[-data.ndim :], lambda: data, (y, x))


_OPENERS = {
    **dict.fromkeys([".tif", ".tiff", ".btf"], _open_tiff),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".bmp"], _open_picture),
    **dict.fromkeys([".mrc", ".map"], _open_mrc),
    **dict.fromkeys([".dm3", ".dm4"], _open_dm),
}
IMAGE_SUFFIXES = tuple(_OPENERS)
