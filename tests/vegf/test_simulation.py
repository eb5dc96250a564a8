from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from punctum import vegf
from punctum.base.errors import Cancelled
from punctum.vegf import simulation, solver
from punctum.vegf.constants import SECONDS_PER_DAY, constants, count_classes, infusions
from punctum.vegf.linear import equations, factorise
from punctum.vegf.network import network_of

TWO_CLASSES = vegf.Receptors([500, 6000], [3000, 500], weights=[0.75, 0.25])


def free(result):
    return np.array([result.free_vegf(name) for name in result.compartments])


def system_of(scenario, copies=1):
    classes = vegf.simulate(scenario).classes
    network = network_of(tuple(count_classes(classes).items()))
    return network.bind([constants(scenario, classes)] * copies)


def every_amount(scenario, copies):
    """Return the system, the days and each species' amount on each."""
    system, days = system_of(scenario, copies), np.linspace(0, scenario.days, 85)
    identity = sparse.eye_array(system.network.n_species, format="csr")
    course = solver.time_course(system, infusions(scenario), days * SECONDS_PER_DAY, identity)
    return system, days, course[:, :, 0]


def holding(system, part, place=None):
    species = system.network.species
    return np.array([part in s.molecule.split("_") and place in (None, s.place) for s in species])


def test_reference_scenarios(data_dir):
    reference = pd.read_csv(data_dir / "vegf" / "reference.csv").fillna(0)
    faces = {"normal": "normal_ec_abluminal", "blood": "normal_ec_luminal"}
    for _, rows in reference.groupby("scenario"):
        first = rows.iloc[0]
        scenario = vegf.Scenario(
            tumour_cm3=first.tumour_cm3,
            normal_ec=vegf.Receptors(first.ec_R1, first.ec_R2),
            tumour_ec=vegf.Receptors(first.tec_R1, first.tec_R2),
            tumour_cells=vegf.Receptors(first.tumour_cell_R1, first.tumour_cell_R2),
        )
        result = vegf.simulate(scenario)
        table = result.table.merge(result.species).merge(result.occupancy).set_index("day")
        for _, row in rows.iterrows():
            place = row.compartment
            kinds = ("pM", "V121_pM", "V165_pM", "antibody_pM", "antibody_bound_VEGF_pM")
            columns = [f"{place}_{kind}" for kind in kinds]
            columns.append(f"{faces.get(place, 'tumour_ec_abluminal')}_vegfr2_bound_per_face")
            expected = row["free_VEGF_pM":].to_numpy(float)
            np.testing.assert_allclose(table.loc[row.day, columns], expected, rtol=1e-4)


def test_control():
    table = vegf.simulate(vegf.Scenario()).table
    assert list(table) == ["day", "normal_pM", "blood_pM", "tumour_pM"]
    assert set(range(22)) <= set(table["day"]) and table["day"].is_monotonic_increasing
    np.testing.assert_allclose(table.iloc[0], [0, 136.2067, 4.499395, 95.32619], rtol=1e-6)
    np.testing.assert_allclose(table.iloc[-1], [21, 55.33609, 40.83049, 41.89251], rtol=1e-4)


def test_healthy_body_has_no_tumour():
    result = vegf.simulate(vegf.Scenario(tumour_cm3=0))
    assert result.table["tumour_pM"].isna().all()
    assert result.table["blood_pM"].iloc[0] == pytest.approx(4.483803, rel=1e-6)


@pytest.mark.parametrize("copies", [1, 2], ids=["alone", "in a batch"])
def test_receptors_matrix_and_drug_are_conserved(copies):
    parameters = vegf.Parameters(antibody_clearance=0)
    scenario = vegf.Scenario(n_doses=3, interval_days=6.1, parameters=parameters)
    system, days, amounts = every_amount(scenario, copies)
    for part, place, total in [
        ("R1", "normal_ec_luminal", 550),
        ("R2", "tumour_ec_abluminal", 350),
        ("N2", "tumour_cells", 39_500),
        ("N1", "myocytes", 35_000),
        ("G", "normal", 8.274e5),
    ]:
        rows = holding(system, part, place)
        np.testing.assert_allclose((amounts / system.sizes[:, :1])[rows].sum(0), total, rtol=1e-7)
    fmol_per_dose = 0.7 / 150_000 * 1e15
    given = np.clip((days[:, None] - [0, 6.1, 12.2]) * 1440 / 90, 0, 1).sum(1)
    np.testing.assert_allclose(amounts[holding(system, "A")].sum(0), given * fmol_per_dose, 1e-7)


def test_vegf_changes_only_by_secretion_and_loss():
    system, _, amounts = every_amount(vegf.Scenario(), 1)
    cells = np.array([61_321 * 664 / 1.85e-5, 33.5 * 1534 / 9.97e-6])
    secreted = cells @ [0.815, 0.56] * 1e15 / 6.02214076e23
    loss_rates = []
    for molecule, place in system.network.species:
        if place not in ("normal", "blood", "tumour"):
            loss_rates.append(2.8e-4)
        elif molecule in ("V121", "V165"):
            loss_rates.append(1.08e-3 if place == "blood" else 1.93e-4)
        else:
            loss_rates.append(3.82e-7 * (place == "blood"))
    vegf_rows = holding(system, "V121") | holding(system, "V165")
    for state in amounts.T[::7]:
        gain = system.change(state[:, None])[vegf_rows].sum()
        assert gain == pytest.approx(secreted - (state * loss_rates)[vegf_rows].sum(), abs=1e-6)


@settings(max_examples=15)
@given(
    levels=st.lists(st.just(0.0) | st.floats(1, 1e6), min_size=6, max_size=6),
    dose=st.floats(0, 1000),
    size=st.floats(1e-3, 1e3),
)
def test_nothing_goes_negative_even_before_rounding(levels, dose, size):
    cells = [vegf.Receptors(*levels[i : i + 2]) for i in (0, 2, 4)]
    scenario = vegf.Scenario(
        size, dose, normal_ec=cells[0], tumour_ec=cells[1], tumour_cells=cells[2]
    )
    system = system_of(scenario)
    state = solver.steady_state(system)
    assert (state >= 0).all() and (free(vegf.simulate(scenario)) > 0).all()
    # A species that has run out can only be made, so the exact solution cannot cross zero.
    for row in range(len(state)):
        emptied = state.copy()
        emptied[row] = 0
        assert system.change(emptied)[row] >= 0


def test_jacobian_and_arrowhead_against_finite_differences():
    scenario = vegf.Scenario(normal_ec=TWO_CLASSES)
    one, two = system_of(scenario), system_of(scenario, 2)
    rng = np.random.default_rng(0)
    state = one.sizes[:, 0] * rng.uniform(1, 100, len(one.sizes))
    change, jacobian = equations(one)
    columns = [(change(0, state + d) - change(0, state - d)) / 2 for d in np.diag(state)]
    expected = np.array(columns).T / state
    np.testing.assert_allclose(jacobian(0, state) * state, expected * state, atol=1e-8)
    b = state * rng.normal(size=len(state))
    found = factorise(two, np.c_[state, state], 1e-3)(np.c_[b, 2 * b])
    solution = np.linalg.solve(1e-3 * np.eye(len(b)) - jacobian(0, state), b)
    np.testing.assert_allclose(found, np.c_[solution, 2 * solution], rtol=1e-7)


def test_a_mixed_batch_equals_single_runs_in_order(monkeypatch):
    monkeypatch.setattr(simulation, "STATES_IN_BATCH", 2500)
    levels = np.geomspace(10, 1e6, 50)
    scenarios = [vegf.Scenario(dose_mg_kg=v**0.4, tumour_ec=vegf.Receptors(v, 9)) for v in levels]
    scenarios[3:3] = [vegf.Scenario(tumour_cm3=0), vegf.Scenario(n_doses=2)]
    results = vegf.simulate_many(scenarios)
    for i in (0, 3, 4, 5, 30, 51):
        assert results[i].scenario is scenarios[i]
        np.testing.assert_allclose(free(results[i]), free(vegf.simulate(scenarios[i])), rtol=1e-4)


def test_no_dose_stays_at_the_steady_state():
    levels = free(vegf.simulate(vegf.Scenario(dose_mg_kg=0)))
    np.testing.assert_allclose(levels / levels[:, :1], 1, rtol=1e-7)


def test_back_to_back_infusions_equal_one_long_one():
    two = vegf.Scenario(n_doses=2, interval_days=0.5, infusion_minutes=720, dose_mg_kg=5)
    one = vegf.Scenario(infusion_minutes=1440)
    np.testing.assert_allclose(*(free(vegf.simulate(s))[:, -1] for s in (two, one)), rtol=1e-4)


@pytest.mark.parametrize("days", [0.1, 0.3, 14, 14.01, 730])
def test_the_table_ends_on_the_last_day(days):
    scenario = vegf.Scenario(days=days, n_doses=2, infusion_minutes=200)
    table = vegf.simulate(scenario).table
    assert table["day"].iloc[-1] == days and table["day"].is_unique and table.notna().all().all()


def test_no_steady_state_is_an_error():
    sealed = vegf.Parameters(
        degradation=0, tumour_vegf_permeability=0, r1_on=0, r2_on=0, n1_on=0, n2_on=0
    )
    with pytest.raises(vegf.ConvergenceError, match="no steady state"):
        vegf.simulate(vegf.Scenario(parameters=sealed))


@pytest.mark.parametrize("copies", [1, 30])
def test_a_lost_solver_returns_no_curve(monkeypatch, copies):
    monkeypatch.setattr(solver, "MOST_STEPS", 3)
    with pytest.raises(vegf.ConvergenceError, match="did not converge"):
        vegf.simulate_many([vegf.Scenario()] * copies)


def test_runs_in_several_threads_do_not_disturb_one_another():
    scenarios = [vegf.Scenario(dose_mg_kg=dose) for dose in range(1, 9)]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(vegf.simulate, scenarios))
    for result in together:
        np.testing.assert_array_equal(free(result), free(vegf.simulate(result.scenario)))


def test_cancel():
    def stop(fraction, text):
        if fraction > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        vegf.simulate_many([vegf.Scenario()] * 30, stop)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: vegf.Scenario(tumour_cm3=-1), "tumour_cm3"),
        (lambda: vegf.Scenario(tumour_cm3=1e-30), "tumour_cm3"),
        (lambda: vegf.Scenario(dose_mg_kg=1e9), "dose_mg_kg"),
        (lambda: vegf.Scenario(days=float("nan")), "days"),
        (lambda: vegf.Scenario(n_doses=2, interval_days=0.1, infusion_minutes=200), "infusion"),
        (lambda: vegf.Scenario(normal_ec=(1, 2)), "normal_ec"),
        (lambda: vegf.Receptors(-1, 700), "vegfr1"),
        (lambda: vegf.Receptors(1, [1, np.nan]), "vegfr2"),
        (lambda: vegf.Receptors(1e12, 1), "vegfr1"),
        (lambda: vegf.Receptors([], 1), "vegfr1"),
        (lambda: vegf.Receptors("many", 1), "vegfr1"),
        (lambda: vegf.Receptors([1, 2], [1, 2, 3]), "pair_at_random"),
        (lambda: vegf.Receptors([1, 2], 1, weights=[1, 0]), "weights"),
        (lambda: vegf.Parameters(r1_on=-1), "r1_on"),
        (lambda: vegf.Parameters(r1_on=3e7), "r1_on"),
        (lambda: vegf.Parameters(plasma_cm3=0), "plasma_cm3"),
        (lambda: vegf.preset("mouse"), "Control"),
    ],
)
def test_bad_numbers_are_refused_by_name(make, name):
    with pytest.raises(ValueError, match=name):
        make()


def test_only_a_scenario_can_be_simulated():
    with pytest.raises(ValueError, match="Give a Scenario"):
        vegf.simulate("Control")


def test_a_mouses_mass_is_refused_in_a_human_body_but_not_in_its_own():
    mass = vegf.with_value(vegf.Scenario(), "body_kg", 0.025)
    with pytest.raises(ValueError, match=r"0\.025 kg does not fit"):
        vegf.simulate(mass)
    # A body scaled as a whole has the same concentrations.
    human, share = vegf.Parameters(), 1 / 500
    scaled = {
        name: share * getattr(human, name)
        for name in ("body_kg", "normal_cm3", "plasma_cm3", "normal_lymph")
    }
    small = vegf.Scenario(tumour_cm3=0, parameters=vegf.Parameters(**scaled))
    expected = vegf.simulate(vegf.Scenario(tumour_cm3=0)).free_vegf("blood")
    assert vegf.simulate(small).free_vegf("blood") == pytest.approx(expected, rel=1e-3)
