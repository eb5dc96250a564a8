import numpy as np
import pytest

from punctum.fish.foci.segmentation import segment
from punctum.fish.foci.signal import Signal
from punctum.fish.foci.threshold import choose_threshold, imaging_sets, survey
from punctum.fish.larvae import simulate_larva


def signal_of(seed, mass, foci=(), change=lambda image: image):
    larva = simulate_larva(seed, list(foci), shape=(200, 560), mass=mass)
    return Signal.of(change(larva.fluorescence), larva.registration)


@pytest.fixture(scope="module")
def uninjected():
    return [signal_of(seed, 0) for seed in range(4)]


def test_larvae_without_a_tumour_do_not_move_the_threshold(uninjected):
    tumours = [survey(signal_of(seed, 8000)) for seed in range(3)]
    alone = choose_threshold(tumours)
    assert alone.level - 110 == pytest.approx(
        np.median([t.core - 110 for t in tumours]) / 4, rel=0.05
    )
    assert choose_threshold(tumours + list(map(survey, uninjected))).level == alone.level


def test_controls_give_a_threshold_just_over_their_glow(uninjected):
    injected = signal_of(9, 8000)
    threshold = choose_threshold([survey(injected)], list(map(survey, uninjected)))
    brightest = max(control.smooth.max() for control in uninjected)
    assert threshold.origin == "controls"
    assert brightest < threshold.level < 1.3 * brightest
    for control in uninjected:
        assert not any(
            o.counts() for o in segment(control, threshold, survey(control).spots, "yolk")
        )
    assert choose_threshold([survey(injected)], typed=777).level == 777


def test_larvae_imaged_differently_are_told_apart():
    changes = [
        *[lambda image: image] * 3,
        *[lambda image: image * 16] * 2,
        lambda image: (image // 16).astype("u1"),
    ]
    surveys = [survey(signal_of(n, 1000 * (n % 3), change=c)) for n, c in enumerate(changes)]
    assert imaging_sets(surveys, [None] * 6) == [0, 0, 0, 1, 1, 2]
    noisy = signal_of(0, 0, change=lambda image: (image * 12.0 - 1200).clip(0).astype("u2"))
    assert imaging_sets([*surveys[:2], survey(noisy)], [None] * 3) == [0, 0, 1]
    assert imaging_sets(surveys[:3], [2000, 2050, 4000]) == [0, 0, 1]
    assert imaging_sets(surveys[:3], [2000, None, 2050]) == [0, 0, 0]
