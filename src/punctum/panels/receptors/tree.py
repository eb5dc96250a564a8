"""The tree of gates, with the cells that each holds in the tube on view."""

from collections.abc import Mapping
from functools import partial

from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from punctum.base.errors import InputError
from punctum.panels.kit import Panel
from punctum.panels.kit.widgets import Column
from punctum.panels.receptors.session import FlowSession
from punctum.receptors.gates import parent_of
from punctum.study.receptors import gate_edits
from punctum.study.receptors.populations import UNGATED

NAME = Qt.ItemDataRole.UserRole
MAX_ROWS_SHOWN = 6


class GateTree(Column):
    """``chosen`` gives the name of the population that the user clicked."""

    chosen = Signal(str)

    def __init__(self, panel: Panel, session: FlowSession) -> None:
        super().__init__()
        self._panel, self._session = panel, session
        self.items: dict[str, QTreeWidgetItem] = {}
        self._shown: object = None
        self.tree = self.add(QTreeWidget(toolTip="Click to see a gate. Double-click to rename it."))
        self.tree.setHeaderLabels(["Population", "Cells", "Of parent", ""])
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.tree.itemDoubleClicked.connect(lambda item, _: self.tree.editItem(item, 0))
        self.tree.itemClicked.connect(lambda item, _: self.chosen.emit(item.data(0, NAME)))
        self.tree.itemChanged.connect(self._on_renamed, Qt.ConnectionType.QueuedConnection)
        self._reset = panel.button(
            "Reset for this tube", "Give this tube the gate that the others have.", self.reset
        )
        delete = panel.button("Delete", "Delete this gate and those within it.", self.delete)
        self._buttons = self.row(delete, self._reset)

    def refresh(self, sizes: Mapping[str, int], current: str) -> None:
        """List the gates with their sizes, which lack any that this tube has no channel for."""
        tube = self._session.tube
        parents = {gate.name: parent_of(gate, tube.all_gates) or UNGATED for gate in tube.all_gates}
        layout = [(name, parent.name) for name, parent in parents.items()]
        marks = dict.fromkeys(tube.adjustments, "adjusted")
        marks |= {gate.name: "this tube only" for gate in tube.private_gates}
        with QSignalBlocker(self.tree):
            if layout != self._shown:
                self._shown = layout
                self._build(dict(layout))
            for name, item in self.items.items():
                size, whole = sizes.get(name), sizes.get(parents.get(name, UNGATED).name)
                item.setText(0, name)
                item.setText(1, "" if size is None else f"{size:,}")
                item.setText(2, f"{size / whole:.1%}" if size is not None and whole else "")
                item.setText(3, marks.get(name, ""))
            self.tree.setCurrentItem(self.items.get(current, self.items[UNGATED.name]))
        n_rows = min(len(self.items), MAX_ROWS_SHOWN) + 2  # With the heading, and some to spare.
        self.tree.setFixedHeight(n_rows * self.tree.sizeHintForRow(0))
        self._buttons.setVisible(bool(tube.all_gates))
        self._reset.setVisible(bool(tube.adjustments))

    def rename(self, old: str, new: str) -> None:
        """Rename a population."""
        if new == UNGATED.name:
            raise InputError(f"'{new}' is the name of the whole tube.")
        others = [] if self._session.tube.is_private(old) else self._session.tubes
        if owner := next((tube for tube in others if tube.is_private(new)), None):
            raise InputError(f"{owner.name} has a gate of its own called '{new}'.")
        self._session.edit_gate(old, lambda tube: gate_edits.renamed(tube, old, new))
        self.chosen.emit(new)

    def delete(self) -> None:
        """Delete the gate that is selected, and those within it."""
        name = self._selected()
        self._session.edit_gate(name, lambda tube: gate_edits.without(tube, name))

    def reset(self) -> None:
        """Drop this tube's own shape of the gate that is selected."""
        name = self._selected()
        self._session.edit_shown(lambda tube: gate_edits.with_adjustment(tube, name, None))

    def _build(self, parents: dict[str, str]) -> None:
        self.tree.clear()
        self.items = {name: QTreeWidgetItem([name]) for name in (UNGATED.name, *parents)}
        self.tree.addTopLevelItem(self.items[UNGATED.name])
        for name, item in self.items.items():
            item.setData(0, NAME, name)
            if name != UNGATED.name:
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                self.items[parents[name]].addChild(item)
        self.tree.expandAll()

    def _selected(self) -> str:
        item = self.tree.currentItem()
        if item is None or item.data(0, NAME) == UNGATED.name:
            raise InputError("Click a gate in the list first.")
        return str(item.data(0, NAME))

    def _on_renamed(self) -> None:
        for old, item in list(self.items.items()):
            if (new := item.text(0).strip()) != old:
                with QSignalBlocker(self.tree):
                    item.setText(0, old)
                self._panel.attempt(partial(self.rename, old, new))
                return
