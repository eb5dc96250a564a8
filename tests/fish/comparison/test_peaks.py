import numpy as np
import pytest

from punctum.fish.comparison.peaks import fit_peaks


@pytest.mark.parametrize("n_peaks", [None, 2])
def test_scattered_foci_neither_move_a_peak_nor_make_one(n_peaks):
    rng = np.random.default_rng(0)
    planted = [rng.normal(60, 15, 1400), rng.normal(250, 10, 400), rng.uniform(0, 400, 160)]
    peaks = fit_peaks(np.concatenate(planted), 2.5, n_peaks)
    assert peaks.means == pytest.approx([60, 250], abs=1.5)
    assert peaks.sigmas == pytest.approx([15, 10], rel=0.15)
    assert peaks.assign(np.array([0, 90, 220, 400])).tolist() == [0, 0, 1, 1]


def test_a_skewed_peak_is_one_peak():
    assert len(fit_peaks(np.random.default_rng(0).rayleigh(20, 3000), 2.5).means) == 1


@pytest.mark.parametrize("n_peaks", [None, 3])
def test_equal_distances_are_one_peak(n_peaks):
    assert fit_peaks(np.full(30, 80.0), 2.5, n_peaks).means == pytest.approx([80], abs=0.2)
