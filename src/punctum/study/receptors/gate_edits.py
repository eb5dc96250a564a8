"""Changes to a tube's gates. A gate's cutoffs and adjustments follow it, or go with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from punctum.receptors.gates import Gate, Polygon, Range, adjusted
from punctum.study.receptors.protocol import require_names
from punctum.study.receptors.record import TubeRecord

T = TypeVar("T")


def with_gates(tube: TubeRecord, gates: Sequence[Gate]) -> TubeRecord:
    """Replace the gates. Adjustments stay for those that are unchanged."""
    require_names(gates)
    same = {gate.name for gate in gates if gate in tube.gates}
    gone = {gate.name for gate in tube.gates} - {gate.name for gate in gates}
    return replace(
        tube,
        gates=tuple(gates),
        adjustments={name: shape for name, shape in tube.adjustments.items() if name in same},
        cutoffs={name: each for name, each in tube.cutoffs.items() if name not in gone},
        pool_cutoffs={name: each for name, each in tube.pool_cutoffs.items() if name not in gone},
    )


def reshaped(tube: TubeRecord, name: str, shape: Range | Polygon) -> TubeRecord:
    """Move a gate that all tubes share."""
    return replace(tube, gates=adjusted(tube.gates, {name: shape}))


def with_adjustment(tube: TubeRecord, name: str, shape: Range | Polygon | None) -> TubeRecord:
    """Give one tube its own shape of a gate or, with None, the shared one again."""
    others = {other: each for other, each in tube.adjustments.items() if other != name}
    return replace(tube, adjustments=others if shape is None else others | {name: shape})


def renamed(tube: TubeRecord, old: str, new: str) -> TubeRecord:
    """Rename a population."""

    def rekeyed(by_name: Mapping[str, T]) -> dict[str, T]:
        return {new if name == old else name: value for name, value in by_name.items()}

    gates = tuple(Gate(new, gate.parts) if gate.name == old else gate for gate in tube.gates)
    require_names(gates)
    return replace(
        tube,
        gates=gates,
        adjustments=rekeyed(tube.adjustments),
        cutoffs=rekeyed(tube.cutoffs),
        pool_cutoffs=rekeyed(tube.pool_cutoffs),
    )


def without(gates: Sequence[Gate], name: str) -> list[Gate]:
    """Leave out a gate and all that lie within it."""
    parts = next(gate.parts for gate in gates if gate.name == name)
    within = [gate for gate in gates if gate.parts[: len(parts)] == parts != gate.parts]
    return [gate for gate in gates if gate.name != name and gate not in within]
