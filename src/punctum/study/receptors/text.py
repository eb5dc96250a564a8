"""One population's result in words."""

import math
from collections.abc import Iterator

import numpy as np

from punctum.base.text import count_of
from punctum.study.receptors.analysis import PopulationAnalysis
from punctum.study.receptors.plots.axes import amount

GUARD_NOTES = {
    "fence": "Fence: the search left out {far} at over ten times the 99.9th percentile.",
    "crowded bin": "Crowded bin: bin counts that put over 90% of cells in one bin were skipped.",
    "bright peak": "Bright peak: the cutoff was raised to keep a distinct bright subpopulation.",
}


def sentence(analysis: PopulationAnalysis) -> str:
    """Give one population's result."""
    count, population = analysis.count, analysis.population
    value, low, high = map(amount, count.after.loc[count.headline])
    across = f" across {len(population.stains)} files" if population.is_pool else ""
    if across and (count.background or count.scale.beads):
        across += ", with the error of any control and beads,"
    level = f"{value} {analysis.unit}".strip()
    found = f"{count.headline} {level} (95% interval{across} {low} to {high})"
    if count.background is None:
        return f"{analysis.channel}: {found}. {_removal(analysis)}"
    if not count.above_background:
        why = ", since this tube is its own control" if population.is_own_control else ""
        return (
            f"{analysis.channel}: not above background{why}. The least that this control lets one "
            f"detect is {amount(count.detection_limit)} {analysis.unit}".strip()
            + "."
        )
    positive = f"{count.background.positive_percent:.3g}% of cells are positive"
    return f"{analysis.channel}: {found}, above background; {positive}. {_removal(analysis)}"


def notes(analysis: PopulationAnalysis) -> tuple[str, ...]:
    """List what the user should know about one population."""
    return (*_count_notes(analysis), *_search_notes(analysis), *_mixture_notes(analysis))


def _removal(analysis: PopulationAnalysis) -> str:
    n_cells, n_removed = len(analysis.count.cells.values), analysis.count.search.n_removed
    if not n_removed:
        return f"All {n_cells:,} cells were kept."
    return (
        f"Removed {n_removed:,} of {n_cells:,} cells "
        f"({100 * n_removed / n_cells:.3g}%), from {amount(analysis.count.cutoff)} up."
    )


def _count_notes(analysis: PopulationAnalysis) -> Iterator[str]:
    count, search = analysis.count, analysis.count.search
    if search.n_missing:
        yield f"Set aside as blank or text: {count_of(search.n_missing, 'value')}."
    if n_low := int(np.sum(count.cells.values <= 0)):
        effect = "kept, but left out of the geometric mean and the mode"
        if not count.kept_cells.has_log_scale:
            effect = "too many for a geometric mean, a mode or a mixture"
        yield f"At or below zero: {count_of(n_low, 'cell')}, {effect}."
    if saturated := int(analysis.saturated.sum()):
        yield (
            f"Saturated, so brighter than measured: {count_of(saturated, 'cell')} "
            f"({100 * saturated / len(search.values):.3g}%), "
            f"{(analysis.saturated & search.kept).sum():,} of them kept."
        )
    if outside := count.extrapolated()[search.kept].mean():
        yield f"Extrapolated: {100 * outside:.3g}% of the kept cells lie outside the beads' range."
    if count.background is not None and count.control is not None:
        yield (
            f"Subtracted a background of {amount(count.background.level)} fluorescence units, "
            f"with {count_of(count.control.n_strays, 'stray')} removed from the control. "
            f"The detection limit is {amount(count.detection_limit)} {analysis.unit}".strip()
            + "."
        )


def _search_notes(analysis: PopulationAnalysis) -> Iterator[str]:
    search = analysis.count.search
    if analysis.population.cutoff is not None:
        yield "The cutoff was set by hand."
        return
    if search.n_removed > search.n_fenced and math.isfinite(search.low_bin_edge):
        yield (
            "Why cells were removed: they lie beyond where the search's bins fall to under "
            f"{search.settings.threshold_percent:g}% of the cells in its largest."
        )
    far = count_of(search.n_beyond_fence, "cell")
    yield from (GUARD_NOTES[guard].format(far=far) for guard in search.guards_that_acted)


def _mixture_notes(analysis: PopulationAnalysis) -> Iterator[str]:
    if (mixture := analysis.mixture) is None:
        return
    n_peaks = analysis.count.search.n_peaks
    note = (
        f"Mixture value {amount(mixture.value)}. The data support "
        f"{count_of(mixture.n_supported, 'component')} and show {count_of(n_peaks, 'peak')}"
    )
    if mixture.n_peaks != n_peaks:
        note += f" ({mixture.n_peaks} in the net values above zero, to which the mixture is fitted)"
    if len(mixture.weights) > mixture.n_peaks:
        note += ": a component with no peak may be skew or stray cells, not a subpopulation"
    yield f"{note}."
