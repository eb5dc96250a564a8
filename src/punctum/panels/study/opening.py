"""Turning a folder into the open study, with a question wherever its files leave one open."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from qtpy.QtCore import QObject, Signal

from punctum.base.progress import Progress, part_of
from punctum.io.columns import AmbiguousColumnsError
from punctum.io.marked import FrameError
from punctum.io.points import UnitError
from punctum.io.settings import ImportSettings
from punctum.panels.editing.importing import ask_frame, clarified
from punctum.panels.editing.saving import may_leave
from punctum.panels.kit import Panel, dialogs
from punctum.panels.workspace import Workspace
from punctum.store.batch import detect_all
from punctum.store.discover import DEFAULT_FOLDER, configure, study_for
from punctum.store.disk import SaveError
from punctum.store.findings import Findings
from punctum.store.marked import reimport
from punctum.store.study import Study
from punctum.store.workers import Workers
from punctum.study.registry import kind_named


class Opener(QObject):
    """``scanned`` gives the ``Findings`` of each look through the folder."""

    scanned = Signal(object)

    def __init__(self, panel: Panel, workspace: Workspace) -> None:
        super().__init__(panel)
        self._panel, self._workspace = panel, workspace
        self._sources: dict[Study, Path] = {}

    def open(self, source: Path, kind: str) -> None:
        """Open a study's folder, or the study of a folder of images or point files."""
        if not self._may_leave():
            return
        existing = next((f for f in (source, source / DEFAULT_FOLDER) if Study.exists(f)), None)
        if (study := self._workspace.study) is None or study.folder != (
            existing and existing.resolve()
        ):
            study = Study.open(existing) if existing else self._start(source, kind)
        if study is not None:
            if existing != source:
                self._sources[study] = source
            self.scan(study)

    def open_sample(self, kind_name: str) -> None:
        """Simulate a small study in a temporary folder, and detect in it."""
        kind = kind_named(kind_name)

        def simulate(progress: Progress) -> tuple[Study, Findings]:
            source = Path(tempfile.mkdtemp(prefix="punctum-simulated-"))
            settings = kind.write_sample(source)
            study = study_for(source, kind.name)
            configure(study, **settings)
            kind.refresh(study, source, part_of(progress, 0.2, 0.3))
            detect_all(study, kind.detector, part_of(progress, 0.3, 1), workers=Workers(cores=1))
            return study, Findings(notes=["This study is simulated, and in a temporary folder."])

        if self._may_leave():
            self._panel.run(simulate, lambda made: self._on_scanned(*made))

    def scan(self, study: Study, **changes: Any) -> None:
        """Change settings, take in the folder's new files, and check the links to the others."""

        def work(progress: Progress) -> Findings:
            configure(study, **changes)
            return self.look(study, progress)

        self._panel.run(work, lambda findings: self._on_scanned(study, findings))

    def look(self, study: Study, progress: Progress) -> Findings:
        """Do a scan's work, in a worker."""
        source, refresh = self._sources.get(study), kind_named(study.kind).refresh
        found = refresh(study, source, progress) if source else reimport(study)
        return Findings(list(dict.fromkeys(found.problems + study.problems())), found.notes)

    def _may_leave(self) -> bool:
        self._workspace.sync()
        return may_leave(self._workspace.study, self._panel)

    def _start(self, source: Path, kind: str) -> Study | None:
        try:
            return study_for(source, kind)
        except SaveError:
            title = f"{source.name} cannot be written to. Choose a folder for the study"
            folder = dialogs.choose_folder(self._panel, title)
            return study_for(source, kind, folder) if folder else None

    def _on_scanned(self, study: Study, findings: Findings) -> None:
        if study is not self._workspace.study:
            self._workspace.set_study(study)
        self.scanned.emit(findings)
        settings = ImportSettings.from_dict(study.settings)
        if (answered := self._ask(findings, settings)) not in (None, settings):
            assert answered is not None
            self.scan(study, **answered.to_dict())

    def _ask(self, findings: Findings, settings: ImportSettings) -> ImportSettings | None:
        for error in (problem.error for problem in findings.problems):
            if isinstance(error, FrameError):
                shape = ask_frame(self._panel)
                return replace(settings, frame=f"{shape[1]}x{shape[0]}") if shape else None
            if (isinstance(error, UnitError) and not settings.unit) or (
                isinstance(error, AmbiguousColumnsError) and not settings.columns()
            ):
                return clarified(self._panel, error, settings)
        return None
