import pandas as pd
import pytest

from punctum import spatial
from punctum.spatial import pairs

PATTERNS = ["cells", "redwood", "japanesepines", "amacrine", "ants", "holed"]


@pytest.fixture
def read(data_dir):
    return lambda name: pd.read_csv(data_dir / "spatstat" / f"{name}.csv")


def window_of(read, name):
    return spatial.Window.from_rings(ring for _, ring in read(f"{name}_window").groupby("ring"))


@pytest.mark.parametrize("few_pairs", [0, pairs.FEW_PAIRS])
@pytest.mark.parametrize("name", PATTERNS)
def test_k(read, name, few_pairs, monkeypatch):
    monkeypatch.setattr(pairs, "FEW_PAIRS", few_pairs)
    expected = read("expected_K").query("pattern == @name")
    k = spatial.ripley_k(read(name), window_of(read, name), expected["r"])
    assert k == pytest.approx(expected["K_isotropic"].to_numpy(), rel=1e-8)


def test_cross_k_and_cross_neighbours(read):
    cases = read("expected_Kcross").groupby(["pattern", "from", "to"])
    assert len(cases) == 4
    for (name, *marks), expected in cases:
        first, second = (read(name).groupby("mark").get_group(mark) for mark in marks)
        k = spatial.cross_k(first, second, window_of(read, name), expected["r"])
        assert k == pytest.approx(expected["Kcross_isotropic"].to_numpy(), rel=1e-8)
        mean = spatial.cross_neighbour_distances(first, second).mean()
        assert mean == pytest.approx(expected["mean_cross_nn"].iloc[0])


@pytest.mark.parametrize("name", PATTERNS)
def test_neighbours(read, name):
    expected = read("expected_summary").set_index("pattern").loc[name]
    points, window = read(name), window_of(read, name)
    assert window.area == pytest.approx(expected["area"])
    for k in (1, 2):
        mean = spatial.nearest_neighbour_distances(points, k).mean()
        assert mean == pytest.approx(expected[f"mean_nn{k}"])
    assert spatial.clark_evans(points, window) == pytest.approx(expected["clarkevans_naive"])
    if window.is_rectangle:
        donnelly = spatial.clark_evans(points, window, donnelly=True)
        assert donnelly == pytest.approx(expected["clarkevans_donnelly"])


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("cells", "regular"),
        ("redwood", "clustered"),
        ("japanesepines", "random"),
        ("holed", "clustered"),
    ],
)
def test_textbook_verdicts(read, name, verdict):
    assert spatial.randomness_test(read(name), window_of(read, name)).verdict == verdict
