"""Offering again the unsaved work of a window that crashed."""

from collections.abc import Callable
from typing import Any

from punctum.panels.editing.editor import Editor
from punctum.panels.kit import Debounced, Panel, dialogs, open_panel, sentence
from punctum.panels.kit.widgets import Column
from punctum.panels.workspace import workspace_of
from punctum.study.registry import TITLES

OFFER_STYLE = "background: #7a5c00; color: white; padding: 4px; border-radius: 3px"


class Recovery(Column):
    """Shown for as long as there is such work. ``editor_of`` gives a kind's editor, or None."""

    def __init__(self, panel: Panel, editor_of: Callable[[str], Editor[Any] | None]) -> None:
        super().__init__()
        self._panel, self._editor_of = panel, editor_of
        self._workspace = workspace_of(panel.viewer)
        self._about = self.add(sentence())
        self._about.setStyleSheet(OFFER_STYLE)
        self.row(
            panel.button("Restore", "Open that work again, as you left it.", self.restore),
            panel.button("Discard…", "Delete that work.", self._on_discard_clicked),
        )
        self.hide()
        panel.listen(self._workspace.changed, self._refresh)
        Debounced(self, panel.guarded(self._refresh)).request()

    def restore(self) -> None:
        """Open the first piece of work that is on offer."""
        left_behind = self._workspace.left_behind
        if offered := self._offered():
            draft, study = left_behind[offered[0]]
            editor = self._editor_of(study.kind)
            assert editor is not None

            def on_view() -> None:
                left_behind.remove((draft, study))
                self._workspace.changed.emit()
                self._panel.viewer.reset_view()
                open_panel(self._panel.viewer, TITLES[study.kind]).say(
                    "Restored. Press Save as study… to keep it."
                )

            editor.open_from(study, study.specimens[0].name, on_view, draft)

    def _offered(self) -> list[int]:
        studies = (study for _, study in self._workspace.left_behind)
        return [place for place, study in enumerate(studies) if self._editor_of(study.kind)]

    def _refresh(self) -> None:
        self.setVisible(bool(offered := self._offered()))
        if offered:
            name = self._workspace.left_behind[offered[0]][1].specimens[0].name
            more = f" ({len(offered) - 1} more to come)" if len(offered) > 1 else ""
            self._about.setText(f"Punctum ended before your work on {name} was saved{more}.")

    def _on_discard_clicked(self) -> None:
        if (offered := self._offered()) and dialogs.confirm(self, "Delete that work for good?"):
            self._workspace.left_behind.pop(offered[0])[0].discard()
            self._workspace.changed.emit()
