import numpy as np
import pytest
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from punctum.stats.mixtures import choose_gaussians, fit_gaussians


def planted(seed, weights, means, sigmas, n=5000):
    rng = np.random.default_rng(seed)
    which = rng.choice(len(weights), n, p=weights)
    return rng.normal(np.take(means, which), np.take(sigmas, which))


def exact_log_likelihood(fit, x):
    return np.log(norm.pdf(x[:, None], fit.means, fit.sigmas) @ fit.weights).sum()


def test_one_component_is_the_mean_and_deviation():
    x = np.random.default_rng(0).gamma(3, 20, 700) + 1e6
    fit = fit_gaussians(x, 1, min_sigma=0.1)
    assert fit.means[0] == pytest.approx(x.mean())
    assert fit.sigmas[0] == pytest.approx(x.std())
    assert fit.bic == pytest.approx(-2 * exact_log_likelihood(fit, x) + 2 * np.log(700))


def test_planted_components_are_found_and_counted():
    x = planted(1, [0.2, 0.5, 0.3], [50, 200, 350], [10, 30, 20])
    fit = choose_gaussians(x, 5, min_sigma=1)
    assert fit.weights == pytest.approx([0.2, 0.5, 0.3], abs=0.02)
    assert fit.means == pytest.approx([50, 200, 350], abs=2)
    assert fit.sigmas == pytest.approx([10, 30, 20], rel=0.06)
    assert fit.assign([40, 210, 1e6, 360]).tolist() == [0, 1, 1, 2]
    assert fit.log_likelihood == pytest.approx(exact_log_likelihood(fit, x), abs=0.1)


@pytest.mark.parametrize("seed", range(8))
def test_likelihood_is_no_worse_than_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    x = planted(seed, rng.dirichlet([2, 2, 2]), rng.uniform(0, 5, 3), rng.uniform(0.2, 1, 3))
    peer = GaussianMixture(3, random_state=0).fit(x[:, None]).score(x[:, None])
    assert exact_log_likelihood(fit_gaussians(x, 3, min_sigma=0.05), x) / len(x) > peer - 1e-6


def test_no_component_collapses_onto_ties():
    x = np.concatenate([np.zeros(300), planted(2, [1], [5], [1], 700)])
    fit = fit_gaussians(x, 2, min_sigma=0.25)
    assert fit.sigmas[0] == pytest.approx(0.25)
    assert fit.weights == pytest.approx([0.3, 0.7], abs=1e-3)


def test_a_constant_has_one_component():
    assert choose_gaussians([4, 4, 4], 3, min_sigma=1).means.tolist() == [4]


@pytest.mark.parametrize(("values", "count"), [([], 1), ([1, np.nan], 1), ([1, 1], 2), ([1], 0)])
def test_bad_input_is_refused(values, count):
    with pytest.raises(ValueError, match=r"mixture|too few"):
        fit_gaussians(values, count, min_sigma=1)
