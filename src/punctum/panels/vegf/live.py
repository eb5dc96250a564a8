"""The plot that follows the scenario, with the kept scenarios under it."""

from collections.abc import Callable

from qtpy.QtCore import QTimer

from punctum.base.progress import Progress
from punctum.panels.kit import Debounced, Panel, ResultView, Runner
from punctum.panels.kit.results import Inputs
from punctum.study.output import Output
from punctum.study.vegf.courses import overlay
from punctum.study.vegf.plots.courses import (
    fold_curves,
    free_vegf_curves,
    move_curves,
    occupancy_curves,
)
from punctum.vegf.results import Simulation
from punctum.vegf.scenario import Scenario
from punctum.vegf.simulation import simulate

WAIT_MS = 10
MOST_QUICK_DOSES = 10
REST_MS = 300
CURVES = {
    "free_VEGF": free_vegf_curves,
    "fold_change": fold_curves,
    "receptor_occupancy": occupancy_curves,
}


class CourseView(ResultView):
    """While only the values change, moves the lines in place of drawing the plot afresh."""

    live = True

    def __init__(self, panel: Panel, inputs: Inputs) -> None:
        super().__init__(panel, inputs)
        self._simulations: list[Simulation] = []
        self._drawn: object = None
        # Tick labels may grow and the caption change, so both are renewed once the values rest.
        self._rest = QTimer(self, interval=REST_MS, singleShot=True)
        self._rest.timeout.connect(super()._show_view)

    def show_courses(self, simulations: list[Simulation], output: Output) -> None:
        """Show the overlay of these simulations."""
        self._simulations = simulations
        self.show_output(output)

    def _show_view(self) -> None:
        kind, name = self.current
        drawn = kind, name, [(s.scenario.name, s.compartments) for s in self._simulations]
        if (
            self.output is not None
            and kind == "Plot"
            and drawn == self._drawn
            and self.plot.drawing
        ):
            self.plot.drawing = self.output.figures[name]
            move_curves(self.plot.figure, CURVES[name](self._simulations))
            self.plot.draw_idle()
            self._rest.start()
        else:
            self._drawn = drawn
            super()._show_view()


class LivePlot:
    """Simulates the latest scenario whenever the one before is done, so a drag never starves it."""

    def __init__(self, panel: Panel, scenario: Callable[[], Scenario]) -> None:
        self.simulation: Simulation | None = None
        self.kept: list[Simulation] = []
        self._panel, self._scenario = panel, scenario
        self.view = CourseView(panel, lambda: (scenario(), [kept.scenario for kept in self.kept]))
        self._wanted = False
        self._later = Debounced(panel, panel.guarded(self._start), WAIT_MS)
        # A quick run stays off the progress bar, which would only flicker.
        self._quick, self._slow = Runner(panel), panel.add_runner()
        self._quick.failed.connect(panel.fail)
        for runner in (self._quick, self._slow):
            runner.failed.connect(self._on_failed)

    def request(self) -> None:
        """Show the scenario as soon as possible."""
        self._wanted = True
        self._later.request()

    def stop(self) -> None:
        """Drop what is waiting or running, and mark the curves if they were left behind."""
        self._wanted = False
        self._quick.cancel()
        self._slow.cancel()
        self.view.check()

    def _start(self) -> None:
        if not self._wanted:
            return
        if self._quick.busy or self._slow.busy:
            self._later.request()
            return
        self._wanted = False
        scenario, kept = self._scenario(), tuple(self.kept)

        def work(progress: Progress) -> tuple[list[Simulation], Output]:
            latest = next((k for k in kept if k.scenario == scenario), None)
            latest = latest or simulate(scenario, progress)
            simulations = [*(k for k in kept if k is not latest), latest]
            return simulations, overlay(simulations)

        has_cells = any(cells.n_cells > 1 for cells in scenario.cells.values())
        slow = has_cells or len(scenario.dose_days) > MOST_QUICK_DOSES
        runner = self._slow if slow else self._quick
        self._panel.make_result(self.view, work, self._show, runner=runner)

    def _show(self, done: tuple[list[Simulation], Output]) -> None:
        self.simulation = done[0][-1]
        self.view.show_courses(*done)

    def _on_failed(self) -> None:
        """Take the curves away, since they belong to other numbers."""
        self.simulation = None
        self.view.show_output(None)
