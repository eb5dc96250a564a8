"""VEGF simulation.

Each peer gets the loosest tolerance at which it is about as accurate as Punctum.
"""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import roadrunner
from harness import Row, data_dir, seconds, speedup
from scipy.integrate import solve_ivp

from punctum import vegf
from punctum.vegf.constants import SECONDS_PER_DAY, constants, count_classes, infusions
from punctum.vegf.linear import equations
from punctum.vegf.network import network_of
from punctum.vegf.reactions import LIGANDS, Species
from punctum.vegf.settings import CELL_TYPES, COMPARTMENTS
from punctum.vegf.simulation import simulate_in_classes
from punctum.vegf.solver import steady_state

DAYS = np.arange(0, 21.01, 0.125)
TOLERANCES = (1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 1e-7)
EXACT = 1e-10
ABOUT_AS_ACCURATE = 1.5
SWEPT = np.geomspace(100, 100_000, 1000)
PEER_SHARE = 5
SETTLING_S = 1e7
SOLVER_ONLY = "Both solve the same equations, so this checks the solver and not the model."


def new_scenario():
    return vegf.Scenario(normal_ec=vegf.Receptors(2110, 1540))


def on_days(simulation):
    return simulation.table.set_index("day").loc[DAYS].to_numpy()


def error(found, exact):
    return np.abs(found / exact - 1).max()


def loosest(run, exact, ours):
    return next(t for t in TOLERANCES if error(run(t), exact) <= ABOUT_AS_ACCURATE * ours)


def load(sbml):
    model = roadrunner.RoadRunner(sbml)
    model.timeCourseSelections = [f"free_VEGF_{name}" for name in COMPARTMENTS]
    return model


def treat(model, tolerance):
    model.integrator.relative_tolerance = tolerance
    model.integrator.absolute_tolerance = tolerance * 1e-3
    return np.array(model.simulate(0, DAYS[-1] * SECONDS_PER_DAY, len(DAYS)))


def from_start(model, tolerance):
    model.resetAll()
    return treat(model, tolerance)


def with_bdf(system, stretches, tolerance):
    """Give solve_ivp our steady state, our right-hand side and our Jacobian."""
    amounts, start = steady_state(system)[:, 0], 0.0
    times, found = DAYS * SECONDS_PER_DAY, [amounts[:, None]]
    floor = system.sizes[:, 0] * np.where(system.network.is_drug, 1e3, 1e-2)
    for end, flowing in stretches:
        change, jacobian = equations(system if flowing else system.without_infusion())
        due = np.append(times[(times > start) & (times < end)], end)
        options = {"jac": jacobian, "rtol": tolerance, "atol": tolerance * floor}
        solved = solve_ivp(change, (start, end), amounts, "BDF", due, **options).y
        found.append(solved[:, np.isin(due, times)])
        amounts, start = solved[:, -1], end
    pm, index = np.hstack(found) / system.sizes, system.network.index
    return np.array([sum(pm[index[Species(v, c)]] for v in LIGANDS) for c in COMPARTMENTS]).T


def first():
    network_of.cache_clear()
    return vegf.simulate(new_scenario()).table


def against_the_paper():
    script = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "scripts" / "vegf_paper.py"))
    numbers = [number for section in script["SECTIONS"].values() for number in section()]
    blind = [number for number in numbers if number.role == script["PREDICTED"]]
    method = (
        f"By over {script['LARGEST_GAP']:.0%}. Most of them guided the model: only {len(blind)} "
        f"were blind predictions, with {sum(number.is_missed for number in blind)} missed."
    )
    missed = sum(number.is_missed for number in numbers)
    what = "Results of the paper that the model misses"
    yield Row(what, missed, f"of {len(numbers)}", method=method, headline=True)


def one_scenario():
    simulation = vegf.simulate(new_scenario())
    sbml = vegf.to_sbml(simulation)
    model = load(sbml)
    exact = from_start(model, EXACT)
    gap = error(on_days(simulation), exact)
    what = "Exported SBML in libroadrunner against our solver"
    yield Row(what, 100 * gap, "%", at_most=0.1, method=SOLVER_ONLY)

    ours = seconds(lambda: vegf.simulate(new_scenario()).table, 9)
    method = "The steady state and 21 days, once the network is built."
    yield Row("One scenario", ours, "s", method=method, headline=True)
    tolerance = loosest(partial(from_start, model), exact, gap)
    # A changed text stops libroadrunner from reusing the model that it has compiled.
    texts = (sbml.replace('id="vegf"', f'id="vegf{n}"') for n in range(99))
    peer = seconds(lambda: treat(load(next(texts)), tolerance), 5)
    method = "Both build their model first. The peer's SBML has the steady state already in it."
    yield speedup("The first scenario, against libroadrunner", seconds(first, 5), peer, 5, method)

    network = network_of(tuple(count_classes(simulation.classes).items()))
    system = network.bind([constants(simulation.scenario, simulation.classes)])
    run = partial(with_bdf, system, infusions(simulation.scenario))
    peer = seconds(partial(run, loosest(run, exact, gap)), 5)
    method = (
        "The baseline is our own: solve_ivp is handed our steady state, equations and Jacobian."
    )
    yield speedup("A new scenario, against solve_ivp (BDF)", ours, peer, 2, method)


def swept_by_peer(model, levels, tolerance):
    curves, turnover = [], vegf.Parameters().internalisation
    for level in levels:
        model.resetAll()
        rate, model["infusion"] = model["infusion"], 0
        for face in ("abluminal", "luminal"):
            model[f"insertion_R1_tumour_ec_{face}"] = turnover * level / 2
        model.integrator.relative_tolerance = tolerance
        model.simulate(-SETTLING_S, 0, 2)
        model["infusion"] = rate
        curves.append(treat(model, tolerance))
    return np.array(curves)


def sweep():
    def run():
        scenarios = [vegf.Scenario(tumour_ec=vegf.Receptors(level, 700)) for level in SWEPT]
        return vegf.simulate_many(scenarios)

    model = load(vegf.to_sbml(vegf.simulate()))
    checked = slice(None, None, 111)
    exact = swept_by_peer(model, SWEPT[checked], EXACT)
    gap = error(np.array([on_days(result) for result in run()[checked]]), exact)
    tolerance = loosest(partial(swept_by_peer, model, SWEPT[checked]), exact, gap)
    ours, few = seconds(run, 2), SWEPT[::PEER_SHARE]
    peer = PEER_SHARE * seconds(lambda: swept_by_peer(model, few, tolerance), 2)
    method = (
        f"Both find each steady state and 21-day curve; our largest error is {gap:.1g}. "
        f"Ours uses both cores. The peer uses one, and is scaled up from {len(few)} scenarios."
    )
    what = "1,000 scenarios, against one loaded libroadrunner model"
    yield speedup(what, ours, peer, 1, method, headline=True)


def cells():
    scenario = vegf.simulated_cells(100_000)
    network_of.cache_clear()
    took = seconds(lambda: vegf.simulate(scenario), 1)
    method = "Grouping, building the networks, solving and checking convergence."
    yield Row("100,000 cells of each type", took, "s", at_most=3, method=method, headline=True)
    (limit,) = simulate_in_classes([scenario], 512)
    gap = error(vegf.simulate(scenario).table.to_numpy()[:, 1:], limit.table.to_numpy()[:, 1:])
    method = "Largest gap in free VEGF from a run with 512 classes of each type."
    yield Row("100,000 cells of each type: error", 100 * gap, "%", at_most=0.5, method=method)
    million = vegf.simulated_cells(1_000_000)
    yield Row("1,000,000 cells of each type", seconds(lambda: vegf.simulate(million), 1), "s")


def reference(folder):
    gaps = []
    for _, rows in pd.read_csv(folder / "vegf" / "reference.csv").fillna(0).groupby("scenario"):
        row = rows.iloc[0]
        levels = {
            name: vegf.Receptors(row[f"{short}_R1"], row[f"{short}_R2"])
            for name, short in zip(CELL_TYPES, ("ec", "tec", "tumour_cell"), strict=True)
        }
        table = vegf.simulate(vegf.Scenario(row["tumour_cm3"], **levels)).table.set_index("day")
        ours = [table.at[r.day, f"{r.compartment}_pM"] for r in rows.itertuples()]
        gaps.append(error(np.array(ours), rows["free_VEGF_pM"].to_numpy()))
    what = "Free VEGF against a second program of our own, in ten scenarios"
    yield Row(what, 100 * max(gaps), "%", at_most=0.01, method=SOLVER_ONLY)


def measure():
    yield from against_the_paper()
    yield from one_scenario()
    yield from sweep()
    yield from cells()
    if folder := data_dir():
        yield from reference(folder)
