"""A guard against a crash in napari's drawing, which would take unsaved corrections with it.

When a layer is removed, napari frees its OpenGL objects in whichever context happens to be current.
That is often Qt's own, and a later draw then reads freed memory.
"""

import napari
from qtpy.QtCore import QObject
from qtpy.QtWidgets import QOpenGLWidget


class _ContextGuard(QObject):
    def make_current(self, _: object) -> None:
        self.parent().makeCurrent()


def guard_layer_removal(viewer: napari.Viewer) -> None:
    """Make the canvas's context current whenever one of a viewer's layers is removed."""
    for canvas in viewer.window.main_menu.parent().findChildren(QOpenGLWidget):
        if canvas.findChild(_ContextGuard) is None:
            guard = _ContextGuard(canvas)
            viewer.layers.events.removing.connect(guard.make_current)
