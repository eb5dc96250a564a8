"""The Receptors panel: from a flow experiment's tubes to receptor counts."""

from dataclasses import replace
from pathlib import Path

import napari

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.panels.kit import Debounced, Panel, SettingsForm, checkbox, choice, dialogs, sentence
from punctum.panels.kit.frame import ERROR_STYLE
from punctum.panels.kit.stage import Stage
from punctum.panels.kit.widgets import fill
from punctum.panels.receptors.calibration import References
from punctum.panels.receptors.compensation import Compensation
from punctum.panels.receptors.gating import Gating
from punctum.panels.receptors.results import ExperimentResults, PopulationResults
from punctum.panels.receptors.sending import Sending
from punctum.panels.receptors.session import FlowSession
from punctum.panels.receptors.sheet import TubeSheet
from punctum.panels.receptors.sources import Sources
from punctum.panels.receptors.tree import GateTree
from punctum.panels.workspace import workspace_of
from punctum.receptors.bootstraps import Bootstraps
from punctum.receptors.settings import (
    BootstrapSettings,
    MixtureSettings,
    SearchSettings,
    SignalSettings,
)
from punctum.study.output import Output
from punctum.study.receptors.analysis import analyse
from punctum.study.receptors.experiment import Planned, Run, plan_of, run_experiment
from punctum.study.receptors.glance import Glance, glance_at
from punctum.study.receptors.opening import with_gates_of
from punctum.study.receptors.output import population_output, protocol_of, receptor_output
from punctum.study.receptors.populations import UNGATED, Population
from punctum.study.receptors.protocol import Method, Protocol
from punctum.study.receptors.record import Cutoff, TubeRecord
from punctum.study.receptors.run_text import failures

# The other tubes wait this long, so that the one on view is drawn first.
EXPERIMENT_DELAY_MS = 250


class ReceptorsPanel(Panel):
    """Every edit is analysed at once: first in the tube on view, and then in all."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.session = session = workspace_of(self.viewer).member(FlowSession)
        self.stage = Stage(self)
        self.signal_form = SettingsForm(SignalSettings)
        self.search_form = SettingsForm(SearchSettings)
        self.mixture_form = SettingsForm(MixtureSettings)
        self.bootstrap_form = SettingsForm(BootstrapSettings)
        self._forms = self.signal_form, self.search_form, self.mixture_form, self.bootstrap_form
        self._bootstraps: dict[Population, Bootstraps] = {}
        self._gate = UNGATED.name
        self._experiment_runner = self.add_runner()
        self._experiment_soon = Debounced(
            self, self.guarded(self._analyse_experiment), EXPERIMENT_DELAY_MS
        )
        self._refresh_soon = Debounced(self, self.guarded(self.analyse))

        self._add_tubes()
        self._add_gates_and_references()
        self._add_results()
        self._add_advanced()
        self.listen(session.changed, self._refresh_soon.request)
        self.relay(session.failed, self.fail)
        self.relay(session.told, self.say)
        self.runner.failed.connect(self._on_tube_failed)
        self._experiment_runner.failed.connect(self._on_experiment_failed)
        self.results.is_updating = self.experiment.is_updating = self._is_updating
        for form in self._forms:
            form.changed.connect(self.guarded(self._on_settings_changed))
        self.sources.opened.connect(self._on_opened)
        self.stage.setAcceptDrops(True)
        self.stage.dropped.connect(
            lambda paths: self.attempt(lambda: self.sources.open_files(paths))
        )
        self.analyse()
        self._on_opened()

    def _add_tubes(self) -> None:
        session, step = self.session, self.step("1. Tubes")
        self.sources = step.add(Sources(self, session))
        self.sheet = TubeSheet(self, session)
        self.stage.addTab(self.sheet, "Sheet")
        self.tube = choice([], "The tube that is shown. The experiment's results hold them all.")
        self.tube.activated.connect(self.guarded(lambda: session.view(self.tube.currentData())))
        self.channel = choice([], "The channel or column that measures the receptor.")
        self.channel.activated.connect(
            self.guarded(lambda: self.choose_channel(self.channel.currentData()))
        )
        self.one_tube = checkbox(
            "Change this tube only",
            "Otherwise a gate is drawn or moved in all tubes, and another channel, control or "
            "beads go to every tube that has the same one as this.",
            session.one_tube_only,
        )
        self.one_tube.toggled.connect(lambda only: setattr(session, "one_tube_only", only))
        self._needing_tubes = [
            step.field("Tube", self.tube),
            step.field("Receptor channel", self.channel),
            step.add(self.one_tube),
        ]

    def _add_gates_and_references(self) -> None:
        self.gating = Gating(self, self.session)
        self.stage.addTab(self.gating, "Gates")
        gates = self.step("2. Gates")
        self.tree = gates.add(GateTree(self, self.session))
        self.tree.chosen.connect(lambda name: self.attempt(lambda: self._on_gate_clicked(name)))
        self.gating.added.connect(self.choose_population)

        self.calibration_step = self.step("3. Control and beads", folded=True)
        self.references = self.calibration_step.add(References(self, self.session))
        self.stage.addTab(self.references.page, "Beads")
        self.compensation = Compensation(self, self.session, self.signal_form.widget("compensate"))
        self.stage.addTab(self.compensation, "Compensation")
        self._needing_tubes += [gates, self.calibration_step]

    def _add_results(self) -> None:
        step = self.step("4. This population")
        self.pooled = step.add(
            checkbox(
                "Pooled with its replicates", "Show the pool that the sheet puts this tube in."
            )
        )
        self.pooled.toggled.connect(self._refresh_soon.request)
        self.problem = step.add(sentence())
        self.problem.setStyleSheet(ERROR_STYLE)
        self.results = step.add(PopulationResults(self, self._inputs, self.stage, "Population"))
        self.results.cutoff_dragged.connect(lambda at: self.attempt(lambda: self.set_cutoff(at)))
        self._reset = self.button(
            "Reset cutoff", "Go back to the search's own cutoff.", lambda: self.set_cutoff(None)
        )
        tooltip = "Repeat the search on subsamples and on perturbed cells, to see how firm it is."
        step.row(
            self.button("Analyse", "Analyse again, as after cancelling.", self.analyse),
            self._reset,
            self.button("Run bootstraps", tooltip, self.run_bootstraps),
        )
        whole = self.step("5. The experiment")
        self.experiment = whole.add(
            ExperimentResults(self, self._experiment_inputs, self.stage, "Experiment")
        )
        send = self.step("6. Simulate VEGF", folded=True)
        self.sending = send.add(Sending(self, lambda: self.planned, self._bootstraps))
        self._needing_tubes += [step, whole, send]

    def _add_advanced(self) -> None:
        step = self.step("Advanced", folded=True)
        step.row(
            self.button(
                "Save gates and settings…",
                "Keep them for other files, here or with 'punctum receptors --protocol'.",
                self._on_save_clicked,
            ),
            self.button("Load…", "Apply saved gates and settings.", self._on_load_clicked),
        )
        for form in self._forms:
            step.add(form.widget())
        self.body.add(self.stage.switch)
        self._needing_tubes.append(step)

    @property
    def planned(self) -> Planned:
        """The population that is shown."""
        tube = self.session.tube
        assert self.session.study is not None
        own = plan_of(self.session.study.record, only=tube)
        wanted = self.pooled.isChecked() and any(each.population.is_pool for each in own)
        own = tuple(each for each in own if each.population.is_pool == wanted)
        return next((each for each in own if each.population.gate == self._gate), own[0])

    def choose_channel(self, name: str) -> None:
        """Choose the receptor's channel, by its detector or column."""
        tubes, cells = self.session.alike(lambda tube: tube.channel), {"channel": name}
        self.session.edit_tubes(tubes, lambda tube: tube.with_row(cells, Path()), "the channel")

    def choose_population(self, gate: str) -> None:
        """Show the result of a gate, by its name."""
        self._gate = gate
        self._refresh_soon.request()

    def set_cutoff(self, value: float | None) -> None:
        """Set the cutoff of the population that is shown. None goes back to the search's."""
        planned = self.planned
        population, first = planned.population, planned.tubes[0]
        if value is not None:
            count = analyse(population).count
            count.search.with_cutoff(float(count.gross(value)))  # Refuses one that keeps too few.
        cutoff = None if value is None else Cutoff.at(value, first.scale_key)
        self.session.edit(
            {first.id: lambda tube: tube.with_cutoff(population.gate, cutoff, population.is_pool)}
        )

    def run_bootstraps(self) -> None:
        """Run both bootstraps of the population that is shown, and show them."""
        population = self.planned.population

        def show(bootstraps: Bootstraps) -> None:
            self._bootstraps[population] = bootstraps
            self.analyse(view="bootstraps")

        self.add_runner().start(lambda progress: analyse(population).bootstraps(progress), show)

    def load_protocol(self, path: Path) -> None:
        """Apply saved gates and settings. Undo brings back the gates that they replace."""
        protocol, channel = Protocol.load(path), self.session.tube.channel

        def change(tube: TubeRecord) -> TubeRecord:
            if protocol.channel and tube.channel == channel:
                tube = tube.with_row({"channel": protocol.channel}, Path())
            if not tube.cell("bead_levels") and tube.channel == protocol.channel:
                tube = tube.with_row(protocol.beads.to_dict(), Path())
            return with_gates_of(tube, protocol)

        self.session.edit_all(change)
        self.session.set_method(protocol.method)

    def catch_up(self) -> None:
        """Take in edits to a layer's features, and to the study on disk."""
        self.session.sync()
        self.session.follow()

    def cancel(self) -> None:
        """Stop all work. A result that was being updated is then out of date."""
        super().cancel()
        self.results.check()
        self.experiment.check()

    def analyse(self, view: str = "") -> None:
        """Show the study as it now is, and analyse it."""
        session, tubes = self.session, self.session.tubes
        self._experiment_runner.cancel()
        self.sources.refresh()
        self.stage.set_has_content(bool(tubes))
        for part in self._needing_tubes:
            part.setVisible(bool(tubes))
        if not tubes:
            self.runner.cancel()
            self.results.show_output(None)
            self.experiment.show_output(None)
            self.sheet.mark(None)
            return
        tube, method, planned = session.tube, session.method, self.planned
        self.signal_form.set_value(method.signal)
        self.search_form.set_value(method.search)
        self.mixture_form.set_value(method.mixture)
        self.bootstrap_form.set_value(method.bootstrap)
        fill(self.tube, {each.id: each.name for each in tubes})
        self.tube.setCurrentIndex(self.tube.findData(tube.id))
        self.pooled.setVisible(bool(tube.cell("pool")))
        self.sheet.refresh()
        self.references.refresh(tube)
        self.make_result(
            self.results,
            lambda _: glance_at(tube, planned.population),
            lambda glance: self._show(tube, planned, glance, view),
        )

    def _show(self, tube: TubeRecord, planned: Planned, glance: Glance, view: str) -> None:
        labels = (
            {channel.name: channel.label for channel in glance.tube.channels} if glance.tube else {}
        )
        # A channel that this tube lacks stays the choice, so that no other passes under its name.
        fill(self.channel, labels | {glance.detector: labels.get(glance.detector, glance.detector)})
        self.channel.setCurrentIndex(self.channel.findData(glance.detector))
        self.gating.refresh(glance.tube)
        self.tree.refresh(glance.sizes, planned.population.gate)
        self.compensation.refresh(tube, glance.tube)
        self.problem.setText(glance.problem)
        self.problem.setVisible(bool(glance.problem))
        self._reset.setEnabled(planned.cutoff is not None)
        if glance.result is None:
            self.results.show_output(None)
        else:
            output = population_output(glance.result, self._bootstraps.get(planned.population))
            summary = f"{planned.population.label}. {output.summary}"
            self.results.show_output(replace(output, summary=summary))
            self.sending.refresh(planned, glance.result)
            if view in output.figures:
                self.results.select(view, "Plot")
                self.stage.turn_to(self.results.page)
        self._experiment_soon.request()

    def _analyse_experiment(self) -> None:
        study, bootstraps = self.session.study, dict(self._bootstraps)
        if study is None or not self.session.tubes or self.runner.busy or self.experiment.check():
            return
        record, folder = study.record, study.folder

        def work(progress: Progress) -> tuple[Run, Output | None]:
            run = replace(run_experiment(record, progress), bootstraps=bootstraps)
            return run, receptor_output(run, folder) if run.results else None

        def show(done: tuple[Run, Output | None]) -> None:
            run, output = done
            self.sheet.mark(run)
            if output is None:
                self.experiment.show_reason(f"{failures(run)} The Sheet tab says why.")
            else:
                self.experiment.show_output(output)

        self.make_result(self.experiment, work, show, runner=self._experiment_runner)
        self.experiment.check()

    def _is_updating(self) -> bool:
        is_waiting = self._refresh_soon.is_waiting or self._experiment_soon.is_waiting
        return is_waiting or self.runner.busy or self._experiment_runner.busy

    def _on_tube_failed(self, message: str) -> None:
        self.results.show_reason(message)
        self._on_experiment_failed(message)

    def _on_experiment_failed(self, message: str) -> None:
        self.experiment.show_reason(message)
        self.sheet.mark(None)

    def _inputs(self) -> object:
        return self.planned.population

    def _experiment_inputs(self) -> object:
        study, tubes = self.session.study, self.session.tubes
        stamps = [tube.source(role).stamp for tube in tubes for role in tube.files]
        return study and (study.key(), study.folder), stamps, len(self._bootstraps)

    def _on_opened(self) -> None:
        is_experiment = len(self.session.tubes) > 1
        self.stage.turn_to(self.sheet if is_experiment else self.results.page)

    def _on_gate_clicked(self, name: str) -> None:
        self.choose_population(name)
        self.gating.show_gate(name)
        if self.stage.currentWidget() is not self.results.page:
            self.stage.turn_to(self.gating)

    def _on_settings_changed(self) -> None:
        signal, search, mixture, bootstrap = self._forms
        method = Method(signal.value(), search.value(), mixture.value(), bootstrap.value())
        self.session.set_method(method)

    def _on_save_clicked(self) -> None:
        if not self.session.tubes:
            raise InputError("There are no gates or settings to save yet.")
        protocol = protocol_of(self.session.tube, self.session.method)
        if path := dialogs.save_file(self, "Save gates and settings", "protocol", (".json",)):
            protocol.save(path)
            self.say(f"Saved {path}.")

    def _on_load_clicked(self) -> None:
        if path := dialogs.open_file(self, "Load gates and settings", "Protocols (*.json)"):
            self.load_protocol(path)
