"""What a view shows.

A view's coordinates are ``(y, x)`` in pixels of its main image, with pixel centres at whole
numbers. A ``place`` is the 3 x 3 matrix that takes an array's own ``(y, x, 1)`` there.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from punctum.study.output import COLUMN_MM

Array = NDArray[np.float64]
GREYS = np.linspace((0, 0, 0, 1), (1, 1, 1, 1), 256)
TOLERANCE = 1e-4
BLANK = "none"


def moved(place: NDArray[np.floating[Any]], yx: ArrayLike) -> Array:
    """Return points where a matrix puts them."""
    return np.asarray(yx, float).reshape(-1, 2) @ place[:2, :2].T + place[:2, 2]


def grid(step: float, origin: ArrayLike) -> Array:
    """Return the place of pixels that lie ``step`` apart, with the first at ``origin``."""
    y, x = np.broadcast_to(origin, 2)
    return np.array([[step, 0, y], [0, step, x], [0, 0, 1]], float)


class Field(NamedTuple):
    """A block of pixels, which stops short of ``bottom`` and ``right`` as a slice does."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, yx: ArrayLike) -> "Field":
        """Return the pixels that the box around some points reaches into."""
        edges = np.asarray(yx, float) + 0.5
        first, last = np.floor(edges.min(0) + TOLERANCE), np.ceil(edges.max(0) - TOLERANCE)
        return cls(*map(int, first), *map(int, last))

    @property
    def shape(self) -> tuple[int, int]:
        """Its height and width."""
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    @property
    def corners(self) -> Array:
        """Its four outer corners."""
        rows, columns = (self.top, self.bottom), (self.left, self.right)
        return np.array([(y, x) for y in rows for x in columns]) - 0.5

    @property
    def slices(self) -> tuple[slice, slice]:
        """Its rows and columns."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def within(self, other: "Field") -> "Field | None":
        """Return what it shares with another, if anything."""
        shared = Field(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return shared if min(shared.shape) else None

    def holds(self, yx: Array) -> NDArray[np.bool_]:
        """Tell which points lie in it."""
        return np.all((yx >= self.corners[0]) & (yx <= self.corners[-1]), axis=1)

    def part_of(self, shape: Sequence[int], place: Array, rim: int = 0) -> "Field | None":
        """Return an array's own pixels that lie under it, and ``rim`` more all round."""
        under = Field.around(moved(np.linalg.inv(place), self.corners))
        return Field(*np.add(under, (-rim, -rim, rim, rim))).within(Field(0, 0, *shape[:2]))


@dataclass(frozen=True, eq=False)
class Plane:
    """An image. With a ``unit`` it is a heatmap, which is interpolated and has a colour bar."""

    name: str
    pixels: NDArray[Any]
    """Grey, RGB or RGBA. Only the part in view is read."""
    limits: tuple[float, float]
    place: Array = field(default_factory=lambda: np.eye(3))
    colours: Array = field(default_factory=lambda: GREYS)
    """256 rows of RGBA, from the lower limit to the upper."""
    gamma: float = 1.0
    opacity: float = 1.0
    blending: str = "translucent"
    """Or "additive", "minimum" or "multiplicative"."""
    unit: str = ""
    key: Mapping[str, str] = field(default_factory=dict)
    """The legend's words for each colour of an RGB image. ``BLANK`` is where it shows nothing."""

    @property
    def extent(self) -> Field:
        """The pixels of the view that it reaches into."""
        return Field.around(moved(self.place, Field(0, 0, *self.pixels.shape[:2]).corners))


@dataclass(frozen=True, eq=False)
class Dots:
    """The points of one label, as rings or as discs. ``table`` has a row for each."""

    name: str
    colour: str
    yx: Array
    diameters: Array
    filled: bool = False
    table: pd.DataFrame | None = None
    is_drawn: bool = True
    """If not, other marks show them, and they are only listed in the view's table."""


@dataclass(frozen=True, eq=False)
class Outlines:
    """Lines of one kind. A closed one ends where it began."""

    name: str
    colour: str
    lines: Sequence[Array]


@dataclass(frozen=True, eq=False)
class LabelImage:
    """Objects, each outlined along the edges of its pixels. ``only`` picks some of the labels."""

    name: str
    colour: str
    labels: NDArray[np.integer[Any]]
    place: Array = field(default_factory=lambda: np.eye(3))
    only: Sequence[int] | None = None


@dataclass(frozen=True, eq=False)
class Words:
    """Texts that stand at places in the image, or else just beside them."""

    texts: Sequence[str]
    yx: Array
    centred: bool = True
    room: float = np.inf
    """The width that each may take."""


Overlay = Dots | Outlines | LabelImage | Words


@dataclass(frozen=True, eq=False)
class View:
    """Planes and overlays, each lowest first.

    An overlay's colour is a wish: it is drawn in the nearest that colour-blind readers can tell
    from the others.
    """

    field: Field
    planes: Sequence[Plane] = ()
    overlays: Sequence[Overlay] = ()
    pixel_size_nm: float | None = None
    width_mm: float = COLUMN_MM
    """The figure's width in print."""
    may_shrink: bool = False
    """Whether a field past the size limit is made smaller, where it would be refused."""


def extent_of(planes: Iterable[Plane]) -> Field:
    """Return the field that holds all of some planes."""
    return Field.around(np.vstack([plane.extent.corners for plane in planes]))
