import numpy as np
import pandas as pd
import pytest

from punctum.fish.growth import measure_growth


def growth(*rows):
    table = pd.DataFrame(rows, columns=["larva", "time_point", "area", "pixel_size", "imaging"])
    table = table.astype({"area": float, "pixel_size": float})
    return measure_growth(table.assign(group="", experiment="", colour="", intensity=table["area"]))


def test_each_later_time_point_is_set_against_the_first():
    table = growth(
        ("a", "2 dpi", 300, 1, 0), ("a", "4h", 100, 1, 0), ("a", "24h", 50, 2, 1),
        ("b", "24h", 10, None, 0), ("b", "2 dpi", 0, None, 0), ("once", "4h", 5, None, 0),
    )  # fmt: skip
    columns = ["larva", "first_time_point", "time_point", "fold_change"]
    assert table[columns].to_numpy().tolist() == [
        ["a", "4h", "24h", 2.0], ["a", "4h", "2 dpi", 3.0], ["b", "24h", "2 dpi", 0.0],
    ]  # fmt: skip
    assert table["intensity_fold_change"].tolist() == pytest.approx([np.nan, 3, 0], nan_ok=True)


@pytest.mark.parametrize(
    ("first", "why"),
    [(("0h", 0, 1), "no tumour"), (("0h", None, 1), "not measured"),
     (("0h", 9, None), "pixel size"), (("before", 9, 1), "no order")],
)  # fmt: skip
def test_no_number_where_it_would_be_wrong(first, why):
    (row,) = growth(("a", *first, 0), ("a", "1d", 20, 1, 0)).itertuples()
    assert np.isnan(row.fold_change)
    assert why in row.left_out
