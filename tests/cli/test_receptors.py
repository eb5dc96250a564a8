import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from punctum import receptors
from punctum.cli import app
from punctum.receptors.settings import SearchSettings
from punctum.study import writing
from punctum.study.receptors.protocol import Protocol


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("a.csv", "b.csv")):
        receptors.simulate_cells(3000, seed).to_csv(name, index=False)
    return lambda line: CliRunner().invoke(app, ["receptors", *line.split(), "--out", "out"])


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(writing, "write_figure", lambda _, *paths: [p.touch() for p in paths])


def test_the_command_gives_the_librarys_result(run, tmp_path):
    result = run("a.csv --channel vegfr2 --trials 3")
    assert result.exit_code == 0, result.output
    search = receptors.low_bin_search(pd.read_csv("a.csv")["VEGFR2"])
    assert pd.read_csv("out/summary.csv")["cutoff"][0] == pytest.approx(search.cutoff)
    assert (pd.read_csv("out/cells.csv")["kept"] == search.kept).all()
    for name in ("report.html", "low_bin_search.svg", "bootstraps.png", "mixtures.csv"):
        assert (tmp_path / "out" / name).stat().st_size > 0


@pytest.mark.usefixtures("no_figures")
def test_saved_gates_apply_to_other_files_and_options_override_them(run, tmp_path):
    gate = receptors.Gate("vessel", (receptors.Range("CD34", low=2000),))
    Protocol("VEGFR1", (gate,), search=SearchSettings(5, guards=False)).save(tmp_path / "p.json")
    result = run("a.csv b.csv --protocol p.json --pool --threshold-percent 2 --no-bootstraps")
    assert result.exit_code == 0, result.output
    summary = pd.read_csv("out/summary.csv")
    values = pd.read_csv("b.csv").query("CD34 >= 2000")["VEGFR1"]
    assert summary["sample"].tolist() == ["pooled", "a.csv", "b.csv"]
    assert summary["cutoff"][2] == pytest.approx(receptors.low_bin_search(values, 2, False).cutoff)
    assert Protocol.load(tmp_path / "out" / "punctum-run.json").search == SearchSettings(2, False)


@pytest.mark.usefixtures("no_figures")
def test_one_bad_file_fails_the_command_but_loses_no_result(run):
    pd.DataFrame({"VEGFR1": np.arange(20)}).to_csv("few.csv", index=False)
    result = run("a.csv few.csv --channel VEGFR1 --cutoff 5000 --no-bootstraps")
    assert result.exit_code == 1
    assert "few.csv: Too few cells" in result.output
    assert pd.read_csv("out/summary.csv").loc[0, ["cutoff", "cutoff_set_by"]].tolist() == [
        5000,
        "hand",
    ]


@pytest.mark.usefixtures("no_figures")
def test_a_run_is_repeated_from_its_record_but_never_over_its_input(run):
    assert run("a.csv --channel VEGFR1 --no-bootstraps").exit_code == 0
    assert run("b.csv --protocol out/punctum-run.json --no-bootstraps").exit_code == 0
    assert json.loads(Path("out/punctum-run.json").read_text())["inputs"] == ["b.csv"]
    cells = Path("out/cells.csv").read_bytes()
    result = run("out/cells.csv --channel value --no-bootstraps")
    assert result.exit_code == 1
    assert "would replace cells.csv" in result.stderr
    assert Path("out/cells.csv").read_bytes() == cells


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.csv", "name the channel"),
        ("a.csv --channel PE", "It has VEGFR1, VEGFR2"),
        ("gone.fcs --channel PE", "does not exist"),
        ("a.csv --channel VEGFR1 --beads b.csv", "bead levels"),
        ("a.csv --channel VEGFR1 --bead-levels 474,5359", "--beads"),
        ("a.csv --channel VEGFR1 --threshold-percent 0", "at least 0.01"),
        ("a.csv --channel VEGFR1 --pool", "two or more"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(run, tmp_path, line, cause):
    result = run(line)
    assert result.exit_code == 1
    assert cause in result.output
    assert not (tmp_path / "out").exists()
