import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from punctum.fish import align, default_template
from punctum.fish.placement import Arena, body_pixels, template_for

POINTS = np.array([[100.0, 0], [100, 500], [130, 120], [95, 380]])


@given(st.floats(-0.7, 0.7), st.floats(0.1, 20), st.booleans(), st.booleans())
def test_alignment_undoes_turning_scaling_and_mirroring(angle, scale, faces_right, belly_up):
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    moved = POINTS * [-1 if belly_up else 1, -1 if faces_right else 1] @ turn * scale + (30, -7)
    assert align(moved, *moved[:2], belly_up=belly_up) == pytest.approx(POINTS, abs=0.2)


def test_an_upright_larva_has_its_belly_towards_larger_x():
    for upright in (POINTS[:, ::-1], POINTS[:, ::-1] * [-1, 1]):
        assert align(upright, *upright[:2]) == pytest.approx(POINTS, abs=0.2)


def test_the_snout_cannot_be_the_tail():
    with pytest.raises(ValueError, match="two different places"):
        align(POINTS, (1, 1), (1, 1))


def test_a_mask_reads_alike_in_black_white_or_colour():
    mask = default_template().mask
    for picture in (mask, 255 - 255 * mask, mask[..., None] * [200, 0, 0]):
        assert np.array_equal(body_pixels(picture), mask)


def test_a_larva_gets_regions_and_any_other_mask_stays_as_it_is():
    assert "yolk" in template_for(default_template().mask).regions
    ring = np.abs(np.hypot(*np.mgrid[-40:40, -40:40]) - 25) < 8
    arena = template_for(ring)
    assert isinstance(arena, Arena)
    assert np.array_equal(arena.mask, ring)
    assert np.array_equal(arena.picture()[..., 3] > 0, ring)
