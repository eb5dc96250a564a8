"""An editor's images as layers, and what each kind says about its points."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from napari.layers import Layer
from napari.utils.events import Event
from numpy.typing import NDArray
from qtpy.QtCore import Signal

from punctum.panels.editing.choice import is_users_image
from punctum.panels.editing.editor import Editor, OpenImage
from punctum.panels.kit.keys import binding
from punctum.panels.kit.layers import (
    AID,
    KEY,
    MEASURED,
    OwnLayers,
    align,
    centre_view,
    is_own,
    keeping_selection,
    placement,
)
from punctum.panels.kit.scene import calibrate_scene, expect_image
from punctum.panels.kit.worker import Debounced
from punctum.panels.workspace import Workspace
from punctum.store.links import IMAGE
from punctum.store.specimen import S
from punctum.study.kind import Kind
from punctum.study.overlay import display_range

PLACEMENT_EVENTS = ("scale", "translate", "rotate", "shear", "affine", "units")
FRAME_PER_DIAMETER = 150
"""Sizes the markers of points whose size is unknown."""
POINT_COLOUR = "#00e5ff"
REVIEW_SPAN_RADII = 36
TAKE_UP_MS = 20
"""Lets a panel turn to a new image first, which keeps our layers and the user's looks on them."""

Keys = dict[str, Callable[[], object]]


class ImageView(Editor[S]):
    """What is written here suits plain points on one image. Each kind adds its own."""

    point_noun: ClassVar[str] = "point"
    points_name: ClassVar[str] = "Points"
    class_column: ClassVar[str] = "class"
    image_looks: ClassVar[dict[str, dict[str, Any]]] = {IMAGE: {}}
    """How to show the image of each role. Our layers lie on the first that a specimen has."""
    overlay_order: ClassVar[tuple[str, ...]] = ()
    """The keys of the layers between the images and the points, lowest first."""
    covering_layers: ClassVar[tuple[str, ...]] = ()
    """The keys of the layers that are hidden while spots are judged or outlines drawn."""

    step_asked = Signal(int)
    mark_asked = Signal(str)
    """These two are the keys that move through a study, for its panel to act on."""

    def __init__(self, workspace: Workspace, kind: Kind[S]) -> None:
        super().__init__(workspace, kind)
        self.layers = OwnLayers(self.viewer, kind.name)
        self.overlays_hidden = False
        self._hidden: set[str] = set()
        self.redraw_soon = Debounced(self, lambda: self.safely(self.redraw))
        self.changed.connect(self.redraw_soon.request)
        self.changed.connect(self._calibrate)
        self._covered: OpenImage[S] | None = None
        self._calibrated: list[Layer] = []
        self._put_away: list[Layer] = []
        self._give_way_soon = Debounced(self, lambda: self.safely(self._give_way), TAKE_UP_MS)

    def radius(self) -> float:
        """Return the distance within which two points are the same thing, in pixels."""
        return max(self.specimen.shape) / FRAME_PER_DIAMETER / 2

    def classes(self) -> dict[str, dict[str, Any]]:
        """Return the cells that put a point in each class, by the class's name."""
        return {}

    def class_of(self, point: pd.DataFrame) -> str:
        """Return the name of the class of one row of the point table."""
        return ""

    def has_class(self, row: dict[str, Any]) -> bool:
        """Say whether ``measure`` could tell a new point's class."""
        return True

    def measure(self, yx: NDArray[np.float64], snap: bool) -> dict[str, Any]:
        """Return the row for a point that the user placed, moved onto its spot if ``snap``."""
        return {"y": yx[0], "x": yx[1]}

    def looks(self, points: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64], list[str]]:
        """Return the features, marker sizes and colours of the points on view."""
        return points.copy(), np.full(len(points), 3 * self.radius()), [POINT_COLOUR] * len(points)

    def in_region(self, points: pd.DataFrame) -> NDArray[np.bool_]:
        """Tell which points are worth reviewing."""
        return np.ones(len(points), bool)

    def redraw(self) -> None:
        """Bring the layers up to date."""

    def start_review(self) -> None:
        """Hand the user the first tool for an image that the Study panel has put on view."""

    def hide_overlays(self) -> None:
        """Hide the layers that would cover what the user has to look at."""
        self.overlays_hidden = True
        for key in self.covering_layers:
            if (layer := self.layers.get(key)) is not None and layer.visible:
                layer.visible = False
                self._hidden.add(key)

    def show_overlays(self) -> None:
        """Bring those layers back, but none that the user had hidden."""
        for key in self._hidden:
            if (layer := self.layers.get(key)) is not None:
                layer.visible = True
        self.overlays_hidden, self._hidden = False, set()

    def point_out(self, yx: NDArray[np.float64]) -> None:
        """Ring a place and centre the view on it."""
        image = self.current.layer
        look: dict[str, Any] = {
            "name": "In focus",
            "face_color": "transparent",
            "border_color": "white",
        }
        look |= placement(image) | {"metadata": AID}
        ring = self.layers.show("focus", "points", np.array([yx], float), look, visible=True)
        ring.size, ring.border_width, ring.editable = 7 * self.radius(), 0.03, False
        align(ring, image)
        centre_view(self.viewer, ring, yx, REVIEW_SPAN_RADII * self.radius())

    def stop_pointing(self) -> None:
        """Hide that ring."""
        if (ring := self.layers.get("focus")) is not None:
            ring.visible = False

    def restore_images(self) -> None:
        """Bring back the image on view, if its layer was deleted."""
        if self.current.images and self.current.layer not in self.viewer.layers:
            self.show(self.current)

    def raise_layers(self) -> None:
        """Put the image on view over any others, our overlays over it, and the points on top."""
        layers = self.viewer.layers
        keys = dict.fromkeys([*self._looks_by_role(), *self.overlay_order, "points", "focus"])
        ours = [self.current.layer, *map(self.layers.get, keys)]
        stack = [layer for layer in dict.fromkeys(ours) if layer is not None and layer in layers]
        if list(layers)[len(layers) - len(stack) :] != stack:
            with keeping_selection(self.viewer):
                for layer in stack:
                    layers.move(layers.index(layer), len(layers))

    def _looks_by_role(self) -> dict[str, dict[str, Any]]:
        """Return ``image_looks``, and those of any further images that are or were on view."""
        return self.image_looks

    def _keys(self, key: str) -> Keys:
        """Return what the keyboard does on one of our layers."""
        return {
            "Control-Z": self.undo,
            "Control-Shift-Z": self.redo,
            "Control-Y": self.redo,
            "G": lambda: self.mark_asked.emit("reviewed"),
            "Shift-X": lambda: self.mark_asked.emit("excluded"),
            "Left": lambda: self.step_asked.emit(-1),
            "Right": lambda: self.step_asked.emit(1),
        }

    def _start_binding_keys(self) -> None:
        self.viewer.layers.events.inserted.connect(self._on_layer_inserted)
        for layer in self.viewer.layers:
            self._bind_keys(layer)

    def _on_layer_inserted(self, event: Event) -> None:
        layer = event.value
        self._bind_keys(layer)
        if self.opened and is_users_image(layer) and layer.visible and not layer.source.parent:
            self._covered = self.opened
            self._give_way_soon.request()

    def _give_way(self) -> None:
        """Put away an image that a new one covers, lest its numbers be read as the new one's."""
        if self._covered is not None:
            self.show(None)

    def _bind_keys(self, layer: Layer) -> None:
        owner, _, key = layer.metadata.get(KEY, "").partition("/")
        if owner == self.kind.name:
            for name, action in self._keys(key).items():
                layer.bind_key(binding(name), self._key_handler(action), overwrite=True)

    def _key_handler(self, action: Callable[[], object]) -> Callable[..., None]:
        def on_key(_: object = None) -> None:
            self.safely(action)

        return on_key

    def _show(self, before: OpenImage[S] | None) -> None:
        self._covered = None
        if before is not None:
            self._follow_placement(before.layer, "disconnect")
        while self._calibrated:
            self._calibrated.pop().metadata.pop(MEASURED, None)
        self._put_others_away()
        if self.opened is None:
            for key in self.layers.keys():  # noqa: SIM118
                self.layers.remove(key)
            return
        self._show_images(self.opened)
        self._calibrate()
        self._follow_placement(self.opened.layer, "connect")
        self.safely(self.redraw)
        self.raise_layers()

    def _put_others_away(self) -> None:
        """Hide the user's own images while a study's is on view, as they would show around it."""
        opened = self.opened
        on_users_layer = opened and opened.layer and is_users_image(opened.layer)
        if opened is None or opened.draft or on_users_layer:
            while self._put_away:
                self._put_away.pop().visible = True
            return
        for layer in filter(is_users_image, self.viewer.layers):
            if layer.visible:
                layer.visible = False
                self._put_away.append(layer)

    def _calibrate(self) -> None:
        """Make napari's scale bar read in nm for the image on view, if its pixel size is known."""
        layer = self.opened.layer if self.opened else None
        if layer is not None and layer in self.viewer.layers and layer.visible:
            calibrate_scene(self.viewer, layer, self.specimen.pixel_size_nm)
        if self.opened is not None:
            self._calibrated = self._image_layers()
            for image in self._calibrated:
                image.metadata[MEASURED] = self.specimen.pixel_size_nm

    def _image_layers(self) -> list[Layer]:
        """List the layers that show the images on view."""
        layers = [self.current.layer, *map(self.layers.get, self._looks_by_role())]
        return [layer for layer in layers if layer is not None]

    def _follow_placement(self, layer: Layer | None, how: str) -> None:
        for name in PLACEMENT_EVENTS if layer is not None else ():
            getattr(getattr(layer.events, name), how)(self._on_image_moved)  # type: ignore[union-attr]

    def _on_image_moved(self, _: object) -> None:
        self.redraw_soon.request()

    def _show_images(self, opened: OpenImage[S]) -> None:
        """Show the images on layers of ours, unless the user's own layer has them."""
        on_users_layer = opened.layer in self.viewer.layers and not is_own(opened.layer)
        for role, look in reversed(self._looks_by_role().items()):
            image = None if on_users_layer else opened.images.get(role)
            layer = self.layers.get(role)
            if layer is not None and (image is None or layer.rgb != (image.ndim == 3)):
                self.layers.remove(role)
            if image is not None:
                title = "Image" if self.blind else opened.specimen.name
                name = f"{title} {look.get('name', '')}".strip()
                name = name.replace("/", " · ")  # napari makes file names of layers' names.
                if self.layers.get(role) is None:
                    expect_image(self.viewer, None)  # It is made in pixels, then calibrated.
                limits = {"contrast_limits": display_range(image)}
                opened.layer = self.layers.show(role, "image", image, look, name=name, **limits)
