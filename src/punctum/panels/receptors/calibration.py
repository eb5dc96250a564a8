"""The control and beads of the tube on view."""

from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QCheckBox, QGridLayout, QWidget

from punctum.base.progress import Progress
from punctum.panels.kit import Panel, PlotView, checkbox, dialogs, line_edit, sentence
from punctum.panels.kit.stage import stretch
from punctum.panels.kit.widgets import Column, when_typed
from punctum.panels.receptors.session import FlowSession
from punctum.panels.receptors.sources import FILE_PATTERNS
from punctum.receptors.beads import BeadCalibration, parse_levels
from punctum.store.links import absolute
from punctum.study.receptors.plots.beads import draw_calibration
from punctum.study.receptors.populations import UNGATED, Stain, calibration_of
from punctum.study.receptors.record import BEADS, CONTROL, TubeRecord
from punctum.study.receptors.sheet import name_in_sheet

LEVELS_PER_ROW = 8
THIS_TUBE = "This tube only"
TOOLTIPS = {
    CONTROL: "Unstained cells, whose mean is subtracted from each cell.",
    BEADS: "Calibration beads, run at the same settings as the cells.",
}


class References(Column):
    """A change may go to every tube that shares what is changed. ``page`` shows the beads."""

    def __init__(self, panel: Panel, session: FlowSession) -> None:
        super().__init__()
        self._panel, self._session = panel, session
        self._runner = panel.add_runner()
        self._shown: object = None
        self.names = {role: sentence() for role in TOOLTIPS}
        for role, tooltip in TOOLTIPS.items():
            choose = panel.button(f"{role.capitalize()}…", tooltip, partial(self._ask, role))
            clear = panel.button("Clear", "Go on without this file.", partial(self.use, role, None))
            self.row(choose, self.names[role], clear).layout().setStretch(1, 1)
        self.levels = line_edit(
            "474, 5359, 23843, 62336",
            "Dye molecules per bead in this channel, from the lot's data sheet, dimmest first. "
            "Give 0 for a blank level.",
        )
        when_typed(self.levels, panel.guarded(lambda: self.set_lot(bead_levels=self.levels.text())))
        self._levels_line = self.field("Bead levels", self.levels)
        self.ticks: dict[float, QCheckBox] = {}
        self.page = Column()
        self.plot = self.page.add(
            PlotView(panel.viewer, "Each peak is a level. Residuals should lie in the band.")
        )
        stretch(self.plot)
        self._grid = QGridLayout(self.page.add(QWidget()))

    def use(self, role: str, path: Path | None) -> None:
        """Take a file as the control or the beads, or none."""
        session, shown = self._session, self._session.tube
        assert session.study is not None
        place = (absolute(path), None) if path else None
        if place == shown.place(role):
            return
        tubes = session.alike(lambda tube: tube.place(role))
        if len(tubes) > 1 and role in shown.files:
            question = f"{len(tubes)} tubes have the {role} {shown.cell(role)}. Change which?"
            answer = dialogs.ask_choice(self, question, [THIS_TUBE, f"All {len(tubes)} tubes"])
            if answer is None:
                return
            tubes = [shown] if answer == THIS_TUBE else tubes
        record = session.study.record

        def change(tube: TubeRecord) -> TubeRecord:
            return tube.with_file(
                role, name_in_sheet(record, tube, place[0]) if place else "", place
            )

        session.edit_tubes(tubes, change, f"the {role}")

    def set_lot(self, **cells: str) -> None:
        """Set ``bead_levels`` or ``unused_levels``, for these beads in this channel."""
        for text in cells.values():
            parse_levels(text)
        tubes = self._session.alike(lambda tube: (tube.place(BEADS), tube.channel))
        self._session.edit_tubes(tubes, lambda t: t.with_row(cells, Path()), "the bead levels")

    def refresh(self, tube: TubeRecord) -> None:
        """Fit and show the beads by themselves, so that they show even if the count fails."""
        for role, label in self.names.items():
            label.setText(tube.cell(role) or "none")
        if not self.levels.isModified():
            self.levels.setText(tube.cell("bead_levels"))
        beads = tube.beads(tube.channel)
        self._levels_line.setVisible(beads is not None)
        if (beads, tube.channel) == self._shown:
            return
        self._runner.cancel()
        self._show(None, None, "")
        if beads is None or not beads.levels:
            return

        def fit(_: Progress) -> BeadCalibration:
            return calibration_of(beads, Stain(tube.source(), tube.channel, UNGATED).detector())

        self._runner.start(fit, lambda line: self._show((beads, tube.channel), line, beads.unused))

    def _show(self, inputs: object, line: BeadCalibration | None, unused: str) -> None:
        self._shown = inputs
        self.plot.show_drawing(partial(draw_calibration, calibration=line) if line else None)
        for tick in self.ticks.values():
            tick.deleteLater()
        tooltip = "Untick a level to leave it out. A blank (0) is subtracted from the others."
        self.ticks = {
            level: checkbox(f"{level:.12g}", tooltip, level not in parse_levels(unused))
            for level in (line.table["molecules"] if line else ())
        }
        for place, tick in enumerate(self.ticks.values()):
            self._grid.addWidget(tick, *divmod(place, LEVELS_PER_ROW))
            tick.toggled.connect(self._panel.guarded(self._on_ticked))

    def _on_ticked(self) -> None:
        unused = [tick.text() for tick in self.ticks.values() if not tick.isChecked()]
        self.set_lot(unused_levels=", ".join(unused))

    def _ask(self, role: str) -> None:
        if path := dialogs.open_file(self, role.capitalize(), FILE_PATTERNS):
            self.use(role, path)
