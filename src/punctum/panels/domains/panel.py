"""Which membrane domains would explain the sizes of the clusters?"""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import napari

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.base.text import count_of
from punctum.gold.domains.settings import PAPER_K, DomainSettings
from punctum.gold.signalling.settings import SOURCE, SignallingSettings
from punctum.panels.kit import Debounced, Panel, SettingsForm, choice, sentence
from punctum.panels.kit.widgets import fill
from punctum.panels.workspace import workspace_of
from punctum.store.record import natural_order
from punctum.store.study import Study
from punctum.study.output import Output

if TYPE_CHECKING:
    from punctum.panels.gold.editor import GoldEditor
    from punctum.study.gold.analysis import GoldResult
    from punctum.study.gold.domains.fits import Measured

ON_VIEW = "Image on view"
WHOLE_STUDY = "Whole study"
GROUP = "Group: "
IMAGE = "Image: "
NO_IMAGE = "Find or import particles in the Gold particles panel, or use the simulated study."
NO_STUDY = "Open a study of micrographs in the Study panel, or use the simulated study."
FITS = {
    "Fit domains": "Test whether there are no domains, one type or two, fit them with intervals, "
    "and predict their effect on signalling.",
    "Ranges that fit": "Show all the parameters that fit about as well as the best "
    "(Metropolis-Hastings).",
}
STUDY_JOBS = {
    "Fit every image": "Test each image and each group for domains, and fit those that have them.",
    "Find k groups": "Sort the images into k groups that share their domains: the paper's Table 1.",
}
OVERLAY = "Overlay groups"
OVERLAY_TIP = "Fit each experimental group, and draw their predicted signalling together."


class DomainPanel(Panel):
    """Fits domain models to the image on view, or to the open study and its parts."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.form = SettingsForm(DomainSettings)
        self.form.set_value(DomainSettings(n_groups=PAPER_K))
        self.signalling = SettingsForm(SignallingSettings)
        self._sample: list[GoldResult] = []
        self._fitted: Output | None = None
        self._fit_of = ""
        self._last_job = ""
        self._measured: Measured = {}

        self.status = self.body.add(sentence())
        tip = "Try the panel on images drawn from the six groups in the paper's Table 1."
        self._sample_button = self.body.add(self.button("Try the sample", tip, self.use_sample))
        tips = FITS | STUDY_JOBS | {OVERLAY: OVERLAY_TIP}
        buttons = {job: self.button(job, tips[job], partial(self.analyse, job)) for job in tips}
        step = self.step("1. Fit an image, a group or the study")
        self.images = choice([], "The images that are fitted together, with one set of domains.")
        step.field("Images", self.images)
        self.subjects = choice([], "The label and compartment whose clusters are fitted.")
        self._subject_line = step.field("Label", self.subjects)
        self._subject_line.hide()
        self.subjects.activated.connect(self._on_subject_chosen)
        step.row(*(buttons[job] for job in FITS))
        step = self.step("2. Look across the study")
        step.add(self.form.basic_widget())
        step.row(*(buttons[job] for job in STUDY_JOBS))
        step = self.step("3. Predict VEGF signalling")
        step.add(self.signalling.basic_widget())
        tip = "Show the signalling that is predicted from the fit, against VEGF concentration."
        step.row(self.button("Show signalling", tip, self.show_signalling), buttons[OVERLAY])
        self.results = self.add_results(inputs=self.form.value)
        step = self.step("Signalling constants", folded=True)
        step.add(sentence(f"The defaults are from {SOURCE}."))
        step.add(self.signalling.widget())
        self.step("Advanced", folded=True).add(self.form.widget())

        self._refresh = Debounced(self, self.guarded(self._list_images), delay_ms=100)
        self.form.changed.connect(self.guarded(self.results.check))
        self.signalling.changed.connect(self.guarded(self._predict))
        self.listen(self.workspace.changed, self._on_images_changed)
        self.listen(self.workspace.study_changed, self._on_study_changed)
        self._on_study_changed()

    def use_sample(self) -> None:
        """Simulate a study, and fit its first image."""

        def simulate(progress: Progress) -> "list[GoldResult]":
            from punctum.study.gold.domains.sample import simulated_study

            return simulated_study(progress=progress)

        def take(results: "list[GoldResult]") -> None:
            self._sample = results
            self._list_images()
            self.images.setCurrentText(IMAGE + results[0].name)
            self.analyse("Fit domains")

        self.run(simulate, take)

    def analyse(self, job: str, *, then_signalling: bool = False) -> None:
        """Start a job, by the text of its button."""
        self.signalling.value()
        self.catch_up()
        self._refresh.flush()
        chosen = self.images.currentText() if job in FITS else WHOLE_STUDY
        settings, (images, names) = self.form.value(), self._images_of(chosen)
        subjects, simulated = [self.subjects.currentText()], images is self._sample

        def work(progress: Progress) -> Output:
            from punctum.panels.domains.work import analyse

            kept = self._measured
            output, subjects[:] = analyse(
                job, images, names, subjects[0], settings, kept, progress, simulated=simulated
            )
            return output

        def inputs() -> object:
            # The prediction follows its settings at once, so they only have to be readable.
            self.signalling.value()
            now = self.form.value()
            if job != "Find k groups":
                now = replace(now, n_groups=settings.n_groups)
            if chosen == ON_VIEW:
                return now, self._editor.inputs()
            if isinstance(images, Study):
                return now, self._study and self._study.key()
            return now  # The simulated images never change.

        def show(output: Output) -> None:
            self._fitted, self._fit_of = output, chosen if job == "Fit domains" else ""
            fill(self.subjects, sorted(subjects, key=natural_order))
            self.subjects.setCurrentText(subjects[0])
            self._subject_line.setVisible(len(subjects) > 1)
            self._predict()
            self.reveal(self.results)
            if then_signalling or job == OVERLAY:
                self._turn_to_signalling()
            elif job != self._last_job or self.results.current[1].startswith("signalling"):
                # Only a repeat of a job keeps the plot or table that the user turned to.
                self.results.picker.setCurrentIndex(0)
            self._last_job = job

        self.make_result(self.results, work, show, inputs=inputs)

    def show_signalling(self) -> None:
        """Turn to the prediction, after fitting the chosen images if they have no current fit."""
        self.catch_up()
        if self._fit_of == self.images.currentText() and self.results.check():
            self._turn_to_signalling()
        else:
            self.analyse("Fit domains", then_signalling=True)

    def receive_receptors(self, count: float, source: str) -> None:
        """Take the receptors per cell that the Receptors panel has measured."""
        SignallingSettings(receptors=count)
        self.signalling.edit(receptors=round(count))
        self.say(f"Receptors per cell is now {count:,.0f}, from {source}.")

    def catch_up(self) -> None:
        """Take in any last edit of the images."""
        self.workspace.sync()

    def _predict(self, *_: object) -> None:
        """Show the last result with the signalling that the present settings give."""
        try:
            settings = self.signalling.value()
            if self._fitted is not None:
                from punctum.study.gold.domains.signalling import with_signalling

                self.results.show_output(with_signalling(self._fitted, settings))
        finally:
            self.results.check()

    def _turn_to_signalling(self) -> None:
        if self.results.output is not None and "signalling" in self.results.output.figures:
            self.results.select("signalling", "Plot")
            self.reveal(self.results)
        else:
            self.say("With no domains, there is no effect on signalling to predict.")

    @property
    def _editor(self) -> "GoldEditor":
        from punctum.panels.gold.editor import GoldEditor

        return self.workspace.member(GoldEditor)

    @property
    def _study(self) -> Study | None:
        study = self.workspace.study
        return study if study is not None and study.kind == "gold" else None

    def _groups(self) -> dict[str, str]:
        """Return the group of each image that is not excluded or, with no study, of the sample."""
        if self._study is None:
            return {result.name: result.group for result in self._sample}
        return {e.name: e.group for e in self._study.specimens if e.state != "excluded"}

    def _list_images(self) -> None:
        study, members = self._study, self._groups()
        groups = [group for group in dict.fromkeys(members.values()) if group]
        entries = [ON_VIEW, WHOLE_STUDY] if members else [ON_VIEW]
        entries += [GROUP + group for group in groups]
        entries += [IMAGE + name for name in members]
        fill(self.images, entries)
        self._sample_button.setVisible(study is None and not self._sample)
        if study is None and not self._sample:
            self.status.setText("Fits the particles of the Gold particles panel, or of a study.")
        else:
            kind = "Simulated study" if study is None else "Study"
            sizes = count_of(len(members), "image"), count_of(len(groups), "experimental group")
            self.status.setText(f"{kind}: {', '.join(sizes)}.")

    def _images_of(self, chosen: str) -> "tuple[Study | list[GoldResult], set[str]]":
        """Return where the chosen images are, and their names, excluded ones too."""
        if chosen == ON_VIEW:
            if not self._editor.has_count:
                raise InputError(NO_IMAGE)
            return self._editor.result_now().subjects, {self._editor.specimen.name}
        if self._study is None and not self._sample:
            raise InputError(NO_STUDY)
        groups = {e.name: e.group for e in self._study.specimens} if self._study else self._groups()
        names = {
            name for name in groups if chosen in (WHOLE_STUDY, GROUP + groups[name], IMAGE + name)
        }
        return self._study or self._sample, names

    def _on_study_changed(self) -> None:
        self._list_images()
        if self._groups():
            self.images.setCurrentText(WHOLE_STUDY)

    def _on_subject_chosen(self) -> None:
        self.runner.cancel()
        self._fitted, self._fit_of = None, ""
        self.results.show_output(None)

    def _on_images_changed(self) -> None:
        self._refresh.request()
        self.results.check()
