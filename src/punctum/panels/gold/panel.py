"""The Gold particles panel."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import napari
from napari.utils.events import Event

from punctum.base.errors import InputError
from punctum.gold.detection import measure_particle
from punctum.gold.settings import GoldSettings
from punctum.io.settings import ImportSettings
from punctum.panels.editing.controls import CorrectionControls
from punctum.panels.editing.recovery import Recovery
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.gold.learning import LearningControls
from punctum.panels.gold.outline_controls import OutlineControls
from punctum.panels.gold.results import GoldResults
from punctum.panels.gold.sample import simulated_micrograph
from punctum.panels.gold.scale import ScaleControls
from punctum.panels.gold.source import SourceControls
from punctum.panels.kit import Panel, SettingsForm, dialogs, sentence
from punctum.panels.workspace import workspace_of
from punctum.study.gold.labels import size_name
from punctum.study.gold.proposal import NO_SIZES, sizes_in_image
from punctum.study.gold.sample import SAMPLE_NAME
from punctum.study.gold.settling import settle
from punctum.study.gold.single import measured_sizes

AUTOMATIC_TEST_UP_TO = 3000
"""With more particles the clustering test takes long enough that the user should ask for it."""


class GoldPanel(Panel):
    """From a micrograph to corrected points, footprints, a heatmap and tables."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.editor = workspace_of(self.viewer).member(GoldEditor)
        self.form = SettingsForm(GoldSettings, sliders=["sensitivity"])
        self.imports = SettingsForm(ImportSettings)
        self._test_when_analysed = False
        self._form_settings = GoldSettings()
        self.body.add(Recovery(self, {"gold": self.editor}.get))
        self._add_image_step()
        self._add_detection_step()
        self.corrections = CorrectionControls(self, self.editor)
        correct = self.step("3. Correct")
        correct.add(self.corrections)
        self.learning = correct.add(LearningControls(self, self.editor))
        self._add_cluster_step()
        self.offer_export_view()
        advanced = self.step("Advanced", folded=True)
        advanced.add(self.form.widget())
        advanced.add(self.imports.widget("unit", "x_column", "y_column", "frame"))

        self.form.changed.connect(self.guarded(lambda: self.editor.take_form(self.form)))
        self.listen(self.editor.changed, self._on_editor_changed)
        self.listen(self.editor.analysed, self._on_analysed)
        self._on_editor_changed()

    def try_sample(self) -> None:
        """Open the simulated micrograph and find its particles."""
        layer = next((x for x in self.viewer.layers if x.name == SAMPLE_NAME), None)
        if layer is None:
            image, options, _ = simulated_micrograph()[0]
            layer = self.viewer.add_image(image, **options)
        self.source.use_layer(layer)
        self.detect()

    def detect(self) -> None:
        """Find the particles in the image on view, keeping every correction."""
        opened = self.editor.current
        self.editor.take_form(self.form)

        def test_soon(_: object = None) -> None:
            self.editor.take_in_changes()
            self.editor.corrector.forget_review()
            self._test_when_analysed = opened is self.editor.opened
            self._on_analysed()

        def hold_to_the_study() -> None:
            self.run(partial(settle, opened.study), test_soon)

        self.editor.detect(self.runner, test_soon if opened.draft else hold_to_the_study)

    def propose_sizes(self) -> None:
        """Take the diameters from the image on view."""
        opened = self.editor.current
        if not opened.images:
            raise InputError("These points have no image in which to measure particles.")

        def use(text: str) -> None:
            if not text:
                raise InputError(NO_SIZES)
            if opened is self.editor.opened and self._may_replace_diameter(text):
                self._detect_with(text)
                self.say(f"The gold measures {text}. If you know the true sizes, type those.")

        pixels = opened.images["image"]
        self.run(partial(sizes_in_image, pixels, opened.specimen, self.editor.settings), use)

    def pick_particle(self) -> None:
        """Take the diameter from the next particle that the user clicks."""
        opened = self.editor.current
        if opened.layer is None:
            raise InputError("These points have no image in which to measure a particle.")
        if self.viewer.layers.selection.active is not None:
            self.viewer.layers.selection.active.mode = "pan_zoom"
        if self._on_canvas_pressed not in self.viewer.mouse_drag_callbacks:
            self.viewer.mouse_drag_callbacks.append(self._on_canvas_pressed)
        self.say("Click one typical particle in the image.")

    def catch_up(self) -> None:
        """Bring the result up to date with the last edit."""
        self.editor.finish_drawing()
        self.results.catch_up()

    def on_closed(self) -> None:
        """Also stop waiting for a click."""
        super().on_closed()
        if self._on_canvas_pressed in self.viewer.mouse_drag_callbacks:
            self.viewer.mouse_drag_callbacks.remove(self._on_canvas_pressed)

    def _add_image_step(self) -> None:
        step = self.step("1. Image")
        self.source = SourceControls(self, self.editor, self.imports)
        step.row(
            self.button(
                "Open image…", "Open a micrograph with its scale.", self.source.choose_image
            ),
            self.button(
                "Import points…",
                "Use particles or regions that were marked in ImageJ, napari or a spreadsheet.",
                self.source.choose_points,
            ),
            self.button("Try the sample", "Analyse a simulated micrograph.", self.try_sample),
        )
        step.add(self.source)
        self.scale = step.add(ScaleControls(self, self.editor))

    def _add_detection_step(self) -> None:
        step, editor = self.step("2. Detect"), self.editor
        self.form.controls["diameter"].native.setPlaceholderText("10nm or 12px")
        pick = self.button("Click one", "Measure a particle that you click.", self.pick_particle)
        propose = self.button("Propose", "Measure the sizes in this image.", self.propose_sizes)
        step.row(self.form.widget("diameter"), propose, pick)
        self.form.controls["labels"].native.setPlaceholderText("AMPAR 6 nm, NMDAR 12 nm")
        step.add(self.form.widget("labels"))
        step.row(
            self.button("Detect", "Find the particles. Your corrections are kept.", self.detect),
            self.button(
                "Draw line",
                "Trace a membrane or a synapse's edge, and double-click to finish. The clustering "
                "test then also gives each particle's distance to it.",
                lambda: editor.draw(editor.lines, "add_polyline"),
            ),
        )
        step.add(self.form.widget("sensitivity"))
        self.sizes = step.add(sentence())
        self.outlines = step.add(OutlineControls(self, editor))

    def _add_cluster_step(self) -> None:
        step = self.step("4. Clusters")
        self.results = GoldResults(
            self, self.editor, self.add_results(step, inputs=self.editor.inputs)
        )
        self.results.length_dragged.connect(lambda text: self.form.edit(length=text))
        step.add(self.form.widget("rule", "length", "bandwidth"))
        step.row(
            self.button(
                "Test for clustering",
                "Compare with random placement in the same region: Ripley's K, nearest "
                "neighbours, Hopkins and Clark-Evans.",
                self.results.test,
            )
        )

    def _on_editor_changed(self) -> None:
        if self.editor.settings != self._form_settings:
            self._form_settings = self.editor.settings
            self.form.set_value(self.editor.settings)
        if not self.editor.has_count:
            self.sizes.hide()

    def _on_analysed(self) -> None:
        if (result := self.editor.result) is None or not self.editor.has_count:
            return
        self.sizes.setText(measured_sizes(result))
        self.sizes.show()
        if self.editor.out_of_date():
            return
        if self._test_when_analysed and len(result.particles) <= AUTOMATIC_TEST_UP_TO:
            self.results.test()
        self._test_when_analysed = False

    def _on_canvas_pressed(self, _: object, event: Event) -> Iterator[None]:
        start = event.pos
        yield
        while event.type == "mouse_move":
            yield
        if abs(event.pos - start).max() < 5:  # More is a drag, to bring a particle into view.
            self.guarded(lambda: self._measure_at(event.position))()

    def _measure_at(self, position: tuple[float, ...]) -> None:
        opened = self.editor.current
        assert opened.layer is not None
        yx = opened.layer.world_to_data(position)[-2:]
        diameter = measure_particle(
            opened.images["image"], yx, polarity=self.editor.settings.polarity
        )
        self.viewer.mouse_drag_callbacks.remove(self._on_canvas_pressed)
        text = size_name(diameter, opened.specimen.pixel_size_nm)
        self._detect_with(text)
        self.say(f"That particle measures {text}.")

    def _may_replace_diameter(self, text: str) -> bool:
        """A saved study's diameter holds for all its images, so ask first."""
        before = self.editor.settings.diameter
        if self.editor.current.draft is not None or before in ("", text):
            return True
        question = f"The gold measures {text}. Use that for the whole study, in place of {before}?"
        return dialogs.confirm(self, question)

    def _detect_with(self, diameter: str) -> None:
        self.editor.set_settings(replace(self.editor.settings, diameter=diameter))
        self.detect()
