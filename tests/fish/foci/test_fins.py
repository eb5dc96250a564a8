"""Like spots, planted on the skin, in the fins, in the water and in the yolk of a small larva."""

import numpy as np
import pytest

from punctum.fish import Registration, find_objects

LARVA = Registration.from_landmarks((60, 30), (60, 330), (75, 100))
TRUNK = (95, 230)


def objects(*on_template):
    y, x = np.indices((120, 380))
    image = np.random.default_rng(0).normal(100, 3, y.shape)
    for row, column in LARVA.to_image(on_template):
        image += 3000 * np.exp(-((y - row) ** 2 + (x - column) ** 2) / (2 * 2.5**2))
    return find_objects(image, LARVA, threshold=600).query("score >= 1")


@pytest.mark.parametrize("place", [(123, 330), (78, 350), (80, 470), (119, 485), (100, 509)])
def test_a_spot_on_the_skin_or_in_a_fin_counts_whole(place):
    whole = np.pi * 2 * 7.25 * np.log(3000 * 6.25 / 7.25 / 500)
    assert objects(TRUNK, place)["area"].tolist() == pytest.approx([whole] * 2, rel=0.08)


@pytest.mark.parametrize("place", [(44, 70), (165, 120), (56, 220)])
def test_a_spot_where_there_is_no_fin_does_not_count(place):
    assert len(objects(TRUNK, place)) == 1


@pytest.mark.parametrize("count", [2, 3])
def test_separate_cells_in_the_yolk_are_no_mass(count):
    found = objects(*[(125, 95), (118, 175), (125, 135)][:count])
    assert found["kind"].tolist() == ["focus"] * count
