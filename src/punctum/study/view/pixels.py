"""A view's planes, blended into one picture."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from punctum.base.progress import Progress, no_progress
from punctum.study.view.description import Array, Field, Plane, grid

Picture = NDArray[np.uint8]
TILE = 512
"""The picture is made in squares of this side, so that little memory is needed beside it."""


def to_picture(field: Field, zoom: float) -> Array:
    """Return the matrix from a view's coordinates to the pixels of its picture."""
    return grid(zoom, -field.corners[0] * zoom - 0.5)


def picture_shape(field: Field, zoom: float) -> tuple[int, int]:
    """Return the rows and columns of a field's picture."""
    rows, columns = (max(round(side * zoom), 1) for side in field.shape)
    return rows, columns


def blended(
    planes: Sequence[Plane], field: Field, zoom: float, progress: Progress = no_progress
) -> Picture:
    """Return planes as RGB on white, with ``zoom`` pixels for each of the field's."""
    rows, columns = picture_shape(field, zoom)
    picture = np.empty((rows, columns, 3), np.uint8)
    places = [to_picture(field, zoom) @ plane.place for plane in planes]
    for top, left in product(range(0, rows, TILE), range(0, columns, TILE)):
        progress(top / rows, "Drawing the image")
        tile = Field(top, left, min(top + TILE, rows), min(left + TILE, columns))
        below = None
        for plane, place in zip(planes, places, strict=True):
            if (own := _on_tile(plane, place, tile)) is not None:
                below = own if below is None else _blend(below, own, plane.blending)
        picture[tile.slices] = (
            255 if below is None else cv2.cvtColor(_on_white(below), cv2.COLOR_RGBA2RGB)
        )
    return picture


def _on_tile(plane: Plane, place: Array, tile: Field) -> Picture | None:
    part = tile.part_of(plane.pixels.shape, place, rim=1)
    if part is None:
        return None
    # Only a preview has fewer pixels than its image.
    stride = max(int(1 / np.linalg.norm(place[:2, :2], 2)), 1)
    values = plane.pixels[part.top : part.bottom : stride, part.left : part.right : stride]
    onto = grid(1, np.negative(tile[:2])) @ place @ grid(stride, part[:2])
    colours, size = coloured(plane, np.asarray(values)), tile.shape[::-1]
    matrix = onto[np.ix_([1, 0], [1, 0, 2])]
    if not plane.unit:
        return np.asarray(cv2.warpAffine(colours, matrix, size, flags=cv2.INTER_NEAREST))
    smooth = cv2.warpAffine(colours, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpAffine(np.full_like(colours, 255), matrix, size, flags=cv2.INTER_NEAREST)
    return np.asarray(smooth & inside)


def coloured(plane: Plane, values: NDArray[Any]) -> Picture:
    """Return some of a plane's values as RGBA, with the colours multiplied by their alpha."""
    if values.ndim == 2:
        table = plane.colours * (1, 1, 1, plane.opacity)
        table[:, :3] *= table[:, 3:]
        colours = np.rint(255 * table).astype(np.uint8).take(_levels(plane, values), axis=0)
        if values.dtype.kind == "f":
            colours[np.isnan(values)] = 0
        return colours
    alpha = np.full(values.shape[:2], 255 * plane.opacity)
    if values.shape[2] == 4:
        alpha *= values[..., 3] / (np.iinfo(values.dtype).max if values.dtype.kind in "ui" else 1)
    straight = np.dstack([_levels(plane, values[..., :3]), alpha.round().astype(np.uint8)])
    return np.asarray(cv2.cvtColor(straight, cv2.COLOR_RGBA2mRGBA))


def _levels(plane: Plane, values: NDArray[Any]) -> Picture:
    if values.dtype == np.uint8:
        return np.asarray(cv2.LUT(values, _levels(plane, np.arange(256))))
    low, high = plane.limits
    shares = np.fmin(np.fmax((values.astype(float) - low) / (high - low or 1), 0), 1)
    return np.asarray(np.rint(255 * shares**plane.gamma), np.uint8)


def _clearness(colours: Picture) -> Picture:
    return np.asarray(cv2.merge([~cv2.extractChannel(colours, 3)] * 4))


def _on_white(colours: Picture) -> Picture:
    return np.asarray(cv2.add(colours, _clearness(colours)))


def _blend(below: Picture, above: Picture, blending: str) -> Picture:
    if blending == "additive":
        return np.asarray(cv2.add(below, above))
    if blending == "minimum":
        return np.minimum(_on_white(below), _on_white(above))
    if blending == "multiplicative":
        return np.asarray(cv2.multiply(_on_white(below), _on_white(above), scale=1 / 255))
    return np.asarray(cv2.add(above, cv2.multiply(below, _clearness(above), scale=1 / 255)))
