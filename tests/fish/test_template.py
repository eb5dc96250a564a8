import json

import numpy as np
import pytest

from punctum.fish.template import Template, default_template


def test_default_template_lies_as_documented():
    template = default_template()
    assert template.shape == template.mask.shape == template.picture().shape[:2] == (200, 500)
    assert template.length == 500
    back, belly = template.edges([0.24, 0.8])
    assert belly[0] - 100 > 100 - back[0]
    assert (back[1] + belly[1]) / 2 == pytest.approx(100, abs=1)


def test_every_place_has_the_region_that_anatomy_gives_it():
    places = {
        "head": (75, 60),
        "eye": (104, 33),
        "heart": (122, 68),
        "yolk": (122, 120),
        "trunk": (88, 220),
        "caudal haematopoietic tissue": (108, 340),
        "tail": (100, 470),
        "outside": (70, 400),
    }
    template = default_template()
    assert list(template.region_of(list(places.values()))) == list(places)
    assert set(template.region_of(np.argwhere(template.mask))) == set(template.regions)


def test_body_coordinates_invert_on_and_off_the_body():
    points = np.random.default_rng(0).uniform((-50, -50), (250, 550), (500, 2))
    template = default_template()
    np.testing.assert_allclose(template.from_body(template.to_body(points)), points, atol=1e-6)


def test_a_users_mask_keeps_its_pixels_and_gets_the_usual_regions():
    mask = np.pad(np.kron(default_template().mask, np.ones((2, 2), bool)), 30)
    template = Template.from_mask(mask)
    assert (template.mask == mask).all()
    assert template.length == pytest.approx(1000, abs=2)
    assert list(template.region_of([(238, 96), (274, 270)])) == ["eye", "yolk"]


@pytest.mark.parametrize(("body", "water"), [(False, True), (0, 255), (40, 200), (1, 2)])
def test_a_mask_may_have_any_two_values(body, water):
    mask = default_template().mask
    assert (Template.from_mask(np.where(mask, body, water)).mask == mask).all()


def test_regions_may_be_masks_or_polygons_and_survive_json():
    mask = default_template().mask
    rear = mask & (np.arange(500) > 300)
    made = Template.from_mask(mask, {"rear": rear, "front": [(0, 0), (200, 0), (200, 99), (0, 99)]})
    template = Template.from_dict(json.loads(json.dumps(made.to_dict())))
    assert list(template.region_of([(100, 50), (100, 200), (100, 400)])) == [
        "front",
        "body",
        "rear",
    ]


@pytest.mark.parametrize(
    ("mask", "regions", "cause"),
    [
        (np.zeros((50, 200)), None, "empty"),
        (default_template().mask.T, None, "horizontally"),
        (default_template().mask[:, ::-1], None, "snout on the left"),
        (np.ones((50, 200)), None, "empty"),
        (np.ones((3, 50, 200)), None, "one plane"),
        (default_template().mask, {"fin": [(0, 0), (1, 1)]}, "fin"),
    ],
)
def test_a_bad_template_is_refused_by_cause(mask, regions, cause):
    with pytest.raises(ValueError, match=cause):
        Template.from_mask(mask, regions)
