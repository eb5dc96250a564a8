"""Every fit of a study at a glance, each answered with one key."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QColor, QIcon, QImage, QKeySequence, QPixmap, QShortcut
from qtpy.QtWidgets import QDialog, QListWidget, QListWidgetItem, QVBoxLayout

from punctum.base.progress import Progress
from punctum.fish.registration import Registration
from punctum.fish.settings import FishSettings
from punctum.panels.fish.dish import EXCLUDED
from punctum.panels.fish.editor import FishEditor
from punctum.panels.fish.landmarks import UNSURE
from punctum.panels.kit import Panel, Runner, sentence
from punctum.store.batch import detect_all
from punctum.store.history import History
from punctum.store.study import Study
from punctum.study.fish.analysis import CHECKED, DOUBTFUL, LarvaResult
from punctum.study.fish.exclusions import gravest_doubt
from punctum.study.fish.fit_pictures import fit_pictures
from punctum.study.fish.larva import Larva
from punctum.study.fish.pipeline import KIND
from punctum.study.fish.plots.larvae import CUT_OUT

HELP = (
    "Each larva should face left, belly down, within its outline. <b>A</b> accepts, <b>H</b> flips "
    "the head, <b>B</b> flips the belly, <b>X</b> excludes, and <b>Ctrl+Z</b> undoes. Arrows move, "
    "Shift or Ctrl selects several, and <b>Enter</b> opens one."
)
TILE = QSize(*CUT_OUT) / 2
AT_ONCE = 40
ACCEPTED = "#7ee081"
MOVED = "out of date"


class ContactSheet(QDialog):
    """The doubtful fits come first. Every answer is saved at once."""

    def __init__(self, panel: Panel, editor: FishEditor, study: Study[Larva]) -> None:
        super().__init__(panel)
        self.setWindowTitle("Contact sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._panel, self._editor, self._study = panel, editor, study
        self._history: History[Larva] = History()
        self._ids: list[str] = []
        self._pictured: dict[str, object] = {}
        self._painter = Runner(self)
        self._painter.failed.connect(panel.fail)
        self.tiles, self.tally = _tile_list(), sentence()
        layout = QVBoxLayout(self)
        for widget in (sentence(HELP), self.tiles, self.tally):
            layout.addWidget(widget)
        layout.itemAt(0).widget().setTextFormat(Qt.TextFormat.RichText)
        keys: dict[str, Callable[[], object]] = {
            "A": partial(self._answer, _accepted),
            "X": partial(self._answer, Larva.excluded),
            "H": partial(self._flip, Registration.flipped_head_tail),
            "B": partial(self._flip, Registration.flipped_belly),
            "Ctrl+Z": self._undo,
        }
        for key, action in keys.items():
            QShortcut(QKeySequence(key), self).activated.connect(panel.guarded(action))
        self.tiles.itemActivated.connect(panel.guarded(self._open))
        editor.workspace.changed.connect(self._refresh)
        editor.workspace.study_changed.connect(self.close)
        self.finished.connect(self._on_finished)
        self.resize(panel.window().size() * 0.85)
        self._refresh()
        self.tiles.setCurrentRow(0)

    def _refresh(self) -> None:
        settings = FishSettings.from_dict(self._study.settings)
        larvae = {larva.id: larva for larva in self._study.specimens if larva.placed}
        states = {key: _state(LarvaResult(larva, settings)) for key, larva in larvae.items()}
        # The order then stays, so that a tile does not move away when it is answered.
        if set(self._ids) != larvae.keys():
            self._ids = sorted(larvae, key=lambda key: states[key] != DOUBTFUL)
            self._pictured.clear()
            self.tiles.clear()
            for _ in self._ids:
                QListWidgetItem(self.tiles).setSizeHint(TILE + QSize(6, 40))
        colours = {DOUBTFUL: UNSURE, MOVED: UNSURE, "excluded": EXCLUDED, CHECKED: ACCEPTED}
        for row, key in enumerate(self._ids):
            larva, state, item = larvae[key], states[key], self.tiles.item(row)
            doubt = gravest_doubt(larva) if state in (DOUBTFUL, "excluded") else ""
            item.setText(f"{larva.name}\n{state}{doubt}")
            item.setToolTip(" ".join([larva.name, *(larva.placed.reasons if larva.placed else ())]))
            colour = QColor(colours[state]) if state in colours else None
            item.setData(Qt.ItemDataRole.ForegroundRole, colour)
        counts = [f"{list(states.values()).count(state)} {state}" for state in colours]
        tally = f"{len(larvae)} larvae: {', '.join(counts)}."
        if MOVED in states.values():
            tally += " Those out of date are detected again when you close this sheet."
        self.tally.setText(tally)
        due = [larvae[key] for key in self._ids if self._pictured.get(key) != larvae[key].placed]
        if due and not self._painter.busy:
            some, folder = due[:AT_ONCE], self._study.folder
            self._painter.start(
                lambda _: fit_pictures(folder, some, settings), partial(self._on_painted, some)
            )

    def _on_painted(self, larvae: list[Larva], pictures: list[NDArray[np.uint8]]) -> None:
        for larva, picture in zip(larvae, pictures, strict=True):
            if larva.id in self._ids:
                image = QImage(
                    picture.tobytes(), *CUT_OUT, 3 * CUT_OUT[0], QImage.Format.Format_RGB888
                ).copy()
                icon = QIcon(QPixmap.fromImage(image))
                icon.addPixmap(QPixmap.fromImage(image), QIcon.Mode.Selected)  # Not tinted.
                self.tiles.item(self._ids.index(larva.id)).setIcon(icon)
                self._pictured[larva.id] = larva.placed
        self._refresh()

    def _edit(self, change: Callable[[Larva], Larva]) -> None:
        chosen = (self._ids[index.row()] for index in self.tiles.selectedIndexes())
        self._editor.sync()
        self._history.edit(self._study, dict.fromkeys(chosen, change))
        self._editor.workspace.follow()

    def _answer(self, change: Callable[[Larva], Larva]) -> None:
        self._edit(change)
        last = max((index.row() for index in self.tiles.selectedIndexes()), default=-1)
        self.tiles.clearSelection()
        self.tiles.setCurrentRow(min(last + 1, len(self._ids) - 1))
        self.tiles.currentItem().setSelected(True)

    def _flip(self, flip: Callable[[Registration], Registration]) -> None:
        def flipped(larva: Larva) -> Larva:
            assert larva.placed is not None
            is_sure = LarvaResult(larva, self._editor.settings).verdict != DOUBTFUL
            return larva.with_landmarks(flip(larva.placed.on()), checked=is_sure)

        self._edit(flipped)

    def _undo(self) -> None:
        self._history.undo(self._study)
        self._editor.workspace.follow()

    def _open(self) -> None:
        if larva := self._study.with_id(self._ids[self.tiles.currentRow()]):
            self._editor.open_from(self._study, larva.name)
            self.close()

    def _on_finished(self) -> None:
        """A flip moves the injection region, so those larvae's foci are sought again."""
        study, workspace = self._study, self._editor.workspace

        def detect(progress: Progress) -> None:
            detect_all(study, KIND.detector, progress)

        if any(_is_moved(larva) for larva in study.specimens):
            self._panel.run(detect, lambda _: workspace.follow())


def _tile_list() -> QListWidget:
    tiles = QListWidget()
    tiles.setViewMode(QListWidget.ViewMode.IconMode)
    tiles.setMovement(QListWidget.Movement.Static)
    tiles.setResizeMode(QListWidget.ResizeMode.Adjust)
    tiles.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
    tiles.setTextElideMode(Qt.TextElideMode.ElideLeft)
    tiles.setIconSize(TILE)
    tiles.setStyleSheet("QListWidget::item:selected { background: #2f5fd0; }")
    return tiles


def _state(result: LarvaResult) -> str:
    if result.specimen.state == "excluded":
        return "excluded"
    return MOVED if _is_moved(result.specimen) and result.verdict != DOUBTFUL else result.verdict


def _is_moved(larva: Larva) -> bool:
    return larva.state != "excluded" and larva.has_moved


def _accepted(larva: Larva) -> Larva:
    return replace(larva.excluded(False), landmarks=larva.placed, unchecked=None)
