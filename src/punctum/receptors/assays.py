"""One receptor in one tube, with the control and beads that belong to it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from punctum.base.errors import InputError, TooFewError
from punctum.receptors.background import Control
from punctum.receptors.beads import BeadCalibration
from punctum.receptors.counts import Scale
from punctum.receptors.gates import Gate
from punctum.receptors.sample import MIN_CELLS, Floats
from punctum.receptors.settings import SearchSettings, SignalSettings
from punctum.receptors.spillover import Spillover
from punctum.receptors.tubes import Channel, Detector, Tube


@dataclass(frozen=True, eq=False)
class Gated:
    """A population's fluorescence. ``events`` numbers its cells from 1 within their tube."""

    fluorescence: Floats
    events: NDArray[np.int32]
    saturated: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Assay:
    """A tube's receptor channel. It is refused if its tubes and beads are not on one scale.

    ``control_beads`` are for a control that was run apart from the tube. ``spillover`` takes
    the place of the files' own matrices.
    """

    tube: Tube
    channel: str
    control: Tube | None = None
    beads: BeadCalibration | None = None
    control_beads: BeadCalibration | None = None
    spillover: Spillover | None = None
    settings: SignalSettings = field(default_factory=SignalSettings)

    def __post_init__(self) -> None:
        if self.settings.already_counts and (self.control or self.beads):
            raise InputError("Values that are already receptors per cell take no control or beads.")
        if self.beads is not None:
            _require_beads_of(self.tube, self.raw, self.beads)
        if self.control is None:
            return
        blank = self.control.channel(self.raw.name)
        if bridge := self._bridge:
            _require_beads_of(self.control, blank, bridge[0])
        else:
            advice = "Use a control run at the same settings, or give each its own beads."
            _require_same(self.control, blank, self.tube.name, self.raw.detector, advice)

    @property
    def raw(self) -> Channel:
        """The receptor's channel, not compensated."""
        return self.tube.channel(self.channel)

    @property
    def scale(self) -> Scale:
        """How this tube's fluorescence becomes counts."""
        return Scale(self.beads, self.settings.dyes_per_antibody)

    @cached_property
    def matrix(self) -> Spillover | None:
        """The spillover that is undone in the tube, if any."""
        return matrix_for(self.tube, self.spillover, self.settings)

    def gated(self, gate: Gate) -> Gated:
        """Return the compensated fluorescence of the cells in a gate."""
        inside = np.flatnonzero(gate.contains(self._compensated))
        values = self._compensated.channel(self.raw.name).values[inside]
        return Gated(values, inside.astype(np.int32) + 1, self.raw.saturated()[inside])

    def gated_control(self, gate: Gate, settings: SearchSettings) -> Control | None:
        """Return the control's cells in a gate, cleaned and on the tube's scale."""
        if self.control is None:
            return None
        # The tube's matrix puts both on one scale, unless they were run apart.
        matrix = self.matrix
        if self._bridge:
            matrix = matrix_for(self.control, self.spillover, self.settings) or matrix
        control = self.control.compensated(matrix) if matrix else self.control
        values = control.channel(self.raw.name).values[gate.contains(control)]
        if (n_cells := np.isfinite(values).sum()) < MIN_CELLS:
            stains = {channel.name for channel in control.stain_channels()}
            on_stains = any(control.channel(name).name in stains for name in gate.channels)
            advice = " A control must carry the stains that the gates use." if on_stains else ""
            raise TooFewError(
                f"The control {control.name} has {n_cells} cells in '{gate.name}', and at least "
                f"{MIN_CELLS} are needed.{advice}"
            )
        cleaned = Control.cleaned(values, settings)
        return cleaned.bridged(*self._bridge) if self._bridge else cleaned

    @cached_property
    def _compensated(self) -> Tube:
        return self.tube.compensated(self.matrix) if self.matrix else self.tube

    @property
    def _bridge(self) -> tuple[BeadCalibration, BeadCalibration] | None:
        """The control's beads and the tube's, if they are two."""
        if self.beads is None or self.control_beads is None or self.control_beads is self.beads:
            return None
        return self.control_beads, self.beads


def matrix_for(tube: Tube, chosen: Spillover | None, settings: SignalSettings) -> Spillover | None:
    """Return the spillover to undo in a tube: the ``chosen`` one or else its own, or None."""
    if not settings.compensate or settings.already_counts:
        return None
    matrix = chosen or tube.stored_spillover()
    return None if matrix is None or matrix.is_identity else matrix


def _require_beads_of(tube: Tube, channel: Channel, beads: BeadCalibration) -> None:
    if beads.channel != channel.name:
        raise InputError(f"{tube.name}: its stain is on {channel.name}, not on {beads.channel}.")
    advice = "Use beads that were run at the same settings."
    _require_same(tube, channel, f"the beads {beads.name}", beads.detector, advice)
    if beads.fault:
        raise InputError(beads.fault)


def _require_same(tube: Tube, channel: Channel, other: str, theirs: Detector, advice: str) -> None:
    if differences := channel.detector.differences(theirs):
        raise InputError(
            f"{tube.name} and {other} are not on one scale in {channel.name}: {differences}. "
            f"{advice}"
        )
