"""The state behind a correction panel. It outlives the panel, so closing that loses nothing."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from qtpy.QtCore import QObject, Signal

from punctum.base.settings import Settings
from punctum.panels.editing.corrector import Corrector
from punctum.panels.editing.document import Document
from punctum.panels.kit.layers import OwnLayers, is_own, keeping_selection
from punctum.panels.kit.worker import Debounced, explain
from punctum.spatial.history import History
from punctum.store.entry import Entry
from punctum.store.specimen import SENSITIVITY
from punctum.store.study import Change, Study
from punctum.study.loose import mark_detected

PLACEMENT_EVENTS = ("scale", "translate", "rotate", "shear", "affine", "units")


class Bench(QObject):
    """The open images of one kind, of which one is on view. Gold and fish each subclass this."""

    kind: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    points_name: ClassVar[str]
    class_column: ClassVar[str]
    detection_settings: ClassVar[tuple[str, ...]]
    """The settings that the Study panel asks for before it detects."""
    image_looks: ClassVar[dict[str, dict[str, Any]]]
    """How to show the image of each role. Our layers lie on the first that a document has."""
    overlay_order: ClassVar[tuple[str, ...]]
    """The keys of the layers between the images and the points, lowest first."""

    changed = Signal()
    """The document on view, its specimen or its settings are not what they were."""
    failed = Signal(str)

    def __init__(self, viewer: Any, workspace: Any) -> None:
        super().__init__(workspace)
        self.viewer, self.workspace = viewer, workspace
        self.layers = OwnLayers(viewer, self.kind)
        self.documents: list[Document] = []
        self.document: Document | None = None
        self.settings: Any = self.settings_type()
        self.corrector = Corrector(self)
        self.redraw_soon = Debounced(self, lambda: self.safely(self.redraw))

    @property
    def unsaved_names(self) -> str:
        """The images whose corrections are in no study."""
        return ", ".join(document.specimen.name for document in self.documents if document.unsaved)

    def inputs(self) -> object:
        """Return what a result of the image on view is made from."""
        return None if self.document is None else (self.document.specimen, self.document.settings)

    # What each kind provides.

    def radius(self) -> float:
        """Return the distance within which two points are the same thing, in pixels."""
        raise NotImplementedError

    def classes(self) -> dict[str, Any]:
        """Return the values that ``class_column`` can take, by their names for the user."""
        raise NotImplementedError

    def measure(self, yx: NDArray[np.float64], snap: bool) -> dict[str, Any]:
        """Return the row for a point that the user placed, moved onto its spot if ``snap``."""
        raise NotImplementedError

    def looks(self, points: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64], list[str]]:
        """Return the features, marker sizes and colours of the points on view."""
        raise NotImplementedError

    def in_region(self, points: pd.DataFrame) -> NDArray[np.bool_]:
        """Tell which points are worth reviewing."""
        return np.ones(len(points), bool)

    def review_controls(self, panel: Any) -> Any:
        """Return any controls of this kind's own for the Study panel."""
        return None

    def redraw(self) -> None:
        """Bring the layers up to date."""
        self.corrector.show()

    def sync(self) -> None:
        """Take in any edit on the layers that has not been noticed yet."""
        self.corrector.points.sync()

    def finish_drawing(self) -> None:
        """Like ``sync``, and also close any shape that is half drawn."""
        self.sync()

    # Changing the document on view.

    def open(self, document: Document) -> None:
        """Put a document on view."""
        self.finish_drawing()
        previous, self.document, self.settings = self.document, document, document.settings
        if previous is not None and previous is not document:
            self._follow(previous.layer, "disconnect")
            if previous.study is not None:
                previous.images = {}  # Read again when needed, so that memory stays flat.
        kept = [d for d in self.documents if d.study or d.unsaved or d.layer in self.viewer.layers]
        self.documents = kept if document in kept else [*kept, document]
        self._show_images(document)
        self._follow(document.layer, "connect")
        self.corrector.forget_review()
        self._announce()
        self.redraw_soon.flush()
        self.raise_layers()

    def open_entry(self, study: Study, name: str, images: dict[str, Any]) -> None:
        """Put one of a study's images on view, with its undo history if it was open before."""
        self.sync()
        known = (d for d in self.documents if d.study is study and d.specimen.name == name)
        document = next(known, None) or Document(study.specimen(name), self.settings, study=study)
        document.follow_study()
        document.images = images
        self.open(document)

    def follow_study(self) -> None:
        """Take in what a batch run or the Study panel did to the image on view."""
        document = self.document
        if document is not None and document.study is not None:
            self.sync()
            document.follow_study()
            self.settings = document.settings
            self._announce()

    def set_settings(self, settings: Any) -> None:
        """Change the settings. In a study, all but the sensitivity are the whole study's."""
        self.sync()
        before, self.settings = self.settings.to_dict(), settings
        if (document := self.document) is not None:
            document.settings = settings
            changes = {name: new for name, new in settings.to_dict().items() if new != before[name]}
            if document.study is not None:
                self._store_settings(document, document.study, changes)
        self._announce()

    def update(self, document: Document, **changes: Any) -> None:
        """Change a specimen's pixel size, regions, lines or details."""
        before = document.specimen
        document.specimen = replace(before, **changes)
        document.edited |= changes.keys() != {"pixel_size_nm"}
        details = document.specimen.details
        edited = {key: new for key, new in details.items() if new is not before.details.get(key)}

        def onto(entry: Entry) -> dict[str, Any]:
            """Keep the details that a batch has stored meanwhile."""
            kept = {
                k: v for k, v in entry.details.items() if k in details or k not in before.details
            }
            return changes | {"details": kept | edited}

        if (study := document.study) is not None:
            self.safely(lambda: study.update_all([before.name], onto))
        self._announce()

    def edit(self, document: Document, change: Change) -> None:
        """Change a point table as one undo step."""
        document.edited = True
        self._write_points(document, lambda history: history.push(change(history.table)))

    def add_detection(
        self, document: Document, merge: Change, details: dict[str, Any], settings: Any = None
    ) -> None:
        """Merge a detection made with ``settings``. The document need not be on view any more."""
        self.sync()
        edited = document.edited
        self._write_points(document, lambda history: history.rebase(merge(history.table)))
        self.update(document, details=document.specimen.details | details)
        document.detected_with, document.edited = settings or document.settings, edited
        self.corrector.forget_review()
        if (study := document.study) is not None:
            record = document.detected_with.to_dict()
            self.safely(lambda: mark_detected(study, document.specimen.name, record))
        self.changed.emit()

    def travel(self, back: bool) -> None:
        """Undo or redo a step."""
        self.sync()
        if (document := self.document) is not None:
            before, verb = document.specimen.points, "undo" if back else "redo"
            self.corrector.said.emit(f"{'Undid' if back else 'Redid'} an edit of the points.")
            self._write_points(document, History.undo if back else History.redo)
            if document.specimen.points is before:
                self.corrector.said.emit(f"No edit of the points is left to {verb}.")

    def restore_images(self) -> None:
        """Bring back the image on view, if its layer was deleted."""
        document = self.corrector.document
        if document.images and document.layer not in self.viewer.layers:
            self.open(document)

    def raise_layers(self) -> None:
        """Put the image on view over any others, our overlays over it, and the points on top."""
        layers = self.viewer.layers
        keys = dict.fromkeys([*self.image_looks, *self.overlay_order, "points", "focus"])
        ours = [self.corrector.document.layer, *map(self.layers.get, keys)]
        stack = [layer for layer in dict.fromkeys(ours) if layer is not None and layer in layers]
        if list(layers)[len(layers) - len(stack) :] != stack:
            with keeping_selection(self.viewer):
                for layer in stack:
                    layers.move(layers.index(layer), len(layers))

    def safely(self, action: Callable[[], object]) -> None:
        """Do something that no panel asked for, and announce any error."""
        try:
            action()
        except Exception as error:
            self.failed.emit(explain(error))

    def _store_settings(self, document: Document, study: Study, changes: dict[str, Any]) -> None:
        if SENSITIVITY in changes:
            own = {SENSITIVITY: changes.pop(SENSITIVITY)}
            self.update(document, details=document.specimen.details | own)
        if changes:
            self.corrector.said.emit("That setting now holds for every image of the study.")
            self.safely(lambda: study.update_settings(**changes))

    def _write_points(self, document: Document, step: Callable[[History], object]) -> None:
        """Let ``step`` advance the history from the latest table, which a batch may have made."""
        history = document.history

        def advanced(latest: pd.DataFrame) -> pd.DataFrame:
            history.rebase(latest)
            step(history)
            return history.table

        if (study := document.study) is None:
            advanced(history.table)
        else:
            self.safely(lambda: study.edit_points(document.specimen.name, advanced))
        document.specimen = replace(document.specimen, points=history.table)
        self._announce()

    def _announce(self) -> None:
        self.redraw_soon.request()
        self.changed.emit()

    def _follow(self, layer: Any, how: str) -> None:
        for name in PLACEMENT_EVENTS if layer is not None else ():
            getattr(getattr(layer.events, name), how)(self._on_image_moved)

    def _on_image_moved(self, _: object) -> None:
        self.redraw_soon.request()

    def _show_images(self, document: Document) -> None:
        """Show the document's images on layers of ours, unless the user's own layer has them."""
        on_users_layer = document.layer in self.viewer.layers and not is_own(document.layer)
        for role, look in reversed(self.image_looks.items()):
            image = None if on_users_layer else document.images.get(role)
            layer = self.layers.get(role)
            if layer is not None and (image is None or layer.rgb != (image.ndim == 3)):
                self.layers.remove(role)
            if image is not None:
                name = f"{document.specimen.name} {look.get('name', '')}".strip()
                name = name.replace("/", " · ")  # napari makes file names of layers' names.
                limits = {"contrast_limits": _display_range(image)}
                layer = self.layers.show(role, "image", image, look, name=name, **limits)
                document.layer = layer


def _display_range(image: NDArray[Any]) -> tuple[float, float]:
    stride = max(max(image.shape) // 600, 1)
    low, high = np.nanpercentile(image[::stride, ::stride].astype(float), [0.01, 99.99])
    return float(low), float(max(high, low + 1e-6))
