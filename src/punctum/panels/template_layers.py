"""The template fish in the viewer, with points, maps and outlines laid on it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike, NDArray

from punctum.fish.template import Template, default_template
from punctum.panels.kit.layers import OwnLayers, align, placement
from punctum.panels.kit.panel import Panel
from punctum.panels.kit.worker import Debounced
from punctum.spatial.points import as_yx

PICTURE = "Template"
# Entries of a layer's metadata: who laid it on the template, and whether another owner hid it.
OWNER, SET_ASIDE = "punctum_on_template", "punctum_set_aside"
OFF_SCENE = "punctum_off_scene"
"""Marks a layer that is hidden for as long as a larva or the pooled groups are on view."""
FOCUS_SIZE = 0.006
"""In body lengths."""


class TemplateLayers(OwnLayers):
    """One owner's layers in template pixels. They lie on the one picture that all owners share."""

    def __init__(self, viewer: Any, owner: str) -> None:
        super().__init__(viewer, owner)
        self._shared = OwnLayers(viewer, "template")

    @property
    def picture(self) -> Any:
        """The layer that shows the template, or None."""
        return self._shared.get(PICTURE)

    @property
    def template(self) -> Template:
        """The template that is shown, or else the built-in one."""
        return default_template() if self.picture is None else self.picture.metadata["template"]

    def show_template(self, template: Template, over: Any = None) -> None:
        """Show the template, laid ``over`` the layer that it was made from, if there is one."""
        was_unseen = self.picture is None or not self.picture.visible
        if self.picture is None or self.template is not template:
            first = {"rgb": True, "interpolation2d": "linear"}
            self._shared.show(
                PICTURE, "image", template.picture(), first, metadata={"template": template}
            )
        self.picture.visible = True
        for layer in (self.picture, *map(self.get, self.keys())):
            align(layer, over)
        if was_unseen:
            self.frame()

    def frame(self) -> None:
        """Fit the view to the template."""
        low, high = self.picture.extent.world
        camera = self._viewer.scene.camera
        camera.center = tuple((low + high) / 2)
        camera.zoom = 0.95 * float(np.min(np.array(self._viewer.canvas.size) / (high - low)))

    def show_on_template(
        self, key: str, kind: str, data: Any, first: dict[str, Any], **properties: Any
    ) -> Any:
        """Like ``show``, for data in template pixels."""
        self._viewer.dims.ndisplay = 2  # napari cannot update flat shapes in its 3D view.
        layer = self.show(key, kind, data, first | placement(self.picture), **properties)
        align(layer, self.picture)
        layer.metadata[OWNER] = self._owner
        if layer.metadata.pop(SET_ASIDE, False):
            layer.visible = True
        return layer

    def show_foci(self, key: str, foci: pd.DataFrame, groups: Sequence[str]) -> Any:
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

    def show_map(
        self, key: str, image: ArrayLike, colormap: Any, limits: tuple[float, float]
    ) -> Any:
        """Show an image of the template's shape."""
        first = {"colormap": colormap, "blending": "translucent"}
        layer = self.show_on_template(key, "image", np.asarray(image, np.float32), first)
        layer.contrast_limits_range = layer.contrast_limits = limits
        return layer

    def show_outlines(self, key: str, outlines: Sequence[NDArray[np.float64]], colour: str) -> Any:
        """Show lines through ``(y, x)`` points."""
        style = {"shape_type": "path", "edge_width": 1.2, "edge_color": colour}
        return self.show_on_template(
            key, "shapes", list(outlines), {"opacity": 1, "ndim": 2}, **style
        )

    def hide_others(self) -> None:
        """Hide what other owners have laid on the template, until they show it again."""
        for layer in self._viewer.layers:
            if layer.metadata.get(OWNER, self._owner) == self._owner:
                continue
            if layer.metadata.pop(OFF_SCENE, False) or layer.visible:
                layer.visible, layer.metadata[SET_ASIDE] = False, True


class InTurn:
    """Takes steps one at a time between the window's events, since each new layer takes a while."""

    def __init__(self, panel: Panel) -> None:
        self._steps: list[Callable[[], object]] = []
        self._later = Debounced(panel, panel.guarded(self._take_step))

    def start(self, *steps: Callable[[], object]) -> None:
        """Begin on these steps, in the place of any that are left."""
        self._steps = list(steps)
        self._later.request()

    def _take_step(self) -> None:
        if self._steps:
            self._later.request()
            self._steps.pop(0)()


def points_in(layer: Any, frame: Any) -> NDArray[np.float64]:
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
    palette = to_rgba_array([f"C{number}" for number in range(len(groups))])
    return np.asarray(palette[pd.Index(groups).get_indexer(names)])
