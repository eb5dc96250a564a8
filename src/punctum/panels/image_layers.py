"""An image file as napari layers, with its scale and unit."""

from typing import Any

import numpy as np

from punctum.io.images import Image, address
from punctum.panels.kit.layers import STRETCH

CHANNEL_COLOURS = ("gray", "green", "magenta", "cyan", "yellow", "red", "blue")


def image_layers(image: Image, in_planes: bool = False) -> list[tuple[Any, ...]]:
    """Return the layer data of each channel. ``in_planes`` leaves out the depth of a stack."""
    axes = image.axes.replace("C", "").replace("S", "")
    sizes = dict(zip("YX", image.pixel_sizes_nm, strict=True)) | {
        "Z": None if in_planes else image.z_step_nm
    }
    metadata: dict[str, object] = {
        "pixel_size_nm": image.pixel_size_nm,
        "path": address(image.path, image.part),
    }
    if image.pixel_size_nm:
        sizes |= dict.fromkeys("YX", image.pixel_size_nm)
        metadata[STRETCH] = image.pixel_size_nm
    # Where an axis repeats, only the last is depth.
    steps = [None if axis in axes[n + 1 :] else sizes.get(axis) for n, axis in enumerate(axes)]
    look = {
        "rgb": "S" in image.axes,
        "axis_labels": list(axes),
        "scale": [step or 1.0 for step in steps],
        "units": ["nm" if step else "pixel" for step in steps],
    }
    if "C" not in image.axes:
        data = image.plane_as_shown() if image.planes == 1 else image.data
        return [(data, look | {"name": image.name, "metadata": metadata}, "image")]
    layers = []
    for number, name in enumerate(image.channel_names):
        own = {"name": f"{image.name} {name}", "metadata": dict(metadata)}
        if not look["rgb"]:
            own["colormap"] = CHANNEL_COLOURS[number % len(CHANNEL_COLOURS)]
            own["blending"] = "additive" if number else "translucent"
        layers.append((np.take(image.data, number, image.axes.index("C")), look | own, "image"))
    return layers
