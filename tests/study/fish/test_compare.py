import re
import warnings

import numpy as np
import pandas as pd
import pytest
from printing import assert_fit_to_print

from punctum import fish
from punctum.fish import Cohort, CompareSettings, Hotspot, Pattern, PatternSettings
from punctum.fish.comparison.power import simulated_power
from punctum.fish.comparison.settings import PowerSettings, SweepSettings
from punctum.fish.comparison.sweeps import sweep
from punctum.fish.patterns import simulate_groups
from punctum.study.fish.compare import simulator
from punctum.study.fish.compare.inputs import Source
from punctum.study.fish.compare.output import compare_output
from punctum.study.style import paper_figure

CHT = "caudal haematopoietic tissue"
TAIL = Pattern([Hotspot(107, 350, 4)])


def output_of(shown=None, **patterns):
    cohort = Cohort.from_table(*simulate_groups(patterns, seed=1))
    return compare_output(
        fish.analyse(cohort, CompareSettings(199)), shown, diagnostics=shown is not None
    )


def test_the_sentence_says_where_each_group_is_denser():
    output = output_of(control=Pattern(), tumour=TAIL)
    assert output.summary.startswith("control and tumour spread differently (p = 0.005, shuffling")
    assert "control is denser in the yolk" in output.summary
    assert "tumour is denser in the caudal haematopoietic tissue" in output.summary
    assert list(output.tables)[:3] == ["measures", "verdict", "areas_that_differ"]
    assert list(output.figures) == ["difference_map", "densities", "shares_by_region"]
    foci = output.tables["compared_foci"]
    in_cht = foci["region"].eq(CHT).groupby([foci["group"], foci["fish"]]).mean()
    shares = in_cht.groupby("group").mean()
    assert (
        f"On average, the {CHT} holds {shares['tumour']:.0%} of a larva's foci in tumour and "
        f"{shares['control']:.0%}" in output.summary
    )

    plot = output.figures["shares_by_region"]
    marks = plot.data().query("group == 'tumour'").set_index("mark").sort_values("region")
    dots, means = (marks.loc[mark].set_index("region").iloc[:, 1] for mark in ("dot", "bar"))
    assert sorted(dots[CHT]) == pytest.approx(sorted(100 * in_cht["tumour"]))
    drawn = paper_figure(plot).axes[0].lines[2:]
    for values, line in zip((dots, means), drawn, strict=True):
        assert sorted(line.get_xdata()) == pytest.approx(sorted(values))
    for name in ("difference_map", "densities"):
        cells = output.figures[name].data().query("mark == 'map' and group != 'control'")
        y, x = cells[["y_template_px", "x_template_px"]].to_numpy(int).T
        image = paper_figure(output.figures[name]).axes[-2].images[0].get_array().data
        assert cells["density_over_even_spread"].to_numpy() == pytest.approx(image[y, x])
    assert np.nanmean(image) == pytest.approx(1)


def test_each_share_and_p_value_is_called_what_it_is():
    spread = {"a": Pattern(), "b": Pattern([Hotspot(115, 120, 16), Hotspot(107, 350, 4)])}
    cohort = Cohort.from_table(*simulate_groups(spread, seed=1))
    analysis = fish.analyse(cohort, CompareSettings(99, weighting="focus"))
    analysis.measures.loc[analysis.measures["measure"] == "emd", "p_adjusted"] = 0.25
    output = compare_output(analysis)
    foci = output.tables["compared_foci"].query("group == 'b'")
    region, share = re.search(
        r"The ([\w ]+) holds (\d+%) of the foci in b", output.summary
    ).groups()
    assert share == f"{foci['region'].eq(region).mean():.0%}"
    verdict, distance = output.answer[["Effect", "Adjusted p"]].to_numpy()[:2]
    assert (verdict[0], float(verdict[1])) == ("", analysis.verdicts["p_adjusted"][0])
    emd = analysis.pairs[0].comparison.table.loc["emd", "value"]
    assert list(map(float, distance)) == pytest.approx([emd, 0.25], rel=0.01)


def test_long_and_chinese_names_fit_their_figures():
    names = ["MDA-MB-231 with shRNA against CXCR4, clone 12", "对照组乳腺癌细胞", "$c"]
    patterns = dict(zip(names, [Pattern(), TAIL, TAIL], strict=True))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # Not every machine has a Chinese font.
        assert_fit_to_print(output_of(0, **patterns))


def test_the_simulators_results_are_fit_to_print():
    record = {"seed": 3, "n_experiments": 5}
    source = Source(*simulate_groups({"A": Pattern(), "B": TAIL}), fish.default_template())
    swept = sweep(TAIL, TAIL, 0, SweepSettings(n_steps=2, n_replicates=1))
    power = simulated_power(Pattern(), TAIL, PowerSettings(5, n_experiments=5))
    for output in (
        simulator.groups_output(source, record),
        simulator.sweep_output(swept, record),
        simulator.power_output(power, record),
    ):
        assert_fit_to_print(output)
        assert output.methods.endswith("The random seed was 3.")


def test_a_heavier_burden_is_told_apart_from_a_different_spread():
    output = output_of(light=Pattern(), heavy=Pattern(settings=PatternSettings(n_foci=60)))
    assert output.summary.startswith("No evidence that light and heavy spread differently")
    assert "not on how many there are" in output.notes[0]
    assert "thinnings" in output.methods


def test_three_larvae_a_group_are_no_evidence_of_sameness():
    assert (
        "no test can tell" in output_of(a=Pattern().with_larvae(3), b=TAIL.with_larvae(3)).summary
    )


def test_the_matrix_runs_from_row_to_column():
    output = output_of(0, a=Pattern(), b=Pattern(), c=TAIL)
    assert output.summary.startswith("2 of 3 pairs spread differently")
    texts = paper_figure(output.figures["discrimination_matrix_kld"]).axes[0].texts
    cells = {text.get_position()[::-1]: float(text.get_text().split()[0]) for text in texts}
    values = output.tables["measures"].set_index(["group_a", "group_b", "measure"])["value"]
    assert cells[0, 2] == pytest.approx(values["a", "c", "kld_ab"], rel=0.01)
    assert cells[2, 0] == pytest.approx(values["a", "c", "kld_ba"], rel=0.01)


@pytest.mark.parametrize("x", [[100.0] * 4, [20.0, 150, 300, 450]], ids=["same", "scattered"])
def test_every_figure_draws_for_a_handful_of_points(x):
    foci = pd.DataFrame({"y": 100.0, "x": x})
    cohort = Source.from_tables({"$a^": foci, "_b": foci}).cohort()
    output = compare_output(fish.analyse(cohort, CompareSettings(39)), diagnostics=True)
    assert "shuffling 4 and 4 points" in output.summary
    for drawing in output.figures.values():
        paper_figure(drawing).draw_without_rendering()
        assert len(drawing.data())


def test_places_on_the_template_are_preferred_to_places_in_the_image():
    table = pd.DataFrame({"y": [900], "x": [1500], "template_y": [100], "template_x": [250]})
    assert Source.from_tables({"a": table}).foci[["y", "x"]].to_numpy().tolist() == [[100, 250]]


def test_foci_of_larvae_that_a_study_left_out_stay_out():
    table = pd.DataFrame({"y": 100, "x": [10, 20, None], "included": [True, False, False]})
    assert Source.from_tables({"a": table}).foci["x"].tolist() == [10]
