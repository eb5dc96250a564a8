import numpy as np
import pandas as pd
import pytest

from punctum import fish
from punctum.fish.comparison.density import foci_per_larva
from punctum.fish.seen import Seen

PLACES = [(80, 60), (85, 200), (88, 240), (108, 400), (100, 460)]


def group(name, seen_to, seed):
    """Larvae with one focus at each place, of which only those in the frame are recorded."""
    rng = np.random.default_rng(seed)
    y, x = (np.tile(PLACES, (len(seen_to), 1)) + rng.normal(0, 2, (5 * len(seen_to), 2))).T
    larva = np.repeat(np.arange(len(seen_to)), 5)
    foci = pd.DataFrame({"y": y, "x": x, "fish": larva, "seen_to": np.array(seen_to)[larva]})
    return foci[foci["x"] < 500 * foci["seen_to"]].assign(group=name)


def test_a_cut_tail_is_no_difference_between_groups():
    foci = pd.concat([group("whole", [1] * 8, 1), group("cut", [0.7] * 6 + [1, 1, 0.3], 2)])
    settings = fish.CompareSettings(n_permutations=199)
    blind = fish.analyse(fish.Cohort.from_table(foci.drop(columns="seen_to")), settings)
    assert blind.verdicts["p_value"][0] < 0.05
    result = fish.analyse(fish.Cohort.from_table(foci), settings)
    assert result.cohort.stretch == (0, 0.7)
    assert result.verdicts.loc[0, "p_value"] > 0.05
    assert result.verdicts.loc[0, "n_b"] == 8
    counts = result.pairs[0].counts.set_index("region")
    assert counts.loc[["whole larva", "tail", "head"], "b"].tolist() == pytest.approx([3, 1, 1])
    assert np.isnan(result.pairs[0].map.image[:, 360:]).all()


def test_a_map_is_divided_by_the_larvae_seen_at_each_place():
    seen_to = [0.7] * 6 + [0.86] * 2
    yx = group("", seen_to, 0)[["y", "x"]].to_numpy()
    image = foci_per_larva(yx, [Seen(0, stop) for stop in seen_to], fish.default_template())
    assert image[:, :130].sum() == pytest.approx(1, rel=0.1)
    assert np.nanmax(image[:, 360:]) == pytest.approx(image[:, :130].max(), rel=0.2)
    assert np.isnan(image[:, 435:]).all()


def test_a_focus_is_as_hot_at_the_tip_of_the_tail_as_in_the_trunk():
    yx = np.array([(100.0, 497)] * 2 + [(100, 200)] * 3)
    image = foci_per_larva(yx, [Seen()], fish.default_template())
    assert image[100, [497, 200]] == pytest.approx(np.array([2, 3]) / (2 * np.pi * 10**2))
