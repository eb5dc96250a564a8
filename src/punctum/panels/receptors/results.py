"""The panel's results: one population on screen, with a cutoff to drag, and all in the export."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backend_bases import MouseButton, MouseEvent
from matplotlib.lines import Line2D
from qtpy.QtCore import Qt, Signal

from punctum.base.progress import Progress
from punctum.panels.kit import Panel, ResultView
from punctum.panels.kit.results import Inputs
from punctum.study.output import Output
from punctum.study.receptors.analysis import ReceptorRun
from punctum.study.receptors.output import write_run
from punctum.study.receptors.plots.counts import CUTOFF_ID

GRAB_PX = 10


class ReceptorResults(ResultView):
    """``cutoff_dragged`` gives the value at which the cutoff's line was let go."""

    cutoff_dragged = Signal(float)

    def __init__(self, panel: Panel, inputs: Inputs) -> None:
        super().__init__(panel, inputs)
        self.run: ReceptorRun | None = None
        self._pressed_at: float | None = None
        self.plot.setToolTip("In the low bin search, drag the red line to move the cutoff.")
        self.plot.mpl_connect("button_press_event", self._on_press)
        self.plot.mpl_connect("motion_notify_event", self._on_motion)
        self.plot.mpl_connect("button_release_event", self._on_release)

    def _writer(self, output: Output, folder: Path) -> Callable[[Progress], object]:
        """Write the tables and the figures of every population, not only the one shown."""
        assert self.run is not None
        return partial(write_run, self.run, folder)

    def _cutoff(self) -> tuple[Axes, Line2D] | None:
        lines = ((axes, line) for axes in self.plot.figure.axes for line in axes.lines)
        return next(((axes, line) for axes, line in lines if line.get_gid() == CUTOFF_ID), None)

    def _is_on_line(self, event: MouseEvent) -> bool:
        if (cutoff := self._cutoff()) is None or self.out_of_date:
            return False
        axes, line = cutoff
        x = axes.transData.transform(line.get_xydata())[0, 0]
        near = abs(event.x - x) <= GRAB_PX * self.plot.device_pixel_ratio
        return bool(near and axes.bbox.containsy(event.y))

    def _on_press(self, event: MouseEvent) -> None:
        grabbed = event.button == MouseButton.LEFT and self._is_on_line(event)
        self._pressed_at = event.x if grabbed else None

    def _on_motion(self, event: MouseEvent) -> None:
        if self._pressed_at is not None and (cutoff := self._cutoff()) is not None:
            axes, line = cutoff
            line.set_xdata([_value_at(axes, event)] * 2)
            self.plot.draw_idle()
        elif self._is_on_line(event):
            self.plot.setCursor(Qt.CursorShape.SplitHCursor)
        else:
            self.plot.unsetCursor()

    def _on_release(self, event: MouseEvent) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at is None or (cutoff := self._cutoff()) is None:
            return
        axes, _ = cutoff
        value = math.inf if event.x >= axes.bbox.x1 else _value_at(axes, event)
        self.plot.show_drawing(self.plot.drawing)  # The line stays only if the cutoff is taken.
        if event.x != pressed_at:
            self.cutoff_dragged.emit(float(f"{value:.4g}"))


def _value_at(axes: Axes, event: MouseEvent) -> float:
    return float(axes.transData.inverted().transform((event.x, event.y))[0])
