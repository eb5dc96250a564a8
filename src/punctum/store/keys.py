"""The one rule for all that is derived: it carries the key of its inputs.

Equal keys reuse a result, and unequal keys mean that it is out of date.
"""

import dataclasses
import functools
import hashlib
from collections.abc import Iterator, Mapping, Sequence, Set
from enum import Enum
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

KEY_LENGTH = 16
_WORDS, _NUMBERS = (bool, np.bool_, Enum, PurePath), (float, int, np.floating, np.integer)


def digest(content: bytes | str) -> str:
    """Return a short name for some content."""
    data = content.encode() if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:KEY_LENGTH]


def key_of(*inputs: object) -> str:
    """Return a short name for some values, which is the same in every program and on every day.

    They may be numbers, text, arrays, tables, anything with a method ``key``, and dataclasses or
    collections of those.
    """
    running = hashlib.sha256()
    for piece in _pieces(inputs):
        running.update(b"%d:" % len(piece))
        running.update(piece)
    return running.hexdigest()[:KEY_LENGTH]


@functools.cache
def program_key() -> str:
    """Return the key of this installation, which stands for the version of every method."""
    package = Path(__file__).parents[1]
    return key_of(sorted(path.stat().st_mtime_ns for path in package.rglob("*.py")))


def _pieces(value: object) -> Iterator[bytes]:
    if isinstance(value, str):
        yield f"text {value}".encode(errors="backslashreplace")
    elif value is None or value is pd.NA or isinstance(value, _WORDS):
        yield f"word {value}".encode(errors="backslashreplace")
    elif isinstance(value, _NUMBERS):
        yield f"number {float(value)!r}".encode()
    elif isinstance(value, bytes):
        yield from (b"bytes", value)
    elif isinstance(value, pd.DataFrame):
        yield from _pieces({str(name): column for name, column in value.items()})
    elif isinstance(value, np.ndarray | pd.Series | pd.Index):
        yield from _array_pieces(np.asarray(value))
    elif callable(own_key := getattr(value, "key", None)):
        yield f"key {own_key()}".encode()
    elif dataclasses.is_dataclass(value):
        fields = (field.name for field in dataclasses.fields(value) if field.compare)
        yield from _pieces({name: getattr(value, name) for name in fields})
    elif isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        yield from _pieces(["unordered", sorted(key_of(item) for item in items)])
    elif isinstance(value, Sequence):
        yield f"list {len(value)}".encode()
        for item in value:
            yield from _pieces(item)
    else:
        raise TypeError(f"A {type(value).__name__} cannot be part of a key.")


def _array_pieces(array: np.ndarray) -> Iterator[bytes]:
    if array.dtype.kind in "biuf":
        yield f"array {array.shape} {array.dtype.str}".encode()
        yield array.tobytes()
    else:
        yield from _pieces(array.tolist())
