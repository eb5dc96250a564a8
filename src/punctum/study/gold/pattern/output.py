"""The tests of clustering in words, tables and figures."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from punctum.base.text import count_of, p_text
from punctum.base.units import length_unit, with_units
from punctum.spatial.distances import DistanceTest
from punctum.spatial.envelopes import ALPHA, Comparison
from punctum.spatial.labelling import LabellingTest
from punctum.study.gold.labels import as_word
from punctum.study.gold.pattern.tests import PatternResult
from punctum.study.output import Output

if TYPE_CHECKING:
    from punctum.study.style import Drawing

POWERS = {
    curve + ending: power
    for curve, power in (("K", 2), ("L", 1))
    for ending in ("", "_random", "_low", "_high")
} | dict.fromkeys(["first_neighbour", "second_neighbour", "line_distance"], 1)
VERDICTS = {"clustered": "Clustered", "regular": "Regular", "random": "Consistent with random"}
MIXING = {
    "attracted": "lie closer together than shuffled labels do",
    "segregated": "keep further apart than shuffled labels do",
    "mixed": "are consistent with random mixing",
}
SHUFFLED = "Shuffled labels"
NOT_INDEPENDENT = (
    "The particles of a cluster are not independent, so their distance to the lines is tested only "
    "with each cluster counted once."
)


@dataclass(frozen=True)
class _Statistic:
    """``key`` names its columns in a study's table, and ``parts`` are the figures that it has."""

    key: str
    label: str
    parts: dict[str, float | None]
    is_length: bool = False


@dataclass(frozen=True)
class _SizePair:
    key: str
    small: str
    large: str
    test: LabellingTest | None


def pattern_row(result: PatternResult) -> dict[str, Any]:
    """Return one flat row. Its columns do not depend on which tests could run."""
    factor, unit = length_unit(result.pixel_size_nm)
    cells: dict[str, Any] = {"pattern": result.randomness and result.randomness.verdict}
    for statistic in _statistics(result):
        for part, value in statistic.parts.items():
            name = statistic.key + {"observed": "", "random": "_random", "p_value": "_p"}[part]
            number = math.nan if value is None else value
            if statistic.is_length and part != "p_value":
                name, number = f"{name}_{unit}", number * factor
            cells[name] = number
    return cells | {
        "pattern_centres": result.randomness.n_centres if result.randomness else math.nan,
        "pattern_allows_for_size": bool(result.particles["diameter_px"].gt(0).all()),
        "pattern_note": " ".join(_reasons(result)),
    }


def pattern_output(result: PatternResult) -> Output:
    """Return the result as users see it."""
    return Output(
        title="Is it clustered?",
        summary=" ".join(_sentences(result)),
        tables=_tables(result),
        figures=_figures(result),
        settings={"simulations": result.n_simulations, "seed": result.seed},
        methods=_methods(result),
        notes=tuple(_notes(result)),
    )


def _reasons(result: PatternResult) -> tuple[str, ...]:
    """Say why cells are empty."""
    untested = result.lines and result.is_clustered
    return (*result.reasons, NOT_INDEPENDENT) if untested else result.reasons


def mixing_key(first: str, second: str) -> str:
    """Return the start of the names of the test between two labels."""
    return f"cross_{as_word(first)}_{as_word(second)}"


def _size_pairs(result: PatternResult) -> Iterator[_SizePair]:
    for pair, test in result.mixing.items():
        yield _SizePair(mixing_key(*pair), *pair, test)


def _compared(comparison: Comparison | None) -> dict[str, float | None]:
    if comparison is None:
        return dict.fromkeys(["observed", "random", "p_value"])
    return {
        "observed": comparison.observed,
        "random": comparison.expected,
        "p_value": comparison.p_value,
    }


def _statistics(result: PatternResult) -> Iterator[_Statistic]:
    def value(key: str, label: str, number: float | None, is_length: bool = False) -> _Statistic:
        return _Statistic(key, label, {"observed": number}, is_length)

    def distance(key: str, label: str, test: DistanceTest | None) -> _Statistic:
        return _Statistic(
            key, f"Mean distance {label}", _compared(test.mean if test else None), True
        )

    test, near, centroids = result.randomness, result.neighbours, result.centroid_hopkins
    yield _Statistic("pattern", "Ripley's L", {"p_value": test.p_value if test else None})
    yield value(
        "departure_radius", "Radius of L's largest departure", test.radius if test else None, True
    )
    yield distance("first_neighbour", "to first neighbour", near.first if near else None)
    yield distance("second_neighbour", "to second neighbour", near.second if near else None)
    for rank, share in zip(
        ("first", "second"), near.best_area_shares if near else (None, None), strict=True
    ):
        yield value(
            f"{rank}_neighbour_area_share",
            f"Share of the area that best fits {rank} neighbours",
            share,
        )
    yield _Statistic(
        "clark_evans", "Clark-Evans ratio", _compared(near.clark_evans if near else None)
    )
    yield value(
        "clark_evans_donnelly",
        "Clark-Evans ratio, Donnelly's (rectangles only)",
        result.clark_evans_donnelly,
    )
    yield _Statistic("hopkins", "Hopkins, particles", _compared(near.hopkins if near else None))
    yield value(
        "hopkins_centroids", "Hopkins, cluster centroids", centroids.value if centroids else None
    )
    for pair in _size_pairs(result):
        cross, small, large = pair.test, pair.small, pair.large
        yield _Statistic(
            pair.key, f"Cross L, {small} and {large}", {"p_value": cross.p_value if cross else None}
        )
        yield distance(
            f"{pair.key}_small_to_large",
            f"from {small} to {large}",
            cross.to_second if cross else None,
        )
        yield distance(
            f"{pair.key}_large_to_small",
            f"from {large} to {small}",
            cross.to_first if cross else None,
        )
    if result.has_lines:
        each = distance("line_distance", "to the lines", result.lines)
        yield replace(each, parts=each.parts | {"p_value": None}) if result.is_clustered else each
        once = "to the lines, each cluster once"
        yield distance("line_distance_by_cluster", once, result.lines_by_cluster)


def _distance_tests(result: PatternResult) -> Iterator[tuple[str, DistanceTest, str, str]]:
    """Yield each distribution's name, test, axis label and name for the simulated curve."""
    if near := result.neighbours:
        yield "first_neighbours", near.first, "Distance to first neighbour", "Random"
        yield "second_neighbours", near.second, "Distance to second neighbour", "Random"
    for pair in _size_pairs(result):
        if test := pair.test:
            small, large = pair.small, pair.large
            yield (
                f"{pair.key}_small_to_large",
                test.to_second,
                f"From {small} to nearest {large}",
                SHUFFLED,
            )
            yield (
                f"{pair.key}_large_to_small",
                test.to_first,
                f"From {large} to nearest {small}",
                SHUFFLED,
            )
    if result.lines:
        yield "line_distances", result.lines, "Distance to the lines", "Random"


def _tables(result: PatternResult) -> dict[str, pd.DataFrame]:
    factor, unit = length_unit(result.pixel_size_nm)
    summary = pd.DataFrame(
        [
            {"statistic": s.label, "unit": unit if s.is_length else ""} | s.parts
            for s in _statistics(result)
        ],
        columns=["statistic", "observed", "random", "unit", "p_value"],
    ).astype(dict.fromkeys(["observed", "random", "p_value"], float))
    summary.loc[summary["unit"] == unit, ["observed", "random"]] *= factor
    tables = {"pattern_statistics": summary}
    if result.randomness:
        tables["ripley"] = result.randomness.table
    tables |= {f"{pair.key}_ripley": pair.test.table for pair in _size_pairs(result) if pair.test}
    tables |= {name: test.table for name, test, *_ in _distance_tests(result)}
    distances = {}
    if near := result.neighbours:
        distances = {"first_neighbour": near.first, "second_neighbour": near.second}
    if result.lines:
        distances["line_distance"] = result.lines
    columns = {name: test.distances for name, test in distances.items()}
    tables["particle_distances"] = result.particles.assign(**columns).reset_index(drop=True)
    return {name: with_units(table, result.pixel_size_nm, POWERS) for name, table in tables.items()}


def _figures(result: PatternResult) -> dict[str, Drawing]:
    from punctum.study.gold.pattern.plots import draw_distances, draw_envelope, draw_hopkins

    envelope = partial(draw_envelope, pixel_size_nm=result.pixel_size_nm)
    figures: dict[str, Drawing] = {}
    if test := result.randomness:
        title = f"{VERDICTS[test.verdict]}, {p_text(test.p_value)}"
        figures["ripley_L"] = partial(envelope, table=test.table, curve="L", title=title)
        figures["ripley_K"] = partial(envelope, table=test.table, curve="K")
        figures["pair_correlation"] = partial(envelope, table=test.table, curve="g")
    if result.neighbours:
        figures["hopkins"] = partial(
            draw_hopkins, tests=result.neighbours, centroids=result.centroid_hopkins
        )
    for pair in _size_pairs(result):
        if cross := pair.test:
            title = f"{pair.large} around {pair.small}, {p_text(cross.p_value)}"
            for curve in "LK":
                figures[f"{pair.key}_{curve}"] = partial(
                    envelope, table=cross.table, curve=curve, title=title, null=SHUFFLED
                )
    for name, distances, label, null in _distance_tests(result):
        figures[name] = partial(
            draw_distances,
            test=distances,
            label=label,
            pixel_size_nm=result.pixel_size_nm,
            null=null,
            tested=distances is not result.lines or not result.is_clustered,
        )
    return figures


def _sentences(result: PatternResult) -> Iterator[str]:
    if test := result.randomness:
        yield f"{VERDICTS[test.verdict]}, {p_text(test.p_value)}."
        if test.verdict != "clustered":
            yield "Any clusters shown may be chance."
    else:
        yield result.reasons[0]
    for pair in _size_pairs(result):
        if cross := pair.test:
            both = f"{pair.small} and {pair.large} particles"
            yield f"{both} {MIXING[cross.verdict]}, {p_text(cross.p_value)}."
    if lines := result.lines_by_cluster if result.is_clustered else result.lines:
        counted = ", counting each cluster once" if result.is_clustered else ""
        yield f"Mean distance to the lines{counted}: {_against_random(lines, result)}."


def _against_random(test: DistanceTest, result: PatternResult) -> str:
    (factor, unit), mean = length_unit(result.pixel_size_nm), test.mean
    side = "nearer than" if mean.observed < mean.expected else "further than"
    return (
        f"{mean.observed * factor:,.1f} {unit}, "
        f"{side if mean.p_value <= ALPHA else 'consistent with'} random "
        f"({mean.expected * factor:,.1f} {unit}), {p_text(mean.p_value)}"
    )


def _notes(result: PatternResult) -> Iterator[str]:
    test = result.randomness
    yield from _reasons(result)[0 if test else 1 :]
    if result.n_outside:
        yield f"Left out: {count_of(result.n_outside, 'particle')} outside the region."
    if test and test.n_centres < len(result.particles):
        yield f"K, L and g are estimated around a random sample of {test.n_centres:,} particles."
    if test and test.verdict == "regular" and result.particles["diameter_px"].isna().any():
        yield "Particles cannot overlap, which alone can look regular. Give their diameter."


def _methods(result: PatternResult) -> str:
    sized = result.particles["diameter_px"].gt(0).any()
    text = (
        f"The pattern was compared with {result.n_simulations} random placements of as many "
        f"{'non-overlapping ' if sized else ''}particles in the same region. Ripley's K was "
        "estimated with isotropic edge correction, up to a quarter of the region's shorter side, "
        "and the p-value ranks the largest absolute deviation of L from its mean (a global "
        "envelope test). Tests of mean distances and of Hopkins's statistic are two-sided, and "
        "their p-values are not adjusted for one another."
    )
    shuffles = f" Pairs of labels were compared with {result.n_simulations} shuffles of them."
    return text + (shuffles if result.mixing else "")
