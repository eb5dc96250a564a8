"""A spillover matrix measured from tubes that each carry one dye."""

from collections.abc import Mapping, Sequence

import numpy as np

from punctum.base.errors import TooFewError
from punctum.receptors.peaks import find_valleys
from punctum.receptors.sample import MIN_CELLS, Floats, SortedCells
from punctum.receptors.spillover import Spillover
from punctum.receptors.tubes import Tube

STAINED_ABOVE_QUANTILE = 0.999
N_REFINEMENTS = 4


def spillover_from_single_stains(
    stains: Mapping[str, Tube], unstained: Tube | None = None
) -> Spillover:
    """Measure the spillover between channels, given each channel's uncompensated single stain.

    Stained events are set against the unstained ones in the same tube or, where it has none,
    against the ``unstained`` tube.
    """
    channels = [tube.channel(name).name for name, tube in stains.items()]
    rows = [_row(tube, channels, own, unstained) for own, tube in enumerate(stains.values())]
    return Spillover.of(channels, rows)


def _events(tube: Tube, names: Sequence[str]) -> Floats:
    """Return a row for each event that every channel measured within its range."""
    channels = [tube.channel(name) for name in names]
    usable = np.all([np.isfinite(c.values) & ~c.saturated() for c in channels], axis=0)
    return np.column_stack([channel.values[usable] for channel in channels])


def _row(tube: Tube, channels: Sequence[str], own: int, unstained: Tube | None) -> Floats:
    events = _events(tube, channels)
    cells = SortedCells.of(events[:, own])
    valleys = np.exp(find_valleys(cells.logs)) if len(cells.positive) else np.empty(0)
    bright = dim = events[:0]
    if len(valleys):
        bright, dim = events[events[:, own] > valleys[-1]], events[events[:, own] < valleys[0]]
    if min(len(bright), len(dim)) < MIN_CELLS and unstained is not None:
        dim = _events(unstained, channels)
        limit = np.quantile(dim[:, own], STAINED_ABOVE_QUANTILE) if len(dim) else np.inf
        bright = events[events[:, own] > limit]
    if min(len(bright), len(dim)) < MIN_CELLS:
        raise TooFewError(
            f"{tube.name}: a single stain needs {MIN_CELLS} events that are bright but not "
            f"saturated in {channels[own]}, and {MIN_CELLS} unstained ones, in it or in an "
            "unstained tube."
        )
    # Find the shares that leave both groups with the same median in every other channel.
    step = np.median(bright[:, own]) - np.median(dim[:, own])
    shares = np.eye(len(channels))[own]
    for _ in range(N_REFINEMENTS):
        left = [np.median(group - group[:, [own]] * shares, axis=0) for group in (bright, dim)]
        shares = shares + (left[0] - left[1]) / step
    return shares
