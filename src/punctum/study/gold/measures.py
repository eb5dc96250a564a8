"""The columns of ``images.csv``. A further measure of each image is one more entry here."""

from typing import Any

import numpy as np

from punctum.spatial.corrections import score_threshold
from punctum.study.gold.analysis import GoldResult, given_diameters, size_name
from punctum.study.groups import Words, sheet_cells
from punctum.study.measures import Measure, row_of

WORDS = Words("image", "images", "animal", "animals")


def _corrections(source: str) -> Measure[GoldResult]:
    meaning = f"How many of the particles were {source} by hand"
    return Measure(
        source, source.title(), meaning, lambda r: (r.particles["source"] == source).sum()
    )


def _sensitivity(result: GoldResult) -> float:
    return result.specimen.sensitivity_or(result.settings.sensitivity)


def _removed(result: GoldResult) -> int:
    points = result.specimen.points
    had_counted = points["score"] >= score_threshold(_sensitivity(result))
    return int((had_counted & (points["source"] == "removed")).sum())


def _points_from(result: GoldResult) -> str:
    if result.specimen.imported_points:
        return "point file"
    return "Punctum" if result.specimen.detected else "hand"


MEASURES: tuple[Measure[GoldResult], ...] = (
    Measure("state", "State", "`detected`, or `reviewed`", lambda r: r.specimen.state),
    Measure("points_from", "Points from", "`Punctum`, `point file` or `hand`", _points_from),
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
        lambda r: r.enrichment.clustered_share,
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
        "length",
        "Cluster length L",
        "L, up to which particles are joined",
        lambda r: np.nan if r.clusters.rule == "none" else r.clusters.length,
        power=1,
    ),
    Measure("length_rule", "Rule", "The rule that chose L, or `given`", lambda r: r.clusters.rule),
    Measure(
        "region_area", "Area", "The region, without its holes", lambda r: r.window.area, power=2
    ),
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
        "Points outside the region, or of a size that is not analysed",
        lambda r: len(r.specimen.counted(r.settings.sensitivity)) - len(r.particles),
    ),
    Measure("sensitivity", "Sensitivity", "The one in force for this image", _sensitivity),
    Measure("pixel_size_nm", "Pixel size", "Empty if it is unknown", lambda r: r.pixel_size_nm),
)


def image_row(result: GoldResult) -> dict[str, Any]:
    """Return an image's row, with units."""
    specimen, size = result.specimen, result.pixel_size_nm
    row = sheet_cells(specimen, WORDS) | row_of(result, MEASURES, size)
    diameters, counts = given_diameters(specimen, result.settings), result.particles["diameter_px"]
    if len(diameters) > 1 and not result.settings.only:
        for diameter in diameters:
            row[f"particles_{size_name(diameter, size).replace(' ', '')}"] = (
                counts == diameter
            ).sum()
    return row | {name: text for name, text in specimen.labels.items() if name not in row}
