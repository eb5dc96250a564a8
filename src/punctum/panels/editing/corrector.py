"""The corrections that a user can make, from the layer, the keys or the panel's buttons."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from qtpy.QtCore import QObject

from punctum.base.errors import InputError
from punctum.base.units import bare_column
from punctum.panels.editing.changes import Changes
from punctum.panels.editing.points_layer import PointsLayer
from punctum.panels.editing.view import ImageView
from punctum.panels.kit.worker import Debounced
from punctum.spatial import corrections
from punctum.spatial.points import as_yx

NOT_TYPED = ("id", "source", "score", "detected_y", "detected_x")


class Corrector(QObject):
    """Turns the user's actions into edits of the point table on view."""

    def __init__(self, editor: ImageView[Any]) -> None:
        super().__init__(editor)
        self._editor = editor
        self.snap = True
        self._doubtful: int | None = None
        self._last_class = ""
        self._passed: set[int] = set()
        self._computed: set[str] = set()
        self.points = PointsLayer(self, editor.layers, editor.points_name, self._on_changes)
        self.show_soon = Debounced(self, self.show, delay_ms=100)

    @property
    def _sensitivity(self) -> float:
        return float(getattr(self._editor.settings, "sensitivity", 0))

    def show(self) -> None:
        """Show the points that count."""
        if self._editor.opened is None:
            return
        if self.points.dragging:
            self.show_soon.request()
            return
        self.points.sync()
        shown = self._counted(self._editor.specimen.points)
        features, sizes, colours = self._editor.looks(shown)
        size = self._editor.specimen.pixel_size_nm
        self._computed = {bare_column(n, size)[0] for n in features} - {
            *shown,
            self._editor.class_column,
        }
        features["note"] = shown.get("note", pd.Series("", shown.index)).fillna("").astype(str)
        self.points.show(as_yx(shown), features, sizes, colours, self._editor.current.layer)

    def use_tool(self, mode: str) -> None:
        """Hand the user one of napari's tools on the points, bringing back a deleted layer."""
        self._editor.finish_drawing()
        self._editor.restore_images()
        self.show()
        viewer, layer = self._editor.viewer, self.points.layer
        assert layer is not None
        viewer.dims.ndisplay = 2
        viewer.layers.selection.active = layer
        layer.visible, layer.mode = True, mode

    def delete_selected(self) -> None:
        """Remove the selected points."""
        ids = self._selected()
        self._editor.edit_points(lambda table: corrections.remove(table, ids))

    def reclassify(self, name: str | None = None) -> None:
        """Give the selected points a class or, with none named, the class after theirs."""
        ids, classes = self._selected(), self._editor.classes()
        if name is None:
            if len(names := list(classes)) < 2:
                raise InputError("There is only one class. Give several diameters to have more.")
            points = self._editor.specimen.points
            present = self._editor.class_of(points[points["id"] == ids[0]])
            name = names[(names.index(present) + 1) % len(names) if present in names else 0]
        self._last_class, cells = name, classes[name]
        self._editor.edit_points(lambda table: corrections.confirm(table, ids, cells))

    def next_doubtful(self) -> None:
        """Centre the view on the least certain detection or near miss that was not yet seen."""
        self.points.sync()
        sensitivity = self._sensitivity
        queue = corrections.doubtful(self._editor.specimen.points, sensitivity)
        queue = queue[self._editor.in_region(queue) & ~queue["id"].isin(self._passed)]
        if queue.empty:
            self.forget_review()
            self._editor.said.emit("No doubtful point is left: the rest are sure.")
            return
        point = queue.iloc[0]
        self._doubtful = int(point["id"])
        self._passed.add(self._doubtful)
        self.use_tool("pan_zoom" if self.points.layer is None else self.points.layer.mode)
        self._editor.point_out(as_yx(queue)[0])
        self._editor.hide_overlays()
        counts = point["score"] >= corrections.score_threshold(sensitivity)
        self._editor.said.emit(
            f"{'Counted' if counts else 'A near miss, not counted'} (score {point['score']:.2f}). "
            f"Y accepts it, X rejects it, N moves on. {len(queue) - 1:,} left after this one."
        )

    def accept(self) -> None:
        """Count the doubtful point, and go to the next."""
        self._decide(corrections.confirm)

    def reject(self) -> None:
        """Rule out the doubtful point, and go to the next."""
        self._decide(corrections.remove)

    def forget_review(self) -> None:
        """Start the review of doubtful points afresh."""
        self._doubtful = None
        self._passed.clear()
        self._editor.show_overlays()
        self._editor.stop_pointing()

    def _decide(self, verdict: Callable[[pd.DataFrame, list[int]], pd.DataFrame]) -> None:
        self.points.sync()
        if (doubtful := self._doubtful) is None:
            raise InputError("Press Next doubtful (N) first.")
        self._editor.edit_points(lambda table: verdict(table, [doubtful]))
        self.next_doubtful()

    def _selected(self) -> NDArray[np.int64]:
        ids = self.points.selected_ids()
        if not len(ids):
            raise InputError("Select some points first: press Select, then click or drag a box.")
        return ids

    def _counted(self, table: pd.DataFrame) -> pd.DataFrame:
        return corrections.counted(table, self._sensitivity)

    def _on_changes(self, changes: Changes, clicked: bool) -> None:
        editor = self._editor
        editor.safely(lambda: editor.edit_points(lambda t: self._apply(t, changes, clicked)))
        editor.redraw_soon.request()  # Even after a failure, so that the layer matches the table.

    def _apply(self, table: pd.DataFrame, changes: Changes, clicked: bool) -> pd.DataFrame:
        editor = self._editor
        table = corrections.remove(table, changes.removed)
        for name, values in changes.edited.items():
            table = self._typed(table, name, values)
        moved = pd.DataFrame([editor.measure(yx, snap=False) for yx in as_yx(changes.moved)])
        if len(moved):
            measures = moved.drop(columns=["y", "x", editor.class_column], errors="ignore")
            table = corrections.move(table, changes.moved.index, changes.moved)
            table = corrections.confirm(
                table, changes.moved.index, {n: v.to_numpy() for n, v in measures.items()}
            )
        rows = (self._placed(table, yx, clicked) for yx in changes.added)
        added = pd.DataFrame([self._classified(row) for row in rows if row])
        if len(added):
            table = corrections.add(table, added)
        placed = pd.concat([moved, added]).reindex(columns=["y", "x"])
        return corrections.drop_covered_near_misses(
            table, placed, editor.radius(), self._sensitivity
        )

    def _classified(self, row: dict[str, Any]) -> dict[str, Any]:
        """Give a new point whose class the image does not tell the one that was last chosen."""
        if self._editor.has_class(row) or len(classes := self._editor.classes()) < 2:
            return row
        name = self._last_class if self._last_class in classes else next(iter(classes))
        self._editor.said.emit(
            f"The new point counts as {name}. To change that, select it and press C."
        )
        return row | classes[name]

    def _placed(
        self, table: pd.DataFrame, yx: NDArray[np.float64], clicked: bool
    ) -> dict[str, Any]:
        """Snap a new point to its spot. A click on a marked spot gives no second point."""
        if not (clicked and self.snap):
            return self._editor.measure(yx, snap=False)
        marked, radius = as_yx(self._counted(table)), self._editor.radius()
        if np.hypot(*(marked - yx).T).min(initial=np.inf) <= radius:
            self._editor.said.emit(
                "That spot is already marked. Turn Snap off to add a point there."
            )
            return {}
        row = self._editor.measure(yx, snap=True)
        taken = np.hypot(*(marked - (row["y"], row["x"])).T).min(initial=np.inf) <= radius
        return self._editor.measure(yx, snap=False) if taken else row

    def _typed(self, table: pd.DataFrame, name: str, values: pd.Series) -> pd.DataFrame:
        """Apply an edit in napari's features table."""
        ids = values.index
        column, factor = bare_column(name, self._editor.specimen.pixel_size_nm)
        table = corrections.confirm(table, ids)
        if column == "source":
            return corrections.remove(table, ids[values == "removed"])
        if column in NOT_TYPED or column in self._computed:
            self._editor.said.emit(
                f"{name} is worked out by Punctum, so the typed value was not kept."
            )
            return table
        if column in ("y", "x"):
            places = table.set_index("id").loc[ids, ["y", "x"]].assign(**{column: values / factor})
            return corrections.move(table, ids, places)
        typed = values if factor == 1 else values / factor
        return corrections.confirm(table, ids, {column: typed.to_numpy()})
