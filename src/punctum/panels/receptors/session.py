"""The flow study that is open in a window. It outlives its panel."""

import tempfile
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from napari.layers import Layer
from qtpy.QtCore import QObject, QTimer, Signal
from qtpy.QtWidgets import QWidget

from punctum.base.errors import InputError
from punctum.io.export import write_table
from punctum.panels.kit.worker import explain
from punctum.panels.workspace import FOLLOW_MS, Workspace, may_leave
from punctum.receptors.tubes import Tube
from punctum.store.history import History
from punctum.store.keys import key_of
from punctum.store.study import Study
from punctum.study.receptors.experiment import tubes_in
from punctum.study.receptors.gate_edits import with_gates
from punctum.study.receptors.homes import LAYERS_FOLDER, note_use, unplaced_study
from punctum.study.receptors.protocol import Method
from punctum.study.receptors.record import FILE, KIND, TubeRecord
from punctum.study.receptors.sheet import with_tubes

Change = Callable[[TubeRecord], TubeRecord]


class FlowSession(QObject):
    """Every edit is saved at once, and can be undone. ``changed`` also follows the tube on view.

    ``told`` says when an edit of that tube has reached others.
    """

    changed = Signal()
    failed = Signal(str)
    told = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.study: Study[TubeRecord] | None = None
        self.is_sample = False
        self.one_tube_only = False
        self._history = History[TubeRecord]()
        self._on_view = ""
        self._listed: tuple[object, list[TubeRecord]] = None, []
        self._layers: dict[str, weakref.ref[Layer]] = {}
        self._timer = QTimer(self, interval=FOLLOW_MS)
        self._timer.timeout.connect(self.follow)

    @property
    def tubes(self) -> list[TubeRecord]:
        """The rows of the sheet."""
        record = self.study.record if self.study else None
        if record is not self._listed[0]:
            self._listed = record, tubes_in(record) if record else []
        return self._listed[1]

    @property
    def tube(self) -> TubeRecord:
        """The tube on view."""
        if not (tubes := self.tubes):
            raise InputError("Open some tubes first.")
        return next((tube for tube in tubes if tube.id == self._on_view), tubes[0])

    @property
    def is_alone(self) -> bool:
        """Whether there are other tubes, which an edit is to leave as they are."""
        return self.one_tube_only and len({tube.place(FILE) for tube in self.tubes}) > 1

    @property
    def method(self) -> Method:
        """The study's settings."""
        return Method.from_dict(self.study.settings if self.study else {})

    def use(self, study: Study[TubeRecord] | None, is_sample: bool = False) -> None:
        """Open another study, or none."""
        self.study, self.is_sample = study, is_sample
        self._history, self._layers, self._on_view = History(), {}, ""
        if study is not None and study.specimens and not is_sample:
            note_use(study)
        self._timer.start()
        self.changed.emit()

    def use_sample(self, cells: pd.DataFrame, name: str) -> None:
        """Open simulated cells, as a study in a temporary folder."""
        study = Study.create(tempfile.mkdtemp(prefix="punctum-simulated-"), KIND, TubeRecord)
        study.add(_tube_of(study, cells, name))
        self.use(study, is_sample=True)

    def view(self, tube_id: str) -> None:
        """Put a tube on view."""
        if tube_id != self.tube.id:
            self._on_view = tube_id
            self.changed.emit()

    def edit(self, changes: Mapping[str, Change]) -> None:
        """Change tubes, by their ids, as one step."""
        self._save(lambda study: self._history.edit(study, changes))

    def edit_all(self, change: Change) -> None:
        """Change every tube, with those that were removed and may come back."""
        self.edit({tube.id: change for tube in (self.study.specimens if self.study else ())})

    def edit_shown(self, change: Change) -> None:
        """Change the tube on view, with its rows for other receptors, which hold the same cells."""
        place = self.tube.place(FILE)
        self.edit({tube.id: change for tube in self.tubes if tube.place(FILE) == place})

    def edit_gate(self, name: str, change: Change) -> None:
        """Change a gate of the tube on view, wherever that gate is."""
        if self.tube.is_private(name):
            self.edit_shown(change)
        elif self.is_alone:
            raise InputError(f"All tubes have '{name}'. Untick 'Change this tube only' first.")
        else:
            self.edit_all(change)

    def alike(self, likeness: Callable[[TubeRecord], object]) -> list[TubeRecord]:
        """List the tube on view and, unless it is to be alone, the others that are like it."""
        shown = self.tube
        if self.one_tube_only:
            return [shown]
        return [tube for tube in self.tubes if likeness(tube) == likeness(shown)]

    def edit_tubes(self, tubes: Sequence[TubeRecord], change: Change, what: str) -> None:
        """Change some tubes in one way, and say how many if they are several."""
        self.edit({tube.id: change for tube in tubes})
        self.told.emit(f"Changed {what} in {len(tubes)} tubes." if len(tubes) > 1 else "")

    def set_method(self, method: Method) -> None:
        """Change the study's settings."""
        self._save(lambda study: study.change(lambda now: replace(now, settings=method.to_dict())))

    def undo(self) -> None:
        """Take back the last edit."""
        self._save(self._history.undo)

    def redo(self) -> None:
        """Make the last edit that was undone again."""
        self._save(self._history.redo)

    def add(self, tubes: Iterable[TubeRecord]) -> list[str]:
        """Add the tubes that the study lacks, as a step that can be undone, and return all ids."""
        study, shown, ids = self._real_study(), self.tubes, []
        for tube in tubes:
            if not (same := _rows_like(tube, study.specimens)):
                left_out = replace(tube, state="excluded")
                study.change(partial(with_tubes, tubes=[left_out]))
                same = _rows_like(tube, study.specimens)
            ids.append(same[0].id)
        gates = shown[0].gates if shown else ()
        self._on_view = ids[0] if ids else self._on_view
        self.edit(dict.fromkeys(ids, lambda t: replace(with_gates(t, gates), state="new")))
        note_use(study)
        return ids

    def add_layer(self, layer: Layer) -> None:
        """Take a layer's features as a tube, and follow their changes."""
        followed = {tube.id for tube in self.tubes} & self._layers.keys()
        if any(self._layers[tube_id]() is layer for tube_id in followed):
            self.sync()
            return
        Tube.from_table(layer.features, layer.name)  # Refuses a layer with no numbers.
        (tube_id,) = self.add([_tube_of(self._real_study(), layer.features, layer.name)])
        self._layers[tube_id] = weakref.ref(layer)

    def sync(self) -> None:
        """Take in changed features. Edits in napari's features table send no event."""
        for tube in self.tubes:
            layer = self._layers[tube.id]() if tube.id in self._layers else None
            if layer is None or self.study is None:
                continue
            path, old = _kept_features(self.study, layer.features), tube.files[FILE].path
            if path != old:
                self._relink(old, path)

    def follow(self) -> None:
        """Take in what another program has done to the study."""
        try:
            if self.study is not None and self.study.follow():
                self.changed.emit()
        except ValueError as error:
            self.failed.emit(explain(error))

    def may_close(self, parent: QWidget) -> bool:
        """Offer to save elsewhere what could not be written."""
        return may_leave(self.study, parent)

    def on_closed(self) -> None:
        """Stop following the study."""
        self._timer.stop()

    def _relink(self, old: Path, new: Path) -> None:
        def relinked(tube: TubeRecord) -> TubeRecord:
            return tube.with_file(FILE, tube.cell(FILE), (new, None))

        ids = [tube.id for tube in self.tubes if tube.files[FILE].path == old]
        self._save(lambda study: study.edit_all(dict.fromkeys(ids, relinked)))

    def _real_study(self) -> Study[TubeRecord]:
        """Gates drawn on the simulated cells mean nothing on real ones, so those start afresh."""
        if self.study is None or self.is_sample:
            self.use(unplaced_study())
        assert self.study is not None
        return self.study

    def _save(self, action: Callable[[Study[TubeRecord]], object]) -> None:
        if self.study is None:
            raise InputError("Open some tubes first.")
        try:
            action(self.study)
        finally:
            self.changed.emit()


def _rows_like(tube: TubeRecord, others: Sequence[TubeRecord]) -> list[TubeRecord]:
    return [o for o in others if (o.place(FILE), o.channel) == (tube.place(FILE), tube.channel)]


def _tube_of(study: Study[TubeRecord], features: pd.DataFrame, name: str) -> TubeRecord:
    channel = Tube.from_table(features, name).likely_channel().name
    tube = TubeRecord(name, labels={"channel": channel})
    return tube.with_file(FILE, name, (_kept_features(study, features), None))


def _kept_features(study: Study[TubeRecord], features: pd.DataFrame) -> Path:
    """Keep a layer's values in the study, so that it opens without the layer."""
    path = study.folder / LAYERS_FOLDER / f"{key_of(features)}.csv"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        write_table(features, path)
    return path
