"""The larvae that are open, and the layers that follow their landmarks and foci."""

from collections.abc import Callable
from functools import partial

import numpy as np
from napari.layers import Image
from qtpy.QtCore import Signal

from punctum.base.settings import Settings
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.view import Keys
from punctum.panels.fish.dish import DishLayers
from punctum.panels.fish.landmarks import LandmarkLayers
from punctum.panels.fish.objects import ObjectLayers, Tool
from punctum.panels.fish.pooled import PooledLayers
from punctum.panels.fish.scenes import LARVA
from punctum.panels.fish.view import LarvaView
from punctum.panels.kit import Debounced, Runner
from punctum.panels.kit.layers import AID, align, centre_view, placement
from punctum.panels.workspace import Workspace
from punctum.store.workers import Workers
from punctum.study.fish.finding import body_image
from punctum.study.fish.larva import Larva
from punctum.study.fish.outlining import outline_all
from punctum.study.fish.plots.larvae import STRAIGHTENED_WIDTH, Straightened, straightened_picture

TOOL_KEYS: dict[Tool, str] = {
    "add": "A", "remove": "D", "paint": "P", "erase": "E", "split": "S", "join": "J", "kind": "C",
}  # fmt: skip


class FishEditor(LarvaView):
    """``straightened`` is the picture of the present fit, or None while that is made."""

    drawn = Signal()
    """The picture of the fit is up to date."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.straightened: Straightened | None = None
        self.objects_layer = ObjectLayers(self)
        self.landmarks = LandmarkLayers(self)
        self.dish = DishLayers(self)
        self._shown_before = ("", "")
        self._steps_allowed = 0
        self.pooled = PooledLayers(self)
        self._frame_soon = Debounced(self, self._frame)
        self._painter, self._outliner = Runner(self), Runner(self)
        for runner in (self._painter, self._outliner):
            runner.failed.connect(self.failed)
        self._start_binding_keys()
        self.changed.connect(self._forget_picture)

    def sync(self) -> None:
        """Take in edits of the objects and the landmarks."""
        self.safely(self.objects_layer.sync)
        self.safely(self.landmarks.sync)

    def show(self, opened: OpenImage[Larva] | None) -> None:
        """Put a larva on view, in the place of any pooled groups."""
        self.sync()
        if self.landmarks.clicking:
            self.landmarks.stop_clicking()
        self.dish.stop_adding()
        if (
            opened is not self.opened
            or (opened and opened.specimen.number)
            or self.scenes.current != LARVA
        ):
            self._frame_soon.request()
        if opened is not self.opened:
            self._steps_allowed = 0
        self.scenes.show(LARVA)
        self._forget_picture()
        self.objects_layer.forget_review()
        super().show(opened)
        self.users_layers = {o: x for o, x in self.users_layers.items() if o in self.open_images}

    def undo(self) -> None:
        """Give up on clicking the landmarks, or else take back the last hand work."""
        self.sync()
        if self.landmarks.clicking:
            self.landmarks.stop_clicking()
        else:
            super().undo()

    def set_settings(self, settings: Settings) -> None:
        """Change the settings, and bring the objects of a saved study's other larvae into line."""
        super().set_settings(settings)
        if (opened := self.opened) is not None and opened.draft is None:
            work = partial(outline_all, opened.study, workers=Workers(cores=1))
            self._outliner.start(work, lambda _: self.workspace.follow())

    def detect(
        self, runner: Runner | None = None, then: Callable[[], object] = lambda: None
    ) -> None:
        """Find the larva on view and its foci. If no channel shows a body, the user places it."""
        opened = self.current

        def go_on() -> None:
            if opened is self.opened and self.specimen.placed is None:
                self.landmarks.start_clicking()
            then()

        super().detect(runner, go_on)

    def redraw(self) -> None:
        """Show the landmarks and the foci now, and the straightened larva when it is ready."""
        if self.opened is None:
            return
        larva, images = self.larva, self.opened.images
        if self.scenes.current == LARVA and self._show_layers():
            return
        image, registration = body_image(larva.specimen, images), larva.registration
        if image is None or registration is None:
            self.drawn.emit()
        elif self.straightened is None:
            points = larva.points
            self._painter.start(
                lambda _: straightened_picture(image, registration, points), self._on_painted
            )

    def _show_layers(self) -> bool:
        """Update the layers, and say whether some are left for the window's next turn.

        A new layer takes a while, and so does each layer's change to another larva.
        """
        before, steps = (
            set(self.layers.keys()),
            [self.landmarks.show, self.dish.show, self._show_straightened],
        )
        if self.larva.registration is not None and "outline" not in before:
            steps.insert(0, partial(self.landmarks.draw_outline, self.larva.registration))
        if self.larva.registration is not None or "points" in before:
            steps[:0] = [self.objects_layer.show, self.objects_layer.show_rings]
        self._steps_allowed += 1
        for step in steps[: self._steps_allowed]:
            step()
            if new := set(self.layers.keys()) - before:
                self.raise_layers()
                self.redraw_soon.request()
                if "straightened" in new:
                    self._frame_soon.request()
                return True
        if are_left := self._steps_allowed < len(steps):
            self.redraw_soon.request()
        return are_left

    def _frame(self) -> None:
        """Fit the view, and hand the user the objects unless they are at work on another layer."""
        self.scenes.frame()
        if self.opened is not None and self.scenes.current == LARVA:
            self._zoom_in_on_a_neighbour()
        selection, foci = self.viewer.layers.selection, self.objects_layer.layer
        idle = selection.active is None or not selection.active.visible
        if foci is not None and foci.visible and (idle or isinstance(selection.active, Image)):
            selection.active = foci

    def _zoom_in_on_a_neighbour(self) -> None:
        """A dish is first shown whole, and its other larvae close up."""
        larva, fit, before = self.specimen, self.larva.registration, self._shown_before
        self._shown_before = larva.image_name, larva.id
        if fit and before[0] == larva.image_name and before[1] != larva.id:
            centre_view(
                self.viewer, self.current.layer, fit.landmarks["midline 2"], 1.5 * fit.length
            )

    def _keys(self, key: str) -> Keys:
        objects = self.objects_layer
        keys = super()._keys(key) | {k: partial(objects.use, tool) for tool, k in TOOL_KEYS.items()}
        return keys | {
            **({"Escape": self.dish.stop_adding} if key == "new larva" else {}),
            "N": objects.next_doubtful,
            "Y": partial(objects.decide, True),
            "X": partial(objects.decide, False),
        }

    def _on_scene_changed(self) -> None:
        super()._on_scene_changed()
        self.pooled.follow_soon.request()

    def _forget_picture(self) -> None:
        self.straightened = None
        self._painter.cancel()

    def _on_painted(self, picture: Straightened) -> None:
        self.straightened = picture
        if self.scenes.current == LARVA:
            self._show_straightened()
        self.drawn.emit()

    def _show_straightened(self) -> None:
        """Lay the picture below the image. Until it is made, the last one of this larva stays."""
        opened, layer = self.current, self.layers.get("straightened")
        if layer is None and self.larva.registration is None:
            return
        picture = self.straightened.painted if self.straightened else None
        name = opened.specimen.id
        if picture is None:
            if layer is not None and layer.metadata["larva"] == name:
                picture = layer.data
            else:
                height, width = self.larva.template.shape
                rows = round(height * STRAIGHTENED_WIDTH / width)
                picture = np.zeros((rows, STRAIGHTENED_WIDTH, 3), np.uint8)
        height, width = opened.specimen.shape
        step = width / STRAIGHTENED_WIDTH
        place = (opened.layer, step, (height + 4 * step, step / 2 - 0.5))
        look = {"name": "Straightened on the template", "rgb": True, "interpolation2d": "linear"}
        if layer is None or picture is not layer.data:
            about = {"larva": name, **AID}  # It is not to the image's scale.
            layer = self.layers.show(
                "straightened", "image", picture, look | placement(*place), metadata=about
            )
        align(layer, *place)
