"""A study's micrographs together: their table, their groups and their overlays."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from punctum.base.text import count_of
from punctum.gold.settings import GoldSettings
from punctum.study.gold.comparison import Row, compare_images, shared_lengths
from punctum.study.gold.glossaries import MAIN_TABLES
from punctum.study.gold.image_report import ImageReport
from punctum.study.gold.labelling import labelling_of, labelling_output
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.plots.images import images_plot
from punctum.study.gold.text import methods
from punctum.study.output import Output, Picture

TITLE = "Gold particles study"


def summary_output(
    reports: Sequence[ImageReport],
    specimens: Sequence[Micrograph],
    settings: GoldSettings,
    at_lengths: Callable[[Mapping[str, str]], list[Row]] | None = None,
) -> Output:
    """Present the images' rows. To compare groups, ``at_lengths`` clusters them all again."""
    if not reports:
        empty = pd.DataFrame(columns=["image", "group", "particles"])
        return Output(TITLE, "No image was analysed.", {"images": empty}, main_tables=MAIN_TABLES)
    images = pd.DataFrame([report.row for report in reports])
    labelling, parts = labelling_of(reports), [part for r in reports for part in r.parts]
    tables = {"images": images}
    if (
        len({(part["label"], part["compartment"]) for part in parts}) > 1
        or labelling.has_background
    ):
        tables["labels"] = pd.DataFrame(parts or {"image": [], "compartment": [], "label": []})
    output = Output(
        TITLE,
        _sentence(images, "labels" in tables),
        tables,
        settings=settings.to_dict(),
        methods=methods(images, specimens, labelling, settings),
        notes=tuple(_notes(images)),
        pictures=tuple(Picture(_caption(r), r.overlay, r.legend) for r in reports if r.overlay),
        main_tables=MAIN_TABLES,
    )
    output = output.joined(labelling_output(labelling, settings))
    groups = None
    if at_lengths is not None and len(set(images["group"]) - {""}) > 1:
        counted = set(labelling.images["image"])
        lengths = (
            {} if settings.length else shared_lengths(p for p in parts if p["image"] in counted)
        )
        groups = compare_images(
            images, labelling, at_lengths(lengths) if lengths else parts, lengths
        )
    if groups is not None and groups.figures:
        # The comparison's figure shows the same densities, with their intervals.
        others = {name: plot for name, plot in output.figures.items() if name != "densities"}
        summary = f"{groups.summary} {output.summary}"
        return replace(output.joined(groups), summary=summary, figures=groups.figures | others)
    if groups is not None:
        output = output.joined(groups)
    if "labels" in tables:
        return output
    return replace(output, figures={"each_image": images_plot(images)} | output.figures)


def _sentence(images: pd.DataFrame, has_parts: bool) -> str:
    where, groups = count_of(len(images), "image"), set(images["group"]) - {""}
    if len(groups) > 1:
        where += f" in {len(groups)} groups"
    particles = int(images["particles"].sum())
    if not particles:
        return f"{where}, with no particles."
    if has_parts:  # Clusters of unlike labels, and of the background, are not added up.
        return f"{where}, with {count_of(particles, 'particle')} in all."
    share = 1 - images["singletons"].sum() / particles
    return (
        f"{where}, with {count_of(particles, 'particle')}, of which {share:.0%} lie in "
        f"{count_of(int(images['clusters'].sum()), 'cluster')}."
    )


def _notes(images: pd.DataFrame) -> Iterator[str]:
    if unknown := int(images["pixel_size_nm"].isna().sum()):
        where = count_of(unknown, "image")
        yield f"The pixel size of {where} is unknown, so lengths and areas there are in pixels."
    if left_out := int(images["not_counted"].sum()):
        points = count_of(left_out, "point")
        yield f"Not counted: {points} outside the region, or of a label that is not analysed."
    if marked := int((images["points_from"] == "point file").sum()):
        yield f"The points of {count_of(marked, 'image')} come from point files."


def _caption(report: ImageReport) -> str:
    name, group = report.row["image"], report.row["group"]
    counts = (count_of(report.row[f"{thing}s"], thing) for thing in ("particle", "cluster"))
    title = f"{name} ({group})" if group and not name.startswith(f"{group}/") else name
    return f"{title}: {', '.join(counts)}"
