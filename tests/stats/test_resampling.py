import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from punctum.stats import resampling


def test_shuffles_stay_within_strata():
    in_a = np.array([1, 0, 0, 1, 1, 1, 0], dtype=bool)
    strata = np.array([0, 0, 0, 1, 1, 1, 1])
    labels = resampling.shuffled(in_a, strata, 300, np.random.default_rng(0))
    assert (labels[:, :3].sum(axis=1) == 1).all()
    assert (labels[:, 3:].sum(axis=1) == 3).all()
    assert len(np.unique(labels, axis=0)) == 12
    assert resampling.least_p_value(in_a, strata) == pytest.approx(1 / 12)


def test_a_p_value_counts_the_observed_row_and_ties():
    statistics = np.array([[5, 0.3, 0], [1, 0.1 + 0.2, 0], [2, 0.3 - 1e-12, 0], [3, 0.1, 0]])
    assert resampling.p_values(statistics).tolist() == [0.25, 0.75, 1]


def test_family_p_values_cost_what_the_dependence_calls_for():
    null = np.random.default_rng(0).normal(size=(20_000, 4))
    independent = np.vstack([[2, 0, 0, 0], null])
    single = stats.norm.sf(2)
    sidak = 1 - (1 - single) ** 4
    assert resampling.family_p_values(independent)[0] == pytest.approx(sidak, rel=0.1)
    repeated = independent[:, [0, 0, 0]]
    assert resampling.family_p_values(repeated)[0] == pytest.approx(single, rel=0.1)


def test_an_overwhelming_test_reaches_the_least_p_value_in_a_large_family():
    statistics = np.random.default_rng(0).normal(size=(1000, 20))
    statistics[0, 3] = 50
    assert resampling.family_p_values(statistics)[3] == 0.001


@given(st.lists(st.integers(1, 50), min_size=2, max_size=20), st.integers(0, 99))
def test_equal_groups_are_matched_to_the_same_counts(counts, seed):
    half = len(counts) // 2
    counts, in_a = np.array(counts[: 2 * half]), np.arange(2 * half) < half
    matched = resampling.matched_counts(counts, in_a, np.random.default_rng(seed))
    assert sorted(matched[in_a]) == sorted(matched[~in_a])
    assert ((matched >= 1) & (matched <= counts)).all()


def test_combined_thinnings_are_as_variable_as_a_single_one():
    rng = np.random.default_rng(0)
    thinnings = 0.7**0.5 * rng.normal(size=4000) + 0.3**0.5 * rng.normal(size=(20, 4000))
    combined = resampling.combine_thinnings(thinnings, rng.normal(size=5000))
    assert np.mean(combined > stats.norm.isf(0.05)) == pytest.approx(0.05, abs=0.012)


def test_welch_matches_scipy_where_replicates_are_missing():
    values = np.random.default_rng(1).normal(size=(12, 1)) * np.arange(1, 13)[:, None]
    support = np.ones((12, 1))
    support[[0, 11]] = 0
    in_a = (np.arange(12) < 5)[None]
    a, b = (resampling.weighted_mean(side * 1.0, values, support) for side in (in_a, ~in_a))
    peer = stats.ttest_ind(values[5:11, 0], values[1:5, 0], equal_var=False)
    assert resampling.welch_t(a, b).item() == pytest.approx(peer.statistic)
    assert 2 * resampling.welch_margin(a, b).item() == pytest.approx(
        np.ptp(peer.confidence_interval())
    )
