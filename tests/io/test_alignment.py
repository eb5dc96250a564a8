import numpy as np
import pandas as pd
import pytest

from punctum.io import read_image, read_points
from punctum.io.alignment import Alignment, Reading, check_marks


@pytest.fixture(scope="module")
def cell(data_dir):
    marks = read_points(data_dir / "cases/imagej/cell_Results.csv")[["y", "x"]].to_numpy()
    return read_image(data_dir / "cases/imagej/cell.tif").data, marks


def test_imagejs_inverted_y_is_found(data_dir, cell):
    image, marks = cell
    inverted = read_points(data_dir / "cases/imagej/inverted_y_Results.csv")[["y", "x"]].to_numpy()
    better = check_marks(image, inverted, pixel_size_nm=1).better
    assert better == Reading(turn="flip-y")
    np.testing.assert_allclose(better.applied(inverted, image.shape, 1), marks, atol=1e-3)
    assert check_marks(image, inverted, better).fits


@pytest.mark.parametrize(
    ("change", "reading"),
    [
        (lambda yx: yx * 0.6, Reading("nm")),
        (lambda yx: yx * 6e-4, Reading("um")),
        (lambda yx: yx[:, ::-1], Reading(turn="swap-xy")),
        (lambda yx: (899 - yx) * 0.6, Reading("nm", "flip-both")),
    ],
)
@pytest.mark.parametrize("count", [5, 150])
def test_the_reading_that_fits_is_offered(cell, change, reading, count):
    image, marks = cell
    assert check_marks(255 - image, marks[:count], pixel_size_nm=0.6).fits
    assert check_marks(image, change(marks[:count]), pixel_size_nm=0.6) == Alignment(False, reading)


def test_marks_that_miss_in_every_reading_are_refused(cell):
    image, marks = cell
    assert check_marks(image, (marks + 40) % 900, pixel_size_nm=0.6) == Alignment(False)


@pytest.mark.parametrize("noise", [0, 5])
def test_an_image_with_no_spots_cannot_speak_against_marks(noise):
    rng = np.random.default_rng(0)
    assert check_marks(rng.normal(100, noise, (300, 300)), rng.random((40, 2)) * 300).fits


@pytest.mark.parametrize("name", ["mpfi_S1", "mpfi_S8", "mpfi_S25"])
def test_a_persons_marks_pass_and_their_mirror_image_does_not(data_dir, name):
    image = read_image(data_dir / f"gold/{name}.jpg").data
    table = pd.read_csv(data_dir / f"gold/{name}.csv").query("labelled_by == 'human'")
    marks, flip = table[["y", "x"]].to_numpy(), Reading(turn="flip-y")
    assert check_marks(image, marks, pixel_size_nm=0.5587).fits
    assert check_marks(image, flip.applied(marks, image.shape, None)).better == flip
