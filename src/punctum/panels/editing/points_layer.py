"""The Points layer that shows a point table, and reports what the user does to it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from napari.layers import Image, Points
from napari.utils.colormaps.standardize_color import transform_color
from napari.utils.events import Event
from numpy.typing import NDArray
from qtpy.QtCore import QObject, QTimer

from punctum.panels.editing.changes import Changes, find_changes
from punctum.panels.kit.layers import OwnLayers, align, placement, updating
from punctum.panels.kit.widgets import is_mouse_down
from punctum.panels.kit.worker import Debounced

WATCH_MS = 300
SYMBOLS = {"detected": "disc", "confirmed": "disc", "added": "square", "moved": "diamond"}
CORRECTED_FILL, CLEAR = (1.0, 1.0, 1.0, 0.25), (0.0, 0.0, 0.0, 0.0)
MARKER_PIXELS = (4, 10_000)


class PointsLayer(QObject):
    """``on_changes(changes, clicked)`` is called once for each edit, however it was made."""

    def __init__(
        self,
        parent: QObject,
        layers: OwnLayers,
        name: str,
        on_changes: Callable[[Changes, bool], None],
    ) -> None:
        super().__init__(parent)
        self._layers, self._name, self._on_changes = layers, name, on_changes
        self._layer: Points | None = None
        self._yx, self._features = np.empty((0, 2)), pd.DataFrame({"id": []})
        self._showing = self._clicked = self._changing = False
        self._sync_soon = Debounced(self, self.sync)
        # Edits in napari's features table send no event, so the layer is also watched.
        self._watch = QTimer(self, interval=WATCH_MS)
        self._watch.timeout.connect(self.sync)

    @property
    def layer(self) -> Points | None:
        """The layer, or None if it is not in the viewer."""
        return self._layers.get("points")

    @property
    def dragging(self) -> bool:
        """Whether points are being dragged, and must not be disturbed."""
        return self._changing and is_mouse_down()

    def selected_ids(self) -> NDArray[np.int64]:
        """Return the ids of the selected points."""
        self.sync()
        rows = [] if self.layer is None else sorted(self.layer.selected_data)
        return np.asarray(self._features["id"].to_numpy()[rows])

    def sync(self) -> None:
        """Report any edit that has not been reported yet."""
        layer = self._layer
        if layer is None or self._showing or self.dragging:
            return
        yx, features = np.array(layer.data, float), layer.features
        clicked, self._clicked = self._clicked, False
        if not (np.array_equal(yx, self._yx) and features.equals(self._features)):
            changes = find_changes(self._yx, self._features, yx, features)
            if changes:
                self._yx, self._features = yx, features.copy()
                self._on_changes(changes, clicked)
            else:
                self._restore()
        if self.layer is None:
            # A deleted layer that is still held can crash napari when the next one is drawn.
            self._layer = None
            self._watch.stop()

    def show(
        self,
        yx: NDArray[np.float64],
        features: pd.DataFrame,
        sizes: NDArray[np.float64],
        colours: list[str],
        image: Image | None,
    ) -> None:
        """Show points, in place. The caller has called ``sync``."""
        self._showing = True
        try:
            layer = self._ensure_layer(image)
            with updating(layer):
                self._fill(layer, yx, features.reset_index(drop=True))
                if len(yx):
                    _style(layer, features["source"], sizes, colours)
        finally:
            self._showing = False

    def _fill(self, layer: Points, yx: NDArray[np.float64], features: pd.DataFrame) -> None:
        """Set what differs. The points that are still in their place stay selected."""
        selected = {tuple(place) for place in layer.data[list(layer.selected_data)]}
        if not np.array_equal(layer.data, yx):
            layer.selected_data = set()
            layer.data = yx.copy()
        if not features.equals(layer.features):
            layer.features = features.copy()
        if selected and not layer.selected_data:
            layer.selected_data = {row for row, place in enumerate(yx) if tuple(place) in selected}
        self._yx, self._features = yx.copy(), layer.features.copy()

    def _restore(self) -> None:
        """Take back a change that means nothing, such as a typed id."""
        assert self._layer is not None
        self._showing = True
        self._layer.data, self._layer.features = self._yx.copy(), self._features.copy()
        self._showing = False

    def _ensure_layer(self, image: Image | None) -> Points:
        if self.layer is None:
            self._layer = None
            look = {
                "name": self._name,
                "face_color": "transparent",
                "border_width": 0.1,
                "canvas_size_limits": MARKER_PIXELS,
            }
            self._layer = self._layers.show(
                "points", "points", np.empty((0, 2)), look | placement(image)
            )
            self._layers.activate(self._layer)
            self._layer.events.data.connect(self._on_data)
            self._layer.events.set_data.connect(self._on_redrawn)
        self._layer = self.layer
        self._watch.start()
        align(self._layer, image)
        return self._layer

    def _on_data(self, event: Event) -> None:
        if not self._showing:
            self._changing = event.action == "changing"
            self._clicked |= event.action == "added" and len(event.data_indices) == 1
            self._sync_soon.request()

    def _on_redrawn(self, _: object) -> None:
        if not self._showing:
            self._sync_soon.request()


def _style(
    layer: Points, sources: pd.Series, sizes: NDArray[np.float64], colours: list[str]
) -> None:
    names, which = np.unique(colours, return_inverse=True)
    wanted = {
        "size": sizes,
        "border_color": transform_color(list(names))[which],
        "face_color": np.where((sources == "detected").to_numpy()[:, None], CLEAR, CORRECTED_FILL),
    }
    for name, values in wanted.items():
        if not np.allclose(getattr(layer, name), values):
            setattr(layer, name, values)
    symbols = sources.map(SYMBOLS).tolist()
    if list(map(str, layer.symbol)) != symbols:
        layer.symbol = symbols
