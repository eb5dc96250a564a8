"""A view's overlays as paths, each kind in a colour that colour-blind readers can tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely
from matplotlib.colors import rgb_to_hsv, to_hex, to_rgb
from matplotlib.path import Path

from punctum.study.style import COLOURS, ink
from punctum.study.view.description import (
    Array,
    Dots,
    Field,
    LabelImage,
    Outlines,
    View,
    Words,
    moved,
)

GREY_SATURATION = 0.15
LIGHTEST_GREY = 0.8
"""White would vanish from the legend."""
LINE_PT, CASING_PT, SMALLEST_DOT_PT = 0.5, 0.85, 1.8
PARTS_IN_A_PATH = 500
"""The renderer refuses a path that is too intricate."""

Form = Literal["ring", "disc", "line", "patch", "frame"]


@dataclass(frozen=True)
class Marks:
    """What one entry of the legend stands for. The paths are ``(x, y)`` in the view."""

    name: str
    colour: str
    form: Form
    paths: Sequence[Path] = ()


def marks_of(view: View, pixels_per_pt: float) -> list[Marks]:
    """Return the overlays that reach into the field, lowest first."""
    overlays = [overlay for overlay in view.overlays if not isinstance(overlay, Words)]
    overlays = [own for own in overlays if not isinstance(own, Dots) or own.is_drawn]
    # Points choose first, so that a label has one colour whatever else is shown.
    by_turn = sorted(overlays, key=lambda overlay: not isinstance(overlay, Dots))
    colours, marks = safe_colours([overlay.colour for overlay in by_turn]), []
    for overlay in overlays:
        form: Form = "line"
        if isinstance(overlay, Dots):
            form = "disc" if overlay.filled else "ring"
            paths = _circles(overlay, view.field, pixels_per_pt)
        else:
            lines = overlay.lines if isinstance(overlay, Outlines) else _edges(overlay, view.field)
            paths = _lines(lines, view.field)
        if paths:
            marks.append(Marks(overlay.name, colours[overlay.colour], form, paths))
    return marks


def safe_colours(wishes: Sequence[str]) -> dict[str, str]:
    """Give each colour in turn the nearest free one of Okabe and Ito's. Greys stay grey."""
    given, free = dict[str, str](), list[str]()
    for wish in dict.fromkeys(wishes):
        if _is_grey(wish):
            given[wish] = to_hex(str(min(*to_rgb(wish), LIGHTEST_GREY)))
            continue
        free = free or [*(colour for colour in COLOURS if not _is_grey(colour)), to_hex(ink())]
        gaps = [math.dist(to_rgb(wish), to_rgb(colour)) for colour in free]
        given[wish] = free.pop(gaps.index(min(gaps)))
    return given


def _is_grey(colour: str) -> bool:
    return bool(rgb_to_hsv(to_rgb(colour))[1] < GREY_SATURATION)


def _circles(dots: Dots, field: Field, pixels_per_pt: float) -> list[Path]:
    shown = field.holds(dots.yx)
    radii = np.fmax(dots.diameters[shown], SMALLEST_DOT_PT * pixels_per_pt) / 2
    if not dots.filled:
        radii += CASING_PT * pixels_per_pt / 2  # The line lies outside what it rings.
    unit = Path.unit_circle()
    circles = dots.yx[shown, None, ::-1] + radii[:, None, None] * np.asarray(unit.vertices)
    parts = (circles[n : n + PARTS_IN_A_PATH] for n in range(0, len(circles), PARTS_IN_A_PATH))
    codes = np.asarray(unit.codes)
    return [Path(part.reshape(-1, 2), np.tile(codes, len(part))) for part in parts]


def _lines(lines: Sequence[Array], field: Field) -> list[Path]:
    xy = [line[:, ::-1] for line in lines if len(line) > 1]
    box = shapely.box(*field.corners[0, ::-1], *field.corners[-1, ::-1])
    shown = [Path(line) for line in xy if box.intersects(shapely.LineString(line))]
    starts = range(0, len(shown), PARTS_IN_A_PATH)
    return [Path.make_compound_path(*shown[n : n + PARTS_IN_A_PATH]) for n in starts]


def _edges(image: LabelImage, field: Field) -> list[Array]:
    """Join each label's runs of pixels, row by row, into its outlines."""
    part = field.part_of(image.labels.shape, image.place, rim=2)
    if part is None:
        return []
    labels = np.pad(image.labels[part.slices], ((0, 0), (1, 1)))
    rows, columns = np.nonzero(labels[:, 1:] != labels[:, :-1])
    values = labels[rows, columns + 1]
    runs = np.flatnonzero(values if image.only is None else np.isin(values, image.only))
    runs = runs[np.argsort(values[runs], kind="stable")]
    boxes = shapely.box(rows[runs], columns[runs], rows[runs] + 1, columns[runs + 1])
    objects = np.split(boxes, np.flatnonzero(np.diff(values[runs])) + 1)
    shapes = shapely.simplify([shapely.union_all(own) for own in objects], 0)
    rings = shapely.get_rings(shapely.get_parts(shapes))
    return [moved(image.place, shapely.get_coordinates(ring) + part.corners[0]) for ring in rings]
