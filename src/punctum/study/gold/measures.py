"""The columns of ``images.csv`` and ``labels.csv``. A further measure is one more entry here."""

from collections.abc import Iterable
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from punctum.spatial.corrections import score_threshold
from punctum.study.gold.analysis import GoldResult, ImageResult, Particles
from punctum.study.gold.labels import as_word, size_name
from punctum.study.groups import Words, sheet_cells
from punctum.study.measures import Measure, row_of

WORDS = Words("image", "images", "animal", "animals")


def _corrections(source: str) -> Measure[Particles]:
    meaning = f"How many of the particles were {source} by hand"
    meaning += {"confirmed": ", near misses included", "added": ", or imported"}.get(source, "")
    return Measure(
        source, source.title(), meaning, lambda r: (r.particles["source"] == source).sum()
    )


def _sensitivity(result: Particles) -> float:
    return result.specimen.sensitivity_or(result.settings.sensitivity)


def _removed(result: Particles) -> int:
    points = result.specimen.points
    had_counted = points["score"] >= score_threshold(_sensitivity(result))
    return int((had_counted & (points["source"] == "removed")).sum())


def _points_from(result: Particles) -> str:
    if result.specimen.imported_points:
        return "point file"
    return "Punctum" if result.specimen.detected else "hand"


def _clustered_share(result: Particles) -> float:
    count = len(result.particles)
    return int(result.clustered["size"].sum()) / count if count else np.nan


ORIGIN: tuple[Measure[Particles], ...] = (
    Measure("state", "State", "`detected`, or `reviewed`", lambda r: r.specimen.state),
    Measure("points_from", "Points from", "`Punctum`, `point file` or `hand`", _points_from),
)
COUNTS: tuple[Measure[Particles], ...] = (
    Measure(
        "particles",
        "Particles",
        "The count. With several sizes, `particles_6nm` and so on are there too",
        lambda r: len(r.particles),
    ),
    Measure("clusters", "Clusters", "Clusters of two or more", lambda r: len(r.clustered)),
    Measure(
        "singletons",
        "Singletons",
        "Particles that are alone",
        lambda r: len(r.footprints) - len(r.clustered),
    ),
    Measure(
        "density",
        "Density",
        "Particles over the region's area",
        lambda r: len(r.particles) / r.window.area,
        power=-2,
        compared="log",
    ),
    Measure(
        "clustered_share",
        "Clustered share",
        "The share of particles that are in clusters",
        _clustered_share,
        compared="linear",
    ),
    Measure(
        "mean_cluster_size",
        "Mean cluster size",
        "Particles in a cluster, without singletons",
        lambda r: r.clustered["size"].mean(),
        compared="log",
    ),
    Measure(
        "largest_cluster",
        "Largest cluster",
        "Particles in the largest",
        lambda r: r.footprints["size"].to_numpy().max(initial=0),
    ),
    Measure(
        "region_area", "Area", "The region, without its holes", lambda r: r.window.area, power=2
    ),
)
CLUSTERING: tuple[Measure[GoldResult], ...] = (
    Measure(
        "length",
        "Cluster length L",
        "L, up to which particles are joined",
        lambda r: np.nan if r.clusters.rule == "none" else r.clusters.length,
        power=1,
    ),
    Measure("length_rule", "Rule", "The rule that chose L, or `given`", lambda r: r.clusters.rule),
    Measure(
        "footprint_area",
        "Footprint area",
        "The part of the region under the footprints of clusters",
        lambda r: r.enrichment.area_share * r.window.area,
        power=2,
    ),
    Measure("area_share", "Area share", "That part as a share", lambda r: r.enrichment.area_share),
    Measure(
        "enrichment",
        "Enrichment",
        "Density in the footprints over that outside. Empty if no particle is outside",
        lambda r: r.enrichment.inside_over_outside,
        compared="log",
    ),
    Measure(
        "enrichment_over_mean",
        "Enrichment over the mean",
        "Density in the footprints over that of the whole region",
        lambda r: r.enrichment.inside_over_mean,
    ),
    Measure(
        "random_clustered_share",
        "Clustered share at random",
        "The clustered share of as many particles, placed at random",
        lambda r: r.at_random.clustered_share,
    ),
    Measure(
        "random_enrichment",
        "Enrichment at random",
        "Their enrichment",
        lambda r: r.at_random.inside_over_outside,
    ),
    Measure(
        "random_enrichment_over_mean",
        "Enrichment over the mean at random",
        "Their enrichment over the mean",
        lambda r: r.at_random.inside_over_mean,
    ),
)
HAND_WORK: tuple[Measure[Particles], ...] = (
    Measure(
        "measured",
        "Measured diameter",
        "The median of the measured diameters",
        lambda r: r.particles["measured_px"].median(),
        power=1,
        also_in_pixels=True,
    ),
    *map(_corrections, ("confirmed", "added", "moved")),
    Measure("removed", "Removed", "Detections that had counted, and were removed", _removed),
    Measure(
        "not_counted",
        "Not counted",
        "Points outside every outline, or of a label that is not analysed",
        lambda r: len(r.specimen.counted(r.settings.sensitivity)) - len(r.particles),
    ),
    Measure("sensitivity", "Sensitivity", "The one in force for this image", _sensitivity),
    Measure(
        "reviewed_blind",
        "Reviewed blind",
        "Whether it was marked as reviewed while names and groups were hidden",
        lambda r: r.specimen.state == "reviewed" and r.specimen.reviewed_blind,
    ),
    Measure("pixel_size_nm", "Pixel size", "Empty if it is unknown", lambda r: r.pixel_size_nm),
)
PLACES: tuple[Measure[Particles], ...] = tuple(
    Measure(f"mean_{column}", label, meaning, lambda r, c=column: r.particles[c].mean(), power=1)  # type: ignore[misc]
    for column, label, meaning in (
        ("neighbour_distance", "Neighbour distance", "To the nearest particle of the same label"),
        ("edge_distance", "Edge distance", "To the outline's edge, and negative in its rim"),
        ("centre_distance", "Centre distance", "To the centre of the outline's area"),
    )
)
MEASURES: tuple[Measure[Any], ...] = (*ORIGIN, *COUNTS, *CLUSTERING, *HAND_WORK)
PART_MEASURES: tuple[Measure[Any], ...] = (*COUNTS, *CLUSTERING, *PLACES)
COMPARED: tuple[Measure[Any], ...] = (
    *(measure for measure in MEASURES if measure.compared),
    *(replace(m, compared="log") for m in CLUSTERING if m.name == "enrichment_over_mean"),
)
"""Groups are compared on one of the two enrichments."""
NET_DENSITY: Measure[Any] = Measure(
    "net_density",
    "Net density",
    "The density less that of the background",
    itemgetter("net_density"),
    power=-2,
    compared="linear",
)


def image_row(result: ImageResult) -> dict[str, Any]:
    """Return an image's row, with units. With several labels or compartments, it has their sums."""
    specimen, size = result.specimen, result.pixel_size_nm
    row = sheet_cells(specimen, WORDS) | row_of(result, (*ORIGIN, *COUNTS), size)
    if len(result.parts) == 1:
        row |= row_of(result.parts[0], CLUSTERING, size)
    else:
        row |= dict.fromkeys(measure.column(size is not None) for measure in CLUSTERING)
    row |= row_of(result, HAND_WORK, size)
    if len(labels := [label for label in result.labels if label.analysed]) > 1:
        for label in labels:
            in_pixels = label.key.endswith(" px") and "-" not in label.key
            key = size_name(label.diameter_px, size) if in_pixels else label.key
            row[f"particles_{as_word(key)}"] = (result.particles["label"] == label.name).sum()
    return row | {name: text for name, text in specimen.labels.items() if name not in row}


def part_row(
    result: GoldResult, measures: Iterable[Measure[Any]] = PART_MEASURES
) -> dict[str, Any]:
    """Return the row of one label in one compartment of an image, with units."""
    subject = {"compartment": result.compartment, "label": result.label}
    cells = row_of(result, measures, result.pixel_size_nm)
    return sheet_cells(result.specimen, WORDS) | subject | cells
