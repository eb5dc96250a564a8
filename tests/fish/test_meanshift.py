import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from punctum import fish
from punctum.fish import Hotspot, Pattern

TABLE_5 = {
    "A": [(100, 100, 100), (100, 300, 60), (110, 200, 25), (100, 400, 5)],
    "B": [(100, 100, 110), (100, 300, 60), (100, 200, 20)],
}


@pytest.mark.parametrize("truth", TABLE_5.values(), ids=TABLE_5)
def test_finds_the_papers_hotspots_in_nine_draws_of_ten(truth):
    pattern = Pattern.cloud([Hotspot(y, x, 10, n) for y, x, n in truth], 200, 10)
    right = 0
    for seed in range(100):
        table = fish.hotspots(pattern.simulate(seed)).table
        gaps = cdist(np.array(truth)[:3, :2], table[["y", "x"]]).min(axis=1)
        right += len(table) == len(truth) and gaps.max() < 8
    assert right >= 90


def test_centres_are_modes_of_the_density_and_points_go_to_the_nearest():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal((60, 400), 6, (150, 2)), rng.normal((90, 120), 12, (600, 2))])
    found = fish.hotspots(points)
    for centre in found.table[["y", "x"]].to_numpy():
        peak = minimize(lambda at: -np.exp(-((points - at) ** 2).sum(1) / 1250).sum(), centre + 3)
        assert centre == pytest.approx(peak.x, abs=0.05)
    assert found.labels.tolist() == [1] * 150 + [0] * 600
    assert found.table["size"].tolist() == [600, 150]
    assert found.table["spread"].tolist() == pytest.approx([12, 6], rel=0.1)


def test_identical_collinear_and_stray_points():
    assert fish.hotspots(np.full((9, 2), 50.0)).table.iloc[0].tolist() == pytest.approx(
        [50, 50, 9, 0]
    )
    line = np.column_stack([np.full(40, 100), np.r_[np.linspace(90, 110, 39), 1e7]])
    assert fish.hotspots(line).table["x"].tolist() == pytest.approx([100], abs=0.01)
    assert fish.hotspots([[0, 0], [0, 400]]).labels.tolist() == [-1, -1]


@pytest.mark.parametrize(("points", "bandwidth"), [([], 25), ([[1, 2]], 0), ([[1, np.nan]], 25)])
def test_bad_input_is_refused(points, bandwidth):
    with pytest.raises(ValueError):
        fish.hotspots(points, bandwidth)
