import numpy as np
import pytest
from scipy.integrate import solve_ivp

from punctum.base.errors import InputError
from punctum.gold.domains import ClusterSizes, fit_domains
from punctum.gold.signalling import (
    SignallingSettings,
    dose_response,
    encounter_gain,
    signalling_dimers,
)

RATES = ["binding", "pairing", "unbinding", "parting", "bridging", "closing", "contact"]


def integrated(vegf, gain, settings):
    a, b, c, d, s, p, q = (getattr(settings, f"{name}_rate") for name in RATES)
    e = gain * 1000 / settings.membrane_area_um2

    def change(_, species):
        r, vr, rr, vrr, rvr, closed = species
        f1, f2 = e * b / 2 * r**2 - d * rr, e * b * vr * r - d * vrr
        f3, f4 = a * vegf * r - c * vr, 2 * a * vegf * rr - c * vrr
        f5 = e * s * vr * r - 2 * c * rvr
        f6, f7 = p * vrr - 2 * c * closed, q * rvr - d * closed
        return [-2 * f1 - f2 - f3 - f5, f3 - f2 - f5, f1 - f4, f2 + f4 - f6, f5 - f7, f6 + f7]

    start = [settings.receptors, 0, 0, 0, 0, 0]
    return solve_ivp(change, (0, 1e6), start, "LSODA", rtol=1e-9, atol=1e-9).y[4:, -1].sum()


@pytest.mark.parametrize(
    ("receptors", "vegf", "expected"),
    [
        (700, 0.1, [52.6, 79.9, 174.1]),
        (4900, 0.01, [159.4, 209.4, 335.2]),
        (4900, 0.1, [874.5, 1051.7, 1432.9]),
        (4900, 1, [1734.5, 1889.9, 2177.0]),
    ],
)
def test_reference_values(receptors, vegf, expected):
    gains = [encounter_gain(alpha, 0.02) for alpha in (1, 10, 300)]
    found = signalling_dimers(vegf, gains, SignallingSettings(receptors=receptors))
    assert found == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_any_constants_agree_with_an_integration_of_the_fluxes(seed):
    rng = np.random.default_rng(seed)
    edited = {k: v * 10 ** rng.uniform(-1, 1) for k, v in SignallingSettings().to_dict().items()}
    settings, gain = SignallingSettings(**edited), 10 ** rng.uniform(0, 3)
    expected = integrated(settings.vegf_nm, gain, settings)
    assert signalling_dimers(settings.vegf_nm, gain, settings) == pytest.approx(expected, rel=1e-6)


def test_the_gain_has_its_closed_form_and_limits():
    assert encounter_gain(10, 0.02) == pytest.approx((0.02 * 100 + 0.98) / (0.2 + 0.98) ** 2)
    assert encounter_gain(1, 0.3) == pytest.approx(1)
    assert encounter_gain(np.inf, 0.02) == pytest.approx(50)


def test_a_fits_gain_is_that_of_its_alpha():
    found = fit_domains(ClusterSizes([1] * 30 + [3, 4, 5] * 8, 1, [1e-3]), 1).parameters
    expected = encounter_gain(found["alpha"], found["n_d"] * 1e-3)
    assert found["encounter_gain"] == pytest.approx(expected)


def test_the_interval_encloses_the_curve_and_no_cell_has_more_pairs_than_receptors():
    curve = dose_response(30, (10, 90))
    columns = curve[["without_domains", "low", "with_domains", "high"]].to_numpy()
    assert (np.diff(columns, axis=1) > 0).all()
    assert columns.min() > 0 and columns.max() < 4900 / 2
    assert signalling_dimers(0, 30) == 0


def test_bad_input_is_named():
    with pytest.raises(InputError, match="VEGF"):
        signalling_dimers(-1)
    with pytest.raises(InputError, match="gain"):
        signalling_dimers(1, np.nan)
    with pytest.raises(InputError, match="Alpha"):
        encounter_gain(10, 2)
