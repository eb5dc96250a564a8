import numpy as np
import pytest
from scipy.spatial.distance import pdist

from punctum import spatial
from punctum.base.errors import InputError, TooFewError
from punctum.spatial.placement import place_discs

SQUARE = spatial.Window.from_shape((1000, 1000))


def test_neighbour_distances():
    points = [[0, 0], [0, 0], [3, 4], [3, 16]]
    assert spatial.nearest_neighbour_distances(points).tolist() == [0, 0, 5, 12]
    assert spatial.nearest_neighbour_distances(points, 2)[:3].tolist() == [5, 5, 5]
    with pytest.raises(TooFewError, match="at least 5"):
        spatial.nearest_neighbour_distances(points, 4)
    with pytest.raises(InputError, match="k must"):
        spatial.nearest_neighbour_distances(points, 0)


def test_points_confined_to_a_tenth_of_the_window():
    points = np.random.default_rng(0).random((1000, 2)) * [250, 400]
    tests = spatial.neighbour_tests(points, SQUARE, 19)
    assert tests.best_area_shares == pytest.approx((0.1, 0.1), rel=0.15)
    assert tests.clark_evans.observed == pytest.approx(np.sqrt(0.1), rel=0.06)
    assert tests.hopkins.observed > 0.99
    assert tests.first.mean.p_value == tests.hopkins.p_value == 0.05
    assert tests.hopkins.expected == pytest.approx(0.5, abs=0.02)
    donnelly = 0.5 * np.sqrt(1000) + (0.0514 + 0.0412 / np.sqrt(1000)) * 4
    assert tests.first.mean.expected == pytest.approx(donnelly, rel=0.015)


def test_hopkins_of_a_square_grid_is_a_seventh():
    grid = np.argwhere(np.ones((20, 20))) * 50 + 25
    assert spatial.hopkins(grid, SQUARE).value == pytest.approx(1 / 7, rel=0.05)


def test_distance_to_the_nearest_line_or_its_end():
    lines = [[[0, 0], [0, 10], [10, 10]], [[50, 50], [50, 50]]]
    assert spatial.line_distances([[2, 5], [13, 14], [50, 51]], lines).tolist() == [2, 5, 1]
    with pytest.raises(InputError, match="two vertices"):
        spatial.line_distances([[2, 5]], [[[0, 0]]])


def test_particles_along_a_line():
    points = np.random.default_rng(0).random((100, 2)) * [1000, 20] + [0, 490]
    mean = spatial.line_test(points, [[[0, 500], [1000, 500]]], SQUARE).mean
    assert mean.observed == pytest.approx(5, rel=0.2)
    assert mean.expected == pytest.approx(250, rel=0.02)
    assert mean.p_value == 0.005


def test_discs_of_two_sizes_never_overlap_even_when_crowded():
    diameters = np.resize([20.0, 40.0], 500)  # 39% cover
    points = place_discs(SQUARE, diameters, np.random.default_rng(0))
    first, second = np.triu_indices(500, 1)
    gaps = pdist(points) - (diameters[first] + diameters[second]) / 2
    assert 0 <= gaps.min() < 0.5
    with pytest.raises(InputError, match="too crowded"):
        place_discs(SQUARE, np.full(30, 300.0), np.random.default_rng(0))


def test_hopkins_refuses_points_outside_the_window():
    points = SQUARE.random_points(20, np.random.default_rng(0)) + 2 * max(SQUARE.sides)
    with pytest.raises(ValueError, match="20 of the 20 points lie outside"):
        spatial.hopkins(points, SQUARE)
