"""A study of one micrograph, which has room for that image's own figures."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.text import count_of
from punctum.base.units import length_unit, with_units
from punctum.study.gold.analysis import GoldResult, size_name
from punctum.study.gold.image_report import ImageReport, is_limited, overlay, report_image
from punctum.study.gold.plots.clusters import draw_cluster_counts, draw_cluster_sizes
from punctum.study.gold.plots.particles import draw_heatmap, draw_particle_sizes
from punctum.study.gold.summary import summary_output
from punctum.study.output import Output
from punctum.study.overlay import backdrop, draw_picture

OVERLAY_SIDE = 1000


def single_output(
    result: GoldResult, image: NDArray[Any] | None = None, report: ImageReport | None = None
) -> Output:
    """Present a study of one, with the figures of that one. ``report`` only saves time."""
    size, specimen = result.pixel_size_nm, result.specimen
    report = report or report_image(result)
    output = summary_output([report], result.settings)
    points, counted = specimen.points, specimen.counted(result.settings.sensitivity)
    kept = points[(points["source"] != "detected") | points["id"].isin(counted["id"])]
    picture = overlay(result, backdrop(image, specimen.shape, OVERLAY_SIDE))
    figures = {
        "clusters_against_length": partial(
            draw_cluster_counts, clusters=result.clusters, window=result.window, pixel_size_nm=size
        ),
        "cluster_sizes": partial(draw_cluster_sizes, clusters=result.clusters),
        "particle_sizes": partial(
            draw_particle_sizes, particles=result.particles, pixel_size_nm=size
        ),
        "heatmap": partial(draw_heatmap, heatmap=result.heatmap(), pixel_size_nm=size),
        "overlay": partial(draw_picture, picture=picture),
    }
    return replace(
        output,
        title=f"Gold particles: {result.name}",
        summary=_sentence(report.row, size),
        pictures=(),
        tables=report.tables | output.tables | {"all_points": with_units(kept, size)},
        figures=dict(figures),
        settings=output.settings | {"pixel_size_nm": size},
        notes=(*output.notes, *_area_notes(result)),
    )


def measured_sizes(result: GoldResult) -> str:
    """Say how many particles there are of each size, and how large they measure."""
    size = result.pixel_size_nm
    parts = [
        f"{len(measured):,} of {size_name(given, size)}"
        + (f" (measured {size_name(measured.median(), size)})" if measured.notna().any() else "")
        for given, measured in result.particles.groupby("diameter_px")["measured_px"]
    ]
    return f"Particles: {', '.join(parts) or len(result.particles)}."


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


def _area_notes(result: GoldResult) -> list[str]:
    if result.specimen.regions:
        return ["Only the drawn region is analysed."]
    strip = "The data strip or padding is left out of the area. A drawn region overrides this."
    return [strip] if is_limited(result) else []
