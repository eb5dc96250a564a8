"""Real mouse and key events on a real napari window."""

import numpy as np
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QPushButton

from punctum.panels.kit.worker import wait_until_idle

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def canvas(viewer):
    return viewer.window._qt_viewer.canvas.native


def on_screen(viewer, layer, yx):
    camera, widget = viewer.scene.camera, canvas(viewer)
    dy, dx = (np.array(layer.data_to_world(yx)) - camera.center[-2:]) * camera.zoom
    return QPoint(round(widget.width() / 2 + dx), round(widget.height() / 2 + dy))


def look_at(viewer, layer, yx, zoom=4):
    viewer.scene.camera.center = tuple(layer.data_to_world(yx))
    viewer.scene.camera.zoom = zoom / layer.scale[-1]
    QApplication.processEvents()


def click(viewer, layer, yx):
    QTest.mouseClick(canvas(viewer), LEFT, NO_KEY, on_screen(viewer, layer, yx))
    wait_until_idle()


def move(widget, place, buttons):
    where = QPointF(place), QPointF(widget.mapToGlobal(place))
    event = QMouseEvent(QEvent.Type.MouseMove, *where, Qt.MouseButton.NoButton, buttons, NO_KEY)
    QApplication.sendEvent(widget, event)
    QTest.qWait(40)


def drag_between(widget, start, end, pause_ms=0):
    QTest.mousePress(widget, LEFT, NO_KEY, start)
    for share in (0.3, 0.6, 1.0):
        move(widget, start + (end - start) * share, LEFT)
        QTest.qWait(pause_ms)
    QTest.mouseRelease(widget, LEFT, NO_KEY, end)
    wait_until_idle()


def drag(viewer, layer, start, end, pause_ms=0):
    places = (on_screen(viewer, layer, yx) for yx in (start, end))
    drag_between(canvas(viewer), *places, pause_ms)


def key(viewer, name, modifiers=NO_KEY):
    canvas(viewer).setFocus()
    QTest.keyClick(canvas(viewer), getattr(Qt.Key, f"Key_{name}"), modifiers)
    wait_until_idle()


def press(panel, text, wait=True):
    (button,) = (b for b in panel.findChildren(QPushButton, text) if b.isVisibleTo(panel))
    assert button.isEnabled(), text
    QTest.mouseClick(button, LEFT)
    if wait:
        wait_until_idle()


def type_into(box, text):
    box.selectAll()
    QTest.keyClick(box, Qt.Key.Key_Backspace)
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    wait_until_idle()


def pixel_on_plot(plot, x, y):
    plot.draw()
    across, up = plot.figure.axes[0].transData.transform((x, y)) / plot.device_pixel_ratio
    return QPoint(round(across), round(plot.height() - up))


def drag_on_plot(plot, start, end):
    start, end = pixel_on_plot(plot, *start), pixel_on_plot(plot, *end)
    QTest.mousePress(plot, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(plot, end)
    QTest.mouseRelease(plot, Qt.MouseButton.LeftButton, pos=end)
