"""The whole chain: particles, the choice of L, clusters, tests and intervals."""

import numpy as np
import pandas as pd
import pytest
from planted_domains import FRAME, SIDE, plant, planted_values

from punctum.base.errors import InputError, TooFewError
from punctum.gold import cluster
from punctum.gold.domains import (
    PAPER_GROUPS,
    ClusterSizes,
    bootstrap_domains,
    measure_image,
    simulate_points,
)
from punctum.gold.domains.chance import random_p_value
from punctum.spatial.placement import place_discs
from punctum.spatial.window import Window

BAND = Window.from_vertices([(0, 0), (0, 150), (SIDE, SIDE), (SIDE, SIDE - 150)])


def measured(points, window=FRAME, clusters=None, **options):
    return measure_image(points, window, clusters, 39, **options)


def p_random(*images):
    return random_p_value([image.pattern for image in images])


def test_random_points_seldom_get_domains_alone_or_in_groups():
    rng = np.random.default_rng(0)
    images = [measured(rng.uniform(0, SIDE, (n, 2))) for n in [30] * 12 + [150] * 30]
    alone = np.array([p_random(image) for image in images])
    assert (alone <= 0.05).sum() <= 2
    assert 0.3 < (alone < 1).mean() < 0.7
    assert sum(p_random(*images[start::6]) <= 0.05 for start in range(6)) <= 1


def test_no_domains_gives_no_parameters():
    analysis = bootstrap_domains(measured(np.random.default_rng(1).uniform(0, SIDE, (300, 2))))
    assert analysis.n_types == 0
    assert analysis.verdict.startswith("No domains: random placement gives clusters as tight")
    assert analysis.table[["value", "low", "high", "uncorrected"]].isna().all(axis=None)


def test_random_placement_is_in_the_users_outline():
    points = BAND.random_points(150, np.random.default_rng(2))
    assert p_random(measured(points, BAND)) > 0.05
    assert p_random(measured(points, FRAME)) <= 0.05


def test_particles_that_keep_apart_have_no_domains():
    points = place_discs(FRAME, np.full(200, 70.0), np.random.default_rng(3))
    assert p_random(measured(points)) == 1


def test_a_given_length_is_kept_for_the_random_patterns():
    points = np.random.default_rng(4).uniform(0, SIDE, (200, 2))
    singletons = measured(points, clusters=cluster(points, 20)).pattern.random_counts[0]
    assert singletons == pytest.approx(200 * np.exp(-199 * np.pi * 20**2 / SIDE**2), rel=0.02)


@pytest.mark.parametrize("model", PAPER_GROUPS)
def test_the_papers_groups_beat_random_placement(model):
    assert p_random(measured(simulate_points(model, 100, (SIDE, SIDE), 12))) <= 0.05


def test_evenly_packed_domains_keep_their_second_type():
    model = PAPER_GROUPS[2]
    points = [simulate_points(model, 300, (SIDE, SIDE), 12, seed=seed) for seed in range(8)]
    assert bootstrap_domains(list(map(measured, points)), 39).n_types == 2


@pytest.mark.parametrize(
    ("shares", "counts", "radii", "apart"),
    [
        ((0.6,), (80,), (25,), False),
        ((0.8,), (40,), (30,), True),
        ((0.28, 0.58), (5, 46), (40, 20), False),
    ],
)
def test_planted_domains_are_recovered(shares, counts, radii, apart):
    rng = np.random.default_rng(5)
    images = [measured(plant(shares, counts, radii, 300, rng, apart=apart)) for _ in range(4)]
    analysis = bootstrap_domains(images, 79)
    assert analysis.n_types == len(shares)
    truth = pd.Series(planted_values(shares, counts, radii))
    found = analysis.parameters(len(shares)).loc[truth.index]
    assert ((found["low"] <= truth) & (truth <= found["high"])).all()
    gain = found.loc["encounter_gain"]
    assert gain["value"] == pytest.approx(truth["encounter_gain"], rel=0.25)
    assert gain["high"] < 3 * gain["low"]


def test_no_value_is_impossible_whatever_the_stated_area():
    rng = np.random.default_rng(6)
    for _ in range(4):
        images = [
            ClusterSizes(rng.geometric(rng.uniform(0.05, 0.7), 12), area, rng.uniform(0, 0.3, 5))
            for area in rng.uniform(1, 30, 3)
        ]
        table = bootstrap_domains(images, 39, reference_area=rng.uniform(0.1, 2)).table
        values = table.set_index("parameter")[["value", "low", "high"]]
        chances = values.filter(regex="^(f|p_succ)", axis=0)
        assert ((chances >= 0) & (chances <= 1)).all(axis=None)
        assert (values.filter(regex="^(a|encounter)", axis=0) >= 1).all(axis=None)


def test_unusable_points_are_refused():
    points = np.random.default_rng(7).uniform(0, SIDE, (30, 2))
    with pytest.raises(TooFewError, match="at least 10 particles"):
        measured(points[:9])
    with pytest.raises(InputError, match="outside the region"):
        measured(points, BAND)
    with pytest.raises(InputError, match="hold 20 points"):
        measured(points, clusters=cluster(points[:20]))


def test_the_random_counts_are_at_the_length_that_the_rule_gave_the_image():
    image = measured(plant((0.8,), (10,), (25,), 200, np.random.default_rng(8)))
    length = image.pattern.clusters.length
    alone = 200 * np.exp(-199 * np.pi * length**2 / SIDE**2)
    assert image.pattern.random_counts[0] == pytest.approx(alone, rel=0.03)
