"""The channel, gates and settings of a receptor analysis, saved to be applied to other files."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from punctum.base.errors import InputError
from punctum.io.export import write_text
from punctum.io.files import reading
from punctum.receptors.gates import Gate
from punctum.receptors.settings import (
    BeadSettings,
    BootstrapSettings,
    MixtureSettings,
    SearchSettings,
    SignalSettings,
)
from punctum.receptors.spillover import Spillover

MAX_MEGABYTES = 10


@dataclass(frozen=True)
class Method:
    """The settings that all tubes of a study share."""

    signal: SignalSettings = field(default_factory=SignalSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    mixture: MixtureSettings = field(default_factory=MixtureSettings)
    bootstrap: BootstrapSettings = field(default_factory=BootstrapSettings)

    def to_dict(self) -> dict[str, Any]:
        """Return one flat record, under the names of the command's options."""
        return {name: value for part in asdict(self).values() for name, value in part.items()}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Undo `to_dict`. What the record lacks takes its default."""
        return cls(
            SignalSettings.from_dict(record),
            SearchSettings.from_dict(record),
            MixtureSettings.from_dict(record),
            BootstrapSettings.from_dict(record),
        )


@dataclass(frozen=True)
class Protocol:
    """What to measure and how. The ``beads``' levels are those of its ``channel``."""

    channel: str = ""
    gates: tuple[Gate, ...] = ()
    method: Method = field(default_factory=Method)
    beads: BeadSettings = field(default_factory=BeadSettings)
    spillover: Spillover | None = None

    def __post_init__(self) -> None:
        require_names(self.gates)

    def to_dict(self) -> dict[str, Any]:
        """Return one flat record, as saved with results."""
        return {
            "channel": self.channel,
            **self.beads.to_dict(),
            **self.method.to_dict(),
            "gates": [gate.to_dict() for gate in self.gates],
            "spillover": asdict(self.spillover) if self.spillover else None,
        }

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Undo `to_dict`."""
        matrix = record.get("spillover")
        return cls(
            str(record["channel"]),
            tuple(Gate.from_dict(gate) for gate in record["gates"]),
            Method.from_dict(record),
            BeadSettings.from_dict(record),
            Spillover.of(matrix["channels"], matrix["rows"]) if matrix else None,
        )

    def save(self, path: Path) -> None:
        """Write the protocol as JSON."""
        write_text(json.dumps(self.to_dict(), indent=2), path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a saved protocol, or the record in a folder of results."""
        with reading(path, "gates and settings", MAX_MEGABYTES):
            try:
                return cls.from_dict(json.loads(path.read_bytes()))
            except KeyError as error:
                raise ValueError(f"it has no entry {error}") from error
            except InputError as error:
                raise InputError(f"{path.name}: {error}") from error


def require_names(gates: Sequence[Gate]) -> None:
    """Refuse gates whose names do not tell them apart."""
    for name, count in Counter(gate.name for gate in gates).items():
        if count > 1 or not name.strip():
            raise InputError(f"Each population needs a name of its own, and '{name}' is not.")
