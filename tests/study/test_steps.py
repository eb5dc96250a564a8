import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from experiments import plant
from roifile import ImagejRoi

from punctum.base.errors import InputError
from punctum.io.columns import AmbiguousColumnsError
from punctum.io.marked import FrameError
from punctum.io.points import UnitError
from punctum.spatial import corrections
from punctum.spatial.window import Window
from punctum.store.workers import Workers
from punctum.study import configure, detect_all, new_study, open_study, refresh, study_for
from punctum.study.output import Output, Plot
from punctum.study.registry import kind_named
from punctum.study.results import Snapshot
from punctum.study.writing import write_output

POINTS = "X,Y\n10,20\n50,60\n"


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source"


def fill(source, *names, content=POINTS):
    for name in names:
        path = source / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".tif":
            pixels = np.random.default_rng(list((name + content).encode())).random((80, 100))
            tifffile.imwrite(path, pixels.astype("float32"))
        else:
            path.write_text(content)


def refreshed(source, folder=None, **settings):
    study = study_for(source, "gold", folder)
    configure(study, **settings)
    return study, refresh(study, source)


def correct(study, name):
    study.edit_points(name, lambda table: corrections.add(table, [[1, 2]]))


def test_groups_come_from_subfolders_and_our_own_files_are_ignored(source):
    fill(source, "drug/a10.tif", "drug/a2.TIF", "control/day 1/a2.tif", "top.tif", "._top.tif")
    refreshed(source)
    table = pd.DataFrame({"x": [1], "y": [2]})
    plot = Plot("Nothing", "", lambda figure: None, lambda: table)
    for folder in ("export", "drug"):
        output = Output("Export", "", {"particles": table}, {"plot": plot})
        write_output(output, source / folder)
    study, findings = refreshed(source)
    assert [(entry.name, entry.group) for entry in study.specimens] == [
        ("control/day 1/a2.tif", "control"),
        ("drug/a2.TIF", "drug"),
        ("drug/a10.tif", "drug"),
        ("top.tif", ""),
    ]
    assert not findings.problems and not findings.notes


@pytest.mark.parametrize("subfolder", ["", "points"])
def test_a_study_never_keeps_its_points_among_the_users(source, subfolder):
    fill(source, "points/a.csv")
    with pytest.raises(InputError, match="your own files"):
        study_for(source / subfolder, "gold", source)


def test_an_unreadable_image_is_named_and_the_rest_are_added(source):
    fill(source, "a.tif", "sub/broken.png", "sub/broken.csv")
    study, findings = refreshed(source)
    assert [entry.name for entry in study.specimens] == ["a.tif"]
    assert [problem.message[:29] for problem in findings.problems] == [
        "sub/broken.png cannot be read"
    ]


def test_corrections_follow_a_renamed_image_and_a_copied_folder(source, tmp_path):
    fill(source, "control/a.tif", "drug/b.tif")
    study, _ = refreshed(source, tmp_path / "out")
    correct(study, "control/a.tif")
    study.update("drug/b.tif", group="typed")
    (source / "control/a.tif").rename(source / "drug/renamed.tif")
    refreshed(source, tmp_path / "out")
    study, _ = refreshed(shutil.copytree(source, tmp_path / "copy"), tmp_path / "out")
    assert [entry.group for entry in study.specimens] == ["typed", "drug"]
    assert len(study.specimen("drug/renamed.tif").points) == 1
    assert study.specimens[1].files["image"].path == tmp_path / "copy/drug/renamed.tif"


def test_a_changed_image_starts_afresh_only_without_corrections(source):
    fill(source, "a.tif", "b.tif")
    correct(refreshed(source)[0], "b.tif")
    fill(source, "a.tif", "b.tif", content="other pixels")
    _, findings = refreshed(source)
    assert "a.tif has changed" in findings.news[0]
    assert [problem.name for problem in findings.problems] == ["b.tif"]


@pytest.mark.parametrize(
    ("image", "points"),
    [
        ("g/cell_1.tif", "g/CELL_1.csv"),
        ("g/cell_1.tif", "g/cell_1.tif.txt"),
        ("g/cell_1.tif", "g/Results of cell_1.xls"),
        ("g/cell_1.tif", "g/points/cell_1_points.csv"),
        ("images/g/cell_1.tif", "points/g/cell_1.csv"),
    ],
)
def test_point_files_pair_with_images_by_name(source, image, points):
    fill(source, image, points, "g/cell_10.tif", "g/cell_1_2.tif", "h/cell_1.tif")
    study, findings = refreshed(source)
    assert not findings.problems
    assert [entry.name for entry in study.specimens if len(entry.points)] == [image]
    assert study.specimen(image).points[["y", "x"]].to_numpy().tolist() == [[20, 10], [60, 50]]
    study, _ = refreshed(source, point_files=False)
    assert (len(study.specimen(image).points), study.specimen(image).state) == (0, "new")


@pytest.mark.parametrize("names", [("control/1.tif", "drug/1.csv"), ("a_6nm.tif", "a_12nm.csv")])
def test_another_image_does_not_take_a_point_file(source, names):
    fill(source, *names)
    study, findings = refreshed(source)
    assert isinstance(findings.problems[0].error, FrameError)
    assert study.specimen(names[0]).points.empty


def test_selections_give_an_image_its_region(source):
    fill(source, "a.tif")
    ImagejRoi.frompoints([[0, 0], [30, 0], [0, 10]]).tofile(source / "a.roi")
    study, _ = refreshed(source)
    assert Window.from_rings(study.specimen("a.tif").regions).area == 150
    study.update("a.tif", regions=())
    assert refreshed(source)[0].specimen("a.tif").regions == ()


def test_lone_point_files_ask_for_what_they_do_not_say(source):
    fill(source, "g/a.csv", content="p,q\n0.01,0.02\n0.05,0.06\n")
    fill(source, "README.txt", content="Marked on Monday")
    answers = [
        (AmbiguousColumnsError, {"x_column": "p", "y_column": "q"}),
        (FrameError, {"frame": "200x100"}),
        (UnitError, {"unit": "um"}),
        (UnitError, {"pixel_size": 2}),
    ]
    study, findings = refreshed(source)
    for question, answer in answers:
        assert [type(problem.error) for problem in findings.problems] == [question]
        study, findings = refreshed(source, **answer)
    (entry,) = study.specimens
    assert (entry.shape, entry.group, entry.pixel_size_nm) == ((100, 200), "g", 2)
    assert entry.points["x"].tolist() == [5, 25]
    assert refreshed(source, pixel_size=1)[0].specimens[0].points["x"].tolist() == [10, 50]


def test_a_changed_point_file_is_read_again_but_never_over_corrections(source):
    fill(source, "a.csv", "b.csv")
    correct(refreshed(source, frame="100")[0], "b.csv")
    study, findings = refreshed(source, pixel_size=3)
    assert not findings.problems and len(study.specimen("b.csv").points) == 3
    fill(source, "a.csv", "b.csv", content="X,Y\n70,70\n")
    study, findings = refreshed(source)
    assert [len(study.specimen(name).points) for name in ("a.csv", "b.csv")] == [1, 3]
    assert "were corrected" in findings.problems[0].message


def test_a_lone_point_file_is_counted_once_after_a_rename_and_with_its_image(source):
    fill(source, "control/a.csv")
    correct(refreshed(source, frame="100x80")[0], "control/a.csv")
    (source / "control").rename(source / "drug")
    study, findings = refreshed(source)
    assert [(entry.group, len(entry.points)) for entry in study.specimens] == [("drug", 3)]
    fill(source, "drug/a.tif")
    study, findings = refreshed(source)
    assert [(entry.name, len(entry.points)) for entry in study.specimens] == [("drug/a.tif", 3)]
    assert not findings.problems


def test_a_deleted_image_is_forgotten_only_if_it_holds_no_work(source):
    fill(source, "a.tif", "b.tif", "c.tif")
    correct(refreshed(source)[0], "b.tif")
    for name in ("a.tif", "b.tif"):
        (source / name).unlink()
    assert [entry.name for entry in refreshed(source)[0].specimens] == ["b.tif", "c.tif"]


def test_points_of_several_images_are_not_pooled(source):
    fill(source, "all.csv", content="Slice,X,Y\n1,10,20\n2,50,60\n")
    assert "several images" in refreshed(source, frame="100")[1].problems[0].message


def test_a_deleted_table_of_points_is_reported(source):
    fill(source, "a.tif", "a.csv")
    shutil.rmtree(refreshed(source)[0].folder / "points")
    study, findings = refreshed(source)
    assert "had been deleted" in findings.news[0] and len(study.specimen("a.tif").points) == 2


def test_a_larvas_pixel_size_in_micrometres_is_not_taken_for_nanometres(tmp_path):
    study = new_study(tmp_path, "fish")
    with pytest.raises(ValueError, match="give 2500"):
        configure(study, pixel_size=2.5)
    assert "pixel_size" not in study.settings


def test_a_study_that_was_only_opened_gives_way_to_another_kind(tmp_path):
    plant(tmp_path, {"a.tif": 2})
    refresh(study_for(tmp_path, "fish"), tmp_path)
    study = study_for(tmp_path, "gold")
    refresh(study, tmp_path)
    assert (open_study(study.folder).kind, len(study.specimens)) == ("gold", 1)

    configure(study, diameter="10px")
    with pytest.raises(InputError, match="To start afresh"):
        study_for(tmp_path, "fish")
    assert open_study(study.folder).settings == {"diameter": "10px"}


def test_a_later_report_gives_the_reason_why_detection_failed(tmp_path):
    tifffile.imwrite(
        tmp_path / "stack.tif",
        np.ones((5, 64, 64), np.uint8),
        imagej=True,
        metadata={"axes": "ZYX"},
    )
    study, kind = study_for(tmp_path, "gold"), kind_named("gold")
    refresh(study, tmp_path, changes={"diameter": "10px"})
    (failure,) = detect_all(study, kind.detector, workers=Workers(1)).problems
    assert Snapshot(open_study(study.folder), kind).selection.problems == [failure]

    configure(study, plane=2)
    (problem,) = Snapshot(study, kind).selection.problems
    assert "Not yet detected" in problem.message


def test_an_image_past_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "vast.tif", np.ones((20, 20), np.uint8))
    monkeypatch.setattr("punctum.io.images.MAX_VALUES", 399)
    monkeypatch.setattr("punctum.store.links._checksum", lambda *_: pytest.fail("It was read."))
    (problem,) = refresh(study_for(tmp_path, "gold"), tmp_path).problems
    assert "more than the limit" in problem.message


def test_a_setting_that_the_kind_lacks_is_refused_and_nothing_is_saved(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.ones((20, 20), np.uint8))
    study = study_for(tmp_path, "gold")
    configure(study, diameter="10px")
    with pytest.raises(InputError, match=r"no setting 'diamter'\. Did you mean 'diameter'"):
        configure(study, pixel_size=2, diamter="5px")
    with pytest.raises(InputError, match="no setting 'injection_region'"):
        refresh(study, tmp_path, changes={"injection_region": "none"})
    assert open_study(study.folder).settings == {"diameter": "10px"}
