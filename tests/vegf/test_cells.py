import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from punctum import vegf
from punctum.vegf import simulation
from punctum.vegf.classes import group


def free(result):
    return result.table.to_numpy()[:, 1:]


def test_identical_cells_give_the_single_value_result():
    cells = vegf.Receptors(np.full(1000, 2110.1), np.full(1000, 1540.0))
    single = vegf.Receptors(2110.1, 1540)
    found, expected = (vegf.simulate(vegf.Scenario(normal_ec=c)) for c in (cells, single))
    np.testing.assert_allclose(free(found), free(expected), rtol=1e-5)
    assert len(found.classes["normal_ec"].shares) == 1


@pytest.mark.parametrize("as_cells", [False, True])
def test_known_classes(as_cells):
    def cells(vegfr1, vegfr2, counts):
        if as_cells:
            return vegf.Receptors(np.repeat(vegfr1, counts), np.repeat(vegfr2, counts))
        return vegf.Receptors(vegfr1, vegfr2, weights=counts)

    scenario = vegf.Scenario(
        tumour_cm3=0.62,
        normal_ec=cells([500, 6000], [3000, 500], [75, 25]),
        tumour_ec=cells([13_000, 69_500, 1200], [1450, 1100, 10_900], [80, 12, 8]),
    )
    expected = [[83.3152, 1.50278, 48.3936], [41.1031, 25.1688, 28.2054]]
    np.testing.assert_allclose(free(vegf.simulate(scenario))[[0, -1]], expected, rtol=1e-4)


@pytest.mark.parametrize(("log_sd", "correlation"), [(0.8, 0), (2.0, -0.8)])
def test_grouping_is_within_half_a_percent_of_solving_every_cell(log_sd, correlation):
    rng, n = np.random.default_rng(1), 150
    covariance = log_sd**2 * np.array([[1, correlation], [correlation, 1]])
    levels = 2000 * np.exp(rng.multivariate_normal([0, 0], covariance, n))
    levels[:10, 0] = 0
    cells = vegf.Receptors(*levels.T)
    scenario = vegf.Scenario(normal_ec=cells, tumour_cells=cells)
    (every,) = simulation.simulate_in_classes([scenario], n)
    assert len(every.classes["normal_ec"].shares) == n
    np.testing.assert_allclose(free(vegf.simulate(scenario)), free(every), rtol=0.005)


def test_too_few_classes_is_an_error(monkeypatch):
    monkeypatch.setattr(simulation, "MOST_CLASSES", 16)
    with pytest.raises(vegf.ConvergenceError, match="classes"):
        vegf.simulate(vegf.simulated_cells(100))


@given(st.lists(st.tuples(st.floats(0, 1e7), st.floats(0, 1e7)), min_size=1), st.integers(1, 9))
def test_classes_keep_the_total_of_each_receptor(levels, n_classes):
    vegfr1, vegfr2, shares = group(vegf.Receptors(*np.array(levels).T), n_classes)
    assert len(shares) <= n_classes and shares.sum() == pytest.approx(1)
    assert [vegfr1 @ shares, vegfr2 @ shares] == pytest.approx(np.mean(levels, axis=0))


def test_pairing_keeps_both_tubes_and_repeats():
    rng = np.random.default_rng(0)
    large, small = np.sort(rng.lognormal(7, 1, 5000)), np.sort(rng.lognormal(6, 1, 3100))
    cells = vegf.pair_at_random(large, small, seed=4)
    assert np.array_equal(np.sort(cells.vegfr1), large) and set(cells.vegfr2) == set(small)
    assert cells.mean("vegfr2") == pytest.approx(small.mean(), rel=0.005)
    assert abs(np.corrcoef(np.log([cells.vegfr1, cells.vegfr2]))[0, 1]) < 0.05
    assert cells == vegf.pair_at_random(large, small, 4) != vegf.pair_at_random(large, small, 5)
    assert "seed 4" in cells.origin


def test_a_scenario_does_not_follow_the_callers_array():
    levels = np.array([1.0, 2.0])
    cells = vegf.Receptors(levels, 5)
    levels[0] = -1
    assert cells.vegfr1[0] == 1


@pytest.mark.parametrize(("day", "tolerance"), [(0, 1e-6), (21, 1e-3)])
def test_single_cells_average_to_the_populations_occupancy(day, tolerance):
    cells = vegf.Receptors([0, 900, 70_000], [300, 11_000, 0])
    result = vegf.simulate(vegf.Scenario(tumour_ec=cells))
    single, whole = vegf.cell_occupancy(result, "tumour_ec", day), result.occupancy.set_index("day")
    for column in ("vegfr1_bound_per_face", "vegfr2_bound_per_face"):
        expected = whole.at[day, f"tumour_ec_abluminal_{column}"]
        assert single[column].mean() == pytest.approx(expected, rel=tolerance)
    with pytest.raises(ValueError, match="within a day"):
        vegf.cell_occupancy(result, "tumour_ec", 0.2)
