"""One micrograph, from its points to particles, clusters and footprints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.base.units import length_unit, with_units
from punctum.gold.clusters import Clusters, cluster
from punctum.gold.enrichment import Enrichment, enrichment, random_enrichment
from punctum.gold.outlines import footprints
from punctum.gold.settings import GoldSettings, in_pixels
from punctum.spatial import density
from punctum.spatial.points import as_yx
from punctum.spatial.window import Window
from punctum.study.gold.micrograph import Micrograph

SAME_SIZE = 1.2
"""A stored diameter within this factor of a given one is that size, after a new calibration."""
BANDWIDTH_SHARE = 0.02
FIRST_COLUMNS = ["id", "y", "x", "diameter_px", "measured_px", "score", "source"]
CLUSTER_COLUMNS = ["cluster", "cluster_size", "neighbour_distance"]


@dataclass(frozen=True, eq=False)
class GoldResult:
    """The particles that count, in pixels, and their clusters. Cluster numbers start at 0."""

    specimen: Micrograph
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
    def clustered(self) -> pd.DataFrame:
        """The footprints of two or more particles."""
        return self.footprints[self.footprints["size"] > 1]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of particles and of clusters, with units."""
        tables = {"particles": self.particles, "clusters": self.footprints.drop(columns="geometry")}
        return {name: with_units(table, self.pixel_size_nm) for name, table in tables.items()}

    def heatmap(self) -> density.Heatmap:
        """Return the density of the particles."""
        given = in_pixels(self.settings.bandwidth, self.pixel_size_nm)
        bandwidth = given or BANDWIDTH_SHARE * max(self.window.sides)
        return density.heatmap(self.particles, self.window, bandwidth)

    @cached_property
    def at_random(self) -> Enrichment:
        """The enrichment that the same particles would show if placed at random."""
        return random_enrichment(
            self.particles,
            self.window,
            self.clusters.length,
            diameters=self.particles["diameter_px"].fillna(0).to_numpy(float),
            seed=self.settings.seed,
        )


def analyse(
    specimen: Micrograph, settings: GoldSettings, earlier: GoldResult | None = None
) -> GoldResult:
    """Cluster the particles that count and lie in the region. ``earlier`` only saves time."""
    window = specimen.window()
    points = analysed_points(specimen, settings)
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


def analysed_points(specimen: Micrograph, settings: GoldSettings) -> pd.DataFrame:
    """Return the points that count, lie in the region and are of the size that is analysed."""
    points = with_sizes(specimen.counted(settings.sensitivity), specimen, settings)
    return points[_is_analysed(points, specimen, settings)].reset_index(drop=True)


def given_diameters(specimen: Micrograph, settings: GoldSettings) -> list[float]:
    """Return the given diameters in pixels, or none where they are not given or not convertible."""
    try:
        return settings.diameters_px(specimen.pixel_size_nm)
    except InputError:
        return []


def with_sizes(points: pd.DataFrame, specimen: Micrograph, settings: GoldSettings) -> pd.DataFrame:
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


def _is_analysed(
    points: pd.DataFrame, specimen: Micrograph, settings: GoldSettings
) -> NDArray[np.bool_]:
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
