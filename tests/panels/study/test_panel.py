import errno
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from mouse import CTRL, click, key, press, type_into
from qtpy.QtCore import QItemSelectionModel, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QLineEdit

from punctum.gold.micrographs import simulate_micrograph
from punctum.panels.kit import dialogs, open_panel
from punctum.spatial import corrections
from punctum.store.selection import select
from punctum.study import detect_all, open_study
from punctum.study.gold.analysis import analyse
from punctum.study.gold.measures import image_row
from punctum.study.gold.pipeline import DETECTOR, results
from punctum.study.registry import TITLES

BARE = (150, 30)


@pytest.fixture
def folder(tmp_path):
    for index, name in enumerate(["control/a", "control/b", "treated/c"]):
        places = [[40 + 25 * i, 100 + 9 * index] for i in range(4 + index)]
        image = simulate_micrograph((220, 220), points=places, strip=False, patch_cover=0).image
        (tmp_path / name).parent.mkdir(exist_ok=True)
        tifffile.imwrite(tmp_path / f"{name}.tif", image)
    return tmp_path


@pytest.fixture
def panel(viewer, folder, settle):
    panel = open_panel(viewer, "Study")
    panel.open_folder(folder)
    settle()
    type_into(panel.forms["gold"][0].controls["diameter"].native, "10px")
    press(panel, "Detect all")
    return panel


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def listed(panel, column):
    return panel.review.sheet.view.table[column].tolist()


def add_point(viewer, panel):
    press(panel, "Add")
    click(viewer, panel.review.editor.corrector.points.layer, BARE)


def added_on_disk(panel, index=0):
    study = open_study(panel.workspace.study.folder)
    return list(study.specimens[index].points["source"]).count("added")


def test_a_folder_from_detection_through_review_to_a_report(
    viewer, panel, tmp_path_factory, settle
):
    assert listed(panel, "particles") == [4, 5, 6]
    assert listed(panel, "group") == ["control", "control", "treated"]
    add_point(viewer, panel)
    assert added_on_disk(panel) == 1
    press(panel, "Reviewed")
    assert len(panel.review.editor.corrector.points.layer.data) == 5
    press(panel, "Exclude")
    panel.review.sheet.edit([(2, "group", "=drug")])
    press(panel, "Detect all")
    assert listed(panel, "state") == ["reviewed", "excluded", "detected"]
    assert listed(panel, "particles") == [5, 5, 6]

    press(panel, "Make report")
    answer = panel.results.summary
    assert answer.visibleRegion().boundingRect() == answer.rect()
    out = tmp_path_factory.mktemp("out")
    panel.results.export_all(out)
    settle()
    images = pd.read_csv(out / "images.csv").dropna(subset="particles")
    assert images[["group", "particles"]].to_numpy().tolist() == [["control", 5], ["'=drug", 6]]

    press(panel, "Previous")
    press(panel, "Previous")
    key(viewer, "Z", CTRL)
    assert added_on_disk(panel) == 0
    assert panel.results.out_of_date


def test_undo_never_takes_back_a_detection(viewer, panel):
    add_point(viewer, panel)
    for _ in range(3):
        key(viewer, "Z", CTRL)
    assert listed(panel, "particles") == [4, 5, 6]


def test_trying_settings_on_one_image_leaves_no_wrong_count(
    viewer, panel, settle, tmp_path_factory
):
    gold = open_panel(viewer, "Gold particles")
    gold.form.edit(sensitivity=-0.5, diameter="30px")
    press(gold, "Detect")
    assert listed(panel, "particles") == [0, None, None]
    assert listed(panel, "state") == ["detected", "out of date", "out of date"]
    gold.form.edit(diameter="10px")
    panel.detect_all()
    settle()
    assert listed(panel, "particles") == [4, 5, 6]
    rows = [image_row(analyse(r.specimen, r.settings)) for r in results(panel.workspace.study)]
    assert [row["sensitivity"] for row in rows] == [-0.5, 0, 0]
    assert viewer.layers.save(str(tmp_path_factory.mktemp("layers") / "all"))


def test_an_image_excluded_before_detection_comes_back_undetected(viewer, folder, settle):
    panel = open_panel(viewer, "Study")
    panel.open_folder(folder)
    settle()
    for text in ("Exclude", "Previous", "Reviewed"):
        press(panel, text)
    assert (listed(panel, "state")[0], listed(panel, "particles")[0]) == ("new", None)


def test_a_full_disk_keeps_the_edit_until_it_can_be_saved(viewer, panel, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("punctum.io.export.fsync", full_disk)
        add_point(viewer, panel)
        assert "No space left" in panel.message.text()
        press(panel, "Next")
        press(panel, "Previous")
        assert panel.rescue.isVisible()
        assert (added_on_disk(panel), listed(panel, "particles")[0]) == (0, 5)
    press(panel, "Save again")
    assert (added_on_disk(panel), panel.rescue.isVisible()) == (1, False)


def test_the_window_follows_another_program_and_joins_its_edits(viewer, panel, qtbot):
    press(panel, "Make report")
    other = open_study(panel.workspace.study.folder)
    other.update("control/b.tif", state="excluded")
    qtbot.waitUntil(lambda: listed(panel, "state")[1] == "excluded", timeout=20_000)
    assert panel.results.out_of_date
    other.edit_points("control/a.tif", lambda table: corrections.remove(table, [1, 2]))
    add_point(viewer, panel)
    assert (added_on_disk(panel), len(panel.review.editor.corrector.points.layer.data)) == (1, 3)


def test_an_unsaved_edit_that_another_program_overtook_is_asked_about(viewer, panel, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("punctum.io.export.fsync", full_disk)
        add_point(viewer, panel)
    other = open_study(panel.workspace.study.folder)
    other.edit_points("control/a.tif", lambda table: corrections.remove(table, [1, 2]))
    monkeypatch.setattr(dialogs, "ask_choice", lambda _, __, options: options[1])
    press(panel, "Save again")
    assert len(panel.review.editor.corrector.points.layer.data) == 2


def test_a_missing_image_is_named_and_can_be_relinked(panel, folder, monkeypatch):
    moved = (folder / "control" / "b.tif").rename(folder / "elsewhere.tif")
    press(panel, "Next")
    assert "b.tif is missing" in panel.message.text()
    assert len(panel.review.editor.corrector.points.layer.data) == 5
    monkeypatch.setattr(dialogs, "open_file", lambda *_: moved)
    press(panel, "Relink…")
    assert not select(panel.workspace.study.record).problems
    assert panel.review.editor.layers.get("image") is not None


def test_a_folder_of_point_files_asks_for_the_frame_once(viewer, tmp_path, monkeypatch, settle):
    for name in "ab":
        table = pd.DataFrame(np.random.default_rng(0).uniform(0, 400, (20, 2)), columns=["X", "Y"])
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    asked = []
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: asked.append(1) or "1000x500")
    panel = open_panel(viewer, "Study")
    panel.open_folder(tmp_path)
    settle()
    assert (len(asked), listed(panel, "particles")) == (1, [20, 20])
    assert panel.review.editor.result.window.area == 500_000


def test_clearing_the_pixel_size_goes_back_to_the_files(panel):
    for text, size in (("5", 5), ("", None)):
        type_into(panel.imports.controls["pixel_size"].native, text)
        assert [entry.pixel_size_nm for entry in panel.workspace.study.specimens] == [size] * 3


def test_the_sheet_is_filled_in_bulk_by_paste_and_from_a_file(panel, folder, monkeypatch, settle):
    view = panel.review.sheet.view

    def select(heading, *rows):
        cells = [view.model().index(row, list(view.table).index(heading)) for row in rows]
        view.setCurrentIndex(cells[0])
        view.clearSelection()
        for cell in cells:
            view.selectionModel().select(cell, QItemSelectionModel.SelectionFlag.Select)

    select("experiment", 0, 2)
    QTest.keyClick(view, "7")
    QTest.keyClick(view.findChild(QLineEdit), Qt.Key.Key_Return)
    settle()
    assert listed(panel, "experiment") == ["7", "", "7"]
    select("group", 1)
    QApplication.clipboard().setText("wt\tm1\r\nko\tm2\r\n")
    QTest.keyClick(view, Qt.Key.Key_V, CTRL)
    assert (listed(panel, "group"), listed(panel, "animal")) == (
        ["control", "wt", "ko"],
        ["", "m1", "m2"],
    )
    select("group", 2)
    QTest.keyClick(view, Qt.Key.Key_V, CTRL)
    assert "do not fit" in panel.message.text()
    QTest.keyClick(view, Qt.Key.Key_Z, CTRL)
    assert listed(panel, "group") == ["control", "control", "treated"]

    (folder / ".sheet.csv").write_text("File,Mouse,Sex\nc.tif,007,f\n")
    monkeypatch.setattr(dialogs, "open_file", lambda *_: folder / ".sheet.csv")
    press(panel, "Load sheet…")
    saved = open_study(panel.workspace.study.folder).specimens[2]
    assert (saved.replicate, saved.labels) == ("007", {"Sex": "f"})


def test_a_second_study_with_the_same_names_gets_its_own_edits(
    viewer, panel, folder, tmp_path_factory, settle
):
    first = panel.workspace.study
    press(panel, "Make report")
    for text in ("Next", "Previous"):
        press(panel, text)
    assert not panel.results.out_of_date
    other = tmp_path_factory.mktemp("other")
    shutil.copytree(folder / "control", other / "control")
    panel.open_folder(other)
    settle()
    add_point(viewer, panel)
    assert added_on_disk(panel) == 1
    assert not open_study(first.folder).specimens[0].has_hand_work


def test_relinking_to_other_pixels_asks_first(panel, folder, monkeypatch):
    asked = []
    monkeypatch.setattr(dialogs, "open_file", lambda *_: folder / "treated/c.tif")
    monkeypatch.setattr(dialogs, "confirm", lambda _, question: asked.append(question))
    press(panel, "Relink…")
    assert "other pixels" in asked[0]
    assert panel.review.editor.specimen.image_paths["image"].name == "a.tif"


def test_a_correction_key_after_a_click_in_the_sheet_acts_on_the_image(panel, settle):
    view = panel.review.sheet.view
    view.setCurrentIndex(view.model().index(0, list(view.table).index("group")))
    QTest.keyClick(view, "n")
    settle()
    assert "No doubtful point is left" in panel.message.text()
    assert not view.findChildren(QLineEdit) and listed(panel, "group")[0] == "control"


def test_a_folder_opened_as_the_wrong_kind_opens_as_the_right_one(viewer, settle, folder):
    panel = open_panel(viewer, "Study")
    for kind in ("fish", "gold"):
        panel.kind.setCurrentText(TITLES[kind])
        panel.open_folder(folder)
        settle()
        assert panel.workspace.study.kind == kind
    assert panel.review.on_view is not None


def test_an_earlier_image_does_not_show_around_a_studys(viewer, panel, settle):
    earlier = viewer.add_image(np.zeros((400, 400), np.uint8))
    settle()
    press(panel, "Next")
    editor = panel.review.editor
    assert editor.current.layer.visible and not earlier.visible
    editor.show(None)
    assert earlier.visible


def test_excluding_an_image_leaves_the_standard_that_the_command_would_use(panel, settle):
    study = panel.workspace.study
    panel.review.show_image(study.specimens[0].name)
    settle()
    before = study.specimens[1].standard
    press(panel, "Exclude")
    after = [specimen.standard for specimen in study.specimens]
    detect_all(study, DETECTOR)
    assert [specimen.standard for specimen in study.specimens] == after
    assert after[1] != before
