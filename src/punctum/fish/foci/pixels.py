"""A set of pixels of an image, small enough to save and to keep in an undo history."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from punctum.spatial.points import Points, as_yx

_ROW = 1 << 24  # Wider than any image, so that one number holds a pixel's row and column.


@dataclass(frozen=True)
class Pixels:
    """``runs`` lists a row, a first column and a count for each stretch of pixels, in order."""

    runs: tuple[int, ...] = ()

    @classmethod
    def at(cls, yx: ArrayLike) -> Self:
        """Gather the pixels at whole-numbered ``(y, x)``."""
        y, x = np.reshape(yx, (-1, 2)).astype(np.int64).T
        codes = np.sort(y * _ROW + x)
        return cls._of_codes(codes[np.diff(codes, prepend=-1) > 0])

    @classmethod
    def of_mask(cls, mask: NDArray[np.bool_], origin: ArrayLike = (0, 0)) -> Self:
        """Gather a mask's pixels. Its first pixel lies at ``origin`` in the image."""
        y, x = (np.argwhere(mask) + np.asarray(origin)).T
        return cls._of_codes(y * _ROW + x)

    @classmethod
    def of_stroke(cls, path: Points, radius: float, shape: ArrayLike) -> Self:
        """Return what a round brush covers along a path, within an image of this shape."""
        corners = np.round(as_yx(path)).astype(np.int32)
        reach = int(radius) + 1
        first = corners.min(0) - reach
        line = np.ones(corners.max(0) + reach + 1 - first, dtype=np.uint8)
        cv2.polylines(line, [np.vstack([corners[:1], corners])[:, ::-1] - first[::-1]], False, 0)
        away = cv2.distanceTransform(line, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        yx = np.argwhere(away <= radius) + first
        return cls.at(yx[((yx >= 0) & (yx < np.asarray(shape))).all(axis=1)])

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read what ``text`` wrote."""
        return cls(tuple(map(int, text.split())))

    def text(self) -> str:
        """Return the runs as one cell of a table."""
        return " ".join(map(str, self.runs))

    @classmethod
    def union(cls, parts: Iterable["Pixels"]) -> Self:
        """Gather the pixels of several sets."""
        return cls.at(np.vstack([np.empty((0, 2)), *(part.yx for part in parts)]))

    @classmethod
    def _of_codes(cls, codes: NDArray[np.int64]) -> Self:
        starts = np.flatnonzero(np.diff(codes, prepend=-2) != 1)
        runs = np.column_stack(
            [*np.divmod(codes[starts], _ROW), np.diff(starts, append=len(codes))]
        )
        return cls(tuple(runs.ravel().tolist()))

    @cached_property
    def _codes(self) -> NDArray[np.int64]:
        rows, columns, counts = np.reshape(self.runs, (-1, 3)).astype(np.int64).T
        before = np.cumsum(counts) - counts
        return np.repeat(rows * _ROW + columns - before, counts) + np.arange(counts.sum())

    @cached_property
    def yx(self) -> NDArray[np.int64]:
        """Each pixel's ``(y, x)``, row by row."""
        return np.column_stack(np.divmod(self._codes, _ROW))

    def __len__(self) -> int:
        return len(self._codes)

    def __and__(self, other: "Pixels") -> Self:
        if not self or not other or self.runs[0] > other.runs[-3] or other.runs[0] > self.runs[-3]:
            return type(self)()
        return self._of_codes(np.intersect1d(self._codes, other._codes, assume_unique=True))

    def __or__(self, other: "Pixels") -> Self:
        return self.union([self, other])

    def __sub__(self, other: "Pixels") -> Self:
        if not self & other:
            return self
        return self._of_codes(np.setdiff1d(self._codes, other._codes, assume_unique=True))

    def grown(self) -> Self:
        """Add the pixels that touch these."""
        yx = (self.yx[:, None] + np.argwhere(np.ones((3, 3))) - 1).reshape(-1, 2)
        return self.at(yx[(yx >= 0).all(axis=1)])

    def boxed(self, margin: int = 0) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Return these pixels as a mask with a margin, and the ``(y, x)`` of its first pixel."""
        first = self.yx.min(axis=0) - margin
        mask = np.zeros(self.yx.max(axis=0) + margin + 1 - first, dtype=bool)
        mask[*(self.yx - first).T] = True
        return mask, first


def pieces_of(mask: NDArray[np.bool_], origin: ArrayLike) -> list[Pixels]:
    """Return the connected pieces of a mask whose first pixel lies at ``origin``."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return []
    box = mask[top : top + height, left : left + width].astype(np.uint8)
    return by_label(cv2.connectedComponents(box)[1], np.add(origin, (top, left)))


def by_label(labels: NDArray[np.int32], origin: ArrayLike) -> list[Pixels]:
    """Return the pixels of each label but 0."""
    places = ndimage.value_indices(labels, ignore_value=0)
    return [Pixels.at(np.column_stack(yx) + np.asarray(origin)) for yx in places.values()]
