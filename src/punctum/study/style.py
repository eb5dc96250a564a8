"""The look that all figures share.

Figures are drawn in black on white and recoloured afterwards. matplotlib's own styles are global,
so a report being written in a worker would otherwise take on the window's dark theme.
"""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

Drawing = Callable[[Figure], object]
"""Draws one plot on an empty figure."""

EDITABLE_TEXT: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42}
EXPORT_SIZE_INCHES = (6.4, 4.4)


def ink() -> str:
    """Return the colour for lines and text that should follow the theme."""
    return "black"


def plain(text: object) -> str:
    """Keep users' text from being read as a formula, or hidden from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def paper_figure(drawing: Drawing) -> Figure:
    """Draw a fresh figure on white, for export."""
    figure = Figure(figsize=EXPORT_SIZE_INCHES, layout="constrained")
    drawing(figure)
    apply_style(figure)
    return figure


def apply_style(figure: Figure, text: str = "black", background: str = "white") -> None:
    """Give a drawn figure the shared look, with everything black turned into ``text``."""
    figure.set_facecolor(background)
    for axes in figure.axes:
        _style_axes(axes, text, background)
    if text == ink():
        return
    legends = [*figure.legends, *(axes.get_legend() for axes in figure.axes)]
    artists = [*figure.texts, *(a for legend in legends if legend for a in legend.findobj())]
    for axes in figure.axes:
        artists += [*axes.get_children(), axes.xaxis.label, axes.yaxis.label]
    for artist in artists:
        _recolour(artist, text)


def _style_axes(axes: Axes, text: str, background: str) -> None:
    axes.set_facecolor(background)
    axes.tick_params(which="both", colors=text)
    if "top" in axes.spines and axes.yaxis.get_ticks_position() != "right":
        axes.spines[["top", "right"]].set_visible(False)
    if legend := axes.get_legend():
        legend.get_frame().set(facecolor=background, edgecolor="none", alpha=0.6)


def _recolour(artist: object, colour: str) -> None:
    properties: tuple[str, ...] = ()
    if isinstance(artist, Text):
        properties = ("color",)
    elif isinstance(artist, Line2D):
        properties = ("color", "markerfacecolor", "markeredgecolor")
    elif isinstance(artist, Patch | Collection):
        properties = ("facecolor", "edgecolor")
    for name in properties:
        current = getattr(artist, f"get_{name}")()
        if isinstance(artist, Collection):
            if len(current) != 1 or artist.get_array() is not None:
                continue
            current = current[0]
        *rgb, alpha = to_rgba(current)
        if alpha > 0 and not any(rgb):
            getattr(artist, f"set_{name}")(to_rgba(colour, alpha))
