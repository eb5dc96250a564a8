import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from flow_files import BEAD_LEVELS, bead_signal, write_fcs
from typer.testing import CliRunner

from punctum import receptors
from punctum.cli import app
from punctum.receptors.settings import SearchSettings
from punctum.study.receptors.protocol import Method, Protocol


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("a.csv", "b.csv")):
        receptors.simulate_cells(3000, seed).to_csv(name, index=False)
    return lambda line: CliRunner().invoke(app, ["receptors", *line.split(), "--out", "out"])


def test_the_command_gives_the_librarys_result(run, tmp_path):
    result = run("a.csv --channel vegfr2 --trials 3 --each-tube")
    assert result.exit_code == 0, result.output
    search = receptors.low_bin_search(pd.read_csv("a.csv")["VEGFR2"])
    assert pd.read_csv("out/summary.csv")["cutoff"][0] == pytest.approx(search.cutoff)
    assert (pd.read_csv("out/cells.csv")["kept"] == search.kept).all()
    for name in (
        "report.html",
        "figures/low_bin_search.svg",
        "figures/bootstraps.svg",
        "mixtures.csv",
    ):
        assert (tmp_path / "out" / name).stat().st_size > 0


@pytest.mark.usefixtures("no_figures")
def test_saved_gates_apply_to_other_files_and_options_override_them(run, tmp_path):
    gate = receptors.Gate("vessel", (receptors.Range("CD34", low=2000),))
    Protocol("VEGFR1", (gate,), Method(search=SearchSettings(5, guards=False))).save(
        tmp_path / "p.json"
    )
    result = run("a.csv b.csv --protocol p.json --pool --threshold-percent 2 --no-bootstraps")
    assert result.exit_code == 0, result.output
    summary = pd.read_csv("out/summary.csv")
    values = pd.read_csv("b.csv").query("CD34 >= 2000")["VEGFR1"]
    assert summary["sample"].tolist() == ["pooled", "a.csv", "b.csv"]
    assert summary["cutoff"][2] == pytest.approx(receptors.low_bin_search(values, 2, False).cutoff)
    assert Protocol.load(tmp_path / "out" / "punctum-run.json").method.search == SearchSettings(
        2, False
    )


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


@pytest.mark.usefixtures("no_figures")
def test_a_runs_record_repeats_it_with_its_control_and_beads(run, tmp_path):
    rng = np.random.default_rng(0)
    for name, bound in (("a.fcs", 500), ("b.fcs", 900), ("blank.fcs", 0)):
        light = bound * rng.lognormal(0, 0.3, 3000) + rng.normal(200, 30, 3000)
        write_fcs(tmp_path / name, {"PE": light, "APC": light})
    write_fcs(tmp_path / "beads.fcs", {"PE": bead_signal(), "APC": bead_signal()})
    levels = ",".join(map(str, BEAD_LEVELS))
    options = f"--channel PE --control blank.fcs --beads beads.fcs --bead-levels {levels}"
    assert run(f"a.fcs {options} --no-bootstraps").exit_code == 0
    first = pd.read_csv("out/summary.csv")
    assert first["geometric_mean"][0] == pytest.approx(1000, rel=0.03)
    record = (tmp_path / "out").rename("first") / "punctum-run.json"
    assert json.loads(record.read_text())["tubes"][0]["file"].endswith("a.fcs")

    assert "give --control" in run(f"b.fcs --protocol {record}").output
    assert "bead levels for APC" in run(f"a.fcs --protocol {record} --channel APC").output
    assert run(f"a.fcs --protocol {record} --no-bootstraps").exit_code == 0
    assert pd.read_csv("out/summary.csv")["geometric_mean"][0] == first["geometric_mean"][0]


@pytest.mark.usefixtures("no_figures")
def test_a_second_run_says_what_it_kept_and_other_files_never_take_its_gates(run, tmp_path):
    gate = receptors.Gate("vessel", (receptors.Range("CD34", low=2000),))
    Protocol("VEGFR1", (gate,)).save(tmp_path / "p.json")
    run("a.csv --protocol p.json --threshold-percent 2 --no-bootstraps")
    again = run("out --no-bootstraps")
    assert "threshold_percent = 2.0, its gates" in again.output
    assert pd.read_csv("out/summary.csv")["population"].tolist() == ["vessel"]
    assert "other files" in run("b.csv --channel VEGFR1").output


@pytest.mark.usefixtures("no_figures")
def test_a_matrix_from_a_table_takes_the_place_of_the_files_own(run, tmp_path):
    fitc, pe = np.random.default_rng(0).lognormal(7, 0.3, (2, 2000))
    write_fcs(tmp_path / "a.fcs", {"FITC": fitc, "PE": pe + 0.2 * fitc})
    (tmp_path / "m.csv").write_text(",FITC :: CD4,PE\nPE,0,100\nFITC :: CD4,100,20\n")
    run("a.fcs --channel PE --compensation m.csv --no-bootstraps")
    assert pd.read_csv("out/cells.csv")["value"].to_numpy() == pytest.approx(pe, rel=1e-5)


@pytest.mark.usefixtures("no_figures")
def test_the_flowcal_experiment(run, data_dir):
    result = run(str(data_dir / "flowcal" / "samples.csv"))
    assert result.exit_code == 0, result.output
    summary = pd.read_csv("out/summary.csv").set_index("file")
    theirs = pd.read_csv(data_dir / "flowcal" / "flowcal_results.csv").set_index("file")
    expected = theirs["flowcal_mean"]
    expected[summary["control"].notna()] -= expected["min/sample004.fcs"]
    assert summary["above_background"].dropna().tolist() == [True] * 11
    assert expected.between(summary["arithmetic_mean_low"], summary["arithmetic_mean_high"]).all()
    bright = expected > 1000
    assert summary["arithmetic_mean"][bright].to_numpy() == pytest.approx(expected[bright], 0.06)
    assert summary.at["sample006.fcs", "extrapolated_percent"] > 90
    assert pd.read_csv("out/dose_curve.csv")["dose"].tolist()[:3] == [0, 2.33, 4.36]
