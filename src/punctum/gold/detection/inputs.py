"""Checks on what the detector is given."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from punctum.base.errors import InputError
from punctum.gold.sizes import Size

MIN_DIAMETER_PX = 2.5
MIN_IMAGE_SIDE = 1.5  # in diameters: a particle is known by its surroundings


Diameters = float | Size | Sequence[float | Size] | NDArray
Polarity = Literal["auto", "dark", "bright"]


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


def to_grey(picture: NDArray) -> NDArray:
    """Return a piece of a picture as floats, with its colours averaged."""
    if picture.ndim == 2:
        return picture.astype(np.float32, order="C")
    return (to_grey(picture[..., 0]) + to_grey(picture[..., 1]) + to_grey(picture[..., 2])) / 3


def as_sizes(diameter_px: Diameters) -> list[Size]:
    """Return the distinct sizes, smallest first."""
    given = np.ravel(np.asarray(diameter_px, dtype=object))
    try:
        sizes = {one if isinstance(one, Size) else Size(float(one), float(one)) for one in given}
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"A diameter must be a number of pixels, not {diameter_px!r}.") from error
    if not sizes:
        raise InputError("Give the particles' diameter, as a number of pixels.")
    ordered = sorted(sizes)
    if any(smaller.high >= larger.low for smaller, larger in pairwise(ordered)):
        raise InputError("Two of the sizes overlap, so their particles could not be told apart.")
    return ordered


def signs(polarity: str) -> tuple[int, ...]:
    """Return the factors that may make gold dark."""
    choices = {"auto": (1, -1), "dark": (1,), "bright": (-1,)}
    if polarity not in choices:
        raise InputError(f"The polarity must be 'auto', 'dark' or 'bright', not {polarity!r}.")
    return choices[polarity]


def check_search(picture: NDArray, sizes: Sequence[Size]) -> None:
    """Refuse a search for particles that cannot show in the picture."""
    if sizes[0].low < MIN_DIAMETER_PX:
        raise InputError(
            f"A diameter of {sizes[0].low:.3g} px is too small: a particle must span at least "
            f"{MIN_DIAMETER_PX} px to be told from noise. Check the diameter and the pixel size."
        )
    height, width = picture.shape[:2]
    if MIN_IMAGE_SIDE * sizes[-1].high > min(height, width):
        raise InputError(
            f"A diameter of {sizes[-1].high:.4g} px is too large for an image of {width} x "
            f"{height} px. Check the diameter and the pixel size."
        )
