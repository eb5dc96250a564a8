"""Everything about how a cohort's groups differ, pair by pair."""

import itertools
from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.fish.comparison.cohort import Cohort
from punctum.fish.comparison.difference import DifferenceMap, difference_map
from punctum.fish.comparison.distances import DistancePeaks, distance_peaks
from punctum.fish.comparison.matching import MatchedHotspots, match_hotspots
from punctum.fish.comparison.measures import Comparison, compare_pair
from punctum.fish.comparison.pair import Pair
from punctum.fish.comparison.regions import compare_counts, compare_shares
from punctum.fish.comparison.settings import CompareSettings
from punctum.stats.groups import LEVEL, holm


@dataclass(frozen=True)
class PairAnalysis:
    """Whether two groups differ, and where. ``counts`` is None unless larvae are named."""

    comparison: Comparison
    map: DifferenceMap
    counts: pd.DataFrame | None
    shares: pd.DataFrame
    hotspots: MatchedHotspots
    peaks: DistancePeaks

    @property
    def pair(self) -> Pair:
        """The two groups."""
        return self.comparison.pair


@dataclass(frozen=True)
class CohortAnalysis:
    """A cohort's ``pairs``, with tables whose ``p_adjusted`` allows for the number of pairs.

    ``verdicts`` has a row per pair, in the same order, and ``measures`` one per pair and measure.
    """

    cohort: Cohort
    settings: CompareSettings
    pairs: tuple[PairAnalysis, ...]
    verdicts: pd.DataFrame
    measures: pd.DataFrame
    notes: tuple[str, ...]
    untested: dict[tuple[str, str], str]
    """The other pairs, each with the reason why it has no test."""


def analyse(
    cohort: Cohort,
    settings: CompareSettings | None = None,
    reference: ArrayLike | None = None,
    progress: Progress = no_progress,
) -> CohortAnalysis:
    """Compare every pair of groups. ``reference`` is the ``(y, x)`` that distances start from."""
    settings = settings or CompareSettings()
    pairs, untested = _testable_pairs(cohort, settings)
    results = tuple(
        analyse_pair(
            cohort, pair, reference, part_of(progress, n / len(pairs), (n + 1) / len(pairs))
        )
        for n, pair in enumerate(pairs)
    )
    names = ["group_a", "group_b"]
    verdicts = pd.DataFrame([pair.names for pair in pairs], columns=names).assign(
        n_a=[pair.in_a.sum() for pair in pairs],
        n_b=[(~pair.in_a).sum() for pair in pairs],
        permuted=results[0].comparison.permuted,
        counts_matched=[pair.thinned for pair in pairs],
        least_p_value=[pair.least_p_value for pair in pairs],
        p_value=[result.comparison.p_value for result in results],
    )
    verdicts["p_adjusted"] = holm(verdicts["p_value"])
    tables = {result.pair.names: result.comparison.table for result in results}
    measures = pd.concat(tables, names=names).reset_index()
    measures["p_adjusted"] = measures.groupby("measure")["p_value"].transform(holm)

    notes = [*cohort.notes, *(note for r in results for note in r.comparison.notes)]
    if empty := int((cohort.larvae["in_view"] & (cohort.larvae["foci"] == 0)).sum()):
        notes.append(
            "In the counts, but not in the tests of where foci lie: "
            f"{count_of(empty, 'larva', 'larvae')} with no foci."
        )
    least = min(pair.least_p_value for pair in pairs)
    if least <= LEVEL < least * len(pairs):
        notes.append(
            f"After allowing for {len(pairs)} pairs, no p-value can fall below "
            f"{least * len(pairs):.2g}. That takes more larvae or more permutations."
        )
    distinct = tuple(dict.fromkeys(notes))
    return CohortAnalysis(cohort, settings, results, verdicts, measures, distinct, untested)


def analyse_pair(
    cohort: Cohort, pair: Pair, reference: ArrayLike | None = None, progress: Progress = no_progress
) -> PairAnalysis:
    """Run every test on two groups."""
    return PairAnalysis(
        comparison=compare_pair(pair, part_of(progress, 0, 0.6)),
        map=difference_map(pair, part_of(progress, 0.6, 0.85)),
        counts=compare_counts(cohort, pair) if cohort.by_larva else None,
        shares=compare_shares(pair, part_of(progress, 0.85, 0.9)),
        hotspots=match_hotspots(pair, part_of(progress, 0.9, 0.95)),
        peaks=distance_peaks(pair, reference, part_of(progress, 0.95, 1)),
    )


def _testable_pairs(
    cohort: Cohort, settings: CompareSettings
) -> tuple[list[Pair], dict[tuple[str, str], str]]:
    """Return the pairs that can be tested, and the reasons why the others cannot."""
    pairs, refusals = [], {}
    for a, b in itertools.combinations(cohort.groups, 2):
        try:
            pairs.append(Pair.of(cohort, a, b, settings))
        except InputError as error:
            refusals[a, b] = error
    if not pairs:
        raise next(iter(refusals.values()))
    return pairs, {names: str(error) for names, error in refusals.items()}
