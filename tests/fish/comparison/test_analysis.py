import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import stats

from punctum import fish
from punctum.fish import Cohort, CompareSettings, Hotspot, Pattern, PatternSettings
from punctum.fish.comparison.difference import difference_map
from punctum.fish.comparison.pair import Pair
from punctum.fish.patterns import simulate_groups

QUICK = CompareSettings(199)
YOLK = Hotspot(115, 120, 12, 3)


def analysed(n_larvae=40, reference=None, **groups):
    patterns = {name: Pattern(spots, PatternSettings(n_larvae)) for name, spots in groups.items()}
    return fish.analyse(Cohort.from_table(*simulate_groups(patterns)), QUICK, reference)


@pytest.fixture(scope="module")
def shifted():
    return analysed(
        a=[YOLK, Hotspot(100, 260, 6, 2)], b=[YOLK, Hotspot(100, 290, 9, 2)], reference=(100, 0)
    )


def test_the_map_outlines_the_planted_shift_and_nothing_else(shifted):
    found = shifted.pairs[0].map
    assert found.areas.set_index("higher_in")["x"].to_dict() == pytest.approx(
        {"a": 250, "b": 300}, abs=10
    )
    assert found.image[100, 250] < 0 < found.image[100, 300]
    assert np.array_equal(np.isfinite(found.image), shifted.cohort.template.mask)
    areas = [shapely.Polygon(outline).area for outline in found.outlines]
    assert sorted(areas) == pytest.approx(sorted(found.areas["area"]), rel=0.05)


def test_matched_hotspots_recover_the_planted_differences(shifted):
    hotspots = shifted.pairs[0].hotspots
    assert hotspots.table["x"].tolist() == pytest.approx([120, 120, 260, 290], abs=4)
    x, y = (shifted.cohort.foci[axis].to_numpy()[:, None] for axis in "xy")
    near = np.hypot(x - [120, 275], y - hotspots.table["y"].to_numpy()[::2]).min(axis=1) <= 45
    assert hotspots.table["size"].sum() == pytest.approx(near.sum(), rel=0.01)
    rows = hotspots.differences.set_index(["hotspot", "quantity"])
    assert rows.loc[(2, "x"), "low"] < 30 < rows.loc[(2, "x"), "high"]
    assert rows.loc[(2, "spread"), "difference"] == pytest.approx(3, abs=2.5)
    assert rows.index[rows["p_adjusted"] <= 0.05].tolist() == [(2, "x")]


def test_only_the_far_peak_of_distance_differs(shifted):
    peaks = shifted.pairs[0].peaks
    differing = peaks.differences.query("p_adjusted <= 0.05")
    assert len(differing) > 0
    assert differing["mu"].between(240, 310).all()
    assert peaks.gaussians()["mu"].tolist() == pytest.approx([120, 260, 120, 290], abs=12)


def test_counts_include_empty_larvae_and_have_welchs_interval(shifted):
    larvae = shifted.cohort.larvae
    assert len(larvae) == 80
    assert (larvae["foci"] == 0).any()
    a, b = (own["foci"] for _, own in larvae.groupby("group"))
    peer, counts = stats.ttest_ind(b, a, equal_var=False), shifted.pairs[0].counts
    assert counts.loc[0, ["low", "high"]].tolist() == pytest.approx(peer.confidence_interval())
    assert counts.loc[0, "p_value"] == pytest.approx(peer.pvalue, abs=0.1)
    assert counts["a"][1:].sum() == pytest.approx(a.mean())
    assert shifted.pairs[0].shares["b"].sum() == pytest.approx(1)


def test_three_groups_are_corrected_for_their_pairs():
    result = analysed(10, a=[YOLK], b=[YOLK], c=[Hotspot(100, 300)])
    for table in (result.verdicts, result.measures.query("measure == 'emd'")):
        alike, *different = table.itertuples()
        assert alike.p_adjusted == alike.p_value > max(row.p_adjusted for row in different)
        assert min(row.p_adjusted for row in different) == pytest.approx(3 / 200)


def test_a_group_without_foci_does_not_stop_the_others():
    foci, larvae = simulate_groups(dict.fromkeys("abc", Pattern()))
    result = fish.analyse(Cohort.from_table(foci[foci["group"] != "b"], larvae), QUICK)
    assert [found.pair.names for found in result.pairs] == [("a", "c")]
    assert set(result.untested) == {("a", "b"), ("b", "c")}
    assert all("b has no foci" in why for why in result.untested.values())


@pytest.mark.parametrize(("n_light", "n_heavy"), [(12, 12), (8, 24)])
def test_the_map_keeps_its_level_when_one_group_has_far_more_foci(n_light, n_heavy):
    light = Pattern(settings=PatternSettings(n_light, 4, vary=False))
    heavy = Pattern(settings=PatternSettings(n_heavy, 24, vary=False))
    p_values = []
    for seed in range(50):
        cohort = Cohort.from_table(*simulate_groups({"a": light, "b": heavy}, seed))
        pair = Pair.of(cohort, "a", "b", CompareSettings(39, seed=seed))
        p_values.append(difference_map(pair).p_value)
    assert np.mean(np.array(p_values) <= 0.1) <= 0.2


@pytest.mark.parametrize("x", [np.full(12, 100.0), np.linspace(20, 480, 12)], ids=["same", "line"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_identical_and_collinear_foci_give_no_difference(x):
    foci = pd.DataFrame({"y": 100.0, "x": x, "fish": np.arange(12) % 6})
    result = fish.analyse(Cohort.from_groups({"a": foci, "b": foci}), QUICK).pairs[0]
    assert (result.comparison.p_value, result.map.p_value, result.map.outlines) == (1, 1, [])
    assert (result.peaks.differences["p_adjusted"].dropna() == 1).all()


def test_larvae_with_no_foci_are_accounted_for():
    foci = fish.Pattern().with_larvae(8).simulate(0).assign(group="a")
    foci.loc[foci["fish"].isin(foci["fish"].unique()[:4]), "group"] = "b"
    cohort = fish.Cohort.from_table(foci, pd.DataFrame({"group": ["a"], "fish": ["clear"]}))
    notes = fish.analyse(cohort, fish.CompareSettings(n_permutations=19)).notes
    assert any("1 larva with no foci" in note for note in notes)


def test_far_foci_are_no_part_of_a_hotspot():
    crowd = np.random.default_rng(0).normal((110, 120), 5, (30, 2))
    cohort = fish.Cohort.from_groups({"a": crowd, "b": [(100, x) for x in (250, 330, 410, 490)]})
    table = fish.analyse(cohort, fish.CompareSettings(n_permutations=19)).pairs[0].hotspots.table
    assert table["size"].tolist() == [30, 0]
    assert table["share"].tolist() == pytest.approx([1, 0])
