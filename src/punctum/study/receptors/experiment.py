"""From a flow study's record to every population's result."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.receptors.bootstraps import Bootstraps
from punctum.receptors.gates import Gate
from punctum.store.findings import Problem, problem_of
from punctum.store.record import Record
from punctum.store.sheet import folded, spelt_alike
from punctum.study.receptors.analysis import analyse
from punctum.study.receptors.populations import Population, Reference, Stain
from punctum.study.receptors.protocol import Method
from punctum.study.receptors.record import CONTROL, FILE, Cutoff, TubeRecord
from punctum.study.receptors.results import Result, result_of


@dataclass(frozen=True)
class Planned:
    """A population, with the tubes that it is drawn from."""

    population: Population
    tubes: tuple[TubeRecord, ...]

    @property
    def cutoff(self) -> Cutoff | None:
        """The cutoff that was set by hand, even if on another scale."""
        return _hand_cutoff(self.tubes, self.population.gate)


@dataclass(frozen=True, eq=False)
class Run:
    """Each planned population has a result or a problem."""

    record: Record[TubeRecord]
    plan: tuple[Planned, ...]
    results: dict[Population, Result]
    problems: dict[Population, Problem]
    bootstraps: Mapping[Population, Bootstraps] = field(default_factory=dict)

    @property
    def method(self) -> Method:
        """The settings that made it."""
        return Method.from_dict(self.record.settings)


def tubes_in(record: Record[TubeRecord]) -> list[TubeRecord]:
    """Return the tubes that have not been removed, in the order of the sheet."""
    included = (tube for tube in record.specimens if tube.state != "excluded")
    return spelt_alike(sorted(included, key=lambda tube: tube.row))


def plan_of(record: Record[TubeRecord], only: TubeRecord | None = None) -> tuple[Planned, ...]:
    """List each gate of each pool and then of each tube, or ``only`` those that hold one tube."""
    method, tubes = Method.from_dict(record.settings), tubes_in(record)
    pools: dict[tuple[str, str], list[TubeRecord]] = {}
    for tube in tubes:
        if pool := tube.cell("pool"):
            pools.setdefault((pool, tube.cell("receptor") or tube.channel), []).append(tube)
    samples = []
    for (pool, receptor), members in pools.items():
        clashes = pool in record.by_name or [name for name, _ in pools].count(pool) > 1
        if len(members) > 1:
            samples.append((f"{pool} ({receptor}, pooled)" if clashes else pool, members))
    plan = []
    for name, members in [*samples, *((tube.name, [tube]) for tube in tubes)]:
        if only is not None and all(tube.id != only.id for tube in members):
            continue
        stains = [{s.gate.name: s for s in _stains(tube, record.specimens)} for tube in members]
        for gate in (gate for gate in stains[0] if all(gate in each for each in stains)):
            gated, cutoff = tuple(each[gate] for each in stains), _hand_cutoff(members, gate)
            value = None
            if cutoff is not None and cutoff.scale == members[0].scale_key:
                value = math.inf if cutoff.value is None else cutoff.value
            plan.append(Planned(Population(name, gated, method, value), tuple(members)))
    return tuple(plan)


def _hand_cutoff(tubes: Sequence[TubeRecord], gate: str) -> Cutoff | None:
    return (tubes[0].pool_cutoffs if len(tubes) > 1 else tubes[0].cutoffs).get(gate)


def _stains(tube: TubeRecord, everyone: Sequence[TubeRecord]) -> Iterator[Stain]:
    source, beads = tube.source(), tube.beads(tube.channel)
    for gate in tube.counted_gates:
        control = _reference(tube, gate, everyone) if CONTROL in tube.files else None
        yield Stain(source, tube.channel, gate, control, beads, tube.spillover)


def _reference(tube: TubeRecord, gate: Gate, everyone: Sequence[TubeRecord]) -> Reference:
    """A control with a row of its own takes that row's beads, and any gates adjusted there."""
    rows = [other for other in everyone if other.place(FILE) == tube.place(CONTROL)]
    if not rows:
        return Reference(tube.source(CONTROL), gate, None)

    def likeness(row: TubeRecord) -> tuple[bool, bool, bool]:
        same_receptor = folded(row.cell("receptor")) == folded(tube.cell("receptor")) != ""
        return row.id == tube.id, folded(row.channel) == folded(tube.channel), same_receptor

    own = max(rows, key=likeness)
    beads = own.beads(own.channel if any(likeness(own)) else tube.channel)
    if own.place("beads") == tube.place("beads"):
        beads = None
    if own.adjustments or own.is_private(gate.name):
        gate = next((each for each in own.own_gates if each.name == gate.name), gate)
    return Reference(tube.source(CONTROL), gate, beads)


def run_experiment(record: Record[TubeRecord], progress: Progress = no_progress) -> Run:
    """Analyse every population. One that fails does not stop the others."""
    plan, results, problems = plan_of(record), {}, {}
    for done, planned in enumerate(plan):
        population = planned.population
        progress(done / len(plan), f"Analysing {population.label}")
        try:
            results[population] = result_of(population)
        except InputError as error:
            problems[population] = problem_of(population.label, error)
    return Run(record, plan, results, problems)


def with_bootstraps(run: Run, progress: Progress = no_progress) -> Run:
    """Add both bootstraps to every population that has cells enough."""
    finished, step = {}, 1 / max(len(run.results), 1)
    for done, population in enumerate(run.results):
        if (analysis := analyse(population)).can_bootstrap:
            share = part_of(progress, done * step, (done + 1) * step)
            finished[population] = analysis.bootstraps(share)
    return replace(run, bootstraps=finished)
