import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from mouse import look_at, press
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog
from scipy import ndimage

from punctum.panels.kit import dialogs, open_panel


@pytest.fixture
def export(monkeypatch, tmp_path):
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)

    def export(panel, name, whole=False, toggle=()):
        monkeypatch.setattr(dialogs, "save_file", lambda *_: tmp_path / name)
        press(panel, "Export view…")
        (dialog,) = (own for own in panel.findChildren(QDialog) if own.isVisible())
        dialog.field.setCurrentIndex(int(whole))
        for text in toggle:
            (item,) = dialog.ticks.findItems(text, Qt.MatchFlag.MatchStartsWith)
            is_ticked = item.checkState() == Qt.CheckState.Checked
            item.setCheckState(Qt.CheckState.Unchecked if is_ticked else Qt.CheckState.Checked)
        press(dialog, "Save…")
        return tmp_path / name

    return export


def texts(svg):
    return [text.text for text in ET.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def points(figure):
    return pd.read_csv(figure.with_suffix(".csv"))


def test_a_micrograph_is_exported_whole_or_as_the_canvas_shows_it(viewer, export, settle):
    panel = open_panel(viewer, "Gold particles")
    press(panel, "Export view…")
    assert "no image on view" in panel.message.text()
    press(panel, "Try the sample")
    editor, particles = panel.editor, panel.editor.result.particles
    editor.point_out(np.array([9.0, 9.0]))
    assert viewer.layers.extent.units[-1] == "nanometer"

    figure = export(panel, "all.svg", whole=True)
    assert {*particles["label"], "Footprints", "Particles per µm²", "200 nm"} <= set(texts(figure))
    assert sorted(points(figure)["id"]) == sorted(particles["id"])

    centre = particles[["y", "x"]].to_numpy()[len(particles) // 2]
    look_at(viewer, editor.current.layer, centre, zoom=4)
    figure = export(panel, "field.png", toggle=["Heatmap", "Footprints"])
    picture, listed = np.asarray(Image.open(figure)), points(figure)
    gaps = np.abs(particles[["y", "x"]] - centre) - np.divide(viewer.canvas.size, 8)
    assert {*particles["id"][gaps.max(axis=1) < 0]} <= {*listed["id"]}
    assert {*listed["id"]} <= {*particles["id"][gaps.max(axis=1) < 1]}
    under = picture[*listed[["figure_y_px", "figure_x_px"]].round().astype(int).to_numpy().T]
    assert np.median(under) < 0.6 * np.median(picture)

    editor.set_pixel_size(50.0)
    settle()
    assert "10 µm" in texts(export(panel, "coarse.svg", whole=True))


def test_turned_scaled_and_moved_layers_keep_their_places_and_true_lengths(viewer, export):
    panel = open_panel(viewer, "Pattern simulator")
    spots, stack = np.array([(20, 30), (20, 130)]), np.zeros((3, 90, 160), np.uint8)
    stack[1, *spots.T] = 255
    look = {"rotate": 30, "scale": (1, 0.25, 0.25), "translate": (0, 7, -40)}
    image = viewer.add_image(stack, units=("pixel", "um", "um"), **look)
    in_nm = [1000 * np.array(image.data_to_world((1, *spot))[1:]) for spot in spots]
    viewer.add_points(in_nm, units="nm", size=4000, face_color="transparent", border_color="red")
    viewer.dims.set_point(0, 1)
    viewer.scene.camera.orientation2d = ("up", "right")
    viewer.fit_to_view()

    figure = export(panel, "turned.png")
    picture = np.asarray(Image.open(figure)).astype(int)
    rings = points(figure)[["figure_y_px", "figure_x_px"]].to_numpy()
    white, _ = ndimage.label(picture.min(axis=-1) == 255)
    planted = ndimage.center_of_mass(white > 0, white, white[*rings.round().astype(int).T])
    assert rings == pytest.approx(np.array(planted), abs=0.3)
    world = (in_nm[1] - in_nm[0]) * (-1, 1)
    per_nm = np.hypot(*(rings[1] - rings[0])) / 25_000
    assert rings[1] - rings[0] == pytest.approx(world * per_nm)
    bar = ndimage.binary_opening(picture[-45:, :, 0] < 128, np.ones((3, 60))).sum(axis=1).max()
    assert bar == pytest.approx(10_000 * per_nm, abs=1)
    assert "10 µm" in texts(export(panel, "turned.svg"))


def test_one_scale_bar_never_serves_two_pixel_sizes_and_no_table_is_lost(
    viewer, export, monkeypatch, tmp_path
):
    panel = open_panel(viewer, "Study")
    for name, size in (("lower", 1.0), ("upper", 10.0)):
        viewer.add_image(np.eye(100), name=name, metadata={"pixel_size_nm": size})
    assert "200 nm" in texts(export(panel, "upper.svg"))
    assert not export(panel, "both.svg", toggle=["lower"]).exists()
    assert "differ in pixel size" in panel.message.text()
    (tmp_path / "mine.csv").write_text("mine")
    monkeypatch.setattr(dialogs, "confirm", lambda *_: False)
    export(panel, "mine.png")
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_a_larva_and_then_the_pooled_groups_each_have_their_own_scale(viewer, export, settle):
    panel = open_panel(viewer, "Fish metastases")
    press(panel, "Sample study")
    editor, pooled = panel.editor, panel.editor.pooled
    pooled.open_focus(pooled.groups[0].foci.iloc[0])
    settle()
    editor.set_pixel_size(3200.0)
    settle()
    panel = open_panel(viewer, "Fish metastases")
    assert viewer.layers.extent.units[-1] == "nanometer"
    figure = export(panel, "larva.svg", whole=True)
    assert {"Metastasis", "Injected mass", "500 µm"} <= set(texts(figure))
    assert not {"Landmarks", "Outline", "snout"} & set(texts(figure))
    assert len(points(figure)) == len(editor.larva.all_foci)

    pooled.show()
    settle()
    assert viewer.layers.extent.units[-1] == "pixel"
    figure = export(panel, "pooled.svg", whole=True)
    titles = [group.title for group in pooled.groups]
    assert {*titles, "100 px"} <= set(texts(figure))
    assert sum("px² of template" in text for text in texts(figure)) == 1
    rows = points(figure).groupby("group", sort=False)["figure_y_px"]
    assert rows.size().tolist() == [len(group.foci) for group in pooled.groups]
    assert rows.max().iloc[0] < rows.min().iloc[1]

    editor.current.layer.visible = True
    settle()
    assert viewer.layers.extent.units[-1] == "nanometer"


def test_a_comparisons_map_names_its_groups(viewer, export, settle):
    panel = open_panel(viewer, "Compare groups")
    panel.try_sample()
    settle()
    a, b = panel.analysis.pairs[0].pair.names
    words = " ".join(texts(export(panel, "map.svg")))
    assert f"Foci: {a}" in words and f"Foci: {b}" in words and f"in {b} less {a}" in words
