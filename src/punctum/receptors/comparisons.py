"""The low bin search beside no trimming and the 3-SD rule, and its families beside a Gaussian."""

import math

import pandas as pd

from punctum.receptors.families import fit_families, fit_gaussian
from punctum.receptors.histograms import share_errors
from punctum.receptors.search import LowBinSearch

ALL_CELLS = "all cells"
LOW_BIN = "low bin search"
THREE_SD = "mean + 3 SD"
COLUMNS = ["rule", "cutoff", "removed", "family", "shape", "scale", "sse"]


def three_sd_cutoff(search: LowBinSearch) -> float:
    """Return the least value that lies more than three standard deviations above the mean."""
    values = search.cells.values
    return math.nextafter(values.mean() + 3 * values.std(ddof=1), math.inf)


def compare_rules(search: LowBinSearch) -> pd.DataFrame:
    """Compare the low bin search with the 3-SD rule and with no trimming.

    Lognormal, gamma, Weibull and Gaussian distributions are refitted to the positive cells that
    each rule keeps.

    Parameters
    ----------
    search
        From ``low_bin_search``.

    Returns
    -------
    pd.DataFrame
        A row for each ``rule`` and ``family``, with the rule's ``cutoff``, the cells ``removed``,
        and the fit's ``shape`` and ``scale``. ``sse`` is in the bins' shares of cells, so that it
        does not shrink as the range grows. ``sse_ratio`` divides it by that of the search's own
        family, on the cells that it keeps. A rule that leaves a single value has no rows.
    """
    cutoffs = {LOW_BIN: search.cutoff, THREE_SD: three_sd_cutoff(search), ALL_CELLS: math.inf}
    rows, reference = [], math.nan
    for rule, cutoff in cutoffs.items():
        cells = search.cells.below(cutoff)
        if cells.is_constant:
            continue
        fits = fit_families(cells) | {"gaussian": fit_gaussian(cells)}
        errors = share_errors(cells.positive, fits)
        if rule == LOW_BIN:
            reference = errors[search.family]
        removed = len(search.cells.values) - len(cells.values)
        rows += [
            (rule, cutoff, removed, name, fit.shape, fit.scale, errors[name])
            for name, fit in fits.items()
        ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(sse_ratio=table["sse"] / reference)
