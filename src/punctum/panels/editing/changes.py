"""What the user did to a Points layer, found by comparing it with what we last showed.

napari announces neither a paste nor an edit in its features table, and it copies a selected
point's id to a new one. So neither its events nor its ids can be trusted alone.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Changes:
    """``moved`` has ``y`` and ``x`` by id. ``edited`` has the new values by column and id."""

    added: NDArray[np.float64]
    removed: NDArray[np.int64]
    moved: pd.DataFrame
    edited: dict[str, pd.Series]

    def __bool__(self) -> bool:
        return bool(len(self.added) or len(self.removed) or len(self.moved) or self.edited)


def find_changes(
    shown_yx: NDArray[np.float64],
    shown: pd.DataFrame,
    yx: NDArray[np.float64],
    features: pd.DataFrame,
) -> Changes:
    """Compare a layer's places and features with the ones that it was given."""
    shown_ids = shown["id"].to_numpy()
    ids = np.full(len(yx), np.nan)
    if "id" in features:
        ids = pd.to_numeric(features["id"], errors="coerce").to_numpy(float)
    origin = _origins(np.column_stack([shown_yx, shown_ids]), np.column_stack([yx, ids]))

    rows = np.flatnonzero(origin >= 0)
    kept_ids = shown_ids[origin[rows]]
    moved = (yx[rows] != shown_yx[origin[rows]]).any(axis=1)
    # Where the id differs, napari has shifted the features against the points: they are no edit.
    own = rows[ids[rows] == kept_ids]
    edited = {}
    for name in features.columns.drop("id", errors="ignore"):
        new = features[name].to_numpy()[own]
        old = shown[name].to_numpy()[origin[own]] if name in shown else np.full(len(own), np.nan)
        if (differs := (new != old) & ~(pd.isna(new) & pd.isna(old))).any():
            edited[name] = pd.Series(new[differs], shown_ids[origin[own]][differs])
    return Changes(
        added=yx[origin < 0],
        removed=np.setdiff1d(shown_ids, kept_ids),
        moved=pd.DataFrame(yx[rows[moved]], kept_ids[moved], ["y", "x"]),
        edited=edited,
    )


def _origins(before: NDArray[np.float64], after: NDArray[np.float64]) -> NDArray[np.intp]:
    """Pair rows of (y, x, id) one to one: by all three, then by place, then by id. -1 is new."""
    origin = np.full(len(after), -1)
    for columns in (slice(0, 3), slice(0, 2), slice(2, 3)):
        free = defaultdict(list)
        unpaired = np.setdiff1d(np.arange(len(before)), origin)[::-1]
        for row, key in zip(unpaired, before[unpaired, columns].tolist(), strict=True):
            free[tuple(key)].append(row)
        pending = np.flatnonzero(origin < 0)
        for row, key in zip(pending, after[pending, columns].tolist(), strict=True):
            if rows := free.get(tuple(key)):
                origin[row] = rows.pop()
    return origin
