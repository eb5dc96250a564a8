import numpy as np
import pandas as pd
import pytest

from punctum.base.errors import Cancelled
from punctum.gold.domains import (
    PAPER_GROUPS,
    ClusterSizes,
    DomainModel,
    bootstrap_domains,
    fit_domains,
    sample_domains,
    simulate_sizes,
)

ONE_TYPE = DomainModel((0.85,), (50,))


def group_of(model, count, first_seed=0):
    seeds = range(first_seed, first_seed + count)
    return [ClusterSizes(simulate_sizes(model, 300, seed=seed), 1, [1e-4, 3e-4]) for seed in seeds]


def test_two_planted_types_are_needed_and_lie_in_their_intervals():
    analysis = bootstrap_domains(group_of(PAPER_GROUPS[5], 12))
    assert analysis.verdict.startswith("Two types of domain are needed")
    assert analysis.p_fit[1] <= 0.01
    table = analysis.parameters(2)
    truth = {"f_s": 0.1421, "p_succ_h": 0.0504, "p_succ_l": 0.0125, "n_d_h": 5.48, "n_d_l": 46.53}
    for name, value in truth.items():
        assert table.at[name, "status"] == "determined"
        assert value / 2 < table.at[name, "low"] < value < table.at[name, "high"] < 2 * value


def test_one_planted_type_leaves_the_second_undetermined():
    analysis = bootstrap_domains(group_of(ONE_TYPE, 1))
    assert analysis.verdict.startswith("One type of domain is enough")
    assert analysis.parameters(1).at["n_d", "status"] == "determined"
    assert analysis.parameters(2).loc["n_d_l", ["high", "status"]].tolist() == [
        np.inf,
        "not determined",
    ]


def test_domains_of_well_over_20_particles_have_only_an_upper_bound():
    table = bootstrap_domains(group_of(DomainModel((0.6, 0.3), (3, 30)), 8)).parameters(2)
    assert table.at["n_d_h", "status"] == "upper bound only"
    assert table.at["p_succ_h", "status"] == "lower bound only"
    assert table.at["n_d_h", "low"] == 1
    assert 3 < table.at["n_d_h", "high"] < 180 / 20
    assert table.at["n_d_l", "status"] == "determined"


def test_intervals_cover_and_tests_keep_their_level():
    analyses = [bootstrap_domains(image, 39, 1) for image in group_of(ONE_TYPE, 40)]
    n_d = pd.DataFrame([analysis.parameters(1).loc["n_d"] for analysis in analyses])
    assert ((n_d["low"] <= 50) & (n_d["high"] >= 50)).sum() >= 35
    assert (n_d["high"] - n_d["low"]).mean() < 7 * n_d["value"].std()
    assert sum(analysis.n_types == 2 for analysis in analyses) <= 5
    assert 0.35 < np.mean([analysis.p_fit[1] for analysis in analyses]) < 0.7


def test_unlike_images_are_reported_and_widen_the_intervals():
    mostly_free = DomainModel((0.3,), (20,))
    analysis = bootstrap_domains(group_of(ONE_TYPE, 4) + group_of(mostly_free, 4), 99)
    assert "do not share one set of domains" in analysis.verdict
    f_s = analysis.parameters(1).loc["f_s"]
    assert f_s["high"] - f_s["low"] > 0.25


def test_singletons_alone_determine_nothing():
    analysis = bootstrap_domains([1] * 40, 39)
    assert "no sign of domains" in analysis.verdict
    assert set(analysis.table["status"]) == {"no domains"}
    assert analysis.n_types == 0


def test_a_seed_repeats_exactly():
    first, second = (bootstrap_domains(group_of(PAPER_GROUPS[0], 2), 39, 7) for _ in range(2))
    pd.testing.assert_frame_equal(first.table, second.table, check_exact=True)


def test_progress_can_cancel():
    def stop(fraction, text):
        if fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        bootstrap_domains(group_of(ONE_TYPE, 1), progress=stop)


def test_the_sampler_spreads_as_the_fits_of_repeated_images_do():
    fits = [fit_domains(image, 1) for image in group_of(ONE_TYPE, 60)]
    walk = sample_domains(fits[0], 5000)
    assert len(walk.samples) == 5000
    assert 0.1 < walk.acceptance < 0.5
    assert walk.samples["delta"].min() == pytest.approx(fits[0].distance, abs=0.02)
    spread = np.std([fit.parameters["n_d"] for fit in fits])
    assert 0.5 * spread < walk.samples["n_d"].std() < 2 * spread


def test_the_sampler_crosses_a_plateau():
    fit = fit_domains(group_of(DomainModel((0.6, 0.3), (3, 30)), 4))
    ranges = sample_domains(fit).ranges.set_index("parameter")
    assert ranges.at["n_d_h", "low"] < 2 and ranges.at["n_d_h", "high"] > 5
    assert 15 < ranges.at["n_d_l", "low"] < 30 < ranges.at["n_d_l", "high"] < 60
