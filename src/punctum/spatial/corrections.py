"""The point table, which is the user's work, and the edits that can be made to it.

Each row has a stable ``id``, its place, the place where it was detected if it was, a ``source`` and
the detector's ``score``. Any other column is carried along. Near misses are ``detected`` rows whose
score is under the threshold. Every function returns a new table.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.spatial.points import Points, as_yx

SOURCES = ("detected", "confirmed", "added", "moved", "removed")
COLUMNS = ("id", "y", "x", "detected_y", "detected_x", "source", "score")
GENEROUS_SCORE, STRICT_SCORE = 0.25, 2.0
"""The least scores that count at the slider's two ends."""
SURE = 2.0
"""A score that is over this factor above or below the threshold leaves no doubt."""


def empty_table() -> pd.DataFrame:
    """Return a point table with no rows."""
    return from_marked(np.empty((0, 2)))


def from_marked(points: Points) -> pd.DataFrame:
    """Make a point table from points marked elsewhere, or from one that Punctum exported."""
    yx = as_yx(points)
    table = points.reset_index(drop=True) if isinstance(points, pd.DataFrame) else pd.DataFrame()
    table = table.assign(y=yx[:, 0], x=yx[:, 1])
    foreign = {
        "id": "id" in table and not (table["id"].dtype.kind in "iu" and table["id"].is_unique),
        "source": "source" in table and not table["source"].isin(SOURCES).all(),
        "score": "score" in table and table["score"].dtype.kind not in "fiu",
    }
    table = table.rename(columns={name: f"file_{name}" for name in foreign if foreign[name]})
    defaults = {"id": np.arange(1, len(yx) + 1), "source": "added"}
    table = table.assign(**{c: defaults.get(c, np.nan) for c in COLUMNS if c not in table})
    # With no score to judge it by, a point would never count.
    table["source"] = table["source"].mask(_untouched(table) & table["score"].isna(), "confirmed")
    types = {"id": "int64", "source": "str", "score": float, "detected_y": float}
    ordered = [*COLUMNS, *(name for name in table if name not in COLUMNS)]
    return table[ordered].astype(types | {"detected_x": float})


def score_threshold(sensitivity: float) -> float:
    """Return the least score that counts, for a sensitivity from -1 (strict) to 1 (generous)."""
    return float((GENEROUS_SCORE if sensitivity > 0 else STRICT_SCORE) ** abs(sensitivity))


def counted(table: pd.DataFrame, sensitivity: float = 0.0) -> pd.DataFrame:
    """Return the points that count: all but the removed ones and the near misses."""
    return table[(table["source"] != "removed") & ~_near_miss(table, sensitivity)]


def is_corrected(table: pd.DataFrame) -> bool:
    """Say whether the table holds any work that detection would not bring back."""
    return not _untouched(table).all()


def merge_detection(table: pd.DataFrame, candidates: pd.DataFrame, radius: float) -> pd.DataFrame:
    """Replace the untouched rows by a new detection (``y``, ``x``, ``score``, ...).

    A candidate within ``radius`` of the present or original place of a corrected row is skipped,
    unless it is an untouched point that the user saw there and left. Such points keep their ids.
    """
    corrected, untouched = table[~_untouched(table)], table[_untouched(table)]
    found = as_yx(candidates)
    originals = corrected[["detected_y", "detected_x"]].dropna().to_numpy(float)
    to_corrected, _ = scipy.spatial.KDTree(np.vstack([as_yx(corrected), originals])).query(found)
    to_earlier, earlier = scipy.spatial.KDTree(as_yx(untouched)).query(found)
    seen = (to_earlier <= radius / 2) & (to_earlier <= to_corrected)
    seen &= ~pd.Series(np.where(seen, earlier, -1)).duplicated().to_numpy()
    fresh = ~seen & (to_corrected > radius)

    ids = np.zeros(len(found), np.int64)
    ids[seen] = untouched["id"].to_numpy()[earlier[seen]]
    ids[fresh] = _new_ids(table, int(fresh.sum()))
    rows = candidates.assign(
        id=ids, detected_y=found[:, 0], detected_x=found[:, 1], source="detected"
    )
    return _append(corrected, rows[seen | fresh]).sort_values("id", ignore_index=True)


def add(table: pd.DataFrame, points: Points) -> pd.DataFrame:
    """Add points, with any other columns that they have."""
    yx = as_yx(points)
    rows = points if isinstance(points, pd.DataFrame) else pd.DataFrame(yx, columns=["y", "x"])
    return _append(table, rows.assign(id=_new_ids(table, len(rows)), source="added"))


def move(table: pd.DataFrame, ids: ArrayLike, yx: Points) -> pd.DataFrame:
    """Move points. The detector's score no longer describes them."""
    rows, table = _rows(table, ids), table.copy()
    table.loc[rows, ["y", "x"]] = as_yx(yx)
    table.loc[rows, "score"] = np.nan
    table.loc[rows, "source"] = np.where(table.loc[rows, "source"] == "added", "added", "moved")
    return table


def remove(table: pd.DataFrame, ids: ArrayLike) -> pd.DataFrame:
    """Mark points as removed. Their rows stay, so that detection does not bring them back."""
    return table.assign(source=table["source"].mask(table["id"].isin(np.ravel(ids)), "removed"))


def confirm(
    table: pd.DataFrame, ids: ArrayLike, values: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Accept points, and set any columns in ``values`` (one value, or one per id)."""
    rows, table = _rows(table, ids), table.copy()
    table.loc[rows[_untouched(table).loc[rows]], "source"] = "confirmed"
    for name, value in (values or {}).items():
        column = table[name].astype(object) if name in table else pd.Series(None, table.index)
        column = column.astype(object)
        column.loc[rows] = value
        table[name] = column.infer_objects()
    return table


def drop_covered_near_misses(
    table: pd.DataFrame, yx: Points, radius: float, sensitivity: float
) -> pd.DataFrame:
    """Drop near misses under points that the user placed, lest the slider count them twice."""
    distance, _ = scipy.spatial.KDTree(as_yx(yx)).query(as_yx(table))
    return table[~(_near_miss(table, sensitivity) & (distance <= radius))].reset_index(drop=True)


def by_doubt(table: pd.DataFrame, sensitivity: float = 0.0) -> pd.DataFrame:
    """Return the unreviewed detections and near misses, those nearest the threshold first."""
    unreviewed = table[_untouched(table)]
    margin = np.abs(np.log(unreviewed["score"].to_numpy() / score_threshold(sensitivity)))
    return unreviewed.iloc[np.argsort(margin, kind="stable")]


def doubtful(table: pd.DataFrame, sensitivity: float = 0.0) -> pd.DataFrame:
    """Like `by_doubt`, without the spots that are surely particles or surely not."""
    queue = by_doubt(table, sensitivity)
    return queue[(queue["score"] / score_threshold(sensitivity)).between(1 / SURE, SURE)]


def _untouched(table: pd.DataFrame) -> pd.Series:
    return table["source"] == "detected"


def _near_miss(table: pd.DataFrame, sensitivity: float) -> pd.Series:
    return _untouched(table) & (table["score"] < score_threshold(sensitivity))


def _rows(table: pd.DataFrame, ids: ArrayLike) -> pd.Index:
    positions = pd.Index(table["id"]).get_indexer(np.ravel(ids))
    if (positions < 0).any():
        raise InputError(f"No point has the id {np.ravel(ids)[positions < 0][0]}.")
    return table.index[positions]


def _new_ids(table: pd.DataFrame, count: int) -> NDArray[np.int64]:
    return np.arange(count, dtype=np.int64) + table["id"].to_numpy().max(initial=0) + 1


def _append(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, rows], ignore_index=True).astype(
        {"y": float, "x": float, "source": "str"}
    )
