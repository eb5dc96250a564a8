"""A micrograph's result as sentences, tables and figures."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from punctum.base.progress import Progress, no_progress
from punctum.base.text import count_of
from punctum.base.units import length_unit, parse_lengths, with_units
from punctum.gold.enrichment import Enrichment
from punctum.gold.settings import GoldSettings
from punctum.spatial.points import as_yx
from punctum.study.gold.analysis import GoldResult, size_name
from punctum.study.gold.pattern.tests import PatternResult, analyse_pattern
from punctum.study.gold.plots.clusters import draw_cluster_counts, draw_cluster_sizes
from punctum.study.gold.plots.particles import draw_heatmap, draw_particle_sizes
from punctum.study.output import Output
from punctum.study.overlay import backdrop, draw_picture, paint_overlay

OVERLAY_SIDE = 1000
GOLD_PAPER = (
    'Güven et al., "Modeling the Cluster Size Distribution of Vascular Endothelial Growth Factor '
    '(VEGF) Receptors"'
)
RULE_TEXTS = {
    "two-scale": "where a dense and a sparse Poisson process, fitted to the edge lengths of the "
    "minimum spanning tree, are equally likely",
    "inflection": "at twice the inflection point of the number of clusters against L",
    "curvature": "at the greatest curvature of the number of clusters against L",
}


def gold_output(result: GoldResult, image: Any = None, progress: Progress = no_progress) -> Output:
    """Present one micrograph. ``image`` is its pixels, if there are any."""
    size, tables = result.pixel_size_nm, result.tables()
    at_random = result.at_random(progress)
    tables["images"] = tables["images"].assign(**random_columns(at_random))
    points = result.specimen.points
    by_hand_or_counted = (points["source"] != "detected") | points["id"].isin(
        result.specimen.counted(result.settings.sensitivity)["id"]
    )
    tables["all_points"] = with_units(points[by_hand_or_counted], size)
    picture = overlay(result, backdrop(image, result.specimen.shape, OVERLAY_SIDE))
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
    return Output(
        f"Gold particles: {result.name}",
        _sentence(result, at_random),
        tables,
        dict(figures),
        result.settings.to_dict() | {"pixel_size_nm": size},
        methods(result.settings),
        _notes(result),
    )


def pattern_of(result: GoldResult, progress: Progress = no_progress) -> PatternResult:
    """Run every test of clustering on a micrograph's particles."""
    return analyse_pattern(
        result.particles,
        result.window,
        pixel_size_nm=result.pixel_size_nm,
        lines=result.specimen.lines,
        clusters=result.clusters,
        n_simulations=result.settings.simulations,
        seed=result.settings.seed,
        progress=progress,
    )


def random_columns(at_random: Enrichment) -> dict[str, float]:
    """Return the columns that set random placement beside an image's own enrichment."""
    return {
        "random_clustered_share": at_random.clustered_share,
        "random_enrichment": at_random.inside_over_outside,
        "random_enrichment_over_mean": at_random.inside_over_mean,
    }


def overlay(result: GoldResult, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Draw the particles, their clusters' footprints and the region on a backdrop."""
    return paint_overlay(
        picture,
        max(picture.shape[:2]) / max(result.specimen.shape),
        as_yx(result.particles),
        result.particles["diameter_px"].to_numpy(float) / 2,
        result.footprints.loc[result.footprints["size"] > 1, "geometry"].to_numpy(),
        result.window.geometry if _is_limited(result) else None,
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


def methods(settings: GoldSettings) -> str:
    """Return a paragraph for a paper's methods."""
    sizes = settings.diameter and ", ".join(
        f"{size.value:g} {size.unit}" for size in parse_lengths(settings.diameter)
    )
    found = (
        f"Gold particles ({sizes}) were detected with Punctum from their diameter "
        f"alone; each image's sensitivity and corrections by hand are given in the tables. "
        if settings.diameter
        else "Particle coordinates were analysed with Punctum. "
    )
    length = settings.length or f"chosen for each image {RULE_TEXTS[settings.rule]}"
    return (
        found
        + (f"Only the {settings.only} particles were analysed. " * bool(settings.only))
        + f"Particles no further apart than a length L were joined into clusters; L was {length}. "
        "A cluster's footprint is the outline of the links no longer than its longest "
        f"spanning-tree edge, padded by half that edge ({GOLD_PAPER}). Enrichment is the density "
        "of particles inside the footprints of clusters of two or more, over that outside them."
    )


def _sentence(result: GoldResult, at_random: Enrichment) -> str:
    row = result.summary
    if row["clusters"] == 0:
        return f"{count_of(row['particles'], 'particle')}, and no clusters."
    factor, unit = length_unit(result.pixel_size_nm)
    sentence = (
        f"{row['clustered_share']:.0%} of {count_of(row['particles'], 'particle')} lie in "
        f"{count_of(row['clusters'], 'cluster')} (L = {row['length'] * factor:.3g} {unit}; "
        f"{at_random.clustered_share:.0%} would at random)."
    )
    enrichments = row["enrichment"], at_random.inside_over_outside
    if np.isfinite(enrichments).all():
        ours, chance = (f"{value:,.0f}" if value > 10 else f"{value:.2g}" for value in enrichments)
        sentence += f" Enrichment {ours} ({chance} at random)."
    return sentence


def _is_limited(result: GoldResult) -> bool:
    return bool(result.window.area < np.prod(result.specimen.shape))


def _notes(result: GoldResult) -> tuple[str, ...]:
    notes = []
    counted = result.specimen.counted(result.settings.sensitivity)
    if left_out := len(counted) - len(result.particles):
        reason = "outside the region" + " or of another size" * bool(result.settings.only)
        notes.append(f"Not counted: {count_of(left_out, 'point')} {reason}.")
    if result.specimen.regions:
        notes.append("Only the drawn region is analysed.")
    elif _is_limited(result):
        notes.append(
            "The data strip or padding is left out of the area. A drawn region overrides this."
        )
    if result.pixel_size_nm is None:
        notes.append("The pixel size is unknown, so lengths and areas are in pixels.")
    return tuple(notes)
