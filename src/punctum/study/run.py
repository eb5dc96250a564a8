"""From a folder or a file to a written report, for any kind of study."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.settings import describe
from punctum.base.text import count_of
from punctum.io.images import is_image, split_address
from punctum.io.points import POINT_SUFFIXES
from punctum.io.tables import read_table
from punctum.store.batch import detect_all
from punctum.store.discover import Found, Look
from punctum.store.findings import Findings, listed
from punctum.store.listing import Listing, pair_by_name, scenes_of
from punctum.store.sheet import named, read_sheet, with_cells
from punctum.store.specimen import Specimen
from punctum.store.study import Study
from punctum.store.workers import ALL_CORES, Workers
from punctum.study.kind import Kind, Request
from punctum.study.opening import new_study, source_given, study_for
from punctum.study.output import Output
from punctum.study.results import Snapshot
from punctum.study.steps import configure, refresh
from punctum.study.writing import write_output, written_with


@dataclass(frozen=True)
class Run:
    """What is asked of a run. ``settings`` holds only those that are to change.

    A new study of a folder is kept in ``out``.
    """

    source: Path
    out: Path
    settings: dict[str, Any] = field(default_factory=dict)
    statistics: bool = False
    workers: Workers = ALL_CORES
    accept_changed: bool = False
    detect_again: bool = False
    replace_pixel_size: bool = False
    sheet: Path | None = None
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    prepare: Callable[[Study[Any], Progress], list[str]] = lambda *_: []
    """The subject's own step before detection, which returns what there is to tell."""


def run_study(kind: Kind[Any], run: Run, progress: Progress = no_progress) -> Output:
    """Bring a study up to date, detect what is left, and write the report. Return its words."""
    if run.replace_pixel_size and run.settings.get("pixel_size") is None:
        raise InputError("--replace-pixel-size needs --pixel-size.")
    if (run.source.is_dir() and not is_image(run.source)) or source_given(run.source) is None:
        source, looking = source_given(run.source), part_of(progress, 0, 0.05)
        study = study_for(run.source, kind.name, run.out)
        look = partial(refresh, study, source, looking, accept_changed=run.accept_changed)
        findings = look(changes=run.settings)
        if _edit(study, run):
            findings = replace(look(), news=findings.news)
        if run.sheet:
            findings.news.extend(read_table(run.sheet).attrs.get("notes", ()))
        findings.news.extend([*_remembered(study, kind, run), *_overruled(study, run)])
        return _finish(study, kind, run, findings, progress, {"study": str(study.folder)})
    with tempfile.TemporaryDirectory() as scratch:
        study = new_study(scratch, kind.name)
        configure(study, **run.settings)
        return _finish(study, kind, run, _take_one_file(study, kind, run), progress, {})


def _finish(
    study: Study[Any],
    kind: Kind[Any],
    run: Run,
    findings: Findings,
    progress: Progress,
    about: dict[str, str],
) -> Output:
    split = 0.2 if run.statistics else 0.7
    detecting, rest = part_of(progress, 0.05, split), part_of(progress, split, 1)
    findings.news.extend(run.prepare(study, part_of(detecting, 0, 0)))
    batch = detect_all(study, kind.detector, detecting, workers=run.workers, again=run.detect_again)
    findings.problems.extend(batch.problems)
    snapshot = Snapshot(study, kind, findings)
    if not about and snapshot.selection.problems and not snapshot.selection.specimens:
        raise InputError(snapshot.selection.problems[0].message)
    key = snapshot.key(run.statistics)
    if (output := written_with(run.out, key)) is None:
        request = Request(study.folder, run.statistics, run.workers, part_of(rest, 0, 0.8))
        output = snapshot.output(request)
        output = replace(output, settings=output.settings | about, key=key)
        if study.follow():
            raise InputError("Another program changed the study during this run. Run it again.")
        write_output(output, run.out, progress=part_of(rest, 0.8, 1))
    return replace(output, notes=(*findings.news, *output.notes))


def _take_one_file(study: Study[Any], kind: Kind[Any], run: Run) -> Findings:
    """Make a study of one file's scenes. A pixel size that is given is meant for that file."""
    path, findings = run.source.absolute(), Findings()
    file = split_address(path)[0]
    found = [Found(path.name, {}, (path,))]
    if is_image(path):
        listing = Listing(scenes_of(file.name, path), [])
        found = kind.find(study.record, file.parent, listing, findings)
        tables = [p for p in file.parent.iterdir() if p.suffix.lower() in POINT_SUFFIXES]
        pairs = pair_by_name([file], tables, file.parent)
        if beside := listed(sorted(table.name for table, owners in pairs.items() if owners)):
            findings.notes.append(f"Passed over: {beside}. To use such files, give their folder.")
    study.change(
        lambda r: Look(r, study.specimen_type, findings).at_folder(file.parent, found, no_progress)
    )
    if not study.specimens:
        raise InputError(" ".join(findings.lines()))
    _edit(study, replace(run, replace_pixel_size="pixel_size" in run.settings))
    return findings


def _edit(study: Study[Any], run: Run) -> bool:
    """Do the hand work that the options ask for, and say whether they asked for any."""
    specimens, settings = study.specimens, study.settings
    cells = read_sheet(run.sheet, specimens) if run.sheet else {}
    excluded, included = (
        {s.id for n in each for s in named(specimens, n)} for each in (run.exclude, run.include)
    )

    def edited(specimen: Specimen) -> Specimen:
        specimen = with_cells(specimen, cells.get(specimen.id, {}))
        if run.replace_pixel_size:
            specimen = specimen.with_pixel_size(settings["pixel_size"], settings)
        if specimen.id in excluded | included:
            specimen = specimen.excluded(specimen.id in excluded)
        return specimen

    if asked := bool(cells or excluded or included or run.replace_pixel_size):
        study.edit_all({specimen.id: edited for specimen in specimens})
    return asked


def _remembered(study: Study[Any], kind: Kind[Any], run: Run) -> list[str]:
    """Name the study's settings that this run does not give, and that are not the defaults."""
    defaults = {
        field.name: field.default for each in kind.settings_types for field in describe(each)
    }
    options = [
        f"--{name.replace('_', '-')} {value}"
        for name, value in study.settings.items()
        if name in defaults.keys() - run.settings.keys() and value not in (defaults[name], None)
    ]
    lines = [f"Remembered from earlier: {', '.join(options)}."] if options else []
    if study.folder not in (run.out.resolve(), run.source.resolve()):
        lines.insert(0, f"The study is in {study.folder}.")
    return lines


def _overruled(study: Study[Any], run: Run) -> list[str]:
    """Name the specimens that keep a value of their own against an option."""
    lines, size = [], run.settings.get("pixel_size")
    if size and (own := sum(specimen.pixel_size_nm != size for specimen in study.specimens)):
        lines.append(
            f"The recorded or typed pixel size stays in {count_of(own, 'image')}. "
            "To replace it, add --replace-pixel-size."
        )
    names = [specimen.name for specimen in study.specimens if specimen.sensitivity is not None]
    if names and "sensitivity" in run.settings:
        lines.append(f"These keep the sensitivity that was set for them: {listed(names)}.")
    return lines
