"""The larva on view: its numbers, its images and the looks of its foci."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from napari.layers import Layer
from napari.utils import Colormap
from numpy.typing import NDArray

from punctum.fish.settings import FishSettings
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.point_editor import PointEditor
from punctum.panels.fish.scenes import Scenes
from punctum.panels.kit.layers import is_own, keeping_selection
from punctum.panels.workspace import Workspace
from punctum.study.fish.analysis import FOCUS, MASS, LarvaResult
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE
from punctum.study.fish.detection import focus_radius, marked_focus
from punctum.study.fish.larva import Larva
from punctum.study.fish.output import named_units
from punctum.study.fish.pipeline import KIND
from punctum.study.fish.plots.larvae import ring_radii

COLOURS = {FOCUS: "#00e5ff", MASS: "#ff5ce1"}
# Never white, so that the fluorescence shows on it.
DIMMED = Colormap(["black", "#b4b4b4"], name="Punctum dimmed")


class LarvaView(PointEditor[Larva]):
    """What the landmarks and the pooled groups need of the editor of larvae."""

    point_noun = "focus"
    points_name = "Foci"
    class_column = "kind"
    detection_settings = ("injection_region", "fluorescence")
    reading_settings = (BRIGHTFIELD, FLUORESCENCE)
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

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, KIND)
        self.users_layers: dict[OpenImage[Larva], list[Layer]] = {}
        """The user's own layers that a larva was opened from, lowest first."""
        self.scenes = Scenes(self, self.viewer, self._users_layers_on_view, self._on_scene_changed)
        self._larva: LarvaResult | None = None

    @property
    def settings(self) -> FishSettings:
        """The settings that hold for the larva on view."""
        settings: FishSettings = super().settings
        return settings

    @property
    def larva(self) -> LarvaResult:
        """The numbers of the larva on view, as it is now."""
        known = self._larva
        if known is None or known.specimen is not self.specimen or known.settings != self.settings:
            known = self._larva = LarvaResult(self.specimen, self.settings)
        return known

    def radius(self) -> float:
        """Return the distance within which two points are one focus."""
        registration = self.larva.registration
        return focus_radius(registration) if registration else 2.0

    def classes(self) -> dict[str, Any]:
        """Return what a point can be."""
        return {"Focus": FOCUS, "Injected mass": MASS}

    def measure(self, yx: NDArray[np.float64], snap: bool) -> dict[str, Any]:
        """Measure the focus under a point."""
        return marked_focus(self.current.images, self.larva.registration, yx, snap)

    def looks(self, points: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64], list[str]]:
        """Give the mass a wider ring, in a colour of its own."""
        larva = self.larva
        length = larva.registration.length if larva.registration else max(larva.specimen.shape)
        return (
            named_units(larva.points, larva.specimen.pixel_size_nm),
            2.8 * ring_radii(larva.points, length),
            list(larva.points["kind"].map(COLOURS)),
        )

    def raise_layers(self) -> None:
        """Also lift the user's brightfield over other larvae's layers."""
        layers = self.viewer.layers
        with keeping_selection(self.viewer):
            for layer in self._users_layers_on_view()[:-1]:
                layers.move(layers.index(layer), len(layers))
        super().raise_layers()

    def _users_layers_on_view(self) -> list[Layer]:
        made_from = self.users_layers.get(self.opened, []) if self.opened else []
        return [x for x in made_from if x in self.viewer.layers and not is_own(x)]

    def _on_scene_changed(self) -> None:
        self.redraw_soon.request()
