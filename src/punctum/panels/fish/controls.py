"""The controls for checking a larva's registration, in the Fish and Study panels."""

from punctum.base.errors import InputError
from punctum.panels.fish.contact_sheet import ContactSheet
from punctum.panels.fish.editor import FishEditor
from punctum.panels.kit import Panel, choice, dialogs, sentence
from punctum.panels.kit.frame import ERROR_STYLE
from punctum.panels.kit.widgets import Column, fill
from punctum.study.fish import analysis as fish
from punctum.study.fish.dishes import overlap

VERDICTS = {
    fish.NO_LANDMARKS: "No landmarks yet.",
    fish.FINE: "The larva was found. Compare it with the template below the image.",
    fish.CHECKED: "You have checked these landmarks.",
    fish.DOUBTFUL: "Doubtful, so not pooled until you press Looks right.",
}


class LarvaControls(Column):
    """The verdict on the larva on view, and the buttons that answer it."""

    def __init__(self, panel: Panel, editor: FishEditor) -> None:
        super().__init__()
        self._editor, marks, button = editor, editor.landmarks, panel.button
        detector, pooler = panel.add_runner(), panel.add_runner()
        self._panel = panel
        self._pool = button(
            "Show pooled",
            "Lay each group's foci and heatmap on the template. Click a focus to open its larva.",
            lambda: editor.pooled.show(pooler),
        )
        self._sheet = button(
            "Contact sheet",
            "Check every fit of the study at a glance, with one key for each.",
            self.show_sheet,
        )
        self.row(self._sheet, self._pool)
        self.larvae = choice([], "The larva of this image that is on view.")
        self.larvae.activated.connect(
            panel.guarded(lambda: editor.dish.turn_to(self.larvae.currentData()))
        )
        self._in_image = self.field("Larva", self.larvae)
        self.verdict = self.add(sentence())
        self._again = self.add(
            button(
                "Detect this one",
                "Seek the foci within the present outline. Your corrections are kept.",
                lambda: editor.detect(detector),
            )
        )
        self._rows = [
            self.row(
                button(
                    "Looks right", "Accept the registration, so that it is pooled.", marks.accept
                ),
                button("Flip head", "Swap the snout and the tail.", marks.flip_head_tail),
                button("Flip belly", "Swap the back and the belly.", marks.flip_belly),
                button("Drag", "Then drag any yellow landmark.", marks.start_dragging),
            ),
            self.row(
                button(
                    "Click afresh",
                    "Place the larva yourself: click its snout, its tail and its belly.",
                    marks.start_clicking,
                ),
                button("Automatic", "Go back to the landmarks that were found.", marks.reset),
                button(
                    "Add larva", "Then click a larva that was missed.", editor.dish.start_adding
                ),
                button(
                    "Remove larva",
                    "Forget this one, which is no larva. To leave out a real one, exclude it.",
                    self._remove,
                ),
            ),
        ]
        panel.listen(editor.workspace.changed, self._refresh)
        panel.guarded(self._refresh)()

    def show_sheet(self) -> ContactSheet:
        """Open the contact sheet of the study."""
        study = self._editor.pooled.study
        if study is None or not any(larva.placed for larva in study.specimens):
            raise InputError("No larva has been found yet. Press Detect all.")
        sheet = ContactSheet(self._panel, self._editor, study)
        sheet.show()
        return sheet

    def _remove(self) -> None:
        larva = self._editor.specimen
        question = f"Remove {larva.name}, and your work on it?"
        if not (larva.edits or larva.landmarks) or dialogs.confirm(self, question):
            self._editor.dish.remove()

    def _refresh(self) -> None:
        editor = self._editor
        for widget in self._rows:
            widget.setEnabled(editor.opened is not None)
        for widget in (self._sheet, self._pool):
            widget.setEnabled(editor.pooled.study is not None)
        self._in_image.setVisible(editor.opened is not None and editor.specimen.number > 0)
        self.verdict.setVisible(editor.opened is not None)
        self._again.hide()
        if editor.opened is None:
            return
        larva, others = editor.larva, editor.dish.larvae
        fill(self.larvae, {one.name: f"Number {one.number}, among {len(others)}" for one in others})
        self.larvae.setCurrentIndex(self.larvae.findData(larva.specimen.name))
        doubtful, outdated = larva.verdict == fish.DOUBTFUL, editor.out_of_date()
        seen = f"{larva.seen.share:.0%} of it is in the frame." if larva.seen.share < 1 else ""
        lines = [VERDICTS[larva.verdict], larva.doubts if doubtful else seen, outdated]
        if shared := overlap(larva.specimen):
            lines.append(
                f"Other larvae cover {max(shared, 0.01):.0%} of it, which counts for neither."
            )
        if len(others) > 1 and editor.current.draft is not None:
            lines.append("For a table of all its larvae, press Save as study…")
        self.verdict.setText(" ".join(filter(None, lines)))
        self.verdict.setStyleSheet(ERROR_STYLE if doubtful or outdated else "")
        self._again.setVisible(bool(outdated))
