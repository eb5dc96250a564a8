"""A comparison of groups in words: its verdict, its notes and its methods paragraph."""

from collections.abc import Collection

import pandas as pd

from punctum.base.text import interval_text, number_text, p_text
from punctum.fish.comparison.analysis import CohortAnalysis, PairAnalysis
from punctum.fish.comparison.density import SMOOTHING
from punctum.fish.comparison.measures import KLD_FLOOR, N_SITES
from punctum.fish.comparison.pair import N_THINNINGS, in_shared_experiments
from punctum.stats.groups import LEVEL

MOST_PAIRS_NAMED = 3
DISTANCE = "Earth mover's distance (template px)"


def verdict(analysis: CohortAnalysis, with_places: bool = True) -> str:
    """Say in one sentence, with one p-value a pair, whether the groups spread differently."""
    when = f" at {analysis.cohort.time_point}" if analysis.cohort.time_point else ""
    if len(analysis.pairs) == 1:
        return _pair_verdict(analysis, when, with_places)
    verdicts = analysis.verdicts.sort_values("p_adjusted", kind="stable")
    how = f"shuffling {verdicts['permuted'].iloc[0]}, allowing for all measures and pairs"
    found = [
        f"{row.group_a} and {row.group_b} ({p_text(row.p_adjusted)})"
        for row in verdicts[verdicts["p_adjusted"] <= LEVEL].itertuples()
    ]
    if not found:
        least = p_text(verdicts["p_adjusted"].iloc[0])
        return f"No evidence that any two groups spread differently{when} (least {least}, {how})."
    more = len(found) - MOST_PAIRS_NAMED
    named = "; ".join(found[:MOST_PAIRS_NAMED]) + (f"; and {more} more" if more > 0 else "")
    return f"{len(found)} of {len(verdicts)} pairs spread differently{when}, {how}: {named}."


def answer(analysis: CohortAnalysis, with_places: bool = True) -> pd.DataFrame:
    """Tabulate each pair's verdict and, for a single pair, its counts and regions that differ."""
    verdicts, units = analysis.verdicts, f"n ({analysis.verdicts['permuted'].iloc[0]})"
    distances = analysis.measures[analysis.measures["measure"] == "emd"]
    pairs = pd.DataFrame(
        {
            "Groups": f"{pair.group_b} against {pair.group_a}",
            units: f"{pair.n_b:,} and {pair.n_a:,}",
            DISTANCE: number_text(distance.value),
            "Its adjusted p": _bare_p(distance.p_adjusted),
            "Adjusted p of all measures": _bare_p(pair.p_adjusted),
        }
        for pair, distance in zip(verdicts.itertuples(), distances.itertuples(), strict=True)
    )
    if len(pairs) > 1 or not with_places:
        return pairs
    groups, n, distance, its_p, p_of_all = pairs.iloc[0]
    blank = {"Measure": "", "Groups": groups, units: n, "Effect": "", "95% interval": ""}
    rows = [
        blank | {"Measure": "Where the foci lie, by all measures", "Adjusted p": p_of_all},
        blank | {"Measure": DISTANCE, "Effect": distance, "Adjusted p": its_p},
    ]
    kind = "Mean share per larva" if analysis.pairs[0].pair.larvae_weigh_alike else "Share of foci"
    for _, share in _differing_shares(analysis.pairs[0]).iterrows():
        rows.append(blank | _contrast_cells(f"{kind} in the {share['region']} (%)", share, 100))
    if (counts := analysis.pairs[0].counts) is not None:
        cells = _contrast_cells("Foci per larva", counts.iloc[0], 1)
        names = analysis.pairs[0].pair.names
        larvae = counted_larvae(analysis, names)
        n_a, n_b = (larvae.loc[larvae["group"] == name, "in_view"].sum() for name in names)
        rows.append(blank | cells | {units: f"{n_b:,} and {n_a:,}"})
    return pd.DataFrame(rows)


def counted_larvae(analysis: CohortAnalysis, names: Collection[str]) -> pd.DataFrame:
    """Return the larvae whose numbers of foci two groups are compared on."""
    larvae = analysis.cohort.larvae
    return in_shared_experiments(larvae[larvae["group"].isin(names)])


def counted(analysis: CohortAnalysis) -> str:
    """Say which larvae a count is a mean of. A table of points cannot list one with no foci."""
    return "larvae with foci" if analysis.cohort.larvae["foci"].all() else "all larvae"


def notes(analysis: CohortAnalysis) -> tuple[str, ...]:
    """Return what a reader needs beside the verdict."""
    found = list(analysis.notes)
    for result, p_value in zip(analysis.pairs, analysis.verdicts["p_adjusted"], strict=True):
        a, b = result.pair.names
        if result.counts is not None and result.counts["p_adjusted"].iloc[0] <= LEVEL:
            total = result.counts.iloc[0]
            found.append(
                f"The verdict is on where foci lie, not on how many there are: {a} has "
                f"{total['a']:.3g} a larva and {b} has {total['b']:.3g}. See the counts by region."
            )
        if result.map.outlines and p_value > LEVEL:
            found.append(
                f"The map of {a} and {b} outlines an area although the verdict finds no "
                "difference. Take it as a lead for another experiment."
            )
    return tuple(found)


def methods(analysis: CohortAnalysis, with_places: bool = True) -> str:
    """Describe the analysis for a paper. Without places, the foci did not fit the template."""
    settings, cohort = analysis.settings, analysis.cohort
    unit = "whole larvae" if cohort.by_larva else "single foci"
    weighted = settings.weighting if cohort.by_larva else "focus"
    within = " within each experiment" if cohort.larvae["experiment"].nunique() > 1 else ""
    fixed = f"a Gaussian of {SMOOTHING:.0%} of body length"
    parts = [
        f"Foci were pooled on a template {cohort.template.length:.0f} px long, with equal weight "
        f"for each {weighted}, and smoothed by "
        f"{fixed if settings.smoothing == 'fixed' else 'a Gaussian set by the rule of Scott'}.",
        f"Groups were compared by Kullback-Leibler divergence in both directions (with "
        f"{KLD_FLOOR:.0%} of a uniform density mixed in), the weighted Jaccard index and the exact "
        f"earth mover's distance, and tested by {settings.n_permutations:,} permutations of {unit}"
        f"{within}, with seed {settings.seed} (the earth mover's distance on up to {N_SITES} "
        "k-means centres).",
    ]
    if analysis.verdicts["counts_matched"].any():
        parts.append(
            "Where groups differed in foci per larva, tests of location were run on "
            f"{N_THINNINGS} random thinnings to equal counts, which were then combined."
        )
    parts += [
        "The verdict is the Westfall-Young adjusted least p-value of mean divergence, earth "
        "mover's distance and Jaccard"
        + (", further adjusted across pairs by Holm's method." if len(analysis.pairs) > 1 else "."),
    ]
    hotspots = (
        f"Hotspots (mean shift, Gaussian kernel of {settings.hotspot_bandwidth:g} body lengths)"
    )
    y, x = analysis.pairs[0].peaks.reference
    found = (
        "Areas that differ are those where Welch's t passed the 95th percentile of its permuted "
        f"maximum over the map. {hotspots} and peaks of distance from x = {x:.0f}, y = {y:.0f} "
        "(between valleys of a mixture) were found in both groups' foci together. These and the "
        "anatomical regions were"
        if with_places
        else f"{hotspots} were found in both groups' foci together, and"
    )
    return (
        f"{' '.join(parts)}\n\n{found} compared by permuting Welch's t, adjusted within each table "
        "and pair by Westfall and Young's method. Intervals are at 95%, and are not adjusted."
    )


def _bare_p(p_value: float) -> str:
    return p_text(p_value).removeprefix("p = ") if pd.notna(p_value) else ""


def _differing_shares(result: PairAnalysis) -> pd.DataFrame:
    """Return the regions whose shares differ, from the largest change, if the groups do."""
    shares = result.shares
    found = shares[(shares["p_adjusted"] <= LEVEL) & (result.comparison.p_value <= LEVEL)]
    return found.sort_values("difference", key=abs, ascending=False)


def _contrast_cells(measure: str, row: pd.Series, factor: float) -> dict[str, str]:
    a, b, difference, low, high = factor * row[["a", "b", "difference", "low", "high"]]
    return {
        "Measure": measure,
        "Effect": f"difference {number_text(difference)} "
        f"({number_text(b)} against {number_text(a)})",
        "95% interval": interval_text(low, high),
        "Adjusted p": _bare_p(row["p_adjusted"]),
    }


def _pair_verdict(analysis: CohortAnalysis, when: str, with_places: bool) -> str:
    result, in_experiments = analysis.pairs[0], analysis.cohort.larvae["experiment"].nunique() > 1
    pair, comparison = result.pair, result.comparison
    a, b = pair.names
    n_a, n_b = pair.in_a.sum(), (~pair.in_a).sum()
    shuffled = f"{n_a:,} and {n_b:,} {comparison.permuted}"
    if pair.least_p_value > LEVEL:
        return (
            f"With {shuffled} and {pair.settings.n_permutations:,} permutations, no test can tell "
            f"whether {a} and {b} spread differently{when}."
        )
    how = f"({p_text(comparison.p_value)}, shuffling {shuffled}, allowing for all measures)"
    if comparison.p_value > LEVEL:
        return f"No evidence that {a} and {b} spread differently{when} {how}."
    places = [
        f"{area.higher_in} is denser in the {area.region} (x = {area.x:.0f})"
        for area in result.map.areas.drop_duplicates("higher_in").itertuples()
    ]
    where = f": {', and '.join(places)}" if places else ", though no one area stands out"
    if not with_places:
        return f"{a} and {b} spread differently{when} {how}."
    lead, whose = "The", "the"
    if pair.larvae_weigh_alike:
        lead, whose = "On average, the", "a larva's"
    elif in_experiments:
        lead = "Averaged over experiments, the"
    largest = [
        f" {lead} {share.region} holds {share.b:.0%} of {whose} foci in {b} and {share.a:.0%} in "
        f"{a} (95% interval of the difference {100 * share.low:.0f} to {100 * share.high:.0f} "
        "points)."
        for share in _differing_shares(result).head(1).itertuples()
    ]
    return f"{a} and {b} spread differently{when} {how}{where}.{''.join(largest)}"
