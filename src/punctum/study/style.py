"""The look that all figures share.

Figures are drawn in black on white and recoloured afterwards. matplotlib's own styles are global,
so a report being written in a worker would otherwise take on the window's dark theme.
"""

from collections.abc import Callable
from functools import cache

from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

from punctum.study.output import MM_PER_INCH, PAGE_MM

Drawing = Callable[[Figure], object]
"""Draws one plot on an empty figure."""

# Okabe and Ito's, without black, and with yellow last since it is faint on white.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#808080", "#f0e442")
FONT = "DejaVu Sans"
LAYOUT_DPI = 300
PRINT_SCALE = 0.75
"""Turns matplotlib's 10 pt lettering into a journal's 7.5 pt, and thins lines to match."""


def colour(number: int) -> str:
    """Return the colour of a series, counted from 0. Colour-blind readers can tell them apart."""
    return COLOURS[number % len(COLOURS)]


def ink() -> str:
    """Return the colour for lines and text that should follow the theme."""
    return "black"


def plain(text: object) -> str:
    """Keep users' text from being read as a formula, or hidden from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def paper_figure(drawing: Drawing, width_mm: float = PAGE_MM, height_mm: float = 120) -> Figure:
    """Draw and lay out a fresh figure on white, at the size at which it is to be printed."""
    inches = width_mm / MM_PER_INCH, height_mm / MM_PER_INCH
    # At a screen's resolution letters snap to pixels, and long labels would be measured too short.
    figure = Figure(inches, LAYOUT_DPI, layout="constrained")
    drawing(figure)
    apply_style(figure)
    for artist in figure.findobj():
        if isinstance(artist, Text):
            artist.set_fontsize(float(artist.get_fontsize()) * PRINT_SCALE)
        elif isinstance(artist, Line2D):
            artist.set_linewidth(artist.get_linewidth() * PRINT_SCALE)
            artist.set_markersize(artist.get_markersize() * PRINT_SCALE)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        if any(axes.get_aspect() != "auto" for axes in figure.axes):
            engine.execute(figure)  # A picture shrinks to its shape, which moves its labels.
    figure.set_layout_engine(None)  # Or each format that is saved would lay it out again.
    return figure


def apply_style(figure: Figure, text: str = "black", background: str = "white") -> None:
    """Give a drawn figure the shared look, with everything black turned into ``text``."""
    figure.set_facecolor(background)
    for axes in figure.axes:
        _style_axes(axes, text, background)
    for label in figure.findobj(Text):
        if len(fonts := fonts_for(label.get_text())) > 1:
            label.set_fontfamily(fonts)
    if text == ink():
        return
    legends = [*figure.legends, *(axes.get_legend() for axes in figure.axes)]
    artists = [*figure.texts, *(a for legend in legends if legend for a in legend.findobj())]
    for axes in figure.axes:
        artists += [*axes.get_children(), axes.xaxis.label, axes.yaxis.label]
    for artist in artists:
        _recolour(artist, text)


def fonts_for(text: str) -> list[str]:
    """Name the fonts that a text needs, with the usual one first."""
    return [FONT, *sorted(set(map(_font_with, text)) - {FONT})]


@cache
def _font_with(letter: str) -> str:
    """Name an installed font that has a letter, such as one of a Chinese group's name."""
    if letter.isascii():
        return FONT
    for font in sorted(fontManager.ttflist, key=lambda font: (font.name != FONT, font.name)):
        # matplotlib's Last Resort font has a box for every letter.
        is_plain = font.style == "normal" and not font.name.startswith("Last Resort")
        if is_plain and get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return FONT


def _style_axes(axes: Axes, text: str, background: str) -> None:
    axes.set_facecolor(background)
    axes.tick_params(which="both", colors=text)
    for each in (axes, *axes.child_axes):
        for axis in (each.xaxis, each.yaxis):
            if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
                formatter.set_useOffset(False)  # Or 1.0002 reads 0.0002, with "+1" in a corner.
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
