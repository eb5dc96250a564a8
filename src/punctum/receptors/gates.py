"""Gates: named populations, bounded by ranges and polygons on any channels."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.receptors.sample import Floats
from punctum.receptors.tubes import Tube

SCALES = ("linear", "log", "asinh")
DEFAULT_COFACTOR = 150.0
MEDIAN_IN_COFACTORS = 5
# A linear axis suits values whose greatest is at most this many medians.
MAX_LINEAR_SKEW = 6
SAMPLE_SIZE = 10_000


@dataclass(frozen=True)
class Axis:
    """A channel on a plot, with the scale on which a polygon's sides are straight.

    Parameters
    ----------
    channel
        By detector or stain.
    scale
        "linear", "log" or "asinh". No cell at or below zero is inside a polygon on a log scale.
    cofactor
        An asinh scale is linear within about this of zero.
    """

    channel: str
    scale: str = "linear"
    cofactor: float = DEFAULT_COFACTOR

    def __post_init__(self) -> None:
        if self.scale not in SCALES or not self.cofactor > 0:
            raise InputError(f"An axis is one of {', '.join(SCALES)}, with a cofactor above 0.")

    @classmethod
    def suiting(cls, channel: str, values: Floats, scale: str | None = None) -> Self:
        """Return an axis that shows every value, on the given scale or the one that suits."""
        finite = values[np.isfinite(values)]
        if not (finite > 0).any():
            return cls(channel, scale or "linear")
        some = finite[:: max(1, len(finite) // SAMPLE_SIZE)]
        low, middle = np.quantile(some, 0.01), np.median(some[some > 0]) if some.max() > 0 else 1
        if scale is None:
            skewed = finite.max() > MAX_LINEAR_SKEW * middle
            scale = "linear" if not skewed else "log" if finite.min() > 0 else "asinh"
        return cls(channel, scale, float(f"{max(-low, middle / MEDIAN_IN_COFACTORS):.2g}"))

    def place(self, values: ArrayLike) -> Floats:
        """Return where values lie along the axis. On a log axis, those up to zero are NaN."""
        x = np.asarray(values, dtype=float)
        if self.scale == "log":
            return np.log10(np.where(x > 0, x, np.nan))
        return np.arcsinh(x / self.cofactor) if self.scale == "asinh" else x

    def value_at(self, places: ArrayLike) -> Floats:
        """Undo `place`."""
        x = np.asarray(places, dtype=float)
        if self.scale == "log":
            return 10**x
        return np.sinh(x) * self.cofactor if self.scale == "asinh" else x


@dataclass(frozen=True)
class Range:
    """The cells between two values of one channel, both included.

    Parameters
    ----------
    channel
        By detector or stain.
    low
        The lower end, or None to leave it open.
    high
        The upper end, or None to leave it open.
    """

    channel: str
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        if not self.limits[0] <= self.limits[1]:
            raise InputError(f"The range on {self.channel} must run from low to high.")

    @property
    def limits(self) -> tuple[float, float]:
        """Both ends, with an open one infinite."""
        return (
            -np.inf if self.low is None else self.low,
            np.inf if self.high is None else self.high,
        )

    def contains(self, tube: Tube) -> NDArray[np.bool_]:
        """Return which of a tube's cells are inside.

        Parameters
        ----------
        tube
            The cells.

        Returns
        -------
        np.ndarray
            A boolean for each cell.
        """
        values = tube.channel(self.channel).values
        return (values >= self.limits[0]) & (values <= self.limits[1])


@dataclass(frozen=True)
class Polygon:
    """The cells within an outline on two channels.

    Parameters
    ----------
    x
        The first channel and its scale.
    y
        The second.
    vertices
        Three or more ``(x, y)``, in the channels' own units. The sides are straight on those
        scales.
    """

    x: Axis
    y: Axis
    vertices: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        if len(set(self.vertices)) < 3 or not np.isfinite(self.places).all():
            raise InputError("A polygon gate needs three or more corners that its axes can show.")

    @property
    def places(self) -> Floats:
        """The vertices along the axes, with shape (n, 2)."""
        x, y = np.array(self.vertices, dtype=float).T
        return np.column_stack([self.x.place(x), self.y.place(y)])

    def contains(self, tube: Tube) -> NDArray[np.bool_]:
        """Return which of a tube's cells are inside.

        Parameters
        ----------
        tube
            The cells.

        Returns
        -------
        np.ndarray
            A boolean for each cell.
        """
        import shapely

        x, y = (axis.place(tube.channel(axis.channel).values) for axis in (self.x, self.y))
        outline = shapely.Polygon(self.places)
        left, bottom, right, top = outline.bounds
        inside = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
        shapely.prepare(outline)
        inside[inside] = shapely.intersects_xy(outline, x[inside], y[inside])
        return inside


@dataclass(frozen=True)
class Gate:
    """A named population: the cells that lie inside all of its parts.

    Parameters
    ----------
    name
        What the population is called.
    parts
        Ranges and polygons. With none, it holds every cell.
    """

    name: str
    parts: tuple[Range | Polygon, ...] = ()

    @property
    def channels(self) -> list[str]:
        """The channels that its parts are drawn on."""
        sides = ([part] if isinstance(part, Range) else [part.x, part.y] for part in self.parts)
        return [side.channel for pair in sides for side in pair]

    def contains(self, tube: Tube) -> NDArray[np.bool_]:
        """Return which of a tube's cells belong to the population.

        Parameters
        ----------
        tube
            The cells.

        Returns
        -------
        np.ndarray
            A boolean for each cell.

        Raises
        ------
        InputError
            If the tube lacks one of the gate's channels.
        """
        inside = np.ones(tube.n_cells, dtype=bool)
        try:
            for part in self.parts:
                inside &= part.contains(tube)
        except InputError as error:
            raise InputError(f"The gate '{self.name}' cannot be applied. {error}") from error
        return inside

    def to_dict(self) -> dict[str, Any]:
        """Return a record for JSON."""
        return dataclasses.asdict(self)

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Undo `to_dict`."""
        return cls(str(record["name"]), tuple(_part(part) for part in record["parts"]))


def parent_of(gate: Gate, gates: Sequence[Gate]) -> Gate | None:
    """Return the population within which a gate was drawn: the longest whose parts begin it."""
    above = [
        other
        for other in gates
        if len(other.parts) < len(gate.parts) and gate.parts[: len(other.parts)] == other.parts
    ]
    return max(above, key=lambda other: len(other.parts), default=None)


def adjusted(gates: Sequence[Gate], shapes: Mapping[str, Range | Polygon]) -> tuple[Gate, ...]:
    """Give the named gates another last shape, in themselves and in the gates within them."""
    moved = {gate.parts: shapes[gate.name] for gate in gates if gate.name in shapes}
    return tuple(
        Gate(
            gate.name,
            tuple(moved.get(gate.parts[:n], part) for n, part in enumerate(gate.parts, 1)),
        )
        for gate in gates
    )


def _part(record: Mapping[str, Any]) -> Range | Polygon:
    if "vertices" not in record:
        ends = (None if record.get(end) is None else float(record[end]) for end in ("low", "high"))
        return Range(str(record["channel"]), *ends)
    vertices = tuple((float(x), float(y)) for x, y in record["vertices"])
    return Polygon(Axis(**record["x"]), Axis(**record["y"]), vertices)
