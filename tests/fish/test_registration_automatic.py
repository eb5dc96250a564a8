import cv2
import numpy as np
import pandas as pd
import pytest
from skimage.io import imread

from punctum.fish.larvae import simulate_larva
from punctum.fish.registration import register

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


def test_a_rim_and_walls_that_touch_the_larva_are_not_followed(larva):
    y, x = np.indices(larva.brightfield.shape)
    for glass in (np.abs(np.abs(y - 126) - 44), np.abs(np.hypot(y + 500, x - 250) - 680)):
        found = register(larva.brightfield * np.where(glass < 2.5, 0.4, 1))
        assert not found.doubtful
        assert error(found, larva.registration) < 0.012


def test_a_cut_tail_is_flagged_and_not_stretched(larva):
    found = register(larva.brightfield[:, :380])
    assert "tail is cut" in " ".join(found.reasons)
    assert found.length == pytest.approx(480, rel=0.06)
    assert found.tail[1] > 480


def test_a_cut_head_is_flagged(larva):
    assert "head is cut" in " ".join(register(larva.brightfield[:, 65:]).reasons)


def test_two_larvae_are_named_as_the_cause(larva):
    two = np.vstack([larva.brightfield, larva.brightfield[::-1, ::-1]])
    assert "more than one larva" in " ".join(register(two).reasons)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.full((100, 100), 7), "blank"),
        (np.full((100, 100), np.nan), "blank"),
        (np.random.default_rng(0).normal(100, 5, (120, 160)), "No larva"),
        (np.zeros((5, 500)), "at least 16"),
    ],
)
def test_an_image_with_no_larva_is_refused(image, cause):
    with pytest.raises(ValueError, match=cause):
        register(image)


def test_real_side_views(data_dir):
    labels = pd.read_csv(data_dir / "fish" / "landmarks.csv", index_col="file")
    errors, flagged = [], 0
    for name, label in labels.iterrows():
        found = register(imread(data_dir / "fish" / name))
        ends = label[["snout_y", "snout_x", "tail_y", "tail_x"]].to_numpy(float).reshape(2, 2)
        errors.append(np.hypot(*(ends - [found.snout, found.tail]).T) / found.length)
        back, belly = found.to_image([(80, 150), (120, 150)])
        assert (belly - back) @ (label["belly_dy"], label["belly_dx"]) > 0, name
        assert np.nanmax(errors[-1]) < 0.05, name
        cut = np.isnan(ends).any()
        assert cut == ("tail is cut" in " ".join(found.reasons)), name
        flagged += found.doubtful and not cut
    assert (np.nanmedian(errors, axis=0) < 0.02).all()
    assert flagged <= 2


def test_a_real_dorsal_view_is_doubtful(data_dir):
    found = register(imread(data_dir / "fish" / "dorsal_view_bf.png"))
    assert "from above" in " ".join(found.reasons)
