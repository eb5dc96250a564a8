"""What the panels of one window share. It lasts as long as the window."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import QEvent, QObject, Signal

from punctum.panels.dropping import FolderDrops

if TYPE_CHECKING:
    from punctum.panels.editing.bench import Bench
    from punctum.store.study import Study
    from punctum.study.gold.analysis import GoldResult

# Named, so that a window loads only the kinds that it uses.
BENCHES = {"gold": "GoldBench", "fish": "FishBench"}


class Workspace(QObject):
    """The open study and the open images. It stops the window closing on unsaved work."""

    changed = Signal()
    """Points, settings or the study changed, so results made from them are out of date."""
    study_changed = Signal()
    """Another study is open."""

    def __init__(self, viewer: Any) -> None:
        window = _main_window(viewer)
        super().__init__(window)
        self.viewer = viewer
        self.study: Study | None = None
        self.benches: dict[str, Bench] = {}
        window.installEventFilter(self)
        FolderDrops(viewer, window)
        viewer.layers.events.inserted.connect(self._on_layer_inserted, position="first")

    def bench(self, kind: str) -> Any:
        """Return the open images of a kind, "gold" or "fish"."""
        if kind not in self.benches:
            bench_type = getattr(import_module(f"punctum.panels.{kind}.bench"), BENCHES[kind])
            self.benches[kind] = bench = bench_type(self.viewer, self)
            bench.changed.connect(self.changed)
        return self.benches[kind]

    @property
    def gold_result(self) -> "GoldResult | None":
        """The analysis of the micrograph on view, if it has been searched for particles."""
        bench: Any = self.benches.get("gold")
        if bench is None or bench.document is None or bench.document.untouched:
            return None
        return bench.result_now()

    def set_study(self, study: "Study | None") -> None:
        """Make a study the open one."""
        self.study = study
        self.study_changed.emit()
        self.changed.emit()

    def sync(self) -> None:
        """Take in any edit on the layers that has not been noticed yet."""
        for bench in self.benches.values():
            bench.sync()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ask about unsaved work before the window closes."""
        if event.type() != QEvent.Type.Close or not (self.benches or self.study):
            return False
        from punctum.panels.editing.saving import may_close

        if may_close(self, watched):
            return False
        event.ignore()
        return True

    def _on_layer_inserted(self, event: Any) -> None:
        from punctum.panels.kit.layers import disown_copy

        disown_copy(event.value, self.viewer.layers)


def workspace_of(viewer: Any) -> Workspace:
    """Return a window's workspace."""
    return _main_window(viewer).findChild(Workspace) or Workspace(viewer)


def _main_window(viewer: Any) -> Any:
    return viewer.window.main_menu.parent()
