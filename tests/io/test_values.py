import numpy as np
import pytest

from punctum.io import read_values


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("v\nabout 17\n1\n2\n3\n", [np.nan, 1, 2, 3]),
        ("My cells\nv\n1\n2\n3\n", [1, 2, 3]),
        ("cell,v\n1,1\n2,2\n3,4\n,\nMean,2.33\nSD,1.53\n", [1, 2, 4]),
    ],
)
def test_only_cells_are_read_as_cells(content, expected, tmp_path):
    (tmp_path / "cells.csv").write_text(content)
    np.testing.assert_array_equal(read_values(tmp_path / "cells.csv", "v"), expected)
