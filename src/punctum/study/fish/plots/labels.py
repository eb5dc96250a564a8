"""Users' names in figures, however long they are."""

import textwrap
from collections.abc import Mapping

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from punctum.study.style import plain

LETTERS_PER_INCH = 10
"""Of small lettering, in the widest scripts."""


def wrapped(name: str, letters: int) -> str:
    """Break a name into lines."""
    return plain(textwrap.fill(name, letters))


def legend_above(figure: Figure, marks: Mapping[str, Artist]) -> None:
    """Name each mark above the plot, in as many columns as fit."""
    room = int(figure.get_figwidth() * LETTERS_PER_INCH)
    columns = max(room // (max(map(len, marks)) + 3), 1)
    names = [wrapped(name, room) for name in marks]
    style = {"fontsize": "small", "frameon": False, "columnspacing": 1, "handletextpad": 0.5}
    figure.legend(list(marks.values()), names, loc="outside upper center", ncols=columns, **style)
