"""A view drawn on a figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.transforms import Affine2D, Bbox, BboxBase, Transform, TransformedBbox

from punctum.study.view.description import View, Words
from punctum.study.view.key import ROW, TEXT_PT, key_of, text_width
from punctum.study.view.marks import CASING_PT, LINE_PT, Marks, marks_of
from punctum.study.view.page import Page
from punctum.study.view.pixels import Picture, blended

PREVIEW_SIDE = 800
PREVIEW_FILL = 0.95
"""The share of a figure that its layout leaves to one pair of bare axes."""
KEY_LINE_PT, WORD_GAP_PT = 1.0, 3.0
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
        field, per_pt = self.view.field, self.page.pixels_per_pt
        style = {"size": size * TEXT_PT, "ha": "center", "va": "center", "color": WORD_COLOUR}
        taken: list[Bbox] = []
        for words in (own for own in self.view.overlays if isinstance(own, Words)):
            for row in np.flatnonzero(field.holds(words.yx)).tolist():
                half = per_pt * np.array([ROW, text_width(words.texts[row]) + 2]) / 2
                yx = words.yx[row]
                if not words.centred:
                    yx = yx + (half + WORD_GAP_PT * per_pt) * (-1, 1)
                yx = yx.clip(field.corners[0] + half, field.corners[-1] - half)
                box = Bbox([yx - half, yx + half])
                if not box.count_overlaps(taken):
                    taken.append(box)
                    y, x = yx
                    axes.text(x, y, words.texts[row], style, bbox=WORD_BOX, parse_math=False)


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
