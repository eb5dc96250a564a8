import pandas as pd
import pytest

from punctum.stats.groups import compare_groups
from punctum.study.group_plot import draw_groups
from punctum.study.style import paper_figure


def test_each_replicate_is_a_dot_and_names_stay_text():
    table = pd.DataFrame({"group": [r"$\a$"] * 3 + ["_b"] * 2, "foci": [4, 1, 7, 10, 20]})
    comparison = compare_groups(table.assign(blank=float("nan")), ["foci", "blank"])
    figure = paper_figure(lambda figure: draw_groups(figure, comparison))
    figure.draw_without_rendering()
    first, second, centres = (list(line.get_ydata()) for line in figure.axes[0].lines)
    assert (first, second) == ([1, 4, 7], [10, 20])
    assert centres == pytest.approx([4, 15])
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == [r"$\a$", "_b"]
