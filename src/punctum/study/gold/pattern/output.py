"""The tests of one image as tables, with their words and figures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from punctum.base.units import length_unit, with_units
from punctum.spatial.distances import DistanceTest
from punctum.spatial.envelopes import Comparison
from punctum.study.glossary import Glossary
from punctum.study.gold.pattern import text
from punctum.study.gold.pattern.tests import PatternResult, mixing_key
from punctum.study.output import Output

POWERS = {
    curve + ending: power
    for curve, power in (("K", 2), ("L", 1))
    for ending in ("", "_random", "_low", "_high")
} | dict.fromkeys(["first_neighbour", "second_neighbour", "line_distance"], 1)
STATISTICS = Glossary(
    "statistic of the particles' pattern",
    {
        "statistic": "What is measured",
        "observed": "Its value for the particles",
        "random": "Its mean under random placement or, between two labels, with them shuffled",
        "unit": "The unit of both",
        "p_value": "From a two-sided Monte Carlo test, not adjusted for the other rows",
    },
)


@dataclass(frozen=True)
class _Statistic:
    """``key`` names its columns in a study's table, and ``parts`` are the figures that it has."""

    key: str
    label: str
    parts: dict[str, float | None]
    is_length: bool = False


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
    for pair, test in result.mixing.items():
        cells[f"{mixing_key(*pair)}_verdict"] = test and test.verdict
    return cells | {
        "pattern_centres": result.randomness.n_centres if result.randomness else math.nan,
        "pattern_allows_for_size": bool(result.particles["diameter_px"].gt(0).all()),
        "pattern_note": " ".join(text.reasons(result)),
    }


def pattern_output(result: PatternResult) -> Output:
    """Return the result as users see it."""
    from punctum.study.gold.pattern.plots import pattern_plots

    return Output(
        title="Is it clustered?",
        summary=" ".join(text.sentences(result)),
        tables=_tables(result),
        figures=pattern_plots(result),
        settings={"simulations": result.n_simulations, "seed": result.seed},
        methods=text.methods([result]),
        notes=tuple(text.notes(result)),
        main_tables={"pattern_statistics": STATISTICS},
    )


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
    for (small, large), cross in result.mixing.items():
        key = mixing_key(small, large)
        yield _Statistic(
            key, f"Cross L, {small} and {large}", {"p_value": cross.p_value if cross else None}
        )
        yield distance(
            f"{key}_small_to_large",
            f"from {small} to {large}",
            cross.to_second if cross else None,
        )
        yield distance(
            f"{key}_large_to_small",
            f"from {large} to {small}",
            cross.to_first if cross else None,
        )
    if result.has_lines:
        each = distance("line_distance", "to the lines", result.lines)
        yield replace(each, parts=each.parts | {"p_value": None}) if result.is_clustered else each
        once = "to the lines, each cluster once"
        yield distance("line_distance_by_cluster", once, result.lines_by_cluster)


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
    for pair, test in result.mixing.items():
        if test:
            tables[f"{mixing_key(*pair)}_ripley"] = test.table
    tables |= {each.name: each.test.table for each in result.distances()}
    distances = {}
    if near := result.neighbours:
        distances = {"first_neighbour": near.first, "second_neighbour": near.second}
    if result.lines:
        distances["line_distance"] = result.lines
    columns = {name: test.distances for name, test in distances.items()}
    tables["particle_distances"] = result.particles.assign(**columns).reset_index(drop=True)
    return {name: with_units(table, result.pixel_size_nm, POWERS) for name, table in tables.items()}
