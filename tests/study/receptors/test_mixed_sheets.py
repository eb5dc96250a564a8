"""Whatever a sheet mixes, each tube gets its count or its cause, and everything is written."""

import numpy as np
import pandas as pd
import pytest
from experiments import write_blank_figure
from flow_files import BEAD_LEVELS, bead_signal, write_fcs

from punctum.receptors import Gate, Range
from punctum.store.record import Record
from punctum.study import writing
from punctum.study.receptors.experiment import run_experiment
from punctum.study.receptors.opening import with_protocol, with_sheet
from punctum.study.receptors.output import receptor_output
from punctum.study.receptors.protocol import Protocol
from punctum.study.receptors.record import KIND
from punctum.study.style import paper_figure

STAINS = {
    "positive": 4000,
    "bright": 20_000,
    "blank": 0,
    "control": 0,
    "empty": 4000,
    "turned": 4000,
}
GLOW, GAIN, N_CELLS = 500, 0.5, 600
GATE = Gate("large", (Range("FSC", low=100),))
CONDITIONS = [[""], ["a", "b"], ["0", "1 nM", "10 nM", "1 µM"], ["", "1", "2", "3"]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("tubes"), np.random.default_rng(0)
    for kind, stain in STAINS.items():
        # The blank is a little dimmer than the control, so that none of its cells is positive.
        glow = rng.normal(GLOW - 30 * (kind == "blank"), 50, N_CELLS)
        light = GAIN * (glow + stain * rng.lognormal(-0.045, 0.3, N_CELLS))
        size = rng.normal(50 if kind == "empty" else 500, 5, N_CELLS)
        voltage = 600 if kind == "turned" else 500
        write_fcs(folder / f"{kind}.fcs", {"PE": light, "FSC": size}, P1V=voltage)
    write_fcs(folder / "beads.fcs", {"PE": bead_signal(gain=GAIN)}, P1V=500)
    (folder / "broken.fcs").write_bytes(b"FCS3.1 and no more")
    return folder


def run_of(folder, rows, gates=(GATE,)):
    pd.DataFrame(rows).assign(channel="PE").to_csv(folder / "samples.csv", index=False)
    record = with_sheet(Record(KIND, {}), folder / "samples.csv")
    return run_experiment(with_protocol(record, Protocol("", gates)))


def random_rows(rng, conditions):
    kinds = ["positive", *rng.choice([*STAINS, "broken", "gone"], rng.integers(1, 9))]
    with_beads, with_control = rng.choice([0, 0.7, 1], 2)
    return [
        {
            "file": f"{kind}.fcs",
            "condition": rng.choice(conditions),
            "replicate": f"m{number}",
            "control": "control.fcs" if rng.random() < with_control else "",
            "beads": "beads.fcs" if rng.random() < with_beads else "",
            "bead_levels": str(BEAD_LEVELS)[1:-1],
        }
        for number, kind in enumerate(rng.permutation(kinds))
    ]


def cause_of(row):
    causes = {"empty.fcs": "'large' holds 0", "broken.fcs": "cut short", "gone.fcs": "not exist"}
    if row["file"] == "turned.fcs" and (row["control"] or row["beads"]):
        return "voltage"
    return causes.get(row["file"], "")


@pytest.mark.parametrize("seed", range(12))
def test_each_tube_of_a_mixed_sheet_gets_its_count_or_its_cause(
    folder, tmp_path, monkeypatch, seed
):
    def draw(drawing, *paths):
        # A tube's own figures do not depend on the others, and laying figures out is slow.
        if paths[0].stem.startswith(("dose", "stacked", "groups", "representative")):
            paper_figure(drawing)
        write_blank_figure(drawing, *paths)

    monkeypatch.setattr(writing, "write_figure", draw)
    rows = random_rows(np.random.default_rng(seed), CONDITIONS[seed % len(CONDITIONS)])
    output = receptor_output(run_of(folder, rows), folder)
    writing.write_output(output, tmp_path, every_format=seed % 3 == 0)

    summary = pd.read_csv(tmp_path / "summary.csv", dtype={"cells": str})
    for row, (_, found) in zip(rows, summary.iterrows(), strict=True):
        if cause := cause_of(row):
            assert cause in found["problem"] and pd.isna(found["arithmetic_mean"])
            continue
        stain, scale = STAINS[row["file"].removesuffix(".fcs")], 1 if row["beads"] else GAIN
        truth = scale * (stain + (0 if row["control"] else GLOW))
        assert found["arithmetic_mean"] == pytest.approx(truth, rel=0.08, abs=50)
        assert found["cells"] == str(N_CELLS)
        if row["control"]:
            assert found["above_background"] == (stain > 0)
    n_failed = sum(bool(cause_of(row)) for row in rows)
    assert output.summary.endswith(f"{n_failed} of {len(rows)} tubes failed.") == (n_failed > 0)
    assert len(pd.read_csv(tmp_path / "cells.csv")) == N_CELLS * (len(rows) - n_failed)


def test_blanks_beside_a_positive_tube_are_written_with_their_figures(folder, tmp_path):
    rows = [
        {"file": f"{kind}.fcs", "condition": dose, "control": "control.fcs"}
        for dose, kind in enumerate(["control", "blank", "positive", "broken"])
    ]
    output = receptor_output(run_of(folder, rows, gates=()), folder)
    writing.write_output(output, tmp_path)
    percents = pd.read_csv(tmp_path / "summary.csv")["positive_percent"]
    assert percents.tolist() == pytest.approx([0, 0, 100, np.nan], abs=0.5, nan_ok=True)
    assert (tmp_path / "figures" / "dose_curve.png").stat().st_size > 0
    assert "Its own control, and so at background: control.fcs." in output.notes
    assert "is its own control" in receptor_output(run_of(folder, rows[:1]), folder).summary


def test_a_controls_stains_are_blamed_only_for_a_gate_on_a_stain(folder):
    def cause(file, control, gate):
        (problem,) = run_of(folder, [{"file": file, "control": control}], (gate,)).problems.values()
        return problem.message

    stained = Gate("stained", (Range("PE", low=1000),))
    assert "must carry the stains" in cause("positive.fcs", "control.fcs", stained)
    assert "control" not in cause("blank.fcs", "control.fcs", stained)
    assert cause("positive.fcs", "empty.fcs", GATE).endswith(
        "'large', and at least 100 are needed."
    )


def test_a_column_of_the_users_may_bear_a_results_name(folder):
    rows = [{"file": name, "cells": "HUVEC", "mode": "flow"} for name in ("positive.fcs", "gone")]
    summary = receptor_output(run_of(folder, rows), folder).tables["summary"]
    assert summary["sheet_cells"].tolist() == ["HUVEC"] * 2
    assert summary["cells"].tolist() == [N_CELLS, pd.NA]
    assert summary["mode"].isna().tolist() == [False, True]
