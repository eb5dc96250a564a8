import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import roifile
import tifffile
from printing import assert_fit_to_print
from scipy import stats

from punctum.base.errors import InputError
from punctum.base.units import size_in
from punctum.gold.settings import GoldSettings
from punctum.io.regions import Outline, write_roi_set
from punctum.spatial.corrections import from_marked
from punctum.store.points import PointTable
from punctum.store.regions import with_outlines
from punctum.store.specimen import Detected
from punctum.store.workers import Workers
from punctum.study import gold, open_study
from punctum.study.gold.analysis import analyse
from punctum.study.gold.measures import image_row
from punctum.study.gold.micrograph import Micrograph
from punctum.study.run import Run, run_study

SYNAPSE, SPINE, BACKGROUND = (100, 100, 200, 300), (50, 50, 350, 350), (400, 400, 900, 900)
FRAME = {"frame": "1000x1000", "pixel_size": 1.0}


def box(top, left, bottom, right):
    return np.array([[top, left], [top, right], [bottom, right], [bottom, left]], float)


def scatter(rng, sides, count, size=None):
    yx = rng.uniform(np.add(sides[:2], 1), np.subtract(sides[2:], 1), (count, 2))
    return pd.DataFrame(yx, columns=["y", "x"]).assign(**({"diameter_nm": size} if size else {}))


def save(path, tables, **outlines):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.concat(tables).to_csv(path.with_suffix(".csv"), index=False)
    if outlines:
        rows = [(name, *corner) for name, sides in outlines.items() for corner in box(*sides)]
        table = pd.DataFrame(rows, columns=["region", "y", "x"])
        table.to_csv(path.with_name(f"{path.name}_regions.csv"), index=False)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the folder ``in``, and return the whole output without writing it."""
    outputs = []
    monkeypatch.setattr("punctum.study.run.write_output", lambda o, *_, **__: outputs.append(o))

    def run(statistics=False, **settings):
        asked = Run(tmp_path / "in", tmp_path / "out", settings, statistics, Workers(1))
        run_study(gold.KIND, asked)
        return outputs[-1].whole()

    return run


def micrograph(points, pixel_size_nm=1.0, **outlines):
    bare = Micrograph("cell", (1000, 1000), PointTable(from_marked(points)), pixel_size_nm)
    return with_outlines(bare, [Outline(name, [box(*sides)]) for name, sides in outlines.items()])


def test_net_density_by_label_and_animal_is_what_a_hand_gives(tmp_path, run):
    rng, expected = np.random.default_rng(0), {}
    for number, animal in enumerate(["WT/m1", "WT/m2", "WT/m3", "KO/m4", "KO/m5"]):
        counts = rng.integers(5, 40, 2)
        noise = scatter(rng, BACKGROUND, 5 + number, 6)
        small, large = scatter(rng, SYNAPSE, counts[0], 6), scatter(rng, SYNAPSE, 3 + number, 12)
        save(
            tmp_path / "in" / animal / "a",
            [small, large, noise],
            synapse=SYNAPSE,
            Background=BACKGROUND,
        )
        save(
            tmp_path / "in" / animal / "b", [scatter(rng, SYNAPSE, counts[1], 6)], Synapse_2=SYNAPSE
        )
        expected[animal] = counts.mean() / 0.02 - (5 + number) / 0.25
    save(tmp_path / "in/WT/m1/bare", [scatter(rng, SYNAPSE, 9, 6)])
    output = run(**FRAME, labels="AMPAR 6 nm, NMDAR 12nm")
    assert not output.problems

    rows = output.tables["compartments"]
    assert len(rows) == 5 * 3 * 2 and set(rows["compartment"]) == {"synapse", "Background"}
    second = rows[rows["image"].str.endswith("b.csv")]
    assert set(second["background_from"]) == {"animal"}
    assert second.loc[second["label"] == "NMDAR 12nm", "particles"].tolist() == [0] * 5
    animals = output.tables["animals"].query("label == 'AMPAR 6 nm'")
    found = dict(
        zip(animals["group"] + "/" + animals["animal"], animals["net_density_per_um2"], strict=True)
    )
    assert found == pytest.approx(expected)
    pairs = output.tables["group_comparison"].set_index(["measure", "label", "compartment"])
    row, values = pairs.loc["net_density_per_um2", "AMPAR 6 nm", "synapse"], list(expected.values())
    assert (row["n_a"], row["n_b"]) == (2, 3)
    assert row["p_value"] == pytest.approx(
        stats.ttest_ind(values[:3], values[3:], equal_var=False)[1]
    )
    assert "n counts animals" in output.summary and "at one L" in output.methods
    assert "Left out of synapse, having no such outline: WT/m1/bare.csv." in output.notes
    assert output.tables["labelling_index"].query("compartment == 'synapse'")["preferred"].all()
    assert "Net density of " in output.summary.partition("11 images")[0]
    assert [name for name, plot in output.figures.items() if not plot.folded] == ["groups_compared"]
    assert "Outlines were read from files in 10 of the images." in output.methods
    assert "by hand" not in output.methods
    assert_fit_to_print(output)


def test_an_image_with_no_outline_is_not_compared_with_the_others_regions(tmp_path, run):
    rng = np.random.default_rng(1)
    for name, count in {"a/1": 10, "a/2": 14, "b/3": 20, "b/4": 30}.items():
        save(tmp_path / "in" / name, [scatter(rng, SYNAPSE, count)], region=SYNAPSE)
    save(tmp_path / "in/a/5", [scatter(rng, SYNAPSE, 12)])
    output = run(**FRAME)
    means = output.tables["group_means"].query("measure == 'density_per_um2'")
    assert means["n"].tolist() == [2, 2] and means["mean"].tolist() == pytest.approx([600, 1250])
    assert len(output.tables["images"]) == 5


def test_groups_that_differ_only_in_their_own_lengths_have_their_clusters_compared_at_one(
    tmp_path, run
):
    for name, gap in {"a/1": 10, "a/2": 11, "b/3": 40, "b/4": 44}.items():
        pairs = [(y, 100 + gap * step) for y in range(100, 900, 150) for step in (0, 1)]
        save(tmp_path / "in" / name, [pd.DataFrame(pairs, columns=["y", "x"])])
    output = run(**FRAME, rule="neighbours")
    assert output.tables["images"]["length_nm"].tolist() == pytest.approx([10, 11, 40, 44])
    assert output.tables["compared_images"]["clustered_share"].tolist() == [1, 1, 0, 0]
    assert "(26 nm)" in output.methods


def test_a_difference_in_clusters_comes_with_the_counts_that_it_rests_on(tmp_path, run):
    rng = np.random.default_rng(0)
    for name, count in {"a/1": 2, "a/2": 3, "a/3": 2, "b/4": 300, "b/5": 320, "b/6": 310}.items():
        apart = pd.DataFrame({"y": 100 * np.arange(count), "x": rng.uniform(0, 900)})
        save(tmp_path / "in" / name, [apart if count < 10 else scatter(rng, BACKGROUND, count)])
    assert "chance alone: the images held 2 to 320 of" in run(**FRAME, length="30nm").summary


def test_labels_are_clustered_apart_unless_pooled():
    points = pd.DataFrame({"y": 50, "x": [10, 20, 30, 500, 510], "diameter_nm": [6, 12, 6, 18, 18]})

    def sizes(**settings):
        result = analyse(micrograph(points), GoldSettings(length="15nm", **settings))
        assert result.footprints["cluster"].tolist() == list(range(len(result.footprints)))
        by_cluster = result.footprints["size"][result.particles["cluster"]].tolist()
        assert by_cluster == result.particles["cluster_size"].tolist()
        return by_cluster

    assert sizes() == [1, 1, 1, 2, 2]
    assert sizes(pool_labels=True) == [3, 3, 3, 2, 2]
    assert sizes(pool_labels=True, least_cluster=3) == [3, 3, 3, 1, 1]
    assert sizes(labels="GluD2 18 nm", markers="glud2") == sizes(markers="18nm") == [1, 1, 1]


def test_a_spine_around_its_synapse_is_two_compartments_and_a_rim_reaches_into_it():
    specimen = micrograph(
        [[150, 150], [95, 150], [300, 300], [600, 600]], synapse=SYNAPSE, spine=SPINE
    )
    plain = analyse(specimen, GoldSettings()).counts()
    assert plain[["particles", "area"]].to_numpy().tolist() == [[1, 20_000], [2, 70_000]]
    result = analyse(specimen, GoldSettings(rim="synapse = 10nm"))
    assert result.counts()["area"][0] == pytest.approx(26_000 + np.pi * 100, rel=1e-4)
    assert result.particles["edge_distance"].tolist() == [50, -5, 50]
    assert image_row(result)["not_counted"] == 1


def test_unnamed_rings_and_outlines_named_hole_are_holes():
    rings = with_outlines(
        micrograph([[150, 150]]), [Outline("", [box(*s)]) for s in (SPINE, SYNAPSE)]
    )
    for specimen, area in ((rings, 70_000), (micrograph([[150, 150]], hole=SYNAPSE), 980_000)):
        counts = analyse(specimen, GoldSettings()).counts()
        assert counts[["particles", "area"]].to_numpy().tolist() == [[0, area]]


@pytest.mark.parametrize(
    ("columns", "diameter", "labels"),
    [
        ({}, "", ["gold"] * 6),
        ({}, "6nm", ["6 nm"] * 6),
        ({"Diameter (nm)": [5, 5.5, 6.6, 7, 11, 14]}, "6, 12nm", ["6 nm"] * 4 + ["12 nm"] * 2),
        ({"Diameter (nm)": [5, 5.5, 6.6, 7, 11, 14]}, "", ["gold"] * 6),
        ({"diameter_nm": [6] * 5 + [18]}, "6nm", ["6 nm"] * 5 + ["18 nm"]),
        ({"class": ["counter 0", "counter 1"] * 3}, "", ["AMPAR", "counter 1"] * 3),
        ({"Label": list("abcdef")}, "", ["gold"] * 6),
    ],
)
def test_every_point_has_a_label(columns, diameter, labels):
    points = pd.DataFrame({"y": range(10, 70, 10), "x": 5} | columns)
    settings = GoldSettings(diameter=diameter, labels="Counter 0 = AMPAR")
    assert analyse(micrograph(points, 0.5), settings).particles["label"].tolist() == labels


def test_sizes_are_read_from_names_and_bad_names_are_refused():
    names = ["Results 6nm XY", "GluA2-6nm", "a_1.4_nm", "10-40nm", "6nm and 12nm", "a6nm"]
    assert list(map(size_in, names)) == ["6 nm", "6 nm", "1.4 nm", "10-40 nm", None, None]
    for bad in ({"labels": "AMPAR, NMDAR"}, {"labels": "A 6nm, B 6 nm"}, {"rim": "30"}):
        with pytest.raises(InputError):
            GoldSettings(**bad)


def test_tests_between_labels_are_named_by_them(tmp_path, run):
    rng = np.random.default_rng(2)
    for name, sizes in {"a": (6, 12), "b": (12, 18)}.items():
        save(tmp_path / "in" / name, [scatter(rng, SPINE, 8, size) for size in sizes])
    output = run(True, **FRAME, simulations=19, n_resamples=39)
    images = output.tables["images"]
    assert images["cross_6nm_12nm_p"].notna().tolist() == [True, False]
    assert images["cross_2_3_p"].equals(images["cross_12nm_18nm_p"])
    assert list(output.subfolders) == ["6nm", "12nm", "18nm"]
    assert output.tables["labels"]["pattern"].notna().all()
    assert images["cross_6nm_12nm_verdict"].notna().tolist() == [True, False]
    assert (
        "hopkins" in output.tables["image_statistics"] and "hopkins" not in output.tables["labels"]
    )
    assert output.summary.endswith("Evidence of domains could not be tested for any label.")
    assert_fit_to_print(output)


def test_selections_and_masks_name_the_compartments(tmp_path, run):
    folder, mask = tmp_path / "in", np.zeros((1000, 1000), np.uint8)
    folder.mkdir()
    for number, name in enumerate("abc"):
        tifffile.imwrite(folder / f"{name}.tif", mask + number, compression="zlib")
    for name in "bc":
        save(folder / name, [pd.DataFrame({"y": [150, 500], "x": [150, 500]})])
    outlines = [Outline("synapse", [box(*SYNAPSE)]), Outline("synapse", [box(*BACKGROUND)])]
    points = {"AMPAR 6 nm": np.array([[150.0, 150]]), "12nm": np.array([[500.0, 500]])}
    write_roi_set(folder / "a_RoiSet.zip", points, outlines)
    mask[100:200, 100:300] = 255
    tifffile.imwrite(folder / "b_synapse_mask.tif", mask, compression="zlib")
    roifile.ImagejRoi.frompoints(box(*SPINE)[:, ::-1], name="c").tofile(folder / "c.roi")
    rows = run(pixel_size=1.0, check_points=False).tables["compartments"]
    assert rows[["outline", "label", "particles", "area_nm2"]].round().to_numpy().tolist() == [
        ["synapse", "6 nm", 1, 20_000],
        ["synapse", "12 nm", 0, 20_000],
        ["synapse 2", "6 nm", 0, 250_000],
        ["synapse 2", "12 nm", 1, 250_000],
        ["synapse", "gold", 1, 20_000],
        ["region", "gold", 1, 90_000],
    ]


def test_a_labs_files_for_each_size_come_in_whole(tmp_path, run, data_dir):
    shutil.copytree(data_dir / "cases/synapse", tmp_path / "in", copy_function=shutil.copyfile)
    (tmp_path / "in").chmod(0o755)
    shutil.copyfile(data_dir / "gold/mpfi_S8.jpg", tmp_path / "in/S8.jpg")
    for count in (4, 0):
        output = run(pixel_size=1000 / 1790, unit="um", diameter="6nm, 12nm")
        row = output.tables["images"].iloc[0]
        assert not output.problems and row[["particles_6nm", "particles_12nm"]].tolist() == [
            66,
            count,
        ]
        for path in (tmp_path / "in").glob("*12nm*"):
            path.unlink()
    assert len(open_study(tmp_path / "out").specimens) == 1


def test_images_are_the_replicates_with_no_animals_and_a_wholly_clustered_one_stays_in(
    tmp_path, run
):
    rng, counts = np.random.default_rng(3), {"a/1": 20, "a/2": 30, "b/3": 50, "b/4": 70}
    for name, count in counts.items():
        save(tmp_path / "in" / name, [scatter(rng, SPINE, count)])
    pairs = run(**FRAME, length="20nm").tables["group_comparison"].set_index("measure")
    assert list(pairs.index) == [
        "density_per_um2",
        "clustered_share",
        "mean_cluster_size",
        "enrichment",
    ]
    peer = stats.ttest_ind(np.log([20, 30]), np.log([50, 70]), equal_var=False)
    assert pairs.at["density_per_um2", "p_value"] == pytest.approx(peer.pvalue)
    save(tmp_path / "in/a/pair", [pd.DataFrame({"y": [50, 500, 50, 500], "x": [50, 50, 55, 55]})])
    output = run(length="40nm")
    row = output.tables["group_comparison"].iloc[-1]
    assert (row["measure"], row["n_a"]) == ("enrichment_over_mean", 3)
    assert "over that of the whole region" in output.methods


def test_a_correction_for_another_diameter_does_not_count():
    points = pd.DataFrame({"y": [10, 20], "x": 5, "diameter_px": [6, 12]})
    detected = replace(micrograph(points), detected=Detected(1, {}))
    assert analyse(detected, GoldSettings(diameter="12nm")).particles["y"].tolist() == [20]


def test_marks_with_no_size_take_theirs_from_the_image(tmp_path, run, data_dir):
    (tmp_path / "in").mkdir()
    shutil.copyfile(data_dir / "gold/mpfi_S25.jpg", tmp_path / "in/a.jpg")
    marks = pd.read_csv(data_dir / "gold/mpfi_S25.csv").query("labelled_by == 'human'")
    marks[["y", "x"]].to_csv(tmp_path / "in/a.csv", index=False)
    particles = run(pixel_size=0.5587, diameter="6nm, 12nm, 18nm").tables["particles"]
    right = particles["label"].to_numpy() == [f"{size} nm" for size in marks["diameter_nm"]]
    assert right.mean() >= 0.9


def test_a_labs_files_with_no_image_are_one_specimen(tmp_path, run, data_dir):
    shutil.copytree(data_dir / "cases/synapse", tmp_path / "in", copy_function=shutil.copyfile)
    rows = run(frame="2048x2115", pixel_size=0.5587, unit="um").tables["compartments"]
    assert rows[["label", "particles"]].to_numpy().tolist() == [["6 nm", 66], ["12 nm", 4]]


def test_one_region_or_one_unscaled_image_leaves_the_whole_images_compared(tmp_path, run):
    rng = np.random.default_rng(4)
    for name in ("a/1", "a/2", "a/3", "b/4", "b/5"):
        save(tmp_path / "in" / name, [scatter(rng, SPINE, rng.integers(10, 40))])
    save(tmp_path / "in/b/6", [scatter(rng, SYNAPSE, 9)], region=SYNAPSE)
    assert run(**FRAME).tables["group_means"]["n"].tolist() == [3, 2] * 4
    open_study(tmp_path / "out").update("a/1.csv", pixel_size_nm=None, pixel_size_typed=True)
    output = run()
    assert output.tables["group_means"]["n"].tolist() == [2, 2] * 4
    assert "a/1.csv, for lack of a pixel size" in output.problems[0]


def test_an_earlier_result_changes_nothing_but_the_time():
    rng, settings = np.random.default_rng(5), GoldSettings()
    points = pd.concat([scatter(rng, SPINE, 60, size) for size in (6, 12)])
    earlier = analyse(micrograph(points, synapse=SYNAPSE, spine=SPINE), settings)
    edited = micrograph(points[1:], synapse=SYNAPSE, spine=SPINE)
    for lengths in ({}, {"12 nm": "25nm"}):
        quick, fresh = (analyse(edited, settings, e, lengths).tables() for e in (earlier, None))
        for name, table in fresh.items():
            pd.testing.assert_frame_equal(quick[name], table)


def test_a_named_outline_stops_at_the_data_strip_and_a_plain_region_overrules_it():
    imaged = tuple(map(tuple, box(0, 0, 800, 1000)))
    for name, area in (("background", 200_000), ("region", 250_000)):
        specimen = replace(micrograph([[500, 500]], **{name: BACKGROUND}), imaged_area=imaged)
        assert analyse(specimen, GoldSettings()).counts()["area"].tolist() == [area]
