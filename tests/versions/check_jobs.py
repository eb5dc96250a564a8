"""Each job once, from files to report. `.ci/versions` runs this on the oldest libraries."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from typer.testing import CliRunner

from punctum import gold, receptors
from punctum.cli import app
from punctum.study.fish.sample import write_sample


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, table, out="out"):
        result = CliRunner().invoke(app, [*line.split(), "--out", out], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        assert (tmp_path / out / "report.html").is_file()
        return pd.read_csv(tmp_path / out / table)

    return run


def test_gold(run, tmp_path):
    planted = []
    for seed, name in enumerate(["a/1.tif", "a/2.tif", "b/1.tif", "b/2.tif"]):
        micrograph = gold.simulate_micrograph((600, 600), seed=seed)
        (tmp_path / "gold" / name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(tmp_path / "gold" / name, micrograph.image)
        planted.append(len(micrograph.points))
    line = "gold gold --diameter 10nm --pixel-size 1 --statistics --cores 1"
    np.testing.assert_allclose(run(line, "images.csv")["particles"], planted, rtol=0.1)


def test_fish_and_their_comparison(run, tmp_path):
    (tmp_path / "fish").mkdir()
    write_sample(tmp_path / "fish")
    assert len(run("fish fish --cores 2", "larvae.csv")) == 12
    assert len(run("compare out --n-permutations 99", "verdict.csv", out="compared")) > 0


def test_receptors(run):
    receptors.simulate_cells(3000, 0).to_csv("cells.csv", index=False)
    assert len(run("receptors cells.csv --channel vegfr2 --trials 3", "summary.csv")) == 1


def test_vegf(run):
    assert len(run("vegf control", "time_courses.csv")) > 0
