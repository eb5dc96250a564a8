import numpy as np
import pytest
import tifffile
from scipy.spatial.distance import cdist

from punctum.fish.foci import detect, find_candidates, measure_focus, snap_to_focus
from punctum.fish.larvae import simulate_larva
from punctum.fish.registration import register

FOCI = [(80, 60), (128, 148), (85, 180), (115, 230), (108, 330), (108, 340), (98, 450)]
SHAPE = (320, 900)


@pytest.fixture(scope="module")
def larva():
    return simulate_larva(0, FOCI, shape=SHAPE, length=800)


def spot(larva, on_template, sigma, height):
    y, x = np.indices(SHAPE) - larva.registration.to_image([on_template]).reshape(2, 1, 1)
    return height * np.exp(-(y**2 + x**2) / (2 * sigma**2))


def assert_finds_the_planted(found, larva):
    assert len(found) == len(larva.foci)
    assert cdist(found[["y", "x"]], larva.foci[["y", "x"]]).min(0).max() < 1


@pytest.mark.parametrize("mass", [0, 500, 5000, 50000])
def test_foci_do_not_depend_on_the_mass(mass):
    larva = simulate_larva(0, FOCI, shape=SHAPE, length=800, mass=mass)
    assert_finds_the_planted(detect(larva.fluorescence, larva.registration), larva)
    masses = find_candidates(larva.fluorescence, larva.registration).query("kind == 'mass'")
    assert len(masses) == (mass > 0)
    if mass:
        assert masses[["y", "x"]].to_numpy()[0] == pytest.approx(larva.mass, abs=5)


@pytest.mark.parametrize("seed", range(4))
def test_glow_and_noise_alone_give_nothing(seed):
    larva = simulate_larva(seed, [], shape=SHAPE, mass=0, glow=200 * 2**seed)
    found = find_candidates(larva.fluorescence, larva.registration)
    assert found["score"].between(0.25, 1, inclusive="left").all()


@pytest.mark.parametrize("shape", [(300, 640), (200, 400), (500, 1200)])
def test_the_tip_of_a_glowing_tail_is_no_focus(shape):
    on_template = [(80, 70), (88, 240), (108, 340), (106, 390), (92, 440)]
    for glow in (120, 600):
        larva = simulate_larva(1, on_template, bend=10, shape=shape, glow=glow)
        assert_finds_the_planted(detect(larva.fluorescence, larva.registration), larva)


def test_a_tumour_outside_the_injection_region_is_one_focus(larva):
    image = larva.fluorescence + spot(larva, (95, 280), 10, 20000)
    assert len(detect(image, larva.registration)) == len(FOCI) + 1
    mass = find_candidates(image, larva.registration, "trunk").query("kind == 'mass'")
    assert larva.registration.to_template(mass)[0] == pytest.approx((95, 280), abs=1)


def test_specks_and_sensor_faults_are_not_counted(larva):
    image = larva.fluorescence + spot(larva, (60, 300), 3, 5000) + spot(larva, (125, 400), 3, 5000)
    image[0] = image[160, 400] = image[190, 230] = 65535
    assert_finds_the_planted(detect(image, larva.registration), larva)


def test_a_bright_outermost_row_across_the_larva_is_not_counted(larva):
    moved = {name: (y - 150, x) for name, (y, x) in larva.registration.landmarks.items()}
    record = larva.registration.to_dict() | {"landmarks": moved, "image_shape": None}
    registration, image = type(larva.registration).from_dict(record), larva.fluorescence[150:]
    spoilt = image.copy()
    spoilt[0] = 65535
    assert detect(spoilt, registration).equals(detect(image, registration))


def test_8_and_16_bits_give_the_same_table(larva):
    eight = (larva.fluorescence // 16).clip(0, 255).astype(np.uint8)
    found = detect(eight, larva.registration)
    assert_finds_the_planted(found, larva)
    assert found.equals(detect(eight.astype(np.uint16) * 257, larva.registration))


def test_stacks_and_colours_are_projected(larva):
    black = np.zeros_like(larva.fluorescence)
    for image in (
        np.stack([black, larva.fluorescence]),
        np.dstack([black, larva.fluorescence, black]),
    ):
        assert_finds_the_planted(detect(image, larva.registration), larva)


def test_a_black_channel_gives_no_foci(larva):
    found = find_candidates(np.zeros(SHAPE, np.uint16), larva.registration)
    assert list(found) == ["y", "x", "score", "area", "intensity", "kind"]
    assert found.empty


@pytest.mark.parametrize("sigma", [2, 3.5, 6])
def test_area_and_intensity_are_those_of_a_gaussian_above_half_height(larva, sigma):
    image = 100 + spot(larva, (95.2, 250.3), sigma, 1000)
    (found,) = detect(image, larva.registration).itertuples()
    assert found.area == pytest.approx(2 * np.pi * np.log(2) * sigma**2, rel=0.2)
    assert found.intensity == pytest.approx(1000 * np.pi * sigma**2, rel=0.15)


def test_a_click_snaps_to_a_focus_and_measures_it_as_detection_does(larva):
    image, registration = larva.fluorescence, larva.registration
    for row in detect(image, registration).itertuples():
        snapped = snap_to_focus(image, (row.y + 3, row.x - 2), registration)
        assert snapped == pytest.approx((row.y, row.x, row.area, row.intensity), rel=0.02)
        measured = measure_focus(image, (row.y + 1, row.x), registration)
        assert measured == (row.y + 1, row.x, snapped.area, snapped.intensity)
    assert snap_to_focus(image, (20, 20), registration) is None
    assert measure_focus(np.zeros(SHAPE), (0, 0), registration).intensity == 0


def test_mistakes_are_refused_by_cause(larva):
    with pytest.raises(ValueError, match="differ in size"):
        detect(larva.fluorescence[::2, ::2], larva.registration)
    with pytest.raises(ValueError, match="no region 'gut'"):
        detect(larva.fluorescence, larva.registration, "gut")
    with pytest.raises(ValueError, match="outside"):
        measure_focus(larva.fluorescence, (-50, 10), larva.registration)


@pytest.mark.parametrize(
    ("name", "counts"), [("10_0h", [0]), ("2_0h", [0, 1]), ("14_72h", range(8, 20))]
)
def test_real_xenografts(data_dir, name, counts):
    brightfield, gfp = (
        tifffile.imread(data_dir / "fish" / f"zftool_{name}_{c}.tif") for c in ("bf", "gfp")
    )
    found = find_candidates(gfp, register(brightfield)).query("score >= 1")
    assert (found["kind"] == "mass").sum() == 1
    assert (found["kind"] == "focus").sum() in counts
