"""An editor whose points can be corrected, with the same keys on every one of its layers."""

from functools import partial

from napari.layers import Shapes

from punctum.panels.editing.corrector import Corrector
from punctum.panels.editing.editor import OpenImage
from punctum.panels.editing.view import ImageView, Keys
from punctum.panels.workspace import Workspace
from punctum.store.specimen import S
from punctum.study.kind import Kind


class PointEditor(ImageView[S]):
    """Serves any kind as it is. Gold and fish add their outlines and overlays."""

    def __init__(self, workspace: Workspace, kind: Kind[S]) -> None:
        super().__init__(workspace, kind)
        self.corrector = Corrector(self)
        self._start_binding_keys()

    def redraw(self) -> None:
        """Bring the layers up to date."""
        if self.opened is not None:
            self.corrector.show()

    def sync(self) -> None:
        """Take in any edit of the points that has not been noticed yet."""
        self.corrector.points.sync()

    def _show(self, before: OpenImage[S] | None) -> None:
        self.corrector.forget_review()
        super()._show(before)

    def _keys(self, key: str) -> Keys:
        corrector = self.corrector
        keys = super()._keys(key) | {
            "N": corrector.next_doubtful,
            "Y": corrector.accept,
            "X": corrector.reject,
            "C": corrector.reclassify,
        }
        if key != "points":  # There, napari's own keys do the same.
            keys |= {
                "P": partial(corrector.use_tool, "add"),
                "S": partial(corrector.use_tool, "select"),
            }
            keys |= dict.fromkeys(["Delete", "Backspace"], partial(self._delete_on, key))
        return keys

    def _delete_on(self, key: str) -> None:
        """Delete an outline only if the user has taken up the tool for that, and picked one."""
        layer = self.layers.get(key)
        if isinstance(layer, Shapes) and layer.mode in ("select", "direct") and layer.selected_data:
            layer.remove_selected()
        else:
            self.corrector.delete_selected()
