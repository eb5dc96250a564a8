"""The methods of a flow experiment, fit for a paper. They name only what was done in the run."""

from collections.abc import Iterator

from punctum.base.text import count_of
from punctum.receptors.beads import BeadCalibration
from punctum.receptors.gates import Gate, Polygon, Range
from punctum.store.findings import listed
from punctum.study.receptors.experiment import Run
from punctum.study.receptors.paper import PAPER
from punctum.study.receptors.plots.axes import amount
from punctum.study.receptors.run_text import (
    calibrations_in,
    compensation,
    errors_allowed_for,
    excluded,
)


def methods(run: Run) -> str:
    """Describe the tubes, the way from fluorescence to counts, and the statistics."""
    paragraphs = ([*_tubes(run), *_gates(run)], [*_search(run), *_scale(run)], _statistics(run))
    return "\n\n".join(" ".join(filter(None, steps)) for steps in paragraphs)


def _tubes(run: Run) -> Iterator[str]:
    results = [result for result in run.results.values() if not result.population.is_pool]
    n_tubes = len({result.population.sample for result in results})
    channels = listed(str(result.row["channel"]) for result in results)
    yield f"Cells were measured in {count_of(n_tubes, 'tube')}, in {channels}."
    if removed := excluded(run):
        yield f"Excluded by hand: {count_of(len(removed), 'tube')} ({listed(removed)})."
    if failed := [population.label for population in run.problems]:
        n_populations = count_of(len(failed), "population")
        yield f"Left out, since no count could be made: {n_populations} ({listed(failed)})."
    yield compensation(results)


def _gates(run: Run) -> Iterator[str]:
    tubes = {t.id: t for p in run.plan if p.population in run.results for t in p.tubes}.values()
    if gates := dict.fromkeys(gate for tube in tubes for gate in tube.gates):
        shapes = "; ".join(map(_gate_text, gates))
        yield f"Cells were selected by {count_of(len(gates), 'gate')} drawn by hand: {shapes}."
    if adjusted := [tube.name for tube in tubes if tube.adjustments]:
        n_tubes = count_of(len(adjusted), "tube")
        yield f"Gates were adjusted by hand in {n_tubes} ({listed(adjusted)})."
    if private := [f"{g.name} in {tube.name}" for tube in tubes for g in tube.private_gates]:
        yield f"These gates were drawn by hand for one tube only: {listed(private)}."


def _gate_text(gate: Gate) -> str:
    return f"{gate.name} ({', then '.join(map(_shape_text, gate.parts)) or 'all cells'})"


def _shape_text(shape: Range | Polygon) -> str:
    if isinstance(shape, Polygon):
        return f"a polygon on {shape.x.channel} and {shape.y.channel}"
    ends = {"from": shape.low, "up to": shape.high}
    limits = (f"{word} {amount(end)}" for word, end in ends.items() if end is not None)
    return " ".join([shape.channel, *limits])


def _search(run: Run) -> Iterator[str]:
    search = run.method.search
    by_hand = [population.label for population in run.results if population.cutoff is not None]
    if len(by_hand) < len(run.results):
        yield (
            f"Outliers were removed by the low bin search of {PAPER}, at a threshold of "
            f"{search.threshold_percent:g}%."
        )
        if search.guards:
            yield (
                "Unlike theirs, it was guarded against stray values and the loss of bright "
                "subpopulations."
            )
    if by_hand:
        n_populations = count_of(len(by_hand), "population")
        yield f"The cutoff for outliers was set by hand in {n_populations} ({listed(by_hand)})."


def _scale(run: Run) -> Iterator[str]:
    stains = [population.stains[0] for population in run.results]
    if controls := [stain.control.source.name for stain in stains if stain.control]:
        which = "each cell"
        if len(controls) < len(stains):
            which += f" in {len(controls)} of the {len(stains)} populations"
        gated = ", in the same gate" if any(stain.gate.parts for stain in stains) else ""
        yield (
            f"The mean of a control ({listed(controls)}{gated}), cleaned of strays by the low bin "
            f"search, was subtracted from {which}. Percent positive is 100 \N{MULTIPLICATION SIGN} "
            "(1 - a / b), where a and b are the shares of the kept cells and of the control that "
            "lie under the control's 99th percentile. A population is above background if its mean "
            "exceeds the detection limit and its own sampling error."
        )
    if lines := calibrations_in(run):
        yield (
            "Fluorescence F was converted to dye molecules N by calibration beads "
            f"({'; '.join(map(_line_text, lines))}), in proportion under the dimmest level, and "
            f"divided by {run.method.signal.dyes_per_antibody:g} dye per antibody."
        )


def _line_text(line: BeadCalibration) -> str:
    levels = line.table[line.table["molecules"] > 0]
    unused = ", ".join(map(amount, levels.loc[~levels["used"], "molecules"]))
    left_out = f", with {unused} left out by hand" if unused else ""
    return (
        f"{line.name}, {line.channel}, {levels['used'].sum()} levels{left_out}: "
        f"log10 F = {line.slope:.4f} log10 N {line.intercept:+.4f}"
    )


def _statistics(run: Run) -> Iterator[str]:
    method, results = run.method, list(run.results.values())
    yield f"A tube's 95% intervals allow for {errors_allowed_for(results)}."
    if any(result.row["at_or_below_zero"] for result in results):
        yield "Cells at or below zero count in the arithmetic mean and median only."
    if any(result.population.is_pool for result in results):
        yield "Replicates were pooled, with Student's t intervals across files."
    if any(len(result.mixture) for result in results):
        number = method.mixture.components or "one to three distinct ones, chosen by BIC"
        yield (
            f"Mixtures of {method.mixture.mixture_shape} components ({number}) were fitted to all "
            "cells above zero by maximum likelihood."
        )
    if done := [population for population in run.bootstraps if population in run.results]:
        yield (
            f"In {count_of(len(done), 'population')}, the search was repeated "
            f"{method.bootstrap.trials} times for each sample size, on subsamples and with random "
            f"cells raised by 20% (seed {method.bootstrap.seed})."
        )
