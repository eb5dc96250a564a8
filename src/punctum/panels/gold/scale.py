"""The pixel size: typed either way up, or measured on the scale bar."""

import numpy as np

from punctum.base.errors import InputError
from punctum.base.units import NM_PER_UNIT
from punctum.panels.editing.scale_bar import ScaleBar
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.kit import Panel, choice, line_edit, sentence
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.widgets import Column


class ScaleControls(Column):
    """Shows and sets the pixel size of the image on view."""

    def __init__(self, panel: Panel, editor: GoldEditor) -> None:
        super().__init__()
        self._panel, self._editor = panel, editor
        self.value = line_edit("unknown", "The image's scale. Empty keeps all results in pixels.")
        self.value.editingFinished.connect(panel.guarded(self._on_typed))
        self.unit = choice(["nm/px", "px/nm"], "Nanometres per pixel, or pixels per nanometre.")
        self.unit.setMinimumWidth(92)
        self.unit.activated.connect(panel.guarded(self.apply))
        self.bar = ScaleBar(panel, editor, "200 nm")
        self.field("Pixel size", self.value, self.unit, self.bar.button)
        self.field_width = self.add(sentence())
        panel.listen(editor.changed, self._refresh)
        self._refresh()

    def apply(self) -> None:
        """Take the typed number in the chosen unit."""
        size = None
        if text := self.value.text().strip():
            if not 0 < (number := parse_number(text, "The pixel size")) < np.inf:
                raise InputError(f"The pixel size must be above zero, not {text}.")
            size = 1 / number if self.unit.currentText() == "px/nm" else number
        self._panel.say("")
        self._editor.set_pixel_size(size)

    def _on_typed(self) -> None:
        if self.value.isModified():
            self.value.setModified(False)
            self.apply()

    def _refresh(self) -> None:
        opened = self._editor.opened
        self.setEnabled(opened is not None)
        size = opened.specimen.pixel_size_nm if opened else None
        self.field_width.setVisible(size is not None)
        if opened is None or size is None:
            self.value.clear()
            return
        self.value.setText(f"{1 / size if self.unit.currentText() == 'px/nm' else size:.6g}")
        width_um = opened.specimen.shape[1] * size / NM_PER_UNIT["um"]
        self.field_width.setText(f"The image is {width_um:.4g} µm wide.")
