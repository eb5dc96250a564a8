import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import betainc
from scipy.stats import binom

from punctum.gold import cluster
from punctum.gold.domains import PAPER_GROUPS, DomainModel, simulate_points, simulate_sizes
from punctum.gold.domains.model import count_by_range
from punctum.gold.domains.placement import simulate_counts
from punctum.gold.domains.search import Space

TOPS = np.array([1, 2, 5, 10, 20])


def test_counts_are_particles_and_not_clusters():
    sizes = np.array([1, 1, 2, 3, 5, 6, 10, 11, 20, 21, 100])
    assert count_by_range(sizes).tolist() == [2, 2, 8, 16, 31, 121]


def test_whole_numbers_give_the_binomial():
    by_size = 60 * binom.pmf(np.arange(200), 59, 1 / 4) + 120 * binom.pmf(np.arange(200), 119, 0.02)
    by_size[0] += 20
    expected = np.add.reduceat(by_size, [0, *TOPS])
    assert DomainModel((0.3, 0.6), (4, 50)).expected(200) == pytest.approx(expected)


@given(st.floats(0, 1), st.floats(1.001, 1e5), st.integers(10, 100_000))
def test_any_number_gives_the_incomplete_beta_function(share, n_domains, total):
    held = share * total
    below = [betainc(held - t, t, 1 - 1 / n_domains) if held > t else 1 for t in TOPS]
    expected = np.diff(held * np.array(below) + total - held, prepend=0, append=total)
    assert DomainModel((share,), (n_domains,)).expected(total) == pytest.approx(expected, abs=1e-4)


def test_a_larger_image_has_more_domains():
    doubled = DomainModel((0.8,), (20,)).expected(300, relative_area=2)
    assert doubled == pytest.approx(DomainModel((0.8,), (40,)).expected(300))


@pytest.mark.parametrize("place", [[0.8, -1.5], [0.3, 0.8, -2.5, -0.5]])
def test_derivatives_agree_with_differences(place):
    space = Space(len(place) // 2, np.array([300.0, 170.0]), np.array([1.2, 0.7]))
    steps = 1e-6 * np.eye(len(place))
    slopes = (space.expected(place + steps) - space.expected(place - steps)) / 2e-6
    assert space.linearised(np.array([place]))[0, :-1] == pytest.approx(slopes, abs=1e-3)


def test_the_papers_groups_give_its_success_probabilities():
    table_1 = [[5.15, 1.8], [1.8, 0.44], [52.55, 4.49], [14.13, 1.91], [25.8, 1.73], [5.04, 1.25]]
    found = 100 * np.array([model.p_succ for model in PAPER_GROUPS])
    assert found == pytest.approx(np.array(table_1), rel=0.015)  # The table is rounded.


def test_simulation_leaves_one_smaller_domain_for_a_fractional_number():
    chances = [0.2, 0.2, 0.1, *[0.02] * 20]
    sizes = np.arange(101)
    by_size = sum(sizes * binom.pmf(sizes, 100, chance) for chance in chances)[1:]
    by_size[0] += 10
    shares, n_domains = np.repeat(DomainModel((0.5, 0.4), (2.5, 20)).arrays(), 8000, axis=2)
    rng = np.random.default_rng(0)
    counts = simulate_counts(shares, n_domains, np.array([100.0]), np.ones(1), rng)[:, 0]
    assert (counts.sum(axis=1) == 100).all()
    assert counts.mean(axis=0) == pytest.approx(np.add.reduceat(by_size, [0, *TOPS]), abs=0.6)


def test_simulated_points_cluster_into_the_simulated_sizes():
    points = simulate_points(PAPER_GROUPS[3], 300, (2000, 2650), spacing=16, seed=4)
    assert ((points > 0) & (points < (2000, 2650))).all()
    planted = simulate_sizes(PAPER_GROUPS[3], 300, seed=4)
    assert sorted(cluster(points, length=32).sizes) == sorted(planted)


@pytest.mark.parametrize(
    ("shares", "n_domains"), [((0.7, 0.7), (2, 3)), ((0.5,), (0,)), ((0.5,), (2, 3)), ((), ())]
)
def test_impossible_models_are_refused(shares, n_domains):
    with pytest.raises(ValueError):
        DomainModel(shares, n_domains)


def test_less_than_one_domain_holds_no_more_than_its_types_share():
    assert DomainModel((0.8,), (0.5,)).p_succ == (0.8,)
    assert DomainModel((0.3, 0.6), (0.2, 4)).p_succ == (0.3, 0.15)
