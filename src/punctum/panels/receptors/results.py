"""Results whose plots are in the window's middle, and the cutoff that can be dragged in one."""

import math
from collections.abc import Callable

from matplotlib.backend_bases import MouseButton, MouseEvent
from matplotlib.lines import Line2D
from qtpy.QtCore import Qt, Signal

from punctum.panels.kit import Panel, ResultView
from punctum.panels.kit.results import Inputs
from punctum.panels.kit.stage import Stage
from punctum.panels.receptors.notes import Notes
from punctum.study.output import Output
from punctum.study.receptors.plots.counts import CUTOFF_ID

GRAB_PX = 10


class StagedResults(ResultView):
    """Draws only while its page is the current one, so that gating never waits for it."""

    live = True

    def __init__(self, panel: Panel, inputs: Inputs, stage: Stage, title: str) -> None:
        super().__init__(panel, inputs)
        self._stage, self._is_behind = stage, False
        self.page = self.put_on(stage, title)
        # In the panel, long notes would push the steps below them out of sight.
        self._notes = self.page.add(Notes(self.notes))
        self.is_updating: Callable[[], bool] = lambda: False
        stage.currentChanged.connect(panel.guarded(self._catch_up))

    def show_output(self, output: Output | None) -> None:
        """Show a result, with its notes under its plot."""
        super().show_output(output)
        self._notes.show_lines(output.all_problems + output.notes if output else ())

    def show_reason(self, reason: str) -> None:
        """Say why there is no result, and leave nothing of the last one in sight."""
        self.show_output(None)
        super().show_reason(reason)

    def _warning(self) -> str:
        return "Updating…" if self.is_updating() else "Out of date: press Analyse."

    def _show_view(self) -> None:
        self._is_behind = self._stage.currentWidget() is not self.page
        if not self._is_behind:
            super()._show_view()

    def _catch_up(self) -> None:
        if self._is_behind:
            self._show_view()
        if self._stage.currentWidget() is self.page:
            self._panel.reveal(self.picker)


class ExperimentResults(StagedResults):
    """The list has a line to itself, since its entries name a receptor and a gate."""

    def __init__(self, panel: Panel, inputs: Inputs, stage: Stage, title: str) -> None:
        super().__init__(panel, inputs, stage, title)
        self.column.insertWidget(1, self.picker)


class PopulationResults(StagedResults):
    """``cutoff_dragged`` gives the value at which the cutoff's line was let go."""

    cutoff_dragged = Signal(float)

    def __init__(self, panel: Panel, inputs: Inputs, stage: Stage, title: str) -> None:
        super().__init__(panel, inputs, stage, title)
        self._export.hide()  # The experiment's export has every population.
        self._pressed_at: float | None = None
        self.plot.mpl_connect("button_press_event", self._on_press)
        self.plot.mpl_connect("motion_notify_event", self._on_motion)
        self.plot.mpl_connect("button_release_event", self._on_release)

    def _line(self) -> Line2D | None:
        lines = (line for axes in self.plot.figure.axes for line in axes.lines)
        return next((line for line in lines if line.get_gid() == CUTOFF_ID), None)

    def _is_on_line(self, event: MouseEvent) -> bool:
        if (line := self._line()) is None:
            return False
        axes = self.plot.figure.axes[0]
        x = axes.transData.transform(line.get_xydata())[0, 0]
        near = abs(event.x - x) <= GRAB_PX * self.plot.device_pixel_ratio
        return bool(near and axes.bbox.containsy(event.y))

    def _value(self, event: MouseEvent) -> float:
        return float(self.plot.figure.axes[0].transData.inverted().transform((event.x, event.y))[0])

    def _on_press(self, event: MouseEvent) -> None:
        grabbed = event.button == MouseButton.LEFT and self._is_on_line(event) and self.check()
        self._pressed_at = event.x if grabbed else None

    def _on_motion(self, event: MouseEvent) -> None:
        if self._pressed_at is not None and (line := self._line()) is not None:
            line.set_xdata([self._value(event)] * 2)
            self.plot.draw_idle()
        else:
            shape, on_line = Qt.CursorShape, self._is_on_line(event)
            self.plot.setCursor(shape.SplitHCursor if on_line else shape.ArrowCursor)

    def _on_release(self, event: MouseEvent) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at is None or self._line() is None:
            return
        value, beyond = self._value(event), event.x >= self.plot.figure.axes[0].bbox.x1
        self.plot.show_drawing(self.plot.drawing)  # The line stays only if the cutoff is taken.
        if event.x != pressed_at:
            self.cutoff_dragged.emit(math.inf if beyond else float(f"{value:.4g}"))
