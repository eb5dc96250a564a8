import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import tifffile
from typer.testing import CliRunner

from punctum import fish
from punctum.cli import app
from punctum.fish import Hotspot, Pattern, PatternSettings
from punctum.study import open_study
from punctum.study.fish.sample import write_sample

# The paper's hotspots of fibroblasts and TC32 cells, on a template whose tail rises.
REAL = {
    "fibroblast": [Hotspot(87, 118, 12, 603), Hotspot(69, 389, 8, 161)],
    "TC32": [Hotspot(90, 118, 12, 562), Hotspot(64, 420, 8, 129)],
}
Y, X = np.indices((180, 500))
THEIR_MASK = (np.abs(Y - (98 - 0.078 * X)) < 42 - 0.05 * X) & (X > 3) & (X < 496)


def run(*arguments):
    return CliRunner().invoke(app, ["compare", "--n-permutations", "199", *map(str, arguments)])


@pytest.fixture
def tables(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in REAL]
    for seed, (path, hotspots) in enumerate(zip(paths, REAL.values(), strict=True)):
        foci = Pattern(hotspots, PatternSettings(65, 11, 0.02)).simulate(seed, THEIR_MASK)
        foci[["fish", "x", "y"]].to_csv(path, index=False)
    return paths


def test_the_papers_hotspots_are_found_on_their_own_mask(tables, tmp_path):
    tifffile.imwrite(tmp_path / "mask.tif", THEIR_MASK.astype(np.uint8) * 255)
    out = tmp_path / "out"
    options = ["--mask", tmp_path / "mask.tif", "--reference", 100, 95, "--all-figures"]
    result = run(*tables, *options, "--out", out)
    assert "fibroblast and TC32 spread differently" in result.stdout
    assert result.exit_code == 0
    hotspots = pd.read_csv(out / "hotspots.csv")
    expected = np.array([[87, 118], [90, 118], [69, 389], [64, 420]])
    assert hotspots[["y_px", "x_px"]].to_numpy() == pytest.approx(expected, abs=4)
    assert json.loads((out / "punctum-run.json").read_text())["reference_x"] == 100
    assert (out / "figures/difference_map.png").stat().st_size > 5000
    assert (out / "figures/permutation_tests.svg").exists()
    assert "permutations of whole larvae" in (out / "report.html").read_text()


@pytest.mark.usefixtures("no_figures")
def test_the_papers_hotspots_come_onto_our_template_by_snout_and_tail(tables, tmp_path):
    raw = run(*tables, "--out", tmp_path / "raw")
    assert raw.exit_code == 1
    assert "off the template's body" in raw.stderr
    assert "denser in" not in raw.stdout
    assert pd.read_csv(tmp_path / "raw/measures.csv").dropna()["measure"].tolist() == ["emd"]
    assert not (tmp_path / "raw/shares_by_region.csv").exists()
    ends = ["--snout-x", 0, "--snout-y", 98, "--tail-x", 500, "--tail-y", 59]
    result = run(*tables, *ends, "--out", tmp_path / "out")
    assert result.exit_code == 0
    hotspots = pd.read_csv(tmp_path / "out" / "hotspots.csv")
    assert hotspots["y_px"].tolist() == pytest.approx([98, 101, 101, 99], abs=4)
    assert hotspots["x_px"].tolist() == pytest.approx([118, 118, 389, 420], abs=4)


@pytest.mark.usefixtures("no_figures")
def test_tables_as_users_save_them_give_the_librarys_numbers(tables, tmp_path):
    groups = [pd.read_csv(path) for path in tables]
    for foci in groups:
        foci[["y", "x"]] = fish.align(foci, (98, 0), (59, 500))
    both = pd.concat(dict(zip(REAL, groups, strict=True)), names=["Cell line", "row"])
    both = both.droplevel("row").rename(columns={"fish": "Larva ID", "x": "X", "y": "Y"})
    both.to_csv(tmp_path / "all.csv", sep=";", decimal=",")
    expected = fish.compare(*groups, 199).table[["value", "p_value"]].to_numpy()
    # The second run reads the first one's export.
    for source, out in [("all.csv", "first"), ("first/compared_foci.csv", "second")]:
        assert run(tmp_path / source, "--out", tmp_path / out).exit_code == 0
        measures = pd.read_csv(tmp_path / out / "measures.csv")
        assert measures[["value", "p_value"]].to_numpy() == pytest.approx(expected)
    assert (
        "would replace"
        in run(tmp_path / "first/compared_foci.csv", "--out", tmp_path / "first").stderr
    )


def larvae(n, seed, **labels):
    return Pattern(settings=PatternSettings(n, vary=False)).simulate(seed).assign(**labels)


@pytest.mark.usefixtures("no_figures")
def test_larvae_of_one_name_stay_apart_when_grouped_by_another_column(tmp_path):
    parts = [
        larvae(3, seed, group=group, time_point=time, Included=group != "c")
        for seed, (group, time) in enumerate(product("abc", ("1 dpi", "3 dpi")))
    ]
    pd.concat(parts).to_csv(tmp_path / "foci.csv", index=False)
    result = run(tmp_path / "foci.csv", "--group-column", "time_point", "--out", tmp_path)
    assert f"not included: {len(parts[4]) + len(parts[5])} rows" in result.stdout
    assert pd.read_csv(tmp_path / "verdict.csv").iloc[0, :4].tolist() == ["1 dpi", "3 dpi", 6, 6]
    assert set(pd.read_csv(tmp_path / "counts_by_region.csv")["among"]) == {"larvae with foci"}


@pytest.mark.usefixtures("no_figures")
def test_a_pair_with_too_few_larvae_has_an_empty_row_and_the_others_are_done(tmp_path):
    parts = [larvae(4, 0, group="a"), larvae(4, 1, group="b"), larvae(2, 2, group="c")[:3]]
    pd.concat(parts).to_csv(tmp_path / "foci.csv", index=False)
    result = run(tmp_path / "foci.csv", "--out", tmp_path)
    assert result.exit_code == 1
    assert result.output.index("a and c: ") < result.output.index("spread differently")
    verdict = pd.read_csv(tmp_path / "verdict.csv")
    assert verdict["p_value"].isna().tolist() == [False, True, True]
    assert verdict["problem"].isna().tolist() == [True, False, False]


def test_mistakes_are_named(tables, tmp_path):
    out = ["--out", tmp_path / "out"]
    assert "there is only fibroblast" in run(tables[0], *out).stderr
    assert "both the snout and the tail" in run(*tables, "--snout-x", 1, *out).stderr
    assert "no column 'well'" in run(*tables, "--larva-column", "well", *out).stderr
    for path in tables:
        pd.read_csv(path).assign(group="control").to_csv(path, index=False)
    assert "is in fibroblast and TC32" in run(*tables, *out).stderr
    tables[1].write_text("x,y\n")
    result = run(*tables, *out)
    assert result.exit_code == 1
    assert "TC32" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.usefixtures("no_figures")
def test_a_study_and_its_exported_foci_give_the_same_measures(tmp_path, monkeypatch):
    monkeypatch.setattr("punctum.study.fish.sample.LARVAE_IN_A_GROUP", 3)
    write_sample(tmp_path / "images")
    folder = tmp_path / "study"
    CliRunner().invoke(
        app, ["fish", str(tmp_path / "images"), "--out", str(folder), "--cores", "1"]
    )
    tables = []
    for source in (folder, folder / "foci.csv", tmp_path / "images"):
        assert "3 and 3 larvae" in run(source, "--out", tmp_path / "out").stdout
        tables.append(pd.read_csv(tmp_path / "out" / "measures.csv"))
    pd.testing.assert_frame_equal(tables[0], tables[1])
    pd.testing.assert_frame_equal(tables[0], tables[2])

    by_group = pd.read_csv(tmp_path / "out" / "verdict.csv")
    study = open_study(folder)
    for number, entry in enumerate(study.specimens):
        study.update(entry.name, time_point=f"{number % 2} dpi")
    assert run(folder, "--group-column", "time_point", "--out", tmp_path / "out").exit_code == 0
    by_time = pd.read_csv(tmp_path / "out" / "verdict.csv")
    assert by_time.iloc[0, :4].tolist() == ["0 dpi", "1 dpi", 3, 3]
    assert by_time["p_value"][0] > by_group["p_value"][0]
    for entry in study.specimens:
        study.update(entry.name, time_point="")

    assert run(folder / "foci.csv", "--out", folder).exit_code == 0
    assert (folder / "foci.csv").exists() and (folder / "larvae.csv").exists()
    assert not (folder / "group_comparison.csv").exists()
    assert run(folder, "--out", folder).exit_code == 0
    pd.testing.assert_frame_equal(pd.read_csv(folder / "measures.csv"), tables[0])

    name = study.specimens[0].name
    study.update(name, state="excluded")
    assert f"not yet searched for foci: {name}" in run(folder, "--out", tmp_path / "out").stdout
