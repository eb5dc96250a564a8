"""Foci by anatomical region: how many each larva has, and what share of its foci."""

import numpy as np
import pandas as pd

from punctum.base.progress import Progress, no_progress
from punctum.fish.comparison import contrasts
from punctum.fish.comparison.cohort import SEEN, Cohort
from punctum.fish.comparison.pair import (
    MAX_SHUFFLES_AT_ONCE,
    Pair,
    balanced_weights,
    in_shared_experiments,
)
from punctum.fish.seen import Seen
from punctum.fish.template import Template
from punctum.spatial.points import Points
from punctum.stats import resampling
from punctum.stats.resampling import Flags

WHOLE_LARVA = "whole larva"


def region_counts(cohort: Cohort) -> pd.DataFrame:
    """Count each larva's foci: in all, and in each region. Rows match ``cohort.larvae``.

    What was not seen is NaN. The count in all is that on the cohort's stretch of the body.
    """
    names, inside = _regions(cohort.foci, cohort.template)
    counts = np.zeros((len(cohort.larvae), len(names)), dtype=int)
    # Off the body there is no region to have been seen, so the stretch decides there too.
    regional = np.isin(names, list(cohort.template.regions))
    counted = inside & (regional | cohort.foci["compared"].to_numpy()[:, None])
    np.add.at(counts, cohort.foci["larva"].to_numpy(), counted)
    table = pd.DataFrame(counts, columns=names)
    table.insert(0, WHOLE_LARVA, cohort.larvae["foci"])
    seen = pd.DataFrame(dict.fromkeys(table, cohort.larvae["in_view"]))
    for stretch, rows in cohort.larvae.groupby(list(SEEN)).groups.items():
        regions = Seen(*stretch).regions(cohort.template)
        seen.loc[rows, list(cohort.template.regions)] = [
            name in regions for name in cohort.template.regions
        ]
    return table.where(seen)


def compare_counts(cohort: Cohort, pair: Pair) -> pd.DataFrame:
    """Compare the foci per larva, region by region. Larvae with no foci take part."""
    larvae = in_shared_experiments(cohort.larvae[cohort.larvae["group"].isin(pair.names)])
    counts = region_counts(cohort).loc[larvae.index]
    in_a = (larvae["group"] == pair.names[0]).to_numpy()
    strata, values = pd.factorize(larvae["experiment"])[0], counts.fillna(0).to_numpy(float)
    support = counts.notna().to_numpy(float)
    rng, n = np.random.default_rng(pair.settings.seed), pair.settings.n_permutations
    observed = balanced_weights(in_a[None], strata)
    statistics = [contrasts.absolute_t(observed, values, support)]
    for done in range(0, n, MAX_SHUFFLES_AT_ONCE):
        labels = resampling.shuffled(in_a, strata, min(MAX_SHUFFLES_AT_ONCE, n - done), rng)
        statistics.append(contrasts.absolute_t(balanced_weights(labels, strata), values, support))
    table = contrasts.differences(
        *(resampling.weighted_mean(side, values, support) for side in observed)
    )
    table.insert(0, "region", counts.columns)
    return contrasts.with_p_values(table, np.vstack(statistics))


def compare_shares(pair: Pair, progress: Progress = no_progress) -> pd.DataFrame:
    """Compare the share of a larva's foci that lies in each region."""
    names, inside = _regions(pair.yx, pair.template)
    unseen = set(pair.template.regions) - set(pair.stretch.regions(pair.template))
    values = np.where(np.isin(names, list(unseen)), np.nan, inside)
    table = contrasts.contrast(pair, values, progress, "Comparing regions")
    table.insert(0, "region", names)
    return table


def _regions(points: Points, template: Template) -> tuple[list[str], Flags]:
    found = template.region_of(points)
    names = list(dict.fromkeys([*template.regions, *sorted(set(found))]))
    return names, found[:, None] == np.array(names, dtype=object)
