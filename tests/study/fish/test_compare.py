import pandas as pd
import pytest

from punctum import fish
from punctum.fish import Cohort, CompareSettings, Hotspot, Pattern, PatternSettings
from punctum.fish.patterns import simulate_groups
from punctum.study.fish.compare.inputs import Source
from punctum.study.fish.compare.output import compare_output
from punctum.study.style import paper_figure

TAIL = Pattern([Hotspot(107, 350, 4)])


def output_of(**patterns):
    cohort = Cohort.from_table(*simulate_groups(patterns, seed=1))
    return compare_output(fish.analyse(cohort, CompareSettings(199)))


def test_the_sentence_says_where_each_group_is_denser():
    output = output_of(control=Pattern(), tumour=TAIL)
    assert output.summary.startswith("control and tumour spread differently (p = 0.005, shuffling")
    assert "control is denser in the yolk" in output.summary
    assert "tumour is denser in the caudal haematopoietic tissue" in output.summary
    assert list(output.tables)[:3] == ["measures", "verdict", "areas_that_differ"]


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
    output = output_of(a=Pattern(), b=Pattern(), c=TAIL)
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
    output = compare_output(fish.analyse(cohort, CompareSettings(39)))
    assert "shuffling 4 and 4 points" in output.summary
    for drawing in output.figures.values():
        paper_figure(drawing).draw_without_rendering()


def test_places_on_the_template_are_preferred_to_places_in_the_image():
    table = pd.DataFrame({"y": [900], "x": [1500], "template_y": [100], "template_x": [250]})
    assert Source.from_tables({"a": table}).foci[["y", "x"]].to_numpy().tolist() == [[100, 250]]


def test_foci_of_larvae_that_a_study_left_out_stay_out():
    table = pd.DataFrame({"y": 100, "x": [10, 20, None], "included": [True, False, False]})
    assert Source.from_tables({"a": table}).foci["x"].tolist() == [10]
