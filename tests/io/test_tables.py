import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from punctum.base.errors import InputError
from punctum.io import tables
from punctum.io.tables import numbers_in, read_table

CLEAN = pd.DataFrame({"name": ["a b", "NA", "c"], "x": [1.5, 1200.25, -3.0], "n": [1, 2, 3]})


def written(tmp_path, content, name="table.csv", encoding="utf-8"):
    path = tmp_path / name
    path.write_bytes(content.encode(encoding))
    return path


@pytest.mark.parametrize(
    "content",
    [
        "name,x,n\na b,1.5,1\nNA,1200.25,2\nc,-3,3",
        "\ufeffname;x;n\r\na b;1,5;1\r\nNA;1200,25;2\r\nc;-3;3\r\n",
        "name\tx\tn\ra b\t1,5\t1\rNA\t1.200,25\t2\rc\t−3\t3\r",
        'name,x,n\na b,"1,5",1\nNA,"1200,25",2\nc,-3,3\n',
        'name,x,n\na b,1.5,1\nNA,"1,200.25",2\nc,-3,3\n',
        "sep=;\nname;x;n\na b;1,5;1\nNA;1 200,25;2\nc;-3;3\n",
        "Gold; day 2, left\nScale,0.5\n\nname,x,n\n\na b,1.5,1\n,,\nNA,1200.25,2\nc,-3,3\n,,\n",
        "Results,,\n2024,,\nname , x , n,\na b , 1.5 , 1,\nNA , 1200.25 , 2,\nc , -3 , 3,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    pd.testing.assert_frame_equal(read_table(written(tmp_path, content)), CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_micro_signs_survive(tmp_path, encoding):
    path = written(tmp_path, "X (µm),Área (µm²)\n1,2\n", encoding=encoding)
    assert list(read_table(path)) == ["X (µm)", "Área (µm²)"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("PE\n1,5\n20\n3,25\n", {"PE": [1.5, 20, 3.25]}),
        ("Day 1, left\nPE A\n1,5\n2,5\n", {"PE A": [1.5, 2.5]}),
        ("1.5\n2\n", {"column 1": [1.5, 2]}),
        ("10,20\n30,40\n", {"column 1": [10, 30], "column 2": [20, 40]}),
        ("Points\n  1.5   2\n  3   4\n", {"column 1": [1.5, 3], "column 2": [2, 4]}),
        (" ,X,Y\n1,2,3\n", {"column 1": [1], "X": [2], "Y": [3]}),
        ("x,y\nnm,nm\n1,2\n", {"x (nm)": [1], "y (nm)": [2]}),
        ("x;y\n1,234;5,678\n", {"x": [1.234], "y": [5.678]}),
        ("x,x\n1,2\n", {"x": [1], "x (column 2)": [2]}),
        ("fish,x\n007,1\n7,2\n", {"fish": ["007", "7"], "x": [1, 2]}),
        ("g,x\na;b,1\nc;d,2\n", {"g": ["a;b", "c;d"], "x": [1, 2]}),
        ("1,5;2,5\n3,5;4,5\n", {"column 1": [1.5, 3.5], "column 2": [2.5, 4.5]}),
        ("x,ok\n1,True\n2,False\n", {"x": [1, 2], "ok": [True, False]}),
        ("x,y\n", {"x": [], "y": []}),
        ("x\ty", {"x": [], "y": []}),
        ("file,group\na,b\n", {"file": ["a"], "group": ["b"]}),
    ],
)
def test_layouts(tmp_path, content, expected):
    assert read_table(written(tmp_path, content)).to_dict("list") == expected


def test_a_decimal_comma_far_down_is_noticed(tmp_path):
    table = read_table(written(tmp_path, "x;y\n" + "1;2\n" * 300 + "1,234;2\n"))
    assert table["x"].iloc[-1] == 1.234


def test_missing_values_in_one_column_can_be_counted(tmp_path):
    path = written(tmp_path, "PE\n\n#DIV/0!\n1\n\nNA\n2\n\n\n")
    assert read_table(path)["PE"].tolist() == [1, 2]
    kept = read_table(path, keep_blank_rows=True)["PE"]
    np.testing.assert_array_equal(kept, [np.nan, np.nan, 1, np.nan, np.nan, 2])


def test_named_columns_stay_text(tmp_path):
    path = written(tmp_path, "Fish,x\n1.1,1\n1.10,2\n")
    assert read_table(path, text=["fish"])["Fish"].tolist() == ["1.1", "1.10"]


def test_a_workbook_reads_like_text(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the day"])
    sheet = workbook.create_sheet("cells")
    for row in [["A title"], [], list(CLEAN), *CLEAN.to_numpy().tolist()]:
        sheet.append(row)
    workbook.save(tmp_path / "book.xlsx")
    pd.testing.assert_frame_equal(read_table(tmp_path / "book.xlsx"), CLEAN)
    with pytest.raises(InputError, match="Sheet, cells"):
        read_table(tmp_path / "book.xlsx", sheet="other")


def test_floats_come_back_exactly(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).lognormal(size=(500, 2)), columns=["a", "b"])
    table.loc[:300, "b"] = np.nan
    table.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv"), table, check_exact=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",,\n\n", "is empty"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "more cells than its header"),
        ("x;y\n1,5;2\n2,5;3\noops;4\n", "'oops' in data row 3"),
        ("x,y\noops,2\n2,3\n3,4\n", "'oops' in data row 1"),
        ("x\ty\n1,234\t5\n", "decimals or thousands"),
        ("\0\1\2\3", "not a table"),
    ],
)
def test_bad_tables_name_the_file_and_the_cause(tmp_path, content, message):
    path = written(tmp_path, content)
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        numbers_in(read_table(path), "x", path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate((tables.MAX_MEGABYTES + 1) * 10**6)
    with pytest.raises(InputError, match="too large"):
        read_table(tmp_path / "huge.csv")


@given(st.text(st.characters(categories=["Lu", "Ll", "Lo", "Sm"], min_codepoint=128), min_size=1))
def test_utf8_is_never_taken_for_anything_else(tmp_path_factory, name):
    path = written(tmp_path_factory.getbasetemp(), f"group,x\nA{name},1\nB,2\n")
    assert read_table(path)["group"][0] == f"A{name}"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_excels_own_encodings(tmp_path, encoding):
    path = written(tmp_path, "name\tx\r\nMüller’s\t1\r\nB\t2\r\n", encoding=encoding)
    assert read_table(path)["name"].tolist() == ["Müller’s", "B"]


@pytest.mark.parametrize(
    "content", ["id;n\na;3.233\nb;2.100\n", "n\n987\n3.233\n", "id\tn\na\t987\nb\t3.233\n"]
)
def test_a_point_that_may_mark_thousands_is_asked_about(tmp_path, content):
    with pytest.raises(InputError, match=r"'n' has '3\.233'.*3233 or 3\.2330"):
        read_table(written(tmp_path, content))


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("id;n\na;3.233\n" + "b;2.100\n" * 300 + "c;0.25\n", 3.233),
        ("id;n\na;3.233\nb;1.200.000\n", 3233),
        ("id;n;r\na;3.233;0,5\n", 3233),
        ("id,n\na,3.233\nb,987\n", 3.233),
        (" \tn\n1\t877.875\n2\t12\n", 877.875),
    ],
)
def test_other_cells_may_settle_what_a_point_means(tmp_path, content, first):
    assert read_table(written(tmp_path, content))["n"][0] == first


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("group,n\nlow,5\nlow,7\nmax,9\n", 3),
        ("file,group\na,min\nb,mid\nc,max\n", 3),
        ("file,group\na,low\nb,average\n", 2),
        ("group,file,n\na,1.tif,5\nb,2.tif,7\nTotal,all,12\n", 2),
        ("group,file,n\na,1.tif,5\nb,2.tif,7\ntotal,3.tif,9\n", 3),
        ("dose,n\n0,5\n10,7\n100,8\nmax,9\n", 4),
        ("rat,n\nWistar,5\nLE,7\nSD,9\n", 3),
        ("group,n\nlow,5\nlow,7\nmax,9\nMean,7\n", 3),
        ("group,n\nlow,5\nlow,7\nmax,7\n", 2),
        ("group,n\na,5\nb,7\nc,9\n\nSD,2\nTotal,21\n", 3),
        ("group,file,n\na,1.tif,5\nb,2.tif,7\nTotal,,12\n", 2),
    ],
)
def test_only_true_summaries_are_dropped_and_they_are_named(tmp_path, content, rows):
    table = read_table(written(tmp_path, content))
    assert len(table) == rows
    dropped = [line.split(",")[0] for line in content.split()[rows + 1 :]]
    assert bool(table.attrs) == bool(dropped)
    assert all(word in table.attrs["notes"][0] for word in dropped)


def test_a_title_is_named(tmp_path):
    (note,) = read_table(written(tmp_path, "Monday,\n\nx,y\n1,2\n")).attrs["notes"]
    assert note == "table.csv: passed over 1 line above the table ('Monday')."


def test_an_image_is_not_told_to_become_a_table(tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    with pytest.raises(InputError, match=r"a\.png is not a table: it holds an image"):
        read_table(tmp_path / "a.png")
