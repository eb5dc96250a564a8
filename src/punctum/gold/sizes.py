"""The sizes of gold, as users type them and as the detector takes them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from punctum.base.errors import InputError
from punctum.base.units import Length, length_unit, parse_lengths, size_text

_TO = re.compile(r"(?<=[\dmx])\s*(?:-|–|to)\s*(?=[\d.])", re.IGNORECASE)
_NUMBER = re.compile(r"\d*[.,]?\d+")


@dataclass(frozen=True, order=True)
class Size:
    """One label's gold, as a range of diameters such as silver enhancement gives.

    Parameters
    ----------
    low
        The least diameter, in pixels.
    high
        The greatest, which equals ``low`` for a single size.
    """

    low: float
    high: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            raise InputError("Give the particles' diameter, as a number of pixels.")
        if self.low > self.high:
            raise InputError("Give a range of diameters from small to large, such as 10-40nm.")

    @property
    def nominal(self) -> float:
        """The diameter that stands for this size in ``diameter_px``: a range's geometric mean."""
        return math.sqrt(self.low * self.high) if self.low < self.high else self.low


def parse_sizes(text: str) -> list[tuple[Length, Length]]:
    """Read ``6nm, 10-40nm`` as the two ends of each size, which are equal for a single one."""
    listed = _TO.sub("; ", text)
    try:
        lengths = parse_lengths(listed)
    except InputError as error:
        raise InputError(str(error).replace(listed, text)) from None
    upper_ends = {len(_NUMBER.findall(text[: to.start()])) for to in _TO.finditer(text)}
    sizes: list[tuple[Length, Length]] = []
    for index, length in enumerate(lengths):
        if index not in upper_ends:
            sizes.append((length, length))
            continue
        low, high = sizes.pop()
        if low != high or low.unit != length.unit or low.value >= length.value:
            raise InputError(
                f"'{text}' is not a range. Write it from small to large in one unit, like 10-40nm."
            )
        sizes.append((low, length))
    return sizes


def sizes_text(text: str) -> str:
    """Return typed sizes in one spelling and order, such as ``6 nm, 10-40 nm``."""
    ends = parse_sizes(text) if text else []
    sizes = sorted({(low.value, high.value, low.unit) for low, high in ends})
    return ", ".join(size_text(*size) for size in sizes)


def as_typed(sizes: Iterable[Size], pixel_size_nm: float | None) -> str:
    """Return measured sizes as a user would type them."""
    factor, unit = length_unit(pixel_size_nm)
    ends = (dict.fromkeys(f"{end * factor:.1f}" for end in (size.low, size.high)) for size in sizes)
    return sizes_text(", ".join(f"{'-'.join(pair)} {unit}" for pair in ends))
