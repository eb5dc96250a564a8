"""How many pixels a view's figure has, and how large they are in print."""

import math
from dataclasses import dataclass

import numpy as np

from punctum.base.errors import InputError
from punctum.study.output import MM_PER_INCH
from punctum.study.view.description import TOLERANCE, Plane, View

PT_PER_INCH = 72
LEAST_DPI = 300
TALLEST_MM = 200
"""A taller image is made narrower than the figure, so that it fits a page."""
MOST_PIXELS, LONGEST_SIDE = 100_000_000, 32_000
MOST_UNASKED_PIXELS = 25_000_000
"""For a view that may shrink, which a run draws without being asked."""


@dataclass(frozen=True)
class Page:
    """A view's figure. Its image starts at the top, and ``margin`` pixels from the left."""

    view: View
    zoom: float
    """The figure's pixels for each of the view's."""
    columns: int
    margin: int

    @classmethod
    def of(cls, view: View) -> "Page":
        """Choose the least whole enlargement that loses no pixel and prints sharply."""
        height, width = view.field.shape
        across = max(width, height * view.width_mm / TALLEST_MM)
        shown = [p for p in view.planes if not p.unit and p.extent.within(view.field)]
        needed = max([LEAST_DPI * view.width_mm / MM_PER_INCH / across, *map(_zoom_for, shown)])
        zoom = math.ceil(needed - TOLERANCE) if needed > 0.5 else 1 / int(1 / needed + TOLERANCE)
        pixels = MOST_UNASKED_PIXELS if view.may_shrink else MOST_PIXELS
        most = min(math.sqrt(pixels / (across * height)), LONGEST_SIDE / max(across, height))
        if zoom > most and not view.may_shrink:
            raise InputError(
                f"At full resolution this figure would be {across * zoom:,.0f} x "
                f"{height * zoom:,.0f} px. The limit is {MOST_PIXELS // 10**6} million pixels, and "
                f"{LONGEST_SIDE:,} on a side: zoom in, and export the field on view."
            )
        if zoom > most:
            zoom = 1 / math.ceil(1 / most)
        columns = math.ceil(across * zoom - TOLERANCE)
        return cls(view, zoom, columns, int(columns - width * zoom) // 2)

    @property
    def dpi(self) -> float:
        """The figure's pixels in an inch of print."""
        return self.columns * MM_PER_INCH / self.view.width_mm

    @property
    def pixels_per_pt(self) -> float:
        """The view's pixels in a point of print."""
        return self.dpi / PT_PER_INCH / self.zoom

    @property
    def width_pt(self) -> float:
        """The figure's width in print."""
        return self.view.width_mm / MM_PER_INCH * PT_PER_INCH

    def rows(self, below_pt: float) -> int:
        """Return the figure's height in pixels, with so much room below the image."""
        return math.ceil((self.view.field.shape[0] + below_pt * self.pixels_per_pt) * self.zoom)


def _zoom_for(plane: Plane) -> float:
    """Return the enlargement at which each of a plane's pixels holds one of the figure's."""
    return float(np.abs(np.linalg.inv(plane.place[:2, :2])).sum(axis=1).max())
