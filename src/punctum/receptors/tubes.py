"""A tube of cells: its channels, found by name or stain, and their compensation."""

import dataclasses
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError
from punctum.receptors.sample import Floats, as_values

if TYPE_CHECKING:
    import pandas as pd

SCATTER_NAMES = (r"FSC[AHW]?\b|FS\b|FSC?[_\d]|Forward", r"SSC[AHW]?\b|SS\b|SSC?[_\d]|Side")
BOOKKEEPING_NAMES = r"Time|HDR|Event|Pulse|Width|centroid|bbox|(label|id|index|cell|x|y|z)$"
MAX_CONDITION = 1e8
MAX_NAMES_SHOWN = 40


@dataclass(frozen=True, eq=False)
class Channel:
    """One measurement of every cell. ``top`` is the value at which the detector saturates."""

    name: str
    load: Callable[[], Floats] = field(repr=False)
    stain: str = ""
    voltage: float | None = None
    top: float = np.inf

    @cached_property
    def values(self) -> Floats:
        """The values on a linear scale. They are decoded when first needed."""
        return self.load()

    @property
    def label(self) -> str:
        """The stain and the detector, as in "CD4 FITC (FL1-H)"."""
        return f"{self.stain} ({self.name})" if self.stain not in ("", self.name) else self.name

    def saturated(self) -> NDArray[np.bool_]:
        """Return which cells are at the top of the detector's range."""
        return np.isfinite(self.values) & (self.values >= self.top)


@dataclass(frozen=True, eq=False)
class Tube:
    """The cells of one file or layer. ``spillover`` is the matrix as an FCS file writes it."""

    name: str
    n_cells: int
    channels: tuple[Channel, ...]
    spillover: str = ""
    from_cytometer: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def from_table(cls, table: "pd.DataFrame", name: str = "The table") -> Self:
        """Take a row for each cell. Every column that holds a number becomes a channel."""
        columns = {str(column): as_values(values) for column, values in table.items()}
        channels = tuple(
            Channel(column, values.copy)
            for column, values in columns.items()
            if np.isfinite(values).any()
        )
        if not channels:
            raise InputError(f"{name} has no column of numbers.")
        return cls(name, len(table), channels)

    def channel(self, wanted: str) -> Channel:
        """Find a channel by its detector, stain or label. Letter case and spaces may differ."""
        for tidy in (str, lambda text: "".join(text.split()).casefold()):
            for key in ("name", "label", "stain"):
                found = [c for c in self.channels if tidy(getattr(c, key)) == tidy(wanted) != ""]
                if len(found) == 1:
                    return found[0]
                if found:
                    names = " and ".join(channel.name for channel in found)
                    raise InputError(f"{self.name}: '{wanted}' could be {names}. Name one.")
        raise InputError(
            f"{self.name} has no channel or column of numbers called '{wanted}'. "
            f"It has {self._listing}."
        )

    def scatter_channels(self) -> list[Channel]:
        """Return the first channel of forward scatter and of side scatter, where there is one."""
        named = ([c for c in self.channels if re.match(p, c.name, re.I)] for p in SCATTER_NAMES)
        return [channels[0] for channels in named if channels]

    def likely_channel(self) -> Channel:
        """Return the first channel that could be a stain, as a start for the user's choice."""
        other = re.compile("|".join([*SCATTER_NAMES, BOOKKEEPING_NAMES]), re.I)
        return next((c for c in self.channels if not other.match(c.name)), self.channels[0])

    def only_channel(self) -> Channel:
        """Return the channel of a tube that has just one."""
        if len(self.channels) > 1:
            raise InputError(f"{self.name}: name the channel to analyse, from {self._listing}.")
        return self.channels[0]

    @property
    def _listing(self) -> str:
        more = " and more" if len(self.channels) > MAX_NAMES_SHOWN else ""
        return ", ".join(channel.label for channel in self.channels[:MAX_NAMES_SHOWN]) + more

    def compensated(self, spillover: str | None = None) -> "Tube":
        """Undo spillover, by this tube's matrix unless another is given.

        Channels that the matrix leaves out keep their values.
        """
        text = self.spillover if spillover is None else spillover
        if not text:
            return self
        try:
            mixed, matrix = self._parse_spillover(text)
        except ValueError as error:
            raise InputError(
                f"{self.name}: the compensation matrix cannot be used. {error} "
                "Turn compensation off to go on without it."
            ) from error
        unmixed = {
            channel: dataclasses.replace(channel, load=partial(_weighted_sum, mixed, weights))
            for channel, weights in zip(mixed, np.linalg.inv(matrix).T, strict=True)
        }
        channels = tuple(unmixed.get(channel, channel) for channel in self.channels)
        return dataclasses.replace(self, channels=channels, spillover="")

    def _parse_spillover(self, text: str) -> tuple[list[Channel], Floats]:
        count, *fields = (part.strip() for part in text.strip(", ").split(","))
        size = int(count) if count.isdecimal() else 0
        if not size or len(fields) != size * (size + 1):
            raise ValueError("It is not a count, that many names, and a square of numbers.")
        # Some instruments write a channel's number in place of its name.
        by_number = {str(i): channel for i, channel in enumerate(self.channels, 1)}
        known = by_number | {channel.name: channel for channel in self.channels}
        mixed = [known.get(name) or self.channel(name) for name in fields[:size]]
        matrix = np.array(fields[size:], dtype=float).reshape(size, size)
        if len(set(mixed)) < size:
            raise ValueError("It names a channel twice.")
        if not np.isfinite(matrix).all() or np.linalg.cond(matrix) > MAX_CONDITION:
            raise ValueError("It has no inverse.")
        return mixed, matrix


def _weighted_sum(channels: list[Channel], weights: Floats) -> Floats:
    return np.asarray(sum(w * c.values for c, w in zip(channels, weights, strict=True) if w))
