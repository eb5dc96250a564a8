"""A receptor run in words: its sentences, notes and methods paragraph."""

import math
from collections.abc import Iterator

from punctum.base.text import count_of
from punctum.receptors.bootstraps import SAMPLE_SIZES
from punctum.study.receptors.analysis import PopulationResult, ReceptorRun
from punctum.study.receptors.cells import FLUORESCENCE, Population, compensates, detector_of
from punctum.study.receptors.plots.axes import amount

GUARD_NOTES = {
    "fence": "Fence: the search left out {far} at over ten times the 99.9th percentile.",
    "crowded bin": "Crowded bin: bin counts that put over 90% of cells in one bin were skipped.",
    "bright peak": "Bright peak: the cutoff was raised to keep a distinct bright subpopulation.",
}


def quantity(population: Population) -> str:
    """Name what was measured, for an axis."""
    return f"{population.channel}, {population.unit}" if population.unit else population.channel


def sentence(analysis: PopulationResult) -> str:
    """Give one population's result."""
    population, search = analysis.population, analysis.search
    value, low, high = map(amount, analysis.after.loc["geometric mean"])
    across = f" across {len(population.replicates)} files" if population.replicates else ""
    n_cells = len(search.cells.values)
    removed = f"All {n_cells:,} cells were kept."
    if search.n_removed:
        removed = (
            f"Removed {search.n_removed:,} of {n_cells:,} cells "
            f"({100 * search.n_removed / n_cells:.3g}%), from {amount(search.cutoff)} up."
        )
    level = f"{value} {population.unit}".strip()
    return (
        f"{population.channel}: geometric mean {level} "
        f"(95% interval{across} {low} to {high}). {removed}"
    )


def overview(run: ReceptorRun) -> str:
    """Give the result of several populations."""
    means = [analysis.after.at["geometric mean", "value"] for analysis in run.analyses]
    return (
        f"{len(means)} populations, with geometric means from {amount(min(means))} to "
        f"{amount(max(means))} ({quantity(run.analyses[0].population)})."
    )


def notes(analysis: PopulationResult) -> tuple[str, ...]:
    """List what the user should know about one population."""
    return (*_count_notes(analysis), *_search_notes(analysis), _mixture_note(analysis))


def run_notes(run: ReceptorRun) -> Iterator[str]:
    """List what the user should know about the files and their calibration."""
    experiment = run.experiment
    for tube in filter(None, (*experiment.tubes, experiment.control, experiment.beads)):
        yield from tube.notes
    if any(compensates(tube, run.protocol.signal) for tube in experiment.tubes):
        yield "The compensation stored in the files was applied."
    if any(analysis.population.unit == FLUORESCENCE for analysis in run.analyses):
        yield "With no beads, these values are fluorescence and not receptors per cell."
    elif run.calibration is None and run.protocol.signal.bead_levels:
        yield "Bead levels were given without a file of beads, so nothing was calibrated."
    if run.calibration is not None:
        yield from run.calibration.warnings
    yield from _voltage_notes(run)


def methods(run: ReceptorRun) -> str:
    """Describe the analysis for a paper."""
    protocol, calibration = run.protocol, run.calibration
    steps = []
    if any(compensates(tube, protocol.signal) for tube in run.experiment.tubes):
        steps.append("Events were compensated with the spillover matrix stored in each file.")
    if protocol.gates:
        steps.append(f"Cells were gated as {', '.join(gate.name for gate in protocol.gates)}.")
    if run.experiment.control:
        steps.append("The arithmetic mean of an identically gated control was subtracted.")
    if calibration is not None:
        steps.append(
            f"Fluorescence F was converted to dye molecules N by a line through "
            f"{calibration.table['used'].sum()} bead levels (log10 F = {calibration.slope:.4f} "
            f"log10 N {calibration.intercept:+.4f}), and divided by "
            f"{protocol.signal.dyes_per_antibody:g} dye per antibody."
        )
    guards = ", guarded against stray values and the loss of bright subpopulations"
    guards = guards if protocol.search.guards else ""
    steps.append(
        "Outliers were removed by the low bin search of Weddell and Imoukhuede (2014) at a "
        f"threshold of {protocol.search.threshold_percent:g}%{guards}. "
        "Cells at or below zero count in the arithmetic mean and median only."
    )
    if moved := [a.population.label for a in run.analyses if a.search.is_moved]:
        steps.append(f"The cutoff was set by hand for {'; '.join(moved)}.")
    if any(analysis.population.replicates for analysis in run.analyses):
        steps.append("Replicates were pooled, with Student's t intervals across files.")
    steps.append(
        f"Mixtures of {protocol.mixture.mixture_shape} components "
        f"({protocol.mixture.components or 'one to three, chosen by BIC'}) were fitted to all "
        "cells above zero by maximum likelihood."
    )
    if any(analysis.bootstraps for analysis in run.analyses):
        steps.append(
            f"The search was repeated {protocol.bootstrap.trials} times for each sample size, on "
            f"subsamples and with random cells raised by 20% (seed {protocol.bootstrap.seed})."
        )
    return " ".join(steps)


def _count_notes(analysis: PopulationResult) -> Iterator[str]:
    population, search = analysis.population, analysis.search
    if search.n_missing:
        yield f"Set aside as blank or text: {count_of(search.n_missing, 'value')}."
    if search.n_not_positive:
        yield (
            f"At or below zero: {count_of(search.n_not_positive, 'cell')}, kept, but left out "
            "of the fits, the geometric mean and the mode."
        )
    if saturated := int(population.saturated.sum()):
        yield (
            f"Saturated, so brighter than measured: {count_of(saturated, 'cell')} "
            f"({100 * saturated / len(population.values):.3g}%), "
            f"{(population.saturated & search.kept).sum():,} of them kept."
        )
    if not math.isnan(population.background):
        yield f"Subtracted the control's mean of {amount(population.background)}."


def _search_notes(analysis: PopulationResult) -> Iterator[str]:
    search = analysis.search
    if search.is_moved:
        found = amount(search.found_cutoff) if math.isfinite(search.found_cutoff) else "none"
        yield f"The cutoff was set by hand. The search found {found}."
    elif search.n_removed > search.n_fenced:
        yield (
            f"Why cells were removed: from {amount(search.low_bin_edge)}, the search's bins hold "
            f"under {search.settings.threshold_percent:g}% of the cells in its largest."
        )
    far = count_of(search.n_beyond_fence, "cell")
    yield from (GUARD_NOTES[guard].format(far=far) for guard in search.guards_that_acted)
    if not analysis.can_bootstrap:
        yield f"The bootstraps need at least {min(SAMPLE_SIZES):,} cells."
    elif analysis.bootstraps and search.is_moved:
        yield "The bootstraps repeat the search, and take no account of a cutoff set by hand."


def _mixture_note(analysis: PopulationResult) -> str:
    mixture = analysis.mixture
    note = (
        f"Mixture value {amount(mixture.value)}. The data support "
        f"{count_of(mixture.n_supported, 'component')} and show {count_of(mixture.n_peaks, 'peak')}"
    )
    if len(mixture.weights) > mixture.n_peaks:
        return f"{note}: a component with no peak may be skew or stray cells, not a subpopulation."
    return f"{note}."


def _voltage_notes(run: ReceptorRun) -> Iterator[str]:
    experiment = run.experiment
    detector = detector_of(experiment, run.protocol.channel)
    voltages = {
        tube.name: channel.voltage
        for tube in filter(None, (*experiment.tubes, experiment.control, experiment.beads))
        for channel in tube.channels
        if channel.name == detector and channel.voltage is not None
    }
    if len(set(voltages.values())) > 1:
        listed = ", ".join(f"{name} {volts:g} V" for name, volts in voltages.items())
        yield f"The detector's voltage differs, so these are not on one scale: {listed}."
