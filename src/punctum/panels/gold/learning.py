"""Learning from corrections: what it would change, and applying or undoing that."""

from collections.abc import Callable
from functools import partial

from punctum.base.progress import Progress
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.kit import Panel, dialogs, sentence
from punctum.panels.kit.layers import align
from punctum.panels.kit.widgets import Column
from punctum.spatial.points import as_yx
from punctum.store.study import Study
from punctum.study.gold import learning
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.standard import lesson_in_force
from punctum.study.opening import open_study

COLOURS = {"gained": "#7dff5c", "lost": "#ff4040", "reclassified": "#ffd23d"}
LEGEND = "In the image, squares mark them: green is gained, red lost and yellow reclassified."
LAYER = "learning"


class LearningControls(Column):
    """A preview waits, and is drawn on whichever of the study's images is on view."""

    def __init__(self, panel: Panel, editor: GoldEditor) -> None:
        super().__init__()
        self._panel, self._editor, self._runner = panel, editor, panel.add_runner()
        self._waiting: tuple[Study[Micrograph], learning.Preview] | None = None
        self._undo = panel.button("Undo learning", "Take back the latest lesson.", self.undo)
        self.row(
            panel.button(
                "Learn from my corrections",
                "See how the images that are not reviewed would change if they were scored as "
                "you accepted, rejected, added and reclassified.",
                self.learn,
            ),
            panel.button("Load…", "Use what another study has learnt.", self.load),
            self._undo,
        )
        self.preview = self.add(sentence())
        self._choice = self.row(
            panel.button("Apply", "Make these changes. Your corrections stay.", self.apply),
            panel.button("Discard", "Leave everything as it is.", self.discard),
        )
        panel.listen(editor.changed, self._show)
        self._show()

    def learn(self) -> None:
        """Show what the corrections of the study on view would change."""
        self._propose(learning.learn)

    def load(self) -> None:
        """Show what another study's lesson would change."""
        if folder := dialogs.choose_folder(self, "The study that has learnt"):
            other = open_study(folder)
            self._propose(lambda study, progress: learning.borrow(study, other, progress))

    def apply(self) -> None:
        """Make the changes that are on show."""
        if self._waiting is None:
            return
        study, preview = self._waiting
        self.discard()
        self._change(partial(learning.apply_lesson, study, preview), "Learnt.")

    def discard(self) -> None:
        """Drop the preview."""
        self._waiting = None
        self._show()

    def undo(self) -> None:
        """Take back the latest lesson."""
        self.discard()
        self._change(partial(learning.undo_lesson, self._editor.current.study), "Undid a lesson.")

    def _propose(self, work: Callable[[Study[Micrograph], Progress], learning.Preview]) -> None:
        self._editor.finish_drawing()
        study = self._editor.current.study

        def show(preview: learning.Preview) -> None:
            self._waiting = study, preview
            self._show()
            self._panel.reveal(self._choice)

        self._runner.start(partial(work, study), show)

    def _change(self, change: Callable[[], object], message: str) -> None:
        def done(_: object) -> None:
            self._editor.take_in_changes()
            self._show()
            self._panel.say(message)

        self._editor.finish_drawing()
        self._runner.start(lambda _: change(), done)

    def _show(self) -> None:
        opened, layers = self._editor.opened, self._editor.layers
        self._undo.setEnabled(bool(opened and lesson_in_force(opened.study.settings)))
        if self._waiting and not (opened and opened.study is self._waiting[0]):
            self._waiting = None
        self.preview.setVisible(self._waiting is not None)
        self._choice.setVisible(self._waiting is not None)
        if opened is None or self._waiting is None:
            layers.remove(LAYER)
            return
        preview = self._waiting[1]
        here = preview.changes[preview.changes["image"] == opened.specimen.name]
        text = preview.sentence(self._editor.blind)
        self.preview.setText(f"{text} {LEGEND}" if len(here) else text)
        layers.remove(LAYER)
        if len(here):
            look = {
                "symbol": "square",
                "size": 6 * self._editor.radius(),
                "face_color": "transparent",
                "border_color": here["change"].map(COLOURS).tolist(),
            }
            active = self._panel.viewer.layers.selection.active
            layer = layers.show(LAYER, "points", as_yx(here), look, name="Would change")
            layer.editable = False
            align(layer, opened.layer)
            if active is not None:
                layers.activate(active)
