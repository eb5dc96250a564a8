"""How far all of a study's tubes reach in a channel, so that every tube is plotted alike."""

import functools
from collections.abc import Sequence

import numpy as np

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.receptors.sample import Floats, evenly_ranked
from punctum.receptors.settings import SignalSettings
from punctum.receptors.spillover import Spillover
from punctum.study.receptors.populations import Source, as_measured
from punctum.study.receptors.record import TubeRecord

N_VALUES = 100
EXTENTS_IN_MEMORY = 10_000


def extents_of(
    tubes: Sequence[TubeRecord],
    channels: Sequence[str],
    settings: SignalSettings,
    progress: Progress = no_progress,
) -> dict[str, Floats]:
    """Return a few typical values of each channel from every tube, with the most extreme."""
    parts: dict[str, list[Floats]] = {channel: [] for channel in channels}
    for done, tube in enumerate(tubes):
        progress(done / len(tubes), f"Reading {tube.name}")
        source = tube.source()
        for channel, found in parts.items():
            found.append(_extent(source, tube.spillover, settings, channel))
    return {channel: np.concatenate(found) for channel, found in parts.items()}


@functools.lru_cache(maxsize=EXTENTS_IN_MEMORY)
def _extent(
    source: Source, spillover: Spillover | None, settings: SignalSettings, channel: str
) -> Floats:
    try:
        values = as_measured(source, spillover, settings).channel(channel).values
    except InputError:
        return np.empty(0)  # The run names a file or channel that cannot be read.
    ordered = np.sort(values[np.isfinite(values)])
    # A log axis starts at the least value above zero.
    ends = ordered[:1], ordered[ordered > 0][:1], ordered[-1:]
    return np.concatenate([evenly_ranked(ordered, N_VALUES), *ends])
