"""The spillover matrix, from which compensation follows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from punctum.base.errors import InputError

MAX_CONDITION = 1e8


@dataclass(frozen=True)
class Spillover:
    """``rows[i][j]`` is the signal of channel i's dye in channel j, over that in its own."""

    channels: tuple[str, ...]
    rows: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        size = len(self.channels)
        if not size or [len(row) for row in self.rows] != [size] * size:
            raise InputError("A spillover matrix needs a row and a column for each channel.")
        if len(set(self.channels)) < size:
            raise InputError("The spillover matrix names a channel twice.")
        if not np.isfinite(self.rows).all() or np.linalg.cond(self.rows) > MAX_CONDITION:
            raise InputError("The spillover matrix has no inverse.")

    @classmethod
    def of(cls, channels: ArrayLike, matrix: ArrayLike) -> Self:
        """Take names and a square of numbers, in any kind of sequence."""
        rows = np.asarray(matrix, dtype=float).tolist()
        return cls(tuple(np.asarray(channels, dtype=str).tolist()), tuple(map(tuple, rows)))

    @classmethod
    def from_keyword(cls, text: str) -> Self:
        """Read the value of ``$SPILLOVER``: a count, that many names, and then the rows."""
        count, *fields = (part.strip() for part in text.strip(", ").split(","))
        try:
            size = int(count)
            matrix = np.array(fields[size:], dtype=float).reshape(size, size)
        except ValueError:
            raise InputError(
                "It is not a count, that many names, and a square of numbers."
            ) from None
        return cls.of(fields[:size], matrix)

    @property
    def is_identity(self) -> bool:
        """Whether no dye spills into another's channel."""
        return np.array_equal(self.rows, np.eye(len(self.rows)))

    def with_entry(self, dye: str, channel: str, share: float) -> Self:
        """Return the matrix with one dye's spillover into one channel changed."""
        if dye == channel:
            raise InputError("A dye's signal in its own channel is always 100%.")
        matrix = np.array(self.rows)
        matrix[self.channels.index(dye), self.channels.index(channel)] = share
        return self.of(self.channels, matrix)
