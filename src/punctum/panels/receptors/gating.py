"""The panel's gates: the plot that they are drawn on, and the list of populations."""

import itertools
from collections.abc import Sequence

import pandas as pd
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QComboBox

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.panels.kit import Panel, TableView, choice, dialogs, sentence
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.widgets import Column, fill
from punctum.panels.receptors.pen import GatePlot
from punctum.panels.receptors.rows import fit_rows, selected_rows
from punctum.receptors.gates import SCALES, Axis, Gate, Polygon, Range
from punctum.receptors.settings import SignalSettings
from punctum.receptors.tubes import Tube
from punctum.study.receptors.cells import as_measured
from punctum.study.receptors.plots.gates import Scatter, count_cells
from punctum.study.receptors.protocol import Protocol

NAME_COLUMN = "Population"
Shape = Range | Polygon


class Gating(Column):
    """Each shape that is drawn makes a population, within the one that the plot shows."""

    changed = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._runner = panel.add_runner()
        self._tubes: Sequence[Tube] = ()
        self._settings = SignalSettings()
        self._history: list[tuple[Gate, ...]] = []
        self.gates: tuple[Gate, ...] = ()

        self.tube = choice([], "The sample to draw on. The gates apply to every sample.")
        self.within = choice([], "Show only this population. A new gate then lies within it.")
        self.channels = [choice([], f"The channel {side} the plot.") for side in ("along", "up")]
        self.scales = [
            choice([], "Log and asinh spread out dim cells. Asinh also shows those below zero.")
            for _ in self.channels
        ]
        self.row(self.tube, self.within)
        for boxes in zip(self.channels, self.scales, strict=True):
            self.row(*boxes)
        self.plot = self.add(GatePlot(panel.viewer))
        self.add(sentence("Drag a box, or click a polygon's corners and then its first again."))
        self.table = self.add(
            TableView("Each is analysed by itself. Double-click to rename.", [NAME_COLUMN])
        )
        self.table.horizontalHeader().setStretchLastSection(True)
        self.row(
            panel.button("Type a range…", "Gate by exact limits.", self._on_range_clicked),
            panel.button("Delete", "Delete the selected populations.", self._on_delete_clicked),
            panel.button("Undo", "Take back the last change to the gates.", self.undo),
        )
        for box in self.scales:
            fill(box, {None: "automatic scale"} | {scale: scale for scale in SCALES})
        for box in (self.tube, self.within, *self.channels, *self.scales):
            box.currentIndexChanged.connect(panel.guarded(self._redraw))
        self.plot.drawn.connect(lambda make: panel.attempt(lambda: self.add_shape(make())))
        self.plot.reshaped.connect(
            lambda old, make: panel.attempt(lambda: self.reshape(old, make()))
        )
        self.table.edited.connect(
            lambda row, _, name: panel.attempt(lambda: self.rename(row, name))
        )
        self._redraw()

    def show_tubes(self, tubes: Sequence[Tube], settings: SignalSettings) -> None:
        """Follow the samples, and whether they are compensated."""
        if (tubes, settings) != (self._tubes, self._settings):
            self._tubes, self._settings = tubes, settings
            fill(self.tube, [tube.name for tube in tubes])
            self._redraw()

    def set_gates(self, gates: Sequence[Gate]) -> None:
        """Replace the gates. `undo` brings the present ones back."""
        Protocol(gates=tuple(gates))  # Refuses names that clash.
        self._history.append(self.gates)
        self._adopt(tuple(gates))

    def add_shape(self, shape: Shape, name: str | None = None) -> None:
        """Make a population from a shape, within the population that is shown."""
        taken = {gate.name for gate in self.gates}
        names = (f"population {number}" for number in itertools.count(1))
        name = name or next(name for name in names if name not in taken)
        self.set_gates([*self.gates, Gate(name, (*self._parent().parts, shape))])

    def reshape(self, old: Shape, new: Shape) -> None:
        """Replace a shape, in its own population and in those drawn within it."""
        self.set_gates(
            [Gate(g.name, tuple(new if p == old else p for p in g.parts)) for g in self.gates]
        )

    def rename(self, row: int, name: str) -> None:
        """Rename a population."""
        gates = list(self.gates)
        gates[row] = Gate(name.strip(), gates[row].parts)
        self.set_gates(gates)

    def undo(self) -> None:
        """Take back the last change to the gates."""
        if self._history:
            self._adopt(self._history.pop())

    def _adopt(self, gates: tuple[Gate, ...]) -> None:
        self.gates = gates
        self.changed.emit()
        self._redraw()

    def _parent(self) -> Gate:
        return next((g for g in self.gates if g.name == self.within.currentData()), Gate(""))

    def _redraw(self) -> None:
        fill(self.within, {None: "All cells"} | {g.name: f"Within {g.name}" for g in self.gates})
        self._list([""] * len(self.gates))
        if not self._tubes:
            self._runner.cancel()
            self.plot.show_cells(None)
            return
        tube = self._tubes[self.tube.currentIndex()]
        labels: dict[str | None, str] = {c.name: c.label for c in tube.channels}
        first, second = [*(c.name for c in tube.scatter_channels()), *labels, None][:2]
        fill(self.channels[0], labels, first)
        fill(self.channels[1], labels | {None: "(histogram)"}, second)
        chosen = [(c.currentData(), s.currentData()) for c, s in self._axis_boxes()]
        settings, gates, parent = self._settings, self.gates, self._parent()

        def count(_: Progress) -> tuple[Scatter, list[str]]:
            cells = as_measured(tube, settings)
            axes = [Axis.suiting(name, cells.channel(name).values, scale) for name, scale in chosen]
            return count_cells(cells, axes, parent), [_size(gate, cells) for gate in gates]

        def show(counted: tuple[Scatter, list[str]]) -> None:
            self.plot.show_cells(counted[0], gates)
            self._list(counted[1])

        self._runner.start(count, show)

    def _axis_boxes(self) -> list[tuple[QComboBox, QComboBox]]:
        boxes = zip(self.channels, self.scales, strict=True)
        return [(channel, scale) for channel, scale in boxes if channel.currentData() is not None]

    def _list(self, sizes: list[str]) -> None:
        rows = [(g.name, size, _channels(g)) for g, size in zip(self.gates, sizes, strict=True)]
        self.table.show_table(pd.DataFrame(rows, columns=[NAME_COLUMN, "Cells", "Gated on"]))
        fit_rows(self.table)

    def _on_range_clicked(self) -> None:
        channel = self.channels[0].currentData()
        question = f"Limits on {channel}, as in '500 to 20000', '500 to' or 'to 20000':"
        if text := dialogs.ask_text(self, question):
            low, found, high = (part.strip() for part in text.lower().partition("to"))
            if not found:
                raise InputError(f"Write the range like '500 to 20000', not '{text}'.")
            ends = (parse_number(end, "A limit") if end else None for end in (low, high))
            self.add_shape(Range(channel, *ends))

    def _on_delete_clicked(self) -> None:
        rows = selected_rows(self.table, "population")
        self.set_gates([gate for row, gate in enumerate(self.gates) if row not in rows])


def _size(gate: Gate, tube: Tube) -> str:
    try:
        inside = gate.contains(tube)
    except InputError:
        return "no such channel"
    return f"{inside.sum():,} ({inside.mean():.1%})"


def _channels(gate: Gate) -> str:
    return "; ".join(
        part.channel if isinstance(part, Range) else f"{part.x.channel} × {part.y.channel}"
        for part in gate.parts
    )
