"""Running scenarios: one or many, with one receptor level for all cells or one for each."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.vegf.classes import Classes, group
from punctum.vegf.constants import SECONDS_PER_DAY, constants, count_classes, infusions
from punctum.vegf.network import LARGEST_DENSE, Array, network_of
from punctum.vegf.results import Simulation, reported_sums
from punctum.vegf.scenario import Scenario
from punctum.vegf.solver import ConvergenceError, time_course

CLASS_TOLERANCE = 0.005
FEWEST_CLASSES = 16
MOST_CLASSES = 1024
NEGLIGIBLE_PM = 1e-6

FEWEST_IN_BATCH = 24
"""Fewer small scenarios than this are solved faster one by one."""
STATES_IN_BATCH = 50_000
MOST_THREADS = 4

MOST_EVEN_TIMES = 200
EARLY_DAYS = np.array([1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768]) / 1024
"""Extra times after each dose, when free VEGF changes within minutes."""


def simulate(scenario: Scenario | None = None, progress: Progress = no_progress) -> Simulation:
    """Find the steady state, give the treatment and follow VEGF.

    Cells with their own levels are grouped into classes, whose number is doubled until free VEGF is
    within 0.5% of its limit. This is a research model, not dosing advice.

    Parameters
    ----------
    scenario
        By default the control.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    Simulation
        The time courses. Its ``table`` has free VEGF by day.

    Raises
    ------
    ConvergenceError
        Rather than return a doubtful curve.
    """
    return simulate_many([Scenario() if scenario is None else scenario], progress)[0]


def simulate_many(
    scenarios: Sequence[Scenario], progress: Progress = no_progress
) -> list[Simulation]:
    """Do as ``simulate`` for each scenario, solving those with one schedule together.

    Parameters
    ----------
    scenarios
        The runs. With two dozen or more, this is several times faster than a loop.
    progress
        Called with the share done, from 0 to 1, and a few words on the step.

    Returns
    -------
    list[Simulation]
        One for each, in order.

    Raises
    ------
    ConvergenceError
        If any of them cannot be solved.
    """
    if not all(isinstance(scenario, Scenario) for scenario in scenarios):
        raise InputError("Give a Scenario, such as vegf.Scenario() or vegf.preset(name).")
    n_classes = FEWEST_CLASSES
    results = simulate_in_classes(scenarios, n_classes, progress)
    unsettled = [i for i, result in enumerate(results) if _is_grouped(result, n_classes)]
    while unsettled:
        if (n_classes := 2 * n_classes) > MOST_CLASSES:
            raise ConvergenceError(
                f"The simulation did not converge with {MOST_CLASSES:,} classes of cells."
            )
        finer = simulate_in_classes([scenarios[i] for i in unsettled], n_classes, progress)
        changes = [_change(results[i], fine) for i, fine in zip(unsettled, finer, strict=True)]
        for i, fine, change in zip(unsettled, finer, changes, strict=True):
            results[i] = replace(fine, class_change=change)
        # The error about halves with each doubling, so what is left is about the last change.
        # Half the tolerance leaves a margin. All go on together, so that they stay comparable.
        if max(changes) < CLASS_TOLERANCE / 2:
            break
    return results


def _is_grouped(result: Simulation, n_classes: int) -> bool:
    return any(len(classes.shares) == n_classes for classes in result.classes.values())


def _change(coarse: Simulation, fine: Simulation) -> float:
    before, after = (np.array([r.free_vegf(c) for c in r.compartments]) for r in (coarse, fine))
    return float((np.abs(after - before) / (after + NEGLIGIBLE_PM)).max())


def simulate_in_classes(
    scenarios: Sequence[Scenario], n_classes: int, progress: Progress = no_progress
) -> list[Simulation]:
    """Simulate with a fixed number of classes, and so with no check that they are enough.

    Scenarios that share a network and a schedule are solved together.
    """
    known: dict[int, Classes] = {}
    classes, alike = [], defaultdict(list)
    for i, scenario in enumerate(scenarios):
        progress(0, "Grouping cells")
        for cells in scenario.cells.values():
            if id(cells) not in known:
                known[id(cells)] = group(cells, n_classes)
        classes.append({name: known[id(cells)] for name, cells in scenario.cells.items()})
        alike[tuple(count_classes(classes[i]).items()), infusions(scenario)].append(i)
    batches = [
        batch
        for (layout, _), members in alike.items()
        for batch in _batches(members, network_of(layout).n_species)
    ]
    done = [0.0] * len(batches)

    def solve(number: int) -> list[Simulation]:
        def report(fraction: float, text: str) -> None:
            done[number] = fraction
            progress(sum(done) / len(done), text)

        batch = batches[number]
        solved = _solve_batch([scenarios[i] for i in batch], [classes[i] for i in batch], report)
        done[number] = 1
        return solved

    # numpy lets threads run side by side only in large batches.
    if len(batches) > 1 and max(map(len, batches)) >= FEWEST_IN_BATCH:
        with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as threads:
            solved = list(threads.map(solve, range(len(batches))))
    else:
        solved = list(map(solve, range(len(batches))))
    results = dict(zip(chain(*batches), chain(*solved), strict=True))
    return [results[i] for i in range(len(scenarios))]


def _batches(members: list[int], n_species: int) -> list[list[int]]:
    singly = n_species <= LARGEST_DENSE and len(members) < FEWEST_IN_BATCH
    count = len(members) if singly else math.ceil(len(members) * n_species / STATES_IN_BATCH)
    return [batch.tolist() for batch in np.array_split(members, min(count, len(members)))]


def _solve_batch(
    scenarios: list[Scenario], classes: list[dict[str, Classes]], progress: Progress
) -> list[Simulation]:
    network = network_of(tuple(count_classes(classes[0]).items()))
    system = network.bind(list(map(constants, scenarios, classes)))
    names, amounts, sizes = reported_sums(network)
    days = _report_days(scenarios[0])
    seconds = days * SECONDS_PER_DAY
    course = time_course(system, infusions(scenarios[0]), seconds, amounts, progress=progress)
    course /= (sizes @ system.sizes)[:, None]
    course.flags.writeable = days.flags.writeable = False
    return [
        Simulation(scenario, days, dict(zip(names, course[:, :, i], strict=True)), classes[i])
        for i, scenario in enumerate(scenarios)
    ]


def _report_days(scenario: Scenario) -> Array:
    """Return times that include 0, every whole day, each dose and the end."""
    spacing = min(1.0, 2.0 ** math.ceil(math.log2(scenario.days / MOST_EVEN_TIMES)))
    doses = np.array(scenario.dose_days)
    infusion_days = infusions(scenario)[0][0] / SECONDS_PER_DAY
    early = doses[:, None] + np.append(EARLY_DAYS, [0, infusion_days])
    days = np.unique(np.append(np.arange(0, scenario.days, spacing), early).round(9))
    return np.append(days[days < scenario.days - 1e-9], scenario.days)
