"""How many larvae are needed: the chance that the verdict finds a difference, by group size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.fish.comparison.cohort import Cohort
from punctum.fish.comparison.measures import compare_pair, shuffle_measures, verdict_p_value
from punctum.fish.comparison.pair import Pair
from punctum.fish.comparison.settings import CompareSettings, PowerSettings
from punctum.fish.patterns import Pattern
from punctum.fish.template import Template
from punctum.stats.groups import LEVEL

N_PERMUTATIONS = 99
FEWEST_LARVAE = 4
N_SIZES = 7
# Once power is this high, larger groups are not tried.
CERTAIN = 0.99
MIN_PILOT_LARVAE = 5

Experiment = Callable[[int, np.random.Generator], tuple[pd.DataFrame, pd.DataFrame]]
"""Draws two groups' foci, with so many larvae in each."""


@dataclass(frozen=True)
class Power:
    """The chance that the verdict finds a difference at the 5% level, by group size.

    Attributes
    ----------
    table
        The ``power`` at each number of ``larvae`` a group, with its 95% interval from ``low`` to
        ``high``. The interval holds only the error of the simulation.
    wanted
        The power that was aimed for.
    needed
        The group size that reaches it, or None if none tried does.
    real_share
        How much of a pilot's difference was taken to be more than chance. None without a pilot.
    """

    table: pd.DataFrame
    wanted: float
    needed: int | None
    real_share: float | None = None


def simulated_power(
    a: Pattern,
    b: Pattern,
    settings: PowerSettings | None = None,
    *,
    template: Template | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Power:
    """Estimate the power to tell two simulated patterns apart.

    Parameters
    ----------
    a
        One group's recipe. Its number of larvae is replaced by each size that is tried.
    b
        The other's.
    settings
        The largest group, the wanted power and the number of simulated experiments.
    template
        By default the built-in one.
    seed
        The same seed repeats the result exactly.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    Power
        The power at up to seven sizes, from 4 larvae a group.
    """

    def experiment(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        return a.with_larvae(n).simulate(rng, template), b.with_larvae(n).simulate(rng, template)

    return _power(experiment, settings or PowerSettings(), template, seed, progress)


def pilot_power(
    cohort: Cohort,
    settings: PowerSettings | None = None,
    *,
    groups: tuple[str, str] | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Power:
    """Estimate the power to find a pilot's difference again, by drawing larvae from it.

    A pilot's groups differ partly by chance, which redrawing would treat as real. So some larvae
    are drawn from the other group: enough to leave only what exceeds the pilot's own shuffles.

    Parameters
    ----------
    cohort
        The pilot, with its larvae named.
    settings
        The largest group, the wanted power and the number of simulated experiments.
    groups
        The two to compare. By default they are the first two.
    seed
        The same seed repeats the result exactly.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    Power
        The power at up to seven sizes, from 4 larvae a group.

    Raises
    ------
    InputError
        If larvae are not named, or either group has fewer than 5 with foci.
    """
    if not cohort.by_larva:
        raise InputError("A pilot must name each focus's larva, in a 'fish' column.")
    first, second = groups or cohort.groups[:2]
    pair = Pair.of(cohort, first, second, CompareSettings(seed=seed))
    if min(pair.in_a.sum(), (~pair.in_a).sum()) < MIN_PILOT_LARVAE:
        raise TooFewError(f"A pilot needs {MIN_PILOT_LARVAE} larvae with foci in each group.")
    real_share = _real_share(pair, part_of(progress, 0, 0.05))
    counts = pair.whole.counts
    foci = np.split(pair.yx, np.cumsum(counts)[:-1])
    # Each experiment's larvae are drawn equally often for both groups.
    a, b = (weights[0] for weights in pair.weights)
    own = (1 + real_share) / 2
    with_foci = (cohort.larvae["foci"] > 0).groupby(cohort.larvae["group"]).mean()

    def group(n: int, chances: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        drawn = rng.choice(len(counts), n, p=chances)
        y, x = np.vstack([np.empty((0, 2)), *(foci[larva] for larva in drawn)]).T
        return pd.DataFrame({"y": y, "x": x, "fish": np.repeat(np.arange(n), counts[drawn])})

    def experiment(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        return (
            group(rng.binomial(n, with_foci[first]), own * a + (1 - own) * b, rng),
            group(rng.binomial(n, with_foci[second]), own * b + (1 - own) * a, rng),
        )

    rest = part_of(progress, 0.05, 1)
    power = _power(experiment, settings or PowerSettings(), cohort.template, seed, rest)
    return replace(power, real_share=real_share)


def _real_share(pair: Pair, progress: Progress) -> float:
    """Estimate it from measures that grow with a difference's square, to which chance adds."""
    result = compare_pair(pair, progress)
    observed, chance = (
        np.array([(values["kld_ab"] + values["kld_ba"]).mean(), (values["emd"] ** 2).mean()])
        for values in (result.table["tested"], result.null)
    )
    return math.sqrt(np.mean(np.maximum(observed - chance, 0) / np.maximum(observed, 1e-12)))


def _power(
    experiment: Experiment,
    settings: PowerSettings,
    template: Template | None,
    seed: int,
    progress: Progress,
) -> Power:
    sizes = np.unique(np.geomspace(FEWEST_LARVAE, settings.most_larvae, N_SIZES).round()).astype(
        int
    )
    rng, runs, found = np.random.default_rng(seed), settings.n_experiments, []
    for done, size in enumerate(sizes):
        found.append(0)
        for run in range(runs):
            progress((done + run / runs) / len(sizes), f"Experiments with {size} larvae a group")
            found[-1] += _finds_difference(*experiment(int(size), rng), seed + run, template)
        if found[-1] >= CERTAIN * runs:
            break
    hits = np.array(found)
    # Jeffreys' interval on a share.
    low, high = (betaincinv(hits + 0.5, runs - hits + 0.5, q) for q in (LEVEL / 2, 1 - LEVEL / 2))
    power = hits / runs
    ends = {"low": np.minimum(low, power), "high": np.maximum(high, power)}
    table = pd.DataFrame({"larvae": sizes[: len(hits)], "power": power, **ends})
    return Power(table, settings.wanted_power, _needed(table, settings.wanted_power))


def _finds_difference(
    a: pd.DataFrame, b: pd.DataFrame, seed: int, template: Template | None
) -> bool:
    try:
        cohort = Cohort.from_groups({"a": a, "b": b}, template)
        pair = Pair.of(cohort, "a", "b", CompareSettings(N_PERMUTATIONS, seed=seed))
    except TooFewError:  # An experiment in which too few larvae had foci finds nothing.
        return False
    return verdict_p_value(shuffle_measures(pair)) <= LEVEL


def _needed(table: pd.DataFrame, wanted: float) -> int | None:
    """Interpolate, on a log scale, the size from which power stays at or above ``wanted``."""
    short = np.flatnonzero(table["power"] < wanted)
    if len(short) == 0:
        return int(table["larvae"].iloc[0])
    if short[-1] == len(table) - 1:
        return None
    around = table.iloc[short[-1] : short[-1] + 2]
    return math.ceil(np.exp(np.interp(wanted, around["power"], np.log(around["larvae"]))) - 1e-9)
