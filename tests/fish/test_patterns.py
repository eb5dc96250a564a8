import numpy as np
import pytest

from punctum.fish import Hotspot, Pattern, PatternSettings, default_template
from punctum.fish.patterns import simulate_groups


def test_a_cloud_has_exactly_the_points_asked_for():
    cloud = Pattern.cloud([Hotspot(105, 110, 8, 3), Hotspot(100, 250, 5, 1)], 4100, 100).simulate()
    assert cloud["hotspot"].value_counts().sort_index().tolist() == [100, 3000, 1000]
    assert "fish" not in cloud
    first = cloud.loc[cloud["hotspot"] == 1, ["y", "x"]]
    assert first.mean().tolist() == pytest.approx([105, 110], abs=0.5)
    assert first.std().tolist() == pytest.approx([8, 8], rel=0.05)
    assert default_template().mask[*cloud[["y", "x"]].round().to_numpy(int).T].all()


def test_points_stay_in_any_mask_and_fill_it_evenly():
    mask = np.zeros((50, 60), bool)
    mask[:10, :10] = mask[20:, 30:40] = True
    cloud = Pattern.cloud([], 4000).simulate(body=mask)
    assert mask[*cloud[["y", "x"]].round().to_numpy(int).T].all()
    assert (cloud["y"] < 15).mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(("vary", "variance"), [(True, 11 + 11**2 / 1.5), (False, 0)])
def test_counts_vary_between_larvae_only_if_asked(vary, variance):
    foci, larvae = simulate_groups({"a": Pattern(settings=PatternSettings(1000, vary=vary))})
    counts = foci["fish"].value_counts().reindex(larvae["fish"], fill_value=0)
    assert counts.mean() == pytest.approx(11, rel=0.1)
    assert counts.var() == pytest.approx(variance, rel=0.2)


def test_a_seed_repeats():
    assert Pattern().simulate(3).equals(Pattern().simulate(3))
    assert not Pattern().simulate(3).equals(Pattern().simulate(4))


def test_a_hotspot_off_the_body_is_named():
    with pytest.raises(ValueError, match="x = 420, y = 10 lies off the body"):
        Pattern([Hotspot(10, 420, 5)]).simulate()
