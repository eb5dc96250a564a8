"""The template fish in the viewer, with points, maps and outlines laid on it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from napari.layers import Image, Layer, Points
from napari.utils.events import Event
from numpy.typing import ArrayLike, NDArray

from punctum.fish.template import Template, default_template
from punctum.panels.kit.layers import FIGURE, InFigure, OwnLayers, align, placement
from punctum.panels.kit.panel import Panel
from punctum.panels.kit.scene import expect_image
from punctum.panels.kit.worker import Debounced
from punctum.spatial.points import as_yx
from punctum.study.style import colour

PICTURE = "Template"
# Entries of a layer's metadata: who laid it on the template, and whether another owner hid it.
OWNER, SET_ASIDE = "punctum_on_template", "punctum_set_aside"
OFF_SCENE = "punctum_off_scene"
"""Marks a layer that is hidden for as long as a larva or the pooled groups are on view."""
FOCUS_SIZE = 0.006
"""In body lengths."""


class TemplateLayers(OwnLayers):
    """One panel's layers in template pixels. They lie on the one picture that all owners share."""

    def __init__(self, panel: Panel, owner: str) -> None:
        super().__init__(panel.viewer, owner)
        self._panel = panel
        self._shared = OwnLayers(panel.viewer, "template")
        self._on_edit: dict[Points, Callable[[Event], None]] = {}
        self._steps: list[Callable[[], object]] = []
        self._next_step = Debounced(panel, panel.guarded(self._take_step))

    @property
    def picture(self) -> Image | None:
        """The layer that shows the template, or None."""
        return self._shared.get(PICTURE)

    @property
    def template(self) -> Template:
        """The template that is shown, or else the built-in one."""
        return default_template() if self.picture is None else self.picture.metadata["template"]

    def show_template(self, template: Template, over: Layer | None = None) -> None:
        """Show the template, laid ``over`` the layer that it was made from, if there is one."""
        picture = self.picture
        if over is None or picture is None:
            expect_image(self._viewer, None)
        was_unseen = picture is None or not picture.visible
        if picture is None or self.template is not template:
            first = {"rgb": True, "interpolation2d": "linear"}
            key = {tint: name.capitalize() for tint, name in template.tints().items()}
            about = {"template": template, FIGURE: InFigure(key)}
            picture = self._shared.show(PICTURE, "image", template.picture(), first, metadata=about)
        picture.visible = True
        for layer in (picture, *map(self.get, self.keys())):
            align(layer, over)
        if was_unseen:
            self._fit_view(picture)

    def show_on_template(
        self, key: str, kind: str, data: ArrayLike, first: dict[str, Any], **properties: Any
    ) -> Layer:
        """Like ``show``, for data in template pixels."""
        self._viewer.dims.ndisplay = 2  # napari cannot update flat shapes in its 3D view.
        layer = self.show(key, kind, data, first | placement(self.picture), **properties)
        align(layer, self.picture)
        layer.metadata[OWNER] = self._owner
        if layer.metadata.pop(SET_ASIDE, False):
            layer.visible = True
        return layer

    def show_editable(
        self,
        key: str,
        yx: ArrayLike,
        first: dict[str, Any],
        on_edit: Callable[[Event], None],
        **properties: Any,
    ) -> Points:
        """Show points, and call ``on_edit`` whenever the user adds, moves or removes some."""
        self._on_edit.pop(self.get(key), None)  # Showing them is no edit.
        layer = self.show_on_template(key, "points", yx, first, **properties)
        self._on_edit[layer] = on_edit
        self._panel.relay(layer.events.data, self._on_points_changed)
        return layer

    def show_foci(self, key: str, foci: pd.DataFrame, groups: Sequence[str]) -> Points:
        """Show foci in their groups' colours, which are those of the plots."""
        return self.show_on_template(
            key,
            "points",
            as_yx(foci),
            {"border_width": 0, "opacity": 0.8},
            features=foci.drop(columns=["y", "x"]).reset_index(drop=True),
            face_color=group_colours(foci["group"], groups),
            size=FOCUS_SIZE * self.template.length,
        )

    def hide_others(self) -> None:
        """Hide what other owners have laid on the template, until they show it again."""
        for layer in self._viewer.layers:
            if layer.metadata.get(OWNER, self._owner) == self._owner:
                continue
            if layer.metadata.pop(OFF_SCENE, False) or layer.visible:
                layer.visible, layer.metadata[SET_ASIDE] = False, True

    def in_turn(self, *steps: Callable[[], object]) -> None:
        """Take these steps between the window's events, since each new layer takes a while."""
        self._steps = list(steps)
        self._next_step.request()

    def _take_step(self) -> None:
        if self._steps:
            self._next_step.request()
            self._steps.pop(0)()

    def _on_points_changed(self, event: Event) -> None:
        if event.source in self._on_edit and event.action in ("added", "changed", "removed"):
            self._on_edit[event.source](event)

    def _fit_view(self, picture: Image) -> None:
        low, high = picture.extent.world
        camera = self._viewer.scene.camera
        camera.center = tuple((low + high) / 2)
        camera.zoom = 0.95 * float(np.min(np.array(self._viewer.canvas.size) / (high - low)))


def points_in(layer: Points, frame: Layer | None) -> NDArray[np.float64]:
    """Return a Points layer's places in the pixels of ``frame``, a layer or None, as they show."""
    data = np.asarray(layer.data, float)
    origin, *axes = (layer.data_to_world(corner) for corner in np.eye(3, 2, -1))
    if frame is not None:
        origin, *axes = (frame.world_to_data(corner) for corner in (origin, *axes))
    return np.asarray(origin + data @ (np.array(axes) - origin))


def group_colours(names: pd.Series, groups: Sequence[str]) -> NDArray[np.float64] | str:
    """Return the RGBA colour of each name's group."""
    if len(names) == 0:
        return "white"  # napari refuses an empty list of colours.
    palette = to_rgba_array([colour(number) for number in range(len(groups))])
    return np.asarray(palette[pd.Index(groups).get_indexer(names)])
