"""The tests of clustering in words."""

from collections.abc import Iterator, Sequence

from punctum.base.text import count_of, p_text
from punctum.base.units import length_unit
from punctum.spatial.distances import DistanceTest
from punctum.spatial.envelopes import ALPHA
from punctum.study.gold.pattern.tests import PatternResult

VERDICTS = {"clustered": "Clustered", "regular": "Regular", "random": "Consistent with random"}
MIXING = {
    "attracted": "lie closer together than shuffled labels do",
    "segregated": "keep further apart than shuffled labels do",
    "mixed": "are consistent with random mixing",
}
NOT_INDEPENDENT = (
    "The particles of a cluster are not independent, so their distance to the lines is tested only "
    "with each cluster counted once."
)


def particles(result: PatternResult) -> str:
    """Count the particles that were tested."""
    return count_of(len(result.particles), "particle")


def simulated(result: PatternResult, shuffled: bool) -> str:
    """Count the patterns that a test is made against."""
    kind = "shuffles of the labels" if shuffled else "random placements in the same region"
    return f"{result.n_simulations:,} {kind}"


def reasons(result: PatternResult) -> tuple[str, ...]:
    """Say why cells are empty."""
    untested = result.lines and result.is_clustered
    return (*result.reasons, NOT_INDEPENDENT) if untested else result.reasons


def sentences(result: PatternResult) -> Iterator[str]:
    """Give the verdict on clustering, then those on mixing and on the lines."""
    if test := result.randomness:
        doubt = "" if result.is_clustered else ", so any clusters shown may be chance"
        yield f"{VERDICTS[test.verdict]}, {p_text(test.p_value)}{doubt}."
    else:
        yield result.reasons[0]
    for (first, second), cross in result.mixing.items():
        if cross:
            both = f"{first} and {second} particles"
            yield f"{both} {MIXING[cross.verdict]}, {p_text(cross.p_value)}."
    if lines := result.lines_by_cluster if result.is_clustered else result.lines:
        counted = ", counting each cluster once" if result.is_clustered else ""
        yield f"Mean distance to the lines{counted}: {_against_random(lines, result)}."


def notes(result: PatternResult) -> Iterator[str]:
    """Say what was left out, and what could mislead."""
    test = result.randomness
    yield from reasons(result)[0 if test else 1 :]
    if result.n_outside:
        yield f"Left out: {count_of(result.n_outside, 'particle')} outside the region."
    if test and test.n_centres < len(result.particles):
        yield f"K, L and g are estimated around a random sample of {test.n_centres:,} particles."
    if test and test.verdict == "regular" and result.particles["diameter_px"].isna().any():
        yield "Particles cannot overlap, which alone can look regular. Give their diameter."


def methods(results: Sequence[PatternResult]) -> str:
    """Describe the tests that could be made on any of these patterns."""
    return " ".join(_methods(results))


def _methods(results: Sequence[PatternResult]) -> Iterator[str]:
    runs, seed = f"{results[0].n_simulations:,}", results[0].seed
    if placed := [each for each in results if each.randomness or each.neighbours or each.lines]:
        sized = any(each.particles["diameter_px"].gt(0).any() for each in placed)
        apart = ", with no overlap between those of known diameter" if sized else ""
        yield (
            f"To test for clustering, the particles were compared with {runs} random placements "
            f"of as many in the same region{apart} (seed {seed})."
        )
    if tested := [(test, len(each.particles)) for each in results if (test := each.randomness)]:
        yield (
            "Ripley's K was estimated with isotropic edge correction, up to a quarter of the "
            "region's shorter side. The verdict came from a global envelope test of "
            "Ripley's L(r) = √(K / π), which ranks its largest departure from the mean curve, at "
            f"p ≤ {ALPHA}."
        )
        if any(test.n_centres < count for test, count in tested):
            yield "In the largest patterns, K was estimated around a random sample of particles."
    if any(each.neighbours for each in results):
        yield (
            "Mean distances to the first and second neighbour, the Clark-Evans ratio and Hopkins's "
            "statistic were ranked among the same number of placements, in two-sided tests."
        )
    if any(test for each in results for test in each.mixing.values()):
        yield (
            "Pairs of labels were compared, on cross L and on the distance to the nearest of the "
            f"other label, with {runs} shuffles of the labels over the same places."
        )
    if any(each.lines for each in results):
        yield (
            "The mean distance to the nearest of the lines that the user had drawn was tested "
            "against random placement, with the most central particle of each cluster and, where "
            "the pattern was not clustered, with every particle too."
        )
    if placed:
        yield "These p-values were not adjusted for the number of tests."


def _against_random(test: DistanceTest, result: PatternResult) -> str:
    (factor, unit), mean = length_unit(result.pixel_size_nm), test.mean
    side = "nearer than" if mean.observed < mean.expected else "further than"
    return (
        f"{mean.observed * factor:,.1f} {unit}, "
        f"{side if mean.p_value <= ALPHA else 'consistent with'} random "
        f"({mean.expected * factor:,.1f} {unit}), {p_text(mean.p_value)}"
    )
