"""Footprints: the patch of membrane that each cluster covers."""

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from punctum.gold.clusters import Clusters
from punctum.spatial.points import Points, as_yx
from punctum.spatial.tree import TIE

Floats = NDArray[np.float64]
Geometries = NDArray[np.object_]

QUARTER_CIRCLE_SEGMENTS = 12
FIRST_NEIGHBOURS = 8
NEIGHBOURS_PER_BATCH = 500_000
OPEN_ANGLE = np.pi / 3 - 1e-6
MAX_GAPS = 6
SAME_ANGLE = 1e-3
SNAPPING_BITS = 32
# Points within this many steps of the snapping grid are in one place.
ONE_PLACE_STEPS = 16


def footprints(
    points: Points, clusters: Clusters, earlier: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Outline and measure the patch of membrane that each cluster covers.

    A footprint is all that the cluster's links of up to ``min_length`` enclose, padded by half that
    length. A singleton, or a cluster of points in one place, is a circle with the diameter L.

    Parameters
    ----------
    points
        The points that were clustered, in the same order.
    clusters
        From ``cluster``.
    earlier
        The result from before an edit. It only saves time, since unchanged clusters keep their
        outlines.

    Returns
    -------
    pd.DataFrame
        A row per cluster, singletons included: ``cluster`` (its label), ``size``, ``y`` and ``x``
        (its points' mean), ``area``, ``perimeter``, ``min_length`` (the shortest L that holds it
        together; NaN for a singleton), ``density`` (size over area) and ``geometry`` (a shapely
        polygon in x, y). Lengths are in pixels, and areas in square pixels.
    """
    yx = as_yx(points)
    centroids, sizes, reach = clusters.centroids(yx), clusters.sizes, clusters.min_lengths
    xy, centres = yx[:, ::-1], centroids[:, ::-1]
    dots = reach < ONE_PLACE_STEPS * _snapping_grid(xy)
    pairs, larger = ~dots & (sizes == 2), ~dots & (sizes > 2)
    a_member = np.empty_like(centres)
    a_member[clusters.labels] = xy

    geometry = np.empty(len(sizes), dtype=object)
    geometry[dots] = _stamped(_capsule(0), centres[dots], np.array([[clusters.length / 2, 0]]))
    geometry[pairs] = _stamped(_capsule(1), centres[pairs], (a_member - centres)[pairs])
    if earlier is not None:
        keys = ["size", "y", "x", "min_length"]
        known = dict(zip(map(tuple, earlier[keys].to_numpy()), earlier["geometry"], strict=True))
        geometry[larger] = [known.get(tuple(row)) for row in np.c_[sizes, centroids, reach][larger]]
        larger &= shapely.is_missing(geometry)
    if larger.any():
        members = larger[clusters.labels]
        labels = (np.cumsum(larger) - 1)[clusters.labels[members]]
        geometry[larger] = _padded_graphs(xy[members], labels, reach[larger])
    area = shapely.area(geometry)
    return pd.DataFrame(
        {
            "cluster": np.arange(len(sizes)),
            "size": sizes,
            "y": centroids[:, 0],
            "x": centroids[:, 1],
            "area": area,
            "perimeter": shapely.length(geometry),
            "min_length": np.where(sizes > 1, reach, np.nan),
            "density": sizes / area,
            "geometry": geometry,
        }
    )


def _capsule(half_length: float) -> NDArray[np.complex128]:
    """Return the outline at distance 1 from a line, sized to enclose the true area."""
    segments = 2 * QUARTER_CIRCLE_SEGMENTS
    cap = half_length + np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, segments + 1))
    ring = np.concatenate([cap, -cap] if half_length else [cap[:-1], -cap[:-1]])
    drawn_area = 4 * half_length + segments * np.sin(np.pi / segments)
    return ring * np.sqrt((4 * half_length + np.pi) / drawn_area)


def _stamped(ring: NDArray[np.complex128], centres: Floats, axes: Floats) -> Geometries:
    """Copy a ring to each centre, turned and scaled so that its unit lies along the axis."""
    rings = (centres @ [1, 1j])[:, None] + (axes @ [1, 1j])[:, None] * ring
    return shapely.polygons(rings.view(float).reshape(-1, len(ring), 2))


def _padded_graphs(xy: Floats, labels: NDArray[np.intp], reach: Floats) -> Geometries:
    """Return the footprint of each label, given each label's linking length."""
    kept = np.unique(xy @ [1, 1j], return_index=True)[1]
    xy, labels = xy[kept], labels[kept]
    links = _outer_links(xy, reach[labels])
    links = links[np.argsort(labels[links[:, 0]], kind="stable")]
    graphs = shapely.multilinestrings(shapely.linestrings(xy[links]), indices=labels[links[:, 0]])
    # Padding whole faces and long paths is several times quicker than padding each link.
    crossed = shapely.union_all(graphs[:, None], axis=1, grid_size=_snapping_grid(xy))
    faces, bridges, twigs, _ = shapely.polygonize_full(crossed[:, None])
    filled = shapely.coverage_union_all(faces[:, None], axis=1)
    paths = _outside(filled, np.column_stack([bridges, twigs]))
    bodies = shapely.geometrycollections(np.column_stack([filled, paths]))
    return shapely.buffer(bodies, reach / 2, quad_segs=QUARTER_CIRCLE_SEGMENTS)


def _outside(filled: Geometries, loose: Geometries) -> Geometries:
    """Join each cluster's row of loose links into paths, without those inside its faces."""
    links, cell = shapely.get_parts(loose.ravel(), return_index=True)
    owner = cell // loose.shape[1]
    shapely.prepare(filled)
    kept = ~shapely.contains(filled[owner], shapely.centroid(links))
    gathered = np.full(len(filled), shapely.MultiLineString())
    shapely.multilinestrings(links[kept], indices=owner[kept], out=gathered)
    return shapely.line_merge(gathered)


def _snapping_grid(xy: Floats) -> float:
    """Return a step far below a pixel that still merges links which only rounding keeps apart."""
    return float(2 ** (np.ceil(np.log2(np.abs(xy).max(initial=0) or 1)) - SNAPPING_BITS))


def _outer_links(xy: Floats, reach: Floats) -> NDArray[np.intp]:
    """Return the few links that can lie on an outline, as pairs of indices.

    Two links from one point that are under 60° apart span a triangle of links. So a link on the
    outline has a wider gap on its outer side, at both of its ends.
    """
    starts, ends, bearings = _gaps_between_links(xy, reach)
    gap_ends = np.full((len(xy), MAX_GAPS), np.nan)
    gap_ends[starts, np.arange(len(starts)) - np.searchsorted(starts, starts)] = bearings
    # Bearings are matched, not neighbours, because several neighbours can lie in one line.
    back = _bearings(xy[starts] - xy[ends])[:, None]
    exposed = (np.cos(gap_ends[ends] - back) > np.cos(SAME_ANGLE)).any(axis=1)
    return np.unique(np.sort(np.column_stack([starts, ends])[exposed], axis=1), axis=0)


def _gaps_between_links(
    xy: Floats, reach: Floats
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """List wide gaps by point: the point, the neighbour before the gap, and the bearing after it.

    A point with no gap among its nearest neighbours has none, however many more it has.
    """
    tree, found = KDTree(xy), []
    pending, k = np.arange(len(xy)), FIRST_NEIGHBOURS
    while len(pending):
        unsettled = []
        for batch in np.array_split(pending, -(-len(pending) * k // NEIGHBOURS_PER_BATCH)):
            distances, others = tree.query(xy[batch], range(2, k + 2))
            linked = distances <= reach[batch, None] * TIE
            others = np.where(linked, others, others[:, :1])
            row, column, after = _wide_gaps(_bearings(xy[others] - xy[batch, None]))
            complete = ~linked[row, -1]
            found.append([part[complete] for part in (batch[row], others[row, column], after)])
            unsettled.append(batch[row[~complete]])
        pending, k = np.unique(np.concatenate(unsettled)), 4 * k
    points, neighbours, bearings = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(points)
    return points[order], neighbours[order], bearings[order]


def _bearings(arms: Floats) -> Floats:
    return np.arctan2(arms[..., 1], arms[..., 0])


def _wide_gaps(bearings: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Return each wide gap's row, the column before it and the bearing after it."""
    order = np.argsort(bearings, axis=1)
    turning = np.take_along_axis(bearings, order, axis=1)
    turning = np.hstack([turning, turning[:, :1] + 2 * np.pi])
    row, rank = np.nonzero(np.diff(turning) > OPEN_ANGLE)
    return row, order[row, rank], turning[row, rank + 1]
