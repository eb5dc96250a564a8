import itertools

import numpy as np
import pytest
import shapely

from punctum.base.errors import Cancelled, InputError, TooFewError
from punctum.spatial import Window, labelling_test, pairs, randomness_test, ripley, ripley_k
from punctum.spatial.placement import place_discs

SQUARE = Window.from_shape((100, 100))
COMB = Window.from_rings(
    [
        [[0, 0], [0, 60], [40, 60], [40, 40], [10, 35], [10, 25], [40, 20], [40, 0]],
        [[15, 5], [15, 12], [30, 12], [30, 5]],
        [[45, 0], [45, 60], [55, 30]],
    ]
)


def k_from_drawn_circles(points, window, radii):
    total = np.zeros(len(radii))
    for centre, other in itertools.permutations(points, 2):
        distance = np.hypot(*(centre - other))
        circle = shapely.Point(centre[::-1]).buffer(distance, quad_segs=256).exterior
        inside = circle.intersection(window.geometry).length / circle.length
        total += (distance <= radii) / max(inside, 0.01)
    return total * window.area / len(points) / (len(points) - 1)


@pytest.mark.parametrize("few_pairs", [0, pairs.FEW_PAIRS])
@pytest.mark.parametrize("window", [COMB, Window.from_shape((20, 70))], ids=["comb", "strip"])
def test_k_matches_drawn_circles_also_from_corners_and_edges(window, few_pairs, monkeypatch):
    monkeypatch.setattr(pairs, "FEW_PAIRS", few_pairs)
    edges = window.edges[:7]
    inner = window.random_points(10, np.random.default_rng(0))
    points = np.vstack([inner, edges[:, 0], 0.3 * edges[:, 0] + 0.7 * edges[:, 1]])
    radii = np.array([5.1, 12.3, 25.7, 47.9])
    expected = k_from_drawn_circles(points, window, radii)
    assert ripley_k(points, window, radii) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("n", [200, 700])
def test_k_at_one_radius_ignores_the_others_despite_ties(n):
    points = np.random.default_rng(0).integers(0, 101, (n, 2))
    radii = np.array([13, 0, 5, 1, 25, 5, np.sqrt(2), 10, 10.0001, 10.0002])
    alone = [ripley_k(points, SQUARE, [radius])[0] for radius in radii]
    assert ripley_k(points, SQUARE, radii) == pytest.approx(alone, rel=1e-11)


def test_a_pair_exactly_at_the_radius_counts_and_so_do_duplicates():
    assert ripley_k([[50, 50], [53, 54]], SQUARE, [4.999, 5]).tolist() == [0, SQUARE.area]
    assert ripley_k([[0, 0], [0, 0]], SQUARE, [0]).tolist() == [SQUARE.area]


def test_a_subset_is_judged_in_the_whole_region():
    points = SQUARE.random_points(200, np.random.default_rng(1))
    assert randomness_test(points, SQUARE, 39).verdict == "random"
    assert randomness_test(points[points[:, 1] < 40], SQUARE, 39).verdict == "clustered"


def test_the_envelope_is_left_exactly_when_p_is_small():
    rng = np.random.default_rng(2)
    tests = [randomness_test(COMB.random_points(25, rng), COMB, 19, seed) for seed in range(100)]
    for test in tests:
        left = test.table.eval("L > L_high or L < L_low").any()
        assert left == (test.p_value <= 0.05)
    assert 1 <= sum(test.p_value <= 0.05 for test in tests) <= 11


def test_random_curves_follow_their_closed_forms():
    table = randomness_test(COMB.random_points(300, np.random.default_rng(3)), COMB, 39).table
    assert table["radius"].iloc[-1] == 55 / 4
    far = table[table["radius"] > 2]
    assert far["L_random"].to_numpy() == pytest.approx(far["radius"].to_numpy(), rel=0.02)
    assert table["g_random"].to_numpy() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("given", [3, 3.6])
def test_particles_that_cannot_overlap_are_not_called_regular(given):
    points = place_discs(SQUARE, np.full(250, 3.0), np.random.default_rng(4))
    assert randomness_test(points, SQUARE, 39).verdict == "regular"
    assert randomness_test(points, SQUARE, 39, diameters=given).verdict == "random"


@pytest.mark.parametrize("offset", [0, 0.5])
def test_whole_pixel_coordinates_are_not_taken_for_a_pattern(offset):
    points = np.random.default_rng(5).integers(0, 100, (800, 2)) + offset
    assert randomness_test(points, SQUARE, 19).verdict == "random"


def test_a_sample_of_centres_estimates_the_same_k(monkeypatch):
    points = SQUARE.random_points(600, np.random.default_rng(6))
    monkeypatch.setattr(ripley, "MAX_PAIRS", 600 * 200)
    test = randomness_test(points, SQUARE, 19)
    assert test.n_centres == 200
    assert test.table["K"].iloc[-1] == pytest.approx(ripley_k(points, SQUARE, [25])[0], rel=0.03)


def test_a_seed_repeats_and_does_not_replay_data_drawn_from_it():
    points = SQUARE.random_points(50, np.random.default_rng(0))
    first, again, other = (randomness_test(points, SQUARE, 1, seed).table for seed in (0, 0, 1))
    assert first.equals(again)
    assert not first.equals(other)
    assert not first["K"].equals(first["K_random"])


def test_labels_that_pair_up_keep_apart_or_mix():
    rng = np.random.default_rng(7)
    points = 5 + 0.9 * SQUARE.random_points(120, rng)
    paired = labelling_test(points, points + rng.normal(0, 0.3, points.shape), SQUARE, 39)
    left = points[:, 1] < 50
    apart = labelling_test(points[left], points[~left], SQUARE, 39)
    mixed = labelling_test(points[:60], points[60:], SQUARE, 39)
    assert [test.verdict for test in (paired, apart, mixed)] == ["attracted", "segregated", "mixed"]
    assert paired.to_second.mean.observed < paired.to_second.mean.expected
    assert apart.to_first.mean.observed > apart.to_first.mean.expected


def test_bad_input():
    points = [[1, 1], [2, 2], [3, 5]]
    with pytest.raises(TooFewError, match="at least 3 particles, and has 2"):
        randomness_test(points[:2], SQUARE)
    with pytest.raises(InputError, match="1 of the 4 points lie outside"):
        ripley_k([*points, [200, 1]], SQUARE, [1])
    with pytest.raises(InputError, match="Radii"):
        ripley_k(points, SQUARE, [-1])
    with pytest.raises(InputError, match="simulations"):
        randomness_test(points, SQUARE, 0)
    with pytest.raises(InputError, match="too narrow"):
        randomness_test(points, SQUARE, diameters=30)


def test_cancelling():
    def cancel(fraction, text):
        if fraction > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        randomness_test([[1, 1], [2, 2], [3, 5]], SQUARE, progress=cancel)
