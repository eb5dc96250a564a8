"""The correction controls that the gold and fish panels share."""

from punctum.panels.editing.bench import Bench
from punctum.panels.editing.saving import save_as_study
from punctum.panels.kit import Panel, checkbox, choice, dialogs
from punctum.panels.kit.widgets import Column


class CorrectionControls(Column):
    """Buttons for a bench's corrector. ``noun`` is "particle" or "focus"."""

    def __init__(self, panel: Panel, bench: Bench, noun: str) -> None:
        super().__init__()
        self._panel, self._bench = panel, bench
        corrector, button = bench.corrector, panel.button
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
            button("Undo", "Take back the last edit (Ctrl+Z).", corrector.undo),
            button("Redo", "Make the undone edit again (Ctrl+Shift+Z).", corrector.redo),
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
        self._save = button(
            "Save as study…",
            "Keep your corrections in a folder. From then on every edit is saved by itself.",
            self._on_save_clicked,
        )
        self.row(self.snap, self.classes, self._save)
        panel.listen(bench.changed, self._refresh)
        panel.relay(corrector.said, panel.say)
        panel.relay(bench.failed, panel.fail)
        self._refresh()

    def _refresh(self) -> None:
        document = self._bench.document
        self.setEnabled(document is not None)
        self._save.setVisible(document is not None and document.study is None)
        names = ["Reclassify as…", *(self._bench.classes() if document else ())]
        if names != [self.classes.itemText(i) for i in range(self.classes.count())]:
            self.classes.clear()
            self.classes.addItems(names)
        self.classes.setEnabled(len(names) > 2)

    def _on_snap_toggled(self, checked: bool) -> None:
        self._bench.corrector.snap = checked

    def _on_class_chosen(self) -> None:
        name = self.classes.currentText()
        self.classes.setCurrentIndex(0)
        if name in (classes := self._bench.classes()):
            self._bench.corrector.reclassify(classes[name])

    def _on_save_clicked(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder for the new study"):
            save_as_study(self._bench, folder)
            text = f"Saved as a study in {folder}. Every edit is now saved by itself."
            if left := self._bench.unsaved_names:
                text += f" Not {left}, whose settings differ and need a study of their own."
            self._panel.say(text)
