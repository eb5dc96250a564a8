"""The panel's results: one population on screen, with a cutoff to drag, and all in the export."""

import math
from pathlib import Path
from typing import Any

from qtpy.QtCore import Qt, Signal

from punctum.base.progress import Progress
from punctum.panels.kit import Panel, ResultView
from punctum.panels.kit.results import Inputs
from punctum.study.receptors.analysis import ReceptorRun
from punctum.study.receptors.output import write_run
from punctum.study.receptors.plots.counts import CUTOFF_ID

GRAB_PX = 10
LEFT_BUTTON = 1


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

    def export_all(self, folder: Path) -> None:
        """Write the tables and the figures of every population, not only the one shown."""
        self._exportable()
        run = self.run

        def write(progress: Progress) -> None:
            if run is not None:
                write_run(run, folder, progress)

        self._exports.start(write, lambda _: self._panel.say(f"Exported to {folder}."))

    def _line(self) -> Any:
        lines = (line for axes in self.plot.figure.axes for line in axes.lines)
        return next((line for line in lines if line.get_gid() == CUTOFF_ID), None)

    def _is_on_line(self, event: Any) -> bool:
        if (line := self._line()) is None or self.out_of_date:
            return False
        x = line.axes.transData.transform((line.get_xdata()[0], 0))[0]
        near = abs(event.x - x) <= GRAB_PX * self.plot.device_pixel_ratio
        return bool(near and line.axes.bbox.containsy(event.y))

    def _value(self, event: Any) -> float:
        axes = self._line().axes
        return float(axes.transData.inverted().transform((event.x, event.y))[0])

    def _on_press(self, event: Any) -> None:
        grabbed = event.button == LEFT_BUTTON and self._is_on_line(event)
        self._pressed_at = event.x if grabbed else None

    def _on_motion(self, event: Any) -> None:
        if self._pressed_at is not None and (line := self._line()) is not None:
            line.set_xdata([self._value(event)] * 2)
            self.plot.draw_idle()
        else:
            shape = Qt.CursorShape
            self.plot.setCursor(
                shape.SplitHCursor if self._is_on_line(event) else shape.ArrowCursor
            )

    def _on_release(self, event: Any) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at is None or (line := self._line()) is None:
            return
        value, beyond = self._value(event), event.x >= line.axes.bbox.x1
        self.plot.show_drawing(self.plot.drawing)  # The line stays only if the cutoff is taken.
        if event.x != pressed_at:
            self.cutoff_dragged.emit(math.inf if beyond else float(f"{value:.4g}"))
