import numpy as np
import pandas as pd
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from punctum.fish.spread import Spread, measure_spread


def foci(rows):
    return pd.DataFrame(rows, columns=["y", "x", "intensity"])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], Spread(0, 0, 0)),
        ([(5, 5, 2)], Spread(1, 0, 0)),
        ([(0, 0, 1), (3, 4, 1), (6, 8, 1)], Spread(2, 0, 10)),
        ([(0, 0, 0.1), (0, 4, 0.1), (3, 0, 0.1), (3, 4, 0.1)], Spread(2, 12, 5)),
        ([(0, 0, 1), (0, 4, 9), (3, 0, 1)], Spread(1, 6, 5)),
    ],
)
def test_closed_forms(rows, expected):
    assert measure_spread(foci(rows)) == expected


def test_hull_and_widest_pair_agree_with_scipy():
    rows = np.random.default_rng(0).uniform(0, 100, (60, 3))
    spread = measure_spread(foci(rows))
    assert spread.hull_area == pytest.approx(ConvexHull(rows[:, :2]).volume)
    assert spread.widest_pair == pytest.approx(pdist(rows[:, :2]).max())


def test_a_missing_intensity_is_refused():
    with pytest.raises(ValueError, match="intensity"):
        measure_spread(foci([(0, 0, np.nan)]))
