"""The figures of single populations, beads and gates, with their titles and captions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from punctum.base.text import count_of
from punctum.receptors.beads import MAX_RESIDUAL, BeadCalibration
from punctum.receptors.bootstraps import Bootstraps
from punctum.receptors.gates import Polygon, Range
from punctum.receptors.mixtures import Mixture
from punctum.receptors.sample import SortedCells
from punctum.store.findings import listed
from punctum.study.output import COLUMN_MM, PAGE_MM, Plot
from punctum.study.receptors.analysis import analyse
from punctum.study.receptors.experiment import Run, tubes_in
from punctum.study.receptors.extents import extents_of
from punctum.study.receptors.plots import beads, counts, gates
from punctum.study.receptors.plots.axes import amount
from punctum.study.receptors.populations import as_measured
from punctum.study.receptors.record import TubeRecord
from punctum.study.receptors.results import Result
from punctum.study.receptors.run_text import errors_allowed_for

T = TypeVar("T")
ROW_MM = 9


def search_plot(result: Result) -> Plot:
    """Show a population's cells. They are fetched when drawn, so that not all are held at once."""
    population, row, label = result.population, result.row, result.quantity
    cutoff = "There is no cutoff"
    if math.isfinite(value := float(row["cutoff"] or 0)):
        by = "the low bin search" if population.cutoff is None else "hand"
        cutoff = f"The cutoff, {amount(value)}, was set by {by}, and ticks mark the removed cells"
    control = ", over its control scaled to as many cells" if result.control.size else ""
    return Plot(
        f"{row['channel']} on the cells of {population.label}",
        f"Histogram of n = {row['cells']:,} cells{control}. {cutoff}. Curves are fitted "
        f"distributions, of which the search chose the {counts.NAMES[str(row['family'])]} (thick). "
        "The dotted line is where the mean + 3 SD would cut.",
        lambda figure: counts.draw_search(figure, analyse(population).count, label),
        lambda: counts.search_table(analyse(population).count, label),
        height_mm=72,
    )


def diagnostics(result: Result, bootstraps: Bootstraps | None) -> dict[str, Plot]:
    """Return the plots by which to judge a population's cutoff and mixture."""
    population, row, label = result.population, result.row, result.quantity
    name = population.label

    def with_mixture(use: Callable[[SortedCells, Mixture, str], T]) -> T:
        analysis = analyse(population)
        assert analysis.mixture is not None
        return use(analysis.count.cells, analysis.mixture, label)

    rules = result.rules[["rule", "removed", "family", "sse_ratio"]]
    plots = {
        "search_bins": Plot(
            f"The bins of the low bin search in {name}",
            f"The search's {row['bins']} equal bins, of the cells above zero that are "
            "not far beyond all others. A bin under the horizontal line is low, and the search "
            "cuts at the first low bin whose neighbours are low too, unless a guard acts.",
            lambda figure: counts.draw_search_bins(figure, analyse(population).count, label),
            lambda: counts.search_bins_table(analyse(population).count, label),
        ),
        "trimming_rules": Plot(
            f"Rules for outliers compared in {name}",
            f"Each dot is a distribution fitted to those of n = {row['cells']:,} cells that a rule "
            "keeps. Misfit is the sum of squared errors in the bins' shares of cells, over that of "
            "the low bin search's best fit (the line).",
            partial(counts.draw_rules, rules=rules),
            lambda: rules,
        ),
    }
    if len(result.mixture):
        plots["mixture"] = Plot(
            f"Subpopulations in {name}",
            f"Histogram of all n = {row['cells']:,} cells, with the components of a "
            f"{population.method.mixture.mixture_shape} mixture and their sum. The legend gives "
            "each component's geometric mean and share of the cells, and their weighted mean.",
            lambda figure: with_mixture(partial(counts.draw_mixture, figure)),
            lambda: with_mixture(counts.mixture_table),
            height_mm=72,
        )
    if bootstraps is not None:
        plots["bootstraps"] = Plot(
            f"How firm the cutoff is in {name}",
            "Each dot is one repeat of the low bin search, on that many cells drawn at random "
            "(subsample) or with that many raised by 20% (perturb); n = "
            f"{population.method.bootstrap.trials} trials each. Lines are the whole sample's "
            f"values, in {row['unit'] or 'the unit of the table'}.",
            partial(counts.draw_bootstraps, bootstraps=bootstraps),
            lambda: bootstraps.trials,
            height_mm=75,
        )
    return {key: replace(plot, folded=True) for key, plot in plots.items()}


def values_plot(results: Sequence[Result]) -> Plot:
    """Show the populations' representative values side by side."""
    values = [(result.population.label, result.before, result.after) for result in results]
    label = "; ".join(dict.fromkeys(result.quantity for result in results))
    kept = ", ".join(f"{result.row['kept']:,}" for result in results)
    sampled = (
        "cells (for a pool, of files)" if any(r.population.is_pool for r in results) else "cells"
    )
    return Plot(
        f"Typical levels of {listed(str(result.row['channel']) for result in results)}",
        f"Filled dots are the values of the kept cells (from the top, n = {kept}), and lines their "
        f"95% intervals, from {errors_allowed_for(results, sampled)}. Hollow dots are the values "
        "before outliers were removed.",
        partial(counts.draw_values, values=values, label=label),
        partial(counts.values_table, values, label),
        width_mm=COLUMN_MM if len(results) == 1 else PAGE_MM,
        height_mm=max(35 + ROW_MM * len(results), 55),
    )


def bead_plot(line: BeadCalibration) -> Plot:
    """Show a calibration."""
    is_whole = line.table.query("molecules > 0")["used"].all()
    crosses = "" if is_whole else " Crosses are levels that were left out."
    return Plot(
        f"Calibration of {line.channel} by the beads in {line.name}",
        f"Top: n = {len(line.beads):,} single beads, split into levels at the dotted lines. Left: "
        "each level's median, less any blank's, against its stated dye molecules, with the line "
        f"fitted by least squares (slope {line.slope:.3f}). Right: how far each level lies off "
        f"that line; the band is ±{MAX_RESIDUAL:.0%}.{crosses}",
        partial(beads.draw_calibration, calibration=line),
        partial(beads.calibration_table, line),
        folded=True,
        height_mm=80,
    )


def gates_plot(run: Run, tube: TubeRecord) -> Plot:
    """Show a tube's gates on all its cells, on axes that suit every tube of the run."""

    def scatters() -> list[gates.Scatter]:
        channels = [channel for gate in tube.own_gates for channel in gate.channels]
        extents = extents_of(tubes_in(run.record), channels, run.method.signal)
        cells = as_measured(tube.source(), tube.spillover, run.method.signal)
        return gates.scatters_of(cells, tube.own_gates, extents)

    parts = [part for gate in tube.own_gates for part in gate.parts]
    pairs = {(part.x.channel, part.y.channel) for part in parts if isinstance(part, Polygon)}
    alone = {part.channel for part in parts if isinstance(part, Range)}.difference(*pairs)
    n_panels = max(len(pairs) + len(alone), 1)
    sizes = [
        f"{p.gate} {r.row['cells']:,}" for p, r in run.results.items() if p.sample == tube.name
    ]
    return Plot(
        f"The gates in {tube.name}",
        f"All events of the tube, with {count_of(len(tube.own_gates), 'gate')} drawn by hand; n "
        f"cells: {', '.join(sizes)}. On two channels, colour runs from blue to yellow with the "
        "logarithm of the events in a bin. Axes are in the file's units, after any compensation.",
        lambda figure: gates.draw_gates(figure, scatters(), tube.own_gates),
        lambda: gates.scatter_table(scatters()),
        folded=True,
        width_mm=COLUMN_MM if n_panels == 1 else PAGE_MM,
        height_mm=70 * round(math.sqrt(n_panels)),
    )
