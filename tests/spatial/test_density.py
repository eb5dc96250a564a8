import numpy as np
import pytest
from scipy.stats import multivariate_normal

from punctum.spatial import Window, kde
from punctum.spatial.density import heatmap


@pytest.mark.parametrize("bandwidth", [2.5, 20])
def test_kde_is_a_mean_of_gaussians(bandwidth):
    points = np.random.default_rng(0).uniform(90, 130, (12, 2))
    pixels = np.moveaxis(np.mgrid[:220, :240], 0, -1)
    exact = np.mean([multivariate_normal(p, bandwidth**2).pdf(pixels) for p in points], axis=0)
    assert kde(points, (220, 240), bandwidth) == pytest.approx(exact, abs=0.04 * exact.max())


@pytest.mark.parametrize("points", [[[0, 0]], [[5, 5], [5, 5]], [[1, 1], [2, 2], [39, 29]]])
def test_kde_sums_to_one_for_degenerate_points(points):
    assert kde(points, (40, 30)).sum() == pytest.approx(1)


def test_kde_of_nothing_is_refused():
    with pytest.raises(ValueError, match="at least 1 point"):
        kde(np.empty((0, 2)), (4, 4))


def test_a_heatmap_holds_every_point_and_nothing_in_a_hole():
    square = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    window = Window.from_vertices(100 + 400 * square, holes=[250 + 100 * square])
    result = heatmap(window.random_points(500, np.random.default_rng(1)), window, 30)
    assert result.density.sum() * result.step**2 == pytest.approx(500)
    assert result.density[tuple(((300 - np.array(result.origin)) / result.step).astype(int))] == 0


@pytest.mark.parametrize("shape", [(0, 5), (5,), (5, 5, 3), (5.5, 5)])
def test_a_shape_that_is_no_image_is_refused(shape):
    with pytest.raises(ValueError, match="height and a width"):
        kde([[1, 1]], shape)
