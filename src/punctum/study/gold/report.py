"""Analysing a study's micrographs, each only once for the same inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import imagecodecs
import pandas as pd
from numpy.typing import NDArray

from punctum.base.progress import part_of
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.settings import GoldSettings
from punctum.gold.signalling.settings import SignallingSettings
from punctum.io.images import read_image
from punctum.store.cache import ResultCache, kept_thumbnail
from punctum.store.findings import problem_of
from punctum.store.keys import key_of, program_key
from punctum.store.links import IMAGE
from punctum.store.selection import Selection
from punctum.store.workers import run_tasks
from punctum.study.gold.analysis import analyse
from punctum.study.gold.comparison import Row
from punctum.study.gold.detection import THUMBNAIL_SIDE
from punctum.study.gold.image_report import ImageReport, report_image
from punctum.study.gold.measures import COMPARED, part_row
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.outlines import spelt_alike
from punctum.study.gold.single import single_output
from punctum.study.gold.summary import summary_output
from punctum.study.gold.text import exclusions
from punctum.study.kind import Request
from punctum.study.output import LongTable, Output
from punctum.study.overlay import backdrop

if TYPE_CHECKING:
    from punctum.study.gold.statistics import ImageStatistics

# Beyond this many images, smaller pictures keep the report light enough to open and to send.
MANY_IMAGES, SMALL_THUMBNAIL_SIDE = 150, 200

Analysed = tuple[ImageReport, "list[ImageStatistics]"]


def gold_output(selection: Selection[Micrograph], request: Request) -> Output:
    """Analyse the selected micrographs. The long tables are read back an image at a time."""
    settings = GoldSettings.from_dict(selection.settings)
    domains = DomainSettings.from_dict(selection.settings) if request.statistics else None
    cache = ResultCache[Analysed](request.folder, f"gold, statistics {request.statistics}")
    selection = replace(selection, specimens=spelt_alike(selection.specimens))
    keys = _analyse_new(selection, settings, domains, cache, request)
    reports, slow = [], []
    columns = {name: dict.fromkeys(["image", "group"]) for name in ("particles", "clusters")}
    for key in keys.values():
        report, statistics = cache[key]
        for name, table in report.tables.items():
            columns[name] |= dict.fromkeys(table)
        reports.append(replace(report, tables={}))
        slow += statistics

    def parts(name: str) -> Iterator[pd.DataFrame]:
        return (cache[key][0].tables[name] for key in keys.values())

    if len(keys) == 1:
        (specimen,) = (specimen for specimen in selection.specimens if specimen.name in keys)
        output = single_output(
            analyse(specimen, settings), _pixels(specimen), cache[keys[specimen.name]][0]
        )
        # Each plot takes as long as the detection, and this one serves only to check the diameter.
        del output.figures["particle_sizes"]
    else:
        specimens = {keys[s.name]: s for s in selection.specimens if s.name in keys}
        again = partial(_at_lengths, specimens, settings, request)
        long = {name: LongTable(list(each), partial(parts, name)) for name, each in columns.items()}
        output = summary_output(reports, list(specimens.values()), settings, again)
        output = replace(output, long_tables=long)
    if excluded := exclusions(selection.others):
        output = output.joined(Output("", "", methods=excluded))
    if domains is None or not slow:
        return output
    from punctum.study.gold.statistics import with_statistics

    signalling = SignallingSettings.from_dict(selection.settings)
    return with_statistics(output, slow, domains, signalling, part_of(request.progress, 0.6, 1))


def _analyse_new(
    selection: Selection[Micrograph],
    settings: GoldSettings,
    domains: DomainSettings | None,
    cache: ResultCache[Analysed],
    request: Request,
) -> dict[str, str]:
    """Fill the cache, and return the key of each image that could be analysed."""
    specimens = {specimen.name: specimen for specimen in selection.specimens}
    side = SMALL_THUMBNAIL_SIDE if len(specimens) > MANY_IMAGES else THUMBNAIL_SIDE
    shared = key_of(program_key(), settings, domains, side)
    keys = {name: key_of(shared, specimen) for name, specimen in specimens.items()}

    def arguments(name: str) -> tuple[object, ...]:
        thumbnail = kept_thumbnail(request.folder, specimens[name])
        return specimens[name], settings, domains, thumbnail, side

    for outcome in run_tasks(
        analyse_image,
        [name for name, key in keys.items() if key not in cache],
        arguments,
        workers=request.workers,
        progress=part_of(request.progress, 0, 0.6 if domains else 1),
        verb="Analysing",
    ):
        if outcome.error is None:
            cache[keys[outcome.name]] = outcome.value
        else:
            selection.problems.append(problem_of(outcome.name, outcome.error))
            del keys[outcome.name]
    cache.keep_only(set(keys.values()))
    return keys


def _at_lengths(
    specimens: Mapping[str, Micrograph],
    settings: GoldSettings,
    request: Request,
    lengths: Mapping[str, str],
) -> list[Row]:
    """Return the rows on which groups are compared, for images that are given by their keys."""
    cache, rows = ResultCache[list[Row]](request.folder, "gold, at one length"), []
    in_nm = any(length.endswith("nm") for length in lengths.values())
    keyed = {
        key_of(key, dict(lengths)): specimen
        for key, specimen in specimens.items()
        if specimen.pixel_size_nm or not in_nm  # The comparison names the others as a problem.
    }
    for key, specimen in keyed.items():
        if key not in cache:
            request.progress(0.6 if request.statistics else 1, f"Clustering {specimen.name}")
            parts = analyse(specimen, settings, lengths=lengths).subjects
            cache[key] = [part_row(part, COMPARED) for part in parts]
        rows += cache[key]
    cache.keep_only(keyed)
    return rows


def analyse_image(
    specimen: Micrograph,
    settings: GoldSettings,
    domains: DomainSettings | None,
    thumbnail: bytes,
    side: int,
) -> Analysed:
    """Do all the work on one image, with its tests and fits if there are settings for those."""
    result = analyse(specimen, settings)
    small = imagecodecs.jpeg_decode(thumbnail) if thumbnail else _pixels(specimen)
    report = report_image(result, backdrop(small, specimen.shape, side))
    if domains is None:
        return report, []
    from punctum.study.gold.statistics import image_statistics

    return report, [image_statistics(part, domains) for part in result.subjects]


def _pixels(specimen: Micrograph) -> NDArray[Any] | None:
    return read_image(specimen.files[IMAGE].address).plane_as_shown() if specimen.images else None
