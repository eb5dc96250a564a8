"""The receptor job: each population's search, representative values, mixture and bootstraps."""

import dataclasses
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.receptors.beads import BeadCalibration
from punctum.receptors.bootstraps import SAMPLE_SIZES, Bootstraps, bootstrap_search
from punctum.receptors.comparisons import compare_rules
from punctum.receptors.mixtures import Mixture, fit_mixture
from punctum.receptors.sample import SortedCells
from punctum.receptors.search import LowBinSearch, low_bin_search
from punctum.receptors.summaries import pooled_values, representative_values
from punctum.study.receptors.cells import (
    FLUORESCENCE,
    Experiment,
    Population,
    Problem,
    calibration_of,
    label_of,
    populations_of,
)
from punctum.study.receptors.measured import EVERY_CELL, Component, ExtremeMeans, Measurement
from punctum.study.receptors.protocol import Protocol

RECEPTOR_ALIASES = {"vegfr1": r"VEGF.?R.?1|Flt.?1", "vegfr2": r"VEGF.?R.?2|KDR|Flk.?1|CD309"}


@dataclass(frozen=True, eq=False)
class PopulationResult:
    """One population's results. ``before`` and ``after`` trimming are its representative values."""

    population: Population
    search: LowBinSearch
    before: pd.DataFrame
    after: pd.DataFrame
    rules: pd.DataFrame
    mixture: Mixture
    bootstraps: Bootstraps | None = None

    @property
    def can_bootstrap(self) -> bool:
        """Whether there are cells enough for the smallest bootstrap."""
        return len(self.search.cells.values) >= min(SAMPLE_SIZES)


@dataclass(frozen=True, eq=False)
class ReceptorRun:
    """The results of every population, with what they were made from."""

    experiment: Experiment
    protocol: Protocol
    calibration: BeadCalibration | None
    analyses: tuple[PopulationResult, ...]
    problems: tuple[Problem, ...]

    def find(self, label: str) -> PopulationResult:
        """Return a population's results, by its label."""
        for analysis in self.analyses:
            if analysis.population.label == label:
                return analysis
        raise InputError(f"{label} has no result.")


def analyse_receptors(
    experiment: Experiment,
    protocol: Protocol,
    *,
    cutoffs: Mapping[str, float] | float | None = None,
    earlier: ReceptorRun | None = None,
    progress: Progress = no_progress,
) -> ReceptorRun:
    """Analyse each gate of each tube and pool. One that fails does not stop the others.

    ``cutoffs`` set by hand are one for all, or keyed by ``Population.fingerprint``. Bootstraps
    from an ``earlier`` run are kept where they still hold.
    """
    calibration = calibration_of(experiment, protocol)
    if calibration is not None and calibration.fault:
        raise InputError(calibration.fault)
    populations, problems = populations_of(
        experiment, protocol, calibration, part_of(progress, 0, 0.3)
    )
    still_valid = _valid_bootstraps(earlier, protocol)
    analyses = []
    for done, population in enumerate(populations):
        progress(0.3 + 0.7 * done / len(populations), f"Analysing {population.label}")
        cutoff = cutoffs.get(population.fingerprint) if isinstance(cutoffs, Mapping) else cutoffs
        try:
            analysis = _analyse(population, protocol, cutoff)
        except InputError as error:
            problems.append(Problem(population.sample, population.gate, str(error)))
        else:
            bootstraps = still_valid.get(population.fingerprint)
            analyses.append(dataclasses.replace(analysis, bootstraps=bootstraps))
    if not analyses:
        raise InputError(problem_text(problems[0]))
    return ReceptorRun(experiment, protocol, calibration, tuple(analyses), tuple(problems))


def with_bootstraps(
    run: ReceptorRun, progress: Progress = no_progress, only: PopulationResult | None = None
) -> ReceptorRun:
    """Add both bootstraps to every population that lacks them, or to ``only`` one."""
    wanted = [
        analysis
        for analysis in (run.analyses if only is None else (only,))
        if analysis.can_bootstrap and analysis.bootstraps is None
    ]
    finished = {}
    for done, analysis in enumerate(wanted):
        bootstraps = bootstrap_search(
            analysis.population.values,
            run.protocol.search,
            run.protocol.bootstrap,
            progress=part_of(progress, done / len(wanted), (done + 1) / len(wanted)),
        )
        finished[analysis] = dataclasses.replace(analysis, bootstraps=bootstraps)
    return dataclasses.replace(run, analyses=tuple(finished.get(a, a) for a in run.analyses))


def measurement_of(
    analysis: PopulationResult, cell_type: str, receptor: str, use: str = EVERY_CELL
) -> Measurement:
    """Return what the VEGF simulation takes from a population. No level is below zero."""
    require_counts(analysis.population)
    mixture, bootstraps = analysis.mixture, analysis.bootstraps
    extremes = [] if bootstraps is None else bootstraps.extremes.query("trials > 0").itertuples()
    return Measurement(
        analysis.population.label,
        cell_type,
        receptor,
        np.maximum(analysis.search.values[analysis.search.kept], 0),
        analysis.after["value"].clip(lower=0).to_dict(),
        tuple(map(Component, mixture.weights.tolist(), mixture.geometric_means.tolist())),
        tuple(
            ExtremeMeans(
                row.method, row.sample_size, row.smallest_geometric_mean, row.largest_geometric_mean
            )
            for row in extremes
        ),
        use,
    )


def receptor_named(population: Population) -> str | None:
    """Return the VEGF receptor that the channel, or else the sample, is named after."""
    for name in (population.channel, population.sample):
        found = [key for key, aliases in RECEPTOR_ALIASES.items() if re.search(aliases, name, re.I)]
        if len(found) == 1:
            return found[0]
    return None


def require_counts(population: Population) -> None:
    """Refuse raw fluorescence where receptors per cell are needed."""
    if population.unit == FLUORESCENCE:
        raise InputError(
            f"{population.label} is in {FLUORESCENCE}, and the simulation needs receptors per "
            "cell. Calibrate with beads, or tick 'Already receptors per cell' under Advanced."
        )


def problem_text(problem: Problem) -> str:
    """Say which population has no result, and why."""
    label = label_of(problem.sample, problem.gate)
    return problem.cause if problem.cause.startswith(label) else f"{label}: {problem.cause}"


def _analyse(population: Population, protocol: Protocol, cutoff: float | None) -> PopulationResult:
    search = low_bin_search(population.values, **protocol.search.to_dict())
    if cutoff is not None:
        search = search.with_cutoff(cutoff)
    replicates = [SortedCells.of(replicate.values) for replicate in population.replicates]
    before, after = (
        pooled_values(search.cells.below(limit), [cells.below(limit) for cells in replicates])
        if replicates
        else representative_values(search.cells.below(limit), protocol.bootstrap.seed)
        for limit in (math.inf, search.cutoff)
    )
    mixture = fit_mixture(search.cells, protocol.mixture.components, protocol.mixture.mixture_shape)
    return PopulationResult(population, search, before, after, compare_rules(search), mixture)


def _valid_bootstraps(run: ReceptorRun | None, protocol: Protocol) -> dict[str, Bootstraps | None]:
    settings = protocol.search, protocol.bootstrap
    if run is None or (run.protocol.search, run.protocol.bootstrap) != settings:
        return {}
    return {analysis.population.fingerprint: analysis.bootstraps for analysis in run.analyses}
