"""From a folder to a written report, for any kind of study."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from punctum.base.progress import Progress, no_progress, part_of
from punctum.store.batch import detect_all
from punctum.store.discover import accept_changed_images, configure, study_for
from punctum.store.findings import Findings
from punctum.store.marked import reimport
from punctum.store.study import Study
from punctum.store.workers import ALL_CORES, Workers
from punctum.study.output import Output
from punctum.study.registry import Kind
from punctum.study.writing import write_output


@dataclass(frozen=True)
class Run:
    """What is asked of a run. ``settings`` holds only those that are to change.

    The study is kept in ``out``, unless ``source`` is itself a study.
    """

    source: Path
    out: Path
    settings: dict[str, Any] = field(default_factory=dict)
    statistics: bool = False
    accept_changed: bool = False
    workers: Workers = ALL_CORES


Writer = Callable[[Study, Run, Findings, Progress], Output]
"""Analyses a study and writes its report, whose notes tell the findings."""


def run_study(
    kind: Kind, run: Run, progress: Progress = no_progress, write: Writer | None = None
) -> tuple[Output, Findings]:
    """Bring a study up to date with its folder, detect what is left, and write the report."""
    study = study_for(run.source, kind.name, run.out)
    configure(study, **run.settings)
    if run.accept_changed:
        accept_changed_images(study)
    if Study.exists(run.source):
        findings = reimport(study)
    else:
        findings = kind.refresh(study, run.source, part_of(progress, 0, 0.05))
    split = 0.2 if run.statistics else 0.7
    batch = detect_all(study, kind.detector, part_of(progress, 0.05, split), workers=run.workers)
    findings.problems.extend(batch.problems)
    rest = part_of(progress, split, 1)
    if write is not None:
        return write(study, run, findings, rest), findings
    output = kind.output(study, part_of(rest, 0, 0.8), run.statistics)
    output = replace(output, notes=(*findings.lines(), *output.notes))
    write_output(output, run.out, progress=part_of(rest, 0.8, 1))
    return output, findings
