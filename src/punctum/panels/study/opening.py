"""Turning a folder into the open study, with a question wherever its files leave one open."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qtpy.QtCore import QObject, Signal

from punctum.base.progress import Progress, part_of
from punctum.io.columns import AmbiguousColumnsError
from punctum.io.marked import FrameError, MisplacedError
from punctum.io.points import UnitError
from punctum.io.settings import ImportSettings
from punctum.panels.editing.importing import ask_frame, clarified
from punctum.panels.kit import Panel, dialogs, open_panel
from punctum.panels.workspace import Workspace, may_leave
from punctum.store.batch import detect_all
from punctum.store.disk import SaveError
from punctum.store.findings import Findings
from punctum.store.places import study_of
from punctum.store.study import Study
from punctum.store.workers import Workers
from punctum.study.opening import gives_way, open_study, source_given, study_for
from punctum.study.receptors.homes import is_flow_study
from punctum.study.registry import kind_named
from punctum.study.steps import configure, refresh


class Opener(QObject):
    """``scanned`` gives the ``Findings`` of each look through the folder."""

    scanned = Signal(object)

    def __init__(self, panel: Panel, workspace: Workspace) -> None:
        super().__init__(panel)
        self._panel, self._workspace = panel, workspace

    def open(self, source: Path, kind: str) -> None:
        """Open a study's folder, or the study of a folder of images or point files."""
        if not self._may_leave():
            return
        existing, study = study_of(source), self._workspace.study
        if existing and is_flow_study(existing):
            open_panel(self._panel.viewer, "Receptors").sources.open_study(existing)
            return
        if study is None or study.folder != existing:
            study = open_study(existing) if existing else self._start(source, kind)
        if existing and study is not None and study.kind != kind and gives_way(study, source):
            study = self._start(source, kind)
            if study is not None:
                self._workspace.set_study(study)  # The one before it has no file to follow.
        if study is not None:
            self.scan(study, source_given(source))

    def open_sample(self, kind_name: str) -> None:
        """Simulate a small study in a temporary folder, and detect in it."""
        kind = kind_named(kind_name)

        def simulate(progress: Progress) -> tuple[Study[Any], Findings]:
            source = Path(tempfile.mkdtemp(prefix="punctum-simulated-"))
            settings = kind.write_sample(source)
            study = study_for(source, kind.name)
            configure(study, **settings)
            refresh(study, source, part_of(progress, 0.2, 0.3))
            detect_all(study, kind.detector, part_of(progress, 0.3, 1), workers=Workers(cores=1))
            return study, Findings(notes=["This study is simulated, and in a temporary folder."])

        if self._may_leave():
            self._panel.run(simulate, lambda made: self._on_scanned(*made))

    def scan(
        self,
        study: Study[Any],
        source: Path | None = None,
        changes: Mapping[str, object] = {},
        accept_changed: bool = False,
    ) -> None:
        """Change settings, and take in the files as they now are."""

        def work(progress: Progress) -> Findings:
            return refresh(study, source, progress, changes=changes, accept_changed=accept_changed)

        self._panel.run(work, lambda findings: self._on_scanned(study, findings))

    def _may_leave(self) -> bool:
        self._workspace.sync()
        return may_leave(self._workspace.study, self._panel)

    def _start(self, source: Path, kind: str) -> Study[Any] | None:
        try:
            return study_for(source, kind)
        except SaveError:
            title = f"{source.name} cannot be written to. Choose a folder for the study"
            folder = dialogs.choose_folder(self._panel, title)
            return study_for(source, kind, folder) if folder else None

    def _on_scanned(self, study: Study[Any], findings: Findings) -> None:
        if study is not self._workspace.study:
            self._workspace.set_study(study)
        self._workspace.follow()
        self.scanned.emit(findings)
        settings = ImportSettings.from_dict(study.settings)
        if (answered := self._ask(findings, settings)) not in (None, settings):
            assert answered is not None
            self.scan(study, changes=answered.to_dict())

    def _ask(self, findings: Findings, settings: ImportSettings) -> ImportSettings | None:
        for error in (problem.error for problem in findings.problems):
            if isinstance(error, FrameError):
                shape = ask_frame(self._panel)
                return replace(settings, frame=f"{shape[1]}x{shape[0]}") if shape else None
            if isinstance(error, MisplacedError) and error.fix:
                return clarified(self._panel, error, settings)
            if (isinstance(error, UnitError) and not settings.unit) or (
                isinstance(error, AmbiguousColumnsError) and not settings.columns()
            ):
                return clarified(self._panel, error, settings)
        return None
