"""The names of labels and the rims of compartments, as users type them."""

import re

from punctum.base.errors import InputError
from punctum.base.units import Length, parse_lengths, size_in

EVERY_COMPARTMENT = ""
_SEPARATOR = re.compile(r";|,(?!\d)|(?<!\d),")


def key_of_label(text: str) -> str:
    """Return what tells a label from others: its size, or else its words."""
    return size_in(text) or " ".join(text.casefold().split())


def parse_names(text: str) -> dict[str, str]:
    """Read ``AMPAR 6 nm, counter 1 = NMDAR`` as a name for each label's key."""
    names: dict[str, str] = {}
    for item in items_of(text):
        label, equals, name = (part.strip() for part in item.partition("="))
        if not (label and name if equals else size_in(label)):
            raise InputError(
                f"'{item}' does not say which label it names. Write the name with its size, like "
                "'AMPAR 6 nm', or a class from ImageJ like 'counter 0 = AMPAR'."
            )
        if key_of_label(label) in names:
            raise InputError(f"'{text}' gives {key_of_label(label)} two names.")
        names[key_of_label(label)] = name or label
    return names


def parse_rims(text: str) -> dict[str, Length]:
    """Read ``30nm`` or ``synapse = 30nm, spine = 20nm`` as a rim by compartment in lower case."""
    rims = {}
    for item in items_of(text):
        compartment, _, length = item.rpartition("=")
        rim, *others = parse_lengths(length.strip())
        if others or compartment.strip().casefold() in rims:
            raise InputError(f"'{text}' has several rims. Name each, like 'synapse = 30nm'.")
        rims[compartment.strip().casefold()] = rim
    return rims


def items_of(text: str) -> list[str]:
    """Split a list at its commas and semicolons."""
    return [item.strip() for item in _SEPARATOR.split(text) if item.strip()]
