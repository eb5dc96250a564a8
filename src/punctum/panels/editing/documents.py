"""Choosing among the open images."""

from collections.abc import Callable
from typing import Any

from qtpy.QtWidgets import QComboBox

from punctum.panels.editing.bench import Bench
from punctum.panels.editing.document import Document
from punctum.panels.kit import Panel
from punctum.panels.kit.layers import is_own
from punctum.panels.kit.widgets import keep_narrow


def is_users_image(layer: Any) -> bool:
    """Say whether a layer is an image that the user opened."""
    return type(layer).__name__ == "Image" and not is_own(layer)


class DocumentChoice(QComboBox):
    """Lists the documents outside a study and, given ``on_layer``, image layers that have none.

    A document with corrections stays listed after its image layer is deleted.
    """

    def __init__(
        self, panel: Panel, bench: Bench, on_layer: Callable[[Any], None] | None = None
    ) -> None:
        super().__init__(toolTip="The image to work on. Each keeps its own points.")
        keep_narrow(self)
        self.setPlaceholderText("none yet")
        self._bench, self._on_layer = bench, on_layer
        self._items: list[Any] = []
        self.activated.connect(panel.guarded(self._on_chosen))
        events = panel.viewer.layers.events
        for signal in (events.inserted, events.removed, events.renamed, bench.changed):
            panel.listen(signal, self.refresh)
        self.refresh()

    def refresh(self) -> None:
        """List the choices again."""
        bench = self._bench
        documents = [d for d in bench.documents if d.study is None or d is bench.document]
        taken = [document.layer for document in documents]
        layers = [x for x in bench.viewer.layers if is_users_image(x) and x not in taken]
        self._items = [*documents, *(layers if self._on_layer else ())]
        self.clear()
        self.addItems([x.specimen.name if x in documents else x.name for x in self._items])
        self.setCurrentIndex(documents.index(bench.document) if bench.document else -1)

    def _on_chosen(self) -> None:
        item = self._items[self.currentIndex()]
        self.refresh()
        if isinstance(item, Document):
            self._bench.open(item)
        elif self._on_layer is not None:
            self._on_layer(item)
