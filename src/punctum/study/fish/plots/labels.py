"""Users' names in figures, however long they are."""

import textwrap

from punctum.study.style import plain


def wrapped(name: str, letters: int) -> str:
    """Break a name into lines."""
    return plain(textwrap.fill(name, letters))
