import numpy as np
import pandas as pd
import pytest
from scipy import stats

from punctum.stats.groups import compare_groups, holm


def table_of(**groups):
    rows = [(name, value) for name, values in groups.items() for value in values]
    return pd.DataFrame(rows, columns=["group", "value"])


A, B = [3.1, 4.0, 5.2, 4.4, 3.6], [6.3, 9.9, 7.4, 12.0, 8.1, 6.9, 10.2]


def test_difference_agrees_with_scipy():
    result = compare_groups(table_of(a=A, b=B), ["value"])
    row, expected = result.pairs.iloc[0], stats.ttest_ind(B, A, equal_var=False)
    assert row["p_value"] == pytest.approx(expected.pvalue)
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(
        tuple(expected.confidence_interval())
    )
    assert tuple(result.summary.loc[0, ["low", "high"]]) == pytest.approx(
        tuple(stats.ttest_1samp(A, 0).confidence_interval())
    )
    assert "higher in b than in a" in result.sentence()


def test_log_scale_gives_the_ratio_of_geometric_means():
    row = compare_groups(table_of(a=A, b=B), ["value"], log=["value"]).pairs.iloc[0]
    expected = stats.ttest_ind(np.log(B), np.log(A), equal_var=False)
    assert row["ratio"] == pytest.approx(stats.gmean(B) / stats.gmean(A))
    assert row["ratio_low"] == pytest.approx(np.exp(expected.confidence_interval().low))
    assert row["p_value"] == pytest.approx(expected.pvalue)


def test_a_zero_keeps_its_replicate_on_the_linear_scale():
    row = compare_groups(table_of(a=[0, *A], b=B), ["value"], log=["value"]).pairs.iloc[0]
    assert (row["scale"], row["n_a"]) == ("linear", 6)


def test_intervals_cover_the_truth_with_unequal_spreads_and_sizes():
    rng = np.random.default_rng(0)
    columns = {i: np.r_[rng.normal(10, 1, 15), rng.normal(13, 3, 6)] for i in range(600)}
    table = pd.DataFrame(columns | {"group": ["a"] * 15 + ["b"] * 6})
    pairs = compare_groups(table, list(columns)).pairs
    for effect, truth in {"difference": 3, "ratio": 1.3, "hedges_g": 3 / 5**0.5}.items():
        covered = (pairs[f"{effect}_low"] <= truth) & (truth <= pairs[f"{effect}_high"])
        assert 0.92 < covered.mean() < 0.98
        assert pairs[effect].mean() == pytest.approx(truth, rel=0.06)


def test_holm_by_hand():
    adjusted = holm([0.04, np.nan, 0.01, 0.03, 0.9])
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)


def test_too_few_replicates_give_a_reason_and_no_number():
    result = compare_groups(table_of(a=A, b=[1, np.nan, np.inf]), ["value"], replicates="images")
    assert np.isnan(result.pairs.loc[0, "p_value"])
    assert "at least 2 images" in result.sentence()


def test_constant_groups_are_not_tested():
    pairs = compare_groups(table_of(a=[1, 1], b=[2, 2]), ["value"]).pairs
    assert pairs.loc[0, "difference"] == 1
    assert np.isnan(pairs.loc[0, "p_value"])


def test_rows_without_a_group_do_not_make_one():
    with pytest.raises(ValueError, match="2 groups or more"):
        compare_groups(table_of(**{"a": A, "": B}), ["value"])


def test_an_experiment_is_a_block():
    """With equal cells, the contrast and its freedom are those of the two-way model's."""
    noise = np.random.default_rng(0).normal(size=(3, 1, 5))
    values = noise + np.array([0, 50, -20])[:, None, None] + np.array([0, 1.5])[:, None]
    day, group, _ = np.indices(values.shape).reshape(3, -1)
    table = pd.DataFrame({"day": day, "group": group, "v": values.ravel()})
    table.loc[len(table)] = (9, 1, 1000.0)
    (row,) = compare_groups(table, ["v"], block="day").pairs.itertuples()
    error = np.sqrt(2 * noise.var(axis=2, ddof=1).mean() / 15)
    assert (row.n_a, row.n_b, row.difference) == pytest.approx((15, 15, 1.5))
    assert row.p_value == pytest.approx(2 * stats.t.sf(1.5 / error, 24))
    assert "left out" in row.note
    assert compare_groups(table, ["v"]).pairs["p_value"][0] > 0.1


@pytest.mark.parametrize("ones", [(0, 6), (1, 5), (3, 3), (0, 0), (8, 2)])
def test_shares_get_fishers_test(ones):
    values = np.r_[np.arange(8) < ones[0], np.arange(6) < ones[1]]
    table = pd.DataFrame({"group": ["a"] * 8 + ["b"] * 6, "v": values})
    result = compare_groups(table, ["v"], shares=["v"])
    expected = stats.fisher_exact([[ones[0], 8 - ones[0]], [ones[1], 6 - ones[1]]]).pvalue
    assert result.pairs["p_value"][0] == pytest.approx(expected)
    interval = stats.binomtest(ones[0], 8).proportion_ci()
    assert result.summary.loc[0, ["low", "high"]].tolist() == pytest.approx(list(interval))
    assert "nan" not in result.sentence()


def test_on_a_log_scale_the_difference_is_of_the_centres_that_give_the_ratio():
    table = pd.DataFrame({"group": list("aaabbb"), "v": [4, 5, 6, 1, 1, 27]})
    row = compare_groups(table, ["v"], log=["v"]).pairs.iloc[0]
    assert (row.centre_a, row.centre_b) == pytest.approx((120 ** (1 / 3), 3))
    assert (row.difference, row.ratio) == pytest.approx((3 - row.centre_a, 3 / row.centre_a))


def test_the_interval_of_a_difference_of_geometric_means_covers_the_truth():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        values = np.exp([*random.normal(1, 0.3, 6), *random.normal(2, 0.8, 9)])
        table = pd.DataFrame({"group": ["a"] * 6 + ["b"] * 9, "v": values})
        row = compare_groups(table, ["v"], log=["v"]).pairs.iloc[0]
        covered.append(row.difference_low < np.exp(2) - np.exp(1) < row.difference_high)
    assert 0.92 < np.mean(covered) < 0.98


def test_a_difference_of_shares_has_an_interval_that_is_possible_and_covers_the_truth():
    random, covered = np.random.default_rng(0), []
    for n in random.integers(2, 15, 200):
        table = pd.DataFrame({"group": ["a"] * n + ["b"] * n})
        table["v"] = (random.random(2 * n) < np.repeat([0.1, 0.6], n)).astype(float)
        row = compare_groups(table, ["v"], shares=["v"]).pairs.iloc[0]
        assert -1 <= row.difference_low <= row.difference <= row.difference_high <= 1
        covered.append(row.difference_low < 0.5 < row.difference_high)
    assert np.mean(covered) > 0.95


def test_the_sentence_leads_with_the_first_measure_at_the_last_time_even_if_untested():
    table = pd.DataFrame({"group": list("aabb") * 2, "time": ["0h"] * 4 + ["72h"] * 4})
    table["area"] = [1, 2, 4, 6, 5, 9, 6, 8]
    assert "area at 72h: b is not" in compare_groups(table, ["area"], within="time").sentence()
    sentence = compare_groups(table[:-1], ["area"], within="time").sentence()
    assert sentence == "area at 72h: not tested. Each group needs at least 2 replicates."
