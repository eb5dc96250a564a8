"""A micrograph with its particles, footprints and region drawn on it."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

FOOTPRINT_COLOUR, OUTLINE_COLOUR, POINT_COLOUR = "#e69f00", "#0072b2", "#56b4e9"
BLANK_GREY = 60
SUBPIXEL_BITS = 4


def display_range(image: NDArray[Any]) -> tuple[float, float]:
    """Return the values to show as black and as white."""
    stride = max(max(image.shape) // 600, 1)
    low, high = np.nanpercentile(image[::stride, ::stride].astype(float), [0.01, 99.99])
    return float(low), float(max(high, low + 1e-6))


def backdrop(image: NDArray[Any] | None, shape: tuple[int, int], side: int) -> NDArray[np.uint8]:
    """Return an image as RGB with its longer side ``side`` px, or with none a blank frame."""
    size = [max(round(n * side / max(shape)), 1) for n in shape[::-1]]
    if image is None:
        return np.full((size[1], size[0], 3), BLANK_GREY, np.uint8)
    stride = max(max(shape) // (2 * side), 1)
    small = np.nan_to_num(np.asarray(image[::stride, ::stride], np.float32))
    grey = small[..., :3].mean(axis=-1) if small.ndim == 3 else small
    grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    low, high = np.percentile(grey[::2, ::2], [0.1, 99.9])
    scaled = np.clip((grey - low) * (255 / (high - low or 1)), 0, 255).astype(np.uint8)
    return np.repeat(scaled[..., None], 3, axis=-1)


def paint_overlay(
    picture: NDArray[np.uint8],
    zoom: float,
    yx: NDArray[np.float64],
    radii: NDArray[np.float64],
    footprints: Any,
    regions: Any,
    colours: Sequence[str] = (),
) -> NDArray[np.uint8]:
    """Draw on a copy of a backdrop that has ``zoom`` of its pixels to one of the image's."""
    picture = picture.copy()
    style = {"lineType": cv2.LINE_AA, "shift": SUBPIXEL_BITS}

    def fixed(xy: NDArray[np.float64]) -> NDArray[np.int32]:
        return np.rint(((xy + 0.5) * zoom - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)

    for geometries, colour in ((footprints, FOOTPRINT_COLOUR), (regions, OUTLINE_COLOUR)):
        rings = shapely.get_rings(shapely.get_parts(np.array(geometries)))
        outlines = [fixed(shapely.get_coordinates(ring)) for ring in rings]
        cv2.polylines(picture, outlines, True, _rgb(colour), **style)
    sizes = np.fmax(radii * zoom + 1, 1.5) * 2**SUBPIXEL_BITS
    codes = colours or [POINT_COLOUR] * len(yx)
    for centre, size, code in zip(fixed(yx[:, ::-1]).tolist(), sizes, codes, strict=True):
        cv2.circle(picture, centre, int(size), _rgb(code), **style)
    return picture


def _rgb(code: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(code[1:]))


def as_jpeg(picture: NDArray[np.uint8]) -> bytes:
    """Compress an RGB picture for the report."""
    return bytes(cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1])
