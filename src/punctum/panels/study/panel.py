"""The Study panel."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import napari
from qtpy.QtWidgets import QWidget

from punctum.base.errors import InputError
from punctum.base.progress import Progress, part_of
from punctum.base.text import count_of
from punctum.base.units import NM_PER_UNIT
from punctum.io.settings import ImportSettings
from punctum.panels.editing.recovery import Recovery
from punctum.panels.kit import Panel, SettingsForm, checkbox, choice, dialogs, sentence
from punctum.panels.kit.widgets import Column
from punctum.panels.study.editors import editor_of
from punctum.panels.study.opening import Opener
from punctum.panels.study.rescue import Rescue
from punctum.panels.study.review import Review
from punctum.panels.workspace import workspace_of
from punctum.store.batch import detect_all
from punctum.store.findings import Findings
from punctum.store.marked import KEEP_MY_WORK
from punctum.store.workers import ALL_CORES
from punctum.study.kind import Request
from punctum.study.output import Output
from punctum.study.registry import TITLES, kind_named
from punctum.study.results import Snapshot
from punctum.study.steps import configure, refresh, set_pixel_sizes


class StudyPanel(Panel):
    """A folder of images in, corrections kept safe, one report out."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.workspace = workspace_of(self.viewer)
        self.opener = Opener(self, self.workspace)
        self.imports = SettingsForm(ImportSettings)
        self.forms: dict[str, tuple[SettingsForm[Any], QWidget, QWidget]] = {}
        self._settings_shown: dict[str, Any] | None = None
        self._reporter = self.add_runner()
        self.rescue = self.body.add(Rescue(self, self.workspace))
        self.body.add(Recovery(self, partial(editor_of, self.workspace)))
        self._add_folder_step()
        self._add_detection_step()
        self._review_step = self.step("3. Review")
        self.review = self._review_step.add(Review(self, self.workspace))
        self._add_report_step()
        self.offer_export_view()
        self._advanced = self.step("Advanced", folded=True)
        self._kind_advanced = self._advanced.add(Column())
        self._advanced.add(self.imports.widget())

        self.review.blind.toggled.connect(self._on_blind_toggled)
        self.opener.scanned.connect(lambda found: self.guarded(lambda: self._on_scanned(found))())
        self.imports.changed.connect(self.guarded(self._on_imports_changed))
        self.runner.busy_changed.connect(self.guarded(self.workspace.follow))
        self.relay(self.workspace.failed, self.fail)
        self.listen(self.workspace.study_changed, self._on_study_changed)
        self.listen(self.workspace.changed, self._on_workspace_changed)
        self._on_study_changed()

    def open_folder(self, folder: Path) -> None:
        """Open a study, or make one of a folder of images or point files."""
        self.opener.open(folder, list(TITLES)[self.kind.currentIndex()])

    def try_sample(self, kind: str | None = None) -> None:
        """Open a small simulated study."""
        self.opener.open_sample(kind or list(TITLES)[self.kind.currentIndex()])

    def detect_all(self, again: bool = False) -> None:
        """Take in the folder's files, and detect in every image that needs it."""
        study = self.review.study
        self._on_form_changed()
        detector, imports = kind_named(study.kind).detector, self.imports.value().to_dict()

        def work(progress: Progress) -> Findings:
            findings = refresh(study, progress=part_of(progress, 0, 0.05), changes=imports)
            batch = detect_all(study, detector, part_of(progress, 0.05, 1), again=again)
            done = f"Detected in {count_of(len(batch.done), 'image')}"
            done += f"; {len(batch.skipped)} needed no work." if batch.skipped else "."
            problems = [*findings.problems, *batch.problems]
            return replace(findings, problems=problems, news=[done, *findings.news])

        self.run(work, self._on_scanned)

    def make_report(self) -> None:
        """Take in the files as they now are, and analyse every image that is not excluded."""
        study, statistics = self.review.study, self.statistics.isChecked()
        self.review.blind.setChecked(False)  # A report names every image and group.
        self.workspace.sync()

        def analyse(findings: Findings, progress: Progress) -> Output:
            request = Request(study.folder, statistics, progress=progress)
            return Snapshot(study, kind_named(study.kind), findings).output(request).whole()

        def start(findings: Findings) -> None:
            self.workspace.follow()
            self.say("\n".join(findings.news))
            self.make_result(self.results, partial(analyse, findings), runner=self._reporter)

        def look(progress: Progress) -> Findings:
            findings = refresh(study, progress=progress)
            findings.problems.extend(
                kind_named(study.kind).detector.settle(study, progress, ALL_CORES)
            )
            return findings

        self._reporter.start(look, start)

    def replace_pixel_sizes(self) -> None:
        """Give every image the typed pixel size, in the place of its own."""
        study, size = self.review.study, self.imports.value().pixel_size
        if size is None:
            raise InputError("Type the pixel size first.")
        own = [s for s in study.specimens if s.pixel_size_typed or s.recorded_pixel_size_nm]
        unit = kind_named(study.kind).length_unit
        typed = f"{size / NM_PER_UNIT[unit]:g} {unit}"
        question = f"Replace the own pixel size of {count_of(len(own), 'image')} by {typed}?"
        if own and dialogs.confirm(self, question):
            set_pixel_sizes(study, dict.fromkeys((specimen.id for specimen in own), size))
            self.workspace.follow()

    def on_closed(self) -> None:
        """Also end a blind review."""
        self.review.end_blind()
        super().on_closed()

    def catch_up(self) -> None:
        """Notice any last edit, which makes the report out of date."""
        self.workspace.sync()

    def _add_folder_step(self) -> None:
        step = self.step("1. Folder")
        self.kind = choice(TITLES.values(), "What the images of a new study show.")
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
        tooltip = "Also give this size to the images that have one of their own."
        replace_all = self.button("Replace all…", tooltip, self.replace_pixel_sizes)
        step.row(self.imports.widget("pixel_size"), replace_all)
        self.imports.controls["pixel_size"].native.setPlaceholderText("where files lack it")
        tooltip = "Detect in every image, on all cores. Finished work and corrections are kept."
        self._again = self.button(
            "Detect again",
            "Replace the points that an earlier version of the detector found. Hand work is kept.",
            lambda: self.detect_all(again=True),
        )
        self._keep = self.button(
            KEEP_MY_WORK,
            "Some files have changed since you worked on them. Keep that work as it is.",
            lambda: self.opener.scan(self.review.study, accept_changed=True),
        )
        step.row(self.button("Detect all", tooltip, self.detect_all), self._again, self._keep)

    def _add_report_step(self) -> None:
        self._report_step = step = self.step("4. Report")
        self.statistics = checkbox(
            "With statistics", "Also run the slower tests and model fits on every image."
        )
        tooltip = "Compare the groups, and gather tables and methods, for all images not excluded."
        step.row(self.button("Make report", tooltip, self.make_report), self.statistics)
        self.results = self.add_results(step, inputs=self._report_inputs)
        self.statistics.toggled.connect(self.results.check)

    def _report_inputs(self) -> object:
        study = self.review.study
        links = (link for specimen in study.specimens for link in specimen.files.values())
        files = kind_named(study.kind).settings_files(study.settings)
        return study, [link.fault() for link in links], files, self.statistics.isChecked()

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
            self.kind.setCurrentText(TITLES[study.kind])
            unit = kind_named(study.kind).length_unit
            self.imports.show_in("pixel_size", unit, NM_PER_UNIT[unit])
            if study.kind not in self.forms:
                self._add_form(study.kind)
            for kind, (_, *widgets) in self.forms.items():
                for widget in widgets:
                    widget.setVisible(kind == study.kind)
        self._settings_shown = None
        self._show_study()

    def _add_form(self, kind: str) -> None:
        editor = editor_of(self.workspace, kind)
        form = SettingsForm(editor.kind.settings_types[0])
        form.changed.connect(self.guarded(self._on_form_changed))
        basic = self._kind_settings.add(form.widget(*editor.detection_settings))
        advanced = form.widget(*editor.analysis_settings) if editor.analysis_settings else Column()
        self.forms[kind] = form, basic, self._kind_advanced.add(advanced)

    def _show_study(self) -> None:
        if (study := self.workspace.study) is None:
            self.about.setText("No study is open.")
            self._again.hide()
            self._keep.hide()
            return
        kind, states = kind_named(study.kind), [specimen.state for specimen in study.specimens]
        self._again.setVisible(any(map(kind.detector.is_earlier, study.specimens)))
        self._keep.setVisible(any(KEEP_MY_WORK in specimen.trouble for specimen in study.specimens))
        images = len({specimen.image_name for specimen in study.specimens})
        within = f" with {len(states):,} specimens" if len(states) > images else ""
        self.about.setText(
            f"{count_of(images, 'image')}{within}: {states.count('reviewed')} reviewed, "
            f"{states.count('excluded')} excluded."
        )
        self.about.setToolTip(str(study.folder))
        if (settings := study.settings) != self._settings_shown:
            self._settings_shown = settings
            self.forms[study.kind][0].set_value(kind.settings_types[0].from_dict(settings))
            self.imports.set_value(ImportSettings.from_dict(settings))

    def _on_blind_toggled(self, blind: bool) -> None:
        if blind:
            self._reporter.cancel()
            self.results.show_output(None)

    def _on_workspace_changed(self) -> None:
        self.results.check()
        self._show_study()

    def _on_form_changed(self) -> None:
        study = self.review.study
        typed = self.forms[study.kind][0].value().to_dict()
        editor = self.review.editor
        names = (*editor.detection_settings, *editor.analysis_settings)
        now = editor.kind.settings_types[0].from_dict(study.settings).to_dict()
        settings = {
            n: typed[n] for n in names if n in editor.detection_settings or typed[n] != now[n]
        }
        if study.settings | settings != study.settings:
            configure(study, **settings)
            self.workspace.follow()

    def _on_imports_changed(self) -> None:
        self.opener.scan(self.review.study, changes=self.imports.value().to_dict())

    def _on_scanned(self, findings: Findings) -> None:
        self.workspace.follow()
        if self.review.on_view is None and self.review.sheet.names:
            self.review.show_image(self.review.sheet.names[0])
        (self.fail if findings.problems else self.say)("\n".join(findings.lines()))
