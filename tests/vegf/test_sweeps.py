import numpy as np
import pytest

from punctum import vegf

SMALL = vegf.Scenario(tumour_cm3=0.62)


def test_sweep_of_a_level():
    table = vegf.sweep(SMALL, "tumour_ec.vegfr1", [1100, 69_500])
    assert table["tumour_before_pM"].iloc[1] == pytest.approx(21.0977, rel=1e-5)
    assert table["tumour_fold"].iloc[1] == pytest.approx(33.16958 / 21.0977, rel=1e-4)


def test_a_level_of_cells_is_swept_by_scaling_them():
    scenario = SMALL.changed(tumour_ec=vegf.Receptors([100, 300], 700))
    changed = vegf.with_value(scenario, "tumour_ec.vegfr1", 2000)
    assert changed.tumour_ec == vegf.Receptors([1000, 3000], 700)


def test_break_even_is_where_the_fold_is_one():
    level = vegf.break_even(SMALL)
    assert level == pytest.approx(29_410, rel=1e-3)
    at_level = vegf.simulate(vegf.with_value(SMALL, "tumour_ec.vegfr1", level))
    assert at_level.fold("tumour")[-1] == pytest.approx(1, abs=1e-3)
    assert vegf.break_even(SMALL, "normal_ec.vegfr1") is None
    with pytest.raises(ValueError, match="tumour"):
        vegf.break_even(vegf.Scenario(tumour_cm3=0))


def test_sensitivity_against_the_closed_form_of_a_linear_body():
    unbound = vegf.Parameters(r1_on=0, r2_on=0, n1_on=0, normal_v121_share=1)
    table = vegf.sensitivity(vegf.Scenario(tumour_cm3=0, parameters=unbound)).set_index("name")
    effects = table["blood_before"]
    assert effects["normal_secretion"] == pytest.approx(1, abs=1e-6)
    assert effects["myocyte_area"] == pytest.approx(-1, abs=1e-6)
    assert effects[["dose_mg_kg", "normal_matrix"]].abs().max() < 1e-6
    assert np.all(np.diff(table["blood_fold"].abs()) <= 0) and "r1_on" not in table.index
