"""The channel, gates and settings of a receptor analysis, saved to be applied to other files."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from punctum.base.errors import InputError
from punctum.io.export import write_text
from punctum.io.files import reading
from punctum.receptors.gates import Gate
from punctum.receptors.settings import (
    BootstrapSettings,
    MixtureSettings,
    SearchSettings,
    SignalSettings,
)

MAX_MEGABYTES = 10


@dataclass(frozen=True)
class Protocol:
    """What to measure and how. With no gates, all cells are one population."""

    channel: str = ""
    gates: tuple[Gate, ...] = ()
    signal: SignalSettings = field(default_factory=SignalSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    mixture: MixtureSettings = field(default_factory=MixtureSettings)
    bootstrap: BootstrapSettings = field(default_factory=BootstrapSettings)

    def __post_init__(self) -> None:
        for name, count in Counter(gate.name for gate in self.gates).items():
            if count > 1 or not name.strip():
                raise InputError(f"Each population needs a name of its own, and '{name}' is not.")

    def to_dict(self) -> dict[str, Any]:
        """Return one flat record, as saved with results."""
        record: dict[str, Any] = {"channel": self.channel}
        for settings in (self.signal, self.search, self.mixture, self.bootstrap):
            record |= settings.to_dict()
        return record | {"gates": [gate.to_dict() for gate in self.gates]}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Undo `to_dict`."""
        return cls(
            str(record["channel"]),
            tuple(Gate.from_dict(gate) for gate in record["gates"]),
            SignalSettings.from_dict(record),
            SearchSettings.from_dict(record),
            MixtureSettings.from_dict(record),
            BootstrapSettings.from_dict(record),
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
