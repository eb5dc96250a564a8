"""The two bootstraps that show how firm the search's cutoff and geometric mean are."""

import itertools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress
from punctum.receptors.sample import Floats, SortedCells
from punctum.receptors.search import LowBinSearch, low_bin_search
from punctum.receptors.settings import BootstrapSettings, SearchSettings
from punctum.receptors.summaries import geometric_mean

METHODS = ("subsample", "perturb")
SAMPLE_SIZES = (1_000, 5_000, 10_000)
PERTURBATION = 1.2
THREADS, TRIALS_AT_ONCE = 2, 20  # Half of a search holds Python's lock, so more would gain nothing.


@dataclass(frozen=True, eq=False)
class Bootstraps:
    """How firm a search's cutoff and geometric mean are.

    Attributes
    ----------
    cutoff
        That of the full sample.
    geometric_mean
        That of the cells which it keeps.
    trials
        A row for each ``method``, ``sample_size`` and ``trial``, with its ``cutoff`` and
        ``geometric_mean``. A cutoff is infinite where the search found none, and both figures are
        missing where a trial drew too few cells above zero.
    """

    cutoff: float
    geometric_mean: float
    trials: pd.DataFrame

    @property
    def extremes(self) -> pd.DataFrame:
        """A row for each method and sample size, with the range of both figures."""
        cutoffs = self.trials["cutoff"]
        trials = self.trials.assign(
            has_result=cutoffs.notna(),
            no_cutoff=np.isinf(cutoffs),
            cutoff=cutoffs.where(np.isfinite(cutoffs)),
        )
        return trials.groupby(["method", "sample_size"], sort=False, as_index=False).agg(
            trials=("has_result", "sum"),
            trials_with_no_cutoff=("no_cutoff", "sum"),
            smallest_cutoff=("cutoff", "min"),
            largest_cutoff=("cutoff", "max"),
            smallest_geometric_mean=("geometric_mean", "min"),
            largest_geometric_mean=("geometric_mean", "max"),
        )


def bootstrap_search(
    values: ArrayLike,
    search: SearchSettings | None = None,
    settings: BootstrapSettings | None = None,
    *,
    sample_sizes: Sequence[int] = SAMPLE_SIZES,
    net: Callable[[Floats], Floats] = np.asarray,
    progress: Progress = no_progress,
) -> Bootstraps:
    """Repeat the whole search on random subsamples, and with random cells made 20% brighter.

    Parameters
    ----------
    values
        One value a cell, as for ``low_bin_search``.
    search
        The search's settings.
    settings
        The number of trials, and the seed.
    sample_sizes
        How many cells are drawn ("subsample") or made brighter ("perturb"). Sizes beyond the number
        of cells are skipped.
    net
        Takes the background off the values, for the figures that are reported.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    Bootstraps
        Every trial's figures, and their ``extremes``.

    Raises
    ------
    TooFewError
        With fewer cells than the least of ``sample_sizes``.
    """
    search, settings = search or SearchSettings(), settings or BootstrapSettings()
    cells = SortedCells.of(values).values
    full = _figures(low_bin_search(cells, **search.to_dict()), net)
    sizes = [size for size in sample_sizes if size <= len(cells)]
    if not sizes:
        raise TooFewError(
            f"The bootstraps need at least {min(sample_sizes):,} cells, "
            f"and there are {len(cells):,}."
        )
    rng = np.random.default_rng(settings.seed)
    plan = list(itertools.product(METHODS, sizes, range(1, settings.trials + 1)))

    def repeat(method: str, chosen: np.ndarray) -> tuple[float, float]:
        try:
            return _figures(low_bin_search(_draw(cells, method, chosen), **search.to_dict()), net)
        except InputError:
            return math.nan, math.nan

    rows = []
    with ThreadPoolExecutor(THREADS) as threads:
        for done in range(0, len(plan), TRIALS_AT_ONCE):
            batch = plan[done : done + TRIALS_AT_ONCE]
            methods, counts, _ = zip(*batch, strict=True)
            progress(done / len(plan), f"Bootstrap: {methods[0]}, {counts[0]:,} cells")
            chosen = [rng.choice(len(cells), n, replace=False, shuffle=False) for n in counts]
            found = threads.map(repeat, methods, chosen)
            rows += [(*trial, *figures) for trial, figures in zip(batch, found, strict=True)]
    columns = ["method", "sample_size", "trial", "cutoff", "geometric_mean"]
    return Bootstraps(*full, pd.DataFrame(rows, columns=columns))


def _draw(cells: Floats, method: str, chosen: np.ndarray) -> Floats:
    if method == "subsample":
        return cells[chosen]
    perturbed = cells.copy()
    perturbed[chosen] *= PERTURBATION
    return perturbed


def _figures(search: LowBinSearch, net: Callable[[Floats], Floats]) -> tuple[float, float]:
    cutoff = net(np.array([search.cutoff]))[0] if math.isfinite(search.cutoff) else math.inf
    return float(cutoff), geometric_mean(SortedCells(net(search.kept_cells.values)))
