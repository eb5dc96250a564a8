import errno
import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile

from punctum.base.errors import InputError
from punctum.io import export
from punctum.spatial import corrections
from punctum.store.disk import ConflictError, SaveError
from punctum.store.history import History
from punctum.store.links import Link
from punctum.store.points import PointTable
from punctum.store.selection import file_problem
from punctum.store.specimen import as_vertices
from punctum.study import configure, new_study, open_study
from punctum.study.gold.micrograph import Micrograph


def add_point(y, x=1.0):
    return lambda table: corrections.add(table, [[y, x]])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def saved_y(folder, name="a"):
    return open_study(folder).specimen(name).points["y"].tolist()


def faults(folder):
    return list(filter(None, map(file_problem, open_study(folder).specimens)))


def full_disk(_):
    raise OSError(errno.ENOSPC, "No room")


@pytest.fixture
def study(tmp_path):
    (tmp_path / "project").mkdir()
    study = new_study(tmp_path / "project/study", "gold", {"diameter": "10nm"})
    for value, name in enumerate("ab"):
        path = tmp_path / f"project/{name}.tif"
        tifffile.imwrite(path, np.full((20, 30), value, np.uint8))
        study.add(Micrograph(name, (20, 30), files={"image": Link.to(path)}))
    return study


def test_everything_comes_back_exactly(study):
    rows = pd.DataFrame(np.random.default_rng(0).random((3, 2)), columns=["y", "x"])
    table = corrections.from_marked(
        rows.assign(note=["=1+1", "NA", "a;b"], mass=[True] * 3, code=["007", "7", "1"])
    )
    study.edit_points("a", lambda _: table)
    study.update(
        "a", group="<b>é", regions=as_vertices([np.eye(3)[:, :2]]), imaged_area=((1.5, 2),)
    )
    configure(study, sensitivity=0.25)
    again = open_study(study.folder / "study.json")
    pd.testing.assert_frame_equal(again.specimen("a").points, table, check_exact=True)
    assert (again.specimens, again.settings) == (study.specimens, study.settings)
    assert again.key() == study.key()


def test_names_that_a_file_system_would_confuse_stay_apart(study):
    names = ["A", "a/", "../a", "CON", "é" * 300]
    for y, name in enumerate(names):
        study.add(Micrograph(name, (9, 9), PointTable(pd.DataFrame({"y": [y], "x": [1]}))))
    assert [saved_y(study.folder, name) for name in names] == [[0], [1], [2], [3], [4]]
    assert len({path.name.lower() for path in (study.folder / "points").iterdir()}) == 5


EDITOR = """
import sys
from punctum.spatial import corrections
from punctum.study import new_study, open_study
study = open_study(sys.argv[1])
while True:
    table = study.edit_points("a", lambda table: corrections.add(table, [[len(table), 1]])).points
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
        assert (
            finished <= int(open_study(study.folder).specimen("a").group) <= len(y) <= finished + 1
        )
    open_study(study.folder).update("a", state="reviewed")  # The dead program's lock is free.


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
    assert open_study(study.folder).specimen("b").state == "excluded"


def test_edits_to_a_vanished_study_can_be_saved_elsewhere(study, tmp_path):
    shutil.rmtree(study.folder)
    with pytest.raises(SaveError, match="moved or deleted"):
        study.edit_points("a", add_point(5))
    study.save_as(tmp_path / "rescue")
    assert saved_y(tmp_path / "rescue") == [5]
    assert not study.unsaved and not faults(tmp_path / "rescue")


def test_two_programs_changes_to_different_things_are_joined(study):
    other = open_study(study.folder)
    other.update("a", group="drug")
    other.edit_points("b", add_point(2))
    other.add(Micrograph("c", (5, 5)))
    study.update("a", state="reviewed")
    study.edit_points("a", add_point(1))
    configure(study, seed=3)
    both = open_study(study.folder)
    assert (both.specimen("a").group, both.specimen("a").state) == ("drug", "reviewed")
    assert [saved_y(study.folder, name) for name in "abc"] == [[1], [2], []]


@pytest.mark.parametrize(("keep", "kept", "lost"), [("mine", 1, 2), ("theirs", 2, 1)])
def test_a_conflict_is_reported_and_loses_neither_side(study, monkeypatch, keep, kept, lost):
    with monkeypatch.context() as patch, pytest.raises(SaveError):
        patch.setattr(export, "fsync", full_disk)
        study.edit("a", lambda a: replace(a.with_points(add_point(1)(a.points)), group="1"))
    other = open_study(study.folder)
    other.edit_points("a", add_point(2))
    other.update("a", group="2")
    with pytest.raises(ConflictError, match="point table of a, the group of a"):
        study.flush()
    assert saved_y(study.folder) == [2] and study.specimen("a").points["y"].tolist() == [1]
    study.resolve(keep)
    assert saved_y(study.folder) == study.specimen("a").points["y"].tolist() == [kept]
    assert open_study(study.folder).specimen("a").group == study.specimen("a").group == str(kept)
    copies = [open_study(copy).specimen("a") for copy in (study.folder / "conflicts").iterdir()]
    assert (str(lost), [lost]) in [(copy.group, copy.points["y"].tolist()) for copy in copies]
    assert not study.unsaved


def test_two_programs_edits_of_one_table_are_made_one_after_the_other(study):
    other = open_study(study.folder)
    for y, program in enumerate([study, other, study, other]):
        program.edit_points("a", add_point(y))
    assert saved_y(study.folder) == [0, 1, 2, 3]
    assert len(list((study.folder / "points").iterdir())) == 1


@pytest.mark.parametrize("seed", range(3))
def test_all_hand_work_is_undone_and_redone_past_a_detection(study, seed):
    rng, history = np.random.default_rng(seed), History()
    found = pd.DataFrame(np.mgrid[0:60:12, 0:60:12].reshape(2, -1).T * 1.0, columns=["y", "x"])
    found["score"] = 2.0

    def edited(a):
        one, place = [rng.choice(a.counted(0)["id"])], rng.uniform(0, 60, (1, 2))
        edits = [
            a.with_points(corrections.add(a.points, place)),
            a.with_points(corrections.move(a.points, one, place)),
            a.with_points(corrections.remove(a.points, one)),
            replace(a, regions=as_vertices([rng.random((3, 2))])),
            replace(a, lines=(*a.lines, *as_vertices([rng.random((2, 2))]))),
        ]
        return edits[rng.integers(len(edits))]

    def work(a):
        return a.regions, a.lines, a.counted(0)[["id", "y", "x", "source"]].to_numpy().tolist()

    study.edit_points("a", lambda table: corrections.merge_detection(table, found, 3))
    steps = [work(study.specimen("a"))]
    for _ in range(12):
        history.edit(study, {study.specimen("a").id: edited})
        steps.append(work(study.specimen("a")))
    study.edit_points(
        "a", lambda table: corrections.merge_detection(table, found.assign(score=3.0), 3)
    )
    for step in steps[-2::-1]:
        assert history.undo(study) and work(study.specimen("a")) == step
    assert not history.undo(study) and not study.specimen("a").has_hand_work
    for step in steps[1:]:
        assert history.redo(study) and work(study.specimen("a")) == step


def test_threads_lose_none_of_each_others_edits(study):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda y: study.edit_points("a", add_point(y)), range(12)))
    assert sorted(saved_y(study.folder)) == list(range(12))


@pytest.mark.parametrize("moved", ["project", "project/study"])
def test_a_moved_study_finds_its_images(study, tmp_path, moved):
    shutil.move(tmp_path / moved, tmp_path / "elsewhere")
    again = open_study(next((tmp_path / "elsewhere").rglob("study.json")))
    again.update("a", group="saved in the new place")
    assert not faults(again.folder)


def test_missing_and_changed_images_are_named(study, tmp_path):
    (tmp_path / "project/a.tif").unlink()
    tifffile.imwrite(tmp_path / "project/b.tif", np.full((20, 30), 9, np.uint8))
    missing, changed = faults(study.folder)
    assert "a.tif is missing" in missing.message and "b.tif has changed" in changed.message


def test_a_newer_study_is_refused_and_left_untouched(study):
    path = study.folder / "study.json"
    path.write_text(json.dumps({"format": 3, "layout": "unknown"}))
    before = contents(study.folder)
    with pytest.raises(InputError, match="newer Punctum"):
        open_study(study.folder)
    with pytest.raises(InputError, match="already holds a study"):
        new_study(study.folder, "gold")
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
        open_study(study.folder).edit_points("a", add_point(2))
    assert "addled" in path.read_text()
