"""One micrograph or point file, straight from disk to its output."""

from dataclasses import replace
from pathlib import Path

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress, part_of
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.settings import GoldSettings
from punctum.io.images import Image, read_image
from punctum.io.marked import frame_for, read_one_image
from punctum.io.points import POINT_SUFFIXES
from punctum.io.settings import ImportSettings
from punctum.spatial.corrections import empty_table, from_marked
from punctum.store.specimen import Specimen
from punctum.study.gold.analysis import analyse, find_particles, frame_details, merge_candidates
from punctum.study.gold.micrograph import gold_output
from punctum.study.gold.summary import with_statistics
from punctum.study.output import Output


def file_output(
    path: Path,
    settings: GoldSettings,
    imports: ImportSettings,
    statistics: DomainSettings | None = None,
    progress: Progress = no_progress,
) -> Output:
    """Analyse a file and, given settings for them, add the tests and domain fits."""
    image = None if path.suffix.lower() in POINT_SUFFIXES else read_image(path)
    if image is None:
        specimen = _marked(path, imports)
    else:
        specimen = _detected(image, settings, imports, part_of(progress, 0, 0.3))
    result = analyse(specimen, settings)
    output = gold_output(result, image and image.data, part_of(progress, 0.3, 0.4))
    if statistics is not None:
        output = with_statistics(output, result, statistics, part_of(progress, 0.4, 1))
    if image is not None and image.message:
        return replace(output, notes=(image.message, *output.notes))
    return output


def _marked(path: Path, imports: ImportSettings) -> Specimen:
    shape = frame_for(path, imports)
    points = read_one_image(path, imports, imports.pixel_size, shape)
    size = imports.pixel_size or points.attrs.get("pixel_size_nm")
    return Specimen(path.name, shape, from_marked(points), size)


def _detected(
    image: Image, settings: GoldSettings, imports: ImportSettings, progress: Progress
) -> Specimen:
    pixels, size = image.plane(), imports.pixel_size or image.pixel_size_nm
    try:
        candidates = find_particles(pixels, size, settings, progress)
    except InputError as error:
        raise InputError(f"{image.path.name}: {error} {image.message}".strip()) from error
    points = merge_candidates(empty_table(), candidates, size, settings)
    return Specimen(image.path.name, image.shape, points, size, details=frame_details(pixels))
