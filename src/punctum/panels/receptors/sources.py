"""Opening tubes, layers, sheets and saved studies."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from napari.layers import Layer
from qtpy.QtCore import Signal

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.base.text import count_of
from punctum.io.fcs import is_fcs
from punctum.io.tables import sheet_names
from punctum.panels.kit import Debounced, LayerChoice, Panel, choice, dialogs, sentence
from punctum.panels.kit.widgets import Column, fill
from punctum.panels.receptors import sample
from punctum.panels.receptors.session import FlowSession
from punctum.receptors.simulated import simulate_cells
from punctum.store.study import Study
from punctum.study.receptors.homes import (
    move_study,
    open_flow_study,
    recent_studies,
    study_for_sheet,
)
from punctum.study.receptors.opening import study_meant, with_sheet
from punctum.study.receptors.populations import read_tube
from punctum.study.receptors.record import FILE, TubeRecord
from punctum.study.receptors.sheet import is_sheet, read_rows, tubes_from

FILE_PATTERNS = "Tubes and sheets (*.fcs *.FCS *.lmd *.LMD *.csv *.tsv *.txt *.xlsx)"
EDIT_DELAY_MS = 200


class Sources(Column):
    """``opened`` comes when the user has opened something."""

    opened = Signal()

    def __init__(self, panel: Panel, session: FlowSession) -> None:
        super().__init__()
        self._panel, self._session = panel, session
        self._edits = Debounced(self, panel.guarded(session.sync), EDIT_DELAY_MS)
        button = panel.button
        self._sample_button = button(
            "Try the sample", "Open 20,000 simulated cells from a tumour.", self.use_sample
        )
        self.row(
            button(
                "Open files…",
                "Add FCS, CSV or xlsx files of cells, or open a sheet with a row a tube.",
                self._on_open_clicked,
            ),
            button(
                "Open study…",
                "Open a saved study, or a folder of its results.",
                self._on_open_study_clicked,
            ),
            self._sample_button,
        )
        self.recent = choice([], "The studies that were last open here. All edits were saved.")
        reopen = button(
            "Reopen",
            "Go on with this study.",
            self._on_reopen_clicked,
        )
        self._recent_line = self.row(self.recent, reopen)
        self.layer_choice = LayerChoice(
            panel.viewer,
            lambda layer: hasattr(layer, "features"),
            "A layer whose features hold a measurement of each cell.",
        )
        use_layer = button(
            "Use layer",
            "Add this layer's features as a tube.",
            self._on_use_layer_clicked,
        )
        self._layer_line = self.row(self.layer_choice, use_layer)
        self.status = self.add(sentence())
        self._study_line = self.row(
            button("Undo", "Take back the last edit of the sheet, gates or cutoffs.", session.undo),
            button("Redo", "Make again the edit that was undone.", session.redo),
            button("Save as…", "Go on with this study in another folder.", self._on_save_clicked),
            button("Close", "Put this study away, to start another.", lambda: self._use(None)),
        )
        self.layer_choice.changed.connect(self.refresh)

    def refresh(self) -> None:
        """Show what is open, and offer what suits that."""
        session, n_tubes = self._session, len(self._session.tubes)
        recent = {} if session.study else recent_studies()
        fill(self.recent, {str(folder): f"{title} ({folder})" for folder, title in recent.items()})
        self._recent_line.setVisible(bool(recent))
        self._sample_button.setVisible(session.study is None)
        self._study_line.setVisible(session.study is not None)
        self._layer_line.setVisible(self.layer_choice.layer is not None)
        if session.study is None:
            text = "Open flow cytometry files, a table with a row a cell, or a sheet of tubes."
        elif session.study.unsaved:
            text = "Some edits could not be saved. Press Save as… to keep them."
        elif session.is_sample:
            text = "These cells are simulated."
        else:
            text = f"{count_of(n_tubes, 'tube')}. Every edit is saved."
        self.status.setText(text)
        self.status.setToolTip(f"The study is in {session.study.folder}" if session.study else "")

    def open_files(self, paths: list[Path]) -> None:
        """Open a study or a sheet, or add files of cells."""
        if len(paths) == 1 and study_meant(paths[0]):
            self.open_study(paths[0])
            return

        def look(_: Progress) -> tuple[bool, list[str]]:
            if len(paths) > 1 or is_fcs(paths[0]):
                return False, []
            return is_sheet(paths[0]), sheet_names(paths[0])

        def choose(found: tuple[bool, list[str]]) -> None:
            lists_tubes, worksheets = found
            if lists_tubes:
                runner.start(lambda _: _sheets_study(paths[0]), self._use)
                return
            names = [str(path.absolute()) for path in paths]
            if len(worksheets) > 1:
                question = "Which worksheet holds the cells?"
                if not (chosen := dialogs.ask_choice(self, question, worksheets)):
                    return
                names = [f"{names[0]} [{chosen}]"]
            is_real = self._session.tubes and not self._session.is_sample
            channel = self._session.tube.channel if is_real else ""
            runner.start(lambda progress: _new_tubes(names, channel, progress), self._add)

        # A runner of its own, so that opening more files does not cancel these.
        runner = self._panel.add_runner()
        runner.start(look, choose)

    def open_study(self, path: Path) -> None:
        """Open a saved study, and take in any change of its sheet."""
        if (home := study_meant(path)) is None:
            raise InputError(f"{path} holds no study. To start one, press Open files….")

        def read(_: Progress) -> Study[TubeRecord]:
            study = open_flow_study(home)
            if (sheet := study.record.source) is not None and sheet.is_file():
                study.change(lambda record: with_sheet(record, sheet))
            return study

        self._panel.add_runner().start(read, self._use)

    def add_layer(self, layer: Layer) -> None:
        """Take a layer's features as a tube, and follow their changes."""
        self._session.add_layer(layer)
        for name in {"features", "properties", "data"} & set(layer.events):
            self._panel.listen(getattr(layer.events, name), self._edits.request)
        self.opened.emit()

    def use_sample(self) -> None:
        """Open the simulated cells."""
        if self._session.may_close(self):
            self._session.use_sample(simulate_cells(), sample.NAME)
            self.opened.emit()

    def _add(self, tubes: list[TubeRecord]) -> None:
        self._session.add(tubes)
        self.opened.emit()

    def _use(self, study: Study[TubeRecord] | None) -> None:
        if self._session.may_close(self):
            self._session.use(study)
            self.opened.emit()

    def _on_reopen_clicked(self) -> None:
        if folder := self.recent.currentData():
            self.open_study(Path(folder))

    def _on_use_layer_clicked(self) -> None:
        if (layer := self.layer_choice.layer) is not None:
            self.add_layer(layer)

    def _on_open_clicked(self) -> None:
        if paths := dialogs.open_files(self, "Open tubes or a sheet", FILE_PATTERNS):
            self.open_files(paths)

    def _on_open_study_clicked(self) -> None:
        if folder := dialogs.choose_folder(self, "Open a study of receptors"):
            self.open_study(folder)

    def _on_save_clicked(self) -> None:
        study = self._session.study
        if study is not None and (folder := dialogs.choose_folder(self, "Save the study in")):
            move_study(study, folder)
            self._session.is_sample = False
            self._session.changed.emit()
            self._panel.say(f"Saved in {folder}.")


def _sheets_study(sheet: Path) -> Study[TubeRecord]:
    read_rows(sheet)  # A sheet that is refused starts no study.
    study = study_for_sheet(sheet)
    study.change(lambda record: with_sheet(record, sheet))
    return study


def _new_tubes(names: list[str], channel: str, progress: Progress) -> list[TubeRecord]:
    """Give each file the channel in use or else its likeliest. The run names one that is unread."""
    tubes = tubes_from([{FILE: name} for name in names], Path(), by_path=False)
    for done, tube in enumerate(tubes):
        progress(done / len(tubes), f"Reading {tube.name}")
        with suppress(InputError):
            channel = channel or read_tube(tube.source()).likely_channel().name
    return [
        replace(tube, from_names={}, labels={FILE: tube.name, "channel": channel}) for tube in tubes
    ]
