"""Settings written once, for a panel's form, a command's options and the saved record."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from types import NoneType
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

from punctum.base.errors import InputError


def setting(
    default: Any,
    label: str,
    help: str,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    unit: str = "",
    advanced: bool = False,
) -> Any:
    """Declare a field of type bool, int, float, str or ``Literal[...]``, maybe ``| None``."""
    metadata = {
        "label": label,
        "help": help,
        "minimum": minimum,
        "maximum": maximum,
        "unit": unit,
        "advanced": advanced,
    }
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Setting:
    """All that is known about one field."""

    name: str
    kind: type
    choices: tuple[Any, ...]
    optional: bool
    default: Any
    label: str
    help: str
    minimum: float | None
    maximum: float | None
    unit: str
    advanced: bool

    def check(self, value: Any) -> None:
        """Refuse, by name, a value of the wrong type or out of range."""
        if value is None and self.optional:
            return
        if (wanted := self._unmet(value)) is not None:
            raise InputError(f"{self.label} ({self.name}) must be {wanted}, not {value!r}.")

    def _unmet(self, value: Any) -> str | None:
        if self.choices:
            return None if value in self.choices else f"one of {', '.join(map(str, self.choices))}"
        if self.kind in (bool, str):
            wanted = "true or false" if self.kind is bool else "text"
            return None if isinstance(value, self.kind) else wanted
        if self.kind is int and not isinstance(value, numbers.Integral):
            return "a whole number"
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            return "a number"
        if self.minimum is not None and float(value) < self.minimum:
            return f"at least {self.minimum:g} {self.unit}".strip()
        if self.maximum is not None and float(value) > self.maximum:
            return f"at most {self.maximum:g} {self.unit}".strip()
        return None


@dataclass(frozen=True)
class Settings:
    """Base of each analysis's settings. Values are checked when an instance is made."""

    def __post_init__(self) -> None:
        for field in describe(type(self)):
            field.check(getattr(self, field.name))

    def to_dict(self) -> dict[str, Any]:
        """Return the record that is saved with results."""
        return {field.name: getattr(self, field.name) for field in describe(type(self))}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Take this class's fields from a record. Those that it lacks keep their defaults."""
        return cls(**{f.name: record[f.name] for f in describe(cls) if f.name in record})


def describe(settings: type) -> tuple[Setting, ...]:
    """List the fields of a dataclass that were declared with ``setting``."""
    return _described(settings)


@functools.cache
def _described(settings: Any) -> tuple[Setting, ...]:
    hints = get_type_hints(settings)
    return tuple(
        Setting(field.name, *_unpack(hints[field.name]), field.default, **field.metadata)
        for field in dataclasses.fields(settings)
        if "label" in field.metadata
    )


def _unpack(hint: Any) -> tuple[type, tuple[Any, ...], bool]:
    """Split a type hint into its plain type, its choices and whether it allows None."""
    optional = NoneType in get_args(hint)
    if optional:
        (hint,) = (member for member in get_args(hint) if member is not NoneType)
    if get_origin(hint) is Literal:
        return type(get_args(hint)[0]), get_args(hint), optional
    return hint, (), optional
