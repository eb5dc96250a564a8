"""The Fish metastases panel."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from punctum.fish.settings import NO_INJECTION, FishSettings
from punctum.panels.editing.controls import CorrectionControls
from punctum.panels.editing.document import Document
from punctum.panels.fish.bench import FishBench
from punctum.panels.fish.controls import LarvaControls
from punctum.panels.fish.sample import open_sample_study
from punctum.panels.fish.source import SourceControls
from punctum.panels.fish.templates import TemplateControls
from punctum.panels.kit import Debounced, Panel, SettingsForm, choice
from punctum.panels.workspace import workspace_of
from punctum.store.specimen import Specimen
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, Images, read_larva
from punctum.study.fish.output import larva_output
from punctum.study.fish.sample import SAMPLE_NAME, sample_larva
from punctum.study.fish.template import template_of

SETTLE_MS = 150


class FishPanel(Panel):
    """From a larva's images to corrected foci on the template."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.bench: FishBench = self.workspace.bench("fish")
        self.form = SettingsForm(FishSettings, sliders=["sensitivity"])
        self._form_settings: FishSettings | None = None
        self._add_image_step()
        self._add_detection_step()
        self.controls = self.step("3. Check the fit").add(LarvaControls(self, self.bench))
        self.corrections = CorrectionControls(self, self.bench, "focus")
        self.step("4. Correct the foci").add(self.corrections)
        self.results = self.add_results(self.step("5. Results"), inputs=self.bench.inputs)
        advanced = self.step("Advanced", folded=True)
        self.templates = advanced.add(TemplateControls(self, self.bench))
        advanced.add(self.form.widget(BRIGHTFIELD, FLUORESCENCE))

        self._present_soon = Debounced(self, self.guarded(self._present), SETTLE_MS)
        self.form.changed.connect(self.guarded(self._on_form_changed))
        self.results.row_clicked.connect(self._on_row_clicked)
        self.listen(self.bench.changed, self._on_bench_changed)
        self.listen(self.bench.drawn, self._present_soon.request)
        self.guarded(self._on_bench_changed)()
        self._present_soon.request()

    def try_sample(self) -> None:
        """Open a simulated larva, and find its foci."""

        def show(larva: Any) -> None:
            images: Images = {BRIGHTFIELD: larva.brightfield, FLUORESCENCE: larva.fluorescence}
            specimen = Specimen(SAMPLE_NAME, larva.brightfield.shape)
            known = (d for d in self.bench.documents if d.specimen.name == SAMPLE_NAME and d.images)
            self.source.open(next(known, None) or Document(specimen, self.bench.settings, images))
            self.detect()

        self.run(lambda _: sample_larva(), show)

    def detect(self) -> None:
        """Find the larva and its foci, keeping every correction."""
        if self.source.pending or self.bench.document is None:
            self.source.use_layers(then=self.detect)
        else:
            self.bench.detect(self.runner)

    def set_injection_region(self, name: str) -> None:
        """Say where the cells were injected. That decides which spot is the mass."""
        self.bench.set_settings(replace(self.bench.settings, injection_region=name))
        if self.bench.document is not None and self.bench.larva.is_counted:
            self.bench.detect(self.runner)

    def catch_up(self) -> None:
        """Bring the result up to date with the last edit."""
        self.bench.sync()
        self._present()

    def _add_image_step(self) -> None:
        step = self.step("1. Images")
        self.source = SourceControls(self, self.bench)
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
        step.add(self.form.widget("sensitivity"))

    def _on_form_changed(self) -> None:
        bench, settings, before = self.bench, self.form.value(), self.bench.settings
        if settings == before:
            return
        self.say("")
        document = bench.document
        same = (settings.brightfield, settings.fluorescence) == (
            before.brightfield,
            before.fluorescence,
        )
        if same or document is None or self.source.pending:
            bench.set_settings(settings)
            return
        files = (
            document.study.entry(document.specimen.name).images
            if document.study
            else document.files
        )

        def show(images: dict[str, Any]) -> None:
            if bench.document is document:
                bench.set_settings(settings)
                document.images = document.images | images
                bench.open(document)
                self.set_injection_region(settings.injection_region)

        self.run(lambda _: read_larva(files, settings), show)

    def _on_bench_changed(self) -> None:
        if (settings := self.bench.settings) != self._form_settings:
            self._form_settings = settings
            self.form.set_value(settings)
            self.injection.clear()
            self.injection.addItems([*template_of(settings).regions, NO_INJECTION])
            self.injection.setCurrentText(settings.injection_region)

    def _present(self) -> None:
        bench, document = self.bench, self.bench.document
        if document is None or bench.larva.registration is None:
            self.results.show_output(None)
            return
        labels = document.study.entry(document.specimen.name).labels if document.study else {}
        self.results.show_current(larva_output(bench.larva, labels, bench.straightened))

    def _on_row_clicked(self, _: str, row: pd.Series) -> None:
        if "y_px" in row:
            self.bench.corrector.point_out(np.array([row["y_px"], row["x_px"]], float))
