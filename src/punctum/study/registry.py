"""The kinds of study. Each package is loaded only when a study of its kind is."""

from collections.abc import Callable
from typing import Any

from punctum.base.errors import InputError
from punctum.study import fish, gold
from punctum.study.kind import Kind

KINDS: dict[str, tuple[str, Callable[[], Kind[Any]]]] = {
    "gold": ("Gold particles", lambda: gold.KIND),
    "fish": ("Fish metastases", lambda: fish.KIND),
}
TITLES = {name: title for name, (title, _) in KINDS.items()}


def kind_named(name: str) -> Kind[Any]:
    """Return a kind of study."""
    if name not in KINDS:
        raise InputError(f"A study is of {' or '.join(KINDS)}, not of '{name}'.")
    return KINDS[name][1]()
