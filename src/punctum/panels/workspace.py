"""What the panels of one window share. It lasts as long as the window."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import napari
from napari.utils.events import Event
from napari.utils.notifications import show_warning
from qtpy.QtCore import QEvent, QObject, QTimer, Signal
from qtpy.QtWidgets import QWidget

from punctum.panels.dropping import Drops
from punctum.panels.kit import dialogs
from punctum.panels.kit.layers import disown_copy
from punctum.panels.kit.scene import admit
from punctum.panels.kit.worker import explain

if TYPE_CHECKING:
    from pathlib import Path

    from punctum.store.places import Draft
    from punctum.store.study import Study

FOLLOW_MS = 500


class _Notify(logging.Handler):
    """Shows in the window what the command would print."""

    def emit(self, record: logging.LogRecord) -> None:
        show_warning(record.getMessage())


_NOTIFY = _Notify()


class Member(Protocol):
    """Holds work in a window, and outlives its panel."""

    def __init__(self, workspace: "Workspace") -> None: ...

    def sync(self) -> None:
        """Take in any edit on the layers that has not been noticed yet."""

    def follow(self) -> None:
        """Take in what others have done to the study."""

    def may_close(self, parent: QWidget) -> bool:
        """Offer to save any unsaved work. Return False if the window must stay open."""

    def on_closed(self) -> None:
        """Clear away what was not to be kept."""


M = TypeVar("M", bound=Member)


class Workspace(QObject):
    """The open study and the open images. It stops the window closing on unsaved work."""

    changed = Signal()
    """Something has changed that a result may have been made from."""
    study_changed = Signal()
    """Another study is open."""
    failed = Signal(str)

    def __init__(self, viewer: napari.Viewer) -> None:
        window = _main_window(viewer)
        super().__init__(window)
        self.viewer = viewer
        self.study: Study[Any] | None = None
        self._members: dict[type[Member], Any] = {}
        self._record_seen: object = None
        self._left_behind: list[tuple[Draft, Study[Any]]] | None = None
        self._timer = QTimer(self, interval=FOLLOW_MS)
        self._timer.timeout.connect(self.follow)
        window.installEventFilter(self)
        Drops(viewer, window)
        logging.getLogger("punctum.workers").addHandler(_NOTIFY)
        viewer.layers.events.inserted.connect(self._on_layer_inserted, position="first")

    def member(self, member_type: type[M]) -> M:
        """Return the window's one member of a type, such as its editor of micrographs."""
        if member_type not in self._members:
            self._members[member_type] = member_type(self)
        member: M = self._members[member_type]
        return member

    @property
    def left_behind(self) -> "list[tuple[Draft, Study[Any]]]":
        """The unsaved work of windows that crashed. Dealing with it takes it off the list."""
        if self._left_behind is None:
            from punctum.study.drafts import work_left_behind

            self._left_behind = work_left_behind()
        return self._left_behind

    def set_study(self, study: "Study[Any]") -> None:
        """Make a study the open one."""
        self.study = study
        self._timer.start()
        self.study_changed.emit()
        self.follow()

    def follow(self) -> None:
        """Take in what a worker, a panel or another program has done to the open study."""
        if self.study is None:
            return
        try:
            self.study.follow()
        except ValueError as error:
            self.failed.emit(explain(error))
        if self.study.record is not self._record_seen:
            self._record_seen = self.study.record
            for member in list(self._members.values()):
                member.follow()
            self.changed.emit()

    def sync(self) -> None:
        """Take in any edit that has not been noticed yet, here or on disk."""
        for member in list(self._members.values()):
            member.sync()
        self.follow()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ask about unsaved work before the window closes."""
        if event.type() != QEvent.Type.Close:
            return False
        members = list(self._members.values())
        if not (all(m.may_close(watched) for m in members) and may_leave(self.study, watched)):
            event.ignore()
            return True
        self._timer.stop()
        for member in members:
            member.on_closed()
        while self._left_behind:
            self._left_behind.pop()[0].put_aside()
        return False

    def _on_layer_inserted(self, event: Event) -> None:
        disown_copy(event.value, self.viewer.layers)
        admit(self.viewer, event.value)


def workspace_of(viewer: napari.Viewer) -> Workspace:
    """Return a window's workspace."""
    found: Workspace | None = _main_window(viewer).findChild(Workspace)
    return found or Workspace(viewer)


def may_leave(study: "Study[Any] | None", parent: QWidget) -> bool:
    """Offer to save elsewhere what a study could not write. Return False to stay."""
    if study is None:
        return True
    try:
        study.flush()
    except (ValueError, OSError) as error:
        question = f"{explain(error)}\n\nSave the study in another folder?"
        return offer_to_save(parent, question, study.save_as)
    return True


def offer_to_save(parent: QWidget, question: str, save: "Callable[[Path], object]") -> bool:
    """Ask until the work is saved or discarded, or the user cancels, which gives False."""
    asked = question
    while (answer := dialogs.ask_save_discard_cancel(parent, asked)) == "save":
        if (folder := dialogs.choose_folder(parent, "Choose a folder for the study")) is None:
            return False
        try:
            save(folder)
        except (ValueError, OSError) as error:
            asked = f"{explain(error)}\n\n{question}"
        else:
            return True
    return answer == "discard"


def _main_window(viewer: napari.Viewer) -> QWidget:
    return viewer.window.main_menu.parent()
