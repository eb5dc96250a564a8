"""A comparison of groups in words: its verdict, its notes and its methods paragraph."""

from punctum.base.text import p_text
from punctum.fish.comparison.analysis import CohortAnalysis, PairAnalysis
from punctum.fish.comparison.density import SMOOTHING
from punctum.fish.comparison.measures import KLD_FLOOR, N_SITES
from punctum.fish.comparison.pair import N_THINNINGS
from punctum.stats.groups import LEVEL

MOST_PAIRS_NAMED = 3


def verdict(analysis: CohortAnalysis, with_places: bool = True) -> str:
    """Say in one sentence, with one p-value a pair, whether the groups spread differently."""
    when = f" at {analysis.cohort.time_point}" if analysis.cohort.time_point else ""
    if len(analysis.pairs) == 1:
        return _pair_verdict(analysis.pairs[0], when, with_places)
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


def methods(analysis: CohortAnalysis) -> str:
    """Describe the analysis for a paper's methods section."""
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
        f"{within} (the earth mover's distance on up to {N_SITES} k-means centres).",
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
        "Areas that differ are those where Welch's t passed the 95th percentile of its permuted "
        "maximum over the map.",
        f"Hotspots (mean shift, Gaussian kernel of {settings.hotspot_bandwidth:g} body lengths) "
        "and peaks of distance (between valleys of a mixture) were found in both groups' foci "
        "together. These and the anatomical regions were compared by permuting Welch's t, adjusted "
        "within each table and pair by Westfall and Young's method. Intervals are at 95%.",
    ]
    return " ".join(parts)


def _pair_verdict(result: PairAnalysis, when: str, with_places: bool) -> str:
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
    return f"{a} and {b} spread differently{when} {how}{where if with_places else ''}."
