"""What holds for every panel, and what people do by accident."""

import gc

import numpy as np
import pytest
from mouse import LEFT, NO_KEY, canvas
from qtpy.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QPushButton,
    QTableView,
)

from punctum.panels.kit import open_panel
from punctum.panels.window import PANELS, build_window
from punctum.study import new_study
from punctum.study.gold.micrograph import Micrograph


def has_tooltip(control, panel):
    """Parts of a larger control, such as a spin box's text, show that one's tooltip."""
    parent = control.parent()
    if control.toolTip() or isinstance(parent, QTableView):
        return True
    return parent is not panel and has_tooltip(parent, panel)


def test_every_panel_fits_explains_itself_and_survives_any_button_with_nothing_loaded(
    viewer, settle, monkeypatch, caplog
):
    for name in ("open_file", "open_files", "choose_folder", "save_file", "ask_text", "ask_choice"):
        monkeypatch.setattr(f"punctum.panels.kit.dialogs.{name}", lambda *_: None)
    for name in reversed(PANELS):
        panel = open_panel(viewer, name)
        settle()
        assert panel.scroll_area.horizontalScrollBar().maximum() == 0, name
        for kind in (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit):
            assert [c for c in panel.findChildren(kind) if not has_tooltip(c, panel)] == [], name
        for button in panel.findChildren(QPushButton):
            button.click()
            panel.cancel()
        settle()
        assert not [record for record in caplog.records if record.name == "punctum"], name
    assert viewer.window._qt_window.width() <= 1366
    assert viewer.window._qt_window.height() <= 768


@pytest.mark.parametrize("name", [name for name in PANELS if name != "VEGF simulation"])
def test_a_panel_closed_in_the_middle_of_its_sample_opens_again(viewer, settle, caplog, name):
    panel = open_panel(viewer, name)
    buttons = panel.findChildren(QPushButton)
    sample = next(b for b in buttons if any(w in b.text().lower() for w in ("sampl", "simulate")))
    sample.click()
    sample.click()
    viewer.window.remove_dock_widget(panel)
    del panel, buttons, sample
    gc.collect()
    settle()
    assert open_panel(viewer, name).isVisible()
    viewer.layers.clear()
    settle()
    assert not [record for record in caplog.records if record.name == "punctum"]


def test_the_start_up_window_has_the_sample_analysed(qtbot, settle):
    viewer = build_window(sample=True)
    settle()
    summary = open_panel(viewer, "Gold particles").results.view.summary.text()
    viewer.close()
    assert summary.startswith("Clustered")


def test_removing_layers_does_not_crash_the_next_draw(viewer):
    open_panel(viewer, "Study")
    places = np.random.default_rng(0).uniform(0, 99, (3000, 2))
    image, points = viewer.add_image(np.eye(99)), viewer.add_points(places[:4])
    for layer in (image, points):
        viewer.screenshot(flash=False)
        QApplication.processEvents()
        viewer.layers.remove(layer)
    viewer.add_points(places).add([1, 1])
    assert viewer.screenshot(flash=False)[..., :3].any()


def test_a_dropped_study_opens_in_the_study_panel(viewer, settle, tmp_path):
    new_study(tmp_path, "gold").add(Micrograph("cell", (50, 50)))
    workspace = open_panel(viewer, "Gold particles").editor.workspace
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(tmp_path))])
    for kind, place in ((QDragEnterEvent, QPoint(9, 9)), (QDropEvent, QPointF(9, 9))):
        event = kind(place, Qt.DropAction.CopyAction, dropped, LEFT, NO_KEY)
        QApplication.sendEvent(canvas(viewer), event)
    settle()
    assert [entry.name for entry in workspace.study.specimens] == ["cell"]
