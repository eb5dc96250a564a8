import mouse
import numpy as np
import pandas as pd
import pytest
import tifffile

from punctum.fish.larvae import simulate_larva
from punctum.fish.template import default_template
from punctum.panels.kit import open_panel
from punctum.study import open_study
from punctum.study.fish.pipeline import pooled
from punctum.study.fish.sample import sample_study

PLANTED = np.array([(80, 70), (88, 240), (108, 340), (92, 440)])


@pytest.fixture(scope="module")
def larva():
    return simulate_larva(3, PLANTED, bend=10, shape=(300, 640))


@pytest.fixture
def panel(viewer, settle):
    panel = open_panel(viewer, "Fish metastases")
    settle()
    return panel


def foci(panel):
    panel.catch_up()
    return panel.results.output.tables["foci"].sort_values("x_px")


def places(table, prefix=""):
    return table[[f"{prefix}y_px", f"{prefix}x_px"]].to_numpy()


def test_two_layers_are_corrected_with_the_mouse(viewer, panel, settle, larva, tmp_path):
    scale = {"scale": (4, 4), "units": "um", "translate": (50, 0)}
    viewer.add_image(larva.fluorescence, name="one", **scale)
    image = viewer.add_image(larva.brightfield, name="two", **scale)
    settle()
    mouse.press(panel, "Detect")
    editor, found = panel.editor, foci(panel)
    assert places(found, "template_") == pytest.approx(PLANTED, abs=10)
    assert found["x_nm"].to_numpy() == pytest.approx(4000 * found["x_px"].to_numpy())
    assert editor.layers.get("straightened").data.std() > 10

    mouse.press(panel, "Drag")
    tail = np.array(editor.larva.registration.tail)
    shortened = np.add(tail, (0, -20))
    mouse.look_at(viewer, image, tail)
    mouse.drag(viewer, image, tail, shortened)
    assert editor.larva.registration.tail == pytest.approx(shortened, abs=1)
    assert np.array_equal(places(foci(panel)), places(found))
    assert foci(panel)["template_x_px"].iloc[-1] > found["template_x_px"].iloc[-1] + 8
    mouse.key(viewer, "Delete")
    assert len(editor.landmarks.layer.data) == 8

    mouse.press(panel, "Flip head")
    assert editor.larva.foci.sort_values("x")["template_x"].is_monotonic_decreasing
    assert "change of the landmarks" in panel.controls.verdict.text()
    assert panel.results.output is None
    mouse.press(panel, "Undo")
    mouse.press(panel, "Flip belly")
    assert editor.larva.foci.sort_values("x")["template_y"].iloc[0] > 110
    mouse.press(panel, "Undo")

    mass, first = editor.larva.mass.iloc[0], places(found)[0]
    centre = np.array([mass.y, mass.x])
    mouse.press(panel, "Mass ↔ focus")
    assert len(editor.larva.mass) == 1
    mouse.look_at(viewer, image, centre)
    mouse.click(viewer, image, centre)
    mouse.press(panel, "Detect")
    assert (len(foci(panel)), len(editor.larva.mass)) == (5, 0)
    assert editor.larva.registration.tail == pytest.approx(shortened, abs=1)
    mouse.key(viewer, "Z", mouse.Qt.KeyboardModifier.ControlModifier)

    def masses(tool, start, end):
        mouse.press(panel, tool)
        mouse.drag(viewer, image, centre + start, centre + end)
        assert (editor.objects_layer.layer.data > 0).sum() == editor.larva.points["area"].sum()
        return list(editor.larva.mass["area"])

    halves = masses("Split", (-25, 0), (25, 0))
    assert (len(halves), sum(halves)) == (2, mass.area)
    assert masses("Join", (0, -5), (0, 5)) == [mass.area]
    assert masses("Paint", (0, 0), (0, 30))[0] > mass.area + 60
    assert masses("Erase", (0, 35), (0, 0))[0] < mass.area - 20

    mouse.look_at(viewer, image, first)
    mouse.press(panel, "Remove")
    mouse.click(viewer, image, first)
    assert len(foci(panel)) == 3
    mouse.key(viewer, "A")
    mouse.click(viewer, image, first + 1)
    assert foci(panel)["source"].tolist() == ["added", *["detected"] * 3]
    assert places(foci(panel)) == pytest.approx(places(found), abs=0.5)

    slider, areas = panel.threshold.slider, editor.larva.points["area"].sum()
    slider.setSliderDown(True)
    slider.setValue(slider.value() - 60)
    settle()
    previewed = (editor.objects_layer.layer.data > 0).sum()
    assert previewed > areas == editor.larva.points["area"].sum()
    slider.setSliderDown(False)
    settle()
    assert editor.specimen.points["area"].sum() == previewed
    assert editor.settings.threshold == panel.threshold.level.text()

    editor.save_as_study(tmp_path / "study")
    kept = pooled(open_study(tmp_path / "study")).foci.sort_values("image_x")
    assert kept[["y", "x"]].to_numpy() == pytest.approx(places(foci(panel), "template_"))


def test_deleted_images_return_and_all_layers_can_be_saved(viewer, panel, tmp_path):
    mouse.press(panel, "Try the sample")
    viewer.layers.clear()
    mouse.press(panel, "Drag")
    assert panel.editor.opened.layer in viewer.layers
    assert viewer.layers.selection.active is panel.editor.landmarks.layer
    assert len(viewer.layers.save(str(tmp_path / "all"))) == len(viewer.layers) == 7


def test_where_no_body_shows_the_user_clicks(viewer, panel, settle, larva, tmp_path):
    cells = simulate_larva(3, PLANTED, bend=10, shape=(300, 640), glow=0).fluorescence
    tifffile.imwrite(tmp_path / "cells.tif", cells)
    panel.source.open_files([tmp_path / "cells.tif"])
    settle()
    mouse.press(panel, "Detect")
    truth, image = larva.registration, panel.editor.opened.layer
    for word, place in (("head", truth.snout), ("tail", truth.tail), ("belly", larva.mass)):
        assert word in panel.message.text()
        mouse.click(viewer, image, place)
    assert places(foci(panel), "template_")[:, 1] == pytest.approx(PLANTED[:, 1], abs=10)

    mask = np.kron(default_template().mask, np.ones((2, 2), np.uint8))
    tifffile.imwrite(tmp_path / "own.tif", mask)
    panel.templates.use(template=tmp_path / "own.tif")
    mouse.press(panel, "Detect")
    assert foci(panel)["template_x_px"].to_numpy() == pytest.approx(2 * PLANTED[:, 1], abs=20)


def test_one_layer_with_both_channels_and_a_cut_tail(viewer, panel, settle, larva, tmp_path):
    channels = np.stack([larva.fluorescence, larva.brightfield])[..., :470]
    viewer.add_image(np.stack([channels] * 5))
    settle()
    mouse.press(panel, "Detect")
    assert "of it is in the frame" in panel.controls.verdict.text()
    study = panel.editor.save_as_study(tmp_path / "study")
    assert len(pooled(open_study(study.folder)).foci) == 3
    mouse.type_into(panel.threshold.level, "60000")
    settle()
    assert foci(panel)["metastasis"].sum() == len(pooled(study).foci) == 3
    assert pooled(study).larvae["mass_area_px2"].tolist() == [0]

    viewer.add_image(larva.brightfield, name="b bf")
    viewer.add_image(larva.fluorescence[::2, ::2], name="b gfp")
    settle()
    mouse.press(panel, "Detect")
    assert "channels differ in size" in panel.message.text()


def test_each_colour_of_a_picture_is_corrected_by_itself(viewer, panel, settle, larva, tmp_path):
    other = simulate_larva(3, [(85, 200), (100, 300)], bend=10, shape=(300, 640), mass=0)
    viewer.add_image(larva.brightfield, name="bf")
    picture = np.dstack([larva.fluorescence, other.fluorescence, 0 * other.fluorescence])
    image = viewer.add_image(picture, name="fluo", rgb=True)
    settle()
    mouse.press(panel, "Detect")
    assert foci(panel)["colour"].value_counts().to_dict() == {"red": 4, "green": 2}
    panel.editor.use_colour(panel.threshold.colour.itemData(1))
    mouse.press(panel, "Remove")
    mouse.click(viewer, image, other.foci.loc[0, ["y", "x"]].to_numpy(float))
    kept = pooled(panel.editor.save_as_study(tmp_path / "study")).foci
    assert kept["colour"].value_counts().to_dict() == {"red": 4, "green": 1}


def test_the_sample_study_is_pooled_opened_and_compared(viewer, settle):
    viewer.open_sample("napari-punctum", "larvae")
    settle()
    panel = open_panel(viewer, "Study")
    editor, planted = panel.review.editor, {name: made.foci for name, made in sample_study()}
    names = [layer.name for layer in viewer.layers if layer.visible]
    assert {"Foci: control (6 larvae)", "Heatmap: treated (6 larvae)"} <= set(names)
    maps = [editor.pooled.layers.get(f"heatmap {number}") for number in (0, 1)]
    assert maps[0].contrast_limits == maps[1].contrast_limits
    treated = editor.pooled.layers.get("foci 1")
    truth = pd.concat([table for name, table in planted.items() if name.startswith("treated")])
    assert len(treated.data) == pytest.approx(len(truth), abs=2)
    gaps = np.linalg.norm(treated.data[:, None] - treated.data, axis=2)
    hills = np.exp(-0.5 * (gaps / 10) ** 2).sum(axis=1) / (2 * np.pi * 10**2)
    assert maps[1].data.max() / 1000 == pytest.approx(hills.max() / 6, rel=0.05)

    before = editor.pooled.layers.get("foci 0").data.copy()
    editor.landmarks.flip_belly()
    settle()
    assert treated.visible
    assert not np.array_equal(editor.pooled.layers.get("foci 0").data, before)

    mouse.look_at(viewer, treated, treated.data[-1], zoom=20)
    mouse.click(viewer, treated, treated.data[-1])
    assert panel.review.on_view == "treated/simulated_6"
    assert editor.objects_layer.layer.visible
    assert not treated.visible
    mouse.press(panel, "Exclude")
    mouse.press(panel, "Show pooled")
    assert (treated.name, treated.visible) == ("Foci: treated (5 larvae)", True)

    compare = open_panel(viewer, "Compare groups")
    settle()
    mouse.press(compare, "Compare")
    assert "control/simulated_1: Detected before" in compare.message.text()
    panel.detect_all()
    settle()
    mouse.press(compare, "Compare")
    assert len(compare.analysis.cohort.larvae) == 11
    assert not treated.visible
