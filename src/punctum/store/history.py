"""Undo and redo for all hand work."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Generic

import pandas as pd

from punctum.store.record import fields_of
from punctum.store.specimen import S
from punctum.store.study import Study

MAX_STEPS = 200
WORDS = {
    "point_table": "points",
    "regions": "outlines",
    "edits": "outlines",
    "named_regions": "outlines",
    "pixel_size_nm": "pixel size",
}


class History(Generic[S]):
    """Edits of a study's specimens, and the way back through them.

    A detection is not an edit. Undoing past it would leave an image that seems to have been
    searched and found empty, so an earlier edit is instead taken back from how things now stand.
    """

    def __init__(self) -> None:
        self._done: deque[list[tuple[S, S]]] = deque(maxlen=MAX_STEPS)
        self._undone: deque[list[tuple[S, S]]] = deque()

    def edit(self, study: Study[S], changes: Mapping[str, Callable[[S], S]]) -> None:
        """Change specimens, by their ids, as one step."""
        if self._step(study, changes, self._done):
            self._undone.clear()

    def undo(self, study: Study[S]) -> str:
        """Take back the last step, and name what it changed, or nothing if there is none."""
        return self._reverse(study, self._done, self._undone)

    def redo(self, study: Study[S]) -> str:
        """Like `undo`, for making the last undone step again."""
        return self._reverse(study, self._undone, self._done)

    def _reverse(
        self, study: Study[S], steps: deque[list[tuple[S, S]]], log: deque[list[tuple[S, S]]]
    ) -> str:
        if not steps:
            return ""
        step = steps.pop()
        self._step(study, {old.id: partial(_taken_back, old, new) for old, new in step}, log)
        name = next(iter(_differences(*step[0])))
        return WORDS.get(name, name.replace("_", " "))

    def _step(
        self,
        study: Study[S],
        changes: Mapping[str, Callable[[S], S]],
        log: deque[list[tuple[S, S]]],
    ) -> bool:
        step: list[tuple[S, S]] = []

        def noting(change: Callable[[S], S], before: S) -> S:
            after = change(before)
            if after.point_table != before.point_table:
                before = before.in_memory()
            if after != before:
                step.append((before, after))
            return after

        try:
            study.edit_all({key: partial(noting, change) for key, change in changes.items()})
        finally:
            # An edit that could not be saved is in memory, and can be undone there.
            if step:
                log.append(step)
        return bool(step)


def _differences(before: S, after: S) -> dict[str, object]:
    """Return the earlier value of each field that an edit changed."""
    later = fields_of(after)
    return {
        name: old
        for name, old in fields_of(before).items()
        if old is not later[name] and old != later[name]
    }


def _taken_back(before: S, after: S, now: S) -> S:
    earlier = _differences(before, after)
    if "point_table" in earlier and now.point_table != after.point_table:
        del earlier["point_table"]
        now = now.with_points(_rows_taken_back(now.points, before.points, after.points))
    return replace(now, **earlier)  # type: ignore[arg-type]


def _rows_taken_back(now: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Put the rows that differ between ``before`` and ``after`` back as they were."""
    edited = pd.concat([before, after]).drop_duplicates(keep=False)["id"]
    kept = now[~now["id"].isin(edited[edited.isin(after["id"])])]
    restored = before[before["id"].isin(edited) & ~before["id"].isin(kept["id"])]
    return pd.concat([kept, restored]).sort_values("id", ignore_index=True)
