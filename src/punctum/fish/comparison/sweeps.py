"""How each measure and its p-value respond as one hotspot moves or widens."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.fish.comparison.measures import compare
from punctum.fish.comparison.settings import SweepSettings
from punctum.fish.patterns import Pattern
from punctum.fish.template import Template

N_PERMUTATIONS = 199


@dataclass(frozen=True)
class Sweep:
    """``table`` has a row per ``step`` (in px), ``replicate`` and ``measure``."""

    change: str
    table: pd.DataFrame


def sweep(
    a: Pattern,
    b: Pattern,
    hotspot: int = -1,
    settings: SweepSettings | None = None,
    *,
    steps: ArrayLike | None = None,
    template: Template | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Sweep:
    """Compare ``a`` with ``b`` while the ``hotspot`` of ``b``, an index, is changed.

    ``steps`` replaces the evenly spaced ones of ``settings``.
    """
    settings = settings or SweepSettings()
    if not -len(b.hotspots) <= hotspot < len(b.hotspots):
        raise InputError("A sweep needs a hotspot to change. Place one first.")
    sizes = np.linspace(0, settings.largest, settings.n_steps) if steps is None else np.ravel(steps)
    changed = [_changed(b, hotspot, settings.change, float(size)) for size in sizes]
    changed[-1].simulate(seed, template)  # A step that leaves the body is refused at the start.
    runs = list(itertools.product(range(len(sizes)), range(1, settings.n_replicates + 1)))
    rng, tables = np.random.default_rng(seed), {}
    for done, (step, replicate) in enumerate(runs):
        progress(done / len(runs), f"Step {step + 1} of {len(sizes)}")
        groups = a.simulate(rng, template), changed[step].simulate(rng, template)
        result = compare(*groups, N_PERMUTATIONS, seed + done, template=template)
        tables[sizes[step], replicate] = result.table[["value", "p_value"]]
    return Sweep(settings.change, pd.concat(tables, names=["step", "replicate"]).reset_index())


def _changed(pattern: Pattern, index: int, change: str, size: float) -> Pattern:
    spots = list(pattern.hotspots)
    old = spots[index]
    shifted = change == "shift"
    spots[index] = replace(old, x=old.x + size) if shifted else replace(old, sigma=old.sigma + size)
    return replace(pattern, hotspots=spots)
