"""The one-click comparisons and sweeps, and the place where their result is shown."""

from collections.abc import Callable
from functools import partial

from punctum.panels.kit import Panel, SettingsForm, choice
from punctum.panels.kit.stage import Stage
from punctum.study.output import Output
from punctum.study.receptors.measured import Measurement
from punctum.study.vegf.cells import cells_job
from punctum.study.vegf.comparisons import (
    bootstraps_job,
    components_job,
    representatives_job,
    updates_job,
)
from punctum.study.vegf.sweeps import (
    RESISTANCE,
    break_even_job,
    insertion_job,
    sensitivity_job,
    sweep_job,
)
from punctum.vegf.quantities import LEVELS, QUANTITIES
from punctum.vegf.scenario import Scenario
from punctum.vegf.settings import SweepSettings

TOOLTIPS = {
    "R1, R2, both": "The control, then with this scenario's VEGFR1, its VEGFR2 and both "
    "(the paper's Figure 5).",
    "Single values": "Geometric mean, arithmetic mean, median and mode of your cells, or of the "
    "paper's if you have sent none (its Figures 6 and 7).",
    "Components": "Each mixture component of your cells, or of the paper's tumour if you have "
    "sent none (its Figures 10 and 12).",
    "Bootstraps": "How much the bootstraps' extreme means change free VEGF (the paper's Table 1).",
    "Cell by cell": "Give every cell its own levels, and see how far each single value is from "
    "that. With no cells sent, 100,000 of each type are simulated.",
    "Sweep": "Try many values of what is chosen under Vary.",
    "Sensitivity": "Rank every level and parameter by its effect on the response.",
    "Insertion rate": "Vary how fast the chosen receptor, or else VEGFR1 on tumour endothelium, is "
    "put into the membrane (the paper's Figure 11).",
    "Break-even": "Find the level of the chosen receptor, or else of VEGFR1 on tumour "
    "endothelium, at which treatment stops lowering tumour VEGF.",
}


class Analyses:
    """Adds its steps to the panel. `run` takes the text of a button."""

    def __init__(
        self,
        panel: Panel,
        stage: Stage,
        scenario: Callable[[], Scenario],
        received: Callable[[], tuple[Measurement, ...]],
        seed: Callable[[], int],
    ) -> None:
        self._panel, self._scenario, self._received, self._seed = panel, scenario, received, seed
        buttons = [panel.button(t, tip, partial(self.run, t)) for t, tip in TOOLTIPS.items()]
        step = panel.step("3. Compare")
        step.row(*buttons[:3])
        step.row(*buttons[3:5])
        self.sweeps = panel.step("4. Sweep", folded=True)
        self.varied = choice((q.label for q in QUANTITIES.values()), "What a sweep varies.")
        self.varied.setCurrentIndex(list(QUANTITIES).index(RESISTANCE))
        self.sweeps.field("Vary", self.varied)
        self.range = SettingsForm(SweepSettings)
        self.sweeps.add(self.range.widget())
        self.sweeps.row(*buttons[5:])
        self._result_step = panel.step("Result of the comparison or sweep")
        self._result_step.hide()
        self.results = panel.add_results(self._result_step, inputs=scenario)
        self._stage, self._page = stage, self.results.put_on(stage, "Comparison")
        stage.setTabVisible(stage.indexOf(self._page), False)
        for signal in (self.varied.currentIndexChanged, self.range.changed):
            signal.connect(panel.guarded(self.results.check))

    def run(self, name: str) -> None:
        """Start an analysis of the scenario in the controls."""
        self._panel.catch_up()

        def inputs() -> object:
            scenario, *others = self._job(name).args
            return scenario.changed(name=""), others

        self._panel.make_result(self.results, self._job(name), self._show, inputs=inputs)

    def _job(self, name: str) -> partial[Output]:
        scenario, received = self._scenario(), self._received()
        varied = list(QUANTITIES)[self.varied.currentIndex()]
        level = varied if varied in LEVELS else RESISTANCE
        jobs: dict[str, Callable[[], partial[Output]]] = {
            "R1, R2, both": lambda: partial(updates_job, scenario),
            "Single values": lambda: partial(representatives_job, scenario, received),
            "Components": lambda: partial(components_job, scenario, received),
            "Bootstraps": lambda: partial(bootstraps_job, scenario, received),
            "Cell by cell": lambda: partial(cells_job, scenario, received, self._seed()),
            "Sweep": lambda: partial(sweep_job, scenario, varied, self.range.value()),
            "Sensitivity": lambda: partial(sensitivity_job, scenario),
            "Insertion rate": lambda: partial(insertion_job, scenario, level),
            "Break-even": lambda: partial(break_even_job, scenario, level),
        }
        return jobs[name]()

    def _show(self, output: Output) -> None:
        # Each analysis opens on its own first plot, not on the one that the last left showing.
        self.results.show_output(output)
        self._result_step.show()
        self._result_step.set_folded(False)
        self.results.picker.setCurrentIndex(0)
        self._stage.setTabVisible(self._stage.indexOf(self._page), True)
        self._stage.turn_to(self._page)
        self._panel.reveal(self.results)
