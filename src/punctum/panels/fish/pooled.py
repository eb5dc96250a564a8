"""Each group's foci and heatmap on the template, one group below the other."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QObject, Signal

from punctum.base.errors import InputError
from punctum.base.progress import Progress
from punctum.panels.fish.scenes import POOLED
from punctum.panels.kit import Debounced, OwnLayers, Runner
from punctum.panels.kit.layers import GLOW
from punctum.panels.template_layers import FOCUS_SIZE
from punctum.spatial.points import as_yx
from punctum.store.study import Study
from punctum.study.fish.output import MOST_MAPS, Group
from punctum.study.fish.pipeline import pooled
from punctum.study.fish.plots.larvae import DENSITY_LABEL
from punctum.study.registry import load_images

if TYPE_CHECKING:
    from punctum.panels.fish.bench import FishBench

FEATURES = ["image", "fish", "group", "time_point", "experiment", "id", "region", "source"]
REACH_ON_SCREEN, LONGEST_CLICK = 9, 5
SETTLE_MS = 200


class PooledLayers(QObject):
    """Follows the study for as long as it is on view. A click on a focus opens its larva."""

    said = Signal(str)

    def __init__(self, bench: "FishBench") -> None:
        super().__init__(bench)
        self._bench, self._viewer = bench, bench.viewer
        self.layers = OwnLayers(bench.viewer, POOLED)
        self.groups: list[Group] = []
        self._steps: Iterator[object] = iter(())
        # Each new layer takes a while, so the window has a turn between them.
        self._next_step = Debounced(self, lambda: bench.safely(self._take_step))
        self._pooler, self._loader = Runner(self), Runner(self)
        for runner in (self._pooler, self._loader):
            runner.failed.connect(bench.failed)
        self._pooler.failed.connect(self._clear)
        self.follow_soon = Debounced(self, lambda: bench.safely(self.follow), SETTLE_MS)
        bench.workspace.changed.connect(self.follow_soon.request)
        bench.viewer.mouse_drag_callbacks.append(self._on_canvas_pressed)

    @property
    def study(self) -> Study | None:
        """The open study, if it is of larvae."""
        study: Study | None = self._bench.workspace.study
        return study if study is not None and study.kind == self._bench.kind else None

    def show(self, runner: Runner | None = None) -> None:
        """Pool the study as it stands, and turn to it."""
        if self.study is None:
            raise InputError("Open a folder of larvae in the Study panel first.")
        self._bench.sync()
        (runner or self._pooler).start(partial(_groups, self.study), partial(self._draw, turn=True))

    def follow(self) -> None:
        """Bring the layers up to date, if they are on view."""
        if self._bench.scenes.current == POOLED and self.study is None:
            self._clear()
        elif self._bench.scenes.current == POOLED and self.study is not None:
            self._pooler.start(partial(_groups, self.study), self._draw)

    def open_focus(self, focus: pd.Series) -> None:
        """Open a pooled focus's larva, and ring the focus."""
        if (study := self.study) is None:
            return
        bench, entry = self._bench, study.entry(focus["image"])

        def show(loaded: tuple[dict[str, Any], str]) -> None:
            bench.open_entry(study, entry.name, loaded[0])
            bench.corrector.point_out(focus[["image_y", "image_x"]].to_numpy(float))
            (bench.failed if loaded[1] else self.said).emit(loaded[1] or f"Opened {entry.name}.")

        self._loader.start(lambda _: load_images(study, entry), show)

    def _draw(self, groups: list[Group], turn: bool = False) -> None:
        if turn:
            self._bench.scenes.show(POOLED)
        self.groups, self._steps = groups, self._drawing(groups, turn)
        self._next_step.request()

    def _take_step(self) -> None:
        if self._bench.scenes.current == POOLED and next(self._steps, None) is not None:
            self._next_step.request()

    def _drawing(self, groups: list[Group], turn: bool) -> Iterator[object]:
        template, show = groups[0].template, self.layers.show
        height, top = template.shape[0], max(group.density.max() for group in groups) or 1.0
        for key in tuple(self.layers.keys()):
            if (last := key.rpartition(" ")[2]).isdigit() and int(last) >= len(groups):
                self.layers.remove(key)
        sheet = np.tile(template.picture(), (len(groups), 1, 1))
        look = {"name": "Templates", "rgb": True, "interpolation2d": "linear", "opacity": 0.55}
        yield show("templates", "image", sheet, look)
        if turn:
            self._bench.scenes.frame()
        for number, group in enumerate(groups):
            place = (number * height, 0)
            look = {"colormap": GLOW, "interpolation2d": "linear", "blending": "translucent"}
            density, name = group.density.astype(np.float32), f"Heatmap: {group.title}"
            layer = show(f"heatmap {number}", "image", density, look, name=name)
            layer.contrast_limits_range = layer.contrast_limits = (0, top)
            layer.translate = place
            yield layer
            look = {
                "face_color": "#00e5ff",
                "border_color": "#00e5ff",
                "canvas_size_limits": (4, 12),
            }
            marks = {"name": f"Foci: {group.title}", "size": FOCUS_SIZE * template.length}
            features = group.foci[FEATURES].reset_index(drop=True)
            layer = show(
                f"foci {number}", "points", as_yx(group.foci), look, features=features, **marks
            )
            layer.translate, layer.editable = place, False
            yield layer
        yield self._show_titles(groups)
        self.said.emit(
            f"Click a focus to open its larva. All heatmaps run from 0 to {top:.2g} "
            f"{DENSITY_LABEL[0].lower()}{DENSITY_LABEL[1:]}."
        )

    def _show_titles(self, groups: list[Group]) -> Any:
        template = groups[0].template
        y, x = template.outline.min(axis=0)
        places = np.array([(number * template.shape[0] + y, x) for number in range(len(groups))])
        look = {"name": "Groups", "face_color": "transparent", "border_color": "transparent"}
        titles = {"title": [group.title for group in groups]}
        layer = self.layers.show("titles", "points", places, look, features=titles)
        layer.text = {"string": "{title}", "color": "#9aa4b2", "size": 13, "anchor": "upper_left"}
        layer.editable = False
        return layer

    def _clear(self, *_: object) -> None:
        self.groups, self._steps = [], iter(())
        for key in tuple(self.layers.keys()):
            self.layers.remove(key)

    def _on_canvas_pressed(self, _: object, event: Any) -> Any:
        if self._bench.scenes.current != POOLED or self._viewer.dims.ndisplay != 2:
            return
        start = event.pos
        yield
        while event.type == "mouse_move":
            yield
        if abs(event.pos - start).max() < LONGEST_CLICK:
            self._bench.safely(lambda: self._open_at(event.position))

    def _open_at(self, position: Any) -> None:
        nearest, reach = None, REACH_ON_SCREEN / self._viewer.scene.camera.zoom
        for number, group in enumerate(self.groups):
            layer = self.layers.get(f"foci {number}")
            if layer is not None and layer.visible and len(group.foci):
                gaps = np.hypot(*(as_yx(group.foci) - layer.world_to_data(position)).T)
                if gaps.min() < reach:
                    nearest, reach = group.foci.iloc[gaps.argmin()], gaps.min()
        if nearest is not None:
            self.open_focus(nearest)


def _groups(study: Study, progress: Progress) -> list[Group]:
    groups = pooled(study, progress).groups()
    if len(groups) > MOST_MAPS:
        raise InputError(f"{len(groups)} groups and time points are over the limit of {MOST_MAPS}.")
    for group in groups:
        progress(1, f"Smoothing {group.name}")
        _ = group.density  # Made here, away from the window's thread.
    return groups
