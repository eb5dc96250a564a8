"""The Receptors panel: from flow cytometry files to clean receptor counts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4
from weakref import WeakKeyDictionary

import napari
import pandas as pd

from punctum.base.errors import InputError
from punctum.base.progress import Progress, part_of
from punctum.panels.kit import Panel, SettingsForm, choice, dialogs, open_panel, sentence
from punctum.panels.kit.widgets import fill
from punctum.panels.receptors.calibration import BeadView, TubeSlot
from punctum.panels.receptors.gating import Gating
from punctum.panels.receptors.results import ReceptorResults
from punctum.panels.receptors.sources import Source, Sources
from punctum.panels.workspace import workspace_of
from punctum.receptors.settings import (
    BootstrapSettings,
    MixtureSettings,
    SearchSettings,
    SignalSettings,
)
from punctum.receptors.tubes import Tube
from punctum.study.receptors.analysis import (
    PopulationResult,
    ReceptorRun,
    analyse_receptors,
    measurement_of,
    receptor_named,
    require_counts,
    with_bootstraps,
)
from punctum.study.receptors.cells import Experiment
from punctum.study.receptors.measured import EVERY_CELL, REPRESENTATIVES, component_name
from punctum.study.receptors.output import population_output, tables_of
from punctum.study.receptors.protocol import Protocol
from punctum.vegf.settings import CELL_TYPES, RECEPTORS

Extra = Callable[[ReceptorRun, Progress], ReceptorRun]


class _Work(NamedTuple):
    """The inputs last analysed in a window, with which a closed panel opens again."""

    samples: list[Source]
    experiment: Experiment
    protocol: Protocol
    cutoffs: dict[str, float]
    loaded_channel: str


_latest: WeakKeyDictionary[object, _Work] = WeakKeyDictionary()
_tube_keys: WeakKeyDictionary[Tube, str] = WeakKeyDictionary()
"""A tube never changes, so a name of its own serves as its key, and no channel is decoded."""


class ReceptorsPanel(Panel):
    """Every change of input is analysed at once, and only the bootstraps wait for a click."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.signal_form = SettingsForm(SignalSettings)
        self.search_form = SettingsForm(SearchSettings)
        self.mixture_form = SettingsForm(MixtureSettings)
        self.bootstrap_form = SettingsForm(BootstrapSettings)
        self._forms: tuple[SettingsForm[Any], ...] = (
            self.signal_form,
            self.search_form,
            self.mixture_form,
            self.bootstrap_form,
        )
        self._cutoffs: dict[str, float] = {}
        self._tables: dict[str, pd.DataFrame] = {}
        self._loaded_channel = ""
        self._named_receptor: str | None = None

        self._add_inputs()
        self._add_search()
        self._add_hand_over()
        self._add_advanced()
        if work := _latest.get(self.workspace):
            self._resume(work)
        on_changed = self.guarded(self.analyse)
        for part in (self.sources, self.gating, self.control, self.beads, *self._forms):
            part.changed.connect(on_changed)
        self.channel.currentIndexChanged.connect(on_changed)
        self.sources.sample_dropped.connect(self._on_sample_dropped)
        self.population.currentIndexChanged.connect(self.guarded(self._show_population))
        self.results.cutoff_dragged.connect(lambda at: self.attempt(lambda: self.set_cutoff(at)))
        on_changed()

    def _add_inputs(self) -> None:
        step = self.step("1. Cells")
        self.sources = step.add(Sources(self))
        self._hint = step.add(sentence("Open flow cytometry files, or a table with a row a cell."))
        self.channel = choice([], "The channel or column that measures the receptor.")
        self._channel_line = step.field("Receptor channel", self.channel)
        self.gate_step = self.step("2. Gates (optional)", folded=True)
        self.gating = self.gate_step.add(Gating(self))

        self.calibration_step = step = self.step("3. Control and beads (optional)", folded=True)
        step.add(self.signal_form.widget("compensate"))
        self.control = step.add(
            TubeSlot(self, "Control", "Unstained cells, whose mean is subtracted from each cell.")
        )
        self.beads = step.add(
            TubeSlot(self, "Beads", "Calibration beads, run at the same voltage as the cells.")
        )
        step.add(self.signal_form.widget("bead_levels"))
        self.bead_view = step.add(BeadView(self, self.signal_form))

    def _add_search(self) -> None:
        self._search_step = step = self.step("4. Low bin search")
        step.add(self.search_form.basic_widget())
        self.population = choice([], "The population to show. The tables hold all of them.")
        self._population_line = step.field("Population", self.population)
        self.results = step.add(ReceptorResults(self, self._inputs))
        self._reset = self.button(
            "Reset cutoff", "Go back to the search's own cutoff.", lambda: self.set_cutoff(None)
        )
        step.row(
            self.button("Analyse", "Analyse again, after a cancelled run.", self.analyse),
            self._reset,
            self.button(
                "Run bootstraps",
                "Repeat the search on subsamples and on perturbed cells, to see how firm it is.",
                self.run_bootstraps,
            ),
        )

    def _add_hand_over(self) -> None:
        self._send_step = step = self.step("5. Simulate VEGF")
        self.cell_type = choice([], "The cells of the model that this population stands for.")
        self.receptor = choice([], "The receptor that this channel measures.")
        self.use = choice([], "Every cell is the most faithful. One value can mislead the model.")
        fill(self.cell_type, CELL_TYPES)
        fill(self.receptor, RECEPTORS)
        step.row(self.cell_type, self.receptor)
        tooltip = "Give the population that is shown to the VEGF simulation panel."
        step.row(self.use, self.button("Send to VEGF simulation", tooltip, self.send))

    def _add_advanced(self) -> None:
        self.body.row(
            self.button(
                "Save gates and settings…",
                "Keep them for other files, here or with 'punctum receptors --protocol'.",
                self._on_save_clicked,
            ),
            self.button("Load…", "Apply saved gates and settings.", self._on_load_clicked),
        )
        step = self.step("Advanced", folded=True)
        for form in self._forms:
            step.add(form.widget())

    @property
    def protocol(self) -> Protocol:
        """The channel, gates and settings as they stand."""
        channel = self.channel.currentData() or self._loaded_channel
        return Protocol(channel, self.gating.gates, *(form.value() for form in self._forms))

    @property
    def analysis(self) -> PopulationResult:
        """The population that is shown."""
        if self.results.run is None:
            raise InputError("There is no result yet.")
        return self.results.run.analyses[self.population.currentIndex()]

    def analyse(self) -> None:
        """Analyse every population."""
        self._start(lambda run, _: run, lambda: None)

    def run_bootstraps(self) -> None:
        """Run both bootstraps of every population, and show them."""

        def show() -> None:
            if self.analysis.bootstraps is None:
                raise InputError("This population has too few cells for the bootstraps.")
            self.results.select("bootstraps", "Plot")

        self._start(with_bootstraps, show)

    def set_cutoff(self, cutoff: float | None) -> None:
        """Set the cutoff of the population that is shown. None goes back to the search's."""
        analysis = self.analysis
        if cutoff is None:
            self._cutoffs.pop(analysis.population.fingerprint, None)
        else:
            analysis.search.with_cutoff(cutoff)  # Refuses one that keeps too few cells.
            self._cutoffs[analysis.population.fingerprint] = cutoff
        self.analyse()

    def send(self) -> None:
        """Give the population that is shown to the VEGF simulation, with its bootstraps."""
        label = self.analysis.population.label
        use = self.use.currentData()

        def bootstrap(run: ReceptorRun, progress: Progress) -> ReceptorRun:
            require_counts(run.find(label).population)
            return with_bootstraps(run, progress, only=run.find(label))

        def hand_over() -> None:
            assert self.results.run is not None
            slot = self.cell_type.currentData(), self.receptor.currentData()
            measurement = measurement_of(self.results.run.find(label), *slot, use)
            open_panel(self.viewer, "VEGF simulation").receive(measurement)
            self.say(f"Sent {label} as {RECEPTORS[measurement.receptor]} per cell.")

        self._start(bootstrap, hand_over)

    def load_protocol(self, path: Path) -> None:
        """Apply saved gates and settings. Undo brings back the gates that they replace."""
        self._apply(Protocol.load(path))

    def _apply(self, protocol: Protocol) -> None:
        settings = protocol.signal, protocol.search, protocol.mixture, protocol.bootstrap
        for form, value in zip(self._forms, settings, strict=True):
            form.set_value(value)
        self._loaded_channel = protocol.channel
        fill(self.channel, {})
        self.gating.set_gates(protocol.gates)

    def _resume(self, work: _Work) -> None:
        self._apply(work.protocol)
        self.sources.add_samples(work.samples)
        self.control.hold(work.experiment.control)
        self.beads.hold(work.experiment.beads)
        self._follow_sources()
        self._cutoffs, self._loaded_channel = dict(work.cutoffs), work.loaded_channel

    def catch_up(self) -> None:
        """Take in edits to a layer's features."""
        self.sources.catch_up()

    def _inputs(self) -> object:
        tubes = *self.sources.tubes, self.control.tube, self.beads.tube
        keys = [tube and _tube_keys.setdefault(tube, uuid4().hex) for tube in tubes]
        return keys, self.sources.pools, self.protocol, self._cutoffs

    def _start(self, extra: Extra, after: Callable[[], None]) -> None:
        """Analyse the inputs as they stand now, so that nothing acts on an older result."""
        self.catch_up()
        self.runner.cancel()
        self.say("")
        self._follow_sources()
        self.results.check()
        protocol, cutoffs, earlier = self.protocol, dict(self._cutoffs), self.results.run
        experiment = Experiment(
            self.sources.tubes, self.sources.pools, self.control.tube, self.beads.tube
        )
        samples = list(self.sources.samples)
        _latest[self.workspace] = _Work(
            samples, experiment, protocol, cutoffs, self._loaded_channel
        )
        self.gating.show_tubes(experiment.tubes, protocol.signal)
        self.bead_view.follow(experiment, protocol)
        if not experiment.tubes:
            self.results.run = None
            self.results.show_output(None)
            return

        def work(progress: Progress) -> tuple[ReceptorRun, dict[str, pd.DataFrame]]:
            first, rest = part_of(progress, 0, 0.2), part_of(progress, 0.2, 1)
            run = analyse_receptors(
                experiment, protocol, cutoffs=cutoffs, earlier=earlier, progress=first
            )
            run = extra(run, rest)
            return run, tables_of(run)

        def show(result: tuple[ReceptorRun, dict[str, pd.DataFrame]]) -> None:
            self.results.run, self._tables = result
            fill(self.population, [a.population.label for a in result[0].analyses])
            self._population_line.setVisible(self.population.count() + len(result[0].problems) > 1)
            self._show_population()
            after()

        self.make_result(self.results, work, show)

    def _follow_sources(self) -> None:
        tubes = self.sources.tubes
        labels: dict[str, str] = {}
        for channel in (channel for tube in tubes for channel in tube.channels):
            # Tubes may carry different stains on one detector.
            agreed = labels.get(channel.name, channel.label) == channel.label
            labels[channel.name] = channel.label if agreed else channel.name
        if tubes and self._loaded_channel and self._loaded_channel not in labels:
            # It stays the choice, so that another channel is never analysed in its name.
            labels[self._loaded_channel] = self._loaded_channel
        likely = tubes[0].likely_channel().name if tubes and not self._loaded_channel else None
        fill(self.channel, labels, self._loaded_channel or likely)
        self._hint.setVisible(not tubes)
        steps = self.gate_step, self.calibration_step, self._search_step, self._send_step
        for part in (self._channel_line, *steps):
            part.setVisible(bool(tubes))

    def _show_population(self) -> None:
        if (run := self.results.run) is None:
            return
        analysis = self.analysis
        self.results.show_output(population_output(run, analysis, self._tables))
        self._reset.setEnabled(analysis.search.is_moved)
        uses = {name: name.capitalize() for name in (EVERY_CELL, *REPRESENTATIVES)}
        for index, weight in enumerate(analysis.mixture.weights):
            uses[component_name(index)] = f"{component_name(index)} ({weight:.0%} of cells)"
        fill(self.use, uses)
        if (named := receptor_named(analysis.population)) != self._named_receptor:
            self._named_receptor = named
            if named:
                self.receptor.setCurrentText(RECEPTORS[named])

    def _on_sample_dropped(self) -> None:
        """Gates drawn on the simulated cells mean nothing on real ones."""
        if not self._loaded_channel:
            self.gating.set_gates(())

    def _on_save_clicked(self) -> None:
        protocol = self.protocol
        if path := dialogs.save_file(self, "Save gates and settings", "protocol", (".json",)):
            protocol.save(path)
            self.say(f"Saved {path}.")

    def _on_load_clicked(self) -> None:
        if path := dialogs.open_file(self, "Load gates and settings", "Protocols (*.json)"):
            self.load_protocol(path)
