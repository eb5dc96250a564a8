"""The real experiment. `xenograft_cells.csv` is model-labelled, from views at full size."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.draw import ellipse
from skimage.io import imread

from punctum.fish import Registration, find_objects, register
from punctum.fish.foci.edits import Edit, apply_edits, object_near
from punctum.fish.foci.segmentation import segment
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import choose_threshold, imaging_sets, survey
from punctum.fish.seen import seen_of

BY_EYE = 8500


@pytest.fixture(scope="module")
def larvae(data_dir):
    found = {}
    for path in sorted((data_dir / "xenografts").glob("* bn.tif")):
        brightfield = tifffile.imread(path)
        gfp = tifffile.imread(path.with_name(path.name.replace(" bn", " gfp")))
        found[path.stem.removesuffix(" bn")] = gfp, register(brightfield), brightfield
    return found


@pytest.fixture(scope="module")
def experiment(larvae):
    signals = {name: Signal.of(*larva[:2]) for name, larva in larvae.items()}
    surveys = {name: survey(signal) for name, signal in signals.items()}
    assert set(imaging_sets(list(surveys.values()), [None] * 10)) == {0}
    threshold = choose_threshold(list(surveys.values()))
    assert threshold.level == pytest.approx(BY_EYE, rel=0.05)
    return {
        name: [
            o for o in segment(signals[name], threshold, surveys[name].spots, "yolk") if o.counts()
        ]
        for name in larvae
    }


def mass_area(image, registration, threshold=None):
    return (
        find_objects(image, registration, threshold=threshold).query("kind == 'mass'")["area"].sum()
    )


def test_each_mass_is_the_area_over_the_threshold(larvae, experiment):
    for name, (gfp, *_) in larvae.items():
        pieces, _ = ndimage.label(ndimage.gaussian_filter(gfp.astype(float), 1) > BY_EYE)
        areas = np.bincount(pieces.ravel())[1:]
        mass, *foci = experiment[name]
        assert (mass.kind, {focus.kind for focus in foci} - {"focus"}) == ("mass", set())
        assert len(mass.pixels) == pytest.approx(areas[areas > 1000].sum(), rel=0.04)


def test_the_two_lobed_tumour_grew(experiment):
    before, after = (sum(len(o.pixels) for o in experiment[f"14 - {t}"]) for t in ("0h", "72h"))
    assert after / before == pytest.approx(2.4, rel=0.1)


def test_foci_are_the_cells_that_can_be_seen(experiment):
    table = pd.read_csv(Path(__file__).with_name("xenograft_cells.csv"))
    false = missed = total = 0
    for name, (_, *foci) in experiment.items():
        own = table[table["image"] == name]
        near = cdist(np.reshape([f.peak for f in foci], (-1, 2)), own[["y", "x"]]) < 5
        false += (~near[:, own["seen"] != "glow"].any(axis=1)).sum()
        missed += (~near[:, own["seen"] == "cell"].any(axis=0)).sum()
        total += len(foci)
    assert false <= 0.1 * total
    assert missed <= 0.1 * (table["seen"] == "cell").sum()


@pytest.mark.parametrize("move", [np.fliplr, np.rot90])
def test_a_mirrored_or_turned_mass_is_unchanged(larvae, move):
    gfp, registration, brightfield = larvae["14 - 72h"]
    moved = mass_area(move(gfp), register(move(brightfield)))
    assert moved == pytest.approx(mass_area(gfp, registration), rel=0.02)


@pytest.mark.parametrize("name", ["13 - 0h", "2 - 48h"])
@pytest.mark.parametrize("scale", [0.25, 0.5, 1.35, 2])
def test_the_area_follows_the_width(larvae, experiment, name, scale):
    gfp, registration, _ = larvae[name]
    mass = experiment[name][0].pixels
    warp = cv2.getRotationMatrix2D(mass.yx.mean(axis=0)[::-1].tolist(), 0, scale)
    scaled = cv2.warpAffine(gfp, warp, gfp.shape[::-1])
    assert mass_area(scaled, registration, BY_EYE) == pytest.approx(len(mass) * scale**2, rel=0.1)


def test_a_mass_added_by_hand_has_its_area(larvae, experiment):
    signal = Signal.of(*larvae["13 - 0h"][:2])
    pixels = object_near(signal, 600, 940, BY_EYE)
    (added,) = apply_edits(signal, [], [Edit("add", (pixels,))])
    assert len(added.pixels) == pytest.approx(len(experiment["13 - 0h"][0].pixels), rel=0.02)
    assert len(object_near(signal, 600, 940, 60000)) == pytest.approx(len(pixels), rel=0.25)


@pytest.mark.parametrize("exposure", [2, 16])
def test_overexposure_is_reported(larvae, exposure):
    gfp, registration, _ = larvae["14 - 72h"]
    found = find_objects((gfp * float(exposure)).clip(0, 65535).astype("u2"), registration)
    assert found["saturated"].sum() > 0.05 * found["area"].sum()


def test_an_uninjected_larva_has_no_mass(data_dir):
    image = tifffile.imread(data_dir / "fish" / "fluo_only_38.tif")
    assert mass_area(image, Registration.from_landmarks((672, 1443), (592, 505), (707, 1192))) == 0


def test_specks_beside_the_body_are_no_burden(data_dir):
    image = imread(data_dir / "larvae" / "litwell_1_fluo.png")
    found = find_objects(image, register(image)).query("score >= 1")
    assert cdist(found[["y", "x"]], [(495, 985), (443, 579), (621, 581), (655, 934)]).min() > 15
    assert cdist(found[["y", "x"]], [(527, 1080), (611, 895)]).min(axis=0).max() < 3


def test_an_embryos_yolk_and_its_extension_are_yolk(larvae):
    registration = larvae["11 - 0h"][1]
    ball = np.column_stack(ellipse(682, 957, 100, 112))[::20]
    extension = [(630, x) for x in range(580, 820, 20)]
    for points in (ball, extension):
        regions = registration.template.region_of(registration.to_template(points))
        assert (regions == "yolk").mean() > 0.95
    assert larvae["11 - 72h"][1].template is not registration.template


def test_a_cut_tail_is_unseen(larvae):
    assert seen_of(larvae["13 - 0h"][1]) == (0, 1)
    cut = larvae["2 - 48h"][1]
    assert seen_of(cut) == pytest.approx((0, 0.75), abs=0.08)
    assert set(seen_of(cut).regions(cut.template)) == {"head", "eye", "heart", "yolk", "trunk"}


def test_another_bit_depth_is_told_apart_but_a_resampled_image_is_not(larvae):
    gfp, registration, _ = larvae["14 - 72h"]
    shifted = cv2.warpAffine(gfp, np.array([[1, 0, 0.4], [0, 1, 0.4]]), gfp.shape[::-1])
    images = [larva[:2] for larva in larvae.values()]
    copies = [(shifted, registration), (gfp // 16, registration)]
    surveys = [survey(Signal.of(*each)) for each in [*images[:4], *copies]]
    assert imaging_sets(surveys[:5], [None] * 5) == [0] * 5
    assert imaging_sets([*surveys[:4], surveys[5]], [None] * 5) == [0, 0, 0, 0, 1]
