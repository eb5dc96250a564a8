"""One micrograph, from its points to the particles and clusters of each label and compartment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from punctum.base.units import with_units
from punctum.gold.clusters import Clusters, cluster
from punctum.gold.compartments import Compartments
from punctum.gold.enrichment import Enrichment, enrichment, random_enrichment
from punctum.gold.labelling import is_background
from punctum.gold.outlines import footprints
from punctum.gold.settings import GoldSettings, in_pixels
from punctum.spatial import density
from punctum.spatial.points import as_yx
from punctum.spatial.window import Window
from punctum.study.gold.labels import Label, labelled
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.outlines import WHOLE_IMAGE, compartments_of

POOLED = "all labels"
BANDWIDTH_SHARE = 0.02
FIRST_COLUMNS = ["id", "y", "x", "label", "diameter_px", "measured_px", "score", "source"]
CLUSTER_COLUMNS = ["cluster", "cluster_size", "neighbour_distance"]
PLACE_COLUMNS = ["outline", "compartment", "edge_distance", "centre_distance"]


@dataclass(frozen=True, eq=False)
class Particles:
    """Particles that count, in pixels, with the footprints of their clusters."""

    specimen: Micrograph
    settings: GoldSettings
    window: Window
    particles: pd.DataFrame
    footprints: pd.DataFrame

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

    @property
    def bandwidth(self) -> float:
        """The standard deviation of the heatmap's kernel, in pixels."""
        given = in_pixels(self.settings.bandwidth, self.pixel_size_nm)
        return given or BANDWIDTH_SHARE * max(self.window.sides)

    def heatmap(self) -> density.Heatmap:
        """Return the density of the particles."""
        return density.heatmap(self.particles, self.window, self.bandwidth)


@dataclass(frozen=True, eq=False)
class GoldResult(Particles):
    """One label in one compartment. Cluster numbers start at 0.

    ``clusters`` keeps those under the least size, which the particles and footprints do not.
    ``later_labels`` has the compartment's other particles, so that each pair is met once.
    """

    clusters: Clusters
    label: str
    compartment: str
    later_labels: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def subject(self) -> str:
        """Its label and compartment in words."""
        return subject_of(self.label, self.compartment)

    @cached_property
    def enrichment(self) -> Enrichment:
        """How much denser the particles are in their clusters than elsewhere."""
        return enrichment(self.footprints, self.window)

    @cached_property
    def at_random(self) -> Enrichment:
        """The enrichment that the same particles would show if placed at random."""
        return random_enrichment(
            self.particles,
            self.window,
            self.clusters.length,
            least=self.settings.least_cluster,
            diameters=self.particles["diameter_px"].fillna(0).to_numpy(float),
            seed=self.settings.seed,
        )


@dataclass(frozen=True, eq=False)
class ImageResult(Particles):
    """All of an image's ``parts`` together, with their clusters numbered through."""

    labels: tuple[Label, ...]
    compartments: Compartments
    parts: tuple[GoldResult, ...]

    @property
    def subjects(self) -> list[GoldResult]:
        """The parts whose pattern matters, which are all but the background's."""
        return [part for part in self.parts if not is_background(part.compartment)]

    def counts(self) -> pd.DataFrame:
        """Return a row for each outline and label, with its particles and its area in pixels."""
        labels = self.particles["label"]
        if self.settings.pool_labels:
            labels = pd.Series(POOLED, labels.index)
        names = list(dict.fromkeys(part.label for part in self.parts))
        return self.compartments.counts(self.particles, labels, names)


def subject_of(label: str, compartment: str) -> str:
    """Return "AMPAR 6 nm in synapse"."""
    return label if compartment == WHOLE_IMAGE else f"{label} in {compartment}"


def analyse(
    specimen: Micrograph,
    settings: GoldSettings,
    earlier: ImageResult | None = None,
    lengths: Mapping[str, str] = {},
) -> ImageResult:
    """Cluster each label's particles within each compartment. ``earlier`` only saves time.

    ``lengths`` gives some labels their L, in the place of the settings' length or rule.
    """
    compartments = compartments_of(specimen, settings)
    points, labels = analysed_points(specimen, settings)
    names = dict.fromkeys(label.name for label in labels if label.analysed)
    known = {part.subject: part for part in earlier.parts} if earlier else {}
    parts = []
    for compartment in dict.fromkeys(outline.compartment for outline in compartments.outlines):
        if (window := compartments.window(compartment)) is None:
            continue
        inside = points[points["compartment"] == compartment]
        waiting = {name: inside[inside["label"] == name] for name in names}
        if settings.pool_labels:
            waiting = {POOLED: inside}
        for label in list(waiting):
            own = waiting.pop(label).reset_index(drop=True)
            length = in_pixels(lengths.get(label, settings.length), specimen.pixel_size_nm)
            before = known.get(subject_of(label, compartment))
            clusters, shapes, cells = _clustered(own, length, settings, before)
            shapes = shapes.assign(label=label, compartment=compartment)
            fields = specimen, settings, window, own.assign(**cells), shapes, clusters
            parts.append(GoldResult(*fields, label, compartment, dict(waiting)))
    return _together(parts, labels, compartments)


def analysed_points(
    specimen: Micrograph, settings: GoldSettings
) -> tuple[pd.DataFrame, tuple[Label, ...]]:
    """Return the points that count, lie in an outline and are analysed, and all the labels."""
    points, labels = as_particles(specimen.counted(settings.sensitivity), specimen, settings)
    yx = specimen.onto_frame(points)
    places = compartments_of(specimen, settings).places(yx)
    points = points.reset_index(drop=True).assign(y=yx[:, 0], x=yx[:, 1], **places)
    is_analysed = points["label"].isin([label.name for label in labels if label.analysed])
    return points[is_analysed & places["outline"].notna()].reset_index(drop=True), labels


def as_particles(
    points: pd.DataFrame, specimen: Micrograph, settings: GoldSettings
) -> tuple[pd.DataFrame, tuple[Label, ...]]:
    """Give points the columns of a particle table, and return the image's labels too."""
    points, labels = labelled(points, specimen, settings)
    columns = [*FIRST_COLUMNS, *PLACE_COLUMNS, *CLUSTER_COLUMNS, *points]
    points = points.reindex(columns=list(dict.fromkeys(columns)))
    measured = pd.to_numeric(points["measured_px"], errors="coerce").astype(float)
    return points.assign(measured_px=measured), labels


def _clustered(
    points: pd.DataFrame, length: float | None, settings: GoldSettings, before: GoldResult | None
) -> tuple[Clusters, pd.DataFrame, dict[str, ArrayLike]]:
    """Return the clusters, their footprints and the points' cells. An edit changes few parts."""
    yx = as_yx(points)
    if before and before.settings == settings and np.array_equal(yx, as_yx(before.particles)):
        given = before.clusters.length if before.clusters.rule == "given" else None
        if length == given:
            return before.clusters, before.footprints, dict(before.particles[CLUSTER_COLUMNS])
    clusters = cluster(yx, length, settings.rule)
    kept = clusters.at_least(settings.least_cluster)
    nearest = KDTree(yx).query(yx, k=[2])[0][:, 0]
    values = kept.labels, kept.sizes[kept.labels], np.where(np.isfinite(nearest), nearest, np.nan)
    shapes = footprints(yx, kept, before.footprints if before else None)
    return clusters, shapes, dict(zip(CLUSTER_COLUMNS, values, strict=True))


def _together(
    parts: list[GoldResult], labels: tuple[Label, ...], compartments: Compartments
) -> ImageResult:
    first = parts[0]
    window, particles, shapes = first.window, first.particles, first.footprints
    if len(parts) > 1:
        starts = np.cumsum([0, *(len(part.footprints) for part in parts[:-1])])

        def joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
            table = pd.concat(tables, ignore_index=True)
            table["cluster"] += np.repeat(starts, [len(each) for each in tables])
            return table

        window = Window(shapely.union_all([own.geometry for own in compartments.owned if own]))
        particles = joined([part.particles for part in parts]).sort_values("id", ignore_index=True)
        shapes = joined([part.footprints for part in parts])
    return ImageResult(
        first.specimen,
        first.settings,
        window,
        particles,
        shapes,
        labels,
        compartments,
        tuple(parts),
    )
