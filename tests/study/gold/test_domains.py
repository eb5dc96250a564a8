import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from planted_domains import plant
from printing import assert_fit_to_print

from punctum.gold.domains import DomainSettings, fit_domains
from punctum.gold.settings import GoldSettings
from punctum.gold.signalling import SignallingSettings, signalling_dimers
from punctum.spatial.corrections import from_marked
from punctum.store.points import PointTable
from punctum.study.gold.analysis import analyse
from punctum.study.gold.domains.fits import fit_together, pool_of
from punctum.study.gold.domains.images import domain_statistics
from punctum.study.gold.domains.plots.gains import gains_plot
from punctum.study.gold.domains.plots.scales import use_log_scale
from punctum.study.gold.domains.sample import simulated_study
from punctum.study.gold.domains.signalling import with_signalling
from punctum.study.gold.micrograph import Micrograph
from punctum.study.output import Output
from punctum.study.style import COLOURS, paper_figure
from punctum.study.writing import write_output

QUICK = DomainSettings(n_resamples=39, sampler_steps=1000)


@pytest.fixture(scope="module")
def study():
    return simulated_study(images_per_group=1)


def changed(result, **fields):
    return replace(result, specimen=replace(result.specimen, **fields))


def image_of(points, name, group="", length="10px"):
    specimen = Micrograph(
        name, (2650, 2650), PointTable(from_marked(np.reshape(points, (-1, 2)))), 0.69, group
    )
    return analyse(specimen, GoldSettings(length=length)).parts[0]


def fitted(results, settings):
    return fit_together(pool_of(results, settings), settings)


def value(output, parameter):
    table = output.tables["domain_parameters"].set_index(["n_types", "parameter"])
    return table.at[(2, parameter), "value"]


def test_a_study_gives_every_figure_and_a_reason_for_each_gap(study):
    few, empty = image_of([[5, 5], [9, 9]], "few"), image_of([], "empty")
    output, rows = domain_statistics([*study, few, empty], replace(QUICK, n_groups=3))
    assert rows["image"].tolist() == [*(result.name for result in study), "few", "empty"]
    expected = [fit_domains(result.clusters.sizes).distance for result in study]
    assert rows["domain_delta_two_types"].tolist() == pytest.approx(
        [*expected, np.nan, np.nan], nan_ok=True, abs=1e-6
    )
    assert "at least 10 particles, and has 2" in rows.at[6, "domain_note"]
    captions = " ".join(plot.caption for plot in output.figures.values())
    assert all(f"After Figure {number} of" in captions for number in range(3, 8))
    assert {"typical_of_groups_1_and_2", "typical_of_group_3"} <= set(output.figures)
    assert_fit_to_print(output)
    lengths = [result.clusters.length * result.pixel_size_nm for result in study]
    span = f"its own L ({min(lengths):.3g} to {max(lengths):.3g} nm)"
    for name in ("enrichment_of_each_image", "counts_in_each_group", "domains_of_similar_images"):
        assert span in output.figures[name].caption
    assert span in " ".join(output.notes)
    assert output.tables["k_means_members"]["length_nm"].tolist() == pytest.approx(lengths)
    assert output.tables["table_1"]["n_images"].sum() == 6
    assert output.tables["experimental_group_tests"]["n_images"].tolist() == [3, 3]
    assert output.methods.count("parametric bootstrap") == 1
    assert "fitted to 2 micrographs with fewer than 10 particles" in output.methods
    assert "2 more images could not be fitted" in output.figures["domains_in_each_image"].caption
    assert "unstable" not in " ".join([output.summary, *output.notes])


def test_one_image_is_written_with_its_area_in_square_micrometres(study, tmp_path):
    output, rows = domain_statistics(study[:1], QUICK)
    write_output(output, tmp_path)
    table = pd.read_csv(tmp_path / "domain_parameters.csv")
    assert table["stated_area_um2"].tolist() == pytest.approx([3.35] * 16, abs=0.005)
    counts = pd.read_csv(tmp_path / "details/domain_counts.csv")
    plot = output.figures["observed_and_fitted_counts"]
    (axes,) = paper_figure(plot).axes
    assert [bar.get_height() for bar in axes.patches] == counts["observed"].tolist()
    for line, model in zip(axes.lines, ["random", "one_type", "two_types"], strict=True):
        assert line.get_ydata() == pytest.approx(counts[model].to_numpy())
        assert plot.data()[model].tolist() == pytest.approx(counts[model].tolist())
    assert "Encounter gain: " in plot.caption and "together" not in output.methods
    assert counts["observed"].sum() == len(study[0].particles)
    assert rows.at[0, "domain_verdict"] in output.summary


def test_images_without_clusters_are_drawn_and_said_to_have_no_domains():
    grid = 100 + 200 * np.indices((4, 4)).reshape(2, -1).T
    results = [image_of(grid + shift, f"$a_{shift}$", "ab"[shift % 2]) for shift in range(4)]
    output, rows = domain_statistics(results, replace(QUICK, n_groups=2))
    assert rows["domain_types_needed"].tolist() == [0] * 4
    assert rows["domain_one_type_n_d"].isna().all()
    assert_fit_to_print(output)
    assert "Clusters were formed at L = 6.9 nm." in output.figures["counts_in_each_group"].caption
    assert "placed at random" in output.methods and "bootstrap" not in output.methods


def test_k_groups_need_enough_images(study):
    output = domain_statistics(study[:1], replace(QUICK, n_groups=2))[0]
    assert "Too few images to sort into 2 groups" in output.notes[0]


def test_signalling_is_predicted_for_each_group_as_far_as_its_fit_allows():
    rng, frame = np.random.default_rng(0), 2650 / 1830
    patterns = {
        "closed": plant((0.6,), (40,), (20,), 300, rng) * frame,
        "bound": plant((1.0,), (20,), (20,), 200, rng, apart=True) * frame,
        "random": rng.uniform(0, 2650, (200, 2)),
    }
    patterns = {"bare": [[5, 5]]} | patterns
    results = [image_of(yx, name, name, length=None) for name, yx in patterns.items()]
    fits, rows = domain_statistics(results, QUICK)
    assert rows["domain_types_needed"].tolist()[1:] == [1, 1, 0]
    assert "table_1" not in fits.tables
    assert (
        "Tested alone, 1 of the 3" in fits.figures["all_images_observed_and_fitted_counts"].caption
    )
    assert not np.isinf(rows.select_dtypes("number")).any(axis=None)
    settings = SignallingSettings(receptors=700, closing_rate=0.5)
    output = with_signalling(fits, settings)
    bare, closed, bound, random = output.tables["signalling"].itertuples()
    gains = [1, closed.encounter_gain, closed.encounter_gain_low, closed.encounter_gain_high]
    found = [closed.without_domains, closed.with_domains, closed.low, closed.high]
    assert found == pytest.approx(signalling_dimers(0.1, gains, settings))
    assert np.isnan([bound.with_domains, bound.high]).all() and bound.low > bound.without_domains
    assert random.with_domains == random.without_domains
    caption = output.figures["signalling"].caption
    assert "Model prediction for 700 receptors" in caption
    assert "only a bound" in caption and "random has none" in caption
    assert "bare could not be fitted" in caption and np.isnan(bare.with_domains)
    assert "except for closing_rate = 0.5" in output.methods
    (legend,) = paper_figure(output.figures["signalling"]).legends
    labels = [text.get_text() for text in legend.get_texts()]
    assert labels == ["closed", "bound, at least", "random", "Without domains"]
    assert [line.get_color() for line in legend.get_lines()[:3]] == list(COLOURS[1:4])

    each = output.figures["domains_in_each_image"]
    lines = [line for line in paper_figure(each).axes[0].lines[1:] if len(line.get_xdata())]
    assert [line.get_color() for line in lines] == list(COLOURS[1:4])
    assert [line.get_marker() for line in lines] == ["o", ">", "o"]
    values, lows = (
        each.data()["encounter_gain"].tolist(),
        each.data()["encounter_gain_low"].tolist(),
    )
    assert [line.get_xdata()[0] for line in lines] == [values[0], lows[1], 1]
    assert values[0] == rows.at[1, "domain_encounter_gain"]


def test_an_image_is_measured_again_only_if_its_particles_or_clusters_differ(study):
    kept, points = {}, study[0].particles[["y", "x"]].to_numpy()[:60]
    versions = [(points, "30px"), (points, "30px"), (points, "40px"), (points[1:], "40px")]
    results = [image_of(yx, "a", length=length) for yx, length in versions]
    first, same, *_ = pool_of(results, QUICK, kept=kept).images
    assert first is same and len(kept) == 3


def test_nothing_to_fit_is_a_reason_and_not_a_failure():
    output, rows = domain_statistics([image_of([[5, 5]], "bare")], QUICK)
    assert output.notes == ("bare: A domain fit needs at least 10 particles, and has 1.",)
    assert np.isnan(rows.at[0, "domain_types_needed"])


def test_magnification_does_not_change_a_group_fit(study):
    def magnified(result, factor):
        points = from_marked(result.particles[["y", "x"]] * factor)
        shape, size = (2650 * factor,) * 2, result.pixel_size_nm / factor
        return analyse(Micrograph("zoomed", shape, PointTable(points), size), GoldSettings()).parts[
            0
        ]

    plain = fitted([study[5], study[0]], QUICK)
    mixed = fitted([study[5], magnified(study[0], 2)], QUICK)
    for parameter in ("n_d_l", "attractiveness_l", "alpha"):
        assert value(mixed, parameter) == pytest.approx(value(plain, parameter), rel=1e-3)


def test_the_stated_area_scales_the_number_of_domains(study):
    own = fitted(study[5:], QUICK)
    stated = fitted(study[5:], replace(QUICK, reference_area_um2=1.0))
    assert value(own, "n_d_l") / value(stated, "n_d_l") == pytest.approx(3.35, rel=0.005)


def test_an_uncalibrated_image_is_not_pooled_with_calibrated_ones(study):
    output = fitted([study[0], changed(study[1], pixel_size_nm=None)], QUICK)
    assert output.tables["domain_counts"]["observed"].sum() == len(study[0].particles)
    assert "simulated 2-1: Its pixel size is unknown" in output.all_problems[0]


def test_an_unstable_length_is_named_counted_and_cured_by_giving_one(study):
    points = np.random.default_rng(0).uniform(0, 1000, (20, 2))
    output, rows = domain_statistics([image_of(points, "sparse", length=None), study[0]], QUICK)
    assert rows["domain_provisional"].tolist() == ["L is unstable", ""]
    assert "the verdict is provisional in 1" in output.summary
    assert (
        "L is unstable in 1 of the 2" in output.tables["all_images_domain_tests"].at[0, "verdict"]
    )
    (note,) = output.notes
    assert "sparse (" in note and "Give all images one Cluster length L" in note
    given = fitted([image_of(points, "sparse", length="100px")], QUICK)
    assert not given.notes and "unstable" not in given.summary + given.methods


def test_a_gain_that_is_not_determined_is_drawn_as_a_bound_and_no_other_mark_is_described():
    gains = dict.fromkeys(["encounter_gain", "encounter_gain_low", "encounter_gain_high"], np.nan)
    row = {"image": "a", "group": "treated", "types_needed": 1, "provisional": "L is unstable"}
    plot = gains_plot(pd.DataFrame([row | gains]), ["treated"])
    figure = paper_figure(plot)
    (mark,) = [line for line in figure.axes[0].lines[1:] if len(line.get_xdata())]
    assert (mark.get_marker(), mark.get_fillstyle(), *mark.get_xdata()) == (">", "none", 1)
    assert [text.get_text() for text in figure.axes[0].texts] == ["?"]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["Not determined"]
    assert "open triangle" in plot.caption and "circle" not in plot.caption


@pytest.mark.parametrize(
    ("gains", "status", "described"),
    [
        ((np.nan, np.nan, np.nan), "not determined", {"dotted"}),
        ((np.nan, 2, np.nan), "lower bound only", {"dotted", "dashed"}),
        ((3, 2, 4), "determined", {"dotted", "solid", "band"}),
    ],
)
def test_the_caption_of_signalling_describes_only_what_is_drawn(gains, status, described):
    columns = [f"encounter_gain{end}" for end in ("", "_low", "_high", "_status")]
    table = pd.DataFrame([("a", *gains, status)], columns=["images", *columns])
    output = with_signalling(Output("", "", {"encounter_gain": table}), SignallingSettings())
    caption = output.figures["signalling"].caption
    assert {word for word in ("dotted", "dashed", "solid", "band") if word in caption} == described


@pytest.mark.parametrize("ends", [(0.56, 1.55), (1000, 1900), (0.001, 0.05), (1e-4, 1e3), (2, 2)])
@pytest.mark.parametrize("inches", [1.3, 3])
def test_the_labels_of_a_log_axis_keep_apart(ends, inches):
    figure = Figure((inches, 1))
    axes = figure.add_subplot()
    axes.plot(ends, [0, 1])
    use_log_scale(axes, "x")
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert len(boxes) >= (2 if inches == 3 else 1)
    assert all(left.x1 + 3 < right.x0 for left, right in itertools.pairwise(boxes))
