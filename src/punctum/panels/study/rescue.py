"""What the user can do when a study could not be saved."""

from qtpy.QtCore import QTimer

from punctum.panels.kit import Panel, dialogs, sentence
from punctum.panels.kit.frame import ERROR_STYLE
from punctum.panels.kit.widgets import Column
from punctum.panels.workspace import Workspace
from punctum.store.disk import ConflictError

CHECK_MS = 1000
KEEP = {"Keep my version": "mine", "Keep the other program's version": "theirs"}


class Rescue(Column):
    """Shown for as long as some edit is only in memory."""

    def __init__(self, panel: Panel, workspace: Workspace) -> None:
        super().__init__()
        self._panel, self._workspace = panel, workspace
        self.add(sentence("Some edits are not saved yet. They are kept in memory.")).setStyleSheet(
            ERROR_STYLE
        )
        self.row(
            panel.button("Save again", "Try again to write the study's folder.", self.save_again),
            panel.button("Save elsewhere…", "Carry on in another folder.", self.save_elsewhere),
        )
        self._timer = QTimer(self, interval=CHECK_MS)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        panel.listen(workspace.changed, self.refresh)
        self.refresh()

    def refresh(self) -> None:
        """Appear or disappear."""
        study = self._workspace.study
        self.setVisible(study is not None and study.unsaved)

    def save_again(self) -> None:
        """Write what is unsaved. If another program changed the same thing, ask which to keep."""
        if (study := self._workspace.study) is None:
            return
        try:
            study.flush()
        except ConflictError as error:
            if (answer := dialogs.ask_choice(self, str(error), list(KEEP))) is None:
                return
            study.resolve("mine" if KEEP[answer] == "mine" else "theirs")
        self._finish()

    def save_elsewhere(self) -> None:
        """Move the study, with its unsaved edits, to another folder."""
        study = self._workspace.study
        if study is not None and (folder := dialogs.choose_folder(self, "Save the study in")):
            study.save_as(folder)
            self._finish()

    def _finish(self) -> None:
        self._panel.say("Saved.")
        self.refresh()
        self._workspace.follow()
