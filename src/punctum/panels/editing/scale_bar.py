"""Measuring the pixel size on an image's scale bar."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari.utils.events import Event
from qtpy.QtCore import QObject

from punctum.base.errors import InputError
from punctum.base.units import NM_PER_UNIT, parse_lengths
from punctum.panels.editing.view import ImageView
from punctum.panels.kit import Debounced, Panel, dialogs
from punctum.panels.kit.layers import AID, align, placement

BAR = "scale bar"


class ScaleBar(QObject):
    """A button, and the line that the user then draws. ``example`` is a usual bar's length.

    ``with_image`` puts the image on view, where it may not be yet, and then calls its argument.
    """

    def __init__(
        self,
        panel: Panel,
        editor: ImageView[Any],
        example: str,
        with_image: Callable[[Callable[[], object]], object] = lambda then: then(),
    ) -> None:
        super().__init__(panel)
        self._panel, self._editor, self._example = panel, editor, example
        tooltip = "Then drag a line along the image's scale bar."
        self.button = panel.button("Scale bar", tooltip, lambda: with_image(self.measure))
        self._bar_drawn = Debounced(self, panel.guarded(self._on_bar_drawn))

    def measure(self) -> None:
        """Let the user draw a line on the scale bar."""
        image, layers = self._editor.current.layer, self._editor.layers
        look = {"name": "Scale bar line", "ndim": 2, "edge_color": "red"} | placement(image)
        layer = layers.show(BAR, "shapes", [], look, metadata=AID)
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
        if text := dialogs.ask_text(self._panel, question, self._example):
            length = parse_lengths(text)[0]
            if length.unit == "px":
                raise InputError("Give the scale bar's length in nm or µm.")
            size = length.value * NM_PER_UNIT[length.unit] / pixels
            self._editor.set_pixel_size(size)
