import numpy as np
import pytest
from planted_gold import counts, draw, grouped

from punctum.base.errors import InputError
from punctum.gold.detection import detect, propose_sizes, snap_to_particle
from punctum.gold.micrographs import simulate_micrograph
from punctum.gold.sizes import Size


@pytest.fixture(scope="module")
def enhanced():
    return simulate_micrograph((600, 600), np.geomspace(8, 32, 30), n_particles=90)


def test_a_range_finds_and_measures_every_size_in_it(enhanced):
    found = detect(enhanced.image, Size(8, 32))
    assert counts(found, enhanced.points, 8).tolist() == [90] * 3
    assert set(found["diameter_px"]) == {16}
    true = np.sort(enhanced.points["diameter_px"])
    assert np.sort(found["measured_px"]) == pytest.approx(true, rel=0.15)
    y, x, _ = enhanced.points.nlargest(1, "diameter_px").to_numpy()[0]
    assert snap_to_particle(enhanced.image, (y + 5, x), Size(8, 32))[3] == 16


def test_a_size_inside_a_range_is_refused(enhanced):
    with pytest.raises(InputError, match="overlap"):
        detect(enhanced.image, [10, Size(8, 32)])


def test_particles_well_under_the_usual_size_are_found():
    places = grouped("single", 400)
    usual = draw(places[8:], 400, 12, ball=True)
    image = usual * draw(places[:8], 400, 8.7, ball=True, depth=0.6, noise=0, ground=1.0)
    assert counts(detect(image, 12), places, 12).tolist() == [len(places)] * 3


@pytest.mark.parametrize("diameters", [(5,), (30,), (7, 14), (8, 14, 25)])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_sizes_present_are_proposed(diameters, sign):
    image = simulate_micrograph((500, 500), diameters, n_particles=45).image
    sizes = propose_sizes(sign * image.astype(float))
    assert [size.high for size in sizes] == pytest.approx(diameters, rel=0.12)
    assert all(size.low == size.high for size in sizes)


@pytest.mark.parametrize("image", [simulate_micrograph((400, 400), n_particles=0).image, np.eye(5)])
def test_no_size_is_proposed_without_gold(image):
    assert propose_sizes(image) == []


def test_a_range_is_proposed_for_gold_of_many_sizes(enhanced):
    (size,) = propose_sizes(enhanced.image)
    assert (size.low, size.high) == pytest.approx((8, 32), rel=0.2)
