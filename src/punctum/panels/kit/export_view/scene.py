"""Where the layers lie, what the canvas shows of them, and how large that really is."""

from collections.abc import Sequence

import napari
import numpy as np
from napari.layers import Image, Labels, Layer, Points, Shapes

from punctum.base.errors import InputError
from punctum.io.images import SQUARE_TOLERANCE
from punctum.panels.kit.export_view.reading import overlays_of, plane_of, reaches
from punctum.panels.kit.layers import MEASURED, STRETCH, has_length_unit, in_figure
from punctum.study.view.description import Array, Field, View, extent_of, grid, moved

NO_IMAGE = "There is no image on view to export."


def offered_layers(viewer: napari.Viewer) -> list[Layer]:
    """List the layers that a figure can show, lowest first."""
    if viewer.dims.ndisplay != 2 or viewer.canvas.grid.enabled:
        raise InputError("Export view needs napari's flat view: turn off 3D and the grid.")
    if min(viewer.dims.displayed) < viewer.dims.ndim - 2:
        raise InputError("Export view needs rows and columns on view: roll the axes back.")
    layers = [
        layer
        for layer in viewer.layers
        if isinstance(layer, Image | Labels | Points | Shapes)
        and len(layer.data)
        and not in_figure(layer).is_aid
        and reaches(layer, viewer.dims.point)
    ]
    if not _images([layer for layer in layers if layer.visible]):
        raise InputError(NO_IMAGE)
    return layers


def usual_layers(viewer: napari.Viewer) -> list[Layer]:
    """List the visible layers, but for editing aids and images of another size of pixel."""
    visible = [layer for layer in offered_layers(viewer) if layer.visible]
    images = _images(visible)
    others = [image for image in images if not _share_a_scale(viewer, image, images[-1])]
    return [layer for layer in visible if layer not in others and not in_figure(layer).is_optional]


def view_of(viewer: napari.Viewer, layers: Sequence[Layer], whole: bool, width_mm: float) -> View:
    """Describe some layers, in the field that the canvas shows or else ``whole``."""
    images = _images(layers) or _images(usual_layers(viewer))
    main = max(reversed(images), key=lambda image: np.prod(image.extent.data[1, -2:]))
    for image in images:
        if not _share_a_scale(viewer, image, main):
            raise InputError(
                f"{image.name} and {main.name} differ in pixel size, so one scale bar cannot serve "
                "both. Untick one of them."
            )
    on_canvas = _onto_canvas(viewer, main)
    across = _pixels_across(viewer, main)
    from_canvas = grid(across, -across * on_canvas[:2, 2])

    def place(layer: Layer) -> Array:
        return np.round(from_canvas @ _onto_canvas(viewer, layer), 9)

    point = viewer.dims.point
    field: Field | None = extent_of(plane_of(image, place(image), point) for image in images)
    if field is not None and not whole:
        camera = viewer.scene.camera
        centre = np.multiply(camera.center[-2:], _directions(viewer))
        half = np.divide(viewer.canvas.size, 2 * camera.zoom)
        field = field.within(Field.around(moved(from_canvas, [centre - half, centre + half])))
    if field is None:
        raise InputError(f"{NO_IMAGE} Bring it into sight, or choose the whole image.")
    planes = [plane_of(x, place(x), point) for x in layers if isinstance(x, Image)]
    overlays = [own for x in layers for own in overlays_of(x, place(x), point, field)]
    size = _nm_across(viewer, main)
    return View(field, planes, overlays, size and size / across, width_mm)


def _images(layers: Sequence[Layer]) -> list[Image]:
    return [layer for layer in layers if isinstance(layer, Image) and not in_figure(layer).unit]


def _directions(viewer: napari.Viewer) -> Array:
    vertical, horizontal = viewer.scene.camera.orientation2d
    return np.array([1.0 if vertical == "down" else -1.0, 1.0 if horizontal == "right" else -1.0])


def _onto_canvas(viewer: napari.Viewer, layer: Layer) -> Array:
    """Return the matrix from a layer's pixels to the scene's units, down and across the canvas."""
    corners = np.pad(np.eye(3, 2, -1), ((0, 0), (layer.ndim - 2, 0)))
    world = np.array([layer.data_to_world(corner)[-2:] for corner in corners])
    if units := viewer.layers.extent.units:
        world *= [(1 * x).m_as(y) for x, y in zip(layer.units[-2:], units[-2:], strict=True)]
    origin, *axes = world[:, np.argsort(viewer.dims.displayed)] * _directions(viewer)
    return np.vstack([np.column_stack([*(axes - origin), origin]), (0, 0, 1)])


def _pixels_across(viewer: napari.Viewer, image: Image) -> float:
    """Return the image's pixels in one of the scene's units, across the canvas."""
    return float(np.hypot(*np.linalg.inv(_onto_canvas(viewer, image))[:2, 1]))


def _nm_across(viewer: napari.Viewer, image: Image) -> float | None:
    """Return the true length of one of the scene's units. A stretch may be another image's."""
    size = image.metadata.get(MEASURED, image.metadata.get("pixel_size_nm"))
    if size:
        return float(size * _pixels_across(viewer, image))
    if STRETCH in image.metadata or not has_length_unit(image):
        return None
    units = viewer.layers.extent.units or image.units
    return float((1 * units[viewer.dims.displayed[-1] - viewer.dims.ndim]).m_as("nm"))


def _share_a_scale(viewer: napari.Viewer, image: Image, other: Image) -> bool:
    one, another = (_nm_across(viewer, layer) or 0 for layer in (image, other))
    return bool(np.isclose(one, another, rtol=SQUARE_TOLERANCE, atol=0))
