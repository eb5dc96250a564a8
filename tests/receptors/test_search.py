import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_search import FAMILIES, plain_search
from scipy import stats

from punctum import io, receptors

N = 4000
SAMPLES = {
    "lognormal": lambda rng: rng.lognormal(7, 0.8, N),
    "gamma": lambda rng: rng.gamma(2.5, 900, N),
    "weibull": lambda rng: 3000 * rng.weibull(1.6, N),
    "narrow gamma": lambda rng: rng.gamma(1800, 3, N),
    "whole numbers": lambda rng: np.round(rng.lognormal(3, 0.6, N)),
    "background": lambda rng: rng.lognormal(6, 0.7, N) + rng.normal(0, 300, N),
    "strays": lambda rng: np.append(rng.lognormal(7, 0.6, N), rng.uniform(1e4, 1e6, 20)),
    "huge strays": lambda rng: np.append(rng.lognormal(7, 0.6, N), [1e7, 2e7]),
    "bright": lambda rng: np.append(rng.lognormal(7, 0.5, N), rng.lognormal(10, 0.3, 70)),
    "uniform": lambda rng: rng.uniform(1, 100, N),
}


def sample(name, seed=0):
    return SAMPLES[name](np.random.default_rng(seed))


@pytest.mark.parametrize(("threshold", "guards"), [(1, True), (2, False)])
@pytest.mark.parametrize("name", SAMPLES)
def test_agrees_with_the_plain_search(name, threshold, guards):
    values = sample(name)
    ours = receptors.low_bin_search(values, threshold, guards)
    plain = plain_search(values, threshold / 100, guards)
    assert (ours.family, ours.n_bins) == (plain.family, plain.n_bins)
    assert ours.n_peaks == plain.n_peaks
    assert ours.cutoff == pytest.approx(plain.cutoff, rel=1e-12)
    assert (ours.kept == (values < ours.cutoff)).all()


def test_real_channels_give_their_expected_cutoffs(data_dir):
    for row in pd.read_csv(data_dir / "flow" / "low-bin-search.csv").itertuples():
        search = receptors.low_bin_search(io.read_values(data_dir / "flow" / row.file, row.channel))
        assert (search.family, search.n_bins, search.n_peaks) == (row.family, row.bins, row.peaks)
        assert (search.n_fenced, search.n_removed) == (row.fenced, row.removed)
        mean = receptors.representative_values(search.kept_cells).at["geometric mean", "value"]
        expected = row.low_bin_edge, row.cutoff, row.geometric_mean
        assert (search.low_bin_edge, search.cutoff, mean) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", ["lognormal", "gamma", "weibull", "narrow gamma"])
def test_fits_are_those_of_scipy(name):
    values = sample(name)
    for family, fit in receptors.low_bin_search(values).fits.items():
        shape, _, scale = FAMILIES[family].fit(values, floc=0)
        assert (fit.shape, fit.scale) == pytest.approx((shape, scale), rel=1e-4)
        expected = FAMILIES[family].pdf(values[:50], fit.shape, scale=fit.scale)
        assert fit.pdf(values[:50]) == pytest.approx(expected)


def test_a_very_narrow_gamma_sample():
    search = receptors.low_bin_search(sample("narrow gamma"))
    assert search.fits["gamma"].shape == pytest.approx(1800, rel=0.07)
    assert search.n_removed < 0.005 * N
    values = receptors.representative_values(search.kept_cells)["value"]
    assert values.tolist() == pytest.approx([5400] * 4, rel=0.005)


def test_a_bright_subpopulation_is_kept_unless_the_guards_are_off():
    values = sample("bright")
    guarded = receptors.low_bin_search(values)
    assert guarded.kept[N:].mean() > 0.97
    assert "bright peak" in guarded.guards_that_acted
    assert receptors.low_bin_search(values, guards=False).kept[N:].mean() < 0.05


@pytest.mark.parametrize(("name", "guard"), [("strays", "crowded bin"), ("huge strays", "fence")])
def test_stray_values_are_removed(name, guard):
    search = receptors.low_bin_search(sample(name))
    assert search.kept[N:].sum() <= 1
    assert search.kept[:N].mean() > 0.98
    assert guard in search.guards_that_acted


def test_missing_values_are_set_aside_and_negative_cells_are_kept():
    clean = sample("lognormal")
    values = [None, "lost", np.inf, -np.inf, np.nan, 0, -5, *clean]
    search = receptors.low_bin_search(values)
    assert search.cutoff == receptors.low_bin_search(clean).cutoff
    assert search.kept[:7].tolist() == [False] * 5 + [True] * 2
    assert (search.n_missing, search.n_not_positive) == (5, 2)


def test_a_cutoff_set_by_hand():
    values = sample("huge strays")
    search = receptors.low_bin_search(values)
    assert search.with_cutoff(2000).n_removed == (values >= 2000).sum()
    assert (search.with_cutoff(np.inf).n_removed, search.with_cutoff(np.inf).n_fenced) == (0, 0)
    with pytest.raises(ValueError, match="keeps fewer than 100"):
        search.with_cutoff(10)


@pytest.mark.parametrize("function", [receptors.low_bin_search, receptors.fit_mixture])
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([], "Too few"),
        (np.arange(1, 100), "Too few"),
        (-np.arange(500), "Too few"),
        (np.full(500, np.nan), "Too few"),
        (np.full(500, 7), "constant"),
        (np.tile([0, 7], 250), "constant"),
        (np.ones((200, 2)), "shape"),
    ],
)
def test_bad_input_names_its_cause(function, values, cause):
    with pytest.raises(ValueError, match=cause):
        function(values)


@settings(max_examples=25)
@given(st.sampled_from(list(SAMPLES)), st.integers(0, 1000), st.integers(-20, 20))
def test_neither_order_nor_unit_changes_which_cells_are_kept(name, seed, power):
    values = sample(name, seed)
    kept = receptors.low_bin_search(values[::-1] * 2.0**power).kept
    assert (kept[::-1] == receptors.low_bin_search(values).kept).all()


def test_the_rules_are_compared_on_shares_of_cells():
    values = sample("strays")
    search = receptors.low_bin_search(values)
    rules = receptors.compare_rules(search).set_index(["rule", "family"])
    within = values[values <= values.mean() + 3 * values.std(ddof=1)]
    counts, edges = np.histogram(within, int(np.ceil(np.sqrt(len(within)))))
    shares = stats.norm.pdf((edges[1:] + edges[:-1]) / 2, *stats.norm.fit(within)) * np.diff(edges)
    row = rules.loc["mean + 3 SD", "gaussian"]
    assert row["sse"] == pytest.approx(np.sum((counts / len(within) - shares) ** 2))
    assert row["removed"] == len(values) - len(within)
    assert rules.at[("low bin search", search.family), "sse_ratio"] == 1
    assert rules.at[("all cells", search.family), "sse_ratio"] > 10
