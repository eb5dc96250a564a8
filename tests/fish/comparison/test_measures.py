import itertools

import numpy as np
import ot
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import norm

from punctum import fish
from punctum.fish import Hotspot, Pattern, PatternSettings
from punctum.fish.comparison import transport
from punctum.fish.comparison.density import group_density


def larvae(seed, n_larvae=12, n_foci=11, hotspots=None):
    settings = PatternSettings(n_larvae, n_foci)
    pattern = Pattern(hotspots, settings) if hotspots else Pattern(settings=settings)
    return pattern.simulate(seed)


def test_measures_match_closed_forms_for_two_shifted_kernels():
    a, b = np.full((5, 2), (107.0, 112)), np.full((5, 2), (107.0, 120))
    values = fish.compare(a, b, 19).table["value"]
    overlap = 2 * norm.cdf(-8 / 20)
    assert values["emd"] == pytest.approx(8)
    assert values["jaccard"] == pytest.approx(overlap / (2 - overlap), rel=0.02)
    assert values[["kld_ab", "kld_ba"]].tolist() == pytest.approx([8**2 / 200] * 2, rel=0.07)


def test_divergence_is_larger_from_the_group_with_a_hotspot_of_its_own():
    one = Pattern.cloud([Hotspot(100, 100)], 200).simulate()
    two = Pattern.cloud([Hotspot(100, 100), Hotspot(100, 300)], 200).simulate(1)
    values = fish.compare(two, one, 19).table["value"]
    assert values["kld_ab"] > 2 * values["kld_ba"]


@pytest.mark.parametrize("weighting", ["larva", "focus"])
def test_the_reported_emd_is_exact(weighting):
    a, b = larvae(0), larvae(1, n_foci=40)
    weights = [1 / g.groupby("fish")["y"].transform("size").to_numpy() for g in (a, b)]
    weights = [w if weighting == "larva" else np.ones(len(w)) for w in weights]
    exact = ot.emd2(*(w / w.sum() for w in weights), cdist(a[["y", "x"]], b[["y", "x"]]))
    result = fish.compare(a, b, 19, weighting=weighting)
    assert result.table.loc["emd", "value"] == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize("depth", [0, 30])
def test_the_emd_of_large_groups_is_exact_too(monkeypatch, depth):
    monkeypatch.setattr(transport, "MAX_DENSE_ROUTES", 1000)
    a, b = np.random.default_rng(0).normal(0, (depth, 100), (2, 400, 2))
    costs, mass = cdist(a, b), np.full(400, 1 / 400)
    exact = costs[linear_sum_assignment(costs)].mean()
    assert transport.earth_movers_distance(a, mass, b, mass) == pytest.approx(exact, rel=1e-8)


@pytest.mark.parametrize("seed", range(12))
def test_the_sparse_emd_is_that_of_all_routes(monkeypatch, seed):
    monkeypatch.setattr(transport, "MAX_DENSE_ROUTES", 1000)
    monkeypatch.setattr(transport, "ROUTES_ADDED", 3)
    rng = np.random.default_rng(seed)
    hotspots = rng.uniform(0, 500, (3, 2))
    a, b = (rng.normal(hotspots[rng.integers(3, size=n)], 15) for n in (600, 5 + 60 * seed))
    if seed % 2:
        a, b = np.round(a / 5), np.round(b / 5)  # Ties, and places that both groups have.
    mass_a, mass_b = (rng.dirichlet(np.ones(len(points))) for points in (a, b))
    exact = ot.emd2(mass_a, mass_b, cdist(a, b))
    assert transport.earth_movers_distance(a, mass_a, b, mass_b) == pytest.approx(exact, rel=1e-9)


def test_p_values_match_a_full_enumeration_of_larvae():
    foci = Pattern(settings=PatternSettings(7, 6, vary=False)).simulate(2)
    values = []
    for chosen in itertools.combinations(range(1, 8), 3):
        in_a = foci["fish"].isin(chosen)
        values.append(fish.compare(foci[in_a], foci[~in_a], 1).table["value"] * [1, 1, 1, -1])
    result = fish.compare(foci[foci["fish"] <= 3], foci[foci["fish"] > 3], 3000)
    exact = (np.array(values) >= values[0].to_numpy() - 1e-12).mean(axis=0)
    assert result.table["p_value"].to_numpy() == pytest.approx(exact, abs=0.03)
    assert result.p_value >= result.table.loc[["emd", "jaccard"], "p_value"].min()


def test_a_real_difference_is_found_and_repeats_with_its_seed():
    a, b = larvae(0), larvae(1, n_foci=40, hotspots=[Hotspot(100, 300)])
    result = fish.compare(a, b, 99)
    assert result.table["p_value"].tolist() == [0.01] * 4
    assert (result.p_value, result.permuted, len(result.null)) == (0.01, "larvae", 99)
    assert result.null.equals(fish.compare(a, b, 99).null)
    assert not result.null.equals(fish.compare(a, b, 99, seed=1).null)


def test_copies_of_a_focus_are_no_evidence_unless_larvae_are_unknown():
    a, b = (pd.concat([larvae(seed, 6)] * 20) for seed in (3, 4))
    assert fish.compare(a, b, 99).p_value > 0.1
    by_points = fish.compare(a[["y", "x"]], b[["y", "x"]], 99)
    assert (by_points.p_value, by_points.permuted) == (0.01, "points")
    assert "single foci were shuffled" in by_points.notes[0]


def test_experiments_that_differ_do_not_pass_for_groups_that_do():
    def group(seed, n_first, n_second):
        first = larvae(seed, n_first).assign(experiment=1)
        second = larvae(seed + 1, n_second, hotspots=[Hotspot(100, 300)]).assign(experiment=2)
        return pd.concat([first, second])

    a, b = group(0, 30, 8), group(2, 8, 30)
    result = fish.compare(a, b, 99)
    assert result.p_value > 0.05
    assert result.table.loc["emd", "value"] < 30
    with pytest.raises(ValueError, match="No experiment has both"):
        fish.compare(a.query("experiment == 1"), b.query("experiment == 2"))


def test_one_time_point_is_compared():
    def group(seed):
        return pd.concat(
            larvae(seed + n).assign(time_point=t) for n, t in enumerate(["3 dpi", "24h"])
        )

    result = fish.compare(group(0), group(2), 19)
    assert result.table.equals(fish.compare(larvae(0), larvae(2), 19).table)
    assert "Compared at 3 dpi" in result.notes[0]
    early = fish.compare(group(0), group(2), 19, time_point="24h")
    assert early.table.equals(fish.compare(larvae(1), larvae(3), 19).table)


def test_identical_and_collinear_points():
    same = np.full((20, 2), 100.0)
    for smoothing in ("fixed", "scott"):
        result = fish.compare(same, same, 19, smoothing=smoothing)
        assert result.table["value"].tolist() == pytest.approx([0, 0, 0, 1])
        assert [*result.table["p_value"], result.p_value] == [1] * 5
    line = np.column_stack([np.full(30, 100), np.linspace(50, 150, 30)])
    result = fish.compare(line, line + np.array([0, 200]), 99, smoothing="scott")
    assert (result.table.loc["emd", "value"], result.p_value) == pytest.approx((200, 0.01))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda b: b.iloc[:0], "Group B has no foci"),
        (lambda b: b.assign(fish=1), "Group B has only 1 larva"),
        (lambda b: b.drop(columns="fish"), "missing for others in Group B"),
        (lambda b: b.assign(x=b["x"] * 10), "far off the template"),
        (lambda b: b.assign(y=b["x"], x=b["y"]).assign(y=400), "far off the template"),
        (lambda b: b.assign(x=np.nan), "missing or infinite"),
        (lambda b: pd.concat([b] * 200), "the limit is 15,000"),
    ],
)
def test_unusable_groups_are_refused_with_the_cause(spoil, cause):
    with pytest.raises(ValueError, match=cause):
        fish.compare(larvae(0), spoil(larvae(1)))


def test_a_groups_density_gives_each_larva_the_same_weight():
    foci = pd.DataFrame({"y": 100.0, "x": [100.0] * 9 + [300], "fish": ["a"] * 9 + ["b"]})
    template = fish.default_template()
    density = group_density(foci, template)
    assert density[:, :200].sum() == pytest.approx(0.5, abs=0.01)
    assert density[~template.mask].sum() == 0
    assert group_density(foci[["y", "x"]], template)[:, :200].sum() == pytest.approx(0.9, abs=0.01)
