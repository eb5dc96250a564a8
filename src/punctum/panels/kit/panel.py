"""The base of every panel, and the one way in which a result is made."""

from collections.abc import Callable
from typing import TypeVar

import napari

from punctum.base.progress import Progress
from punctum.panels.kit.frame import PLUGIN, Frame
from punctum.panels.kit.results import Inputs, ResultView, present_key
from punctum.panels.kit.widgets import Step
from punctum.panels.kit.worker import Runner
from punctum.study.output import Output

T = TypeVar("T")


def open_panel(viewer: napari.Viewer, name: str) -> Frame:
    """Dock a panel by its name in the menu, bring it to the front and return it."""
    dock, panel = viewer.window.add_plugin_dock_widget(PLUGIN, name, tabify=True)
    dock.show()
    dock.raise_()
    return panel


class Panel(Frame):
    """Base of the docked widgets. A subclass's argument must be named ``napari_viewer``."""

    def add_results(self, step: Step | None = None, *, inputs: Inputs) -> ResultView:
        """Add a place for a result of ``inputs()``, under ``step`` or at the end."""
        return (step or self.body).add(ResultView(self, inputs))

    def offer_export_view(self) -> None:
        """Put the Export view button under the steps, where it is always in sight."""
        runner = self.add_runner()

        def ask() -> None:
            from punctum.panels.kit.export_view.dialog import ViewDialog

            ViewDialog(self, runner).open()

        tooltip = (
            "Save the image and its overlays as a figure at full resolution, with a legend and a "
            "scale bar."
        )
        self.column.insertWidget(1, self.button("Export view…", tooltip, ask))

    def make_result(
        self,
        view: ResultView,
        work: Callable[[Progress], T],
        show: Callable[[T], object] | None = None,
        *,
        runner: Runner | None = None,
        inputs: Inputs | None = None,
    ) -> None:
        """Take the key of the view's inputs, do ``work`` in a worker, and show its output.

        ``show`` is for work that returns more than an output, and must call ``view.show_output``.
        ``inputs`` replaces the view's own, where several analyses share one view.
        """
        inputs = inputs or view.inputs
        key = present_key(inputs)

        def on_done(result: T) -> None:
            view.begin_result(inputs, key)
            if show is not None:
                show(result)
            else:
                assert isinstance(result, Output)
                view.show_output(result)
                self.reveal(view)
            if not view.live:
                view.check()

        (runner or self.runner).start(work, on_done)
