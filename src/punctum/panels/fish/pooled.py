"""Each group's foci and heatmap on the template: a row for a group, and a column for a time."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from napari.layers import Points
from napari.utils.events import Event
from qtpy.QtCore import QObject

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.panels.fish.scenes import POOLED
from punctum.panels.fish.view import LarvaView
from punctum.panels.kit import Debounced, OwnLayers, Runner
from punctum.panels.kit.layers import FIGURE, GLOW, InFigure
from punctum.panels.kit.scene import expect_image
from punctum.panels.template_layers import FOCUS_SIZE
from punctum.spatial.points import as_yx
from punctum.store.study import Study
from punctum.study.fish.analysis import METASTASIS, SORTS
from punctum.study.fish.larva import Larva
from punctum.study.fish.output import MOST_MAPS
from punctum.study.fish.pipeline import pooled
from punctum.study.fish.plots.maps import DENSITY_LABEL, body_under, densest, grid_of
from punctum.study.fish.tables import Group
from punctum.study.view.description import BLANK
from punctum.study.view.key import TEXT_PT, text_width

FEATURES = ["image", "fish", "group", "time_point", "experiment", "id", "region", "source"]
REACH_ON_SCREEN, LONGEST_CLICK = 9, 5
SETTLE_MS = 200
SPACING = 1.05
FOCUS_COLOUR = "#00e5ff"
UNSEEN = "Seen in no larva"
TITLE_SIZE, TITLE_ROOM = 0.06, 0.9  # In body lengths.
POINTS_A_PIXEL = 72 / 96  # napari takes the size of text in points.


class PooledLayers(QObject):
    """Follows the study for as long as it is on view. A click on a focus opens its larva."""

    def __init__(self, editor: LarvaView) -> None:
        super().__init__(editor)
        self._editor, self._viewer = editor, editor.viewer
        self.layers = OwnLayers(editor.viewer, POOLED)
        self.groups: list[Group] = []
        self._steps: Iterator[object] = iter(())
        # Each new layer takes a while, so the window has a turn between them.
        self._next_step = Debounced(self, lambda: editor.safely(self._take_step))
        self._pooler = Runner(self)
        self._pooler.failed.connect(editor.failed)
        self._pooler.failed.connect(self._clear)
        self.follow_soon = Debounced(self, lambda: editor.safely(self.follow), SETTLE_MS)
        editor.workspace.changed.connect(self.follow_soon.request)
        editor.viewer.mouse_drag_callbacks.append(self._on_canvas_pressed)

    @property
    def study(self) -> Study[Larva] | None:
        """The open study, if it is of larvae."""
        study: Study[Larva] | None = self._editor.workspace.study
        return study if study is not None and study.kind == self._editor.kind.name else None

    def show(self, runner: Runner | None = None) -> None:
        """Pool the study as it stands, and turn to it."""
        if self.study is None:
            raise InputError("Open a folder of larvae in the Study panel first.")
        self._editor.sync()
        (runner or self._pooler).start(partial(_groups, self.study), partial(self._draw, turn=True))

    def follow(self) -> None:
        """Bring the layers up to date, if they are on view."""
        if self._editor.scenes.current == POOLED and self.study is None:
            self._clear()
        elif self._editor.scenes.current == POOLED and self.study is not None:
            self._pooler.start(partial(_groups, self.study), self._draw)

    def open_focus(self, focus: pd.Series) -> None:
        """Open a pooled focus's larva, and ring the focus."""
        if (study := self.study) is None:
            return
        editor, place = self._editor, focus[["image_y", "image_x"]].to_numpy(float)
        editor.said.emit(f"Opened {focus['image']}.")
        editor.open_from(study, focus["image"], lambda: editor.point_out(place))

    def _draw(self, groups: list[Group], turn: bool = False) -> None:
        if turn:
            self._editor.scenes.show(POOLED)
        self.groups, self._steps = groups, self._drawing(groups, turn)
        self._next_step.request()

    def _take_step(self) -> None:
        if self._editor.scenes.current == POOLED and next(self._steps, None) is not None:
            self._next_step.request()

    def _drawing(self, groups: list[Group], turn: bool) -> Iterator[object]:
        expect_image(self._viewer, None)  # A larva may have left the scene in its own unit.
        template, show = groups[0].template, self.layers.show
        places, top = (
            np.multiply(grid_of(groups), (template.shape[0], round(SPACING * template.shape[1]))),
            densest(groups),
        )
        for key in tuple(self.layers.keys()):
            if (last := key.rpartition(" ")[2]).isdigit() and int(last) >= len(groups):
                self.layers.remove(key)
        height, width = template.shape
        sheet = np.zeros((*(places.max(axis=0) + template.shape), 4), np.uint8)
        for group, (y, x) in zip(groups, places, strict=True):
            sheet[y : y + height, x : x + width] = body_under(group)
        look = {"name": "Templates", "rgb": True, "interpolation2d": "linear", "opacity": 0.55}
        is_cut = any(np.isnan(group.density[template.mask]).any() for group in groups)
        in_figure = InFigure({BLANK: UNSEEN} if is_cut else {}, is_wide=sheet.shape[1] > width)
        yield show("templates", "image", sheet, look, metadata={FIGURE: in_figure})
        if turn:
            self._editor.scenes.frame()
        for number, (group, place) in enumerate(zip(groups, places, strict=True)):
            look = {"colormap": GLOW, "interpolation2d": "linear", "blending": "translucent"}
            density, name = (
                np.nan_to_num(group.density).astype(np.float32),
                f"Heatmap: {group.title}",
            )
            layer = show(f"heatmap {number}", "image", density, look, name=name)
            layer.contrast_limits_range = layer.contrast_limits = (0, top)
            layer.translate, layer.metadata[FIGURE] = place, InFigure(unit=DENSITY_LABEL)
            yield layer
            look = {
                "face_color": FOCUS_COLOUR,
                "border_color": FOCUS_COLOUR,
                "canvas_size_limits": (4, 12),
            }
            marks = {"name": f"Foci: {group.title}", "size": FOCUS_SIZE * template.length}
            features = group.foci[FEATURES].reset_index(drop=True)
            layer = show(
                f"foci {number}", "points", as_yx(group.foci), look, features=features, **marks
            )
            layer.translate, layer.editable = place, False
            layer.metadata[FIGURE] = InFigure({FOCUS_COLOUR: SORTS[METASTASIS]})
            yield layer
        yield self._show_titles(groups, places)
        self._editor.said.emit(
            f"Click a focus to open its larva. All heatmaps run from 0 to {top:.2g} "
            f"{DENSITY_LABEL[0].lower()}{DENSITY_LABEL[1:]}."
            + (" What was seen in no larva is blank." if is_cut else "")
        )

    def _show_titles(self, groups: list[Group], corners: np.ndarray) -> Points:
        """Centre each title over its map, in letters that zoom with it and so always fit."""
        template = groups[0].template
        room = TITLE_ROOM * template.length
        longest = max(text_width(group.title) for group in groups) / TEXT_PT
        size = POINTS_A_PIXEL * min(TITLE_SIZE * template.length, room / longest)
        (top, left), (_, right) = template.outline.min(axis=0), template.outline.max(axis=0)
        places = np.add(corners, (top - TITLE_SIZE * template.length, (left + right) / 2))
        look = {"name": "Groups", "face_color": "transparent", "border_color": "transparent"}
        titles = {"title": [group.title for group in groups]}
        layer = self.layers.show("titles", "points", places, look, features=titles)
        layer.text = {"string": "{title}", "color": "#9aa4b2", "size": size, "scaling": True}
        layer.editable, layer.metadata[FIGURE] = False, InFigure(text_room=room)
        return layer

    def _clear(self, *_: object) -> None:
        self.groups, self._steps = [], iter(())
        for key in tuple(self.layers.keys()):
            self.layers.remove(key)

    def _on_canvas_pressed(self, _: object, event: Event) -> Iterator[None]:
        if self._editor.scenes.current != POOLED or self._viewer.dims.ndisplay != 2:
            return
        start = event.pos
        yield
        while event.type == "mouse_move":
            yield
        if abs(event.pos - start).max() < LONGEST_CLICK:
            self._editor.safely(lambda: self._open_at(event.position))

    def _open_at(self, position: tuple[float, ...]) -> None:
        nearest, reach = None, REACH_ON_SCREEN / self._viewer.scene.camera.zoom
        for number, group in enumerate(self.groups):
            layer = self.layers.get(f"foci {number}")
            if layer is not None and layer.visible and len(group.foci):
                gaps = np.hypot(*(as_yx(group.foci) - layer.world_to_data(position)).T)
                if gaps.min() < reach:
                    nearest, reach = group.foci.iloc[gaps.argmin()], gaps.min()
        if nearest is not None:
            self.open_focus(nearest)


def _groups(study: Study[Larva], progress: Progress) -> list[Group]:
    groups = pooled(study).groups()
    if len(groups) > MOST_MAPS:
        raise InputError(f"{len(groups)} groups and time points are over the limit of {MOST_MAPS}.")
    for group in groups:
        progress(1, f"Smoothing {group.name}")
        _ = group.density  # Made here, away from the window's thread.
    return groups
