"""The objects of one larva, each a set of pixels: the injected mass, and foci."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from punctum.fish.foci.pixels import Pixels

Kind = Literal["focus", "mass"]
FOCUS: Kind = "focus"
MASS: Kind = "mass"
SURE = 2.0
"""The score of what is over the threshold. It counts at any sensitivity."""


@dataclass(frozen=True)
class Outline:
    """One object. No two of a larva and colour share a pixel.

    ``peak`` is the ``(y, x)`` of its brightest pixel, by which it is known again under another
    threshold. An object that the user made or changed has another ``source`` than "detected", and
    counts whatever its ``score``. One that ``is_beside`` the larva would count if it lay in it.
    """

    pixels: Pixels
    peak: tuple[int, int]
    kind: Kind = FOCUS
    score: float = 1.0
    source: Literal["detected", "confirmed", "added"] = "detected"
    is_beside: bool = False

    @property
    def is_doubtful(self) -> bool:
        """Whether it is under the threshold or off the body, and nobody has looked at it."""
        return self.source == "detected" and self.score < SURE

    def counts(self, least_score: float = 1.0) -> bool:
        """Say whether this is more than a near miss."""
        return self.source != "detected" or self.score >= least_score


def label_image(
    outlines: Sequence[Outline], shape: Sequence[int], first: int = 1
) -> NDArray[np.int32]:
    """Return an image that is 0 but for each object's pixels, numbered from ``first``."""
    labels = np.zeros(shape, dtype=np.int32)
    for number, outline in enumerate(outlines, start=first):
        labels[*outline.pixels.yx.T] = number
    return labels
