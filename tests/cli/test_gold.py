import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy.spatial import KDTree
from typer.testing import CliRunner

from punctum.cli import app
from punctum.gold.micrographs import simulate_micrograph
from punctum.io import read_points
from punctum.spatial import corrections
from punctum.store.workers import Workers
from punctum.study import gold, open_study
from punctum.study.gold.sample import STUDY_COUNTS
from punctum.study.run import Run, run_study

NAMES = ["control/a.tif", "control/b.tif", "=drug/<b>c.tif", "=drug/d.tif"]
# Two triangles of side 10 px, and a lone point.
PATTERN = np.array([[20, 20], [20, 30], [28, 26], [120, 150], [120, 160], [128, 156], [180, 30]])


def run(*arguments, status=0):
    result = CliRunner().invoke(app, ["gold", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def plant(path, count, pixel_size_nm=1.0):
    """Save a micrograph with gold 10 px across, and return where the gold is."""
    made = simulate_micrograph((300, 300), 10, count, n_particles=count, touching=0, strip=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    scale = (
        {"resolution": (1 / pixel_size_nm,) * 2, "metadata": {"unit": "nm"}}
        if pixel_size_nm
        else {}
    )
    tifffile.imwrite(path, made.image, imagej=True, **scale)
    return made.points[["y", "x"]]


def mark(path, yx):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(yx, columns=["Y", "X"]).to_csv(path, index=False)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_one_image(tmp_path, out):
    truth = plant(tmp_path / "a.tif", 20, pixel_size_nm=0.5)
    run(tmp_path / "a.tif", "--diameter", "5nm", "--out", out)
    found = read_points(out / "particles.csv")
    assert len(found) == 20 and KDTree(truth).query(found[["y", "x"]])[0].max() < 1
    assert pd.read_csv(out / "images.csv")["region_area_nm2"][0] == 150**2
    assert (out / "figures/overlay.png").exists()


def test_a_diameter_in_nm_needs_a_pixel_size(tmp_path, out):
    plant(tmp_path / "a.tif", 5, pixel_size_nm=None)
    message = run(tmp_path / "a.tif", "--diameter", "5nm", "--out", out, status=1)
    assert "a.tif" in message and "pixel size is unknown" in message


def test_results_never_replace_the_input(tmp_path):
    mark(tmp_path / "particles.csv", PATTERN)
    run(tmp_path / "particles.csv", "--frame", "200", "--out", tmp_path, status=1)
    assert list(pd.read_csv(tmp_path / "particles.csv")) == ["Y", "X"]


def test_a_folder_from_first_run_to_corrected_report(tmp_path, monkeypatch):
    source, out = tmp_path, tmp_path / "results"
    planted = {name: len(plant(source / name, 12 + 3 * n)) for n, name in enumerate(NAMES)}
    (source / "control/broken.tif").write_text("not an image")
    originals = {path: path.read_bytes() for path in source.rglob("*.tif")}
    message = run(source, "--diameter", "10nm", "--out", out, status=1)
    assert "control/broken.tif cannot be read" in message

    def table(name):
        rows = pd.read_csv(out / f"{name}.csv")
        return rows.assign(image=rows["image"].str.removeprefix("'"))

    assert table("images").set_index("image")["particles"].to_dict() == planted
    assert table("particles").groupby("image").size().to_dict() == planted
    assert table("clusters").groupby("image")["size"].sum().to_dict() == planted
    assert set(table("particles")["group"]) == {"control", "'=drug"}
    report = (out / "report.html").read_text("utf-8")
    assert report.count("data:image/jpeg") == 4 and "<b>" not in report and "http" not in report
    assert "image as the replicate" in report and "broken.tif" in report
    assert all(path.read_bytes() == content for path, content in originals.items())

    study = open_study(out)
    study.edit_points(NAMES[0], lambda points: corrections.add(points, [[1, 1]]))
    study.update(NAMES[1], state="excluded")
    (source / "control/broken.tif").unlink()
    for module in ("micrograph", "report"):  # Nothing is left to do on the pixels.
        monkeypatch.setattr(f"punctum.study.gold.{module}.read_image", None)
    assert f"Excluded: {NAMES[1]}" in run(source, "--out", out)
    planted[NAMES[0]] += 1
    del planted[NAMES[1]]
    assert table("images").set_index("image")["particles"].to_dict() == planted


def test_an_image_that_fails_is_left_out_rather_than_counted_as_empty(tmp_path, out):
    plant(tmp_path / "in/a.tif", 10)
    plant(tmp_path / "in/b.tif", 12, pixel_size_nm=None)
    assert "b.tif: 10 nm" in run(tmp_path / "in", "--diameter", "10nm", "--out", out, status=1)
    assert pd.read_csv(out / "images.csv")["particles"].tolist() == [10]
    run(tmp_path / "in", "--diameter", "10px", "--out", out)
    images = pd.read_csv(out / "images.csv")
    assert images["particles"].tolist() == [10, 12]
    assert images[["region_area_nm2", "region_area_px2"]].isna().to_numpy().tolist() == [
        [False, True],
        [True, False],
    ]


def test_corrections_on_a_changed_image_wait_to_be_accepted(tmp_path, out):
    plant(tmp_path / "in/a.tif", 10)
    run(tmp_path / "in", "--diameter", "10nm", "--out", out)
    open_study(out).edit_points("a.tif", lambda points: corrections.add(points, [[1, 1]]))
    plant(tmp_path / "in/a.tif", 12)
    assert "has changed" in run(tmp_path / "in", "--out", out, status=1)
    run(out, "--out", out, "--accept-changed")
    assert pd.read_csv(out / "images.csv")["particles"].tolist() == [13]


def test_a_folder_of_point_files(tmp_path, out):
    mark(tmp_path / "in/a.csv", PATTERN)
    mark(tmp_path / "in/none.csv", np.empty((0, 2)))
    assert "frame size" in run(tmp_path / "in", "--out", out, status=1)
    run(tmp_path / "in", "--frame", "500x200", "--pixel-size", 2, "--length", "30nm", "--out", out)
    images = pd.read_csv(out / "images.csv")
    assert images[["particles", "clusters", "singletons"]].to_numpy().tolist() == [
        [7, 2, 1],
        [0] * 3,
    ]
    assert images["density_per_um2"].tolist() == pytest.approx([7 / 0.4, 0])
    assert "detected with" not in (out / "report.html").read_text("utf-8")
    in_memory = gold.study_output(open_study(out)).tables["particles"]
    assert in_memory["x_nm"].tolist() == pd.read_csv(out / "particles.csv")["x_nm"].tolist()
    assert [len(result.particles) for result in gold.results(open_study(out))] == [7, 0]


def test_a_point_file_takes_the_place_of_detection(tmp_path, out):
    mark(tmp_path / "in/a.csv", plant(tmp_path / "in/a.tif", 10).to_numpy()[:7])
    run(tmp_path / "in", "--diameter", "10nm", "--out", out)
    assert pd.read_csv(out / "images.csv")["particles"].tolist() == [7]
    run(tmp_path / "in", "--no-point-files", "--out", out)
    assert pd.read_csv(out / "images.csv")["particles"].tolist() == [10]


@pytest.mark.parametrize("source", ["in", "in/a.csv"])
def test_statistics_on_request(tmp_path, out, source):
    rng = np.random.default_rng(0)
    mark(
        tmp_path / "in/a.csv",
        rng.uniform(50, 950, (25, 2)).repeat(5, 0) + rng.normal(0, 4, (125, 2)),
    )
    mark(tmp_path / "in/b.csv", PATTERN[:1])
    quick = ["--simulations", 39, "--n-resamples", 39, "--sampler-steps", 1000, "--receptors", 700]
    run(tmp_path / source, "--frame", 1000, "--unit", "px", "--statistics", *quick, "--out", out)
    first, *others = pd.read_csv(out / "images.csv").itertuples()
    assert (first.pattern, first.pattern_p) == ("clustered", 1 / 40)
    assert first.domain_types_needed >= 1
    without = pd.read_csv(out / "signalling.csv").at[0, "without_domains"]
    assert without == pytest.approx(52.6, rel=1e-3)
    for row in others:
        assert np.isnan(row.pattern_p) and "at least" in row.pattern_note and row.domain_note


def test_the_sample_study_counts_what_was_planted(tmp_path, out):
    settings = gold.KIND.write_sample(tmp_path / "in")
    output = run_study(gold.KIND, Run(tmp_path / "in", out, settings, workers=Workers(1)))
    study, planted = open_study(out), sum(STUDY_COUNTS.values(), ())
    rows = [gold.KIND.cells(specimen, study.settings) for specimen in study.specimens]
    assert [row["particles"] for row in rows] == output.tables["images"]["particles"].tolist()
    assert [row["particles"] for row in rows] == pytest.approx(planted, rel=0.03)
    assert not output.problems and len(pd.read_csv(out / "particles.csv")) > 0


def test_a_new_pixel_size_moves_points_that_were_given_in_nm(tmp_path, out):
    mark(tmp_path / "in/a.csv", PATTERN)
    run(tmp_path / "in", "--frame", 200, "--unit", "nm", "--pixel-size", 1, "--out", out)
    run(out, "--pixel-size", 2, "--out", out)
    particles = pd.read_csv(out / "particles.csv")
    assert particles[["y_nm", "x_nm"]].to_numpy().tolist() == PATTERN.tolist()
