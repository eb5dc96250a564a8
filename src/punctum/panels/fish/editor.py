"""The larvae that are open, and the layers that follow their landmarks and foci."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from napari.layers import Image
from numpy.typing import NDArray
from qtpy.QtCore import Signal

from punctum.panels.editing.editor import OpenImage
from punctum.panels.fish.landmarks import LandmarkLayers
from punctum.panels.fish.pooled import PooledLayers
from punctum.panels.fish.scenes import LARVA
from punctum.panels.fish.view import LarvaView
from punctum.panels.kit import Debounced, Runner
from punctum.panels.kit.layers import align, placement
from punctum.panels.workspace import Workspace
from punctum.spatial import corrections
from punctum.study.fish.analysis import FOCUS, MASS, is_mass
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE
from punctum.study.fish.larva import Larva
from punctum.study.fish.plots.larvae import STRAIGHTENED_WIDTH, straightened_picture

MEASURES = ["area", "intensity"]


class FishEditor(LarvaView):
    """``straightened`` is the picture of the present fit, or None while that is made."""

    drawn = Signal()
    """The picture of the fit is up to date."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.straightened: NDArray[np.uint8] | None = None
        self.landmarks = LandmarkLayers(self)
        self.pooled = PooledLayers(self)
        self._frame_soon = Debounced(self, self._frame)
        self._painter = Runner(self)
        self._painter.failed.connect(self.failed)
        self.changed.connect(self._forget_picture)

    def sync(self) -> None:
        """Take in edits of the foci and the landmarks."""
        super().sync()
        self.safely(self.landmarks.sync)

    def show(self, opened: OpenImage[Larva] | None) -> None:
        """Put a larva on view, in the place of any pooled groups."""
        self.sync()
        if self.landmarks.clicking:
            self.landmarks.stop_clicking()
        if opened is not self.opened or self.scenes.current != LARVA:
            self._frame_soon.request()
        self.scenes.show(LARVA)
        self._forget_picture()
        super().show(opened)
        self.users_layers = {o: x for o, x in self.users_layers.items() if o in self.open_images}

    def undo(self) -> None:
        """Give up on clicking the landmarks, or else take back the last hand work."""
        self.sync()
        if self.landmarks.clicking:
            self.landmarks.stop_clicking()
        else:
            super().undo()

    def edit_points(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        """Change the foci. A mass whose marker is only nudged keeps its size and intensity."""
        super().edit_points(lambda table: _keeping_mass(table, change(table)))

    def detect(
        self, runner: Runner | None = None, then: Callable[[], object] = lambda: None
    ) -> None:
        """Find the larva on view and its foci. With no brightfield, the user places it first."""
        self.sync()
        images = self.current.images
        if images and BRIGHTFIELD not in images and self.larva.registration is None:
            self.landmarks.start_clicking()
        else:
            super().detect(runner, then)

    def toggle_mass(self) -> None:
        """Turn the mass into a focus, or a focus of the injection region into the mass."""
        selected = list(self.corrector.points.selected_ids())
        ids = self.larva.mass_to_toggle(selected)
        kinds = np.where(np.isin(ids, self.larva.mass["id"]), FOCUS, MASS)
        self.edit_points(lambda t: corrections.confirm(t, ids, {"kind": kinds}))

    def redraw(self) -> None:
        """Show the landmarks and the foci now, and the straightened larva when it is ready."""
        if self.opened is None:
            return
        larva, images = self.larva, self.opened.images
        if self.scenes.current == LARVA and self._show_layers():
            return
        image, registration = images.get(BRIGHTFIELD, images.get(FLUORESCENCE)), larva.registration
        if image is None or registration is None:
            self.drawn.emit()
        elif self.straightened is None:
            points = larva.points
            self._painter.start(
                lambda _: straightened_picture(image, registration, points), self._on_painted
            )

    def _show_layers(self) -> bool:
        """Update the layers. A new one takes a while, so stop after it, go on soon, and say so."""
        before, steps = set(self.layers.keys()), [self.landmarks.show, self._show_straightened]
        if self.larva.registration is not None and "outline" not in before:
            steps.insert(0, partial(self.landmarks.draw_outline, self.larva.registration))
        if self.larva.registration is not None or "points" in before:
            steps.insert(0, self.corrector.show)
        for step in steps:
            step()
            if new := set(self.layers.keys()) - before:
                self.raise_layers()
                self.redraw_soon.request()
                if "straightened" in new:
                    self._frame_soon.request()
                return True
        return False

    def _frame(self) -> None:
        """Fit the view, and hand the user the foci unless they are at work on another layer."""
        self.scenes.frame()
        selection, foci = self.viewer.layers.selection, self.corrector.points.layer
        idle = selection.active is None or not selection.active.visible
        if foci is not None and foci.visible and (idle or isinstance(selection.active, Image)):
            selection.active = foci

    def _on_scene_changed(self) -> None:
        super()._on_scene_changed()
        self.pooled.follow_soon.request()

    def _forget_picture(self) -> None:
        self.straightened = None
        self._painter.cancel()

    def _on_painted(self, picture: NDArray[np.uint8]) -> None:
        self.straightened = picture
        if self.scenes.current == LARVA:
            self._show_straightened()
        self.drawn.emit()

    def _show_straightened(self) -> None:
        """Lay the picture below the image. Until it is made, the last one of this larva stays."""
        opened, layer = self.current, self.layers.get("straightened")
        if layer is None and self.larva.registration is None:
            return
        picture, name = self.straightened, opened.specimen.id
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
            layer = self.layers.show(
                "straightened", "image", picture, look | placement(*place), metadata={"larva": name}
            )
        align(layer, *place)


def _keeping_mass(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Undo the measuring of a moved mass, which took it for a small focus."""
    for mass in before[is_mass(before)].itertuples():
        rows = after[after["id"] == mass.id]
        shifts = np.hypot(rows["y"] - mass.y, rows["x"] - mass.x)
        if ((rows["source"] == "moved") & (shifts > 0) & (shifts < mass.area**0.5)).any():
            after = corrections.confirm(after, [mass.id], {n: getattr(mass, n) for n in MEASURES})
    return after
