"""The landmarks that the user drags or clicks, and the outline that follows them."""

from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from qtpy.QtCore import QObject, Qt, Signal
from qtpy.QtWidgets import QApplication

from punctum.base.errors import InputError
from punctum.fish.registration import Registration
from punctum.fish.settings import BY_HAND
from punctum.panels.editing.document import Document
from punctum.panels.fish.scenes import LARVA
from punctum.panels.kit.layers import align, placement
from punctum.panels.kit.worker import Debounced
from punctum.study.fish import larva as fish

if TYPE_CHECKING:
    from punctum.panels.fish.bench import FishBench

CLICKS = {
    "snout": "Click the front of the head.",
    "tail": "Click the tip of the tail, without the fin.",
    "belly": "Click the belly, at the yolk.",
}
SURE, UNSURE = "#ffc400", "#ff4d4d"
LOOK = {
    "name": "Landmarks",
    "face_color": SURE,
    "border_color": SURE,
    "canvas_size_limits": (7, 10),
}
OUTLINE_LOOK = {"name": "Outline", "canvas_size_limits": (2, 4)}
DOTS_A_SIDE = 4
# In lengths of the image's longer side.
MARKER_SIZE, LINE_WIDTH = 0.012, 0.002


class Landmarks(QObject):
    """Turns edits of the Landmarks layer, and the flips, into the larva's registration."""

    said = Signal(str)

    def __init__(self, bench: "FishBench") -> None:
        super().__init__(bench)
        self._bench = bench
        self._shown: dict[str, Any] = {}
        self._drawn: object = None
        self._past: dict[Document, list[Registration | None]] = defaultdict(list)
        self._showing = self._changing = self.clicking = False
        self._sync_soon = Debounced(self, lambda: bench.safely(self.sync))

    @property
    def layer(self) -> Any:
        """The layer, or None if it is not in the viewer."""
        return self._bench.layers.get("landmarks")

    def set(self, registration: Registration) -> None:
        """Make a registration the user's own. Whoever does so has looked at it."""
        document = self._bench.corrector.document
        record = document.specimen.details.get(BY_HAND)
        self._past[document].append(record and Registration.from_dict(record))
        self._store(registration)

    def undo(self) -> None:
        """Take back the last change of the landmarks, or give up on clicking them."""
        self.sync()
        document = self._bench.corrector.document
        if self.clicking:
            self.stop_clicking()
        elif self._past[document]:
            self._store(self._past[document].pop())
        else:
            raise InputError("There is no change of the landmarks to undo.")

    def reset(self) -> None:
        """Go back to the automatic registration."""
        document = self._bench.corrector.document
        if not document.specimen.details.get(fish.AUTOMATIC):
            raise InputError("This larva has no automatic registration to go back to.")
        self.accept()
        self._store(None)

    def accept(self) -> None:
        """Say that the registration is right as it is."""
        self.set(self._present())

    def flip_head_tail(self) -> None:
        """Swap the snout and the tail."""
        self.set(self._present().flipped_head_tail())

    def flip_belly(self) -> None:
        """Swap the back and the belly."""
        self.set(self._present().flipped_belly())

    def start_dragging(self) -> None:
        """Hand the user napari's tool for moving the landmarks."""
        self._present()
        self._bench.restore_images()
        self._bench.scenes.show(LARVA)
        self.stop_clicking()
        self._use_tool("select")

    def start_clicking(self) -> None:
        """Place the landmarks afresh, by three clicks."""
        self.sync()
        self._bench.restore_images()
        self._bench.scenes.show(LARVA)
        self._draw({}, None)
        self.clicking = True
        self._use_tool("add")
        self.said.emit(CLICKS["snout"])

    def stop_clicking(self) -> None:
        """Give up on the clicks, and show the landmarks as they were."""
        if self.clicking and self.layer is not None:
            self.layer.mode = "select"
            self.said.emit("")
        self.clicking = False
        self.show()

    def show(self) -> None:
        """Show the landmarks and the outline of the larva on view."""
        if self.clicking or self._dragging or self._bench.scenes.current != LARVA:
            return
        larva, layers = self._bench.larva, (self.layer, self._bench.layers.get("outline"))
        registration, document = larva.registration, self._bench.corrector.document
        wanted = (document, registration, larva.verdict)
        if wanted == self._drawn and None not in layers and not self._moved():
            for layer in layers:
                align(layer, document.layer)
        elif registration is not None or self.layer is not None:
            self._draw(registration.landmarks if registration else {}, registration)
            self._drawn = wanted

    def sync(self) -> None:
        """Take in any drag or click that has not been noticed yet."""
        if (layer := self.layer) is None:
            self.clicking = False
        elif self.clicking:
            self._take_clicks(np.array(layer.data, float))
        elif self._dragging:
            with suppress(InputError):
                self.draw_outline(self._dragged(layer))
        elif self._moved():
            try:
                self.set(self._dragged(layer))
            finally:
                self.show()

    @property
    def _dragging(self) -> bool:
        return self._changing and QApplication.mouseButtons() != Qt.MouseButton.NoButton

    def _moved(self) -> bool:
        return not np.array_equal(self.layer.data, _places(self._shown))

    def _present(self) -> Registration:
        self.sync()
        if (registration := self._bench.larva.registration) is None:
            raise InputError("There are no landmarks yet. Press Detect, or Click afresh.")
        return registration

    def _dragged(self, layer: Any) -> Registration:
        registration = self._bench.larva.registration
        if registration is None or len(layer.data) != len(self._shown):
            raise InputError("Landmarks can be moved, but not added or deleted.")
        return registration.with_landmarks(dict(zip(self._shown, layer.data, strict=True)))

    def _store(self, registration: Registration | None) -> None:
        bench, document = self._bench, self._bench.corrector.document
        self.clicking = False
        bench.update(document, details=fish.set_by_hand(document.specimen.details, registration))
        self.show()

    def _take_clicks(self, clicks: Any) -> None:
        self._draw(dict(zip(CLICKS, clicks, strict=False)), None)
        if len(clicks) < len(CLICKS):
            self.said.emit(list(CLICKS.values())[len(clicks)])
            return
        try:
            shape = self._bench.corrector.document.specimen.shape
            registration = Registration.from_landmarks(*clicks[:3], image_shape=shape)
        except InputError:
            self._draw({}, None)
            self.said.emit(CLICKS["snout"])
            raise
        self.set(registration)
        self.layer.mode = "select"
        self.said.emit("Drag the landmarks until the outline fits the larva.")
        larva = self._bench.larva
        if larva.has_fluorescence and not larva.is_counted:
            self._bench.detect()

    def _use_tool(self, mode: str) -> None:
        viewer = self._bench.viewer
        viewer.dims.ndisplay = 2
        viewer.layers.selection.active = self.layer
        self.layer.visible, self.layer.mode = True, mode

    def _draw(self, landmarks: dict[str, Any], registration: Registration | None) -> None:
        bench, document = self._bench, self._bench.corrector.document
        self.draw_outline(registration)
        self._showing, is_new = True, self.layer is None
        try:
            layer = bench.layers.show(
                "landmarks",
                "points",
                _places(landmarks),
                LOOK | placement(document.layer),
                features={"landmark": np.array(list(landmarks), object)},
                size=MARKER_SIZE * max(document.specimen.shape),
            )
            names = ["" if name.startswith("midline") else name for name in landmarks]
            text = {"array": names, "default": ""}
            layer.text = {"string": text, "color": SURE, "size": 9, "anchor": "upper_left"}
            align(layer, document.layer)
        finally:
            self._showing, self._shown = False, landmarks
        if is_new:
            layer.events.data.connect(self._on_data)
            layer.events.set_data.connect(self._on_redrawn)
            layer.bind_key("Control-Z", lambda _: bench.safely(self.undo), overwrite=True)
            layer.mode = "select"

    def draw_outline(self, registration: Registration | None) -> None:
        """Show a registration's outline, in red if the larva is doubtful."""
        bench, document = self._bench, self._bench.corrector.document
        self._drawn = None
        corners = np.empty((0, 2)) if registration is None else registration.outline
        colour = UNSURE if bench.larva.verdict == fish.DOUBTFUL else SURE
        # Dots, since shapes are slow to draw and one Vectors layer stops napari saving all layers.
        dots = np.linspace(corners, np.roll(corners, -1, axis=0), DOTS_A_SIDE, endpoint=False)
        layer = bench.layers.show(
            "outline",
            "points",
            dots.reshape(-1, 2),
            OUTLINE_LOOK | placement(document.layer),
            face_color=colour,
            border_color=colour,
            size=LINE_WIDTH * max(document.specimen.shape),
        )
        layer.editable = False
        align(layer, document.layer)

    def _on_data(self, event: Any) -> None:
        if not self._showing:
            self._changing = event.action == "changing"
            self._sync_soon.request()

    def _on_redrawn(self, _: object) -> None:
        if not self._showing and not self.clicking:
            self._sync_soon.request()


def _places(landmarks: dict[str, Any]) -> Any:
    return np.array(list(landmarks.values()), float).reshape(-1, 2)
