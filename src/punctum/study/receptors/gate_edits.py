"""Changes to a tube's gates. A gate's cutoffs and adjustments follow it, or go with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from punctum.receptors.gates import Gate, Polygon, Range, adjusted
from punctum.study.receptors.protocol import require_names
from punctum.study.receptors.record import TubeRecord
from punctum.study.receptors.sheet import named_apart

T = TypeVar("T")
Shape = Range | Polygon


def with_gates(tube: TubeRecord, gates: Sequence[Gate]) -> TubeRecord:
    """Replace the study's gates. A private gate stays, under a name that is still free."""
    names = {gate.name for gate in gates}
    for gate in tube.private_gates:
        if gate.name in names:
            taken = [*names, *(each.name for each in tube.all_gates)]
            tube = renamed(tube, gate.name, named_apart(gate.name, taken))
    return _with_all(tube, gates, tube.private_gates)


def with_new_gate(
    tube: TubeRecord, name: str, within: str, shape: Shape, private: bool
) -> TubeRecord:
    """Add a gate within another, or within none for ""."""
    parts = next((gate.parts for gate in tube.all_gates if gate.name == within), ())
    new = Gate(name, (*parts, shape))
    if private:
        return _with_all(tube, tube.gates, [*tube.private_gates, new])
    return with_gates(tube, [*tube.gates, new])


def without(tube: TubeRecord, name: str) -> TubeRecord:
    """Delete a gate and all that lie within it."""
    parts = next((gate.parts for gate in tube.all_gates if gate.name == name), None)
    if parts is None:
        return tube

    def stays(gate: Gate) -> bool:
        return gate.name != name and not gate.parts[: len(parts)] == parts != gate.parts

    shared = tube.gates if tube.is_private(name) else list(filter(stays, tube.gates))
    return _with_all(tube, shared, list(filter(stays, tube.private_gates)))


def _with_all(tube: TubeRecord, gates: Sequence[Gate], private: Sequence[Gate]) -> TubeRecord:
    """Adjustments stay for the gates that are unchanged."""
    require_names([*gates, *private])
    same = {gate.name for gate in gates if gate in tube.gates}
    gone = {gate.name for gate in tube.all_gates} - {gate.name for gate in (*gates, *private)}
    return replace(
        tube,
        gates=tuple(gates),
        private_gates=tuple(private),
        adjustments={name: shape for name, shape in tube.adjustments.items() if name in same},
        cutoffs={name: each for name, each in tube.cutoffs.items() if name not in gone},
        pool_cutoffs={name: each for name, each in tube.pool_cutoffs.items() if name not in gone},
    )


def reshaped(tube: TubeRecord, name: str, shape: Shape) -> TubeRecord:
    """Move a gate, and with it the side that it gives to those within it."""
    private = adjusted(tube.all_gates, {name: shape})[len(tube.gates) :]
    return replace(tube, gates=adjusted(tube.gates, {name: shape}), private_gates=private)


def with_adjustment(tube: TubeRecord, name: str, shape: Shape | None) -> TubeRecord:
    """Give one tube its own shape of a gate or, with None, the shared one again."""
    others = {other: each for other, each in tube.adjustments.items() if other != name}
    return replace(tube, adjustments=others if shape is None else others | {name: shape})


def renamed(tube: TubeRecord, old: str, new: str) -> TubeRecord:
    """Rename a population."""

    def rekeyed(by_name: Mapping[str, T]) -> dict[str, T]:
        return {new if name == old else name: value for name, value in by_name.items()}

    gates = tuple(Gate(new, gate.parts) if gate.name == old else gate for gate in tube.all_gates)
    require_names(gates)
    return replace(
        tube,
        gates=gates[: len(tube.gates)],
        private_gates=gates[len(tube.gates) :],
        adjustments=rekeyed(tube.adjustments),
        cutoffs=rekeyed(tube.cutoffs),
        pool_cutoffs=rekeyed(tube.pool_cutoffs),
    )
