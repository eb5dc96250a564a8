"""The spillover matrix of the tube on view, in the window's middle."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from qtpy.QtWidgets import QWidget

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.io.spillover import read_spillover
from punctum.io.values import read_cells
from punctum.panels.kit import Panel, dialogs, sentence
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.sheet import Cell, SheetView
from punctum.panels.kit.stage import stretch
from punctum.panels.kit.widgets import Column
from punctum.panels.receptors.session import FlowSession
from punctum.panels.receptors.sources import FILE_PATTERNS
from punctum.receptors.single_stains import spillover_from_single_stains
from punctum.receptors.spillover import Spillover
from punctum.receptors.tubes import Tube
from punctum.study.receptors.record import TubeRecord

DYE_COLUMN = "dye of"
UNSTAINED = "none: it is unstained"


class Compensation(Column):
    """A matrix that is edited, loaded or measured takes the place of the files' own."""

    def __init__(self, panel: Panel, session: FlowSession, switch: QWidget) -> None:
        super().__init__()
        self._session = session
        self._runner = panel.add_runner()
        self._editable: set[str] = set()
        self._shown: Spillover | None = None
        self.row(
            switch,
            panel.button("Load matrix…", "Take a table's or an FCS file's.", self._on_load_clicked),
            panel.button(
                "From single stains…",
                "Measure the spillover from a tube for each dye, and any unstained tube.",
                self._on_stains_clicked,
            ),
            panel.button("Use the files' own", "Drop this matrix.", lambda: self.use(None)),
        )
        self.origin = self.add(sentence())
        tooltip = "The percent of each row's dye that is seen in each column's channel."
        self.table = self.add(SheetView(tooltip, self._editable, 0))
        stretch(self.table)
        self.table.cells_edited.connect(lambda cells: panel.attempt(lambda: self.edit(cells)))
        self.table.refused.connect(panel.fail)
        self.table.undo_asked.connect(panel.guarded(session.undo))
        self.table.redo_asked.connect(panel.guarded(session.redo))

    def refresh(self, record: TubeRecord, tube: Tube | None) -> None:
        """Show the matrix that applies to a tube or, if there is none, one to fill in."""
        names = [channel.name for channel in tube.stain_channels()] if tube else []
        try:
            matrix = record.spillover or (tube.stored_spillover() if tube else None)
            origin = "set for this study" if record.spillover else "stored in its file"
            text = f"Spillover in percent, as {origin}." if matrix else "This tube has no matrix."
        except InputError as error:
            matrix, text = None, str(error)
        self._shown = matrix or (Spillover.of(names, np.eye(len(names))) if names else None)
        self.origin.setText(text)
        table = pd.DataFrame()
        if self._shown is not None:
            table = pd.DataFrame(100 * np.array(self._shown.rows), columns=self._shown.channels)
            self._editable.update(self._shown.channels)
            table.insert(0, DYE_COLUMN, self._shown.channels)
        if not table.equals(self.table.table):
            self.table.show_table(table)

    def use(self, matrix: Spillover | None) -> None:
        """Compensate every tube, or just the one on view, with a matrix or else with its own."""
        tubes = self._session.alike(lambda _: None)
        self._session.edit_tubes(tubes, lambda t: replace(t, spillover=matrix), "the compensation")

    def edit(self, cells: list[Cell]) -> None:
        """Change entries of the matrix that is shown."""
        if (matrix := self._shown) is None:
            return
        for row, channel, text in cells:
            share = parse_number(text or "0", "A spillover") / 100
            if (matrix.channels[row], share) != (channel, 1):
                matrix = matrix.with_entry(matrix.channels[row], channel, share)
        self.use(matrix)

    def measure(self, paths: list[Path]) -> None:
        """Ask which dye each tube carries, and measure their spillover."""

        def read(_: Progress) -> list[Tube]:
            return [read_cells(path) for path in paths]

        def ask(tubes: list[Tube]) -> None:
            stains: dict[str, Tube] = {}
            for tube in tubes:
                channels = sorted(tube.stain_channels(), key=lambda c: -np.nanmean(c.values))
                options = [o for o in (*(c.name for c in channels), UNSTAINED) if o not in stains]
                question = f"Which channel is the dye of {tube.name} for?"
                if not (answer := dialogs.ask_choice(self, question, options)):
                    return
                stains[answer] = tube
            unstained = stains.pop(UNSTAINED, None)
            if len(stains) < 2:
                raise InputError("Spillover is between dyes: open a single stain for each of them.")
            self._runner.start(lambda _: spillover_from_single_stains(stains, unstained), self.use)

        self._runner.start(read, ask)

    def _on_load_clicked(self) -> None:
        if path := dialogs.open_file(self, "Load a spillover matrix", FILE_PATTERNS):
            self._runner.start(lambda _: read_spillover(path), self.use)

    def _on_stains_clicked(self) -> None:
        if paths := dialogs.open_files(self, "Open the single stains", FILE_PATTERNS):
            self.measure(paths)
