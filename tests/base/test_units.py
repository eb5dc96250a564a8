import pandas as pd
import pytest

from punctum.base.units import bare_column, parse_lengths, with_units


@pytest.mark.parametrize(
    ("text", "pixels"),
    [
        ("10nm", [20]),
        (" 12 PX ", [12]),
        ("6, 12 nm", [12, 24]),
        ("6nm,12nm", [12, 24]),
        ("7,5 px", [7.5]),
        ("0.01 µm; 4px", [20, 4]),
        ("0,01 μm", [20]),
        (".5nm", [1]),
    ],
)
def test_lengths_as_typed(text, pixels):
    assert [length.in_pixels(0.5) for length in parse_lengths(text)] == pytest.approx(pixels)


@pytest.mark.parametrize(
    "text", ["", "10", "-3nm", "0px", "ten nm", "6,12nm", "5 inches", "1.2.3nm"]
)
def test_unclear_lengths_are_refused(text):
    with pytest.raises(ValueError, match=r"length"):
        parse_lengths(text)


def test_nanometres_need_a_pixel_size():
    with pytest.raises(ValueError, match="pixel size is unknown"):
        parse_lengths("10nm")[0].in_pixels(None)


def test_columns_take_their_units_and_give_them_back():
    table = pd.DataFrame({"x": [3.0], "area": [10.0], "density": [0.01], "size": [4]})
    exported = with_units(table, 2.0).iloc[0]
    assert exported.to_dict() == pytest.approx(
        {"x_px": 3, "x_nm": 6, "area_nm2": 40, "density_per_um2": 2500, "size": 4}
    )
    for name, value in exported.items():
        column, factor = bare_column(name, 2.0)
        assert value / factor == pytest.approx(table[column][0])
    assert list(with_units(table, None)) == ["x_px", "area_px2", "density_per_px2", "size"]
