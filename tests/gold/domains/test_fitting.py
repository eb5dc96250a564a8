import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import differential_evolution
from scipy.special import betainc

from punctum import gold
from punctum.gold.domains import PAPER_GROUPS, ClusterSizes, DomainModel, simulate_sizes

TOPS = np.array([1, 2, 5, 10, 20])[:, None]


def delta(observed, f_s, f, n_high, n_low):
    total = observed.sum()
    running = f_s * total
    for held, n_domains in (total * (1 - f_s) * f, n_high), (total * (1 - f_s) * (1 - f), n_low):
        below = betainc(np.maximum(held - TOPS, 1e-300), TOPS, 1 - 1 / n_domains)
        running = running + held * below
    model = np.diff(running, axis=0, prepend=0, append=total)
    return ((model - observed[:, None]) ** 2).sum(axis=0) / total


@pytest.mark.parametrize("n_types", [1, 2])
@pytest.mark.parametrize("group", range(6))
def test_delta_is_right_and_no_global_search_beats_it(group, n_types):
    fit = gold.fit_domains(simulate_sizes(PAPER_GROUPS[group], 250, seed=group), n_types)
    observed, values = fit.observed[0], fit.parameters
    n_domains = np.resize(fit.model.n_domains, 2)
    own = delta(observed, values["f_s"], values.get("f", 1), *n_domains)
    assert fit.distance == pytest.approx(own[0], abs=1e-6)
    peer = differential_evolution(
        lambda x: delta(observed, x[0], x[1] if n_types == 2 else 1, *np.exp(x[2:])),
        [(0, 1), (0, 1), (0, 8), (0, 8)],
        vectorized=True,
        updating="deferred",
        maxiter=150,
        polish=False,
        rng=0,
    )
    assert fit.distance <= peer.fun * (1 + 1e-5) + 1e-6


def test_a_large_image_gives_back_the_truth_with_type_h_first():
    truth = DomainModel((0.3, 0.55), (2500, 18_000))
    model = gold.fit_domains(simulate_sizes(truth, 100_000)).model
    assert model.shares == pytest.approx(truth.shares, abs=0.01)
    assert model.n_domains == pytest.approx(truth.n_domains, rel=0.05)


def test_a_group_shares_its_domains_per_area():
    truth = DomainModel((0.8,), (50,))
    areas = [0.5, 1, 4, 8] * 4
    images = [
        ClusterSizes(simulate_sizes(truth, int(200 * area), area, seed), 3 * area)
        for seed, area in enumerate(areas)
    ]
    assert gold.fit_domains(images, 1, reference_area=3).model.n_domains[0] == pytest.approx(
        50, 0.04
    )
    fit = gold.fit_domains(images, 1)
    assert fit.reference_area == 7.5
    assert fit.model.n_domains[0] == pytest.approx(125, rel=0.04)


def test_derived_values_follow_their_definitions():
    sizes = simulate_sizes(DomainModel((0.8,), (40,)), 300)
    image = ClusterSizes(sizes, area=1e6, footprint_areas=[100, 300])
    values = gold.fit_domains(image, 1).parameters
    f_s, f_a = values["f_s"], values["n_d"] * 200 / 1e6
    assert values["p_succ"] == pytest.approx((1 - f_s) / values["n_d"])
    assert values["attractiveness"] == pytest.approx(values["p_succ"] / (200 / 1e6))
    assert values["alpha"] == pytest.approx(((1 - f_s) / f_a) / (f_s / (1 - f_a)))
    restated = gold.fit_domains(image, 1, reference_area=5e6).parameters
    assert restated["n_d"] == pytest.approx(5 * values["n_d"], rel=1e-4)
    assert restated["attractiveness"] == pytest.approx(values["attractiveness"], rel=1e-4)
    assert restated["alpha"] == pytest.approx(values["alpha"], rel=1e-4)


@settings(max_examples=40)
@given(st.lists(st.integers(1, 40), min_size=10, max_size=60))
def test_two_types_never_fit_worse_and_order_does_not_matter(sizes):
    two = gold.fit_domains(sizes)
    assert two.distance <= gold.fit_domains(sizes, 1).distance * (1 + 1e-5) + 1e-8
    assert two.expected.sum() == pytest.approx(sum(sizes))
    assert two.model == gold.fit_domains(pd.Series(sizes[::-1])).model


@pytest.mark.parametrize("sizes", [[1] * 50, [500], [14], [2] + [1] * 5000])
def test_extreme_patterns_fit_exactly(sizes):
    assert gold.fit_domains(sizes).distance < 1e-6


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([], "at least 10 particles, not 0"),
        ([1, 2, 3], "at least 10 particles, not 6"),
        ([0, 20], "whole numbers"),
        ([2.5, 20], "whole numbers"),
        ([np.nan, 20], "none missing"),
        ([[5, 6], [7, 8]], "flat list"),
        (["many"], "flat list"),
        ([1e30], "at most"),
    ],
)
def test_bad_sizes_are_refused(sizes, message):
    with pytest.raises(ValueError, match=message):
        gold.fit_domains(sizes)


def test_three_types_are_refused():
    with pytest.raises(ValueError, match="1 or 2 types"):
        gold.fit_domains([5, 5, 5], n_types=3)
