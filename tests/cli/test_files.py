"""The files and computers that labs have, through the command."""

import shutil
from pathlib import Path

import loky
import mrcfile
import numpy as np
import pandas as pd
import pytest
import tifffile
import zarr
from typer.testing import CliRunner

from punctum.cli import app
from punctum.gold.micrographs import simulate_micrograph
from punctum.io import export
from punctum.store.workers import Workers, run_tasks
from punctum.study import open_study, study_for
from punctum.study.fish.sample import sample_larva
from punctum.study.steps import refresh

COUNTS = [12, 20, 28]
MADE = [
    simulate_micrograph((200, 240), 10, n, n_particles=n, touching=0, strip=False) for n in COUNTS
]
STACK = np.stack([made.image for made in MADE])
MARKS = MADE[1].points[["x", "y"]]


@pytest.fixture
def run(tmp_path, monkeypatch, no_figures):
    monkeypatch.chdir(tmp_path)
    Path("in/WT").mkdir(parents=True)

    def run(line, status=0):
        words = ["gold", *line.split(), "--diameter", "10px", "--cores", "1", "--out", "out"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return " ".join(result.output.split())

    return run


def counts():
    return pd.read_csv("out/images.csv", index_col="image")["particles"].to_dict()


def write_series(path, images, axes="YX", **record):
    with tifffile.TiffWriter(path, ome=True) as tiff:
        for name, image in zip("ABC", images, strict=False):
            tiff.write(image, metadata={"axes": axes, "Name": name, **record})


def test_each_scene_is_a_specimen_and_other_files_are_named(run):
    write_series("in/WT/grid.ome.tif", STACK)
    Path("in/WT/grid_B.csv").write_text("Monday\n" + MARKS.head(15).to_csv(index=False))
    for name in ("in/WT/other.oib", "in/plan.docx"):
        Path(name).write_text("...")
    for _ in range(2):
        said = run("in")
        assert counts() == {
            f"WT/grid [{n}].ome.tif": c for n, c in zip("ABC", [12, 15, 28], strict=True)
        }
        assert "grid_B.csv: passed over 1 line above the table ('Monday')" in said
        assert "OME-TIFF: WT/other.oib." in said
        assert "Not used: plan.docx." in said
    assert set(pd.read_csv("out/left_out.csv")["image"]) == {"WT/other.oib", "plan.docx"}
    assert {specimen.group for specimen in open_study("out").specimens} == {"WT"}


def test_an_ome_zarr_is_one_file_whose_changes_are_noticed(run):
    root = zarr.open_group("in/WT/a.zarr", mode="w", zarr_format=2)
    root.attrs["multiscales"] = [{"axes": ["y", "x"], "datasets": [{"path": "0"}]}]
    pixels = root.create_array("0", shape=STACK.shape[1:], dtype=STACK.dtype, chunks=(100, 100))
    for image, count in zip(STACK[:2], COUNTS, strict=False):
        pixels[...] = image
        assert "Not used" not in run("in")
        assert counts() == {"WT/a.zarr": count}
    shutil.rmtree("out")
    run("in/WT/a.zarr")
    assert counts() == {"a.zarr": 20}


def test_gold_takes_one_plane_of_a_stack(run):
    mrcfile.write("in/WT/tilts.mrc", STACK.astype("float32"))
    tifffile.imwrite(
        "in/WT/flat.tif",
        255 - STACK[0],
        photometric="miniswhite",
        description="ImageJ=1.54",
        metadata=None,
    )
    assert "stack of 3 planes" in run("in", status=1)
    for plane in (2, 3):
        assert "Not used" not in run(f"in --plane {plane}")
        assert counts() == {"WT/flat.tif": 12, "WT/tilts.mrc": COUNTS[plane - 1]}


def test_a_larva_for_each_series(tmp_path):
    larva = sample_larva()
    both = np.stack([larva.brightfield, larva.fluorescence])[:, ::4, ::4]
    write_series(tmp_path / "dish.ome.tif", [both] * 3, "CYX", Channel={"Name": ["BF", "GFP"]})
    study = study_for(tmp_path, "fish")
    assert refresh(study, tmp_path).lines() == []
    assert [larva.name for larva in study.specimens] == ["dish [A]", "dish [B]", "dish [C]"]


def test_a_lit_scene_and_a_dark_one_are_not_one_larva(tmp_path):
    larva = sample_larva()
    write_series(tmp_path / "dish.ome.tif", [larva.brightfield, larva.fluorescence])
    study = study_for(tmp_path, "fish")
    refresh(study, tmp_path)
    assert [len(larva.images) for larva in study.specimens] == [1, 1]


def test_marks_made_upside_down_are_never_analysed_as_they_are(run):
    mrcfile.write("in/WT/a.mrc", STACK[1].astype("float32"))
    MARKS.assign(y=199 - MARKS["y"]).to_csv("in/WT/a.csv", index=False)
    Path("in/WT/a_region.csv").write_text("x,y\n0,199\n240,199\n240,99\n0,99\n")
    tifffile.imwrite("in/WT/b.tif", STACK[2])
    MADE[2].points[["x", "y"]].to_csv("in/WT/b.csv", index=False)
    assert "flipped top to bottom (--turn flip-y)" in run("in", status=1)
    assert counts() == {"WT/b.tif": 28}
    run("in --turn flip-y")
    assert counts() == {"WT/a.mrc": (MARKS["y"] <= 100).sum(), "WT/b.tif": 28}
    first, second = open_study("out").specimens
    np.testing.assert_allclose(first.points[["x", "y"]], MARKS)
    np.testing.assert_allclose(second.points["y"], MADE[2].points["y"])


def test_nanometres_that_fit_as_pixels_and_marks_of_another_image(run):
    tifffile.imwrite("in/WT/a.tif", STACK[1])
    (MARKS * 0.6).to_csv("in/WT/a.csv", index=False)
    assert "(--unit nm)" in run("in --pixel-size 0.6", status=1)
    run("in --unit nm")
    (MADE[2].points[["x", "y"]] * 0.6).to_csv("in/WT/a.csv", index=False)
    assert "do not lie on particles, in any unit" in run("in", status=1)
    run("in --no-check-points")
    assert counts() == {"WT/a.tif": 28}


def test_the_outlines_of_analyze_particles_are_no_region(run, data_dir):
    for name in ("cell.tif", "cell_Results.csv", "cell_RoiSet.zip"):
        shutil.copy(data_dir / "cases/imagej" / name, "in")
    run("in")
    assert pd.read_csv("out/images.csv")["density_per_um2"][0] == pytest.approx(201, abs=1)


def test_an_export_that_excel_blocks_names_the_file_and_changes_nothing(run, monkeypatch):
    tifffile.imwrite("in/a.tif", STACK[0])
    run("in/a.tif")
    before, replace = {p: p.read_bytes() for p in Path("out").glob("*.*")}, Path.replace

    def as_on_windows(source, target):
        if source.resolve() == Path("out/particles.csv").resolve():
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(export, "HELD_PAUSES_S", (0,))
    tifffile.imwrite("in/a.tif", STACK[1])
    assert "particles.csv: Another program, such as Excel" in run("in/a.tif", status=1)
    assert {p: p.read_bytes() for p in Path("out").glob("*.*")} == before


@pytest.mark.parametrize("error", [PermissionError("Not allowed"), NotImplementedError("No locks")])
def test_one_process_does_the_work_if_workers_cannot_start(monkeypatch, caplog, error):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr(loky, "get_reusable_executor", refuse)
    outcomes = run_tasks(str.upper, ["a", "b"], lambda name: [name], workers=Workers(cores=2))
    assert [outcome.value for outcome in outcomes] == ["A", "B"]
    assert "one process does all the work" in caplog.text
