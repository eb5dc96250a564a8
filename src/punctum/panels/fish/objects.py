"""The measured pixels as a labels layer, whose brush strokes become edits of the larva."""

from typing import Literal

import numpy as np
from napari.layers import Labels
from napari.utils import DirectLabelColormap
from numpy.typing import NDArray
from qtpy.QtCore import QObject, Signal

from punctum.base.errors import InputError
from punctum.fish.foci import edits
from punctum.fish.foci.edits import Edit
from punctum.fish.foci.outlines import FOCUS, MASS, Outline, label_image
from punctum.fish.foci.pixels import Pixels
from punctum.panels.fish.scenes import LARVA
from punctum.panels.fish.view import LarvaView
from punctum.panels.kit import Debounced
from punctum.panels.kit.layers import FIGURE, InFigure, align, placement
from punctum.spatial.corrections import score_threshold
from punctum.spatial.points import as_yx
from punctum.study.fish.analysis import METASTASIS, SORTS, sorts_of
from punctum.study.fish.outlining import outlines_in
from punctum.study.fish.output import larva_sentence
from punctum.study.fish.plots.larvae import ring_radii
from punctum.study.fish.tables import named_units

Tool = Literal["add", "remove", "paint", "erase", "split", "join", "kind"]

# Neighbours differ in tint, so that a split can be seen.
TINTS = {
    METASTASIS: ("#00e5ff", "#4d8bff", "#b8f4ff"),
    FOCUS: ("#f0e442", "#fff7b0"),
    MASS: ("#ff5ce1", "#ff9d5c"),
}
COLOURS = {sort: tints[0] for sort, tints in TINTS.items()}
NAMES = {tint: SORTS[sort] for sort in TINTS for tint in TINTS[sort]}
STROKE = 1
"""The label that the brush paints with. Objects follow it."""
THIN, BRUSH = 0.003, 0.012  # In body lengths.
HINTS: dict[Tool, str] = {
    "add": "Click each missed cell or mass.",
    "remove": "Click each object to remove, or drag across several.",
    "paint": "Drag to widen an object or to draw a new one. [ and ] size the brush.",
    "erase": "Drag over the pixels to take away. [ and ] size the brush.",
    "split": "Draw a line right across an object.",
    "join": "Drag from one object to another.",
    "kind": "Click an object to turn it from mass to focus, or back.",
}
FEATURES = ["id", "kind", "region", "metastasis", "area", "intensity", "source", "score"]


class ObjectLayers(QObject):
    """Every tool is napari's own brush. ``tool`` says what its stroke means."""

    tool_changed = Signal()

    def __init__(self, editor: LarvaView) -> None:
        super().__init__(editor)
        self._editor = editor
        self.tool: Tool | None = None
        self._shown = np.zeros((0, 0), np.int32)
        self._drawn: object = None
        self._ringed: object = None
        self._is_painted = False
        self._brush = 0
        self._doubtful: Outline | None = None
        self._passed: set[tuple[int, int]] = set()
        self._sync_soon = Debounced(self, lambda: editor.safely(self.sync))
        editor.viewer.layers.selection.events.active.connect(self._on_layer_selected)

    @property
    def layer(self) -> Labels:
        """The layer, or None if it is not in the viewer."""
        return self._editor.layers.get("objects")

    def show(self) -> None:
        """Show the objects of the larva on view, in the colour that is being corrected."""
        editor = self._editor
        wanted = (editor.larva, editor.current.layer)
        if self.layer is None or wanted != self._drawn:
            outlines = outlines_in(editor.larva.points)
            self._draw(outlines, sorts_of(editor.larva.points)[: len(outlines)])
            self._drawn = wanted
        align(self.layer, editor.current.layer)

    def draw(self, outlines: tuple[Outline, ...]) -> None:
        """Put any objects on the layer, such as those of a threshold that is being tried."""
        peaks = np.array([one.peak for one in outlines], float).reshape(-1, 2)
        kinds = np.array([one.kind for one in outlines], str)
        has_spread = self._editor.larva.would_be_metastases(peaks) & (kinds == FOCUS)
        self._draw(outlines, np.where(has_spread, METASTASIS, kinds))

    def _draw(self, outlines: tuple[Outline, ...], sorts: NDArray[np.str_]) -> None:
        editor, is_new = self._editor, self.layer is None
        self._shown, self._drawn = label_image(outlines, editor.specimen.shape, STROKE + 1), None
        tints = {None: "transparent", 0: "transparent", STROKE: "white"} | {
            label: TINTS[sort][label % len(TINTS[sort])]
            for label, sort in enumerate(sorts, start=STROKE + 1)
        }
        look = {"name": "Objects", "opacity": 0.9, "metadata": {FIGURE: InFigure(NAMES)}}
        look |= placement(editor.current.layer)
        colormap = DirectLabelColormap(color_dict=tints)
        layer = editor.layers.show("objects", "labels", self._shown.copy(), look, colormap=colormap)
        if is_new:
            layer.contour = 2
            layer.events.paint.connect(self._on_painted)
            layer.events.mode.connect(self._on_mode_changed)

    def show_rings(self) -> None:
        """Ring the foci, since a cell is too small to see in a whole larva."""
        editor = self._editor
        if editor.layers.get("points") is None or editor.larva is not self._ringed:
            self._draw_rings()
            self._ringed = editor.larva
        align(editor.layers.get("points"), editor.current.layer)

    def _draw_rings(self) -> None:
        editor, larva = self._editor, self._editor.larva
        points = larva.all_foci if larva.colour else larva.points
        length = larva.registration.length if larva.registration else max(larva.specimen.shape)
        look = {"name": "Foci", "face_color": "transparent", "border_width": 0.1}
        layer = editor.layers.show(
            "points",
            "points",
            as_yx(points),
            look | placement(editor.current.layer),
            features=named_units(points[FEATURES], larva.specimen.pixel_size_nm).reset_index(
                drop=True
            ),
            size=3 * ring_radii(points, length, 1),
            border_color=[COLOURS[sort] for sort in sorts_of(points)] or COLOURS[FOCUS],
            # In print, the rings of the crowded injection region would bury its foci.
            metadata={FIGURE: InFigure(NAMES, only_listed=(COLOURS[FOCUS],))},
        )
        layer.editable = False

    def is_in_hand(self, tool: Tool) -> bool:
        """Say whether the next stroke would be this tool's."""
        layer = self.layer
        is_active = layer is not None and self._editor.viewer.layers.selection.active is layer
        return is_active and layer.mode != "pan_zoom" and self.tool == tool

    def use(self, tool: Tool | None) -> None:
        """Hand the user a tool, or with None put it down."""
        editor = self._editor
        self.sync()
        if tool is not None:
            editor.signal()  # Says why, if there is nothing to correct.
            editor.restore_images()
            editor.scenes.show(LARVA)
            self.show()
            editor.raise_layers()
        if (layer := self.layer) is None:
            return
        if self.tool in ("paint", "erase"):
            self._brush = layer.brush_size
        if tool is not None:
            length = editor.signal().length
            wide = self._brush or max(round(BRUSH * length), 3)
            layer.brush_size = wide if tool in ("paint", "erase") else max(round(THIN * length), 3)
            layer.visible, layer.selected_label, layer.preserve_labels = True, STROKE, False
            editor.viewer.dims.ndisplay = 2
            editor.viewer.layers.selection.active = layer
        # Last, since showing a layer resets its mode.
        layer.mode = "pan_zoom" if tool is None else "erase" if tool == "erase" else "paint"
        self.tool = tool
        self.tool_changed.emit()
        editor.said.emit(f"{HINTS[tool]} Hold Space to pan." if tool else "")

    def sync(self) -> None:
        """Take in a stroke that has not been noticed yet."""
        is_painted, self._is_painted = self._is_painted, False
        if not is_painted or self.layer is None or self.layer.data.shape != self._shown.shape:
            return
        data, self._drawn = np.asarray(self.layer.data), None
        try:
            self._editor.edit_objects(self._edits(data))
            self._editor.said.emit(larva_sentence(self._editor.larva))
        finally:
            self._editor.redraw_soon.request()

    def next_doubtful(self) -> None:
        """Centre the view on the least certain faint cell or near miss that was not yet seen."""
        editor = self._editor
        self.sync()
        found, least = editor.objects(), score_threshold(editor.settings.sensitivity)
        queue = [
            one
            for one in (*found.counted, *found.near_misses)
            if one.is_doubtful and one.peak not in self._passed
        ]
        if not queue:
            self.forget_review()
            editor.said.emit("No doubtful cell is left.")
            return
        self._doubtful = one = min(queue, key=lambda one: abs(np.log(one.score / least)))
        self._passed.add(one.peak)
        editor.viewer.layers.selection.active = self.layer
        editor.point_out(np.array(one.peak, float))
        editor.said.emit(
            f"{'Counted' if one.counts(least) else 'A near miss, not counted'} (score "
            f"{one.score:.2f}; {len(queue) - 1} more). Y accepts it, X rejects it, N moves on."
        )

    def decide(self, is_cell: bool) -> None:
        """Count the doubtful spot or rule it out, and go to the next."""
        if (one := self._doubtful) is None:
            raise InputError("Press Next doubtful (N) first.")
        self._editor.edit_objects([Edit("add" if is_cell else "remove", (one.pixels,))])
        self.next_doubtful()

    def forget_review(self) -> None:
        """Start the review of doubtful spots afresh."""
        self._doubtful = None
        self._passed.clear()
        self._editor.stop_pointing()

    def _edits(self, data: NDArray[np.int32]) -> list[Edit]:
        editor, changed = self._editor, data != self._shown
        signal, outlines = editor.signal(), outlines_in(editor.larva.points)
        if erased := Pixels.of_mask(changed & (data == 0)):
            return [edits.erasure(signal, outlines, erased)]
        stroke = Pixels.of_mask(changed)
        touched = edits.touched(outlines, stroke)
        parts = tuple(one.pixels for one in touched)
        if not stroke:
            return []
        if self.tool in (None, "paint", "erase"):
            return [Edit("paint", (stroke,))]
        if self.tool == "split":
            return [edits.cut(outlines, stroke)]
        if self.tool == "add":
            if touched:
                raise InputError("That is already an object. Paint widens it.")
            y, x = stroke.yx.mean(axis=0)
            return [Edit("add", (edits.object_near(signal, y, x, editor.threshold().level),))]
        if len(touched) < (2 if self.tool == "join" else 1):
            raise InputError(HINTS[self.tool])
        if self.tool == "kind":
            return [Edit(FOCUS if one.kind == MASS else MASS, (one.pixels,)) for one in touched]
        return [Edit("join" if self.tool == "join" else "remove", parts)]

    def _on_layer_selected(self, _: object) -> None:
        self.tool_changed.emit()

    def _on_painted(self, _: object) -> None:
        self._is_painted = True
        self._sync_soon.request()

    def _on_mode_changed(self, _: object) -> None:
        """Follow napari's own buttons. Holding Space to pan must not lose the tool."""
        mode = self.layer.mode
        if mode == "erase":
            self.tool = "erase"
        elif mode != "pan_zoom" and (mode != "paint" or self.tool in (None, "erase")):
            self.tool = "paint"
        self.tool_changed.emit()
