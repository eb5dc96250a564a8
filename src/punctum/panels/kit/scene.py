"""The unit of the whole scene, which is what napari's scale bar shows.

napari wants one kind of unit for all layers. So those in pixels are stretched together, and the
camera with them: nothing moves on the screen, and no layer's data change.
"""

import napari
import numpy as np
from napari.layers import Layer

from punctum.panels.kit.layers import STRETCH, has_length_unit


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
    if not has_length_unit(layer):
        _stretch(viewer, None)
    elif STRETCH in layer.metadata:
        _stretch(viewer, layer.metadata[STRETCH], layer)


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
