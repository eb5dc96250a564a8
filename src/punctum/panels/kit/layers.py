"""Choosing the user's layers, and keeping a panel's own up to date."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import napari
import numpy as np
from napari.components import LayerList
from napari.layers import Layer, Points
from napari.utils import Colormap
from napari.utils.transforms import Affine
from numpy.typing import ArrayLike, NDArray
from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QComboBox

from punctum.io.images import SQUARE_TOLERANCE
from punctum.panels.kit.widgets import keep_narrow

KEY = "punctum"
"""The entry of ``layer.metadata`` by which our layers are found, whatever they are renamed to."""
TABLE = "punctum_table"
"""The entry of ``layer.metadata`` with the table to save, where that is more than the features."""
STRETCH = "punctum_nm_per_pixel"
"""The entry of ``layer.metadata`` with the factor by which Punctum has turned pixels into nm."""
MEASURED = "punctum_measured_nm"
"""The entry of ``layer.metadata`` with the pixel size by which an image is being measured."""
FIGURE = "punctum_figure"
"""The entry of ``layer.metadata`` with its ``InFigure``."""
ELLIPSE_VERTICES = 72
# Clear where there are no points, so that the image shows through.
GLOW = Colormap(
    [(0.3, 0, 0.6, 0), (0.7, 0.1, 0.5, 0.5), (1, 0.4, 0.1, 0.8), (1, 1, 0.5, 0.9)],
    name="Punctum glow",
    controls=[0, 0.15, 0.5, 1],
)


@dataclass(frozen=True)
class InFigure:
    """What Export view cannot tell from a layer itself."""

    names: Mapping[str, str] = field(default_factory=dict)
    """The legend's words for each colour, such as ``#00e5ff``."""
    unit: str = ""
    """The title of the colour bar, if the layer is a heatmap."""
    is_dotted: bool = False
    """Whether each run of points stands for an outline."""
    is_aid: bool = False
    """Whether the layer only helps with the work, and has no place in a figure."""
    is_optional: bool = False
    """Whether it is for editing, so that a figure shows it only on request."""
    only_listed: tuple[str, ...] = ()
    """The colours of points that a figure lists and does not draw, as another layer shows them."""
    text_room: float = np.inf
    """The width that each of its texts may take, in its own pixels."""
    is_wide: bool = False
    """Whether its figure needs a page's width."""


AID = {FIGURE: InFigure(is_aid=True)}


def in_figure(layer: Layer) -> InFigure:
    """Return what a layer is in a figure."""
    found: InFigure = layer.metadata.get(FIGURE, InFigure())
    return found


class LayerChoice(QComboBox):
    """Lists the layers that ``accept`` likes. ``changed`` follows the choice, not the names."""

    changed = Signal()

    def __init__(
        self,
        viewer: napari.Viewer,
        accept: Callable[[Layer], bool],
        tooltip: str,
        none: str | None = None,
    ) -> None:
        """``none`` is the text of a first entry that stands for no layer."""
        super().__init__(toolTip=tooltip)
        keep_narrow(self)
        self._viewer, self._accept, self._none = viewer, accept, none
        self._layers: list[Layer | None] = []
        for name in ("inserted", "removed", "reordered", "renamed"):
            getattr(viewer.layers.events, name).connect(self.refresh)
        self.refresh()
        self.currentIndexChanged.connect(self.changed)

    @property
    def layer(self) -> Layer | None:
        """The chosen layer, or None."""
        return self._layers[self.currentIndex()] if self._layers else None

    def choose(self, layer: Layer) -> None:
        """Choose a layer, as the user would."""
        self.refresh()
        self.setCurrentIndex(self._layers.index(layer))

    def refresh(self, _: object = None) -> None:
        """List the layers again."""
        before = self.layer
        self._layers = [layer for layer in self._viewer.layers if self._accept(layer)]
        if self._none:
            self._layers.insert(0, None)
        with QSignalBlocker(self):
            self.clear()
            self.addItems([self._none if layer is None else layer.name for layer in self._layers])
            self.setCurrentIndex(self._layers.index(before) if before in self._layers else 0)
        if self.layer is not before:
            self.changed.emit()


class OwnLayers:
    """One owner's layers. They are updated in place, since re-adding layers can crash napari."""

    def __init__(self, viewer: napari.Viewer, owner: str) -> None:
        self._viewer, self._owner = viewer, owner

    def get(self, key: str) -> Layer | None:
        """Return a layer, or None if it was never made or the user deleted it."""
        tag = f"{self._owner}/{key}"
        return next(
            (layer for layer in self._viewer.layers if layer.metadata.get(KEY) == tag), None
        )

    def keys(self) -> list[str]:
        """List the layers that are in the viewer."""
        tags = (layer.metadata.get(KEY, "").partition("/") for layer in self._viewer.layers)
        return [key for owner, _, key in tags if owner == self._owner]

    def show(
        self,
        key: str,
        kind: str,
        data: ArrayLike,
        first: dict[str, Any] | None = None,
        **properties: Any,
    ) -> Layer:
        """Make or update an "image", "labels", "points", "shapes" or "vectors" layer.

        ``properties`` are set each time. Those in ``first`` (name, opacity, colour map) are set
        only on a new layer, so that the user's own choices stay.
        """
        layer = self.get(key)
        if layer is None:
            options = {"name": key, **(first or {}), **properties}
            options["metadata"] = {**options.get("metadata", {}), KEY: f"{self._owner}/{key}"}
            with keeping_selection(self._viewer):
                return self._viewer.add_layer(Layer.create(data, options, kind))
        with updating(layer):
            _update(layer, kind, data, properties)
        if properties.get("visible", layer.visible) != layer.visible:
            layer.visible = properties["visible"]
        return layer

    def activate(self, layer: Layer) -> None:
        """Select a layer so that its keys work, unless the user is drawing on another."""
        active = self._viewer.layers.selection.active
        if active is None or active.mode == "pan_zoom":
            self._viewer.layers.selection.active = layer

    def start_adding(self, layer: Points) -> None:
        """Make the user's next clicks add points to a layer."""
        self._viewer.layers.selection.active, layer.mode = layer, "add"

    def remove(self, key: str) -> None:
        """Take a layer out of the viewer, if it is there."""
        if (layer := self.get(key)) is not None:
            self._viewer.layers.remove(layer)


def _update(layer: Layer, kind: str, data: ArrayLike, properties: dict[str, Any]) -> None:
    if kind in ("points", "shapes"):
        layer.selected_data = set()
    if kind == "shapes":
        shape_type = properties.pop("shape_type", "polygon")
        layer.data = []
        layer.add(data, shape_type=shape_type)
    else:
        layer.data = data
    layer.metadata.update(properties.pop("metadata", {}))
    for name, value in properties.items():
        if len(layer.data) or name in ("name", "features"):
            setattr(layer, name, value)


@contextmanager
def updating(layer: Layer) -> Iterator[None]:
    """Show a hidden layer while it changes, since napari would go on indexing its old points."""
    hidden = not layer.visible
    if hidden:
        layer.visible = True
    yield
    if hidden:
        layer.visible = False


@contextmanager
def keeping_selection(viewer: napari.Viewer) -> Iterator[None]:
    """Leave the user on the layer that they were working on."""
    active = viewer.layers.selection.active
    yield
    if active is not None and active in viewer.layers:
        viewer.layers.selection.clear()  # Otherwise napari keeps showing another's controls.
        viewer.layers.selection.active = active


def disown_copy(layer: Layer, layers: LayerList) -> None:
    """Make a duplicate of one of our layers the user's, so that edits go on with the original."""
    layer.metadata.pop(MEASURED, None)  # It would not follow the original's.
    tag = layer.metadata.get(KEY)
    if tag and any(other is not layer and other.metadata.get(KEY) == tag for other in layers):
        layer.metadata = {k: v for k, v in layer.metadata.items() if k not in (KEY, TABLE)}


def is_own(layer: Layer) -> bool:
    """Say whether a panel made this layer."""
    return KEY in layer.metadata


def placement(
    image: Layer | None, step: float = 1.0, origin: ArrayLike = (0.0, 0.0)
) -> dict[str, Any]:
    """Return the properties that lay a layer over ``image``, which may be None.

    The layer's unit is ``step`` of the image's pixels, and it starts at the pixel ``origin``.
    """
    if image is None:
        return placement(Points(ndim=2), step, origin)
    turned = {"rotate": image.rotate[-2:, -2:], "shear": image.shear[-1:]}
    offset = Affine(scale=image.scale[-2:], **turned)(np.asarray(origin, float))
    return turned | {
        "scale": image.scale[-2:] * step,
        "translate": image.translate[-2:] + offset,
        "affine": image.affine.affine_matrix[-3:, -3:],
        "units": image.units[-2:],
    }


def align(
    layer: Layer, image: Layer | None, step: float = 1.0, origin: ArrayLike = (0.0, 0.0)
) -> None:
    """Give a layer its ``placement``, touching only what differs."""
    for name, value in placement(image, step, origin).items():
        current = layer.affine.affine_matrix if name == "affine" else getattr(layer, name)
        if not (current == value if name == "units" else np.array_equal(current, value)):
            setattr(layer, name, value)
    layer.metadata.pop(STRETCH, None)
    if image is not None and STRETCH in image.metadata:
        layer.metadata[STRETCH] = image.metadata[STRETCH]


def centre_view(
    viewer: napari.Viewer, layer: Layer, yx: ArrayLike, span: float | None = None
) -> None:
    """Centre the view on a place in a layer, zooming in to at most ``span`` of its pixels."""
    camera = viewer.scene.camera
    camera.center = tuple(layer.data_to_world(yx))
    if span is not None:
        camera.zoom = max(camera.zoom, min(viewer.canvas.size) / (span * abs(layer.scale[-1])))


def ellipse_vertices(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the polygon of an ellipse, which napari holds as the four corners around it."""
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_VERTICES, endpoint=False)
    axes = (corners[[1, 3]] - corners[0]) / 2
    return np.asarray(corners.mean(axis=0) + np.c_[np.cos(angles), np.sin(angles)] @ axes)


def has_length_unit(layer: Layer) -> bool:
    """Say whether a layer's rows and columns are measured in nm, µm or the like."""
    return all(unit.is_compatible_with("nm") for unit in layer.units[-2:])


def pixel_size_of(layer: Layer) -> float | None:
    """Return the pixel size that its reader gave a layer, if it is a square length."""
    stated: float | None = layer.metadata.get("pixel_size_nm")
    if stated or STRETCH in layer.metadata or not has_length_unit(layer):
        return stated  # A stretch may be another image's.
    sides = [scale * unit for scale, unit in zip(layer.scale[-2:], layer.units[-2:], strict=True)]
    height, width = (abs(float(side.m_as("nm"))) for side in sides)
    return width if np.isclose(height, width, rtol=SQUARE_TOLERANCE) else None
