import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.draw import polygon2mask

from punctum.fish.foci import detect, find_objects
from punctum.fish.foci.outlines import label_image
from punctum.fish.foci.segmentation import segment
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import Threshold, choose_threshold, survey
from punctum.fish.larvae import simulate_larva
from punctum.fish.registration import Registration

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
    masses = find_objects(larva.fluorescence, larva.registration).query("kind == 'mass'")
    assert len(masses) == (mass > 0)
    if mass:
        assert masses[["y", "x"]].to_numpy()[0] == pytest.approx(larva.mass, abs=5)


@pytest.mark.parametrize("seed", range(4))
def test_glow_and_noise_alone_give_nothing(seed):
    larva = simulate_larva(seed, [], shape=SHAPE, mass=0, glow=200 * 2**seed)
    found = find_objects(larva.fluorescence, larva.registration)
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
    mass = find_objects(image, larva.registration, "trunk").query("kind == 'mass'")
    assert larva.registration.to_template(mass)[0] == pytest.approx((95, 280), abs=1)


def test_specks_and_sensor_faults_are_not_counted(larva):
    image = larva.fluorescence + spot(larva, (60, 300), 3, 5000) + spot(larva, (125, 400), 3, 5000)
    image[0] = image[160, 400] = image[190, 230] = image[150:152, 500:502] = 65535
    image[155:157, 450:452] += 300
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
    wide = detect(eight.astype(np.uint16) * 257, larva.registration, threshold=257 * 60)
    narrow = detect(eight, larva.registration, threshold=60)
    assert narrow.to_numpy() == pytest.approx(wide.to_numpy(), rel=0.01)


def test_stacks_and_colours_are_projected(larva):
    black = np.zeros_like(larva.fluorescence)
    for image in (
        np.stack([black, larva.fluorescence]),
        np.dstack([black, larva.fluorescence, black]),
    ):
        assert_finds_the_planted(detect(image, larva.registration), larva)


def test_a_black_channel_gives_no_foci(larva):
    found = find_objects(np.zeros(SHAPE, np.uint16), larva.registration)
    assert {"y", "x", "score", "area", "intensity", "kind"} <= set(found)
    assert found.empty


@pytest.mark.parametrize("sigma", [2, 3.5, 5])
@pytest.mark.parametrize(("threshold", "cut"), [(350, 0.25), (2000, 0.5)])
def test_area_and_intensity_are_those_of_a_gaussian(larva, sigma, threshold, cut):
    """It is cut at the threshold, or else at half its height. The blur adds 1 to its variance."""
    image = 100 + spot(larva, (95.2, 250.3), sigma, 1000 * (sigma**2 + 1) / sigma**2)
    (found,) = detect(image, larva.registration, threshold=threshold).itertuples()
    area = 2 * np.pi * (sigma**2 + 1) * np.log(1 / cut)
    held = 1 - np.exp(-area / (2 * np.pi * sigma**2))
    assert found.area == pytest.approx(area, rel=0.15)
    assert found.intensity == pytest.approx(held * (image - 100).sum(), rel=0.1)


@pytest.mark.parametrize("gap", [3.2, 4, 6])
@pytest.mark.parametrize("ceiling", [65535, 1500])
def test_touching_cells_are_split_even_if_saturated(larva, gap, ceiling):
    sigma, step = 3, gap * 3 * 500 / 800
    cells = [(95, 250), (95, 250 + step), (95, 250 + 2 * step)]
    image = 100 + sum(spot(larva, cell, sigma, 3000) for cell in cells)
    found = detect(np.minimum(image, ceiling), larva.registration, threshold=900).sort_values("x")
    assert found[["y", "x"]].to_numpy() == pytest.approx(larva.registration.to_image(cells), abs=1)


@pytest.mark.parametrize("seed", range(5))
def test_every_pixel_over_the_threshold_is_in_one_object(larva, seed):
    rng = np.random.default_rng(seed)
    image = ndimage.gaussian_filter(rng.standard_normal(SHAPE), rng.uniform(1.5, 12))
    image = 1000 * np.exp(image / image.std())
    signal = Signal.of(image, larva.registration)
    level = rng.uniform(2000, 6000)
    outlines = segment(signal, Threshold(level, 100, 2), survey(signal).spots, "yolk")
    labels = label_image(outlines, SHAPE)
    assert np.count_nonzero(labels) == sum(len(outline.pixels) for outline in outlines)
    body = polygon2mask(SHAPE, larva.registration.outline)
    assert labels[body & (ndimage.gaussian_filter(image, 1) > 1.001 * level)].all()


def test_saturated_pixels_are_counted(larva):
    assert find_objects(larva.fluorescence, larva.registration)["saturated"].sum() == 0
    image = np.minimum(larva.fluorescence, 1500)
    found = find_objects(image, larva.registration)
    assert found["saturated"].sum() == (image == 1500).sum() > 100


def test_the_volume_of_a_ball(larva):
    centre, radius, z_step = larva.registration.to_image([(122, 118)])[0], 24, 3
    z, y, x = np.indices((21, *SHAPE), sparse=True)
    ball = ((z - 10) * z_step) ** 2 + (y - centre[0]) ** 2 + (x - centre[1]) ** 2 < radius**2
    (mass,) = find_objects(ball * np.uint16(1000), larva.registration, threshold=500).itertuples()
    assert mass.area == pytest.approx(np.pi * radius**2, rel=0.02)
    assert mass.voxels * z_step == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.03)


@pytest.mark.parametrize(
    ("site", "place"), [("perivitelline space", (140, 125)), ("duct of Cuvier", (118, 92))]
)
def test_other_injection_sites(larva, site, place):
    image = 100 + spot(larva, place, 9, 5000) + spot(larva, (95, 280), 9, 5000)
    mass = find_objects(image, larva.registration, site).query("kind == 'mass'")
    assert larva.registration.to_template(mass)[0] == pytest.approx(place, abs=1)


def test_signal_on_another_larva_is_given_to_neither(larva):
    crossing = Registration.from_landmarks((-300, 580), (500, 580), (0, 620))
    found = []
    for neighbours in ([], [crossing]):
        signal = Signal.of(larva.fluorescence, larva.registration, neighbours)
        surveyed = survey(signal)
        outlines = segment(signal, choose_threshold([surveyed]), surveyed.spots, "yolk")
        found.append([outline.peak for outline in outlines if outline.counts()])
    shared = polygon2mask(SHAPE, crossing.outline)
    assert sum(shared[peak] for peak in found[0]) == 2
    assert set(found[1]) == {peak for peak in found[0] if not shared[peak]}


def test_mistakes_are_refused_by_cause(larva):
    with pytest.raises(ValueError, match="differ in size"):
        detect(larva.fluorescence[::2, ::2], larva.registration)
    with pytest.raises(ValueError, match="no region 'gut'"):
        detect(larva.fluorescence, larva.registration, "gut")
