import json

import numpy as np
import pytest

from punctum import vegf
from punctum.io import scenarios
from punctum.io.scenarios import read_scenario, write_scenario

HEAD = {"format": "punctum-vegf-scenario", "version": 1}
VERSION_1 = """{
  "format": "punctum-vegf-scenario", "version": 1, "name": "Mouse 3", "tumour_cm3": 0.62,
  "dose_mg_kg": 5, "n_doses": 2, "interval_days": 7, "days": 28, "infusion_minutes": 30,
  "parameters": {"body_kg": 60},
  "normal_ec": {"origin": "tube 1", "vegfr1": [1, 2.5], "vegfr2": 700, "weights": [3, 1]},
  "tumour_ec": {"vegfr1": 13000}
}"""


def test_a_saved_scenario_comes_back_exactly(tmp_path):
    scenario = vegf.simulated_cells(50).changed(
        name='µ "x"', dose_mg_kg=np.float32(2), n_doses=np.int64(2),
        parameters=vegf.Parameters(r1_on=1e-5 / 3),
    )  # fmt: skip
    write_scenario(scenario, tmp_path / "a.json")
    loaded = read_scenario(tmp_path / "a.json")
    assert loaded == scenario and loaded.tumour_ec.origin == scenario.tumour_ec.origin


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens(tmp_path, encoding):
    (tmp_path / "a.json").write_text(VERSION_1, encoding=encoding)
    assert read_scenario(tmp_path / "a.json") == vegf.Scenario(
        *(0.62, 5, 2, 7, 28, 30),
        normal_ec=vegf.Receptors([1, 2.5], 700, weights=[3, 1]),
        tumour_ec=vegf.Receptors(13_000, 700),
        parameters=vegf.Parameters(body_kg=60),
        name="Mouse 3",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ([1], "not a scenario"),
        (HEAD | {"version": 2}, "version is 2"),
        (HEAD | {"dose": 5}, "'dose' has no meaning"),
        (HEAD | {"dose_mg_kg": "5"}, "dose_mg_kg"),
        (HEAD | {"parameters": {"r1on": 1}}, "'r1on' has no meaning"),
        (HEAD | {"parameters": {"r1_on": -1}}, "r1_on"),
        (HEAD | {"tumour_ec": 5}, "tumour_ec"),
        (HEAD | {"tumour_ec": {"vegfr2": [1, None]}}, "tumour_ec, VEGFR2"),
        (HEAD | {"tumour_ec": {"origin": 5}}, "origin"),
    ],
)
def test_bad_files_name_the_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.json").write_text(json.dumps(content) if content else "")
    with pytest.raises(ValueError, match=f"bad.json.*{cause}"):
        read_scenario(tmp_path / "bad.json")


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(scenarios, "MAX_MEGABYTES", 0)
    (tmp_path / "a.json").write_text(VERSION_1)
    with pytest.raises(ValueError, match="limit"):
        read_scenario(tmp_path / "a.json")


def test_a_whole_number_may_have_a_point(tmp_path):
    text = '{"format": "punctum-vegf-scenario", "version": 1, "n_doses": 2.0}'
    (tmp_path / "a.json").write_text(text)
    assert repr(read_scenario(tmp_path / "a.json").n_doses) == "2"
