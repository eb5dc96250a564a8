"""Do two groups differ at all? KL divergence, earth mover's distance and Jaccard, with tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from punctum.base.progress import Progress, no_progress, part_of
from punctum.fish.comparison import transport
from punctum.fish.comparison.cohort import Cohort
from punctum.fish.comparison.density import SMOOTHING, Grid, Kernels
from punctum.fish.comparison.pair import Pair, Sample, Statistic
from punctum.fish.comparison.settings import CompareSettings
from punctum.fish.template import Template
from punctum.spatial.points import Points
from punctum.stats.resampling import Floats, family_p_values, p_values

MEASURES = ["kld_ab", "kld_ba", "emd", "jaccard"]
# Jaccard is the one measure that falls as groups differ.
SIGNS = np.array([1, 1, 1, -1])
# The share of a uniform density that is mixed in, so that no empty cell decides the divergence.
KLD_FLOOR = 0.01
N_SITES = 128


@dataclass(frozen=True)
class Comparison:
    """Two groups compared as wholes.

    Attributes
    ----------
    table
        A row for each measure: "kld_ab" and "kld_ba" (KL divergence each way, in nats), "emd"
        (earth mover's distance, in template pixels) and "jaccard". Each has its ``value``, its
        unadjusted ``p_value``, and the value as it was ``tested``. That differs from ``value`` for
        the earth mover's distance, which is shuffled on 128 sites, and wherever foci were thinned
        to match the groups' counts.
    null
        The measures in each shuffle.
    p_value
        The verdict, which allows for there being several measures.
    pair
        The two groups as they were tested.
    notes
        What a reader must know about this test.
    """

    table: pd.DataFrame
    null: pd.DataFrame
    p_value: float
    pair: Pair
    notes: tuple[str, ...]

    @property
    def permuted(self) -> str:
        """What was shuffled: "larvae" or "points"."""
        return "larvae" if self.pair.by_larva else "points"


def compare(
    a: Points,
    b: Points,
    n_permutations: int = CompareSettings.n_permutations,
    seed: int = CompareSettings.seed,
    *,
    template: Template | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> Comparison:
    """Test whether two groups' foci settle in different places.

    With a ``fish`` column whole larvae are shuffled, within each ``experiment`` and at one
    ``time_point`` if those columns exist. Without it single foci are, and the p-values are too
    small if several foci come from one larva.

    Parameters
    ----------
    a
        One group's foci: ``(n, 2)`` of ``(y, x)`` in template pixels, or a DataFrame with ``y`` and
        ``x``. At most 15,000.
    b
        The other group's.
    n_permutations
        How many shuffles, up to 20,000. No p-value is below 1 / (``n_permutations`` + 1).
    seed
        The same seed repeats the result exactly.
    template
        The one that the points are on. By default it is the built-in one.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.
    **settings
        Further fields of ``CompareSettings``.

    Returns
    -------
    Comparison
        Four measures with their p-values, and one ``p_value`` for them all.

    Raises
    ------
    InputError
        If a group has fewer than 2 larvae with foci (or 2 foci, without larvae), or many foci lie
        far off the template.
    """
    chosen = CompareSettings(n_permutations=n_permutations, seed=seed, **settings)
    cohort = Cohort.from_groups({"Group A": a, "Group B": b}, template, chosen.time_point)
    return compare_pair(Pair.of(cohort, "Group A", "Group B", chosen), progress, cohort.notes)


def compare_pair(
    pair: Pair, progress: Progress = no_progress, notes: tuple[str, ...] = ()
) -> Comparison:
    """Compute the four measures and test each by permutation."""
    tested = shuffle_measures(pair, part_of(progress, 0, 0.8))
    mass_a, mass_b = pair.masses
    emd = transport.earth_movers_distance(
        pair.yx, mass_a, pair.yx, mass_b, part_of(progress, 0.8, 1)
    )
    kernels = _kernels(pair)
    p, q = (kernels.weighted(mass)[None] for mass in pair.masses)
    columns = {
        "value": _measures(p, q, np.array([emd]))[0],
        "p_value": p_values(tested),
        "tested": tested[0] * SIGNS,
    }
    return Comparison(
        pd.DataFrame(columns, index=pd.Index(MEASURES, name="measure")),
        pd.DataFrame(tested[1:] * SIGNS, columns=MEASURES),
        verdict_p_value(tested),
        pair,
        (*notes, *pair.notes()),
    )


def shuffle_measures(pair: Pair, progress: Progress = no_progress) -> Floats:
    """Return the ``MEASURES``, times their ``SIGNS``, as observed and then for each shuffle."""
    kernels = _kernels(pair)
    distances, site = transport.sites(pair.yx, N_SITES)

    def prepare(sample: Sample) -> Statistic:
        maps = kernels.maps(sample.rows, sample.counts)
        shares = np.zeros((len(sample.counts), len(distances)))
        np.add.at(shares, (sample.larva, site[sample.rows]), 1 / sample.counts[sample.larva])

        def statistic(a: Floats, b: Floats) -> Floats:
            emd = transport.site_distances((a - b) @ shares, distances)
            return _measures(a @ maps, b @ maps, emd) * SIGNS

        return statistic

    return pair.permute(prepare, progress, "Shuffling").table()


def verdict_p_value(tested: Floats) -> float:
    """Return one p-value for the mean divergence, the earth mover's distance and Jaccard."""
    family = np.column_stack([tested[:, :2].mean(axis=1), tested[:, 2:]])
    return float(family_p_values(family).min())


def _kernels(pair: Pair) -> Kernels:
    sigma = np.full(2, SMOOTHING * pair.template.length)
    if pair.settings.smoothing == "scott":
        sigma = pair.yx.std(axis=0, ddof=1) * len(pair.yx) ** (-1 / 6)
    return Grid.over(pair.template).kernels(pair.yx, sigma)


def _measures(p: Floats, q: Floats, emd: Floats) -> Floats:
    """Return the ``MEASURES`` as columns, for each row of the densities ``p`` and ``q``."""
    overlap = np.minimum(p, q).sum(axis=1)
    p, q = ((1 - KLD_FLOOR) * density + KLD_FLOOR / p.shape[1] for density in (p, q))
    log_ratio = np.log(p / q)
    divergences = np.maximum([np.vecdot(p, log_ratio), -np.vecdot(q, log_ratio)], 0)
    return np.column_stack([*divergences, emd, np.minimum(overlap / (2 - overlap), 1)])
