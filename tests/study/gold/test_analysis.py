from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from printing import assert_fit_to_print

from punctum.gold.settings import GoldSettings
from punctum.io.points import read_points
from punctum.spatial.corrections import (
    confirm,
    counted,
    empty_table,
    from_marked,
    merge_detection,
    remove,
)
from punctum.store.marked import with_imported
from punctum.store.points import PointTable
from punctum.store.specimen import Detected, as_vertices
from punctum.study.gold.analysis import analyse
from punctum.study.gold.measures import image_row
from punctum.study.gold.micrograph import Micrograph
from punctum.study.gold.plots.particles import heatmap_plot
from punctum.study.gold.single import single_output
from punctum.study.output import Output
from punctum.study.writing import write_output


def specimen(points, **fields):
    return Micrograph("cell", (100, 200), PointTable(from_marked(points)), **fields)


def test_a_pair_and_a_singleton_have_their_closed_form_measures():
    points = [[50, 50], [50, 60], [-0.3, 150], [500, 500]]
    result = analyse(specimen(points, pixel_size_nm=2.0), GoldSettings(length="30nm"))
    row = pd.Series(image_row(result))
    area, frame = 20**2 * (1 + np.pi / 4), 200 * 400
    assert row[["particles", "clusters", "singletons", "length_nm"]].tolist() == [3, 1, 1, 30]
    assert row["footprint_area_nm2"] == pytest.approx(area)
    assert row["density_per_um2"] == pytest.approx(3 / 0.08)
    assert row["enrichment"] == pytest.approx((2 / area) / (1 / (frame - area)))
    assert "1 point outside the region" in single_output(result).notes[0]


def test_one_size_is_analysed_in_the_whole_region():
    points = pd.DataFrame({"y": [10, 20, 30], "x": [10, 20, 30], "diameter_px": [6, 6.3, 12]})
    both = image_row(analyse(specimen(points), GoldSettings(diameter="6px, 12px")))
    small = image_row(analyse(specimen(points), GoldSettings(diameter="6px, 12px", only="6px")))
    assert (both["particles_6px"], both["particles_12px"]) == (2, 1)
    assert (small["particles"], small["region_area_px2"]) == (2, 20_000)


@pytest.mark.parametrize("points", [[], [[5, 5]], [[5, 5], [5, 5]], [[1, 1], [2, 2], [3, 3]]])
def test_few_duplicate_or_collinear_points_are_all_exported(points, tmp_path):
    write_output(single_output(analyse(specimen(points), GoldSettings())), tmp_path)
    assert pd.read_csv(tmp_path / "images.csv")["particles"][0] == len(points)
    assert pd.read_csv(tmp_path / "clusters.csv")["size"].sum() == len(points)


def test_an_export_at_raised_sensitivity_reads_back_with_its_count_and_removals(tmp_path):
    found = pd.DataFrame({"y": 50, "x": [10, 40, 70, 99], "score": [2, 2, 0.6, 0.3]})
    points = remove(merge_detection(empty_table(), found, 5), [1])
    result = analyse(
        Micrograph("cell", (100, 200), PointTable(points)), GoldSettings(sensitivity=0.5)
    )
    write_output(single_output(result), tmp_path)
    back = from_marked(read_points(tmp_path / "all_points.csv"))
    assert counted(merge_detection(back, found, 5))["x"].tolist() == [40, 70]


def test_the_methods_name_hand_work_only_where_there_was_some():
    found = pd.DataFrame({"y": 50, "x": [10, 40, 70, 99], "score": 2, "diameter_px": 6})
    points, settings = merge_detection(empty_table(), found, 5), GoldSettings(diameter="6px")
    plain = Micrograph("cell", (100, 200), PointTable(points), detected=Detected(2, {}))
    output = single_output(analyse(plain, settings))
    assert "default sensitivity" in output.methods and "by hand" not in output.methods
    assert_fit_to_print(output)

    region = as_vertices([[(0, 0), (0, 150), (90, 150), (90, 0)]])
    worked = replace(plain.with_points(remove(points, [1, 2])), regions=region, sensitivity=0.25)
    output = single_output(analyse(worked, settings))
    for said in ("corrected by hand: 2 removed.", "drawn by hand.", "a sensitivity of 0.25."):
        assert said in output.methods
    assert_fit_to_print(output)


def test_imported_points_are_no_hand_work_until_they_are_corrected():
    marks = pd.DataFrame({"y": 50, "x": [10, 40, 70]})
    marks.attrs["turn"] = "flip-y"
    imported = with_imported(Micrograph("cell", (100, 200)), marks, {})
    methods = single_output(analyse(imported, GoldSettings())).methods
    assert "flipped top to bottom" in methods and "by hand" not in methods
    corrected = imported.with_points(remove(imported.points, [1]))
    assert "corrected by hand" in single_output(analyse(corrected, GoldSettings())).methods


def test_an_accepted_near_miss_is_named_and_a_rejected_one_is_no_removal():
    found = pd.DataFrame({"y": 50, "x": [10, 40, 70, 99], "score": [2, 2, 0.6, 0.6]})
    points = remove(confirm(merge_detection(empty_table(), found, 5), [1, 3]), [4])
    worked = Micrograph("cell", (100, 200), PointTable(points), detected=Detected(2, {}))
    output = single_output(analyse(worked, GoldSettings(diameter="6px")))
    assert "corrected by hand: 1 accepted from the near misses, 1 confirmed." in output.methods
    assert output.tables["images"]["particles"][0] == 3


@pytest.mark.parametrize("shape", [(100, 100), (95, 100), (100, 40), (30, 100)])
def test_a_heatmap_of_any_shape_keeps_its_labels(shape):
    cell = Micrograph(
        "cell", (20 * shape[0], 20 * shape[1]), PointTable(from_marked([[50, 50]])), 0.6
    )
    plot = heatmap_plot(analyse(cell, GoldSettings()))
    assert_fit_to_print(Output("", "", figures={"heatmap": plot}))
