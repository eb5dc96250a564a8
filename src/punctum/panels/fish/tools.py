"""The buttons that correct a larva's objects, in the Fish and Study panels."""

from functools import partial

from qtpy.QtWidgets import QPushButton

from punctum.panels.editing.controls import SaveButton
from punctum.panels.fish.editor import TOOL_KEYS, FishEditor
from punctum.panels.fish.objects import HINTS, Tool
from punctum.panels.kit import Panel
from punctum.panels.kit.keys import shown
from punctum.panels.kit.widgets import Column

NAMES: dict[Tool, str] = {
    "add": "Add",
    "remove": "Remove",
    "paint": "Paint",
    "erase": "Erase",
    "split": "Split",
    "join": "Join",
    "kind": "Mass ↔ focus",
}


class ObjectTools(Column):
    """The tool in hand stays pressed. Pressing it again puts it down."""

    def __init__(self, panel: Panel, editor: FishEditor) -> None:
        super().__init__()
        self._editor, objects, button = editor, editor.objects_layer, panel.button
        self._tools: dict[Tool, QPushButton] = {}
        for tool, name in NAMES.items():
            tooltip = f"{HINTS[tool]} (Key {TOOL_KEYS[tool]}.)"
            self._tools[tool] = button(name, tooltip, partial(self._on_pressed, tool))
            self._tools[tool].setCheckable(True)
        *brushes, kind = self._tools.values()
        self.row(*brushes)
        self.row(
            kind,
            button(
                "Undo",
                f"Take back the last edit of objects or landmarks ({shown('Ctrl+Z')}).",
                editor.undo,
            ),
            button("Redo", f"Make the undone edit again ({shown('Ctrl+Shift+Z')}).", editor.redo),
        )
        self.row(
            button(
                "Next doubtful",
                "Go to the least certain faint cell or near miss (key N).",
                objects.next_doubtful,
            ),
            button("Accept", "Count the ringed spot (key Y).", partial(objects.decide, True)),
            button("Reject", "It is not a cell (key X).", partial(objects.decide, False)),
        )
        self.add(SaveButton(panel, editor)).refresh()
        panel.listen(editor.changed, self._refresh)
        panel.listen(objects.tool_changed, self._refresh)
        panel.relay(editor.said, panel.say)
        panel.relay(editor.failed, panel.fail)
        self._refresh()

    def _on_pressed(self, tool: Tool) -> None:
        objects = self._editor.objects_layer
        try:
            objects.use(None if objects.is_in_hand(tool) else tool)
        finally:
            self._refresh()

    def _refresh(self) -> None:
        self.setEnabled(self._editor.opened is not None)
        for tool, button in self._tools.items():
            button.setChecked(self._editor.objects_layer.is_in_hand(tool))
