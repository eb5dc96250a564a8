import numpy as np
import pytest

from punctum.gold.clusters import cluster
from punctum.gold.domains import PAPER_GROUPS, bootstrap_domains, measure_image, simulate_points
from punctum.gold.domains.stability import length_range
from punctum.spatial import Window


@pytest.mark.parametrize("rule", ["two-scale", "inflection", "curvature", "neighbours"])
def test_the_range_holds_the_length_without_any_one_particle(rule):
    points = np.random.default_rng(0).uniform(0, 1000, (20, 2))
    found = length_range(points, cluster(points, rule=rule))
    lengths = [cluster(np.delete(points, one, axis=0), rule=rule).length for one in range(20)]
    assert found.low <= min(lengths) and max(lengths) <= found.high


def test_a_length_that_hangs_on_one_particle_is_unstable_with_it_and_without_it():
    points = np.random.default_rng(0).uniform(0, 1000, (50, 2))
    fewer = [np.delete(points, one, axis=0) for one in range(50)]
    tipped = max(fewer, key=lambda each: cluster(each).length)
    assert cluster(tipped).length > 2 * cluster(points).length
    for each in (points, tipped):
        assert not length_range(each, cluster(each)).is_stable
        assert length_range(each, cluster(each, 100)).is_stable


@pytest.mark.parametrize("model", PAPER_GROUPS)
def test_clear_clusters_have_a_stable_length(model):
    points = simulate_points(model, 100, (1830, 1830), 12)
    assert length_range(points, cluster(points)).is_stable


def test_one_long_sparse_domain_is_never_firmly_two_types():
    """Discs as wide as this domain fall apart, so they cannot be sized to match it."""
    for seed in (0, 5):
        rng = np.random.default_rng(seed)
        band, free = rng.uniform((450, 50), (550, 950), (45, 2)), rng.uniform(0, 1000, (12, 2))
        points = np.vstack([band, free])
        image = measure_image(points, Window.from_shape((1000, 1000)), cluster(points, 90), 39)
        analysis = bootstrap_domains([image], 39)
        assert not analysis.discs_settled
        assert analysis.n_types == 1 or "provisional" in analysis.verdict
