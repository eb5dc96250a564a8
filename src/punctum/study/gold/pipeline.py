"""A study of gold particles: its detection, its results and its report."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import imagecodecs
import pandas as pd
import tifffile

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.micrographs import simulate_micrograph
from punctum.gold.settings import GoldSettings
from punctum.io.images import read_image
from punctum.io.settings import ImportSettings
from punctum.store.batch import Detection, Detector
from punctum.store.discover import refresh
from punctum.store.entry import IMAGE, MARKED, Entry, Problem, link_problems
from punctum.store.findings import Findings, problem_of
from punctum.store.selection import select
from punctum.store.specimen import Specimen
from punctum.store.study import Study
from punctum.store.thumbnails import kept_thumbnail
from punctum.store.workers import ALL_CORES, Workers, run_tasks
from punctum.study.gold import summary as gold_study
from punctum.study.gold.analysis import (
    GoldResult,
    analyse,
    find_particles,
    frame_details,
    is_analysed,
    with_sizes,
)
from punctum.study.gold.sample import SAMPLE_SETTINGS
from punctum.study.output import Output
from punctum.study.overlay import as_jpeg, backdrop
from punctum.study.registry import Kind
from punctum.study.run import Run
from punctum.study.spool import Spool, spooling
from punctum.study.writing import write_output

THUMBNAIL_SIDE = 400
# Beyond this many images, smaller pictures keep the report light enough to open and to send.
MANY_IMAGES, SMALL_THUMBNAIL_SIDE = 150, 200
SAMPLE_SHAPE = (900, 900)
SAMPLE_COUNTS = {"control": (110, 95, 125), "treated": (190, 220, 175)}
LONG_TABLES = ("particles", "clusters")


def _detect(entry: Entry, record: dict[str, Any]) -> Detection:
    settings = GoldSettings.from_dict(record)
    pixels = read_image(entry.files[IMAGE]).plane()
    details, thumbnail = (
        frame_details(pixels),
        as_jpeg(backdrop(pixels, entry.shape, THUMBNAIL_SIDE)),
    )
    if MARKED in entry.files:
        return Detection(None, 0, details, thumbnail)
    radius = settings.diameters_px(entry.pixel_size_nm)[0] / 2
    return Detection(
        find_particles(pixels, entry.pixel_size_nm, settings), radius, details, thumbnail
    )


def _inputs(entry: Entry, record: dict[str, Any]) -> Any:
    if MARKED in entry.files:
        return None
    settings = GoldSettings.from_dict(record)
    return settings.diameters_px(entry.pixel_size_nm), settings.polarity


DETECTOR = Detector(_detect, _inputs)


def results(
    study: Study, progress: Progress = no_progress, names: Collection[str] | None = None
) -> list[GoldResult]:
    """Analyse the images, or those in ``names``, that are neither excluded nor undetected."""
    settings, found = GoldSettings.from_dict(study.settings), []
    chosen = [name for name in select(study).names if names is None or name in names]
    for done, name in enumerate(chosen):
        progress(done / len(chosen), f"Clustering {name}")
        try:
            found.append(analyse(study.specimen(name), settings))
        except ValueError as error:
            raise InputError(problem_of(name, error).message) from error
    return found


def study_output(
    study: Study,
    progress: Progress = no_progress,
    statistics: bool = False,
    workers: Workers = ALL_CORES,
) -> Output:
    """Analyse a study as it stands, with the tests and domain fits if ``statistics``."""
    with spooling(LONG_TABLES) as spools:
        output = _output(study, spools, Findings(study.problems()), statistics, workers, progress)
        long = {name: spool.whole() for name, spool in spools.items()}
    return replace(output, tables={"images": output.tables["images"]} | long | output.tables)


def write_report(study: Study, run: Run, findings: Findings, progress: Progress) -> Output:
    """Write all of `study_output`, and return it without the tables of particles and clusters.

    Those go to disk an image at a time, so that memory does not grow with the study.
    """
    with spooling(LONG_TABLES) as spools:
        analysis = part_of(progress, 0, 0.8)
        output = _output(study, spools, findings, run.statistics, run.workers, analysis)
        long = {name: spool.long_table() for name, spool in spools.items()}
        write_output(replace(output, long_tables=long), run.out, progress=part_of(progress, 0.8, 1))
    return output


def _output(
    study: Study,
    spools: dict[str, Spool],
    findings: Findings,
    statistics: bool,
    workers: Workers,
    progress: Progress,
) -> Output:
    domains = DomainSettings.from_dict(study.settings) if statistics else None
    selection = select(study, DETECTOR, findings.problems)
    split = 0.6 if statistics else 1
    each = part_of(progress, 0, split)
    reports = _reports(study, selection.names, domains, spools, findings.problems, workers, each)
    settings = GoldSettings.from_dict(study.settings)
    output = gold_study.study_output(reports, settings, domains, part_of(progress, split, 1))
    imports = ImportSettings.from_dict(study.settings).to_dict()
    return replace(
        output,
        settings=output.settings | {key: value for key, value in imports.items() if value},
        notes=(*findings.lines(), *selection.notes, *output.notes),
    )


def _reports(
    study: Study,
    names: list[str],
    statistics: DomainSettings | None,
    spools: dict[str, Spool],
    problems: list[Problem],
    workers: Workers,
    progress: Progress,
) -> list[gold_study.ImageReport]:
    """Analyse every selected image, and pass its long tables on as soon as they arrive."""
    settings = GoldSettings.from_dict(study.settings)
    places = {name: place for place, name in enumerate(names)}
    side = SMALL_THUMBNAIL_SIDE if len(places) > MANY_IMAGES else THUMBNAIL_SIDE

    def arguments(name: str) -> Sequence[Any]:
        entry = study.entry(name)
        return entry, study.specimen(name), settings, statistics, kept_thumbnail(study, entry), side

    reports = {}
    for outcome in run_tasks(
        _report, names, arguments, workers=workers, progress=progress, verb="Analysing"
    ):
        if outcome.error is not None:
            problems.append(problem_of(outcome.name, outcome.error))
            continue
        reports[places[outcome.name]], tables = outcome.value
        for name, table in tables.items():
            spools[name].put(places[outcome.name], table)
    return [reports[place] for place in sorted(reports)]


def _report(
    entry: Entry,
    specimen: Specimen,
    settings: GoldSettings,
    statistics: DomainSettings | None,
    thumbnail: bytes,
    side: int,
) -> tuple[gold_study.ImageReport, dict[str, pd.DataFrame]]:
    result = analyse(specimen, settings)
    labels = entry.labels | {"state": entry.state}
    picture = backdrop(_small_image(entry, thumbnail), entry.shape, side)
    report = gold_study.report_image(result, labels, MARKED in entry.files, picture, statistics)
    return report, gold_study.long_tables(result)


def _small_image(entry: Entry, thumbnail: bytes) -> Any:
    """Return pixels for an overlay's backdrop, or None if the image is not to be had."""
    if thumbnail:
        return imagecodecs.jpeg_decode(thumbnail)
    if IMAGE not in entry.files or link_problems(entry):
        return None
    return read_image(entry.files[IMAGE]).channel()


def _read_images(entry: Entry, record: dict[str, Any]) -> dict[str, Any]:
    return {role: read_image(path).plane() for role, path in entry.images.items()}


def _row(entry: Entry, specimen: Specimen, record: dict[str, Any]) -> dict[str, Any]:
    settings = GoldSettings.from_dict(record)
    points = with_sizes(specimen.counted(settings.sensitivity), specimen, settings)
    return {"particles": int(is_analysed(points, specimen, settings).sum())}


def _write_sample(folder: Path) -> dict[str, Any]:
    for group, counts in SAMPLE_COUNTS.items():
        (folder / group).mkdir(parents=True, exist_ok=True)
        for number, count in enumerate(counts, 1):
            made = simulate_micrograph(SAMPLE_SHAPE, seed=count, n_particles=count)
            tifffile.imwrite(
                folder / group / f"simulated_{number}.tif",
                made.image,
                imagej=True,
                resolution=(1 / made.pixel_size_nm,) * 2,
                metadata={"unit": "nm"},
            )
    return {"diameter": SAMPLE_SETTINGS.diameter}


KIND = Kind("gold", "particle", refresh, DETECTOR, _read_images, _row, study_output, _write_sample)
