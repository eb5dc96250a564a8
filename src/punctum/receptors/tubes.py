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
from punctum.base.text import cell_text
from punctum.receptors.sample import Floats, as_values
from punctum.receptors.spillover import Spillover

if TYPE_CHECKING:
    import pandas as pd

SCATTER_NAMES = (r"FSC[AHW]?\b|FS\b|FSC?[_\d]|Forward", r"SSC[AHW]?\b|SS\b|SSC?[_\d]|Side")
BOOKKEEPING_NAMES = r"Time|HDR|Event|Pulse|Width|centroid|bbox|(label|id|index|cell|x|y|z)$"
MAX_NAMES_SHOWN = 40


@dataclass(frozen=True)
class Detector:
    """The settings that fix a channel's scale. None is a setting that the file does not give."""

    cytometer: str | None = None
    voltage: float | None = None
    gain: float | None = None
    amplifier: str | None = None

    def differences(self, other: "Detector") -> str:
        """Say what both give and differ in, as in "voltage 750 against 850", or return ""."""
        pairs = {name: (own, vars(other)[name]) for name, own in vars(self).items()}
        return ", ".join(
            f"{name} {cell_text(own)} against {cell_text(theirs)}"
            for name, (own, theirs) in pairs.items()
            if own is not None and theirs is not None and own != theirs
        )


@dataclass(frozen=True, eq=False)
class Channel:
    """One measurement of every cell.

    Attributes
    ----------
    name
        The detector's or the column's name.
    load
        Decodes the values. Use ``values``, which keeps them.
    stain
        The stain's name, if the file gives one.
    detector
        The cytometer, voltage, gain and amplifier, where the file gives them.
    top
        The value at which the detector saturates.
    """

    name: str
    load: Callable[[], Floats] = field(repr=False)
    stain: str = ""
    detector: Detector = Detector()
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
    """The cells of one file or layer.

    Attributes
    ----------
    name
        What messages call it.
    n_cells
        How many events it holds.
    channels
        Its measurements.
    spillover
        The compensation matrix as an FCS file writes it, or else empty.
    from_cytometer
        Whether it was read from an FCS file.
    notes
        What the reader has to tell the user.
    """

    name: str
    n_cells: int
    channels: tuple[Channel, ...]
    spillover: str = ""
    from_cytometer: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def from_table(cls, table: "pd.DataFrame", name: str = "The table") -> Self:
        """Make a tube from a table.

        Parameters
        ----------
        table
            A row for each cell. Every column that holds a number becomes a channel, with NaN for
            its text.
        name
            What messages call it.

        Returns
        -------
        Tube
            The cells.
        """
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
        """Find one channel.

        Parameters
        ----------
        wanted
            Its detector, stain or label. Letter case and spaces may differ.

        Returns
        -------
        Channel
            The channel, whose ``values`` has an entry for each cell.

        Raises
        ------
        InputError
            If no channel has that name, or several have.
        """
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

    def stain_channels(self) -> list[Channel]:
        """Return the channels that are neither scatter nor bookkeeping."""
        other = re.compile("|".join([*SCATTER_NAMES, BOOKKEEPING_NAMES]), re.I)
        return [channel for channel in self.channels if not other.match(channel.name)]

    def likely_channel(self) -> Channel:
        """Return the first channel that could be a stain, as a start for the user's choice."""
        return (self.stain_channels() or self.channels)[0]

    def only_channel(self) -> Channel:
        """Return the channel of a tube that has just one."""
        if len(self.channels) > 1:
            raise InputError(f"{self.name}: name the channel to analyse, from {self._listing}.")
        return self.channels[0]

    @property
    def _listing(self) -> str:
        more = " and more" if len(self.channels) > MAX_NAMES_SHOWN else ""
        return ", ".join(channel.label for channel in self.channels[:MAX_NAMES_SHOWN]) + more

    def stored_spillover(self) -> Spillover | None:
        """Return the file's own matrix, or None if it has none or one that changes nothing."""
        if not self.spillover:
            return None
        # Some instruments write a channel's number in place of its name.
        names = {str(number): channel.name for number, channel in enumerate(self.channels, 1)}
        names |= {channel.name: channel.name for channel in self.channels}
        try:
            stored = Spillover.from_keyword(self.spillover)
            if stored.is_identity:
                return None
            mixed = tuple(names.get(name) or self.channel(name).name for name in stored.channels)
            return Spillover(mixed, stored.rows)
        except InputError as error:
            raise InputError(
                f"{self.name}: the compensation matrix cannot be used. {error} "
                "Turn compensation off to go on without it."
            ) from error

    def compensated(self, spillover: Spillover | None = None) -> "Tube":
        """Undo the spillover between dyes.

        Parameters
        ----------
        spillover
            By default the tube's own matrix.

        Returns
        -------
        Tube
            A compensated copy, or this tube if there is no matrix. Channels that the matrix leaves
            out keep their values.
        """
        spillover = spillover or self.stored_spillover()
        if spillover is None:
            return self
        try:
            mixed = [self.channel(name) for name in spillover.channels]
        except InputError as error:
            raise InputError(f"The compensation matrix cannot be used. {error}") from error
        unmixed = {
            channel: dataclasses.replace(channel, load=partial(_weighted_sum, mixed, weights))
            for channel, weights in zip(mixed, np.linalg.inv(spillover.rows).T, strict=True)
        }
        channels = tuple(unmixed.get(channel, channel) for channel in self.channels)
        return dataclasses.replace(self, channels=channels, spillover="")


def _weighted_sum(channels: list[Channel], weights: Floats) -> Floats:
    return np.asarray(sum(w * c.values for c, w in zip(channels, weights, strict=True) if w))
