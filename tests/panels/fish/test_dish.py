import mouse
import numpy as np
import pytest
import tifffile
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from punctum.fish.bodies.dish import simulate_dish
from punctum.panels.fish.contact_sheet import ContactSheet
from punctum.panels.kit import open_panel
from punctum.study import open_study

DISH = simulate_dish(0, larvae=3, length=300)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "in").mkdir()
    dark = np.random.default_rng(0).poisson(100, DISH.image.shape).astype(np.uint16)
    paths = [tmp_path / "in" / f"dish_{word}.tif" for word in ("bf", "gfp")]
    for path, image in zip(paths, (DISH.image, dark), strict=True):
        tifffile.imwrite(path, image)
    return paths


def numbers(editor):
    return [text for text in editor.layers.get("larvae").text.values if text]


def test_a_larva_is_removed_and_clicked_back_in_one_image(viewer, settle, files, tmp_path):
    panel = open_panel(viewer, "Fish metastases")
    panel.source.open_files(files)
    settle()
    mouse.press(panel, "Detect")
    editor = panel.editor
    assert numbers(editor) == ["1", "2", "3"]
    trunk = editor.larva.registration.to_image([(100, 250)])[0]
    mouse.press(panel, "Remove larva")
    assert (editor.specimen.name, numbers(editor)) == ("dish #2", ["2", "3"])

    mouse.press(panel, "Add larva")
    mouse.look_at(viewer, editor.opened.layer, trunk)
    mouse.click(viewer, editor.opened.layer, trunk)
    settle()
    assert editor.specimen.name == "dish #4"
    assert editor.larva.is_counted
    editor.save_as_study(tmp_path / "study")
    saved = open_study(tmp_path / "study").specimens
    assert [larva.name for larva in saved] == ["dish #2", "dish #3", "dish #4"]


def test_the_contact_sheet_answers_each_fit_with_one_key(viewer, settle, files):
    panel = open_panel(viewer, "Study")
    panel.kind.setCurrentText("Fish metastases")
    panel.open_folder(files[0].parent)
    settle()
    mouse.press(panel, "Detect all")
    study = panel.review.study
    mouse.press(panel, "Contact sheet")
    sheet = panel.findChild(ContactSheet)
    assert not any(sheet.tiles.item(row).icon().isNull() for row in range(3))
    sheet.activateWindow()
    QTest.qWaitForWindowActive(sheet)
    for key in "AXH":
        QTest.keyClick(sheet.tiles, key.lower())
    first, second, third = study.specimens
    assert first.landmarks == first.found_landmarks
    assert second.state == "excluded"
    assert third.landmarks.landmarks["snout"] == third.found_landmarks.landmarks["tail"]
    assert sheet.tiles.item(2).text().endswith("out of date")
    QTest.keyClick(sheet.tiles, Qt.Key.Key_Escape)
    settle()
    mouse.press(panel, "Make report")
    rows = panel.results.output.tables["larvae"]
    assert rows[["image", "registration"]].to_numpy().tolist() == [
        ["dish #1", "checked"],
        ["dish #3", "checked"],
    ]
