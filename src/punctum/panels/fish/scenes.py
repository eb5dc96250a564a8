"""Keeping the larva, the pooled groups and other panels' template from covering each other."""

from collections.abc import Callable

import napari
from napari.layers import Image, Layer
from napari.utils.events import Event
from qtpy.QtCore import QObject

from punctum.panels.kit.layers import KEY
from punctum.panels.kit.scene import fit_view
from punctum.panels.kit.worker import Debounced
from punctum.panels.template_layers import OFF_SCENE, OWNER

LARVA, POOLED, TEMPLATE = "fish", "fish pooled", "template"
"""The owners of each scene's layers."""


class Scenes:
    """Showing any layer of one scene hides the other scenes, and brings back its own."""

    def __init__(
        self,
        parent: QObject,
        viewer: napari.Viewer,
        users_layers: Callable[[], list[Layer]],
        on_changed: Callable[[], object],
    ) -> None:
        """``users_layers`` gives those of the user's own layers that show the larva."""
        self._viewer, self._users_layers, self._on_changed = viewer, users_layers, on_changed
        self.current = LARVA
        self._switching = False
        self._check_soon = Debounced(parent, self._check)
        viewer.layers.events.connect(self._on_layer_event)

    def show(self, scene: str) -> None:
        """Turn to a scene."""
        before, self.current, self._switching = self.current, scene, True
        try:
            for layer in self._viewer.layers:
                own = self._scene_of(layer)
                if own == scene and layer.metadata.pop(OFF_SCENE, False):
                    layer.visible = True
                elif own not in (scene, None) and layer.visible:
                    layer.visible, layer.metadata[OFF_SCENE] = False, True
        finally:
            self._switching = False
        if scene != before:
            self._on_changed()

    def frame(self) -> None:
        """Fit the view to the scene's images."""
        images = [x for x in self._viewer.layers if isinstance(x, Image)]
        if shown := [layer for layer in images if self._scene_of(layer) == self.current]:
            fit_view(self._viewer, shown)

    def _scene_of(self, layer: Layer) -> str | None:
        owner = TEMPLATE if OWNER in layer.metadata else layer.metadata.get(KEY, "").split("/")[0]
        if owner in (LARVA, POOLED, TEMPLATE):
            return str(owner)
        return LARVA if layer in self._users_layers() else None

    def _on_layer_event(self, event: Event) -> None:
        if event.type in ("inserted", "visible") and not self._switching:
            layer = event.value if event.type == "inserted" else event.sources[0]
            if isinstance(layer, Layer) and self._scene_of(layer) not in (None, self.current):
                self._check_soon.request()

    def _check(self) -> None:
        """Called a moment later, since a hidden layer also shows for the instant of an update."""
        shown = (self._scene_of(layer) for layer in self._viewer.layers if layer.visible)
        if other := next((scene for scene in shown if scene not in (None, self.current)), None):
            self.show(other)
