"""The sheet of tubes, in the window's middle."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from punctum.base.errors import InputError
from punctum.panels.kit import Panel, dialogs, sentence
from punctum.panels.kit.frame import ERROR_STYLE
from punctum.panels.kit.sheet import Cell, SheetView
from punctum.panels.kit.stage import stretch
from punctum.panels.kit.widgets import Column
from punctum.panels.receptors.notes import Notes
from punctum.panels.receptors.session import FlowSession
from punctum.store.findings import problem_lines
from punctum.study.receptors.experiment import Run
from punctum.study.receptors.populations import read_tube
from punctum.study.receptors.record import BEADS, CONTROL, FILE, FURTHER_COLUMNS, TubeRecord
from punctum.study.receptors.run_text import statuses
from punctum.study.receptors.sheet import folder_of, named_apart, sheet_table

STATUS = "status"


class TubeSheet(Column):
    """A row for each receptor of each tube. Clicking a row puts it on view."""

    def __init__(self, panel: Panel, session: FlowSession) -> None:
        super().__init__()
        self._session = session
        self._editable: set[str] = set()
        tooltip = (
            "Select cells and type to fill them all, or paste from a spreadsheet. For a control "
            "or beads, type the name of a row or the path of a file."
        )
        self.table = self.add(SheetView(tooltip, self._editable, 0))
        stretch(self.table)
        self._statuses: dict[str, str] = {}
        self.problems = self.add(Notes())
        self.problems.label.setStyleSheet(ERROR_STYLE)
        self.row(
            sentence("Tubes of one condition are compared by replicate. A pool joins their cells."),
            panel.button(
                "Another receptor…",
                "Give the selected tubes a further row, for a receptor in another channel.",
                self._on_receptor_clicked,
            ),
            panel.button("Remove", "Take the selected rows out of the study.", self.remove),
        ).layout().setStretch(0, 1)
        self.table.cells_edited.connect(lambda cells: panel.attempt(lambda: self.edit(cells)))
        self.table.row_clicked.connect(lambda row: session.view(session.tubes[row].id))
        self.table.refused.connect(panel.fail)
        self.table.undo_asked.connect(panel.guarded(session.undo))
        self.table.redo_asked.connect(panel.guarded(session.redo))

    def refresh(self) -> None:
        """Show the tubes as they now are."""
        table = sheet_table(self._session.tubes)
        table = table.assign(**{column: "" for column in FURTHER_COLUMNS if column not in table})
        self._editable.clear()
        self._editable.update(set(table.columns) - {FILE})
        marks = [self._statuses.get(tube.id, "") for tube in self._session.tubes]
        table.insert(0, named_apart(STATUS, table.columns), marks)
        if not table.equals(self.table.table):
            self.table.show_table(table)

    def mark(self, run: Run | None) -> None:
        """Show how each tube fared in a run, and why any failed."""
        self._statuses = statuses(run) if run else {}
        self.problems.show_lines(problem_lines(run.problems.values()) if run else [])
        self.refresh()

    def edit(self, cells: list[Cell]) -> None:
        """Set cells, as one step."""
        tubes, rows = self._session.tubes, dict[str, dict[str, str]]()
        for row, column, text in cells:
            rows.setdefault(tubes[row].id, {})[column] = text.strip()
        self._session.edit({key: partial(self._with_cells, own) for key, own in rows.items()})

    def remove(self) -> None:
        """Take the selected rows out. Undo, or opening their files, brings them back."""
        ids = [tube.id for tube in self._selected()]
        self._session.edit(dict.fromkeys(ids, lambda tube: replace(tube, state="excluded")))

    def _with_cells(self, cells: dict[str, str], tube: TubeRecord) -> TubeRecord:
        assert self._session.study is not None
        folder = folder_of(self._session.study.record, tube)
        known = {t.cell(role): t.place(role) for t in self._session.tubes for role in t.files}
        tube = tube.with_row(cells, folder)
        for role in (CONTROL, BEADS):
            if place := known.get(cells.get(role, "")):
                tube = tube.with_file(role, cells[role], place)
        return tube

    def _selected(self) -> list[TubeRecord]:
        tubes = self._session.tubes
        rows = sorted({index.row() for index in self.table.selectedIndexes()})
        if not rows and len(tubes) != 1:
            raise InputError("Select some rows of the sheet first.")
        return [tubes[row] for row in rows or [0]]

    def _on_receptor_clicked(self) -> None:
        tubes = self._selected()
        channels = {c.label: c for c in read_tube(tubes[0].source()).channels}
        if label := dialogs.ask_choice(self, "Which channel is the receptor in?", list(channels)):
            cells = {"channel": channels[label].name, "receptor": channels[label].stain}
            self._session.add(_second_row(tube, label, cells) for tube in tubes)


def _second_row(tube: TubeRecord, label: str, cells: dict[str, str]) -> TubeRecord:
    row = replace(tube, name=f"{tube.name} ({label})", from_names={}, cutoffs={}, pool_cutoffs={})
    return row.with_row(cells, Path())
