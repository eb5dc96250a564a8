"""The Gold particles panel's result, which follows the points, with its clustering test."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QObject, Signal

from punctum.base.units import length_unit
from punctum.panels.gold.bench import GoldBench
from punctum.panels.kit import Debounced, Panel, ResultView, Runner
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.micrograph import gold_output, pattern_of
from punctum.study.gold.pattern.output import pattern_output
from punctum.study.gold.plots.clusters import LENGTH_LINE
from punctum.study.output import Output

SETTLE_MS = 250
STALE_TEST = "The clustering test is out of date and left out. Press Test for clustering."


class GoldResults(QObject):
    """Feeds a result view. ``length_dragged`` gives the L that was set on the plot, as text."""

    length_dragged = Signal(str)

    def __init__(self, panel: Panel, bench: GoldBench, view: ResultView) -> None:
        super().__init__(panel)
        self._panel, self._bench, self.view = panel, bench, view
        self._name_shown = ""
        self._tested: tuple[GoldResult, Output] | None = None
        self._presenter, self._tester = Runner(self), panel.add_runner()
        self._presenter.failed.connect(panel.fail)
        self._present_soon = Debounced(self, self._present, SETTLE_MS)
        self._dragged: Any = None
        view.row_clicked.connect(self._on_row_clicked)
        view.plot.setToolTip("On the plot of clusters against length, drag the line to set L.")
        for event in ("button_press_event", "motion_notify_event", "button_release_event"):
            view.plot.mpl_connect(event, self._on_plot_mouse)
        panel.listen(bench.changed, self._on_changed)
        panel.listen(bench.analysed, self._present_soon.request)
        self._present_soon.request()

    def test(self) -> None:
        """Run the tests of clustering on the points as they are."""
        result = self._bench.result_now()

        def keep(output: Output) -> None:
            self._tested = (result, output)
            self._present()

        self._tester.start(lambda progress: pattern_output(pattern_of(result, progress)), keep)

    def catch_up(self) -> None:
        """Make the view current now, rather than a moment later."""
        self._bench.sync()
        if not self.view.check():
            result = self._bench.result_now()
            self.view.show_current(self._with_test(result, gold_output(result, self._image())))

    def _image(self) -> Any:
        return self._bench.corrector.document.images.get("image")

    def _on_changed(self) -> None:
        self._presenter.cancel()
        if self.view.output is not None and self._name_shown != self._bench.specimen.name:
            self.view.show_output(None)

    def _present(self) -> None:
        result, document = self._bench.result, self._bench.document
        if result is not None and document is not None and not document.untouched:
            image = self._image()
            self._panel.make_result(
                self.view,
                lambda progress: gold_output(result, image, progress),
                lambda output: self.view.show_output(self._with_test(result, output)),
                runner=self._presenter,
            )

    def _with_test(self, result: GoldResult, output: Output) -> Output:
        if self._tested is not None and _same_pattern(self._tested[0], result):
            test = self._tested[1]
            output = replace(output.joined(test), summary=f"{test.summary} {output.summary}")
        elif self._tested is not None and self._tested[0].name == result.name:
            output = replace(output, notes=(STALE_TEST, *output.notes))
        self._name_shown = result.name
        return output

    def _on_row_clicked(self, _: str, row: pd.Series) -> None:
        if "y_px" in row:
            self._bench.corrector.point_out(np.array([row["y_px"], row["x_px"]], float))

    def _on_plot_mouse(self, event: Any) -> None:
        if event.name == "button_press_event" and event.inaxes is not None:
            lines = (line for line in event.inaxes.lines if line.get_gid() == LENGTH_LINE)
            self._dragged = next(lines, None)
        if self._dragged is None:
            return
        if event.xdata is not None and event.xdata > 0:
            self._dragged.set_xdata([event.xdata] * 2)
            self.view.plot.draw_idle()
        if event.name == "button_release_event":
            length, self._dragged = self._dragged.get_xdata()[0], None
            digits = np.format_float_positional(length, 3, fractional=False, trim="-")
            unit = length_unit(self._bench.specimen.pixel_size_nm)[1]
            self.length_dragged.emit(f"{digits}{unit}")


def _same_pattern(a: GoldResult, b: GoldResult) -> bool:
    """Say whether the tests of one result hold for another."""
    columns = ["y", "x", "diameter_px"]

    def inputs(result: GoldResult) -> tuple[Any, ...]:
        lines = [np.asarray(line).tolist() for line in result.specimen.lines]
        settings = (result.settings.simulations, result.settings.seed)
        return (result.window, result.pixel_size_nm, result.clusters.length, lines, settings)

    return inputs(a) == inputs(b) and bool(a.particles[columns].equals(b.particles[columns]))
