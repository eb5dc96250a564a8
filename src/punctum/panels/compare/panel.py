"""Do two cell lines spread differently, and where?"""

import napari
import numpy as np
from napari.layers import Points
from napari.utils.events import Event

from punctum.base.progress import Progress, part_of
from punctum.fish.comparison.analysis import CohortAnalysis, analyse
from punctum.fish.comparison.distances import injection_site
from punctum.fish.comparison.settings import CompareSettings
from punctum.fish.patterns import sample_groups
from punctum.fish.template import Template, default_template
from punctum.panels.compare.inputs import GroupInputs
from punctum.panels.compare.layers import analysis_steps, show_reference
from punctum.panels.kit import Debounced, Panel, SettingsForm, choice, sentence
from punctum.panels.kit.widgets import fill
from punctum.panels.template_layers import TemplateLayers
from punctum.panels.workspace import workspace_of
from punctum.study.fish.compare.inputs import Source
from punctum.study.fish.compare.output import compare_output
from punctum.study.fish.compare.simulator import SIMULATION
from punctum.study.output import Output

Place = tuple[float, float]


class ComparePanel(Panel):
    """Compares groups of larvae from a study, from layers, from tables or from the simulator."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.layers = TemplateLayers(self, "compare")
        self.analysis: CohortAnalysis | None = None
        self._outputs: list[Output] = []
        # Where the user put the reference point, and the template that it was put on.
        self._reference: tuple[Place, Template] | None = None
        self._comparing = self.add_runner()
        self.inputs = GroupInputs(self, self.layers, self.try_sample)
        self.form = SettingsForm(CompareSettings)

        step = self.step("2. Compare")
        step.row(
            self.button(
                "Compare", "Test whether the groups' foci settle in different places.", self.compare
            ),
            self.button(
                "Place reference point",
                "Click on the template where distances are measured from, such as the injection "
                "site. Until you do, it is the middle of the yolk.",
                self.place_reference,
            ),
        )
        self.pairs = choice([], "The two groups that the layers and plots show.")
        self._pair_line = step.field("Show the pair", self.pairs)
        self._pair_line.hide()
        self.results = self.add_results(
            inputs=lambda: (self.inputs.value(), self.form.value(), self._reference)
        )
        self._check_soon = Debounced(self, self.guarded(self.results.check), delay_ms=100)
        self.legend = self.body.add(sentence())
        self.offer_export_view()
        advanced = self.step("Advanced", folded=True)
        advanced.add(self.form.widget())
        advanced.add(self.inputs.columns.widget())

        self.pairs.currentIndexChanged.connect(self.guarded(self._show_pair))
        for signal in (self.form.changed, self.inputs.changed):
            signal.connect(self.guarded(self.results.check))

    def try_sample(self) -> None:
        """Compare two simulated cell lines."""
        self.compare_simulation(Source(*sample_groups(), default_template(), methods=SIMULATION))

    def compare_simulation(self, source: Source) -> None:
        """Compare groups from the simulator."""
        self.inputs.use_simulation(source)
        self.compare()

    def compare(self) -> None:
        """Run every test on the chosen groups."""
        self.say("")
        self.catch_up()
        load, settings, placed = self.inputs.loader(), self.form.value(), self._reference

        def work(progress: Progress) -> tuple[CohortAnalysis, list[Output]]:
            progress(0, "Gathering foci")
            source = load(part_of(progress, 0, 0.1))
            cohort = source.cohort(settings.time_point)
            reference = _place_on(source.template, placed) or source.site
            analysis = analyse(cohort, settings, reference, part_of(progress, 0.1, 1))
            outputs = (
                compare_output(analysis, n, diagnostics=True) for n in range(len(analysis.pairs))
            )
            return analysis, [source.credited(output) for output in outputs]

        for layer in self.inputs.ticks.ticked:
            self.relay(layer.events.data, self._check_soon.request)
        self.make_result(self.results, work, self._show, runner=self._comparing)

    def place_reference(self) -> None:
        """Let the user click where distances are measured from."""
        template = self.layers.template if self.analysis is None else self.analysis.cohort.template
        self.layers.show_template(template, self.inputs.frame)
        self.layers.start_adding(self._show_reference())
        self.say("Click on the template, and then on Compare.")

    def catch_up(self) -> None:
        """Take in any last edit of the study."""
        self.workspace.sync()

    def _show(self, result: tuple[CohortAnalysis, list[Output]]) -> None:
        self.analysis, self._outputs = result
        names = [" and ".join(tested.pair.names) for tested in self.analysis.pairs]
        fill(self.pairs, names)
        self._pair_line.setVisible(len(names) > 1)
        self._show_pair()

    def _show_pair(self) -> None:
        if self.analysis is None:
            return
        shown = self.pairs.currentIndex()
        self.results.show_output(self._outputs[shown])
        self.reveal(self.results)
        a, b = self.analysis.pairs[shown].pair.names
        self.legend.setText(
            f"On the template, blue is denser in {a} and red in {b}. Yellow outlines the areas "
            "that differ, and rings are hotspots."
        )
        steps = analysis_steps(self.layers, self.analysis, shown, self.inputs.frame)
        self.layers.in_turn(*steps, self._show_reference)

    def _show_reference(self) -> Points:
        template = self.layers.template
        used = self.analysis and self.analysis.pairs[0].peaks.reference
        place = _place_on(template, self._reference) or used or injection_site(template)
        return show_reference(self.layers, place, self._on_reference_edited)

    def _on_reference_edited(self, event: Event) -> None:
        layer = event.source
        if len(layer.data) > 1:
            layer.selected_data = set()
            layer.data = layer.data[-1:]  # This comes back here with the one point.
            return
        self._reference = (tuple(layer.data[0]), self.layers.template) if len(layer.data) else None
        self.results.check()


def _place_on(template: Template, placed: tuple[Place, Template] | None) -> Place | None:
    """Return a place only if it was put on this template."""
    return placed[0] if placed and np.array_equal(placed[1].outline, template.outline) else None
