"""Ordinary things that people do to their files between runs."""

import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
from experiments import SIDE, column, plant, run, skip_slow_parts
from scipy import stats

from punctum.spatial import corrections
from punctum.store.discover import relinked
from punctum.store.links import Link
from punctum.study import new_study, open_study, refresh, study_for
from punctum.study.gold import report
from punctum.study.gold.micrograph import Micrograph

COUNTS = {"ko/img1.tif": 5, "ko/img2.tif": 6, "wt/img1.tif": 7, "wt/img2.tif": 8}
SIZE = ("--diameter", "10px")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    skip_slow_parts(monkeypatch)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "project/out"


@pytest.fixture
def source(tmp_path, out):
    folder = plant(tmp_path / "project/images", COUNTS)
    run(folder, out, *SIZE)
    return folder


def add_point(study, name):
    study.edit_points(name, lambda table: corrections.add(table, [[120, 120]]))


def test_a_second_experiment_is_not_pooled_with_the_first(source, out, tmp_path):
    other = plant(tmp_path / "other", {"ko/img1.tif": 9, "wt/new.tif": 10})
    assert "another folder" in run(other, out, "--diameter", "30px", status=1)
    run(out, out)
    assert column(out) == COUNTS


def test_results_may_go_into_the_folder_of_images(tmp_path):
    for _ in range(2):
        run(plant(tmp_path, COUNTS), tmp_path, *SIZE)
        assert column(tmp_path) == COUNTS


def test_a_typed_cell_outlasts_its_image_being_away(source, out, tmp_path):
    open_study(out).update("ko/img1.tif", group="typed")
    (source / "ko/img1.tif").rename(tmp_path / "away.tif")
    run(source, out, status=1)
    (tmp_path / "away.tif").rename(source / "ko/img1.tif")
    run(source, out)
    assert column(out, "group")["ko/img1.tif"] == "typed"


def test_a_copy_counts_once_and_a_copy_in_another_group_is_asked_about(source, out):
    shutil.copy(source / "ko/img1.tif", source / "ko/img1 copy.tif")
    assert "A copy of ko/img1.tif" in run(source, out)
    assert column(out) == COUNTS
    (source / "ko/img1 copy.tif").rename(source / "wt/img3.tif")
    assert "identical" in run(source, out, status=1)
    assert set(column(out, "reason", "left_out")) == {"ko/img1.tif", "wt/img3.tif"}
    run(source, out, "--exclude", "img3")
    assert column(out) == COUNTS


def test_a_copy_of_an_excluded_image_is_excluded(source, out):
    run(source, out, "--exclude", "ko/img1.tif")
    shutil.copy(source / "ko/img1.tif", source / "ko/again.tif")
    assert "Excluded: ko/again.tif, ko/img1.tif" in run(source, out)


def test_hand_work_follows_its_pixels_when_images_are_renumbered(source, out):
    add_point(open_study(out), "ko/img2.tif")
    (source / "ko/img2.tif").replace(source / "ko/img1.tif")
    run(source, out)
    assert column(out) == {"ko/img1.tif": 7, "wt/img1.tif": 7, "wt/img2.tif": 8}


def test_a_copied_project_with_a_renamed_group_counts_each_image_once(source, out, tmp_path):
    add_point(open_study(out), "ko/img1.tif")
    copy = shutil.copytree(source.parent, tmp_path / "copy")
    (copy / "images/ko").rename(copy / "images/mutant")
    run(copy / "images", copy / "out")
    assert list(column(copy / "out").values()) == [6, 6, 7, 8]
    assert set(column(copy / "out", "group").values()) == {"mutant", "wt"}


def test_a_missing_image_with_hand_work_has_no_number_until_it_is_excluded(source, out):
    add_point(open_study(out), "wt/img2.tif")
    (source / "wt/img2.tif").unlink()
    assert "--exclude" in run(source, out, status=1)
    assert "wt/img2.tif" not in column(out)
    run(source, out, "--exclude", "wt/img2.tif")
    plant(source, {"wt/img2.tif": 8})
    run(source, out, "--include", "wt/img2.tif")
    assert column(out)["wt/img2.tif"] == 9


def test_a_study_saved_among_a_groups_images_hides_none_and_hands_on_its_work(tmp_path, out):
    source = plant(tmp_path / "in", COUNTS)
    saved = new_study(source / "ko", "gold", {"diameter": "10px"})
    link = {"image": Link.to(source / "ko/img1.tif", chosen=True)}
    saved.add(relinked(Micrograph("img1.tif", (SIDE, SIDE)), link, {}))
    for added in (1, 2):
        saved.edit_points("img1.tif", lambda t: corrections.add(t, [[120, 100 + 15 * len(t)]]))
        run(source, out, *SIZE)
        assert column(out) == COUNTS | {"ko/img1.tif": 5 + added}


def test_the_panel_and_the_command_find_one_study_whichever_came_first(source, out, tmp_path):
    assert study_for(source, "gold").folder == out
    other = plant(tmp_path / "other", {"a.tif": 4, "b.tif": 5})
    in_panel = study_for(other, "gold")
    refresh(in_panel, other)
    add_point(in_panel, "a.tif")
    run(other, tmp_path / "results", *SIZE)
    assert column(tmp_path / "results") == {"a.tif": 5, "b.tif": 5}
    assert open_study(tmp_path / "results").folder == in_panel.folder


def test_a_pixel_size_fills_in_what_is_missing_and_replaces_only_on_request(source, out):
    plant(source, {"wt/bare.tif": 9}, pixel_size_nm=None)
    study = open_study(out)
    study.edit("ko/img1.tif", lambda image: image.with_pixel_size(3, study.settings))
    assert "--replace-pixel-size" in run(source, out, "--pixel-size", 2)
    assert list(column(out, "pixel_size_nm").values()) == [3, 1, 2, 1, 1]
    assert column(out, "density_per_um2")["wt/img1.tif"] == pytest.approx(7 / 0.13**2)
    run(source, out, "--pixel-size", 2, "--replace-pixel-size")
    assert set(column(out, "pixel_size_nm").values()) == {2}


def test_an_accepted_file_brings_its_new_calibration(source, out):
    add_point(open_study(out), "ko/img1.tif")
    plant(source, {"ko/img1.tif": 5}, pixel_size_nm=4)
    assert "--accept-changed" in run(source, out, status=1)
    run(source, out, "--accept-changed")
    assert (column(out)["ko/img1.tif"], column(out, "pixel_size_nm")["ko/img1.tif"]) == (6, 4)


def test_a_region_follows_its_file_and_its_scale_but_not_over_hand_work(tmp_path, out):
    source = plant(tmp_path / "in", {"a.tif": 4}, pixel_size_nm=None)
    region = source / "a_region.csv"

    def square(side_nm):
        region.write_text(f"x_nm,y_nm\n0,0\n{side_nm},0\n{side_nm},{side_nm}\n0,{side_nm}\n")

    for side, size in ((100, 1), (60, 1), (60, 2)):
        square(side)
        run(source, out, *SIZE, "--pixel-size", size)
        assert column(out, "region_area_nm2")["a.tif"] == pytest.approx(side**2)
    region.unlink()
    run(source, out)
    assert column(out, "region_area_nm2")["a.tif"] == pytest.approx((2 * SIDE) ** 2)

    square(100)
    run(source, out)
    open_study(out).update("a.tif", lines=(((0, 0), (9, 9)),))
    square(80)
    assert "were edited" in run(source, out, status=1)
    run(source, out, "--accept-changed")
    assert column(out, "region_area_nm2")["a.tif"] == pytest.approx(100**2)


def test_a_rule_takes_back_a_remembered_length(source, out):
    run(source, out, "--length", "30nm")
    assert "--length 30nm" in run(source, out)
    run(source, out, "--rule", "curvature")
    assert "given" not in column(out, "length_rule").values()


def test_going_without_point_files_keeps_the_corrections(tmp_path, out):
    source = plant(tmp_path / "in", {"a.tif": 4})
    (source / "a.csv").write_text("X,Y\n100,100\n60,90\n")
    run(source, out, *SIZE)
    add_point(open_study(out), "a.tif")
    run(source, out, "--no-point-files")
    assert column(out) == {"a.tif": 5}


def test_a_file_and_a_folder_give_the_same_columns_and_values(source, out, tmp_path):
    (source / "wt/img1.csv").write_text("X,Y\n1,1\n")
    assert "Passed over: img1.csv" in run(source / "wt/img1.tif", tmp_path / "one", *SIZE)
    for name in ("images", "particles", "clusters"):
        one, many = (pd.read_csv(folder / f"{name}.csv") for folder in (tmp_path / "one", out))
        own = many[many["image"] == "wt/img1.tif"].reset_index(drop=True)
        assert list(one) == list(own)
        # A score is judged by the look of the particles in the whole study.
        same = one.columns.difference(["image", "group", "score"])
        pd.testing.assert_frame_equal(one[same], own[same])


def test_one_image_run_into_a_studys_folder_leaves_no_old_comparison(source, out):
    assert (out / "group_comparison.csv").exists()
    run(source / "wt/img1.tif", out, *SIZE)
    assert not (out / "group_comparison.csv").exists() and len(open_study(out).specimens) == 4


def test_names_that_only_look_different_are_one(tmp_path, out):
    source = plant(
        tmp_path / "in", {"x/a.tif": 4, "y/b.tif": 5, unicodedata.normalize("NFD", "y/é.tif"): 6}
    )
    (source / unicodedata.normalize("NFC", "y/é.csv")).write_text("X,Y\n10,10\n")
    (tmp_path / "sheet.csv").write_text("Image;Group\na;WT\nb.tif;wt\n")
    run(source, out, *SIZE, "--sheet", tmp_path / "sheet.csv")
    assert list(column(out).values()) == [4, 5, 1]
    assert list(column(out, "group").values()) == ["WT", "WT", "y"]


def test_groups_are_compared_across_animals(tmp_path, out):
    animals = {"wt/m1": (3, 4), "wt/m2": (5,), "ko/m3": (6, 8, 9), "ko/m4": (10, 12)}
    counts = {f"{animal}/{n}.tif": n for animal, each in animals.items() for n in each}
    assert "n counts animals" in run(plant(tmp_path / "in", counts), out, *SIZE)
    row = pd.read_csv(out / "group_comparison.csv", index_col="measure").loc["density_per_um2"]
    means = np.log([np.mean(each) for each in animals.values()])
    assert (row["n_a"], row["n_b"]) == (2, 2)
    assert row["p_value"] == pytest.approx(
        stats.ttest_ind(means[:2], means[2:], equal_var=False).pvalue
    )
    open_study(out).update("wt/m1/3.tif", experiment="first")
    assert "No experiment is named" in run(tmp_path / "in", out, status=1)
    plant(tmp_path / "in", {"wt/loose.tif": 7})
    assert "No animal is named for wt/loose.tif" in run(tmp_path / "in", out, status=1)
    assert not (out / "group_comparison.csv").exists()


def test_a_rerun_does_nothing_and_one_correction_recomputes_one_image(source, out, monkeypatch):
    analysed, analyse = [], report.analyse_image
    monkeypatch.setattr(
        report,
        "analyse_image",
        lambda image, *rest: analysed.append(image.name) or analyse(image, *rest),
    )
    written = (out / "images.csv").stat().st_mtime_ns
    assert "4 images in 2 groups" in run(source, out)
    assert (out / "images.csv").stat().st_mtime_ns == written
    add_point(open_study(out), "wt/img1.tif")
    run(source, out)
    assert analysed == ["wt/img1.tif"] and column(out)["wt/img1.tif"] == 8
