import numpy as np
import pytest
from scipy import stats

from punctum import receptors
from punctum.base.errors import Cancelled
from punctum.receptors.sample import SortedCells
from punctum.receptors.settings import BootstrapSettings
from punctum.receptors.summaries import pooled_values

# The geometric mean, mean, median and mode of a lognormal with mu 7 and sigma 0.6.
TRUTH = np.exp([7, 7 + 0.18, 7, 7 - 0.36])


def cells(n, seed=0):
    return np.random.default_rng(seed).lognormal(7, 0.6, n)


def test_values_of_a_lognormal():
    values = receptors.representative_values(cells(50_000))["value"].to_numpy()
    assert values[:3] == pytest.approx(TRUTH[:3], rel=0.01)
    assert values[3] == pytest.approx(TRUTH[3], rel=0.05)


def test_cells_at_or_below_zero_count_in_the_mean_and_median_only():
    values = cells(2000) + np.random.default_rng(1).normal(0, 300, 2000)
    table = receptors.representative_values(values)
    expected = [stats.gmean(values[values > 0]), values.mean(), np.median(values)]
    assert table["value"].tolist()[:3] == pytest.approx(expected)
    assert table.at["mode", "value"] > 300
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert table.loc["arithmetic mean", ["low", "high"]].tolist() == pytest.approx(interval)


def test_intervals_cover_the_truth():
    tables = [receptors.representative_values(cells(500, seed)) for seed in range(60)]
    covered = np.mean([(t["low"] <= TRUTH) & (t["high"] >= TRUTH) for t in tables], axis=0)
    assert (covered >= 0.88).all()


def test_pooled_intervals_are_students_across_equal_files():
    files = [cells(1000, seed) * factor for seed, factor in enumerate([0.8, 1, 1.3])]
    table = pooled_values(SortedCells.of(np.concatenate(files)), [SortedCells.of(f) for f in files])
    interval = stats.ttest_1samp(np.log(files).mean(axis=1), 0).confidence_interval()
    assert table.loc["geometric mean", ["low", "high"]].tolist() == pytest.approx(np.exp(interval))


def test_both_bootstraps():
    values, settings = cells(6000), BootstrapSettings(trials=20)
    result = receptors.bootstrap_search(values, settings=settings)
    means = result.trials.groupby(["method", "sample_size"])["geometric_mean"]
    assert means.size().to_dict() == {
        (m, n): 20 for m in ("subsample", "perturb") for n in (1000, 5000)
    }
    assert means.mean()["perturb", 5000] / result.geometric_mean == pytest.approx(
        1.2 ** (5 / 6), rel=0.005
    )
    spread = means.std()["subsample", 1000] / result.geometric_mean
    assert spread == pytest.approx(0.6 * np.sqrt(1 / 1000 - 1 / 6000), rel=0.4)
    extremes = result.extremes.set_index(["method", "sample_size"])
    assert extremes["largest_geometric_mean"].to_dict() == means.max().to_dict()
    assert receptors.bootstrap_search(values[::-1], settings=settings).trials.equals(result.trials)


def test_trials_with_no_cutoff_are_counted_apart():
    values = np.random.default_rng(0).uniform(1, 100, 2000)
    row = receptors.bootstrap_search(values, settings=BootstrapSettings(5)).extremes.iloc[0]
    assert row["trials_with_no_cutoff"] == 5
    assert np.isnan(row["largest_cutoff"])


def test_bootstraps_need_cells_and_can_be_cancelled():
    def cancel(*_):
        raise Cancelled

    with pytest.raises(ValueError, match="at least 1,000"):
        receptors.bootstrap_search(cells(999))
    with pytest.raises(Cancelled):
        receptors.bootstrap_search(cells(1000), progress=cancel)


def test_a_population_with_many_cells_at_or_below_zero_has_no_geometric_mean():
    table = receptors.representative_values(np.append(cells(900), np.zeros(100)))
    assert table.notna().all(axis="columns").tolist() == [False, True, True, False]
