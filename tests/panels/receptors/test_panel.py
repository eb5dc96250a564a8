import numpy as np
import pandas as pd
import pytest
from flow_files import BEAD_LEVELS, bead_signal, write_fcs
from mouse import drag_on_plot, pixel_on_plot
from qtpy.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent, QWheelEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QComboBox, QLineEdit, QPushButton
from typer.testing import CliRunner

from punctum import receptors
from punctum.cli import app
from punctum.panels.kit import dialogs, open_panel

LEFT = Qt.MouseButton.LeftButton
CELLS = receptors.simulate_cells()
LEVELS = str(BEAD_LEVELS)[1:-1]


@pytest.fixture
def panel(viewer, settle):
    panel = open_panel(viewer, "Receptors")
    settle()
    return panel


def click(panel, text):
    (panel.findChild(QPushButton, text) or panel.stage.findChild(QPushButton, text)).click()


def summary(panel):
    assert panel.experiment.check(), panel.message.text()
    return panel.experiment.output.tables["summary"]


def test_gates_are_drawn_with_the_mouse_in_the_windows_middle(viewer, panel, settle):
    assert not panel.stage.isVisible()
    click(panel, "Try the sample")
    settle()
    gating, plot = panel.gating, panel.gating.plot
    panel.stage.turn_to(gating)
    gating.show_channels("CD34", "FSC-A")
    settle()
    assert plot.isVisible() and plot.height() > 0.7 * panel.stage.parent().height()
    drag_on_plot(plot, (2000, 3e4), (5e4, 1.5e5))
    for corner in [(30, 9e4), (60, 9e4)]:
        QTest.mouseClick(plot, LEFT, pos=pixel_on_plot(plot, *corner))
    QTest.keyClick(plot, Qt.Key.Key_Escape)
    for corner in [(20, 4e4), (1400, 4e4), (1400, 2.3e5), (20, 2.3e5), (20, 4e4)]:
        QTest.mouseClick(plot, LEFT, pos=pixel_on_plot(plot, *corner))
    settle()
    sizes = summary(panel)["cells"].tolist()
    assert sizes == pytest.approx([(CELLS.CD34 > 2000).sum(), (CELLS.CD34 < 1400).sum()], rel=0.01)
    assert len(panel.session.tube.gates[1].parts[0].vertices) == 4
    assert panel.tree.items["population 1"].text(1) == f"{sizes[0]:,}"

    drag_on_plot(plot, panel.session.tube.gates[0].parts[0].vertices[0], (9000, 6e4))
    settle()
    assert summary(panel)["cells"][0] < 0.8 * sizes[0]
    click(panel, "Undo")
    gating.show_channels("VEGFR1", None, within="population 2")
    settle()
    drag_on_plot(plot, (3000, 10), (7e4, 10))
    settle()
    drag_on_plot(plot, (3000, 10), (8000, 10))
    panel.tree.items["population 3"].setText(0, "bright")
    settle()
    found = summary(panel).set_index("population")
    assert found["cells"].tolist()[:2] == sizes
    assert found.at["bright", "geometric_mean"] == pytest.approx(24_000, rel=0.04)
    assert panel.tree.items["bright"].parent() is panel.tree.items["population 2"]

    wide, at = plot.figure.axes[0].get_xlim(), QPointF(pixel_on_plot(plot, 2e4, 10))
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(plot, QWheelEvent(at, at, QPoint(), QPoint(0, 360), *keys, False))
    settle()
    low, high = plot.figure.axes[0].get_xlim()
    assert wide[0] < low < 2e4 < high < wide[1]

    panel.calibration_step.set_folded(False)
    settle()
    assert panel.scroll_area.horizontalScrollBar().maximum() == 0
    for owner in (panel, panel.stage):
        kinds = QPushButton, QComboBox, QLineEdit
        assert all(control.toolTip() for kind in kinds for control in owner.findChildren(kind))
    open_panel(viewer, "Pattern simulator")
    settle()
    assert not panel.stage.isVisible()


@pytest.mark.usefixtures("no_figures")
def test_a_dragged_cutoff_outlasts_a_moved_gate_and_is_exported(panel, settle, tmp_path):
    panel.sources.use_sample()
    panel.gating.add_shape(receptors.Range("CD34", low=0), "cells")
    settle()
    drag_on_plot(panel.results.plot, (summary(panel)["cutoff"][0], 100), (10_000, 100))
    settle()
    moved = summary(panel)["cutoff"][0]
    assert moved == pytest.approx(10_000, rel=0.05)
    drag_on_plot(panel.results.plot, (moved, 100), (0, 100))
    assert "keeps fewer than 100" in panel.message.text()

    panel.choose_channel("VEGFR2")
    settle()
    assert summary(panel)["cutoff_set_by"][0] == "search"
    panel.choose_channel("VEGFR1")
    panel.gating.reshape("cells", receptors.Range("CD34", low=1))
    settle()
    panel.experiment.export_all(tmp_path)
    settle()
    assert (pd.read_csv(tmp_path / "cells.csv")["kept"] == (moved > CELLS.VEGFR1)).all()
    assert pd.read_excel(tmp_path / "tables.xlsx")["cutoff"][0] == moved
    click(panel, "Reset cutoff")
    panel.search_form.edit(guards=False, threshold_percent=2)
    settle()
    expected = receptors.low_bin_search(CELLS.VEGFR1, 2, False).cutoff
    assert summary(panel)["cutoff"][0] == pytest.approx(expected)


def test_one_click_hands_cells_to_the_simulation(viewer, panel, settle):
    panel.sources.use_sample()
    panel.bootstrap_form.edit(trials=3)
    settle()
    sending = panel.sending
    sending.cell_type.setCurrentText("Tumour cells")
    click(panel, "Send to VEGF simulation")
    settle()
    vegf = open_panel(viewer, "VEGF simulation")
    kept = CELLS.VEGFR1[receptors.low_bin_search(CELLS.VEGFR1).kept]
    assert vegf.scenario().tumour_cells.vegfr1.mean() == pytest.approx(kept.mean())
    assert len(vegf.received["tumour_cells", "vegfr1"].extremes) == 6
    assert vegf.results.plot.isVisible() and not panel.stage.isVisible()

    sending.receptor.setCurrentText("NRP1")
    click(panel, "Send to VEGF simulation")
    settle()
    assert vegf.scenario().parameters.tumour_cells_nrp1 == pytest.approx(kept.mean())

    click(panel, "Send to Domain fit")
    settle()
    sent = open_panel(viewer, "Domain fit").signalling.value().receptors
    assert sent == pytest.approx(kept.median(), abs=0.5)


def test_files_beads_pools_and_compensation(panel, settle, tmp_path, monkeypatch):
    pe, fitc = np.random.default_rng(0).lognormal(np.log(1000), 0.5, (2, 2, 3000))
    files = [
        write_fcs(tmp_path / f"{n}.fcs", {"PE": pe[n] + 0.2 * fitc[n], "FITC": fitc[n]}, P1S="KDR")
        for n in (0, 1)
    ]
    panel.sources.use_sample()
    panel.gating.add_shape(receptors.Range("CD34", low=2000))
    monkeypatch.setattr(dialogs, "open_files", lambda *_: files)
    click(panel, "Open files…")
    click(panel, "Open files…")
    settle()
    assert (panel.channel.currentText(), len(summary(panel))) == ("KDR (PE)", 2)
    click(panel, "Send to VEGF simulation")
    settle()
    assert "Calibrate with beads" in panel.message.text()

    references = panel.references
    references.use("beads", write_fcs(tmp_path / "beads.fcs", {"PE": bead_signal(gain=0.5)}))
    references.set_lot(bead_levels="474, 5359, 23843")
    settle()
    assert "more peaks" in panel.problem.text()
    assert panel.results.output is None and panel.experiment.output is None
    assert references.plot.figure.axes[0].patches
    references.set_lot(bead_levels=LEVELS)
    settle()
    references.ticks[474].click()
    panel.sheet.edit([(row, "pool", "mice") for row in (0, 1)])
    panel.compensation.edit([(1, "PE", "20")])
    settle()
    assert panel.experiment.output.tables["bead_levels"]["used"].tolist() == [0, 1, 1, 1]
    assert summary(panel)["files"].tolist() == [2, 1, 1]
    assert summary(panel)["geometric_mean"].tolist() == pytest.approx([2000] * 3, rel=0.04)

    files[0].write_bytes(files[0].read_bytes()[:5000])
    click(panel, "Analyse")
    settle()
    assert "cut short" in panel.problem.text()
    assert summary(panel)["geometric_mean"].notna().tolist() == [False, False, True]


def test_dropped_single_stains_give_the_matrix(panel, settle, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    dye, paths = rng.lognormal(9, 0.3, 2000) * (np.arange(2000) % 2), []
    for name, shares in (("fitc", [1, 0.2]), ("pe", [0.01, 1])):
        light = np.outer(shares, dye) + rng.normal(100, 10, (2, 2000))
        paths.append(write_fcs(tmp_path / f"{name}.fcs", {"FITC": light[0], "PE": light[1]}))
    panel.sources.use_sample()
    settle()
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    drop = Qt.DropAction.CopyAction, files, LEFT, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(panel.stage, QDragEnterEvent(QPoint(9, 9), *drop))
    QApplication.sendEvent(panel.stage, QDropEvent(QPointF(9, 9), *drop))
    settle()
    monkeypatch.setattr(dialogs, "open_files", lambda *_: paths)
    monkeypatch.setattr(dialogs, "ask_choice", lambda parent, question, options: options[0])
    click(panel, "From single stains…")
    settle()
    shown = panel.compensation.table.table[["FITC", "PE"]]
    np.testing.assert_allclose(shown, [[100, 20], [1, 100]], atol=0.05)


def test_a_layer_is_followed_and_saved_with_its_study(viewer, panel, settle, tmp_path, monkeypatch):
    values = np.random.default_rng(0).lognormal(5, 0.5, 1500)
    features = {"label": np.arange(1500), "mean": values}
    layer = viewer.add_labels(np.zeros((4, 4), int), features=features)
    click(panel, "Use layer")
    settle()
    layer.features.loc[0, "mean"] = np.nan
    with pytest.raises(ValueError, match="out of date"):
        panel.experiment.export_all(None)
    settle()
    assert summary(panel)["blank_or_text"][0] == 1

    panel.bootstrap_form.edit(trials=5)
    click(panel, "Run bootstraps")
    viewer.layers.remove(layer)
    settle()
    assert panel.results.current == ("Plot", "bootstraps")
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path)
    click(panel, "Save as…")
    click(panel, "Close")
    settle()
    click(panel, "Reopen")
    settle()
    assert panel.session.tube.files["file"].path.is_relative_to(tmp_path)
    assert summary(panel)["cells"][0] == 1499


@pytest.mark.usefixtures("no_figures")
def test_a_sheets_work_is_there_for_the_next_panel_and_the_command(viewer, panel, settle, tmp_path):
    rng = np.random.default_rng(0)
    for dose in (1, 10, 100):
        columns = {"FSC": rng.uniform(0, 1000, 2000), "PE": dose * rng.lognormal(5, 0.3, 2000)}
        write_fcs(tmp_path / f"{dose}.fcs", columns)
    sheet = tmp_path / "samples.csv"
    sheet.write_text("file,condition,channel\n1.fcs,1,PE\n10.fcs,10,PE\n100.fcs,100,PE\n")
    panel.sources.open_files([sheet])
    settle()
    panel.gating.add_shape(receptors.Range("FSC", low=500), "large")
    panel.one_tube.setChecked(True)
    panel.gating.reshape("large", receptors.Range("FSC", low=750))
    panel.sheet.edit([(2, "condition", "300")])
    settle()
    before = summary(panel)
    assert before["cells"].tolist() == pytest.approx([500, 1000, 1000], rel=0.1)
    assert panel.tree.items["large"].text(3) == "adjusted"

    click(panel, "Close")
    viewer.window.remove_dock_widget(panel)
    again = open_panel(viewer, "Receptors")
    again.sources.open_files([sheet])
    settle()
    assert again is not panel and summary(again).equals(before)
    assert again.experiment.current == ("Plot", "dose_curve")
    CliRunner().invoke(app, ["receptors", str(sheet), "--out", str(tmp_path / "out")])
    curve = pd.read_csv(tmp_path / "out" / "dose_curve.csv")
    assert curve["dose"].tolist() == [1, 10, 300]
    assert curve["mean"].tolist() == pytest.approx(before["arithmetic_mean"])
