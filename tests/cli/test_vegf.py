import pandas as pd
import pytest
from typer.testing import CliRunner

from punctum import vegf
from punctum.cli import app
from punctum.io.scenarios import read_scenario, write_scenario


def run(*arguments):
    return CliRunner().invoke(app, ["vegf", *map(str, arguments)])


def test_only_the_options_given_replace_a_files_values(tmp_path):
    write_scenario(vegf.Scenario(tumour_cm3=0.62, dose_mg_kg=1), tmp_path / "mine.json")
    out = tmp_path / "out"
    options = ["--dose-mg-kg", 10, "--set", "tumour_ec.vegfr1=69500", "--also", "break-even"]
    result = run("healthy", tmp_path / "mine.json", "--out", out, *options)
    assert result.exit_code == 0 and "not dosing advice" in result.output
    courses = pd.read_csv(out / "time_courses.csv")
    assert courses["scenario"].nunique() == 2
    assert courses["tumour_pM"].iloc[-1] == pytest.approx(33.16958, rel=1e-4)
    assert read_scenario(out / "scenario-as-run.json").tumour_ec.vegfr1 == 69_500
    for name in ("model.xml", "figures/free_VEGF.png", "report.html", "break-even/break_even.csv"):
        assert (out / name).stat().st_size
    assert "this run reads" in run(out / "scenario-as-run.json", "--out", out).stderr
    assert run("control", "--n-doses", 3, "--out", out).exit_code == 0
    assert not (out / "break-even").exists()
    assert pd.read_csv(out / "before_and_after.csv")["doses_given"].tolist() == [2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mouse"], "no preset 'mouse'"),
        (["absent.json"], "absent.json"),
        (["control", "--dose-mg-kg", "-1"], "dose_mg_kg"),
        (["control", "--set", "r1_on=-1"], "r1_on"),
        (["control", "--set", "r1on=1"], "'r1on'"),
        (["control", "--set", "r1_on"], "NAME=NUMBER"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, arguments, cause):
    result = run(*arguments, "--out", tmp_path / "out")
    assert result.exit_code == 1 and cause in result.output and not (tmp_path / "out").exists()
