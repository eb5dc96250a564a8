"""Simulated cells from a tumour digest, with known subpopulations and stray events."""

import numpy as np
import pandas as pd

from punctum.base.errors import InputError

# Each population's share of the cells, and the geometric mean and ln-scale SD of its channels.
POPULATIONS = {
    "endothelial": (
        0.4,
        {"VEGFR1": (2100, 0.6), "VEGFR2": (1500, 0.6), "CD34": (9000, 0.4), "FSC-A": (6e4, 0.2)},
    ),
    "tumour": (
        0.55,
        {"VEGFR1": (1200, 0.5), "VEGFR2": (600, 0.6), "CD34": (200, 0.6), "FSC-A": (1.1e5, 0.2)},
    ),
    "bright tumour": (
        0.05,
        {"VEGFR1": (24000, 0.3), "VEGFR2": (900, 0.6), "CD34": (200, 0.6), "FSC-A": (1.2e5, 0.2)},
    ),
}
STRAY_SHARE = 0.003
LEAST_STRAY, GREATEST_STRAY = 8e4, 6e5
BACKGROUND_SD = 100.0


def simulate_cells(n_cells: int = 20_000, seed: int = 0) -> pd.DataFrame:
    """Simulate a tumour digest, with three populations and a few stray events.

    Parameters
    ----------
    n_cells
        How many cells.
    seed
        The same seed repeats the result exactly.

    Returns
    -------
    pd.DataFrame
        A row a cell: ``VEGFR1`` and ``VEGFR2`` per cell, the gating channels ``CD34`` and
        ``FSC-A``, and the ``truth``: "endothelial", "tumour", "bright tumour" or "stray".
    """
    if n_cells < 1:
        raise InputError(f"The number of cells must be at least 1, not {n_cells}.")
    rng = np.random.default_rng(seed)
    shares, channels = zip(*POPULATIONS.values(), strict=True)
    kinds = rng.choice(len(shares), n_cells, p=shares)
    table = pd.DataFrame()
    for name in channels[0]:
        centres, sigmas = np.array([population[name] for population in channels]).T
        table[name] = rng.lognormal(np.log(centres[kinds]), sigmas[kinds])
    stray = rng.random(n_cells) < STRAY_SHARE
    for name in ("VEGFR1", "VEGFR2"):
        far = LEAST_STRAY * (GREATEST_STRAY / LEAST_STRAY) ** rng.random(n_cells)
        table[name] = np.where(stray, far, table[name] + rng.normal(0, BACKGROUND_SD, n_cells))
    table["truth"] = np.where(stray, "stray", np.array(list(POPULATIONS))[kinds])
    return table
