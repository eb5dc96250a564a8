import cv2
import labelled_larvae
import numpy as np
import pandas as pd
import pytest
from skimage.io import imread

from punctum.fish.bodies.dish import simulate_dish
from punctum.fish.larvae import simulate_larva
from punctum.fish.registration import find_larvae, larva_at, register
from punctum.fish.registration.doubts import CURLED

PROBES = np.array([(104, 33), (80, 60), (120, 120), (85, 180), (105, 350), (100, 440)])


@pytest.fixture(scope="module")
def larva():
    return simulate_larva(0, shape=(240, 560), length=480)


@pytest.fixture(scope="module")
def found(larva):
    return register(larva.brightfield)


def error(found, truth):
    """The worst misplacement on the template, as a share of its length."""
    return np.hypot(*(found.to_template(truth.to_image(PROBES)) - PROBES).T).max() / 500


@pytest.mark.parametrize(
    ("angle", "bend", "mirror", "length"),
    [(0, 0, False, 450), (130, 50, True, 400), (250, -90, False, 420), (40, 20, True, 150)],
)
def test_any_pose_is_mapped_with_confidence(angle, bend, mirror, length):
    larva = simulate_larva(
        1, angle=angle, bend=bend, mirror=mirror, shape=(520, 520), length=length
    )
    found = register(larva.brightfield)
    assert found.reasons == ()
    assert error(found, larva.registration) < 0.012


def with_stuck_pixel_and_bright_row(image):
    spoilt = image.copy()
    spoilt[0] = spoilt[120, 300] = spoilt[30, 30] = 65535
    return spoilt


@pytest.mark.parametrize(
    "change",
    [
        with_stuck_pixel_and_bright_row,
        lambda image: (image // 16).astype(np.uint8),
        lambda image: image / 1e6 + 5,
        lambda image: np.dstack([image] * 3),
        lambda image: np.stack([cv2.blur(image, (3, 3)), image, image]),
        lambda image: image * np.linspace(0.5, 1, image.shape[1]),
    ],
    ids=["faulty sensor", "8-bit", "gain and offset", "RGB", "z-stack", "uneven light"],
)
def test_how_the_image_was_recorded_changes_nothing(larva, found, change):
    changed = register(change(larva.brightfield))
    assert not changed.doubtful
    assert error(changed, found) < 0.003


def test_walls_that_touch_the_larva_are_not_followed(larva):
    y, _ = np.indices(larva.brightfield.shape)
    found = register(larva.brightfield * np.where(np.abs(np.abs(y - 126) - 44) < 2.5, 0.4, 1))
    assert not found.doubtful
    assert error(found, larva.registration) < 0.012


def test_a_tail_that_runs_into_a_rim_is_right_or_doubted(larva):
    y, x = np.indices(larva.brightfield.shape)
    rim = np.abs(np.hypot(y + 500, x - 250) - 680) < 2.5
    found = register(larva.brightfield * np.where(rim, 0.4, 1))
    assert found.doubtful or error(found, larva.registration) < 0.012


def test_a_cut_tail_is_flagged_and_not_stretched(larva):
    found = register(larva.brightfield[:, :380])
    assert "tail is cut" in " ".join(found.reasons)
    assert found.length == pytest.approx(480, rel=0.1)
    assert found.tail[1] > 450


def test_a_cut_head_is_flagged(larva):
    assert "head is cut" in " ".join(register(larva.brightfield[:, 65:]).reasons)


def test_two_larvae_are_named_as_the_cause(larva):
    two = np.vstack([larva.brightfield, larva.brightfield[::-1, ::-1]])
    assert "more than one larva" in " ".join(register(two).reasons)


@pytest.mark.parametrize(
    "image",
    [
        np.full((100, 100), 7),
        np.full((100, 100), np.nan),
        np.random.default_rng(0).normal(100, 5, (120, 160)),
    ],
)
def test_an_image_with_no_larva_has_none(image):
    assert find_larvae(image) == []
    with pytest.raises(ValueError, match="No larva"):
        register(image)


def test_a_sliver_is_refused():
    with pytest.raises(ValueError, match="at least 16"):
        find_larvae(np.zeros((5, 500)))


@pytest.mark.parametrize("look", ["brightfield", "dark field", "vessels", "stain"])
def test_each_larva_of_a_dish_is_found_once_in_reading_order(look):
    dish = simulate_dish(1, larvae=4, look=look)
    found = find_larvae(dish.image)
    assert len(found) == 4
    for truth in dish.larvae:
        assert min(error(larva, truth) for larva in found) < 0.04
    assert found[0].snout[0] < found[-1].snout[0]


def test_a_curled_larva_is_doubted():
    curled = simulate_larva(0, bend=140, shape=(400, 400))
    assert register(curled.brightfield).reasons == (CURLED,)


@pytest.mark.parametrize("bend", [0, 80, -110])
def test_clicked_ends_follow_the_body_between_them(bend):
    larva = simulate_larva(2, angle=40, bend=bend, shape=(400, 400))
    truth = larva.registration
    clicked = larva_at(larva.brightfield, [truth.snout, truth.tail])
    np.testing.assert_allclose([clicked.snout, clicked.tail], [truth.snout, truth.tail], atol=0.01)
    assert error(clicked, truth) < 0.015


def test_one_click_picks_its_larva_and_a_third_sets_the_belly():
    dish = simulate_dish(0, larvae=2)
    for truth in dish.larvae:
        assert error(larva_at(dish.image, truth.to_image([(100, 300)])), truth) < 0.03
    clicks = [truth.snout, truth.tail, truth.to_image([(70, 120)])[0]]
    assert larva_at(dish.image, clicks).belly_side == -truth.belly_side


def test_where_no_body_shows_three_clicks_give_the_usual_build():
    water, clicks = np.zeros((200, 600)), [(100, 50), (100, 550), (130, 170)]
    np.testing.assert_allclose(
        larva_at(water, clicks).to_template([(110, 350)]), [(110, 300)], 0.01
    )
    with pytest.raises(ValueError, match="its snout, its tail and its belly"):
        larva_at(water, clicks[:1])


def test_real_single_larvae(data_dir):
    table = labelled_larvae.single_larvae(data_dir)
    assert (table["found"] <= 1).all()
    assert table["right"].mean() >= 0.92
    assert (table["right"] & table["trusted"]).mean() >= 0.75
    assert (table[labelled_larvae.PARTS].median() < 0.02).all()
    # In this one, the end of the tail is put 7% of the length beyond its label.
    assert set(table.index[table["trusted"] & ~table["right"]]) <= {"dish_c50_01_bf.png"}


def test_real_dishes(data_dir):
    outlines, fits = labelled_larvae.dishes(data_dir, every=7)
    clear = outlines[outlines["clear"]]
    assert len(clear) == 13
    assert clear["found"].sum() >= 12  # One has its head out of frame.
    assert clear["trusted"].sum() >= 11
    # Two of these frames are heaps, and hold all three such fits of the 35.
    assert (fits["trusted"] & fits["wrong"]).sum() <= 3


def test_real_dead_rolled_and_unhatched_larvae_are_not_trusted(data_dir):
    names = pd.read_csv(data_dir / "larvae" / "should_flag.csv")["file"]
    for name in names:
        assert all(larva.doubtful for larva in find_larvae(imread(data_dir / "larvae" / name)))
    dorsal = register(imread(data_dir / "fish" / "dorsal_view_bf.png"))
    assert "from above" in " ".join(dorsal.reasons)


def test_a_real_glowing_yolk_is_not_trusted_as_a_larva(data_dir):
    for name in ("2 - 0h gfp.tif", "2 - 48h gfp.tif"):
        assert all(larva.doubtful for larva in find_larvae(imread(data_dir / "xenografts" / name)))
