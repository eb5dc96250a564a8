"""The large plot on which gates are drawn, with the choice of its axes."""

import itertools
from collections.abc import Callable
from dataclasses import replace

from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QComboBox, QLabel

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.panels.kit import Panel, Runner, choice, dialogs, sentence
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.stage import stretch
from punctum.panels.kit.widgets import Column, fill
from punctum.panels.receptors.pen import GatePlot
from punctum.panels.receptors.session import FlowSession
from punctum.receptors.gates import SCALES, Axis, Gate, Polygon, Range, parent_of
from punctum.receptors.sample import Floats
from punctum.receptors.tubes import Tube
from punctum.study.receptors import gate_edits
from punctum.study.receptors.extents import extents_of
from punctum.study.receptors.gate_edits import Shape
from punctum.study.receptors.plots.gates import Scatter, count_cells
from punctum.study.receptors.populations import as_measured

HISTOGRAM = "(histogram)"
HELP = (
    "Drag a box, or click a polygon's corners and then its first again; Escape abandons it. "
    "Drag a gate, its corner or its end to move it. The wheel zooms."
)


class Gating(Column):
    """Each shape that is drawn makes a population, within the one that the plot shows."""

    added = Signal(str)

    def __init__(self, panel: Panel, session: FlowSession) -> None:
        super().__init__()
        self._panel, self._session = panel, session
        self._runner = Runner(panel)
        self._runner.failed.connect(self._on_failed)
        self._limits: list[Floats] | None = None

        self.within = choice([], "Show only this population. A new gate then lies within it.")
        self.channels = [choice([], f"The channel {side} the plot.") for side in ("along", "up")]
        tooltip = "Log and asinh spread out dim cells. Asinh also shows those below zero."
        self.scales = [choice([], tooltip) for _ in self.channels]
        x, y = zip(self.channels, self.scales, strict=True)
        self.row(
            self.within,
            panel.button("Whole plot", "Zoom out to every cell.", self._on_axes_chosen),
            panel.button("Type a range…", "Gate on x by exact limits.", self._on_range_clicked),
        )
        self.row(QLabel("x"), *x, QLabel("y"), *y)
        self.plot = self.add(GatePlot(panel.viewer))
        stretch(self.plot)
        self.add(sentence(HELP))
        for box in self.scales:
            fill(box, {None: "auto"} | {scale: scale for scale in SCALES})
        for box in (self.within, *self.channels, *self.scales):
            box.currentIndexChanged.connect(panel.guarded(self._on_axes_chosen))
        self.plot.shaped.connect(self._on_shaped)
        self.plot.zoomed.connect(self._on_zoomed)
        self.plot.undo_asked.connect(panel.guarded(session.undo))
        self.plot.redo_asked.connect(panel.guarded(session.redo))

    def refresh(self, tube: Tube | None) -> None:
        """Offer the channels of the tube on view, and draw it. None is a tube that is unread."""
        if tube is None:
            self._runner.cancel()
            self.plot.show_cells(None, {})
            return
        gates = self._session.tube.all_gates
        before = [box.currentData() for box in self.channels]
        fill(self.within, {None: "All cells"} | {g.name: f"Within {g.name}" for g in gates})
        labels: dict[str | None, str] = {c.name: c.label for c in tube.channels}
        first, second = [*(c.name for c in tube.scatter_channels()), *labels, None][:2]
        fill(self.channels[0], labels, first)
        fill(self.channels[1], labels | {None: HISTOGRAM}, second)
        if before != [box.currentData() for box in self.channels]:
            self._limits = None
        self._redraw()

    def show_channels(self, x: str, y: str | None, within: str | None = None) -> None:
        """Plot two channels against each other, or one as a histogram."""
        for box, key in zip((*self.channels, self.within), (x, y, within), strict=True):
            _choose(box, key)
        self._on_axes_chosen()

    def show_gate(self, name: str) -> None:
        """Turn to the plot on which a gate was drawn."""
        gates = self._session.tube.own_gates
        gate = next((gate for gate in gates if gate.name == name and gate.parts), None)
        if gate is None:
            return
        parent, shape = parent_of(gate, gates), gate.parts[-1]
        within = parent.name if parent else None
        if isinstance(shape, Range):
            self.show_channels(shape.channel, None, within)
            return
        for box, axis in zip(self.scales, (shape.x, shape.y), strict=True):
            _choose(box, axis.scale)
        self.show_channels(shape.x.channel, shape.y.channel, within)

    def add_shape(self, shape: Shape, name: str = "") -> None:
        """Make a population from a shape, within the population that is shown."""
        session, within = self._session, self.within.currentData() or ""
        # Populations of one name are compared, so a new name is new to every tube.
        taken = {gate.name for tube in session.tubes for gate in tube.all_gates}
        names = (f"population {number}" for number in itertools.count(1))
        name = name or next(name for name in names if name not in taken)
        private = session.is_alone or session.tube.is_private(within)
        edit = session.edit_shown if private else session.edit_all
        edit(lambda tube: gate_edits.with_new_gate(tube, name, within, shape, private))
        self.added.emit(name)

    def reshape(self, name: str, shape: Shape) -> None:
        """Move a gate in every tube, or in this one alone if it has or is to have its own."""
        session, shown = self._session, self._session.tube
        if not shown.is_private(name) and (session.is_alone or name in shown.adjustments):
            session.edit_shown(lambda tube: gate_edits.with_adjustment(tube, name, shape))
        else:
            session.edit_gate(name, lambda tube: gate_edits.reshaped(tube, name, shape))

    def _parent(self, gates: tuple[Gate, ...]) -> Gate:
        return next((g for g in gates if g.name == self.within.currentData()), Gate(""))

    def _redraw(self) -> None:
        if not self._session.tubes or not self.channels[0].count():
            return
        record, signal, limits = self._session.tube, self._session.method.signal, self._limits
        boxes = zip(self.channels, self.scales, strict=True)
        chosen = [(c.currentData(), s.currentData()) for c, s in boxes if c.currentData()]
        gates, tubes = record.own_gates, self._session.tubes
        parent = self._parent(gates)
        shapes = {
            gate.name: gate.parts[-1]
            for gate in gates
            if gate.parts and (parent_of(gate, gates) or Gate("")) == parent
        }

        def count(progress: Progress) -> Scatter:
            extents = extents_of(tubes, [name for name, _ in chosen], signal, progress)
            cells = as_measured(record.source(), record.spillover, signal)
            axes = [Axis.suiting(name, extents[name], scale) for name, scale in chosen]
            return count_cells(cells, _as_drawn(axes, chosen, shapes), extents, parent, limits)

        self._runner.start(count, lambda scatter: self.plot.show_cells(scatter, shapes))

    def _on_failed(self, message: str) -> None:
        self.plot.show_cells(None, {})
        self._panel.fail(message)

    def _on_axes_chosen(self) -> None:
        self._limits = None
        self._redraw()

    def _on_zoomed(self, limits: list[Floats]) -> None:
        self._limits = limits
        self._redraw()

    def _on_shaped(self, name: str, make: Callable[[], Shape]) -> None:
        self._panel.attempt(lambda: self.reshape(name, make()) if name else self.add_shape(make()))

    def _on_range_clicked(self) -> None:
        channel = self.channels[0].currentData()
        question = f"Limits on {channel}, as in '500 to 20000', '500 to' or 'to 20000':"
        if text := dialogs.ask_text(self, question):
            low, found, high = (part.strip() for part in text.lower().partition("to"))
            if not found:
                raise InputError(f"Write the range like '500 to 20000', not '{text}'.")
            ends = (parse_number(end, "A limit") if end else None for end in (low, high))
            self.add_shape(Range(channel, *ends))


def _as_drawn(
    axes: list[Axis], chosen: list[tuple[str, str | None]], shapes: dict[str, Shape]
) -> list[Axis]:
    """Keep the scales of a polygon on these channels, so that it looks the same in every tube."""
    for shape in shapes.values():
        if isinstance(shape, Polygon) and [a.channel for a in axes] == [
            shape.x.channel,
            shape.y.channel,
        ]:
            drawn = zip((shape.x, shape.y), chosen, strict=True)
            return [replace(axis, scale=scale or axis.scale) for axis, (_, scale) in drawn]
    return axes


def _choose(box: QComboBox, key: str | None) -> None:
    keys = [box.itemData(index) for index in range(box.count())]
    if key in keys:
        with QSignalBlocker(box):
            box.setCurrentIndex(keys.index(key))
