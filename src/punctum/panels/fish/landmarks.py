"""The landmarks that the user drags or clicks, and the outline that follows them."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from napari.layers import Points
from napari.utils.events import Event
from numpy.typing import ArrayLike, NDArray
from qtpy.QtCore import QObject

from punctum.base.errors import InputError
from punctum.fish.registration import Registration, larva_at
from punctum.panels.fish.scenes import LARVA
from punctum.panels.fish.view import LarvaView
from punctum.panels.kit.layers import FIGURE, InFigure, align, placement
from punctum.panels.kit.widgets import is_mouse_down
from punctum.panels.kit.worker import Debounced
from punctum.study.fish.analysis import DOUBTFUL
from punctum.study.fish.channels import BRIGHTFIELD
from punctum.study.fish.finding import body_image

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
    "metadata": {FIGURE: InFigure(is_optional=True)},
}
OUTLINE_LOOK = {"name": "Outline", "canvas_size_limits": (2, 4)}
DOTS_A_SIDE = 4
# In lengths of the image's longer side.
MARKER_SIZE, LINE_WIDTH = 0.012, 0.002


class LandmarkLayers(QObject):
    """Turns edits of the Landmarks layer, and the flips, into the larva's registration."""

    def __init__(self, editor: LarvaView) -> None:
        super().__init__(editor)
        self._editor = editor
        self._shown: Mapping[str, ArrayLike] = {}
        self._drawn: object = None
        self._showing = self._changing = self.clicking = False
        self._sync_soon = Debounced(self, lambda: editor.safely(self.sync))

    @property
    def layer(self) -> Points:
        """The layer, or None if it is not in the viewer."""
        return self._editor.layers.get("landmarks")

    def set(self, registration: Registration | None, accepted: bool = False) -> None:
        """Make a registration the user's own, or with None go back to the one that was found.

        A doubtful larva stays so until it is ``accepted``: no drag mends a dead or rolled one.
        """
        checked, self.clicking = accepted or self._editor.larva.verdict != DOUBTFUL, False
        # Until it is redrawn, the layer still holds the drag that is taken in.
        self._showing = True
        try:
            self._editor.edit(lambda larva: larva.with_landmarks(registration, checked))
        finally:
            self._showing = False
            self.show()

    def reset(self) -> None:
        """Go back to the automatic registration."""
        if self._editor.specimen.found_landmarks is None:
            raise InputError("This larva has no automatic registration to go back to.")
        self.set(None)

    def accept(self) -> None:
        """Say that the registration is right as it is."""
        self.set(self._present(), accepted=True)

    def flip_head_tail(self) -> None:
        """Swap the snout and the tail."""
        self.set(self._present().flipped_head_tail())

    def flip_belly(self) -> None:
        """Swap the back and the belly."""
        self.set(self._present().flipped_belly())

    def start_dragging(self) -> None:
        """Hand the user napari's tool for moving the landmarks."""
        self._present()
        self._editor.restore_images()
        self._editor.scenes.show(LARVA)
        self.stop_clicking()
        self._use_tool("select")

    def start_clicking(self) -> None:
        """Place the landmarks afresh, by three clicks."""
        self.sync()
        self._editor.restore_images()
        self._editor.scenes.show(LARVA)
        self._draw({}, None)
        self.clicking = True
        self._use_tool("add")
        self._editor.said.emit(CLICKS["snout"])

    def stop_clicking(self) -> None:
        """Give up on the clicks, and show the landmarks as they were."""
        if self.clicking and self.layer is not None:
            self.layer.mode = "select"
            self._editor.said.emit("")
        self.clicking = False
        self.show()

    def show(self) -> None:
        """Show the landmarks and the outline of the larva on view."""
        if (
            self.clicking
            or self._dragging
            or self._editor.opened is None
            or self._editor.scenes.current != LARVA
        ):
            return
        larva, layers = self._editor.larva, (self.layer, self._editor.layers.get("outline"))
        registration, opened = larva.registration, self._editor.current
        wanted = (opened, registration, larva.verdict)
        if wanted == self._drawn and None not in layers and not self._moved():
            for layer in layers:
                align(layer, opened.layer)
        elif registration is not None or self.layer is not None:
            self._draw(registration.landmarks if registration else {}, registration)
            self._drawn = wanted

    def sync(self) -> None:
        """Take in any drag or click that has not been noticed yet."""
        if self._showing:
            return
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
        return self._changing and is_mouse_down()

    def _moved(self) -> bool:
        return not np.array_equal(self.layer.data, _places(self._shown))

    def _present(self) -> Registration:
        self.sync()
        if (registration := self._editor.larva.registration) is None:
            raise InputError("There are no landmarks yet. Press Detect, or Click afresh.")
        return registration

    def _dragged(self, layer: Points) -> Registration:
        registration = self._editor.larva.registration
        if registration is None or len(layer.data) != len(self._shown):
            raise InputError("Landmarks can be moved, but not added or deleted.")
        return registration.with_landmarks(dict(zip(self._shown, layer.data, strict=True)))

    def _take_clicks(self, clicks: NDArray[np.float64]) -> None:
        self._draw(dict(zip(CLICKS, clicks, strict=False)), None)
        if len(clicks) < len(CLICKS):
            self._editor.said.emit(list(CLICKS.values())[len(clicks)])
            return
        try:
            larva = self._editor.specimen
            registration = Registration.from_landmarks(*clicks[:3], image_shape=larva.shape)
            if (image := body_image(larva, self._editor.current.images)) is not None:
                registration = larva_at(image, clicks[:3])
        except InputError:
            self._draw({}, None)
            self._editor.said.emit(CLICKS["snout"])
            raise
        self.set(registration, accepted=True)
        self.layer.mode = "select"
        self._editor.said.emit("If the outline does not fit the larva, drag the landmarks.")
        if self._editor.current.images.keys() - {BRIGHTFIELD} and not self._editor.larva.is_counted:
            self._editor.detect()

    def _use_tool(self, mode: str) -> None:
        viewer = self._editor.viewer
        viewer.dims.ndisplay = 2
        viewer.layers.selection.active = self.layer
        self.layer.visible, self.layer.mode = True, mode

    def _draw(self, landmarks: Mapping[str, ArrayLike], registration: Registration | None) -> None:
        editor, opened = self._editor, self._editor.current
        self.draw_outline(registration)
        self._showing, is_new = True, self.layer is None
        try:
            layer = editor.layers.show(
                "landmarks",
                "points",
                _places(landmarks),
                LOOK | placement(opened.layer),
                features={"landmark": np.array(list(landmarks), object)},
                size=MARKER_SIZE * max(opened.specimen.shape),
            )
            names = ["" if name.startswith("midline") else name for name in landmarks]
            text = {"array": names, "default": ""}
            layer.text = {"string": text, "color": SURE, "size": 9, "anchor": "upper_left"}
            align(layer, opened.layer)
        finally:
            self._showing, self._shown = False, landmarks
        if is_new:
            layer.events.data.connect(self._on_data)
            layer.events.set_data.connect(self._on_redrawn)
            layer.mode = "select"

    def draw_outline(self, registration: Registration | None) -> None:
        """Show a registration's outline, in red if the larva is doubtful."""
        editor, opened = self._editor, self._editor.current
        self._drawn = None
        corners = np.empty((0, 2)) if registration is None else registration.outline
        colour = UNSURE if editor.larva.verdict == DOUBTFUL else SURE
        layer = editor.layers.show(
            "outline",
            "points",
            dotted(corners),
            OUTLINE_LOOK | placement(opened.layer),
            face_color=colour,
            border_color=colour,
            size=LINE_WIDTH * max(opened.specimen.shape),
            metadata={
                FIGURE: InFigure({UNSURE: "Outline (doubtful)"}, is_dotted=True, is_optional=True)
            },
        )
        layer.editable = False
        align(layer, opened.layer)

    def _on_data(self, event: Event) -> None:
        if not self._showing:
            self._changing = event.action == "changing"
            self._sync_soon.request()

    def _on_redrawn(self, _: object) -> None:
        if not self._showing and not self.clicking:
            self._sync_soon.request()


def dotted(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return an outline as dots. Shapes are slow, and a Vectors layer stops napari saving all."""
    dots = np.linspace(corners, np.roll(corners, -1, axis=0), DOTS_A_SIDE, endpoint=False)
    return dots.reshape(-1, 2)


def _places(landmarks: Mapping[str, ArrayLike]) -> NDArray[np.float64]:
    return np.array(list(landmarks.values()), float).reshape(-1, 2)
