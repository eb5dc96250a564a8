"""Grey levels that do not depend on gain, offset or pixel type, and the areas that were drawn."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError

from .planes import Plane, Tile

CELL = 3  # the plane is mapped in cells of this many pixels, about half a particle
PURE_TOLERANCE = 0.0513  # of the way to the median; not round, so that no grey level lies on it
PURE_SHARE = 0.4
DRAWN_WINDOW, WHITE_WINDOW = (5, 5), (9, 9)  # in cells
MIN_SPECIMEN_SHARE = 0.1
MAX_PANEL_SHARE = 0.5
BLACK_OFFSETS = (0.1, 0.3, 0.8, 2.0, 6.0)  # in the specimen's range of grey
LEVEL_SAMPLE = 50_000
NOISE_SAMPLE = 2000


@dataclass(frozen=True)
class Levels:
    """The specimen's range of grey, and where there is something other than specimen."""

    darkest: float
    dim: float
    light: float
    brightest: float
    specimen: NDArray[np.bool_]
    """Per cell: it is not in a flat area of pure black or white."""
    panels: NDArray[np.int32]
    """Per cell: the number of the flat area with pure white in it, such as a data strip, or 0."""
    bright_gold: bool = False
    offset: float = BLACK_OFFSETS[0]
    """How far the camera's true black is taken to lie beyond the specimen's darkest place."""

    def transmission(self, tile: Tile) -> NDArray[np.float32]:
        """Return the share of the beam that got through: near 1 on background, low on gold."""
        black, clear = (
            (self.brightest, self.dim) if self.bright_gold else (self.darkest, self.light)
        )
        beam = tile.pixels - np.float32(black)
        beam *= np.float32(1 / (clear - black) if clear != black else 0)
        beam += np.float32(self.offset)
        return cv2.max(beam, self.offset, beam)

    def panel_at(self, yx: NDArray) -> NDArray[np.int32]:
        """Return the number of the drawn panel at each place of the plane, or 0."""
        cells = np.clip(np.rint(yx / CELL), 0, np.array(self.panels.shape) - 1).astype(int)
        return self.panels[cells[:, 0], cells[:, 1]]

    def probes(self, tile: Tile) -> NDArray:
        """Return places in a tile, spread evenly over its specimen, at which to measure noise."""
        top, left = tile.origin // CELL
        height, width = np.array(tile.pixels.shape) // CELL
        inside = self.specimen[top : top + height, left : left + width]
        step = _stride(inside, NOISE_SAMPLE)
        return np.argwhere(inside[::step, ::step]) * (step * CELL)


def find_levels(plane: Plane, imaged: NDArray | None = None, ink: NDArray | None = None) -> Levels:
    """Find the drawn areas, and the range of grey in the rest.

    ``imaged`` holds the corners of the specimen in the picture, if it does not fill the frame,
    and ``ink`` the pixels of a scale bar and its lettering.
    """
    originals = plane.unaveraged(CELL)  # averaging would turn thin lettering grey
    known = np.isfinite(originals)
    if not known.any():
        raise InputError("The image holds no finite values.")
    averages = np.empty_like(originals)
    for tile in plane:
        cells, (top, left) = tile.pixels[::CELL, ::CELL], tile.origin // CELL
        averages[top : top + cells.shape[0], left : left + cells.shape[1]] = cells
    originals[~known] = originals[known].mean()
    specimen, in_panel = _drawn_areas(originals)
    if imaged is not None:
        corners = np.rint(imaged[:, ::-1] / (CELL * plane.factor)).astype(np.int32)
        inside = cv2.fillConvexPoly(np.zeros_like(in_panel), corners, 1)
        in_panel[inside == 0] = 1
    if ink is not None and len(ink):
        inked = np.zeros_like(in_panel)
        inked[
            *np.minimum(ink / (CELL * plane.factor) + 0.5, np.array(inked.shape) - 1).astype(int).T
        ] = 1
        inked = cv2.dilate(inked, np.ones((3, 3)))
        in_panel |= inked
        specimen &= inked == 0
    _, panels = cv2.connectedComponents(in_panel)
    values = averages[specimen & known if (specimen & known).any() else known]
    dim, light = np.percentile(values[:: max(1, len(values) // LEVEL_SAMPLE)], [10, 90])
    return Levels(values.min(), dim, light, values.max(), specimen, panels)


def _drawn_areas(cells: NDArray) -> tuple[NDArray[np.bool_], NDArray[np.uint8]]:
    """Return which cells are specimen, and which are in panels that may hold lettering."""
    step = _stride(cells, LEVEL_SAMPLE)
    low, middle, high = cells.min(), np.median(cells[::step, ::step]), cells.max()
    white = cells >= high - PURE_TOLERANCE * (high - middle)
    pure = white | (cells <= low + PURE_TOLERANCE * (middle - low))
    flat = cv2.blur(pure * np.uint8(255), DRAWN_WINDOW) > 255 * PURE_SHARE
    drawn = cv2.dilate(flat.view(np.uint8), np.ones((3, 3)))
    # A black fold is flat too, but has no white beside it.
    in_panel = drawn & cv2.dilate(white.view(np.uint8), np.ones(WHITE_WINDOW))
    # An image that is nearly all flat has no noise, and its flat part is the background.
    if in_panel.mean() > MAX_PANEL_SHARE:
        in_panel[:] = 0
    if 1 - drawn.mean() < MIN_SPECIMEN_SHARE:
        drawn[:] = 0
    return drawn == 0, in_panel


def _stride(cells: NDArray, wanted: int) -> int:
    return max(1, round((cells.size / wanted) ** 0.5))
