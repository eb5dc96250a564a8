import numpy as np
import pytest
from skimage.draw import disk

from punctum import fish

PLANTED = [(80, 70), (88, 240), (108, 340)]


@pytest.fixture(scope="module")
def registration():
    return fish.simulate_larva(3).registration


@pytest.mark.parametrize("radius", [3, 6])
@pytest.mark.parametrize(
    ("dtype", "dark", "lit"), [(bool, 0, 1), ("u1", 0, 255), ("u2", 100, 400), (float, 0, 1)]
)
def test_the_discs_of_a_mask_or_a_drawing_are_foci(registration, dtype, dark, lit, radius):
    image = np.full(registration.image_shape, dark, dtype)
    places = registration.to_image(PLANTED).round()
    for place in places:
        image[disk(place, radius)] = lit
    found = fish.detect(image, registration).sort_values("x")
    assert found[["y", "x"]].to_numpy() == pytest.approx(places, abs=1)


@pytest.mark.parametrize("share", [0.001, 0.05, 0.5])
@pytest.mark.parametrize("step", [1, 16])
def test_the_last_bit_of_a_dark_image_is_no_focus(registration, share, step):
    noise = np.random.default_rng(0).random(registration.image_shape) < share
    assert fish.detect(noise.astype("u2") * step, registration).empty
