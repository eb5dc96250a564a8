"""Choosing among the open images."""

from collections.abc import Callable
from typing import Any

from napari.layers import Image, Layer
from qtpy.QtWidgets import QComboBox

from punctum.panels.editing.editor import Editor, OpenImage
from punctum.panels.kit import Panel
from punctum.panels.kit.layers import is_own
from punctum.panels.kit.widgets import keep_narrow


def is_users_image(layer: Layer) -> bool:
    """Say whether a layer is an image that the user opened."""
    return isinstance(layer, Image) and not is_own(layer)


class ImageChoice(QComboBox):
    """Lists the images outside a study and, given ``on_layer``, image layers not yet in use.

    An image with corrections stays listed after its image layer is deleted.
    """

    def __init__(
        self, panel: Panel, editor: Editor[Any], on_layer: Callable[[Image], None] | None = None
    ) -> None:
        super().__init__(toolTip="The image to work on. Each keeps its own points.")
        keep_narrow(self)
        self.setPlaceholderText("none yet")
        self._editor, self._on_layer = editor, on_layer
        self._items: list[OpenImage[Any] | Image] = []
        self.activated.connect(panel.guarded(self._on_chosen))
        events = panel.viewer.layers.events
        for signal in (events.inserted, events.removed, events.renamed, editor.changed):
            panel.listen(signal, self.refresh)
        self.refresh()

    def refresh(self) -> None:
        """List the choices again."""
        editor = self._editor
        listed = [o for o in editor.open_images if o.draft or o is editor.opened]
        taken = [opened.layer for opened in listed]
        layers = [x for x in editor.viewer.layers if is_users_image(x) and x not in taken]
        self._items = [*listed, *(layers if self._on_layer else ())]
        self.clear()
        self.addItems([self._title(x) for x in self._items])
        self.setCurrentIndex(listed.index(editor.opened) if editor.opened else -1)

    def _title(self, item: OpenImage[Any] | Image) -> str:
        if not isinstance(item, OpenImage):
            return str(item.name)
        return "Image" if self._editor.blind and not item.draft else item.specimen.name

    def _on_chosen(self) -> None:
        item = self._items[self.currentIndex()]
        self.refresh()
        if isinstance(item, OpenImage):
            self._editor.show(item)
        elif self._on_layer is not None:
            self._on_layer(item)
