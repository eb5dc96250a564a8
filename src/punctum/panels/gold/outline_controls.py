"""The controls for outlines, which the Gold particles panel and the Study panel share."""

from punctum.gold.labels import items_of
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.kit import Panel, checkbox, dialogs
from punctum.panels.kit.widgets import Column, line_edit
from punctum.store.specimen import REGION
from punctum.study.gold.outlines import compartment_names
from punctum.study.gold.selections import write_selections


class OutlineControls(Column):
    """Names the compartments, and hands the user the tools to outline them."""

    def __init__(self, panel: Panel, editor: GoldEditor) -> None:
        super().__init__()
        self._panel, self._editor, outliner = panel, editor, editor.outliner
        self._study = None if editor.opened is None else editor.opened.study
        self.names = line_edit(
            "such as synapse, background",
            "The compartments to outline in each image, in turn. The density in 'background' is "
            "subtracted from the others'. Leave it empty for one plain region.",
        )
        self.freehand = checkbox("Freehand", "Drag around an outline, rather than click corners.")
        self.field("Compartments", self.names, self.freehand)
        self.row(
            panel.button(
                "Draw region",
                "Outline the next compartment: click its corners, and double-click to finish "
                "(key O). The smaller of two outlines owns their overlap.",
                outliner.start,
            ),
            panel.button(
                "Edit region",
                "Then click an outline, and drag its corners or press Delete.",
                outliner.edit,
            ),
            panel.button("Rename…", "Give the selected outline another name.", self._on_rename),
            panel.button(
                "To ImageJ…",
                "Save this image's points and outlines as an ROI set.",
                self._on_export,
            ),
        )
        self.names.textChanged.connect(self._on_names_changed)
        self.freehand.toggled.connect(self._on_freehand_toggled)
        panel.listen(editor.changed, self._refresh)
        self._suggest_names()
        self._refresh()

    def _refresh(self) -> None:
        opened, outliner = self._editor.opened, self._editor.outliner
        if opened is not None and opened.study is not self._study:
            self._study = opened.study
            self._suggest_names()
        if items_of(self.names.text()) != outliner.wanted:
            self.names.setText(", ".join(outliner.wanted))
        self.freehand.setChecked(outliner.freehand)

    def _suggest_names(self) -> None:
        """Take up where the outlining of a study was left."""
        specimens = self._study.specimens if self._study else ()
        used = dict.fromkeys(name for each in specimens for name in compartment_names(each))
        if names := [name for name in used if name != REGION]:
            self._editor.outliner.wanted = names

    def _on_names_changed(self, text: str) -> None:
        self._editor.outliner.wanted = items_of(text)

    def _on_freehand_toggled(self, checked: bool) -> None:
        self._editor.safely(lambda: self._editor.outliner.set_freehand(checked))

    def _on_rename(self) -> None:
        outliner = self._editor.outliner
        selected = outliner.selected()
        name = dialogs.ask_text(self, "The outline's compartment:", "".join(outliner.wanted[:1]))
        if name and name.strip():
            outliner.rename(selected, name.strip())

    def _on_export(self) -> None:
        self._editor.finish_drawing()
        specimen, settings = self._editor.specimen, self._editor.settings
        if path := dialogs.save_file(self, "Save an ROI set", "RoiSet.zip", (".zip",)):
            write_selections(path, specimen, settings)
            self._panel.say(f"Saved {path.name}, for ImageJ's ROI Manager.")
