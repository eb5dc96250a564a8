"""The panel's control and beads."""

from pathlib import Path

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QGridLayout, QWidget

from punctum.io.values import read_cells
from punctum.panels.kit import Panel, PlotView, SettingsForm, checkbox, dialogs, sentence
from punctum.panels.kit.widgets import Column
from punctum.panels.receptors.sources import FILE_PATTERNS
from punctum.receptors.beads import BeadCalibration, parse_levels
from punctum.receptors.settings import SignalSettings
from punctum.receptors.tubes import Tube
from punctum.study.receptors.cells import Experiment, calibration_of
from punctum.study.receptors.plots.beads import draw_calibration
from punctum.study.receptors.protocol import Protocol

LEVELS_PER_ROW = 4


class TubeSlot(Column):
    """A place for one optional file."""

    changed = Signal()

    def __init__(self, panel: Panel, what: str, tooltip: str) -> None:
        super().__init__()
        self.tube: Tube | None = None
        self._what = what
        self._runner = panel.add_runner()
        self._name = sentence()
        self._clear = panel.button("Clear", "Go on without this file.", lambda: self.hold(None))
        self.row(panel.button(f"{what}…", tooltip, self._on_open_clicked), self._name, self._clear)
        self.hold(None)

    def open(self, path: Path) -> None:
        """Read the file in a worker."""
        self._runner.start(lambda _: read_cells(path), self.hold)

    def hold(self, tube: Tube | None) -> None:
        """Take this tube, or none."""
        self.tube = tube
        self._name.setText(tube.name if tube else "none")
        self._clear.setEnabled(tube is not None)
        self.changed.emit()

    def _on_open_clicked(self) -> None:
        if path := dialogs.open_file(self, self._what, FILE_PATTERNS):
            self.open(path)


class BeadView(Column):
    """The beads' histogram, line and residuals, with a tick for each level that is in use."""

    def __init__(self, panel: Panel, form: SettingsForm[SignalSettings]) -> None:
        super().__init__()
        self._form = form
        self._runner = panel.add_runner()
        self._shown: object = None
        self.ticks: dict[float, QCheckBox] = {}
        self._grid = QGridLayout(self.add(QWidget()))
        self._grid.setContentsMargins(0, 0, 0, 0)
        self.plot = self.add(
            PlotView(panel.viewer, "Each peak is a level. Residuals should lie in the band.", 280)
        )
        self.hide()

    def follow(self, experiment: Experiment, protocol: Protocol) -> None:
        """Fit and show the beads by themselves, so that they show even if the analysis fails."""
        inputs = experiment.beads, experiment.tubes, protocol.channel, protocol.signal
        if inputs == self._shown:
            return
        self._shown = None
        self._runner.cancel()
        self.plot.show_drawing(None)
        if experiment.beads is None or not experiment.tubes or not protocol.signal.bead_levels:
            self.hide()
            return
        unused = parse_levels(protocol.signal.unused_levels)

        def show(calibration: BeadCalibration | None) -> None:
            if calibration is not None:
                self._shown = inputs
                self._show(calibration, unused)

        self._runner.start(lambda _: calibration_of(experiment, protocol), show)

    def _show(self, calibration: BeadCalibration, unused: list[float]) -> None:
        self.plot.show_drawing(lambda figure: draw_calibration(figure, calibration))
        for tick in self.ticks.values():
            tick.deleteLater()
        tooltip = "Untick a level to leave it out. A blank (0) is subtracted from the others."
        self.ticks = {
            level: checkbox(f"{level:.12g}", tooltip, level not in unused)
            for level in calibration.table["molecules"]
        }
        for place, tick in enumerate(self.ticks.values()):
            self._grid.addWidget(tick, *divmod(place, LEVELS_PER_ROW))
            tick.toggled.connect(self._on_ticked)
        self.show()

    def _on_ticked(self) -> None:
        unused = [tick.text() for tick in self.ticks.values() if not tick.isChecked()]
        self._form.edit(unused_levels=", ".join(unused))
