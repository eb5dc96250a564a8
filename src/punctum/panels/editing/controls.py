"""The correction controls that the gold and fish panels share."""

from typing import Any

from punctum.panels.editing.editor import Editor
from punctum.panels.editing.point_editor import PointEditor
from punctum.panels.kit import Panel, checkbox, choice, dialogs
from punctum.panels.kit.keys import shown
from punctum.panels.kit.widgets import Column


class CorrectionControls(Column):
    """Buttons for an editor's corrections."""

    def __init__(self, panel: Panel, editor: PointEditor[Any]) -> None:
        super().__init__()
        self._editor = editor
        corrector, button, noun = editor.corrector, panel.button, editor.point_noun
        self.row(
            button(
                "Add",
                f"Then click each missed {noun} (key P). Added points are squares.",
                lambda: corrector.use_tool("add"),
            ),
            button(
                "Select",
                "Then click a point, or drag a box around several (key S). Drag a selected point "
                "to move it; moved points are diamonds.",
                lambda: corrector.use_tool("select"),
            ),
            button("Delete", "Remove the selected points (key Delete).", corrector.delete_selected),
            button(
                "Undo",
                f"Take back the last edit of points, outlines or landmarks ({shown('Ctrl+Z')}).",
                editor.undo,
            ),
            button("Redo", f"Make the undone edit again ({shown('Ctrl+Shift+Z')}).", editor.redo),
        )
        self.row(
            button(
                "Next doubtful",
                "Go to the least certain detection or near miss (key N).",
                corrector.next_doubtful,
            ),
            button("Accept", f"Count the ringed spot as a {noun} (key Y).", corrector.accept),
            button("Reject", f"The ringed spot is not a {noun} (key X).", corrector.reject),
        )
        self.snap = checkbox("Snap", f"Centre a new point on the {noun} under it.", corrector.snap)
        self.snap.toggled.connect(self._on_snap_toggled)
        self.classes = choice([], "Give the selected points another class (key C).")
        self.classes.activated.connect(panel.guarded(self._on_class_chosen))
        save = SaveButton(panel, editor)
        self.row(self.snap, self.classes, save)
        save.refresh()
        panel.listen(editor.changed, self._refresh)
        panel.relay(editor.said, panel.say)
        panel.relay(editor.failed, panel.fail)
        self._refresh()

    def _refresh(self) -> None:
        opened = self._editor.opened
        self.setEnabled(opened is not None)
        names = ["Reclassify as…", *(self._editor.classes() if opened else ())]
        if names != [self.classes.itemText(i) for i in range(self.classes.count())]:
            self.classes.clear()
            self.classes.addItems(names)
        self.classes.setEnabled(len(names) > 2)

    def _on_snap_toggled(self, checked: bool) -> None:
        self._editor.corrector.snap = checked

    def _on_class_chosen(self) -> None:
        name = self.classes.currentText()
        self.classes.setCurrentIndex(0)
        if name in self._editor.classes():
            self._editor.corrector.reclassify(name)


class SaveButton(Column):
    """Save as study, which shows for as long as the image on view is in none."""

    def __init__(self, panel: Panel, editor: Editor[Any]) -> None:
        super().__init__()
        self._panel, self._editor = panel, editor
        tooltip = "Keep your work in a folder that you choose, where every later edit is saved too."
        self.add(panel.button("Save as study…", tooltip, self._on_save_clicked))
        self.hide()
        panel.listen(editor.changed, self.refresh)

    def refresh(self) -> None:
        """Show or hide it."""
        opened = self._editor.opened
        self.setVisible(opened is not None and opened.draft is not None)

    def _on_save_clicked(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder for the new study"):
            self._editor.save_as_study(folder)
            text = f"Saved as a study in {folder}. Every edit is now saved by itself."
            if left := self._editor.unsaved_names:
                text += f" Not {left}, whose settings differ and need a study of their own."
            self._panel.say(text)
