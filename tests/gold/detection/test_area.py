import numpy as np
import pytest
import shapely
from labelled_gold import micrographs
from planted_gold import draw, scattered
from scipy import ndimage

from punctum.gold.detection import imaged_area
from punctum.gold.micrographs import STRIP_HEIGHT, simulate_micrograph

BARE = simulate_micrograph((300, 400), strip=False).image


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("inverted", [False, True])
def test_a_strip_along_any_edge_is_left_out_exactly(turns, inverted):
    image = simulate_micrograph((500, 900)).image
    specimen = np.rot90(np.indices(image.shape)[0] < 500 - STRIP_HEIGHT, turns)
    corners = imaged_area(np.rot90(~image if inverted else image, turns))
    assert corners.min(axis=0).tolist() == np.argwhere(specimen).min(axis=0).tolist()
    assert shapely.Polygon(corners).area == specimen.sum()


@pytest.mark.parametrize("padding", [0, 255, np.nan])
def test_the_padding_of_a_turned_image_is_left_out(padding):
    turned = ndimage.rotate(BARE.astype(float), 25, order=0, cval=padding)
    assert shapely.Polygon(imaged_area(turned)).area == pytest.approx(BARE.size, rel=0.015)


@pytest.mark.parametrize(
    "image",
    [
        BARE,
        np.minimum(BARE, 165),
        np.zeros((100, 100)),
        np.ones((5, 5)),
        draw(scattered(0.3, 200), 200, noise=0),
        draw(scattered(0.01, 200), 200, noise=0, blur=0),
    ],
)
def test_the_whole_frame_stands_when_there_is_no_strip_or_any_doubt(image):
    assert imaged_area(image) is None


def test_real_data_bars(data_dir):
    cameras = {"mpfi": 2048**2, "uclm": 1024**2, "toronto": None}
    for lab, image, *_ in micrographs(data_dir):
        corners = imaged_area(image)
        assert (None if corners is None else shapely.Polygon(corners).area) == cameras[lab]


@pytest.mark.parametrize(
    "ground",
    [
        lambda y, x: np.minimum(100 + 0.4 * x, 255),
        lambda y, x: np.where(x < 200, 90, 180),
        lambda y, x: 100 + 80 * np.tanh((x - 450) / 20),
        lambda y, x: 100 + 80 * np.tanh((x + y - 1000) / 20),
    ],
)
@pytest.mark.parametrize("noise", [0, 0.3, 5])
def test_the_lightest_or_darkest_part_of_a_specimen_is_not_cut_off(ground, noise):
    grain = np.random.default_rng(0).normal(0, noise, (600, 600))
    assert imaged_area(np.minimum(ground(*np.indices(grain.shape)) + grain, 255)) is None
