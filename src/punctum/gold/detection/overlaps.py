"""One spot for each place, where the searches for several sizes found the same gold."""

import numpy as np
import pandas as pd

from .peaks import SAME_PLACE, close_pairs
from .reference import log_ratio

CONCENTRIC = 0.25  # in sizes
MAX_SPREAD = 1.3  # of one kind's sizes
PART_WEIGHT = 0.45  # under a half, because an oval particle is also a fair pair of smaller ones


def one_per_place(found: pd.DataFrame) -> pd.DataFrame:
    """Drop the worse of any two spots that overlap.

    A particle that is accepted as two sizes goes to the nearer. Small particles that make up a
    larger spot stand against it together, and three or more always win.
    """
    yx = found[["y", "x"]].to_numpy()
    score, measured, typical = found[["score", "measured_px", "typical_px"]].to_numpy().T
    reach = SAME_PLACE * np.minimum(measured, MAX_SPREAD * typical)
    pairs = close_pairs(yx, reach.max(initial=0))
    distance = np.hypot(*(yx[pairs[:, 0]] - yx[pairs[:, 1]]).T)
    overlap = distance < reach[pairs].max(axis=1, initial=0)
    pairs, distance = pairs[overlap], distance[overlap]
    small, large = np.take_along_axis(pairs, typical[pairs].argsort(axis=1, kind="stable"), 1).T
    small_loses = score[small] < score[large]

    rivals = (typical[small] < typical[large]) & (np.minimum(score[small], score[large]) >= 1)
    parts = np.bincount(large, rivals)[large]
    together = PART_WEIGHT * np.bincount(large, rivals * score[small])[large]
    small_loses = np.where(
        rivals & (parts > 1), (parts == 2) & (together < score[large]), small_loses
    )

    size = measured[pairs].max(axis=1, initial=0)  # rays that are too short measure too little
    same_particle = rivals & (parts == 1) & (distance < CONCENTRIC * size)
    misfits = np.abs(log_ratio(size, typical[[small, large]]))
    small_loses = np.where(same_particle, misfits[0] > misfits[1], small_loses)
    return found.drop(index=np.unique(np.where(small_loses, small, large)))
