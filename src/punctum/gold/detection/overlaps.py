"""One spot for each place, where the searches for several sizes found the same gold."""

import numpy as np
import pandas as pd

from .peaks import SAME_PLACE, close_pairs
from .reference import log_ratio

CONCENTRIC = 0.25  # in sizes
MAX_SPREAD = 1.3  # of one kind's sizes
# The weight of the parts' mean score, by their number. An oval particle is also a fair pair of
# smaller ones, and a large disc can be carved into a raft. A trio is seldom anything else.
PART_WEIGHTS = {2: 0.9, 3: 1.7, 4: 1.15}


def one_per_place(found: pd.DataFrame) -> pd.DataFrame:
    """Drop the worse of any two spots that overlap.

    A particle that is accepted as two sizes goes to the nearer. Small particles that make up a
    larger spot stand against it together.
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
    mean = np.bincount(large, rivals * score[small])[large] / np.maximum(parts, 1)
    together = mean * np.interp(parts, list(PART_WEIGHTS), list(PART_WEIGHTS.values()))
    small_loses = np.where(rivals & (parts > 1), together < score[large], small_loses)

    size = measured[pairs].max(axis=1, initial=0)  # rays that are too short measure too little
    same_particle = rivals & (parts == 1) & (distance < CONCENTRIC * size)
    misfits = np.abs(log_ratio(size, typical[[small, large]]))
    small_loses = np.where(same_particle, misfits[0] > misfits[1], small_loses)
    return found.drop(index=np.unique(np.where(small_loses, small, large)))
