"""Regions and lines that the user draws on a Shapes layer."""

from collections.abc import Callable, Sequence
from typing import Any

import napari
import numpy as np
from napari.layers import Image, Shapes
from napari.utils.events import Event
from numpy.typing import NDArray
from qtpy.QtCore import QObject

from punctum.panels.kit.layers import OwnLayers, align, ellipse_vertices, placement
from punctum.panels.kit.worker import Debounced
from punctum.store.specimen import Vertices, as_vertices


class DrawnShapes(QObject):
    """Shows polygons or paths, and calls ``on_edited`` with all of them after each edit."""

    def __init__(
        self,
        parent: QObject,
        layers: OwnLayers,
        name: str,
        shape_type: str,
        colour: str,
        on_edited: Callable[[tuple[Vertices, ...]], None],
    ) -> None:
        super().__init__(parent)
        self._layers, self._name, self._type, self._colour = layers, name, shape_type, colour
        self._on_edited = on_edited
        self._shown: Sequence[Vertices] = ()
        self._showing = False
        self._report = Debounced(self, self._report_edit)

    @property
    def layer(self) -> Shapes | None:
        """The layer, or None if it is not in the viewer."""
        return self._layers.get(self._name)

    def sync(self) -> None:
        """Report any edit that has not been reported yet."""
        self._report.flush()

    def finish(self) -> None:
        """Close a shape that is half drawn, and report it."""
        if (layer := self.layer) is not None and layer.mode.startswith("add_"):
            layer.mode = "pan_zoom"
        self.sync()

    def show(
        self,
        shapes: Sequence[Vertices],
        image: Image | None,
        width: float,
        always: bool = False,
        names: Sequence[str] = (),
    ) -> None:
        """Show shapes, under any ``names``. With none, a layer is made only if ``always``."""
        layer = self.layer
        if self._report.is_waiting:  # The user's newest edit is still to come in.
            return
        if layer is None and (always or len(shapes)):
            look = {"ndim": 2, "face_color": "transparent", "edge_color": self._colour}
            layer = self._layers.show(self._name, "shapes", [], look | placement(image))
            layer.events.data.connect(self._on_data)
            self._shown = ()
        if layer is None:
            return
        align(layer, image)
        if shapes != self._shown or always:
            self._showing = True
            layer.current_edge_width = width
            if shapes != self._shown:
                self._layers.show(
                    self._name,
                    "shapes",
                    [np.array(shape) for shape in shapes],
                    shape_type=self._type,
                )
            self._shown, self._showing = shapes, False
        if len(names) == len(layer.data) and list(layer.features.get("name", ())) != list(names):
            layer.features = {"name": list(names)}
            layer.text = {"string": "{name}", "color": self._colour, "anchor": "upper_left"}

    def start_drawing(self, viewer: napari.Viewer, mode: str) -> None:
        """Hand the user one of napari's drawing tools on the layer."""
        viewer.dims.ndisplay = 2
        if (layer := self.layer) is not None:
            viewer.layers.selection.active = layer
            layer.visible, layer.mode = True, mode

    def _on_data(self, event: Event) -> None:
        if not self._showing and event.action in ("added", "changed", "removed"):
            self._report.request()

    def _report_edit(self) -> None:
        if (layer := self.layer) is not None:
            shapes = zip(layer.data, layer.shape_type, strict=True)
            self._shown = edited = as_vertices(self._vertices(*shape) for shape in shapes)
            self._on_edited(edited)

    def _vertices(self, corners: NDArray[Any], shape_type: str) -> NDArray[np.float64]:
        vertices = np.array(corners, float)
        if shape_type == "ellipse":
            vertices = ellipse_vertices(vertices)
        outline_as_path = self._type == "path" and shape_type not in ("path", "line")
        return np.vstack([vertices, vertices[:1]]) if outline_as_path else vertices
