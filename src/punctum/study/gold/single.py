"""A study of one micrograph, which has room for that image's own figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from punctum.base.text import count_of
from punctum.base.units import length_unit, with_units
from punctum.study.gold.analysis import GoldResult, ImageResult, subject_of
from punctum.study.gold.image_report import ImageReport, is_limited, report_image
from punctum.study.gold.labels import UNSIZED, as_word, labelled, size_name
from punctum.study.gold.outlines import compartment_names
from punctum.study.gold.plots.clusters import cluster_counts_plot, cluster_sizes_plot
from punctum.study.gold.plots.overlay import overlay_plot
from punctum.study.gold.plots.particles import heatmap_plot, particle_sizes_plot
from punctum.study.gold.summary import summary_output
from punctum.study.output import Output, Plot

MOST_TOLD = 2
T = TypeVar("T")


def single_output(
    result: ImageResult, image: NDArray[Any] | None = None, report: ImageReport | None = None
) -> Output:
    """Present a study of one, with the figures of that one. ``report`` only saves time."""
    size, specimen = result.pixel_size_nm, result.specimen
    report = report or report_image(result)
    output = summary_output([report], [specimen], result.settings)
    points, counted = specimen.points, specimen.counted(result.settings.sensitivity)
    kept = points[(points["source"] != "detected") | points["id"].isin(counted["id"])]
    if len(result.labels) > 1:
        kept = labelled(kept, specimen, result.settings)[0]
    figures: dict[str, Plot] = {}
    for part in result.subjects:
        if len(part.particles) or len(result.subjects) == 1:
            figures |= told_apart(
                Output("", "", figures=_part_figures(part)), part, result.subjects
            ).figures
    if "densities" in output.figures:
        figures["densities"] = replace(output.figures["densities"], folded=True)
    figures |= {
        "particle_sizes": particle_sizes_plot(result.particles, size),
        "overlay": overlay_plot(result, image),
    }
    return replace(
        output,
        title=f"Gold particles: {result.name}",
        summary=_summary(result, report, output),
        pictures=(),
        tables=report.tables | output.tables | {"all_points": with_units(kept, size)},
        figures=figures,
        settings=output.settings | {"pixel_size_nm": size},
        notes=(*output.notes, *_area_notes(result)),
    )


def measured_sizes(result: ImageResult) -> str:
    """Say how many particles there are of each label, and how large they measure."""
    parts = []
    for name in dict.fromkeys(label.name for label in result.labels):
        measured = result.particles.loc[result.particles["label"] == name, "measured_px"]
        if len(measured):
            parts.append(f"{len(measured):,}" + ("" if name == UNSIZED else f" of {name}"))
        if measured.notna().any():
            parts[-1] += f" (measured {size_name(measured.median(), result.pixel_size_nm)})"
    return f"Particles: {', '.join(parts) or 0}."


def told_apart(output: Output, part: GoldResult, among: Sequence[GoldResult]) -> Output:
    """Put a part's label and compartment into its output's words and names, if it has company.

    Only the part with the most particles keeps figures that open a report.
    """
    if len(among) == 1:
        return output
    if part is not max(among, key=lambda each: len(each.particles)):
        output = output.with_folded_figures()
    return replace(
        output,
        summary=f"{part.subject}: {output.summary}",
        tables=_own(output.tables, part, among),
        figures={
            name: replace(plot, title=f"{plot.title}, for the label {part.subject}")
            for name, plot in _own(output.figures, part, among).items()
        },
        main_tables=_own(output.main_tables, part, among),
        notes=tuple(f"{part.subject}: {note}" for note in output.notes),
    )


def _own(named: dict[str, T], part: GoldResult, among: Sequence[GoldResult]) -> dict[str, T]:
    ending = f"_{as_word(part.subject)}" if len(among) > 1 else ""
    return {f"{name}{ending}": value for name, value in named.items()}


def _part_figures(part: GoldResult) -> dict[str, Plot]:
    size, kept = part.pixel_size_nm, part.clusters.at_least(part.settings.least_cluster)
    return {
        "clusters_against_length": cluster_counts_plot(part.clusters, part.window, size),
        "cluster_sizes": cluster_sizes_plot(kept, size),
        "heatmap": heatmap_plot(part),
    }


def _summary(result: ImageResult, report: ImageReport, output: Output) -> str:
    if len(result.parts) == 1 and report.parts:
        return _sentence(report.parts[0], result.pixel_size_nm)
    told = sorted(report.parts, key=lambda row: -row["particles"])[:MOST_TOLD]
    each = (
        f"{subject_of(row['label'], row['compartment'])}: {_sentence(row, result.pixel_size_nm)}"
        for row in told
        if row["clusters"]
    )
    return " ".join([output.summary.removeprefix("1 image, with "), *each])


def _sentence(row: dict[str, Any], pixel_size_nm: float | None) -> str:
    particles, unit = count_of(row["particles"], "particle"), length_unit(pixel_size_nm)[1]
    if row["clusters"] == 0:
        return f"{particles}, and no clusters."
    clusters = count_of(row["clusters"], "cluster")
    sentence = (
        f"{row['clustered_share']:.0%} of {particles} lie in {clusters} (L = "
        f"{row[f'length_{unit}']:.3g} {unit}; {row['random_clustered_share']:.0%} would at random)."
    )
    enrichments = row["enrichment"], row["random_enrichment"]
    if np.isfinite(enrichments).all():
        found, random = (f"{value:,.0f}" if value > 10 else f"{value:.2g}" for value in enrichments)
        sentence += f" Enrichment {found} ({random} at random)."
    return sentence


def _area_notes(result: ImageResult) -> list[str]:
    if compartment_names(result.specimen):
        return ["Only the drawn region is analysed."]
    if result.specimen.named_regions:
        return ["The holes are left out of the area."]
    strip = "The data strip or padding is left out of the area. A drawn region overrides this."
    return [strip] if is_limited(result) else []
