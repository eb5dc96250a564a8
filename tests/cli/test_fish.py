import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.distance import pdist
from typer.testing import CliRunner

from punctum.cli import app
from punctum.fish.foci.edits import Edit
from punctum.fish.larvae import simulate_larva
from punctum.study import configure, open_study
from punctum.study.fish.larva import Landmarks
from punctum.study.fish.outlining import outlines_in
from punctum.study.fish.pipeline import pooled

PLANTED = np.array([(80, 70), (88, 240), (108, 340), (106, 390), (92, 440)])
REGIONS = ["head", "trunk", *["caudal haematopoietic tissue"] * 2, "tail"]
SHAPE = (300, 640)


def run(*arguments, status=0, command="fish"):
    cores = ["--cores", "1"] * (command == "fish")
    result = CliRunner().invoke(
        app, [command, *map(str, arguments), *cores], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


def save(stem, brightfield=None, fluorescence=None):
    stem.parent.mkdir(parents=True, exist_ok=True)
    for word, image in (("bf", brightfield), ("gfp", fluorescence)):
        if image is not None:
            tifffile.imwrite(f"{stem}_{word}.tif", image)


def table(out, name):
    return pd.read_csv(out / f"{name}.csv", index_col="image")


@pytest.fixture(scope="module")
def larva():
    return simulate_larva(3, PLANTED, bend=10, shape=SHAPE)


def test_a_folder_gives_the_planted_foci_and_again_the_same(tmp_path, larva):
    turned = simulate_larva(2, PLANTED, angle=180, mirror=True, shape=SHAPE, mass=0)
    save(tmp_path / "control/a", larva.brightfield, larva.fluorescence)
    save(tmp_path / "control/black", larva.brightfield, np.zeros(SHAPE, np.uint8))
    (tmp_path / "drug").mkdir()
    channels = np.stack([turned.fluorescence, turned.brightfield])
    tifffile.imwrite(
        tmp_path / "drug/b.ome.tif",
        np.stack([channels // 2, channels, channels // 2]),
        metadata={"axes": "ZCYX", "PhysicalSizeX": 5, "PhysicalSizeY": 5},
    )
    out = tmp_path / "out"
    assert "2 larvae in 2 groups, with 10 metastases. 1 image left out." in run(
        tmp_path, "--out", out
    )

    foci, larvae = table(out, "foci"), table(out, "larvae")
    for name, truth in (("control/a", larva), ("drug/b", turned)):
        own = foci.loc[name].sort_values("template_x_px")
        yx = own[["y_px", "x_px"]].to_numpy()
        assert yx == pytest.approx(truth.foci[["y", "x"]].to_numpy(), abs=1)
        assert own[["template_y_px", "template_x_px"]].to_numpy() == pytest.approx(PLANTED, abs=10)
        assert list(own["region"]) == REGIONS
    yx, row = foci.loc["control/a", ["y_px", "x_px"]].to_numpy(), larvae.loc["control/a"]
    assert row["hull_area_px2"] == pytest.approx(ConvexHull(yx).volume)
    assert row["widest_pair_px"] == pytest.approx(pdist(yx).max())
    assert row["burden_intensity"] == pytest.approx(foci.loc["control/a", "intensity"].sum())
    assert larvae.loc["drug/b", "body_length_nm"] == pytest.approx(
        5000 * turned.registration.length, rel=0.03
    )
    assert larvae.loc["drug/b", "body_length_um"] == pytest.approx(
        larvae.loc["drug/b", "body_length_nm"] / 1000
    )
    assert larvae.loc["control/black", "left_out"] == "blank fluorescence"
    assert list(larvae["foci"]) == pytest.approx([5, np.nan, 5], nan_ok=True)
    assert list(larvae.filter(like="foci in").sum(axis=1)) == [5, 0, 5]
    assert list(larvae["mass_intensity"] > 0) == [True, False, False]
    assert (out / "report.html").read_text("utf-8").count("data:image/jpeg") == 3

    before = {name: (out / name).read_bytes() for name in ("foci.csv", "larvae.csv")}
    run(tmp_path, "--out", out)
    assert before == {name: (out / name).read_bytes() for name in before}
    run(tmp_path, "--out", tmp_path / "other")
    assert before == {name: (tmp_path / "other" / name).read_bytes() for name in before}
    assert len(pooled(open_study(out)).larvae) == 2


def test_camera_faults_and_bit_depth_change_no_count(tmp_path, larva):
    images = larva.brightfield, larva.fluorescence
    stuck, rimmed = ([image.copy() for image in images] for _ in range(2))
    for image in stuck:
        image[tuple(larva.registration.to_image([(95, 280)])[0].astype(int))] = 65535
    for image in rimmed:
        image[0] = image[-1] = 65535
    eight = [(image / image.max() * 255).round().astype(np.uint8) for image in images]
    for name, pair in {"clean": images, "stuck": stuck, "rimmed": rimmed, "eight": eight}.items():
        save(tmp_path / "in" / name, *pair)
    run(tmp_path / "in", "--out", tmp_path / "out")
    ways = table(tmp_path / "out", "larvae")["imaging"]
    assert ways[ways != "16-bit"].to_dict() == {"eight": "8-bit"}
    refused = run(tmp_path / "in", "--out", tmp_path / "typed", "--threshold", "500", status=1)
    assert "16-bit=500, 8-bit=500" in refused
    places = table(tmp_path / "out", "foci")[["template_y_px", "template_x_px"]]
    assert list(places.groupby("image").size()) == [5] * 4
    assert KDTree(places.loc["clean"]).query(places)[0].max() < 5


def test_what_cannot_be_mapped_is_named_and_never_pooled(tmp_path, larva):
    source, out = tmp_path / "in", tmp_path / "out"
    images = larva.brightfield, larva.fluorescence
    save(source / "good", *images)
    save(source / "cut", *(image[:, :470] for image in images))
    save(source / "headless", *(image[:, 85:] for image in images))
    cells = simulate_larva(0, shape=SHAPE, glow=0).fluorescence
    save(source / "water", np.random.default_rng(0).poisson(3000, SHAPE).astype("u2"), cells)
    save(source / "sizes", images[0], images[1][::2, ::2])
    save(source / "lit", brightfield=images[0])
    save(source / "dark", fluorescence=cells)
    lines = run(source, "--out", out, status=1).splitlines()
    causes = {
        "cut": "Partly out of frame",
        "headless": "head is cut",
        "water": "No larva was found",
        "sizes": "channels differ in size",
        "lit_bf": "no fluorescence",
        "dark_gfp": "clicks the landmarks",
    }
    for name, cause in causes.items():
        assert any(name in line and cause in line for line in lines), name
    larvae = table(out, "larvae")
    assert set(table(out, "foci").index) == set(larvae.index[larvae["included"]]) == {"cut", "good"}
    assert larvae.loc[["lit_bf", "dark_gfp"], "foci"].isna().all()
    assert "headless" in table(out, "foci_left_out").index
    assert larvae.loc["cut", ["foci", "foci in head"]].tolist() == [
        (larva.foci["x"] < 470).sum(),
        1,
    ]
    assert np.isnan(larvae.loc["cut", "foci in tail"])

    study = open_study(out)
    study.update("headless", state="reviewed")
    assert list(pooled(study).larvae["image"]) == ["cut", "good", "headless"]
    run(out, "--out", out, "--injection-region", "none", status=1)
    assert list(pooled(open_study(out)).larvae["image"]) == ["cut", "good", "headless"]


def test_corrections_survive_detecting_again(tmp_path, larva):
    source, out = tmp_path / "in", tmp_path / "out"
    save(source / "a", larva.brightfield, larva.fluorescence)
    save(source / "dark", fluorescence=larva.fluorescence)
    run(source, "--out", out)
    study = open_study(out)
    found = study.specimen("a").registration()
    moved = found.with_landmarks({"tail": np.add(found.tail, (0, -12))})
    for name, registration in (("a", moved), ("dark_gfp", larva.registration)):
        study.update(name, landmarks=Landmarks.of(registration))
    removal = Edit("remove", (outlines_in(study.specimen("a").points)[-1].pixels,))
    study.edit("a", lambda a: a.with_edits("fluorescence", [removal]))

    assert "not on the template" in run(source, "--out", out, "--injection-region", "x", status=1)
    run(source, "--out", out, "--injection-region", "Heart")
    run(source, "--out", out, "--injection-region", "yolk")
    assert open_study(out).specimen("a").registration() == moved
    assert table(out, "larvae")["foci"].to_dict() == {"a": 4, "dark_gfp": 5}


def test_the_real_larvae(tmp_path, data_dir):
    source = tmp_path / "in"
    source.mkdir()
    for pattern in ("zftool_14_*", "dorsal*", "fluo_only_38*", "well_1_mask*"):
        for path in (data_dir / "fish").glob(pattern):
            (source / path.name).symlink_to(path)
    run(source, "--out", tmp_path / "out")
    larvae = table(tmp_path / "out", "larvae")
    assert larvae["registration"].to_dict() == {
        "dorsal_view_bf": "doubtful",
        "fluo_only_38": "doubtful",
        "zftool_14_0h": "ok",
        "zftool_14_72h": "ok",
    }
    assert list(larvae["larva"][-2:]) == ["zftool_14"] * 2
    assert larvae.loc["zftool_14_0h", "mass_area_px2"] > 0
    assert larvae.loc["zftool_14_72h", "foci"] > larvae.loc["zftool_14_0h", "foci"]


def test_a_study_is_compared_by_either_command(tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    for seed, group in enumerate(["near"] * 4 + ["far"] * 4, start=10):
        x = 240 if group == "near" else 400
        made = simulate_larva(seed, [(95, x + seed), (105, x + 30)], shape=(200, 480), glow=0)
        save(source / group / f"f{seed}", made.brightfield, made.fluorescence)
    run(source, "--out", out, "--statistics")
    run(out / "study.json", "--out", tmp_path / "compared", command="compare")
    run(out / "foci.csv", "--out", tmp_path / "from_table", command="compare")
    tables = [pd.read_csv(tmp_path / n / "measures.csv") for n in ("out", "compared", "from_table")]
    for other in tables[1:]:
        assert other["value"].to_numpy() == pytest.approx(tables[0]["value"].to_numpy())
    assert tables[0].query("measure == 'emd'")["value"].item() == pytest.approx(160, abs=12)

    study, again = open_study(out), (out, "--out", tmp_path / "again")
    flipped = study.specimen("near/f10").registration().flipped_head_tail()
    study.update("near/f10", landmarks=Landmarks.of(flipped))
    assert "near/f10: Detected before" in run(*again, command="compare", status=1)
    study.update("near/f10", landmarks=None)
    run(*again, command="compare")
    configure(study, injection_region="none")
    assert "Detect all" in run(*again, command="compare", status=1)
