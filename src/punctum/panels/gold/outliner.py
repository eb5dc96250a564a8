"""Drawing a micrograph's outlines, one compartment after another."""

from collections.abc import Callable

from punctum.base.errors import InputError
from punctum.panels.editing.drawn import DrawnShapes
from punctum.panels.editing.point_editor import PointEditor
from punctum.store.regions import rings_and_names, unused, with_names, with_rings
from punctum.store.specimen import Vertices
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.outlines import HOLE, compartment_names

COLOUR = "#2b5bff"


class Outliner:
    """``wanted`` names the compartments of each image. With none, outlines make up one region."""

    def __init__(
        self, editor: PointEditor[Micrograph], draw: Callable[[DrawnShapes, str], None]
    ) -> None:
        self._editor, self._draw = editor, draw
        self.wanted: list[str] = []
        self.freehand = False
        self._name = ""
        self.shapes = DrawnShapes(editor, editor.layers, "Region", "polygon", COLOUR, self._edited)

    def lacking(self) -> list[str]:
        """Name the wanted compartments that the image on view has no outline of."""
        present = {name.casefold() for name in compartment_names(self._editor.specimen)}
        return [name for name in self.wanted if name.casefold() not in present]

    def start(self) -> None:
        """Draw the first compartment that is lacking, or else another of the first."""
        self._begin([*self.lacking(), *self.wanted, ""][0])

    def turn(self) -> None:
        """Draw under the next name. After the last compartment comes a hole."""
        names = [*(self.wanted or [""]), HOLE]
        here = names.index(self._name) if self._is_drawing() and self._name in names else 0
        self._begin(names[(here + 1) % len(names)])

    def set_freehand(self, freehand: bool) -> None:
        """Choose between dragging around an outline and clicking its corners."""
        is_other, self.freehand = freehand != self.freehand, freehand
        if is_other and self._is_drawing():
            self._begin(self._name)

    def go_on(self) -> None:
        """Draw the next compartment that is lacking, or else turn to the points."""
        if lacking := self.lacking():
            self._begin(lacking[0])
        else:
            self._editor.corrector.use_tool("pan_zoom")
            self._editor.show_overlays()
            self._editor.said.emit(f"Outlined: {', '.join(self.wanted)}. O draws another.")

    def edit(self) -> None:
        """Let the user select outlines, and drag their corners."""
        self._draw(self.shapes, "direct")

    def selected(self) -> list[int]:
        """Return the selected rings, of which there must be some."""
        self._editor.finish_drawing()
        if self.shapes.layer is None or not self.shapes.layer.selected_data:
            raise InputError("Select an outline first: press Edit region, then click it.")
        return sorted(self.shapes.layer.selected_data)

    def rename(self, selected: list[int], name: str) -> None:
        """Give outlines another name, each with its holes."""

        def renamed(now: Micrograph) -> Micrograph:
            rings, names = rings_and_names(now)
            for index in selected:
                old = names[index]
                own = {i for i, each in enumerate(names) if each == old} if old else {index}
                new = unused(name, [each for i, each in enumerate(names) if i not in own])
                names = [new if i in own else each for i, each in enumerate(names)]
            return with_names(now, rings, names)

        self._editor.edit(renamed)

    def _is_drawing(self) -> bool:
        layer = self.shapes.layer
        is_active = layer is self._editor.viewer.layers.selection.active
        return layer is not None and is_active and layer.mode.startswith("add_")

    def _begin(self, name: str) -> None:
        self._editor.finish_drawing()
        self._name = name
        self._draw(self.shapes, "add_polygon_lasso" if self.freehand else "add_polygon")
        if name:
            self._editor.hide_overlays()
        how = "drag around it" if self.freehand else "click its corners, and double-click the last"
        other = " Shift+O takes the next name." if name else ""
        self._editor.said.emit(f"Outline the {name or 'region'}: {how}.{other}")

    def _edited(self, rings: tuple[Vertices, ...]) -> None:
        def keep() -> None:
            is_new = len(rings) > len(rings_and_names(self._editor.specimen)[0])
            self._editor.edit(lambda now: with_rings(now, rings, self._name))
            # An outline that was closed because the user moved on must not call them back.
            if is_new and self.wanted and self._is_drawing():
                self.go_on()

        self._editor.safely(keep)
