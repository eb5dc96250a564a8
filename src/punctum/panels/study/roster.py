"""The table of a study's images, with their counts and state."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import pandas as pd
from qtpy.QtCore import QObject, Signal

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.base.text import error_text
from punctum.panels.kit import Panel, Runner, TableView
from punctum.panels.kit.form import parse_number
from punctum.store.marked import reimport
from punctum.store.study import Study
from punctum.study.loose import was_searched
from punctum.study.registry import kind_named

PIXEL_SIZE = "nm/px"
EDITABLE = ("group", PIXEL_SIZE, "larva", "time_point", "experiment")
HEIGHT = 170


class Roster(QObject):
    """Counts are made in a worker, since each needs its file of points."""

    chosen = Signal(str)
    edited = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.view = TableView(
            "Click an image to open it. Double-click its group or pixel size to change that.",
            EDITABLE,
            HEIGHT,
        )
        self.view.row_clicked.connect(lambda row: self.chosen.emit(self.names[row]))
        self.view.edited.connect(lambda *cell: panel.guarded(lambda: self.edit(*cell))())
        self.study: Study | None = None
        self._cells: dict[str, dict[str, Any]] = {}
        self._stale: deque[str] = deque()
        self._counter = Runner(self)
        self._counter.failed.connect(panel.fail)

    @property
    def names(self) -> list[str]:
        """The images' names, in order."""
        return [entry.name for entry in self.study.entries] if self.study else []

    def set_study(self, study: Study | None) -> None:
        """List another study."""
        self._counter.cancel()
        self.study, self._cells = study, {}
        self._stale.clear()
        self.recount(self.names)

    def recount(self, names: Iterable[str]) -> None:
        """Count these images again."""
        self._stale.extend(names)
        self._show()
        if self.study is not None and self._stale and not self._counter.busy:
            study, due = self.study, [self._stale.popleft() for _ in range(len(self._stale))]
            self._counter.start(lambda progress: _count(study, due, progress), self._on_counted)

    def highlight(self, name: str) -> None:
        """Select an image's row."""
        if name in (names := self.names) and self.view.currentIndex().row() != names.index(name):
            self.view.selectRow(names.index(name))

    def edit(self, row: int, column: str, text: str) -> None:
        """Change an image's group, pixel size or label."""
        assert self.study is not None
        entry, text = self.study.entries[row], text.strip()
        changes: dict[str, Any] = {"labels": entry.labels | {column: text}}
        if column == "group":
            changes = {"group": text}
        elif column == PIXEL_SIZE:
            changes = {"pixel_size_nm": parse_number(text, "The pixel size") if text else None}
            kind_named(self.study.kind).check_pixel_size(changes["pixel_size_nm"] or 0)
        try:
            self.study.update(entry.name, **changes)
            # Points that were imported in nm lie on other pixels at another scale.
            if column == PIXEL_SIZE and (problems := reimport(self.study).lines()):
                raise InputError("\n".join(problems))
        finally:
            self.recount([entry.name])
            self.edited.emit()

    def _on_counted(self, cells: dict[str, dict[str, Any]]) -> None:
        self._cells |= cells
        self.recount([])

    def _show(self) -> None:
        if self.study is None:
            self.view.show_table(pd.DataFrame())
            return
        labels = kind_named(self.study.kind).labels
        counts = dict.fromkeys(name for cells in self._cells.values() for name in cells)
        rows = [
            {
                "image": entry.name,
                **counts,
                **self._cells.get(entry.name, {}),
                "state": entry.state,
                "group": entry.group,
                **{label: entry.labels.get(label, "") for label in labels},
                PIXEL_SIZE: entry.pixel_size_nm,
            }
            for entry in self.study.entries
        ]
        table = pd.DataFrame(rows, dtype=object)
        first = [name for name in ("image", *list(counts)[:1], "state", "group") if name in table]
        self.view.show_table(table[[*first, *(name for name in table if name not in first)]])


def _count(study: Study, names: list[str], progress: Progress) -> dict[str, dict[str, Any]]:
    kind, cells = kind_named(study.kind), {}
    for name in dict.fromkeys(names):
        progress(0, "")
        try:
            entry, specimen = study.entry(name), study.specimen(name)
            row = kind.row(entry, specimen, study.settings)
            cells[name] = row | dict.fromkeys(
                () if was_searched(entry, specimen) else list(row)[:1]
            )
        except (ValueError, OSError) as error:
            cells[name] = {"problem": error_text(error)}
    return cells
