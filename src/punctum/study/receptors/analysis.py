"""One population's cells and all that is found from them."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.errors import InputError, TooFewError
from punctum.base.progress import Progress, no_progress
from punctum.receptors.beads import MAX_RESIDUAL, BeadCalibration
from punctum.receptors.bootstraps import SAMPLE_SIZES, Bootstraps, bootstrap_search
from punctum.receptors.comparisons import compare_rules
from punctum.receptors.counts import Count, count_receptors
from punctum.receptors.mixtures import Mixture, fit_mixture
from punctum.receptors.sample import MIN_CELLS
from punctum.receptors.tubes import Detector
from punctum.study.receptors.populations import Population

RECEPTORS = "receptors per cell"
FLUORESCENCE = "fluorescence units"


@dataclass(frozen=True, eq=False)
class PopulationAnalysis:
    """A population's count. ``unit`` is "" for a table's column, and ``events`` count from 1."""

    population: Population
    count: Count
    channel: str
    detector: Detector
    unit: str
    events: NDArray[np.int32]
    saturated: NDArray[np.bool_]
    compensated: bool
    calibrations: tuple[BeadCalibration, ...]
    file_notes: tuple[str, ...]

    @property
    def quantity(self) -> str:
        """What was measured, for an axis."""
        return f"{self.channel}, {self.unit}" if self.unit else self.channel

    @functools.cached_property
    def rules(self) -> pd.DataFrame:
        """The search beside other ways to trim."""
        rules = compare_rules(self.count.search)
        return rules.assign(cutoff=self.count.net(rules["cutoff"]))

    @functools.cached_property
    def mixture(self) -> Mixture | None:
        """The subpopulations, unless too many cells are at or below zero for their logarithms."""
        cells, settings = self.count.cells, self.population.method.mixture
        if not cells.has_log_scale or len(cells.positive) < MIN_CELLS:
            return None
        return fit_mixture(cells, settings.components, settings.mixture_shape)

    @property
    def can_bootstrap(self) -> bool:
        """Whether there are cells enough for the smallest bootstrap."""
        return len(self.count.cells.values) >= min(SAMPLE_SIZES)

    def bootstraps(self, progress: Progress = no_progress) -> Bootstraps:
        """Run both bootstraps of the search."""
        method, count = self.population.method, self.count
        return bootstrap_search(
            count.search.values, method.search, method.bootstrap, net=count.net, progress=progress
        )


@functools.lru_cache(maxsize=3)
def analyse(population: Population) -> PopulationAnalysis:
    """Read a population's files, gate them and count. Only the latest few stay in memory."""
    method, first = population.method, population.stains[0]
    assay = first.assay(method.signal)
    parts, notes = [], [*(assay.control.notes if assay.control else ())]
    for stain in population.stains:
        each = assay if stain is first else stain.assay(method.signal)
        same_files = [s.control and s.control.source for s in (stain, first)]
        if (
            same_files[0] != same_files[1]
            or stain.beads != first.beads
            or each.tube.from_cytometer != assay.tube.from_cytometer
            or each.raw.detector.differences(assay.raw.detector)
        ):
            raise InputError(
                "Its tubes differ in control, beads or detector settings, so their cells cannot "
                "be pooled. Give them one condition instead."
            )
        parts.append(each.gated(stain.gate))
        notes += each.tube.notes
    fluorescence = np.concatenate([part.fluorescence for part in parts])
    if len(fluorescence) < MIN_CELLS:  # Said first, since the control's gate is then as empty.
        holder = f"the gate '{population.gate}'" if first.gate.parts else "it"
        advice = " Move or widen the gate." if first.gate.parts else ""
        raise TooFewError(
            f"Too few cells: {holder} holds {len(fluorescence)}, and at least {MIN_CELLS} are "
            f"needed.{advice}"
        )
    count = count_receptors(
        fluorescence,
        assay.gated_control(first.control.gate, method.search) if first.control else None,
        assay.scale,
        method.search,
        cutoff=population.cutoff,
        replicates=[len(part.events) for part in parts] if population.is_pool else (),
        seed=method.bootstrap.seed,
    )
    if count.control and assay.beads and assay.control_beads:
        notes += _bridge_notes(count.control.scale_error, assay.control_beads, assay.beads)
    unit = FLUORESCENCE if assay.tube.from_cytometer else ""
    return PopulationAnalysis(
        population,
        count,
        assay.raw.label,
        assay.raw.detector,
        RECEPTORS if assay.beads or method.signal.already_counts else unit,
        np.concatenate([part.events for part in parts]),
        np.concatenate([part.saturated for part in parts]),
        assay.matrix is not None,
        tuple(filter(None, (assay.beads, assay.control_beads))),
        tuple(notes),
    )


def _bridge_notes(error: float, controls: BeadCalibration, samples: BeadCalibration) -> list[str]:
    """Explain a background that is doubtful because the control was run with other beads."""
    if error <= MAX_RESIDUAL:
        return []
    cause = "use different levels, so their errors do not cancel"
    if controls.uses_levels_like(samples):
        cause = "miss their lines in different ways"
    return [
        f"The control's beads ({controls.name}) and the sample's ({samples.name}) {cause}. That "
        f"leaves the background uncertain by {error:.0%}, which raises the detection limit and "
        "widens the intervals. Check both, and leave out a level that is off the line in either "
        "from both."
    ]
