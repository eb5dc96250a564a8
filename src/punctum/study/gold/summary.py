"""Many micrographs as one result, in which the image is the replicate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from punctum.base.progress import Progress, no_progress, part_of
from punctum.base.text import count_of
from punctum.base.units import with_units
from punctum.gold.domains.settings import DomainSettings
from punctum.gold.settings import GoldSettings
from punctum.study.gold.analysis import GoldResult
from punctum.study.gold.micrograph import methods, overlay, pattern_of, random_columns
from punctum.study.gold.pattern.output import pattern_output, pattern_row
from punctum.study.output import Output, Picture
from punctum.study.overlay import as_jpeg

if TYPE_CHECKING:
    from punctum.study.gold.domains.images import Fitted

TITLE = "Gold particles study"
POINT_FILE = "point file"
MEASURES = {
    "density_per_um2": "Density (per µm²)",
    "density_per_px2": "Density (per px²)",
    "clustered_share": "Clustered share",
    "mean_cluster_size": "Mean cluster size",
    "enrichment": "Enrichment",
}


@dataclass(frozen=True)
class Statistics:
    """One image's slow results. ``cells`` already carry their units."""

    result: GoldResult
    cells: dict[str, Any]
    methods: str
    fit: Fitted | str


@dataclass(frozen=True)
class ImageReport:
    """What a study keeps of each image. It is small unless it has ``statistics``."""

    name: str
    group: str
    pixel_size_nm: float | None
    summary: dict[str, Any]
    labels: dict[str, str]
    overlay: bytes
    statistics: Statistics | None


def report_image(
    result: GoldResult,
    labels: dict[str, str],
    marked: bool,
    backdrop: NDArray[np.uint8],
    statistics: DomainSettings | None,
) -> ImageReport:
    """Summarise one image and, given settings for them, run its tests and domain fits.

    ``marked`` says that its points came from a file.
    """
    points = result.specimen.counted(result.settings.sensitivity)
    return ImageReport(
        result.name,
        result.group,
        result.pixel_size_nm,
        result.summary | {"not_counted": len(points) - len(result.particles)},
        labels | {"points_from": POINT_FILE if marked else "Punctum"},
        as_jpeg(overlay(result, backdrop)),
        None if statistics is None else image_statistics(result, statistics),
    )


def long_tables(result: GoldResult) -> dict[str, pd.DataFrame]:
    """Return an image's rows for the study's tables of particles and of clusters."""
    tables = result.tables()
    return {
        name: tables[name].assign(image=result.name, group=result.group)
        for name in ("particles", "clusters")
    }


def image_statistics(result: GoldResult, settings: DomainSettings) -> Statistics:
    """Test one image for clustering and fit its domains."""
    from punctum.study.gold.domains.images import fit_image

    pattern = pattern_of(result)
    cells = random_columns(result.at_random()) | pattern_row(pattern)
    return Statistics(result, cells, pattern_output(pattern).methods, fit_image(result, settings))


def with_statistics(
    output: Output, result: GoldResult, settings: DomainSettings, progress: Progress = no_progress
) -> Output:
    """Add the tests of clustering and the domain fits to a single image's output."""
    from punctum.study.gold.domains.images import domain_statistics

    pattern = pattern_of(result, part_of(progress, 0, 0.3))
    domains, rows = domain_statistics([result], settings, part_of(progress, 0.3, 1))
    images = output.tables["images"].assign(**pattern_row(pattern)).join(rows.drop(columns="image"))
    output = replace(output, tables=output.tables | {"images": images})
    return output.joined(pattern_output(pattern)).joined(domains)


def study_output(
    reports: Sequence[ImageReport],
    settings: GoldSettings,
    statistics: DomainSettings | None = None,
    progress: Progress = no_progress,
) -> Output:
    """Present the images together: their table, their groups and their overlays."""
    if not reports:
        empty = pd.DataFrame(columns=["image", "group", "particles"])
        return Output(TITLE, "No image was analysed.", {"images": empty})
    images = _image_table(reports)
    output = Output(
        TITLE,
        _sentence(images),
        {"images": images},
        settings=settings.to_dict(),
        methods=_methods(images, settings),
        notes=tuple(_notes(images)),
        pictures=tuple(Picture(_caption(report), report.overlay) for report in reports),
    ).joined(_groups_output(reports, images, compare=statistics is None))
    slow = [report.statistics for report in reports if report.statistics]
    return _with_study_statistics(output, slow, statistics, progress) if statistics else output


def _image_table(reports: Sequence[ImageReport]) -> pd.DataFrame:
    """Give each image's row its own units, converting all those of one pixel size together."""
    rows = pd.DataFrame(
        [{"image": r.name, "group": r.group} | r.labels | r.summary for r in reports]
    )
    sizes = [report.pixel_size_nm for report in reports]
    parts = [
        with_units(rows[[other == size for other in sizes]], size) for size in dict.fromkeys(sizes)
    ]
    return pd.concat(parts).sort_index()


def _groups_output(reports: Sequence[ImageReport], images: pd.DataFrame, compare: bool) -> Output:
    """Compare the groups or, with fewer than two, plot the images by themselves."""
    from punctum.study.gold.plots.images import draw_images

    if len({report.group for report in reports} - {""}) > 1:
        from punctum.study.gold.comparison import compare_experimental_groups

        return compare_experimental_groups(reports) if compare else Output("", "")
    measures = {name: label for name, label in MEASURES.items() if name in images}
    return Output(
        "", "", figures={"each_image": partial(draw_images, images=images, measures=measures)}
    )


def _with_study_statistics(
    output: Output, slow: Sequence[Statistics], settings: DomainSettings, progress: Progress
) -> Output:
    from punctum.study.gold.domains.images import domain_statistics

    results, fits = [image.result for image in slow], [image.fit for image in slow]
    domains, rows = domain_statistics(results, settings, progress, fits=fits)
    cells = pd.DataFrame([image.cells for image in slow])
    images = output.tables["images"].join([cells, rows.drop(columns="image")])
    verdicts = Counter(cells["pattern"].dropna())
    tests = Output(
        "",
        f"{verdicts['clustered']} of {count_of(verdicts.total(), 'tested image')} are more "
        "clustered than random placement.",
        methods=max((image.methods for image in slow), key=len),
    )
    return replace(output, tables=output.tables | {"images": images}).joined(tests).joined(domains)


def _sentence(images: pd.DataFrame) -> str:
    groups = set(images["group"]) - {""}
    where = count_of(len(images), "image") + f" in {len(groups)} groups" * (len(groups) > 1)
    particles = int(images["particles"].sum())
    if not particles:
        return f"{where}, with no particles."
    share = 1 - images["singletons"].sum() / particles
    return (
        f"{where}, with {count_of(particles, 'particle')}, of which {share:.0%} lie in "
        f"{count_of(int(images['clusters'].sum()), 'cluster')}."
    )


def _methods(images: pd.DataFrame, settings: GoldSettings) -> str:
    sizes = images["pixel_size_nm"].dropna()
    extremes = (
        dict.fromkeys(f"{size:.3g}" for size in (sizes.min(), sizes.max())) if len(sizes) else {}
    )
    scale = f" ({' to '.join(extremes)} nm per pixel)" if extremes else ""
    text = f"The study comprised {count_of(len(images), 'micrograph')}{scale}."
    marked = int((images["points_from"] == POINT_FILE).sum())
    if marked == len(images):
        settings = replace(settings, diameter="")  # Nothing was detected.
    elif marked:
        text += f" In {marked:,} of them the particles had been marked beforehand."
    return f"{text} {methods(settings)}"


def _notes(images: pd.DataFrame) -> Iterator[str]:
    if unknown := int(images["pixel_size_nm"].isna().sum()):
        where = count_of(unknown, "image")
        yield f"The pixel size of {where} is unknown, so lengths and areas there are in pixels."
    if left_out := int(images["not_counted"].sum()):
        points = count_of(left_out, "point")
        yield f"Not counted: {points} outside the regions, or of a size that is not analysed."


def _caption(report: ImageReport) -> str:
    counts = (count_of(report.summary[f"{thing}s"], thing) for thing in ("particle", "cluster"))
    group = "" if report.name.startswith(f"{report.group}/") else report.group
    return f"{report.name}{f' ({group})' * bool(group)}: {', '.join(counts)}"
