import numpy as np
import pytest
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from punctum.base.errors import InputError
from punctum.io import read_points, read_rois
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
