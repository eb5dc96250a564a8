import numpy as np
import pandas as pd
import pytest
from flow_files import BEAD_LEVELS, bead_signal, write_fcs
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QComboBox, QLineEdit, QPushButton

from punctum import receptors
from punctum.panels.kit import dialogs, open_panel

LEFT = Qt.MouseButton.LeftButton
CELLS = receptors.simulate_cells()


@pytest.fixture
def panel(viewer):
    return open_panel(viewer, "Receptors")


def click(panel, text):
    panel.findChild(QPushButton, text).click()


def select(box, key):
    box.setCurrentIndex([box.itemData(i) for i in range(box.count())].index(key))


def pixel(plot, x, y):
    plot.draw()
    across, up = plot.figure.axes[0].transData.transform((x, y)) / plot.device_pixel_ratio
    return QPoint(round(across), round(plot.height() - up))


def drag(plot, start, end):
    start, end = pixel(plot, *start), pixel(plot, *end)
    QTest.mousePress(plot, LEFT, pos=start)
    QTest.mouseMove(plot, end)
    QTest.mouseRelease(plot, LEFT, pos=end)


def test_gates_are_drawn_with_the_mouse(panel, settle):
    click(panel, "Try the sample")
    gating, plot = panel.gating, panel.gating.plot
    panel.gate_step.set_folded(False)
    select(gating.channels[0], "CD34")
    select(gating.channels[1], "FSC-A")
    settle()
    drag(plot, (2000, 3e4), (5e4, 1.5e5))
    settle()
    for corner in [(20, 4e4), (1400, 4e4), (1400, 2.3e5), (20, 2.3e5), (20, 4e4)]:
        QTest.mouseClick(plot, LEFT, pos=pixel(plot, *corner))
    settle()
    sizes = panel.results.output.tables["summary"]["cells"].tolist()
    assert sizes == pytest.approx([(CELLS.CD34 > 2000).sum(), (CELLS.CD34 < 1400).sum()], rel=0.01)

    drag(plot, gating.gates[0].parts[0].vertices[0], (9000, 6e4))
    settle()
    assert len(panel.analysis.search.values) < 0.8 * sizes[0]
    click(panel, "Undo")
    select(gating.within, "population 2")
    select(gating.channels[0], "VEGFR1")
    select(gating.channels[1], None)
    settle()
    drag(plot, (8000, 10), (7e4, 10))
    settle()
    gating.table.edited.emit(2, "Population", "bright")
    settle()
    summary = panel.results.output.tables["summary"].set_index("population")
    assert summary["cells"].tolist()[:2] == sizes
    assert summary.at["bright", "geometric_mean"] == pytest.approx(24_000, rel=0.04)

    panel.calibration_step.set_folded(False)
    settle()
    assert panel.scroll_area.horizontalScrollBar().maximum() == 0
    controls = [c for kind in (QPushButton, QComboBox, QLineEdit) for c in panel.findChildren(kind)]
    assert all(control.toolTip() for control in controls)


def test_a_dragged_cutoff_stays_with_its_values_and_is_exported(panel, settle, tmp_path):
    panel.sources.use_sample()
    settle()
    found = panel.analysis.search.cutoff
    drag(panel.results.plot, (found, 100), (10_000, 100))
    settle()
    moved = panel.analysis.search.cutoff
    assert moved == pytest.approx(10_000, rel=0.05)
    drag(panel.results.plot, (moved, 100), (0, 100))
    assert "keeps fewer than 100" in panel.message.text()

    select(panel.channel, "VEGFR2")
    assert panel.results.out_of_date
    settle()
    assert not panel.analysis.search.is_moved
    select(panel.channel, "VEGFR1")
    settle()
    panel.results.export_all(tmp_path)
    settle()
    assert (pd.read_csv(tmp_path / "cells.csv")["kept"] == (moved > CELLS.VEGFR1)).all()
    assert pd.read_excel(tmp_path / "tables.xlsx")["cutoff"][0] == moved
    assert (tmp_path / "low_bin_search.pdf").exists()
    click(panel, "Reset cutoff")
    panel.search_form.edit(guards=False, threshold_percent=2)
    settle()
    assert panel.analysis.search.cutoff == receptors.low_bin_search(CELLS.VEGFR1, 2, False).cutoff


def test_one_click_hands_cells_to_the_simulation(viewer, panel, settle):
    panel.sources.use_sample()
    panel.bootstrap_form.edit(trials=3)
    settle()
    select(panel.cell_type, "tumour_cells")
    click(panel, "Send to VEGF simulation")
    settle()
    vegf = open_panel(viewer, "VEGF simulation")
    sent = vegf.received["tumour_cells", "vegfr1"]
    kept = CELLS.VEGFR1[receptors.low_bin_search(CELLS.VEGFR1).kept].clip(lower=0)
    assert np.array_equal(vegf.scenario().tumour_cells.vegfr1, kept)
    assert len(sent.extremes) == 6

    select(panel.use, "Density 2")
    select(panel.channel, "VEGFR2")
    click(panel, "Send to VEGF simulation")
    settle()
    expected = receptors.fit_mixture(CELLS.VEGFR2, None).geometric_means[1]
    assert vegf.scenario().tumour_cells.vegfr2 == pytest.approx(expected)


def test_files_beads_pools_and_a_saved_protocol(panel, settle, tmp_path, monkeypatch):
    signal = np.random.default_rng(0).lognormal(np.log(1000), 0.5, (2, 3000))
    files = [
        write_fcs(tmp_path / f"{n}.fcs", {"PE": s}, P1S="VEGFR1") for n, s in enumerate(signal)
    ]
    panel.sources.use_sample()
    panel.gating.add_shape(receptors.Range("CD34", low=2000))
    monkeypatch.setattr(dialogs, "open_files", lambda *_: files)
    click(panel, "Open files…")
    click(panel, "Open files…")
    settle()
    assert (panel.channel.currentText(), panel.population.count()) == ("VEGFR1 (PE)", 2)
    click(panel, "Send to VEGF simulation")
    settle()
    assert "Calibrate with beads" in panel.message.text()

    panel.beads.open(write_fcs(tmp_path / "beads.fcs", {"PE": bead_signal(gain=0.5)}))
    settle()
    panel.signal_form.edit(bead_levels="474, 5359, 23843")
    settle()
    assert "more peaks" in panel.message.text()
    assert panel.results.out_of_date
    assert panel.bead_view.plot.figure.axes[0].patches
    panel.signal_form.edit(bead_levels=str(BEAD_LEVELS)[1:-1])
    settle()
    panel.bead_view.ticks[474].click()
    for row in (0, 1):
        panel.sources.set_pool(row, "mice")
    settle()
    tables = panel.results.output.tables
    assert tables["bead_levels"]["used"].tolist() == [False, True, True, True]
    assert tables["summary"]["files"].tolist() == [2, 1, 1]
    assert tables["summary"]["geometric_mean"].tolist() == pytest.approx([2000] * 3, rel=0.04)

    saved = panel.protocol
    saved.save(tmp_path / "p.json")
    panel.signal_form.edit(unused_levels="", dyes_per_antibody=3)
    panel.load_protocol(tmp_path / "p.json")
    settle()
    assert panel.results.run.protocol == saved

    files[0].write_bytes(files[0].read_bytes()[:5000])
    panel.sources.open_files(files[:1])
    settle()
    assert "cut short" in panel.message.text()
    assert len(panel.sources.tubes) == 2


def test_a_layer_is_followed_through_edits_cancelling_and_closing(viewer, panel, settle):
    values = np.random.default_rng(0).lognormal(5, 0.5, 1500)
    features = {"label": np.arange(1500), "mean": values}
    layer = viewer.add_labels(np.zeros((4, 4), int), features=features)
    click(panel, "Use layer")
    settle()
    before = panel.analysis.after["value"]
    layer.features = {"label": np.arange(1500), "mean": 2 * values}
    settle()
    assert panel.analysis.after["value"].tolist() == pytest.approx(2 * before)
    layer.features.loc[0, "mean"] = np.nan
    with pytest.raises(ValueError, match="out of date"):
        panel.results.export_all(None)
    settle()
    assert panel.analysis.search.n_missing == 1

    click(panel, "Run bootstraps")
    panel.cancel()
    settle()
    assert panel.analysis.bootstraps is None
    panel.bootstrap_form.edit(trials=5)
    click(panel, "Run bootstraps")
    viewer.layers.remove(layer)
    settle()
    assert panel.results.current == ("Plot", "bootstraps")
    click(panel, "Run bootstraps")
    viewer.window.remove_dock_widget(panel)
    settle()
    assert not panel.runner.busy


def test_a_closed_panel_opens_again_with_its_work(viewer, panel, settle, tmp_path):
    cells = CELLS.copy()
    cells.loc[:6, "VEGFR2"] = np.nan
    (tmp_path / "cells.csv").write_text(cells.to_csv(index=False) + "\n\n")
    panel.sources.open_files([tmp_path / "cells.csv"])
    panel.beads.open(write_fcs(tmp_path / "beads.fcs", {"VEGFR2": bead_signal(gain=0.5)}))
    settle()
    select(panel.channel, "VEGFR2")
    panel.signal_form.edit(bead_levels=", ".join(map(str, BEAD_LEVELS)))
    settle()
    assert "blank or text: 7 values" in panel.results.notes.text()
    panel.gating.add_shape(receptors.Range("CD34", low=2000), "endothelial")
    settle()
    panel.set_cutoff(5000)
    settle()
    before = panel.protocol, panel.results.summary.text()

    viewer.window.remove_dock_widget(panel)
    again = open_panel(viewer, "Receptors")
    settle()
    assert again is not panel and again.analysis.search.cutoff == 5000
    assert (again.protocol, again.results.summary.text()) == before
