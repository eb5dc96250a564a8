"""The controls for checking a larva's registration, in the Fish and Study panels."""

from punctum.panels.fish.editor import FishEditor
from punctum.panels.kit import Panel, sentence
from punctum.panels.kit.frame import ERROR_STYLE
from punctum.panels.kit.widgets import Column
from punctum.study.fish import analysis as fish

VERDICTS = {
    fish.NO_LANDMARKS: "No landmarks yet.",
    fish.FINE: "The larva was found. Compare it with the template below the image.",
    fish.CHECKED: "You have checked these landmarks.",
    fish.DOUBTFUL: "Doubtful, so not pooled until you correct it or press Looks right.",
}


class LarvaControls(Column):
    """The verdict on the larva on view, and the buttons that answer it."""

    def __init__(self, panel: Panel, editor: FishEditor) -> None:
        super().__init__()
        self._editor, marks, button = editor, editor.landmarks, panel.button
        detector, pooler = panel.add_runner(), panel.add_runner()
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
            ),
        ]
        self._pool = button(
            "Show pooled",
            "Lay each group's foci and heatmap on the template. Click a focus to open its larva.",
            lambda: editor.pooled.show(pooler),
        )
        self.add(self._pool)
        panel.listen(editor.workspace.changed, self._refresh)
        panel.guarded(self._refresh)()

    def _refresh(self) -> None:
        editor = self._editor
        for widget in self._rows:
            widget.setEnabled(editor.opened is not None)
        self._pool.setEnabled(editor.pooled.study is not None)
        self.verdict.setVisible(editor.opened is not None)
        self._again.hide()
        if editor.opened is None:
            return
        larva = editor.larva
        doubtful, outdated = larva.verdict == fish.DOUBTFUL, editor.out_of_date()
        seen = f"{larva.seen.share:.0%} of it is in the frame." if larva.seen.share < 1 else ""
        lines = [VERDICTS[larva.verdict], larva.doubts if doubtful else seen, outdated]
        self.verdict.setText(" ".join(filter(None, lines)))
        self.verdict.setStyleSheet(ERROR_STYLE if doubtful or outdated else "")
        self._again.setVisible(bool(outdated))
