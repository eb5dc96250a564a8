"""What the user did to a Points layer, found by comparing it with what we last showed.

napari announces neither a paste nor an edit in its features table, and it copies a selected
point's id to a new one. So neither its events nor its ids can be trusted alone.
"""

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
    features = features.reset_index(drop=True)
    ids = pd.to_numeric(features.reindex(columns=["id"])["id"], errors="coerce").to_numpy(float)
    before = pd.DataFrame({"y": shown_yx[:, 0], "x": shown_yx[:, 1], "id": shown["id"] * 1.0})
    after = pd.DataFrame({"y": yx[:, 0], "x": yx[:, 1], "id": ids})
    origin = np.full(len(after), -1)
    for keys in (["y", "x", "id"], ["y", "x"], ["id"]):
        pairs = _numbered(before.drop(origin[origin >= 0]), keys).merge(
            _numbered(after[origin < 0], keys), on=[*keys, "repeat"]
        )
        origin[pairs["row_y"]] = pairs["row_x"]

    rows = np.flatnonzero(origin >= 0)
    kept_ids = shown["id"].to_numpy()[origin[rows]]
    moved = (yx[rows] != shown_yx[origin[rows]]).any(axis=1)
    # Where the id differs, napari has shifted the features against the points: they are no edit.
    own = rows[ids[rows] == kept_ids]
    old = shown.iloc[origin[own]].set_index("id")
    return Changes(
        added=yx[origin < 0],
        removed=np.setdiff1d(shown["id"], kept_ids),
        moved=pd.DataFrame(yx[rows[moved]], kept_ids[moved], ["y", "x"]),
        edited=_edited(old, features.iloc[own].set_axis(old.index)),
    )


def _numbered(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Number rows with equal keys, so that each is paired once."""
    return table[keys].assign(repeat=table.groupby(keys).cumcount(), row=table.index)


def _edited(old: pd.DataFrame, new: pd.DataFrame) -> dict[str, pd.Series]:
    edited = {}
    for name, values in new.drop(columns="id", errors="ignore").items():
        was = old.reindex(columns=[name])[name]
        differs = (values.astype(object) != was.astype(object)) & (values.notna() | was.notna())
        if differs.any():
            edited[name] = values[differs]
    return edited
