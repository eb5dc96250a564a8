"""The sheet: a row for each specimen, with its count, its state and what the user fills in."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from qtpy.QtCore import QObject, Signal

from punctum.base.progress import Progress
from punctum.base.text import error_text
from punctum.base.units import NM_PER_UNIT
from punctum.panels.kit import Panel, Runner, sentence
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.keys import shown
from punctum.panels.kit.sheet import Cell, SheetView
from punctum.panels.study.standing import Standing, moves, standing_of
from punctum.panels.workspace import Workspace
from punctum.store.history import History
from punctum.store.keys import key_of
from punctum.store.record import Record
from punctum.store.selection import own_problem
from punctum.store.sheet import read_sheet, with_cells
from punctum.store.specimen import SHEET_COLUMNS, Specimen
from punctum.store.study import Study
from punctum.study.registry import kind_named
from punctum.study.steps import set_pixel_sizes

PIXEL_SIZE = "pixel_size_nm"
OUTLINES = "outlines"
HEIGHT = 170
MOST_REASONS = 2
TOOLTIP = (
    "Click an image to open it. To fill in many cells, select them and type, or paste from a "
    f"spreadsheet. {shown('Ctrl+Z')} takes that back."
)

Counts = dict[str, dict[str, Any]]
"""The cells that Punctum works out, by the key of all that they are made from."""


class Sheet(QObject):
    """Counts are made in a worker, since each needs its file of points."""

    chosen = Signal(str)

    def __init__(self, panel: Panel, workspace: Workspace) -> None:
        super().__init__(panel)
        self._panel, self._workspace = panel, workspace
        self._columns: dict[str, str] = {}
        """The specimens' field or label behind each heading that can be filled in."""
        self._rows: tuple[Specimen, ...] = ()
        self._counts: Counts = {}
        self._blind, self._highlighted = False, ""
        self._history: History[Specimen] = History()
        self._standing, self._moves = Standing(), list[str]()
        self._surveyed: Record[Specimen] | None = None
        self._counter, self._surveyor = Runner(self), Runner(self)
        for runner in (self._counter, self._surveyor):
            runner.failed.connect(panel.fail)
        self.note = sentence()
        """Says why rows have no numbers, or have changed by themselves."""
        self.note.hide()
        self.view = SheetView(TOOLTIP, self._columns, HEIGHT)
        self.view.row_clicked.connect(lambda row: self.chosen.emit(self._rows[row].name))
        self.view.cells_edited.connect(lambda cells: panel.guarded(partial(self.edit, cells))())
        self.view.refused.connect(panel.fail)
        self.view.undo_asked.connect(panel.guarded(lambda: self._reverse(undo=True)))
        self.view.redo_asked.connect(panel.guarded(lambda: self._reverse(undo=False)))
        panel.listen(workspace.study_changed, self._on_study_changed)
        panel.listen(workspace.changed, self.refresh)
        panel.runner.busy_changed.connect(panel.guarded(self.refresh))
        self.refresh()

    @property
    def names(self) -> list[str]:
        """The specimens' names, in order."""
        return [specimen.name for specimen in self._rows]

    def refresh(self) -> None:
        """Show the study as it is, and count whatever has changed."""
        if (study := self._workspace.study) is None:
            return
        record = study.record
        settings = key_of(record.settings)
        keys = [key_of(one, settings, self._standing.of(one)) for one in record.specimens]
        self._show(record, keys)
        self._show_note()
        if not self.view.currentIndex().isValid():  # A new column takes the selection away.
            self.highlight(self._highlighted)
        due = {k: s for k, s in zip(keys, record.specimens, strict=True) if k not in self._counts}
        # During a detection, what is shared would move with each image.
        if record is not self._surveyed and not self._panel.runner.busy:
            self._surveyed = record
            self._surveyor.start(lambda _: standing_of(record), self._on_surveyed)
        if due and not (self._counter.busy or self._surveyor.busy):
            count = partial(_count, record, self._standing, due)
            self._counter.start(count, partial(self._on_counted, set(keys)))

    def set_blind(self, blind: bool) -> None:
        """Shuffle the rows, and show nothing that tells a specimen's group. Or undo that."""
        self._blind = blind
        self.refresh()

    def highlight(self, name: str) -> None:
        """Select a specimen's row, unless the user is at work in it."""
        self._highlighted = name
        if name in (names := self.names) and self.view.currentIndex().row() != names.index(name):
            self.view.selectRow(names.index(name))

    def edit(self, cells: list[Cell]) -> None:
        """Change cells of the sheet, as one undo step."""
        rows: dict[str, dict[str, str]] = {}
        sizes = {}
        for row, heading, text in cells:
            if self._columns[heading] == PIXEL_SIZE:
                size = parse_number(text, "The pixel size") if text.strip() else None
                sizes[self._rows[row].id] = size and size * NM_PER_UNIT[heading.partition("/")[0]]
            else:
                rows.setdefault(self._rows[row].id, {})[self._columns[heading]] = text
        if sizes:
            set_pixel_sizes(self._study, sizes, self._history)
        self._fill_in(rows)

    def load(self, path: Path) -> None:
        """Fill in the sheet from a table that names each specimen."""
        rows = read_sheet(path, self._study.specimens)
        self._fill_in(rows)
        self._panel.say(f"{path.name} filled in {len(rows)} of the {len(self._rows)} rows.")

    @property
    def _study(self) -> Study[Specimen]:
        assert self._workspace.study is not None
        return self._workspace.study

    def _fill_in(self, rows: dict[str, dict[str, str]]) -> None:
        changes = {key: partial(with_cells, cells=cells) for key, cells in rows.items()}
        self._history.edit(self._study, changes)
        self._workspace.follow()

    def _reverse(self, undo: bool) -> None:
        what = (self._history.undo if undo else self._history.redo)(self._study)
        done = f"{'Undid' if undo else 'Redid'} an edit of the {what}."
        self._panel.say(done if what else "No further edit of the sheet is left.")
        self._workspace.follow()

    def _on_study_changed(self) -> None:
        self._counter.cancel()
        self._surveyor.cancel()
        self._standing, self._moves, self._surveyed = Standing(), [], None
        self._counts, self._history, self._rows = {}, History(), ()
        self.view.show_table(pd.DataFrame())
        self.refresh()

    def _on_surveyed(self, standing: Standing) -> None:
        before, now = self._standing.shared.automatic, standing.shared.automatic
        if now != before:
            self._moves = moves(before, now)
            self._counter.cancel()
        self._standing = standing
        self.refresh()

    def _show_note(self) -> None:
        reasons = () if self._blind else self._standing.lines
        more = ["The column 'problem' has the rest."] if len(reasons) > MOST_REASONS else []
        self.note.setText("\n".join([*self._moves, *reasons[:MOST_REASONS], *more]))
        self.note.setVisible(bool(self.note.text()))

    def _on_counted(self, present: set[str], counts: Counts) -> None:
        self._counts = {
            key: cells for key, cells in self._counts.items() if key in present
        } | counts
        self.refresh()

    def _show(self, record: Record[Specimen], keys: list[str]) -> None:
        kind = kind_named(record.kind)
        replicate, size, per_unit = (
            kind.replicate_column,
            f"{kind.length_unit}/px",
            NM_PER_UNIT[kind.length_unit],
        )
        labels = dict.fromkeys(label for specimen in record.specimens for label in specimen.labels)
        self._rows = record.specimens
        self._columns.clear()
        self._columns |= {replicate if c == "replicate" else c: c for c in SHEET_COLUMNS}
        self._columns |= {size: PIXEL_SIZE} | {label: label for label in labels}
        counted = list(dict.fromkeys(name for cells in self._counts.values() for name in cells))
        each = (cells.get(OUTLINES, ()) for cells in self._counts.values())
        outlined = list(dict.fromkeys(name for names in each for name in names))
        rows = [
            {
                "image": specimen.name,
                **dict.fromkeys(counted[: kind.leading_cells]),
                "state": specimen.state,
                **({OUTLINES: None} if outlined else {}),
                **{h: getattr(specimen, c) for h, c in self._columns.items() if c in SHEET_COLUMNS},
                size: specimen.pixel_size_nm and specimen.pixel_size_nm / per_unit,
                **{label: specimen.labels.get(label, "") for label in labels},
                **{name: None for name in counted if name not in ("state", OUTLINES)},
                **_with_lacking(self._counts.get(key, {}), outlined),
            }
            for specimen, key in zip(record.specimens, keys, strict=True)
        ]
        table = pd.DataFrame(rows, dtype=object)
        if self._blind and rows:
            # By their keys, so that a review can be taken up again in the same order.
            order = sorted(range(len(rows)), key=lambda row: key_of(record.specimens[row].id))
            self._rows = tuple(record.specimens[row] for row in order)
            table = table.iloc[order].filter([*counted[:1], "state", OUTLINES])
            table = table.reset_index(drop=True)
            table.insert(0, "image", [f"Image {row + 1}" for row in range(len(rows))])
        self.view.show_table(table)


def _with_lacking(cells: dict[str, Any], outlined: list[str]) -> dict[str, Any]:
    """Say which of the study's compartments a specimen has no outline of."""
    if OUTLINES not in cells or not outlined:
        return {name: cell for name, cell in cells.items() if name != OUTLINES}
    own = {name.casefold() for name in cells[OUTLINES]}
    lacking = [name for name in outlined if name.casefold() not in own]
    return cells | {
        OUTLINES: f"no {' or '.join(lacking)}" if lacking else ", ".join(cells[OUTLINES])
    }


def _count(
    record: Record[Specimen], standing: Standing, due: dict[str, Specimen], progress: Progress
) -> Counts:
    kind, counts = kind_named(record.kind), {}
    for key, specimen in due.items():
        progress(0, "")
        try:
            problem = own_problem(specimen, record.settings)
            reason = standing.reasons.get(specimen.name)
            is_sharing = specimen.id in standing.shared.values and not problem
            counted = standing.shared.applied(specimen) if is_sharing else specimen
            cells = kind.cells(counted, record.settings)
            if problem or not counted.has_count:
                cells[next(iter(cells))] = None
            if problem and specimen.state not in ("new", "excluded"):
                cells |= {"state": "out of date", "problem": problem.message}
            elif reason:
                cells |= {"state": "not counted", "problem": reason}
            counts[key] = cells
        except (ValueError, OSError) as error:
            counts[key] = {"problem": error_text(error)}
    return counts
