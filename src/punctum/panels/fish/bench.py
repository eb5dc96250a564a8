"""The larvae that are open, and the layers that follow their landmarks and foci."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from napari.layers import Image
from napari.utils import Colormap
from numpy.typing import NDArray
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from punctum.base.errors import InputError
from punctum.fish.settings import FishSettings
from punctum.panels.editing.bench import Bench
from punctum.panels.editing.document import Document
from punctum.panels.fish.controls import LarvaControls
from punctum.panels.fish.landmarks import Landmarks
from punctum.panels.fish.pooled import PooledLayers
from punctum.panels.fish.scenes import LARVA, Scenes
from punctum.panels.kit import Debounced, Panel, Runner
from punctum.panels.kit.layers import align, is_own, keeping_selection, placement
from punctum.spatial import corrections
from punctum.study.fish import larva as fish
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE
from punctum.study.fish.larva import FOCUS, MASS, Larva
from punctum.study.fish.output import named_units
from punctum.study.fish.pipeline import LOOSE, larva_of
from punctum.study.fish.plots.larvae import STRAIGHTENED_WIDTH, ring_radii, straightened_picture

COLOURS = {FOCUS: "#00e5ff", MASS: "#ff5ce1"}
# Never white, so that the fluorescence shows on it.
DIMMED = Colormap(["black", "#b4b4b4"], name="Punctum dimmed")
MEASURES = ["area", "intensity"]


class FishBench(Bench):
    """``straightened`` is the picture of the present fit, or None while that is made."""

    kind = "fish"
    settings_type = FishSettings
    points_name = "Foci"
    class_column = "kind"
    detection_settings = ("injection_region", "fluorescence")
    image_looks: ClassVar = {
        BRIGHTFIELD: {"name": BRIGHTFIELD, "colormap": DIMMED},
        FLUORESCENCE: {
            "name": FLUORESCENCE,
            "colormap": "green",
            "blending": "additive",
            "gamma": 0.5,
        },
    }
    overlay_order = ("straightened", "outline", "landmarks")

    drawn = Signal()
    """The picture of the fit is up to date."""

    def __init__(self, viewer: Any, workspace: Any) -> None:
        super().__init__(viewer, workspace)
        self.straightened: NDArray[np.uint8] | None = None
        self.users_layers: dict[Document, list[Any]] = {}
        """The user's own layers that a document was made from, lowest first."""
        self.landmarks = Landmarks(self)
        self.scenes = Scenes(self, viewer, self._users_layers_on_view, self._on_scene_changed)
        self.pooled = PooledLayers(self)
        self._frame_soon = Debounced(self, self._frame)
        self._larva: Larva | None = None
        self._painter, self._detector = Runner(self), Runner(self)
        for runner in (self._painter, self._detector):
            runner.failed.connect(self.failed)
        self.changed.connect(self._forget_picture)

    @property
    def larva(self) -> Larva:
        """The numbers of the larva on view, as it is now."""
        document, known = self.corrector.document, self._larva
        if known is None or (known.specimen, known.settings) != (document.specimen, self.settings):
            known = Larva(document.specimen, self.settings, FLUORESCENCE in document.images)
            if document.study is not None:
                entry = document.study.entry(document.specimen.name)
                known = larva_of(entry, document.specimen, self.settings)
            self._larva = known
        return known

    def radius(self) -> float:
        """Return the distance within which two points are one focus."""
        registration = self.larva.registration
        return fish.focus_radius(registration) if registration else 2.0

    def classes(self) -> dict[str, Any]:
        """Return what a point can be."""
        return {"Focus": FOCUS, "Injected mass": MASS}

    def measure(self, yx: NDArray[np.float64], snap: bool) -> dict[str, Any]:
        """Measure the focus under a point."""
        return fish.marked_focus(self.corrector.document.images, self.larva.registration, yx, snap)

    def looks(self, points: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64], list[str]]:
        """Give the mass a wider ring, in a colour of its own."""
        larva = self.larva
        length = larva.registration.length if larva.registration else max(larva.specimen.shape)
        return (
            named_units(larva.points, larva.specimen.pixel_size_nm),
            2.8 * ring_radii(larva.points, length),
            list(larva.points["kind"].map(COLOURS)),
        )

    def review_controls(self, panel: Panel) -> QWidget:
        """Return what the Study panel needs for checking a registration."""
        return LarvaControls(panel, self)

    def sync(self) -> None:
        """Take in edits of the foci and the landmarks."""
        super().sync()
        self.safely(self.landmarks.sync)

    def open(self, document: Document) -> None:
        """Put a larva on view, in the place of any pooled groups."""
        self.sync()
        if self.landmarks.clicking:
            self.landmarks.stop_clicking()
        if document is not self.document or self.scenes.current != LARVA:
            self._frame_soon.request()
        self.scenes.show(LARVA)
        super().open(document)
        self.users_layers = {d: x for d, x in self.users_layers.items() if d in self.documents}

    def edit(self, document: Document, change: Any) -> None:
        """Change the foci. A mass whose marker is only nudged keeps its size and intensity."""
        super().edit(document, lambda table: _keeping_mass(table, change(table)))

    def detect(self, runner: Runner | None = None) -> None:
        """Find the larva on view and its foci, keeping every correction."""
        self.sync()
        document, settings = self.corrector.document, self.settings
        images, details = document.images, document.specimen.details
        if not images:
            raise InputError(f"The images of {document.specimen.name} could not be read.")
        if BRIGHTFIELD not in images and self.larva.registration is None:
            self.landmarks.start_clicking()
            return

        def merge(found: fish.Search) -> None:
            change: Any = partial(
                corrections.merge_detection, candidates=found.candidates, radius=found.radius
            )
            change = (lambda table: table) if found.candidates is None else change
            loose = {LOOSE: True} if document.study is None else {}
            self.add_detection(document, change, found.details | loose, settings)

        (runner or self._detector).start(partial(fish.search, images, details, settings), merge)

    def toggle_mass(self) -> None:
        """Turn the mass into a focus, or a focus of the injection region into the mass."""
        selected = list(self.corrector.points.selected_ids())
        ids = self.larva.mass_to_toggle(selected)
        kinds = np.where(np.isin(ids, self.larva.mass["id"]), FOCUS, MASS)
        self.edit(self.corrector.document, lambda t: corrections.confirm(t, ids, {"kind": kinds}))

    def redraw(self) -> None:
        """Show the landmarks and the foci now, and the straightened larva when it is ready."""
        if self.document is None:
            return
        larva, images = self.larva, self.document.images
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

    def raise_layers(self) -> None:
        """Also lift the user's brightfield over other larvae's layers."""
        layers = self.viewer.layers
        with keeping_selection(self.viewer):
            for layer in self._users_layers_on_view()[:-1]:
                layers.move(layers.index(layer), len(layers))
        super().raise_layers()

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

    def _users_layers_on_view(self) -> list[Any]:
        made_from = self.users_layers.get(self.document, []) if self.document else []
        return [x for x in made_from if x in self.viewer.layers and not is_own(x)]

    def _frame(self) -> None:
        """Fit the view, and hand the user the foci unless they are at work on another layer."""
        self.scenes.frame()
        selection, foci = self.viewer.layers.selection, self.corrector.points.layer
        idle = selection.active is None or not selection.active.visible
        if foci is not None and foci.visible and (idle or isinstance(selection.active, Image)):
            selection.active = foci

    def _on_scene_changed(self) -> None:
        self.redraw_soon.request()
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
        document, layer = self.corrector.document, self.layers.get("straightened")
        if layer is None and self.larva.registration is None:
            return
        picture, name = self.straightened, document.specimen.name
        if picture is None:
            if layer is not None and layer.metadata["larva"] == name:
                picture = layer.data
            else:
                height, width = self.larva.template.shape
                rows = round(height * STRAIGHTENED_WIDTH / width)
                picture = np.zeros((rows, STRAIGHTENED_WIDTH, 3), np.uint8)
        height, width = document.specimen.shape
        step = width / STRAIGHTENED_WIDTH
        place = (document.layer, step, (height + 4 * step, step / 2 - 0.5))
        look = {"name": "Straightened on the template", "rgb": True, "interpolation2d": "linear"}
        if layer is None or picture is not layer.data:
            layer = self.layers.show(
                "straightened", "image", picture, look | placement(*place), metadata={"larva": name}
            )
        align(layer, *place)


def _keeping_mass(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Undo the measuring of a moved mass, which took it for a small focus."""
    for mass in before[fish.is_mass(before)].itertuples():
        rows = after[after["id"] == mass.id]
        shifts = np.hypot(rows["y"] - mass.y, rows["x"] - mass.x)
        if ((rows["source"] == "moved") & (shifts > 0) & (shifts < mass.area**0.5)).any():
            after = corrections.confirm(after, [mass.id], {n: getattr(mass, n) for n in MEASURES})
    return after
