"""The image as a grey plane in which a particle is a few pixels wide, handed out in tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray

from .threads import for_each_band

WORKING_DIAMETER = 6.0  # fewer pixels would lose the gaps between touching particles
BLOCK = 12  # the plane is cut in blocks of this many pixels, each a whole number of image pixels
TILE_SIDE = 170  # in blocks
TILE_MARGIN = 4  # in blocks
STRIP_PIXELS = 250_000


@dataclass(frozen=True)
class Tile:
    """A piece of a plane from ``origin`` on. Without its margin it runs ``start`` to ``stop``."""

    pixels: NDArray[np.float32]
    origin: NDArray[np.int_]
    start: NDArray[np.int_]
    stop: NDArray[np.int_]

    def owns(self, yx: NDArray) -> NDArray[np.bool_]:
        """Tell which places, in the tile's own pixels, are not in its margin."""
        place = yx + self.origin + 0.5
        return ((place >= self.start) & (place < self.stop)).all(axis=1)


class Plane:
    """A picture shrunk for one particle size. Only one tile of it is in memory at a time."""

    def __init__(self, picture: NDArray, diameter_px: float) -> None:
        self._picture = picture
        self._image_block = max(BLOCK, round(BLOCK * diameter_px / WORKING_DIAMETER))
        self.factor = self._image_block / BLOCK
        self.diameter = diameter_px / self.factor
        self.shape = np.array(picture.shape[:2]) * BLOCK // self._image_block
        blocks = -(-self.shape // BLOCK)
        cuts = [np.linspace(0, n, -(-n // TILE_SIDE) + 1).astype(int) for n in blocks]
        self._bounds = [np.array(spans).T for spans in product(*map(pairwise, cuts))]
        self._only_tile = self._tile(*self._bounds[0]) if len(self) == 1 else None

    def __len__(self) -> int:
        return len(self._bounds)

    def __iter__(self) -> Iterator[Tile]:
        return (self._only_tile or self._tile(*bounds) for bounds in self._bounds)

    def to_image(self, coordinates: NDArray) -> NDArray:
        """Return where coordinates of this plane lie in the picture."""
        return (coordinates + 0.5) * self.factor - 0.5

    def unaveraged(self, step: int) -> NDArray[np.float32]:
        """Return one pixel of the picture for every ``step`` pixels of the plane, each way."""
        y, x = (((np.arange(0, side, step) + 0.5) * self.factor).astype(int) for side in self.shape)
        return to_grey(self._picture[y[:, None], x])

    def _tile(self, start: NDArray, stop: NDArray) -> Tile:
        first = np.maximum(start - TILE_MARGIN, 0)
        height, width = np.minimum((stop + TILE_MARGIN) * BLOCK, self.shape) - first * BLOCK
        (top, left), (_, right) = np.array([first, stop + TILE_MARGIN]) * self._image_block
        pixels = np.empty((height, width), np.float32)
        # Strips that fit the processor's cache are faster, and need no full-size copy.
        blocks = max(1, STRIP_PIXELS // (self._image_block * (right - left)))

        def shrink(row: int) -> None:
            upper = top + row // BLOCK * self._image_block
            strip = self._picture[upper : upper + blocks * self._image_block, left:right]
            pixels[row : row + blocks * BLOCK] = _average(strip, self.factor)[
                : height - row, :width
            ]

        for_each_band(shrink, range(0, height, blocks * BLOCK))
        if np.isnan(pixels.min()):
            _fill_gaps(pixels)
        return Tile(pixels, first * BLOCK, start * BLOCK, stop * BLOCK)


def to_grey(picture: NDArray) -> NDArray:
    """Return a piece of a picture as floats, with its colours averaged."""
    grey = picture.astype(np.float32)
    return grey if grey.ndim == 2 else (grey[..., 0] + grey[..., 1] + grey[..., 2]) / 3


def _average(strip: NDArray, factor: float) -> NDArray:
    """Return the grey strip shrunk by the factor, with NaN where it had no finite pixel."""

    def resize(values: NDArray) -> NDArray:
        return cv2.resize(values, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)

    grey = to_grey(strip)
    if strip.dtype.kind != "f" or (known := np.isfinite(grey)).all():
        return resize(grey)
    with np.errstate(invalid="ignore"):
        return resize(np.where(known, grey, 0)) / resize(known.astype(np.float32))


def _fill_gaps(pixels: NDArray) -> None:
    """Replace each NaN by the mean of its known neighbours, or else by the typical grey."""
    known = ~np.isnan(pixels)
    if not known.any():
        pixels[:] = 0
        return
    total = cv2.blur(np.where(known, pixels, 0), (3, 3))
    share = cv2.blur(known.astype(np.float32), (3, 3))
    pixels[~known] = np.median(pixels[known])
    np.divide(total, share, out=pixels, where=~known & (share > 0.1))
