import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QPushButton

from punctum import vegf
from punctum.io.scenarios import read_scenario
from punctum.panels.kit import open_panel
from punctum.study.receptors.measured import REPRESENTATIVES, Measurement
from punctum.study.style import paper_figure


@pytest.fixture
def panel(viewer, settle):
    panel = open_panel(viewer, "VEGF simulation")
    settle()
    return panel


def click(panel, text):
    panel.findChild(QPushButton, text).click()


def type_in(qtbot, box, text):
    box.selectAll()
    qtbot.keyClicks(box, text)
    qtbot.keyClick(box, Qt.Key.Key_Return)


def tube(receptor, n_cells, **more):
    cells = np.random.default_rng(n_cells).lognormal(7.5, 0.8, n_cells)
    values = dict.fromkeys(REPRESENTATIVES, 1800.0)
    return Measurement(f"tube {n_cells}", "normal_ec", receptor, cells, values, **more)


def test_editing_keeping_and_mistakes(panel, qtbot, settle, tmp_path):
    assert "95.3 to 41.9" in panel.results.summary.text()
    assert "not dosing advice" in panel.results.notes.text()
    panel.keep("Mine")
    settle()
    click(panel, "R1, R2, both")
    settle()
    assert "-63%" in panel.analyses.results.summary.text()

    box = panel.editor.boxes["normal_ec", "vegfr1"]
    type_in(qtbot, box, "2110")
    with pytest.raises(ValueError, match="out of date"):
        panel.results.export_all(tmp_path)
    settle()
    table = panel.results.output.tables["before_and_after"]
    assert list(table["scenario"]) == ["Mine", "Mine, edited"]
    assert list(table["blood_before_pM"]) == pytest.approx([4.499395, 1.638421], rel=1e-5)
    assert panel.analyses.results.out_of_date and not panel.results.out_of_date

    type_in(qtbot, box, "-5")
    settle()
    assert "Normal endothelium: VEGFR1" in panel.message.text() and panel.results.out_of_date
    type_in(qtbot, box, "1100")
    click(panel, "Clear kept")
    row = list(panel.editor.parameters.table["name"]).index("tumour_secretion")
    panel.editor.parameters.edited.emit(row, "value", "-1")
    assert "tumour_secretion" in panel.message.text()
    panel.editor.parameters.edited.emit(row, "value", "0,28")
    settle()
    assert panel.live.simulation.scenario.parameters == vegf.Parameters(tumour_secretion=0.28)
    assert len(panel.results.output.tables["before_and_after"]) == 1

    panel.set_scenario(
        vegf.Scenario(
            parameters=vegf.Parameters(degradation=0, vegf_clearance=0, normal_secretion=800)
        )
    )
    settle()
    assert "did not converge" in panel.message.text() and panel.results.output is None


def test_the_plot_follows_a_drag_and_ends_on_its_last_value(panel, qtbot, settle):
    panel.slider.bar.setSliderDown(True)
    shown = set()
    for position in range(100, 401):
        panel.slider.bar.setValue(position)
        qtbot.wait(5)
        shown.add(panel.results.summary.text())
        if len(shown) > 2:
            break
    panel.slider.bar.setValue(400)
    settle()
    assert len(shown) > 2 and panel.live.simulation.scenario.tumour_ec.vegfr1 == 200_000
    assert panel.editor.boxes["tumour_ec", "vegfr1"].text() == "200000"


def test_received_cells_are_paired_saved_and_compared(panel, settle, tmp_path):
    panel.receive(tube("vegfr1", 300))
    panel.receive(tube("vegfr2", 200))
    first = panel.scenario().normal_ec
    panel.pairing.edit(seed=7)
    panel.save(tmp_path / "mouse.json")
    panel.export_sbml(tmp_path / "mouse.xml")
    settle()
    notes = panel.results.notes.text()
    assert "paired at random, seed 7" in notes and "tube 200" in notes
    cells = panel.scenario().normal_ec
    assert cells != first and read_scenario(tmp_path / "mouse.json").normal_ec == cells
    assert "normal_ec_luminal_16" in (tmp_path / "mouse.xml").read_text()

    panel.use_preset("Control")
    click(panel, "Single values")
    settle()
    assert "your cells" in panel.analyses.results.summary.text()
    click(panel, "Bootstraps")
    settle()
    assert "No bootstraps" in panel.message.text()
    click(panel, "Use")
    assert panel.scenario().normal_ec == cells

    panel.receive(tube("vegfr2", 200, use="median"))
    assert panel.scenario().normal_ec.vegfr2 == 1800
    panel.load(tmp_path / "mouse.json")
    settle()
    assert panel.scenario().normal_ec == cells and panel.scenario().name == "mouse"
    assert not panel.received

    click(panel, "Sensitivity")
    click(panel, "Cancel")
    settle()
    assert panel.message.text() == "Cancelled."


def test_a_closed_panel_opens_again_with_its_work(viewer, panel, settle):
    panel.keep("Mine")
    panel.pairing.edit(seed=5)
    panel.receive(tube("vegfr1", 300))
    settle()
    plot = panel.results.plot
    assert plot.visibleRegion().boundingRect().height() == pytest.approx(plot.height(), abs=1)
    scenario = panel.scenario()
    viewer.window.remove_dock_widget(panel)
    again = open_panel(viewer, "VEGF simulation")
    settle()
    assert again is not panel and (again.scenario(), again.seed()) == (scenario, 5)
    assert list(again.received) == [("normal_ec", "vegfr1")]
    table = again.results.output.tables["before_and_after"]
    assert list(table["scenario"]) == ["Mine", "Measured levels"]


@pytest.mark.parametrize("name", ["free_VEGF", "fold_change", "receptor_occupancy"])
def test_lines_moved_by_the_slider_equal_a_fresh_drawing(panel, settle, name):
    def drawn(figure):
        lines = [line.get_xydata().tolist() for axes in figure.axes for line in axes.lines]
        # Limits pass through screen coordinates, which may change their last digit.
        return lines, np.round([axes.axis() for axes in figure.axes], 9).tolist()

    panel.keep("Mine")
    panel.results.select(name)
    for position in (10, 380, 200):
        panel.slider.bar.setValue(position)
        settle()
        moved = drawn(panel.results.plot.figure)
        assert moved == drawn(paper_figure(panel.results.output.figures[name]))
        assert [bottom for _, _, bottom, _ in moved[1]] == [0, 0, 0]
    assert panel.results.output.settings["Mine: dose_mg_kg"] == 10
