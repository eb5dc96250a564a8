"""A whole flow experiment in words: its sentence, answer and notes."""

from collections.abc import Iterator, Sequence

import pandas as pd

from punctum.base.text import count_of
from punctum.receptors.beads import BeadCalibration
from punctum.store.findings import listed
from punctum.study.receptors.analysis import FLUORESCENCE
from punctum.study.receptors.experiment import Run
from punctum.study.receptors.paper import UNREAD_CORRECTION
from punctum.study.receptors.plots.axes import amount, interval_text
from punctum.study.receptors.populations import UNGATED, Population
from punctum.study.receptors.record import COLUMNS, FURTHER_COLUMNS
from punctum.study.receptors.results import Result

MEAN = "arithmetic mean"
MEAN_HEADING = "Mean (95% interval)"
MOST_ANSWER_ROWS = 12


def calibrations_in(run: Run) -> list[BeadCalibration]:
    """Return each line that was used, once."""
    lines = (line for result in run.results.values() for line in result.calibrations)
    return list({(line.name, line.channel, line.slope): line for line in lines}.values())


def errors_allowed_for(results: Sequence[Result], sampled: str = "cells") -> str:
    """Name all that these populations' own intervals hold. The cells are often the least of it."""
    shared = []
    if any(result.control.size for result in results):
        shared.append("the control")
    if any(result.calibrations for result in results):
        shared.append("the beads")
    further = f" and the error of {' and '.join(shared)}" if shared else ""
    return f"the sampling of {sampled}{further}"


def excluded(run: Run) -> list[str]:
    """Name the tubes that the user has removed."""
    return [tube.name for tube in run.record.specimens if tube.state == "excluded"]


def overview(run: Run, finding: str) -> str:
    """Give what the conditions show or else the populations' levels, and then count the tubes."""
    results = list(run.results.values())
    if len(results) == 1:
        return f"{results[0].sentence} {failures(run)}".strip()
    called = [r.row["above_background"] for r in results if r.row["above_background"] is not None]
    above = f"Above background: {called.count(True)} of {count_of(len(called), 'population')}"
    parts = finding or _levels(run), f"{above} with a control." if called else "", failures(run)
    return " ".join(filter(None, parts))


def answer(run: Run) -> pd.DataFrame | None:
    """Tabulate one population's four values, or a few populations' means, for a reader."""
    results = list(run.results.values())
    if len(results) > MOST_ANSWER_ROWS:
        return None
    if len(results) == 1:
        (result,) = results
        values = {name.capitalize(): _with_interval(result, name) for name in result.after.index}
        heading = f"{result.quantity} (95% interval)"
        return pd.DataFrame([pair for pair in values.items() if pair[1]], columns=["", heading])
    conditions, any_net = _conditions(run), any(result.control.size for result in results)
    table = pd.DataFrame(
        {
            "Sample": result.population.sample,
            "Population": result.population.gate,
            "Condition": conditions[result.population],
            "Measured": result.quantity,
            MEAN_HEADING: _with_interval(result, MEAN),
            "Geometric mean": _with_interval(result, "geometric mean"),
            "Positive": _positive(result) if any_net else "",
        }
        for result in results
    )
    if table["Geometric mean"].eq("").any():
        table = table.drop(columns="Geometric mean")
    return narrowed(table)


def narrowed(table: pd.DataFrame) -> pd.DataFrame:
    """Drop an answer's empty columns, and say once, in the mean's heading, what all rows share."""
    alike = [name for name in ("Measured", "Population") if name in table]
    alike = [name for name in alike if table[name].nunique() == 1]
    shared = [table[name].iloc[0] for name in alike if table[name].iloc[0] != UNGATED.name]
    table = table.loc[:, table.ne("").any()].drop(columns=alike)
    heading = f"Mean {', '.join(shared)} (95% interval)" if shared else MEAN_HEADING
    return table.rename(columns={MEAN_HEADING: heading})


def _with_interval(result: Result, statistic: str) -> str:
    values = result.after.loc[statistic]
    return "" if values.isna().any() else interval_text(*values)


def _positive(result: Result) -> str:
    if (is_above := result.row["above_background"]) is None:
        return "no control subtracted"
    return f"{result.row['positive_percent']:.3g}%" if is_above else "not above background"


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


def _conditions(run: Run) -> dict[Population, str]:
    return {p.population: "" if p.population.is_pool else p.tubes[0].group for p in run.plan}


def _levels(run: Run) -> str:
    by_quantity: dict[str, dict[str, float]] = {}
    conditions = _conditions(run)
    for population, result in run.results.items():
        condition, name = conditions[population], population.label
        means = by_quantity.setdefault(result.quantity, {})
        means[f"{condition} ({name})" if condition else name] = result.after.at[MEAN, "value"]
    sentences = []
    for quantity, means in by_quantity.items():
        low, *others = (f"{amount(means[n])} in {n}" for n in sorted(means, key=means.__getitem__))
        level = f"runs from {low} to {others[-1]}" if others else f"is {low}"
        sentences.append(f"{quantity}: the mean {level}.")
    return " ".join(sentences)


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
    if removed := excluded(run):
        yield f"Removed in the panel, and left out: {listed(removed)}."
    labels = (column for planned in run.plan for column in planned.tubes[0].labels)
    if own := [column for column in labels if column not in (*COLUMNS, *FURTHER_COLUMNS)]:
        yield f"Copied from the sheet to the summary, and not used: {listed(own)}."
    if compensated := compensation(results):
        yield compensated
    if raw := [r.population.sample for r in results if r.row["unit"] == FLUORESCENCE]:
        which = "these values" if len(raw) == len(results) else f"the values of {listed(raw)}"
        yield f"With no beads, {which} are fluorescence and not receptors per cell."
    yield from (warning for line in calibrations_in(run) for warning in line.warnings)
    if aside := [p.population.label for p in run.plan if p.cutoff and p.population.cutoff is None]:
        yield (
            "Set aside, since the channel, control or beads have changed: the cutoff set by hand "
            f"for {listed(aside)}."
        )
    if any(population.cutoff is None for population in run.results):
        yield UNREAD_CORRECTION


def compensation(results: list[Result]) -> str:
    """Say which tubes were compensated, and with what."""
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
