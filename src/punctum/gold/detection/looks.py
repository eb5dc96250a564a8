"""What each size of gold looks like, in one image or over a whole study."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from punctum.gold.sizes import Size

from .network import SURE
from .spots import Spots
from .standards import MIN_CONTRAST_SPREAD, MIN_SIZE_SPREAD, Look

ZOOMS, ZOOM_DOUBT = np.geomspace(0.72, 1.4, 25), 0.5  # the doubt is in logs
BLURS = np.linspace(0, 1, 6)  # in diameters of the smallest size
MAX_VOTES = 20_000
KIN = 0.25  # spots this near a size, in logs, speak for it
MIN_CONTRAST = 0.25  # a fainter population is dust, and no standard
QUARTILES_PER_SPREAD = 1.35


def learn_looks(images: Sequence[Spots]) -> tuple[Look, ...]:
    """Return a look for each size, from the surest spots of images with the same labels."""
    table = pd.concat([spots.table for spots in images], ignore_index=True)
    sureness = expit(table["log_odds"].to_numpy() - SURE)
    say = sureness * table["contrast"].to_numpy() ** 2

    def misfit(scales: Sequence[float]) -> NDArray:
        return np.vstack([size_misfits(s.table["measured_px"], s.sizes, scales) for s in images])

    scales = _best_scales(images[0].sizes, misfit([1.0] * len(images[0].sizes)), say)
    misfits, looks = misfit(scales), []
    nearest = np.abs(misfits).argmin(axis=1)
    for index, scale in enumerate(scales):
        own = (nearest == index) & (np.abs(misfits[:, index]) < KIN)
        if own.any():
            count = _rounded(1 + sureness[own] @ (table["log_odds"][own] > SURE), 0.4) - 1
            look = _look(table[own], misfits[own, index], say[own])
            looks.append(replace(look, scale=scale, count=count))
        else:
            looks.append(Look(scale))
    return tuple(looks)


def _best_scales(sizes: Sequence[Size], misfits: NDArray, say: NDArray) -> list[float]:
    """Return each size's measured over given diameter, which puts most spots near some size.

    A wrong magnification moves all sizes alike, and blur widens the small ones most. With only
    those two causes, a size that is scarce cannot drift into the particles of its neighbour.
    """
    relative = np.array([size.nominal / sizes[0].nominal for size in sizes])
    is_single = np.array([size.low == size.high for size in sizes])
    stride = len(say) // MAX_VOTES + 1
    misfits, say = misfits[::stride].T.copy(), say[::stride]
    best, most = np.zeros(len(sizes)), 0.0
    for zoom, blur in product(np.log(ZOOMS), BLURS if len(sizes) > 1 else [0]):
        shifts = (zoom + np.log1p((blur / relative) ** 2) / 2) * is_single
        distances = np.abs(misfits - shifts[:, None])
        votes = say * _bell(distances.min(axis=0) / (KIN / 2))
        # The roots favour a reading in which every given size is present.
        support = np.sqrt(np.bincount(distances.argmin(axis=0), votes)).sum() ** 2
        if (support := support * _bell(zoom / ZOOM_DOUBT)) > most:
            best, most = shifts, support
    return np.exp(best).tolist()


def size_misfits(
    measured_px: ArrayLike, sizes: Sequence[Size], scales: Sequence[float]
) -> NDArray[np.float64]:
    """Return the log of how much larger each spot (rows) is than each size (columns)."""
    measured = np.asarray(measured_px)[:, None] / np.array(scales)
    low, high = np.transpose([(size.low, size.high) for size in sizes])
    return np.log(measured / np.clip(measured, low, high))


def _look(spots: pd.DataFrame, misfits: NDArray, say: NDArray) -> Look:
    def middle_and_spread(values: NDArray) -> tuple[float, float]:
        low, middle, high = np.quantile(
            values, [0.25, 0.5, 0.75], weights=say, method="inverted_cdf"
        )
        return float(middle), float(high - low) / QUARTILES_PER_SPREAD

    _, size_spread = middle_and_spread(misfits)
    contrast, contrast_spread = middle_and_spread(np.log(spots["contrast"].to_numpy()))
    if contrast < np.log(MIN_CONTRAST):
        contrast, contrast_spread = np.log(MIN_CONTRAST), 0
    clearest = say * spots["signal"]  # dust may well outnumber the gold
    # Rounded, so that one more image seldom changes the scores in all the others.
    return Look(
        size_spread=_rounded(max(size_spread, MIN_SIZE_SPREAD), 0.1),
        contrast=_rounded(np.exp(contrast), 0.04),
        contrast_spread=_rounded(max(contrast_spread, MIN_CONTRAST_SPREAD), 0.1),
        depth=_rounded(np.average(spots["depth"], weights=clearest), 0.2),
        signal=_rounded(np.average(spots["signal"], weights=clearest), 0.2),
    )


def _rounded(value: float, step: float) -> float:
    """Round to a step in logs."""
    return float(np.exp(step * np.round(np.log(value) / step)))


def _bell(values: NDArray | float) -> NDArray:
    return np.exp(-(values**2) / 2)
