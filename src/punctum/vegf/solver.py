"""The steady state and the time course of a system."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.integrate import ODEintWarning, odeint

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.vegf.linear import equations, factorise
from punctum.vegf.network import Array, System
from punctum.vegf.reactions import Species
from punctum.vegf.stepper import Stepper


class ConvergenceError(InputError):
    """The equations could not be solved to the accuracy asked for, so there is no result."""


FIRST_RELAXATION_S = 10.0
RELAXATION_GROWTH = 10
LAST_RELAXATION_S = 1e10
MOST_RELAXATIONS = 200
STEADY_TOLERANCE = 1e-9
LARGEST_FALL = 0.2

TOLERANCE = 1e-5
NEGLIGIBLE = 1e-2
"""In pM, or molecules per face: below it, errors are absolute rather than relative."""
NEGLIGIBLE_DRUG_PM = 1e3
MOST_STEPS = 10_000
LOST = (
    "The simulation did not converge: with these parameters the solver could not follow the "
    "response to treatment."
)


@np.errstate(all="ignore")
def steady_state(system: System, first_step: float = FIRST_RELAXATION_S) -> Array:
    """Return the amounts before any drug, by ever longer implicit steps that end as Newton's."""
    system = system.without_infusion()
    amounts, step = system.initial, first_step
    for _ in range(MOST_RELAXATIONS):
        move = factorise(system, amounts, 1 / step)(system.change(amounts))
        amounts = np.maximum(amounts + move, LARGEST_FALL * amounts)
        amounts[system.network.is_drug] = 0
        settled = np.abs(move) <= STEADY_TOLERANCE * (amounts + system.sizes)
        if step == LAST_RELAXATION_S and settled.all():
            return _with_all_matrix_sites(system, amounts)
        step = min(RELAXATION_GROWTH * step, LAST_RELAXATION_S)
    raise ConvergenceError(
        "The simulation did not converge: with these parameters VEGF reaches no steady state "
        "before treatment. Check secretion, degradation and clearance."
    )


def _with_all_matrix_sites(system: System, amounts: Array) -> Array:
    """Restore the number of matrix sites, which the limit on falls can alter.

    Matrix takes no net flux at the steady state, so only the ratio of bound to free is fixed there.
    """
    for (molecule, place), free in list(system.network.index.items())[: system.network.n_soluble]:
        if molecule == "G":
            rows = [free, system.network.index[Species("V165_G", place)]]
            total = amounts[rows].sum(axis=0)
            amounts[rows] *= system.initial[free] / np.where(total > 0, total, 1)
    return amounts


@np.errstate(all="ignore")
def time_course(
    system: System,
    stretches: Sequence[tuple[float, bool]],
    seconds: Array,
    sums: sparse.csr_array,
    tolerance: float = TOLERANCE,
    progress: Progress = no_progress,
) -> Array:
    """Return ``sums @ amounts`` at each time from the steady state on: (sums, times, scenarios).

    ``stretches`` gives the second at which each stretch ends, and whether drug flows during it. The
    solver starts afresh at each, so that it never steps across a change in the infusion.
    """
    amounts = steady_state(system)
    floor = system.sizes * np.where(system.network.is_drug, NEGLIGIBLE_DRUG_PM, NEGLIGIBLE)[:, None]
    follow = _follow_one if system.is_small else _follow_many
    parts, start = [(sums @ amounts)[:, None]], 0.0
    for end, flowing in stretches:
        due = seconds[(seconds > start) & (seconds <= end)]
        part, amounts = follow(
            _Stretch(system if flowing else system.without_infusion(), amounts, floor, tolerance),
            np.append(due, end) - start,
            sums,
            part_of(progress, start / seconds[-1], end / seconds[-1]),
        )
        parts.append(part[:, :-1])
        start = end
    course = np.concatenate(parts, axis=1)
    # Whatever is below zero is within the tolerance of it.
    return np.maximum(course, 0, out=course)


class _Stretch(NamedTuple):
    system: System
    amounts: Array
    floor: Array
    tolerance: float


def _follow_one(
    stretch: _Stretch, seconds: Array, sums: sparse.csr_array, progress: Progress
) -> tuple[Array, Array]:
    """Follow one small system with LSODA, and return the sums and the last amounts."""
    progress(0, "Simulating")
    change, jacobian = equations(stretch.system)
    floor = stretch.floor[:, 0]
    with warnings.catch_warnings(action="ignore", category=ODEintWarning):
        amounts, report = odeint(
            change,
            stretch.amounts[:, 0],
            np.append(0, seconds),
            Dfun=jacobian,
            tfirst=True,
            rtol=stretch.tolerance,
            atol=stretch.tolerance * floor,
            mxstep=MOST_STEPS,
            full_output=True,
        )
    if report["message"] != "Integration successful." or not (amounts > -floor).all():
        raise ConvergenceError(LOST)
    return (sums @ amounts[1:].T)[:, :, None], amounts[-1][:, None]


def _follow_many(
    stretch: _Stretch, seconds: Array, sums: sparse.csr_array, progress: Progress
) -> tuple[Array, Array]:
    """Follow scenarios in shared steps, each of which meets the tolerance in all of them."""
    stepper, done = Stepper(*stretch), 0
    n_species, n_scenarios = stretch.amounts.shape
    course = np.empty((sums.shape[0], len(seconds), n_scenarios))
    for _ in range(MOST_STEPS):
        progress(done / len(seconds), "Simulating")
        if stepper.try_step() and stepper.now >= seconds[done]:
            due = int(seconds.searchsorted(stepper.now, "right"))
            powers, terms = stepper.recall(seconds[done:due])
            summed = sums @ terms.transpose(1, 0, 2).reshape(n_species, -1)
            course[:, done:due] = powers @ summed.reshape(-1, len(terms), n_scenarios)
            done = due
            if done == len(seconds):
                return course, np.tensordot(powers[-1], terms, 1)
    raise ConvergenceError(LOST)
