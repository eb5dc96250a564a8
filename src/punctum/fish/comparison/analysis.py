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
    """Whether two groups differ, and where.

    In its tables, ``a`` and ``b`` are the groups' means and ``difference`` is b minus a, with its
    95% interval from ``low`` to ``high``. ``p_adjusted`` allows for the rows of that table.

    Attributes
    ----------
    comparison
        The four measures and the verdict.
    map
        Its ``image`` is the second group's density minus the first's, and its ``areas`` has a row
        for each patch that differs.
    counts
        Foci a larva, by ``region``. None unless larvae are named.
    shares
        The share of a larva's foci in each ``region``.
    hotspots
        Its ``table`` has each group's centre, size and spread in every hotspot, and its
        ``differences`` compares them.
    peaks
        Its ``differences`` compares the peaks of the distances from the reference point.
    """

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
    """How each pair of a cohort's groups differs.

    Attributes
    ----------
    cohort
        What was compared.
    settings
        How.
    pairs
        The tests of each pair.
    verdicts
        A row per pair, in the same order: ``group_a``, ``group_b``, their replicates ``n_a`` and
        ``n_b``, what was ``permuted``, ``counts_matched``, ``least_p_value``, ``p_value``, and
        ``p_adjusted``, which allows for the number of pairs by Holm's method.
    measures
        A row per pair and ``measure``, adjusted likewise.
    notes
        What a reader must know about these tests.
    untested
        The other pairs, each with the reason why it has no test.
    """

    cohort: Cohort
    settings: CompareSettings
    pairs: tuple[PairAnalysis, ...]
    verdicts: pd.DataFrame
    measures: pd.DataFrame
    notes: tuple[str, ...]
    untested: dict[tuple[str, str], str]


def analyse(
    cohort: Cohort,
    settings: CompareSettings | None = None,
    reference: ArrayLike | None = None,
    progress: Progress = no_progress,
) -> CohortAnalysis:
    """Compare every pair of groups: as wholes, on a map, and by region, hotspot and distance.

    Parameters
    ----------
    cohort
        The groups.
    settings
        By default those of ``CompareSettings()``.
    reference
        The ``(y, x)`` on the template that distances start from. By default it is the middle of the
        yolk, or the snout if the template has none.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    CohortAnalysis
        The tests of each pair.

    Raises
    ------
    InputError
        If no pair can be tested.
    """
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
