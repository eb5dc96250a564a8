import numpy as np
import pandas as pd
import pytest
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from punctum.base.errors import InputError
from punctum.io import read_points, read_rois
from punctum.io.regions import Outline, write_roi_set
from punctum.spatial.window import Window


def selection(kind, xy):
    roi = ImagejRoi.frompoints(np.array(xy, float))
    roi.roitype = kind
    return roi


def test_a_roi_set_gives_points_regions_and_lines(tmp_path):
    box = {"left": 10, "top": 20, "right": 110, "bottom": 70}
    rois = [
        selection(ROI_TYPE.POINT, [[1.5, 2], [3, 4]]),
        selection(ROI_TYPE.POLYGON, [[0, 0], [30, 0], [0, 10]]),
        ImagejRoi(roitype=ROI_TYPE.RECT, **box),
        ImagejRoi(roitype=ROI_TYPE.OVAL, **box),
        selection(ROI_TYPE.POLYLINE, [[0, 5], [9, 5], [9, 8]]),
    ]
    roiwrite(tmp_path / "RoiSet.zip", rois, name=list("abcde"))
    read = read_rois(tmp_path / "RoiSet.zip")
    assert read.points.tolist() == [[2, 1.5], [4, 3]]
    areas = [Window.from_vertices(ring).area for ring in read.regions]
    assert areas == pytest.approx([150, 5000, np.pi * 1250], rel=1e-3)
    assert read.regions[1].min(axis=0).tolist() == [20, 10]
    assert read.region_names[1:] == ["c", "d"]
    assert read.lines[0].tolist() == [[5, 0], [5, 9], [8, 9]]


def test_a_region_is_not_mistaken_for_points(tmp_path):
    selection(ROI_TYPE.POLYGON, [[0, 0], [30, 0], [0, 10]]).tofile(tmp_path / "cell.roi")
    with pytest.raises(InputError, match="no points"):
        read_points(tmp_path / "cell.roi")


@pytest.mark.parametrize("name", ["a.roi", "a.zip"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"x" * 100)
    with pytest.raises(InputError, match=name):
        read_rois(tmp_path / name)


def test_areas_are_imagejs_own(data_dir):
    for row in pd.read_csv(data_dir / "cases/imagej/roi_areas.csv").itertuples():
        (outline,) = read_rois(data_dir / f"cases/imagej/{row.roi}.roi").outlines
        error = 1e-2 if row.roi == "subrect" else 2e-3  # ImageJ counts its part pixels as whole.
        assert Window.from_rings(outline.rings).area == pytest.approx(row.area_px, rel=error), row


def test_counters_are_classes(data_dir, tmp_path):
    classes = read_points(data_dir / "cases/imagej/counters.roi")["class"]
    assert classes.value_counts().to_dict() == {"counter 0": 30, "counter 1": 10}
    (tmp_path / "Results.csv").write_text(" ,X,Y,Counter\n1,5,6,0\n2,7,8,1\n")
    assert read_points(tmp_path / "Results.csv")["class"].tolist() == ["counter 0", "counter 1"]


def test_analyze_particles_gives_points_and_no_region(data_dir):
    rois = read_rois(data_dir / "cases/imagej/cell_RoiSet.zip")
    table = read_points(data_dir / "cases/imagej/cell_Results.csv")
    assert rois.outlines == []
    np.testing.assert_allclose(rois.points, table[["y", "x"]], atol=1e-3)


def test_a_region_among_the_outlines_of_particles_stays_one(tmp_path):
    boxes = [(10 * n, 10 * n + 8) for n in range(3)] + [(0, 300)]
    rois = [ImagejRoi(roitype=ROI_TYPE.OVAL, top=a, left=a, bottom=b, right=b) for a, b in boxes]
    roiwrite(tmp_path / "a.zip", rois, name=[f"000{n}-0004" for n in range(4)])
    read = read_rois(tmp_path / "a.zip")
    np.testing.assert_allclose(read.points, [[4, 4], [14, 14], [24, 24]])
    assert [outline.name for outline in read.outlines] == [""]


def test_a_written_set_comes_back_whole(tmp_path):
    points = {"AMPAR 6 nm": np.array([[1.25, 2], [30, 4.5]]), "NR1 12": np.array([[7.0, 8]])}
    square = np.array([[0, 0], [0, 100], [100, 100], [100, 0.0]])
    outlines = [Outline("spine/µ", [square, square / 2 + 10]), Outline("synapse", [square + 0.5])]
    write_roi_set(tmp_path / "a.zip", points | {"none": np.empty((0, 2))}, outlines)
    read = read_points(tmp_path / "a.zip")
    assert read.to_numpy().tolist() == [
        [1.25, 2, "AMPAR 6 nm"],
        [30, 4.5, "AMPAR 6 nm"],
        [7, 8, "NR1 12"],
    ]
    for back, outline in zip(read_rois(tmp_path / "a.zip").outlines, outlines, strict=True):
        assert back.name == outline.name
        np.testing.assert_array_equal(back.rings, outline.rings)
