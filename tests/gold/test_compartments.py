import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binomtest, chisquare, ttest_1samp

from punctum.base.errors import InputError
from punctum.gold import cluster, footprints
from punctum.gold.compartments import Outline, compartment_of, divide
from punctum.gold.labelling import labelling_index, subtract_background
from punctum.spatial.window import Window


def box(top, left, bottom, right):
    return Window.from_vertices([(top, left), (top, right), (bottom, right), (bottom, left)])


def areas(divided):
    return [window.area if window else 0 for window in divided.owned]


SPINE, SYNAPSE = Outline("spine", box(0, 0, 100, 200)), Outline("synapse 1", box(40, 40, 60, 80))


def test_the_innermost_outline_owns_its_particles_and_area():
    points = [(50, 50), (40, 50), (10, 150), (20, 20), (150, 10)]
    table = divide([SPINE, SYNAPSE]).counts(points, ["a", "a", "a", "b", "a"], ["a", "b"])
    assert table.to_numpy().tolist() == [
        ["spine", "spine", "a", 1, 19200, 1 / 19200],
        ["spine", "spine", "b", 1, 19200, 1 / 19200],
        ["synapse 1", "synapse", "a", 2, 800, 2 / 800],
        ["synapse 1", "synapse", "b", 0, 800, 0],
    ]


def test_a_rim_reaches_into_the_surrounding_outline_but_not_a_neighbour():
    rimmed = Outline("synapse", SYNAPSE.window, rim=5)
    grown = 800 + 120 * 5 + np.pi * 25
    assert areas(divide([SPINE, rimmed])) == pytest.approx([20000 - grown, grown], rel=1e-4)
    beside = Outline("axon", box(0, 80, 100, 300))
    cut = grown - 20 * 5 - np.pi * 25 / 2
    assert areas(divide([beside, rimmed])) == pytest.approx([22000, cut], rel=1e-4)


def test_holes_and_the_frame_belong_to_no_outline():
    divided = divide([SPINE, SYNAPSE], box(0, 0, 100, 150), [box(30, 30, 50, 50)])
    assert areas(divided) == pytest.approx([15000 - 800 - 300, 700])
    assert divided.owners([(45, 45), (50, 170), (55, 55)]).tolist() == [-1, -1, 1]


def test_an_outline_drawn_twice_counts_once():
    table = divide([SYNAPSE, SYNAPSE]).counts([(50, 50)], ["a"], ["a"])
    assert table["particles"].tolist() == [1, 0]
    assert table["density"].isna().tolist() == [False, True]


def test_no_outlines_or_no_points_give_empty_tables():
    assert divide([]).counts([(1, 1)], ["a"], ["a"]).empty
    assert divide([]).places([(1, 1)]).isna().all(axis=None)
    assert divide([SPINE]).counts(np.empty((0, 2)), [], ["a"])["particles"].tolist() == [0]


def test_distances_go_by_the_outline_as_drawn():
    divided = divide([SPINE, Outline("synapse 1", SYNAPSE.window, rim=5)])
    places = divided.places([(47, 64), (37, 60), (50, 190), (300, 0)])
    assert places["compartment"].tolist()[:3] == ["synapse", "synapse", "spine"]
    assert places["edge_distance"].tolist() == pytest.approx([7, -3, 10, np.nan], nan_ok=True)
    assert places["centre_distance"].tolist() == pytest.approx([5, 13, 90, np.nan], nan_ok=True)


@pytest.mark.parametrize("seed", range(5))
def test_random_outlines_share_out_area_and_points_without_overlap(seed):
    rng = np.random.default_rng(seed)
    outlines = [
        Outline(f"part {index}", Window.from_vertices(rng.uniform(0, 100, (5, 2))), rim)
        for index, rim in enumerate([0, 0, 3, 8, 0])
    ]
    frame = box(0, 0, 100, 100)
    divided = divide(outlines, frame)
    assert sum(areas(divided)) == pytest.approx(divided.window("part").area)
    owners = divided.owners(frame.random_points(10000, rng))
    assert np.bincount(owners + 1, minlength=6)[1:] == pytest.approx(areas(divided), abs=200)


def test_names():
    names = ["synapse 2", "synapse_10", " synapse3 ", "synapse", "7"]
    assert list(map(compartment_of, names)) == [*["synapse"] * 4, "7"]
    with pytest.raises(InputError, match="needs a name"):
        Outline(" ", SPINE.window)


def counts_table(rows):
    columns = ["group", "animal", "image", "compartment", "particles", "area"]
    return pd.DataFrame(rows, columns=columns).assign(label="a")


def test_background_is_the_images_or_else_its_animals():
    table = subtract_background(
        counts_table(
            [
                ("WT", "m1", "1", "synapse", 20, 2.0),
                ("WT", "m1", "1", "background", 2, 1.0),
                ("WT", "m1", "1", "Background", 2, 3.0),
                ("WT", "m1", "2", "background", 8, 2.0),
                ("WT", "m1", "3", "synapse", 1, 1.0),
                ("KO", "m1", "4", "synapse", 5, 1.0),
                ("KO", "", "5", "background", 5, 1.0),
                ("KO", "", "6", "synapse", 5, 1.0),
            ]
        )
    ).query("compartment == 'synapse'")
    assert table["net_density"].tolist() == pytest.approx([9, -1, np.nan, np.nan], nan_ok=True)
    assert table["background_from"].tolist() == ["image", "animal", "", ""]


def test_the_labelling_index_agrees_with_the_chi_squared_and_binomial_tests():
    rows = [("", "", "1", *row) for row in [("a", 32, 1.0), ("b", 58, 3.0), ("c", 110, 6.0)]]
    found, peer = labelling_index(counts_table(rows)), chisquare([32, 58, 110], [20, 60, 120])
    assert found["labelling_index"].tolist() == pytest.approx([1.6, 58 / 60, 110 / 120])
    assert found["chi_squared"].sum() == pytest.approx(peer.statistic)
    assert found["p_value"][0] == pytest.approx(peer.pvalue, abs=0.005)
    assert found["preferred"].tolist() == [True, False, False]
    few = labelling_index(counts_table([("", "", "1", "a", 2, 1.0), ("", "", "1", "b", 1, 9.0)]))
    assert few["p_value"][0] == pytest.approx(binomtest(2, 3, 0.1).pvalue, abs=0.006)


def test_a_brightly_labelled_image_is_not_taken_for_a_preference():
    rows = [("1", "a", 90, 9.0), ("1", "b", 10, 1.0), ("2", "a", 1, 1.0), ("2", "b", 9, 9.0)]
    found = labelling_index(counts_table([("", "", *row) for row in rows]))
    assert found["labelling_index"].tolist() == pytest.approx([1, 1])


def test_the_neighbour_rule_is_the_mean_distance_plus_two_deviations():
    points = np.random.default_rng(0).uniform(0, 100, (50, 2))
    nearest = np.sort(cdist(points, points))[:, 1]
    found = cluster(np.vstack([points, points[:3]]), rule="neighbours")
    assert found.length == pytest.approx(nearest.mean() + 2 * nearest.std(ddof=1))


def test_clusters_under_the_least_size_become_singletons():
    points = np.array([(0, 0), (50, 0), (0, 1), (50, 1), (50, 2), (90, 0)], float)
    clusters = cluster(points, 2).at_least(3)
    assert clusters.labels.tolist() == [0, 1, 2, 1, 1, 3]
    assert footprints(points, clusters)["area"][[0, 2, 3]].tolist() == pytest.approx([np.pi] * 3)


def test_clusters_that_fall_at_random_seldom_prefer_a_compartment():
    rng = np.random.default_rng(0)
    inside = rng.binomial(10, 0.3, (100, 6))
    rows = [
        (image, compartment, label, 8 * clusters, area)
        for (label, image), count in np.ndenumerate(inside)
        for compartment, clusters, area in (("a", count, 3.0), ("b", 10 - count, 7.0))
    ]
    table = pd.DataFrame(rows, columns=["image", "compartment", "label", "particles", "area"])
    index = labelling_index(table)
    assert (index["p_value"] <= 0.05).mean() > 0.3 and index["preferred"].sum() <= 10
    peer = ttest_1samp(inside[0] / 10, 0.3)
    assert index["p_across_images"][0] == pytest.approx(peer.pvalue)
