import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from punctum.base.errors import InputError
from punctum.gold import cluster, lengths
from punctum.gold.scaling import cluster_counts
from punctum.spatial import Window

on_a_grid = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), min_size=2, max_size=40)


def together(labels):
    return labels[:, None] == labels


@given(on_a_grid, st.sampled_from([0.5, 1, 2, 5]), st.booleans(), st.sampled_from([1e-3, 0.1, 1]))
def test_single_linkage_with_ties_duplicates_and_lines(points, length, collinear, scale):
    points = np.array(points, float)[:, [0, 0] if collinear else [0, 1]]
    expected = fcluster(linkage(pdist(points)), length, "distance")
    labels = cluster(points * scale + 100, length * scale).labels
    assert np.array_equal(together(labels), together(expected))


def test_tight_clusters_far_apart_keep_an_exact_tree():
    rng = np.random.default_rng(0)
    points = np.repeat(rng.random((20, 2)) * 1e5, 20, axis=0) + rng.normal(0, 1, (400, 2))
    assert cluster(points).tree.lengths == pytest.approx(linkage(points)[:, 2])


@pytest.mark.parametrize("rule", lengths.RULES)
@pytest.mark.parametrize(
    ("points", "sizes"),
    [
        ([], []),
        ([[1, 1]], [1]),
        ([[1, 1]] * 3, [3]),
        ([[0, 0], [3, 4]], [2]),
        ([[0, 0.1 * i] for i in range(9)], [9]),
    ],
)
def test_degenerate_patterns(points, sizes, rule):
    clusters = cluster(points, rule=rule)
    assert clusters.sizes.tolist() == sizes
    assert 0 < clusters.length < np.inf


def test_two_scale_finds_the_crossing_of_a_known_mixture():
    rng = np.random.default_rng(0)
    squares = np.concatenate([rng.exponential(100, 7000), rng.exponential(10_000, 3000)])
    crossing = np.sqrt(np.log((0.7 / 100) / (0.3 / 10_000)) / (1 / 100 - 1 / 10_000))
    assert lengths.two_scale(np.sort(np.sqrt(squares))) == pytest.approx(crossing, rel=0.02)


def test_the_papers_rules_on_rayleigh_edges_with_a_long_tail():
    shares = np.linspace(0.001, 0.999, 2000)
    edges = np.concatenate([10 * np.sqrt(-2 * np.log(1 - shares)), np.linspace(100, 900, 1000)])
    assert lengths.inflection(edges) == pytest.approx(20, rel=0.08)
    assert lengths.curvature(edges) == pytest.approx(10 * np.sqrt(3), rel=0.08)


@pytest.mark.parametrize("rule", lengths.RULES)
def test_lengths_scale_with_the_points_and_ignore_their_order(rule):
    rng = np.random.default_rng(1)
    points = np.repeat(rng.random((20, 2)) * 1000, 8, axis=0) + rng.normal(0, 5, (160, 2))
    scaled = cluster(rng.permutation(points) * 7, rule=rule).length
    assert scaled == pytest.approx(7 * cluster(points, rule=rule).length)


def test_planted_domains_come_back_despite_a_double_click():
    centres = np.argwhere(np.ones((4, 4))) * 500.0
    points = np.repeat(centres, 10, axis=0) + np.random.default_rng(2).uniform(-20, 20, (160, 2))
    assert cluster(np.vstack([points, points[0] + 0.05])).sizes.tolist() == [11] + [10] * 15


def test_count_curves_of_a_random_and_a_clustered_pattern():
    window, rng = Window.from_shape((2000, 3000)), np.random.default_rng(3)
    table = cluster_counts(cluster(window.random_points(1000, rng)), window)
    assert abs(table["observed"] - table["random"]).max() < 50
    points = np.repeat(window.random_points(100, rng), 10, axis=0) + rng.uniform(-9, 9, (1000, 2))
    table = cluster_counts(cluster(points), window)
    assert table["fewer_points"].iloc[0] == pytest.approx(100, rel=0.1)
    short = table[table["length"] < 6]
    assert abs(short["observed"] - short["smaller_area"]).max() < 80


@pytest.mark.parametrize(
    "options", [{"length": 0}, {"length": np.nan}, {"length": "3"}, {"rule": "x"}]
)
def test_bad_settings(options):
    with pytest.raises(InputError):
        cluster([[0, 0]], **options)
