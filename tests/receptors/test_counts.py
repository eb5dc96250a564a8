import numpy as np
import pandas as pd
import pytest
from flow_experiments import outcomes, simulated_count
from flow_files import BEAD_LEVELS, bead_signal, write_fcs
from hypothesis import given, settings
from hypothesis import strategies as st

from punctum import io, receptors
from punctum.receptors.assays import Assay
from punctum.receptors.background import Control
from punctum.receptors.counts import Scale, count_receptors
from punctum.receptors.gates import Gate, Range, adjusted, parent_of
from punctum.receptors.sample import without_negatives
from punctum.receptors.settings import SearchSettings

ALL = Gate("all cells")
CYTEK_LEVELS = [0, 792, 2079, 6588, 16471, 47497, 137049, 271647]


def cleaned(values):
    return Control.cleaned(values, SearchSettings())


def scale(**line):
    beads = receptors.Tube.from_table(pd.DataFrame({"PE": bead_signal(**line)}))
    return Scale(receptors.calibrate_beads(beads, "PE", BEAD_LEVELS))


def counted(assay):
    control = assay.gated_control(ALL, SearchSettings())
    return count_receptors(assay.gated(ALL).fluorescence, control, assay.scale)


def test_simulated_experiments_give_their_true_means():
    found = outcomes(range(50))
    assert found["error"].abs().max() < 0.05
    assert found["covered"].mean() >= 0.92
    assert found["half_width"].median() < 0.03
    assert found["above_background"].all()


def test_simulated_blanks_are_not_above_background():
    assert not any(simulated_count(seed, blank=True)[0].above_background for seed in range(30))


def test_a_few_strays_in_the_control_do_not_change_the_count():
    rng = np.random.default_rng(0)
    sample = rng.lognormal(7, 0.4, 10_000) + rng.normal(300, 60, 10_000)
    control = np.append(rng.normal(300, 60, 9980), rng.uniform(1e5, 2.6e5, 20))
    count = count_receptors(sample, cleaned(control))
    assert count.control.n_strays == 20
    assert count.after.at["geometric mean", "value"] == pytest.approx(np.exp(7), rel=0.02)


def test_a_real_tube_less_itself_is_nothing(data_dir):
    tube = io.read_fcs(data_dir / "flowcal" / "sample006.fcs")
    beads = io.read_fcs(data_dir / "flowcal" / "sample001.fcs")
    count = counted(Assay(tube, "FL1", tube, receptors.calibrate_beads(beads, "FL1", CYTEK_LEVELS)))
    assert (count.above_background, count.headline) == (False, "arithmetic mean")
    assert np.isnan(count.after.loc[["geometric mean", "mode"]]).all(axis=None)
    value, low, high = count.after.loc["arithmetic mean"]
    assert low < 0 < high < count.detection_limit
    assert value == pytest.approx(0, abs=1)
    assert count.background.positive_percent == 0
    assert not count.levels_to_simulate().any()


def test_a_sample_dimmer_than_its_control_is_not_above_background():
    rng = np.random.default_rng(0)
    sample = np.append(rng.normal(100, 10, 5000), rng.uniform(1e4, 1e5, 50))
    count = count_receptors(sample, cleaned(rng.normal(300, 30, 5000)))
    assert count.above_background is False
    assert count.after.at["arithmetic mean", "value"] == pytest.approx(-200, rel=0.02)


def test_percent_positive_and_the_detection_limit():
    rng = np.random.default_rng(0)
    control, glow = cleaned(rng.normal(300, 60, 10_000)), rng.normal(300, 60, 10_000)
    count = count_receptors(glow + np.repeat([0, 3000], [7000, 3000]), control)
    assert count.background.positive_percent == pytest.approx(30, abs=0.5)
    limit = count.detection_limit
    called = [count_receptors(glow + k * limit, control).above_background for k in (0.5, 1.5)]
    assert called == [False, True]


def test_a_small_control_widens_every_interval():
    rng = np.random.default_rng(0)
    sample = rng.lognormal(7, 0.2, 30_000) + rng.normal(2000, 250, 30_000)
    small = count_receptors(sample, cleaned(rng.normal(2000, 250, 100))).after
    assert (small["high"] - small["low"]).min() > 0.8 * 2 * 1.96 * 250 / 10


def test_values_about_zero_keep_one_peak_on_a_steep_line():
    rng = np.random.default_rng(0)
    sample, control = rng.normal(0, 100, (2, 50_000))
    count = count_receptors(sample, cleaned(control), scale(slope=1.3))
    heights, _ = np.histogram(count.values / count.values.std(), 7, (-1.05, 1.05))
    assert heights.argmax() == 3


def test_cells_under_the_beads_are_marked_and_their_interval_holds_the_other_model():
    molecules = np.random.default_rng(0).lognormal(np.log(100), 0.3, 10_000)
    count = count_receptors(0.5 * molecules**0.9, scale=scale(slope=0.9))
    assert count.extrapolated().all()
    _, low, high = count.after.loc["geometric mean"]
    assert low < 101 < 120 < high


def test_a_cutoff_set_by_hand_is_in_net_counts():
    rng = np.random.default_rng(0)
    sample = rng.lognormal(7, 0.4, 5000) + rng.normal(900, 200, 5000)
    count = count_receptors(sample, cleaned(rng.normal(900, 200, 5000)), scale(), cutoff=4000)
    assert count.cutoff == pytest.approx(4000, abs=0.5)
    assert np.array_equal(count.search.kept, count.values < count.cutoff)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e4, 1e5), min_size=1, max_size=30))
def test_levels_without_negatives_keep_their_mean_and_order(values):
    values = np.array(values)
    levels = without_negatives(values)
    assert levels.min() >= 0
    assert levels.mean() == pytest.approx(max(values.mean(), 0), abs=1e-6)
    assert (np.diff(levels[np.argsort(values, kind="stable")]) >= 0).all()


@pytest.fixture
def day(tmp_path):
    def run(voltage, gain, molecules=0, **keywords):
        rng = np.random.default_rng(voltage + molecules)
        light = molecules * rng.lognormal(0, 0.2, 5000) + rng.normal(1000, 100, 5000)
        keywords |= {"P1V": voltage}
        cells = write_fcs(tmp_path / "cells.fcs", {"PE": gain * light}, **keywords)
        beads = write_fcs(tmp_path / "beads.fcs", {"PE": bead_signal(gain=gain)}, **keywords)
        return io.read_fcs(cells), receptors.calibrate_beads(io.read_fcs(beads), "PE", BEAD_LEVELS)

    return run


def test_a_control_from_another_day_is_calibrated_with_its_own_beads(day):
    (cells, beads), (control, its_beads) = day(500, 0.5, 2000), day(600, 2)
    count = counted(Assay(cells, "PE", control, beads, its_beads))
    assert count.after.at["geometric mean", "value"] == pytest.approx(2000, rel=0.02)
    with pytest.raises(ValueError, match="voltage 600 against 500"):
        Assay(cells, "PE", control, beads)
    with pytest.raises(ValueError, match="voltage 600 against 500"):
        Assay(cells, "PE", control)


@pytest.mark.parametrize(("voltage", "keywords"), [(520, {}), (500, {"P1G": 2})])
def test_beads_at_other_settings_give_no_count(day, voltage, keywords):
    with pytest.raises(ValueError, match="not on one scale in PE"):
        Assay(day(500, 0.5, 2000)[0], "PE", beads=day(voltage, 0.5, **keywords)[1])


def test_an_adjusted_gate_moves_the_gates_within_it_and_no_other():
    cells, bright, wider = Range("FSC", 1), Range("PE", 5), Range("FSC", 0)
    gates = Gate("cells", (cells,)), Gate("bright", (cells, bright)), Gate("any", (bright, cells))
    assert [parent_of(gate, gates) for gate in gates] == [None, gates[0], None]
    moved = adjusted(gates, {"cells": wider})
    assert [gate.parts for gate in moved] == [(wider,), (wider, bright), (bright, cells)]
