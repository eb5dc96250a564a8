"""Lengths as microscope files and tables spell them."""

import math
import re
from typing import Any

from punctum.base.units import NM_PER_UNIT

Sizes = tuple[float | None, float | None]
"""The height and width of a pixel in nm."""

UNKNOWN: Sizes = (None, None)

_SPELLINGS = {
    r"pm|picomet(er|re)s?": NM_PER_UNIT["pm"],
    r"a|å|\\u00c5|\\u212b|[aå]ngstr[oö]ms?": NM_PER_UNIT["Å"],
    r"nm|nanomet(er|re)s?": NM_PER_UNIT["nm"],
    r"([uµμ]|\\u00b5|\\u03bc)m|microns?|micromet(er|re)s?": NM_PER_UNIT["um"],
    r"mm|millimet(er|re)s?": NM_PER_UNIT["mm"],
    r"m|met(er|re)s?": NM_PER_UNIT["m"],
}


def nm_per(unit: str) -> float | None:
    """Return the length of a unit in nm, however it is spelt, or None if it is no length."""
    for spelling, nm in _SPELLINGS.items():
        if re.fullmatch(spelling, unit.strip(), re.IGNORECASE):
            return nm
    return None


def in_nm(size: Any, unit: Any) -> float | None:
    """Convert a recorded size to nm. Anything but a positive length is unknown."""
    factor = nm_per(str(unit))
    try:
        size = float(size)
    except (TypeError, ValueError):
        return None
    return size * factor if factor and math.isfinite(size) and size > 0 else None
