"""What a set of receptor levels means for anti-VEGF treatment."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import napari
import numpy as np

from punctum.base.errors import InputError
from punctum.io.export import write_text
from punctum.io.scenarios import read_scenario, write_scenario
from punctum.panels.kit import Panel, SettingsForm, choice, dialogs, sentence
from punctum.panels.kit.stage import Stage
from punctum.panels.vegf.analyses import Analyses
from punctum.panels.vegf.editor import ScenarioEditor
from punctum.panels.vegf.live import LivePlot
from punctum.panels.vegf.slider import ValueSlider
from punctum.panels.workspace import workspace_of
from punctum.study.receptors.measured import NRP1, Measurement
from punctum.study.vegf.data import (
    Slot,
    level_at,
    paired_again,
    slot_name,
    slot_of,
    with_measured,
    with_nrp1,
)
from punctum.study.vegf.names import marked_edited
from punctum.vegf.presets import preset, preset_names
from punctum.vegf.quantities import with_value
from punctum.vegf.results import Simulation
from punctum.vegf.sbml import to_sbml
from punctum.vegf.scenario import Scenario
from punctum.vegf.settings import CELL_TYPES, Pairing, Parameters
from punctum.vegf.simulation import simulate

MOST_KEPT = 9
"""With the live scenario, one for each colour."""
RECEIVED = "Measured levels"


class _Work(NamedTuple):
    """What a closed panel leaves to the next one that opens in its window."""

    scenario: Scenario
    received: dict[Slot, Measurement]
    kept: list[Simulation]
    pairing: Pairing


_left: WeakKeyDictionary[object, _Work] = WeakKeyDictionary()


class VegfPanel(Panel):
    """Edit a scenario, watch its curves, and compare it with others."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.received: dict[Slot, Measurement] = {}
        self.editor, self.slider = ScenarioEditor(), ValueSlider()
        self.pairing = SettingsForm(Pairing)
        self._paired_by = Pairing()
        self._loader = self.add_runner()
        self.stage = Stage(self)
        self._add_scenario_step()
        self._add_response_step()
        self.analyses = Analyses(
            self, self.stage, self.scenario, lambda: tuple(self.received.values()), self.seed
        )
        self._add_advanced_step()
        self._scenario = preset("Control")
        self.editor.changed.connect(self.guarded(self._on_edited))
        self.editor.refused.connect(self.fail)
        self.slider.bar.valueChanged.connect(self.guarded(self._on_slid))
        self.slider.picker.currentIndexChanged.connect(lambda: self.slider.follow(self._scenario))
        self.pairing.changed.connect(self.guarded(self._pair_again))
        if work := _left.pop(self.workspace, None):
            self._resume(work)
        else:
            self.use_preset("Control")

    def _add_scenario_step(self) -> None:
        step = self.step("1. Receptor levels and treatment")
        self.presets = choice(preset_names(), "Start from the paper's levels, or simulated cells.")
        self.presets.setMaxVisibleItems(30)
        self.presets.setPlaceholderText("Choose a preset")
        self.presets.activated.connect(
            self.guarded(lambda: self.use_preset(self.presets.currentText()))
        )
        step.row(
            self.presets,
            self.button("Load…", "Open a saved scenario.", self._on_load_clicked),
            self.button("Save as…", "Save this scenario, with its cells.", self._on_save_clicked),
        )
        step.add(self.editor.levels)
        self.received_text = sentence()
        use = self.button("Use", "Put these measurements back in the scenario.", self.use_received)
        forget = self.button("Forget", "Stop comparing these measurements.", self.forget)
        self._received_line = step.row(self.received_text, use, forget)
        self._received_line.layout().setStretch(0, 1)
        self._received_line.hide()
        form = self.editor.treatment
        step.add(form.widget("tumour_cm3", "dose_mg_kg"))
        self.step("Schedule", folded=True).add(form.widget())

    def _add_response_step(self) -> None:
        step = self.step("2. Response")
        step.add(self.slider)
        self.live = LivePlot(self, self.scenario)
        self.results = step.add(self.live.view)
        self._curves = self.results.put_on(self.stage, "Curves")
        step.row(
            self.button(
                "Keep…", "Name these curves and keep them in the plot.", self._on_keep_clicked
            ),
            self.button("Clear kept", "Take the kept curves out of the plot.", self.clear_kept),
            self.button("SBML…", "Save the model for other simulators.", self._on_sbml_clicked),
        )

    def _add_advanced_step(self) -> None:
        step = self.step("Advanced", folded=True)
        step.add(self.pairing.widget())
        step.add(self.editor.parameters)
        step.add(self.button("Reset parameters", "Restore every default.", self.reset_parameters))
        self.body.add(self.stage.switch)

    def scenario(self) -> Scenario:
        """Return the scenario in the controls, or raise ``InputError`` that names the fault."""
        typed = self.editor.value()
        return self._scenario if typed == self._scenario else typed

    def set_scenario(self, scenario: Scenario) -> None:
        """Put a scenario in the controls, and simulate it."""
        self.editor.show(scenario)
        self.slider.follow(scenario)
        self._take(scenario)

    def use_preset(self, name: str) -> None:
        """Take a preset's levels and tumour size. The dose, schedule and parameters stay."""
        chosen = preset(name)
        fields = {key: getattr(chosen, key) for key in (*CELL_TYPES, "tumour_cm3", "name")}
        scenario = self._scenario.changed(**fields)
        self.set_scenario(chosen if scenario == chosen else marked_edited(scenario))
        self.presets.setCurrentText(chosen.name)

    def receive(self, measurement: Measurement) -> None:
        """Use a measurement from the Receptors panel, and keep it for the comparisons."""
        slot = slot_of(measurement)
        if measurement.receptor == NRP1:
            self.set_scenario(with_nrp1(self._scenario, measurement).changed(name=RECEIVED))
            cells = CELL_TYPES[measurement.cell_type].lower()
            level = np.mean(measurement.level)
            self.say(f"NRP1 on {cells} is now {level:,.0f} a cell, from {measurement.sample}.")
            return
        scenario = with_measured(self._scenario, measurement, self.seed())
        self.received[slot] = measurement
        self._show_received()
        self.set_scenario(scenario.changed(name=RECEIVED))
        idle = "" if slot[0] in scenario.cells else " It has no effect while the tumour size is 0."
        self.say(f"{slot_name(slot)} now uses {measurement.source}.{idle}")

    def use_received(self) -> None:
        """Put every received measurement back in the scenario, as after trying a preset."""
        for measurement in list(self.received.values()):
            self.receive(measurement)

    def forget(self) -> None:
        """Drop the received measurements. The scenario keeps its levels."""
        self.received.clear()
        self._show_received()

    def seed(self) -> int:
        """Return the seed for pairing cells."""
        return self.pairing.value().seed

    def keep(self, name: str) -> None:
        """Keep the present curves in the plot, under a name."""
        if len(self.live.kept) >= MOST_KEPT:
            raise InputError(f"At most {MOST_KEPT} scenarios can be kept. Clear them first.")
        scenario = self.scenario().changed(name=name)
        self.set_scenario(scenario)

        def add(simulation: Simulation) -> None:
            self.live.kept = [k for k in self.live.kept if k.scenario != scenario] + [simulation]
            self.live.request()

        self.add_runner().start(partial(simulate, scenario), add)

    def clear_kept(self) -> None:
        """Leave only the present scenario in the plot."""
        self.live.kept = []
        self.live.request()

    def reset_parameters(self) -> None:
        """Restore the default of every parameter."""
        self.set_scenario(self.scenario().changed(parameters=Parameters()))

    def load(self, path: Path) -> None:
        """Open a saved scenario. Its cells take the place of any measurement of the same level."""

        def show(scenario: Scenario) -> None:
            self.received = {
                slot: measured
                for slot, measured in self.received.items()
                if not np.ndim(level_at(scenario, slot))
            }
            self._show_received()
            self.set_scenario(scenario)

        self._loader.start(lambda _: read_scenario(path), show)

    def save(self, path: Path) -> None:
        """Save the scenario, with its cells, under the file's name."""
        self._write(path, partial(write_scenario, self.scenario().changed(name=path.stem), path))

    def export_sbml(self, path: Path) -> None:
        """Save the scenario's model as SBML."""
        scenario = self.scenario()
        self._write(path, lambda: write_text(to_sbml(simulate(scenario)), path))

    def catch_up(self) -> None:
        """Take in a number that is still being typed."""
        if self.scenario() != self._scenario:
            self._on_edited()

    def cancel(self) -> None:
        """Stop all work, the live plot's included."""
        self.live.stop()
        super().cancel()

    def on_closed(self) -> None:
        """Leave the work for when the panel is opened again."""
        super().on_closed()
        _left[self.workspace] = _Work(
            self._scenario, self.received, self.live.kept, self._paired_by
        )

    def _resume(self, work: _Work) -> None:
        self.received, self.live.kept, self._paired_by = work.received, work.kept, work.pairing
        self.pairing.set_value(work.pairing)
        self._show_received()
        self.set_scenario(work.scenario)

    def _take(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self.analyses.results.check()
        self.presets.setCurrentIndex(-1)
        self.stage.setCurrentWidget(self._curves)
        self.say("")
        self.live.request()

    def _on_edited(self) -> None:
        try:
            scenario = self.editor.value()
        except InputError:
            self.live.stop()
            self.analyses.results.check()
            raise
        self.slider.follow(scenario)
        self._take(scenario)

    def _on_slid(self) -> None:
        scenario = self.scenario()
        value = self.slider.value(scenario)
        scenario = marked_edited(with_value(scenario, self.slider.name, value))
        self.editor.show(scenario)
        self._take(scenario)

    def _pair_again(self) -> None:
        self.analyses.results.check()
        self._paired_by = self.pairing.value()
        self.set_scenario(paired_again(self.scenario(), self.seed()))

    def _show_received(self) -> None:
        names = [f"{slot_name(slot)} ({m.sample})" for slot, m in self.received.items()]
        self.received_text.setText(f"Received: {', '.join(names)}.")
        self._received_line.setVisible(bool(names))
        self.analyses.results.check()

    def _write(self, path: Path, write: Callable[[], None]) -> None:
        # A runner for each file, so that nothing started later can cancel it.
        self.add_runner().start(lambda _: write(), lambda _: self.say(f"Saved {path}."))

    def _on_load_clicked(self) -> None:
        if path := dialogs.open_file(self, "Open a scenario", "Scenarios (*.json)"):
            self.load(path)

    def _on_save_clicked(self) -> None:
        self.scenario()
        if path := dialogs.save_file(self, "Save the scenario", "scenario", (".json",)):
            self.save(path)

    def _on_sbml_clicked(self) -> None:
        if path := dialogs.save_file(self, "Save as SBML", "model", (".xml",)):
            self.export_sbml(path)

    def _on_keep_clicked(self) -> None:
        if name := dialogs.ask_text(self, "Keep these curves as:", self.scenario().name):
            self.keep(name)
