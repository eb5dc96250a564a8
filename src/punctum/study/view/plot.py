"""A view as one of an output's figures."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from punctum.study.output import Plot
from punctum.study.overlay import as_jpeg
from punctum.study.view.description import View
from punctum.study.view.page import Page
from punctum.study.view.table import points_in_view

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SMALL_COPY_WIDTH = 700
"""The least, in pixels."""


def view_plot(view: View, title: str, caption: str, folded: bool = False) -> Plot:
    """Return a plot that is small on screen and in the report, and at full resolution in files."""
    if view.planes and (zoom := Page.of(view).zoom) < 1:
        caption += f" For its size, the image is shown {1 / zoom:.0f} times smaller than it is."
    return Plot(
        title,
        caption,
        partial(_draw, view=view),
        partial(points_in_view, view),
        folded,
        view.width_mm,
        save=partial(_save, view),
    )


def _draw(figure: "Figure", view: View) -> None:
    from punctum.study.view.drawing import draw_preview

    draw_preview(figure, view)


def _save(view: View, *paths: Path) -> bytes | None:
    from punctum.study.view.files import write_view

    if (picture := write_view(view, *paths)) is None:
        return None
    while picture.shape[1] >= 2 * SMALL_COPY_WIDTH:  # Halving is the quickest way to shrink.
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return as_jpeg(picture)
