import numpy as np
import pandas as pd
import pytest
from flow_files import BEAD_LEVELS, bead_signal

from punctum import io, receptors
from punctum.receptors.beads import parse_levels
from punctum.receptors.gates import Axis, Gate, Polygon, Range
from punctum.study.receptors.plots.beads import draw_calibration
from punctum.study.style import paper_figure

CYTEK_LEVELS = [0, 792, 2079, 6588, 16471, 47497, 137049, 271647]
LSRII_LEVELS = [0, 207, 750, 2198, 6063, 12887, 51686, 170219]


def tube(**columns):
    return receptors.Tube.from_table(pd.DataFrame(columns), "beads")


@pytest.mark.parametrize("counts", [1000, [3000, 300, 500, 400]])
def test_a_planted_line_is_recovered(counts):
    beads = tube(PE=bead_signal(counts=counts, gain=0.8, slope=0.95))
    calibration = receptors.calibrate_beads(beads, "PE", BEAD_LEVELS)
    molecules = np.array([-700, 0, 700, 30_000])
    signal = 0.8 * np.sign(molecules) * np.abs(molecules) ** 0.95
    assert calibration.to_molecules(signal) == pytest.approx(molecules, rel=0.01)
    assert calibration.warnings == ()


def test_doublets_are_left_out_by_their_scatter():
    signal = bead_signal()
    doublet = np.arange(len(signal)) % 5 == 0
    scatter = np.random.default_rng(1).lognormal(10, 0.03, len(signal)) * (1 + doublet)
    beads = tube(**{"FSC-A": scatter, "PE": signal * (1 + doublet)})
    table = receptors.calibrate_beads(beads, "PE", BEAD_LEVELS).table
    assert table["beads"].tolist() == pytest.approx([800] * 4, abs=5)


@pytest.mark.parametrize(
    ("levels", "cause"), [(BEAD_LEVELS[:3], "more peaks"), ([*BEAD_LEVELS, 1e5], "fewer")]
)
def test_the_wrong_number_of_levels_is_refused_but_the_histogram_draws(levels, cause):
    calibration = receptors.calibrate_beads(tube(PE=bead_signal()), "PE", levels)
    with pytest.raises(ValueError, match=cause):
        calibration.to_molecules(np.ones(1))
    (axes,) = paper_figure(lambda figure: draw_calibration(figure, calibration)).axes
    assert axes.patches[0].get_data().values.sum() == 4000


@pytest.mark.parametrize(
    ("file", "channel", "levels", "unused", "slope", "residual"),
    [
        ("lsrii-beads.fcs", "PE-Tx-Red-YG-A", LSRII_LEVELS, [], 0.988, 9),
        ("cytek-beads.fcs", "FL1", CYTEK_LEVELS, [], 0.913, 23),
        ("cytek-beads.fcs", "FL1", CYTEK_LEVELS, [271647], 0.955, 7),
        ("cytek-beads.fcs", "FL1", CYTEK_LEVELS, [0], 0.70, 45),
    ],
)
def test_real_beads(data_dir, file, channel, levels, unused, slope, residual):
    fit = receptors.calibrate_beads(io.read_fcs(data_dir / "flow" / file), channel, levels, unused)
    assert fit.slope == pytest.approx(slope, abs=0.005)
    assert fit.table.query("used")["residual_percent"].abs().max() == pytest.approx(residual, abs=1)
    assert bool(fit.warnings) == (residual > 10)


@pytest.mark.parametrize(
    "text", ["474,5359,23843", "474, 5,359, 23,843", "474; 5359 ;23843;", "474 5359\t23843.0"]
)
def test_levels_as_people_type_them(text):
    assert parse_levels(text) == [474, 5359, 23843]


@pytest.mark.parametrize("text", ["474; 5.359", "low, high", "-4, 50"])
def test_unclear_levels_are_refused(text):
    with pytest.raises(ValueError, match="unclear"):
        parse_levels(text)


def test_a_polygon_is_straight_on_the_axes_that_it_was_drawn_on():
    cells = tube(a=[100, 100, 100, -1, np.nan], b=[50, 200, 2, 5, 5])
    corners = ((1.0, 1.0), (1e4, 1.0), (1.0, 1e4))
    linear = Polygon(Axis("a"), Axis("b"), corners)
    log = Polygon(Axis("a", "log"), Axis("b", "log"), corners)
    assert linear.contains(cells).tolist() == [True, True, True, False, False]
    assert log.contains(cells).tolist() == [True, False, True, False, False]
    gate = Gate("both", (log, Range("b", low=50)))
    assert gate.contains(cells).tolist() == [True, False, False, False, False]
    assert Gate.from_dict(gate.to_dict()) == gate


@pytest.mark.parametrize(
    ("file", "channel", "levels"),
    [
        ("lsrii-beads.fcs", "PE-Tx-Red-YG-A", LSRII_LEVELS),
        ("cytek-beads.fcs", "FL1", CYTEK_LEVELS),
    ],
)
def test_real_beads_take_eight_levels_and_no_other_number(data_dir, file, channel, levels):
    beads, more = io.read_fcs(data_dir / "flow" / file), [*levels, 1e6, 3e6]
    fits = {n: receptors.calibrate_beads(beads, channel, more[:n]) for n in range(2, 11)}
    assert [n for n, fit in fits.items() if not fit.fault] == [8]


@pytest.mark.parametrize("seed", range(20))
def test_a_level_too_many_is_refused_with_few_beads_and_coarse_steps(seed):
    signal = np.repeat(BEAD_LEVELS, 60) * np.random.default_rng(seed).lognormal(0, 0.04, 240)
    beads = tube(PE=10 ** (np.round(64 * np.log10(signal)) / 64))
    assert not receptors.calibrate_beads(beads, "PE", BEAD_LEVELS).fault
    assert "fewer" in receptors.calibrate_beads(beads, "PE", [*BEAD_LEVELS, 2e5]).fault


@pytest.mark.parametrize("counts", [1000, [3000, 300, 500], [300, 300, 3000], [500, 2500, 500]])
@pytest.mark.parametrize("n_levels", [4, 5, 6])
def test_too_few_peaks_are_never_called_too_many(counts, n_levels):
    beads = tube(PE=bead_signal(BEAD_LEVELS[:3], counts))
    levels = [*BEAD_LEVELS, 2e5, 6e5][:n_levels]
    fault = receptors.calibrate_beads(beads, "PE", levels).fault
    assert "fewer" in fault
