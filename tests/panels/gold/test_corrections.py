import napari
import numpy as np
import pandas as pd
import pytest
from mouse import CTRL, SHIFT, canvas, click, drag, key, look_at, move, on_screen, press, type_into
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from punctum.gold.micrographs import simulate_micrograph
from punctum.panels.kit import dialogs, open_panel
from punctum.study import open_study

PLANTED = np.array(
    [[60, 60], [60, 80], [80, 70], [200, 200], [200, 222], [220, 210], [120, 240], [250, 50.0]]
)
BARE = (150, 120)


@pytest.fixture
def panel(viewer, settle):
    sample = simulate_micrograph((300, 300), points=PLANTED, strip=False, patch_cover=0)
    viewer.add_image(sample.image, name="cell", scale=(2, 2), translate=(500, -90), units="nm")
    panel = open_panel(viewer, "Gold particles")
    settle()
    type_into(panel.form.controls["diameter"].native, "20nm")
    press(panel, "Detect")
    assert len(panel.editor.result.particles) == len(PLANTED), panel.message.text()
    look_at(viewer, points(panel), (150, 150), zoom=1.8)
    return panel


def points(panel):
    return panel.editor.corrector.points.layer


def table(panel):
    return panel.editor.specimen.points


def row_at(panel, yx):
    return table(panel).iloc[np.hypot(*(table(panel)[["y", "x"]].to_numpy() - yx).T).argmin()]


def count(panel):
    return len(panel.editor.result.particles)


def test_each_kind_of_edit_is_one_undo_step_and_survives_detecting_again(viewer, panel):
    layer, detected = points(panel), table(panel)
    press(panel, "Select")
    click(viewer, layer, PLANTED[0])
    press(panel, "Add")
    click(viewer, layer, BARE)
    added = row_at(panel, BARE)
    assert (added["source"], np.isnan(added["score"])) == ("added", True)
    assert table(panel)["id"].is_unique

    press(panel, "Select")
    drag(viewer, layer, PLANTED[6], (100, 180), pause_ms=200)
    assert row_at(panel, (100, 180))["source"] == "moved"
    click(viewer, layer, PLANTED[7])
    key(viewer, "Delete")
    assert row_at(panel, PLANTED[7])["source"] == "removed"
    assert set(map(str, layer.symbol)) == {"disc", "square", "diamond"}

    corrected = table(panel)
    for _ in range(3):
        key(viewer, "Z", CTRL)
    assert table(panel).equals(detected)
    key(viewer, "Z", CTRL | SHIFT)
    key(viewer, "Z", CTRL | SHIFT)
    key(viewer, "Y", CTRL)
    assert table(panel).equals(corrected)
    assert viewer.dims.ndisplay == 2

    press(panel, "Detect")
    pd.testing.assert_frame_equal(table(panel), corrected, check_like=True)


def test_paste_and_features_table_edits_are_corrections_with_the_panel_closed(
    viewer, panel, settle
):
    editor, layer = panel.editor, points(panel)
    press(panel, "Select")
    viewer.window.remove_dock_widget(panel)
    click(viewer, layer, PLANTED[3])
    key(viewer, "C", CTRL)
    key(viewer, "V", CTRL)
    assert list(editor.specimen.points["source"]).count("added") == 1

    _, features = viewer.window.add_plugin_dock_widget("napari", "Features table widget")
    features.toggle.setChecked(True)
    model = features.table.model()
    headings = [
        model.headerData(i, features.table.horizontalHeader().orientation())
        for i in range(model.columnCount())
    ]
    assert model.setData(model.index(0, headings.index("note")), "on a fold")
    QTest.qWait(500)
    settle()
    noted = editor.specimen.points.dropna(subset="note")
    assert noted[["source", "note"]].to_numpy().tolist() == [["confirmed", "on a fold"]]

    reopened = open_panel(viewer, "Gold particles")
    settle()
    assert reopened is not panel
    assert "9 particles" in reopened.results.view.summary.text()
    key(viewer, "Z", CTRL)
    assert (count(reopened), "note" in table(reopened)) == (9, False)
    key(viewer, "Z", CTRL)
    assert count(reopened) == 8


def test_new_points_snap_unless_that_is_off_and_review_has_its_keys(viewer, panel):
    layer, beside = points(panel), PLANTED[7] + (2.5, 2)
    press(panel, "Select")
    for snap, expected in ((True, PLANTED[7]), (False, beside)):
        panel.corrections.snap.setChecked(snap)
        press(panel, "Select")
        click(viewer, layer, PLANTED[7])
        key(viewer, "Delete")
        press(panel, "Add")
        click(viewer, layer, beside)
        assert layer.data[-1] == pytest.approx(expected, abs=0.8)

    first, second = table(panel).query("source == 'detected'").iloc[:2].itertuples()
    scores = {first.id: 1.1, second.id: 0.7}
    panel.editor.edit_points(lambda t: t.assign(score=t["id"].map(scores).fillna(2.5)))
    press(panel, "Next doubtful")
    assert viewer.scene.camera.center[-2:] == pytest.approx(layer.data_to_world((first.y, first.x)))
    heatmap = panel.editor.layers.get("heatmap")
    assert "1 left" in panel.message.text() and not heatmap.visible
    key(viewer, "Y")
    key(viewer, "X")
    assert "the rest are sure" in panel.message.text() and heatmap.visible
    sources = table(panel).set_index("id")["source"]
    assert (sources[first.id], sources[second.id]) == ("confirmed", "removed")


def test_overlays_lie_on_the_image_and_follow_it(viewer, panel, settle):
    image, editor = viewer.layers["cell"], panel.editor
    for translate in (image.translate, (-40, 7)):
        image.translate = translate
        settle()
        heatmap = editor.layers.get("heatmap")
        peak = heatmap.data_to_world(np.unravel_index(heatmap.data.argmax(), heatmap.data.shape))
        assert np.hypot(*(PLANTED - image.world_to_data(peak)).T).min() < 5
        for key_ in ("points", "footprints"):
            assert editor.layers.get(key_).data_to_world((5, 9)) == pytest.approx(
                image.data_to_world((5, 9))
            )
    cell_um2 = np.prod(heatmap.scale) / 1e6
    assert heatmap.data.sum() * cell_um2 == pytest.approx(len(PLANTED), rel=1e-3)


def test_a_region_with_a_hole_limits_particles_and_area(viewer, panel, settle):
    press(panel, "Draw region")
    region = panel.editor.regions.layer
    region.mode = "add_rectangle"
    drag(viewer, region, (30, 30), (240, 270))
    drag(viewer, region, (100, 220), (140, 260))
    assert count(panel) == 6
    assert panel.editor.result.window.area == pytest.approx(210 * 240 - 40 * 40, rel=0.02)

    region.data = [np.array([[400, 400], [400, 450], [450, 450], [450, 400]])]
    settle()
    assert "region is empty" in panel.message.text()
    assert len(table(panel).query("score >= 1")) == len(PLANTED)


def test_delete_after_add_takes_the_new_point_and_a_marked_spot_gets_no_second(viewer, panel):
    press(panel, "Add")
    click(viewer, points(panel), PLANTED[0] + 1)
    assert (count(panel), len(points(panel).data)) == (len(PLANTED), len(PLANTED))
    click(viewer, points(panel), BARE)
    key(viewer, "Delete")
    assert row_at(panel, BARE)["source"] == "removed"
    assert count(panel) == len(PLANTED)


def test_a_duplicated_layer_is_a_backup_and_edits_go_on(viewer, panel):
    original = points(panel)
    backup = viewer.add_layer(type(original).create(*original.as_layer_data_tuple()))
    viewer.layers.move(viewer.layers.index(backup), 0)
    press(panel, "Add")
    click(viewer, original, BARE)
    assert (count(panel), len(backup.data)) == (len(PLANTED) + 1, len(PLANTED))


def test_a_half_drawn_region_is_closed_when_the_user_moves_on(viewer, panel):
    press(panel, "Draw region")
    for corner in ((30, 30), (30, 140), (140, 140), (140, 30)):
        move(canvas(viewer), on_screen(viewer, points(panel), corner), Qt.MouseButton.NoButton)
        click(viewer, points(panel), corner)
    press(panel, "Add")
    assert len(panel.editor.specimen.regions) == 1
    assert count(panel) <= 3


def test_hidden_layers_keep_up_and_stay_hidden(viewer, panel, settle):
    press(panel, "Add")
    click(viewer, points(panel), BARE)
    for layer in viewer.layers:
        layer.visible = False
    press(panel, "Undo")
    assert (len(points(panel).data), panel.message.text()) == (
        len(PLANTED),
        "Undid an edit of the points.",
    )
    assert not any(layer.visible for layer in viewer.layers)


def test_deleted_layers_and_3d_lose_no_point(viewer, panel, settle):
    press(panel, "Add")
    click(viewer, points(panel), BARE)
    press(panel, "Detect", wait=False)
    points(panel).name = "renamed"
    press(panel, "Detect", wait=False)
    viewer.layers.clear()
    settle()
    viewer.dims.ndisplay = 3
    press(panel, "Detect")
    assert count(panel) == len(points(panel).data) == len(PLANTED) + 1
    assert panel.message.text() == ""


def test_closing_with_corrections_offers_cancel_and_save(viewer, panel, monkeypatch, tmp_path):
    press(panel, "Add")
    click(viewer, points(panel), BARE)
    window = viewer.window._qt_window
    with monkeypatch.context() as patch:
        patch.setattr(dialogs, "ask_save_discard_cancel", lambda *_: "cancel")
        window.close()
        assert window.isVisible()
        patch.setattr(dialogs, "ask_save_discard_cancel", lambda *_: "save")
        patch.setattr(dialogs, "choose_folder", lambda *_: tmp_path)
        viewer.close()
    saved = open_study(tmp_path)
    assert list(saved.specimen("cell").points["source"]).count("added") == 1
    assert saved.specimen("cell").pixel_size_nm == pytest.approx(2)
    assert saved.specimen("cell").files["image"].path.parent == tmp_path / "images"
    assert not saved.specimen("cell").files["image"].fault()


def test_keys_act_on_the_points_from_the_region_layer_and_undo_takes_back_either(viewer, panel):
    press(panel, "Draw region")
    region = panel.editor.regions.layer
    region.mode = "add_rectangle"
    drag(viewer, region, (30, 30), (240, 270))
    key(viewer, "S")
    click(viewer, region, PLANTED[0])
    key(viewer, "Delete")
    assert (count(panel), len(panel.editor.specimen.regions)) == (6, 1)
    press(panel, "Draw region")
    key(viewer, "P")
    click(viewer, region, BARE)
    assert (count(panel), len(panel.editor.specimen.regions)) == (7, 1)
    viewer.layers.selection.active = panel.editor.layers.get("heatmap")
    for particles, regions in ((6, 1), (7, 1), (8, 0)):
        key(viewer, "Z", CTRL)
        assert (count(panel), len(region.data)) == (particles, regions)


def test_points_of_another_diameter_give_no_result_until_they_are_detected(panel):
    type_into(panel.form.controls["diameter"].native, "24nm")
    assert "change of the diameter" in panel.results.view.summary.text()
    with pytest.raises(ValueError, match="change of the diameter"):
        panel.results.view.export_all(None)
    press(panel, "Detect")
    assert "(24 nm)" in panel.results.view.output.methods


def test_work_is_offered_again_after_a_crash(viewer, panel, settle):
    press(panel, "Add")
    click(viewer, points(panel), BARE)
    crashed = panel.editor.opened
    panel.editor.open_images.clear()  # A program that is killed holds no image, and no lock.
    crashed.draft.put_aside()

    other = napari.Viewer()
    again = open_panel(other, "Gold particles")
    settle()
    press(again, "Restore")
    assert np.array_equal(again.editor.opened.images["image"], crashed.images["image"])
    assert (count(again), again.editor.specimen.pixel_size_nm) == (9, pytest.approx(2))
    other.close()
    assert not crashed.draft.folder.exists()
