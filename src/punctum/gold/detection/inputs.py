"""Checks on what the detector is given."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError

Diameters = float | Sequence[float] | NDArray
Polarity = Literal["auto", "dark", "bright"]

MIN_DIAMETER_PX = 2.5
MIN_IMAGE_SIDE = 1.5  # in diameters: a particle is known by its surroundings


def as_picture(image: ArrayLike) -> NDArray:
    """Return the image as (height, width) or (height, width, 3), without copying it."""
    picture = np.asarray(image)
    if picture.dtype.kind not in "buif":
        raise InputError(f"An image must hold real numbers, but this one holds {picture.dtype}.")
    shape = picture.shape
    if picture.ndim > 2:
        picture = picture.squeeze()
    if picture.ndim == 3 and picture.shape[2] in (3, 4):
        picture = picture[..., :3]
    elif picture.ndim > 2:
        raise InputError(f"This image is a stack of shape {shape}. Choose one plane of it.")
    if picture.ndim < 2 or picture.size == 0:
        raise InputError(f"An image needs rows and columns, but this one has shape {shape}.")
    return picture


def as_diameters(diameter_px: Diameters, picture: NDArray) -> NDArray[np.float64]:
    """Return the distinct diameters, smallest first, if such particles can show in the picture."""
    try:
        diameters = np.unique(np.asarray(diameter_px, dtype=float))
    except (TypeError, ValueError) as error:
        raise InputError(f"A diameter must be a number of pixels, not {diameter_px!r}.") from error
    if not (diameters.size and np.isfinite(diameters).all()):
        raise InputError("Give the particles' diameter, as a number of pixels.")
    if diameters[0] < MIN_DIAMETER_PX:
        raise InputError(
            f"A diameter of {diameters[0]:.3g} px is too small: a particle must span at least "
            f"{MIN_DIAMETER_PX} px to be told from noise. Check the diameter and the pixel size."
        )
    height, width = picture.shape[:2]
    if MIN_IMAGE_SIDE * diameters[-1] > min(height, width):
        raise InputError(
            f"A diameter of {diameters[-1]:.4g} px is too large for an image of {width} x {height} "
            "px. Check the diameter and the pixel size."
        )
    return diameters


def brightness_choices(polarity: str) -> tuple[bool, ...]:
    """Return the answers to "is gold bright?" that a polarity leaves open."""
    choices = {"auto": (False, True), "dark": (False,), "bright": (True,)}
    if polarity not in choices:
        raise InputError(f"The polarity must be 'auto', 'dark' or 'bright', not {polarity!r}.")
    return choices[polarity]
