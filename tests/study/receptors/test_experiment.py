from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from flow_files import BEAD_LEVELS, bead_signal, write_fcs
from printing import assert_fit_to_print
from scipy import stats

from punctum.receptors import Axis, Gate, Polygon, Range, simulate_cells
from punctum.receptors.settings import SignalSettings
from punctum.receptors.spillover import Spillover
from punctum.store.record import Record
from punctum.store.study import Study
from punctum.study.receptors import gate_edits
from punctum.study.receptors.analysis import analyse
from punctum.study.receptors.doses import doses_of
from punctum.study.receptors.experiment import run_experiment, with_bootstraps
from punctum.study.receptors.handover import measurement_of
from punctum.study.receptors.homes import open_flow_study
from punctum.study.receptors.opening import with_protocol, with_sheet
from punctum.study.receptors.output import receptor_output
from punctum.study.receptors.plots.axes import set_axis
from punctum.study.receptors.protocol import Method, Protocol
from punctum.study.receptors.record import KIND, Cutoff, TubeRecord
from punctum.study.receptors.sheet import is_sheet, tubes_from
from punctum.study.style import paper_figure

GATES = (Gate("tumour", (Range("CD34", high=1500),)), Gate("vessel", (Range("CD34", low=2000),)))
LEVELS = str(BEAD_LEVELS)[1:-1]


def lognormal(n=3000, seed=0):
    return np.random.default_rng(seed).lognormal(7, 0.6, n)


class Lab:
    def __init__(self, folder):
        self.folder = folder

    def fcs(self, name, values, **keywords):
        columns = values if isinstance(values, dict) else {"PE": values}
        return write_fcs(self.folder / name, columns, **keywords).name

    def csv(self, name, values):
        pd.DataFrame({"PE": values}).to_csv(self.folder / name, index=False)
        return name

    def record(self, *rows, gates=(), earlier=None, **settings):
        pd.DataFrame([{"channel": "PE"} | row for row in rows]).to_csv(self.sheet, index=False)
        record = with_sheet(earlier or Record(KIND, {}), self.sheet)
        protocol = Protocol("", gates, Method.from_dict(settings))
        return record if earlier else with_protocol(record, protocol)

    def output(self, *rows, **options):
        return self.output_of(self.record(*rows, **options))

    def output_of(self, record):
        return receptor_output(run_experiment(record), self.folder).whole()

    def analysis(self, row, **settings):
        return analyse(run_experiment(self.record(row, **settings)).plan[0].population)

    @property
    def sheet(self):
        return self.folder / "samples.csv"


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def test_planted_receptors_come_back_through_spillover_background_and_beads(lab):
    rng = np.random.default_rng(0)
    large = np.arange(8000) < 4000
    receptors = rng.lognormal(np.log(np.where(large, 8000, 2000)), 0.4)

    def columns(bound):
        fitc = rng.lognormal(8, 0.3, 8000)
        glow = np.where(large, 900, 300) * rng.lognormal(-0.02, 0.2, 8000)
        return {"FSC": np.where(large, 9e4, 4e4), "FITC": fitc, "PE": bound + glow + 0.2 * fitc}

    row = {
        "file": lab.fcs("a.fcs", columns(receptors), SPILLOVER="2,FITC,PE,1,0.2,0,1", P3S="KDR"),
        "channel": "",
        "receptor": "KDR",
        "control": lab.fcs("c.fcs", columns(0)),
        "beads": lab.fcs("beads.fcs", bead_signal(gain=0.5)),
        "bead_levels": LEVELS,
    }
    gates = Gate("large", (Range("FSC", low=6e4),)), Gate("small", (Range("FSC", high=6e4),))
    output = lab.output(row, gates=gates, dyes_per_antibody=2)
    summary = output.tables["summary"]
    assert summary["geometric_mean"].tolist() == pytest.approx([8000, 2000], rel=0.02)
    assert summary["background"].tolist() == pytest.approx([900, 300], rel=0.02)
    assert set(summary["unit"]) == {"receptors per cell"}
    (axes,) = paper_figure(output.figures["low_bin_search_1_a_fcs_large"]).axes
    assert axes.patches[0].get_label() == "control"
    marks = output.figures["low_bin_search_1_a_fcs_large"].data().groupby("mark")["cells"]
    for name, patch in zip(("control", "kept"), axes.patches, strict=False):
        assert list(marks.get_group(name)) == list(patch.get_data().values)
    assert marks.sum()[["kept", "removed"]].tolist() == summary.loc[0, ["kept", "removed"]].tolist()
    for words in ("2 gates drawn by hand: large (FSC from 60,000)", "c.fcs, in the same gate"):
        assert words in output.methods
    assert "beads.fcs, PE, 4 levels" in output.methods and "were compensated" in output.methods
    others = {name: plot for name, plot in output.figures.items() if "a_fcs_" not in name}
    assert_fit_to_print(replace(output, figures=others))


def test_the_methods_name_hand_work_only_where_there_was_some(lab):
    rows = [{"file": lab.fcs(f"{n}.fcs", lognormal(seed=n))} for n in range(3)]
    plain = lab.output(*rows)
    for words in ("hand", "gate", "control", "beads", "ompensat", "Left out", "repeated"):
        assert words not in plain.methods
    assert "left_out" not in plain.tables and "correction" not in plain.methods
    assert "published a correction" in " ".join(plain.notes)

    beads = {"beads": lab.fcs("b.fcs", bead_signal()), "bead_levels": LEVELS, "unused_levels": 474}
    rows = [rows[0] | beads, *rows[1:], {"file": lab.fcs("few.fcs", lognormal(20))}]
    record = lab.record(*rows, gates=(Gate("cells", (Range("PE", low=100),)),))
    first, second, third, few = record.specimens
    first = replace(first, adjustments={"cells": Range("PE", low=200)})
    second = second.with_cutoff("cells", Cutoff(3000, second.scale_key), for_pool=False)
    third = replace(third, state="excluded")
    output = lab.output_of(record.with_specimens([first, second, third, few]))
    for words in (
        "measured in 2 tubes",
        "Excluded by hand: 1 tube (2.fcs)",
        "1 population (few.fcs, cells)",
        "adjusted by hand in 1 tube (0.fcs)",
        "set by hand in 1 population (1.fcs, cells)",
        "3 levels, with 474 left out by hand",
    ):
        assert words in output.methods
    assert output.tables["left_out"]["sample"].tolist() == ["few.fcs, cells", "2.fcs"]


def test_every_cell_is_listed_with_what_became_of_it(lab):
    values = np.append([np.nan, -4, 262143], lognormal())
    output = lab.output({"file": lab.fcs("a.fcs", values)})
    listed, row = output.tables["cells"], output.tables["summary"].iloc[0]
    assert listed["status"][:4].tolist() == [
        "blank or not a number",
        "kept, at or below zero",
        "removed, far beyond all others",
        "kept",
    ]
    assert row[["blank_or_text", "at_or_below_zero", "saturated"]].tolist() == [1, 1, 1]
    assert row["arithmetic_mean"] == pytest.approx(listed.query("kept")["value"].mean())
    assert row["untrimmed_arithmetic_mean"] == pytest.approx(np.nanmean(values))
    for words in ("blank or text: 1", "below zero: 1", "Saturated", "not receptors per cell"):
        assert words in " ".join(output.notes)


def test_replicates_pool_with_intervals_across_files(lab):
    files = [lognormal(seed=seed) * factor for seed, factor in enumerate([0.8, 1, 1.25, 3])]
    rows = [
        {"file": lab.fcs(f"{n}.fcs", values), "pool": "wild type" if n < 3 else ""}
        for n, values in enumerate(files)
    ]
    tables = lab.output(*rows).tables
    pooled, first = tables["summary"].iloc[0], tables["summary"].iloc[1]
    assert (pooled["sample"], pooled["files"], pooled["cells"]) == ("wild type", 3, 9000)
    assert pooled["geometric_mean"] == pytest.approx(stats.gmean(np.concatenate(files[:3])), 0.02)
    assert pooled["median_high"] / pooled["median_low"] > 2
    assert first["median_high"] / first["median_low"] < 1.1
    assert tables["cells"].query("sample == 'wild type'")["file"].nunique() == 3


def test_tubes_that_fail_are_named_beside_the_others(lab):
    (lab.folder / "broken.fcs").write_bytes(b"FCS3.1 and no more")
    beads = {"beads": lab.fcs("beads.fcs", bead_signal(), P1V=500), "bead_levels": LEVELS}
    causes = {
        lab.fcs("good.fcs", lognormal(), P1V=500): "",
        lab.fcs("turned.fcs", lognormal(), P1V=550): "voltage 550 against 500",
        lab.csv("sparse.csv", lognormal(50)): "Too few",
        lab.csv("flat.csv", np.ones(500)): "constant",
        "broken.fcs": "cut short",
        "gone.fcs": "does not exist",
    }
    output = lab.output(*({"file": name} | beads for name in causes))
    summary = output.tables["summary"]
    assert summary["arithmetic_mean"].notna().tolist() == [True] + [False] * 5
    for problem, (name, cause) in zip(output.problems, list(causes.items())[1:], strict=True):
        assert name in problem and cause in problem
    with pytest.raises(ValueError, match=r"sparse\.csv: Too few"):
        lab.output({"file": "sparse.csv"})


def test_a_control_with_a_row_of_its_own_takes_that_rows_beads(lab):
    def day(name, gain, voltage, bound):
        light = bound + np.random.default_rng(voltage).normal(1000, 100, 3000)
        return {
            "file": lab.fcs(f"{name}.fcs", gain * light, P1V=voltage),
            "beads": lab.fcs(f"{name} beads.fcs", bead_signal(gain=gain), P1V=voltage),
            "bead_levels": LEVELS,
        }

    stained = day("stained", 0.5, 500, lognormal()) | {"Control file": "blank.fcs", "lot": "7"}
    output = lab.output(stained, day("blank", 2, 600, 0) | {"channel": ""})
    assert output.tables["summary"]["median"].tolist() == pytest.approx([1097, 1000], rel=0.04)
    assert "Copied from the sheet to the summary, and not used: lot." in output.notes


def test_conditions_are_compared_by_replicate_and_doses_make_a_curve(lab):
    rows, means = [], {}
    for dose, level in (("0", 1), ("100 nM", 2), ("1 µM", 4)):
        for mouse, factor in enumerate((0.9, 1, 1.15)):
            for repeat in range(2):
                values = level * factor * lognormal(500, len(rows))
                name = lab.fcs(f"{dose} {mouse} {repeat}.fcs".replace("µ", "u"), values)
                rows.append({"file": name, "Condition": dose, "replicate": f"m{mouse}"})
    output = lab.output(*rows)
    summary, pairs = output.tables["summary"], output.tables["group_comparison"]
    means = summary.groupby(["condition", "replicate"])["arithmetic_mean"].mean()
    assert set(pairs["n_a"]) == set(pairs["n_b"]) == {3}
    welch = stats.ttest_ind(means["0"], means["100 nM"], equal_var=False)
    assert pairs["p_value"][0] == pytest.approx(welch.pvalue)
    curve = output.tables["dose_curve"]
    assert curve["dose"].tolist() == [0, 100, 1000]
    interval = stats.ttest_1samp(means["1 µM"], 0).confidence_interval()
    assert curve.loc[2, ["low", "high"]].tolist() == pytest.approx(interval)
    assert list(output.figures) == ["dose_curve", "groups_compared", "stacked_histograms"]
    assert_fit_to_print(output)
    assert output.summary.startswith(f"Mean PE (fluorescence units) is {means['0'].mean():,.0f} (")
    plot = output.figures["dose_curve"]
    faint, dots = (line.get_xydata() for line in paper_figure(plot).axes[0].lines[:2])
    drawn = plot.data()[["Dose (nM)", "Mean PE (fluorescence units)"]]
    np.testing.assert_array_equal(np.vstack([dots, faint]), drawn)
    (groups,) = paper_figure(output.figures["groups_compared"]).axes
    (stacked,) = paper_figure(output.figures["stacked_histograms"]).axes
    shades = [[line.get_color() for line in axes.lines] for axes in (groups, stacked)]
    assert shades[0][1:6:2] == shades[1][::6]


@pytest.mark.parametrize(
    ("conditions", "doses"),
    [
        (["0 uM", "2,5 uM", "1e3 nM", "none"], [0, 2.5, 1]),
        (["1", "10", "100"], [1, 10, 100]),
        (["5 ng/ml VEGF", "1 µg/ml VEGF", "0"], [5, 1000, 0]),
        (["1 nM", "2 nM", "3 h"], []),
        (["1 nM A", "2 nM A", "3 nM B"], []),
        (["1 nM", "2 nM"], []),
    ],
)
def test_doses_are_amounts_of_one_thing(conditions, doses):
    assert list(doses_of(conditions)[0].values()) == doses


def test_compensation_is_claimed_only_for_the_tubes_that_had_it(lab):
    columns = {"FITC": lognormal(seed=1) / 10, "PE": lognormal()}
    none = {"file": lab.fcs("none.fcs", columns)}
    same = {"file": lab.fcs("identity.fcs", columns, SPILLOVER="2,FITC,PE,1,0,0,1")}
    real = {"file": lab.fcs("real.fcs", columns, SPILLOVER="2,FITC,PE,1,0.2,0,1")}
    assert "ompensat" not in lab.output(none, same).methods
    assert "to real.fcs, and not to none.fcs, identity.fcs" in lab.output(none, same, real).methods


def test_a_tube_has_a_row_for_each_receptor_and_a_plate_for_each_well(lab):
    columns = {"PE": lognormal(), "APC": 3 * lognormal()}
    wells = [write_fcs(lab.folder / "w", columns, NEXTDATA=n).read_bytes() for n in (28096, 0)]
    (lab.folder / "plate.fcs").write_bytes(b"".join(wells))
    rows = [{"file": "plate.fcs", "channel": name, "receptor": name} for name in columns]
    summary = lab.output(*rows, rows[0]).tables["summary"]
    assert summary["file"].tolist() == ["plate.fcs [1]", "plate.fcs [2]"] * 2
    assert summary["median"][2] == pytest.approx(3 * summary["median"][0])


def test_hand_work_and_typed_cells_outlast_saving_and_a_changed_sheet(lab):
    rows = [{"file": lab.fcs(f"{n}.fcs", lognormal(seed=n)), "condition": "a"} for n in range(3)]
    polygon = Polygon(Axis("PE", "asinh", 20), Axis("PE", "log"), ((-5, 1), (9e4, 1), (9e4, 9e5)))
    record = lab.record(*rows[:2], gates=(Gate("cells", (polygon,)),))
    first, second = record.specimens
    first = replace(first, adjustments={"cells": Range("PE", low=500)}, group="typed")
    second = second.with_cutoff("cells", Cutoff.at(np.inf, second.scale_key), for_pool=False)
    second = replace(second, spillover=Spillover.of(["PE"], [[1]]))
    record = record.with_specimens([first, second])
    Study(lab.folder / "study", record, TubeRecord).save_as(lab.folder / "study")
    saved = open_flow_study(lab.folder / "study").record
    assert saved == record

    changed = lab.record(rows[2], rows[0], rows[1] | {"condition": "b"}, earlier=saved)
    summary = lab.output_of(changed).tables["summary"]
    assert summary["condition"].tolist() == ["a", "typed", "b"]
    assert summary["population"].tolist() == ["cells"] * 3
    assert summary["cells"][1] == (lognormal(seed=0) >= 500).sum()
    assert summary.loc[2, ["removed", "cutoff_set_by"]].tolist() == [0, "hand"]
    other_scale = lab.record(rows[1] | {"control": "0.fcs"}, earlier=changed)
    assert any("Set aside" in note for note in lab.output_of(other_scale).notes)


def test_bead_values_belong_to_their_channel_and_levels_left_out_to_their_lot(tmp_path):
    cells = {"channel": "PE", "bead_levels": LEVELS, "unused_levels": "474"}
    tube = TubeRecord("a").with_row(cells, tmp_path)
    other = tube.with_row({"channel": "APC"}, tmp_path)
    assert other.cell("bead_levels") == ""
    assert other.with_row({"channel": "PE"}, tmp_path).cell("unused_levels") == "474"
    assert tube.with_row({"bead_levels": "500, 6000"}, tmp_path).cell("unused_levels") == ""


def test_a_table_of_cells_with_a_file_column_is_no_sheet(lab):
    pd.DataFrame({"file": "a.fcs", "PE": lognormal()}).to_csv(lab.folder / "c.csv", index=False)
    lab.record({"file": "a.fcs"})
    assert [is_sheet(lab.folder / "c.csv"), is_sheet(lab.sheet)] == [False, True]


def test_an_emptied_sheet_is_refused_and_takes_no_tubes_away(lab):
    record = lab.record({"file": "a.fcs"})
    lab.sheet.write_text("file,channel\n")
    with pytest.raises(ValueError, match="lists no tubes"):
        with_sheet(record, lab.sheet)


def test_the_simulation_gets_the_kept_cells_mean_with_none_below_zero(lab):
    values = lognormal() + np.random.default_rng(1).normal(0, 900, 3000)
    analysis = lab.analysis({"file": lab.csv("a.csv", values)})
    sent = measurement_of(analysis, "tumour_ec", "vegfr2")
    assert sent.cells.min() == 0
    assert sent.cells.mean() == pytest.approx(values[values < analysis.count.cutoff].mean())
    assert list(sent.representatives) == ["arithmetic mean", "median"]
    blank = lab.analysis({"file": "a.csv", "control": "a.csv"})
    assert not measurement_of(blank, "tumour_ec", "nrp1").cells.any()


def test_fluorescence_is_not_sent_as_receptors(lab):
    row = {"file": lab.fcs("a.fcs", lognormal())}
    with pytest.raises(ValueError, match="Calibrate with beads"):
        measurement_of(lab.analysis(row), "tumour_ec", "vegfr1")
    sent = measurement_of(lab.analysis(row, already_counts=True), "tumour_ec", "vegfr1", "median")
    assert sent.level == pytest.approx(np.exp(7), rel=0.05)


def test_files_of_one_name_stay_apart_and_one_given_twice_counts_once(tmp_path):
    rows = [{"file": f"{day}/a.csv"} for day in ("monday", "friday", "friday/../monday")]
    tubes = tubes_from(rows, tmp_path, by_path=False)
    assert [tube.name for tube in tubes] == ["monday/a.csv", "friday/a.csv"]


def test_a_protocol_survives_saving_and_a_damaged_one_is_refused(tmp_path):
    polygon = Polygon(Axis("a", "asinh", 20), Axis("b", "log"), ((-5, 1), (9, 1), (9, 7.5)))
    method, matrix = Method(SignalSettings(compensate=False)), Spillover.of(["a"], [[1]])
    protocol = Protocol("PE", (*GATES, Gate("p", (polygon,))), method, spillover=matrix)
    protocol.save(tmp_path / "p.json")
    assert Protocol.load(tmp_path / "p.json") == protocol
    for text in ("{", "[]", '{"channel": "PE"}', '{"channel": "", "gates": [], "guards": 3}'):
        (tmp_path / "p.json").write_text(text)
        with pytest.raises(ValueError, match=r"p\.json"):
            Protocol.load(tmp_path / "p.json")


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).gamma(1800, 3, 1000),
        np.random.default_rng(0).uniform(0, 1e-3, 1000),
        np.append(np.ones(1000), [2, 3]),
        np.append(-lognormal(2000), lognormal(120)),
    ],
    ids=["narrow", "tiny", "ties", "mostly negative"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_awkward_samples_give_a_finite_mean_and_every_figure(lab, values):
    row = {"file": lab.csv("$a_b$.csv", values)}
    run = with_bootstraps(run_experiment(lab.record(row, trials=2)))
    output = receptor_output(run, lab.folder)
    assert np.isfinite(output.tables["representative_values"].iloc[1:3, 3:]).all(axis=None)
    assert_fit_to_print(output)
    blank = lab.output(row | {"control": row["file"]})
    assert "not above background" in blank.summary


def test_the_sample_keeps_its_bright_cells_and_draws_its_removed_ones(lab):
    cells = simulate_cells()
    cells.to_csv(lab.folder / "a.csv", index=False)
    output = lab.output({"file": "a.csv", "channel": "VEGFR1"}, gates=GATES)
    listed = output.tables["cells"]
    kept = listed["kept"].groupby(cells["truth"].to_numpy()[listed["event"] - 1]).mean()
    assert kept["bright tumour"] > 0.99
    assert kept["stray"] == 0
    (axes,) = paper_figure(output.figures["low_bin_search_1_a_csv_tumour"]).axes
    marks, cutoff = axes.lines[0].get_xdata(), output.tables["summary"]["cutoff"][0]
    assert cutoff <= marks.min() < marks.max() < axes.get_xlim()[1]
    assert marks.max() == pytest.approx(cells.query("CD34 < 1500")["VEGFR1"].max(), rel=0.02)


def test_a_private_gate_follows_its_parent_and_stays_out_of_the_pool(lab):
    rows = [{"file": lab.fcs(f"{n}.fcs", lognormal(seed=n)), "pool": "mice"} for n in range(2)]
    record = lab.record(*rows, gates=(Gate("cells", (Range("PE", low=100),)),))
    first, second = record.specimens
    first = gate_edits.with_new_gate(first, "dim", "cells", Range("PE", high=2000), private=True)
    moved = [gate_edits.reshaped(tube, "cells", Range("PE", low=900)) for tube in (first, second)]
    Study(lab.folder / "s", record.with_specimens(moved), TubeRecord).save_as(lab.folder / "s")
    output = lab.output_of(open_flow_study(lab.folder / "s").record)
    summary = output.tables["summary"]
    assert summary["population"].tolist() == ["cells", "cells", "dim", "cells"]
    assert summary["cells"][2] == ((lognormal() >= 900) & (lognormal() <= 2000)).sum()
    assert "for one tube only: dim in 0.fcs" in output.methods
    assert not gate_edits.without(first, "cells").all_gates
    loaded = gate_edits.with_gates(first, [Gate("dim", (Range("PE", high=5),))])
    assert [gate.name for gate in loaded.all_gates] == ["dim", "dim (2)"]


@pytest.mark.parametrize("scale", ["log", "asinh"])
def test_no_half_of_a_curved_axis_is_without_a_tick(scale):
    axis, axes = Axis("SSC", scale), paper_figure(lambda _: None).subplots()
    for low in (1, 12, 110, 450):
        for factor in (1.5, 3, 8, 20, 85, 900, 1e5):
            ends = np.array([low, low * factor])
            set_axis(axes, "x", axis, ends, "SSC")
            ticks = np.clip(axes.get_xticks(), *ends)
            places = axis.place([ends[0], *ticks, ends[1]])
            assert np.diff(places).max() < 0.55 * np.ptp(places), ends


def test_what_is_sent_says_how_its_cells_were_changed(lab):
    values = np.concatenate([[-50, -30, 10, 20, 60], lognormal() + 100])
    record = lab.record({"file": lab.csv("a.csv", values)})
    (tube,) = record.specimens
    tube = tube.with_cutoff("all cells", Cutoff(3000, tube.scale_key), for_pool=False)
    analysis = analyse(run_experiment(record.with_specimens([tube])).plan[0].population)
    sent = measurement_of(analysis, "tumour_ec", "vegfr1")
    assert sorted(sent.cells)[:5] == [0, 0, 0, 0, 10]
    for words in (f"{(values < 3000).sum():,} kept", "by hand at 3,000", "lowest 4 cells set to"):
        assert words in sent.source
    median = replace(sent, use="median").source
    assert "by hand at 3,000" in median and "zero" not in median
    plain = measurement_of(
        lab.analysis({"file": lab.csv("b.csv", lognormal())}), "tumour_ec", "nrp1"
    )
    assert plain.source.endswith("kept cells of b.csv")
    blank = lab.analysis({"file": "b.csv", "control": "b.csv"})
    assert "not above background" in measurement_of(blank, "tumour_ec", "vegfr1").source


def test_the_notes_count_the_same_peaks_as_the_summary(lab):
    rng = np.random.default_rng(0)
    cells = rng.normal(100, 10, 8000) + np.where(np.arange(8000) < 150, 0, 3 * lognormal(8000))
    control = lab.fcs("c.fcs", rng.normal(100, 10, 3000))
    output = lab.output({"file": lab.fcs("a.fcs", cells), "control": control})
    assert output.tables["summary"].at[0, "peaks"] == 2
    assert "show 2 peaks (1 in the net values above zero" in " ".join(output.notes)


def test_a_dose_curve_says_what_its_intervals_hold_and_its_table_is_narrow(lab):
    rows = [
        {"file": lab.fcs(f"{n}.fcs", (n + 1) * lognormal(600, n)), "condition": f"{n} nM"}
        for n in range(3)
    ]
    assert "intervals from the sampling of cells;" in lab.output(*rows).summary
    shared = {"control": lab.fcs("c.fcs", lognormal() / 50), "bead_levels": LEVELS}
    shared["beads"] = lab.fcs("b.fcs", bead_signal())
    output = lab.output(*(row | shared for row in rows))
    for text in (output.summary, output.figures["dose_curve"].caption, output.methods):
        assert "cells and the error of the control and the beads" in text
    mean = "Mean PE, receptors per cell (95% interval)"
    assert list(output.answer) == ["Sample", "Condition", mean, "Geometric mean", "Positive"]


def test_leaving_a_bad_level_out_of_one_of_two_bead_files_is_explained(lab):
    bent = [*BEAD_LEVELS[:-1], 0.7 * BEAD_LEVELS[-1]]
    sample = {"file": lab.fcs("a.fcs", lognormal()), "control": "c.fcs", "bead_levels": LEVELS}
    control = {"file": lab.fcs("c.fcs", lognormal(seed=1) / 4), "bead_levels": LEVELS}
    sample["beads"] = lab.fcs("b1.fcs", bead_signal(bent))
    control["beads"] = lab.fcs("b2.fcs", bead_signal(bent, seed=1))
    out = {"unused_levels": str(BEAD_LEVELS[-1])}
    sheets = (sample, control), (sample | out, control), (sample | out, control | out)
    outputs = [lab.output(*rows) for rows in sheets]
    neither, one, both = (each.tables["summary"].at[0, "detection_limit"] for each in outputs)
    assert one > 3 * max(neither, both)
    told = ["use different levels" in " ".join(each.notes) for each in outputs]
    assert told == [False, True, False]
