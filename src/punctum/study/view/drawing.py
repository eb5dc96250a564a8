"""A view drawn on a figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.transforms import Affine2D, Bbox, BboxBase, Transform, TransformedBbox

from punctum.study.view.description import Array, View, Words
from punctum.study.view.key import ROW, TEXT_PT, key_of, text_width, wrapped
from punctum.study.view.marks import CASING_PT, LINE_PT, Marks, marks_of
from punctum.study.view.page import Page
from punctum.study.view.pixels import Picture, blended

PREVIEW_SIDE = 800
PREVIEW_FILL = 0.95
"""The share of a figure that its layout leaves to one pair of bare axes."""
KEY_LINE_PT, WORD_GAP_PT, SMALLEST_TEXT_PT = 1.0, 3.0, 5.0
SIDES = np.array([(-1, 1), (1, 1), (-1, -1), (1, -1)])
"""Where a text may stand beside its place, from the best."""
CASING = (0, 0, 0, 0.45)
"""A dark rim keeps a line in sight on any part of an image."""
WORD_BOX = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.8}
WORD_COLOUR = "#010101"
"""Not quite black, so that a dark theme leaves it alone."""


class ViewDrawing:
    """A view's overlays as paths, and the strip that explains them."""

    def __init__(self, view: View) -> None:
        self.view, self.page = view, Page.of(view)
        self._marks = marks_of(view, self.page.pixels_per_pt)
        self._key = key_of(view, self._marks, self.page.width_pt, self.page.pixels_per_pt)
        self.rows = self.page.rows(self._key.height)
        self.inches = (self.page.columns / self.page.dpi, self.rows / self.page.dpi)

    def draw(self, axes: Axes, picture: Picture | None, size: float = 1.0) -> None:
        """Fill axes that are ``size`` times as large as in print. ``picture`` shows the planes."""
        page = self.page
        (top, left), (foot, right) = self.view.field.corners[[0, -1]]
        if picture is not None:
            axes.imshow(picture, extent=(left, right, foot, top), interpolation="none")
        edge = left - page.margin / page.zoom
        axes.set_xlim(edge, edge + page.columns / page.zoom)
        axes.set_ylim(top + self.rows / page.zoom, top)
        axes.set_axis_off()

        frame = TransformedBbox(Bbox.from_extents(left, top, right, foot), axes.transData)
        for marks in self._marks:
            if marks.form != "disc":
                _draw(axes, marks, axes.transData, size * CASING_PT, frame, edgecolor=CASING)
            _draw(axes, marks, axes.transData, size * LINE_PT, frame)
        self._draw_words(axes, size)

        below = Affine2D().scale(page.pixels_per_pt).translate(edge, foot) + axes.transData
        for shape in self._key.shapes:
            _draw(axes, shape, below, size * KEY_LINE_PT)
        for text in self._key.texts:
            style = {"ha": text.align, "va": "center_baseline", "size": size * TEXT_PT}
            axes.text(text.x, text.y, text.text, style, transform=below, parse_math=False)

    def _draw_words(self, axes: Axes, size: float) -> None:
        """Keep each text inside the field, and leave out one that would cover an earlier."""
        per_pt, taken = self.page.pixels_per_pt, list[Bbox]()
        for words in (own for own in self.view.overlays if isinstance(own, Words)):
            rows = np.flatnonzero(self.view.field.holds(words.yx)).tolist()
            widest = max((text_width(words.texts[row]) for row in rows), default=0) or 1
            scale = np.clip(words.room / per_pt / widest, SMALLEST_TEXT_PT / TEXT_PT, 1)
            style = {"size": size * scale * TEXT_PT, "ha": "center", "va": "center"}
            style["color"] = WORD_COLOUR
            for row in rows:
                lines = wrapped(words.texts[row], words.room / per_pt / scale + 0.01)
                sides = np.array([ROW * len(lines), max(map(text_width, lines)) + 2])
                box = self._free_box(words, words.yx[row], scale * per_pt * sides / 2, taken)
                if box is not None:
                    taken.append(box)
                    y, x = box.get_points().mean(axis=0)
                    axes.text(x, y, "\n".join(lines), style, bbox=WORD_BOX, parse_math=False)

    def _free_box(self, words: Words, yx: Array, half: Array, taken: list[Bbox]) -> Bbox | None:
        """Find room for a text. One beside its place covers no place that has a text."""
        corners, gap = self.view.field.corners, WORD_GAP_PT * self.page.pixels_per_pt
        places = yx[None] if words.centred else yx + (half + gap) * SIDES
        for place in places.clip(corners[0] + half, corners[-1] - half):
            box = Bbox([place - half, place + half])
            covers = not words.centred and box.padded(gap / 2).count_contains(words.yx)
            if not (covers or box.count_overlaps(taken)):
                return box
        return None


def draw_preview(figure: Figure, view: View) -> None:
    """Draw a small copy of a view's figure, for the screen."""
    drawing = ViewDrawing(view)
    zoom = min(PREVIEW_SIDE / max(view.field.shape), drawing.page.zoom)
    axes, size = figure.add_subplot(), PREVIEW_FILL * min(figure.get_size_inches() / drawing.inches)
    drawing.draw(axes, blended(view.planes, view.field, zoom), size)
    axes.images[0].set_interpolation("antialiased")


def _draw(
    axes: Axes,
    marks: Marks,
    transform: Transform,
    width: float,
    frame: BboxBase | None = None,
    **changes: Any,
) -> None:
    look = {"facecolor": "none", "edgecolor": marks.colour, "linewidth": width}
    if marks.form in ("disc", "patch"):
        look = {"facecolor": marks.colour, "edgecolor": "none", "linewidth": 0}
    for path in marks.paths:
        patch = PathPatch(path, joinstyle="round", capstyle="round", snap=False, **look | changes)
        patch.set_transform(transform)
        axes.add_artist(patch)
        if frame is not None:
            patch.set_clip_box(frame)
