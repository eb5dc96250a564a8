import numpy as np
import pandas as pd
import pytest
from mouse import click, drag, drag_between, key, look_at, press, type_into
from qtpy.QtCore import QPoint

from punctum import io
from punctum.gold.micrographs import simulate_micrograph
from punctum.panels.kit import dialogs, open_panel


@pytest.fixture
def panel(viewer, settle):
    panel = open_panel(viewer, "Gold particles")
    settle()
    return panel


def test_a_real_micrograph_from_opening_to_corrected_tables(
    viewer, panel, data_dir, tmp_path, monkeypatch
):
    monkeypatch.setattr(dialogs, "open_file", lambda *_: data_dir / "gold" / "mpfi_S4.jpg")
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path)
    press(panel, "Open image…")
    type_into(panel.form.controls["diameter"].native, "6nm, 12nm")
    press(panel, "Detect")
    assert "pixel size is unknown" in panel.message.text()
    panel.scale.unit.setCurrentText("px/nm")
    type_into(panel.scale.value, "1,79")
    press(panel, "Detect")
    before = panel.editor.result
    assert len(before.particles) == pytest.approx(137, rel=0.15)

    layer = panel.editor.corrector.points.layer
    lonely = before.parts[0].particles.nlargest(2, "neighbour_distance")[["y", "x"]].to_numpy()
    press(panel, "Select")
    look_at(viewer, layer, lonely[0])
    click(viewer, layer, lonely[0])
    key(viewer, "Delete")
    look_at(viewer, layer, lonely[1])
    drag(viewer, layer, lonely[1], lonely[1] + 15)
    press(panel, "Add")
    click(viewer, layer, lonely[1] + (15, -5))

    footprints = panel.editor.layers.get("footprints")
    assert len(footprints.data) == len(panel.editor.result.clustered)
    assert (
        len(np.unique(footprints.edge_color, axis=0)) == footprints.features["label"].nunique() > 1
    )
    centres = footprints.features[["y_px", "x_px"]].to_numpy()
    assert np.hypot(*(centres - lonely[0]).T).min() > 10
    pair = np.hypot(*(centres - lonely[1] - (15, 5)).T).argmin()
    assert footprints.features["size"][pair] == 2
    assert footprints.data[pair].mean(axis=0) == pytest.approx(centres[pair], abs=4)

    press(panel, "Export all…")
    particles, images = (pd.read_csv(tmp_path / f"{n}.csv") for n in ("particles", "images"))
    assert particles["source"].value_counts()[["added", "moved"]].tolist() == [1, 1]
    assert images[["particles", "removed"]].iloc[0].tolist() == [len(before.particles), 1]
    assert particles["x_nm"].to_numpy() == pytest.approx(particles["x_px"] / 1.79)
    assert not (tmp_path / "details/ripley.csv").exists()
    assert len(pd.read_excel(tmp_path / "tables.xlsx", "particles")) == len(particles)


def test_the_sample_with_its_slider_plot_table_and_writer(viewer, panel, tmp_path, settle):
    press(panel, "Try the sample")
    view, editor = panel.results.view, panel.editor
    assert view.summary.text().startswith("Clustered, p = 0.005.")
    usual = len(editor.result.particles)
    # The detector is sure of every particle in the sample.
    editor.edit_points(lambda table: table.assign(score=table["score"].mask(table["id"] < 6, 1.5)))
    panel.form.edit(sensitivity=-1.0)
    settle()
    assert len(editor.result.particles) == (editor.specimen.points["score"] >= 2).sum() < usual
    assert "out of date" in view.notes.text()
    panel.form.edit(sensitivity=0.0)
    settle()

    view.plot.draw()
    x, y = view.plot.figure.axes[0].transData.transform((15, 100))
    place = QPoint(round(x), view.plot.height() - round(y))
    drag_between(view.plot, place + QPoint(40, 0), place)
    assert editor.result.parts[0].clusters.length == pytest.approx(15, abs=1)

    view.select("clusters", "Table")
    view.table.row_clicked.emit(3)
    assert viewer.scene.camera.center[-2:] == pytest.approx(
        editor.result.footprints.loc[3, ["y", "x"]].tolist()
    )

    for key_, column in (("points", "diameter_nm"), ("footprints", "area_nm2")):
        editor.layers.get(key_).save(str(tmp_path / f"{key_}.csv"), plugin="napari-punctum")
        assert column in pd.read_csv(tmp_path / f"{key_}.csv")
    read_back = io.read_points(tmp_path / "points.csv")
    assert read_back[["y", "x"]].to_numpy() == pytest.approx(editor.layers.get("points").data)
    assert viewer.layers.save(str(tmp_path / "all"))


def test_a_click_gives_the_diameter_and_a_line_the_scale(viewer, panel, monkeypatch, settle):
    sample = simulate_micrograph((400, 400), 14, n_particles=25, touching=0, strip=False)
    image = viewer.add_image(sample.image)
    settle()
    press(panel, "Click one")
    click(viewer, image, sample.points[["y", "x"]].iloc[0])
    assert panel.editor.settings.diameters_px(None)[0] == pytest.approx(14, rel=0.15)
    assert len(panel.editor.result.particles) == 25

    monkeypatch.setattr(dialogs, "ask_text", lambda *_: "0.5 µm")
    press(panel, "Scale bar")
    drag(viewer, image, (350, 100), (350, 300))
    assert panel.editor.specimen.pixel_size_nm == pytest.approx(2.5, rel=0.01)
    assert "µm wide" in panel.scale.field_width.text()


def test_a_stack_is_refused_and_a_blank_image_exports_a_zero(viewer, panel, tmp_path, settle):
    viewer.add_image(np.zeros((3, 50, 50)), name="tomogram")
    settle()
    assert "tomogram is a stack of 3 planes" in panel.message.text()
    viewer.add_image(np.random.default_rng(0).normal(100, 5, (200, 200)))
    settle()
    panel.form.edit(diameter="10px")
    press(panel, "Detect")
    panel.results.view.export_all(tmp_path)
    settle()
    assert pd.read_csv(tmp_path / "images.csv")["particles"].tolist() == [0]
    assert {"y_px", "x_px"} <= set(pd.read_csv(tmp_path / "particles.csv"))


def test_imagej_points_in_microns_are_asked_about(viewer, panel, data_dir, monkeypatch, settle):
    panel.source.open_image(data_dir / "gold" / "mpfi_S4.jpg")
    settle()
    type_into(panel.scale.value, f"{1 / 1.79}")
    monkeypatch.setattr(dialogs, "ask_choice", lambda _, question, units: units[0])
    panel.source.import_points(data_dir / "points" / "S4_6nm_microns.csv")
    settle()
    first = panel.editor.result.particles.iloc[0]
    assert (first["y"], first["x"]) == pytest.approx((0.356 * 1790, 0.354 * 1790))
    assert len(panel.editor.result.particles) == 111


def test_a_second_size_joins_the_first_and_each_is_fitted_by_itself(
    viewer, panel, data_dir, settle
):
    panel.source.open_image(data_dir / "gold" / "mpfi_S8.jpg")
    settle()
    type_into(panel.scale.value, f"{1 / 1.79}")
    panel.imports.edit(unit="um")
    for size in ("6nm", "12nm"):
        panel.source.import_points(data_dir / f"cases/synapse/Results {size} XY in microns.csv")
        settle()
    labels = panel.editor.result.particles["label"]
    assert labels.value_counts().to_dict() == {"6 nm": 66, "12 nm": 4}

    domains = open_panel(viewer, "Domain fit")
    domains.form.edit(n_resamples=39)
    press(domains, "Fit domains")
    assert domains.results.output.summary.startswith("6 nm. ") and domains.subjects.count() == 2
