import cv2
import numpy as np
import pandas as pd
import pytest
from labelled_gold import by_size, micrographs, other_sources, tally, whole_images
from planted_gold import GROUPS, counts, draw, f1, grouped, matched, scattered
from scipy import ndimage
from scipy.spatial import KDTree

from punctum.base.errors import Cancelled, InputError
from punctum.gold.detection import detect, find_candidates, planes
from punctum.gold.micrographs import simulate_micrograph

SIDE = 300
SINGLES = grouped("single", SIDE)
STYLES = {
    "blurred discs": {},
    "balls": {"ball": True},
    "noise-free discs": {"blur": 0, "noise": 0},
}


@pytest.fixture(scope="module")
def sheet():
    return simulate_micrograph((500, 600), n_particles=120, touching=0.4)


def assert_exact(found, truth, diameter=10):
    assert counts(found, truth, diameter).tolist() == [len(truth)] * 3


def test_the_sample_is_found_exactly_with_true_places_and_sizes():
    sample = simulate_micrograph()
    found = detect(sample.image, 10)
    assert list(found) == ["y", "x", "score", "measured_px", "diameter_px"]
    assert_exact(found, sample.points)
    nearest = KDTree(sample.points[["y", "x"]]).query(found[["y", "x"]])[1]
    errors = found[["y", "x"]].to_numpy() - sample.points[["y", "x"]].to_numpy()[nearest]
    assert np.abs(errors.mean(axis=0)).max() < 0.05
    assert np.hypot(*errors.T).mean() < 0.3
    assert found["measured_px"].median() == pytest.approx(10, rel=0.06)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("kind", GROUPS)
def test_touching_groups_are_split_even_if_no_particle_lies_alone(kind, style):
    places = grouped(kind, SIDE)
    assert f1(counts(detect(draw(places, SIDE, **STYLES[style]), 10), places, 10)) >= 0.97


@pytest.mark.parametrize("distance", [0.7, 0.85])
def test_overlapping_pairs_count_twice(distance):
    places = grouped("pair", 500, 10 * distance)
    made = simulate_micrograph((500, 500), points=places, gold_density=1.2, strip=False)
    assert f1(counts(detect(made.image, 10), places, 10)) >= 0.97


def test_one_disc_on_a_flat_field():
    assert_exact(detect(draw([(70, 90)], 200, blur=0, noise=0), 10), [(70, 90)])


@pytest.mark.parametrize("diameter", [5, 10])
def test_faint_gold_in_heavy_noise(diameter):
    made = simulate_micrograph(
        (400, 400), diameter, n_particles=40, gold_density=3 / diameter, noise=14
    )
    assert f1(counts(detect(made.image, diameter), made.points, diameter)) >= 0.95


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_turned_image_gives_the_same_spots(turns, mirrored):
    image = simulate_micrograph((230, 301), n_particles=30, gold_density=0.3, noise=14).image
    numbers = np.arange(image.size).reshape(image.shape)
    numbers = np.rot90(numbers[::-1] if mirrored else numbers, turns)
    plain, turned = find_candidates(image, 10), find_candidates(image.ravel()[numbers], 10)
    plain, turned = (table.sort_values("score") for table in (plain, turned))
    assert turned["score"].tolist() == pytest.approx(plain["score"].tolist())
    origins = numbers[*turned[["y", "x"]].round().to_numpy(int).T]
    assert np.column_stack(np.divmod(origins, 301)) == pytest.approx(plain[["y", "x"]], abs=0.51)


def test_the_middle_of_a_blurred_raft_is_found():
    places = grouped("raft of 7", SIDE)
    found = detect(draw(places, SIDE, blur=1.7, depth=0.5), 10)
    assert matched(found, places.reshape(-1, 7, 2).mean(axis=1), 10).mean() >= 0.85


@pytest.mark.parametrize("cover", [0.28, 0.4])
def test_crowded_images(cover):
    places = scattered(cover, SIDE)
    assert f1(counts(detect(draw(places, SIDE), 10), places, 10)) >= 0.99


@pytest.mark.parametrize("diameter", [4, 7, 13.3, 31])
@pytest.mark.parametrize("error", [0.8, 1.0, 1.2])
def test_any_size_with_a_diameter_that_is_a_fifth_off(diameter, error):
    side = round(max(200, 16 * diameter))
    made = simulate_micrograph((side, side), diameter, n_particles=25, touching=0.3)
    found = detect(made.image, error * diameter)
    assert_exact(found, made.points, diameter)
    assert found["measured_px"].median() == pytest.approx(diameter, rel=0.12)


@pytest.mark.parametrize("diameters", [(6, 12), (10, 15, 22)])
def test_each_particle_goes_to_its_own_size(diameters):
    made = simulate_micrograph((500, 500), diameters, n_particles=70, touching=0.3)
    found = detect(made.image, diameters[::-1])
    assert_exact(found, made.points, diameters[0])
    pairs = zip(by_size(found, diameters), by_size(made.points, diameters), diameters, strict=True)
    assert (
        f1(sum(counts(*pair) for pair in pairs)) >= 0.98
    )  # sizes 1.5 times apart overlap a little


def test_a_tight_trio_is_not_one_large_particle():
    small, large = grouped("trio", SIDE), grouped("single", SIDE, 20)
    found = detect(np.hstack([draw(small, SIDE), draw(large, SIDE, 20)]), [10, 20])
    assert found["diameter_px"].value_counts().to_dict() == {10: len(small), 20: len(large)}


def test_a_size_that_is_absent_finds_nothing():
    image = draw(SINGLES, SIDE)
    assert set(detect(image, [5, 10, 20])["diameter_px"]) == {10}
    assert detect(image, 5).empty


def test_gold_on_dark_patches():
    places = scattered(0.02, 600)
    made = simulate_micrograph((600, 600), points=places, patch_cover=0.4, strip=False)
    assert made.patches[*places.astype(int).T].sum() > 15
    assert_exact(detect(made.image, 10), places)


def test_faint_gold_on_a_steep_background():
    image = draw(SINGLES, SIDE, depth=0.2, noise=3) + np.linspace(-90, 60, SIDE)
    assert_exact(detect(image, 10), SINGLES)


def test_ridges_are_not_rows_of_particles():
    image = draw(SINGLES[SINGLES[:, 0] < 150], SIDE)
    ridge = np.exp(-(((np.arange(SIDE)[:, None] - 230 - np.arange(SIDE) / 9) / 5) ** 2))
    assert_exact(detect(image * (1 - 0.7 * ridge), 10), SINGLES[SINGLES[:, 0] < 150])


def test_gold_on_a_burnt_out_background_is_not_taken_for_lettering():
    image = np.minimum(draw(SINGLES, SIDE, ground=np.linspace(150, 260, SIDE)), 215)
    assert_exact(detect(image, 10), SINGLES)


def test_particles_cut_by_the_border():
    places = np.vstack([SINGLES, [(3, 100), (100, 3), (296, 200), (200, 296)]])
    assert_exact(detect(draw(places, SIDE), 10), places)


@pytest.mark.parametrize("grain", [0, 1, 2, 4])
@pytest.mark.parametrize("diameter", [4, 5, 10])
def test_noise_has_no_particles(grain, diameter):
    noise = ndimage.gaussian_filter(np.random.default_rng(grain).normal(size=(400, 400)), grain)
    assert detect(noise, diameter).empty


@pytest.mark.parametrize("diameter", [4, 6, 10, 16])
def test_an_unlabelled_sheet_with_its_lettering_has_no_particles(diameter):
    assert detect(simulate_micrograph((500, 600), n_particles=0).image, diameter).empty


@pytest.mark.parametrize("image", [np.zeros((50, 50)), np.indices((80, 80))[1], np.eye(16) > 0])
def test_blank_images_give_an_empty_table_with_headers(image):
    found = detect(image, 10)
    assert found.empty
    assert found.dtypes.to_dict() == dict.fromkeys(detect(draw(SINGLES, SIDE), 10), float)


@pytest.mark.parametrize("density", [0.6, 2.0])
def test_one_stray_spot_lets_in_nothing_else(density):
    spot = np.array([[200.0, 300.0]])
    made = simulate_micrograph((500, 600), points=spot, gold_density=density, patch_cover=0.2)
    assert_exact(detect(made.image, 10), spot)


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image.astype(np.uint16) * 257,
        lambda image: (image.astype(np.int16) * 16 - 3000).astype(">i2"),
        lambda image: image / 255,
        lambda image: image.astype(np.float32) * 1e-9,
        lambda image: np.dstack([image] * 3),
        lambda image: np.dstack([image] * 3 + [np.full_like(image, 255)]),
        lambda image: np.asfortranarray(image)[None],
        lambda image: 255 - image,
    ],
)
def test_pixel_type_and_inversion_change_nothing(sheet, convert):
    expected = detect(sheet.image, 10)
    pd.testing.assert_frame_equal(detect(convert(sheet.image), 10), expected, atol=0.01)


def test_a_given_polarity_is_obeyed(sheet):
    assert_exact(detect(255 - sheet.image, 10, polarity="bright"), sheet.points)
    assert not matched(detect(sheet.image, 10, polarity="bright"), sheet.points, 6).any()


def test_missing_and_hot_pixels_are_ignored():
    image = draw(SINGLES, SIDE)
    image[np.random.default_rng(0).random(image.shape) < 0.02] = np.nan
    image[3, 3], image[5, 150] = np.inf, 1e5
    assert_exact(detect(np.pad(image, (0, 250), constant_values=np.nan), 10), SINGLES)


def test_tiles_leave_no_seams(sheet, monkeypatch):
    whole = detect(sheet.image, 10)
    monkeypatch.setattr(planes, "TILE_SIDE", 18)
    tiled = detect(sheet.image, 10)
    assert len(tiled) == len(whole)
    moved = KDTree(whole[["y", "x"]]).query(tiled[["y", "x"]])[0]
    assert moved.mean() < 0.25  # each tile is resampled on a grid of its own
    assert moved.max() < 1


def test_any_number_of_threads_finds_the_same(sheet, monkeypatch):
    monkeypatch.setattr(planes, "TILE_SIDE", 18)
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 1)
    alone = find_candidates(sheet.image, [6, 10])
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 4)
    pd.testing.assert_frame_equal(find_candidates(sheet.image, [6, 10]), alone, check_exact=True)


def test_near_misses_are_listed_under_one():
    weak = np.array([[150.0, 290.0]])
    image = draw(SINGLES, SIDE) * draw(weak, SIDE, depth=0.22, noise=0, ground=1.0)
    found = find_candidates(image, 10)
    assert_exact(found[found["score"] < 1], weak)
    assert found["score"].min() >= 0.25


def test_the_image_is_left_alone(sheet):
    image = sheet.image.astype(np.float32)
    detect(image, 6)
    assert np.array_equal(image, sheet.image)


def test_progress_rises_and_can_cancel(sheet):
    shares = []
    find_candidates(sheet.image, [6, 10], progress=lambda share, _: shares.append(share))
    assert len(shares) > 3
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        detect(sheet.image, 10, progress=cancel)


@pytest.mark.parametrize(
    ("image", "diameter", "cause"),
    [
        (np.zeros((5, 60, 60)), 10, "stack"),
        (np.zeros(60), 10, "rows and columns"),
        (np.zeros((0, 60)), 10, "rows and columns"),
        (np.zeros((60, 60), complex), 10, "real numbers"),
        (np.full((60, 60), np.nan), 10, "no finite"),
        (np.zeros((3, 3)), 10, "too large"),
        (np.zeros((60, 60)), 1, "too small"),
        (np.zeros((60, 60)), -10, "too small"),
        (np.zeros((60, 60)), np.nan, "diameter"),
        (np.zeros((60, 60)), [], "diameter"),
        (np.zeros((60, 60)), "10nm", "number of pixels"),
    ],
)
def test_bad_input_names_its_cause(image, diameter, cause):
    with pytest.raises(InputError, match=cause):
        detect(image, diameter)


def test_any_small_image_gives_places_inside_it():
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = rng.integers(4, 70, 2)
        image = rng.integers(0, rng.choice([2, 256]), shape)
        found = find_candidates(image, rng.uniform(2.5, shape.min() / 1.5))
        assert np.isfinite(found.to_numpy()).all()
        assert ((found[["y", "x"]] >= -0.5) & (found[["y", "x"]] <= shape - 0.5)).all(axis=None)


def test_real_micrographs(data_dir):
    totals = tally(data_dir, lambda image, sizes: by_size(detect(image, sizes), sizes))
    assert f1(totals["human"]) >= 0.96
    assert f1(whole_images(totals)) >= 0.95
    assert min(map(f1, totals.values())) >= 0.85


def test_real_images_from_other_labs(data_dir):
    tallies = [
        counts(detect(image, diameter), labels, diameter)
        for _, image, diameter, labels in other_sources(data_dir)
        if len(labels)
    ]
    assert f1(sum(tallies)) >= 0.96
    assert min(map(f1, tallies)) >= 0.8


@pytest.mark.parametrize("diameter", [3, 5, 8, 13])
def test_real_images_without_gold(data_dir, diameter):
    images = [image for _, image, _, labels in other_sources(data_dir) if labels.empty]
    assert max(len(detect(image, diameter)) for image in images) <= 5


def test_folds_in_a_replica_without_gold_are_not_particles(data_dir):
    ((_, image, _, labels),) = (
        m for m in micrographs(data_dir) if "mpfi_S8.jpg" in set(m[2]["file"])
    )
    gold = np.zeros_like(image)
    for y, x, nm in labels[["y", "x", "diameter_nm"]].to_numpy():
        cv2.circle(gold, (round(x), round(y)), round(1.6 * nm), 1, cv2.FILLED)
    erased = cv2.inpaint(image, gold, 3, cv2.INPAINT_TELEA)
    assert [len(detect(erased, diameter)) for diameter in (10.7, 21.5, 32.2)] == [0, 0, 0]


def test_real_replicas_give_the_same_particles_when_inverted(data_dir):
    for lab, image, sizes, _ in micrographs(data_dir)[5:]:
        if lab != "toronto":
            found = detect(image, sizes["diameter_px"])
            assert f1(counts(detect(~image, sizes["diameter_px"]), found, 6)) > 0.98
