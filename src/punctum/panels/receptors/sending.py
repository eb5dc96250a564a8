"""Handing the population on view to the VEGF simulation, or to the Domain fit panel."""

from collections.abc import Callable

from punctum.base.progress import Progress
from punctum.panels.kit import Panel, choice, open_panel
from punctum.panels.kit.widgets import Column, fill
from punctum.receptors.bootstraps import Bootstraps
from punctum.study.receptors.analysis import analyse
from punctum.study.receptors.experiment import Planned
from punctum.study.receptors.handover import (
    count_of_one_cell,
    measurement_of,
    receptor_named,
    require_counts,
)
from punctum.study.receptors.measured import (
    EVERY_CELL,
    MEASURED_RECEPTORS,
    Measurement,
    component_name,
)
from punctum.study.receptors.populations import Population
from punctum.study.receptors.results import Result
from punctum.vegf.settings import CELL_TYPES


class Sending(Column):
    """``planned`` gives the population on view, and ``bootstraps`` are those that have been run."""

    def __init__(
        self,
        panel: Panel,
        planned: Callable[[], Planned],
        bootstraps: dict[Population, Bootstraps],
    ) -> None:
        super().__init__()
        self._panel, self._planned, self._bootstraps = panel, planned, bootstraps
        self._runner = panel.add_runner()
        self._named: str | None = None
        self.cell_type = choice([], "The cells of the model that this population stands for.")
        self.receptor = choice([], "The receptor that this channel measures.")
        self.use = choice([], "Every cell is the most faithful. One value can mislead the model.")
        fill(self.cell_type, CELL_TYPES)
        fill(self.receptor, MEASURED_RECEPTORS)
        self.row(self.cell_type, self.receptor)
        tooltip = "Give the population that is shown to the VEGF simulation panel."
        self.row(self.use, panel.button("Send to VEGF simulation", tooltip, self.send))
        tooltip = "Give this count to the Domain fit panel, which predicts signalling for one cell."
        self.add(panel.button("Send to Domain fit", tooltip, self.send_count))

    def refresh(self, planned: Planned, result: Result) -> None:
        """Offer the values that this population has, and choose the receptor it is named for."""
        uses = {name: name.capitalize() for name in (EVERY_CELL, *result.after.dropna().index)}
        if result.row["above_background"] is False:
            uses = {EVERY_CELL: "Zero: not above background"}
        elif len(result.mixture):
            for index, weight in enumerate(result.mixture["weight"].iloc[:-1]):
                uses[component_name(index)] = f"{component_name(index)} ({weight:.0%} of cells)"
        fill(self.use, uses)
        names = planned.tubes[0].cell("receptor"), str(result.row["channel"]), planned.tubes[0].name
        if (named := receptor_named(*names)) != self._named:
            self._named = named
            if named is not None:
                self.receptor.setCurrentIndex(self.receptor.findData(named))

    def send(self) -> None:
        """Give the population that is shown to the VEGF simulation, with its bootstraps."""
        self._panel.catch_up()
        population = self._planned().population
        slot, use = (
            (self.cell_type.currentData(), self.receptor.currentData()),
            self.use.currentData(),
        )

        def work(progress: Progress) -> Measurement:
            analysis = analyse(population)
            require_counts(analysis)
            bootstraps = self._bootstraps.get(population)
            if bootstraps is None and analysis.can_bootstrap and analysis.mixture is not None:
                bootstraps = analysis.bootstraps(progress)
            return measurement_of(analysis, *slot, use or EVERY_CELL, bootstraps)

        def hand_over(measurement: Measurement) -> None:
            open_panel(self._panel.viewer, "VEGF simulation").receive(measurement)
            self._panel.say(f"Sent {population.label} as {MEASURED_RECEPTORS[slot[1]]} per cell.")

        self._runner.start(work, hand_over)

    def send_count(self) -> None:
        """Give one count of the population that is shown to the prediction of signalling."""
        self._panel.catch_up()
        population, use = self._planned().population, self.use.currentData() or EVERY_CELL

        def hand_over(found: tuple[float, str]) -> None:
            open_panel(self._panel.viewer, "Domain fit").receive_receptors(*found)

        self._runner.start(lambda _: count_of_one_cell(analyse(population), use), hand_over)
