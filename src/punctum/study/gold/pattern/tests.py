"""Is it clustered? Every test of one image's particles, with a reason for any that cannot run."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.gold.clusters import Clusters, cluster
from punctum.spatial.distances import DistanceTest, line_test
from punctum.spatial.labelling import LabellingTest, labelling_test
from punctum.spatial.neighbours import (
    MIN_POINTS,
    Hopkins,
    NeighbourTests,
    clark_evans,
    hopkins_of,
    neighbour_tests,
)
from punctum.spatial.placement import as_diameters
from punctum.spatial.points import Points, as_yx
from punctum.spatial.ripley import RandomnessTest, randomness_test
from punctum.spatial.window import Window
from punctum.study.gold.labels import as_word

Result = TypeVar("Result")


@dataclass(frozen=True)
class Distances:
    """A distance for each particle, such as that "to the lines", with its table's ``name``."""

    name: str
    words: str
    test: DistanceTest
    shuffled: bool = False
    """Whether it is set against shuffled labels, and not against random placement."""


@dataclass(frozen=True)
class PatternResult:
    """The tests of one image. One that could not run is None, and ``reasons`` says why.

    ``particles`` holds those in the region, and ``mixing`` has a test for each pair of labels.
    ``lines_by_cluster`` takes one particle from each cluster, since those of one cluster are not
    independent evidence of a preference for the lines.
    """

    particles: pd.DataFrame
    n_outside: int
    pixel_size_nm: float | None
    n_simulations: int
    seed: int
    randomness: RandomnessTest | None
    neighbours: NeighbourTests | None
    clark_evans_donnelly: float | None
    centroid_hopkins: Hopkins | None
    mixing: dict[tuple[str, str], LabellingTest | None]
    has_lines: bool
    lines: DistanceTest | None
    lines_by_cluster: DistanceTest | None
    reasons: tuple[str, ...]

    @property
    def is_clustered(self) -> bool:
        """Whether the particles are more clustered than random, and so not independent."""
        return self.randomness is not None and self.randomness.verdict == "clustered"

    def distances(self) -> Iterator[Distances]:
        """Yield each distribution of distances that could be measured."""
        if near := self.neighbours:
            yield Distances("first_neighbours", "to the first neighbour", near.first)
            yield Distances("second_neighbours", "to the second neighbour", near.second)
        for (small, large), test in self.mixing.items():
            if test:
                key = mixing_key(small, large)
                there, back = f"from {small} to {large}", f"from {large} to {small}"
                yield Distances(f"{key}_small_to_large", there, test.to_second, shuffled=True)
                yield Distances(f"{key}_large_to_small", back, test.to_first, shuffled=True)
        if self.lines:
            yield Distances("line_distances", "to the lines", self.lines)


def mixing_key(first: str, second: str) -> str:
    """Return the start of the names of the test between two labels."""
    return f"cross_{as_word(first)}_{as_word(second)}"


def analyse_pattern(
    particles: Points,
    window: Window,
    *,
    pixel_size_nm: float | None = None,
    lines: Sequence[Points] = (),
    label: str = "",
    other_labels: Mapping[str, Points] = {},
    clusters: Clusters | None = None,
    n_simulations: int = 199,
    seed: int = 0,
    progress: Progress = no_progress,
) -> PatternResult:
    """Run every test on the particles that lie in the window.

    A ``diameter_px`` column keeps random particles from overlapping. The particles, of this
    ``label``, are tested for mixing with each of the ``other_labels``.
    ``lines`` are polylines of ``(y, x)``, and ``clusters`` gives the length for the centroids.
    """
    if n_simulations < 1:
        raise InputError(f"The number of simulations must be 1 or more, not {n_simulations!r}.")
    given = _as_table(particles)
    table = given[window.contains(given)]
    yx, diameters = as_yx(table), as_diameters(table["diameter_px"], len(table))
    others = {name: _as_table(points) for name, points in other_labels.items()}
    has_lines = len(lines) > 0
    clusters = cluster(yx, None if clusters is None else clusters.length)
    central = yx[clusters.central_points(yx)]
    reasons: list[str] = []
    n_steps, steps = 2 + len(others) + 2 * has_lines, itertools.count()

    def attempt(work: Callable[..., Result], *inputs: Any, **options: Any) -> Result | None:
        try:
            return work(*inputs, **options)
        except InputError as error:
            reasons.append(str(error))
            return None

    def simulate(
        test: Callable[..., Result], *inputs: Any, cores: ArrayLike = diameters
    ) -> Result | None:
        step = next(steps)
        report = part_of(progress, step / n_steps, (step + 1) / n_steps)
        return attempt(test, *inputs, window, n_simulations, seed, diameters=cores, progress=report)

    randomness, neighbours = simulate(randomness_test, yx), simulate(neighbour_tests, yx)
    donnelly = neighbours is not None and window.is_rectangle
    return PatternResult(
        particles=table,
        n_outside=len(given) - len(table),
        pixel_size_nm=pixel_size_nm,
        n_simulations=n_simulations,
        seed=seed,
        randomness=randomness,
        neighbours=neighbours,
        clark_evans_donnelly=clark_evans(yx, window, donnelly=True) if donnelly else None,
        centroid_hopkins=attempt(_centroid_hopkins, clusters.centroids(yx), window, seed),
        mixing={
            (label, name): simulate(labelling_test, yx, as_yx(other), cores=_largest(table, other))
            for name, other in others.items()
        },
        has_lines=has_lines,
        lines=simulate(line_test, yx, lines) if has_lines else None,
        lines_by_cluster=simulate(line_test, central, lines, cores=0) if has_lines else None,
        reasons=tuple(dict.fromkeys(reasons)),
    )


def _as_table(particles: Points) -> pd.DataFrame:
    y, x = as_yx(particles).T
    table = particles if isinstance(particles, pd.DataFrame) else pd.DataFrame()
    known = {name: table[name].to_numpy() for name in ("id", "diameter_px") if name in table}
    columns = [*(["id"] if "id" in known else []), "y", "x", "diameter_px"]
    return pd.DataFrame({"y": y, "x": x} | known).reindex(columns=columns)


def _largest(*tables: pd.DataFrame) -> float:
    return max(np.nan_to_num(t["diameter_px"].to_numpy(float)).max(initial=0) for t in tables)


def _centroid_hopkins(centroids: NDArray[np.float64], window: Window, seed: int) -> Hopkins:
    if len(centroids) < MIN_POINTS:
        raise TooFewError(
            f"Hopkins's statistic of centroids needs at least {MIN_POINTS} clusters or "
            f"singletons, and has {len(centroids)}."
        )
    return hopkins_of(centroids, window, seed)
