"""napari's layers as the parts of a view. All that the user can go on editing is copied."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex
from napari.layers import Image, Labels, Layer, Points, Shapes
from numpy.typing import NDArray

from punctum.panels.kit.layers import ellipse_vertices, in_figure
from punctum.store.record import natural_order
from punctum.study.view.description import (
    Array,
    Dots,
    Field,
    LabelImage,
    Outlines,
    Overlay,
    Plane,
    Words,
    grid,
    moved,
)

Point = Sequence[float]
"""Where napari's sliders stand."""
MOST_COLOURS = 9
"""A layer with more has a colour for each object, and not for each kind."""
MIXED_COLOUR = "#ffe95c"
SOLID = 0.5
"""A point whose face is more opaque than this is a disc, and any other a ring."""


def plane_of(layer: Image, place: Array, point: Point) -> Plane:
    """Describe an image as it is shown."""
    colours = layer.colormap.map(np.linspace(0, 1, 256))
    return Plane(
        layer.name,
        _pixels(layer, point),
        (float(layer.contrast_limits[0]), float(layer.contrast_limits[1])),
        place,
        np.asarray(colours, float),
        layer.gamma,
        1.0 if layer.blending == "opaque" else layer.opacity,
        layer.blending,
        in_figure(layer).unit,
        in_figure(layer).names,
    )


def overlays_of(layer: Layer, place: Array, point: Point, field: Field) -> Iterator[Overlay]:
    """Describe a layer of points, shapes or labels, with a part for each colour that it has."""
    if isinstance(layer, Points):
        yield from _points(layer, place, point)
    elif isinstance(layer, Shapes):
        yield from _shapes(layer, place, point)
    elif isinstance(layer, Labels):
        yield from _labels(layer, place, point, field)


def reaches(layer: Layer, point: Point) -> bool:
    """Say whether the sliders stand within a layer, which a short stack's may not."""
    depth, (first, last) = _depth(layer, point), np.rint(layer.extent.data[:, :-2])
    return bool(np.all((first <= depth) & (depth <= last)))


def _depth(layer: Layer, point: Point) -> NDArray[np.int_]:
    return np.rint(layer.world_to_data(point)[:-2]).astype(int)


def _pixels(layer: Image | Labels, point: Point) -> NDArray[Any]:
    data, depth = layer.data[0] if layer.multiscale else layer.data, _depth(layer, point)
    return data[tuple(depth)] if len(depth) else data


def _points(layer: Points, place: Array, point: Point) -> Iterator[Overlay]:
    data = np.array(layer.data, float)
    shown = layer.shown & np.all(np.abs(data[:, :-2] - _depth(layer, point)) <= 0.5, axis=1)
    yx, filled = moved(place, data[:, -2:]), layer.face_color[:, 3] > SOLID
    colours = np.where(filled[:, None], layer.face_color, layer.border_color)
    diameters = layer.size * np.sqrt(abs(np.linalg.det(place[:2, :2])))
    own = pd.DataFrame({"layer": layer.name, "x_px": data[:, -1], "y_px": data[:, -2]})
    features = layer.features.drop(columns=own.columns, errors="ignore")
    table = own.join(features.reset_index(drop=True))
    for name, colour, rows in _kinds(layer, colours, shown):
        if in_figure(layer).is_dotted:
            runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
            yield Outlines(name, colour, [yx[[*run, run[0]]] for run in runs])
        else:
            is_filled, drawn = bool(filled[rows].all()), colour not in in_figure(layer).only_listed
            yield Dots(name, colour, yx[rows], diameters[rows], is_filled, table.iloc[rows], drawn)
    yield from _words(layer, place, yx, shown)


def _shapes(layer: Shapes, place: Array, point: Point) -> Iterator[Overlay]:
    depth, data = _depth(layer, point), layer.data
    shown = np.array([np.all(np.abs(shape[:, :-2] - depth) <= 0.5) for shape in data])
    shapes = [
        _rings(moved(place, shape[:, -2:]), kind)
        for shape, kind in zip(data, layer.shape_type, strict=True)
    ]
    colours = np.where(layer.edge_color[:, 3:] > 0, layer.edge_color, layer.face_color)
    for name, colour, rows in _kinds(layer, colours, shown):
        yield Outlines(name, colour, [ring for row in rows for ring in shapes[row]])
    tops = np.array([rings[0][rings[0][:, 0].argmin()] for rings in shapes])
    yield from _words(layer, place, tops, shown)


def _rings(yx: Array, kind: str) -> list[Array]:
    """napari holds a polygon's holes after its closed outer ring, each closed in its turn."""
    if kind in ("line", "path"):
        return [yx]
    rest, rings = ellipse_vertices(yx) if kind == "ellipse" else yx, []
    while len(rest) > 2:
        again = np.flatnonzero((rest[3:] == rest[0]).all(axis=1))
        end = again[0] + 3 if len(again) else len(rest)
        rings.append(np.vstack([rest[:end], rest[:1]]))
        rest = rest[end + 1 :]
    return rings or [yx]


def _labels(layer: Labels, place: Array, point: Point, field: Field) -> Iterator[Overlay]:
    pixels, names = _pixels(layer, point), in_figure(layer).names
    if (part := field.part_of(pixels.shape, place, rim=2)) is None:
        return
    labels, place = np.array(pixels[part.slices]), place @ grid(1, part[:2])
    if not names:
        only = [layer.selected_label] if layer.show_selected_label else None
        yield LabelImage(layer.name, MIXED_COLOUR, labels, place, only)
        return
    kinds = defaultdict(list)
    for label, colour in layer.colormap.color_dict.items():
        kinds[names.get(to_hex(colour))].append(label)
    for name in dict.fromkeys(names.values()):
        first = next(colour for colour in names if names[colour] == name)
        yield LabelImage(name, first, labels, place, kinds[name])


def _kinds(
    layer: Points | Shapes, colours: Array, shown: NDArray[np.bool_]
) -> Iterator[tuple[str, str, NDArray[np.intp]]]:
    """Yield the name, the colour and the rows of each kind of thing in a layer."""
    rows = np.flatnonzero(shown & (colours[:, 3] > 0))
    distinct, which = np.unique(colours[rows, :3], axis=0, return_inverse=True)
    if len(distinct) > MOST_COLOURS:
        yield layer.name, MIXED_COLOUR, rows
        return
    kinds = []
    for number, colour in enumerate(map(to_hex, distinct)):
        own = rows[which.ravel() == number]
        name = in_figure(layer).names.get(colour) or _name(layer, own)
        kinds.append((name, colour, own))
    yield from sorted(kinds, key=lambda kind: natural_order(kind[0]))


def _name(layer: Points | Shapes, rows: NDArray[np.intp]) -> str:
    """Name points by their label or their group."""
    layer_name = re.sub(r" \[\d+\]$", "", layer.name)  # napari numbers a name that is taken.
    if isinstance(layer, Shapes):
        return layer_name
    features = layer.features.iloc[rows]
    if "analysed" in features and not features["analysed"].any():
        return "Not counted"
    column = next((name for name in ("label", "group") if name in features), None)
    values = [] if column is None else list(map(str, features[column].dropna().unique()))
    if not 0 < len(values) <= MOST_COLOURS or all(value in layer_name for value in values):
        name = layer_name
    else:
        listed = ", ".join(sorted(values, key=natural_order))
        name = listed if column == "label" else f"{layer_name}: {listed}"
    return name


def _words(
    layer: Points | Shapes, place: Array, yx: Array, shown: NDArray[np.bool_]
) -> Iterator[Words]:
    if layer.text.visible:
        texts = np.broadcast_to(layer.text.values, len(yx))
        rows = shown & (texts != "")
        room = in_figure(layer).text_room * float(np.hypot(*place[:2, 1]))
        yield Words(list(map(str, texts[rows])), yx[rows], layer.text.anchor == "center", room)
