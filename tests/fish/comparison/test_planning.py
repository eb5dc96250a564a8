import numpy as np
import pytest

from punctum import fish
from punctum.fish import Cohort, Hotspot, Pattern, PatternSettings
from punctum.fish.comparison import measures
from punctum.fish.comparison.settings import PowerSettings, SweepSettings
from punctum.fish.patterns import simulate_groups

CLOUD = Pattern.cloud([Hotspot(105, 100)], 200)
FAR = Pattern([Hotspot(100, 300)])
QUICK = PowerSettings(most_larvae=6, n_experiments=10)


@pytest.fixture(autouse=True)
def few_sites(monkeypatch):
    monkeypatch.setattr(measures, "N_SITES", 16)


def test_emd_follows_a_shift_while_divergence_levels_off():
    result = fish.sweep(CLOUD, CLOUD, settings=SweepSettings("shift", 150, 3, 2))
    means = result.table.pivot_table("value", "step", "measure")
    assert means["emd"].tolist() == pytest.approx([0, 75, 150], abs=4)
    assert means.loc[150, "kld_ab"] == pytest.approx(means.loc[75, "kld_ab"], rel=0.1)
    assert (result.table.query("step > 0")["p_value"] == 0.005).all()


def test_widening_moves_mass_as_far_as_it_moves_the_mean_radius():
    narrow = Pattern.cloud([Hotspot(107, 115, 2)], 500)
    result = fish.sweep(narrow, narrow, settings=SweepSettings("width", 10, 2, 1))
    emd = result.table.query("step == 10 and measure == 'emd'")["value"].item()
    assert emd == pytest.approx(10 * 1.2533, rel=0.07)


def test_a_sweep_needs_a_hotspot():
    with pytest.raises(ValueError, match="needs a hotspot"):
        fish.sweep(Pattern([]), Pattern([]))


def test_power_is_high_for_a_plain_difference_and_low_for_none():
    assert fish.simulated_power(Pattern(), FAR, QUICK).needed <= 6
    none = fish.simulated_power(Pattern(), Pattern(), QUICK)
    assert none.needed is None
    assert none.table["power"].mean() < 0.2


def test_a_pilots_chance_difference_does_not_become_power():
    small = Pattern(settings=PatternSettings(8))
    pilots = [Cohort.from_table(*simulate_groups({"a": small, "b": small}, n)) for n in range(8)]
    shares = [fish.pilot_power(pilot, PowerSettings(5, 0.8, 5)).real_share for pilot in pilots]
    assert np.mean(np.square(shares)) < 0.25
    real = fish.pilot_power(Cohort.from_table(*simulate_groups({"a": small, "b": FAR})), QUICK)
    assert real.real_share > 0.9
    assert real.table["power"].iloc[-1] >= 0.7
