"""From tubes to populations: compensate, gate, subtract the control, calibrate and pool."""

import dataclasses
import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress
from punctum.io.values import read_cells
from punctum.receptors.beads import BeadCalibration, calibrate_beads, parse_levels
from punctum.receptors.gates import Gate
from punctum.receptors.sample import MIN_CELLS, Floats
from punctum.receptors.settings import SignalSettings
from punctum.receptors.tubes import Tube
from punctum.study.receptors.protocol import Protocol

UNGATED = Gate("all cells")
RECEPTORS = "receptors per cell"
FLUORESCENCE = "fluorescence units"


@dataclass(frozen=True)
class Experiment:
    """The tubes to analyse. ``pools`` names each one's set of replicates, or is "" for none."""

    tubes: tuple[Tube, ...]
    pools: tuple[str, ...] = ()
    control: Tube | None = None
    beads: Tube | None = None


@dataclass(frozen=True, eq=False)
class Population:
    """The cells of one gate, in one tube or in a pool of ``replicates``.

    ``events`` numbers the cells from 1 within their tube. ``unit`` is "" for a table's column.
    """

    sample: str
    gate: str
    channel: str
    unit: str
    values: Floats
    events: NDArray[np.intp]
    saturated: NDArray[np.bool_]
    background: float = math.nan
    replicates: tuple["Population", ...] = ()

    @property
    def label(self) -> str:
        """The sample and the gate."""
        return label_of(self.sample, self.gate)

    @cached_property
    def fingerprint(self) -> str:
        """Identifies these values, so that a cutoff set by hand never lands on other ones."""
        return hashlib.blake2b(self.values.tobytes()).hexdigest()


@dataclass(frozen=True)
class Problem:
    """Why one population has no result."""

    sample: str
    gate: str
    cause: str


def label_of(sample: str, gate: str) -> str:
    """Name a population."""
    return sample if gate == UNGATED.name else f"{sample}, {gate}"


def read_tubes(
    paths: Sequence[Path], sheet: str | None = None, progress: Progress = no_progress
) -> list[Tube]:
    """Read each file once. Files of one name are told apart by their folders."""
    paths = list({path.resolve(): path for path in paths}.values())
    names = Counter(path.name for path in paths)
    tubes: list[Tube] = []
    for done, path in enumerate(paths):
        progress(done / len(paths), f"Reading {path.name}")
        tube = read_cells(path, sheet=sheet)
        folder = f"{path.resolve().parent.name}/" if names[path.name] > 1 else ""
        tubes.append(named_apart(dataclasses.replace(tube, name=folder + tube.name), tubes))
    return tubes


def named_apart(tube: Tube, others: Sequence[Tube]) -> Tube:
    """Return the tube under a name that none of the others has."""
    name, number = tube.name, 1
    while any(other.name == name for other in others):
        number += 1
        name = f"{tube.name} ({number})"
    return dataclasses.replace(tube, name=name)


def as_measured(tube: Tube, settings: SignalSettings) -> Tube:
    """Return the tube whose values are gated and analysed."""
    return tube.compensated() if compensates(tube, settings) else tube


def compensates(tube: Tube, settings: SignalSettings) -> bool:
    """Whether a tube has a compensation matrix that is to be applied."""
    return bool(tube.spillover) and settings.compensate and not settings.already_counts


def detector_of(experiment: Experiment, channel: str) -> str:
    """Turn a stain into its detector's name, which is all that beads and controls may carry."""
    errors = []
    for tube in experiment.tubes:
        try:
            return tube.channel(channel).name
        except InputError as error:
            errors.append(error)
    raise errors[0] if errors else InputError("There is no file or layer to analyse.")


def calibration_of(experiment: Experiment, protocol: Protocol) -> BeadCalibration | None:
    """Fit the beads, if there are any. They are not compensated, as they carry no other stain."""
    if experiment.beads is None:
        return None
    levels = parse_levels(protocol.signal.bead_levels)
    if not levels:
        raise InputError(f"{experiment.beads.name}: give the bead levels from the lot's sheet.")
    detector = detector_of(experiment, protocol.channel)
    unused = parse_levels(protocol.signal.unused_levels)
    return calibrate_beads(experiment.beads, detector, levels, unused)


def populations_of(
    experiment: Experiment,
    protocol: Protocol,
    calibration: BeadCalibration | None,
    progress: Progress = no_progress,
) -> tuple[list[Population], list[Problem]]:
    """Return each gate's cells in each pool and tube, and the reasons for those that are absent."""
    if protocol.signal.already_counts and (experiment.control or experiment.beads):
        raise InputError("Values that are already receptors per cell take no control or beads.")
    detector_of(experiment, protocol.channel)
    populations, problems = [], []
    pools: dict[tuple[str, str], list[Population]] = {}
    for done, tube in enumerate(experiment.tubes):
        progress(done / len(experiment.tubes), f"Gating {tube.name}")
        for gate in protocol.gates or (UNGATED,):
            try:
                populations.append(_population(tube, gate, experiment, protocol, calibration))
            except InputError as error:
                problems.append(Problem(tube.name, gate.name, str(error)))
                continue
            if experiment.pools and (pool := experiment.pools[done]):
                pools.setdefault((pool, gate.name), []).append(populations[-1])
    pooled = []
    for (pool, gate_name), members in pools.items():
        if len({member.unit for member in members}) > 1:
            problems.append(Problem(pool, gate_name, "Its files are not in the same unit."))
        elif len(members) > 1:
            taken = any(tube.name == pool for tube in experiment.tubes)
            pooled.append(_pooled(f"{pool} (pooled)" if taken else pool, members))
    return pooled + populations, problems


def _population(
    tube: Tube,
    gate: Gate,
    experiment: Experiment,
    protocol: Protocol,
    calibration: BeadCalibration | None,
) -> Population:
    settings, raw = protocol.signal, tube.channel(protocol.channel)
    measured = as_measured(tube, settings)
    events = np.flatnonzero(gate.contains(measured))
    values = measured.channel(raw.name).values[events]
    background = math.nan
    if control := experiment.control:
        # The sample's matrix serves both, so that the two are on one scale.
        control = control.compensated(tube.spillover if compensates(tube, settings) else "")
        background = _background(control, gate, raw.name)
        values -= background
    unit = RECEPTORS if settings.already_counts else FLUORESCENCE if tube.from_cytometer else ""
    if calibration is not None and experiment.beads is not None:
        if experiment.beads.channel(raw.name).name != calibration.channel:
            raise InputError(f"Its stain is on {raw.name}, and not on {calibration.channel}.")
        values, unit = calibration.to_molecules(values) / settings.dyes_per_antibody, RECEPTORS
    saturated = raw.saturated()[events]
    return Population(
        tube.name, gate.name, raw.label, unit, values, events + 1, saturated, background
    )


def _background(control: Tube, gate: Gate, detector: str) -> float:
    values = control.channel(detector).values[gate.contains(control)]
    values = values[np.isfinite(values)]
    if len(values) < MIN_CELLS:
        raise TooFewError(
            f"The control {control.name} has {len(values)} cells in '{gate.name}', and at least "
            f"{MIN_CELLS} are needed. A control must carry the stains that the gates use."
        )
    return float(values.mean())


def _pooled(name: str, members: list[Population]) -> Population:
    return dataclasses.replace(
        members[0],
        sample=name,
        values=np.concatenate([member.values for member in members]),
        events=np.concatenate([member.events for member in members]),
        saturated=np.concatenate([member.saturated for member in members]),
        replicates=tuple(members),
    )
