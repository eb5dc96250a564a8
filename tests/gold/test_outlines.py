import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.gold import cluster, footprints
from punctum.gold.enrichment import enrichment, random_enrichment
from punctum.spatial import Window

PAIR = 1 + np.pi / 4


def outline(points, length):
    return footprints(points, cluster(points, length))


def from_every_link(points, length):
    xy = np.unique(points, axis=0)[:, ::-1]
    links = shapely.linestrings(
        xy[KDTree(xy).query_pairs(length * (1 + 1e-9), output_type="ndarray")]
    )
    faces = shapely.polygonize([shapely.union_all(links)]).geoms
    return shapely.union_all([*shapely.buffer(links, length / 2), shapely.union_all(faces)])


def test_closed_forms():
    square = np.array([[0, 0], [0, 4], [4, 0], [4, 4]]) + 200
    table = outline([[0, 100], [50, 0], [53, 4], *square, [90, 90], [90, 90]], 6)
    assert table["size"].tolist() == [1, 2, 4, 2]
    assert table["area"][:2].tolist() == pytest.approx([9 * np.pi, 25 * PAIR])
    assert table["area"][2:].tolist() == pytest.approx([48 + 4 * np.pi, 9 * np.pi], rel=1e-3)
    perimeters = [6 * np.pi, 10 + 5 * np.pi, 16 + 4 * np.pi, 6 * np.pi]
    assert table["perimeter"].tolist() == pytest.approx(perimeters, rel=1e-3)
    assert table["min_length"].tolist() == pytest.approx([np.nan, 5, 4, 0], nan_ok=True)
    assert table.loc[1, ["y", "x", "density"]].tolist() == pytest.approx([51.5, 2, 2 / 25 / PAIR])
    assert table["geometry"][0].contains(shapely.Point(100, 0))


def test_a_ring_is_filled_and_an_open_one_is_not():
    angles = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    ring = 50 * np.column_stack([np.sin(angles), np.cos(angles)])
    assert outline(ring, 11)["geometry"][0].contains(shapely.Point(0, 0))
    assert not outline(ring[1:], 11)["geometry"][0].contains(shapely.Point(0, 0))


@pytest.mark.parametrize("kind", ["loose", "whole pixels", "turned grid", "outlier", "line"])
def test_footprints_match_those_built_from_every_link(kind):
    rng = np.random.default_rng(0)
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    for _ in range(10):
        loose = rng.random((rng.integers(4, 25), 2)) * 10
        points = {
            "loose": loose,
            "whole pixels": loose.round(),
            "turned grid": loose.round() @ turn,
            "outlier": np.vstack([loose[:12], [[5, 18]]]),
            "line": loose[:, :1] * [0.3, 0.7],
        }[kind]
        (row,) = outline(points, 100).itertuples()
        expected = from_every_link(points, row.min_length)
        assert row.geometry.geom_type == "Polygon"
        assert row.geometry.symmetric_difference(expected).area < 0.004 * expected.area


def test_no_points_and_the_wrong_points():
    table = outline([], None)
    assert table.empty
    assert {"size", "area", "perimeter", "geometry"} <= set(table.columns)
    assert np.isnan(enrichment(table, Window.from_shape((5, 5))).inside_over_mean)
    with pytest.raises(InputError, match="for 2 points, not for 1"):
        footprints([[0, 0]], cluster([[0, 0], [1, 1]]))


def test_enrichment_clips_to_the_window():
    points = [[0, 40], [0, 50], [50, 40], [50, 50], [90, 90]]
    found = enrichment(outline(points, 10), Window.from_shape((100, 100)))
    area_share = 1.5 * 100 * PAIR / 100**2
    assert (found.clustered_share, found.area_share) == pytest.approx((0.8, area_share))
    assert found.inside_over_mean == pytest.approx(0.8 / area_share)
    assert found.inside_over_outside == pytest.approx(0.8 / area_share / (0.2 / (1 - area_share)))


def test_a_cluster_inside_another_is_counted_once():
    angles = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    ring = 100 + 50 * np.column_stack([np.sin(angles), np.cos(angles)])
    table = outline([*ring, [100, 100], [100, 105]], 11)
    found = enrichment(table, Window.from_shape((200, 200)))
    assert found.area_share == pytest.approx(table["area"][0] / 200**2)
    assert np.isnan(found.inside_over_outside)


def test_random_placement_follows_the_poisson_expectation():
    window = Window.from_shape((2000, 2000))
    points = np.argwhere(np.ones((20, 25))) * 20.1
    found = random_enrichment(points, window, 30)
    assert found.clustered_share == pytest.approx(1 - np.exp(-499 * np.pi * 900 / 2000**2), rel=0.1)
    assert found == random_enrichment(points, window, 30)
    assert random_enrichment(points, window, 10, diameters=11).clustered_share == 0


def test_points_that_only_rounding_keeps_apart_are_in_one_place():
    table = outline(300 + np.array([[0, 0], [0, 1e-13], [1e-13, 0]]), 2)
    assert table["area"].tolist() == pytest.approx([np.pi])


def test_a_large_cluster_is_one_filled_polygon():
    points = np.random.default_rng(0).random((3000, 2)) * 100
    (shape,) = outline(points, 50)["geometry"]
    assert shapely.contains_xy(shape, points[:, 1], points[:, 0]).all()
    assert shape.contains(shapely.box(8, 8, 92, 92))


@pytest.mark.parametrize("jitter", [0, 1e-12, 1e-4])
def test_every_point_of_many_awkward_clusters_lies_in_its_footprint(jitter):
    rng = np.random.default_rng(0)
    grids = (rng.random((300, 18, 2)) * 12).round() @ [1, 1j] * np.exp(1j * rng.random((300, 1)))
    points = (grids + 100 * np.arange(300)[:, None]).view(float).reshape(-1, 2)
    points += rng.normal(0, jitter, points.shape)
    shapes = outline(points, 30)["geometry"].to_numpy()
    assert shapely.contains_xy(np.repeat(shapes, 18), points[:, 1], points[:, 0]).all()
    assert shapely.is_valid(shapes).all()


def test_a_spur_that_continues_inside_a_ring_is_kept():
    angles = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    ring = 50 * np.column_stack([np.sin(angles), np.cos(angles)])
    (shape,) = outline([*ring, [0, 60], [0, 40], [0, 30], [0, 20]], 11)["geometry"]
    assert shape.contains(shapely.Point(64, 0))


def test_reusing_earlier_outlines_after_an_edit_changes_nothing():
    rng = np.random.default_rng(3)
    points = rng.uniform(0, 300, (400, 2))
    earlier = footprints(points, cluster(points, 12))
    edited = np.vstack([points[20:], points[:20] + rng.normal(0, 4, (20, 2))])
    clusters = cluster(edited, 13)
    reused, fresh = footprints(edited, clusters, earlier), footprints(edited, clusters)
    assert reused["area"].to_numpy() == pytest.approx(fresh["area"].to_numpy())
    assert shapely.hausdorff_distance(reused["geometry"], fresh["geometry"]).max() < 1e-3
