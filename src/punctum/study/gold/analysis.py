"""One micrograph, from pixels to particles, clusters and footprints."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.base.progress import Progress, no_progress
from punctum.base.units import length_unit, with_units
from punctum.gold.clusters import Clusters, cluster
from punctum.gold.detection import find_candidates, imaged_area, snap_to_particle
from punctum.gold.enrichment import Enrichment, enrichment, random_enrichment
from punctum.gold.outlines import footprints
from punctum.gold.settings import GoldSettings, in_pixels
from punctum.spatial import corrections, density
from punctum.spatial.points import as_yx
from punctum.spatial.window import Window
from punctum.store.specimen import IMAGED_AREA, Specimen

SAME_SIZE = 1.2
"""A stored diameter within this factor of a given one is that size, after a new calibration."""
BANDWIDTH_SHARE = 0.02
FIRST_COLUMNS = ["id", "y", "x", "diameter_px", "measured_px", "score", "source"]
CLUSTER_COLUMNS = ["cluster", "cluster_size", "neighbour_distance"]


@dataclass(frozen=True, eq=False)
class GoldResult:
    """The particles that count, in pixels, and their clusters. Cluster numbers start at 0."""

    specimen: Specimen
    settings: GoldSettings
    window: Window
    particles: pd.DataFrame
    clusters: Clusters
    footprints: pd.DataFrame
    enrichment: Enrichment

    @property
    def name(self) -> str:
        return self.specimen.name

    @property
    def group(self) -> str:
        return self.specimen.group

    @property
    def pixel_size_nm(self) -> float | None:
        return self.specimen.pixel_size_nm

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The image's row, in pixels. ``clusters`` counts those of two or more particles."""
        sizes, sources = self.footprints["size"], self.particles["source"]
        clustered = self.footprints[sizes > 1]
        by_size = self.particles["diameter_px"].value_counts()
        given = given_diameters(self.specimen, self.settings)
        sensitivity, points = (
            self.specimen.sensitivity(self.settings.sensitivity),
            self.specimen.points,
        )
        was_counted = points["score"] >= corrections.score_threshold(sensitivity)
        return {
            "image": self.name,
            "group": self.group,
            "particles": len(self.particles),
            **{
                f"particles_{size_name(d, self.pixel_size_nm).replace(' ', '')}": by_size.get(d, 0)
                for d in given
                if len(given) > 1 and not self.settings.only
            },
            "clusters": len(clustered),
            "singletons": len(sizes) - len(clustered),
            "clustered_share": self.enrichment.clustered_share,
            "mean_cluster_size": clustered["size"].mean(),
            "largest_cluster": sizes.to_numpy().max(initial=0),
            "length": np.nan if self.clusters.rule == "none" else self.clusters.length,
            "length_rule": self.clusters.rule,
            "density": len(self.particles) / self.window.area,
            "region_area": self.window.area,
            "footprint_area": self.enrichment.area_share * self.window.area,
            "area_share": self.enrichment.area_share,
            "enrichment": self.enrichment.inside_over_outside,
            "enrichment_over_mean": self.enrichment.inside_over_mean,
            "measured_px": self.particles["measured_px"].median(),
            **{name: int((sources == name).sum()) for name in ("confirmed", "added", "moved")},
            "removed": int((was_counted & (points["source"] == "removed")).sum()),
            "sensitivity": sensitivity,
            "pixel_size_nm": self.pixel_size_nm,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of particles, clusters and the image, with units."""
        tables = {
            "particles": self.particles,
            "clusters": self.footprints.drop(columns="geometry"),
            "images": pd.DataFrame([self.summary]),
        }
        return {name: with_units(table, self.pixel_size_nm) for name, table in tables.items()}

    def heatmap(self) -> density.Heatmap:
        """Return the density of the particles."""
        given = in_pixels(self.settings.bandwidth, self.pixel_size_nm)
        bandwidth = given or BANDWIDTH_SHARE * max(self.window.sides)
        return density.heatmap(self.particles, self.window, bandwidth)

    def at_random(self, progress: Progress = no_progress) -> Enrichment:
        """Return the enrichment that the same particles would show if placed at random."""
        return random_enrichment(
            self.particles,
            self.window,
            self.clusters.length,
            diameters=self.particles["diameter_px"].fillna(0).to_numpy(float),
            seed=self.settings.seed,
            progress=progress,
        )


def find_particles(
    image: Any,
    pixel_size_nm: float | None,
    settings: GoldSettings,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return the particles and near misses in an image."""
    diameters = settings.diameters_px(pixel_size_nm)
    return find_candidates(image, diameters, polarity=settings.polarity, progress=progress)


def frame_details(image: Any) -> dict[str, Any]:
    """Return the specimen's details that keep a data strip from counting as bare membrane."""
    vertices = imaged_area(image)
    return {IMAGED_AREA: None if vertices is None else vertices.tolist()}


def merge_candidates(
    table: pd.DataFrame,
    candidates: pd.DataFrame,
    pixel_size_nm: float | None,
    settings: GoldSettings,
) -> pd.DataFrame:
    """Put a new detection into a point table, keeping every correction."""
    radius = settings.diameters_px(pixel_size_nm)[0] / 2
    return corrections.merge_detection(table, candidates, radius)


def marked_particle(
    image: Any, yx: NDArray[np.float64], diameters: list[float], polarity: Any, snap: bool
) -> dict[str, Any]:
    """Return the row for a point that the user placed, centred on its particle if ``snap``."""
    only_size = diameters[0] if len(diameters) == 1 else np.nan
    row = {"y": yx[0], "x": yx[1], "measured_px": np.nan, "diameter_px": only_size}
    if image is None or not diameters:
        return row
    if (found := snap_to_particle(image, yx, diameters, polarity=polarity)) is not None:
        y, x, row["measured_px"], row["diameter_px"] = found
        row |= {"y": y, "x": x} if snap else {}
    return row


def analyse(
    specimen: Specimen, settings: GoldSettings, earlier: GoldResult | None = None
) -> GoldResult:
    """Cluster the particles that count and lie in the region. ``earlier`` only saves time."""
    window = specimen.window()
    points = with_sizes(specimen.counted(settings.sensitivity), specimen, settings)
    points = points[is_analysed(points, specimen, settings)].reset_index(drop=True)
    yx = specimen.onto_frame(points)
    clusters = cluster(yx, in_pixels(settings.length, specimen.pixel_size_nm), settings.rule)
    outlines = footprints(yx, clusters, earlier.footprints if earlier else None)
    nearest = KDTree(yx).query(yx, k=[2])[0][:, 0]
    particles = points.assign(
        y=yx[:, 0],
        x=yx[:, 1],
        cluster=clusters.labels,
        cluster_size=clusters.sizes[clusters.labels],
        neighbour_distance=np.where(np.isfinite(nearest), nearest, np.nan),
    )
    return GoldResult(
        specimen, settings, window, particles, clusters, outlines, enrichment(outlines, window)
    )


def given_diameters(specimen: Specimen, settings: GoldSettings) -> list[float]:
    """Return the given diameters in pixels, or none where they are not given or not convertible."""
    try:
        return settings.diameters_px(specimen.pixel_size_nm)
    except InputError:
        return []


def with_sizes(points: pd.DataFrame, specimen: Specimen, settings: GoldSettings) -> pd.DataFrame:
    """Give points the columns of a particle table, and each the given size that it belongs to."""
    points = points.reindex(
        columns=list(dict.fromkeys([*FIRST_COLUMNS, *CLUSTER_COLUMNS, *points]))
    )
    sizes = points[["diameter_px", "measured_px"]].apply(pd.to_numeric, errors="coerce")
    stored = sizes["diameter_px"].where(sizes["diameter_px"] > 0).to_numpy(float)
    if given := given_diameters(specimen, settings):
        misfit = np.abs(np.log(stored[:, None] / given))
        nearest = np.array(given)[misfit.argmin(axis=1)]
        fits = (misfit.min(axis=1) < np.log(SAME_SIZE)) | (np.isnan(stored) & (len(given) == 1))
        stored = np.where(fits, nearest, stored)
    return points.assign(diameter_px=stored, measured_px=sizes["measured_px"].astype(float))


def is_analysed(
    points: pd.DataFrame, specimen: Specimen, settings: GoldSettings
) -> NDArray[np.bool_]:
    """Tell which points lie in the region and are of the size that is analysed."""
    inside = specimen.contains(as_yx(points))
    if (only := in_pixels(settings.only, specimen.pixel_size_nm)) is None:
        return inside
    known = {*given_diameters(specimen, settings), *points["diameter_px"].dropna()}
    if not np.isclose(list(known), only, rtol=0.01).any():
        raise InputError(f"The size to analyse, {settings.only}, is not one of the diameters.")
    return inside & np.isclose(points["diameter_px"], only, rtol=0.01)


def size_name(diameter_px: float, pixel_size_nm: float | None) -> str:
    """Return "10 nm" or "12 px"."""
    factor, unit = length_unit(pixel_size_nm)
    return f"{diameter_px * factor:.3g} {unit}"
