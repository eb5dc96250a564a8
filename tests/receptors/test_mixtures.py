import numpy as np
import pytest
from scipy import stats
from sklearn.mixture import GaussianMixture

from punctum import io, receptors


def test_planted_subpopulations_come_heaviest_first():
    rng = np.random.default_rng(0)
    planted = [(300, 2000), (2500, 6000), (30_000, 1000)]
    values = np.concatenate([rng.lognormal(np.log(mean), 0.4, n) for mean, n in planted])
    mixture = receptors.fit_mixture([*values, 0, -3, np.nan])
    assert mixture.weights == pytest.approx([6 / 9, 2 / 9, 1 / 9], abs=0.005)
    assert mixture.geometric_means == pytest.approx([2500, 300, 30_000], rel=0.03)
    assert mixture.value == pytest.approx((6 * 2500 + 2 * 300 + 30_000) / 9, rel=0.03)
    assert (mixture.n_supported, mixture.n_peaks) == (3, 3)
    assert mixture.table["component"].tolist() == ["Density 1", "Density 2", "Density 3", "Mixture"]
    x = np.geomspace(10, 1e6, 4000)
    assert np.trapezoid(mixture.densities(x), x) == pytest.approx(mixture.weights, abs=1e-3)


def test_one_lognormal_supports_one_component_and_skew_is_not_a_peak():
    rng = np.random.default_rng(1)
    values = rng.lognormal(7, 0.8, 10_000)
    assert receptors.fit_mixture(values).n_supported == 1
    assert receptors.fit_mixture(values, None).geometric_means == pytest.approx(
        [stats.gmean(values)]
    )
    skewed = receptors.fit_mixture(rng.gamma(2, 500, 30_000), None)
    assert len(skewed.weights) == skewed.n_peaks == 1


def test_a_shoulder_is_a_component_though_it_has_no_peak():
    rng = np.random.default_rng(0)
    values = np.append(rng.lognormal(7, 0.4, 17_000), rng.lognormal(8.1, 0.4, 3000))
    mixture = receptors.fit_mixture(values, None)
    assert (mixture.n_peaks, mixture.weights) == (1, pytest.approx([0.85, 0.15], abs=0.01))


@pytest.mark.parametrize("file", ["sample006.fcs", "sample010.fcs", "min/sample004.fcs"])
def test_a_real_tube_with_one_peak_supports_one_component(data_dir, file):
    assert (
        receptors.fit_mixture(io.read_values(data_dir / "flowcal" / file, "FL1")).n_supported == 1
    )


def test_gaussian_components_are_fitted_to_the_counts():
    rng = np.random.default_rng(2)
    dim, bright = rng.normal(1000, 200, 3000), rng.normal(5000, 600, 7000)
    mixture = receptors.fit_mixture(np.append(dim, bright), 2, "gaussian")
    assert mixture.means == pytest.approx([bright.mean(), dim.mean()], rel=1e-3)
    assert mixture.sigmas == pytest.approx([bright.std(), dim.std()], rel=1e-2)
    assert mixture.geometric_means == pytest.approx([stats.gmean(bright), stats.gmean(dim)], 1e-3)


@pytest.mark.parametrize(
    ("file", "channel"),
    [("facscalibur.fcs", "FL3-H"), ("lsrii.fcs", "PE-A"), ("attune.fcs", "BL1-A")],
)
def test_real_channels_fit_no_worse_than_scikit_learn(data_dir, file, channel):
    values = io.read_values(data_dir / "flow" / file, channel)
    logs = np.log(values[values > 0])[:, None]
    ours = receptors.fit_mixture(values)
    score = np.log(stats.norm.pdf(logs, ours.means, ours.sigmas) @ ours.weights).mean()
    assert score >= GaussianMixture(3, random_state=0).fit(logs).score(logs)


@pytest.mark.parametrize("options", [{"n_components": 0}, {"n_components": 2.5}, {"shape": "beta"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=r"omponent"):
        receptors.fit_mixture(np.arange(1, 500), **options)
