"""Growth, spread, colours and volumes of drawn tumours, from a folder to its tables."""

import re
import shutil
from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from printing import assert_fit_to_print
from scipy import stats

from punctum.fish.comparison.analysis import analyse
from punctum.fish.comparison.settings import ColumnSettings, CompareSettings
from punctum.fish.foci.edits import Edit
from punctum.fish.foci.pixels import Pixels
from punctum.fish.larvae import simulate_larva
from punctum.fish.settings import FishSettings
from punctum.io.export import write_table
from punctum.spatial import corrections
from punctum.store.batch import detect_all
from punctum.store.workers import Workers
from punctum.study import configure, open_study, refresh, study_for
from punctum.study.fish.analysis import results_of
from punctum.study.fish.colours import read_stacks
from punctum.study.fish.compare.inputs import Source, read_tables
from punctum.study.fish.compare.output import compare_output
from punctum.study.fish.larva import Landmarks
from punctum.study.fish.outlining import outlines_in
from punctum.study.fish.output import larva_output
from punctum.study.fish.pipeline import KIND, pooled
from punctum.study.fish.plots.larvae import straightened_picture
from punctum.study.fish.source import source_of
from punctum.study.kind import Request
from punctum.study.results import Snapshot
from punctum.study.steps import set_pixel_sizes
from punctum.study.style import COLOURS, paper_figure

SHAPE = (160, 560)
LARVA = simulate_larva(0, [], shape=SHAPE, length=500, mass=0)
YOLK, TRUNK, TAIL = (122, 112), (88, 240), (108, 380)
ONE_CORE = Workers(1)
UNIT = "metastases_per_larva_per_1000_template_px2"


def discs(*placed, seed=0):
    """The larva's glow and noise, with a bright disc of each place and radius."""
    image = LARVA.fluorescence + np.random.default_rng(seed).integers(0, 2, SHAPE, dtype="u2")
    for place, radius in placed:
        y, x = np.indices(SHAPE) - LARVA.registration.to_image([place]).reshape(2, 1, 1)
        image[np.hypot(y, x) <= radius] += 8000
    return image


def save(folder, name, **channels):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for word, image in ({"bf": LARVA.brightfield} | channels).items():
        tifffile.imwrite(folder / f"{name}_{word}.tif", image)


def results(study, again=False, **settings):
    configure(study, **settings)
    assert not refresh(study).problems
    assert not detect_all(study, KIND.detector, workers=ONE_CORE, again=again).problems
    output = Snapshot(study, KIND).output(Request(study.folder, workers=ONE_CORE))
    assert not output.problems
    return output


def opened(folder):
    """Return the folder's study, with the true landmarks, so that no test waits for a search."""
    study = study_for(folder, "fish")
    refresh(study, folder)
    for larva in study.specimens:
        study.update(larva.name, landmarks=Landmarks.of(LARVA.registration))
    return study


def assert_growth_is_drawn(plot, logs):
    marks, axes = plot.data().set_index("mark"), paper_figure(plot).axes[0]
    for group, own, shade in zip(["control", "drug"], logs, COLOURS, strict=False):
        line, centre = (line for line in axes.lines if line.get_color() == shade)
        assert line.get_ydata()[1::3] == pytest.approx(np.exp(own))
        dots, bar = (marks[marks["group"] == group].loc[mark] for mark in ("dot", "bar"))
        assert list(dots["fold_change"]) == pytest.approx([1] * 4 + list(np.exp(own)))
        assert [bar["fold_change"], *centre.get_ydata()] == pytest.approx([np.exp(own.mean())] * 2)
        interval = np.exp(stats.ttest_1samp(own, 0).confidence_interval())
        assert [bar["low"], bar["high"]] == pytest.approx(interval)


def assert_heatmaps_are_drawn(plot):
    *maps, bar = paper_figure(plot).axes
    assert len({axes.images[0].get_clim() for axes in maps}) == 1
    assert bar.get_xlabel() == "Metastases per larva per 1,000 px² of template"
    assert np.ptp(maps[-1].lines[1].get_xdata()) == 100 and "100 template pixels" in plot.caption
    cells = plot.data().query("mark == 'map' and group == 'control, 2dpi'")
    y, x, density = (cells[name].to_numpy() for name in ["y_template_px", "x_template_px", UNIT])
    assert density == pytest.approx(
        maps[1].images[0].get_array().data[y.astype(int), x.astype(int)]
    )
    # Each larva has one focus there, which makes a Gaussian of 10 px.
    assert density.max() == pytest.approx(1000 / (2 * np.pi * 10**2), rel=0.05)


def test_growth_and_spread_are_compared_by_larva(tmp_path):
    radii = {"control": [14, 15, 16, 17], "drug": [8, 9, 10, 11]}
    for group, later in radii.items():
        for n, radius in enumerate(later):
            cells = [((122, 150), 3), *([(TRUNK, 3), (TAIL, 3)] if group == "control" else [])]
            save(tmp_path, f"{group}/f{n}_4hpi", gfp=discs((YOLK, 10), seed=radius))
            save(tmp_path, f"{group}/f{n}_2dpi", gfp=discs((YOLK, radius), *cells, seed=radius))
    study = opened(tmp_path)
    output = results(study, pixel_size=5000.0, threshold="4100")
    assert output.summary.startswith("Tumour growth (fold) at 2dpi: lower in drug than in control")
    assert "(16 images), with 8 metastases, and 8 foci in the injection region" in output.summary
    captions = [picture.caption for picture in output.pictures]
    assert "control/f0_2dpi: 2 metastases, and 1 focus in the injection region." in captions
    assert_fit_to_print(output)
    growth, cells = output.tables["growth"], np.repeat([3, 1], 4)
    folds = (np.ravel(list(radii.values())) ** 2 + 9 * cells) / 100
    assert growth["fold_change"].to_numpy() == pytest.approx(folds, rel=0.05)
    assert growth["first_area_um2"].to_numpy() == pytest.approx(np.pi * 50**2, rel=0.03)
    assert output.tables["foci"].groupby("region")["metastasis"].all().sum() == 2

    pairs = output.tables["group_comparison"].query("time_point == '2dpi'").set_index("measure")
    logs = np.log(growth["fold_change"]).to_numpy().reshape(2, 4)
    assert pairs.loc["fold_change", "p_value"] == pytest.approx(
        stats.ttest_ind(*logs, equal_var=False).pvalue
    )
    assert_growth_is_drawn(output.figures["growth"], logs)
    assert_heatmaps_are_drawn(output.figures["pooled_foci"])
    assert pairs.loc["has_metastases", ["n_a", "p_value"]].tolist() == pytest.approx([4, 2 / 70])
    assert [g.title for g in pooled(study).groups()][:2] == [
        "control, 4hpi (4 larvae)", "control, 2dpi (4 larvae)",
    ]  # fmt: skip
    assert set(pooled(study).foci["region"]) == {"trunk", "caudal haematopoietic tissue"}
    assert results(study, count_injection_region=True).tables["larvae"]["foci"].sum() == 16


def test_one_group_is_answered_with_its_growth_and_the_methods_name_all_hand_work(tmp_path):
    for name, radius in {"a": 12, "b": 14, "c": 17}.items():
        save(tmp_path, f"{name}_0h", gfp=discs((YOLK, 10), seed=radius))
        save(tmp_path, f"{name}_48h", gfp=discs((YOLK, radius), (TRUNK, 3), seed=radius))
    study = study_for(tmp_path, "fish")
    refresh(study, tmp_path)
    output = results(study)
    assert_fit_to_print(output)
    logs = np.log(output.tables["growth"]["fold_change"])
    low, high = np.exp(stats.ttest_1samp(logs, 0).confidence_interval())
    assert output.summary.startswith(
        f"The tumour area at 48h was {np.exp(logs.mean()):.3g} times its first value (geometric "
        f"mean of 3 larvae, 95% interval {low:.3g} to {high:.3g}). 3 of 3 larvae had metastases"
    )
    assert not re.search("by hand|by eye|left out", output.methods)

    y, x = LARVA.registration.to_image([TAIL])[0].astype(int)
    stroke = Edit("paint", (Pixels.of_mask(np.ones((3, 4), bool), (y, x)),))
    y, x = LARVA.registration.to_image([(100, 300)])[0].astype(int)
    anew = Edit("paint", (Pixels.of_mask(np.ones((2, 4), bool), (y, x)),))
    set_pixel_sizes(study, {study.specimen("a_0h").id: 2680})
    removal = Edit("remove", (outlines_in(study.specimen("a_48h").points)[-1].pixels,))
    strokes = [stroke, stroke, anew, removal]
    study.edit("a_48h", lambda larva: larva.with_edits("fluorescence", strokes))
    study.edit("a_0h", lambda larva: larva.with_landmarks(LARVA.registration))
    study.edit("b_0h", lambda larva: larva.with_landmarks(larva.registration()))
    study.update("b_48h", sensitivity=0.5, state="reviewed")
    study.edit("c_0h", lambda larva: larva.excluded())
    for methods in (results(study, threshold="4100").methods, source_of(study).methods):
        for words in (
            "Landmarks were placed or corrected by hand in 1 image of a larva.",
            "The automatic fit was accepted by eye in 2 images of larvae.",
            "4,100 counts, set by hand",
            "The sensitivity was set by hand in 1 image",
            "corrected by hand in 1 image of a larva: 1 object removed, 20 pixels painted.",
            "Of 4 metastases, 2 were added by hand.",
            "The pixel size was 2.68 µm, typed in, for 1 image of a larva.",
            "0h, 1 of 3 (1 excluded by hand)",
        ):
            assert words in methods


def test_a_study_and_its_exported_foci_give_the_same_comparison(tmp_path):
    spread = {"control/1": [TRUNK, TAIL], "control/2": [TRUNK], "control/3": []}
    spread |= {"drug/1": [(100, 300)], "drug/2": [TAIL, (90, 200)]}
    for seed, (name, places) in enumerate(spread.items()):
        cells = [(place, 3) for place in [(122, 150), *places]]
        red = discs((YOLK, 8), ((90, 220), 3), seed=seed)
        save(tmp_path / "in", name, gfp=discs((YOLK, 10), *cells, seed=seed), rfp=red)
    study, path = opened(tmp_path / "in"), tmp_path / "foci.csv"
    tables = results(study).tables
    for name in ("foci", "larvae"):
        write_table(tables[name], tmp_path / f"{name}.csv")
    exported = Source.from_tables(read_tables([path]))
    ours, theirs = (
        compare_output(analyse(source.cohort(), CompareSettings(99), source.site))
        for source in (source_of(study), exported)
    )
    for name, table in ours.tables.items():
        pd.testing.assert_frame_equal(theirs.tables[name], table)
    assert list(theirs.tables["counts_by_region"].iloc[0][["mean_a", "mean_b"]]) == [1, 1.5]
    assert "injection region: 5 rows." in exported.notes[0] and "than gfp" in exported.notes[1]

    # A larva whose rows the user deleted must not come back as one with no foci.
    write_table(tables["foci"].query("image != 'control/2'"), path)
    edited = Source.from_tables(read_tables([path]))
    assert list(edited.cohort().larvae["foci"]) == [2, 1, 2]


def test_the_threshold_is_shared_and_can_come_from_controls(tmp_path):
    save(tmp_path, "injected/a", gfp=discs((YOLK, 12)))
    save(tmp_path, "clean/a", gfp=discs())
    study = opened(tmp_path)
    larvae = results(study).tables["larvae"]
    assert list(larvae["threshold"]) == pytest.approx([2150] * 2, rel=0.05)
    larvae = results(study, threshold="5000").tables["larvae"]
    assert list(larvae["threshold"]) == [5000] * 2
    larvae = results(study, controls="Clean").tables["larvae"]
    assert larvae["threshold"].between(discs().max() - 30, 1.2 * discs().max()).all()
    assert list(larvae["mass_area_px2"] > 0) == list(~larvae["uninjected"]) == [False, True]


@pytest.mark.parametrize("stored", ["files", "channels", "picture"])
def test_each_colour_has_its_own_objects_and_edits(tmp_path, stored):
    green, red = discs((YOLK, 14), (TRUNK, 3)), discs((YOLK, 7), (TAIL, 3), ((100, 330), 3))
    if stored == "files":
        save(tmp_path, "a", green=green, red=red)
    elif stored == "picture":
        save(tmp_path, "a", fluo=np.dstack([red, green, 0 * red]))
    else:
        metadata = {"axes": "CYX", "Channel": {"Name": ["BF", "green", "red"]}}
        stack = np.stack([LARVA.brightfield, green, red])
        tifffile.imwrite(tmp_path / "a.ome.tif", stack, metadata=metadata, photometric="minisblack")
    study = opened(tmp_path)
    assert results(study).tables["larvae"].set_index("colour")["foci"].to_dict() == {
        "green": 1, "red": 2,
    }  # fmt: skip
    both = results(study, fluorescence="green, red", threshold="green=4100, red=4100")
    assert both.tables["larvae"]["colour_ratio"][1] == pytest.approx(67 / 205, rel=0.08)
    if stored == "files":
        assert_fit_to_print(both)
        colours = results_of(study.specimens[0], FishSettings())
        picture = straightened_picture(LARVA.brightfield, LARVA.registration, colours[0].points)
        assert_fit_to_print(larva_output(colours, picture))

    results(study, fluorescence="green", threshold=None)
    (larva,) = study.specimens
    removal = Edit("remove", (outlines_in(larva.points)[-1].pixels,))
    study.edit(larva.name, lambda now: now.with_edits(next(iter(now.colours)), [removal]))
    for colour, count in (("green", 0), ("red", 2), ("green", 0)):
        larvae = results(study, fluorescence=colour).tables["larvae"]
        assert larvae[["colour", "foci"]].to_numpy().tolist() == [[colour, count]]


@pytest.mark.parametrize("gain", [0.02, 0.2])
def test_the_tint_of_one_dye_is_no_second_colour(tmp_path, gain):
    light = gain * discs((YOLK, 14), (TRUNK, 3))
    picture = np.dstack([0.1 * light, light, 0.3 * light]).clip(0, 255).astype(np.uint8)
    (tmp_path / "a.jpg").write_bytes(imagecodecs.jpeg_encode(picture, level=90))
    stacks = read_stacks({"fluorescence": tmp_path / "a.jpg"}, FishSettings())
    assert [stack.name for stack in stacks.values()] == ["green"]


@pytest.mark.parametrize("stored", ["stack", "planes"])
def test_a_stack_gives_volumes(tmp_path, stored):
    planes = [discs((YOLK, radius)) if radius else discs() for radius in (0, 8, 12, 12, 8, 0)]
    if stored == "planes":
        save(tmp_path, "a", **{f"gfp_z{n:02}": plane for n, plane in enumerate(planes)})
    else:
        save(tmp_path, "a")
        metadata = {"axes": "ZYX", "PhysicalSizeZ": 10}
        tifffile.imwrite(tmp_path / "a_gfp.ome.tif", np.stack(planes), metadata=metadata)
    typed = {"z_step_um": 10.0 if stored == "planes" else 99.0, "threshold": "4100"}
    (row,) = results(opened(tmp_path), pixel_size=2000.0, **typed).tables["larvae"].itertuples()
    assert row.mass_volume_um3 == pytest.approx(2 * np.pi * (16**2 + 24**2) * 10, rel=0.04)


def test_the_first_detectors_corrections_become_edits(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "format_1" / "fish", tmp_path / "copy")
    study = open_study(next((tmp_path / "copy").rglob("study.json")).parent)
    name = next(s.name for s in study.specimens if s.detected and s.state != "excluded")
    study.edit_points(
        name, lambda t: corrections.remove(t, t.query("kind == 'focus'").nlargest(1, "area")["id"])
    )
    output = results(study)
    assert "corrected by hand" in output.methods and " removed" in output.methods
    before = output.tables["foci"].set_index("image").loc[name]
    after = results(study, again=True).tables["foci"].set_index("image").loc[name]
    assert study.specimen(name).edits
    places = [table.sort_values("x_px")[["y_px", "x_px"]].to_numpy() for table in (before, after)]
    assert places[1] == pytest.approx(places[0], abs=2)


@pytest.mark.parametrize(("heading", "names"), [("Sample", [1, 1, 2, 2]), ("Tier", list("aabb"))])
def test_a_column_that_may_name_larvae_is_asked_about(heading, names):
    tables = {"a": pd.DataFrame({"x": [90.0, 95, 200, 210], "y": 100.0, heading: names})}
    with pytest.raises(ValueError, match=f"does the column '{heading}' name the larvae"):
        Source.from_tables(tables)
    for answer, larvae in ((heading, 2), ("none", 1)):
        assert Source.from_tables(tables, ColumnSettings(answer)).foci["fish"].nunique() == larvae
