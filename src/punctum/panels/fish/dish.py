"""The other larvae of the image on view: their numbers and outlines, and adding a missed one."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QObject

from punctum.base.errors import InputError
from punctum.fish.registration import Registration, larva_at
from punctum.panels.fish.landmarks import CLICKS, LINE_WIDTH, SURE, UNSURE, dotted
from punctum.panels.fish.scenes import LARVA
from punctum.panels.fish.view import LarvaView
from punctum.panels.kit import Debounced, Runner
from punctum.panels.kit.layers import FIGURE, InFigure, align, placement
from punctum.store.history import History
from punctum.store.sharing import sharing_image
from punctum.study.fish.analysis import DOUBTFUL, LarvaResult
from punctum.study.fish.dishes import add_larva, remove_larva
from punctum.study.fish.finding import body_image
from punctum.study.fish.larva import Larva

OTHER, EXCLUDED = "#b388ff", "#a8a8a8"
LEGEND = {OTHER: "Other larvae", EXCLUDED: "Excluded larvae", UNSURE: "Outline (doubtful)"}
BEFORE_SNOUT = (100, -45)
"""Where a larva's number stands, on the built-in template."""


class DishLayers(QObject):
    """One click adds a larva. If none is made out there, its ends are asked for, then its belly."""

    def __init__(self, editor: LarvaView) -> None:
        super().__init__(editor)
        self._editor = editor
        self._drawn: object = None
        self._clicks_needed = 0
        self._histories: dict[str, History[Larva]] = defaultdict(History)
        self._finder = Runner(self)
        self._finder.failed.connect(editor.failed)
        self._take_soon = Debounced(self, lambda: editor.safely(self._take_clicks))

    @property
    def larvae(self) -> list[Larva]:
        """All the larvae of the image on view."""
        return sharing_image(self._editor.specimen, self._editor.current.study.specimens)

    def turn_to(self, name: str, then: Callable[[], object] = lambda: None) -> None:
        """Put another of them on view."""
        editor, opened = self._editor, self._editor.current
        if opened.draft is None:
            editor.open_from(opened.study, name, then)
            return
        # A draft is one open image, however many larvae it has.
        editor.sync()
        self._histories[opened.specimen.id] = opened.history
        opened.specimen = opened.study.specimen(name)
        opened.history = self._histories[opened.specimen.id]
        editor.show(opened)
        then()

    def remove(self) -> None:
        """Forget the larva on view, which is none, and turn to another."""
        editor, study, name = self._editor, self._editor.current.study, self._editor.specimen.name

        def forget() -> None:
            editor.change_study(lambda: remove_larva(study, name))
            editor.said.emit(f"{name} is removed. Add larva brings it back.")

        if other := next((larva for larva in self.larvae if larva.name != name), None):
            self.turn_to(other.name, forget)
        else:
            forget()

    def start_adding(self) -> None:
        """Make the next click add a larva."""
        editor = self._editor
        if not editor.current.images:
            raise InputError(f"{editor.specimen.name} has no image in which to find a larva.")
        if editor.specimen.detected is None and not editor.specimen.trouble:
            raise InputError("Press Detect first, which finds most larvae by itself.")
        editor.restore_images()
        editor.scenes.show(LARVA)
        editor.scenes.frame()
        self._ask_for(1, "Click the missed larva.")

    def stop_adding(self) -> None:
        """Give up on that."""
        self._clicks_needed = 0
        self._finder.cancel()
        self._editor.layers.remove("new larva")

    def show(self) -> None:
        """Number the larvae, and outline those that are not on view."""
        editor, opened = self._editor, self._editor.current
        larvae = [larva for larva in self.larvae if larva.number and larva.placed]
        if not larvae:
            editor.layers.remove("larvae")
            return
        colours = [self._colour(larva) for larva in larvae]
        wanted = (opened.specimen.id, [(x.number, x.placed) for x in larvae], colours)
        if wanted != self._drawn or editor.layers.get("larvae") is None:
            self._draw(larvae, colours)
            self._drawn = wanted
        align(editor.layers.get("larvae"), opened.layer)

    def _draw(self, larvae: list[Larva], colours: list[str]) -> None:
        opened = self._editor.current
        places, texts, tints = list[NDArray[np.float64]](), list[str](), list[str]()
        for larva, colour in zip(larvae, colours, strict=True):
            assert larva.placed is not None
            fit = larva.placed.on()
            dots = [] if larva.id == opened.specimen.id else list(dotted(fit.outline))
            places += [fit.to_image([BEFORE_SNOUT])[0], *dots]
            texts += [str(larva.number), *[""] * len(dots)]
            tints += ["transparent", *[colour] * len(dots)]
        look = {"name": "Larvae", "canvas_size_limits": (1, 2)} | placement(opened.layer)
        layer = self._editor.layers.show(
            "larvae",
            "points",
            np.array(places),
            look,
            face_color=tints,
            border_color=tints,
            size=LINE_WIDTH * max(opened.specimen.shape),
            metadata={FIGURE: InFigure(LEGEND, is_dotted=True)},
        )
        layer.text = {"string": {"array": texts, "default": ""}, "color": SURE, "size": 14}
        layer.editable = False

    def _colour(self, larva: Larva) -> str:
        if larva.state == "excluded":
            return EXCLUDED
        return UNSURE if LarvaResult(larva, self._editor.settings).verdict == DOUBTFUL else OTHER

    def _ask_for(self, clicks: int, words: str) -> None:
        editor = self._editor
        self._clicks_needed, is_new = clicks, editor.layers.get("new larva") is None
        look = {"name": "New larva", "face_color": SURE} | placement(editor.current.layer)
        layer = editor.layers.show("new larva", "points", np.empty((0, 2)), look)
        if is_new:
            layer.events.data.connect(self._take_soon.request)
        editor.layers.start_adding(layer)
        editor.said.emit(words)

    def _take_clicks(self) -> None:
        editor, layer = self._editor, self._editor.layers.get("new larva")
        if not self._clicks_needed or layer is None or not len(layer.data):
            return
        if len(layer.data) < self._clicks_needed:
            editor.said.emit(list(CLICKS.values())[len(layer.data)])
            return
        image = body_image(editor.specimen, editor.current.images)
        clicks = np.array(layer.data[: self._clicks_needed], float)
        self._finder.start(lambda _: _made_out(image, clicks), self._on_found)

    def _on_found(self, registration: Registration | None) -> None:
        editor = self._editor
        if registration is None and self._clicks_needed == 1:
            self._ask_for(2, f"No larva was made out there. {CLICKS['snout']}")
        elif registration is None:
            self._clicks_needed = 3
            editor.said.emit(CLICKS["belly"])
        else:
            self.stop_adding()
            study, beside, added = editor.current.study, editor.specimen.name, list[Larva]()
            editor.change_study(lambda: added.append(add_larva(study, beside, registration)))
            editor.said.emit(f"Added {added[0].name}.")
            self.turn_to(added[0].name, editor.detect)


def _made_out(image: Any, clicks: NDArray[np.float64]) -> Registration | None:
    try:
        return larva_at(image, clicks)
    except InputError:
        if len(clicks) == len(CLICKS):
            raise
        return None
