"""Legends under a figure, where they hide nothing, and names that fit there."""

import math
import textwrap
from collections.abc import Mapping
from unicodedata import east_asian_width

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from punctum.study.style import plain

LONGEST_NAME = 30
FONT_PT = 8.5
LETTER_PT, KEY_PT = 0.55 * FONT_PT, 3 * FONT_PT


def legend_below(figure: Figure, keys: Mapping[str, Artist], longest: int = LONGEST_NAME) -> None:
    """Add a legend with as many columns as fit. Names are cut to ``longest`` letters."""
    names = [_abridged(name, longest) for name in keys]
    widest = max(sum(1 + (east_asian_width(letter) == "W") for letter in name) for name in names)
    most_columns = max(72 * figure.get_figwidth() // (KEY_PT + widest * LETTER_PT), 1)
    rows = math.ceil(len(names) / most_columns)
    figure.legend(
        keys.values(),
        map(plain, names),
        loc="outside lower center",
        ncols=math.ceil(len(names) / rows),
        frameon=False,
        fontsize=FONT_PT,
        handlelength=1.6,
        handletextpad=0.4,
        columnspacing=1,
    )


def keys_of(axes: Axes) -> dict[str, Artist]:
    """Return what is drawn with a label. Users' names need keys of their own: "_a" is hidden."""
    handles, labels = axes.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def wrapped(name: str, letters: int) -> str:
    """Break a name into lines."""
    return plain(textwrap.fill(name, letters))


def _abridged(name: str, longest: int) -> str:
    """Keep both ends of a long name."""
    half = longest // 2
    return name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}"
