"""From one population's fluorescence to receptors per cell, with intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from punctum.receptors.background import Background, Control, background_of
from punctum.receptors.beads import BeadCalibration
from punctum.receptors.sample import (
    Floats,
    SortedCells,
    as_values,
    evenly_ranked,
    without_negatives,
)
from punctum.receptors.search import KEPT, NOT_POSITIVE, STATUSES, LowBinSearch, low_bin_search
from punctum.receptors.settings import SearchSettings
from punctum.receptors.summaries import pooled_values, representative_values

# This many evenly ranked cells show how an error moves a mean.
N_PROBES = 2000
CUTOFF_PASSES = 3


@dataclass(frozen=True)
class Scale:
    """Fluorescence as receptors per cell. With no beads, values stay as they are."""

    beads: BeadCalibration | None = None
    dyes_per_antibody: float = 1.0

    def to_counts(self, fluorescence: ArrayLike) -> Floats:
        """Convert fluorescence. An infinite value stays so."""
        values = np.array(fluorescence, dtype=float)
        if self.beads is not None:
            finite = np.isfinite(values)
            values[finite] = self.beads.to_molecules(values[finite]) / self.dyes_per_antibody
        return values

    def to_fluorescence(self, counts: ArrayLike) -> Floats:
        """Undo `to_counts`."""
        values = np.array(counts, dtype=float)
        if self.beads is not None:
            finite = np.isfinite(values)
            values[finite] = self.beads.to_fluorescence(values[finite] * self.dyes_per_antibody)
        return values


@dataclass(frozen=True, eq=False)
class Count:
    """One population's receptors per cell.

    ``search`` ran on calibrated values that still hold their background, as the control's did.
    Everything else is net of it. ``replicates`` gives the number of cells from each pooled tube.
    """

    search: LowBinSearch
    scale: Scale
    control: Control | None
    background: Background | None
    replicates: tuple[int, ...] = ()
    seed: int = 0

    def net(self, gross: ArrayLike) -> Floats:
        """Take the background off values on the search's scale."""
        if self.background is None:
            return np.asarray(gross, dtype=float)
        return self.scale.to_counts(self.scale.to_fluorescence(gross) - self.background.level)

    def gross(self, net: ArrayLike) -> Floats:
        """Undo `net`."""
        if self.background is None:
            return np.asarray(net, dtype=float)
        return self.scale.to_counts(self.scale.to_fluorescence(net) + self.background.level)

    @property
    def values(self) -> Floats:
        """Each cell's count, in the order given. ``search.kept`` says which are kept."""
        return self.net(self.search.values)

    @cached_property
    def cells(self) -> SortedCells:
        """Every cell's count, sorted."""
        return SortedCells(self.net(self.search.cells.values))

    @property
    def kept_cells(self) -> SortedCells:
        """The kept cells' counts, sorted."""
        return SortedCells(self.cells.values[: len(self.search.kept_cells.values)])

    @property
    def control_cells(self) -> Floats:
        """The control's cells, sorted and counted as the sample's are."""
        return self.net(self.scale.to_counts(self.control.cells if self.control else []))

    @property
    def cutoff(self) -> float:
        """The count from which cells are removed. It is infinite if there is none."""
        return float(self.net(self.search.cutoff))

    @property
    def above_background(self) -> bool | None:
        """Whether the mean is clearly above the control's, or None with no control."""
        return self.background.is_exceeded if self.background else None

    @property
    def detection_limit(self) -> float:
        """The least mean count that this control lets one detect, or NaN with no control."""
        if self.background is None:
            return math.nan
        return float(self.scale.to_counts(self.background.least_detectable))

    def extrapolated(self) -> NDArray[np.bool_]:
        """Return which cells are dimmer or brighter than every bead level in use."""
        if self.scale.beads is None:
            return np.zeros(len(self.search.values), dtype=bool)
        dimmest, brightest = self.scale.beads.span
        molecules = self.values * self.scale.dyes_per_antibody
        return (molecules < dimmest) | (molecules > brightest)

    def status_codes(self) -> NDArray[np.int8]:
        """Return what became of each cell, as an index into `STATUSES`."""
        codes, kept = self.search.status_codes(), self.search.kept
        positive = self.values[kept] > 0
        codes[kept] = np.where(positive, STATUSES.index(KEPT), STATUSES.index(NOT_POSITIVE))
        return codes

    def levels_to_simulate(self) -> Floats:
        """Return the kept cells with their mean and none negative, or 0 if not above background."""
        kept = self.values[self.search.kept]
        return np.zeros(len(kept)) if self.above_background is False else without_negatives(kept)

    @property
    def headline(self) -> str:
        """The statistic that stands for the population: the geometric mean, if there is one."""
        defined = np.isfinite(self.after.loc["geometric mean"]).all()
        return "geometric mean" if defined else "arithmetic mean"

    @cached_property
    def after(self) -> pd.DataFrame:
        """The kept cells' representative values, with ``value``, ``low`` and ``high``."""
        return self._summary(self.kept_cells, self.search.cutoff)

    @cached_property
    def before(self) -> pd.DataFrame:
        """The same for all cells, untrimmed."""
        return self._summary(self.cells, math.inf)

    def _summary(self, cells: SortedCells, limit: float) -> pd.DataFrame:
        if self.replicates:
            tubes = np.split(self.search.values, np.cumsum(self.replicates)[:-1])
            each = [SortedCells.of(self.net(tube[tube < limit])) for tube in tubes]
            table = pooled_values(cells, each)
        else:
            table = representative_values(cells, self.seed)
        value, low, high = table.to_numpy().T
        if self.background is not None or self.scale.beads is not None:
            down, up = self._shared_errors(cells.values, value)
            low, high = value - np.hypot(value - low, down), value + np.hypot(high - value, up)
        return table.assign(low=low, high=high)

    def _shared_errors(self, ordered: Floats, estimates: Floats) -> tuple[Floats, Floats]:
        """Return how far the errors that all cells share may move each estimate down and up."""
        # The median and the mode are carried along as the last two probes.
        probes = np.append(evenly_ranked(ordered, N_PROBES), estimates[2:])
        limits = []
        if self.background is not None:
            fluorescence, error = self.scale.to_fluorescence(probes), self.background.error
            limits.append([self.scale.to_counts(fluorescence + s * error) for s in (-1, 1)])
        if self.scale.beads is not None:
            doubts = self.scale.beads.doubts(probes * self.scale.dyes_per_antibody)
            limits += [[probes * np.exp(s * doubt) for s in (-1, 1)] for doubt in doubts]
        moves = np.array([[_estimates(end) for end in pair] for pair in limits])
        moves -= _estimates(probes)
        down, up = moves.min(axis=1).clip(max=0), moves.max(axis=1).clip(min=0)
        return np.linalg.norm(down, axis=0), np.linalg.norm(up, axis=0)


def _estimates(probes: Floats) -> list[float]:
    cells, (median, mode) = probes[:-2], probes[-2:]
    positive = cells[cells > 0]
    geometric = math.exp(np.log(positive).mean()) if len(positive) else 0.0
    return [geometric, cells.mean(), median, mode]


def count_receptors(
    fluorescence: ArrayLike,
    control: Control | None = None,
    scale: Scale | None = None,
    settings: SearchSettings | None = None,
    *,
    cutoff: float | None = None,
    replicates: Sequence[int] = (),
    seed: int = 0,
) -> Count:
    """Calibrate a population, remove its outliers and take off its background.

    ``cutoff`` is a count set by hand, in place of the search's.
    """
    scale, settings = scale or Scale(), settings or SearchSettings()
    found = low_bin_search(scale.to_counts(as_values(fluorescence)), **settings.to_dict())

    def counted(search: LowBinSearch) -> Count:
        background = None
        if control is not None:
            kept = scale.to_fluorescence(search.kept_cells.values)
            background = background_of(kept, float(scale.to_fluorescence(search.cutoff)), control)
        return Count(search, scale, control, background, tuple(replicates), seed)

    count = counted(found)
    if cutoff is not None:
        # The background depends a little on the cutoff, which is given net of it.
        for _ in range(CUTOFF_PASSES):
            count = counted(found.with_cutoff(float(count.gross(cutoff))))
    return count
