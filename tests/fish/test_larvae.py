import numpy as np
import pytest

from punctum.fish.larvae import simulate_larva


def test_a_seed_repeats_exactly():
    first, again, other = (simulate_larva(seed, shape=(150, 300)) for seed in (1, 1, 2))
    assert (first.brightfield == again.brightfield).all()
    assert (first.fluorescence == again.fluorescence).all()
    assert (first.brightfield != other.brightfield).any()


def test_foci_shine_where_the_truth_says():
    larva = simulate_larva(0, [(100, 250)], angle=90, shape=(600, 200), length=500, mass=0, glow=0)
    assert larva.mass is None
    assert larva.registration.snout == pytest.approx((50, 100))
    assert larva.foci[["y", "x"]].to_numpy()[0] == pytest.approx((300, 100), abs=1)
    brightest = np.unravel_index(larva.fluorescence.argmax(), (600, 200))
    assert brightest == pytest.approx((300, 100), abs=2)
