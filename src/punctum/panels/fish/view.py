"""The larva on view: its images, its threshold, its objects and their numbers."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar

from napari.layers import Layer
from napari.utils import Colormap

from punctum.base.errors import InputError
from punctum.fish.foci.edits import Edit
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import Threshold
from punctum.fish.settings import FishSettings
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.view import ImageView
from punctum.panels.fish.scenes import Scenes
from punctum.panels.kit.layers import is_own, keeping_selection
from punctum.panels.workspace import Workspace
from punctum.store.batch import EARLIER_DETECTOR
from punctum.store.selection import select
from punctum.study.fish import outlining
from punctum.study.fish.analysis import LarvaResult, results_of
from punctum.study.fish.channels import BRIGHTFIELD, FLUORESCENCE, word_pattern
from punctum.study.fish.colours import OTHER_HUES, stacks_of
from punctum.study.fish.dishes import with_neighbours
from punctum.study.fish.larva import Larva
from punctum.study.fish.pipeline import KIND
from punctum.study.fish.template import template_of
from punctum.study.fish.thresholds import Imaging, imagings_of, imagings_with

T = TypeVar("T")
# Never white, so that the fluorescence shows on it.
DIMMED = Colormap(["black", "#b4b4b4"], name="Punctum dimmed")
BODY_LOOK = {"name": "body", "colormap": DIMMED}
DYES = {
    "green": "e?gfp|green|fitc|dio",
    "red": "m?rfp|m?cherry|dsred|(?:td)?tomato|(?:cm-?)?dii|tritc|cy3|red",
    "blue": "dapi|e?cfp|blue",
}
OTHER_DYES = ("green", "red", "yellow", "blue")
CELL_RADIUS = 0.006
"""In body lengths."""


class LarvaView(ImageView[Larva]):
    """What the objects, the landmarks and the pooled groups need of the editor of larvae.

    Looking at a larva never changes its study. If its stored objects are those of another
    threshold, it is outlined anew in memory.
    """

    detection_settings = ("injection_region", BRIGHTFIELD, FLUORESCENCE)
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
    overlay_order = ("straightened", "larvae", "outline", "landmarks", "objects")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, KIND)
        self.users_layers: dict[OpenImage[Larva], list[Layer]] = {}
        """The user's own layers that a larva was opened from, lowest first."""
        self.scenes = Scenes(self, self.viewer, self._users_layers_on_view, self._on_scene_changed)
        self._role: str = FLUORESCENCE
        self._no_threshold = ""
        self._kept: dict[str, tuple[Sequence[object], Any]] = {}

    @property
    def settings(self) -> FishSettings:
        """The settings that hold for the larva on view."""
        settings: FishSettings = super().settings
        return settings

    @property
    def colours(self) -> list[LarvaResult]:
        """The numbers of the larva on view in each of its colours, as it is now."""
        inputs = (self.specimen, self.settings, self.current.study.record, self.current.images)
        return self._keep("colours", inputs, self._measured)

    @property
    def larva(self) -> LarvaResult:
        """Its numbers in the colour that is being corrected."""
        colours = self.colours
        return next((colour for colour in colours if colour.role == self._role), colours[0])

    @property
    def signals(self) -> dict[str, Signal]:
        """Its pixels in each colour that was surveyed."""
        larva, images = self.specimen, self.current.images
        inputs = (
            images,
            larva.landmarks,
            larva.found_landmarks,
            larva.neighbours,
            larva.colours,
            template_of(self.settings),
        )
        cut = partial(outlining.signals_of, larva, stacks_of(images), self.settings)
        return self._keep("signals", inputs, cut)

    def signal(self) -> Signal:
        """Return the pixels of the colour that is being corrected, or say why there are none."""
        larva = self.larva
        if reason := self.out_of_date():
            raise InputError(reason)
        if larva.is_counted and larva.colour is None:
            raise InputError(f"These foci have no outlines. {EARLIER_DETECTOR}")
        if larva.imaging is None or larva.role not in self.signals:
            raise InputError("There is no signal to correct. Press Detect first.")
        return self.signals[larva.role]

    def threshold(self) -> Threshold:
        """Return the threshold of that colour."""
        self.signal()
        return self._imagings[self.larva.role].threshold

    def objects(self, level: float | None = None) -> outlining.Objects:
        """Outline that colour, with the user's edits, at its threshold or at another level."""
        threshold = self.threshold()
        tried = threshold if level is None else replace(threshold, level=level)
        role, settings = self.larva.role, self.settings
        return outlining.objects_of(self.specimen, role, self.signal(), tried, settings)

    def edit_objects(self, edits: Sequence[Edit]) -> None:
        """Change the objects of that colour, as one undo step."""
        role = self.larva.role
        if edits:
            self.edit(lambda larva: larva.with_edits(role, edits))

    def change_study(self, change: Callable[[], object]) -> None:
        """Make a change to the study of the larva on view that is no step of its history."""
        self.sync()
        self._save(self.current, change)

    def use_colour(self, role: str) -> None:
        """Show and correct the objects of another colour."""
        self.sync()
        self._role = role
        self.changed.emit()

    def inputs(self) -> object:
        """Add the thresholds, which the study's other larvae can move."""
        return self.opened and (super().inputs(), self._imagings, self._no_threshold)

    def out_of_date(self) -> str:
        """Also say why the study has no threshold, if it has none."""
        return super().out_of_date() or ("" if self._imagings else self._no_threshold)

    def radius(self) -> float:
        """Return about the size of a cell."""
        registration = self.larva.registration
        return max(CELL_RADIUS * registration.length, 2.0) if registration else 2.0

    def raise_layers(self) -> None:
        """Also lift the user's brightfield over other larvae's layers."""
        layers = self.viewer.layers
        with keeping_selection(self.viewer):
            for layer in self._users_layers_on_view()[:-1]:
                layers.move(layers.index(layer), len(layers))
        super().raise_layers()

    @property
    def _imagings(self) -> dict[str, Imaging]:
        inputs = (self.current.study.record, self.specimen)
        return self._keep("imagings", inputs, self._chosen_thresholds)

    def _chosen_thresholds(self) -> dict[str, Imaging]:
        """The study's are chosen once, and not again at each step to another larva."""
        record, larva, self._no_threshold = self.current.study.record, self.specimen, ""
        if not larva.colours:
            return {}
        settings = FishSettings.from_dict(record.settings)
        counting = self._keep("counting", (record,), lambda: select(record).specimens)
        try:
            if all(other.id != larva.id for other in counting):
                return imagings_with(larva, counting, settings)
            choose = partial(imagings_of, counting, settings)
            return self._keep("thresholds", (record,), choose)[larva.id]
        except InputError as error:
            self._no_threshold = str(error)
            return {}

    def _measured(self) -> list[LarvaResult]:
        larva, imagings, settings = self.specimen, self._imagings, self.settings
        is_due = not self._no_threshold and outlining.is_due(larva, imagings, settings)
        if is_due and imagings.keys() <= self.signals.keys():
            larva = outlining.outlined(larva, imagings, settings, self.signals)
        return results_of(larva, settings, imagings)

    def _keep(self, name: str, inputs: Sequence[object], make: Callable[[], T]) -> T:
        """Make something once for as long as its inputs are the very same objects."""
        known, value = self._kept.get(name, ((), None))
        if len(known) != len(inputs) or not all(map(operator.is_, known, inputs)):
            value = make()
            self._kept[name] = inputs, value
        return value

    def _save(self, opened: OpenImage[Larva], change: Callable[[], object]) -> None:
        """Store the objects that a change leads to. They are no step of the history."""

        def change_with_neighbours() -> None:
            change()
            opened.study.change(with_neighbours)

        super()._save(opened, change_with_neighbours)
        if (
            opened is self.opened
            and (new := self.larva.specimen).outlined != self.specimen.outlined
        ):
            store = {new.id: partial(outlining.with_objects_of, new)}
            super()._save(opened, partial(opened.study.edit_all, store))

    def _looks_by_role(self) -> dict[str, dict[str, Any]]:
        """Give each colour a layer, in its dye's colour."""
        stacks = stacks_of(self.current.images)
        earlier = [key for key in self.layers.keys() if key.startswith(FLUORESCENCE)]  # noqa: SIM118
        looks = self.image_looks | dict.fromkeys(earlier, self.image_looks[FLUORESCENCE])
        looks[OTHER_HUES] = self.image_looks[FLUORESCENCE] | BODY_LOOK
        for place, (role, stack) in enumerate(stacks.items()):
            dyes = (dye for dye, words in DYES.items() if word_pattern(words).search(stack.name))
            own = {"name": stack.name, "colormap": next(dyes, OTHER_DYES[place % len(OTHER_DYES)])}
            looks[role] = self.image_looks[FLUORESCENCE] | own
        return looks

    def _image_layers(self) -> list[Layer]:
        return [*super()._image_layers(), *self._users_layers_on_view()]

    def _users_layers_on_view(self) -> list[Layer]:
        made_from = self.users_layers.get(self.opened, []) if self.opened else []
        return [x for x in made_from if x in self.viewer.layers and not is_own(x)]

    def _on_scene_changed(self) -> None:
        self._calibrate()
        self.redraw_soon.request()
