"""The encounter gain: how much more often receptors meet than if they were spread evenly."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError


def encounter_gain(alpha: float, area_share: float) -> float:
    """Return how much more often receptors meet with domains than if they were spread evenly.

    Parameters
    ----------
    alpha
        The density inside domains over that outside. An infinite alpha puts every receptor in a
        domain.
    area_share
        The share of the membrane that domains cover, between 0 and 1.

    Returns
    -------
    float
        The mean squared density over the squared mean density, which is at least 1.
    """
    if not (alpha > 0 and 0 < area_share < 1):
        raise InputError(
            "Alpha must be above 0 and the domains' share of the area between 0 and 1, "
            f"not {alpha} and {area_share}."
        )
    outside = 1 - area_share
    free = 0.0 if math.isinf(alpha) else outside / (area_share * alpha + outside)
    return float(sector_gain([1 - free, free], [area_share, outside]))


def sector_gain(receptor_shares: ArrayLike, area_shares: ArrayLike) -> NDArray[np.float64]:
    """Return the mean squared density over the squared mean. The first axis holds the sectors."""
    return np.maximum((np.square(receptor_shares) / area_shares).sum(axis=0), 1)
