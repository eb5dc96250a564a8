import pickle

import numpy as np
import pandas as pd
import pytest
from printing import assert_fit_to_print

from punctum.spatial import Window
from punctum.study.gold.pattern.output import pattern_output, pattern_row
from punctum.study.gold.pattern.tests import analyse_pattern
from punctum.study.style import paper_figure

WINDOW = Window.from_shape((1000, 1000))
LINE = [[0, 500], [1000, 500]]


def particles(yx, diameters=np.nan):
    table = pd.DataFrame(np.reshape(yx, (-1, 2)), columns=["y", "x"])
    return table.assign(diameter_px=np.resize(diameters, len(table)))


def clustered():
    rng = np.random.default_rng(0)
    return np.repeat(rng.uniform(50, 950, (12, 2)), 10, axis=0) + rng.uniform(-30, 30, (120, 2))


def analyse(table, **options):
    if isinstance(table, pd.DataFrame) and table.get("diameter_px", pd.Series()).nunique() > 1:
        (size, table), *others = table.groupby("diameter_px")
        options |= {"label": f"{size} px", "other_labels": {f"{d} px": t for d, t in others}}
    return analyse_pattern(table, WINDOW, **{"n_simulations": 39} | options)


def test_a_double_labelled_image_with_a_line():
    table = particles(clustered(), [2, 4])
    result = pickle.loads(pickle.dumps(analyse(table, pixel_size_nm=2.5, lines=[LINE])))
    output, row = pattern_output(result), pattern_row(result)
    assert output.summary.startswith("Clustered, p = 0.025. 2 px and 4 px particles")
    table = table[table["diameter_px"] == 2]
    assert "counting each cluster once" in output.summary
    expected = 2.5 * abs(table["x"] - 500)
    assert row["line_distance_nm"] == pytest.approx(expected.mean())
    assert output.tables["particle_distances"]["line_distance_nm"].tolist() == pytest.approx(
        list(expected)
    )
    statistics = output.tables["pattern_statistics"].set_index("statistic")
    assert statistics.loc["Mean distance to the lines", "observed"] == row["line_distance_nm"]
    assert len(result.lines_by_cluster.distances) < 20
    assert np.isnan(row["line_distance_p"])
    assert "not independent" in row["pattern_note"]
    assert row["line_distance_by_cluster_p"] > 0
    assert row["pattern_allows_for_size"]
    curves = output.tables["ripley"]
    assert curves["radius_nm"].iloc[-1] == 625
    assert curves["K_nm2"].to_numpy() == pytest.approx(np.pi * curves["L_nm"].to_numpy() ** 2)
    assert_fit_to_print(output)
    assert {"pair_correlation", "hopkins", "cross_2px_4px_K"} <= set(output.figures)
    assert [name for name, plot in output.figures.items() if not plot.folded] == ["ripley_L"]
    assert "p =" not in output.figures["line_distances"].caption
    leading = output.figures["ripley_L"]
    heights = paper_figure(leading).axes[0].lines[0].get_ydata()
    assert heights == pytest.approx((curves["L_nm"] - curves["radius_nm"]).to_numpy())
    assert heights == pytest.approx(leading.data()["observed_nm"].to_numpy())
    assert "60 particles" in leading.caption and "Clustered, p = 0.025" in leading.caption
    assert "lines that the user had drawn" in output.methods and "39 shuffles" in output.methods


def test_the_methods_name_only_the_tests_that_were_made():
    methods = pattern_output(analyse(clustered(), seed=7)).methods
    assert "39 random placements" in methods and "seed 7" in methods
    assert not [word for word in ("lines", "shuffles", "overlap") if word in methods]
    assert pattern_output(analyse(clustered()[:2])).methods == ""


def test_a_random_pattern_says_so_and_stays_in_pixels():
    result = analyse(WINDOW.random_points(80, np.random.default_rng(1)), lines=[LINE])
    assert pattern_output(result).summary.startswith("Consistent with random")
    assert pattern_row(result)["line_distance_p"] > 0
    assert not pattern_row(result)["pattern_allows_for_size"]
    assert "first_neighbour_px" in pattern_row(result)
    assert not [name for name in pattern_row(result) if name.startswith("cross")]


@pytest.mark.parametrize("n", [0, 1, 2])
def test_too_few_particles_leave_empty_cells_and_a_reason(n):
    result = analyse(particles(clustered()[:n], 3), lines=[LINE])
    assert list(pattern_row(result)) == list(
        pattern_row(analyse(particles(clustered(), 3), lines=[LINE]))
    )
    assert np.isnan(pattern_row(result)["pattern_p"])
    assert f"needs at least 3 particles, and has {n}" in pattern_row(result)["pattern_note"]
    assert "needs at least 3" in pattern_output(result).summary


def test_a_rare_size_does_not_stop_the_rest():
    row = pattern_row(analyse(particles(clustered(), [9] + [2, 4] * 60)))
    assert row["pattern"] == "clustered"
    assert row["cross_2px_4px_p"] > 0
    assert np.isnan(row["cross_2px_9px_p"])
    assert "at least 2 particles, and has 1" in row["pattern_note"]


def test_particles_outside_the_region_are_left_out_and_reported():
    result = analyse(particles([*clustered(), [-5, 3]]))
    assert pattern_row(result) == pattern_row(analyse(particles(clustered())))
    assert "1 particle outside" in pattern_output(result).notes[0]


@pytest.mark.parametrize("yx", [[[5, 5]] * 4, [[i, 2 * i] for i in range(12)]])
def test_duplicate_and_collinear_points(yx):
    assert pattern_row(analyse(particles(yx, 1)))["pattern"] == "clustered"
