"""A whole flow experiment in words: its sentence, notes and methods paragraph."""

from collections.abc import Iterator

import pandas as pd

from punctum.base.text import count_of
from punctum.receptors.beads import BeadCalibration
from punctum.store.findings import listed
from punctum.study.receptors.analysis import FLUORESCENCE
from punctum.study.receptors.experiment import Run
from punctum.study.receptors.plots.axes import amount
from punctum.study.receptors.populations import Population
from punctum.study.receptors.record import COLUMNS, FURTHER_COLUMNS
from punctum.study.receptors.results import Result


def calibrations_in(run: Run) -> list[BeadCalibration]:
    """Return each line that was used, once."""
    lines = (line for result in run.results.values() for line in result.calibrations)
    return list({(line.name, line.channel, line.slope): line for line in lines}.values())


def overview(run: Run) -> str:
    """Give the results, after the number of tubes that lack one."""
    return f"{failures(run)} {_found(list(run.results.values()))}".strip()


def failures(run: Run) -> str:
    """Count the tubes and pools in which a population has no result, if there are any."""
    counts = []
    for noun, is_pool in (("tube", False), ("pool", True)):
        samples = {p.population.sample for p in run.plan if p.population.is_pool == is_pool}
        if failed := {p.sample for p in run.problems if p.is_pool == is_pool}:
            counts.append(f"{len(failed)} of {count_of(len(samples), noun)}")
    return f"{' and '.join(counts)} failed." if counts else ""


def statuses(run: Run) -> dict[str, str]:
    """Say in a word or two how each tube has fared, by its id."""
    populations: dict[str, list[Population]] = {}
    for planned in run.plan:
        if not planned.population.is_pool:
            populations.setdefault(planned.tubes[0].id, []).append(planned.population)

    def status(own: list[Population]) -> str:
        if n_failed := sum(population in run.problems for population in own):
            return "FAILED" if n_failed == len(own) else f"{n_failed} of {len(own)} FAILED"
        return "own control" if own[0].is_own_control else "ok"

    return {tube: status(own) for tube, own in populations.items()}


def _found(results: list[Result]) -> str:
    if len(results) == 1:
        return results[0].sentence
    by_quantity: dict[str, list[float]] = {}
    for result in results:
        mean = result.after.at["arithmetic mean", "value"]
        by_quantity.setdefault(result.quantity, []).append(mean)
    ranges = [
        f"from {amount(min(means))} to {amount(max(means))} ({quantity})"
        for quantity, means in by_quantity.items()
    ]
    sentence = f"{len(results)} populations, with means {' and '.join(ranges)}."
    called = [r.row["above_background"] for r in results if r.row["above_background"] is not None]
    if called:
        sentence += f" Above background: {called.count(True)} of the {len(called)} with a control."
    return sentence


def limits(run: Run) -> Iterator[str]:
    """Count the populations whose numbers are right but limited."""
    results = list(run.results.values())
    if none := [r.population.label for r in results if not r.after.notna().all(axis=None)]:
        yield f"Too many cells at or below zero for a geometric mean: {listed(none)}."
    for column, words in (("extrapolated_percent", "extrapolated"), ("saturated", "saturated")):
        if n := pd.Series([result.row[column] for result in results]).gt(0).sum():
            yield f"Some cells are {words} in {count_of(n, 'population')}: see '{column}'."


def notes(run: Run) -> Iterator[str]:
    """List what the user should know about the files and their calibration."""
    results = list(run.results.values())
    yield from dict.fromkeys(note for result in results for note in result.file_notes)
    if blanks := [r.population.sample for r in results if r.population.is_own_control]:
        yield f"Its own control, and so at background: {listed(blanks)}."
    if removed := [tube.name for tube in run.record.specimens if tube.state == "excluded"]:
        yield f"Removed in the panel, and left out: {listed(removed)}."
    labels = (column for planned in run.plan for column in planned.tubes[0].labels)
    if own := [column for column in labels if column not in (*COLUMNS, *FURTHER_COLUMNS)]:
        yield f"Copied from the sheet to the summary, and not used: {listed(own)}."
    if compensation := _compensation(results):
        yield compensation
    if raw := [r.population.sample for r in results if r.row["unit"] == FLUORESCENCE]:
        which = "these values" if len(raw) == len(results) else f"the values of {listed(raw)}"
        yield f"With no beads, {which} are fluorescence and not receptors per cell."
    yield from (warning for line in calibrations_in(run) for warning in line.warnings)
    if aside := [p.population.label for p in run.plan if p.cutoff and p.population.cutoff is None]:
        yield (
            "Set aside, since the channel, control or beads have changed: the cutoff set by hand "
            f"for {listed(aside)}."
        )


def methods(run: Run) -> str:
    """Describe the analysis for a paper."""
    method, results = run.method, list(run.results.values())
    tubes = [tube for planned in run.plan for tube in planned.tubes]
    steps = [_compensation(results)]
    if gates := dict.fromkeys(gate.name for tube in tubes for gate in tube.all_gates):
        steps.append(f"Cells were gated as {', '.join(gates)}.")
    if adjusted := [tube.name for tube in tubes if tube.adjustments]:
        steps.append(f"Gates were adjusted by hand for {listed(adjusted)}.")
    if private := [f"{g.name} in {tube.name}" for tube in tubes for g in tube.private_gates]:
        steps.append(f"These gates were drawn for one tube only: {listed(private)}.")
    guarded = ", guarded against stray values and the loss of bright subpopulations"
    guards = guarded if method.search.guards else ""
    steps.append(
        "Outliers were removed by the low bin search of Weddell and Imoukhuede (2014) at a "
        f"threshold of {method.search.threshold_percent:g}%{guards}."
    )
    if moved := [r.population.label for r in results if r.population.cutoff is not None]:
        steps.append(f"The cutoff was set by hand for {listed(moved)}.")
    if any(result.control.size for result in results):
        steps.append(
            "The mean of a gated control, cleaned of strays by the same search, was subtracted, "
            "and its error is in the intervals. Cells above its 99th percentile are positive."
        )
    if lines := calibrations_in(run):
        fits = "; ".join(
            f"{line.name}, {line.channel}, {line.table['used'].sum()} levels: "
            f"log10 F = {line.slope:.4f} log10 N {line.intercept:+.4f}"
            for line in lines
        )
        steps.append(
            f"Fluorescence F was converted to dye molecules N by beads ({fits}), in proportion "
            f"under the dimmest level, and divided by {method.signal.dyes_per_antibody:g} dye per "
            "antibody. The calibration's error is in the intervals."
        )
    steps.append("Cells at or below zero count in the arithmetic mean and median only.")
    if any(result.population.is_pool for result in results):
        steps.append("Replicates were pooled, with Student's t intervals across files.")
    if any(len(result.mixture) for result in results):
        number = method.mixture.components or "one to three distinct ones, chosen by BIC"
        steps.append(
            f"Mixtures of {method.mixture.mixture_shape} components ({number}) were fitted to all "
            "cells above zero by maximum likelihood."
        )
    if run.bootstraps:
        steps.append(
            f"The search was repeated {method.bootstrap.trials} times for each sample size, on "
            f"subsamples and with random cells raised by 20% (seed {method.bootstrap.seed})."
        )
    return " ".join(filter(None, steps))


def _compensation(results: list[Result]) -> str:
    tubes = [result for result in results if not result.population.is_pool]
    done = [result.population for result in tubes if result.row["compensated"]]
    if not done:
        return ""
    given = any(population.stains[0].spillover for population in done)
    matrix = "a spillover matrix set for the study" if given else "each file's spillover matrix"
    if len(done) == len(tubes):
        return f"Events were compensated with {matrix}."
    others = listed(result.population.sample for result in tubes if not result.row["compensated"])
    some = listed(population.sample for population in done)
    return f"Compensation with {matrix} was applied to {some}, and not to {others}."
