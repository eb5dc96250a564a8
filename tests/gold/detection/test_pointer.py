import numpy as np
import pytest
from planted_gold import draw, grouped

from punctum.base.errors import InputError
from punctum.gold.detection import measure_particle, snap_to_particle
from punctum.gold.micrographs import simulate_micrograph

PLACE = np.array([80.3, 120.6])


@pytest.mark.parametrize("diameter", [5, 10, 23, 60])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_click_measures_a_particle_of_unknown_size(diameter, sign):
    image = sign * draw([PLACE], 240, diameter, blur=diameter / 10)
    assert measure_particle(image, PLACE + diameter / 5) == pytest.approx(diameter, rel=0.12)


def test_a_click_measures_the_particle_and_not_its_cluster():
    places = grouped("trio", 200)
    assert measure_particle(draw(places, 200, ball=True), places[0]) == pytest.approx(10, rel=0.2)


@pytest.mark.parametrize("click", [(180, 40), (-20, 5), (5, 1000), (np.nan, 5)])
def test_a_click_on_nothing(click):
    image = draw([PLACE], 240)
    assert snap_to_particle(image, click, 10) is None
    with pytest.raises(InputError, match="no clear particle"):
        measure_particle(image, click)


def test_a_click_snaps_to_the_centre_and_the_right_size():
    made = simulate_micrograph((400, 400), (8, 16), n_particles=30, touching=0.3)
    rgb = np.dstack([made.image] * 3)
    for y, x, diameter in made.points.to_numpy():
        snapped = snap_to_particle(rgb, (y + diameter / 4, x - diameter / 5), [8, 16])
        assert snapped[:2] == pytest.approx((y, x), abs=diameter / 8)
        assert snapped[2:] == (pytest.approx(diameter, rel=0.25), diameter)


def test_snapping_works_in_a_corner():
    snapped = snap_to_particle(draw([(6, 93)], 100), (4, 95), 10)
    assert snapped[:2] == pytest.approx((6, 93), abs=0.6)
