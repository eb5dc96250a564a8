"""A micrograph's record in a study."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.gold.settings import GoldSettings
from punctum.spatial.points import Points, as_yx
from punctum.store.specimen import Specimen, StudySettings, Vertices


@dataclass(frozen=True)
class Micrograph(Specimen):
    """``imaged_area`` is the outline of the frame without any data strip or padding."""

    imaged_area: Vertices | None = None

    def detection_inputs(self, settings: StudySettings) -> dict[str, object]:
        """Return the diameters and polarity. Imported points depend on neither."""
        if self.imported_points:
            return {}
        gold = GoldSettings.from_dict(settings)
        return {
            "diameter in pixels": gold.diameters_px(self.pixel_size_nm),
            "polarity": gold.polarity,
        }

    def onto_frame(self, points: Points) -> NDArray[np.float64]:
        """Return ``(y, x)``, with points on the outer half of the first row or column at 0."""
        yx = as_yx(points)
        return np.where((yx < 0) & (yx >= -0.5), 0.0, yx)

    @classmethod
    def from_format_1(cls, details: dict[str, Any], settings: StudySettings) -> dict[str, Any]:
        """Return the imaged area."""
        return {"imaged_area": details.get("imaged_area")}

    def format_1_inputs(self, details: dict[str, Any], settings: StudySettings) -> Iterable[Any]:
        """Yield the inputs of imported points, and then those of detected ones."""
        yield None
        gold = GoldSettings.from_dict(settings)
        yield gold.diameters_px(self.pixel_size_nm), gold.polarity
