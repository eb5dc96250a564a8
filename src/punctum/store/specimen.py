"""One image's worth of the user's work."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.spatial.corrections import counted, empty_table
from punctum.spatial.points import Points, as_yx
from punctum.spatial.window import Window

IMAGED_AREA = "imaged_area"
"""The entry of ``details`` with the outline of the frame, less any data strip or padding."""
SENSITIVITY = "sensitivity"
"""The entry of ``details`` with a sensitivity that was set for this image alone."""


@dataclass(frozen=True, eq=False)
class Specimen:
    """A micrograph or a larva, without its pixels.

    ``points`` is a point table. ``regions`` and ``lines`` hold the ``(y, x)`` vertices of what the
    user drew. ``details`` is anything else that the analysis stores, ready for JSON.
    """

    name: str
    shape: tuple[int, int]
    points: pd.DataFrame = field(default_factory=empty_table)
    pixel_size_nm: float | None = None
    group: str = ""
    regions: tuple[Points, ...] = ()
    lines: tuple[Points, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)

    def sensitivity(self, default: float) -> float:
        """Return the image's own sensitivity, or else its study's."""
        return float(self.details.get(SENSITIVITY, default))

    def counted(self, default_sensitivity: float) -> pd.DataFrame:
        """Return the points that count."""
        return counted(self.points, self.sensitivity(default_sensitivity))

    def window(self) -> Window:
        """Return the drawn region or, with none, all of the image that shows the specimen."""
        if self.regions:
            return Window.from_rings(self.regions).clipped_to(self.shape)
        if self.details.get(IMAGED_AREA):
            return Window.from_vertices(self.details[IMAGED_AREA]).clipped_to(self.shape)
        return Window.from_shape(self.shape)

    def contains(self, points: Points) -> NDArray[np.bool_]:
        """Tell which points are in the window."""
        return self.window().contains(self.onto_frame(points))

    def onto_frame(self, points: Points) -> NDArray[np.float64]:
        """Return ``(y, x)``, with points on the outer half of the first row or column at 0."""
        yx = as_yx(points)
        return np.where((yx < 0) & (yx >= -0.5), 0.0, yx)
