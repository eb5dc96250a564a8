"""Simulated patterns: what the measures can find, and with how many larvae."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import napari
import numpy as np

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.fish.comparison.power import pilot_power, simulated_power
from punctum.fish.comparison.settings import (
    PowerSettings,
    SimulatorSettings,
    SweepSettings,
)
from punctum.fish.comparison.sweeps import sweep
from punctum.fish.patterns import Pattern, PatternSettings, simulate_groups
from punctum.fish.placement import template_for
from punctum.fish.template import Template, default_template
from punctum.panels.compare.inputs import is_mask, open_mask, pixels_of
from punctum.panels.compare.panel import ComparePanel
from punctum.panels.kit import LayerChoice, Panel, SettingsForm, choice, open_panel
from punctum.panels.kit.widgets import fill
from punctum.panels.simulator.hotspots import GROUPS, HotspotEditor
from punctum.panels.template_layers import TemplateLayers
from punctum.panels.workspace import workspace_of
from punctum.study.fish.compare import simulator as jobs
from punctum.study.fish.compare.inputs import Source, mask_from
from punctum.study.output import Output

NO_PILOT = "Compare the pilot's groups in the Compare groups panel first."


class SimulatorPanel(Panel):
    """Simulates two groups, sweeps a hotspot, and estimates how many larvae are needed."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.layers = TemplateLayers(self, "simulator")
        self.editor = HotspotEditor(self, self.layers)
        self.form, self.options = SettingsForm(PatternSettings), SettingsForm(SimulatorSettings)
        self.sweep_form, self.power_form = SettingsForm(SweepSettings), SettingsForm(PowerSettings)
        self._add_hotspots_step()
        self._add_larvae_step()
        self._add_sweep_step()
        self._add_power_step()
        self.offer_export_view()
        advanced = self.step("Advanced", folded=True)
        advanced.add(self.form.widget())
        advanced.add(self.options.widget())

        self.editor.changed.connect(self._list_hotspots)
        self._list_hotspots()
        for part in (
            self.form,
            self.options,
            self.sweep_form,
            self.power_form,
            self.editor,
            self.masks,
        ):
            part.changed.connect(self.guarded(self._check_results))
        self.swept.activated.connect(self.guarded(self._check_results))
        self.listen(self.workspace.changed, self._check_results)

    def place(self, group: str) -> None:
        """Let the user click in a group's hotspots."""

        def offer() -> None:
            self.layers.start_adding(self.editor.show_layer(group))
            self.say(f"Click to add a hotspot to {group}. The layer's tools move and delete them.")

        body = self._body()
        self.run(lambda _: body(), lambda template: self._show_body(template, offer))

    def simulate(self, then: Callable[[Source], object] = lambda _: None) -> None:
        """Simulate both groups, show them, and pass them to ``then``."""
        patterns, body, seed = self._patterns(), self._body(), self.options.value().seed
        record = self._record(patterns)

        def work(_: Progress) -> Source:
            template = body()
            return Source(
                *simulate_groups(patterns, seed, template), template, methods=jobs.SIMULATION
            )

        def show(source: Source) -> None:
            self.results.show_output(jobs.groups_output(source, record))
            self.reveal(self.results)
            foci = partial(self.layers.show_foci, "Simulated foci", source.foci, GROUPS)
            self._show_body(source.template, foci, partial(then, source))

        self.make_result(self.results, work, show)

    def compare(self) -> None:
        """Simulate both groups and hand them to the Compare groups panel."""
        self.simulate(lambda s: open_panel(self.viewer, "Compare groups").compare_simulation(s))

    def run_sweep(self) -> None:
        """Compare group A with copies of itself in which one hotspot is changed."""
        patterns, body, seed = self._patterns(), self._body(), self.options.value().seed
        settings, index = self.sweep_form.value(), self.swept.currentIndex()
        a = patterns["A"]
        copy = replace(patterns["B"], hotspots=a.hotspots)
        record = self._record({"A": a, "B": copy}) | settings.to_dict() | {"hotspot": index + 1}

        def work(progress: Progress) -> Output:
            result = sweep(a, copy, index, settings, template=body(), seed=seed, progress=progress)
            return jobs.sweep_output(result, record)

        self.make_result(self.sweep_results, work)

    def power_of_simulation(self) -> None:
        """Find how many larvae tell A from B."""
        patterns, body, seed = self._patterns(), self._body(), self.options.value().seed
        settings, (a, b) = self.power_form.value(), patterns.values()
        record = self._record(patterns) | settings.to_dict()

        def work(progress: Progress) -> Output:
            power = simulated_power(a, b, settings, template=body(), seed=seed, progress=progress)
            return jobs.power_output(power, record)

        self.make_result(self.power_results, work, inputs=self._power_inputs)

    def power_of_pilot(self) -> None:
        """Find how many larvae confirm the difference that the Compare groups panel shows."""
        self.catch_up()
        pilot = self._pilot()
        if pilot.analysis is None or not pilot.results.check():
            raise InputError(NO_PILOT)
        cohort = pilot.analysis.cohort
        names = pilot.analysis.pairs[pilot.pairs.currentIndex()].pair.names
        settings, seed = self.power_form.value(), self.options.value().seed
        record = settings.to_dict() | {"pilot": names, "seed": seed}

        def work(progress: Progress) -> Output:
            power = pilot_power(cohort, settings, groups=names, seed=seed, progress=progress)
            return jobs.power_output(power, record)

        self.make_result(self.power_results, work, inputs=self._pilot_inputs)

    def catch_up(self) -> None:
        """Take in any last edit of a pilot study."""
        self.workspace.sync()

    def _inputs(self) -> object:
        return self._patterns(), self.options.value().seed, pixels_of(self.masks.layer)

    def _sweep_inputs(self) -> object:
        a, b = self._patterns().values()
        sweep = self.sweep_form.value(), self.swept.currentIndex()
        return a, b.settings, sweep, self.options.value().seed, pixels_of(self.masks.layer)

    def _power_inputs(self) -> object:
        return self._inputs(), self.power_form.value()

    def _pilot_inputs(self) -> object:
        return self._pilot().results.inputs(), self.power_form.value(), self.options.value().seed

    def _pilot(self) -> ComparePanel:
        pilot: ComparePanel | None = self.window().findChild(ComparePanel)
        if pilot is None:
            raise InputError(NO_PILOT)
        return pilot

    def _check_results(self) -> None:
        for view in (self.results, self.sweep_results, self.power_results):
            view.check()

    def _add_hotspots_step(self) -> None:
        step = self.step("1. Hotspots")
        self.masks = LayerChoice(
            self.viewer, is_mask, "The body in which foci are simulated.", "Punctum's template"
        )
        opener = self.button("Open…", "Open any mask.", lambda: open_mask(self, self.masks))
        step.field("Body", self.masks, opener)
        step.row(
            self.button("Place in A", "Click to add hotspots to group A.", lambda: self.place("A")),
            self.button("Place in B", "Click to add hotspots to group B.", lambda: self.place("B")),
            self.button("B as A", "Give B the same hotspots as A.", self._copy_hotspots),
            self.button("Clear", "Remove all hotspots of both groups.", self._clear_hotspots),
        )
        step.add(self.editor.table)

    def _add_larvae_step(self) -> None:
        step = self.step("2. Larvae")
        step.add(self.form.basic_widget())
        step.row(
            self.button("Simulate", "Simulate both groups and show their foci.", self.simulate),
            self.button("Compare them", "Simulate, and test in Compare groups.", self.compare),
        )
        self.results = self.add_results(step, inputs=self._inputs)

    def _add_sweep_step(self) -> None:
        self.sweep_step = step = self.step("3. What does each measure find?", folded=True)
        self.swept = choice([], "The hotspot of A that is changed in a copy of A.")
        step.field("Hotspot of A", self.swept)
        step.add(self.sweep_form.widget())
        tip = "Compare A with copies of itself in which this hotspot is changed more and more."
        step.add(self.button("Sweep", tip, self.run_sweep))
        self.sweep_results = self.add_results(step, inputs=self._sweep_inputs)

    def _add_power_step(self) -> None:
        self.power_step = step = self.step("4. How many larvae do I need?", folded=True)
        step.add(self.power_form.widget())
        step.row(
            self.button(
                "For A against B", "Use the simulated difference.", self.power_of_simulation
            ),
            self.button(
                "For my pilot", "Use the groups that Compare groups shows.", self.power_of_pilot
            ),
        )
        self.power_results = self.add_results(step, inputs=self._power_inputs)

    def _copy_hotspots(self) -> None:
        self.editor.set("B", self.editor.hotspots["A"])

    def _clear_hotspots(self) -> None:
        for group in GROUPS:
            self.editor.set(group, [])

    def _list_hotspots(self) -> None:
        spots = enumerate(self.editor.hotspots["A"], start=1)
        labels = {number: f"{number}, at x = {spot.x:.0f}" for number, spot in spots}
        fill(self.swept, labels, default=len(labels))

    def _patterns(self) -> dict[str, Pattern]:
        settings, spots = self.form.value(), self.editor.hotspots
        in_b = max(1, round(settings.n_foci * self.options.value().burden))
        return {
            "A": Pattern(tuple(spots["A"]), settings),
            "B": Pattern(tuple(spots["B"]), replace(settings, n_foci=in_b)),
        }

    def _record(self, patterns: dict[str, Pattern]) -> dict[str, object]:
        mask = None if self.masks.layer is None else self.masks.layer.name
        return jobs.record_of(patterns) | {"seed": self.options.value().seed, "mask": mask}

    def _body(self) -> Callable[[], Template]:
        """Note the chosen mask as it is now, and return the work that makes it a template."""
        if self.masks.layer is None:
            return default_template
        picture, name = np.array(self.masks.layer.data), self.masks.layer.name
        return lambda: template_for(mask_from(picture, name))

    def _show_body(self, template: Template, *then: Callable[[], object]) -> None:
        self.layers.in_turn(
            self.layers.hide_others,
            lambda: self.layers.show_template(template, self.masks.layer),
            *(partial(self.editor.show_layer, group) for group in GROUPS),
            *then,
        )
