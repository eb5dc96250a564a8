import errno
import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

from punctum.base.errors import InputError
from punctum.io import export
from punctum.spatial import corrections
from punctum.study import ConflictError, SaveError, Study


def add_point(y, x=1.0):
    return lambda table: corrections.add(table, [[y, x]])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def saved_y(folder, name="a"):
    return Study.open(folder).points(name)["y"].tolist()


@pytest.fixture
def study(tmp_path):
    (tmp_path / "project").mkdir()
    study = Study.create(tmp_path / "project/study", "gold", {"diameter": "10nm"})
    for value, name in enumerate("ab"):
        path = tmp_path / f"project/{name}.tif"
        tifffile.imwrite(path, np.full((20, 30), value, np.uint8))
        study.add(name, shape=(20, 30), files={"image": path})
    return study


def test_a_version_1_study_opens(tmp_path):
    study = Study.open(shutil.copytree(Path(__file__).parent / "version_1", tmp_path / "study"))
    first, second = study.entries
    assert (study.kind, study.settings["diameter"]) == ("gold", "10nm")
    assert (first.group, first.state, first.pixel_size_nm) == ("control", "reviewed", 2)
    assert (first.labels, first.lines) == ({"experiment": "007"}, [[[5, 0], [5, 90]]])
    assert first.files == {"image": tmp_path / "images/control/a.tif"}
    assert study.specimen(first.name).window().area == 10_000
    assert corrections.counted(study.points(first.name))["id"].tolist() == [1, 2, 3, 6]
    assert (second.group, second.state, len(study.points(second.name))) == ("=drug", "excluded", 0)


def test_everything_comes_back_exactly(study):
    rows = pd.DataFrame(np.random.default_rng(0).random((3, 2)), columns=["y", "x"])
    table = corrections.from_marked(
        rows.assign(note=["=1+1", "NA", "a;b"], mass=[True] * 3, code=["007", "7", "1"])
    )
    study.save_points("a", table)
    study.update("a", group="<b>é", regions=[np.eye(3)[:, :2]], details={"snout": [1.5, 2]})
    study.update_settings(sensitivity=0.25)
    again = Study.open(study.folder / "study.json")
    pd.testing.assert_frame_equal(again.points("a"), table, check_exact=True)
    assert (again.entries, again.settings) == (study.entries, study.settings)
    assert again.points("a") is again.points("a")


def test_names_that_a_file_system_would_confuse_stay_apart(study):
    names = ["A", "a/", "../a", "CON", "é" * 300]
    for y, name in enumerate(names):
        study.add(name, shape=(9, 9), points=pd.DataFrame({"y": [y], "x": [1]}))
    assert [saved_y(study.folder, name) for name in names] == [[0], [1], [2], [3], [4]]
    assert len({path.name.lower() for path in (study.folder / "points").iterdir()}) == 7


EDITOR = """
import sys
from punctum.spatial import corrections
from punctum.study import Study
study = Study.open(sys.argv[1])
while True:
    table = study.edit_points("a", lambda table: corrections.add(table, [[len(table), 1]]))
    study.update("a", group=str(len(table)))
    print(len(table), flush=True)
"""


def test_killing_the_program_loses_no_finished_edit(study):
    for delay in np.random.default_rng(0).uniform(0, 0.05, 3):
        command = [sys.executable, "-c", EDITOR, study.folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as editor:
            first = editor.stdout.readline()
            time.sleep(delay)
            editor.kill()
            finished = int((first + editor.stdout.read()).split()[-1])
        y = saved_y(study.folder)
        assert y == list(range(len(y)))
        assert finished <= int(Study.open(study.folder).entry("a").group) <= len(y) <= finished + 1
    Study.open(study.folder).update("a", state="reviewed")  # The dead program's lock is free.


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_save_keeps_the_edits_and_the_old_files(study, monkeypatch, code):
    def fail(_):
        raise OSError(code, "No room")

    before = contents(study.folder)
    with monkeypatch.context() as patch:
        patch.setattr(export, "fsync", fail)
        with pytest.raises(SaveError, match="No room"):
            study.edit_points("a", add_point(5))
        with pytest.raises(SaveError):
            study.update("b", state="excluded")
    assert contents(study.folder) == before
    assert study.unsaved and study.specimen("a").points["y"].tolist() == [5]
    study.flush()
    assert not study.unsaved and saved_y(study.folder) == [5]
    assert Study.open(study.folder).entry("b").state == "excluded"


def test_edits_to_a_vanished_study_can_be_saved_elsewhere(study, tmp_path):
    study.points("a")
    shutil.rmtree(study.folder)
    with pytest.raises(SaveError, match="moved or deleted"):
        study.edit_points("a", add_point(5))
    study.save_as(tmp_path / "rescue")
    assert saved_y(tmp_path / "rescue") == [5]
    assert not study.unsaved and Study.open(tmp_path / "rescue").problems() == []


def test_two_programs_changes_to_different_things_are_joined(study):
    other = Study.open(study.folder)
    other.update("a", group="drug")
    other.edit_points("b", add_point(2))
    other.add("c", shape=(5, 5))
    study.update("a", state="reviewed")
    study.edit_points("a", add_point(1))
    study.update_settings(seed=3)
    both = Study.open(study.folder)
    assert (both.entry("a").group, both.entry("a").state) == ("drug", "reviewed")
    assert [saved_y(study.folder, name) for name in "abc"] == [[1], [2], []]


@pytest.mark.parametrize(("keep", "kept", "lost"), [("mine", 1, 2), ("theirs", 2, 1)])
def test_a_conflict_is_reported_and_loses_neither_side(study, keep, kept, lost):
    study.points("a")
    other = Study.open(study.folder)
    other.edit_points("a", add_point(2))
    other.update("a", group="2")
    study.specimen("a")
    with pytest.raises(ConflictError, match="points of a"):
        study.edit_points("a", add_point(1))
    with pytest.raises(ConflictError, match="group of a"):
        study.update("a", group="1")
    assert saved_y(study.folder) == [2] and study.points("a")["y"].tolist() == [1]
    study.resolve(keep)
    assert saved_y(study.folder) == study.points("a")["y"].tolist() == [kept]
    assert Study.open(study.folder).entry("a").group == study.entry("a").group == str(kept)
    copies = study.folder / "conflicts"
    assert [lost] in [pd.read_csv(path)["y"].tolist() for path in copies.glob("*.csv")]
    assert any(f'"group": "{lost}"' in path.read_text() for path in copies.glob("*.json"))
    assert not study.unsaved


def test_an_unrelated_save_does_not_hide_a_later_conflict(study):
    Study.open(study.folder).update("a", group="theirs")
    study.update("b", state="excluded")
    with pytest.raises(ConflictError):
        study.update("a", group="mine")


def test_threads_lose_none_of_each_others_edits(study):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda y: study.edit_points("a", add_point(y)), range(12)))
    assert sorted(saved_y(study.folder)) == list(range(12))


@pytest.mark.parametrize("moved", ["project", "project/study"])
def test_a_moved_study_finds_its_images(study, tmp_path, moved):
    shutil.move(tmp_path / moved, tmp_path / "elsewhere")
    again = Study.open(next((tmp_path / "elsewhere").rglob("study.json")))
    again.update("a", group="saved in the new place")
    assert Study.open(again.folder).problems() == []


def test_missing_and_changed_images_are_named_and_relinked(study, tmp_path):
    study.path_of("a").rename(tmp_path / "found.tif")
    tifffile.imwrite(study.path_of("b"), np.full((20, 30), 9, np.uint8))
    missing, changed = study.problems()
    assert "a.tif is missing" in missing.message and "b.tif has changed" in changed.message
    tifffile.imwrite(tmp_path / "other.tif", np.zeros((5, 5), np.uint8))
    with pytest.raises(InputError, match="5 x 5 px"):
        study.relink("a", tmp_path / "other.tif")
    study.relink("a", tmp_path / "found.tif")
    study.relink("b", study.path_of("b"))
    assert Study.open(study.folder).problems() == []


def test_a_newer_study_is_refused_and_left_untouched(study):
    path = study.folder / "study.json"
    path.write_text(json.dumps({"format": 2, "layout": "unknown"}))
    before = contents(study.folder)
    with pytest.raises(InputError, match="newer Punctum"):
        Study.open(study.folder)
    with pytest.raises(InputError, match="already holds a study"):
        Study.create(study.folder, "gold")
    with pytest.raises(InputError, match="newer Punctum"):
        study.update("a", group="x")
    with pytest.raises(InputError, match="newer Punctum"):
        study.edit_points("a", add_point(1))
    assert contents(study.folder) == before


def test_damaged_points_are_refused_rather_than_replaced(study):
    study.edit_points("a", add_point(1))
    path = next((study.folder / "points").glob("a_*"))
    path.write_text(path.read_text().replace("added", "addled"))
    with pytest.raises(InputError, match="damaged"):
        Study.open(study.folder).edit_points("a", add_point(2))
    assert "addled" in path.read_text()
