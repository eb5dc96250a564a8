import pickle

import numpy as np
import pytest

from punctum.base.errors import InputError
from punctum.spatial import Window


def box(top, left, bottom, right):
    return np.array([[top, left], [top, right], [bottom, right], [bottom, left]])


def test_shape_is_height_then_width_and_includes_its_boundary():
    window = Window.from_shape((10, 30))
    assert window.area == 300
    assert window.contains([[10, 30], [0, 0], [5, 20], [20, 5]]).tolist() == [1, 1, 1, 0]


def test_points_on_a_slanted_edge_are_inside():
    along = np.linspace(0, 1, 101)[:, None]
    assert Window.from_vertices([[0, 0], [7, 3], [0, 9]]).contains(along * [7, 3]).all()


@pytest.mark.parametrize(
    ("rings", "area"),
    [
        ([box(2, 2, 4, 4), box(0, 0, 10, 10)], 96),
        ([box(0, 0, 10, 10), box(5, 5, 15, 15)], 175),
        ([box(0, 0, 10, 10), box(0, 0, 10, 10)], 100),
        ([box(0, 0, 10, 10), box(1, 1, 9, 9), box(4, 4, 5, 5)], 37),
        ([box(0, 0, 10, 10), box(1, 1, 3, 3), box(2, 2, 4, 4)], 93),
        ([box(0, 0, 10, 10), box(5, 5, 15, 15), box(6, 6, 7, 7)], 174),
        ([[[0, 0], [10, 10], [0, 10], [10, 0]]], 50),
        ([box(0, 0, 10, 10), [[1, 1], [2, 2]]], 100),
    ],
    ids=["hole", "overlap", "twice", "island", "two holes", "shared hole", "bow tie", "stray"],
)
def test_rings_as_drawn(rings, area):
    assert Window.from_rings(rings).area == pytest.approx(area)


def test_mask_keeps_every_pixel():
    mask = np.random.default_rng(0).random((20, 30)) < 0.6
    window = Window.from_mask(mask)
    centres = np.argwhere(np.ones_like(mask)) + 0.5
    assert window.area == mask.sum()
    assert np.array_equal(window.contains(centres), mask.ravel())
    assert Window.from_mask(np.ones((4, 5))).geometry.equals(Window.from_shape((4, 5)).geometry)


def test_random_points_are_uniform_in_a_window_with_a_hole():
    window = pickle.loads(pickle.dumps(Window.from_vertices(box(0, 0, 4, 8), [box(1, 1, 3, 3)])))
    points = window.random_points(28_000, np.random.default_rng(0))
    counts = np.histogram2d(*points.T, bins=(4, 8), range=((0, 4), (0, 8)))[0]
    assert window.contains(points).all()
    assert np.count_nonzero(abs(counts - 1000) < 120) == 28


def test_clipping():
    assert Window.from_vertices(box(-5, -5, 5, 50)).clipped_to((10, 20)).area == 100


@pytest.mark.parametrize(
    "make",
    [
        lambda: Window.from_shape((0, 5)),
        lambda: Window.from_shape((3, 4, 5)),
        lambda: Window.from_vertices([[0, 0], [1, 1], [2, 2]]),
        lambda: Window.from_vertices([[0, 0], [1, np.nan], [2, 5]]),
        lambda: Window.from_rings([]),
        lambda: Window.from_mask(np.zeros((5, 5))),
        lambda: Window.from_mask(np.ones((2, 5, 5))),
        lambda: Window.from_vertices(box(10, 0, 20, 10)).clipped_to((10, 10)),
    ],
)
def test_empty_or_malformed_regions_are_refused(make):
    with pytest.raises(InputError):
        make()
