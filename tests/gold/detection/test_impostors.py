"""Things that are dark and round enough to pass for gold, and must not."""

import cv2
import numpy as np
import pytest
from planted_gold import counts, draw, grouped

from punctum.gold.detection import detect

SIDE = 300
PLACES = grouped("single", SIDE)[:10]


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("thickness", [2, 10])
@pytest.mark.parametrize("depth", [0, 0.5])
def test_a_scale_bar_drawn_on_the_specimen_is_not_gold(ink, thickness, depth):
    image = draw(PLACES, SIDE, depth=depth, noise=4).astype(np.uint8)
    image[280 : 280 + thickness, 30:160] = ink
    cv2.putText(image, "100 nm", (35, 270), cv2.FONT_HERSHEY_SIMPLEX, 1, ink, 2)
    hits, found, true = counts(detect(image, 10), PLACES, 10)
    assert hits == found == (true if depth else 0)


def test_a_level_chain_of_black_gold_is_no_scale_bar():
    chain = np.column_stack([np.full(10, 150), np.arange(100, 200, 10)])
    found = detect(draw(chain, SIDE, depth=0.999, blur=0.5, noise=0), 10)
    assert counts(found, chain, 10).tolist() == [10] * 3


def test_dead_pixels_far_below_the_specimen_hide_nothing():
    image = 4 * draw(PLACES, SIDE, 5, blur=0.5) + 20_000
    image[200::30, 20::50] = 0
    assert counts(detect(image, 5), PLACES, 5).tolist() == [len(PLACES)] * 3


def test_large_discs_are_not_carved_into_rafts_of_small_ones():
    places = grouped("single", 600, 12)
    small, large = places[::2], places[1::2]
    image = draw(small, 600, 7, noise=0, depth=0.6) * draw(large, 600, 21, depth=0.6, noise=0) / 180
    found = detect(image + np.random.default_rng(0).normal(0, 8, image.shape), [7, 21])
    assert found["diameter_px"].value_counts().to_dict() == {7: len(small), 21: len(large)}
