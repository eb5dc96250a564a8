"""The Gold particles panel's result, which follows the points, with its clustering test."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backend_bases import MouseEvent
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from qtpy.QtCore import QObject, Signal

from punctum.base.units import length_unit
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.kit import Debounced, Panel, ResultView, Runner
from punctum.store.keys import key_of
from punctum.study.gold.analysis import ImageResult
from punctum.study.gold.plots.clusters import LENGTH_LINE
from punctum.study.gold.single import single_output
from punctum.study.gold.statistics import tests_of
from punctum.study.output import Output

SETTLE_MS = 250
STALE_TEST = "The clustering test is out of date and left out. Press Test for clustering."


class GoldResults(QObject):
    """Feeds a result view. ``length_dragged`` gives the L that was set on the plot, as text."""

    length_dragged = Signal(str)

    def __init__(self, panel: Panel, editor: GoldEditor, view: ResultView) -> None:
        super().__init__(panel)
        self._panel, self._editor, self.view = panel, editor, view
        self._shown_for = editor.opened
        self._tested: tuple[str, Output] | None = None
        self._presenter, self._tester = Runner(self), panel.add_runner()
        self._presenter.failed.connect(panel.fail)
        self._present_soon = Debounced(self, self._present, SETTLE_MS)
        self._dragged: Line2D | None = None
        view.row_clicked.connect(self._on_row_clicked)
        view.plot.setToolTip("On the plot of clusters against length, drag the line to set L.")
        for event in ("button_press_event", "motion_notify_event", "button_release_event"):
            view.plot.mpl_connect(event, self._on_plot_mouse)
        panel.listen(editor.changed, self._on_changed)
        panel.listen(editor.analysed, self._present_soon.request)
        self._present_soon.request()

    def test(self) -> None:
        """Run the tests of clustering on the points as they are."""
        result = self._editor.result_now()

        def keep(output: Output) -> None:
            self._tested = (_pattern_key(result), output)
            self._present()

        self._tester.start(lambda progress: tests_of(result, progress), keep)

    def catch_up(self) -> None:
        """Make the view current now, rather than a moment later."""
        self._editor.sync()
        if not self.view.check():
            result = self._editor.result_now()
            self.view.show_current(self._with_test(result, single_output(result, self._image())))

    def _image(self) -> NDArray[Any] | None:
        return self._editor.current.images.get("image")

    def _on_changed(self) -> None:
        self._presenter.cancel()
        opened = self._editor.opened
        if opened is not self._shown_for:
            self._shown_for, self._tested = opened, None
            self._tester.cancel()
            self.view.show_output(None)
        if opened is not None and (reason := self._editor.out_of_date()):
            self.view.show_reason(reason)

    def _present(self) -> None:
        result = self._editor.result
        if result is not None and self._editor.has_count and not self._editor.out_of_date():
            image = self._image()
            self._panel.make_result(
                self.view,
                lambda _: single_output(result, image),
                lambda output: self.view.show_output(self._with_test(result, output)),
                runner=self._presenter,
            )

    def _with_test(self, result: ImageResult, output: Output) -> Output:
        if self._tested is not None and self._tested[0] == _pattern_key(result):
            test = self._tested[1]
            output = replace(output.joined(test), summary=f"{test.summary} {output.summary}")
        elif self._tested is not None:
            output = replace(output, notes=(STALE_TEST, *output.notes))
        return output

    def _on_row_clicked(self, _: str, row: pd.Series) -> None:
        if "y_px" in row:
            self._editor.point_out(np.array([row["y_px"], row["x_px"]], float))

    def _on_plot_mouse(self, event: MouseEvent) -> None:
        if event.name == "button_press_event" and event.inaxes is not None:
            lines = (line for line in event.inaxes.lines if line.get_gid() == LENGTH_LINE)
            self._dragged = next(lines, None)
        if self._dragged is None:
            return
        if event.xdata is not None and event.xdata > 0:
            self._dragged.set_xdata([event.xdata] * 2)
            self.view.plot.draw_idle()
        if event.name == "button_release_event":
            length, self._dragged = float(np.ravel(self._dragged.get_xdata())[0]), None
            digits = np.format_float_positional(length, 3, fractional=False, trim="-")
            unit = length_unit(self._editor.specimen.pixel_size_nm)[1]
            self.length_dragged.emit(f"{digits}{unit}")


def _pattern_key(result: ImageResult) -> str:
    """Return the key of all that the tests of clustering are made from."""
    specimen, settings = result.specimen, result.settings
    window = specimen.shape, specimen.imaged_area, specimen.outlines_key(), settings.rim
    particles = result.particles[["y", "x", "diameter_px", "label"]]
    lengths = result.pixel_size_nm, [(part.subject, part.clusters.length) for part in result.parts]
    return key_of(particles, window, lengths, settings.simulations, settings.seed)
