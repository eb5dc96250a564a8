"""Two groups made ready for testing, and the shuffles that all their tests share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress
from punctum.base.text import count_of
from punctum.fish.comparison.cohort import Cohort
from punctum.fish.comparison.settings import CompareSettings
from punctum.fish.seen import Seen
from punctum.fish.template import Template
from punctum.spatial.points import as_yx
from punctum.stats import resampling
from punctum.stats.groups import LEVEL, MIN_REPLICATES
from punctum.stats.resampling import Flags, Floats, Indices

N_THINNINGS = 20
MAX_SHUFFLES_AT_ONCE = 250
# Counts are matched once the groups' differ by this many standard errors, well short of proof.
UNEQUAL_BURDEN = 1.5


@dataclass(frozen=True)
class Sample:
    """Some or all of a pair's foci, as their ``rows`` and the ``larva`` of each, in its order."""

    rows: Indices
    larva: Indices
    counts: Indices


Statistic = Callable[[Floats, Floats], Floats]
"""Takes the larvae's weights in each group, a row per shuffle, and gives a column per test."""


@dataclass(frozen=True)
class Draws:
    """Statistics as ``observed``, a row per thinning, and under the ``null``, a row per shuffle."""

    observed: Floats
    null: Floats

    def table(self) -> Floats:
        """Return the observed row, and below it the shuffles."""
        columns = zip(self.observed.T, self.null.T, strict=True)
        return np.vstack([[resampling.combine_thinnings(*both) for both in columns], self.null])


@dataclass(frozen=True)
class Pair:
    """The larvae of two groups that have foci, in the experiments that have both groups.

    ``in_a`` and ``strata`` (the experiment) have an entry per larva; ``yx`` and ``larva`` have one
    per focus.
    """

    names: tuple[str, str]
    yx: Floats
    larva: Indices
    in_a: Flags
    strata: Indices
    by_larva: bool
    template: Template
    settings: CompareSettings
    left_out: int
    stretch: Seen

    @classmethod
    def of(cls, cohort: Cohort, a: str, b: str, settings: CompareSettings) -> Self:
        """Take two of a cohort's groups."""
        larvae = cohort.larvae
        usable = larvae["group"].isin([a, b]) & (larvae["foci"] > 0)
        _require_replicates(larvae[usable], (a, b), cohort.by_larva, "")
        kept = in_shared_experiments(larvae[usable])
        _require_replicates(kept, (a, b), cohort.by_larva, " in experiments with both groups")
        larva = np.where(cohort.foci["compared"], kept.index.get_indexer(cohort.foci["larva"]), -1)
        return cls(
            names=(a, b),
            yx=as_yx(cohort.foci)[larva >= 0],
            larva=larva[larva >= 0],
            in_a=(kept["group"] == a).to_numpy(),
            strata=pd.factorize(kept["experiment"])[0],
            by_larva=cohort.by_larva,
            template=cohort.template,
            settings=settings,
            left_out=int(usable.sum()) - len(kept),
            stretch=cohort.stretch,
        )

    @cached_property
    def whole(self) -> Sample:
        """All the foci."""
        return Sample(np.arange(len(self.larva)), self.larva, np.bincount(self.larva))

    @cached_property
    def thinned(self) -> bool:
        """Whether tests first give the groups equal numbers of foci.

        A larva with few foci is noisier than one with many, so the two cannot stand in for each
        other in a shuffle, even if their foci settle alike.
        """
        if resampling.least_p_value(self.in_a, self.strata) > LEVEL:
            return False  # So few larvae can give no false positive.
        counts = self.whole.counts
        burdens = np.column_stack([np.log(counts), 1 / counts])
        sides = balanced_weights(self.in_a[None], self.strata)
        a, b = (resampling.weighted_mean(side, burdens) for side in sides)
        return bool(np.abs(resampling.welch_t(a, b)).max() > UNEQUAL_BURDEN)

    @property
    def least_p_value(self) -> float:
        """The smallest p-value that this many larvae and shuffles could give."""
        by_design = resampling.least_p_value(self.in_a, self.strata)
        return max(by_design, 1 / (self.settings.n_permutations + 1))

    @property
    def larvae_weigh_alike(self) -> bool:
        """Whether a group's value is a mean over its larvae, and not that of its pooled foci."""
        return self.by_larva and self.settings.weighting == "larva"

    def sizes(self, sample: Sample) -> Indices:
        """Return each larva's weight, before experiments are balanced."""
        return sample.counts if self.settings.weighting == "focus" else np.ones_like(sample.counts)

    @cached_property
    def weights(self) -> tuple[Floats, Floats]:
        """Each larva's weight in either group as observed, as single rows."""
        return balanced_weights(self.in_a[None], self.strata, self.sizes(self.whole))

    @cached_property
    def masses(self) -> Floats:
        """Each focus's weight in either group as observed, as two rows."""
        return np.asarray(np.vstack(self.weights) / self.whole.counts)[:, self.larva]

    def permute(
        self, prepare: Callable[[Sample], Statistic], progress: Progress, text: str
    ) -> Draws:
        """Evaluate a statistic on the real groups and on shuffles, the same ones at every call."""
        rng = np.random.default_rng(self.settings.seed)
        n = self.settings.n_permutations
        n_rounds = max(N_THINNINGS if self.thinned else 1, math.ceil(n / MAX_SHUFFLES_AT_ONCE))
        observed, null = [], []
        sample, unthinned = self.whole, None if self.thinned else prepare(self.whole)
        for done, shuffles in enumerate(np.array_split(np.arange(n), n_rounds)):
            progress(done / n_rounds, text)
            if self.thinned:
                sample = self._thin(rng)
            labels = resampling.shuffled(self.in_a, self.strata, len(shuffles), rng)
            labels = np.vstack([self.in_a, labels])
            statistic = unthinned or prepare(sample)
            values = statistic(*balanced_weights(labels, self.strata, self.sizes(sample)))
            observed.append(values[0])
            null.append(values[1:])
        return Draws(np.array(observed), np.vstack(null))

    def notes(self) -> list[str]:
        """Say what a reader must know about how these two groups were tested."""
        both, notes = " and ".join(self.names), []
        if not self.by_larva:
            notes.append(
                "No larvae are named, so single foci were shuffled. If several foci come from one "
                "larva, the p-values are too small: add a 'fish' column."
            )
        if self.left_out:
            notes.append(
                f"Left out for {both}: {_replicates(self.left_out, self.by_larva)} from "
                "experiments in which only one of the two has foci."
            )
        if self.least_p_value > LEVEL:
            notes.append(
                f"With so few {'larvae' if self.by_larva else 'foci'} or permutations, no test of "
                f"where the foci of {both} lie can give p much below {self.least_p_value:.2g}."
            )
        return notes

    def _thin(self, rng: np.random.Generator) -> Sample:
        counts = self.whole.counts
        matched = counts.copy()
        for stratum in np.unique(self.strata):
            members = self.strata == stratum
            matched[members] = resampling.matched_counts(counts[members], self.in_a[members], rng)
        mixed = np.argsort(self.larva + rng.random(len(self.larva)) / 2)
        place_in_larva = self.whole.rows - (np.cumsum(counts) - counts)[self.larva]
        rows = mixed[place_in_larva < matched[self.larva]]
        return Sample(rows, self.larva[rows], matched)


def balanced_weights(
    labels: Flags, strata: Indices, sizes: Indices | int = 1
) -> tuple[Floats, Floats]:
    """Return larvae's weights in each group, summing to 1 for each row of ``labels``.

    Each experiment gets the same share of both groups (its Mantel-Haenszel weight), so that a
    difference between experiments cannot pass for one between groups.
    """
    n, n_a = np.bincount(strata), np.bincount(strata, labels[0])
    shares = n_a * (n - n_a) / n
    members = strata[:, None] == np.arange(len(n))
    a, b = (
        side * (shares / shares.sum() / (side @ members))[:, strata]
        for side in (labels * 1.0 * sizes, ~labels * 1.0 * sizes)
    )
    return a, b


def in_shared_experiments(larvae: pd.DataFrame) -> pd.DataFrame:
    """Keep, of two groups' larvae, those from experiments that have both."""
    shared = larvae[larvae.groupby("experiment")["group"].transform("nunique") == 2]
    if shared.empty:
        raise InputError(
            f"No experiment has both {' and '.join(larvae['group'].unique())}, so a difference "
            "between them cannot be told from one between experiments. To compare them all the "
            "same, clear the experiment labels."
        )
    return shared


def _require_replicates(
    larvae: pd.DataFrame, names: tuple[str, str], by_larva: bool, where: str
) -> None:
    for name in names:
        n = int((larvae["group"] == name).sum())
        if n == 0:
            raise TooFewError(f"{name} has no foci{where}, so there is no pattern to compare.")
        if n < MIN_REPLICATES:
            raise TooFewError(
                f"{name} has only {_replicates(n, by_larva)}{' with foci' * by_larva}{where}. "
                f"A test needs at least {MIN_REPLICATES} in each group, to see how they vary."
            )


def _replicates(n: int, by_larva: bool) -> str:
    return count_of(n, "larva", "larvae") if by_larva else count_of(n, "focus", "foci")
