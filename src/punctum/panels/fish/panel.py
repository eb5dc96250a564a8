"""The Fish metastases panel."""

from dataclasses import replace

import napari
import numpy as np
import pandas as pd

from punctum.fish.larvae import SimulatedLarva
from punctum.fish.settings import NO_INJECTION, FishSettings
from punctum.fish.sites import site_names
from punctum.panels.editing.recovery import Recovery
from punctum.panels.fish.controls import LarvaControls
from punctum.panels.fish.editor import FishEditor
from punctum.panels.fish.sample import open_sample_study
from punctum.panels.fish.source import SourceControls
from punctum.panels.fish.templates import TemplateControls
from punctum.panels.fish.threshold import ThresholdControls
from punctum.panels.fish.tools import ObjectTools
from punctum.panels.kit import Debounced, Panel, SettingsForm, choice
from punctum.panels.workspace import workspace_of
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, Images
from punctum.study.fish.larva import Larva
from punctum.study.fish.output import larva_output
from punctum.study.fish.sample import SAMPLE_NAME, sample_larva
from punctum.study.fish.template import template_of

SETTLE_MS = 150


class FishPanel(Panel):
    """From a larva's images to corrected foci on the template."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.editor = workspace_of(self.viewer).member(FishEditor)
        self.form = SettingsForm(FishSettings, sliders=["sensitivity"])
        self._form_settings: FishSettings | None = None
        self._shown_for = self.editor.opened
        self.body.add(Recovery(self, {"fish": self.editor}.get))
        self._add_image_step()
        self._add_detection_step()
        self.controls = self.step("3. Check the fit").add(LarvaControls(self, self.editor))
        self.corrections = ObjectTools(self, self.editor)
        self.step("4. Correct the outlines").add(self.corrections)
        self.results = self.add_results(self.step("5. Results"), inputs=self.editor.inputs)
        self.offer_export_view()
        advanced = self.step("Advanced", folded=True)
        self.templates = advanced.add(TemplateControls(self, self.editor))
        further = ("controls", "z_step_um", "count_injection_region")
        advanced.add(self.form.widget(BRIGHTFIELD, FLUORESCENCE, *further))

        self._present_soon = Debounced(self, self.guarded(self._present), SETTLE_MS)
        self.form.changed.connect(self.guarded(lambda: self.editor.take_form(self.form)))
        self.results.row_clicked.connect(self._on_row_clicked)
        self.listen(self.editor.changed, self._on_editor_changed)
        self.listen(self.editor.drawn, self._present_soon.request)
        self.guarded(self._on_editor_changed)()
        self._present_soon.request()

    def try_sample(self) -> None:
        """Open a simulated larva, and find its foci."""

        def show(larva: SimulatedLarva) -> None:
            images: Images = {BRIGHTFIELD: larva.brightfield, FLUORESCENCE: larva.fluorescence}
            specimen = Larva(SAMPLE_NAME, larva.brightfield.shape)
            known = (
                d for d in self.editor.open_images if d.specimen.name == SAMPLE_NAME and d.images
            )
            opened = next(known, None)
            self.source.open(opened or self.editor.start(specimen, images))
            self.detect()

        self.run(lambda _: sample_larva(), show)

    def detect(self) -> None:
        """Find the larva and its foci, keeping every correction."""
        self.source.with_larva(lambda: self.editor.detect(self.runner))

    def set_injection_region(self, name: str) -> None:
        """Say where the cells were injected. That decides which spot is the mass."""
        self.editor.set_settings(replace(self.editor.settings, injection_region=name))
        if self.editor.opened is not None and self.editor.larva.is_counted:
            self.editor.detect(self.runner)

    def catch_up(self) -> None:
        """Bring the result up to date with the last edit."""
        self.editor.sync()
        self._present()

    def _add_image_step(self) -> None:
        step = self.step("1. Images")
        self.source = SourceControls(self, self.editor)
        step.row(
            self.button(
                "Open images…",
                "Open a larva's brightfield and fluorescence files, or one file with both.",
                self.source.choose_files,
            ),
            self.button("Try the sample", "Analyse a simulated larva.", self.try_sample),
            self.button(
                "Sample study",
                "Open two simulated groups of larvae in the Study panel, and pool them.",
                lambda: open_sample_study(self.viewer),
            ),
        )
        step.add(self.source)

    def _add_detection_step(self) -> None:
        step = self.step("2. Detect")
        self.injection = choice([], self.form.controls["injection_region"].tooltip)
        self.injection.activated.connect(
            self.guarded(lambda: self.set_injection_region(self.injection.currentText()))
        )
        tooltip = "Find the larva and its foci. Your landmarks and corrections are kept."
        step.field("Injected into", self.injection, self.button("Detect", tooltip, self.detect))
        self.threshold = step.add(ThresholdControls(self, self.editor))
        step.add(self.form.widget("sensitivity"))

    def _on_editor_changed(self) -> None:
        if self.editor.opened is not self._shown_for:
            self._shown_for = self.editor.opened
            self.results.show_output(None)
        if (settings := self.editor.settings) != self._form_settings:
            self._form_settings = settings
            self.form.set_value(settings)
            self.injection.clear()
            self.injection.addItems([*site_names(template_of(settings)), NO_INJECTION])
            self.injection.setCurrentText(settings.injection_region)

    def _present(self) -> None:
        editor, opened = self.editor, self.editor.opened
        if opened is None or editor.larva.registration is None:
            self.results.show_output(None)
            return
        if reason := editor.out_of_date():
            self.results.show_reason(reason)
        else:
            self.results.show_current(larva_output(editor.colours, editor.straightened))

    def _on_row_clicked(self, _: str, row: pd.Series) -> None:
        if "y_px" in row:
            self.editor.point_out(np.array([row["y_px"], row["x_px"]], float))
