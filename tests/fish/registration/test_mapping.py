import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from punctum.fish.registration import Registration
from punctum.fish.template import Template, default_template

ON_TEMPLATE = np.random.default_rng(0).uniform((55, -10), (155, 510), (200, 2))


@pytest.fixture
def bent():
    return Registration.from_landmarks((300, 900), (340, 100), (100, 700), [(370, 350), (360, 650)])


def test_a_straight_larva_of_twice_the_size_maps_by_halving():
    larva = Registration.from_landmarks((200, 0), (200, 1000), (300, 200))
    assert not larva.doubtful
    np.testing.assert_allclose(larva.to_template(2 * ON_TEMPLATE), ON_TEMPLATE, atol=1)
    ramp = np.tile(np.arange(1000.0), (400, 1))
    np.testing.assert_allclose(larva.straighten(ramp)[100, 5:-5], 2 * np.arange(5, 495), atol=0.5)


@settings(max_examples=20)
@given(st.floats(0, 6.28), st.floats(0.3, 5), st.sampled_from([-1, 1]))
def test_turning_mirroring_and_scaling_the_clicks_changes_nothing(angle, scale, mirror):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    move = scale * turn * (1, mirror)
    clicks = np.array([(100, 0), (130, 500), (160, 120), (90, 250)])
    plain, moved = (Registration.from_landmarks(*c[:3], c[3:]) for c in (clicks, clicks @ move))
    mapped = moved.to_template(plain.to_image(ON_TEMPLATE) @ move)
    np.testing.assert_allclose(mapped, ON_TEMPLATE, atol=0.2)


def test_a_dragged_yolk_lands_on_the_templates_and_the_mapping_still_inverts(bent):
    place = bent.to_image([(128, 140)])[0]
    moved = bent.with_landmarks({"yolk": place})
    np.testing.assert_allclose(moved.to_template([place]), [(122, 120)], atol=1)
    np.testing.assert_allclose(moved.outline, bent.outline)
    np.testing.assert_allclose(
        moved.to_template(moved.to_image(ON_TEMPLATE)), ON_TEMPLATE, atol=0.01
    )


def test_dragging_the_tail_leaves_the_head_alone(bent):
    moved = bent.with_landmarks({"tail": (325, 20)})
    assert moved.tail == (325, 20)
    np.testing.assert_allclose(moved.outline[:20], bent.outline[:20], atol=0.5)


def test_dragging_the_tail_past_the_midline_points_does_not_fold_the_larva():
    larva = Registration.from_landmarks((0, 0), (0, 1000), (50, 200))
    short = larva.with_landmarks({"tail": (0, 500)})
    assert short.length == pytest.approx(500)
    np.testing.assert_allclose(short.to_template([(0, 400)]), [(100, 400)], atol=1)


def test_flips_keep_the_outline_and_undo_themselves(bent):
    on_belly = bent.to_image([(112, 270)])
    assert bent.flipped_belly().to_template(on_belly)[0, 0] < 100
    reversed_ = bent.flipped_head_tail()
    assert (reversed_.snout, reversed_.tail) == (bent.tail, bent.snout)
    assert reversed_.to_template(on_belly)[0, 0] > 100
    assert reversed_.to_template(on_belly)[0, 1] == pytest.approx(230, abs=1)
    for twice in (bent.flipped_belly().flipped_belly(), reversed_.flipped_head_tail()):
        np.testing.assert_allclose(twice.to_image(ON_TEMPLATE), bent.to_image(ON_TEMPLATE), atol=2)


def test_a_saved_registration_loads_exactly_onto_any_template(bent):
    record = json.loads(json.dumps(bent.to_dict()))
    assert Registration.from_dict(record) == bent
    double = Template.from_mask(np.kron(default_template().mask, np.ones((2, 2))))
    mapped = Registration.from_dict(record, double).to_template(bent.to_image([(110, 300)]))
    np.testing.assert_allclose(mapped, [(220, 600)], atol=2)


def test_bad_landmarks_are_refused_by_cause(bent):
    with pytest.raises(ValueError, match="same spot"):
        Registration.from_landmarks((1, 1), (1, 1), (5, 5))
    with pytest.raises(ValueError, match="midline"):
        Registration.from_landmarks((0, 0), (0, 100), (0, 50))
    with pytest.raises(ValueError, match="no landmark 'fin'"):
        bent.with_landmarks({"fin": (0, 0)})
    with pytest.raises(ValueError, match="not a saved registration"):
        Registration.from_dict({})
