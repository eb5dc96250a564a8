import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from punctum.fish.foci.edits import Edit, apply_edits, cut, object_near
from punctum.fish.foci.outlines import label_image
from punctum.fish.foci.pixels import Pixels
from punctum.fish.foci.segmentation import segment
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import choose_threshold, survey
from punctum.fish.larvae import simulate_larva

SHAPE = (320, 900)
LEVELS = [300, 500, 1000]


@pytest.fixture(scope="module")
def larva():
    return simulate_larva(0, [(85, 180), (108, 330), (108, 345)], shape=SHAPE, length=800)


@pytest.fixture(scope="module")
def signal(larva):
    return Signal.of(larva.fluorescence, larva.registration)


@pytest.fixture(scope="module")
def found(signal):
    """What is detected at each threshold: the mass, then the foci from left to right."""
    surveyed = survey(signal)
    thresholds = {level: choose_threshold([surveyed], typed=level) for level in LEVELS}
    return {
        level: sorted(
            (o for o in segment(signal, threshold, surveyed.spots, "yolk") if o.counts()),
            key=lambda one: one.peak[1],
        )
        for level, threshold in thresholds.items()
    }


def area(outlines):
    return sum(len(one.pixels) for one in outlines)


@given(arrays(bool, (2, 7, 9)))
def test_pixels_combine_as_masks_do(masks):
    a, b = masks
    first, second = (Pixels(Pixels.of_mask(mask).runs) for mask in masks)
    assert first.yx.tolist() == np.argwhere(a).tolist()
    assert first & second == Pixels.of_mask(a & b)
    assert first | second == Pixels.of_mask(a | b)
    assert first - second == Pixels.of_mask(a & ~b)


def test_a_stroke_has_the_area_of_a_stadium_and_stays_in_the_image():
    stroke = Pixels.of_stroke([(50, 30), (50, 90)], 10.5, SHAPE)
    assert len(stroke) == pytest.approx(60 * 21 + np.pi * 10.5**2, rel=0.02)
    assert Pixels.of_stroke([(0, 0)], 1, SHAPE).yx.tolist() == [[0, 0], [0, 1], [1, 0]]


@pytest.mark.parametrize("level", LEVELS)
def test_edits_hold_under_any_threshold(larva, signal, found, level):
    mass, first, second, third = found[500]
    y, x = larva.mass
    line = Pixels.of_stroke([(y - 40, x), (y + 40, x)], 1, SHAPE)
    dot = Pixels.of_stroke([(150, 700)], 3, SHAPE)
    split = cut(found[500], line)
    edits = [
        split,
        Edit("focus", split.parts[:1]),
        Edit("remove", (first.pixels,)),
        Edit("join", (second.pixels, third.pixels)),
        Edit("paint", (dot,)),
    ]
    edited = apply_edits(signal, found[level], edits)
    assert sorted(one.kind for one in edited) == ["focus"] * 3 + ["mass"]
    assert area(edited) == area(found[level]) - len(found[level][1].pixels) + len(dot)
    assert len(edited[0].pixels) == pytest.approx(len(found[level][0].pixels) / 2, rel=0.25)
    assert mass not in edited


def test_paint_widens_what_it_touches_and_erase_takes_it_back(larva, signal, found):
    y, x = larva.mass
    stroke = Pixels.of_stroke([(y, x), (y - 45, x)], 4, SHAPE)
    before = label_image(found[500], SHAPE) > 0
    painted = apply_edits(signal, found[500], [Edit("paint", (stroke,))])
    assert len(painted) == 4
    assert painted[0].pixels == found[500][0].pixels | stroke
    erased = apply_edits(signal, painted, [Edit("erase", (stroke,))])
    before[*stroke.yx.T] = False
    assert np.array_equal(label_image(erased, SHAPE) > 0, before)


def test_an_added_cell_is_not_counted_twice_once_it_is_detected(signal, found):
    y, x = found[1000][1].peak
    added = Edit("add", (object_near(signal, y + 2, x - 1, 1000),))
    assert len(added.parts[0]) == pytest.approx(len(found[1000][1].pixels), rel=0.25)
    assert [one.source for one in apply_edits(signal, [], [added])] == ["added"]
    assert len(apply_edits(signal, found[300], [added])) == 4


def test_mistakes_are_refused_by_cause(larva, signal, found):
    with pytest.raises(ValueError, match="right across"):
        cut(found[500], Pixels.of_stroke([larva.mass], 1, SHAPE))
    with pytest.raises(ValueError, match="too far"):
        object_near(signal, 2, 450, 500)
