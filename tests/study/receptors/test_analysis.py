import numpy as np
import pandas as pd
import pytest
from flow_files import BEAD_LEVELS, bead_signal, write_fcs
from scipy import stats

from punctum import io
from punctum.receptors import Axis, Gate, Polygon, Range, Tube, simulate_cells
from punctum.receptors.settings import BootstrapSettings, SignalSettings
from punctum.study.receptors.analysis import analyse_receptors, measurement_of, with_bootstraps
from punctum.study.receptors.cells import Experiment, read_tubes
from punctum.study.receptors.output import receptor_output
from punctum.study.receptors.protocol import Protocol
from punctum.study.style import paper_figure

GATES = (Gate("tumour", (Range("CD34", high=1500),)), Gate("vessel", (Range("CD34", low=2000),)))


def tube(values, name="cells"):
    return Tube.from_table(pd.DataFrame({"PE": values}), name)


def lognormal(n=3000, seed=0):
    return np.random.default_rng(seed).lognormal(7, 0.6, n)


def test_planted_receptors_come_back_through_spillover_background_and_beads(tmp_path):
    rng = np.random.default_rng(0)
    large = np.arange(8000) < 4000
    receptors = rng.lognormal(np.log(np.where(large, 8000, 2000)), 0.4)

    def write(name, bound):
        fitc = rng.lognormal(8, 0.3, 8000)
        glow = np.where(large, 900, 300) * rng.lognormal(-0.02, 0.2, 8000)
        columns = {"FSC": np.where(large, 9e4, 4e4), "FITC": fitc, "PE": bound + glow + 0.2 * fitc}
        options = (
            {"SPILLOVER": "2,FITC,PE,1,0.2,0,1", "P3S": "VEGFR1", "P3V": 500}
            if np.any(bound)
            else {}
        )
        return io.read_fcs(write_fcs(tmp_path / name, columns, **options))

    beads = io.read_fcs(write_fcs(tmp_path / "beads.fcs", {"PE": bead_signal(gain=0.5)}, P1V=520))
    experiment = Experiment((write("a.fcs", 0.5 * 2 * receptors),), (), write("c.fcs", 0), beads)
    gates = Gate("large", (Range("FSC", low=6e4),)), Gate("small", (Range("FSC", high=6e4),))
    signal = SignalSettings(bead_levels=str(BEAD_LEVELS)[1:-1], dyes_per_antibody=2)
    output = receptor_output(analyse_receptors(experiment, Protocol("VEGFR1", gates, signal)))
    summary = output.tables["summary"]
    assert summary["geometric_mean"].tolist() == pytest.approx([8000, 2000], rel=0.02)
    assert summary["background"].tolist() == pytest.approx([900, 300], rel=0.02)
    assert set(summary["unit"]) == {"receptors per cell"}
    assert any("a.fcs 500 V, beads.fcs 520 V" in note for note in output.notes)


def test_every_cell_is_listed_with_what_became_of_it(tmp_path):
    values = np.append([np.nan, -4, 262143], lognormal())
    cells = io.read_fcs(write_fcs(tmp_path / "a.fcs", {"PE": values}))
    output = receptor_output(analyse_receptors(Experiment((cells,)), Protocol("PE")))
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


def test_replicates_pool_with_intervals_across_files():
    files = [lognormal(seed=seed) * factor for seed, factor in enumerate([0.8, 1, 1.25, 3])]
    tubes = tuple(tube(values, f"mouse {n}") for n, values in enumerate(files))
    run = analyse_receptors(Experiment(tubes, ("wild type",) * 3 + ("",)), Protocol("PE"))
    tables = receptor_output(run).tables
    pooled, first = tables["summary"].iloc[0], tables["summary"].iloc[1]
    assert (pooled["sample"], pooled["files"], pooled["cells"]) == ("wild type", 3, 9000)
    assert pooled["geometric_mean"] == pytest.approx(stats.gmean(np.concatenate(files[:3])), 0.02)
    assert (
        pooled["median_high"] / pooled["median_low"]
        > 2
        > 1.1
        > first["median_high"] / first["median_low"]
    )
    assert tables["cells"].query("sample == 'wild type'")["file"].nunique() == 3


def test_a_population_that_fails_is_reported_beside_the_others():
    tubes = tube(lognormal(), "good"), tube(lognormal(50), "sparse"), tube(np.ones(500), "flat")
    summary = receptor_output(analyse_receptors(Experiment(tubes), Protocol("PE"))).tables[
        "summary"
    ]
    assert summary["geometric_mean"].notna().tolist() == [True, False, False]
    assert "Too few" in summary["problem"][1]
    assert "constant" in summary["problem"][2]
    with pytest.raises(ValueError, match="sparse: Too few"):
        analyse_receptors(Experiment(tubes[1:]), Protocol("PE"))


def test_the_simulation_gets_kept_cells_with_none_below_zero():
    values = lognormal() + np.random.default_rng(1).normal(0, 500, 3000)
    protocol = Protocol("PE", bootstrap=BootstrapSettings(trials=3))
    (analysis,) = with_bootstraps(analyse_receptors(Experiment((tube(values),)), protocol)).analyses
    measurement = measurement_of(analysis, "tumour_ec", "vegfr2")
    assert measurement.cells.tolist() == values[values < analysis.search.cutoff].clip(0).tolist()
    assert sum(component.weight for component in measurement.components) == pytest.approx(1)
    assert [extreme.method for extreme in measurement.extremes] == ["subsample", "perturb"]


def test_fluorescence_is_not_sent_as_receptors(tmp_path):
    experiment = Experiment((io.read_fcs(write_fcs(tmp_path / "a.fcs", {"PE": lognormal()})),))
    with pytest.raises(ValueError, match="Calibrate with beads"):
        measurement_of(
            analyse_receptors(experiment, Protocol("PE")).analyses[0], "tumour_ec", "vegfr1"
        )
    run = analyse_receptors(experiment, Protocol("PE", signal=SignalSettings(already_counts=True)))
    level = measurement_of(run.analyses[0], "tumour_ec", "vegfr1", "median").level
    assert level == pytest.approx(np.exp(7), rel=0.05)


def test_files_of_one_name_stay_apart_and_one_given_twice_counts_once(tmp_path):
    paths = [tmp_path / day / "a.csv" for day in ("monday", "friday", "monday")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("PE\n1\n2\n")
    assert [tube.name for tube in read_tubes(paths)] == ["monday/a.csv", "friday/a.csv"]


def test_a_protocol_survives_saving_and_a_damaged_one_is_refused(tmp_path):
    polygon = Polygon(Axis("a", "asinh", 20), Axis("b", "log"), ((-5, 1), (9, 1), (9, 7.5)))
    protocol = Protocol("PE", (*GATES, Gate("p", (polygon,))), SignalSettings(compensate=False))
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
def test_awkward_samples_give_finite_values_and_every_figure(values):
    protocol = Protocol("PE", bootstrap=BootstrapSettings(trials=2))
    run = with_bootstraps(analyse_receptors(Experiment((tube(values, "$a_b$"),)), protocol))
    output = receptor_output(run)
    assert np.isfinite(output.tables["representative_values"].iloc[:, 3:]).all(axis=None)
    for drawing in output.figures.values():
        paper_figure(drawing).draw_without_rendering()


def test_the_sample_keeps_its_bright_cells_and_draws_its_removed_ones():
    cells = simulate_cells()
    run = analyse_receptors(Experiment((Tube.from_table(cells),)), Protocol("VEGFR1", GATES))
    output = receptor_output(run)
    listed = output.tables["cells"]
    kept = listed["kept"].groupby(cells["truth"].to_numpy()[listed["event"] - 1]).mean()
    assert kept["bright tumour"] > 0.99
    assert kept["stray"] == 0
    (axes,) = paper_figure(output.figures["low_bin_search_1_The_table_tumour"]).axes
    marks = axes.lines[0].get_xdata()
    assert run.analyses[0].search.cutoff <= marks.min() < marks.max() < axes.get_xlim()[1]
    assert marks.max() == pytest.approx(run.analyses[0].search.values.max(), rel=0.02)
