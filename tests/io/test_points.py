import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from punctum.base.errors import InputError
from punctum.base.units import with_units
from punctum.io import read_points
from punctum.io.columns import AmbiguousColumnsError
from punctum.io.export import write_table, write_workbook
from punctum.io.points import UnitError
from punctum.spatial.corrections import from_marked

YX = [[20.5, 10.0], [40.0, 300.25]]


def read(tmp_path, content, name="points.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_points(tmp_path / name, **options)


@pytest.mark.parametrize(
    "content",
    [
        " ,Area,X,Y\n1,0,10,20.5\n2,0,300.25,40\n",
        " \tXM\tYM\n1\t10\t20.5\n2\t300.25\t40\n",
        " ,X,Y,XM,YM,BX,BY\n1,10,20.5,11,21,0,0\n2,300.25,40,301,41,0,0\n",
        " ,Label,X,Y\n1,a,10,20.5\n2,a,300.25,40\n3,Mean,1,1\n4,SD,1,1\n5,Min,1,1\n6,Max,1,1\n",
        "ID,X,Y\n1,10,20.5\n2,300.25,40\nTotal,310.25,60.5\n",
        "Label,X,Y\nMax,10,20.5\nMax,300.25,40\n",
        "10\t20.5\n300.25\t40\n",
        "1 10 20.5\n2 300.25 40\n",
        "index,axis-0,axis-1\n0.0,20.5,10\n1.0,40,300.25\n",
        "index,axis-0,axis-1,axis-2\n0,3,20.5,10\n1,3,40,300.25\n",
        "\ufeffMarked on Monday\n\nY [px];x (Pixels)\n20,5;10\n;\n40;300,25\n",
        "Centroid_X,Centroid_Y\n10,20.5\n300.25,40\n",
        "X (nm),Y (nm)\n20,41\n600.5,80\n",
        "x in µm,y in µm\n0.02,0.041\n0.6005,0.08\n",
        "X [µm],Y [µm]\n0.02,0.041\n0.6005,0.08\n".encode("cp1252"),
        "x_nm,y_um\n20,0.041\n600.5,0.08\n",
    ],
)
def test_every_form_gives_the_same_pixels(tmp_path, content):
    points = read(tmp_path, content, "points.xls", pixel_size_nm=2, shape=(100, 400))
    assert list(points)[:2] == ["y", "x"]
    np.testing.assert_allclose(points[["y", "x"]], YX)


def test_a_stated_unit_applies_only_where_the_header_names_none(tmp_path):
    options = {"unit": "um", "pixel_size_nm": 2}
    assert read(tmp_path, "X,Y\n1,2\n", **options).loc[0].tolist() == [1000, 500]
    assert read(tmp_path, "x_px,y_px\n1,2\n", **options).loc[0].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("X (nm),Y (nm)\n1,2\n", {}, "pixel size"),
        ("X (inch),Y (inch)\n1,2\n", {}, "'inch'"),
        ("X,Y\n0.3,0.4\n0.8,0.5\n", {"shape": (900, 900)}, "under 1%"),
        ("X,Y\n0.3,0.4\n", {"shape": (900, 900)}, "under 1%"),
        ("X,Y\n30,40\n950,50\n", {"shape": (1000, 900)}, "1 of its 2 points fall outside"),
    ],
)
def test_a_doubtful_unit_stops_the_import(tmp_path, content, options, message):
    with pytest.raises(UnitError, match=message):
        read(tmp_path, content, **options)


def test_stating_pixels_settles_a_small_span(tmp_path):
    assert len(read(tmp_path, "X,Y\n3,4\n5,5\n", shape=(900, 900), unit="px")) == 2


@pytest.mark.parametrize("header", ["a,b,c,d\n", "x1,y1,x2,y2\n", "X,Y,x,y\n", ""])
def test_ambiguous_columns_are_listed_and_can_be_picked(tmp_path, header):
    content = header + "5.5,6,10,20.5\n1,2,300.25,40\n"
    with pytest.raises(AmbiguousColumnsError, match="ambiguous") as refusal:
        read(tmp_path, content)
    x, y = refusal.value.columns[2:]
    for columns in ((y, x), (4, 3)):
        assert read(tmp_path, content, columns=columns)[["y", "x"]].to_numpy().tolist() == YX


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,2\n3,\n", "row 2 has no value for 'y'"),
        ("x,y\n1,2\n3,inf\n", "row 2"),
        ("x,y\n1,2\n3,four\n4,5\n", "'four'"),
        ("Some notes\non the day\n", "no two columns"),
        ("index,shape-type,vertex-index,axis-0,axis-1\n0,line,0,1,1\n", "shapes"),
    ],
)
def test_bad_points_name_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"points.csv.*{message}"):
        read(tmp_path, content)


def test_a_header_alone_is_no_points(tmp_path):
    assert read(tmp_path, " ,X,Y\n", shape=(9, 9))[["y", "x"]].shape == (0, 2)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("pixel_size_nm", [None, 0.69])
def test_an_export_comes_back_whole(tmp_path, suffix, pixel_size_nm):
    rows = pd.DataFrame(np.random.default_rng(0).random((3, 4)) * 99)
    rows.columns = ["y", "x", "diameter_px", "neighbour_distance"]
    rows.loc[0, ["y", "x"]] = 0
    table = from_marked(rows.assign(image="=007", group=["1.10", "1.1", "01"]))
    path, export = tmp_path / f"export.{suffix}", with_units(table, pixel_size_nm)
    if suffix == "csv":
        write_table(export, path)
    else:
        write_workbook({"clusters": export.head(1), "particles": export}, path)
    points = read_points(path)
    pd.testing.assert_frame_equal(from_marked(points), table, rtol=1e-14)
    assert points.attrs.get("pixel_size_nm") == pixel_size_nm


def test_real_files(data_dir):
    folder = data_dir / "points"
    assert read_points(folder / "P2_gold_px.csv").loc[0, ["y", "x"]].tolist() == [1323, 2110]
    assert len(read_points(folder / "P2_landmarks_px.csv")) == 6
    darea = read_points(folder / "darea_dots_nm.csv", unit="nm", pixel_size_nm=0.5)
    assert darea.loc[0, ["y", "x"]].tolist() == [325.689, 899.6504]
    rois = read_points(folder / "S4_6nm_rois.zip")
    table = read_points(folder / "S4_6nm_microns.csv", unit="µm", pixel_size_nm=1000 / 1790)
    assert len(rois) == len(table) == 111
    assert KDTree(rois).query(table[["y", "x"]])[0].max() < 3
    with pytest.raises(UnitError, match="under 1%"):
        read_points(folder / "S4_6nm_microns.csv", shape=(2048, 2048))
