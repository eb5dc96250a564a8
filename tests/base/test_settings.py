import pytest

from punctum.gold.settings import GoldSettings


def test_a_record_round_trips_and_ignores_other_settings():
    settings = GoldSettings(diameter="6nm, 12nm", sensitivity=0.25, rule="curvature")
    assert GoldSettings.from_dict(settings.to_dict() | {"frame": "10x10"}) == settings


@pytest.mark.parametrize(
    "bad",
    [
        {"sensitivity": 2},
        {"sensitivity": float("nan")},
        {"rule": "best"},
        {"seed": 1.5},
        {"length": 3},
    ],
)
def test_a_bad_value_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        GoldSettings(**bad)
