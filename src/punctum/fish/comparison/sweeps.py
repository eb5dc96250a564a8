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
    """How the measures respond as one hotspot changes.

    Attributes
    ----------
    change
        "shift" or "width".
    table
        A row per ``step`` (in template pixels), ``replicate`` and ``measure``, with its ``value``
        and ``p_value``.
    """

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
    """Compare two simulated groups again and again, while one hotspot moves or widens.

    Parameters
    ----------
    a
        The group that stays as it is.
    b
        The group that changes.
    hotspot
        The index of the hotspot of ``b`` to change. By default it is the last.
    settings
        The kind of change, its steps and the replicates.
    steps
        Sizes of change in template pixels, in place of the evenly spaced ones of ``settings``.
    template
        By default the built-in one.
    seed
        The same seed repeats the result exactly.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    Sweep
        Each comparison's measures, from 199 permutations.

    Raises
    ------
    InputError
        If there is no such hotspot, or a step takes it off the body.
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
