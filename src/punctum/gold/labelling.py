"""Labelling across images: density above background, and the compartments that a label prefers.

Each table has a row per image, outline and label, with the columns image, compartment, label,
particles and area. Areas are in one unit for all the images.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from punctum.stats.groups import LEVEL
from punctum.stats.resampling import p_values

BACKGROUND = "background"
N_PLACEMENTS = 9999
LEAST_CHI_SQUARED_SHARE = 0.1
LEAST_IMAGES = 3
INDEX_COLUMNS = ["label", "compartment", "observed", "expected", "labelling_index", "chi_squared"]
INDEX_COLUMNS += ["p_value", "p_across_images", "preferred"]


def is_background(compartment: str) -> bool:
    """Say whether a compartment is the one whose density is subtracted from the others'."""
    return compartment.casefold() == BACKGROUND


def subtract_background(
    table: pd.DataFrame, animal: Sequence[str] = ("group", "animal")
) -> pd.DataFrame:
    """Add ``background_density``, ``background_from`` and ``net_density``, which may be negative.

    The background is the label's particles over the area of the image's background outlines, or
    else of all its animal's. The columns ``animal`` together name one, and the last is empty where
    there is none. With no background, the cells are empty.
    """
    in_background = table["compartment"].map(is_background).astype(bool)
    counted = table[["particles", "area"]].mul(in_background, axis=0)

    def pooled(keys: Sequence[str]) -> pd.Series:
        by = [table[key] for key in [*keys, "label"]]
        sums = counted.groupby(by, dropna=False).transform("sum")
        return sums["particles"] / sums["area"].where(sums["area"] > 0)

    own = pooled([*animal, "image"])
    shared = pooled(animal).where(table[animal[-1]].fillna("") != "")
    background = own.fillna(shared)
    density = table["particles"] / table["area"].where(table["area"] > 0)
    return table.assign(
        background_density=background,
        background_from=np.select([own.notna(), shared.notna()], ["image", "animal"], ""),
        net_density=density - background,
    )


def labelling_index(table: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Return Mayhew's relative labelling index, observed over expected, by label and compartment.

    Each image's particles are expected to divide as its areas do. ``p_value`` tests a label's
    summed chi-squared against such random divisions, which holds for small counts too. It takes
    particles to fall independently, which ``p_across_images`` does not. A compartment is
    ``preferred`` if neither test fails, its index is above 1, and it gives at least a tenth of the
    chi-squared.
    """
    rng, parts = np.random.default_rng(seed), []
    for label, rows in table[table["area"] > 0].groupby("label", sort=False):
        sums = rows.groupby(["image", "compartment"])[["particles", "area"]].sum()
        wide = sums.unstack("compartment", fill_value=0)
        counts, areas = wide["particles"].to_numpy(int), wide["area"].to_numpy(float)
        totals, shares = counts.sum(axis=1), areas / areas.sum(axis=1, keepdims=True)
        observed, expected = counts.sum(axis=0), totals @ shares
        placed = np.zeros((N_PLACEMENTS, len(observed)))
        for total, share in zip(totals, shares, strict=True):
            placed += rng.multinomial(total, share, N_PLACEMENTS)
        known = np.where(expected > 0, expected, np.nan)
        terms = (np.vstack([observed, placed]) - known) ** 2 / known
        chi_squared = np.nansum(terms, axis=1)
        # With no particle in an image of two compartments, nothing could have come out otherwise.
        testable = totals[(areas > 0).sum(axis=1) > 1].any()
        p_value = p_values(chi_squared[:, None])[0] if testable else np.nan
        large = terms[0] >= LEAST_CHI_SQUARED_SHARE * chi_squared[0]
        across = _across_images(counts, shares)
        preferred = (p_value <= LEVEL) & ~(across > LEVEL) & (observed > expected) & large
        cells = [label, wide["area"].columns, observed, expected, observed / known, terms[0]]
        parts.append(
            pd.DataFrame(
                dict(zip(INDEX_COLUMNS, [*cells, p_value, across, preferred], strict=True))
            )
        )
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=INDEX_COLUMNS)


def _across_images(counts: NDArray[np.int64], shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Test each compartment's share of the particles against that of the area, by image."""
    totals, p = counts.sum(axis=1), np.full(counts.shape[1], np.nan)
    for column, share in enumerate(shares.T):
        telling = (totals > 0) & (share > 0) & (share < 1)
        if (n := int(telling.sum())) >= LEAST_IMAGES:
            excess = counts[telling, column] / totals[telling] - share[telling]
            error = max(excess.std(ddof=1) / np.sqrt(n), np.finfo(float).eps)
            p[column] = 2 * stdtr(n - 1, -abs(excess.mean()) / error)
    return p
