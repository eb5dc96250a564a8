"""The pixel size: typed either way up, or measured on the scale bar."""

import numpy as np
from napari.utils.events import Event

from punctum.base.errors import InputError
from punctum.base.units import NM_PER_UNIT, parse_lengths
from punctum.panels.gold.editor import GoldEditor
from punctum.panels.kit import Debounced, Panel, choice, dialogs, line_edit, sentence
from punctum.panels.kit.form import parse_number
from punctum.panels.kit.layers import align, placement
from punctum.panels.kit.widgets import Column

BAR = "scale bar"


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
        measure = panel.button(
            "Scale bar", "Then drag a line along the image's scale bar.", self.measure_bar
        )
        self.field("Pixel size", self.value, self.unit, measure)
        self.field_width = self.add(sentence())
        self._bar_drawn = Debounced(self, panel.guarded(self._on_bar_drawn))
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

    def measure_bar(self) -> None:
        """Let the user draw a line on the scale bar."""
        image, layers = self._editor.current.layer, self._editor.layers
        look = {"name": "Scale bar line", "ndim": 2, "edge_color": "red"} | placement(image)
        layer = layers.show(BAR, "shapes", [], look)
        align(layer, image)
        layer.visible, layer.current_edge_width = True, max(self._editor.specimen.shape) / 600
        layer.events.data.connect(self._on_bar_data)
        self._panel.viewer.layers.selection.active, layer.mode = layer, "add_line"
        self._panel.say("Drag a line from one end of the scale bar to the other.")

    def _on_bar_data(self, event: Event) -> None:
        if event.action == "added":
            self._bar_drawn.request()

    def _on_bar_drawn(self) -> None:
        layer = self._editor.layers.get(BAR)
        if layer is None or not len(layer.data):
            return
        pixels = float(np.linalg.norm(layer.data[-1][-1] - layer.data[-1][0]))
        if pixels < 1:
            raise InputError("That line has no length. Drag along the scale bar.")
        layer.mode, layer.visible = "pan_zoom", False
        question = f"The line is {pixels:.1f} px long. What does the scale bar say?"
        self._panel.say("")
        if text := dialogs.ask_text(self, question, "200 nm"):
            length = parse_lengths(text)[0]
            if length.unit == "px":
                raise InputError("Give the scale bar's length in nm or µm.")
            size = length.value * NM_PER_UNIT[length.unit] / pixels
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
