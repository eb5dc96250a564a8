"""One clean plane from a larva image, however it was recorded."""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError

Plane = NDArray[np.float32]
Channel = Literal["brightfield", "fluorescence"]

SMALLEST_SIDE = 16
_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], dtype=np.uint8)


def as_stack(image: ArrayLike, channel: Channel) -> NDArray[Any]:
    """Check an image, and return a view of it whose last two axes are y and x."""
    data = np.asarray(image)
    if data.dtype.kind not in "buif":
        raise InputError(f"The {channel} image must hold numbers, not {data.dtype}.")
    if data.ndim > 2 and data.shape[-1] <= 4:
        data = np.moveaxis(data[..., : 3 if data.shape[-1] > 2 else 1], -1, 0)  # No alpha.
    if data.ndim < 2 or data.size == 0 or min(data.shape[-2:]) < SMALLEST_SIDE:
        raise InputError(
            f"The {channel} image must be at least {SMALLEST_SIDE} pixels high and wide, "
            f"but has the shape {np.shape(image)}."
        )
    return data


def project(image: ArrayLike, channel: Channel) -> NDArray[Any]:
    """Collapse colours and z: by the mean in brightfield, by the maximum in fluorescence."""
    data = as_stack(image, channel)
    if data.ndim == 2:
        return data
    stacked = tuple(range(data.ndim - 2))
    return data.max(stacked) if channel == "fluorescence" else data.mean(stacked, np.float32)


def repair(pixels: NDArray[Any], sharpness: float) -> Plane:
    """Return a copy without missing values, stuck pixels or the sensor's outermost rows.

    A pixel is stuck if it tops all its neighbours by ``sharpness`` times their range.
    """
    plane = np.pad(pixels[1:-1, 1:-1].astype(np.float32), 1, mode="edge")
    if not (known := np.isfinite(plane)).all():
        plane[~known] = np.median(plane[known]) if known.any() else 0
    inner = plane[1:-1, 1:-1]
    top, bottom = cv2.dilate(inner, _NEIGHBOURS), cv2.erode(inner, _NEIGHBOURS)
    np.copyto(inner, cv2.medianBlur(inner, 3), where=inner - top > sharpness * (top - bottom))
    return np.pad(inner, 1, mode="edge")


def blur(plane: Plane, sigma: float, sigma_y: float | None = None) -> Plane:
    """Blur by a Gaussian, optionally with another width down the rows."""
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigmaX=sigma, sigmaY=sigma_y or sigma))


def shrink(plane: Plane, factor: float) -> tuple[Plane, NDArray[np.float64]]:
    """Resize by about ``factor``. Also return the size of a new pixel in old ones, as (y, x)."""
    height, width = (max(2, round(side * factor)) for side in plane.shape)
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    resized = cv2.resize(plane, (width, height), interpolation=method)
    return resized, np.divide(plane.shape, resized.shape)


def sample(plane: Plane, yx: NDArray[np.float64], outside: float | None = None) -> Plane:
    """Interpolate at a grid of (y, x). Beyond the frame, give ``outside`` or the nearest pixel."""
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    xy = yx[..., ::-1].astype(np.float32)
    return np.asarray(
        cv2.remap(plane, xy, None, cv2.INTER_LINEAR, borderMode=border, borderValue=outside or 0)
    )
