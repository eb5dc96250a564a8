"""Studies that the first release saved, beside the tables that it made of them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from experiments import column, run, skip_slow_parts

from punctum.spatial.window import Window
from punctum.study import open_study

STORED = Path(__file__).parent / "format_1"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    skip_slow_parts(monkeypatch)
    return shutil.copytree(STORED, tmp_path / "stored")


def test_a_study_without_its_images_opens_whole(stored):
    study = open_study(stored / "without_images")
    first, second = study.specimens
    assert (study.kind, study.settings["diameter"]) == ("gold", "10nm")
    assert (first.group, first.state, first.pixel_size_nm) == ("control", "reviewed", 2)
    assert (first.experiment, first.lines) == ("007", (((5, 0), (5, 90)),))
    assert first.image_paths == {"image": stored / "images/control/a.tif"}
    assert Window.from_rings(first.regions).area == 10_000
    assert first.counted(0)["id"].tolist() == [1, 2, 3, 6]
    assert (second.group, second.state, len(second.points)) == ("=drug", "excluded", 0)


@pytest.mark.parametrize("given", ["images", "study"])
@pytest.mark.parametrize(("kind", "table"), [("gold", "images"), ("fish", "larvae")])
def test_a_rerun_gives_the_numbers_of_the_first_release(stored, kind, table, given):
    folder = stored / kind
    before = {s.name: s.points for s in open_study(folder / "study").specimens}
    for _ in range(2):
        run(folder / given, folder / "study", command=kind)
        old, new = (pd.read_csv(place / f"{table}.csv") for place in (folder, folder / "study"))
        pd.testing.assert_frame_equal(new[old.columns], old)
    for specimen in open_study(folder / "study").specimens:
        pd.testing.assert_frame_equal(specimen.points, before[specimen.name])


def test_hand_work_survives_being_saved_in_the_new_format_and_detecting_again(stored):
    images, study = stored / "gold/images", stored / "gold/study"
    run(images, study, "--detect-again")
    assert json.loads((study / "study.json").read_text())["format"] == 2
    assert [column(study, name)["control/a.tif"] for name in ("added", "removed")] == [2, 1]
    assert column(study, "group")["control/b.tif"] == "typed"
    assert column(study, "sensitivity")["control/b.tif"] == -0.5
    assert open_study(study).specimen("control/a.tif").lines == (((5, 0), (5, 90)),)
    run(images, study, "--pixel-size", 1.05)
    assert list(column(study, "pixel_size_nm").values()) == [1.05, 1.1, 1.1, 1.1]


def test_points_that_did_not_fit_the_settings_then_are_not_taken_to_fit_now(stored):
    record = stored / "gold/study/study.json"
    record.write_text(record.read_text().replace('"10nm"', '"30nm"'))
    run(stored / "gold/images", record.parent)
    assert column(record.parent)["control/b.tif"] == 0
