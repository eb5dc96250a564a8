"""The panel with several tubes: what an edit reaches, and what is shown of trouble."""

import numpy as np
import pandas as pd
import pytest
from flow_files import BEAD_LEVELS, bead_signal, write_fcs
from mouse import drag_on_plot, press
from typer.testing import CliRunner

from punctum.cli import app
from punctum.panels.kit import dialogs, open_panel
from punctum.panels.receptors import panel as panel_module
from punctum.receptors import Range

DOSES = (1, 10, 100)


@pytest.fixture
def sheet(tmp_path):
    rng = np.random.default_rng(0)
    for dose in DOSES:
        scatter = {name: rng.uniform(100, 1000 + 10 * dose, 1500) for name in ("FSC", "SSC")}
        write_fcs(tmp_path / f"{dose}.fcs", scatter | {"PE": dose * rng.lognormal(6, 0.3, 1500)})
    (tmp_path / "max").mkdir()
    for name, gain in (("beads.fcs", 1), ("max/beads.fcs", 2)):
        write_fcs(tmp_path / name, {"PE": bead_signal(gain=gain)})
    table = pd.DataFrame({"file": [f"{dose}.fcs" for dose in DOSES], "condition": DOSES})
    table = table.assign(channel="PE", beads="beads.fcs", bead_levels=str(BEAD_LEVELS)[1:-1])
    table.to_csv(tmp_path / "samples.csv", index=False)
    return tmp_path / "samples.csv"


@pytest.fixture
def panel(viewer, settle, sheet):
    panel = open_panel(viewer, "Receptors")
    panel.sources.open_files([sheet])
    settle()
    return panel


def populations(panel):
    assert panel.experiment.check(), panel.message.text()
    summary = panel.experiment.output.tables["summary"]
    return summary.groupby("sample")["population"].agg(list).tolist()


def test_a_box_for_one_tube_stays_a_box_in_that_tube_on_axes_that_all_share(panel, settle):
    session, plot = panel.session, panel.gating.plot
    panel.stage.turn_to(panel.gating)
    panel.one_tube.setChecked(True)
    settle()
    limits = plot.figure.axes[0].axis()
    assert limits[1] > 1990
    drag_on_plot(plot, (300, 300), (900, 900))
    settle()
    drag_on_plot(plot, (900, 900), (700, 800))
    settle()
    (gate,) = session.tube.private_gates
    corners = [(300, 300), (700, 300), (700, 800), (300, 800)]
    np.testing.assert_allclose(gate.parts[0].vertices, corners, atol=12)
    assert populations(panel) == [["all cells", "population 1"], ["all cells"], ["all cells"]]
    assert panel.experiment.output.tables["dose_curve"]["dose"].tolist() == list(DOSES)
    assert panel.tree.items["population 1"].text(3) == "this tube only"

    session.view(session.tubes[2].id)
    settle()
    assert plot.figure.axes[0].axis() == limits
    panel.one_tube.setChecked(False)
    panel.gating.add_shape(Range("FSC", low=200))
    settle()
    shared = ["population 2"]
    assert populations(panel) == [[*shared, "population 1"], shared, shared]
    panel.one_tube.setChecked(True)
    press(panel, "Delete")
    assert "All tubes have 'population 2'" in panel.message.text()
    panel.one_tube.setChecked(False)
    press(panel, "Delete")
    assert populations(panel) == [["all cells", "population 1"], ["all cells"], ["all cells"]]


def test_other_tubes_beads_are_replaced_only_when_asked_for(panel, settle, sheet, monkeypatch):
    def beads_after(answer, name):
        monkeypatch.setattr(dialogs, "open_file", lambda *_: sheet.parent / name)
        monkeypatch.setattr(dialogs, "ask_choice", lambda *_: answer)
        press(panel, "Beads…")
        return panel.sheet.table.table["beads"].tolist()

    panel.calibration_step.set_folded(False)
    assert beads_after(None, "max/beads.fcs") == ["beads.fcs"] * 3
    assert beads_after("This tube only", "max/beads.fcs") == ["max/beads.fcs", *["beads.fcs"] * 2]
    means = panel.experiment.output.tables["summary"]["geometric_mean"] / DOSES
    assert means.tolist() == pytest.approx(np.exp(6) / [2, 1, 1], rel=0.04)
    press(panel, "Undo")
    assert beads_after("All 3 tubes", "max/beads.fcs") == ["max/beads.fcs"] * 3
    assert panel.message.text() == "Changed the beads in 3 tubes."
    assert all(panel.references.page.isAncestorOf(t) for t in panel.references.ticks.values())


def test_trouble_is_marked_and_no_old_curve_stays(panel, settle, monkeypatch):
    view = panel.experiment
    panel.stage.turn_to(view.page)
    assert view.page.isAncestorOf(view.notes) and view.page.isAncestorOf(view.plot)
    assert view.picker.width() > 0.8 * panel.width()
    panel.sheet.edit([(0, "control", "1.fcs"), (1, "control", "gone.fcs")])
    view.check()
    assert view.summary.text().startswith("Updating…")
    settle()
    assert panel.sheet.table.table["status"].tolist() == ["own control", "FAILED", "ok"]
    assert "gone.fcs" in panel.sheet.problems.label.text()
    assert view.summary.text().endswith("1 of 3 tubes failed.")

    panel.gating.add_shape(Range("FSC", high=1))
    settle()
    assert view.summary.text().startswith("3 of 3 tubes failed.") and not view.plot.figure.axes
    press(panel, "Undo")
    assert view.plot.figure.axes

    monkeypatch.setattr(panel_module, "receptor_output", lambda *_: int("a fault"))
    press(panel, "Undo")
    assert "a fault" in view.summary.text() and not view.plot.figure.axes


def test_the_study_panel_hands_a_flow_study_over_and_its_export_spares_its_input(
    viewer, settle, tmp_path, no_figures
):
    values = np.random.default_rng(0).lognormal(6, 0.3, 1500)
    tube, out = write_fcs(tmp_path / "a.fcs", {"PE": values}), tmp_path / "out"
    CliRunner().invoke(app, ["receptors", str(tube), "--no-bootstraps", "--out", str(out)])
    study = open_panel(viewer, "Study")
    study.open_folder(out)
    settle()
    (panel,) = study.window().findChildren(panel_module.ReceptorsPanel)
    assert panel.stage.isVisible() and study.workspace.study is None
    assert panel.experiment.output.tables["summary"]["sample"].tolist() == ["a.fcs"]

    cells = (out / "cells.csv").read_bytes()
    panel.sources.open_files([out / "cells.csv"])
    settle()
    panel.experiment.export_all(out)
    settle()
    assert "this run reads" in panel.message.text()
    assert (out / "cells.csv").read_bytes() == cells
