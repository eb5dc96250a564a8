from dataclasses import replace

import numpy as np
import pytest
from printing import assert_fit_to_print

from punctum import vegf
from punctum.study.receptors.measured import Component, ExtremeMeans, Measurement
from punctum.study.style import paper_figure
from punctum.study.vegf.cells import cells_job
from punctum.study.vegf.comparisons import (
    bootstraps_job,
    components_job,
    representatives_job,
    updates_job,
)
from punctum.study.vegf.courses import overlay
from punctum.study.vegf.data import paired_again, with_levels, with_measured
from punctum.study.vegf.names import marked_edited
from punctum.study.vegf.sweeps import break_even_job, insertion_job, sensitivity_job, sweep_job
from punctum.vegf.presets import ENDOTHELIUM
from punctum.vegf.settings import DISCLAIMER, SweepSettings
from punctum.vegf.simulation import simulate_many

CONTROL, HEALTHY = vegf.preset("control"), vegf.preset("healthy")


def balb(receptor):
    values = {name: pair[receptor == "vegfr2"] for name, pair in ENDOTHELIUM["BALB/c"].items()}
    cells = np.random.default_rng(0).lognormal(np.log(values["geometric mean"]), 0.84, 400)
    return Measurement("BALB", "normal_ec", receptor, cells, values)


def checked(output):
    """Check the first figure and the main tables, and return the first table."""
    assert output.notes.count(DISCLAIMER) == 1 and "nan" not in output.summary
    assert "free VEGF" in output.summary
    assert "not read" not in output.methods and " ".join(output.notes).count("not read") == 1
    for name, glossary in output.main_tables.items():
        for column in output.tables[name].filter(regex="_pM$"):
            assert glossary.explain(column)[1] == "pM"
    assert all(output.methods.count(words) == 1 for words in ("2011, 5:193", "7 of the 54"))
    assert_fit_to_print(replace(output, figures=dict(list(output.figures.items())[:1])))
    return next(iter(output.tables.values()))


def test_overlay_keeps_scenarios_apart():
    output = overlay(simulate_many([HEALTHY, CONTROL, CONTROL.changed(n_doses=3)]))
    assert list(checked(output)["scenario"]) == ["Healthy", "Control", "Control (2)"]
    assert "1 dose" in output.notes[0] and "falls from 95.3" in output.summary
    assert_fit_to_print(output)
    plot = output.figures["free_VEGF"]
    drawn = [line.get_xydata() for axes in paper_figure(plot).axes for line in axes.lines[:3]]
    np.testing.assert_array_equal(np.vstack(drawn), plot.data()[["Day", "Free VEGF (pM)"]])
    assert "In 'Healthy', there was no tumour" in output.methods
    assert "In 'Control (2)', anti-VEGF" in output.methods and "2 times" in output.methods


def test_the_methods_name_changed_parameters_and_classes_only_where_there_are_any():
    cells = vegf.Receptors(balb("vegfr1").cells, 700)
    changed = vegf.with_value(CONTROL, "body_kg", 60).changed(normal_ec=cells)
    plain, edited = (overlay([vegf.simulate(each)]).methods for each in (CONTROL, changed))
    for words in ("were changed", "to 60 kg", "400 cells", "classes"):
        assert words in edited and words not in plain


def test_updates_repeat_figure_5():
    table = checked(updates_job(CONTROL.changed(normal_ec=vegf.Receptors(2110, 1540))))
    assert list(table["blood_before_change_percent"].round()) == [0, -64, -17, -68]
    assert "paper's" in updates_job(HEALTHY).summary


def test_single_values_of_received_data_repeat_figures_6_and_7():
    output = representatives_job(CONTROL, [balb("vegfr1"), balb("vegfr2")])
    folds = checked(output).set_index("scenario")["blood_fold_over_control"]
    assert list(folds[["Arithmetic mean", "Mode"]]) == pytest.approx([3.845, 1.583], rel=1e-3)
    plot = output.figures["fold_against_control"]
    dots = paper_figure(plot).axes[1].collections[1].get_offsets()[:, 0]
    assert list(dots) == list(plot.data().query("panel == 'Blood'").iloc[:, -1]) == list(folds[1:])
    healthy = output.tables["healthy_body"].set_index("scenario")
    assert healthy.at["Mode", "normal_before_over_control"] == pytest.approx(0.7041, rel=1e-3)
    assert "your cells" in output.summary
    assert "BALB/c" in representatives_job(vegf.preset("BALB/c mode")).summary


def test_components_of_received_data():
    components = (Component(0.75, 1000), Component(0.25, 69_500))
    measured = replace(balb("vegfr1"), cell_type="tumour_ec", components=components)
    table = checked(components_job(CONTROL.changed(tumour_cm3=0.62), [measured]))
    before = table.set_index("scenario")["tumour_before_pM"]
    mixture = vegf.Scenario(0.62, tumour_ec=vegf.Receptors(18_125, 700))
    assert before["D2"] == pytest.approx(21.0977, rel=1e-5)
    assert before["Mixture"] == pytest.approx(vegf.simulate(mixture).free_vegf("tumour")[0])


def test_components_of_the_paper_and_of_a_scenarios_own_cells():
    table = checked(components_job(vegf.preset("6-week D1")))
    assert table["tumour_before_pM"].iloc[1] == pytest.approx(92.95225, rel=1e-5)
    own = components_job(HEALTHY.changed(normal_ec=vegf.Receptors(balb("vegfr1").cells, 700)))
    assert len(checked(own)) == 5 and "fitted here" in own.notes[0]


def test_bootstraps():
    extremes = (ExtremeMeans("subsample", 1000, 1100, 2110),)
    measured = replace(balb("vegfr1"), extremes=extremes, representatives={"geometric mean": 1100})
    table = checked(bootstraps_job(CONTROL, [measured]))
    assert list(table["largest_change_percent"]) == pytest.approx([0, 0, -63.59], abs=0.01)
    with pytest.raises(ValueError, match="Receptors panel"):
        bootstraps_job(CONTROL, [balb("vegfr1")])


def test_cell_by_cell_uses_received_cells_whatever_value_was_sent():
    output = cells_job(HEALTHY, [balb("vegfr1"), balb("vegfr2")], seed=3)
    errors = checked(output).set_index("scenario")["largest_change_percent"]
    assert abs(errors["Arithmetic mean"]) < 10 < 40 < errors["Geometric mean"]
    assert any("paired at random, seed 3" in note for note in output.notes)
    assert len(output.tables["single_cells"]) == 2 * 400
    plot = output.figures["occupancy_of_single_cells"]
    assert_fit_to_print(replace(output, figures={"cells": plot}))
    assert plot.data()["Cells"].sum() == 0.99 * 2 * 400


def test_cell_by_cell_takes_its_single_values_from_the_cells_that_it_simulates():
    scenario = HEALTHY.changed(normal_ec=vegf.Receptors(np.full(9, 500.0), 700))
    table = checked(cells_job(scenario, [balb("vegfr1")]))
    assert table["largest_change_percent"].abs().max() < 0.01


def test_cell_by_cell_does_not_swap_a_scenarios_classes_for_simulated_cells():
    classes = vegf.Receptors([500, 6000], [3000, 500], weights=[3, 1])
    with pytest.raises(ValueError, match="weighted classes"):
        cells_job(CONTROL.changed(normal_ec=classes))
    with pytest.raises(ValueError, match="weighted classes"):
        with_levels(CONTROL.changed(normal_ec=classes), {("normal_ec", "vegfr1"): np.ones(2)})


def test_sweeps():
    table = checked(sweep_job(CONTROL, "dose_mg_kg", SweepSettings(0, 10, 3)))
    assert list(table["tumour_fold"].iloc[[0, -1]]) == pytest.approx([1, 0.43947], rel=1e-4)
    assert checked(sensitivity_job(HEALTHY))["blood_fold"].notna().all()
    with pytest.raises(ValueError, match="above its lowest"):
        sweep_job(CONTROL, "dose_mg_kg", SweepSettings(5, 1))


def test_slower_insertion_restores_the_response():
    scenario = vegf.Scenario(0.62, tumour_ec=vegf.Receptors(69_500, 700))
    output = insertion_job(scenario)
    folds = checked(output).set_index("insertion_per_cell_per_s")["tumour_fold"]
    assert (folds[:8.2] < 1).all() and (folds[8.3:] > 1).all() and "19.5" in output.summary
    assert (
        "never"
        in break_even_job(scenario.changed(tumour_ec=CONTROL.tumour_ec), "normal_ec.vegfr1").summary
    )


@pytest.mark.parametrize(
    ("preset", "label"), [("3-week D2", "Control"), ("C57BL/6 median", "C57BL/6 median")]
)
def test_only_the_controls_levels_are_called_the_control(preset, label):
    table = components_job(vegf.preset(preset)).tables["components"]
    assert table["scenario"][0] == label


def test_the_methods_keep_what_was_done_to_sent_cells_through_later_edits():
    first = replace(balb("vegfr1"), sample="a; b", hand_cutoff=12_700, n_zeroed=44)
    second = replace(balb("vegfr2"), sample="other", cells=np.arange(1.0, 50))
    sent = with_measured(HEALTHY, first)
    paired = paired_again(with_measured(with_measured(sent, second), second), 7)
    typed = with_levels(paired, {("normal_ec", "vegfr2"): 900})
    for scenario in (sent, paired, typed):
        assert scenario.normal_ec.origin.count(first.source) == 1
    assert paired.normal_ec.origin.count("other") == 1 and "seed 7" in paired.normal_ec.origin
    assert typed.normal_ec.origin == sent.normal_ec.origin
    assert not with_levels(typed, {("normal_ec", "vegfr1"): 900}).normal_ec.origin
    for output in (overlay([vegf.simulate(typed)]), cells_job(HEALTHY, [first])):
        assert "by hand at 12,700, with the lowest 44 cells set to zero" in output.methods
    for job in (representatives_job, components_job):
        assert "by hand at 12,700" in job(HEALTHY, [first]).methods


def test_curves_are_named_by_what_differs():
    lower = marked_edited(CONTROL.changed(dose_mg_kg=5))
    output = overlay(simulate_many([CONTROL, lower]))
    assert "In 'Control, 5 mg/kg', anti-VEGF" in output.methods
    plot = output.figures["free_VEGF"]
    names = [text.get_text() for text in paper_figure(plot).legends[0].texts]
    assert names == ["Control, 10 mg/kg", "Control, 5 mg/kg"]
    assert "at 5 mg/kg in 'Control, 5 mg/kg'" in plot.caption
    richer = marked_edited(vegf.with_value(CONTROL, "tumour_ec.vegfr1", 5000))
    plot = overlay(simulate_many([CONTROL, richer])).figures["free_VEGF"]
    assert paper_figure(plot).legends[0].texts[1].get_text() == (
        "Control, 5,000 VEGFR1 on tumour endothelium"
    )


def test_one_component_is_no_range():
    measured = replace(balb("vegfr1"), components=(Component(1, 3000),))
    output = components_job(HEALTHY, [measured])
    assert "runs from" not in output.summary and "only one component" in output.summary
    assert list(checked(output)["scenario"])[1:] == ["D1"] and "Mixture" not in output.methods


def test_ticks_near_one_are_written_in_full():
    figure = paper_figure(lambda figure: figure.subplots().plot([1, 1.0004], [1, 1.0004]))
    for axis in (figure.axes[0].xaxis, figure.axes[0].yaxis):
        assert not axis.get_offset_text().get_text()
        assert 1.0002 in [float(label.get_text()) for label in axis.get_ticklabels()]


def test_a_misspelt_compartment_and_no_simulations_are_refused():
    with pytest.raises(ValueError, match=r"'tumor' is not a compartment.*tumour"):
        vegf.simulate(CONTROL).free_vegf("tumor")
    with pytest.raises(ValueError, match="at least one"):
        vegf.endpoints([])
