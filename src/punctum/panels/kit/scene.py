"""The unit of the whole scene, which is what napari's scale bar shows.

napari wants one kind of unit for all layers. So those in pixels are stretched together, and the
camera with them: nothing moves on the screen, and no layer's data change.
"""

import napari
import numpy as np
from napari.layers import Layer

from punctum.panels.kit.layers import STRETCH, has_length_unit

FILL = 0.95
"""The share of the canvas that a fitted image spans."""


def calibrate_scene(viewer: napari.Viewer, image: Layer, pixel_size_nm: float | None) -> None:
    """Make the scale bar right for an image. One that another reader calibrated is left so."""
    if not _is_stretchable(image) or not np.allclose(
        image.affine.affine_matrix, np.eye(image.ndim + 1)
    ):
        return
    plain_scale = abs(image.scale[-1]) / image.metadata.get(STRETCH, 1.0)
    _stretch(viewer, None if pixel_size_nm is None else pixel_size_nm / plain_scale, image)


def expect_image(viewer: napari.Viewer, pixel_size_nm: float | None) -> None:
    """Give the scene the unit of an image that is about to be shown, lest napari warn of it."""
    _stretch(viewer, pixel_size_nm)


def admit(viewer: napari.Viewer, layer: Layer) -> None:
    """Give the scene the unit of a layer that has come unannounced."""
    depths = {(x.units[:-2], tuple(x.scale[:-2])) for x in viewer.layers if x.ndim > 2}
    if len(depths) > 1:
        count_in_planes(viewer)
    if not has_length_unit(layer):
        _stretch(viewer, None)
    elif STRETCH in layer.metadata:
        _stretch(viewer, layer.metadata[STRETCH], layer)


def count_in_planes(viewer: napari.Viewer) -> None:
    """Take the depth from the stacks that we read, so that other stacks can share their sliders."""
    for layer in viewer.layers:
        if "pixel_size_nm" in layer.metadata and np.any(layer.scale[:-2] != 1):
            stacked = layer.ndim - 2
            layer.units = (*["pixel"] * stacked, *layer.units[-2:])
            layer.scale = (*[1.0] * stacked, *layer.scale[-2:])


def turn_to(viewer: napari.Viewer, image: Layer) -> None:
    """Fit the view to an image, and bring back any slider that is past the end of its stack."""
    first, last = image.extent.world[:, :-2]
    for axis, low, high in zip(range(-image.ndim, -2), first, last, strict=True):
        if not low <= viewer.dims.point[axis] <= high:
            viewer.dims.set_point(axis, (low + high) / 2)
    fit_view(viewer, [image])


def fit_view(viewer: napari.Viewer, layers: list[Layer]) -> None:
    """Fit the view to some layers. napari's own way fails if another layer has more axes."""
    if max(layer.ndim for layer in layers) == viewer.dims.ndim:
        viewer.fit_to_view(layers=layers)
        return
    first, last = viewer.layers.get_extent(layers).world[:, -2:]
    camera, sides = viewer.scene.camera, np.maximum(last - first, 1e-9)
    camera.center, camera.zoom = tuple((first + last) / 2), FILL * min(viewer.canvas.size / sides)


def _is_stretchable(layer: Layer) -> bool:
    return STRETCH in layer.metadata or not has_length_unit(layer)


def _stretch(viewer: napari.Viewer, stretch: float | None, image: Layer | None = None) -> None:
    layers = [layer for layer in viewer.layers if _is_stretchable(layer)]
    stretched = [x for x in (image, *layers) if x is not None and STRETCH in x.metadata]
    view = (stretch or 1.0) / (stretched[0].metadata[STRETCH] if stretched else 1.0)
    camera = viewer.scene.camera
    centre, zoom = np.array(camera.center[-2:]), camera.zoom
    for layer in layers:
        before = layer.metadata.get(STRETCH)
        if before == stretch or (before and stretch and np.isclose(before, stretch, atol=0)):
            continue
        factors = np.r_[np.ones(layer.ndim - 2), [(stretch or 1.0) / (before or 1.0)] * 2]
        layer.metadata.pop(STRETCH, None)
        layer.metadata.update({STRETCH: stretch} if stretch else {})
        layer.units = (*layer.units[:-2], *["nm" if stretch else "pixel"] * 2)
        layer.scale, layer.translate = layer.scale * factors, layer.translate * factors
    if not np.isclose(view, 1):
        camera.center, camera.zoom = tuple(centre * view), zoom / view
