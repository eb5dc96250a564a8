"""The Study panel."""

from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

from punctum.base.progress import Progress, part_of
from punctum.base.text import count_of
from punctum.io.settings import ImportSettings
from punctum.panels.kit import Panel, SettingsForm, checkbox, choice, dialogs, sentence
from punctum.panels.kit.widgets import Column
from punctum.panels.study.opening import Opener
from punctum.panels.study.rescue import Rescue
from punctum.panels.study.review import Review
from punctum.panels.workspace import workspace_of
from punctum.store.batch import BatchResult, detect_all
from punctum.store.discover import configure
from punctum.store.findings import Findings
from punctum.study.registry import KIND_NAMES, kind_named


class StudyPanel(Panel):
    """A folder of images in, corrections kept safe, one report out."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.opener = Opener(self, self.workspace)
        self.imports = SettingsForm(ImportSettings)
        self.forms: dict[str, tuple[SettingsForm[Any], Column]] = {}
        self._settings_shown: dict[str, Any] = {}
        self._detected: deque[str] = deque()
        self._reporter = self.add_runner()
        self.rescue = self.body.add(Rescue(self, self.workspace))
        self._add_folder_step()
        self._add_detection_step()
        self._review_step = self.step("3. Review")
        self.review = self._review_step.add(Review(self, self.workspace))
        self._add_report_step()
        self._advanced = self.step("Advanced", folded=True)
        self._advanced.add(self.imports.widget())

        self.opener.scanned.connect(lambda found: self.guarded(lambda: self._on_scanned(found))())
        self.imports.changed.connect(self.guarded(self._on_imports_changed))
        for signal in (self.review.roster.edited, self.rescue.saved):
            signal.connect(self.guarded(self._on_study_edited))
        self.review.marked.connect(self.guarded(self._show_study))
        self.runner.progressed.connect(self.guarded(self._take_detected))
        self.runner.busy_changed.connect(self.guarded(self._take_detected))
        self.listen(self.workspace.study_changed, self._on_study_changed)
        self.listen(self.workspace.changed, self._on_workspace_changed)
        self._on_study_changed()

    def open_folder(self, folder: Path) -> None:
        """Open a study, or make one of a folder of images or point files."""
        self.opener.open(folder, list(KIND_NAMES)[self.kind.currentIndex()])

    def try_sample(self, kind: str | None = None) -> None:
        """Open a small simulated study."""
        self.opener.open_sample(kind or list(KIND_NAMES)[self.kind.currentIndex()])

    def detect_all(self) -> None:
        """Take in the folder's new files, and detect in every image that still needs it."""
        study = self.review.study
        self._on_form_changed()
        detector, done = kind_named(study.kind).detector, self._detected.append
        imports = self.imports.value().to_dict()

        def work(progress: Progress) -> BatchResult:
            configure(study, **imports)
            unread = self.opener.look(study, part_of(progress, 0, 0.05)).problems
            result = detect_all(study, detector, part_of(progress, 0.05, 1), on_done=done)
            return replace(result, problems=tuple(dict.fromkeys([*unread, *result.problems])))

        self.run(work, self._on_done)

    def make_report(self) -> None:
        """Analyse every image that is not excluded."""
        study, statistics = self.review.study, self.statistics.isChecked()
        self.workspace.sync()
        output = kind_named(study.kind).output
        self.make_result(
            self.results,
            lambda progress: output(study, progress, statistics),
            runner=self._reporter,
        )

    def catch_up(self) -> None:
        """Notice any last edit, which makes the report out of date."""
        self.workspace.sync()

    def _add_folder_step(self) -> None:
        step = self.step("1. Folder")
        self.kind = choice(KIND_NAMES.values(), "What the images of a new study show.")
        step.field("Images of", self.kind)
        step.row(
            self.button(
                "Open folder…",
                "Choose a folder of images or point files, with a subfolder for each group, or "
                "a study that you made before.",
                self._on_open_clicked,
            ),
            self.button("Try the sample", "Open a small simulated study.", self.try_sample),
        )
        self.about = step.add(sentence())

    def _add_detection_step(self) -> None:
        self._detection_step = step = self.step("2. Detect")
        self._kind_settings = step.add(Column())
        step.add(self.imports.widget("pixel_size"))
        self.imports.controls["pixel_size"].native.setPlaceholderText("from each file")
        tooltip = "Detect in every image, on all cores. Finished work and corrections are kept."
        step.row(self.button("Detect all", tooltip, self.detect_all))

    def _add_report_step(self) -> None:
        self._report_step = step = self.step("4. Report")
        self.statistics = checkbox(
            "With statistics", "Also run the slower tests and model fits on every image."
        )
        tooltip = "Gather the tables, group plots and methods of all images that are not excluded."
        step.row(self.button("Make report", tooltip, self.make_report), self.statistics)
        self.results = self.add_results(step, inputs=lambda: self.review.study.key())

    def _on_open_clicked(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of images, or a study"):
            self.open_folder(folder)

    def _on_study_changed(self) -> None:
        study = self.workspace.study
        for step in (self._detection_step, self._review_step, self._report_step, self._advanced):
            step.setEnabled(study is not None)
        self._reporter.cancel()
        self.results.show_output(None)
        self.review.on_study_changed()
        if study is not None:
            self.kind.setCurrentText(KIND_NAMES[study.kind])
            if study.kind not in self.forms:
                self._add_form(study.kind)
            for kind, (_, widget) in self.forms.items():
                widget.setVisible(kind == study.kind)
        self._settings_shown = {}
        self._show_study()

    def _add_form(self, kind: str) -> None:
        bench = self.workspace.bench(kind)
        form = SettingsForm(bench.settings_type)
        form.changed.connect(self.guarded(self._on_form_changed))
        self.forms[kind] = form, self._kind_settings.add(form.widget(*bench.detection_settings))

    def _show_study(self) -> None:
        if (study := self.workspace.study) is None:
            self.about.setText("No study is open.")
            return
        states = [entry.state for entry in study.entries]
        self.about.setText(
            f"{count_of(len(states), 'image')}: {states.count('reviewed')} reviewed, "
            f"{states.count('excluded')} excluded."
        )
        self.about.setToolTip(str(study.folder))
        if (settings := study.settings) != self._settings_shown or not settings:
            self._settings_shown = settings
            self.forms[study.kind][0].set_value(self.review.bench.settings_type.from_dict(settings))
            self.imports.set_value(ImportSettings.from_dict(settings))
            self.review.roster.recount(self.review.roster.names if settings else [])

    def _on_workspace_changed(self) -> None:
        self.results.check()
        self._show_study()

    def _on_study_edited(self) -> None:
        self.review.bench.follow_study()
        self.workspace.changed.emit()

    def _on_form_changed(self) -> None:
        study = self.review.study
        typed = self.forms[study.kind][0].value().to_dict()
        settings = {name: typed[name] for name in self.review.bench.detection_settings}
        if study.settings | settings != study.settings:
            study.update_settings(**settings)
            self._on_study_edited()

    def _on_imports_changed(self) -> None:
        self.opener.scan(self.review.study, **self.imports.value().to_dict())

    def _on_scanned(self, findings: Findings) -> None:
        self.review.roster.recount(self.review.roster.names)
        self._on_study_edited()
        if self.review.on_view is None and self.review.roster.names:
            self.review.show_image(self.review.roster.names[0])
        (self.fail if findings.problems else self.say)("\n".join(findings.lines()))

    def _take_detected(self) -> None:
        names = [self._detected.popleft() for _ in range(len(self._detected))]
        if names:
            self.review.roster.recount(names)
            if self.review.on_view in names:
                self.review.bench.follow_study()
            self.workspace.changed.emit()

    def _on_done(self, result: BatchResult) -> None:
        self.review.roster.recount(self.review.roster.names)
        self._on_study_edited()
        done = f"Detected in {count_of(len(result.done), 'image')}"
        done += f"; {len(result.skipped)} needed no work." if result.skipped else "."
        messages = Findings(list(result.problems)).lines()
        (self.fail if messages else self.say)("\n".join([done, *messages]))
