"""A micrograph's record in a study."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from punctum.gold.settings import GoldSettings
from punctum.gold.sizes import parse_sizes
from punctum.io.images import read_image
from punctum.spatial.points import Points, as_yx
from punctum.store.keys import key_of
from punctum.store.specimen import Specimen, StudySettings, Vertices
from punctum.study.gold.standard import Standard


@dataclass(frozen=True)
class Micrograph(Specimen):
    """``imaged_area`` is the outline of the frame without any data strip or padding."""

    imaged_area: Vertices | None = None
    sized_marks: tuple[tuple[float, float, float], ...] = ()
    """The y, x and given diameter of each particle under a mark that came with no size."""
    standards: dict[str, Standard] = field(default_factory=dict)
    """How the present detection was scored, and the one that was reviewed, by their keys."""

    @property
    def standard(self) -> Standard | None:
        """How its spots were scored."""
        return self.standards.get(key_of(self.detected))

    def with_standard(self, standard: Standard) -> Self:
        """Return it with the note that its spots were scored by this standard."""
        reviewed = key_of(self.reviewed_with)
        kept = {key: old for key, old in self.standards.items() if key == reviewed}
        return replace(self, standards=kept | {key_of(self.detected): standard})

    def detection_inputs(self, settings: StudySettings) -> dict[str, object]:
        """Return the diameters and polarity. Imported points need them only among several sizes."""
        gold = GoldSettings.from_dict(settings)
        if self.imported_points:
            is_sorted = gold.diameter and len(parse_sizes(gold.diameter)) > 1
            marks = gold.diameter, gold.polarity, self.pixel_size_nm, self.imported_points.result
            return {"sizes of the marks": marks} if is_sorted else {}
        sizes = gold.sizes_px(self.pixel_size_nm)
        ends = [size.low if size.low == size.high else (size.low, size.high) for size in sizes]
        return {"diameter in pixels": ends, "polarity": gold.polarity}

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


def read_pixels(specimen: Micrograph, settings: StudySettings) -> dict[str, NDArray[Any]]:
    """Return a micrograph's pixels, by role."""
    return {role: read_image(path).plane_as_shown() for role, path in specimen.image_paths.items()}
