import numpy as np
import pytest
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.gold.micrographs import STRIP_HEIGHT, simulate_micrograph


def test_the_sample_has_dark_clustered_gold_above_a_strip():
    sample = simulate_micrograph()
    assert (sample.image.shape, sample.image.dtype) == ((1200, 1200), np.uint8)
    yx = sample.points[["y", "x"]].to_numpy()
    assert 280 < len(yx) < 320
    assert yx[:, 0].max() < 1200 - STRIP_HEIGHT
    assert sample.image[*np.rint(yx).astype(int).T].max() < np.median(sample.image) / 3
    gaps = KDTree(yx).query(yx, k=2)[0][:, 1]
    random_gap = 0.5 * np.sqrt(sample.image.size / len(yx))
    assert gaps.min() >= 10
    assert gaps.mean() < 0.6 * random_gap


@pytest.mark.parametrize(("pixel_size_nm", "bar_px"), [(1.0, 100), (0.4, 125)])
def test_the_scale_bar_has_a_round_length(pixel_size_nm, bar_px):
    image = simulate_micrograph((200, 700), pixel_size_nm=pixel_size_nm).image
    assert np.count_nonzero(image[-13, 300:] == 255) == bar_px


def test_a_seed_repeats_exactly():
    first, again, other = (simulate_micrograph((200, 200), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.image, again.image)
    assert first.points.equals(again.points)
    assert not np.array_equal(first.image, other.image)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shape": (20, 200)}, "too small"),
        ({"diameter_px": 0}, "diameter"),
        ({"shape": (120, 120), "n_particles": 500}, "do not fit"),
    ],
)
def test_impossible_requests(options, cause):
    with pytest.raises(InputError, match=cause):
        simulate_micrograph(**options)
