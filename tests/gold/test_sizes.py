import pytest

from punctum.base.errors import InputError
from punctum.gold.settings import GoldSettings


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("10nm", [(5, 5)]),
        ("10-40nm", [(5, 20)]),
        ("10 nm – 40 nm", [(5, 20)]),
        ("7,5 to 30 px", [(7.5, 30)]),
        ("20-40nm, 6nm", [(3, 3), (10, 20)]),
        ("6, 12, 20-40 nm", [(3, 3), (6, 6), (10, 20)]),
    ],
)
def test_sizes_and_ranges_as_typed(text, ends):
    assert [(size.low, size.high) for size in GoldSettings(text).sizes_px(2)] == ends


def test_a_range_is_known_by_its_geometric_mean():
    assert GoldSettings("10-40nm").diameters_px(1) == [20]


@pytest.mark.parametrize("text", ["40-10nm", "10-20-40nm", "10px-40nm", "10-40", "-10nm", "10-nm"])
def test_a_bad_range_is_quoted_as_typed(text):
    with pytest.raises(InputError, match=f"'{text}'"):
        GoldSettings(text)
