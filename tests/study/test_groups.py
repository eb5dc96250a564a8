from operator import itemgetter

import numpy as np
import pandas as pd
import pytest
from printing import assert_fit_to_print
from scipy.stats import ttest_ind

from punctum.stats.groups import compare_groups
from punctum.study.group_plot import draw_groups
from punctum.study.groups import Words, compare
from punctum.study.measures import Measure
from punctum.study.style import paper_figure


def test_each_replicate_is_a_dot_and_names_stay_text():
    table = pd.DataFrame({"group": [r"$\a$"] * 3 + ["_b"] * 2, "foci": [4, 1, 7, 10, 20]})
    comparison = compare_groups(table.assign(blank=float("nan")), ["foci", "blank"])
    figure = paper_figure(lambda figure: draw_groups(figure, comparison))
    figure.draw_without_rendering()
    first, second, centres, _ = (list(line.get_ydata()) for line in figure.axes[0].lines)
    assert (first, second) == ([1, 4, 7], [10, 20])
    assert centres == pytest.approx([4, 15])
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == [r"$\a$", "_b"]


def animals():
    """Two images from each of three animals in each of two groups."""
    rows = [
        {"image": f"{group}{animal}{n}", "group": group, "animal": f"m{animal}", "count": value + n}
        for group, values in {"WT": (10, 20, 40), "KO": (300, 400, 800)}.items()
        for animal, value in enumerate(values)
        for n in (-1, 1)
    ]
    table = pd.DataFrame(rows).assign(experiment="", time_point="")
    measure = Measure("count", "Count", "", itemgetter("count"), compared="log")
    return compare(table, [measure], Words("image", "images", "animal", "animals"))


def test_the_answer_gives_n_the_effect_and_its_interval():
    test = ttest_ind(np.log([300, 400, 800]), np.log([10, 20, 40]), equal_var=False)
    low, high = np.exp(test.confidence_interval())
    output, ratio = animals(), 12_000 ** (1 / 3)
    assert output.summary == (
        f"Count: higher in KO than in WT (ratio {ratio:.3g}, 95% interval {low:.3g} to {high:.3g}, "
        f"adjusted p = {test.pvalue:.2g}; n = 3 and 3). n counts animals."
    )
    assert output.answer.loc[0, "KO against WT"] == "458 against 20 (geometric means)"


def test_the_figures_data_and_caption_are_what_is_drawn():
    output = animals()
    plot = output.figures["groups_compared"]
    faint, dots, _, _, bars, _ = paper_figure(plot).axes[0].lines
    data = plot.data().query("group == 'WT'").groupby("mark")["value"].agg(sorted)
    assert list(faint.get_ydata()) == data["faint dot"] == [9, 11, 19, 21, 39, 41]
    assert list(dots.get_ydata()) == data["dot"] == [10, 20, 40]
    assert [bars.get_ydata()[0]] == data["bar"] == pytest.approx([20])
    assert "Bars show the geometric mean" in plot.caption
    assert_fit_to_print(output)


def test_a_short_log_axis_has_ticks_to_read_it_by():
    table = pd.DataFrame(
        {"group": ["a"] * 9 + ["b"] * 9, "v": [2, 2.1, 2.2] * 3 + [80, 81, 82] * 3}
    )
    comparison = compare_groups(table, ["v"], log=["v"])
    (axes,) = paper_figure(lambda figure: draw_groups(figure, comparison)).axes
    low, high = axes.get_ylim()
    assert [tick for tick in axes.get_yticks() if low < tick < high] == [3, 10, 30]
